//! Operators, comparisons and conversions.
//!
//! SPIR-V's integers wrap, and an opcode says whether they are signed. C++ takes the sign from the types, leaves signed
//! overflow undefined, and widens narrow scalars to `int`.

use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_ir::Id;
use chiaro_spirv::Op;

use crate::expression::Expression;
use crate::helper::Helper;
use crate::types::{scalar, vector, with_sign};
use crate::writer::Writer;

/// How an operator takes its operands.
#[derive(Clone, Copy)]
enum Operands {
    AsTheyAre,
    /// The second may not be evaluated.
    Lazily,
    /// The result is the negation.
    Negated,
    Wrapping,
    /// With the sign of the result, or of the first operand if they are compared.
    Alike,
    Signed(bool),
}

fn operator(op: Op) -> Option<(&'static str, Operands)> {
    use Operands::*;
    Some(match op {
        Op::FAdd => ("+", AsTheyAre),
        Op::FSub => ("-", AsTheyAre),
        Op::FMul | Op::VectorTimesScalar => ("*", AsTheyAre),
        Op::FDiv => ("/", AsTheyAre),
        Op::IAdd => ("+", Wrapping),
        Op::ISub => ("-", Wrapping),
        Op::IMul => ("*", Wrapping),
        Op::ShiftLeftLogical => ("<<", Wrapping),
        Op::UDiv => ("/", Signed(false)),
        Op::SDiv => ("/", Signed(true)),
        Op::UMod => ("%", Signed(false)),
        Op::ShiftRightLogical => (">>", Signed(false)),
        Op::ShiftRightArithmetic => (">>", Signed(true)),
        Op::BitwiseAnd => ("&", Alike),
        Op::BitwiseOr => ("|", Alike),
        Op::BitwiseXor => ("^", Alike),
        Op::LogicalAnd => ("&&", Lazily),
        Op::LogicalOr => ("||", Lazily),
        Op::LogicalEqual | Op::FOrdEqual | Op::PtrEqual => ("==", AsTheyAre),
        Op::LogicalNotEqual | Op::FUnordNotEqual | Op::PtrNotEqual => ("!=", AsTheyAre),
        Op::IEqual => ("==", Alike),
        Op::INotEqual => ("!=", Alike),
        Op::ULessThan => ("<", Signed(false)),
        Op::SLessThan => ("<", Signed(true)),
        Op::ULessThanEqual => ("<=", Signed(false)),
        Op::SLessThanEqual => ("<=", Signed(true)),
        Op::UGreaterThan => (">", Signed(false)),
        Op::SGreaterThan => (">", Signed(true)),
        Op::UGreaterThanEqual => (">=", Signed(false)),
        Op::SGreaterThanEqual => (">=", Signed(true)),
        Op::FOrdLessThan => ("<", AsTheyAre),
        Op::FOrdLessThanEqual => ("<=", AsTheyAre),
        Op::FOrdGreaterThan => (">", AsTheyAre),
        Op::FOrdGreaterThanEqual => (">=", AsTheyAre),
        Op::FUnordLessThan => (">=", Negated),
        Op::FUnordLessThanEqual => (">", Negated),
        Op::FUnordGreaterThan => ("<=", Negated),
        Op::FUnordGreaterThanEqual => ("<", Negated),
        _ => return None,
    })
}

/// Whether C++ computes with such a number as an `int`.
pub(crate) fn is_promoted(ty: Numeric) -> bool {
    ty.shape == Shape::Scalar && ty.scalar.is_integer() && ty.scalar.bits() < 32
}

impl Writer<'_> {
    pub fn convert(&mut self, value: Expression, from: Numeric, to: Numeric) -> Expression {
        if from == to {
            return value;
        }
        let name = self.numeric_name(to);
        match (with_sign(from, true) == to, with_sign(from, false) == to) {
            (true, _) if !is_promoted(to) => value.signed(&name),
            (_, true) => value.unsigned().unwrap_or_else(|value| Expression::call(name, [value])),
            _ => Expression::call(name, [value]),
        }
    }

    /// The value of `id`, converted as C++ does it.
    pub fn value_as(&mut self, id: Id, ty: Numeric) -> Expression {
        let own = self.numeric_of(id);
        let keeps_bits = with_sign(own, false) == with_sign(ty, false)
            || self
                .module
                .as_word(id)
                .is_some_and(|word| word < 128 && own.scalar.is_integer() && ty.scalar.is_integer());
        keeps_bits.then(|| self.numeric_constant(id, ty)).flatten().unwrap_or_else(|| {
            let value = self.value(id);
            self.convert(value, own, ty)
        })
    }

    pub fn with_sign(&mut self, id: Id, is_signed: bool) -> Expression {
        let ty = with_sign(self.numeric_of(id), is_signed);
        self.value_as(id, ty)
    }

    /// Gives the result of an operator on numbers of type `computed` the type of `id`.
    pub fn result(&mut self, id: Id, value: Expression, computed: Numeric) -> Expression {
        let ty = self.numeric_of(id);
        match ty.scalar {
            Scalar::Bool => value,
            _ if is_promoted(computed) => Expression::call(self.numeric_name(ty), [value]),
            _ => self.convert(value, computed, ty),
        }
    }

    pub fn arithmetic(&mut self, id: Id, op: Op) -> Option<Expression> {
        let Some((operator, operands)) = operator(op) else {
            return self.irregular(id, op).or_else(|| self.conversion(id, op));
        };
        let (left, right) = (self.operand(id, 0), self.operand(id, 1));
        let ty = match operands {
            Operands::AsTheyAre => return Some(self.value(left).binary(operator, self.value(right))),
            Operands::Lazily => {
                let right = self.skippable(right);
                return Some(self.value(left).binary(operator, right));
            }
            Operands::Negated => return Some(self.value(left).binary(operator, self.value(right)).prefix('!')),
            Operands::Wrapping => return Some(self.wrapping(id, operator)),
            Operands::Alike if matches!(op, Op::IEqual | Op::INotEqual) => self.numeric_of(left),
            Operands::Alike => self.numeric_of(id),
            Operands::Signed(is_signed) => with_sign(self.numeric_of(left), is_signed),
        };
        let left = self.value_as(left, ty);
        let right = match operator {
            ">>" if ty.shape == Shape::Scalar => self.value(right),
            "/" | "%" => self.divisor(id, ty),
            _ => self.value_as(right, ty),
        };
        Some(self.result(id, left.binary(operator, right), ty))
    }

    /// A specialisation constant may divide by zero where the result is not chosen, but a constant of C++ may not.
    fn divisor(&mut self, id: Id, ty: Numeric) -> Expression {
        let (operand, name) = (self.operand(id, 1), self.numeric_name(ty));
        let divisor = self.value_as(operand, ty);
        if self.module[id].op != Op::SpecConstantOp || self.module.as_word(operand).is_some_and(|word| word != 0) {
            return divisor;
        }
        let is_zero = Expression::call(&name, [divisor.clone().binary("==", self.splat(ty, 0))]);
        Expression::call(name, [divisor.binary("|", is_zero)])
    }

    /// Computes without a sign. Of two scalars, one that has none is enough.
    fn wrapping(&mut self, id: Id, operator: &'static str) -> Expression {
        let (ty, operands) = (with_sign(self.numeric_of(id), false), [0, 1].map(|index| self.operand(id, index)));
        let [left, right] = if ty.shape != Shape::Scalar {
            operands.map(|operand| self.value_as(operand, ty))
        } else if is_promoted(ty) && matches!(operator, "+" | "-") {
            operands.map(|operand| self.value(operand))
        } else if is_promoted(ty) || operator == "<<" {
            [
                self.value_as(operands[0], if is_promoted(ty) { scalar(Scalar::U32) } else { ty }),
                self.value(operands[1]),
            ]
        } else {
            match operands.map(|operand| self.unsigned_if_free(operand, ty)) {
                [Err(left), Err(right)] => [left, Expression::call(self.numeric_name(ty), [right])],
                either => either.map(|operand| operand.unwrap_or_else(|signed| signed)),
            }
        };
        self.result(id, left.binary(operator, right), ty)
    }

    /// The scalar `id` as the unsigned `ty` if that takes no conversion, or else as it is.
    fn unsigned_if_free(&mut self, id: Id, ty: Numeric) -> Result<Expression, Expression> {
        let is_small = self.module.as_word(id).is_some_and(|word| word < 1 << 31);
        if is_small || self.numeric_of(id) == ty { Ok(self.value_as(id, ty)) } else { self.value(id).unsigned() }
    }

    fn irregular(&mut self, id: Id, op: Op) -> Option<Expression> {
        let (first, second) = (self.operand(id, 0), self.operand(id, 1));
        Some(match op {
            Op::FNegate => self.value(first).prefix('-'),
            Op::LogicalNot => self.value(first).prefix('!'),
            Op::SNegate | Op::Not => {
                let own = self.numeric_of(id);
                let ty = if op == Op::Not || is_promoted(own) { own } else { with_sign(own, false) };
                let value = self.value_as(first, ty).prefix(if op == Op::Not { '~' } else { '-' });
                self.result(id, value, ty)
            }
            Op::SRem | Op::SMod => {
                let (ty, helper) = (
                    with_sign(self.numeric_of(id), true),
                    if op == Op::SRem { Helper::REMAINDER } else { Helper::MODULO },
                );
                let value = Expression::call(self.helper(&helper), [self.value_as(first, ty), self.divisor(id, ty)]);
                let own = self.numeric_of(id);
                self.convert(value, ty, own)
            }
            Op::FOrdNotEqual | Op::FUnordEqual => {
                let [left, right] = [first, second].map(|operand| self.repeatable(operand));
                let differ = left.clone().binary("<", right.clone()).binary("||", left.binary(">", right));
                if op == Op::FOrdNotEqual { differ } else { differ.prefix('!') }
            }
            Op::MatrixTimesScalar | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                self.value(first).binary("*", self.value(second)).opaque()
            }
            Op::Select if self.numeric_of(first).shape == Shape::Scalar => {
                let [accept, reject] = [second, self.operand(id, 2)].map(|operand| self.skippable(operand));
                self.value(first).choose(accept, reject)
            }
            Op::Select => Expression::call("select", [2, 1, 0].map(|index| self.argument(id, index))),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.extended(id, op),
            _ => return None,
        })
    }

    fn extended(&mut self, id: Id, op: Op) -> Expression {
        let own = self.numeric_of(self.operand(id, 0));
        let operands = [0, 1].map(|index| self.repeatable(self.operand(id, index)));
        let mut all_as = |ty| operands.clone().map(|operand| self.convert(operand, own, ty));
        let [left, right] = all_as(if is_promoted(own) { scalar(Scalar::U32) } else { with_sign(own, false) });
        let factors = all_as(with_sign(own, op == Op::SMulExtended));
        let name = self.numeric_name(own);
        let low = left.clone().binary(
            if op == Op::IAddCarry {
                "+"
            } else if op == Op::ISubBorrow {
                "-"
            } else {
                "*"
            },
            right.clone(),
        );
        let low = Expression::call(&name, [low]);
        let high = match op {
            Op::IAddCarry => low.clone().binary("<", left),
            Op::ISubBorrow => left.binary("<", right),
            _ => Expression::call("mulhi", factors),
        };
        format!("{}{{{low}, {name}({high})}}", self.type_name(self.type_of(id))).into()
    }

    fn conversion(&mut self, id: Id, op: Op) -> Option<Expression> {
        let operand = self.operand(id, 0);
        let (from, through) = match op {
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => return Some(self.reinterpretation(id, op)),
            Op::QuantizeToF16 => return Some(self.quantize(id)),
            Op::SConvert | Op::ConvertSToF => (Some(true), None),
            Op::UConvert | Op::ConvertUToF => (Some(false), None),
            Op::ConvertFToS | Op::ConvertFToU => (None, Some(op == Op::ConvertFToS)),
            Op::FConvert => (None, None),
            _ => return None,
        };
        let (source, result) = (self.numeric_of(operand), self.numeric_of(id));
        let mut steps = vec![from.map_or(source, |is_signed| with_sign(source, is_signed))];
        if [source, result].iter().any(|ty| ty.scalar == Scalar::BF16) {
            steps.push(Numeric { scalar: Scalar::F32, ..source });
        }
        steps.extend(through.map(|is_signed| with_sign(result, is_signed)).into_iter().chain([result]));
        self.numeric_name(source);
        let first = self.value_as(operand, steps[0]);
        Some(steps.windows(2).fold(first, |value, pair| self.convert(value, pair[0], pair[1])))
    }

    pub fn as_type(&mut self, value: Expression, from: Numeric, to: Numeric) -> Expression {
        if with_sign(from, false) == with_sign(to, false) {
            return self.convert(value, from, to);
        }
        Expression::call(format!("as_type<{}>", self.numeric_name(to)), [value])
    }

    /// An address goes by way of a `ulong`.
    fn reinterpretation(&mut self, id: Id, op: Op) -> Expression {
        const ADDRESS: Numeric = scalar(Scalar::U64);
        let operand = self.operand(id, 0);
        let [from, to] = [operand, id].map(|value| self.numeric(self.type_of(value)));
        let mut value = self.value(operand);
        match (from, to) {
            (Some(from), Some(to)) => return self.as_type(value, from, to),
            (None, Some(to)) => {
                self.type_name(self.type_of(operand));
                let address = Expression::call("reinterpret_cast<ulong>", [value]);
                return if op == Op::Bitcast {
                    self.as_type(address, ADDRESS, to)
                } else {
                    self.convert(address, ADDRESS, to)
                };
            }
            (Some(from), None) if op == Op::Bitcast => value = self.as_type(value, from, ADDRESS),
            (Some(from), None) => {
                value = self.convert(value, from, with_sign(from, false));
                value = self.convert(value, with_sign(from, false), ADDRESS);
            }
            (None, None) => {}
        }
        Expression::call(format!("reinterpret_cast<{}>", self.type_name(self.type_of(id))), [value])
    }

    /// What is too small for a normal half becomes zero.
    fn quantize(&mut self, id: Id) -> Expression {
        let ty = self.numeric_of(id);
        let (name, half) = (self.numeric_name(ty), self.numeric_name(vector(Scalar::F16, ty.shape.rows())));
        let body = format!(
            "{name} rounded = {name}({half}(x));\nreturn select(rounded, rounded * 0.0, abs(rounded) < {name}(0x1p-14));"
        );
        Expression::call(self.particular_helper("quantize", &name, &format!("{name} x"), &body), [self.argument(id, 0)])
    }
}
