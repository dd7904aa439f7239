//! Sampling, gathering, loading and storing texels.

use chiaro_direct3d::{Class, Kind, Operation};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{ImageOperands, Op};

use crate::code::{Binary, Ty, UNUSED, Value, Values, int};
use crate::generator::{Generator, lane};
use crate::place::Target;

/// Each instruction that also reports residency, and its plain form.
const SPARSE: [(Op, Op); 8] = [
    (Op::ImageSparseSampleImplicitLod, Op::ImageSampleImplicitLod),
    (Op::ImageSparseSampleExplicitLod, Op::ImageSampleExplicitLod),
    (Op::ImageSparseSampleDrefImplicitLod, Op::ImageSampleDrefImplicitLod),
    (Op::ImageSparseSampleDrefExplicitLod, Op::ImageSampleDrefExplicitLod),
    (Op::ImageSparseGather, Op::ImageGather),
    (Op::ImageSparseDrefGather, Op::ImageDrefGather),
    (Op::ImageSparseFetch, Op::ImageFetch),
    (Op::ImageSparseRead, Op::ImageRead),
];

/// How many numbers locate a texel, how many of those lie within one layer, and how many take an offset.
pub fn shape_of(kind: Kind) -> (usize, usize, usize) {
    match kind {
        Kind::Texture1D => (1, 1, 1),
        Kind::Texture1DArray => (2, 1, 1),
        Kind::Texture2D | Kind::Multisampled => (2, 2, 2),
        Kind::Texture2DArray | Kind::MultisampledArray => (3, 2, 2),
        Kind::Texture3D => (3, 3, 3),
        Kind::Cube => (3, 3, 0),
        Kind::CubeArray => (4, 3, 0),
        _ => (1, 1, 0),
    }
}

/// The first `count` of `values`, and then unused operands.
pub fn padded<const N: usize>(values: &[Value], count: usize) -> [Value; N] {
    std::array::from_fn(|index| if index < count { lane(values, index) } else { UNUSED })
}

/// The optional operands of an instruction.
#[derive(Default)]
struct Lookup {
    bias: Option<Value>,
    level: Option<Value>,
    gradients: Option<[Values; 2]>,
    /// Of one texel, or of four.
    offsets: Values,
    sample: Option<Value>,
    least_level: Option<Value>,
}

struct Texture {
    handle: Value,
    kind: Kind,
    is_writable: bool,
}

impl Generator<'_> {
    pub fn image_instruction(&mut self, op: Op, ty: Id, operands: &[Operand]) -> Option<Values> {
        if op == Op::ImageSparseTexelsResident {
            let status = self.scalar(operands, 0);
            return Some(Values::from_elem(self.adapt(status, Ty::Bool, false), 1));
        }
        let plain = SPARSE.iter().find(|pair| pair.0 == op).map(|pair| pair.1);
        let (op, ty) = plain.map_or((op, ty), |plain| (plain, self.facts.part(ty, 1)));
        (Op::ImageSampleImplicitLod..=Op::ImageQuerySamples).contains(&op).then_some(())?;
        let Some(bound) = self.bound(operands, 0) else { return Some(Values::new()) };
        let resource = &self.interface.resources[bound.resource];
        let (kind, is_writable) = (resource.kind, resource.class == Class::Writable);
        let texture = Texture { handle: self.handle(&bound), kind, is_writable };
        let (count, scalar) = (self.facts.count(ty) as usize, self.facts.scalar(ty));
        // No texture holds wider numbers than words.
        let unit = if scalar.bits() == 64 { Ty::I32 } else { scalar };
        let wholes = match op {
            Op::ImageFetch | Op::ImageRead => Values::from_elem(self.fetch(&texture, unit, operands), 1),
            Op::ImageGather | Op::ImageDrefGather => self.gather(&texture, op, unit, operands),
            Op::ImageWrite => return Some(self.write_texel(&texture, operands)),
            _ if op >= Op::Image => return self.query(&texture, op, count, operands),
            _ => Values::from_elem(self.sample(&texture, op, unit, operands), 1),
        };
        // Of a gather for each texel, the last component is the texel at the offset itself.
        let units = (count * (scalar.bits() / unit.bits()) as usize).min(4);
        let units: Values = (0..units)
            .map(|index| self.extract(lane(&wholes, index), if wholes.len() > 1 { 3 } else { index }, unit))
            .collect();
        let mut values = self.reinterpret(&units, scalar);
        values.resize(count, Value::Constant(scalar, 0));
        if plain.is_some() {
            let is_mapped = |&whole: &Value| {
                let status = self.extract(whole, 4, Ty::I32);
                self.apply(Operation::CheckAccessFullyMapped, &[status])
            };
            let verdicts: Values = wholes.iter().map(is_mapped).collect();
            let is_resident = self.reduce(Binary::And, &verdicts);
            values.insert(0, self.adapt(is_resident, Ty::I32, false));
        }
        Some(values)
    }

    /// Reads the mask at `at`, and the operands that follow it.
    fn lookup(&mut self, operands: &[Operand], mut at: usize) -> Lookup {
        let (mask, mut lookup) =
            (ImageOperands(operands.get(at).and_then(|mask| mask.as_literal()).unwrap_or(0)), Lookup::default());
        let mut take = |bits: ImageOperands| {
            at += usize::from(mask.intersects(bits));
            mask.intersects(bits).then(|| self.operand(operands, at))
        };
        lookup.bias = take(ImageOperands::Bias).map(|bias| bias[0]);
        lookup.level = take(ImageOperands::Lod).map(|level| level[0]);
        lookup.gradients = take(ImageOperands::Grad).zip(take(ImageOperands::Grad)).map(Into::into);
        lookup.offsets =
            take(ImageOperands::ConstOffset | ImageOperands::Offset | ImageOperands::ConstOffsets).unwrap_or_default();
        lookup.sample = take(ImageOperands::Sample).map(|sample| sample[0]);
        lookup.least_level = take(ImageOperands::MinLod).map(|level| level[0]);
        if mask.intersects(ImageOperands::Offsets) {
            self.unsupported("four offsets that are not constant");
        }
        lookup
    }

    /// The sampler that comes with the first operand.
    fn sampler(&mut self, operands: &[Operand], compares: Option<bool>) -> Value {
        let Target::Resource(_, Some(sampler)) = &self.place(operands, 0).target else {
            return self.unsupported("this sampler");
        };
        let (declared, usage) =
            (self.interface.resources[sampler.resource].compares, &mut self.shared.usages[sampler.resource]);
        let known = declared.or(usage.compares);
        usage.compares = known.or(compares);
        match (known, compares) {
            (Some(true), None) if self.options.shader_model < 8 => {
                self.fail("asking a comparison sampler for a level of detail needs shader model 6.8");
            }
            (Some(known), Some(wanted)) if known != wanted => {
                self.fail("in Direct3D, a sampler either always compares or never does");
            }
            _ => {}
        }
        self.handle(sampler)
    }

    fn sample(&mut self, texture: &Texture, op: Op, unit: Ty, operands: &[Operand]) -> Value {
        let variant = op.0 - Op::ImageSampleImplicitLod.0;
        let (compares, is_projected, (size, dimensions, offsets)) =
            (variant & 2 != 0, variant & 4 != 0, shape_of(texture.kind));
        let (sampler, lookup) =
            (self.sampler(operands, Some(compares)), self.lookup(operands, 2 + usize::from(compares)));
        let (mut coordinates, mut reference) = (self.operand(operands, 1), compares.then(|| self.scalar(operands, 2)));
        if is_projected {
            let divisor = lane(&coordinates, size);
            coordinates.iter_mut().chain(&mut reference).for_each(|value| *value = self.divide(*value, divisor));
        }
        if lookup.offsets.iter().any(|offset| offset.signed().is_some_and(|offset| !(-8..8).contains(&offset))) {
            self.fail("the offset of a sample must lie between -8 and 7");
        }
        if lookup.bias.and_then(Value::as_float).is_some_and(|bias| !(-16.0..=15.99).contains(&bias)) {
            self.fail("the bias of a sample must lie between -16 and 15.99");
        }
        if compares && texture.kind == Kind::Texture3D {
            self.fail("Direct3D cannot compare in a 3D texture");
        }
        let mut arguments =
            [&[texture.handle, sampler][..], &padded::<4>(&coordinates, size), &padded::<3>(&lookup.offsets, offsets)]
                .concat();
        arguments.extend(reference.into_iter().chain(lookup.bias).chain(lookup.level));
        arguments.extend(lookup.gradients.iter().flatten().flat_map(|gradient| padded::<3>(gradient, dimensions)));
        arguments.extend(lookup.least_level);
        let operations = match lookup {
            Lookup { level: Some(level), .. } if level.as_float() == Some(0.0) => {
                [Operation::SampleLevel, Operation::SampleCmpLevelZero]
            }
            Lookup { level: Some(_), .. } => [Operation::SampleLevel, Operation::SampleCmpLevel],
            Lookup { gradients: Some(_), .. } => [Operation::SampleGrad, Operation::SampleCmpGrad],
            Lookup { bias: Some(_), .. } => [Operation::SampleBias, Operation::SampleCmpBias],
            _ => [Operation::Sample, Operation::SampleCmp],
        };
        self.call(operations[usize::from(compares)], unit, &arguments)
    }

    /// One gather, or one for each of four offsets.
    fn gather(&mut self, texture: &Texture, op: Op, unit: Ty, operands: &[Operand]) -> Values {
        let (compares, (size, _, offsets)) = (op == Op::ImageDrefGather, shape_of(texture.kind));
        let (sampler, coordinates, lookup) =
            (self.sampler(operands, Some(compares)), self.operand(operands, 1), self.lookup(operands, 3));
        let (operation, rest) = match compares {
            true => (Operation::TextureGatherCmp, [int(0), self.scalar(operands, 2)]),
            false => (Operation::TextureGather, [int(self.word(operands, 2)), UNUSED]),
        };
        if lookup.bias.or(lookup.level).is_some() {
            self.unsupported("gathering from another level");
        }
        let gather = |offset: &[Value]| {
            let arguments = [
                &[texture.handle, sampler][..],
                &padded::<4>(&coordinates, size),
                &padded::<2>(offset, offsets),
                &rest,
            ]
            .concat();
            self.call(operation, unit, &arguments)
        };
        let all: &[Value] = if lookup.offsets.is_empty() { &[int(0)] } else { &lookup.offsets };
        all.chunks(2).map(gather).collect()
    }

    fn fetch(&mut self, texture: &Texture, unit: Ty, operands: &[Operand]) -> Value {
        let (mut coordinates, lookup) = (self.operand(operands, 1), self.lookup(operands, 2));
        coordinates
            .iter_mut()
            .zip(&lookup.offsets)
            .for_each(|(coordinate, &offset)| *coordinate = self.add(*coordinate, offset));
        if texture.kind == Kind::TypedBuffer {
            return self.call(Operation::BufferLoad, unit, &[texture.handle, coordinates[0]]);
        }
        let level = if texture.is_writable { UNUSED } else { lookup.level.unwrap_or(int(0)) };
        let [x, y, z] = padded(&coordinates, shape_of(texture.kind).0);
        self.call(Operation::TextureLoad, unit, &[texture.handle, lookup.sample.unwrap_or(level), x, y, z])
    }

    fn write_texel(&mut self, texture: &Texture, operands: &[Operand]) -> Values {
        let (coordinates, mut texel, lookup) =
            (self.operand(operands, 1), self.operand(operands, 2), self.lookup(operands, 3));
        if texel[0].ty().bits() == 64 {
            texel = self.reinterpret(&texel, Ty::I32);
        }
        let coordinates = padded::<3>(&coordinates, shape_of(texture.kind).0);
        let (operation, coordinates) = match (texture.kind, lookup.sample) {
            (Kind::TypedBuffer, _) => (Operation::BufferStore, &coordinates[..2]),
            (_, Some(_)) => (Operation::TextureStoreSample, &coordinates[..]),
            _ => (Operation::TextureStore, &coordinates[..]),
        };
        let arguments =
            [&[texture.handle], coordinates, &padded::<4>(&texel, 4), &[int(0xf), lookup.sample.unwrap_or(UNUSED)]]
                .concat();
        self.call(operation, texel[0].ty(), &arguments);
        Values::new()
    }

    fn query(&mut self, texture: &Texture, op: Op, count: usize, operands: &[Operand]) -> Option<Values> {
        let first = if texture.kind == Kind::TypedBuffer || texture.kind.is_multisampled() { UNUSED } else { int(0) };
        Some(match op {
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let level = if op == Op::ImageQuerySize { first } else { self.scalar(operands, 1) };
                (0..count.min(3)).map(|index| self.dimension(texture.handle, level, index)).collect()
            }
            Op::ImageQueryLevels | Op::ImageQuerySamples => {
                Values::from_elem(self.dimension(texture.handle, first, 3), 1)
            }
            Op::ImageQueryLod => {
                let (sampler, coordinates) = (self.sampler(operands, None), self.operand(operands, 1));
                let [x, y, z] = padded(&coordinates, shape_of(texture.kind).1);
                [1, 0]
                    .into_iter()
                    .map(|is_clamped| {
                        self.call(
                            Operation::CalculateLOD,
                            Ty::F32,
                            &[texture.handle, sampler, x, y, z, int(is_clamped)],
                        )
                    })
                    .collect()
            }
            _ => return None,
        })
    }
}
