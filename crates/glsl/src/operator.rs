//! Operators (GLSL 4.60 §5.7 to §5.10).

use chiaro_base::Span;
use chiaro_hir::{
    BinaryOp, Contents, ExpressionId, ExpressionKind, LogicalOp, Numeric, Precision, Scalar, Shape, Type, TypeId,
    UnaryOp,
};
use chiaro_preprocess::TokenKind;

use crate::availability::{Availability, extension, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;

const FULL_INTEGERS: Availability = since(130, 300);
const ARRAY_VALUES: Availability = since(120, 300);

/// An operator as it was written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operator {
    pub token: TokenKind,
    pub span: Span,
}

impl Operator {
    fn text(self) -> &'static str {
        self.token.punctuation().unwrap_or_default()
    }

    /// The operation of a binary operator or of a compound assignment.
    fn operation(self) -> Option<BinaryOp> {
        use TokenKind::*;
        Some(match self.token {
            Plus | PlusEqual | PlusPlus => BinaryOp::Add,
            Minus | MinusEqual | MinusMinus => BinaryOp::Subtract,
            Star | StarEqual => BinaryOp::Multiply,
            Slash | SlashEqual => BinaryOp::Divide,
            Percent | PercentEqual => BinaryOp::Modulo,
            ShiftLeft | ShiftLeftEqual => BinaryOp::ShiftLeft,
            ShiftRight | ShiftRightEqual => BinaryOp::ShiftRight,
            Ampersand | AmpersandEqual => BinaryOp::And,
            Bar | BarEqual => BinaryOp::Or,
            Caret | CaretEqual | CaretCaret => BinaryOp::Xor,
            Less => BinaryOp::Less,
            LessEqual => BinaryOp::LessEqual,
            Greater => BinaryOp::Greater,
            GreaterEqual => BinaryOp::GreaterEqual,
            EqualEqual => BinaryOp::Equal,
            BangEqual => BinaryOp::NotEqual,
            _ => return None,
        })
    }
}

/// A binary operation whose operands have been converted.
struct Typed {
    op: BinaryOp,
    left: ExpressionId,
    right: ExpressionId,
    ty: TypeId,
}

/// The floats other than IEEE 754's can be converted and stored, but have no operators.
fn is_arithmetic(scalar: Scalar) -> bool {
    scalar != Scalar::Bool && scalar.encoding().is_none()
}

/// The shape of a component-wise operation, in which a scalar stands for all components.
fn broadcast(left: Shape, right: Shape) -> Option<Shape> {
    if left == Shape::Scalar { Some(right) } else { (right == Shape::Scalar || left == right).then_some(left) }
}

fn product_shape(left: Shape, right: Shape) -> Option<Shape> {
    match (left, right) {
        (Shape::Vector(size), Shape::Matrix { columns, rows }) => (size == rows).then_some(Shape::Vector(columns)),
        (Shape::Matrix { columns, rows }, Shape::Vector(size)) => (size == columns).then_some(Shape::Vector(rows)),
        _ => (left.columns() == right.rows()).then_some(Shape::Matrix { columns: right.columns(), rows: left.rows() }),
    }
}

impl Checker<'_> {
    pub fn prefix(&mut self, operator: Operator, operand: ExpressionId) -> ExpressionId {
        let span = operator.span.to(self.span_of(operand));
        if matches!(operator.token, TokenKind::PlusPlus | TokenKind::MinusMinus) {
            return self.increment(operator, operand, false, span);
        }
        let ty = self.read(operand);
        let scalar = self.module.types.component(ty);
        let (op, fits) = match operator.token {
            TokenKind::Bang => (Some(UnaryOp::Not), ty == TypeId::BOOL),
            TokenKind::Tilde => (Some(UnaryOp::Complement), self.vector_component(ty).is_some_and(Scalar::is_integer)),
            token => ((token == TokenKind::Minus).then_some(UnaryOp::Negate), scalar.is_some_and(is_arithmetic)),
        };
        if !fits {
            return self.reject_operands(operator, &[operand], span);
        }
        if op == Some(UnaryOp::Complement) {
            self.require(&FULL_INTEGERS, operator.span, "`~`");
        }
        self.require_arithmetic(ty, span, "arithmetic");
        match op {
            Some(op) => self.push(ExpressionKind::Unary { op, operand }, ty, self.module[operand].precision, span),
            None => operand,
        }
    }

    pub fn increment(&mut self, operator: Operator, target: ExpressionId, postfix: bool, span: Span) -> ExpressionId {
        let ty = self.read(target);
        let Some(op) = operator.operation().filter(|_| self.vector_component(ty).is_some_and(is_arithmetic)) else {
            return self.reject_operands(operator, &[target], span);
        };
        self.require_arithmetic(ty, span, "arithmetic");
        self.write(target);
        self.push_unfolded(ExpressionKind::Increment { op, target, postfix }, ty, self.module[target].precision, span)
    }

    pub fn binary(&mut self, operator: Operator, left: ExpressionId, right: ExpressionId) -> ExpressionId {
        let span = self.span_of(left).to(self.span_of(right));
        if operator.token == TokenKind::Comma {
            let (ty, precision) = (self.type_of(right), self.module[right].precision);
            return self.push_unfolded(ExpressionKind::Comma { left, right }, ty, precision, span);
        }
        let are_booleans = [self.read(left), self.read(right)] == [TypeId::BOOL; 2];
        let kind = match operator.token {
            TokenKind::AndAnd if are_booleans => ExpressionKind::Logical { op: LogicalOp::And, left, right },
            TokenKind::OrOr if are_booleans => ExpressionKind::Logical { op: LogicalOp::Or, left, right },
            TokenKind::CaretCaret if are_booleans => ExpressionKind::Binary { op: BinaryOp::Xor, left, right },
            TokenKind::AndAnd | TokenKind::OrOr | TokenKind::CaretCaret => {
                return self.reject_operands(operator, &[left, right], span);
            }
            _ => {
                let Some(Typed { op, left, right, ty }) = self.type_binary(operator, left, right) else {
                    return self.reject_operands(operator, &[left, right], span);
                };
                let deciding = if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) { left } else { right };
                let precision = self.precision_for(ty, self.highest_precision(&[left, deciding]));
                return self.push(ExpressionKind::Binary { op, left, right }, ty, precision, span);
            }
        };
        self.push(kind, TypeId::BOOL, Precision::None, span)
    }

    pub fn assign(&mut self, operator: Operator, target: ExpressionId, value: ExpressionId) -> ExpressionId {
        let (ty, span) = (self.type_of(target), self.span_of(target).to(self.span_of(value)));
        self.read(value);
        self.write(target);
        let (op, value) = if operator.token == TokenKind::Equal {
            self.check_whole_value(ty, span, "assigned");
            if ty.as_numeric().is_none() {
                self.require_arithmetic(ty, span, "the assignment of a whole struct or array");
            }
            (None, self.coerce(value, ty, "the assigned value"))
        } else {
            self.check_mesh_read(target);
            // This reads the target, but glslang lets it be `writeonly`, and real shaders rely on that.
            match self.type_binary(operator, target, value) {
                Some(typed) if typed.left == target && typed.ty == ty => (Some(typed.op), typed.right),
                _ => return self.reject_operands(operator, &[target, value], span),
            }
        };
        // The store stands at its operator, and `span_of` adds the target again.
        let stored = operator.span.to(self.span_of(value));
        self.push_unfolded(ExpressionKind::Assign { op, target, value }, ty, self.module[target].precision, stored)
    }

    pub fn conditional(
        &mut self,
        condition: ExpressionId,
        mut accept: ExpressionId,
        mut reject: ExpressionId,
    ) -> ExpressionId {
        let span = self.span_of(condition).to(self.span_of(reject));
        let (first, second) = (self.read(accept), self.read(reject));
        if first == TypeId::ERROR || second == TypeId::ERROR || self.type_of(condition) != TypeId::BOOL {
            return self.poison(span);
        }
        let Some(ty) = self.common_type(first, second) else {
            let message = format!(
                "the two sides of `?:` are `{}` and `{}`, which have no common type",
                self.type_name(first),
                self.type_name(second)
            );
            return self.reject(Code::Operands, span, message);
        };
        if self.module.types.contents(ty).contains(Contents::HANDLE) && !self.language.is_enabled(ARB_bindless_texture)
        {
            return self.reject(
                Code::Opaque,
                span,
                format!("`?:` cannot choose between values of `{}`", self.type_name(ty)),
            );
        }
        self.check_whole_value(ty, span, "chosen by `?:`");
        (accept, reject) = (self.coerce(accept, ty, "this side"), self.coerce(reject, ty, "this side"));
        self.push(
            ExpressionKind::Conditional { condition, accept, reject },
            ty,
            self.highest_precision(&[accept, reject]),
            span,
        )
    }

    /// Checks the condition of an `if`, a loop or `?:`.
    pub fn condition(&mut self, condition: ExpressionId) -> ExpressionId {
        self.read(condition);
        self.coerce(condition, TypeId::BOOL, "a condition")
    }

    /// The scalar of a numeric type or a long vector.
    fn vector_component(&self, ty: TypeId) -> Option<Scalar> {
        self.module.types.component(ty).filter(|_| !matches!(self.module.types.get(ty), Type::CooperativeMatrix(_)))
    }

    fn common_type(&self, left: TypeId, right: TypeId) -> Option<TypeId> {
        if self.converts(right, left) { Some(left) } else { self.converts(left, right).then_some(right) }
    }

    /// Checks that an array or struct can be handled as one value.
    #[inline]
    pub fn check_whole_value(&mut self, ty: TypeId, span: Span, how: &str) {
        if ty.as_numeric().is_some() {
            return;
        }
        let contents = self.module.types.contents(ty);
        if contents.contains(Contents::UNSIZED_ARRAY) {
            self.error(Code::Array, span, format!("an array without a size cannot be {how}"));
        } else if contents.contains(Contents::ARRAY) {
            self.require(&ARRAY_VALUES, span, format_args!("an array that is {how} whole"));
        }
    }

    fn type_binary(&mut self, operator: Operator, left: ExpressionId, right: ExpressionId) -> Option<Typed> {
        let op = operator.operation()?;
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        let typed = match (left_type.as_numeric(), right_type.as_numeric()) {
            (Some(left_type), Some(right_type)) => self.type_numeric(op, (left, left_type), (right, right_type))?,
            _ if self.is_long_vector(left) || self.is_long_vector(right) => self.type_long(op, left, right)?,
            _ if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) => self.type_equality(op, left, right)?,
            _ => {
                self.type_cooperative(op, left, right).or_else(|| self.type_address(op, left, right, operator.span))?
            }
        };
        if matches!(
            op,
            BinaryOp::Modulo
                | BinaryOp::ShiftLeft
                | BinaryOp::ShiftRight
                | BinaryOp::And
                | BinaryOp::Or
                | BinaryOp::Xor
        ) {
            self.require(&FULL_INTEGERS, operator.span, format_args!("`{}`", operator.text()));
        }
        for operand in [left, right] {
            self.require_arithmetic(self.type_of(operand), self.span_of(operand), "arithmetic");
        }
        Some(typed)
    }

    fn type_numeric(
        &mut self,
        mut op: BinaryOp,
        left: (ExpressionId, Numeric),
        right: (ExpressionId, Numeric),
    ) -> Option<Typed> {
        use BinaryOp::*;
        let ((left, first), (right, second)) = (left, right);
        if matches!(op, ShiftLeft | ShiftRight) {
            let fits = first.scalar.is_integer()
                && second.scalar.is_integer()
                && broadcast(first.shape, second.shape) == Some(first.shape);
            return fits.then_some(Typed { op, left, right, ty: first.into() });
        }
        let scalar = self.language.common_scalar(first.scalar, second.scalar)?;
        let has_scalar = first.shape == Shape::Scalar || second.shape == Shape::Scalar;
        let ty = match op {
            Equal | NotEqual => (first.shape == second.shape && scalar.encoding().is_none()).then_some(TypeId::BOOL)?,
            _ if !is_arithmetic(scalar) => return None,
            Less | LessEqual | Greater | GreaterEqual => {
                (first.shape == second.shape && has_scalar).then_some(TypeId::BOOL)?
            }
            Modulo | And | Or | Xor if !scalar.is_integer() => return None,
            Multiply if !has_scalar && (first.shape.is_matrix() || second.shape.is_matrix()) => {
                op = Product;
                TypeId::numeric(scalar, product_shape(first.shape, second.shape)?)
            }
            _ => TypeId::numeric(scalar, broadcast(first.shape, second.shape)?),
        };
        Some(Typed { op, left: self.convert(left, scalar), right: self.convert(right, scalar), ty })
    }

    fn type_long(&mut self, op: BinaryOp, left: ExpressionId, mut right: ExpressionId) -> Option<Typed> {
        let types = [left, right].map(|operand| self.type_of(operand));
        let stand_in = self.stand_in(&types)?;
        let [first, second] =
            types.map(|ty| self.shortened(ty, stand_in).as_numeric().filter(|it| !it.shape.is_matrix()));
        let (first, second) = (first?, second?);
        let converts_vector = first.shape == second.shape && first.scalar != second.scalar;
        if stand_in.vector.cooperative && (converts_vector || matches!(op, BinaryOp::Equal | BinaryOp::NotEqual)) {
            return None;
        }
        // A count that is spread over the vector gets the vector's own type.
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) && second.shape == Shape::Scalar {
            right = self.convert(right, first.scalar);
        }
        let typed = self.type_numeric(op, (left, first), (right, second))?;
        Some(Typed { ty: self.lengthened(typed.ty, stand_in), ..typed })
    }

    fn type_equality(&mut self, op: BinaryOp, left: ExpressionId, right: ExpressionId) -> Option<Typed> {
        let ty = self.type_of(left);
        let incomparable = Contents::HANDLE | Contents::REFERENCE | Contents::COOPERATIVE | Contents::SPECIALIZED_ARRAY;
        let is_aggregate = matches!(self.module.types.get(ty), Type::Array { .. } | Type::Struct(_));
        if ty != self.type_of(right) || !is_aggregate || self.module.types.contents(ty).intersects(incomparable) {
            return None;
        }
        self.check_whole_value(ty, self.span_of(left), "compared");
        Some(Typed { op, left, right, ty: TypeId::BOOL })
    }

    /// GL_KHR_cooperative_matrix: arithmetic between matrices of one type, and scaling.
    fn type_cooperative(&mut self, op: BinaryOp, left: ExpressionId, right: ExpressionId) -> Option<Typed> {
        let types = [left, right].map(|operand| self.type_of(operand));
        let side = types.iter().position(|&ty| matches!(self.module.types.get(ty), Type::CooperativeMatrix(_)))?;
        let (ty, component) = (types[side], self.module.types.component(types[side])?);
        let fits = match types[1 - side].as_scalar() {
            Some(factor) => op == BinaryOp::Multiply && self.language.converts(factor, component),
            None => {
                types[0] == types[1]
                    && matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide)
            }
        };
        (fits && is_arithmetic(component)).then(|| Typed {
            op,
            left: self.convert(left, component),
            right: self.convert(right, component),
            ty,
        })
    }

    /// GL_EXT_buffer_reference2: a reference moves by whole blocks, and two references differ by a count of them.
    fn type_address(&mut self, op: BinaryOp, left: ExpressionId, right: ExpressionId, span: Span) -> Option<Typed> {
        let is_integer = |operand| self.type_of(operand).as_scalar().is_some_and(Scalar::is_integer);
        let (reference, other) = if op == BinaryOp::Add && is_integer(left) { (right, left) } else { (left, right) };
        let ty = self.type_of(reference);
        let Type::Reference(block) = self.module.types.get(ty) else { return None };
        let is_difference = op == BinaryOp::Subtract && self.type_of(other) == ty;
        if !(is_difference || is_integer(other) && matches!(op, BinaryOp::Add | BinaryOp::Subtract)) {
            return None;
        }
        self.require(const { &extension(&[EXT_buffer_reference2]) }, span, "arithmetic on a reference");
        let stride = self.reference_stride(block, span);
        let scalar = if is_difference { Scalar::I64 } else { Scalar::U64 };
        let (wide, stride) = (TypeId::scalar(scalar), self.module.constants.scalar(scalar, stride));
        let stride = self.constant(stride, span);
        if is_difference {
            let [left, right] = [left, right].map(|operand| {
                let address = self.push_unfolded(
                    ExpressionKind::Convert(operand),
                    TypeId::scalar(Scalar::U64),
                    Precision::None,
                    span,
                );
                self.convert(address, scalar)
            });
            let bytes = self.push_unfolded(ExpressionKind::Binary { op, left, right }, wide, Precision::None, span);
            return Some(Typed { op: BinaryOp::Divide, left: bytes, right: stride, ty: wide });
        }
        let count = self.convert(other, scalar);
        let bytes = self.push(
            ExpressionKind::Binary { op: BinaryOp::Multiply, left: count, right: stride },
            wide,
            Precision::None,
            span,
        );
        Some(Typed { op, left: reference, right: bytes, ty })
    }

    #[cold]
    fn reject_operands(&mut self, operator: Operator, operands: &[ExpressionId], span: Span) -> ExpressionId {
        if operands.iter().any(|&operand| self.is_error(operand)) {
            return self.poison(span);
        }
        let types: Vec<_> =
            operands.iter().map(|&operand| format!("`{}`", self.type_name(self.type_of(operand)))).collect();
        let message = format!("`{}` cannot be applied to {}", operator.text(), types.join(" and "));
        let reported = self.error(Code::Operands, operator.span, message);
        self.error_expression(reported, span)
    }
}
