//! The built-in object types: textures, buffers, samplers, patches and streams.

use chiaro_base::define_id;
use chiaro_hir::{Operand, TypeId};
use chiaro_spirv::{Dim, ExecutionMode, ImageFormat};

use crate::checker::Checker;
use crate::stage::PortId;
use crate::template::Argument;
use crate::types::{Array, Base, Holds, Type};
use crate::{Checked, Code};

define_id! { pub struct ObjectId; }

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_writable: bool,
    /// It comes with its sampler.
    pub is_combined: bool,
}

impl Texture {
    /// How many numbers locate a point in one layer.
    pub fn dimensions(self) -> u8 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    pub fn coordinates(self) -> u8 {
        self.dimensions() + u8::from(self.is_arrayed)
    }

    pub fn has_mips(self) -> bool {
        !self.is_writable && !self.is_multisampled && !matches!(self.dim, Dim::Buffer | Dim::SubpassData)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    Read,
    Write,
    Append,
    Consume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Texture(Texture),
    Sampler {
        compares: bool,
    },
    Structured(Usage),
    Bytes(Usage),
    Constants {
        is_texture: bool,
    },
    Feedback {
        is_arrayed: bool,
    },
    AccelerationStructure,
    RayQuery,
    Stream(ExecutionMode),
    Patch {
        is_output: bool,
    },
    /// `ResourceDescriptorHeap` or `SamplerDescriptorHeap`.
    Heap {
        of_samplers: bool,
    },
    /// An element of a heap. It is its index until it is converted to a resource.
    Descriptor {
        of_samplers: bool,
    },
    /// Outputs of a mesh shader as an argument. The callee is instantiated for them, and nothing is passed.
    Outputs(PortId),
    /// `vk::BufferPointer`.
    Pointer,
    /// `vk::SpirvType`. Only one that is laid out as the source says can lie in a buffer.
    Inline {
        ty: TypeId,
        has_layout: bool,
    },
    /// `vk::integral_constant` and `vk::Literal`, which are only operands of inline types.
    Operand(Operand),
}

const fn texture(dim: Dim, traits: u8) -> Kind {
    Kind::Texture(Texture {
        dim,
        is_arrayed: traits & ARRAY != 0,
        is_multisampled: traits & SAMPLES != 0,
        is_writable: traits & WRITABLE != 0,
        is_combined: traits & COMBINED != 0,
    })
}

const ORDERED: &str = "RasterizerOrdered";

const ARRAY: u8 = 1;
const SAMPLES: u8 = 2;
const WRITABLE: u8 = 4;
const COMBINED: u8 = 8;

const KINDS: &[(&str, Kind)] = &[
    ("Texture1D", texture(Dim::Dim1D, 0)),
    ("Texture1DArray", texture(Dim::Dim1D, ARRAY)),
    ("Texture2D", texture(Dim::Dim2D, 0)),
    ("Texture2DArray", texture(Dim::Dim2D, ARRAY)),
    ("Texture2DMS", texture(Dim::Dim2D, SAMPLES)),
    ("Texture2DMSArray", texture(Dim::Dim2D, SAMPLES | ARRAY)),
    ("Texture3D", texture(Dim::Dim3D, 0)),
    ("TextureCube", texture(Dim::Cube, 0)),
    ("TextureCubeArray", texture(Dim::Cube, ARRAY)),
    ("Buffer", texture(Dim::Buffer, 0)),
    ("RWTexture1D", texture(Dim::Dim1D, WRITABLE)),
    ("RWTexture1DArray", texture(Dim::Dim1D, WRITABLE | ARRAY)),
    ("RWTexture2D", texture(Dim::Dim2D, WRITABLE)),
    ("RWTexture2DArray", texture(Dim::Dim2D, WRITABLE | ARRAY)),
    ("RWTexture2DMS", texture(Dim::Dim2D, WRITABLE | SAMPLES)),
    ("RWTexture2DMSArray", texture(Dim::Dim2D, WRITABLE | SAMPLES | ARRAY)),
    ("RWTexture3D", texture(Dim::Dim3D, WRITABLE)),
    ("RWBuffer", texture(Dim::Buffer, WRITABLE)),
    ("SubpassInput", texture(Dim::SubpassData, 0)),
    ("SubpassInputMS", texture(Dim::SubpassData, SAMPLES)),
    ("SampledTexture1D", texture(Dim::Dim1D, COMBINED)),
    ("SampledTexture1DArray", texture(Dim::Dim1D, COMBINED | ARRAY)),
    ("SampledTexture2D", texture(Dim::Dim2D, COMBINED)),
    ("SampledTexture2DArray", texture(Dim::Dim2D, COMBINED | ARRAY)),
    ("SampledTexture2DMS", texture(Dim::Dim2D, COMBINED | SAMPLES)),
    ("SampledTexture2DMSArray", texture(Dim::Dim2D, COMBINED | SAMPLES | ARRAY)),
    ("SampledTexture3D", texture(Dim::Dim3D, COMBINED)),
    ("SampledTextureCUBE", texture(Dim::Cube, COMBINED)),
    ("SampledTextureCUBEArray", texture(Dim::Cube, COMBINED | ARRAY)),
    ("SamplerState", Kind::Sampler { compares: false }),
    ("sampler", Kind::Sampler { compares: false }),
    ("SamplerComparisonState", Kind::Sampler { compares: true }),
    ("StructuredBuffer", Kind::Structured(Usage::Read)),
    ("RWStructuredBuffer", Kind::Structured(Usage::Write)),
    ("AppendStructuredBuffer", Kind::Structured(Usage::Append)),
    ("ConsumeStructuredBuffer", Kind::Structured(Usage::Consume)),
    ("ByteAddressBuffer", Kind::Bytes(Usage::Read)),
    ("RWByteAddressBuffer", Kind::Bytes(Usage::Write)),
    ("ConstantBuffer", Kind::Constants { is_texture: false }),
    ("TextureBuffer", Kind::Constants { is_texture: true }),
    ("FeedbackTexture2D", Kind::Feedback { is_arrayed: false }),
    ("FeedbackTexture2DArray", Kind::Feedback { is_arrayed: true }),
    ("RaytracingAccelerationStructure", Kind::AccelerationStructure),
    ("RayQuery", Kind::RayQuery),
    ("PointStream", Kind::Stream(ExecutionMode::OutputPoints)),
    ("LineStream", Kind::Stream(ExecutionMode::OutputLineStrip)),
    ("TriangleStream", Kind::Stream(ExecutionMode::OutputTriangleStrip)),
    ("InputPatch", Kind::Patch { is_output: false }),
    ("OutputPatch", Kind::Patch { is_output: true }),
];

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        KINDS.iter().find(|row| row.0 == name).map(|row| row.1)
    }

    /// The writable kind that a rasterizer-ordered view is otherwise the same as.
    pub fn ordered(name: &str) -> Option<Self> {
        let kind = Self::named(&format!("RW{}", name.strip_prefix(ORDERED)?))?;
        (!matches!(kind, Self::Texture(Texture { is_multisampled: true, .. }))).then_some(kind)
    }

    pub fn takes_arguments(self) -> bool {
        !matches!(self, Self::Sampler { .. } | Self::Bytes(_) | Self::AccelerationStructure)
    }

    pub fn is_writable(self) -> bool {
        match self {
            Self::Texture(texture) => texture.is_writable,
            Self::Feedback { .. } => true,
            Self::Structured(usage) | Self::Bytes(usage) => usage != Usage::Read,
            _ => false,
        }
    }

    /// The letter of its registers.
    pub fn letter(self) -> char {
        match self {
            Self::Sampler { .. } => 's',
            Self::Constants { is_texture: false } => 'b',
            _ if self.is_writable() => 'u',
            _ => 't',
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub kind: Kind,
    /// `Void` where there is none.
    pub element: Type,
    /// The control points of a patch, the flags of a ray query, the alignment of a pointer, the kind of a feedback
    /// texture, or for Direct3D the samples of a texture.
    pub count: u32,
    /// Of an element that is a matrix.
    pub is_row_major: bool,
    /// A rasterizer-ordered view.
    pub is_ordered: bool,
    /// What `[[vk::image_format]]` gave the global that this stands for. The source cannot spell it in a type.
    pub format: Option<ImageFormat>,
    /// For Direct3D: whether the texel is `snorm` rather than `unorm`, if it is either.
    pub is_signed_normal: Option<bool>,
}

impl Object {
    pub fn new(kind: Kind, element: Type) -> Self {
        Self { kind, element, count: 0, is_row_major: false, is_ordered: false, format: None, is_signed_normal: None }
    }

    pub fn name(&self) -> String {
        let name = match self.kind {
            Kind::Pointer => "vk::BufferPointer",
            Kind::Inline { .. } => "vk::SpirvType",
            Kind::Operand(Operand::Literal(_)) => "vk::Literal",
            Kind::Operand(_) => "vk::integral_constant",
            kind => KINDS.iter().find(|row| row.1 == kind).map_or("descriptor", |row| row.0),
        };
        if self.is_ordered { name.replacen("RW", ORDERED, 1) } else { name.into() }
    }

    pub fn is_resource(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Pointer
                | Kind::Inline { .. }
                | Kind::Operand(_)
                | Kind::Outputs(_)
                | Kind::RayQuery
                | Kind::Stream(_)
                | Kind::Patch { .. }
                | Kind::Heap { .. }
                | Kind::Descriptor { .. }
        )
    }

    pub fn as_array(&self) -> Option<Array> {
        matches!(self.kind, Kind::Patch { .. }).then_some(Array { element: self.element, length: Some(self.count) })
    }
}

impl Checker<'_> {
    pub fn object_type(&mut self, object: Object) -> Type {
        Type::Object(*self.object_ids.entry(object).or_insert_with(|| self.objects.push(object)))
    }

    /// The type that a built-in template makes of `arguments`.
    pub fn instantiate_object(&mut self, kind: Kind, is_ordered: bool, arguments: &[Argument]) -> Checked<Type> {
        let (element, count) = match (kind, arguments) {
            (_, []) if !kind.takes_arguments() => (Type::Void, 0),
            (Kind::Texture(_), []) => (Type::vector(Base::Float, 4), 0),
            (
                Kind::Texture(Texture { is_multisampled: true, .. }),
                &[Argument::Type(element, _), Argument::Value(samples)],
            ) => (element, if self.options.is_for_direct3d { samples.clamp(0, 255) } else { 0 }),
            (Kind::Feedback { .. }, _) if !self.options.is_for_direct3d => {
                return self.unsupported("feedback textures in SPIR-V");
            }
            (Kind::Feedback { .. }, &[Argument::Value(kind @ 0..=1)]) => (Type::Void, kind),
            (Kind::RayQuery, &[Argument::Value(flags)] | &[Argument::Value(flags), Argument::Value(_)]) => {
                (Type::Void, flags)
            }
            (Kind::Patch { .. }, &[Argument::Type(element, _), Argument::Value(count @ 1..=32)]) => (element, count),
            (
                Kind::Texture(_) | Kind::Structured(_) | Kind::Constants { .. } | Kind::Stream(_),
                &[Argument::Type(element, _)],
            ) => (element, 0),
            _ => {
                let name = Object { is_ordered, ..Object::new(kind, Type::Void) }.name();
                return self.fail(Code::Template, format!("`{name}` cannot take these template arguments"));
            }
        };
        let is_row_major = matches!(arguments, [Argument::Type(_, true), ..]);
        let object = Object { count: count as u32, is_row_major, is_ordered, ..Object::new(kind, element) };
        if !matches!(kind, Kind::RayQuery | Kind::Feedback { .. }) && kind.takes_arguments() {
            self.complete(element, self.span)?;
            let complaint = match kind {
                _ if self.holds(element).intersects(Holds::RESOURCES | Holds::STATE) => Some("cannot hold resources"),
                Kind::Texture(_) if self.texel_number(element).is_none() => {
                    Some("needs at most four numbers of one type")
                }
                Kind::Texture(Texture { dim: Dim::SubpassData, .. }) if element.as_number().is_none() => {
                    Some("needs a scalar or a vector")
                }
                Kind::Constants { .. } if !matches!(element, Type::Record(_)) => Some("needs a struct"),
                _ => None,
            };
            if let Some(complaint) = complaint {
                return self.fail(
                    Code::Type,
                    format!("`{}` {complaint}, but is given `{}`", object.name(), self.spell(element)),
                );
            }
        }
        Ok(self.object_type(object))
    }

    /// The type and count of the components of a texel of type `element`.
    pub fn texel_number(&self, element: Type) -> Option<(Base, u8)> {
        let (base, count) = match element {
            Type::Record(id) => {
                let fields = self.records[id]
                    .fields
                    .iter()
                    .map(|field| field.ty.as_number().and_then(|_| self.texel_number(field.ty)));
                fields.reduce(|all, one| {
                    all.zip(one)
                        .filter(|(all, one)| all.0 == one.0 && all.1 <= 4)
                        .map(|(all, one)| (all.0, all.1 + one.1))
                })??
            }
            _ => self.as_arithmetic(element).map(|number| (number.base, number.shape.count()))?,
        };
        (count <= 4).then_some((base, count))
    }
}
