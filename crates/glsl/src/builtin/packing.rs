//! Packing (GLSL 4.60 §8.4) and the casts between numbers and their bits.

use chiaro_hir::Scalar::{self, *};
use chiaro_hir::{Operand, TypeId};
use chiaro_spirv::{Decoration, GlslStd450 as Glsl, Op};

use super::operation::Operation::{Core, SaturatedConvert};
use super::operation::glsl;
use super::recipe::{Call, Checked, argument};
use super::row::*;
use crate::availability::{Availability, desktop, extension, since};
use crate::conversion::SIZED_CONVERSIONS;
use crate::extension::Extension::{self, *};

const GPU_SHADER5: &[Extension] = &[ARB_gpu_shader5, NV_gpu_shader5];
const BIT_ENCODING: Availability = since(330, 300).or(&[ARB_shader_bit_encoding]).or(GPU_SHADER5);
const UNORM_2X16: Availability = since(400, 300).or(&[ARB_shading_language_packing]).or(GPU_SHADER5);
const OTHER_2X16: Availability = since(420, 300).or(&[ARB_shading_language_packing]);
const NORM_4X8: Availability = since(400, 310).or(&[ARB_shading_language_packing]).or(GPU_SHADER5);
const DOUBLE_2X32: Availability = desktop(400).or(&[ARB_gpu_shader_fp64]);
const SIZED: Availability =
    SIZED_CONVERSIONS.or(&[ARB_gpu_shader_int64, AMD_gpu_shader_half_float, AMD_gpu_shader_int16]);
const EIGHT_BIT_FLOATS: Availability = extension(&[EXT_float_e4m3, EXT_float_e5m2]);

const fn standard(from: Term, to: Term, op: Glsl, availability: Availability) -> Row {
    row(&[from], to, glsl(op)).when(availability).highp()
}

/// Component by component.
const fn bits(from: Scalar, to: Scalar) -> Row {
    row(&[like(from)], like(to), Core(Op::Bitcast)).when(SIZED).highp()
}

const fn pack(from: Scalar, size: u8, to: Scalar) -> Row {
    row(&[vector(from, size)], vector(to, 1), Core(Op::Bitcast)).when(SIZED).highp()
}

const fn unpack(from: Scalar, to: Scalar, size: u8) -> Row {
    row(&[vector(from, 1)], vector(to, size), Core(Op::Bitcast)).when(SIZED).highp()
}

/// Between four 6-bit floats and three bytes.
const fn recast(from: Scalar, from_size: u8, to: Scalar, to_size: u8) -> Row {
    bitcast(vector(from, from_size), vector(to, to_size))
}

const fn bitcast(from: Term, to: Term) -> Row {
    row(&[from], to, Core(Op::Bitcast))
}

const fn extract(to: Scalar) -> Row {
    row(&[like(U8), UINT], like(to), Core(Op::BitcastExtractEXT))
}

const fn saturate(to: Term, from: Term) -> Row {
    row(&[out(to), from], VOID, SaturatedConvert).over(FLOATS.and(types(&[BF16]))).when(EIGHT_BIT_FLOATS)
}

table! {
    "packUnorm2x16" => standard(VEC2, UINT, Glsl::PackUnorm2x16, UNORM_2X16);
    "packSnorm2x16" => standard(VEC2, UINT, Glsl::PackSnorm2x16, OTHER_2X16);
    "packHalf2x16" => standard(VEC2, UINT, Glsl::PackHalf2x16, OTHER_2X16);
    "packUnorm4x8" => standard(VEC4, UINT, Glsl::PackUnorm4x8, NORM_4X8);
    "packSnorm4x8" => standard(VEC4, UINT, Glsl::PackSnorm4x8, NORM_4X8);
    "packDouble2x32" => standard(UVEC2, vector(F64, 1), Glsl::PackDouble2x32, DOUBLE_2X32);
    "unpackUnorm2x16" => standard(UINT, VEC2, Glsl::UnpackUnorm2x16, UNORM_2X16);
    "unpackSnorm2x16" => standard(UINT, VEC2, Glsl::UnpackSnorm2x16, OTHER_2X16);
    "unpackHalf2x16" => standard(UINT, VEC2, Glsl::UnpackHalf2x16, OTHER_2X16);
    "unpackUnorm4x8" => standard(UINT, VEC4, Glsl::UnpackUnorm4x8, NORM_4X8);
    "unpackSnorm4x8" => standard(UINT, VEC4, Glsl::UnpackSnorm4x8, NORM_4X8);
    "unpackDouble2x32" => standard(vector(F64, 1), UVEC2, Glsl::UnpackDouble2x32, DOUBLE_2X32);

    "floatBitsToInt" => bits(F32, I32).when(BIT_ENCODING);
    "floatBitsToUint" => bits(F32, U32).when(BIT_ENCODING);
    "intBitsToFloat" => bits(I32, F32).when(BIT_ENCODING);
    "uintBitsToFloat" => bits(U32, F32).when(BIT_ENCODING);
    "doubleBitsToInt64" => bits(F64, I64);
    "doubleBitsToUint64" => bits(F64, U64);
    "int64BitsToDouble" => bits(I64, F64);
    "uint64BitsToDouble" => bits(U64, F64);
    "float16BitsToInt16" | "halfBitsToInt16" => bits(F16, I16);
    "float16BitsToUint16" | "halfBitsToUint16" => bits(F16, U16);
    "int16BitsToFloat16" | "int16BitsToHalf" => bits(I16, F16);
    "uint16BitsToFloat16" | "uint16BitsToHalf" => bits(U16, F16);

    "pack16" => pack(I8, 2, I16), pack(U8, 2, U16);
    "pack32" => pack(I8, 4, I32), pack(U8, 4, U32), pack(I16, 2, I32), pack(U16, 2, U32);
    "pack64" => pack(I16, 4, I64), pack(U16, 4, U64), pack(I32, 2, I64), pack(U32, 2, U64);
    "unpack8" => unpack(I16, I8, 2), unpack(U16, U8, 2), unpack(I32, I8, 4), unpack(U32, U8, 4);
    "unpack16" => unpack(I32, I16, 2), unpack(U32, U16, 2), unpack(I64, I16, 4), unpack(U64, U16, 4);
    "unpack32" => unpack(I64, I32, 2), unpack(U64, U32, 2);
    "packInt2x16" => pack(I16, 2, I32);
    "packUint2x16" => pack(U16, 2, U32);
    "packInt4x16" => pack(I16, 4, I64);
    "packUint4x16" => pack(U16, 4, U64);
    "packInt2x32" => pack(I32, 2, I64);
    "packUint2x32" => pack(U32, 2, U64);
    "packFloat2x16" => pack(F16, 2, U32);
    "unpackInt2x16" => unpack(I32, I16, 2);
    "unpackUint2x16" => unpack(U32, U16, 2);
    "unpackInt4x16" => unpack(I64, I16, 4);
    "unpackUint4x16" => unpack(U64, U16, 4);
    "unpackInt2x32" => unpack(I64, I32, 2);
    "unpackUint2x32" => unpack(U64, U32, 2);
    "unpackFloat2x16" => unpack(U32, F16, 2);

    "bfloat16BitsToIntEXT" => bits(BF16, I16).from(EXT_bfloat16);
    "bfloat16BitsToUintEXT" => bits(BF16, U16).from(EXT_bfloat16);
    "intBitsToBFloat16EXT" => bits(I16, BF16).from(EXT_bfloat16);
    "uintBitsToBFloat16EXT" => bits(U16, BF16).from(EXT_bfloat16);
    "floate4m3BitsToIntEXT" => bits(E4M3, I8).from(EXT_float_e4m3);
    "floate4m3BitsToUintEXT" => bits(E4M3, U8).from(EXT_float_e4m3);
    "intBitsToFloate4m3EXT" => bits(I8, E4M3).from(EXT_float_e4m3);
    "uintBitsToFloate4m3EXT" => bits(U8, E4M3).from(EXT_float_e4m3);
    "floate5m2BitsToIntEXT" => bits(E5M2, I8).from(EXT_float_e5m2);
    "floate5m2BitsToUintEXT" => bits(E5M2, U8).from(EXT_float_e5m2);
    "intBitsToFloate5m2EXT" => bits(I8, E5M2).from(EXT_float_e5m2);
    "uintBitsToFloate5m2EXT" => bits(U8, E5M2).from(EXT_float_e5m2);
    "floatue8m0BitsToIntEXT" => bits(UE8M0, I8).from(EXT_float_ue8m0);
    "floatue8m0BitsToUintEXT" => bits(UE8M0, U8).from(EXT_float_ue8m0);
    "intBitsToFloatue8m0EXT" => bits(I8, UE8M0).from(EXT_float_ue8m0);
    "uintBitsToFloatue8m0EXT" => bits(U8, UE8M0).from(EXT_float_ue8m0);
    "floatmxint8BitsToIntEXT" => bits(MxInt8, I8).from(EXT_float_mxint8);
    "floatmxint8BitsToUintEXT" => bits(MxInt8, U8).from(EXT_float_mxint8);
    "intBitsToFloatmxint8EXT" => bits(I8, MxInt8).from(EXT_float_mxint8);
    "uintBitsToFloatmxint8EXT" => bits(U8, MxInt8).from(EXT_float_mxint8);
    "saturatedConvertEXT" => saturate(like(E4M3), T),
        saturate(like(E5M2), T),
        saturate(cooperative(Some(E4M3)), cooperative(None)),
        saturate(cooperative(Some(E5M2)), cooperative(None));

    "packFloat2xfe2m1EXT" => pack(E2M1, 2, U8).from(EXT_float_e2m1);
    "packFloat4xfe2m1EXT" => pack(E2M1, 4, U16).from(EXT_float_e2m1);
    "packFloat4xfe2m3EXT" => recast(E2M3, 4, U8, 3).from(EXT_float_e2m3);
    "packFloat4xfe3m2EXT" => recast(E3M2, 4, U8, 3).from(EXT_float_e3m2);
    "unpackFloat2xfe2m1EXT" => unpack(U8, E2M1, 2).from(EXT_float_e2m1);
    "unpackFloat4xfe2m1EXT" => unpack(U16, E2M1, 4).from(EXT_float_e2m1);
    "unpackFloat4xfe2m3EXT" => recast(U8, 3, E2M3, 4).from(EXT_float_e2m3);
    "unpackFloat4xfe3m2EXT" => recast(U8, 3, E3M2, 4).from(EXT_float_e3m2);
    "packFloat8xfe2m1EXT" => bitcast(long_vector(E2M1, 8), vector(U32, 1)).from(EXT_float_e2m1);
    "unpackFloat8xfe2m1EXT" => bitcast(vector(U32, 1), long_vector(E2M1, 8)).from(EXT_float_e2m1);
    "packFloat16xfe2m1EXT" => bitcast(long_vector(E2M1, 16), vector(U32, 2)).from(EXT_float_e2m1);
    "unpackFloat16xfe2m1EXT" => bitcast(vector(U32, 2), long_vector(E2M1, 16)).from(EXT_float_e2m1);
    "packFloat8xfe2m3EXT" => bitcast(long_vector(E2M3, 8), vector(U16, 3)).from(EXT_float_e2m3);
    "unpackFloat8xfe2m3EXT" => bitcast(vector(U16, 3), long_vector(E2M3, 8)).from(EXT_float_e2m3);
    "packFloat16xfe2m3EXT" => bitcast(long_vector(E2M3, 16), vector(U32, 3)).from(EXT_float_e2m3);
    "unpackFloat16xfe2m3EXT" => bitcast(vector(U32, 3), long_vector(E2M3, 16)).from(EXT_float_e2m3);
    "packFloat8xfe3m2EXT" => bitcast(long_vector(E3M2, 8), vector(U16, 3)).from(EXT_float_e3m2);
    "unpackFloat8xfe3m2EXT" => bitcast(vector(U16, 3), long_vector(E3M2, 8)).from(EXT_float_e3m2);
    "packFloat16xfe3m2EXT" => bitcast(long_vector(E3M2, 16), vector(U32, 3)).from(EXT_float_e3m2);
    "unpackFloat16xfe3m2EXT" => bitcast(vector(U32, 3), long_vector(E3M2, 16)).from(EXT_float_e3m2);
    "bitcastExtractfe2m1EXT" => extract(E2M1).from(EXT_float_e2m1);
    "bitcastExtractfe2m3EXT" => extract(E2M3).from(EXT_float_e2m3);
    "bitcastExtractfe3m2EXT" => extract(E3M2).from(EXT_float_e3m2);
}

impl Call<'_, '_> {
    pub fn saturated_convert(&mut self) -> Checked {
        self.check_matrix_conversion()?;
        let converted = self.core(Op::FConvert, self.ty(0), &[argument(1)]);
        let decoration = Operand::Literal(Decoration::SaturatedToLargestFloat8NormalConversionEXT.0);
        self.core(Op::Decorate, TypeId::VOID, &[converted, decoration]);
        self.store(0, converted);
        Ok(())
    }
}
