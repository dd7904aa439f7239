//! Checks that a module is well formed, in time that grows in step with its size and without recursion.
//!
//! This guards our own stages against one another. It knows nothing of what Vulkan adds to SPIR-V's rules.

mod debug;
mod flow;
pub(crate) mod structure;
#[cfg(test)]
mod tests;
mod types;

use chiaro_base::IdMap;
use chiaro_spirv::{Op, OperandKind};

use crate::{Block, Error, Function, Id, Limit, Module, RECORD, ends_block, shape};
use flow::Graph;

pub fn verify(module: &Module) -> Result<(), Error> {
    let mut verifier = Verifier { module, homes: IdMap::default() };
    verifier.place_all()?;
    verifier.globals()?;
    debug::check_arenas(module, |id| matches!(verifier.homes[id], Home::Global(_))).map_err(Error::new)?;
    for (index, function) in module.functions.iter().enumerate() {
        verifier.function(index as u32, function)?;
    }
    verifier.preamble()
}

/// Where an instruction stands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Home {
    #[default]
    Nowhere,
    /// With its position among the globals.
    Global(u32),
    Function,
    /// Parameters and labels have position 0.
    Local {
        function: u32,
        block: u32,
        position: u32,
    },
}

struct Verifier<'a> {
    module: &'a Module,
    homes: IdMap<Id, Home>,
}

impl Verifier<'_> {
    fn ensure(&self, holds: bool, id: Id, problem: impl std::fmt::Display) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(Error::at(self.module, id, problem)) }
    }

    fn place(&mut self, id: Id, home: Home) -> Result<(), Error> {
        let before = std::mem::replace(&mut self.homes[id], home);
        self.ensure(before == Home::Nowhere, id, "an instruction stands in two places")
    }

    fn place_all(&mut self) -> Result<(), Error> {
        let module = self.module;
        (0..).zip(&module.globals).try_for_each(|(position, &id)| self.place(id, Home::Global(position)))?;
        for (function, Function { id, parameters, blocks, .. }) in (0..).zip(&module.functions) {
            self.place(*id, Home::Function)?;
            parameters.iter().try_for_each(|&id| self.place(id, Home::Local { function, block: 0, position: 0 }))?;
            for (block, Block { label, instructions }) in (0..).zip(blocks) {
                for (position, &id) in (0..).zip([label].into_iter().chain(instructions)) {
                    self.place(id, Home::Local { function, block, position })?;
                }
            }
        }
        Ok(())
    }

    /// What holds of an instruction wherever it stands.
    fn instruction(&self, id: Id) -> Result<(), Error> {
        let (module, instruction) = (self.module, self.module[id]);
        self.ensure(instruction.location.index() < module.debug.locations.len(), id, "the location does not exist")?;
        for operand in module.uses(id).chain(instruction.ty) {
            let is_defined = self.homes[operand] != Home::Nowhere && module[operand].has_result;
            self.ensure(is_defined, id, "an operand is not defined")?;
        }
        if let Some(ty) = instruction.ty {
            let is_type = matches!(self.homes[ty], Home::Global(_)) && module[ty].ty.is_none();
            self.ensure(is_type, id, "the result type is not a type")?;
        }
        let Some(entry) = instruction.op.entry() else { return Ok(()) };
        let has = |kind| entry.operands().iter().take(2).any(|shape| shape.kind == kind);
        let expected = (has(OperandKind::IdResultType), has(OperandKind::IdResult));
        self.ensure(
            (instruction.ty.is_some(), instruction.has_result) == expected,
            id,
            "the result is not the grammar's",
        )?;
        shape::walk(module, id, entry, drop).map_err(|problem| Error::at(module, id, problem))
    }

    fn globals(&self) -> Result<(), Error> {
        let module = self.module;
        for (position, &id) in (0..).zip(&module.globals) {
            self.instruction(id)?;
            for operand in module.uses(id).chain(module[id].ty) {
                let may_follow = module[id].ty.is_none() && module[operand].op == Op::TypePointer;
                let is_earlier = matches!(self.homes[operand], Home::Global(other) if other < position || may_follow);
                self.ensure(is_earlier, id, "a global names what comes after it")?;
            }
            self.check_types(id, None)?;
            self.ensure(
                module[id].op != Op::TypeStruct || module[id].operands.len() <= Limit::MEMBERS.most,
                id,
                Limit::MEMBERS,
            )?;
        }
        Ok(())
    }

    fn check_types(&self, id: Id, function: Option<&Function>) -> Result<(), Error> {
        self.ensure(types::agree(self.module, id, function) == Some(true), id, "the types do not agree")
    }

    fn function(&self, index: u32, function: &Function) -> Result<(), Error> {
        let module = self.module;
        [function.id].iter().chain(&function.parameters).try_for_each(|&id| self.instruction(id))?;
        self.check_types(function.id, Some(function))?;
        self.ensure(function.parameters.len() <= Limit::PARAMETERS.most, function.id, Limit::PARAMETERS)?;
        self.ensure(!function.blocks.is_empty(), function.id, "a function has no blocks")?;
        let has_scope = function.scope.is_none_or(|scope| scope.index() < module.debug.scopes.len());
        self.ensure(has_scope, function.id, "the debug scope does not exist")?;
        for (number, block) in function.blocks.iter().enumerate() {
            block.instructions.iter().try_for_each(|&id| self.instruction(id))?;
            self.block_order(block, number == 0)?;
        }
        let block_of = |label: Id| match self.homes[label] {
            Home::Local { function, block, .. } if function == index && module[label].op == Op::Label => Some(block),
            _ => None,
        };
        let graph = Graph::new(module, function, block_of)?;
        for (block, Block { instructions, .. }) in (0..).zip(&function.blocks) {
            for (position, &id) in (1..).zip(instructions) {
                let is_available = |value: Id, block: u32, position: u32| match self.homes[value] {
                    Home::Local { function, .. } if function != index => false,
                    Home::Local { .. } if module[value].op == Op::Label => true,
                    Home::Local { block: home, position: defined, .. } if home == block => defined < position,
                    Home::Local { block: home, .. } => !graph.is_reachable(block) || graph.dominates(home, block),
                    home => home != Home::Nowhere,
                };
                let are_available = match module[id].op {
                    Op::Phi => graph
                        .phi_sources(module, id, block, block_of)?
                        .all(|(value, from)| is_available(value, from, u32::MAX)),
                    RECORD => {
                        let value =
                            debug::check_record(module, id).map_err(|problem| Error::at(module, id, problem))?;
                        value.is_none_or(|value| is_available(value, block, position))
                    }
                    _ => module.uses(id).all(|value| is_available(value, block, position)),
                };
                self.ensure(are_available, id, "a value is used where its definition does not dominate")?;
                let is_stray = |value: Id| {
                    module[value].op == Op::SampledImage
                        && !matches!(self.homes[value], Home::Local { block: home, .. } if home == block)
                };
                self.ensure(!module.uses(id).any(is_stray), id, "a sampled image is used outside its block")?;
                self.check_types(id, Some(function))?;
            }
        }
        Ok(())
    }

    /// Variables or phis come first, and a merge and a terminator last.
    fn block_order(&self, block: &Block, is_first: bool) -> Result<(), Error> {
        let op = |id: &Id| self.module[*id].op;
        let ending = block.instructions.split_last().filter(|(last, _)| ends_block(op(last)));
        let Some((last, mut body)) = ending else {
            return self.ensure(false, block.label, "a block has no terminator");
        };
        match (body.last().map(op), op(last)) {
            (Some(Op::SelectionMerge), Op::BranchConditional | Op::Switch)
            | (Some(Op::LoopMerge), Op::Branch | Op::BranchConditional) => body = &body[..body.len() - 1],
            (_, last_op) => self.ensure(last_op != Op::Switch, *last, "a switch has no merge")?,
        }
        self.ensure(
            op(last) != Op::Switch || self.module.uses(*last).count() - 2 <= Limit::CASES.most,
            *last,
            Limit::CASES,
        )?;
        let leading = if is_first { Op::Variable } else { Op::Phi };
        body.iter().skip_while(|id| op(id) == leading).try_for_each(|id| {
            let has_own_place =
                matches!(op(id), Op::Variable | Op::Phi | Op::Label | Op::SelectionMerge | Op::LoopMerge);
            self.ensure(!has_own_place && !ends_block(op(id)), *id, "an instruction is out of place in its block")
        })
    }

    fn preamble(&self) -> Result<(), Error> {
        let module = self.module;
        module.modes.iter().chain(&module.names).chain(&module.annotations).try_for_each(|&id| self.instruction(id))?;
        for entry_point in &module.entry_points {
            let function = entry_point.function;
            self.ensure(self.homes[function] == Home::Function, function, "an entry point is not a function")?;
            for &id in &entry_point.interface {
                let is_variable = matches!(self.homes[id], Home::Global(_))
                    && matches!(module[id].op, Op::Variable | Op::UntypedVariableKHR);
                self.ensure(is_variable, id, "an interface lists what is not a global variable")?;
            }
        }
        Ok(())
    }
}
