//! The core instructions on whole values.

use chiaro_spirv::Op;

use crate::{Numeric, Scalar, Shape, Value, algebra, binary, unary};

/// The value of `op`, of type `result`. Literal operands are passed as unsigned scalars.
pub fn evaluate(op: Op, result: Numeric, operands: &[Value]) -> Option<Value> {
    let scalar = result.scalar;
    match (op, operands) {
        (Op::CompositeConstruct, parts) => Some(Value::new(result, parts.iter().flat_map(Value::components).copied())),
        (Op::CompositeExtract | Op::VectorExtractDynamic, [whole, path @ ..]) => {
            path.iter().try_fold(*whole, |part, index| part.element(index.get(0) as usize))
        }
        (Op::CompositeInsert, [part, whole, path @ ..]) => insert(whole, part, path),
        (Op::VectorInsertDynamic, [whole, part, path @ ..]) => insert(whole, part, path),
        (Op::VectorShuffle, [first, second, chosen @ ..]) => {
            let both = first.components().iter().chain(second.components());
            let component = |index: &Value| both.clone().nth(index.get(0) as usize).copied().unwrap_or(0);
            Some(Value::new(result, chosen.iter().map(component)))
        }
        (Op::Bitcast, [value]) => value.bitcast(result),
        (Op::Any, [value]) => Some(Value::scalar(scalar, value.components().contains(&1).into())),
        (Op::All, [value]) => Some(Value::scalar(scalar, (!value.components().contains(&0)).into())),
        (Op::Select, [condition, accept, reject]) => {
            Some(Value::from_fn(result, |index| if condition.get(index) != 0 { accept } else { reject }.get(index)))
        }
        (Op::Transpose, [matrix]) => Some(algebra::transpose(matrix)),
        (Op::OuterProduct, [column, row]) => algebra::outer_product(result, column, row),
        (Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix, [left, right]) => {
            algebra::product(result, left, right)
        }
        (Op::VectorTimesScalar | Op::MatrixTimesScalar, _) => evaluate(Op::FMul, result, operands),
        (Op::BitFieldSExtract | Op::BitFieldUExtract, [base, offset, count]) => Some(Value::from_fn(result, |index| {
            scalar.extract_field(base.get(index), offset.get(0), count.get(0), op == Op::BitFieldSExtract)
        })),
        (Op::BitFieldInsert, [base, field, offset, count]) => Some(Value::from_fn(result, |index| {
            scalar.insert_field(base.get(index), field.get(index), offset.get(0), count.get(0))
        })),
        (Op::FmaKHR, [a, b, c]) => {
            Some(Value::from_fn(result, |i| scalar.fused_multiply_add(a.float(i), b.float(i), c.float(i))))
        }
        (Op::SDot | Op::UDot | Op::SUDot, [a, b, ..]) => Some(Value::scalar(scalar, integer_dot(op, a, b)? as u64)),
        (Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat, [a, b, accumulator, ..]) => {
            let signed = op != Op::UDotAccSat;
            let sum = integer_dot(op, a, b)?.saturating_add(accumulator.integer(0, signed));
            Some(Value::scalar(scalar, scalar.saturate(sum, signed)))
        }
        (_, [a]) => Value::try_from_fn(result, |index| unary(op, scalar, a.ty().scalar, a.get(index))),
        (_, [a, b]) => Value::try_from_fn(result, |index| binary(op, a.ty().scalar, a.get(index), b.get(index))),
        _ => None,
    }
}

fn insert(whole: &Value, part: &Value, path: &[Value]) -> Option<Value> {
    let (mut start, mut place) = (0, *whole);
    for index in path.iter().map(|index| index.get(0) as usize) {
        place = place.element(index)?;
        start += index * place.components().len();
    }
    let replacement = |index: usize| part.components().get(index.checked_sub(start)?).copied();
    Some(Value::from_fn(whole.ty(), |index| replacement(index).unwrap_or(whole.get(index))))
}

/// Scalar operands hold four packed bytes.
fn integer_dot(op: Op, a: &Value, b: &Value) -> Option<i128> {
    let unpack = |value: &Value| match value.ty().shape {
        Shape::Scalar => value.bitcast(Numeric { scalar: Scalar::U8, shape: Shape::Vector(4) }),
        _ => Some(*value),
    };
    let (a, b) = (unpack(a)?, unpack(b)?);
    let (a_signed, b_signed) = (!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat));
    let terms = (0..a.components().len()).map(|i| a.integer(i, a_signed).wrapping_mul(b.integer(i, b_signed)));
    Some(terms.fold(0, i128::wrapping_add))
}

/// The two members of what extended arithmetic returns: the low part, then the carry, borrow or high part.
pub fn evaluate_pair(op: Op, operands: &[Value]) -> Option<[Value; 2]> {
    let [a, b] = operands else { return None };
    let (ty, signed) = (a.ty(), op == Op::SMulExtended);
    let exact: fn(i128, i128) -> i128 = match op {
        Op::IAddCarry => i128::wrapping_add,
        Op::ISubBorrow => i128::wrapping_sub,
        Op::UMulExtended | Op::SMulExtended => i128::wrapping_mul,
        _ => return None,
    };
    let whole = |index| exact(a.integer(index, signed), b.integer(index, signed));
    let high = |index| match op {
        Op::ISubBorrow => (whole(index) < 0).into(),
        _ => (whole(index) >> ty.scalar.bits()) as u64,
    };
    Some([Value::from_fn(ty, |index| whole(index) as u64), Value::from_fn(ty, high)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::*;

    fn uint(value: u64) -> Value {
        Value::scalar(U32, value)
    }

    #[test]
    fn composite_instructions_move_components() {
        let (low, high) = (Value::vector(U32, &[1.0, 2.0]), Value::vector(U32, &[3.0, 4.0]));
        let shuffled = evaluate(Op::VectorShuffle, low.ty(), &[low, high, uint(3), uint(0)]);
        assert_eq!(shuffled, Some(Value::vector(U32, &[4.0, 1.0])));
        let matrix = |numbers| Value::of(U32, Shape::Matrix { columns: 2, rows: 2 }, numbers);
        let whole = matrix(&[1.0, 2.0, 3.0, 4.0]);
        assert_eq!(evaluate(Op::CompositeConstruct, whole.ty(), &[low, high]), Some(whole));
        assert_eq!(evaluate(Op::CompositeExtract, uint(0).ty(), &[whole, uint(1), uint(0)]), Some(uint(3)));
        assert_eq!(evaluate(Op::CompositeExtract, low.ty(), &[whole, uint(2)]), None);
        let inserted = evaluate(Op::CompositeInsert, whole.ty(), &[uint(9), whole, uint(1), uint(0)]);
        assert_eq!(inserted, Some(matrix(&[1.0, 2.0, 9.0, 4.0])));
    }

    #[test]
    fn extended_arithmetic_keeps_what_overflows() {
        let pair = |op, scalar, a, b| {
            evaluate_pair(op, &[Value::scalar(scalar, a), Value::scalar(scalar, b)]).unwrap().map(|part| part.get(0))
        };
        assert_eq!(pair(Op::IAddCarry, U32, 0xffff_ffff, 3), [2, 1]);
        assert_eq!(pair(Op::ISubBorrow, U32, 1, 2), [0xffff_ffff, 1]);
        assert_eq!(pair(Op::UMulExtended, U64, u64::MAX, u64::MAX), [1, u64::MAX - 1]);
        assert_eq!(pair(Op::SMulExtended, I32, 0xffff_ffff, 2), [0xffff_fffe, 0xffff_ffff]);
    }

    #[test]
    fn packed_dot_products_honour_each_sign() {
        let dot = |op, operands: &[Value]| I32.signed(evaluate(op, uint(0).ty(), operands).unwrap().get(0));
        let bytes = [uint(0x02ff), uint(0x03ff)];
        assert_eq!([Op::SDot, Op::SUDot, Op::UDot].map(|op| dot(op, &bytes)), [7, -249, 65031]);
        assert_eq!(dot(Op::SDotAccSat, &[bytes[0], bytes[1], uint(0x7fff_fffe)]), 0x7fff_ffff);
    }

    #[test]
    fn no_instruction_panics_whatever_its_operands() {
        let shapes = [Shape::Scalar, Shape::Vector(3), Shape::Matrix { columns: 4, rows: 2 }];
        let types = [Bool, I8, U64, F32, E2M3].into_iter().flat_map(|scalar| shapes.map(|shape| (scalar, shape)));
        let values: Vec<_> = types.map(|(scalar, shape)| Value::new(Numeric { scalar, shape }, [!0; 16])).collect();
        let mut evaluated = 0;
        for (a, b) in values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))) {
            for operands in (1..=4).map(|count| [a, b, b, a][..count].to_vec()) {
                let core = (0..210).filter_map(|number| evaluate(Op(number), b.ty(), &operands));
                let glsl = (0..82).filter_map(|n| crate::evaluate_glsl(chiaro_spirv::GlslStd450(n), b.ty(), &operands));
                evaluated += core.chain(glsl).count();
            }
        }
        assert!(evaluated > 10_000);
    }
}
