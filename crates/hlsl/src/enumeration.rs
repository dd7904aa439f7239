//! Enumerations.

use chiaro_base::Symbol;

use crate::checker::Checker;
use crate::place::Value;
use crate::scope::{Entity, ScopeId};
use crate::types::{Base, Shape, Type};
use crate::{Checked, Code, syntax};

pub struct Enumeration {
    pub name: Symbol,
    pub base: Base,
    pub is_scoped: bool,
    pub scope: ScopeId,
}

impl<'a> Checker<'a> {
    pub fn declare_enumeration(&mut self, syntax: &'a syntax::Enumeration) -> Checked<Type> {
        let fixed = self.fixed_base(syntax)?;
        let (scope, is_scoped, base) = (self.new_scope(self.scope), syntax.is_scoped, fixed.unwrap_or(Base::Int));
        let id = self.enumerations.push(Enumeration { name: syntax.name.symbol, base, is_scoped, scope });
        let ty = Type::Enumeration(id);
        self.declare(syntax.name, Entity::Type(ty.into()))?;
        let (mut next, mut numbers) = (0, Vec::new());
        for &(name, given) in &syntax.enumerators {
            next = given
                .map_or(Ok(next), |node| self.within(scope, |this| this.integer(node, "an enumerator")))
                .unwrap_or(next);
            let Some(own) = fixed.or_else(|| base_for([next].into_iter())) else {
                let message = "this enumerator needs more than 32 bits: give the enum a type, as in `: uint64_t`";
                return self.fail_at(Code::Type, name.span, message);
            };
            // Until the list ends, an enumerator is a plain integer.
            let value = self.integer_constant(own, next);
            self.within(scope, |this| this.declare(name, Entity::Value(value)))?;
            numbers.push((name, next));
            next += 1;
        }
        // Negative values beside large ones wrap in an `int`, as in DXC's SPIR-V.
        let base = fixed.or_else(|| base_for(numbers.iter().map(|&(_, number)| number))).unwrap_or(Base::Int);
        self.enumerations[id].base = base;
        for (name, number) in numbers {
            let entity = Entity::Value(Value { ty, ..self.integer_constant(base, number) });
            self.within(scope, |this| this.redeclare(name, entity));
            if !is_scoped {
                self.declare(name, entity)?;
            }
        }
        Ok(ty)
    }

    /// `None` if the enumerators decide it.
    fn fixed_base(&mut self, syntax: &'a syntax::Enumeration) -> Checked<Option<Base>> {
        let Some(name) = &syntax.underlying else { return Ok(syntax.is_scoped.then_some(Base::Int)) };
        match self.resolve_type(name)?.ty.as_number() {
            Some(number) if !number.base.is_float() && number.shape == Shape::Scalar => Ok(Some(number.base)),
            _ => self.fail_at(Code::Type, syntax.name.span, "an enum must stand on an integer type"),
        }
    }

    /// What `value`, which is stored as `own`, counts as when it is brought to one type with `others`. As in DXC, an
    /// enumeration takes the type of the plain integers beside it, so `-1 < COUNT` holds even for an unsigned one.
    pub fn operand_base(&self, value: Value, own: Base, others: &[Value]) -> Base {
        if !matches!(value.ty, Type::Enumeration(_)) {
            return own;
        }
        let plain = |&other: &Value| match other.ty.as_number()?.base {
            Base::Bool | Base::LiteralInt if own.bytes() == 8 => None,
            Base::Bool | Base::LiteralInt => Some(self.concrete_base(other, Base::LiteralInt)),
            base => base.is_integer().then_some(base),
        };
        others.iter().filter_map(plain).max().unwrap_or(own)
    }
}

/// The first of `int` and `uint` that holds all `numbers`.
fn base_for(mut numbers: impl Iterator<Item = i128> + Clone) -> Option<Base> {
    if numbers.clone().all(|number| i32::try_from(number).is_ok()) {
        return Some(Base::Int);
    }
    numbers.all(|number| u32::try_from(number).is_ok()).then_some(Base::Uint)
}
