//! Scalar replacement: a local struct or array becomes a variable for each part, as deep as indices are constant.

use std::ops::Range;

use chiaro_base::IdMap;
use chiaro_ir::debug::{LocationId, Record, State};
use chiaro_ir::{Editor, Function, Id, Limit, Marks, Operand, RECORD};
use chiaro_spirv::{Decoration, Op, StorageClass};

use crate::build::{self, Operands, operand, part_count, pointee};
use crate::effects::is_chain;
use crate::facts::Facts;

/// The parts of one variable. A load or a store of the whole costs an instruction for each.
const MOST_PARTS: usize = 256;

/// A variable, or a part of one.
struct Part {
    ty: Id,
    root: usize,
    /// Empty until an access chain leads into the part.
    children: Range<usize>,
    /// The part has to stay in one piece.
    is_pinned: bool,
    /// The variable of a part that is not split further. A root has its original.
    variable: Option<Id>,
    /// Of a root: how many parts lie below it.
    size: usize,
}

impl Part {
    fn is_split(&self) -> bool {
        !self.is_pinned && !self.children.is_empty()
    }
}

#[derive(Default)]
struct Splitter {
    parts: Vec<Part>,
    /// The part that each pointer leads to, or into.
    targets: IdMap<Id, Option<u32>>,
    /// The pointers that still lead to a split part, and so have no place in the result.
    is_dissolved: IdMap<Id, bool>,
    code: Vec<Id>,
}

pub(crate) fn run(ir: &mut Editor, facts: &mut Facts, functions: &mut [Function]) -> bool {
    let mut splitter = Splitter::default();
    let mut has_changed = false;
    for function in functions {
        let first = splitter.parts.len();
        facts.locals(ir, function).for_each(|variable| splitter.add_root(ir, facts, variable));
        let roots = first..splitter.parts.len();
        if !roots.is_empty() {
            function.blocks.iter().flat_map(|block| &block.instructions).for_each(|&id| splitter.survey(ir, id));
            let has_room = splitter.parts.len() - first + function.blocks[0].variables(ir).len() <= Limit::LOCALS.most;
            if has_room && splitter.parts[roots.clone()].iter().any(Part::is_split) {
                splitter.rewrite(ir, function, roots);
                has_changed = true;
            }
        }
    }
    facts.disown(|variable| splitter.is_dissolved[variable]);
    has_changed
}

impl Splitter {
    fn add_root(&mut self, ir: &Editor, facts: &Facts, variable: Id) {
        let Some(ty) = pointee(ir, variable).filter(|&ty| matches!(ir[ty].op, Op::TypeStruct | Op::TypeArray)) else {
            return;
        };
        let root = self.parts.len();
        let is_pinned = ir.marks(variable).contains(Marks::VOLATILE);
        self.parts.push(Part { ty, root, children: 0..0, is_pinned, variable: Some(variable), size: 0 });
        self.targets[variable] = Some(root as u32);
        // Handles must not meet in a phi just because what lies beside them does.
        let mut waiting = Vec::from_iter(facts.holds_handle(ir, ty).then_some(root));
        while let Some(part) = waiting.pop() {
            self.open(ir, part);
            waiting.extend(
                self.parts[part].children.clone().filter(|&child| facts.holds_handle(ir, self.parts[child].ty)),
            );
        }
    }

    /// Gives `part` its children, if it can have any.
    fn open(&mut self, ir: &Editor, part: usize) {
        let Part { ty, root, is_pinned, .. } = self.parts[part];
        if is_pinned || !self.parts[part].children.is_empty() {
            return;
        }
        let count = part_count(ir, ty).filter(|_| matches!(ir[ty].op, Op::TypeStruct | Op::TypeArray));
        let Some(count) = count.filter(|&count| self.parts[root].size + count as usize <= MOST_PARTS) else { return };
        let first = self.parts.len();
        let child = |ty| Part { ty, root, children: 0..0, is_pinned: false, variable: None, size: 0 };
        self.parts.extend((0..count).filter_map(|index| ir.part_type(ty, Some(index))).map(child));
        self.parts[part].children = first..self.parts.len();
        self.parts[root].size += count as usize;
    }

    fn child(&self, ir: &Editor, part: usize, index: Id) -> Option<usize> {
        self.parts[part].children.clone().nth(ir.as_word(index)? as usize)
    }

    fn survey(&mut self, ir: &Editor, id: Id) {
        for (at, used) in ir.uses(id).enumerate() {
            let Some(mut part) = self.targets[used].map(|part| part as usize) else { continue };
            match (ir[id].op, at, ir.operands(id).len()) {
                (Op::Load, 0, 1) | (Op::Store, 0, 2) => {}
                (op, 0, _) if is_chain(op) => {
                    for index in ir.uses(id).skip(1) {
                        if ir.as_word(index).is_some() {
                            self.open(ir, part);
                        }
                        let Some(child) = self.child(ir, part, index).filter(|_| !self.parts[part].is_pinned) else {
                            self.parts[part].is_pinned = true;
                            break;
                        };
                        part = child;
                    }
                    self.targets[id] = Some(part as u32);
                }
                _ => {
                    let root = self.parts[part].root;
                    self.parts[root].is_pinned = true;
                }
            }
        }
    }

    fn rewrite(&mut self, ir: &mut Editor, function: &mut Function, roots: Range<usize>) {
        let mut variables = Vec::new();
        for root in roots {
            // The parts that hold handles are opened at once, and so lie among the roots.
            if self.parts[root].root != root {
                continue;
            }
            if let Some(original) = self.parts[root].variable.filter(|_| self.parts[root].is_split()) {
                self.is_dissolved[original] = true;
                self.make_variables(ir, root, ir.marks(original).contains(Marks::RELAXED), &mut variables);
                if let Some(value) = ir.id_at(original, 1) {
                    self.store(ir, root, value, LocationId::NONE);
                }
            } else {
                self.parts[root].is_pinned = true;
            }
        }
        for block in &mut function.blocks {
            for &id in &block.instructions {
                match ir[id].op {
                    Op::Variable => variables.extend((!self.is_dissolved[id]).then_some(id)),
                    _ => self.rewrite_instruction(ir, id),
                }
            }
            std::mem::swap(&mut block.instructions, &mut self.code);
            self.code.clear();
        }
        function.blocks[0].instructions.splice(..0, variables);
        ir.update_phis(function);
    }

    fn make_variables(&mut self, ir: &mut Editor, part: usize, is_relaxed: bool, variables: &mut Vec<Id>) {
        if self.parts[part].is_split() {
            return self.parts[part]
                .children
                .clone()
                .for_each(|child| self.make_variables(ir, child, is_relaxed, variables));
        }
        let variable = build::variable(ir, self.parts[part].ty);
        if is_relaxed {
            ir.mark(variable, Decoration::RelaxedPrecision);
        }
        variables.push(*self.parts[part].variable.insert(variable));
    }

    /// The split part that `pointer` leads to.
    fn dissolved(&self, pointer: Id) -> Option<usize> {
        self.targets[pointer].filter(|_| self.is_dissolved[pointer]).map(|part| part as usize)
    }

    fn rewrite_instruction(&mut self, ir: &mut Editor, id: Id) {
        ir.update(id);
        let (op, location) = (ir[id].op, ir[id].location);
        if op == RECORD
            && let Some(record @ Record { state: State::Memory(pointer), .. }) = ir.current_record(id)
            && let Some(part) = self.dissolved(pointer)
        {
            return self.describe(ir, part, record, &mut Vec::new(), location);
        }
        match (op, ir.id_at(id, 0).and_then(|pointer| self.dissolved(pointer))) {
            (Op::Load, Some(part)) => {
                let value = self.load(ir, part, location);
                ir.replace(id, value);
            }
            (Op::Store, Some(part)) => self.store(ir, part, operand(ir, id, 1), location),
            (_, Some(part)) if is_chain(op) => self.follow_chain(ir, id, part),
            _ if is_chain(op)
                && self.targets[id].is_some_and(|part| !self.parts[self.parts[part as usize].root].is_pinned) =>
            {
                self.keep_chain(ir, id)
            }
            _ => self.code.push(id),
        }
    }

    fn follow_chain(&mut self, ir: &mut Editor, chain: Id, mut part: usize) {
        let mut taken = 1;
        while let Some(child) =
            ir.id_at(chain, taken).filter(|_| self.parts[part].is_split()).and_then(|index| self.child(ir, part, index))
        {
            (part, taken) = (child, taken + 1);
        }
        match self.leaf(part) {
            None => self.is_dissolved[chain] = true,
            Some(variable) if taken == ir.operands(chain).len() => ir.replace(chain, variable),
            Some(variable) => {
                let operands: Operands =
                    [variable.into()].into_iter().chain(ir.operands(chain)[taken..].iter().copied()).collect();
                ir.rewrite(chain, Op::AccessChain, &operands);
                self.keep_chain(ir, chain);
            }
        }
    }

    /// The parts of a private variable are variables of the function.
    fn keep_chain(&mut self, ir: &mut Editor, chain: Id) {
        if let Some(ty) = pointee(ir, chain) {
            let ty = ir.pointer_type(StorageClass::Function, ty);
            ir.set_type(chain, ty);
        }
        self.code.push(chain);
    }

    fn leaf(&self, part: usize) -> Option<Id> {
        self.parts[part].variable.filter(|_| !self.parts[part].is_split())
    }

    fn load(&mut self, ir: &mut Editor, part: usize, location: LocationId) -> Id {
        let ty = self.parts[part].ty;
        let value = match self.leaf(part) {
            Some(variable) => build::load(ir, ty, variable, location),
            None => {
                let parts: Vec<Operand> =
                    self.parts[part].children.clone().map(|child| self.load(ir, child, location).into()).collect();
                ir.add(Op::CompositeConstruct, Some(ty), parts, location)
            }
        };
        self.code.push(value);
        value
    }

    fn store(&mut self, ir: &mut Editor, part: usize, value: Id, location: LocationId) {
        if let Some(variable) = self.leaf(part) {
            return self.code.push(build::store(ir, variable, value, location));
        }
        let mut leaves = Vec::new();
        self.take_apart(ir, part, value, location, &mut leaves);
        // A debugger halts where a line starts, so the stores that will stay come first, together, and have the line.
        // Of the others, only a first one has it: no debugger may halt while the variable is half written.
        leaves.sort_by_key(|&(leaf, _)| !self.parts[leaf].is_pinned);
        let lined = leaves.partition_point(|&(leaf, _)| self.parts[leaf].is_pinned).max(1);
        let locations =
            std::iter::repeat_n(location, lined).chain(std::iter::repeat(build::without_line(ir, location)));
        for ((leaf, value), location) in leaves.into_iter().zip(locations) {
            self.store(ir, leaf, value, location);
        }
    }

    fn take_apart(
        &mut self,
        ir: &mut Editor,
        part: usize,
        value: Id,
        location: LocationId,
        leaves: &mut Vec<(usize, Id)>,
    ) {
        if !self.parts[part].is_split() {
            return leaves.push((part, value));
        }
        for (index, child) in (0..).zip(self.parts[part].children.clone()) {
            let piece = ir.add(
                Op::CompositeExtract,
                Some(self.parts[child].ty),
                [value.into(), Operand::Literal(index)],
                location,
            );
            self.code.push(piece);
            self.take_apart(ir, child, piece, location, leaves);
        }
    }

    fn describe(&mut self, ir: &mut Editor, part: usize, whole: Record, path: &mut Vec<u32>, location: LocationId) {
        if let Some(variable) = self.leaf(part) {
            return self.code.push(ir.record_of_part(whole, path, State::Memory(variable), location));
        }
        for (index, child) in (0..).zip(self.parts[part].children.clone()) {
            path.push(index);
            self.describe(ir, child, whole, path, location);
            path.pop();
        }
    }
}
