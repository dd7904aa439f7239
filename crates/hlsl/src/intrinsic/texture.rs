//! Sampling, gathering, loading and storing texels, and asking about textures.

use chiaro_hir::{self as hir, BinaryOp, Constructor, ExpressionId, ExpressionKind, Opcode};
use chiaro_spirv::{Dim, ImageOperands, Op, StorageClass};
use smallvec::SmallVec;

use super::{Method, number};
use crate::build::{Input, Setup, Values};
use crate::checker::Checker;
use crate::object::{Kind, Object, Texture};
use crate::place::{Access, Indirect, Value};
use crate::stage::Need;
use crate::types::{Base, Type};
use crate::{Checked, Code, Stage};

/// How a sample's level of detail is chosen.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Implicit,
    Biased,
    Given,
    Zero,
    Gradients,
}

/// Each method that samples, with whether it compares.
const SAMPLING: [(&str, bool, Level); 9] = [
    ("Sample", false, Level::Implicit),
    ("SampleBias", false, Level::Biased),
    ("SampleLevel", false, Level::Given),
    ("SampleGrad", false, Level::Gradients),
    ("SampleCmp", true, Level::Implicit),
    ("SampleCmpBias", true, Level::Biased),
    ("SampleCmpLevel", true, Level::Given),
    ("SampleCmpLevelZero", true, Level::Zero),
    ("SampleCmpGrad", true, Level::Gradients),
];

/// Each instruction, and its form that also reports residency.
const SPARSE: [(Op, Op); 8] = [
    (Op::ImageSampleImplicitLod, Op::ImageSparseSampleImplicitLod),
    (Op::ImageSampleExplicitLod, Op::ImageSparseSampleExplicitLod),
    (Op::ImageSampleDrefImplicitLod, Op::ImageSparseSampleDrefImplicitLod),
    (Op::ImageSampleDrefExplicitLod, Op::ImageSparseSampleDrefExplicitLod),
    (Op::ImageGather, Op::ImageSparseGather),
    (Op::ImageDrefGather, Op::ImageSparseDrefGather),
    (Op::ImageFetch, Op::ImageSparseFetch),
    (Op::ImageRead, Op::ImageSparseRead),
];

/// Direct3D's standard sample positions, in sixteenths of a pixel. Those of N samples start at index N.
const SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0],
    [0, 0],
    [4, 4],
    [-4, -4],
    [-2, -6],
    [6, -2],
    [-6, 2],
    [2, 6],
    [1, -3],
    [-1, 3],
    [5, 1],
    [-3, -5],
    [-5, 5],
    [-7, -1],
    [3, 7],
    [7, -7],
    [1, 1],
    [-1, -3],
    [-3, 2],
    [4, -1],
    [-5, -2],
    [2, 5],
    [5, 3],
    [3, -5],
    [-2, 6],
    [0, -7],
    [-4, -6],
    [-6, 4],
    [-8, 0],
    [7, -4],
    [6, 7],
    [-7, -8],
];

/// An image instruction in the making. Optional operands must be added in the order of their bits.
#[derive(Clone, Default)]
struct Lookup {
    required: SmallVec<[Input; 4]>,
    mask: u32,
    optional: SmallVec<[Input; 4]>,
    setup: Setup,
}

impl Lookup {
    fn new(required: &[Input]) -> Self {
        Self { required: required.into(), ..Self::default() }
    }

    fn add(&mut self, bit: ImageOperands, value: Value) {
        self.mask |= bit.0;
        self.optional.push(value.into());
    }
}

impl Checker<'_> {
    fn texture_of(&self, value: Value) -> (Object, Texture) {
        match self.as_object(value.ty) {
            Some(object @ Object { kind: Kind::Texture(texture), .. }) => (object, texture),
            _ => unreachable!("the caller has seen that this is a texture"),
        }
    }

    /// The place of a texture's handle.
    fn handle(&mut self, texture: Value) -> Value {
        Value { expression: self.resource_place(texture, false), ty: texture.ty, access: Access::Uniform }
    }

    fn image(&mut self, handle: Value) -> Input {
        let (object, texture) = self.texture_of(handle);
        if !texture.is_combined {
            return handle.into();
        }
        let ty = self.module.types.intern(hir::Type::Image(self.image_type(object, texture)));
        Input::Value(self.instruction(Opcode::Core(Op::Image), ty, &[handle.into()]))
    }

    /// The sampled image and the coordinate, from the first arguments.
    fn sampled(
        &mut self,
        method: Method<'_>,
        rest: &mut &[Value],
        compares: Option<bool>,
        coordinates: u8,
    ) -> Checked<Option<Lookup>> {
        let ((object, texture), mut image) =
            (self.texture_of(method.receiver), self.handle(method.receiver).expression);
        if !texture.is_combined {
            let Some(&sampler) = rest.split_off_first() else { return Ok(None) };
            let own = self.as_object(sampler.ty).map(|object| object.kind);
            let ty = self.object_type(Object::new(
                Kind::Sampler { compares: compares.unwrap_or(own == Some(Kind::Sampler { compares: true })) },
                Type::Void,
            ));
            let sampler = self.convert(sampler, ty)?;
            let sampler = self.resource_place(sampler, false);
            let (ty, arguments) = (
                hir::Type::SampledImage(self.image_type(object, texture)),
                self.module.expression_lists.push([image, sampler]),
            );
            let ty = self.module.types.intern(ty);
            image = self.node(ExpressionKind::Construct { constructor: Constructor::Combine, arguments }, ty);
        }
        let Some(coordinate) = self.take(rest, Type::vector(Base::Float, coordinates))? else { return Ok(None) };
        let mut lookup = Lookup::new(&[Input::Value(image), coordinate.into()]);
        if compares == Some(true) {
            let Some(reference) = self.take(rest, Type::FLOAT)? else { return Ok(None) };
            lookup.required.push(reference.into());
        }
        Ok(Some(lookup))
    }

    fn take(&mut self, rest: &mut &[Value], ty: Type) -> Checked<Option<Value>> {
        rest.split_off_first().map(|&argument| self.convert(argument, ty)).transpose()
    }

    /// Emits `lookup`. With a `status`, that gets the residency code.
    fn look_up(&mut self, op: Op, mut lookup: Lookup, ty: Type, status: Option<Value>) -> Checked<Value> {
        if lookup.mask != 0 {
            lookup.required.extend([lookup.mask.into()].into_iter().chain(lookup.optional));
        }
        let Some((status, &(_, sparse))) = status.zip(SPARSE.iter().find(|pair| pair.0 == op)) else {
            let texel = self.core(op, ty, &lookup.required);
            return Ok(self.after(&lookup.setup, texel));
        };
        if !status.ty.as_number().is_some_and(|number| number.base.is_integer() && number.shape.count() == 1) {
            return self.fail_at(Code::Call, self.span_of(status), "the status must be a `uint` variable");
        }
        let pair = self.pair_type(hir::TypeId::UINT, number(ty).lowered());
        let pair = self.instruction(Opcode::Core(sparse), pair, &lookup.required);
        let pair = Value::temporary(self.hold(pair, &mut lookup.setup), Type::Void);
        let (code, texel) = (self.member(pair, 0, Type::UINT), self.member(pair, 1, ty));
        self.write_outputs(&[status], &[code], &mut lookup.setup)?;
        Ok(self.after(&lookup.setup, texel))
    }

    /// Emits `lookup`, and gives the texture's element type.
    fn look_up_element(&mut self, op: Op, lookup: Lookup, object: Object, status: Option<Value>) -> Checked<Value> {
        let texel = self.look_up(op, lookup, Type::vector(self.sampled_base(object.element), 4), status)?;
        let texel = self.leading(texel, self.leaves(object.element) as u8);
        self.cast(texel, object.element)
    }

    pub(super) fn texture_method(&mut self, method: Method<'_>, texture: Texture) -> Checked<Option<Value>> {
        let can_sample = texture.has_mips();
        match method.name {
            "SubpassLoad" if texture.dim == Dim::SubpassData => self.subpass_load(method, texture),
            _ if texture.dim == Dim::SubpassData => Ok(None),
            "Load" if texture.dim != Dim::Cube => self.load(method, texture),
            "GetDimensions" => self.dimensions(method, texture),
            "GetSamplePosition" if texture.is_multisampled && method.arguments.len() == 1 => {
                self.sample_position(method).map(Some)
            }
            "CalculateLevelOfDetail" if can_sample => self.level_of_detail(method, texture, 0),
            "CalculateLevelOfDetailUnclamped" if can_sample => self.level_of_detail(method, texture, 1),
            name if can_sample && let Some(&(name, compares, level)) = SAMPLING.iter().find(|row| row.0 == name) => {
                if matches!(level, Level::Implicit | Level::Biased) {
                    self.restrict(name, Need::Derivatives);
                }
                self.sample(method, texture, compares, level)
            }
            name if can_sample
                && matches!(texture.dim, Dim::Dim2D | Dim::Cube)
                && let Some(rest) = name.strip_prefix("Gather") =>
            {
                let (compares, channel) = rest.strip_prefix("Cmp").map_or((false, rest), |channel| (true, channel));
                match ["", "Red", "Green", "Blue", "Alpha"].iter().position(|&known| known == channel) {
                    Some(2..) if compares => self.unsupported(&format!("`{name}`, of which Vulkan has no equivalent")),
                    Some(index) => self.gather_texels(method, texture, compares, index.saturating_sub(1) as u32),
                    None => Ok(None),
                }
            }
            _ => Ok(None),
        }
    }

    fn sample(&mut self, method: Method<'_>, texture: Texture, compares: bool, level: Level) -> Checked<Option<Value>> {
        let rest = &mut { method.arguments };
        let Some(mut lookup) = self.sampled(method, rest, Some(compares), texture.coordinates())? else {
            return Ok(None);
        };
        let (bit, ty, count) = match level {
            Level::Implicit | Level::Zero => (ImageOperands::Lod, Type::FLOAT, 0),
            Level::Biased => (ImageOperands::Bias, Type::FLOAT, 1),
            Level::Given => (ImageOperands::Lod, Type::FLOAT, 1),
            Level::Gradients => (ImageOperands::Grad, Type::vector(Base::Float, texture.dimensions()), 2),
        };
        for _ in 0..count {
            let Some(value) = self.take(rest, ty)? else { return Ok(None) };
            lookup.add(bit, value);
        }
        if level == Level::Zero {
            lookup.add(bit, self.zero(ty));
        }
        if texture.dim != Dim::Cube
            && let Some(offset) = self.take(rest, Type::vector(Base::Int, texture.dimensions()))?
        {
            // Legalisation makes it a constant, or reports that it is none.
            lookup.add(
                if self.options.is_for_direct3d && self.options.shader_model >= 7 {
                    ImageOperands::Offset
                } else {
                    ImageOperands::ConstOffset
                },
                offset,
            );
        }
        if !matches!(level, Level::Given | Level::Zero)
            && let Some(least) = self.take(rest, Type::FLOAT)?
        {
            lookup.add(ImageOperands::MinLod, least);
        }
        let (status, is_implicit) = (rest.first().copied(), matches!(level, Level::Implicit | Level::Biased));
        Ok(Some(match (compares, is_implicit) {
            _ if rest.len() > 1 => return Ok(None),
            (false, true) => self.look_up_element(Op::ImageSampleImplicitLod, lookup, method.object, status)?,
            (false, false) => self.look_up_element(Op::ImageSampleExplicitLod, lookup, method.object, status)?,
            (true, _) => {
                let op = if is_implicit { Op::ImageSampleDrefImplicitLod } else { Op::ImageSampleDrefExplicitLod };
                let verdict =
                    self.look_up(op, lookup, Type::scalar(self.sampled_base(method.object.element)), status)?;
                self.cast(verdict, Type::FLOAT)?
            }
        }))
    }

    fn gather_texels(
        &mut self,
        method: Method<'_>,
        texture: Texture,
        compares: bool,
        channel: u32,
    ) -> Checked<Option<Value>> {
        let rest = &mut { method.arguments };
        let Some(mut lookup) = self.sampled(method, rest, Some(compares), texture.coordinates())? else {
            return Ok(None);
        };
        let (op, ty) = (
            if compares { Op::ImageDrefGather } else { Op::ImageGather },
            Type::vector(self.sampled_base(method.object.element), 4),
        );
        lookup.required.extend((!compares).then(|| self.word(channel)));
        let count = match (texture.dim, rest.len()) {
            (Dim::Cube, 0 | 1) | (_, 0) => 0,
            (Dim::Dim2D, 1 | 2) => 1,
            (Dim::Dim2D, 4 | 5) => 4,
            _ => return Ok(None),
        };
        let (offset_type, status) = (Type::vector(Base::Int, 2), rest.get(count).copied());
        let offsets =
            rest[..count].iter().map(|&offset| self.convert(offset, offset_type)).collect::<Checked<Values>>()?;
        let are_constant =
            !self.options.is_for_direct3d && offsets.iter().all(|&offset| self.constant_of(offset).is_some());
        match offsets[..] {
            [] => {}
            [offset] => {
                lookup.add(if are_constant { ImageOperands::ConstOffset } else { ImageOperands::Offset }, offset)
            }
            _ if are_constant => {
                let array = Type::Array(self.array_of(offset_type, Some(4)));
                lookup.add(ImageOperands::ConstOffsets, self.construct(Constructor::Aggregate, &offsets, array));
            }
            _ if method.arguments[..method.arguments.len() - rest.len()]
                .iter()
                .any(|argument| self.has_effects(argument.expression)) =>
            {
                return self.unsupported("four variable offsets together with arguments that have effects");
            }
            _ => {}
        }
        let texels = if count == 4 && !are_constant {
            self.gather_each(op, &lookup, &offsets, ty, status)?
        } else {
            self.look_up(op, lookup, ty, status)?
        };
        let base = self.texel_number(method.object.element).map_or(Base::Float, |texel| texel.0);
        self.with_base(texels, base).map(Some)
    }

    /// Four offsets must be constant in one instruction, so each gets its own.
    fn gather_each(
        &mut self,
        op: Op,
        lookup: &Lookup,
        offsets: &[Value],
        ty: Type,
        status: Option<Value>,
    ) -> Checked<Value> {
        let mut texels = Values::new();
        for (index, &offset) in (0..).zip(offsets) {
            let mut lookup = lookup.clone();
            lookup.add(ImageOperands::Offset, offset);
            let four = self.look_up(op, lookup, ty, status)?;
            texels.push(self.components(four, &[index]));
        }
        Ok(self.gather(&texels, number(ty)))
    }

    fn level_of_detail(&mut self, method: Method<'_>, texture: Texture, component: u8) -> Checked<Option<Value>> {
        self.restrict("CalculateLevelOfDetail", Need::Derivatives);
        let rest = &mut { method.arguments };
        let Some(lookup) = self.sampled(method, rest, None, texture.dimensions())?.filter(|_| rest.is_empty()) else {
            return Ok(None);
        };
        let levels = self.look_up(Op::ImageQueryLod, lookup, Type::vector(Base::Float, 2), None)?;
        Ok(Some(self.components(levels, &[component])))
    }

    /// Reads without a sampler. `extra` is the sample or the level.
    fn fetch(
        &mut self,
        handle: Value,
        coordinate: Value,
        extra: Option<Value>,
        status: Option<Value>,
    ) -> Checked<Value> {
        let (object, texture) = self.texture_of(handle);
        let mut lookup = Lookup::new(&[self.image(handle), coordinate.into()]);
        if texture.is_multisampled || texture.has_mips() {
            let extra = extra.unwrap_or_else(|| self.zero(Type::INT));
            lookup.add(if texture.is_multisampled { ImageOperands::Sample } else { ImageOperands::Lod }, extra);
        }
        let is_storage = texture.is_writable || texture.dim == Dim::SubpassData;
        self.look_up_element(if is_storage { Op::ImageRead } else { Op::ImageFetch }, lookup, object, status)
    }

    fn load(&mut self, method: Method<'_>, texture: Texture) -> Checked<Option<Value>> {
        let (rest, size, mut setup) = (&mut { method.arguments }, texture.coordinates(), Setup::new());
        let Some(mut coordinate) = self.take(rest, Type::vector(Base::Int, size + u8::from(texture.has_mips())))?
        else {
            return Ok(None);
        };
        let mut extra = None;
        if texture.has_mips() {
            let both = self.share(coordinate, &mut setup);
            (coordinate, extra) = (self.leading(both, size), Some(self.components(both, &[size])));
        } else if texture.is_multisampled {
            let Some(sample) = self.take(rest, Type::INT)? else { return Ok(None) };
            extra = Some(sample);
        }
        if !texture.is_writable
            && texture.dim != Dim::Buffer
            && let Some(offset) = self.take(rest, Type::vector(Base::Int, texture.dimensions()))?
        {
            let layer = self.zero(Type::INT);
            let offset = self.gather(&[offset, layer][..1 + usize::from(texture.is_arrayed)], number(coordinate.ty));
            coordinate = self.arithmetic(BinaryOp::Add, coordinate, offset, coordinate.ty);
        }
        if rest.len() > 1 {
            return Ok(None);
        }
        let handle = self.handle(method.receiver);
        let texel = self.fetch(handle, coordinate, extra, rest.first().copied())?;
        Ok(Some(self.after(&setup, texel)))
    }

    fn subpass_load(&mut self, method: Method<'_>, texture: Texture) -> Checked<Option<Value>> {
        self.restrict("SubpassLoad", Need::Stages(&[Stage::Pixel]));
        if method.arguments.len() != usize::from(texture.is_multisampled) {
            return Ok(None);
        }
        let (handle, here, sample) = (
            self.handle(method.receiver),
            self.zero(Type::vector(Base::Int, 2)),
            self.take(&mut { method.arguments }, Type::INT)?,
        );
        self.fetch(handle, here, sample, None).map(Some)
    }

    /// `texture[index]`, or with `first`, `texture.mips[first][index]` or `texture.sample[first][index]`.
    pub fn index_texture(&mut self, value: Value, index: Value, first: Option<Value>) -> Checked<Value> {
        let (_, texture) = self.texture_of(value);
        if matches!(texture.dim, Dim::Cube | Dim::SubpassData)
            || first.is_some() && !texture.is_multisampled && !texture.has_mips()
        {
            return self.fail(Code::Operands, format!("`{}` cannot be indexed like this", self.spell(value.ty)));
        }
        let (handle, coordinate) =
            (self.handle(value), self.convert(index, Type::vector(Base::Uint, texture.coordinates()))?);
        let first = first.map(|first| self.convert(first, Type::UINT)).transpose()?;
        self.texel(handle, coordinate, first)
    }

    pub fn texel(&mut self, texture: Value, coordinate: Value, sample: Option<Value>) -> Checked<Value> {
        let texel = self.fetch(texture, coordinate, sample, None)?;
        Ok(match self.texture_of(texture).1.is_writable {
            true => self.indirect(texel, Indirect::Texel { texture, coordinate, sample }),
            false => Value { access: Access::Uniform, ..texel },
        })
    }

    pub fn write_texel(
        &mut self,
        handle: Value,
        coordinate: Value,
        sample: Option<Value>,
        value: Value,
    ) -> Checked<ExpressionId> {
        let (object, texture) = self.texture_of(handle);
        let (base, count) = (self.sampled_base(object.element), self.leaves(object.element) as u8);
        let mut texel = self.cast(value, Type::vector(base, count))?;
        // A texel must have at least as many components as the image's format, which may have any number.
        if count < 4 && (object.format.is_some() || count == 3) {
            let padding = self.zero(Type::vector(base, 4 - count));
            texel = self.gather(&[texel, padding], number(Type::vector(base, 4)));
        }
        let mut lookup = Lookup::new(&[handle.into(), coordinate.into(), texel.into()]);
        if texture.is_multisampled {
            lookup.add(ImageOperands::Sample, sample.unwrap_or_else(|| self.uint(0)));
        }
        Ok(self.look_up(Op::ImageWrite, lookup, Type::Void, None)?.expression)
    }

    pub(super) fn texel_pointer(&mut self, handle: Value, coordinate: Value, sample: Option<Value>) -> Checked<Input> {
        let pointee = hir::TypeId::scalar(self.sampled_base(self.texture_of(handle).0.element).scalar());
        let (ty, sample) = (
            self.module.types.intern(hir::Type::Pointer { class: StorageClass::Image, pointee }),
            sample.unwrap_or_else(|| self.uint(0)),
        );
        Ok(Input::Value(self.instruction(
            Opcode::Core(Op::ImageTexelPointer),
            ty,
            &[Input::Place(handle.expression), coordinate.into(), sample.into()],
        )))
    }

    fn dimensions(&mut self, method: Method<'_>, texture: Texture) -> Checked<Option<Value>> {
        let count = if texture.dim == Dim::Cube { 2 } else { texture.dimensions() } + u8::from(texture.is_arrayed);
        let (rest, mut setup) = (&mut { method.arguments }, Setup::new());
        let has_level = texture.has_mips() && rest.len() == usize::from(count) + 2;
        let level = if has_level { self.take(rest, Type::UINT)? } else { texture.has_mips().then(|| self.uint(0)) };
        if rest.len() != usize::from(count) + usize::from(has_level || texture.is_multisampled) {
            return Ok(None);
        }
        let receiver = self.pin_resource(method.receiver, &mut setup)?;
        let (handle, ty) = (self.handle(receiver), Type::vector(Base::Uint, count));
        let image = self.image(handle);
        let size = match level {
            Some(level) => self.core(Op::ImageQuerySizeLod, ty, &[image, level.into()]),
            None => self.core(Op::ImageQuerySize, ty, &[image]),
        };
        let size = self.share(size, &mut setup);
        let mut answers = self.parts(size)?;
        answers.push(self.core(
            if has_level { Op::ImageQueryLevels } else { Op::ImageQuerySamples },
            Type::UINT,
            &[image],
        ));
        self.write_outputs(rest, &answers, &mut setup)?;
        Ok(Some(self.effects_of(&setup)))
    }

    /// Vulkan cannot say, so this assumes the standard positions. Other counts and indices give zero.
    fn sample_position(&mut self, method: Method<'_>) -> Checked<Value> {
        let (ty, mut setup, handle) = (Type::vector(Base::Float, 2), Setup::new(), self.handle(method.receiver));
        let position = |position: [i8; 2]| {
            let parts = position.map(|sixteenths| self.filled(number(Type::FLOAT), f64::from(sixteenths) / 16.0));
            self.gather(&parts, number(ty))
        };
        let (positions, array) = (SAMPLE_POSITIONS.map(position), Type::Array(self.array_of(ty, Some(32))));
        let (table, image, index) = (
            self.construct(Constructor::Aggregate, &positions, array),
            self.image(handle),
            self.convert(method.arguments[0], Type::UINT)?,
        );
        let (count, zero, size) = (self.core(Op::ImageQuerySamples, Type::UINT, &[image]), self.uint(0), self.uint(32));
        let (count, index) = (self.share(count, &mut setup), self.share(index, &mut setup));
        let [exists, is_known] =
            [(index, count), (count, size)].map(|(low, high)| self.arithmetic(BinaryOp::Less, low, high, Type::BOOL));
        let (is_listed, entry) = (
            self.arithmetic(BinaryOp::And, exists, is_known, Type::BOOL),
            self.arithmetic(BinaryOp::Add, count, index, Type::UINT),
        );
        let entry = self.selection(is_listed, entry, zero)?;
        let position = self.element(table, entry, ty);
        Ok(self.after(&setup, position))
    }
}
