// Metal's <simd/simd.h> only repeats the types of <metal_stdlib> in another namespace.
#pragma once
