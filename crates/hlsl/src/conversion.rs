//! Implicit conversions and casts (HLSL specification, "Standard Conversions").

use chiaro_hir::{Constructor, ExpressionKind as Kind};
use smallvec::SmallVec;

use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::object::{self, Object};
use crate::place::{Access, Value};
use crate::types::{Base, Holds, Number, Shape, Type};
use crate::{Checked, Code};

/// How poor a match a conversion is. The costs of a call's arguments add up, and each kind outweighs those before it.
pub type Cost = u64;

const RESHAPE: Cost = 1 << 10;
const SPLAT: Cost = 1 << 16;
const PROMOTION: Cost = 1 << 22;
const SIGN_CHANGE: Cost = 1 << 28;
const CONVERSION: Cost = 1 << 34;
const INTEGER_TO_FLOAT: Cost = 1 << 40;
const TRUNCATION: Cost = 1 << 48;

/// The kinds are those by which DXC chooses. What is added to them settles calls that DXC finds ambiguous.
fn base_cost(from: Base, to: Base) -> Cost {
    let (source, target) = (from.scalar(), to.scalar());
    let width = |base: Base| if base.is_relaxed() { 15 } else { base.scalar().bits() - u32::from(base == Base::Half) };
    let distance = Cost::from(width(to).abs_diff(if from == Base::Bool { 32 } else { width(from) }));
    let loses_sign = from.is_integer() && to.is_integer() && source.is_signed() && !target.is_signed();
    match (from, to) {
        _ if from == to => 0,
        (Base::LiteralInt, Base::Int) | (Base::LiteralFloat, Base::Float) => 1,
        (Base::LiteralInt, Base::Uint) => 2,
        (Base::LiteralInt, _) if to.is_integer() => 3 + Cost::from(loses_sign),
        (Base::LiteralFloat, _) if to.is_float() => 3,
        (Base::LiteralInt, _) if to.is_float() => INTEGER_TO_FLOAT + Cost::from(to != Base::Float),
        (Base::LiteralInt | Base::LiteralFloat, _) => CONVERSION + Cost::from(to != Base::Int),
        (Base::Bool, _) => CONVERSION + distance + 64 * Cost::from(to.is_float()),
        (_, Base::Bool) => CONVERSION + 128,
        _ if from.is_integer() && to.is_float() => {
            INTEGER_TO_FLOAT + distance + PROMOTION * Cost::from(to == Base::Half)
        }
        _ if from.is_float() && to.is_integer() => CONVERSION + 64 + distance,
        _ if width(to) < width(from) => CONVERSION + distance + RESHAPE * Cost::from(loses_sign),
        _ if source.kind() == target.kind() => PROMOTION + distance,
        _ if loses_sign && width(to) > width(from) => PROMOTION + 64 + distance,
        _ => SIGN_CHANGE + distance,
    }
}

fn shape_cost(from: Shape, to: Shape) -> Option<Cost> {
    let dropped = || TRUNCATION + Cost::from(from.count() - to.count()) * RESHAPE;
    match (from, to) {
        _ if from == to => Some(0),
        _ if from.count() == 1 => Some(if to.count() == 1 { RESHAPE } else { SPLAT }),
        _ if to.count() == 1 => Some(dropped()),
        (Shape::Matrix(rows, columns), Shape::Matrix(fewer_rows, fewer_columns)) => {
            (fewer_rows <= rows && fewer_columns <= columns).then(dropped)
        }
        _ if from.count() == to.count() => Some(RESHAPE),
        _ => (from.as_grid().or(to.as_grid()).is_none() && to.count() < from.count()).then(dropped),
    }
}

impl Checker<'_> {
    /// `None` if there is no implicit conversion.
    pub fn cost(&self, from: Type, to: Type) -> Option<Cost> {
        match (from, to) {
            _ if from == to => Some(0),
            (Type::Number(from), Type::Number(to)) => {
                Some(shape_cost(from.shape, to.shape)? + base_cost(from.base, to.base))
            }
            (Type::Enumeration(id), Type::Number(_)) if !self.enumerations[id].is_scoped => {
                Some(PROMOTION + self.cost(Type::scalar(self.enumerations[id].base), to)?)
            }
            (Type::Record(derived), Type::Record(base)) if let Some(path) = self.path_to_base(derived, base) => {
                Some(CONVERSION + path.len() as Cost)
            }
            (Type::Object(id), _)
                if matches!(self.objects[id].kind, object::Kind::Constants { .. }) && matches!(to, Type::Record(_)) =>
            {
                Some(RESHAPE + self.cost(self.objects[id].element, to)?)
            }
            _ if self.is_same_resource(from, to) || self.is_descriptor_of(from, to) => Some(0),
            _ if self.is_same_pointer(from, to) => Some(RESHAPE),
            _ => (self.options.version < 2021 && self.has_same_leaves(from, to)).then_some(TRUNCATION),
        }
    }

    /// Whether the source spells two resource types alike.
    pub fn is_same_resource(&self, first: Type, second: Type) -> bool {
        match (first, second) {
            (Type::Object(first), Type::Object(second)) => {
                let spelt = |id| Object { format: None, is_signed_normal: None, ..self.objects[id] };
                spelt(first) == spelt(second)
            }
            (Type::Array(first) | Type::Bindings(first), Type::Array(second) | Type::Bindings(second)) => {
                let (first, second) = (self.arrays[first], self.arrays[second]);
                (first.length == second.length || second.length.is_none())
                    && self.is_same_resource(first.element, second.element)
            }
            _ => false,
        }
    }

    /// Before HLSL 2021, aggregates of the same scalars convert to one another.
    fn has_same_leaves(&self, from: Type, to: Type) -> bool {
        let is_data = |ty| matches!(ty, Type::Record(_) | Type::Array(_)) && self.holds(ty).contains(Holds::DATA);
        is_data(from)
            && is_data(to)
            && self.leaves(from) == self.leaves(to)
            && !(self.holds(from) | self.holds(to)).contains(Holds::RESOURCES)
    }

    /// Converts implicitly, with a warning if components are dropped.
    #[inline]
    pub fn convert(&mut self, value: Value, to: Type) -> Checked<Value> {
        if value.ty == to && matches!(value.access, Access::Temporary | Access::Writable | Access::Const) {
            return Ok(value);
        }
        let span = self.span_of(value);
        let Some(cost) = self.cost(value.ty, to).filter(|_| value.ty != Type::Void) else {
            let hint = if self.can_cast(value.ty, to) { " without a cast" } else { "" };
            return self.fail_at(
                Code::Conversion,
                span,
                format!("cannot convert `{}` to `{}`{hint}", self.spell(value.ty), self.spell(to)),
            );
        };
        if cost >= TRUNCATION && to.as_number().is_some() && !self.tree.may_truncate.contains(&span.start) {
            self.warn(
                Code::Truncation,
                span,
                format!("`{}` is truncated to `{}`", self.spell(value.ty), self.spell(to)),
            );
        }
        let outer = std::mem::replace(&mut self.span, span);
        let converted = self.cast(value, to);
        self.span = outer;
        converted
    }

    fn can_cast(&self, from: Type, to: Type) -> bool {
        let is_data = |ty| {
            !matches!(ty, Type::Void | Type::String)
                && self.as_object(ty).is_none_or(|object| object.as_array().is_some())
                && !self.holds(ty).intersects(Holds::RESOURCES | Holds::STATE)
        };
        match self.as_arithmetic(from).zip(self.as_arithmetic(to)) {
            Some((from, to)) => shape_cost(from.shape, to.shape).is_some(),
            // As in `(Surface)0`, which leaves its resources unassigned.
            None if self.leaves(from) == 1
                && from.as_number().is_some()
                && matches!(self.innermost(to), Type::Record(_)) =>
            {
                !self.holds(to).contains(Holds::STATE)
            }
            None => is_data(from) && is_data(to) && (self.leaves(from) == 1 || self.leaves(from) >= self.leaves(to)),
        }
    }

    pub fn cast(&mut self, value: Value, to: Type) -> Checked<Value> {
        self.require_readable(value)?;
        match (value.ty, to) {
            _ if value.ty == to => return Ok(self.whole(value)),
            (_, Type::Void) => return Ok(self.effects_of(&[value.expression])),
            (Type::Record(derived), Type::Record(base)) if self.path_to_base(derived, base).is_some() => {
                let part = self.as_base(value, base)?;
                return Ok(self.whole(part));
            }
            (Type::Record(_), _) if let Some(converted) = self.call_conversion(value, to) => return converted,
            _ if let Some(converted) = self.pointer_cast(value, to) => return converted,
            (from, _) if self.is_descriptor_of(from, to) => return self.heap_resource(value, to),
            (from, _) if self.is_same_resource(from, to) => return self.convert_resource(value, to),
            (Type::Object(id), _) if matches!(self.objects[id].kind, object::Kind::Constants { .. }) => {
                let contents = self.contents(value);
                return self.cast(contents, to);
            }
            _ => {}
        }
        if !self.can_cast(value.ty, to) {
            return self
                .fail(Code::Conversion, format!("cannot convert `{}` to `{}`", self.spell(value.ty), self.spell(to)));
        }
        match self.as_arithmetic(value.ty).zip(self.as_arithmetic(to)) {
            Some((from, target)) => {
                Ok(Value { ty: to, ..self.convert_number(Value { ty: Type::Number(from), ..value }, from, target) })
            }
            None => self.flattening_cast(value, to),
        }
    }

    fn convert_number(&mut self, value: Value, from: Number, to: Number) -> Value {
        if to.shape.count() < from.shape.count() {
            let value = self.reshape(value, from, to.shape);
            return self.change_base(value, Number { shape: to.shape, ..from }, to.base);
        }
        let value = self.change_base(value, from, to.base);
        self.reshape(value, Number { base: to.base, ..from }, to.shape)
    }

    fn reshape(&mut self, value: Value, from: Number, shape: Shape) -> Value {
        let to = Number { shape, ..from };
        match (from.shape.as_grid(), shape) {
            _ if from.lowered() == to.lowered() => Value { ty: Type::Number(to), ..value },
            _ if from.shape.count() == 1 => self.construct(Constructor::Splat, &[value], Type::Number(to)),
            (Some(_), _) if shape.as_grid().is_some() => {
                self.construct(Constructor::Resize, &[value], Type::Number(to))
            }
            (Some(_), Shape::Matrix(rows @ 2.., 1)) => {
                let mut setup = Setup::new();
                let matrix = self.share(value, &mut setup);
                let column: Values = (0..rows).map(|row| self.cell(matrix, (row, 0))).collect();
                let column = self.gather(&column, to);
                self.after(&setup, column)
            }
            (None, _) if shape.as_grid().is_none() => {
                Value { ty: Type::Number(to), ..self.leading(value, shape.count()) }
            }
            _ => self.gather(&[value], to),
        }
    }

    fn change_base(&mut self, value: Value, from: Number, base: Base) -> Value {
        let ty = from.with(base);
        if from.base.is_literal() && self.constant_of(value).is_none() {
            return self.retype_choices(value, from, base);
        }
        if from.base.scalar() == base.scalar() {
            return if from.base == base { value } else { Value::temporary(value.expression, ty) };
        }
        self.value(Kind::Convert(value.expression), ty)
    }

    /// A literal type that is not a constant's is that of a `?:` between literals, which take the new type themselves.
    fn retype_choices(&mut self, value: Value, from: Number, base: Base) -> Value {
        let (mut links, mut last, ty) = (SmallVec::<[_; 2]>::new(), value.expression, from.with(base));
        while let Kind::Conditional { condition, accept, reject } = self.module[last].kind {
            links.push((condition, accept));
            last = reject;
        }
        let mut chain = self.value(Kind::Convert(last), ty);
        for (condition, accept) in links.into_iter().rev() {
            let accept = self.change_base(Value { expression: accept, ..value }, from, base).expression;
            chain = self.value(Kind::Conditional { condition, accept, reject: chain.expression }, ty);
        }
        chain
    }

    /// The base that a literal takes where nothing asks for another.
    pub fn concrete_base(&self, value: Value, base: Base) -> Base {
        if base != Base::LiteralInt {
            return if base == Base::LiteralFloat { Base::Float } else { base };
        }
        // Any arm of a `?:` between literals may need the room.
        let (mut pending, mut widest) = (SmallVec::<[_; 4]>::from_slice(&[value.expression]), Base::Int);
        while let Some(expression) = pending.pop() {
            match (self.module[expression].kind, self.module.integer_of(expression)) {
                (Kind::Conditional { accept, reject, .. }, _) => pending.extend([accept, reject]),
                (_, Some(0x8000_0000..=0xffff_ffff)) => widest = widest.max(Base::Uint),
                (_, Some(..-0x8000_0000 | 0x1_0000_0000..)) => widest = Base::Int64,
                _ => {}
            }
        }
        widest
    }

    pub fn concrete(&mut self, value: Value) -> Checked<Value> {
        match value.ty.as_number().filter(|number| number.base.is_literal()) {
            Some(number) => self.convert(value, number.with(self.concrete_base(value, number.base))),
            None => Ok(value),
        }
    }

    /// `value` in its own shape, with components of `base`.
    pub fn with_base(&mut self, value: Value, base: Base) -> Checked<Value> {
        let number = self.number_of(value)?;
        self.cast(value, number.with(base))
    }

    /// The type of what must be a scalar, vector, matrix or enumeration.
    pub fn number_of(&mut self, value: Value) -> Checked<Number> {
        match self.as_arithmetic(value.ty) {
            Some(number) => self.require_readable(value).map(|()| number),
            None => self.fail_at(
                Code::Operands,
                self.span_of(value),
                format!("a number is needed here, not `{}`", self.spell(value.ty)),
            ),
        }
    }

    pub fn condition(&mut self, value: Value) -> Checked<Value> {
        match self.as_arithmetic(value.ty) {
            Some(number) if number.shape.count() > 1 => {
                let message =
                    format!("a condition must be a scalar, not `{}`: use `any` or `all`", self.spell(value.ty));
                self.fail_at(Code::Conversion, self.span_of(value), message)
            }
            None if let Some(converted) = self.call_conversion(value, Type::BOOL) => converted,
            _ => self.convert(value, Type::BOOL),
        }
    }
}
