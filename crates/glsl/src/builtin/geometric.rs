//! Geometric and matrix functions (GLSL 4.60 §8.5, §8.6), and GL_EXT_integer_dot_product.

use chiaro_hir::{Operand, Scalar, Shape, TypeId};
use chiaro_spirv::{GlslStd450 as Glsl, Op, PackedVectorFormat};

use super::operation::Operation::{self, Core, Geometric};
use super::operation::{AmdSet, amd, glsl};
use super::recipe::{Call, Operands, argument};
use super::row::*;
use crate::availability::{Api, NEVER, desktop};
use crate::extension::Extension::*;
use crate::stage::Stages;

#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    ComponentProduct,
    IntegerDot,
}

const INT64: Term = vector(Scalar::I64, 1);
const NARROW_SIGNED: TypeSet = types(&[Scalar::I8, Scalar::I16, Scalar::I32]).vectors();
const NARROW_UNSIGNED: TypeSet = types(&[Scalar::U8, Scalar::U16, Scalar::U32]).vectors();
const WIDE_SIGNED: TypeSet = types(&[Scalar::I64]).vectors();
const WIDE_UNSIGNED: TypeSet = types(&[Scalar::U64]).vectors();

const fn integer_dot(parameters: &[Term], result: Term) -> Row {
    row(parameters, result, Geometric(Special::IntegerDot)).from(EXT_integer_dot_product).highp()
}

table! {
    "length" => row(&[T], COMPONENT, glsl(Glsl::Length)).over(FLOATS);
    "distance" => row(&[T, T], COMPONENT, glsl(Glsl::Distance)).over(FLOATS);
    "dot" => row(&[T, T], COMPONENT, Core(Op::Dot)).over(FLOATS.and(types(&[Scalar::BF16])).vectors()),
        row(&[T, T], T, Core(Op::FMul)).over(FLOATS.sized(1));
    "cross" => row(&[T, T], T, glsl(Glsl::Cross)).over(FLOATS.sized(3));
    "normalize" => row(&[T], T, glsl(Glsl::Normalize)).over(FLOATS);
    "faceforward" => row(&[T, T, T], T, glsl(Glsl::FaceForward)).over(FLOATS);
    "reflect" => row(&[T, T], T, glsl(Glsl::Reflect)).over(FLOATS);
    "refract" => row(&[T, T, COMPONENT], T, glsl(Glsl::Refract)).over(FLOATS);
    "ftransform" => row(&[], VEC4, Operation::Legacy)
        .when(desktop(110).until(140, NEVER).only_in(Stages::VERTEX).only_for(Api::NotSpirv));
    "cubeFaceIndexAMD" => row(&[VEC3], FLOAT, amd(AmdSet::Gcn, 1)).from(AMD_gcn_shader);
    "cubeFaceCoordAMD" => row(&[VEC3], VEC2, amd(AmdSet::Gcn, 2)).from(AMD_gcn_shader);

    "matrixCompMult" => row(&[T, T], T, Geometric(Special::ComponentProduct)).over(FLOATS.matrices());
    "outerProduct" => row(&[COLUMN, ROW], T, Core(Op::OuterProduct)).over(FLOATS.matrices()).since(120, 300);
    "transpose" => row(&[T], TRANSPOSED, Core(Op::Transpose)).over(FLOATS.matrices()).since(120, 300);
    "determinant" => row(&[T], COMPONENT, glsl(Glsl::Determinant)).over(FLOATS.squares()).since(150, 300);
    "inverse" => row(&[T], T, glsl(Glsl::MatrixInverse)).over(FLOATS.squares()).since(140, 300);

    "dotEXT" => integer_dot(&[T, T], UINT).over(NARROW_UNSIGNED),
        integer_dot(&[T, T], INT).over(NARROW_SIGNED),
        integer_dot(&[T, UNSIGNED_T], INT).over(NARROW_SIGNED),
        integer_dot(&[UNSIGNED_T, T], INT).over(NARROW_SIGNED),
        integer_dot(&[T, T], UINT64).over(WIDE_UNSIGNED),
        integer_dot(&[T, T], INT64).over(WIDE_SIGNED),
        integer_dot(&[T, UNSIGNED_T], INT64).over(WIDE_SIGNED),
        integer_dot(&[UNSIGNED_T, T], INT64).over(WIDE_SIGNED);
    "dotAccSatEXT" => integer_dot(&[T, T, UINT], UINT).over(NARROW_UNSIGNED),
        integer_dot(&[T, T, INT], INT).over(NARROW_SIGNED),
        integer_dot(&[T, UNSIGNED_T, INT], INT).over(NARROW_SIGNED),
        integer_dot(&[UNSIGNED_T, T, INT], INT).over(NARROW_SIGNED),
        integer_dot(&[T, T, UINT64], UINT64).over(WIDE_UNSIGNED),
        integer_dot(&[T, T, INT64], INT64).over(WIDE_SIGNED),
        integer_dot(&[T, UNSIGNED_T, INT64], INT64).over(WIDE_SIGNED),
        integer_dot(&[UNSIGNED_T, T, INT64], INT64).over(WIDE_SIGNED);
    "dotPacked4x8EXT" => integer_dot(&[INT, INT], INT),
        integer_dot(&[UINT, UINT], UINT),
        integer_dot(&[INT, UINT], INT),
        integer_dot(&[UINT, INT], INT);
    "dotPacked4x8AccSatEXT" => integer_dot(&[INT, INT, INT], INT),
        integer_dot(&[UINT, UINT, UINT], UINT),
        integer_dot(&[INT, UINT, INT], INT),
        integer_dot(&[UINT, INT, INT], INT);
}

impl Call<'_, '_> {
    pub fn geometric(&mut self, special: Special) {
        match special {
            Special::ComponentProduct => self.component_product(),
            Special::IntegerDot => self.integer_dot(),
        }
    }

    fn component_product(&mut self) {
        let matrix = self.numeric(0);
        let ty = TypeId::vector(matrix.scalar, matrix.shape.rows());
        let columns = (0..matrix.shape.columns()).map(|column| {
            let factors = [0, 1].map(|index| self.extract(argument(index), column, ty));
            self.core(Op::FMul, ty, &factors)
        });
        let columns: Operands = columns.collect();
        self.give(Op::CompositeConstruct, &columns);
    }

    fn integer_dot(&mut self) {
        let (left, right, mut operands) = (self.numeric(0), self.numeric(1), self.all_arguments());
        let (plain, accumulating) = match (left.scalar.is_signed(), right.scalar.is_signed()) {
            (true, true) => (Op::SDot, Op::SDotAccSat),
            (false, false) => (Op::UDot, Op::UDotAccSat),
            _ => (Op::SUDot, Op::SUDotAccSat),
        };
        let op = if operands.len() == 2 { plain } else { accumulating };
        if plain == Op::SUDot && right.scalar.is_signed() {
            operands.swap(0, 1);
        }
        if left.shape == Shape::Scalar {
            // Packed operands must be of one type, whatever the signs of their bytes.
            if plain == Op::SUDot {
                operands[1] = self.core(Op::Bitcast, TypeId::INT, &[operands[1]]);
            }
            operands.push(Operand::Literal(PackedVectorFormat::PackedVectorFormat4x8Bit.0));
        }
        self.give(op, &operands);
    }
}
