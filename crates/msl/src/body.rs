//! The statements of a function as a flat list of lines, and the scopes of its variables.
//!
//! A variable is declared where it first gets a value. If it is then named outside that scope, its declaration moves out.

use std::collections::BTreeSet;
use std::ops::Range;

use chiaro_ir::Id;
use chiaro_ir::debug::LocationId;
use chiaro_spirv::Op;
use rustc_hash::FxHashMap;

use crate::expression::Expression;
use crate::value::Effects;
use crate::writer::Writer;

pub(crate) struct Line {
    pub kind: Kind,
    pub location: LocationId,
    /// Declarations that have moved to just before this line.
    pub hoisted: Vec<String>,
}

pub(crate) enum Kind {
    /// An expression, without its semicolon.
    Statement(String),
    Jump(String),
    /// Without a type, the declaration has moved and only the assignment is left.
    Declaration {
        ty: Option<String>,
        name: String,
        value: Option<String>,
    },
    /// With the index of its `End`.
    If {
        condition: Expression,
        wanted: bool,
        end: usize,
    },
    Else,
    /// If it `takes_previous`, the line before is its initialiser.
    For {
        takes_previous: bool,
        initializer: String,
        condition: String,
        step: String,
    },
    Do,
    Switch(String),
    /// With all of its labels.
    Case(String),
    End,
    EndDo(String),
    /// These later lines belong here.
    Detour(Range<usize>),
    /// Go on at this line.
    Skip(usize),
    Nothing,
}

struct Scope {
    parent: usize,
    is_open: bool,
    /// The first line of its construct.
    anchor: usize,
    /// The outermost scope of a loop around it, or its own.
    outer_loop: Option<usize>,
}

struct Local {
    name: String,
    scope: usize,
    /// The line that declares it, or before which it is declared.
    line: usize,
    /// Its place among the declarations that have moved there.
    hoisted: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Body {
    pub lines: Vec<Line>,
    scopes: Vec<Scope>,
    pub scope: usize,
    locals: FxHashMap<Id, Local>,
    /// In the order of their declarations.
    pub declared: Vec<Id>,
    pub effects: Effects,
    pub globals: BTreeSet<Id>,
    /// The second parameter of each texture that comes with a sampler.
    pub samplers: FxHashMap<Id, String>,
    pub terminates: bool,
    pub is_entry_point: bool,
    /// What a return must do first, and the jump itself, where there is no value to return.
    pub epilogue: Vec<String>,
    pub early_return: String,
}

impl Body {
    pub fn new() -> Self {
        Self { scopes: vec![Scope { parent: 0, is_open: true, anchor: 0, outer_loop: None }], ..Self::default() }
    }

    pub fn open_scope(&mut self, anchor: usize, is_loop: bool) {
        let outer_loop = self.scopes[self.scope].outer_loop.or(is_loop.then_some(self.scopes.len()));
        self.scopes.push(Scope { parent: self.scope, is_open: true, anchor, outer_loop });
        self.scope = self.scopes.len() - 1;
    }

    /// Returns the scope that it closes.
    pub fn close_scope(&mut self) -> usize {
        let scope = &mut self.scopes[self.scope];
        scope.is_open = false;
        std::mem::replace(&mut self.scope, scope.parent)
    }

    /// For a parameter.
    pub fn alias(&mut self, id: Id, name: String) {
        self.locals.insert(id, Local { name, scope: 0, line: 0, hoisted: None });
    }

    /// Lets `to` take over the variable of `from`.
    pub fn transfer(&mut self, from: Id, to: Id) {
        self.locals.remove(&from).into_iter().for_each(|local| _ = self.locals.insert(to, local));
    }

    /// Takes back the last declaration, which was of `id`.
    pub fn forget(&mut self, id: Id) -> Option<String> {
        self.declared.pop_if(|last| *last == id);
        self.locals.remove(&id).map(|local| local.name)
    }

    /// Makes `id`, if `line` declares it, belong to the loop whose scope is `scope`.
    pub fn adopt(&mut self, id: Id, line: usize, scope: usize) -> bool {
        let local = self.locals.get_mut(&id).filter(|local| local.line == line && local.hoisted.is_none());
        local.map(|local| local.scope = scope).is_some()
    }

    /// Moves the declaration of `id` to before the construct of `scope`.
    pub fn hoist(&mut self, id: Id, scope: usize) {
        let Some(local) = self.locals.get_mut(&id) else { return };
        let line = &mut self.lines[local.line];
        let declaration = match (local.hoisted, &mut line.kind) {
            (Some(index), _) => std::mem::take(&mut line.hoisted[index]),
            (None, Kind::Declaration { ty, name, .. }) => format!("{} {name}", ty.take().unwrap_or_default()),
            _ => return,
        };
        let Scope { parent, anchor, .. } = self.scopes[scope];
        (local.scope, local.line, local.hoisted) = (parent, anchor, Some(self.lines[anchor].hoisted.len()));
        self.lines[anchor].hoisted.push(declaration);
    }

    /// Makes `id` visible here. A variable that `persists` keeps its value from one round of a loop to the next.
    fn reach(&mut self, id: Id, persists: bool) -> Option<String> {
        let mut scope = self.locals.get(&id)?.scope;
        if !self.scopes[scope].is_open {
            while !self.scopes[self.scopes[scope].parent].is_open {
                scope = self.scopes[scope].parent;
            }
            self.hoist(id, self.scopes[scope].outer_loop.filter(|_| persists).unwrap_or(scope));
        }
        self.locals.get(&id).map(|local| local.name.clone())
    }
}

impl Writer<'_> {
    /// Returns its index.
    pub fn line(&mut self, kind: Kind) -> usize {
        self.body.lines.push(Line { kind, location: self.location, hoisted: Vec::new() });
        self.body.lines.len() - 1
    }

    pub fn statement(&mut self, text: String) {
        self.line(Kind::Statement(text));
    }

    /// `if (condition) { jump; }`
    pub fn jump_if(&mut self, condition: String, jump: String) {
        self.line(Kind::If { condition: condition.into(), wanted: true, end: self.body.lines.len() + 2 });
        self.line(Kind::Jump(jump));
        self.line(Kind::End);
    }

    /// The name of `id`, if it has been declared.
    pub fn local(&mut self, id: Id) -> Option<String> {
        self.body.reach(id, self.module[id].op == Op::Variable)
    }

    /// The name of a local variable, which may be read before it is written.
    pub fn local_variable(&mut self, id: Id) -> String {
        self.local(id).unwrap_or_else(|| {
            let name = self.declare(id, None);
            if let Some(scope) = self.body.scopes[self.body.scope].outer_loop {
                self.body.hoist(id, scope);
                self.body.lines.pop();
            }
            name
        })
    }

    /// Gives the value, the phi or the whole local variable `id` a new value.
    pub fn assign(&mut self, id: Id, value: Expression) {
        match self.local(id) {
            Some(name) => self.statement(value.assigned_to(&name)),
            None => _ = self.declare(id, Some(value.text)),
        }
    }

    pub fn declare(&mut self, id: Id, value: Option<String>) -> String {
        let ty = if self.module[id].op == Op::Variable { self.pointee(id) } else { self.type_of(id) };
        let ty = Some(self.type_name(ty));
        // What is loaded from a member is called after that.
        let member = value.as_deref().filter(|_| self.module[id].op == Op::Load).and_then(|text| text.rsplit_once('.'));
        let member = member.map(|(_, last)| last).filter(|last| last.len() > 1 && !last.contains([']', ')']));
        let name = match self.notes.name(self.module, id).as_deref().or(member) {
            Some(wanted) => self.names.local(wanted),
            None => self.names.temporary(),
        };
        let line = self.line(Kind::Declaration { ty, name: name.clone(), value });
        self.body.locals.insert(id, Local { name: name.clone(), scope: self.body.scope, line, hoisted: None });
        self.body.declared.push(id);
        name
    }

    /// A new variable, for an instruction that takes several statements.
    pub fn temporary(&mut self, ty: String, value: Expression) -> Expression {
        let name = self.names.temporary();
        self.line(Kind::Declaration { ty: Some(ty), name: name.clone(), value: Some(value.text) });
        name.into()
    }
}
