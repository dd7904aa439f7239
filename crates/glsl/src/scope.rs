//! Names and their scopes (GLSL 4.60 §4.2).

use chiaro_base::{IdMap, Span, Symbol, define_id};
use chiaro_hir::{ExpressionId, ExpressionKind, Precision, Storage, TypeId, VariableId};

use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::{EXT_spirv_intrinsics, NV_cooperative_matrix2};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entity {
    Variable(VariableId),
    /// A member of a block that has no instance name.
    Member {
        block: VariableId,
        index: u32,
    },
    Type(TypeId),
    /// The overloads are in `Functions`.
    Function,
    /// A block's name means nothing in the shader, but no other global may take it.
    Block,
    /// A name that has been reported as undeclared, or whose declaration was wrong.
    Poison,
}

define_id! { struct BindingId; }

#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub entity: Entity,
    pub span: Span,
    name: Symbol,
    /// The binding of the same name that this one hides.
    hidden: Option<BindingId>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    bindings: usize,
    precisions: usize,
}

/// Looking a name up is one index, however many scopes are open.
#[derive(Default)]
pub(crate) struct Scopes {
    innermost: IdMap<Symbol, Option<BindingId>>,
    bindings: Vec<Binding>,
    /// The `precision` statements in force, innermost last.
    pub precisions: Vec<(TypeId, Precision)>,
    marks: Vec<Mark>,
}

impl Scopes {
    pub fn is_global(&self) -> bool {
        self.marks.is_empty()
    }

    pub fn enter(&mut self) {
        self.marks.push(Mark { bindings: self.bindings.len(), precisions: self.precisions.len() });
    }

    pub fn leave(&mut self) {
        let Some(mark) = self.marks.pop() else { return };
        for binding in self.bindings.drain(mark.bindings..).rev() {
            self.innermost[binding.name] = binding.hidden;
        }
        self.precisions.truncate(mark.precisions);
    }

    #[inline]
    pub fn look_up(&self, name: Symbol) -> Option<&Binding> {
        self.innermost[name].map(|id| &self.bindings[id.index()])
    }

    /// The binding of `name` in the innermost scope itself.
    pub fn look_up_here(&self, name: Symbol) -> Option<&Binding> {
        let start = self.marks.last().map_or(0, |mark| mark.bindings);
        self.innermost[name].filter(|id| id.index() >= start).map(|id| &self.bindings[id.index()])
    }

    pub fn bind(&mut self, name: Symbol, entity: Entity, span: Span) {
        let hidden = self.innermost[name].replace(BindingId::new(self.bindings.len()));
        self.bindings.push(Binding { entity, span, name, hidden });
    }

    /// Undoes the latest [`bind`](Self::bind), which was of `name`.
    pub fn forget(&mut self, name: Symbol) {
        self.innermost[name] = self.bindings.pop().and_then(|binding| binding.hidden);
    }

    fn names(&self) -> impl Iterator<Item = Symbol> {
        self.bindings.iter().rev().filter(|binding| binding.entity != Entity::Poison).map(|binding| binding.name)
    }
}

impl Checker<'_> {
    /// Binds the name of a declaration that could not be read, so that its uses stay silent.
    pub fn poison_name(&mut self, name: Symbol, span: Span) {
        self.scopes.bind(name, Entity::Poison, span);
    }

    #[cold]
    pub fn unknown_type(&mut self, name: Symbol, span: Span) -> TypeId {
        match self.scopes.look_up(name).map(|binding| binding.entity) {
            None => _ = self.report_undeclared(name, span),
            Some(Entity::Poison) => {}
            Some(_) => _ = self.error(Code::Undeclared, span, format!("`{}` is not a type", self.text(name))),
        }
        TypeId::ERROR
    }

    /// Binds `name` in the innermost scope. Returns false if it is taken there.
    pub fn declare_name(&mut self, name: Symbol, entity: Entity, span: Span) -> bool {
        match self.scopes.look_up_here(name).copied() {
            Some(Binding { entity: old, .. }) if old == entity && matches!(old, Entity::Function | Entity::Block) => {
                return true;
            }
            // GLSL 1.10 keeps functions and variables apart.
            Some(Binding { entity: Entity::Function, .. }) if self.language.version == 110 => {}
            Some(Binding { entity: old, span: first, .. }) if old != Entity::Poison => {
                let message = format!("`{}` is already declared in this scope", self.text(name));
                self.session.error(Code::Redeclared, span, message).label(first, "first declared here").emit();
                return false;
            }
            _ => {}
        }
        self.scopes.bind(name, entity, span);
        true
    }

    /// GLSL 4.60 §3.7.
    pub fn check_not_reserved(&mut self, name: Symbol, span: Span) {
        let text = self.text(name);
        if self.language.is_enabled(EXT_spirv_intrinsics) {
            return;
        }
        if text.starts_with("gl_") {
            self.error(Code::Reserved, span, format!("`{text}` starts with `gl_`, which is reserved"));
        } else if self.language.is_es() && self.language.version < 300 && text.contains("__") {
            self.error(Code::Reserved, span, format!("`{text}` holds two underscores in a row, which is reserved"));
        }
    }

    /// A name that stands alone in an expression.
    pub fn name_expression(&mut self, name: Symbol, span: Span) -> ExpressionId {
        let Some(entity) = self.scopes.look_up(name).map(|binding| binding.entity) else {
            return self.builtin_variable(name, span).unwrap_or_else(|| self.report_undeclared(name, span));
        };
        let kind = match entity {
            Entity::Variable(_) | Entity::Member { .. } => return self.entity_expression(entity, span),
            Entity::Function if self.language.is_enabled(NV_cooperative_matrix2) => {
                return self.function_argument(name, span);
            }
            Entity::Poison => return self.poison(span),
            Entity::Type(_) => "a type",
            Entity::Function => "a function",
            Entity::Block => "the name of a block",
        };
        self.reject(Code::Undeclared, span, format!("`{}` is {kind}, not a variable", self.text(name)))
    }

    pub fn entity_expression(&mut self, entity: Entity, span: Span) -> ExpressionId {
        match entity {
            Entity::Variable(id) => {
                self.first_uses[id].get_or_insert(span);
                let variable = &self.module[id];
                let kind = match (variable.storage, variable.value) {
                    (Storage::Constant, Some(value)) => ExpressionKind::Constant(value),
                    _ => ExpressionKind::Variable(id),
                };
                self.push_unfolded(kind, variable.ty, variable.qualifiers.precision, span)
            }
            Entity::Member { block, index } => {
                let base = self.entity_expression(Entity::Variable(block), span);
                self.select_member(base, index, span)
            }
            _ => self.poison(span),
        }
    }

    /// Reports `name` once for its scope.
    #[cold]
    pub fn report_undeclared(&mut self, name: Symbol, span: Span) -> ExpressionId {
        let text = self.text(name);
        let names = self.scopes.names().map(|name| self.text(name));
        let near =
            nearest(text, names.chain(crate::builtin_variable::names().map(|name| name as &str))).map(str::to_owned);
        let error = self.session.error(
            Code::Undeclared,
            span,
            format!("`{}` is not declared", self.session.symbols[name].to_owned()),
        );
        let reported =
            if let Some(near) = near { error.help(format!("did you mean `{near}`?")).emit() } else { error.emit() };
        self.scopes.bind(name, Entity::Poison, span);
        self.error_expression(reported, span)
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    /// Keeps a file with many errors and many names from taking quadratic time.
    const MOST_CANDIDATES: usize = 2000;
    const LONGEST_WORD: usize = 64;
    let tolerance = (word.len() / 3).min(3);
    let plausible = candidates
        .take(MOST_CANDIDATES)
        .filter(|it| word.len() <= LONGEST_WORD && it.len().abs_diff(word.len()) <= tolerance);
    let scored =
        plausible.map(|candidate| (strsim::osa_distance(&word.to_lowercase(), &candidate.to_lowercase()), candidate));
    scored
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
