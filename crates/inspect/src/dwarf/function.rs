//! Functions, their variables and their inlined calls.

use gimli::Result;
use rustc_hash::FxHashMap;

use super::reader::{Die, Entry, Reader};
use crate::model::{Body, DEPTH, Function, Inlined, Variable, total};

/// A function or an inlined call whose entries are being read.
struct Open {
    depth: usize,
    origin: Option<Die>,
    inlined: Inlined,
    /// The abstract origin of each parameter.
    origins: Vec<Option<Die>>,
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
        Ok(Open { depth, origin: entry.origin(), inlined, origins: Default::default() })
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
            let Body { parameters, variables, .. } = &mut current.inlined.body;
            match entry.tag() {
                gimli::DW_TAG_lexical_block
                | gimli::DW_TAG_try_block
                | gimli::DW_TAG_catch_block
                | gimli::DW_TAG_GNU_formal_parameter_pack => {}
                gimli::DW_TAG_variable if !entry.is_declaration() => variables.push(self.variable(&entry)?),
                gimli::DW_TAG_formal_parameter => {
                    parameters.push(self.variable(&entry)?);
                    current.origins.push(entry.origin());
                }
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

    /// An instance leaves out the parameters that have been optimised away, and may have the others in any order.
    fn close(&self, Open { origin, mut inlined, origins, .. }: Open) -> Result<Inlined> {
        let Some(origin) = origin else { return Ok(inlined) };
        let (mut own, mut others) = (FxHashMap::default(), Vec::new());
        for (origin, parameter) in origins.into_iter().zip(inlined.body.parameters.drain(..)) {
            match origin {
                Some(origin) => drop(own.insert(origin, parameter)),
                None => others.push(parameter),
            }
        }
        for declared in self.children(origin)?.filter(|child| child.tag() == gimli::DW_TAG_formal_parameter) {
            inlined.body.parameters.push(own.remove(&declared.die()).map_or_else(|| self.variable(&declared), Ok)?);
        }
        let mut rest: Vec<_> = own.into_iter().collect();
        rest.sort_by_key(|(die, _)| die.offset);
        inlined.body.parameters.extend(rest.into_iter().map(|(_, parameter)| parameter).chain(others));
        Ok(inlined)
    }
}
