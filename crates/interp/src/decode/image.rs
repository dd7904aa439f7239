//! Image instructions.

use chiaro_spirv::{Dim, ImageOperands, Op};

use super::Decoder;
use crate::FaultKind;
use crate::image::{Lookup, Texel, View};
use crate::machine::Machine;
use crate::memory::{NOWHERE, address_of, split};
use crate::registers::Register;
use crate::report::Result;
use crate::types::{ImageType, Kind};

/// The optional operands.
#[derive(Clone, Copy, Default)]
struct Extras {
    bias: Option<Register>,
    level: Option<Register>,
    gradients: Option<[Register; 2]>,
    offset: Option<Register>,
    /// One for each texel of a gather.
    offsets: Option<Register>,
    least_level: Option<Register>,
}

/// An image operand. With a sampler, it has that in its second slot.
#[derive(Clone, Copy)]
struct Handle {
    register: Register,
    ty: ImageType,
}

impl Handle {
    /// How many coordinates address a texel within a layer or a face.
    fn dimensions(self) -> u32 {
        match self.ty.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// The same for sampling, where a cube takes a direction.
    fn sampled_dimensions(self) -> u32 {
        self.dimensions() + u32::from(self.ty.dim == Dim::Cube)
    }
}

impl<'a> Machine<'a> {
    /// `None` after a report, if no image is bound.
    fn view(&mut self, handle: Handle, lane: usize) -> Option<View<'a>> {
        let region = |slot| self.program.regions.get(split(self.get(handle.register, slot, lane)).0);
        let (buffers, sampler) = (self.memory.buffers, region(1).map(|region| region.sampler).unwrap_or_default());
        let view = region(0).and_then(|region| region.buffer).and_then(|buffer| {
            let (dimensions, is_cube) = (handle.dimensions() as usize, handle.ty.dim == Dim::Cube);
            Some(View { buffer, image: buffers[buffer].image.as_ref()?, sampler, dimensions, is_cube })
        });
        if view.is_none() && self.get(handle.register, 0, lane) != NOWHERE {
            self.fault(FaultKind::OutOfBounds, lane, |_| "an image is used, but none is bound there".into());
        }
        view
    }

    /// The image and the offset of the texel at integer coordinates. `None` after a report, if there is none.
    fn texel(
        &mut self,
        handle: Handle,
        coordinate: Register,
        extras: Extras,
        lane: usize,
    ) -> Option<(View<'a>, usize)> {
        let (view, dimensions) = (self.view(handle, lane)?, handle.dimensions());
        let optional =
            |register: Option<Register>, axis| register.map_or(0, |register| self.signed(register, axis, lane));
        let along = |axis| self.signed(coordinate, axis, lane).saturating_add(optional(extras.offset, axis));
        let position = [0, 1, 2].map(|axis| if axis < dimensions { along(axis) } else { 0 });
        let layer = if handle.ty.is_arrayed || view.is_cube { self.signed(coordinate, dimensions, lane) } else { 0 };
        let level = optional(extras.level, 0);
        let offset = view.image.offset(level, layer, position);
        if offset.is_none() {
            self.fault(FaultKind::OutOfBounds, lane, |machine| {
                let list =
                    |numbers: &[i64], between| numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(between);
                let (name, count) = (&machine.memory.buffers[view.buffer].name, dimensions as usize);
                let (texel, size) =
                    (list(&position[..count], ", "), list(&view.image.size.map(i64::from)[..count], " by "));
                let within =
                    if (layer, level) == (0, 0) { String::new() } else { format!(" of layer {layer}, level {level}") };
                format!("texel ({texel}){within} is out of bounds: `{name}` has {size} texels")
            });
        }
        Some((view, offset?))
    }

    fn set_texel(&mut self, result: Register, lane: usize, texel: Texel) {
        self.set_all(result, lane, texel.to_bits(result.scalar));
    }
}

impl Decoder<'_> {
    pub(super) fn image(&mut self, op: Op) -> Result {
        match op {
            Op::SampledImage => {
                let parts = vec![self.operand(0)?, self.operand(1)?];
                self.gather(parts)
            }
            Op::Image => self.operand(0).and_then(|both| self.alias(both.part(0, 1))),
            Op::ImageFetch | Op::ImageRead => self.read_texel(),
            Op::ImageWrite => self.write_texel(),
            Op::ImageTexelPointer => self.texel_pointer(),
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels => self.query(op),
            Op::ImageQueryLod | Op::ImageGather | Op::ImageDrefGather => self.sample(op),
            _ if (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op) => self.sample(op),
            _ => Err(self.unsupported_op()),
        }
    }

    /// The first operand: an image, or a pointer to one.
    fn handle(&mut self) -> Result<Handle> {
        let mut ty = self.type_of(self.id(0)?)?;
        let mut register = self.operand(0)?;
        if let Kind::Pointer { pointee, .. } = ty.kind {
            ty = self.shader.ty(pointee)?;
            register = self.allocate(ty.slots, ty.scalar)?;
            self.load_into(register, 0)?;
        }
        match ty.kind {
            Kind::Image(ty) | Kind::SampledImage(ty) if ty.dim == Dim::SubpassData => {
                Err(self.unsupported("input attachments"))
            }
            Kind::Image(ty) | Kind::SampledImage(ty) => Ok(Handle { register, ty }),
            _ => Err(self.malformed()),
        }
    }

    /// Those whose mask is the operand at `position`.
    fn extras(&mut self, mut position: usize) -> Result<Extras> {
        let (mask, mut extras) = (self.literal(position).unwrap_or(0), Extras::default());
        for bit in (0..u32::BITS).map(|shift| ImageOperands(1 << shift)).filter(|bit| mask & bit.0 != 0) {
            let mut next = || {
                position += 1;
                self.operand(position)
            };
            match bit {
                ImageOperands::Bias => extras.bias = Some(next()?),
                ImageOperands::Lod => extras.level = Some(next()?),
                ImageOperands::Grad => extras.gradients = Some([next()?, next()?]),
                ImageOperands::ConstOffset | ImageOperands::Offset => extras.offset = Some(next()?),
                ImageOperands::ConstOffsets | ImageOperands::Offsets => extras.offsets = Some(next()?),
                ImageOperands::MinLod => extras.least_level = Some(next()?),
                ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => {
                    next()?;
                    self.program.is_serial = true;
                }
                ImageOperands::Sample => return Err(self.unsupported("multisampled images")),
                _ => {}
            }
        }
        Ok(extras)
    }

    fn read_texel(&mut self) -> Result {
        let (handle, coordinate, extras, result) = (self.handle()?, self.operand(1)?, self.extras(2)?, self.result()?);
        self.emit_each(move |machine, lane| {
            let found = machine.texel(handle, coordinate, extras, lane);
            machine.set_texel(
                result,
                lane,
                found.map_or(Texel::ZERO, |(view, offset)| view.read(&machine.memory, offset)),
            );
        })
    }

    fn write_texel(&mut self) -> Result {
        let (handle, coordinate, value, extras) = (self.handle()?, self.operand(1)?, self.operand(2)?, self.extras(3)?);
        self.emit(move |machine| {
            for lane in machine.real_lanes() {
                let Some((view, start)) = machine.texel(handle, coordinate, extras, lane) else { continue };
                let texel =
                    Texel::from_bits(value.scalar, [0, 1, 2, 3].map(|channel| machine.get(value, channel, lane)));
                view.image.format.encode(texel, |offset, size, bits| {
                    _ = machine.write_buffer(view.buffer, start + offset, size, bits, lane)
                });
            }
        })
    }

    fn texel_pointer(&mut self) -> Result {
        let (handle, coordinate, result) = (self.handle()?, self.operand(1)?, self.result()?);
        self.emit_each(move |machine, lane| {
            let found = machine.texel(handle, coordinate, Extras::default(), lane);
            machine.set(
                result,
                0,
                lane,
                found.map_or(NOWHERE, |(view, offset)| address_of(view.buffer) + offset as u64),
            );
        })
    }

    fn query(&mut self, op: Op) -> Result {
        let (handle, result) = (self.handle()?, self.result()?);
        let level = if op == Op::ImageQuerySizeLod { Some(self.operand(1)?) } else { None };
        self.emit_each(move |machine, lane| {
            let mut answer = [0; 4];
            if let Some(View { image, dimensions, is_cube, .. }) = machine.view(handle, lane) {
                answer[..3]
                    .copy_from_slice(&image.level_size(level.map_or(0, |level| machine.get(level, 0, lane) as u32)));
                answer[dimensions] = if is_cube { image.layers / 6 } else { image.layers };
                answer[0] = if op == Op::ImageQueryLevels { image.levels } else { answer[0] };
            }
            machine.set_all(result, lane, answer.map(u64::from));
        })
    }

    fn sample(&mut self, op: Op) -> Result {
        let name = format!("{op:?}");
        let (handle, result, is_gather) = (self.handle()?, self.result()?, name.contains("Gather"));
        let mut coordinate = self.operand(1)?;
        let mut reference = if name.contains("Dref") { Some(self.operand(2)?) } else { None };
        let channel = if op == Op::ImageGather { self.word(2)?.min(3) as usize } else { 0 };
        let extras = self.extras(2 + usize::from(is_gather || reference.is_some()))?;
        let (dimensions, is_implicit) =
            (handle.sampled_dimensions(), name.contains("Implicit") || op == Op::ImageQueryLod);
        if name.contains("Proj") {
            let divisor = coordinate.part(dimensions, 1);
            reference = reference.map(|reference| self.divide(reference, divisor)).transpose()?;
            coordinate = self.divide(coordinate, divisor)?;
        }
        self.emit_each(move |machine, lane| {
            let Some(view) = machine.view(handle, lane) else { return machine.set_texel(result, lane, Texel::ZERO) };
            let number = |register: Register| machine.float(register, 0, lane);
            let vector = |register: Register| {
                [0, 1, 2].map(|axis| if axis < dimensions { machine.float(register, axis, lane) } else { 0.0 })
            };
            let offset = |register: Register| [0, 1, 2].map(|axis| machine.signed(register, axis, lane));
            let gradients = extras.gradients.map(|pair| pair.map(vector)).or_else(|| {
                let axes = is_implicit.then(|| {
                    [0, 1, 2].map(|axis| machine.gradient(coordinate.part(0, dimensions), axis, lane, false))
                })?;
                Some([0, 1].map(|direction| axes.map(|axis| axis[direction])))
            });
            let lookup = Lookup {
                position: vector(coordinate),
                layer: if handle.ty.is_arrayed { machine.float(coordinate, dimensions, lane) } else { 0.0 },
                is_unnormalized: handle.ty.dim == Dim::Rect,
                gradients,
                bias: extras.level.or(extras.bias).map_or(0.0, number),
                least_level: extras.least_level.map(number),
                offset: extras.offset.map_or([0; 3], offset),
                reference: reference.map(number),
            };
            let offsets = extras.offsets.map(|all| [0, 2, 4, 6].map(|start| offset(all.part(start, 2))));
            let texel = match op {
                Op::ImageQueryLod => view.levels(&lookup),
                _ if is_gather => view.gather(&machine.memory, &lookup, channel, offsets),
                _ => view.sample(&machine.memory, &lookup),
            };
            machine.set_texel(result, lane, texel);
        })
    }

    fn divide(&mut self, value: Register, divisor: Register) -> Result<Register> {
        let quotient = self.allocate(value.count, value.scalar)?;
        self.emit_each(move |machine, lane| {
            for component in 0..value.count {
                let exact = machine.float(value, component, lane) / machine.float(divisor, 0, lane);
                machine.set(quotient, component, lane, value.scalar.from_f64(exact));
            }
        })?;
        Ok(quotient)
    }
}
