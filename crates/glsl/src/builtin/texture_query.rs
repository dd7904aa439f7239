//! Texture queries (GLSL 4.60 §8.9.1), and GL_AMD_shader_fragment_mask.

use chiaro_hir::{ImageType, Scalar, Type, TypeId};
use chiaro_spirv::{Dim, Op};

use super::fragment::implicit_derivatives;
use super::recipe::{Call, Checked};
use super::texture::{SAMPLERLESS, dimensions, has_levels};
use super::{Family, Overload};
use crate::availability::{Availability, desktop, extension, since};
use crate::checker::Checker;
use crate::extension::Extension::*;
use crate::language::Language;
use crate::stage::Stages;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Query {
    Size,
    Lod,
    /// As the extension spells it.
    LodArb,
    Levels,
    Samples,
    FragmentMask,
    Fragment,
}

impl Query {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "textureSize" => Self::Size,
            "textureQueryLod" => Self::Lod,
            "textureQueryLOD" => Self::LodArb,
            "textureQueryLevels" => Self::Levels,
            "textureSamples" => Self::Samples,
            "fragmentMaskFetchAMD" => Self::FragmentMask,
            "fragmentFetchAMD" => Self::Fragment,
            _ => return None,
        })
    }

    fn reads_fragments(self) -> bool {
        matches!(self, Self::FragmentMask | Self::Fragment)
    }

    pub fn availability(self, language: &Language) -> Availability {
        let derivatives = implicit_derivatives(language).stages().union(Stages::FRAGMENT);
        match self {
            Self::Size => since(130, 300),
            Self::Lod => desktop(400).or(&[ARB_texture_query_lod]).only_in(derivatives),
            Self::LodArb => extension(&[ARB_texture_query_lod]).only_in(derivatives),
            Self::Levels => desktop(430).or(&[ARB_texture_query_levels]),
            Self::Samples => desktop(450).or(&[ARB_shader_texture_image_samples]),
            Self::FragmentMask | Self::Fragment => extension(&[AMD_shader_fragment_mask]),
        }
    }
}

/// The type of an image's size. A cube's is that of one face.
pub(super) fn size_type(image: ImageType) -> TypeId {
    TypeId::vector(Scalar::I32, dimensions(image) - u8::from(image.dim == Dim::Cube) + u8::from(image.arrayed))
}

impl Checker<'_> {
    pub(super) fn query_overload(&self, query: Query, arguments: &[TypeId]) -> Option<Overload> {
        let (&texture, language) = (arguments.first()?, &self.language);
        let (image, combined) = match self.module.types.get(texture) {
            Type::Image(image) if image.dim == Dim::SubpassData && query.reads_fragments() => (image, true),
            _ => self.texture_in(texture)?,
        };
        let coordinate = (image.dim != Dim::SubpassData).then(|| size_type(image));
        let returning = |result| Overload::new(Family::Query(query), result, language).taking([texture]);
        let overload = match query {
            Query::Size => returning(size_type(image)).taking(has_levels(image).then_some(TypeId::INT)),
            Query::Lod | Query::LodArb if combined && has_levels(image) => returning(TypeId::vector(Scalar::F32, 2))
                .taking([TypeId::vector(Scalar::F32, dimensions(image))])
                .needing(&implicit_derivatives(language), language),
            Query::Levels if has_levels(image) => returning(TypeId::INT),
            Query::Samples if image.multisampled => returning(TypeId::INT),
            Query::FragmentMask if image.multisampled => returning(TypeId::UINT).taking(coordinate),
            Query::Fragment if image.multisampled => {
                returning(TypeId::vector(image.component, 4)).taking(coordinate).taking([TypeId::UINT])
            }
            _ => return None,
        };
        Some(if combined || image.dim == Dim::Buffer { overload } else { overload.needing(&SAMPLERLESS, language) })
    }
}

impl Call<'_, '_> {
    pub fn query(&mut self, query: Query) -> Checked {
        let mut operands = self.all_arguments();
        let op = match query {
            Query::Size if operands.len() == 2 => Op::ImageQuerySizeLod,
            Query::Size => Op::ImageQuerySize,
            Query::Lod | Query::LodArb => Op::ImageQueryLod,
            Query::Levels => Op::ImageQueryLevels,
            Query::Samples => Op::ImageQuerySamples,
            Query::FragmentMask => Op::FragmentMaskFetchAMD,
            Query::Fragment => Op::FragmentFetchAMD,
        };
        if matches!(self.kind_of(0), Type::Image(image) if image.dim == Dim::SubpassData) {
            operands.insert(1, self.zero(TypeId::vector(Scalar::I32, 2)));
        }
        if op != Op::ImageQueryLod {
            operands[0] = self.bare_image();
        }
        self.give(op, &operands);
        Ok(())
    }
}
