//! Names: declaring them, and finding them through blocks, structs and namespaces.

use chiaro_base::{Span, Symbol, define_id};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::intrinsic::Intrinsic;
use crate::place::Value;
use crate::record::RecordId;
use crate::syntax::{Name, Path, Segment};
use crate::template::TemplateId;
use crate::type_name::{self, BuiltInTemplate, Qualified};
use crate::types::Type;
use crate::{Checked, Code, Failed};

define_id! {
    pub struct ScopeId;
    pub struct OverloadsId;
}

pub const GLOBAL: ScopeId = ScopeId::new(0);

#[derive(Clone, Copy)]
pub enum Entity {
    Value(Value),
    /// A member that needs an object, by its place among the record's fields.
    Field(RecordId, u32),
    Type(Qualified),
    Functions(OverloadsId),
    Namespace(ScopeId),
    Template(TemplateId),
    BuiltInTemplate(BuiltInTemplate),
    Intrinsic(&'static Intrinsic),
    /// The namespace `vk`.
    Vulkan,
    /// Its declaration was wrong, so its uses are not worth a message.
    Poisoned,
}

#[derive(Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    names: FxHashMap<Symbol, (Entity, Span)>,
    /// Base classes, and namespaces that `using` has opened.
    pub imports: Vec<ScopeId>,
    pub record: Option<RecordId>,
    /// What stands before its names in the output, such as `a::`.
    pub prefix: String,
}

impl<'a> Checker<'a> {
    pub fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope { parent: Some(parent), ..Scope::default() })
    }

    /// The scope of a namespace or struct.
    pub fn named_scope(&mut self, parent: ScopeId, name: Symbol) -> ScopeId {
        let (scope, outer) = (self.new_scope(parent), &self.scopes[parent].prefix);
        self.scopes[scope].prefix =
            if name == Symbol::EMPTY { outer.clone() } else { format!("{outer}{}::", self.text(name)) };
        scope
    }

    #[inline]
    pub fn within<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let checked = check(self);
        self.scope = outer;
        checked
    }

    #[inline]
    pub fn in_new_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.new_scope(self.scope);
        self.within(scope, check)
    }

    /// `name` with the namespaces around it.
    pub fn full_name(&mut self, name: Symbol) -> Symbol {
        match &self.scopes[self.scope].prefix {
            prefix if prefix.is_empty() => name,
            prefix => self.symbol(&format!("{prefix}{}", self.text(name))),
        }
    }

    pub fn declared_in(&self, scope: ScopeId, name: Symbol) -> Option<Entity> {
        self.scopes[scope].names.get(&name).map(|entry| entry.0)
    }

    pub fn declare(&mut self, name: Name, entity: Entity) -> Checked {
        match self.scopes[self.scope].names.get(&name.symbol) {
            _ if name.symbol == Symbol::EMPTY => {}
            Some((Entity::Type(old), _)) if matches!(entity, Entity::Type(new) if new.ty == old.ty) => {}
            // As in C++, a variable may hide a struct of its own scope.
            Some((Entity::Type(Qualified { ty: Type::Record(_), .. }), _)) if matches!(entity, Entity::Value(_)) => {
                self.redeclare(name, entity)
            }
            None | Some((Entity::Poisoned, _)) => self.redeclare(name, entity),
            Some(&(_, earlier)) => return Err(self.redefinition(name, earlier)),
        }
        Ok(())
    }

    pub fn redeclare(&mut self, name: Name, entity: Entity) {
        self.scopes[self.scope].names.insert(name.symbol, (entity, name.span));
    }

    pub fn redefinition(&mut self, name: Name, earlier: Span) -> Failed {
        let message = format!("`{}` is already defined", self.text(name.symbol));
        self.report(Code::Redefined, name.span, message, (earlier, "the earlier definition"))
    }

    /// Moves the names of `inner` into the current scope, where they hide any of the same spelling.
    pub fn leak(&mut self, inner: ScopeId) {
        let names = std::mem::take(&mut self.scopes[inner].names);
        self.scopes[self.scope].names.extend(names);
    }

    pub fn poison(&mut self, name: Name) {
        self.scopes[self.scope].names.entry(name.symbol).or_insert((Entity::Poisoned, name.span));
    }

    /// Looks in `scope` and what it imports, but not around it. Functions of several imports overload each other.
    pub fn find_in(&mut self, scope: ScopeId, name: Symbol) -> Option<Entity> {
        let own = self.declared_in(scope, name);
        if self.scopes[scope].imports.is_empty() {
            return own;
        }
        let (mut found, mut seen, mut next) = (own, SmallVec::<[ScopeId; 8]>::from_slice(&[scope]), 0);
        while let Some(&importer) = seen.get(next).filter(|_| found.is_none() || self.scopes[scope].record.is_none()) {
            for index in 0..self.scopes[importer].imports.len() {
                let import = self.scopes[importer].imports[index];
                if !seen.contains(&import) {
                    seen.push(import);
                    found = match (found, self.declared_in(import, name)) {
                        (Some(Entity::Functions(first)), Some(Entity::Functions(second))) => {
                            Some(self.both(first, second))
                        }
                        (first, second) => first.or(second),
                    };
                }
            }
            next += 1;
        }
        found
    }

    fn both(&mut self, first: OverloadsId, second: OverloadsId) -> Entity {
        let mut all = self.overloads[first].clone();
        all.extend(self.overloads[second].iter().filter(|function| !self.overloads[first].contains(function)));
        Entity::Functions(self.overloads.push(all))
    }

    pub fn find(&mut self, name: Symbol) -> Option<Entity> {
        let mut next = Some(self.scope);
        while let Some(scope) = next {
            if let Some(entity) = self.find_in(scope, name) {
                return Some(entity);
            }
            next = self.scopes[scope].parent;
        }
        self.built_in(name)
    }

    /// Built-in names are classified when they are first met, so they cost nothing at start-up.
    pub fn built_in(&mut self, name: Symbol) -> Option<Entity> {
        self.built_ins[name].unwrap_or_else(|| {
            let word = self.text(name).to_owned();
            let entity = if word == "vk" {
                Some(Entity::Vulkan)
            } else {
                self.built_in_type(&word).or_else(|| self.built_in_value(&word))
            };
            *self.built_ins[name].insert(entity)
        })
    }

    /// The template arguments of the last name are applied only if it is a type's.
    pub fn resolve(&mut self, path: &'a Path) -> Checked<Entity> {
        let outer = self.resolve_qualifiers(path)?;
        self.resolve_segment(outer, &path.last)
    }

    /// What the names before the last stand for.
    pub fn resolve_qualifiers(&mut self, path: &'a Path) -> Checked<Option<Entity>> {
        let start = path.is_absolute.then_some(Entity::Namespace(GLOBAL));
        path.qualifiers.iter().try_fold(start, |outer, segment| self.resolve_segment(outer, segment).map(Some))
    }

    fn resolve_segment(&mut self, outer: Option<Entity>, segment: &'a Segment) -> Checked<Entity> {
        let name = segment.name;
        let found = match outer {
            None => self.find(name.symbol),
            Some(Entity::Vulkan) => {
                let full = self.symbol(&format!("vk::{}", self.text(name.symbol)));
                self.built_in(full)
                    .or_else(|| self.built_in(name.symbol).filter(|found| matches!(found, Entity::BuiltInTemplate(_))))
            }
            Some(outer) => {
                let scope = self.scope_of(outer, name.span)?;
                self.find_in(scope, name.symbol).or_else(|| self.built_in(name.symbol).filter(|_| scope == GLOBAL))
            }
        };
        match (found, &segment.arguments) {
            (None, _) => Err(self.undeclared(name, outer)),
            (Some(Entity::Poisoned), _) => Err(Failed),
            (Some(entity), Some(arguments)) => self.apply_arguments(entity, arguments, name),
            (Some(entity), None) => Ok(entity),
        }
    }

    #[cold]
    fn undeclared(&mut self, name: Name, outer: Option<Entity>) -> Failed {
        let word = self.text(name.symbol);
        let (code, message) = match outer {
            Some(Entity::Vulkan) => (Code::Unsupported, format!("chiaro does not support `vk::{word}`")),
            None if type_name::is_unsupported(word) => (Code::Unsupported, format!("chiaro does not support `{word}`")),
            None if type_name::is_type(word) => {
                (Code::Version, format!("`{word}` needs `--enable-16bit-types` (for `dxc`, with one dash)"))
            }
            _ => (Code::Undeclared, format!("`{word}` is not declared")),
        };
        if outer.is_none() && !self.is_quiet {
            self.poison(name);
        }
        self.report(code, name.span, message, (Span::NONE, ""))
    }

    pub fn scope_of(&mut self, entity: Entity, span: Span) -> Checked<ScopeId> {
        match entity {
            Entity::Namespace(scope) => Ok(scope),
            Entity::Type(Qualified { ty: ty @ Type::Record(id), .. }) => {
                if !self.records[id].is_being_defined {
                    self.complete(ty, span)?;
                }
                Ok(self.records[id].scope)
            }
            Entity::Type(Qualified { ty: Type::Enumeration(id), .. }) => Ok(self.enumerations[id].scope),
            _ => self.fail_at(Code::Undeclared, span, "a namespace, struct or enum must come before `::`"),
        }
    }

    pub fn entity_as_type(&mut self, entity: Entity, name: Name) -> Checked<Qualified> {
        let entity = self.apply_arguments(entity, &[], name)?;
        match entity {
            Entity::Type(ty) => Ok(ty),
            _ => self.fail_at(Code::Type, name.span, format!("`{}` is not a type", self.text(name.symbol))),
        }
    }

    pub fn open_namespace(&mut self, name: Name) -> Checked<ScopeId> {
        if name.symbol == Symbol::EMPTY {
            return Ok(self.scope);
        }
        if let Some(Entity::Namespace(scope)) = self.declared_in(self.scope, name.symbol) {
            return Ok(scope);
        }
        let scope = self.named_scope(self.scope, name.symbol);
        self.declare(name, Entity::Namespace(scope)).map(|()| scope)
    }

    pub fn using(&mut self, path: &'a Path) -> Checked {
        let name = path.last.name;
        match (self.declared_in(self.scope, name.symbol), self.resolve(path)?) {
            (own, Entity::Functions(imported)) => {
                let own = if let Some(Entity::Functions(own)) = own { own } else { imported };
                let both = self.both(own, imported);
                self.redeclare(name, both);
                Ok(())
            }
            (_, entity) => self.declare(name, entity),
        }
    }

    pub fn using_namespace(&mut self, path: &'a Path) -> Checked {
        let entity = self.resolve(path)?;
        let scope = self.scope_of(entity, path.last.name.span)?;
        self.scopes[self.scope].imports.push(scope);
        Ok(())
    }
}
