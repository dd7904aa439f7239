//! Initialisers (GLSL 4.60 §4.1.11, GL_EXT_null_initializer).

use chiaro_base::{Span, limits};
use chiaro_hir::{Contents, ExpressionId, Shape, Type, TypeId};

use crate::access::PACK_420;
use crate::availability::extension;
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::EXT_null_initializer;

pub(crate) enum Initializer {
    Expression(ExpressionId),
    /// In braces.
    List(Vec<Initializer>, Span),
}

impl Initializer {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::List(items, _) if items.is_empty())
    }
}

impl Checker<'_> {
    /// The value that `initializer` gives a variable of `ty`. It has the lengths that `ty` leaves open.
    pub fn initial_value(&mut self, ty: TypeId, initializer: &Initializer) -> ExpressionId {
        match *initializer {
            Initializer::Expression(value) => {
                let actual = self.read(value);
                let ty = self.adopt_lengths(ty, actual);
                self.coerce(value, ty, "the initial value")
            }
            Initializer::List(_, span) if ty == TypeId::ERROR => self.poison(span),
            Initializer::List(ref items, span) if items.is_empty() => self.null_value(ty, span),
            Initializer::List(ref items, span) => {
                self.require(&PACK_420, span, "an initialiser list");
                self.list_value(ty, items, span).unwrap_or_else(|fault| {
                    self.reject(Code::Initializer, span, format!("the list for `{}` {fault}", self.type_name(ty)))
                })
            }
        }
    }

    fn list_value(&mut self, ty: TypeId, items: &[Initializer], span: Span) -> Result<ExpressionId, String> {
        let types = &self.module.types;
        let (count, element) = match (types.get(ty), types.element(ty)) {
            (Type::Struct(id), _) if types.structs[id].members.len() == items.len() => {
                let value =
                    |(index, item)| self.initial_value(self.module.types.structs[id].members[index as usize].ty, item);
                let values: Vec<_> = (0u32..).zip(items).map(value).collect();
                return self.construct_struct(ty, id, &values, span);
            }
            (Type::Struct(id), _) => {
                return Err(format!("needs {} members, but has {}", types.structs[id].members.len(), items.len()));
            }
            (Type::Array { element, .. }, _) => (items.len(), element),
            (Type::Numeric(numeric), Some(element)) => match numeric.shape {
                Shape::Matrix { columns, .. } => (columns.into(), element),
                shape => (shape.rows().into(), element),
            },
            _ => return Err("cannot be, since the type has no parts".into()),
        };
        if count != items.len() {
            return Err(format!("needs {count} items, but has {}", items.len()));
        }
        let values: Vec<_> = items.iter().map(|item| self.initial_value(element, item)).collect();
        if ty.as_numeric().is_some() {
            Ok(self.construct(ty, &values, span))
        } else {
            self.construct_array(ty, &values, span)
        }
    }

    fn null_value(&mut self, ty: TypeId, span: Span) -> ExpressionId {
        if self.module.types.leaves(ty) > limits::CONSTANT_SCALARS as u64 {
            return self.reject(
                Code::Limit,
                span,
                format!("a constant may hold at most {} scalars", limits::CONSTANT_SCALARS),
            );
        }
        self.require(const { &extension(&[EXT_null_initializer]) }, span, "an empty initialiser");
        if self.module.types.contents(ty).intersects(Contents::UNSIZED_ARRAY | Contents::HANDLE) {
            return self.reject(
                Code::Initializer,
                span,
                format!("`{}` cannot be zeroed by `{{}}`", self.type_name(ty)),
            );
        }
        let zero = self.module.zero(ty);
        self.constant(zero, span)
    }
}
