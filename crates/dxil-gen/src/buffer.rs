//! Loads and stores in constant, structured and byte-address buffers.

use chiaro_direct3d::{Kind, Operation};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::Op;

use crate::code::{Binary, Ty, UNUSED, Value, Values, int};
use crate::generator::Generator;
use crate::place::{InBuffer, Linear};

const ROW_BYTES: u32 = 16;

/// The type in which a structured or byte-address buffer moves a `ty`. Every model has those of 32 bits.
fn unit_of(ty: Ty) -> Ty {
    if ty.bits() == 64 { Ty::I32 } else { ty.stored() }
}

impl Generator<'_> {
    fn kind_of(&self, buffer: &InBuffer) -> Kind {
        self.interface.resources[buffer.bound.resource].kind
    }

    pub fn step_in_buffer(&mut self, buffer: InBuffer, ty: Id, index: Value) -> InBuffer {
        if self.facts.is_struct(ty) {
            let (offset, strides) = self.facts.member_layout(ty, index.bits().unwrap_or(0) as u32);
            return InBuffer { offset: buffer.offset.plus(int(offset), 1), strides, ..buffer };
        }
        if self.kind_of(&buffer) == Kind::Structured && self.facts.ir[ty].op == Op::TypeRuntimeArray {
            return InBuffer { element: Some(index), ..buffer };
        }
        // Neighbouring elements then share their address.
        let (stride, (base, more)) = (self.facts.stride(ty, buffer.strides), self.as_sum(index).unwrap_or((index, 0)));
        InBuffer { offset: buffer.offset.plus(base, stride).plus(int(more as u32), stride), ..buffer }
    }

    /// The two coordinates of the byte that lies `offset` into `buffer`.
    pub fn coordinates(&mut self, buffer: &InBuffer, offset: u32) -> [Value; 2] {
        let offset = self.total(&buffer.offset.clone().plus(int(offset), 1), 1);
        buffer.element.map_or([offset, UNUSED], |element| [element, offset])
    }

    /// The scalars of a value of type `ty`, each with its offset and its position in the value, in runs that one
    /// operation can move.
    fn runs(&self, buffer: &InBuffer, ty: Id) -> Vec<Vec<(Ty, u32, usize)>> {
        let mut scalars = Vec::new();
        self.facts.lay_out(ty, 0, buffer.strides, &mut scalars);
        let mut scalars: Vec<_> =
            scalars.into_iter().enumerate().map(|(position, (ty, offset))| (ty, offset, position)).collect();
        scalars.sort_by_key(|scalar| scalar.1);
        let adjacent =
            scalars.chunk_by(|first, second| first.0 == second.0 && first.1.wrapping_add(first.0.bytes()) == second.1);
        adjacent.flat_map(|run| run.chunks(if run[0].0.bits() == 64 { 2 } else { 4 })).map(<[_]>::to_vec).collect()
    }

    pub fn load_from_buffer(&mut self, buffer: &InBuffer, ty: Id) -> Values {
        let (handle, kind, mut values) = (self.handle(&buffer.bound), self.kind_of(buffer), self.zero(ty));
        for run in self.runs(buffer, ty) {
            let (ty, offset, _) = run[0];
            let loaded: Values = if matches!(kind, Kind::Constants | Kind::TextureBuffer) {
                run.iter()
                    .map(|scalar| self.load_constant(handle, kind, ty, buffer.offset.clone().plus(int(scalar.1), 1)))
                    .collect()
            } else {
                let (unit, [first, second]) = (unit_of(ty), self.coordinates(buffer, offset));
                let count = run.len() * (ty.bytes() / unit.bytes()) as usize;
                let operation =
                    if self.options.shader_model < 2 { Operation::BufferLoad } else { Operation::RawBufferLoad };
                let whole =
                    self.call(operation, unit, &[handle, first, second, int((1 << count) - 1), int(unit.bytes())]);
                let units: Values = (0..count).map(|index| self.extract(whole, index, unit)).collect();
                self.reinterpret(&units, ty.stored())
            };
            for (value, &(ty, _, position)) in loaded.into_iter().zip(&run) {
                values[position] = self.adapt(value, ty, false);
            }
        }
        values
    }

    fn load_constant(&mut self, handle: Value, kind: Kind, ty: Ty, offset: Linear) -> Value {
        let ty = ty.stored();
        let load_row = |this: &mut Self, row: Value, unit: Ty| {
            this.call(
                if kind == Kind::Constants { Operation::CBufferLoadLegacy } else { Operation::BufferLoad },
                unit,
                &[handle, row],
            )
        };
        if offset.varies_by(ROW_BYTES) && kind == Kind::Constants {
            let row = self.total(&offset, ROW_BYTES);
            let row = load_row(self, row, ty);
            return self.extract(row, (offset.constant % ROW_BYTES / ty.bytes()) as usize, ty);
        }
        // The place in the row may only be known at run time.
        let address = self.total(&offset, 1);
        let (row, within) = match offset.varies_by(ROW_BYTES) {
            true => (self.total(&offset, ROW_BYTES), int(offset.constant % ROW_BYTES)),
            false => (
                self.binary(Binary::ShiftRight, address, int(4)),
                self.binary(Binary::And, address, int(ROW_BYTES - 1)),
            ),
        };
        let row = load_row(self, row, Ty::I32);
        let words: Values = (0..4).map(|index| self.extract(row, index, Ty::I32)).collect();
        let candidates = self.reinterpret(&words, ty);
        self.choose(within, (0..).step_by(ty.bytes() as usize).zip(candidates))
    }

    pub fn store_in_buffer(&mut self, buffer: &InBuffer, ty: Id, values: &[Value]) {
        let handle = self.handle(&buffer.bound);
        for run in self.runs(buffer, ty) {
            let (ty, offset, _) = run[0];
            let stored: Values = run.iter().map(|scalar| self.adapt(values[scalar.2], ty.stored(), false)).collect();
            let (units, coordinates) = (self.reinterpret(&stored, unit_of(ty)), self.coordinates(buffer, offset));
            self.store_units(handle, coordinates, &units);
        }
    }

    /// Stores up to four scalars of one type.
    pub fn store_units(&mut self, handle: Value, [first, second]: [Value; 2], units: &[Value]) {
        let ([x, y, z, w], ty) =
            (std::array::from_fn(|index| units.get(index).copied().unwrap_or(UNUSED)), units[0].ty());
        let operation = if self.options.shader_model < 2 { Operation::BufferStore } else { Operation::RawBufferStore };
        self.call(operation, ty, &[handle, first, second, x, y, z, w, int((1 << units.len()) - 1), int(ty.bytes())]);
    }

    pub fn array_length(&mut self, operands: &[Operand]) -> Value {
        let (block, member) = (self.place(operands, 0).ty, self.word(operands, 1));
        let Some(bound) = self.bound(operands, 0) else { return int(0) };
        let handle = self.handle(&bound);
        let size = self.dimension(handle, UNUSED, 0);
        if self.interface.resources[bound.resource].kind == Kind::Structured {
            return size;
        }
        let (offset, strides) = self.facts.member_layout(block, member);
        let (rest, stride) =
            (self.subtract(size, int(offset)), self.facts.stride(self.facts.part(block, member), strides));
        self.binary(Binary::UnsignedDivide, rest, int(stride))
    }

    pub fn dimension(&mut self, handle: Value, level: Value, index: usize) -> Value {
        let all = self.apply(Operation::GetDimensions, &[handle, level]);
        self.extract(all, index, Ty::I32)
    }
}
