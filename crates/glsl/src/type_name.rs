//! The names of GLSL's types, read and written. They are regular, so they are computed rather than listed.

use chiaro_base::Interner;
use chiaro_hir::{ArrayLength, ImageType, Module, Numeric, Scalar, Shape, Type, TypeId};
use chiaro_spirv::{Dim, ImageFormat};

use crate::availability::{ALWAYS, Api, Availability, NEVER, desktop, extension, since};
use crate::checker::Checker;
use crate::extension::Extension::*;

pub(crate) const DOUBLE: Availability = desktop(400).or(&[ARB_gpu_shader_fp64, ARB_vertex_attrib_64bit]);

const fn explicit(extensions: &[crate::Extension]) -> Availability {
    extension(&[EXT_shader_explicit_arithmetic_types, NV_gpu_shader5]).or(extensions)
}

const INT8: Availability = explicit(&[EXT_shader_explicit_arithmetic_types_int8]);
const INT16: Availability = explicit(&[EXT_shader_explicit_arithmetic_types_int16, AMD_gpu_shader_int16]);
const INT32: Availability = explicit(&[EXT_shader_explicit_arithmetic_types_int32]);
const INT64: Availability = explicit(&[EXT_shader_explicit_arithmetic_types_int64, ARB_gpu_shader_int64]);
const FLOAT16: Availability = explicit(&[EXT_shader_explicit_arithmetic_types_float16, AMD_gpu_shader_half_float]);
const FLOAT32: Availability = explicit(&[EXT_shader_explicit_arithmetic_types_float32]);
const FLOAT64: Availability = explicit(&[EXT_shader_explicit_arithmetic_types_float64]);

/// Where values of `scalar` may be computed with, and not only stored.
pub(crate) fn arithmetic_availability(scalar: Scalar) -> &'static Availability {
    match scalar {
        Scalar::I8 | Scalar::U8 => &INT8,
        Scalar::I16 | Scalar::U16 => &INT16,
        Scalar::I64 | Scalar::U64 => &INT64,
        Scalar::F16 => &FLOAT16,
        Scalar::F64 => {
            const { &DOUBLE.or(&[EXT_shader_explicit_arithmetic_types, EXT_shader_explicit_arithmetic_types_float64]) }
        }
        _ => &NUMERIC_NAMES.iter().find(|names| names.scalar == scalar).expect("every scalar has a name").availability,
    }
}

struct NumericNames {
    scalar: Scalar,
    name: &'static str,
    /// What stands before `vec` and `mat`.
    prefix: &'static str,
    availability: Availability,
}

const fn names(scalar: Scalar, name: &'static str, prefix: &'static str, availability: Availability) -> NumericNames {
    NumericNames { scalar, name, prefix, availability }
}

/// Messages use the first row for a scalar.
static NUMERIC_NAMES: &[NumericNames] = &[
    names(Scalar::F32, "float", "", ALWAYS),
    names(Scalar::I32, "int", "i", ALWAYS),
    names(Scalar::U32, "uint", "u", since(130, 300)),
    names(Scalar::Bool, "bool", "b", ALWAYS),
    names(Scalar::F64, "double", "d", DOUBLE),
    names(Scalar::F16, "float16_t", "f16", FLOAT16.or(&[EXT_shader_16bit_storage])),
    names(Scalar::I8, "int8_t", "i8", INT8.or(&[EXT_shader_8bit_storage])),
    names(Scalar::U8, "uint8_t", "u8", INT8.or(&[EXT_shader_8bit_storage])),
    names(Scalar::I16, "int16_t", "i16", INT16.or(&[EXT_shader_16bit_storage])),
    names(Scalar::U16, "uint16_t", "u16", INT16.or(&[EXT_shader_16bit_storage])),
    names(Scalar::I64, "int64_t", "i64", INT64),
    names(Scalar::U64, "uint64_t", "u64", INT64),
    names(Scalar::I32, "int32_t", "i32", INT32),
    names(Scalar::U32, "uint32_t", "u32", INT32),
    names(Scalar::F32, "float32_t", "f32", FLOAT32),
    names(Scalar::F64, "float64_t", "f64", FLOAT64),
    names(Scalar::BF16, "bfloat16_t", "bf16", extension(&[EXT_bfloat16])),
    names(Scalar::E4M3, "floate4m3_t", "fe4m3", extension(&[EXT_float_e4m3])),
    names(Scalar::E5M2, "floate5m2_t", "fe5m2", extension(&[EXT_float_e5m2])),
    names(Scalar::E2M3, "floate2m3_t", "fe2m3", extension(&[EXT_float_e2m3])),
    names(Scalar::E3M2, "floate3m2_t", "fe3m2", extension(&[EXT_float_e3m2])),
    names(Scalar::E2M1, "floate2m1_t", "fe2m1", extension(&[EXT_float_e2m1])),
    names(Scalar::UE8M0, "floatue8m0_t", "fue8m0", extension(&[EXT_float_ue8m0])),
    names(Scalar::MxInt8, "floatmxint8_t", "fmxint8", extension(&[EXT_float_mxint8])),
];

/// The scalar, vector or matrix type that `word` names, and where it does so.
pub(crate) fn read_numeric(word: &str) -> Option<(TypeId, Availability)> {
    let (prefix, shape) = match word.as_bytes() {
        [prefix @ .., b'v', b'e', b'c', size @ b'2'..=b'4'] => (prefix, Shape::Vector(size - b'0')),
        [prefix @ .., b'm', b'a', b't', rows @ b'2'..=b'4'] => {
            (prefix, Shape::Matrix { columns: rows - b'0', rows: rows - b'0' })
        }
        [prefix @ .., b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            (prefix, Shape::Matrix { columns: columns - b'0', rows: rows - b'0' })
        }
        _ => {
            return NUMERIC_NAMES
                .iter()
                .find(|it| it.name == word)
                .map(|it| (TypeId::scalar(it.scalar), it.availability));
        }
    };
    let names = NUMERIC_NAMES.iter().find(|names| names.prefix.as_bytes() == prefix)?;
    let availability = match (shape, names.scalar) {
        (Shape::Vector(_), _) => names.availability,
        (_, Scalar::F32) if prefix.is_empty() && word.contains('x') => since(120, 300),
        (_, Scalar::F16) => FLOAT16,
        (_, Scalar::F32 | Scalar::F64) => names.availability,
        _ => return None,
    };
    Some((TypeId::numeric(names.scalar, shape), availability))
}

const IMAGE_PREFIXES: [(&str, Scalar); 6] = [
    ("i64", Scalar::I64),
    ("u64", Scalar::U64),
    ("f16", Scalar::F16),
    ("i", Scalar::I32),
    ("u", Scalar::U32),
    ("", Scalar::F32),
];
const DIMENSIONS: [(&str, Dim); 6] = [
    ("2DRect", Dim::Rect),
    ("1D", Dim::Dim1D),
    ("2D", Dim::Dim2D),
    ("3D", Dim::Dim3D),
    ("Cube", Dim::Cube),
    ("Buffer", Dim::Buffer),
];

/// The sampler, texture, image or subpass type that `word` names, and where it does so.
pub(crate) fn read_image(word: &str) -> Option<(Type, Availability)> {
    let (family, component, mut rest) = IMAGE_PREFIXES.iter().find_map(|&(prefix, component)| {
        let rest = word.strip_prefix(prefix)?;
        let family = ["sampler", "image", "texture", "subpassInput", "attachmentEXT"]
            .into_iter()
            .find(|family| rest.starts_with(family))?;
        Some((family, component, &rest[family.len()..]))
    })?;
    let mut take = |part: &str| rest.strip_prefix(part).map(|after| rest = after).is_some();
    let dim = match family {
        "subpassInput" => Dim::SubpassData,
        "attachmentEXT" => Dim::TileImageDataEXT,
        _ => DIMENSIONS.iter().find(|(name, _)| take(name))?.1,
    };
    let (multisampled, arrayed, shadow) = (take("MS"), take("Array"), take("Shadow"));
    let exists = rest.is_empty()
        && (!multisampled || matches!(dim, Dim::Dim2D | Dim::SubpassData))
        && (!arrayed || matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube))
        && (!shadow
            || family == "sampler"
                && component.is_float()
                && !multisampled
                && !matches!(dim, Dim::Dim3D | Dim::Buffer))
        && (component.bits() != 64 || family == "image");
    let storage = !matches!(family, "sampler" | "texture");
    let image = ImageType { component, dim, arrayed, multisampled, shadow, storage, format: ImageFormat::Unknown };
    let ty = if family == "sampler" { Type::SampledImage(image) } else { Type::Image(image) };
    exists.then(|| (ty, image_availability(family, image)))
}

fn image_availability(
    family: &str,
    ImageType { component, dim, arrayed, multisampled, shadow, .. }: ImageType,
) -> Availability {
    const BUFFER: &[crate::Extension] = &[EXT_texture_buffer, OES_texture_buffer];
    const CUBE_ARRAY: &[crate::Extension] = &[EXT_texture_cube_map_array, OES_texture_cube_map_array];
    match (family, dim) {
        _ if component == Scalar::F16 => extension(&[AMD_gpu_shader_half_float_fetch]),
        _ if component.bits() == 64 => extension(&[EXT_shader_image_int64]),
        ("attachmentEXT", _) => crate::attachment::TILE_IMAGES,
        ("texture" | "subpassInput", _) => ALWAYS.only_for(Api::Vulkan),
        ("image", _) => match dim {
            Dim::Buffer => since(420, 320).or(BUFFER),
            Dim::Cube if arrayed => since(420, 320).or(CUBE_ARRAY),
            Dim::Dim2D | Dim::Dim3D | Dim::Cube if !multisampled => since(420, 310),
            _ => desktop(420),
        }
        .or(&[ARB_shader_image_load_store]),
        (_, Dim::Buffer) => since(140, 320).or(BUFFER),
        (_, Dim::Cube) if arrayed => since(400, 320).or(CUBE_ARRAY).or(&[ARB_texture_cube_map_array, ARB_gpu_shader5]),
        (_, Dim::Rect) => desktop(140).or(&[ARB_texture_rectangle]),
        _ if multisampled && arrayed => {
            since(150, 320).or(&[ARB_texture_multisample, OES_texture_storage_multisample_2d_array])
        }
        _ if multisampled => since(150, 310).or(&[ARB_texture_multisample]),
        _ if !component.is_float() => since(130, if dim == Dim::Dim1D { NEVER } else { 300 }),
        _ if arrayed => since(130, if dim == Dim::Dim1D { NEVER } else { 300 }).or(&[EXT_texture_array]),
        (_, Dim::Dim1D) => desktop(110),
        (_, Dim::Dim3D) => since(110, 300).or(&[OES_texture_3D]),
        (_, Dim::Cube) if shadow => since(130, 300),
        _ if shadow => since(110, 300).or(&[EXT_shadow_samplers]),
        _ => ALWAYS,
    }
}

pub(crate) fn numeric_name(Numeric { scalar, shape }: Numeric) -> String {
    let NumericNames { name, prefix, .. } =
        NUMERIC_NAMES.iter().find(|it| it.scalar == scalar).expect("every scalar has a name");
    match shape {
        Shape::Scalar => (*name).into(),
        Shape::Vector(size) => format!("{prefix}vec{size}"),
        Shape::Matrix { columns, rows } if columns == rows => format!("{prefix}mat{rows}"),
        Shape::Matrix { columns, rows } => format!("{prefix}mat{columns}x{rows}"),
    }
}

pub(crate) fn image_name(image: ImageType, combined: bool) -> String {
    let prefix = IMAGE_PREFIXES.iter().find(|(_, component)| *component == image.component).map_or("", |row| row.0);
    let dim = DIMENSIONS.iter().find(|(_, dim)| *dim == image.dim).map_or("", |row| row.0);
    let family = match image.dim {
        Dim::SubpassData => "subpassInput",
        Dim::TileImageDataEXT => "attachmentEXT",
        _ if combined => "sampler",
        _ if image.storage => "image",
        _ => "texture",
    };
    let suffixes = [(image.multisampled, "MS"), (image.arrayed, "Array"), (image.shadow, "Shadow")];
    [prefix, family, dim]
        .into_iter()
        .chain(suffixes.into_iter().filter_map(|(present, text)| present.then_some(text)))
        .collect()
}

/// The type as the user would write it.
pub fn type_name(module: &Module, symbols: &Interner, mut ty: TypeId) -> String {
    let types = &module.types;
    let number = |constant| module.constants.as_integer(constant).map_or("…".into(), |value| value.to_string());
    let mut dimensions = String::new();
    while let Some((element, length)) = types.as_array(ty) {
        dimensions += &match length {
            ArrayLength::Fixed(length) => format!("[{length}]"),
            ArrayLength::Specialized(_) => "[…]".into(),
            ArrayLength::Unsized => "[]".into(),
        };
        ty = element;
    }
    let name = match types.get(ty) {
        Type::Void => "void".into(),
        Type::Numeric(numeric) => numeric_name(numeric),
        Type::Struct(id) | Type::Reference(id) if symbols[types.structs[id].name].is_empty() => "struct".into(),
        Type::Struct(id) | Type::Reference(id) => symbols[types.structs[id].name].into(),
        Type::Image(image) => image_name(image, false),
        Type::SampledImage(image) => image_name(image, true),
        Type::Sampler { shadow } => if shadow { "samplerShadow" } else { "sampler" }.into(),
        Type::AtomicCounter => "atomic_uint".into(),
        Type::CooperativeMatrix(matrix) => {
            let parameters = [matrix.scope, matrix.rows, matrix.columns, matrix.usage].map(number).join(", ");
            format!("coopmat<{}, {parameters}>", type_name(module, symbols, TypeId::scalar(matrix.component)))
        }
        Type::LongVector(vector) => {
            let length = if let ArrayLength::Fixed(length) = vector.length { length.to_string() } else { "…".into() };
            let component = type_name(module, symbols, TypeId::scalar(vector.component));
            format!("{}<{component}, {length}>", if vector.cooperative { "coopvecNV" } else { "vector" })
        }
        Type::Opaque(id) => symbols[types.opaque(id).name].into(),
        Type::String => "string".into(),
        Type::Function => "function".into(),
        Type::Error | Type::Array { .. } | Type::Pair(..) | Type::Pointer { .. } => "?".into(),
    };
    name + &dimensions
}

impl Checker<'_> {
    pub fn type_name(&self, ty: TypeId) -> String {
        type_name(self.module, &self.session.symbols, ty)
    }
}
