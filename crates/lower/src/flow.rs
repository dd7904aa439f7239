//! Blocks, and the constructs that they form.

use chiaro_base::{IdMap, Span};
use chiaro_hir::{Flags, LoopHints, TypeId, VariableId};
use chiaro_ir::debug::LocationId;
use chiaro_ir::{Block, Id, Limit, Operand};
use chiaro_spirv::{Op, SelectionControl, StorageClass};

use crate::lowerer::{Lowerer, ids};

/// A chain of `else if` or `?:` nests up to this depth. Its further links stand side by side.
const CHAIN_DEPTH: usize = 64;

/// The function being built.
#[derive(Default)]
pub(crate) struct Body {
    blocks: Vec<Block>,
    /// The open block, and the first id made in it. There is none after a terminator.
    open: Option<(Id, Id)>,
    pub instructions: Vec<Id>,
    variables: Vec<Id>,
    /// The labels that a branch leads to.
    is_reached: IdMap<Id, bool>,
    depth: usize,
    pub break_target: Option<Id>,
    pub continue_target: Option<Id>,
    /// The variables to forget when the function ends.
    pub locals: Vec<VariableId>,
    pub is_entry_point: bool,
    pub is_precise: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Selection {
    /// The block that branches.
    pub header: Id,
    otherwise: Id,
    merge: Id,
}

#[derive(Clone, Copy)]
pub(crate) struct Cycle {
    pub header: Id,
    pub next_round: Id,
    pub merge: Id,
}

impl Lowerer<'_> {
    pub fn label(&mut self) -> Id {
        self.ir.add(Op::Label, None, [], LocationId::NONE)
    }

    pub fn is_reachable(&self) -> bool {
        self.body.open.is_some()
    }

    pub fn is_reached(&self, label: Id) -> bool {
        self.body.is_reached[label]
    }

    pub fn open_block(&mut self, label: Id) {
        debug_assert!(self.body.open.is_none());
        self.body.open = Some((label, self.ir.next_id()));
    }

    /// The rest of an expression after a terminator gets a block that nothing reaches.
    #[inline]
    pub fn current_label(&mut self) -> Id {
        self.body.open.map(|(label, _)| label).unwrap_or_else(|| {
            let label = self.label();
            self.open_block(label);
            label
        })
    }

    pub fn is_in_current_block(&self, instruction: Id) -> bool {
        self.body.open.is_some_and(|(_, first)| instruction >= first)
    }

    pub fn close_block(&mut self) {
        if let Some((label, _)) = self.body.open.take() {
            self.body.blocks.push(Block { label, instructions: self.body.instructions.clone() });
            self.body.instructions.clear();
        }
    }

    pub fn take_blocks(&mut self) -> Vec<Block> {
        self.body.blocks[0].instructions.splice(..0, self.body.variables.drain(..));
        std::mem::take(&mut self.body.blocks)
    }

    /// A new variable of the function.
    pub fn local_variable(&mut self, pointee: Id, flags: Flags) -> Id {
        let (ty, location) = (self.ir.pointer_type(StorageClass::Function, pointee), self.location());
        let variable = self.ir.add(Op::Variable, Some(ty), [Operand::literal(StorageClass::Function)], location);
        self.body.variables.push(variable);
        self.check_limit(self.body.variables.len(), Limit::LOCALS);
        self.mark_aliasing(variable, pointee, flags);
        variable
    }

    /// A new variable that holds `value`.
    pub fn temporary(&mut self, value: Id) -> Id {
        let variable = self.local_variable(self.type_of(value), Flags::empty());
        self.store(variable, value);
        variable
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        self.emit(Op::Store, None, &[pointer.into(), value.into()]);
    }

    pub fn reach(&mut self, label: Id) {
        self.body.is_reached[label] = true;
    }

    /// Goes to `target`, if control gets this far.
    pub fn branch(&mut self, target: Id) {
        if self.is_reachable() {
            self.reach(target);
            self.emit(Op::Branch, None, &[target.into()]);
        }
    }

    pub fn branch_if(&mut self, condition: Id, accept: Id, reject: Id) {
        self.reach(accept);
        self.reach(reject);
        self.emit(Op::BranchConditional, None, &ids(&[condition, accept, reject]));
    }

    pub fn enter_construct(&mut self) {
        self.body.depth += 1;
        self.check_limit(self.body.depth, Limit::NESTING);
    }

    /// Goes on in `merge`. Jumps from there get no line, or a debugger would step into an arm that did not run.
    pub fn leave_construct(&mut self, merge: Id) {
        self.branch(merge);
        self.body.depth -= 1;
        self.span = Span::NONE;
        self.open_block(merge);
        if !self.is_reached(merge) {
            self.emit(Op::Unreachable, None, &[]);
        }
    }

    pub fn is_too_deep_for_chains(&self) -> bool {
        self.body.depth >= CHAIN_DEPTH
    }

    /// Starts the code that runs if `condition` is `wanted`.
    pub fn begin_selection(
        &mut self,
        condition: Id,
        wanted: bool,
        has_otherwise: bool,
        control: SelectionControl,
    ) -> Selection {
        let (header, first, merge) = (self.current_label(), self.label(), self.label());
        let otherwise = if has_otherwise { self.label() } else { merge };
        self.enter_construct();
        self.emit(Op::SelectionMerge, None, &[merge.into(), Operand::literal(control)]);
        let (accept, reject) = if wanted { (first, otherwise) } else { (otherwise, first) };
        self.branch_if(condition, accept, reject);
        self.open_block(first);
        Selection { header, otherwise, merge }
    }

    pub fn begin_otherwise(&mut self, selection: Selection) {
        self.branch(selection.merge);
        self.open_block(selection.otherwise);
    }

    pub fn end_selection(&mut self, selection: Selection) {
        self.leave_construct(selection.merge);
    }

    /// A variable that says that no link of a flattened chain has been taken yet.
    pub fn pending_flag(&mut self) -> Id {
        let yes = self.bool(true);
        self.temporary(yes)
    }

    pub fn begin_if_pending(&mut self, flag: Id) -> Selection {
        let ty = self.ty(TypeId::BOOL);
        self.span = Span::NONE;
        let is_pending = self.compute(Op::Load, ty, &[flag]);
        self.begin_selection(is_pending, true, false, SelectionControl::None)
    }

    /// Starts a link of a flattened chain, which runs if `condition` holds.
    pub fn begin_link(&mut self, flag: Id, condition: Id, control: SelectionControl) -> Selection {
        let (selection, no) = (self.begin_selection(condition, true, false, control), self.bool(false));
        self.store(flag, no);
        selection
    }

    pub fn begin_loop(&mut self, hints: LoopHints) -> Cycle {
        let [header, first, next_round, merge] = [(); 4].map(|()| self.label());
        self.current_label();
        self.branch(header);
        self.open_block(header);
        self.enter_construct();
        let mut operands = ids(&[merge, next_round]);
        operands.push(Operand::literal(hints.control));
        operands.extend(self.hir.numbers[hints.parameters].iter().copied().map(Operand::Literal));
        self.emit(Op::LoopMerge, None, &operands);
        self.branch(first);
        self.open_block(first);
        Cycle { header, next_round, merge }
    }

    pub fn leave_unless(&mut self, condition: Id, cycle: Cycle) {
        let body = self.label();
        self.branch_if(condition, body, cycle.merge);
        self.open_block(body);
    }

    /// Runs `body` for each index below `length`.
    pub fn count_up_to(&mut self, length: Id, body: &mut dyn FnMut(&mut Self, Id)) {
        let (span, ty, bool) = (self.span, self.type_of(length), self.ty(TypeId::BOOL));
        let zero = self.ir.intern(Op::ConstantNull, Some(ty), &[]);
        let counter = self.temporary(zero);
        let cycle = self.begin_loop(LoopHints::default());
        let index = self.compute(Op::Load, ty, &[counter]);
        let goes_on = self.compute(Op::ULessThan, bool, &[index, length]);
        self.leave_unless(goes_on, cycle);
        body(self, index);
        self.branch(cycle.next_round);
        self.open_block(cycle.next_round);
        let words = if self.ir.literal_at(ty, 0) == Some(64) { 2 } else { 1 };
        let one = self.ir.intern(Op::Constant, Some(ty), &[1, 0].map(Operand::Literal)[..words]);
        let next = self.compute(Op::IAdd, ty, &[index, one]);
        self.store(counter, next);
        self.branch(cycle.header);
        self.leave_construct(cycle.merge);
        self.span = span;
    }
}
