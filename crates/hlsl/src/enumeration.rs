//! Enumerations.

use chiaro_base::Symbol;

use crate::checker::Checker;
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
        let underlying = syntax
            .underlying
            .as_ref()
            .map(|name| self.resolve_type(name))
            .transpose()?
            .map_or(Type::INT, |resolved| resolved.ty);
        let Some(number) =
            underlying.as_number().filter(|number| !number.base.is_float() && number.shape == Shape::Scalar)
        else {
            return self.fail_at(Code::Type, syntax.name.span, "an enum must stand on an integer type");
        };
        let (scope, is_scoped) = (self.new_scope(self.scope), syntax.is_scoped);
        let ty = Type::Enumeration(self.enumerations.push(Enumeration {
            name: syntax.name.symbol,
            base: number.base,
            is_scoped,
            scope,
        }));
        self.declare(syntax.name, Entity::Type(ty.into()))?;
        let (mut next, mut values) = (0, Vec::new());
        for &(name, given) in &syntax.enumerators {
            next = given
                .map_or(Ok(next), |node| self.within(scope, |this| this.integer(node, "an enumerator")))
                .unwrap_or(next);
            // Until the list ends, an enumerator has the underlying type.
            let value = self.integer_constant(number.base, next);
            self.within(scope, |this| this.declare(name, Entity::Value(value)))?;
            values.push((name, Entity::Value(crate::place::Value { ty, ..value })));
            next += 1;
        }
        for (name, entity) in values {
            self.within(scope, |this| this.redeclare(name, entity));
            if !is_scoped {
                self.declare(name, entity)?;
            }
        }
        Ok(ty)
    }
}
