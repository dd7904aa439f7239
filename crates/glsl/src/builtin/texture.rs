//! Texture lookups (GLSL 4.60 §8.9.2–8.9.5, GL_ARB_sparse_texture2). The overloads follow from the sampler's shape.

use chiaro_hir::{ArrayLength, ImageType, Numeric, Opcode, Operand, Passing, Scalar, Shape, Type, TypeId};
use chiaro_spirv::{Dim, ImageOperands, Op};
use smallvec::SmallVec;

use super::fragment::implicit_derivatives;
use super::recipe::{Call, Checked, Operands, argument};
use super::texture_name::{DYNAMIC_GATHER, FULL_GATHER, Form, Legacy, Lookup};
use super::{Family, Overload};
use crate::availability::{Availability, desktop, extension};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::resource_limits::Limit;
use crate::stage::Stage;
use crate::stage_layout::Setting;

pub(super) const SAMPLERLESS: Availability = extension(&[EXT_samplerless_texture_functions]);

/// What may follow the sampler and the coordinate, in order. `GRAD` is two parameters, and `SPARSE` the texel.
const PARAMETER_ORDER: [Form; 11] = [
    Form::COMPARE,
    Form::LOD,
    Form::SAMPLE,
    Form::GRAD,
    Form::GRAD,
    Form::OFFSET,
    Form::OFFSETS,
    Form::CLAMP,
    Form::SPARSE,
    Form::COMPONENT,
    Form::BIAS,
];

impl Lookup {
    fn parameters(self) -> impl Iterator<Item = Form> {
        PARAMETER_ORDER.into_iter().filter(move |&parameter| self.has(parameter))
    }

    fn position(self, parameter: Form) -> Option<usize> {
        self.parameters().position(|other| other == parameter).map(|position| position + 2)
    }

    fn takes(self, image: ImageType) -> bool {
        let ImageType { dim, arrayed, multisampled, shadow, .. } = image;
        let is_filtered = !multisampled && dim != Dim::Buffer;
        let excluded = [
            (Form::FETCH, shadow || dim == Dim::Cube),
            (Form::GATHER, matches!(dim, Dim::Dim1D | Dim::Dim3D) || shadow && self.has(Form::LOD)),
            (Form::PROJ, arrayed || dim == Dim::Cube),
            (Form::LOD | Form::CLAMP, dim == Dim::Rect),
            (Form::GRAD, shadow && arrayed && dim == Dim::Cube),
            (Form::OFFSET | Form::OFFSETS, !is_filtered || dim == Dim::Cube),
            (Form::SPARSE, matches!(dim, Dim::Dim1D | Dim::Buffer)),
        ];
        (is_filtered || self.has(Form::FETCH))
            && !excluded.iter().any(|&(form, is_excluded)| is_excluded && self.has(form))
            && self.legacy.is_none_or(|it| it == Legacy { dim, arrayed, shadow } && image.component == Scalar::F32)
    }

    fn texel(self, image: ImageType) -> TypeId {
        TypeId::vector(image.component, if image.shadow && !self.has(Form::GATHER) { 1 } else { 4 })
    }

    fn instruction(self, shadow: bool, explicit: bool) -> Op {
        let (dense, sparse) = match (shadow, explicit) {
            _ if self.has(Form::FETCH) => (Op::ImageFetch, Op::ImageSparseFetch),
            (false, _) if self.has(Form::GATHER) => (Op::ImageGather, Op::ImageSparseGather),
            (true, _) if self.has(Form::GATHER) => (Op::ImageDrefGather, Op::ImageSparseDrefGather),
            (false, false) if self.has(Form::PROJ) => return Op::ImageSampleProjImplicitLod,
            (false, true) if self.has(Form::PROJ) => return Op::ImageSampleProjExplicitLod,
            (true, false) if self.has(Form::PROJ) => return Op::ImageSampleProjDrefImplicitLod,
            (true, true) if self.has(Form::PROJ) => return Op::ImageSampleProjDrefExplicitLod,
            (false, false) => (Op::ImageSampleImplicitLod, Op::ImageSparseSampleImplicitLod),
            (false, true) => (Op::ImageSampleExplicitLod, Op::ImageSparseSampleExplicitLod),
            (true, false) => (Op::ImageSampleDrefImplicitLod, Op::ImageSparseSampleDrefImplicitLod),
            (true, true) => (Op::ImageSampleDrefExplicitLod, Op::ImageSparseSampleDrefExplicitLod),
        };
        if self.has(Form::SPARSE) { sparse } else { dense }
    }
}

/// The components of a coordinate, without the layer.
pub(super) fn dimensions(image: ImageType) -> u8 {
    match image.dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim3D | Dim::Cube => 3,
        _ => 2,
    }
}

pub(super) fn has_levels(image: ImageType) -> bool {
    !image.multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer)
}

impl Checker<'_> {
    /// The image in a sampler or texture, and whether a sampler comes with it.
    pub(super) fn texture_in(&self, ty: TypeId) -> Option<(ImageType, bool)> {
        match self.module.types.get(ty) {
            Type::SampledImage(image) => Some((image, true)),
            Type::Image(image) if !image.storage => Some((image, false)),
            _ => None,
        }
    }

    pub(super) fn texture_overloads(&mut self, lookup: Lookup, arguments: &[TypeId], overloads: &mut Vec<Overload>) {
        let Some((image, combined)) = arguments.first().and_then(|&ty| self.texture_in(ty)) else { return };
        if lookup.takes(image) && (combined || lookup.has(Form::FETCH)) {
            overloads.extend(self.texture_overload(lookup, image, combined, arguments));
        }
    }

    fn texture_overload(
        &mut self,
        mut lookup: Lookup,
        image: ImageType,
        combined: bool,
        arguments: &[TypeId],
    ) -> Option<Overload> {
        let given = arguments.get(1)?.as_numeric()?;
        let real = match given.scalar {
            _ if lookup.has(Form::FETCH) => Scalar::I32,
            Scalar::F16 if image.component == Scalar::F16 => Scalar::F16,
            _ => Scalar::F32,
        };
        let size = settle_form(&mut lookup, image, Numeric { scalar: real, ..given }, arguments.len());
        let texel = lookup.texel(image);
        let result = match lookup.legacy {
            Some(_) if !self.language.is_es() => TypeId::vector(Scalar::F32, 4),
            _ if lookup.has(Form::SPARSE) => TypeId::INT,
            _ => texel,
        };
        let mut overload = Overload::new(Family::Texture(lookup), result, &self.language)
            .taking([arguments[0], TypeId::vector(real, size)]);
        for parameter in lookup.parameters() {
            let offset = TypeId::vector(Scalar::I32, dimensions(image));
            let ty = match parameter {
                Form::SPARSE => texel,
                Form::COMPARE => TypeId::FLOAT,
                Form::SAMPLE | Form::COMPONENT => TypeId::INT,
                Form::GRAD => TypeId::vector(real, dimensions(image)),
                Form::OFFSET => offset,
                Form::OFFSETS => self.module.types.array(offset, ArrayLength::Fixed(4)),
                _ => TypeId::scalar(real),
            };
            overload = overload.passing(if parameter == Form::SPARSE { Passing::Out } else { Passing::In }, ty);
        }
        let needs = self.needs_of(lookup, image, combined);
        Some(needs.iter().fold(overload, |overload, need| overload.needing(need, &self.language)))
    }

    /// What an overload needs beyond its name.
    fn needs_of(&self, lookup: Lookup, image: ImageType, combined: bool) -> SmallVec<[Availability; 2]> {
        let ImageType { dim, arrayed, shadow, .. } = image;
        let (is_layered_shadow, is_cube_shadow) = (shadow && arrayed && dim != Dim::Dim1D, shadow && dim == Dim::Cube);
        let gathers = lookup.has(Form::GATHER);
        let mut needs = SmallVec::new();
        let mut need = |applies: bool, availability| needs.extend(applies.then_some(availability));
        need(!combined && dim != Dim::Buffer, SAMPLERLESS);
        need(lookup.has(Form::BIAS), implicit_derivatives(&self.language));
        need(gathers && lookup.has(Form::BIAS), extension(&[AMD_texture_gather_bias_lod]));
        need(gathers && (shadow || dim == Dim::Rect || lookup.has(Form::COMPONENT | Form::OFFSET)), FULL_GATHER);
        need(
            is_layered_shadow && lookup.has(Form::BIAS)
                || (is_layered_shadow || is_cube_shadow) && lookup.has(Form::LOD),
            extension(&[EXT_texture_shadow_lod]),
        );
        need(is_layered_shadow && lookup.form == Form::OFFSET, desktop(130).or(&[EXT_texture_shadow_lod]));
        needs
    }
}

/// Adds the parameters that the sampler calls for and the optional ones that the call has. Returns the coordinate's size.
fn settle_form(lookup: &mut Lookup, image: ImageType, coordinate: Numeric, arguments: usize) -> u8 {
    let mut size = dimensions(image) + u8::from(image.arrayed);
    if lookup.has(Form::FETCH) {
        lookup.form.set(Form::LOD, has_levels(image));
        lookup.form.set(Form::SAMPLE, image.multisampled);
        return size;
    }
    if image.shadow {
        // The reference follows at least two components, and is an argument of its own where it would not fit.
        let is_apart = size == 4 || lookup.has(Form::GATHER) || coordinate.scalar == Scalar::F16;
        lookup.form.set(Form::COMPARE, is_apart);
        size = size.max(2) + u8::from(!is_apart);
    }
    if lookup.has(Form::PROJ) {
        size = if !image.shadow && coordinate.shape == Shape::Vector(4) { 4 } else { size + 1 };
    }
    let is_plain_gather = lookup.has(Form::GATHER) && !image.shadow;
    let may_bias =
        !lookup.has(Form::LOD | Form::GRAD) && has_levels(image) && (is_plain_gather || !lookup.has(Form::GATHER));
    for (optional, is_allowed) in [(Form::COMPONENT, is_plain_gather), (Form::BIAS, may_bias)] {
        lookup.form.set(optional, is_allowed && 2 + lookup.parameters().count() < arguments);
    }
    size
}

impl Call<'_, '_> {
    /// The first argument without its sampler.
    pub fn bare_image(&mut self) -> Operand {
        let Type::SampledImage(image) = self.kind_of(0) else { return argument(0) };
        let ty = self.checker.module.types.intern(Type::Image(image));
        self.core(Op::Image, ty, &[argument(0)])
    }

    pub fn texture(&mut self, lookup: Lookup) -> Checked {
        let (image, _) = self.checker.texture_in(self.ty(0)).expect("the overload was made for a texture");
        let source = if lookup.has(Form::FETCH) { self.bare_image() } else { argument(0) };
        let mut operands = Operands::from_slice(&[source, self.coordinate(lookup, image)]);
        if image.shadow {
            operands.push(self.reference(lookup));
        } else if lookup.has(Form::GATHER) {
            let given = lookup.position(Form::COMPONENT).map(|index| self.gathered_component(index)).transpose()?;
            operands.push(given.unwrap_or_else(|| self.zero(TypeId::INT)));
        }
        let mask = self.image_operands(lookup, &mut operands)?;
        let op = lookup.instruction(image.shadow, mask.intersects(ImageOperands::Lod | ImageOperands::Grad));
        match lookup.position(Form::SPARSE) {
            Some(out) => self.give_and_store(Opcode::Core(op), &operands, out, self.numeric(out)),
            None => self.give(op, &operands),
        }
        Ok(())
    }

    /// SPIR-V wants a projective divisor right after the coordinates, where GLSL has it last.
    fn coordinate(&mut self, lookup: Lookup, image: ImageType) -> Operand {
        let (Numeric { scalar, shape }, used) = (self.numeric(1), dimensions(image));
        if !lookup.has(Form::PROJ) || shape.rows() == used + 1 {
            return argument(1);
        }
        let chosen: SmallVec<[u8; 4]> = (0..used).chain([shape.rows() - 1]).collect();
        self.shuffle(argument(1), scalar, &chosen)
    }

    fn reference(&mut self, lookup: Lookup) -> Operand {
        lookup.position(Form::COMPARE).map(argument).unwrap_or_else(|| {
            let index = if lookup.has(Form::PROJ) { 2 } else { self.numeric(1).shape.rows() - 1 };
            self.extract(argument(1), index, TypeId::FLOAT)
        })
    }

    pub fn gathered_component(&mut self, index: usize) -> Checked<Operand> {
        let component = self.constant(index)?;
        let value = self.checker.module.constants.as_integer(component);
        self.ensure(value.is_none_or(|value| (0..4).contains(&value)), index, "gathers component 0, 1, 2 or 3")?;
        Ok(Operand::Constant(component))
    }

    /// Appends the mask, unless it is empty, and its parameters in the order of their bits.
    fn image_operands(&mut self, lookup: Lookup, operands: &mut Operands) -> Checked<ImageOperands> {
        let mut parameters = SmallVec::<[(ImageOperands, Operand); 4]>::new();
        for (index, parameter) in (2..).zip(lookup.parameters()) {
            let bit = match parameter {
                Form::BIAS => ImageOperands::Bias,
                Form::LOD => ImageOperands::Lod,
                Form::GRAD => ImageOperands::Grad,
                Form::SAMPLE => ImageOperands::Sample,
                Form::CLAMP => ImageOperands::MinLod,
                Form::OFFSET | Form::OFFSETS => self.offset(lookup, index)?,
                _ => continue,
            };
            parameters.push((bit, argument(index)));
        }
        // GLSL 4.60 §8.9: without derivatives, the base level is sampled.
        if !lookup.has(Form::FETCH | Form::GATHER | Form::LOD | Form::GRAD) && !self.checker.has_derivatives() {
            let clamp = parameters.iter().position(|&(bit, _)| bit == ImageOperands::MinLod);
            let level = clamp.map_or_else(|| self.zero(TypeId::FLOAT), |clamp| parameters.remove(clamp).1);
            parameters.retain(|&mut (bit, _)| bit != ImageOperands::Bias);
            parameters.push((ImageOperands::Lod, level));
        }
        parameters.sort_by_key(|&(bit, _)| bit);
        let mask = parameters.iter().fold(ImageOperands::None, |mask, &(bit, _)| mask | bit);
        operands.extend((mask != ImageOperands::None).then_some(Operand::Literal(mask.0)));
        operands.extend(parameters.iter().map(|&(_, operand)| operand));
        Ok(mask)
    }

    fn offset(&mut self, lookup: Lookup, index: usize) -> Checked<ImageOperands> {
        let (language, gathers) = (&self.checker.language, lookup.has(Form::GATHER));
        let Some(offset) = self.constant_of(index) else {
            if gathers && lookup.has(Form::OFFSET) {
                self.require(&DYNAMIC_GATHER, " with an offset that is not constant");
            } else if !language.is_enabled(NV_gpu_shader5)
                && (gathers || !language.is_enabled(EXT_texture_offset_non_const))
            {
                self.constant(index)?;
            }
            return Ok(if lookup.has(Form::OFFSET) { ImageOperands::Offset } else { ImageOperands::Offsets });
        };
        let [least, most] =
            [Limit::MinProgramTexelOffset, Limit::MaxProgramTexelOffset].map(|it| self.checker.limit(it));
        let is_outside = |&bits: &u64| !(least..=most).contains(&(bits as i32));
        if !gathers && self.checker.module.value_of(offset).is_some_and(|it| it.components().iter().any(is_outside)) {
            return self.fault(Code::Argument, Some(index), &format!("takes offsets from {least} to {most}"));
        }
        Ok(if lookup.has(Form::OFFSET) { ImageOperands::ConstOffset } else { ImageOperands::ConstOffsets })
    }
}

impl Checker<'_> {
    fn has_derivatives(&self) -> bool {
        self.language.stage == Stage::Fragment || self.stage_layout.get(Setting::DerivativeGroup).is_some()
    }
}
