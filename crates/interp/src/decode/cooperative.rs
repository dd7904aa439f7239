//! KHR cooperative matrices. What works element by element is ordinary arithmetic on each lane's run of elements.

use chiaro_eval::{Scalar, binary, unary};
use chiaro_ir::Id;
use chiaro_spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands as Operands, Op};

use super::Decoder;
use super::access::advance;
use super::variable::Space;
use crate::machine::Machine;
use crate::registers::Register;
use crate::report::Result;
use crate::shared::Access;
use crate::types::Kind;

#[derive(Clone, Copy)]
struct Matrix {
    register: Register,
    rows: u32,
    columns: u32,
}

impl Matrix {
    /// The component, row and column of each element that `lane` holds.
    fn elements(self, lane: usize) -> impl Iterator<Item = (u32, u32, u32)> {
        let indices = (lane as u32 * self.register.count..self.rows * self.columns).take(self.register.count as usize);
        (0..).zip(indices).map(move |(component, index)| (component, index / self.columns, index % self.columns))
    }

    /// All elements, row by row, converted to `scalar`. Those of a lane that is not active are zero.
    fn gather(self, machine: &Machine<'_>, scalar: Scalar, is_signed: bool) -> Vec<u64> {
        let Register { count, scalar: own, .. } = self.register;
        let op = match () {
            () if own.is_float() => Op::FConvert,
            () if is_signed => Op::SConvert,
            () => Op::UConvert,
        };
        let element = |index: u32| {
            let lane = Some((index / count) as usize).filter(|&lane| machine.is_active(lane))?;
            unary(op, scalar, own, machine.get(self.register, index % count, lane))
        };
        (0..self.rows * self.columns).map(|index| element(index).unwrap_or(0)).collect()
    }
}

impl Decoder<'_> {
    pub(super) fn cooperative(&mut self, op: Op) -> Result {
        match op {
            Op::CooperativeMatrixLengthKHR => {
                let (length, result) = (self.shader.ty(self.id(0)?)?.slots, self.result()?);
                self.emit(move |machine| machine.subgroup.registers.splat(result, length.into()))
            }
            Op::CooperativeMatrixLoadKHR => {
                self.is_suspect[self.current] = true;
                let matrix = self.result().and_then(|result| self.matrix(self.current, result))?;
                self.transfer(matrix, 1, Access::Read)
            }
            Op::CooperativeMatrixStoreKHR => {
                self.matrix_operand(1).and_then(|matrix| self.transfer(matrix, 2, Access::Write))
            }
            Op::CooperativeMatrixMulAddKHR => self.multiply_add(),
            _ => Err(self.unsupported_op()),
        }
    }

    fn matrix(&self, id: Id, register: Register) -> Result<Matrix> {
        let Kind::Cooperative { rows, columns, .. } = self.type_of(id)?.kind else { return Err(self.malformed()) };
        Ok(Matrix { register, rows, columns })
    }

    fn matrix_operand(&mut self, position: usize) -> Result<Matrix> {
        self.operand(position).and_then(|register| self.matrix(self.id(position)?, register))
    }

    /// Loads or stores. The layout is the operand at `position`; the stride follows, and counts what the pointer points to.
    fn transfer(&mut self, matrix: Matrix, position: usize, access: Access) -> Result {
        let is_row_major = match CooperativeMatrixLayout(self.word(position)?) {
            CooperativeMatrixLayout::RowMajorKHR => true,
            CooperativeMatrixLayout::ColumnMajorKHR => false,
            layout => return Err(self.unsupported(format_args!("the layout {layout:?}"))),
        };
        let (_, space, pointee) = self.pointer_type(self.id(0)?)?;
        self.ensure(matches!(space, Space::Buffer | Space::Shared))?;
        let (pointer, stride, unit) = (self.operand(0)?, self.operand(position + 1)?, self.shader.size(pointee)?);
        let scalar = matrix.register.scalar;
        self.emit_each(move |machine, lane| {
            let (start, stride) = (machine.get(pointer, 0, lane), machine.get(stride, 0, lane).wrapping_mul(unit));
            for (component, row, column) in matrix.elements(lane) {
                let (major, minor) = if is_row_major { (row, column) } else { (column, row) };
                let place = advance(
                    start,
                    stride.wrapping_mul(major.into()).wrapping_add(u64::from(minor) * u64::from(scalar.bytes())),
                );
                if access == Access::Read {
                    let bits = machine.read(space, place, scalar, lane, access);
                    machine.set(matrix.register, component, lane, bits);
                } else {
                    machine.write(space, place, scalar, lane, access, machine.get(matrix.register, component, lane));
                }
            }
        })
    }

    /// Sums in 64 bits, and rounds or saturates once.
    fn multiply_add(&mut self) -> Result {
        let (a, b, c) = (self.matrix_operand(0)?, self.matrix_operand(1)?, self.matrix_operand(2)?);
        let result = self.result().and_then(|result| self.matrix(self.current, result))?;
        self.ensure(
            a.columns == b.rows && [(c.rows, c.columns), (result.rows, result.columns)] == [(a.rows, b.columns); 2],
        )?;
        let (flags, scalar) = (Operands(self.literal(3).unwrap_or(0)), result.register.scalar);
        let (wide, times, plus) =
            if scalar.is_float() { (Scalar::F64, Op::FMul, Op::FAdd) } else { (Scalar::I64, Op::IMul, Op::IAdd) };
        let narrow = move |sum: u64| match () {
            () if scalar.is_float() => scalar.from_f64(f64::from_bits(sum)),
            () if flags.intersects(Operands::SaturatingAccumulationKHR) => {
                scalar.saturate((sum as i64).into(), flags.intersects(Operands::MatrixResultSignedComponentsKHR))
            }
            () => scalar.truncate(sum),
        };
        self.emit(move |machine| {
            let left = a.gather(machine, wide, flags.intersects(Operands::MatrixASignedComponentsKHR));
            let right = b.gather(machine, wide, flags.intersects(Operands::MatrixBSignedComponentsKHR));
            let addend = c.gather(machine, wide, flags.intersects(Operands::MatrixCSignedComponentsKHR));
            for lane in machine.lanes() {
                for (component, row, column) in result.elements(lane) {
                    let sum = (0..a.columns).try_fold(addend[(row * c.columns + column) as usize], |sum, step| {
                        let (x, y) =
                            (left[(row * a.columns + step) as usize], right[(step * b.columns + column) as usize]);
                        binary(plus, wide, sum, binary(times, wide, x, y)?)
                    });
                    machine.set(result.register, component, lane, narrow(sum.unwrap_or(0)));
                }
            }
        })
    }
}
