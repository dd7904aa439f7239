//! Image functions (GLSL 4.60 §8.12) and subpass inputs (§8.18).

use chiaro_hir::{ImageType, Opcode, Operand, Passing, Precision, Scalar, Storage, Type, TypeId};
use chiaro_spirv::{Dim, ImageFormat, ImageOperands, Op, StorageClass};

use super::atomic::{Atomic, HALF_VECTORS, SCOPED};
use super::recipe::{Call, Checked, Operands, argument};
use super::texture::{dimensions, has_levels};
use super::texture_query::size_type;
use super::{Family, Overload};
use crate::availability::{ALWAYS, Api, Availability, desktop, extension, since};
use crate::checker::Checker;
use crate::extension::Extension::*;
use crate::stage::Stages;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Access {
    Size,
    Samples,
    Load { sparse: bool, lod: bool },
    Store { lod: bool },
    Atomic(Atomic),
    Subpass,
}

const IMAGES: Availability = since(420, 310).or(&[ARB_shader_image_load_store]);

impl Access {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "imageSize" => Self::Size,
            "imageSamples" => Self::Samples,
            "imageLoad" => Self::Load { sparse: false, lod: false },
            "imageLoadLodAMD" => Self::Load { sparse: false, lod: true },
            "sparseImageLoadARB" => Self::Load { sparse: true, lod: false },
            "sparseImageLoadLodAMD" => Self::Load { sparse: true, lod: true },
            "imageStore" => Self::Store { lod: false },
            "imageStoreLodAMD" => Self::Store { lod: true },
            "subpassLoad" => Self::Subpass,
            _ => Self::Atomic(Atomic::named(name.strip_prefix("imageAtomic")?)?),
        })
    }

    pub fn availability(self) -> Availability {
        match self {
            _ if self.has_lod() => extension(&[AMD_shader_image_load_store_lod]),
            Self::Size => since(420, 310).or(&[ARB_shader_image_size]),
            Self::Samples => desktop(450).or(&[ARB_shader_texture_image_samples]),
            Self::Load { sparse: true, .. } => extension(&[ARB_sparse_texture2]),
            Self::Load { .. } | Self::Store { .. } => IMAGES,
            Self::Atomic(Atomic::Load | Atomic::Store) => SCOPED,
            Self::Atomic(_) => since(420, 320).or(&[ARB_shader_image_load_store, OES_shader_image_atomic]),
            Self::Subpass => ALWAYS.only_for(Api::Vulkan).only_in(Stages::FRAGMENT),
        }
    }

    fn has_lod(self) -> bool {
        matches!(self, Self::Load { lod: true, .. } | Self::Store { lod: true })
    }
}

impl Checker<'_> {
    pub(super) fn image_overload(&self, access: Access, arguments: &[TypeId]) -> Option<Overload> {
        let Type::Image(image) = self.module.types.get(*arguments.first()?) else { return None };
        let is_subpass = image.dim == Dim::SubpassData;
        if !image.storage
            || image.dim == Dim::TileImageDataEXT
            || is_subpass != (access == Access::Subpass)
            || access.has_lod() && !has_levels(image)
        {
            return None;
        }
        let (component, texel) = (TypeId::scalar(image.component), TypeId::vector(image.component, 4));
        // The third coordinate of a cube counts faces, through all the layers.
        let coordinate = TypeId::vector(Scalar::I32, (dimensions(image) + u8::from(image.arrayed)).min(3));
        let sample_or_level = (image.multisampled || access.has_lod()).then_some(TypeId::INT);
        let passing = if matches!(access, Access::Atomic(_)) { Passing::Reference } else { Passing::In };
        let returning =
            |result| Overload::new(Family::Image(access), result, &self.language).passing(passing, arguments[0]);
        let addressed = |result| returning(result).taking([coordinate]).taking(sample_or_level);
        Some(match access {
            Access::Size => returning(size_type(image)),
            Access::Samples if image.multisampled => returning(TypeId::INT),
            Access::Subpass => returning(texel).taking(sample_or_level),
            Access::Load { sparse: false, .. } => addressed(texel),
            Access::Load { .. } if dimensions(image) > 1 => addressed(TypeId::INT).passing(Passing::Out, texel),
            Access::Store { .. } => addressed(TypeId::VOID).taking([texel]),
            Access::Atomic(atomic) if atomic.takes_floats() || image.component.is_integer() => {
                let is_half_vector = |ty| [2, 4].map(|size| TypeId::vector(Scalar::F16, size)).contains(ty);
                if let Some(&halves) =
                    arguments.last().filter(|ty| is_half_vector(ty) && image.component == Scalar::F32)
                {
                    let exists = matches!(atomic, Atomic::Add | Atomic::Min | Atomic::Max | Atomic::Exchange);
                    return exists.then(|| addressed(halves).taking([halves]).needing(&HALF_VECTORS, &self.language));
                }
                let plain = addressed(if atomic == Atomic::Store { TypeId::VOID } else { component })
                    .taking(std::iter::repeat_n(component, atomic.values()));
                if arguments.len() == plain.parameters.len() && !matches!(atomic, Atomic::Load | Atomic::Store) {
                    return Some(plain);
                }
                plain
                    .taking(std::iter::repeat_n(TypeId::INT, atomic.scope_arguments()))
                    .needing(&SCOPED, &self.language)
            }
            _ => return None,
        })
    }
}

impl Call<'_, '_> {
    pub fn image(&mut self, access: Access) -> Checked<Precision> {
        let Type::Image(image) = self.kind_of(0) else { unreachable!("the overload was made for an image") };
        match access {
            Access::Size => self.give(Op::ImageQuerySize, &[argument(0)]),
            Access::Samples => self.give(Op::ImageQuerySamples, &[argument(0)]),
            Access::Atomic(atomic) => self.image_atomic(atomic, image)?,
            Access::Subpass => {
                let mut operands = Operands::from_slice(&[argument(0), self.zero(TypeId::vector(Scalar::I32, 2))]);
                if image.multisampled {
                    operands.extend([Operand::Literal(ImageOperands::Sample.0), argument(1)]);
                }
                self.give(Op::ImageRead, &operands);
                return Ok(self.precision_of(1));
            }
            Access::Load { .. } | Access::Store { .. } => {
                self.load_or_store(access, image)?;
                return Ok(self.precision_of(1));
            }
        }
        Ok(Precision::High)
    }

    fn load_or_store(&mut self, access: Access, image: ImageType) -> Checked {
        let (writes, last) = (matches!(access, Access::Store { .. }), self.arguments.len() - 1);
        self.access(0, !writes, writes)?;
        let mask = if access.has_lod() {
            ImageOperands::Lod
        } else if image.multisampled {
            ImageOperands::Sample
        } else {
            ImageOperands::None
        };
        let mut operands = Operands::from_slice(&[argument(0), argument(1)]);
        operands.extend(writes.then_some(argument(last)));
        operands.push(Operand::TexelAccess { mask: mask.0, argument: 0, writes });
        operands.extend((mask != ImageOperands::None).then_some(argument(2)));
        match access {
            Access::Load { sparse: true, .. } => {
                self.give_and_store(Opcode::Core(Op::ImageSparseRead), &operands, last, self.numeric(last));
            }
            _ => self.give(if writes { Op::ImageWrite } else { Op::ImageRead }, &operands),
        }
        Ok(())
    }

    fn image_atomic(&mut self, atomic: Atomic, image: ImageType) -> Checked {
        let halves = self.result.as_numeric().map(|result| result.shape.rows()).filter(|&size| size > 1);
        let (format, name) = match image.component {
            _ if halves == Some(2) => (ImageFormat::Rg16f, "rg16f"),
            _ if halves.is_some() => (ImageFormat::Rgba16f, "rgba16f"),
            Scalar::I32 => (ImageFormat::R32i, "r32i"),
            Scalar::U32 => (ImageFormat::R32ui, "r32ui"),
            Scalar::I64 => (ImageFormat::R64i, "r64i"),
            Scalar::U64 => (ImageFormat::R64ui, "r64ui"),
            _ => (ImageFormat::R32f, "r32f"),
        };
        if image.component.is_float() && atomic != Atomic::Exchange && halves.is_none() {
            self.require(&atomic.float_availability(image.component), " on floats");
        }
        // A parameter takes on the format of each argument.
        let place = self.checker.place(self.value(0));
        let is_parameter = place.is_some_and(|place| matches!(place.storage, Storage::Parameter(_)));
        let fits = image.format == format || is_parameter && image.format == ImageFormat::Unknown;
        self.ensure(fits, 0, &format!("needs an image whose format is `{name}`"))?;
        let sample = if image.multisampled { argument(2) } else { self.uint(0u32) };
        let pointee = if halves.is_some() { self.result } else { TypeId::scalar(image.component) };
        let pointer = Type::Pointer { class: StorageClass::Image, pointee };
        let pointer = self.checker.module.types.intern(pointer);
        let texel = self.core(Op::ImageTexelPointer, pointer, &[argument(0), argument(1), sample]);
        self.atomic(atomic, image.component, texel, 2 + usize::from(image.multisampled))
    }
}
