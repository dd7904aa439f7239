//! Keywords, which depend on the version and the enabled extensions (GLSL 4.60 §3.6).

use chiaro_hir::{Flags, ImageType, Precision, Scalar, Type};
use chiaro_spirv::{Dim, ImageFormat, Op, StorageClass};

use crate::attachment::{TILE_IMAGES, is_attachment};
use crate::availability::{ALWAYS, Api, Availability, NEVER, NOWHERE, desktop, extension, since};
use crate::extension::Extension::{self, *};
use crate::mesh::NV_MESH;
use crate::qualifier::StorageQualifier;
use crate::stage::Stages;
use crate::type_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Type(Type),
    /// A type of `opaque_type`'s table.
    OpaqueType(Op),
    CooperativeMatrix,
    LongVector {
        cooperative: bool,
    },
    SpirvType,
    Struct,

    Const,
    Storage(StorageQualifier),
    Flag(Flags),
    Precision(Precision),
    Layout,
    Subroutine,
    Intrinsic(Intrinsic),

    DefaultPrecision,
    Bool(bool),
    If,
    Else,
    Switch,
    Case,
    Default,
    For,
    While,
    Do,
    Break,
    Continue,
    Return,
    Discard,
    Terminate(Op),
    /// Means nothing, and cannot be a name.
    Reserved,
}

/// The qualifiers and declarations of GL_EXT_spirv_intrinsics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    Instruction,
    ExecutionMode(Op),
    Decorate(Op),
    StorageClass,
    ByReference,
    Literal,
    Id,
}

impl Keyword {
    pub fn starts_type(self) -> bool {
        matches!(
            self,
            Self::Type(_)
                | Self::OpaqueType(_)
                | Self::CooperativeMatrix
                | Self::LongVector { .. }
                | Self::SpirvType
                | Self::Struct
        )
    }

    pub fn is_qualifier(self) -> bool {
        use Keyword::*;
        matches!(self, Const | Storage(_) | Flag(_) | Precision(_) | Layout | Subroutine | Intrinsic(_))
    }
}

pub(crate) struct Entry {
    pub keyword: Keyword,
    pub availability: Availability,
    /// Where the word cannot be a name even though it is not available.
    pub reserved: Availability,
}

const RAY_TRACING: Availability = extension(&[EXT_ray_tracing]);
const MEMORY_MODEL: Availability = extension(&[KHR_memory_scope_semantics]);
const INTRINSICS: Availability = extension(&[EXT_spirv_intrinsics]);
const MEMORY: Availability = since(420, 310).or(&[ARB_shader_image_load_store, ARB_shader_storage_buffer_object]);
const GPU_SHADER5: &[Extension] = &[ARB_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5, NV_gpu_shader5];
const TESSELLATION: &[Extension] = &[ARB_tessellation_shader, EXT_tessellation_shader, OES_tessellation_shader];
pub(crate) const LAYOUT: Availability = since(140, 300).or(&[
    ARB_shading_language_420pack,
    ARB_explicit_attrib_location,
    ARB_uniform_buffer_object,
    ARB_fragment_coord_conventions,
]);
const ES_300: Availability = since(NEVER, 300);

/// What `word` means in the versions that know it.
pub(crate) fn look_up(word: &str) -> Option<Entry> {
    let (keyword, availability, reserved) =
        statement(word).or_else(|| qualifier(word)).or_else(|| type_keyword(word))?;
    Some(Entry { keyword, availability, reserved })
}

type Row = (Keyword, Availability, Availability);

fn statement(word: &str) -> Option<Row> {
    let always = |keyword| (keyword, ALWAYS, NOWHERE);
    let terminate = |op, availability| (Keyword::Terminate(op), availability, NOWHERE);
    let fragment = |name| extension(&[name]).only_in(Stages::FRAGMENT);
    Some(match word {
        "true" | "false" => always(Keyword::Bool(word == "true")),
        "if" => always(Keyword::If),
        "else" => always(Keyword::Else),
        "for" => always(Keyword::For),
        "while" => always(Keyword::While),
        "do" => always(Keyword::Do),
        "break" => always(Keyword::Break),
        "continue" => always(Keyword::Continue),
        "return" => always(Keyword::Return),
        "case" => always(Keyword::Case),
        "struct" => always(Keyword::Struct),
        "discard" => (Keyword::Discard, ALWAYS.only_in(Stages::FRAGMENT), ALWAYS),
        "switch" => (Keyword::Switch, since(130, 300), ALWAYS),
        "default" => (Keyword::Default, since(130, 300), ALWAYS),
        "precision" => (Keyword::DefaultPrecision, since(130, 100), NOWHERE),
        "demote" => terminate(Op::DemoteToHelperInvocation, fragment(EXT_demote_to_helper_invocation)),
        "terminateInvocation" => terminate(Op::TerminateInvocation, fragment(EXT_terminate_invocation)),
        "ignoreIntersectionEXT" => terminate(Op::IgnoreIntersectionKHR, RAY_TRACING.only_in(Stages::ANY_HIT)),
        "terminateRayEXT" => terminate(Op::TerminateRayKHR, RAY_TRACING.only_in(Stages::ANY_HIT)),
        "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto" | "inline" | "noinline"
        | "public" | "static" | "extern" | "external" | "interface" | "long" | "short" | "half" | "fixed"
        | "unsigned" | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4"
        | "sampler3DRect" | "sizeof" | "cast" | "namespace" | "using" | "common" | "partition" | "active"
        | "filter" => always(Keyword::Reserved),
        "superp" => (Keyword::Reserved, since(130, 100), NOWHERE),
        "resource" => (Keyword::Reserved, since(420, 300), NOWHERE),
        "packed" => (Keyword::Reserved, ALWAYS.until(140, 300), NOWHERE),
        _ => return None,
    })
}

fn qualifier(word: &str) -> Option<Row> {
    use StorageQualifier::*;
    let storage = |storage, availability| (Keyword::Storage(storage), availability, NOWHERE);
    let rays = if word.ends_with("NV") { extension(&[NV_ray_tracing]) } else { RAY_TRACING };
    let ray = |class, stages| (Keyword::Storage(Class(class)), rays.only_in(stages), rays);
    let flag = |flags, availability| (Keyword::Flag(flags), availability, NOWHERE);
    let precision = |precision| (Keyword::Precision(precision), since(130, 100), NOWHERE);
    let intrinsic = |intrinsic| (Keyword::Intrinsic(intrinsic), INTRINSICS, NOWHERE);
    let callers = Stages::RAY_GENERATION | Stages::CLOSEST_HIT | Stages::MISS;
    let mesh = extension(&[EXT_mesh_shader]);
    Some(match word {
        "const" => (Keyword::Const, ALWAYS, NOWHERE),
        "in" => storage(In, ALWAYS),
        "out" => storage(Out, ALWAYS),
        "inout" => storage(InOut, ALWAYS),
        "uniform" => storage(Uniform, ALWAYS),
        "attribute" => (Keyword::Storage(Attribute), ALWAYS.until(420, 300).only_in(Stages::VERTEX), ALWAYS),
        "varying" => (Keyword::Storage(Varying), ALWAYS.until(420, 300), ALWAYS),
        "buffer" => storage(Buffer, since(430, 310).or(&[ARB_shader_storage_buffer_object])),
        "shared" => (
            Keyword::Storage(Shared),
            since(430, 310).or(&[ARB_compute_shader]).only_in(Stages::WORKGROUP),
            since(140, 300),
        ),
        "rayPayloadEXT" | "rayPayloadNV" => ray(StorageClass::RayPayloadKHR, callers | Stages::ANY_HIT),
        "rayPayloadInEXT" | "rayPayloadInNV" => {
            ray(StorageClass::IncomingRayPayloadKHR, Stages::ANY_HIT | Stages::CLOSEST_HIT | Stages::MISS)
        }
        "hitAttributeEXT" | "hitAttributeNV" => ray(StorageClass::HitAttributeKHR, Stages::HIT),
        "callableDataEXT" | "callableDataNV" => ray(StorageClass::CallableDataKHR, callers | Stages::CALLABLE),
        "callableDataInEXT" | "callableDataInNV" => ray(StorageClass::IncomingCallableDataKHR, Stages::CALLABLE),
        "hitObjectAttributeEXT" => storage(
            Class(StorageClass::HitObjectAttributeEXT),
            extension(&[EXT_shader_invocation_reorder]).only_in(callers),
        ),
        "hitObjectAttributeNV" => storage(
            Class(StorageClass::HitObjectAttributeNV),
            extension(&[NV_shader_invocation_reorder]).only_in(callers),
        ),
        "taskPayloadSharedEXT" => {
            storage(Class(StorageClass::TaskPayloadWorkgroupEXT), mesh.only_in(Stages::TASK | Stages::MESH))
        }
        "layout" => (Keyword::Layout, LAYOUT, NOWHERE),
        "subroutine" => (Keyword::Subroutine, desktop(400), ES_300),
        "lowp" => precision(Precision::Low),
        "mediump" => precision(Precision::Medium),
        "highp" => precision(Precision::High),
        "smooth" => flag(Flags::SMOOTH, since(130, 300)),
        "flat" => (Keyword::Flag(Flags::FLAT), since(130, 300), since(NEVER, 100)),
        "noperspective" => {
            (Keyword::Flag(Flags::NO_PERSPECTIVE), desktop(130).or(&[NV_shader_noperspective_interpolation]), ES_300)
        }
        "__explicitInterpAMD" => {
            flag(Flags::EXPLICIT_INTERPOLATION, extension(&[AMD_shader_explicit_vertex_parameter]))
        }
        "pervertexEXT" => flag(Flags::PER_VERTEX, extension(&[EXT_fragment_shader_barycentric])),
        "pervertexNV" => flag(Flags::PER_VERTEX, extension(&[NV_fragment_shader_barycentric])),
        "perprimitiveEXT" => flag(Flags::PER_PRIMITIVE, mesh.only_in(Stages::MESH | Stages::FRAGMENT)),
        "perprimitiveNV" => flag(Flags::PER_PRIMITIVE, NV_MESH.only_in(Stages::MESH | Stages::FRAGMENT)),
        "perviewNV" => flag(Flags::PER_VIEW, NV_MESH.only_in(Stages::MESH)),
        "taskNV" => flag(Flags::PER_TASK, NV_MESH.only_in(Stages::TASK | Stages::MESH)),
        "tileImageEXT" => storage(Class(StorageClass::TileImageEXT), TILE_IMAGES),
        "centroid" => flag(Flags::CENTROID, since(120, 300)),
        "sample" => (
            Keyword::Flag(Flags::SAMPLE),
            since(400, 320).or(&[ARB_gpu_shader5, OES_shader_multisample_interpolation]),
            ES_300,
        ),
        "patch" => (
            Keyword::Flag(Flags::PATCH),
            since(400, 320).or(TESSELLATION).only_in(Stages::TESSELLATION),
            since(400, 300),
        ),
        "invariant" => flag(Flags::INVARIANT, since(120, 100)),
        "precise" => (Keyword::Flag(Flags::PRECISE), since(400, 320).or(GPU_SHADER5), since(NEVER, 310)),
        "nonuniformEXT" => flag(Flags::NON_UNIFORM, extension(&[EXT_nonuniform_qualifier])),
        "coherent" => (Keyword::Flag(Flags::COHERENT), MEMORY, ES_300),
        "volatile" => (Keyword::Flag(Flags::VOLATILE), MEMORY, ALWAYS),
        "restrict" => (Keyword::Flag(Flags::RESTRICT), MEMORY, ES_300),
        "readonly" => (Keyword::Flag(Flags::READ_ONLY), MEMORY, ES_300),
        "writeonly" => (Keyword::Flag(Flags::WRITE_ONLY), MEMORY, ES_300),
        "devicecoherent" => flag(Flags::DEVICE_COHERENT, MEMORY_MODEL),
        "queuefamilycoherent" => flag(Flags::QUEUE_FAMILY_COHERENT, MEMORY_MODEL),
        "workgroupcoherent" => flag(Flags::WORKGROUP_COHERENT, MEMORY_MODEL),
        "subgroupcoherent" => flag(Flags::SUBGROUP_COHERENT, MEMORY_MODEL),
        "shadercallcoherent" => flag(Flags::SHADER_CALL_COHERENT, RAY_TRACING),
        "nonprivate" => flag(Flags::NON_PRIVATE, MEMORY_MODEL),
        "nontemporal" => flag(Flags::NON_TEMPORAL, extension(&[EXT_nontemporal_keyword])),
        "spirv_instruction" => intrinsic(Intrinsic::Instruction),
        "spirv_execution_mode" => intrinsic(Intrinsic::ExecutionMode(Op::ExecutionMode)),
        "spirv_execution_mode_id" => intrinsic(Intrinsic::ExecutionMode(Op::ExecutionModeId)),
        "spirv_decorate" => intrinsic(Intrinsic::Decorate(Op::Decorate)),
        "spirv_decorate_id" => intrinsic(Intrinsic::Decorate(Op::DecorateId)),
        "spirv_decorate_string" => intrinsic(Intrinsic::Decorate(Op::DecorateString)),
        "spirv_storage_class" => intrinsic(Intrinsic::StorageClass),
        "spirv_by_reference" => intrinsic(Intrinsic::ByReference),
        "spirv_literal" => intrinsic(Intrinsic::Literal),
        "spirv_id" => intrinsic(Intrinsic::Id),
        _ => return None,
    })
}

fn type_keyword(word: &str) -> Option<Row> {
    let plain = |ty, availability| (Keyword::Type(ty), availability, NOWHERE);
    let opaque = |op, extensions| (Keyword::OpaqueType(op), extension(extensions), NOWHERE);
    Some(match word {
        "void" => plain(Type::Void, ALWAYS),
        "sampler" | "samplerShadow" => plain(Type::Sampler { shadow: word != "sampler" }, ALWAYS.only_for(Api::Vulkan)),
        "atomic_uint" => {
            (Keyword::Type(Type::AtomicCounter), since(420, 310).or(&[ARB_shader_atomic_counters]), ES_300)
        }
        "samplerExternalOES" => {
            plain(EXTERNAL_SAMPLER, extension(&[OES_EGL_image_external, OES_EGL_image_external_essl3]))
        }
        "__samplerExternal2DY2YEXT" => plain(EXTERNAL_SAMPLER, extension(&[EXT_YUV_target])),
        "accelerationStructureEXT" => {
            opaque(Op::TypeAccelerationStructureKHR, &[EXT_ray_tracing, EXT_ray_query, NV_displacement_micromap])
        }
        "accelerationStructureNV" => opaque(Op::TypeAccelerationStructureKHR, &[NV_ray_tracing]),
        "hitObjectEXT" => opaque(Op::TypeHitObjectEXT, &[EXT_shader_invocation_reorder]),
        "hitObjectNV" => opaque(Op::TypeHitObjectNV, &[NV_shader_invocation_reorder]),
        "rayQueryEXT" => opaque(Op::TypeRayQueryKHR, &[EXT_ray_query]),
        "tensorLayoutNV" => opaque(Op::TypeTensorLayoutNV, &[NV_cooperative_matrix2]),
        "tensorViewNV" => opaque(Op::TypeTensorViewNV, &[NV_cooperative_matrix2]),
        "coopmat" => (Keyword::CooperativeMatrix, extension(&[KHR_cooperative_matrix]), NOWHERE),
        "vector" => (Keyword::LongVector { cooperative: false }, extension(&[EXT_long_vector]), NOWHERE),
        "coopvecNV" => (Keyword::LongVector { cooperative: true }, extension(&[NV_cooperative_vector]), NOWHERE),
        "tensorARM" => opaque(Op::TypeTensorARM, &[ARM_tensors]),
        "spirv_type" => (Keyword::SpirvType, INTRINSICS, NOWHERE),
        _ => {
            if let Some((ty, availability)) = type_name::read_numeric(word) {
                let reserved = if word == "double" || word.starts_with("dvec") {
                    ALWAYS
                } else if word.starts_with("dmat") {
                    ES_300
                } else {
                    NOWHERE
                };
                return Some((Keyword::Type(Type::Numeric(ty.as_numeric()?)), availability, reserved));
            }
            let (ty, availability) = type_name::read_image(word)?;
            (Keyword::Type(ty), availability, image_reservation(ty))
        }
    })
}

/// Sampled as a two-dimensional texture is.
const EXTERNAL_SAMPLER: Type = Type::SampledImage(ImageType {
    component: Scalar::F32,
    dim: Dim::Dim2D,
    arrayed: false,
    multisampled: false,
    shadow: false,
    storage: false,
    format: ImageFormat::Unknown,
});

fn image_reservation(ty: Type) -> Availability {
    match ty {
        Type::Image(image) | Type::SampledImage(image) if image.component.bits() != 32 => NOWHERE,
        Type::Image(ImageType { storage: true, dim, multisampled: false, .. }) if !is_attachment(dim) => {
            since(130, 300)
        }
        Type::SampledImage(ImageType {
            component: Scalar::F32,
            arrayed: false,
            dim: Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Rect,
            multisampled: false,
            ..
        }) => ALWAYS,
        Type::SampledImage(_) => ES_300,
        _ => NOWHERE,
    }
}
