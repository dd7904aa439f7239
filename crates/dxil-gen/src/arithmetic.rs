//! The instructions that only compute: composites, conversions, arithmetic and comparisons.

use chiaro_direct3d::Operation;
use chiaro_ir::{Id, Operand};
use chiaro_spirv::Op;

use crate::code::{Binary, Cast, Test, Ty, Value, Values, int};
use crate::generator::{Generator, lane};

fn binary_of(op: Op) -> Option<Binary> {
    Some(match op {
        Op::IAdd | Op::FAdd => Binary::Add,
        Op::ISub | Op::FSub => Binary::Subtract,
        Op::IMul | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => Binary::Multiply,
        Op::UDiv => Binary::UnsignedDivide,
        Op::SDiv | Op::FDiv => Binary::Divide,
        Op::UMod => Binary::UnsignedRemainder,
        Op::SRem => Binary::Remainder,
        Op::BitwiseAnd | Op::LogicalAnd => Binary::And,
        Op::BitwiseOr | Op::LogicalOr => Binary::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => Binary::Xor,
        _ => return None,
    })
}

fn test_of(op: Op) -> Option<Test> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => Test::Equal,
        Op::INotEqual => Test::Unequal,
        Op::UGreaterThan => Test::UnsignedGreater,
        Op::SGreaterThan => Test::Greater,
        Op::UGreaterThanEqual => Test::UnsignedAtLeast,
        Op::SGreaterThanEqual => Test::AtLeast,
        Op::ULessThan => Test::UnsignedLess,
        Op::SLessThan => Test::Less,
        Op::ULessThanEqual => Test::UnsignedAtMost,
        Op::SLessThanEqual => Test::AtMost,
        Op::FOrdEqual => Test::FloatEqual,
        Op::FUnordEqual => Test::UnorderedEqual,
        Op::FOrdNotEqual => Test::FloatUnequal,
        Op::FUnordNotEqual => Test::UnorderedUnequal,
        Op::FOrdLessThan => Test::FloatLess,
        Op::FUnordLessThan => Test::UnorderedLess,
        Op::FOrdGreaterThan => Test::FloatGreater,
        Op::FUnordGreaterThan => Test::UnorderedGreater,
        Op::FOrdLessThanEqual => Test::FloatAtMost,
        Op::FUnordLessThanEqual => Test::UnorderedAtMost,
        Op::FOrdGreaterThanEqual => Test::FloatAtLeast,
        Op::FUnordGreaterThanEqual => Test::UnorderedAtLeast,
        _ => return None,
    })
}

impl Generator<'_> {
    pub fn compute(&mut self, op: Op, ty: Id, operands: &[Operand]) -> Values {
        if !self.fits(ty) {
            return Values::new();
        }
        if let Some(values) = self.rearrange(op, ty, operands) {
            return values;
        }
        if operands.is_empty()
            || operands.iter().any(|operand| operand.as_id().is_none_or(|id| self.list(id).is_empty()))
        {
            return Values::from_elem(self.unsupported(&format!("Op{op:?}")), 1);
        }
        let inputs: smallvec::SmallVec<[Values; 3]> =
            (0..operands.len()).map(|index| self.operand(operands, index)).collect();
        let (first, second, count) = (&inputs[0], &inputs[inputs.len().min(2) - 1], self.facts.count(ty) as usize);
        let one = |value| Values::from_elem(value, 1);
        match op {
            Op::Bitcast => self.reinterpret(first, self.facts.scalar(ty)),
            Op::Any | Op::All => one(self.reduce(if op == Op::Any { Binary::Or } else { Binary::And }, first)),
            Op::Dot => one(self.dot(first, second)),
            Op::VectorTimesMatrix => self.product(first, second, first.len()),
            Op::MatrixTimesVector => self.product(first, second, second.len()),
            Op::MatrixTimesMatrix => self.product(first, second, second.len() / self.facts.length(ty).max(1) as usize),
            Op::OuterProduct => self.product(first, second, 1),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let pairs: Vec<_> =
                    (0..first.len()).map(|index| self.wide_pair(op, first[index], lane(second, index))).collect();
                pairs.iter().map(|pair| pair.0).chain(pairs.iter().map(|pair| pair.1)).collect()
            }
            _ => {
                let to = self.facts.scalar(ty);
                let component = |index| {
                    let arguments = std::array::from_fn(|at| inputs.get(at).map_or(int(0), |input| lane(input, index)));
                    self.component(op, to, arguments)
                };
                (0..count.max(1)).map(component).collect()
            }
        }
    }

    /// The instructions that only move scalars about.
    fn rearrange(&mut self, op: Op, ty: Id, operands: &[Operand]) -> Option<Values> {
        let count = self.facts.count(ty) as usize;
        let whole = |this: &mut Self, index: usize| Some(this.values(operands.get(index)?.as_id()?));
        Some(match op {
            Op::Undef => self.zero(ty),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => whole(self, 0)?,
            Op::CompositeConstruct => {
                operands.iter().filter_map(|part| part.as_id()).flat_map(|part| self.values(part)).collect()
            }
            Op::CompositeConstructReplicateEXT => whole(self, 0)?.iter().copied().cycle().take(count).collect(),
            Op::CompositeExtract => {
                let (composite, path) = operands.split_first()?;
                let (start, list) = (self.start_of(composite.as_id()?, path), self.list(composite.as_id()?));
                Values::from_slice(self.scalars[list].get(start..start + count)?)
            }
            Op::CompositeInsert => {
                let (part, mut values) = (whole(self, 0)?, whole(self, 1)?);
                let start = self.start_of(operands[1].as_id()?, &operands[2..]);
                values.get_mut(start..start + part.len())?.copy_from_slice(&part);
                values
            }
            Op::VectorShuffle => {
                let both = [whole(self, 0)?, whole(self, 1)?].concat();
                operands[2..].iter().map(|index| lane(&both, index.as_literal().unwrap_or(0) as usize)).collect()
            }
            Op::Transpose => {
                let (matrix, columns) = (whole(self, 0)?, self.facts.length(ty).max(1) as usize);
                let rows = count / columns;
                (0..count).map(|index| lane(&matrix, index % rows * columns + index / rows)).collect()
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (whole(self, 0)?, self.scalar(operands, 1));
                Values::from_elem(self.choose(index, (0..).zip(vector)), 1)
            }
            Op::VectorInsertDynamic => {
                let (vector, new, index) = (whole(self, 0)?, self.scalar(operands, 1), self.scalar(operands, 2));
                let replace = |(position, old)| {
                    let is_chosen = self.test(Test::Equal, index, Value::integer(index.ty(), position));
                    self.select(is_chosen, new, old)
                };
                (0..).zip(vector).map(replace).collect()
            }
            _ => return None,
        })
    }

    fn start_of(&self, composite: Id, path: &[Operand]) -> usize {
        let step = |(ty, start): (Id, usize), index: &Operand| {
            let index = index.as_literal().unwrap_or(0);
            (self.facts.part(ty, index), start + self.facts.start(ty, index) as usize)
        };
        path.iter().fold((self.facts.type_of(composite), 0), step).1
    }

    /// The value that is paired with `index`, or else the first.
    pub fn choose(&mut self, index: Value, choices: impl Iterator<Item = (u32, Value)>) -> Value {
        let prefer = |(_, earlier), (position, value): (u32, Value)| {
            let is_chosen = self.test(Test::Equal, index, Value::integer(index.ty(), position.into()));
            (position, self.select(is_chosen, value, earlier))
        };
        choices.reduce(prefer).map_or(int(0), |chosen| chosen.1)
    }

    pub fn reduce(&mut self, op: Binary, values: &[Value]) -> Value {
        values.iter().copied().reduce(|all, one| self.binary(op, all, one)).unwrap_or(int(0))
    }

    /// One scalar of the result of an instruction that works on each component alone.
    fn component(&mut self, op: Op, to: Ty, [a, b, c, d]: [Value; 4]) -> Value {
        if let Some(binary) = binary_of(op) {
            return self.binary(binary, a, b);
        }
        if let Some(test) = test_of(op) {
            return self.test(test, a, b);
        }
        match op {
            Op::Select => self.select(a, b, c),
            Op::SNegate | Op::FNegate => self.negate(a),
            Op::Not | Op::LogicalNot => self.not(a),
            Op::ShiftLeftLogical => self.shift(Binary::ShiftLeft, a, b),
            Op::ShiftRightLogical => self.shift(Binary::ShiftRight, a, b),
            Op::ShiftRightArithmetic => self.shift(Binary::SignedShiftRight, a, b),
            Op::UConvert | Op::FConvert => self.resize(a, to, false),
            Op::SConvert => self.resize(a, to, true),
            Op::ConvertFToU => self.cast(Cast::ToUnsigned, a, to),
            Op::ConvertFToS => self.cast(Cast::ToSigned, a, to),
            Op::ConvertUToF => self.cast(Cast::FromUnsigned, a, to),
            Op::ConvertSToF => self.cast(Cast::FromSigned, a, to),
            Op::QuantizeToF16 => {
                let half = self.apply(Operation::LegacyF32ToF16, &[a]);
                self.apply(Operation::LegacyF16ToF32, &[half])
            }
            Op::SMod => self.signed_modulus(a, b),
            Op::FRem if to != Ty::F64 => self.binary(Binary::Remainder, a, b),
            Op::FRem | Op::FMod => {
                let quotient = self.divide(a, b);
                let whole = self.round(if op == Op::FMod { Operation::Floor } else { Operation::Truncate }, quotient);
                let taken = self.multiply(b, whole);
                self.subtract(a, taken)
            }
            Op::FmaKHR => self.apply(if to == Ty::F64 { Operation::Fma } else { Operation::FMad }, &[a, b, c]),
            Op::IsNan | Op::IsInf => self.is_special(op, a),
            Op::BitReverse => self.apply(Operation::Bfrev, &[a]),
            Op::BitCount => {
                let count = self.apply(Operation::Countbits, &[a]);
                self.resize(count, to, false)
            }
            Op::BitFieldInsert => self.insert_bits(a, b, c, d),
            Op::BitFieldUExtract => self.extract_bits(Binary::ShiftRight, a, b, c),
            Op::BitFieldSExtract => self.extract_bits(Binary::SignedShiftRight, a, b, c),
            _ => self.unsupported(&format!("Op{op:?}")),
        }
    }

    /// HLSL takes the amount modulo the width, which LLVM does not.
    pub fn shift(&mut self, op: Binary, value: Value, amount: Value) -> Value {
        let mask = Value::integer(amount.ty(), i64::from(value.ty().bits()) - 1);
        let is_masked =
            self.made_by(amount, crate::code::Action::Binary(Binary::And)).is_some_and(|terms| terms[1] == mask);
        let amount = if is_masked { amount } else { self.binary(Binary::And, amount, mask) };
        self.binary(op, value, amount)
    }

    /// The remainder with the sign of the divisor.
    fn signed_modulus(&mut self, dividend: Value, divisor: Value) -> Value {
        let (remainder, zero) = (self.binary(Binary::Remainder, dividend, divisor), Value::integer(dividend.ty(), 0));
        let signs = self.binary(Binary::Xor, remainder, divisor);
        let (differs, is_inexact) = (self.test(Test::Less, signs, zero), self.test(Test::Unequal, remainder, zero));
        let (needs_more, more) = (self.binary(Binary::And, differs, is_inexact), self.add(remainder, divisor));
        self.select(needs_more, more, remainder)
    }

    fn is_special(&mut self, op: Op, value: Value) -> Value {
        if value.ty() != Ty::F64 {
            return self.call(if op == Op::IsNan { Operation::IsNaN } else { Operation::IsInf }, Ty::F32, &[value]);
        }
        self.is_precise = true;
        if op == Op::IsNan {
            return self.test(Test::Unordered, value, value);
        }
        let magnitude = self.apply(Operation::FAbs, &[value]);
        self.test(Test::FloatEqual, magnitude, Value::float(Ty::F64, f64::INFINITY))
    }

    /// `count` may be the whole width, which no one shift can make a mask of.
    fn insert_bits(&mut self, base: Value, new: Value, offset: Value, count: Value) -> Value {
        let ones = self.extract_bits(Binary::ShiftRight, Value::integer(base.ty(), -1), int(0), count);
        let (mask, raised) = (self.shift(Binary::ShiftLeft, ones, offset), self.shift(Binary::ShiftLeft, new, offset));
        let outside = self.not(mask);
        let (kept, inside) = (self.binary(Binary::And, base, outside), self.binary(Binary::And, raised, mask));
        self.binary(Binary::Or, kept, inside)
    }

    pub fn extract_bits(&mut self, lower: Binary, base: Value, offset: Value, count: Value) -> Value {
        let (spare, is_empty) =
            (self.subtract(int(base.ty().bits()), count), self.test(Test::Equal, count, Value::integer(count.ty(), 0)));
        let above = self.subtract(spare, offset);
        let raised = self.shift(Binary::ShiftLeft, base, above);
        let field = self.shift(lower, raised, spare);
        self.select(is_empty, Value::integer(base.ty(), 0), field)
    }

    /// The low and the high half of a result that is twice as wide.
    fn wide_pair(&mut self, op: Op, a: Value, b: Value) -> (Value, Value) {
        let (low, has_wrapped) = match (op, a.ty()) {
            (Op::IAddCarry, _) => {
                let sum = self.add(a, b);
                (sum, self.test(Test::UnsignedLess, sum, a))
            }
            (Op::ISubBorrow, _) => (self.subtract(a, b), self.test(Test::UnsignedLess, a, b)),
            (_, Ty::I64) => return (self.unsupported("the upper half of a product of 64-bit integers"), a),
            (_, ty) => {
                let [a, b] = [a, b].map(|factor| self.resize(factor, Ty::I64, op == Op::SMulExtended));
                let product = self.multiply(a, b);
                let high = self.binary(Binary::ShiftRight, product, int(ty.bits()));
                return (self.resize(product, ty, false), self.resize(high, ty, false));
            }
        };
        (low, self.resize(has_wrapped, a.ty(), false))
    }

    pub fn dot(&mut self, left: &[Value], right: &[Value]) -> Value {
        let operation = [Operation::Dot2, Operation::Dot3, Operation::Dot4].get(left.len().wrapping_sub(2));
        match operation.filter(|_| matches!(lane(left, 0).ty(), Ty::F16 | Ty::F32) && left.len() == right.len()) {
            Some(&operation) => self.apply(operation, &[left, right].concat()),
            None => lane(&self.product(left, right, left.len()), 0),
        }
    }

    /// Of column-major matrices, where the left has `inner` columns.
    fn product(&mut self, left: &[Value], right: &[Value], inner: usize) -> Values {
        let (rows, columns) = (left.len() / inner.max(1), right.len() / inner.max(1));
        let cell = |index: usize| {
            let factors =
                |step: usize| (lane(left, step * rows + index % rows), lane(right, index / rows * inner + step));
            let first = self.multiply(factors(0).0, factors(0).1);
            (1..inner).map(factors).fold(first, |sum, (left, right)| self.apply(Operation::FMad, &[left, right, sum]))
        };
        (0..rows * columns).map(cell).collect()
    }

    /// The same bits, the lowest first, as scalars of another type.
    pub fn reinterpret(&mut self, values: &[Value], to: Ty) -> Values {
        let from = lane(values, 0).ty();
        match (from, to) {
            _ if from == to => Values::from_slice(values),
            (Ty::F64, _) => {
                let split = |&double: &Value| {
                    let halves = self.apply(Operation::SplitDouble, &[double]);
                    [0, 1].map(|half| self.extract(halves, half, Ty::I32))
                };
                let words: Values = values.iter().flat_map(split).collect();
                self.reinterpret(&words, to)
            }
            (_, Ty::F64) => self
                .reinterpret(values, Ty::I32)
                .chunks(2)
                .map(|words| self.call(Operation::MakeDouble, to, words))
                .collect(),
            _ if from.bits() == to.bits() => values.iter().map(|&value| self.cast(Cast::Bits, value, to)).collect(),
            _ if from.bits() > to.bits() => {
                let parts = from.bits() / to.bits();
                let part = |(value, index): (Value, u32)| {
                    let bits = self.cast(Cast::Bits, value, from.integer());
                    let lowered = self.binary(Binary::ShiftRight, bits, int(index * to.bits()));
                    let narrow = self.resize(lowered, to.integer(), false);
                    self.cast(Cast::Bits, narrow, to)
                };
                values.iter().flat_map(|&value| (0..parts).map(move |index| (value, index))).map(part).collect()
            }
            _ => {
                let join = |parts: &[Value]| {
                    let place = |(index, &part): (u32, &Value)| {
                        let bits = self.cast(Cast::Bits, part, from.integer());
                        let wide = self.resize(bits, to.integer(), false);
                        self.binary(Binary::ShiftLeft, wide, int(index * from.bits()))
                    };
                    let placed: Values = (0..).zip(parts).map(place).collect();
                    let whole = self.reduce(Binary::Or, &placed);
                    self.cast(Cast::Bits, whole, to)
                };
                values.chunks((to.bits() / from.bits()) as usize).map(join).collect()
            }
        }
    }
}
