#pragma once
#define HALF(value) ((value) * 0.5)
const float brightness = HALF(3.0);
