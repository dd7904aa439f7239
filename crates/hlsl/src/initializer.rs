//! Initialiser lists, constructors and flattening casts. All take values apart into scalars, and fill a type with them.

use chiaro_base::limits;
use chiaro_hir::{Constructor, ExpressionKind};

use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::object::Kind;
use crate::place::{Selector, Value};
use crate::syntax::{NodeId, NodeKind};
use crate::types::{Holds, Number, Type};
use crate::{Checked, Code};

/// The values that are still to be used up, with the next one last.
struct Supply {
    values: Vec<Value>,
    /// The last value is a scalar that never runs out.
    repeats: bool,
    setup: Setup,
}

impl Checker<'_> {
    /// How many scalars and resources a value holds.
    pub fn leaves(&self, ty: Type) -> u64 {
        match ty {
            Type::Number(number) => number.shape.count().into(),
            Type::Record(id) => self.records[id].leaves,
            _ if let Some(array) = self.as_array(ty) => {
                self.leaves(array.element).saturating_mul(array.length.unwrap_or(1).into())
            }
            _ => 1,
        }
    }

    /// The first value of a variable. It gives the length of an array that has none.
    pub fn initializer(&mut self, node: NodeId, ty: Type) -> Checked<Value> {
        let open = self.as_array(ty).filter(|array| array.length.is_none());
        if !matches!(self.tree.nodes[node].kind, NodeKind::List(_)) {
            let value = self.expression(node)?;
            let fits =
                open.is_some_and(|open| self.as_array(value.ty).is_some_and(|given| given.element == open.element));
            let ty = if fits || self.is_same_resource(value.ty, ty) { value.ty } else { ty };
            return self.convert(value, ty);
        }
        let (mut values, mut pending, effects) = (Vec::new(), vec![node], self.effects);
        while let Some(node) = pending.pop() {
            match &self.tree.nodes[node].kind {
                NodeKind::List(items) => pending.extend(items.iter().rev()),
                _ => values.push(self.expression(node)?),
            }
        }
        self.span = self.tree.nodes[node].span;
        for value in &mut values {
            if self.as_object(value.ty).is_some_and(|object| matches!(object.kind, Kind::Constants { .. }))
                && !self.holds(ty).contains(Holds::RESOURCES)
            {
                *value = self.contents(*value);
            }
        }
        let ty = match open {
            Some(array) => {
                let length =
                    self.all_leaves(&values).div_ceil(self.leaves(array.element).max(1)).clamp(1, i32::MAX as u64);
                Type::Array(self.array_of(array.element, Some(length as u32)))
            }
            None => ty,
        };
        self.fill_exactly(&values, ty, self.effects != effects)
    }

    fn all_leaves(&self, values: &[Value]) -> u64 {
        values.iter().fold(0, |sum, value| sum.saturating_add(self.leaves(value.ty)))
    }

    /// `T(...)`.
    pub fn constructor(&mut self, ty: Type, arguments: &[Value], has_effects: bool) -> Checked<Value> {
        self.complete(ty, self.span)?;
        match *arguments {
            [only]
                if self.leaves(only.ty) == 1 || self.leaves(only.ty) != self.leaves(ty) || ty.as_number().is_none() =>
            {
                self.cast(only, ty)
            }
            [] if self.as_object(ty).is_some_and(|object| object.kind == Kind::RayQuery) => Ok(self.temporary(ty)),
            _ if ty.as_number().is_some() => self.fill_exactly(arguments, ty, has_effects),
            _ => self.fail(Code::Call, format!("`{}` has no constructor: use a list in braces", self.spell(ty))),
        }
    }

    pub fn fill_exactly(&mut self, values: &[Value], ty: Type, has_effects: bool) -> Checked<Value> {
        let (given, wanted) = (self.all_leaves(values), self.leaves(ty));
        if given != wanted {
            return self.fail(
                Code::Conversion,
                format!("`{}` needs {wanted} components, but is given {given}", self.spell(ty)),
            );
        }
        let mut supply = Supply { values: values.iter().rev().copied().collect(), repeats: false, setup: Setup::new() };
        let mut filled = self.fill_within_limit(&mut supply, ty)?;
        if has_effects && !supply.setup.is_empty() && values.len() > 1 {
            // A value that was taken apart would be evaluated before those to its left.
            supply.setup.clear();
            supply.values = values.iter().map(|&value| self.snapshot(value, &mut supply.setup)).collect();
            supply.values.reverse();
            filled = self.fill(&mut supply, ty)?;
        }
        Ok(self.after(&supply.setup, filled))
    }

    /// A cast to or from a struct or array, whose source is a scalar or has enough of them.
    pub fn flattening_cast(&mut self, value: Value, ty: Type) -> Checked<Value> {
        let mut supply = Supply { values: vec![value], repeats: false, setup: Setup::new() };
        if self.leaves(value.ty) == 1 {
            let is_zero = |value: chiaro_eval::Value| value.components() == [0];
            let lowered = self.lowered(ty);
            let has_pointers = self.module.types.contents(lowered).contains(chiaro_hir::Contents::REFERENCE);
            if !has_pointers
                && !self.holds(ty).contains(Holds::RESOURCES)
                && self.constant_of(value).and_then(|constant| self.module.value_of(constant)).is_some_and(is_zero)
            {
                return Ok(self.zero(ty));
            }
            while let Some(&top) = supply.values.last().filter(|top| self.as_arithmetic(top.ty).is_none()) {
                supply.values.pop();
                self.take_apart(top, &mut supply)?;
            }
            supply.repeats = true;
            if let Some(top) = supply.values.last_mut() {
                let scalar = if self.constant_of(*top).is_some() { *top } else { self.concrete(*top)? };
                *top = self.share(scalar, &mut supply.setup);
            }
        } else if self.leaves(value.ty) > limits::CONSTANT_SCALARS as u64 {
            return self.too_many_scalars();
        }
        let filled = self.fill_within_limit(&mut supply, ty)?;
        Ok(self.after(&supply.setup, filled))
    }

    fn too_many_scalars(&mut self) -> Checked<Value> {
        self.fail(Code::Limit, format!("this value has more scalars than the limit of {}", limits::CONSTANT_SCALARS))
    }

    fn fill_within_limit(&mut self, supply: &mut Supply, ty: Type) -> Checked<Value> {
        if self.leaves(ty) > limits::CONSTANT_SCALARS as u64 { self.too_many_scalars() } else { self.fill(supply, ty) }
    }

    fn next_value(&mut self, supply: &mut Supply) -> Checked<Value> {
        let next = if supply.repeats { supply.values.last().copied() } else { supply.values.pop() };
        next.map_or_else(|| self.fail(Code::Conversion, "there are too few components"), Ok)
    }

    fn fill(&mut self, supply: &mut Supply, ty: Type) -> Checked<Value> {
        if self.leaves(ty) == 0 {
            return Ok(self.zero(ty));
        }
        if supply.values.last().is_some_and(|next| next.ty == ty) {
            let next = self.next_value(supply)?;
            return self.cast(next, ty);
        }
        match ty {
            Type::Number(number) if !supply.repeats => self.fill_number(supply, number),
            Type::Record(id) => {
                let fields = (0..self.records[id].fields.len())
                    .map(|index| self.fill(supply, self.records[id].fields[index].ty));
                let fields = fields.collect::<Checked<Values>>()?;
                self.record_from(id, &fields)
            }
            _ if let Some(array) = self.as_array(ty) => {
                let elements = (0..array.length.unwrap_or(0)).map(|_| self.fill(supply, array.element));
                let elements = elements.collect::<Checked<Values>>()?;
                Ok(self.construct(Constructor::Aggregate, &elements, ty))
            }
            _ if supply.repeats && self.holds(ty) == Holds::RESOURCES => Ok(self.temporary(ty)),
            _ => loop {
                let next = self.next_value(supply)?;
                if self.leaves(next.ty) == 1 && !matches!(next.ty, Type::Record(_) | Type::Array(_) | Type::Bindings(_))
                {
                    return self.cast(next, ty);
                }
                self.take_apart(next, supply)?;
            },
        }
    }

    fn fill_number(&mut self, supply: &mut Supply, number: Number) -> Checked<Value> {
        let (mut parts, mut room) = (Values::new(), number.shape.count());
        while room > 0 {
            let next = self.next_value(supply)?;
            match self.as_arithmetic(next.ty).filter(|given| given.shape.count() <= room) {
                Some(given) => {
                    parts.push(self.cast(next, given.with(number.base))?);
                    room -= given.shape.count();
                }
                None => self.take_apart(next, supply)?,
            }
        }
        Ok(self.gather(&parts, number))
    }

    /// Puts the parts of `value` back in its place.
    fn take_apart(&mut self, value: Value, supply: &mut Supply) -> Checked {
        let is_listed = matches!(self.module[value.expression].kind, ExpressionKind::Construct { .. })
            && value.access == crate::place::Access::Uniform;
        let whole = if is_listed { value } else { self.share(value, &mut supply.setup) };
        let parts = self.parts(whole)?;
        supply.values.extend(parts.into_iter().rev());
        Ok(())
    }

    /// The fields, elements, rows or components of a shared value.
    pub fn parts(&mut self, whole: Value) -> Checked<Values> {
        match whole.ty {
            Type::Record(id) => (0..self.records[id].fields.len() as u32)
                .map(|field| self.select(whole, Selector::Field(field)))
                .collect(),
            Type::Number(number) => Ok(match number.shape.as_grid() {
                Some((rows, columns)) => (0..rows)
                    .map(|row| self.element_at(whole, row.into(), Type::vector(number.base, columns)))
                    .collect(),
                None => (0..number.shape.count()).map(|index| self.components(whole, &[index])).collect(),
            }),
            ty if let Some(length) = self.as_array(ty).and_then(|array| array.length) => {
                let element = |index| {
                    let index = self.uint(index);
                    self.index_access(whole, index)
                };
                (0..length).map(element).collect()
            }
            ty => self.fail_at(
                Code::Conversion,
                self.span_of(whole),
                format!("`{}` cannot be used as numbers", self.spell(ty)),
            ),
        }
    }
}
