//! The decorations and names of a module, by their targets.

use chiaro_ir::debug::{Home, Record, VariableId};
use chiaro_ir::{Id, Module, read_string};
use chiaro_spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

/// An id, or one of its members.
pub(crate) type Target = (Id, Option<u32>);

#[derive(Default)]
pub(crate) struct Notes {
    /// With the first parameter, or 0.
    decorations: FxHashMap<(Target, Decoration), u32>,
    names: FxHashMap<Target, Id>,
    /// The first record that speaks of each value or variable.
    records: FxHashMap<Id, Record>,
    globals: FxHashMap<Id, VariableId>,
}

impl Notes {
    pub fn new(module: &Module) -> Self {
        let mut notes = Self::default();
        for &note in module.annotations.iter().chain(&module.names) {
            let Some(id) = module.id_at(note, 0) else { continue };
            let literal = |index| module.literal_at(note, index).unwrap_or(0);
            match module[note].op {
                Op::Decorate => _ = notes.decorations.insert(((id, None), Decoration(literal(1))), literal(2)),
                Op::MemberDecorate => {
                    notes.decorations.insert(((id, Some(literal(1))), Decoration(literal(2))), literal(3));
                }
                Op::Name => _ = notes.names.insert((id, None), note),
                Op::MemberName => _ = notes.names.insert((id, Some(literal(1))), note),
                _ => {}
            }
        }
        for (variable, description) in module.debug.variables.iter() {
            if let Home::Global(Some(id)) = description.home {
                notes.globals.entry(id).or_insert(variable);
            }
        }
        if !module.debug.records.is_empty() {
            for record in module.code().filter_map(|id| module.record(id)) {
                record.state.id().into_iter().for_each(|id| _ = notes.records.entry(id).or_insert(*record));
            }
        }
        notes
    }

    pub fn at(&self, target: Target, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(target, decoration)).copied()
    }

    pub fn of(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.at((id, None), decoration)
    }

    pub fn of_member(&self, ty: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.at((ty, Some(member)), decoration)
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.of(id, decoration).is_some()
    }

    pub fn is_anywhere(&self, decoration: Decoration) -> bool {
        self.decorations.keys().any(|&(_, kind)| kind == decoration)
    }

    /// Whether a whole variable of the source has this value somewhere.
    pub fn is_a_variable(&self, value: Id) -> bool {
        self.records.get(&value).is_some_and(|record| record.path.is_empty())
    }

    /// What the source calls `id`.
    pub fn name(&self, module: &Module, id: Id) -> Option<String> {
        let declared = |variable: VariableId| module.debug.variables[variable].declaration.name.to_string();
        let given = self.names.get(&(id, None)).map(|&note| read_string(&module.operands(note)[1..]));
        given
            .or_else(|| self.globals.get(&id).copied().map(declared))
            .or_else(|| self.records.get(&id).map(|record| declared(record.variable)))
            .filter(|name| !name.is_empty())
    }

    pub fn member_name(&self, module: &Module, ty: Id, member: u32) -> Option<String> {
        self.names.get(&(ty, Some(member))).map(|&note| read_string(&module.operands(note)[2..]))
    }
}
