//! Unary, binary and conditional operators.

use chiaro_hir::{BinaryOp, ExpressionKind as Kind, LogicalOp, UnaryOp};
use chiaro_preprocess::TokenKind::{self, *};
use chiaro_spirv::Op;

use crate::build::{Input, Setup, Values};
use crate::checker::Checker;
use crate::place::{Access, Value};
use crate::types::{Base, Number, Shape, Type};
use crate::{Checked, Code};

/// Also of a compound assignment.
fn operation(operator: TokenKind) -> BinaryOp {
    match operator {
        Plus | PlusEqual | PlusPlus => BinaryOp::Add,
        Minus | MinusEqual | MinusMinus => BinaryOp::Subtract,
        Star | StarEqual => BinaryOp::Multiply,
        Slash | SlashEqual => BinaryOp::Divide,
        Percent | PercentEqual => BinaryOp::Remainder,
        ShiftLeft | ShiftLeftEqual => BinaryOp::ShiftLeft,
        ShiftRight | ShiftRightEqual => BinaryOp::ShiftRight,
        Ampersand | AmpersandEqual | AndAnd => BinaryOp::And,
        Bar | BarEqual | OrOr => BinaryOp::Or,
        Caret | CaretEqual => BinaryOp::Xor,
        Less => BinaryOp::Less,
        LessEqual => BinaryOp::LessEqual,
        Greater => BinaryOp::Greater,
        GreaterEqual => BinaryOp::GreaterEqual,
        EqualEqual => BinaryOp::Equal,
        _ => BinaryOp::NotEqual,
    }
}

/// The shape that two operands are brought to: a scalar spreads, and otherwise the larger is cut.
pub fn common_shape(left: Shape, right: Shape) -> Option<Shape> {
    match (left, right) {
        (Shape::Scalar, _) => Some(right),
        _ if right.count() == 1 => Some(left),
        _ if left.count() == 1 => Some(right),
        (Shape::Matrix(a, b), Shape::Matrix(c, d)) => [(a <= c && b <= d, left), (c <= a && d <= b, right)]
            .into_iter()
            .find_map(|(fits, shape)| fits.then_some(shape)),
        _ if left.count() == right.count() => Some(left),
        _ if left.as_grid().or(right.as_grid()).is_some() => None,
        _ => Some(if left.count() < right.count() { left } else { right }),
    }
}

/// The usual arithmetic conversions.
pub fn common_base(left: Base, right: Base) -> Base {
    match (left.min(right), left.max(right)) {
        (Base::Bool, Base::LiteralInt) => Base::Int,
        (lower, Base::LiteralFloat) if !lower.is_literal() => Base::Float,
        (_, higher) => higher,
    }
}

impl Checker<'_> {
    fn overloaded(&mut self, operator: TokenKind, operands: &[Value]) -> Checked<Value> {
        self.call_operator(&format!("operator{}", operator.punctuation().unwrap_or_default()), operands)
    }

    pub fn unary(&mut self, operator: TokenKind, operand: Value) -> Checked<Value> {
        if let Type::Record(_) = operand.ty {
            return self.overloaded(operator, &[operand]);
        }
        let operand = if self.constant_of(operand).is_some() { operand } else { self.concrete(operand)? };
        let number = self.number_of(operand)?;
        let (op, base) = match operator {
            Bang => (UnaryOp::Not, Base::Bool),
            Tilde if number.base.is_float() => return self.needs_integers(operator, operand.ty),
            _ => (
                if operator == Tilde { UnaryOp::Complement } else { UnaryOp::Negate },
                if number.base == Base::Bool { Base::Int } else { number.base },
            ),
        };
        let operand = self.cast(operand, number.with(base))?;
        if operator == Plus {
            return Ok(Value::temporary(operand.expression, operand.ty));
        }
        Ok(self.value(Kind::Unary { op, operand: operand.expression }, operand.ty))
    }

    fn needs_integers<T>(&mut self, operator: TokenKind, ty: Type) -> Checked<T> {
        self.fail(
            Code::Operands,
            format!("`{}` needs integers, not `{}`", operator.punctuation().unwrap_or_default(), self.spell(ty)),
        )
    }

    pub fn increment(&mut self, operator: TokenKind, target: Value, postfix: bool) -> Checked<Value> {
        if let Type::Record(_) = target.ty {
            let marker = self.integer_constant(Base::Int, 0);
            return self.overloaded(operator, &[target, marker][..1 + usize::from(postfix)]);
        }
        let Some(number) = target.ty.as_number().filter(|number| number.base != Base::Bool) else {
            return self
                .fail(Code::Operands, format!("`{}` cannot be incremented or decremented", self.spell(target.ty)));
        };
        self.require_writable(target)?;
        self.effects += 1;
        if target.access == Access::Writable {
            return Ok(
                self.value(Kind::Increment { op: operation(operator), target: target.expression, postfix }, target.ty)
            );
        }
        let mut setup = Setup::new();
        let target = self.pin(target, &mut setup)?;
        self.require_readable(target)?;
        let (old, one) = (self.copy(target, &mut setup), self.filled(number, 1.0));
        let new = self.arithmetic(operation(operator), old, one, target.ty);
        let new = self.copy(new, &mut setup);
        self.store(target, new, &mut setup)?;
        Ok(self.after(&setup, if postfix { old } else { new }))
    }

    pub fn binary(&mut self, operator: TokenKind, left: Value, right: Value) -> Checked<Value> {
        match operator {
            Comma => {
                let right = self.concrete(right)?;
                let right = self.cast(right, right.ty)?;
                return Ok(self.after(&[left.expression], right));
            }
            _ if matches!(left.ty, Type::Record(_)) || matches!(right.ty, Type::Record(_)) => {
                return self.overloaded(operator, &[left, right]);
            }
            AndAnd | OrOr if self.options.version >= 2021 => return self.short_circuit(operator, left, right),
            _ => {}
        }
        let enumeration = Some(left.ty).filter(|&ty| ty == right.ty && matches!(ty, Type::Enumeration(_)));
        let (left, right, ty) = self.operands(operator, left, right)?;
        let ty = enumeration.filter(|_| ty != Type::BOOL).unwrap_or(ty);
        Ok(self.arithmetic(operation(operator), left, right, ty))
    }

    fn short_circuit(&mut self, operator: TokenKind, left: Value, right: Value) -> Checked<Value> {
        if self.number_of(left)?.shape.count() > 1 || self.number_of(right)?.shape.count() > 1 {
            let (spelling, function) = if operator == AndAnd { ("&&", "and") } else { ("||", "or") };
            return self.fail(Code::Operands, format!("since HLSL 2021, `{spelling}` needs scalars: use `{function}`"));
        }
        let (left, right) = (self.cast(left, Type::BOOL)?.expression, self.cast(right, Type::BOOL)?.expression);
        Ok(self.value(
            Kind::Logical { op: if operator == AndAnd { LogicalOp::And } else { LogicalOp::Or }, left, right },
            Type::BOOL,
        ))
    }

    /// The operands as the tree wants them, and the type of the result.
    fn operands(&mut self, operator: TokenKind, mut left: Value, mut right: Value) -> Checked<(Value, Value, Type)> {
        use BinaryOp as Binary;
        let (op, mut first, mut second) = (operation(operator), self.number_of(left)?, self.number_of(right)?);
        let is_shift = matches!(op, Binary::ShiftLeft | Binary::ShiftRight);
        // As in DXC, a literal takes the type of an unsigned count.
        let takes_count_type = is_shift && (first.base, second.base) == (Base::LiteralInt, Base::Uint);
        if takes_count_type && self.concrete_base(left, first.base) != Base::Int64 {
            (left, first.base) = (self.with_base(left, Base::Uint)?, Base::Uint);
        }
        let is_literal = first.base.is_literal() && (is_shift || second.base.is_literal());
        if is_literal && self.constant_of(left).and(self.constant_of(right)).is_none() {
            (left, right) = (self.concrete(left)?, self.concrete(right)?);
            (first, second) = (self.number_of(left)?, self.number_of(right)?);
        }
        let Some(shape) = common_shape(first.shape, second.shape) else {
            return self.fail(
                Code::Operands,
                format!("`{}` and `{}` have no shape in common", self.spell(left.ty), self.spell(right.ty)),
            );
        };
        let is_bitwise = is_shift || matches!(op, Binary::And | Binary::Or | Binary::Xor);
        let is_equality = matches!(op, Binary::Equal | Binary::NotEqual);
        let common =
            common_base(self.operand_base(left, first.base, &[right]), self.operand_base(right, second.base, &[left]));
        let base = match if is_shift { first.base } else { common } {
            _ if matches!(operator, AndAnd | OrOr) => Base::Bool,
            _ if is_bitwise && (first.base.is_float() || second.base.is_float()) => {
                return self.needs_integers(operator, if first.base.is_float() { left.ty } else { right.ty });
            }
            Base::Bool if !is_equality => Base::Int,
            base => base,
        };
        let mut convert = |value: Value, own: Number| {
            let value =
                if matches!(value.ty, Type::Enumeration(_)) { Value { ty: Type::Number(own), ..value } } else { value };
            self.convert(value, Type::new(base, if own.shape.count() == 1 { Shape::Scalar } else { shape }))
        };
        (left, right) = (convert(left, first)?, convert(right, second)?);
        if is_shift {
            // Only the low bits of the count matter, where SPIR-V would leave the result undefined.
            right = self.with_constant(Binary::And, right, (base.scalar().bits() - 1).into());
        }
        let compares =
            is_equality || matches!(op, Binary::Less | Binary::LessEqual | Binary::Greater | Binary::GreaterEqual);
        Ok((left, right, Type::new(if compares { Base::Bool } else { base }, shape)))
    }

    pub fn assignment(&mut self, operator: TokenKind, target: Value, value: Value) -> Checked<Value> {
        if operator != Equal && matches!(target.ty, Type::Record(_)) {
            return self.overloaded(operator, &[target, value]);
        }
        self.require_writable(target)?;
        if self.holds(target.ty).contains(crate::types::Holds::STATE) {
            return self.unsupported("assigning ray queries and streams");
        }
        if operator == Equal {
            let value = self.convert(value, target.ty)?;
            return self.assign(target, value);
        }
        let (left, right, ty) = self.operands(operator, target, value)?;
        self.effects += 1;
        if target.access == Access::Writable && ty == target.ty && left.expression == target.expression {
            let kind =
                Kind::Assign { op: Some(operation(operator)), target: target.expression, value: right.expression };
            return Ok(self.value(kind, ty));
        }
        let mut setup = Setup::new();
        let (right, target) = (self.snapshot(right, &mut setup), self.pin(target, &mut setup)?);
        let left = self.cast(target, left.ty)?;
        let result = self.arithmetic(operation(operator), left, right, ty);
        let result = if matches!(target.ty, Type::Enumeration(_)) {
            self.cast(result, target.ty)?
        } else {
            self.convert(result, target.ty)?
        };
        let result = self.copy(result, &mut setup);
        self.store(target, result, &mut setup)?;
        Ok(self.after(&setup, result))
    }

    pub fn conditional(&mut self, condition: Value, accept: Value, reject: Value) -> Checked<Value> {
        let is_scalar = self.as_arithmetic(condition.ty).is_none_or(|number| number.shape.count() == 1);
        if !is_scalar && self.options.version >= 2021 {
            return self.fail_at(
                Code::Operands,
                self.span_of(condition),
                "since HLSL 2021, `?:` needs a scalar condition: use `select`",
            );
        }
        let are_constant = self.constant_of(accept).and(self.constant_of(reject)).is_some();
        if !is_scalar || self.options.version < 2021 && !are_constant && accept.ty.as_number().is_some() {
            return self.selection(condition, accept, reject);
        }
        let ty = match (accept.ty.as_number(), reject.ty.as_number()) {
            _ if accept.ty == reject.ty => accept.ty,
            (None, None) => {
                if self.cost(reject.ty, accept.ty).is_some() {
                    accept.ty
                } else {
                    reject.ty
                }
            }
            _ => Type::Number(self.common_number(&[accept, reject])?),
        };
        let condition = self.condition(condition)?.expression;
        let (accept, reject) = (self.convert(accept, ty)?, self.convert(reject, ty)?);
        match self.module.integer_of(condition) {
            Some(known) => Ok(Value::temporary(if known != 0 { accept.expression } else { reject.expression }, ty)),
            None => {
                Ok(self
                    .value(Kind::Conditional { condition, accept: accept.expression, reject: reject.expression }, ty))
            }
        }
    }

    /// The type that all of `values`, of which there is at least one, can be brought to.
    pub fn common_number(&mut self, values: &[Value]) -> Checked<Number> {
        let mut common = self.number_of(values[0])?;
        common.base = self.operand_base(values[0], common.base, values);
        for &value in &values[1..] {
            let own = self.number_of(value)?;
            let Some(shape) = common_shape(common.shape, own.shape) else {
                let (first, second) = (self.spell(Type::Number(common)), self.spell(value.ty));
                return self.fail(Code::Operands, format!("`{first}` and `{second}` have no shape in common"));
            };
            common = Number { base: common_base(common.base, self.operand_base(value, own.base, values)), shape };
        }
        Ok(common)
    }

    /// Chooses component by component, with all operands evaluated.
    pub fn selection(&mut self, condition: Value, accept: Value, reject: Value) -> Checked<Value> {
        let mut number = self.common_number(&[accept, reject])?;
        number.shape = self.common_number(&[condition, accept, reject])?.shape;
        number.base = self.concrete_base(accept, number.base).max(self.concrete_base(reject, number.base));
        let ty = Type::Number(number);
        let operands =
            [self.convert(condition, number.with(Base::Bool))?, self.convert(accept, ty)?, self.convert(reject, ty)?];
        self.by_rows(&operands, number, |this, operands, ty| {
            Ok(this.core(Op::Select, ty, &operands.iter().copied().map(Input::from).collect::<Vec<_>>()))
        })
    }

    /// Has `apply` make `result` from `operands`, or each row of it from their rows if it is a matrix.
    pub fn by_rows(
        &mut self,
        operands: &[Value],
        result: Number,
        mut apply: impl FnMut(&mut Self, &[Value], Type) -> Checked<Value>,
    ) -> Checked<Value> {
        let Some((rows, columns)) = result.shape.as_grid() else { return apply(self, operands, Type::Number(result)) };
        let (mut setup, mut results) = (Setup::new(), Values::new());
        let operands: Values = operands.iter().map(|&operand| self.share(operand, &mut setup)).collect();
        for row in 0..rows {
            let row_of = |&operand: &Value| match operand.ty.as_number().filter(|number| number.shape == result.shape) {
                Some(number) => self.element_at(operand, row.into(), Type::vector(number.base, columns)),
                None => operand,
            };
            let operands: Values = operands.iter().map(row_of).collect();
            results.push(apply(self, &operands, Type::vector(result.base, columns))?);
        }
        let matrix = self.gather(&results, result);
        Ok(self.after(&setup, matrix))
    }
}
