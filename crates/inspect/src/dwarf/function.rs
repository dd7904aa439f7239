//! Functions, their variables and their inlined calls.

use gimli::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::{Die, Entry, Reader};
use crate::model::{Body, DEPTH, Function, Inlined, Variable, total};

/// The entries whose variables count as their function's.
const BLOCKS: [gimli::DwTag; 4] = [
    gimli::DW_TAG_lexical_block,
    gimli::DW_TAG_try_block,
    gimli::DW_TAG_catch_block,
    gimli::DW_TAG_GNU_formal_parameter_pack,
];

/// A function or an inlined call whose entries are being read.
struct Open {
    depth: usize,
    origin: Option<Die>,
    inlined: Inlined,
    /// With their abstract origins.
    parameters: Vec<(Option<Die>, Variable)>,
    variables: Vec<(Option<Die>, Variable)>,
}

impl<'a> Reader<'a> {
    pub fn function(&self, entry: &Entry<'a>, name: String) -> Result<Function> {
        let body = self.body(entry)?;
        Ok(Function {
            name,
            linkage_name: self.linkage_name(entry)?,
            source: self.declared_at(entry)?,
            addresses: self.ranges(entry)?,
            size: self.code_size(entry)?,
            is_inline: entry.is_inline(),
            return_type: entry.get(gimli::DW_AT_type).map(|_| self.type_of(entry)).transpose()?,
            stack_frame: body.slots(),
            body,
            ..Function::default()
        })
    }

    pub fn global(&self, entry: &Entry<'a>, name: String) -> Result<Variable> {
        Ok(Variable { name, linkage_name: self.linkage_name(entry)?, locations: Vec::new(), ..self.variable(entry)? })
    }

    fn code_size(&self, entry: &Entry<'a>) -> Result<Option<u64>> {
        let ranges = self.all_ranges(entry)?;
        let has_code = !ranges.is_empty() || entry.own(gimli::DW_AT_low_pc).is_some();
        Ok(has_code.then(|| total(ranges.iter().map(|range| range.end - range.start))))
    }

    fn variable(&self, entry: &Entry<'a>) -> Result<Variable> {
        let ty = self.type_of(entry)?;
        let (address, locations) = self.locations(entry, ty.size)?;
        Ok(Variable { address, locations, ..Variable::new(self.name(entry)?, self.declared_at(entry)?, ty) })
    }

    fn open(&self, entry: &Entry<'a>, depth: usize) -> Result<Open> {
        let call_source =
            self.source(entry, [gimli::DW_AT_call_file, gimli::DW_AT_call_line, gimli::DW_AT_call_column])?;
        let inlined =
            Inlined { name: self.full_name(entry)?, size: self.code_size(entry)?, call_source, body: Body::default() };
        Ok(Open { depth, origin: entry.origin(), inlined, parameters: Vec::new(), variables: Vec::new() })
    }

    /// The variables of all blocks make one list.
    fn body(&self, function: &Entry<'a>) -> Result<Body> {
        let (mut current, mut outer, mut skipped) = (self.open(function, 0)?, Vec::new(), usize::MAX);
        for (depth, entry) in self.descendants(function.die(), usize::MAX)? {
            if depth > skipped {
                continue;
            }
            skipped = usize::MAX;
            self.close_down_to(depth, &mut current, &mut outer)?;
            match entry.tag() {
                tag if BLOCKS.contains(&tag) => {}
                gimli::DW_TAG_variable if !entry.is_declaration() => {
                    current.variables.push((entry.origin(), self.variable(&entry)?))
                }
                gimli::DW_TAG_formal_parameter => current.parameters.push((entry.origin(), self.variable(&entry)?)),
                gimli::DW_TAG_inlined_subroutine if outer.len() < DEPTH => {
                    outer.push(std::mem::replace(&mut current, self.open(&entry, depth)?))
                }
                _ => skipped = depth,
            }
        }
        self.close_down_to(1, &mut current, &mut outer)?;
        Ok(self.close(current)?.body)
    }

    fn close_down_to(&self, depth: usize, current: &mut Open, outer: &mut Vec<Open>) -> Result<()> {
        while let Some(caller) = outer.pop_if(|_| current.depth >= depth) {
            let inlined = self.close(std::mem::replace(current, caller))?;
            current.inlined.body.inlined.push(inlined);
        }
        Ok(())
    }

    fn close(&self, Open { origin, mut inlined, parameters, variables, .. }: Open) -> Result<Inlined> {
        let declared = origin.map(|origin| self.declarations(origin)).transpose()?.unwrap_or_default();
        inlined.body.parameters = self.as_declared(&declared, gimli::DW_TAG_formal_parameter, parameters)?;
        inlined.body.variables = self.as_declared(&declared, gimli::DW_TAG_variable, variables)?;
        Ok(inlined)
    }

    /// The entries that stand directly in `function` or in its blocks.
    fn declarations(&self, function: Die) -> Result<Vec<Entry<'a>>> {
        let (mut entries, mut deepest) = (Vec::new(), usize::MAX);
        for (depth, entry) in self.descendants(function, usize::MAX)? {
            if depth <= deepest {
                deepest = if BLOCKS.contains(&entry.tag()) { usize::MAX } else { depth };
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    /// An instance of a function leaves out what has been optimised away, and may have the rest in any order.
    fn as_declared(
        &self,
        declared: &[Entry<'a>],
        tag: gimli::DwTag,
        found: Vec<(Option<Die>, Variable)>,
    ) -> Result<Vec<Variable>> {
        let present: FxHashSet<_> = found.iter().filter_map(|(origin, _)| *origin).collect();
        let (mut ranks, mut ranked) = (FxHashMap::default(), Vec::new());
        for (rank, entry) in declared.iter().enumerate() {
            if present.contains(&entry.die()) {
                ranks.insert(entry.die(), rank);
            } else if entry.tag() == tag && !entry.is_declaration() {
                ranked.push((rank, self.variable(entry)?));
            }
        }
        let rank = |origin: Option<Die>| origin.and_then(|origin| ranks.get(&origin).copied()).unwrap_or(usize::MAX);
        ranked.extend(found.into_iter().map(|(origin, variable)| (rank(origin), variable)));
        ranked.sort_by_key(|(rank, _)| *rank);
        Ok(ranked.into_iter().map(|(_, variable)| variable).collect())
    }
}
