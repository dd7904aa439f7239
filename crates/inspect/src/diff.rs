//! What differs in size between two programs. Entries are matched by name.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::Filter;
use crate::model::{Kind, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    Frame,
    /// Of all functions of the name together.
    Code,
    Type,
    Variable,
}

impl Measure {
    pub fn word(self) -> &'static str {
        ["frame", "code", "type", "variable"][self as usize]
    }
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub growth: i128,
    pub measure: Measure,
    pub name: String,
    /// `None` if it is not there.
    pub old: Option<u64>,
    pub new: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Diff {
    pub old: String,
    pub new: String,
    /// What grew most comes first.
    pub changes: Vec<Change>,
}

/// Where several entries of a name are measured, the largest counts.
fn sizes(program: &Program, filter: &Filter) -> BTreeMap<(Measure, String), u64> {
    let mut sizes = BTreeMap::new();
    let mut note = |measure, name: &str, size: u64| {
        let known: &mut u64 = sizes.entry((measure, name.to_owned())).or_default();
        *known = if measure == Measure::Code { known.saturating_add(size) } else { size.max(*known) };
    };
    for frame in program.graph.frames(filter).frames {
        note(Measure::Frame, &frame.name, frame.size);
    }
    for node in program.graph.nodes.iter().filter(|node| node.is_selected && !filter.asks_about_recursion()) {
        note(Measure::Code, &node.name, node.code_size);
    }
    for unit in program.units.iter().filter(|_| !filter.asks_about_recursion()) {
        for ty in unit.types.iter().filter(|ty| ty.kind != Kind::Base) {
            ty.size.into_iter().for_each(|size| note(Measure::Type, &ty.name, size));
        }
        for variable in &unit.variables {
            variable.ty.size.into_iter().for_each(|size| note(Measure::Variable, &variable.name, size));
        }
    }
    sizes
}

pub fn diff(old: &Program, new: &Program, filter: &Filter) -> Diff {
    let (before, after) = (sizes(old, filter), sizes(new, filter));
    let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(key)));
    let change = |key: &(Measure, String)| {
        let (old, new) = (before.get(key).copied(), after.get(key).copied());
        let growth = i128::from(new.unwrap_or(0)) - i128::from(old.unwrap_or(0));
        (growth != 0).then(|| Change { growth, measure: key.0, name: key.1.clone(), old, new })
    };
    let mut changes: Vec<_> = keys.filter_map(change).collect();
    changes.sort_by_key(|change| Reverse(change.growth));
    Diff { old: old.name.clone(), new: new.name.clone(), changes }
}
