//! Conversions and constructors.

use chiaro_hir::{
    Cast, Constructor, CooperativeMatrix, ExpressionId, Numeric, Scalar, Shape, Swizzle, Type, TypeId, conversion,
};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::Op;

use crate::Code;
use crate::lowerer::{Ids, Lowerer};
use crate::operator::Typed;

impl Lowerer<'_> {
    pub fn convert(&mut self, value: Id, from: TypeId, to: TypeId) -> Id {
        let op = match (self.hir.types.get(from), self.hir.types.get(to)) {
            _ if from == to => return value,
            (Type::Numeric(source), Type::Numeric(target)) => {
                let on_column = |this: &mut Self, number, _| {
                    let column = this.extract(value, from, number);
                    this.convert_components(column, source.scalar, target.scalar, Shape::vector(target.shape.rows()))
                };
                return self
                    .by_columns(to, on_column)
                    .unwrap_or_else(|| self.convert_components(value, source.scalar, target.scalar, target.shape));
            }
            (Type::CooperativeMatrix(source), Type::CooperativeMatrix(target)) => {
                return self.convert_cooperative(value, source, target);
            }
            (Type::LongVector(source), Type::LongVector(target)) => {
                return self.convert_long_vector(value, source, target.component);
            }
            (Type::Reference(_), _) if to.as_scalar().is_some() => Op::ConvertPtrToU,
            (_, Type::Reference(_)) if from.as_scalar().is_some() => Op::ConvertUToPtr,
            (Type::Reference(_), _) | (_, Type::Reference(_)) => Op::Bitcast,
            (Type::Numeric(_), Type::Opaque(id))
                if self.hir.types.opaque(id).op == Op::TypeAccelerationStructureKHR =>
            {
                Op::ConvertUToAccelerationStructureKHR
            }
            _ => {
                self.fail(Code::NoSpirvForm, "SPIR-V has no conversion between these types");
                return value;
            }
        };
        let ty = self.ty(to);
        self.compute(op, ty, &[value])
    }

    fn convert_components(&mut self, mut value: Id, mut scalar: Scalar, to: Scalar, shape: Shape) -> Id {
        for cast in conversion(scalar, to) {
            let (before, after) = (TypeId::numeric(scalar, shape), TypeId::numeric(cast.result(), shape));
            let ty = self.ty(after);
            value = match cast {
                Cast::Apply { op, .. } => self.compute(op, ty, &[value]),
                Cast::CompareWithZero(op) => {
                    let zero = self.one_or_zero(before, false);
                    self.compute(op, ty, &[value, zero])
                }
                Cast::SelectOneOrZero { .. } => {
                    let [one, zero] = [true, false].map(|is_one| self.one_or_zero(after, is_one));
                    self.compute(Op::Select, ty, &[value, one, zero])
                }
            };
            scalar = cast.result();
        }
        value
    }

    /// A numeric conversion may change the matrix's use as well. Otherwise that takes an instruction of its own.
    fn convert_cooperative(&mut self, mut value: Id, source: CooperativeMatrix, target: CooperativeMatrix) -> Id {
        let mut current = source;
        for cast in conversion(source.component, target.component) {
            let Cast::Apply { op, to } = cast else { continue };
            current = CooperativeMatrix { component: to, ..if op == Op::Bitcast { current } else { target } };
            let ty = self.cooperative_matrix_type(current);
            value = self.compute(op, ty, &[value]);
        }
        let ty = self.cooperative_matrix_type(target);
        if self.type_of(value) == ty { value } else { self.compute(Op::CooperativeMatrixConvertUseEXT, ty, &[value]) }
    }

    pub fn construct(&mut self, constructor: Constructor, values: &[Id], arguments: &[ExpressionId], ty: TypeId) -> Id {
        let result = self.ty(ty);
        match (constructor, ty.as_numeric()) {
            (Constructor::Splat, _) => self.splat(values[0], ty),
            (Constructor::Combine, _) => self.combine(result, values[0], values[1]),
            (Constructor::Diagonal, Some(numeric)) => {
                let zero = self.one_or_zero(TypeId::scalar(numeric.scalar), false);
                self.matrix_from(numeric, |_, column, row| if column == row { values[0] } else { zero })
            }
            (Constructor::Resize, Some(numeric)) => self.resize((values[0], self.hir[arguments[0]].ty), numeric),
            (Constructor::Flatten, numeric) => {
                let typed = values.iter().zip(arguments).map(|(&value, &argument)| (value, self.hir[argument].ty));
                let typed: smallvec::SmallVec<[_; 4]> = typed.collect();
                match numeric.filter(|_| typed.iter().all(|(_, ty)| ty.as_numeric().is_some())) {
                    Some(numeric) => self.flatten(&typed, numeric),
                    None => self.flatten_long_vectors(&typed, ty),
                }
            }
            _ => self.composite(result, values),
        }
    }

    pub fn combine(&mut self, ty: Id, image: Id, sampler: Id) -> Id {
        if self.ir[ty].op != Op::TypeSampledImage {
            return image;
        }
        let combined = self.compute(Op::SampledImage, ty, &[image, sampler]);
        if self.non_uniform.contains(&image) || self.non_uniform.contains(&sampler) {
            self.mark_non_uniform(combined);
        }
        combined
    }

    fn matrix_from(&mut self, numeric: Numeric, mut component: impl FnMut(&mut Self, u32, u32) -> Id) -> Id {
        let column = |this: &mut Self, column, ty| {
            let rows: Ids = (0..numeric.shape.rows().into()).map(|row| component(this, column, row)).collect();
            let ty = this.ty(ty);
            this.composite(ty, &rows)
        };
        self.by_columns(numeric.into(), column).unwrap_or(self.void)
    }

    fn resize(&mut self, (matrix, ty): Typed, target: Numeric) -> Id {
        let (source, scalar) = (ty.as_numeric().unwrap_or(target).shape, TypeId::scalar(target.scalar));
        self.matrix_from(target, |this, column, row| {
            if column >= source.columns().into() || row >= source.rows().into() {
                return this.one_or_zero(scalar, column == row);
            }
            let scalar = this.ty(scalar);
            this.emit(
                Op::CompositeExtract,
                Some(scalar),
                &[matrix.into(), Operand::Literal(column), Operand::Literal(row)],
            )
        })
    }

    /// Fills the columns of `target` in turn. An argument that fits whole is not taken apart.
    pub fn flatten(&mut self, arguments: &[Typed], target: Numeric) -> Id {
        let (mut waiting, rows) =
            (arguments.iter().rev().copied().collect::<smallvec::SmallVec<[_; 8]>>(), target.shape.rows());
        let mut column = |this: &mut Self, _, column_type| {
            let (mut parts, mut room) = (Ids::new(), rows);
            while room > 0
                && let Some((value, ty)) = waiting.pop()
            {
                let shape = ty.as_numeric().map_or(Shape::Scalar, |numeric| numeric.shape);
                let is_last = waiting.is_empty() && !target.shape.is_matrix();
                if !shape.is_matrix() && shape.rows() <= room {
                    parts.push(value);
                    room -= shape.rows();
                } else if let Some(first) =
                    Swizzle::new(&[0, 1, 2, 3][..room.into()]).filter(|_| is_last && !shape.is_matrix())
                {
                    parts.push(this.shuffle(value, ty, first));
                    room = 0;
                } else {
                    let count = if shape.is_matrix() { shape.columns() } else { shape.rows() };
                    waiting.extend(
                        (0..count.into()).rev().map(|number| (this.extract(value, ty, number), this.part_type(ty, 0))),
                    );
                }
            }
            let ty = this.ty(column_type);
            if let [whole] = parts[..] { whole } else { this.composite(ty, &parts) }
        };
        self.by_columns(target.into(), &mut column).unwrap_or_else(|| column(self, 0, target.into()))
    }
}
