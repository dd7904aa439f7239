//! DXIL's numbers for kinds of resource and for components.

/// By number: the name in a handle's comment, and the dimension in the table of bindings.
#[rustfmt::skip]
pub(crate) const KINDS: [(&str, &str); 19] = [
    ("", "invalid"), ("Texture1D", "1d"), ("Texture2D", "2d"), ("Texture2DMS", "2dMS"), ("Texture3D", "3d"),
    ("TextureCube", "cube"), ("Texture1DArray", "1darray"), ("Texture2DArray", "2darray"),
    ("Texture2DMSArray", "2darrayMS"), ("TextureCubeArray", "cubearray"), ("TypedBuffer", "buf"),
    ("ByteAddressBuffer", "rawbuf"), ("StructuredBuffer", "structbuf"), ("CBuffer", "cbuffer"), ("Sampler", "sampler"),
    ("TBuffer", "tbuffer"), ("RTAccelerationStructure", "ras"), ("FeedbackTexture2D", "fbtex2d"),
    ("FeedbackTexture2DArray", "fbtex2darray"),
];

pub(crate) mod kind {
    pub const MULTISAMPLED: u32 = 3;
    pub const MULTISAMPLED_ARRAY: u32 = 8;
    pub const RAW: u32 = 11;
    pub const STRUCTURED: u32 = 12;
    pub const SAMPLER: u32 = 14;
    pub const TEXTURE_BUFFER: u32 = 15;
    pub const FEEDBACK: u32 = 17;
}

/// By number: the name in a handle's comment, in the table of bindings, in HLSL, and in HLSL without 16-bit types.
#[rustfmt::skip]
pub(crate) const COMPONENTS: [(&str, &str, &str, &str); 17] = [
    ("", "invalid", "unknown", "unknown"),
    ("I1", "i1", "bool", "bool"),
    ("I16", "i16", "int16_t", "min16i"),
    ("U16", "u16", "uint16_t", "min16ui"),
    ("I32", "i32", "int", "int"),
    ("U32", "u32", "uint", "uint"),
    ("I64", "i64", "int64_t", "int64_t"),
    ("U64", "u64", "uint64_t", "uint64_t"),
    ("F16", "f16", "half", "min16float"),
    ("F32", "f32", "float", "float"),
    ("F64", "f64", "double", "double"),
    ("SNormF16", "snorm_f16", "snorm_half", "snorm_min16f"),
    ("UNormF16", "unorm_f16", "unorm_half", "unorm_min16f"),
    ("SNormF32", "snorm_f32", "snorm_float", "snorm_float"),
    ("UNormF32", "unorm_f32", "unorm_float", "unorm_float"),
    ("SNormF64", "snorm_f64", "snorm_double", "snorm_double"),
    ("UNormF64", "unorm_f64", "unorm_double", "unorm_double"),
];
