//! The one pass over a unit. It finds the entries that may be selected, and the scopes that give them their full names.

use gimli::{DwTag, Result, UnitOffset};

use super::reader::{Die, Entry, Reader};
use crate::Query;
use crate::model::DEPTH;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Category {
    Type,
    Function,
    Variable,
}

/// A namespace, type or function that holds other entries. Those of a unit are kept in the order of their starts.
pub(super) struct Scope {
    start: usize,
    end: usize,
    parent: Option<usize>,
    is_in_function: bool,
}

fn is_record(tag: DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_structure_type
            | gimli::DW_TAG_class_type
            | gimli::DW_TAG_union_type
            | gimli::DW_TAG_enumeration_type
    )
}

fn category(tag: DwTag, query: &Query) -> Option<Category> {
    match tag {
        gimli::DW_TAG_subprogram if query.functions || query.graph => Some(Category::Function),
        gimli::DW_TAG_variable if query.variables => Some(Category::Variable),
        _ if query.types && (is_record(tag) || matches!(tag, gimli::DW_TAG_base_type | gimli::DW_TAG_typedef)) => {
            Some(Category::Type)
        }
        _ => None,
    }
}

impl<'a> Reader<'a> {
    pub fn scan(&self, index: usize, query: &Query) -> crate::Result<Vec<(Die, Category)>> {
        let mut at = self.root(index);
        self.scan_from(&mut at, query).map_err(|error| self.fault(at, error))
    }

    /// `at` follows the pass, so that it shows where an error is.
    fn scan_from(&self, at: &mut Die, query: &Query) -> Result<Vec<(Die, Category)>> {
        let unit = self.unit(at.unit)?;
        let (mut cursor, mut found, mut scopes) = (unit.unit.entries_raw(None)?, Vec::new(), Vec::<Scope>::new());
        let mut open = Vec::<(isize, usize)>::new();
        while !cursor.is_empty() {
            let depth = cursor.next_depth();
            at.offset = cursor.next_offset();
            let Some(shape) = cursor.read_abbreviation()? else {
                if let Some((_, scope)) = open.pop_if(|last| last.0 + 1 == depth) {
                    scopes[scope].end = at.offset.0;
                }
                continue;
            };
            let (tag, parent, mut rest) = (shape.tag(), open.last().map(|last| last.1), shape.attributes());
            let is_local = parent.is_some_and(|parent| scopes[parent].is_in_function);
            if let Some(category) = category(tag, query).filter(|&category| category != Category::Variable || !is_local)
            {
                let mut may_be_selected = true;
                if let Some(position) =
                    rest.iter().position(|attribute| attribute.name() == gimli::DW_AT_name).filter(|_| !query.graph)
                {
                    cursor.skip_attributes(&rest[..position])?;
                    may_be_selected = query
                        .filter
                        .may_allow(unit.attr_string(cursor.read_attribute(rest[position])?.value())?.slice());
                    rest = &rest[position + 1..];
                }
                found.extend(may_be_selected.then_some((*at, category)));
            }
            cursor.skip_attributes(rest)?;
            let is_function = tag == gimli::DW_TAG_subprogram;
            if shape.has_children() && (is_function || is_record(tag) || tag == gimli::DW_TAG_namespace) {
                open.push((depth, scopes.len()));
                scopes.push(Scope {
                    start: at.offset.0,
                    end: usize::MAX,
                    parent,
                    is_in_function: is_local || is_function,
                });
            }
        }
        self.scopes(at.unit).get_or_init(|| scopes);
        Ok(found)
    }

    /// The innermost scope around `die`.
    fn parent(&self, die: Die) -> Result<Option<Die>> {
        if self.scopes(die.unit).get().is_none() {
            self.scan_from(&mut self.root(die.unit), &Query::default())?;
        }
        let scopes = self.scopes(die.unit).get().map_or(&[][..], Vec::as_slice);
        let last = scopes.partition_point(|scope| scope.start < die.offset.0).checked_sub(1);
        let mut outwards = std::iter::successors(last, |&scope| scopes[scope].parent).take(DEPTH);
        let inner = outwards.find(|&scope| die.offset.0 < scopes[scope].end);
        Ok(inner.map(|scope| Die { offset: UnitOffset(scopes[scope].start), ..die }))
    }

    /// The name of an entry, after those of the scopes around its declaration.
    pub fn full_name(&self, entry: &Entry<'a>) -> Result<String> {
        let mut parts = vec![self.text(entry, gimli::DW_AT_name)?.unwrap_or("<anon>".into())];
        let mut inner = entry.dies().next_back();
        while let Some(scope) =
            inner.filter(|_| parts.len() < DEPTH).map(|inner| self.parent(inner)).transpose()?.flatten()
        {
            let scope = self.entry(scope)?;
            let name = self.text(&scope, gimli::DW_AT_name)?.unwrap_or("<anon>".into());
            parts.push(if scope.tag() == gimli::DW_TAG_subprogram { name + "()" } else { name });
            inner = scope.dies().next_back();
        }
        parts.reverse();
        Ok(parts.join("::"))
    }
}
