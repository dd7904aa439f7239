//! `&&`, `||` and `?:`, which do not evaluate all of their operands.

use chiaro_hir::{BinaryOp, ExpressionId, ExpressionKind as Kind, Flags, LogicalOp, Scalar, Storage, TypeId};
use chiaro_ir::Id;
use chiaro_spirv::{Op, SelectionControl, Version};

use crate::expression::Task::{Choose, Value};
use crate::flow::Selection;
use crate::lowerer::Lowerer;

/// The variables of a chain of `?:` whose links stand side by side.
#[derive(Clone, Copy)]
pub(crate) struct Chain {
    pending: Id,
    result: Option<Id>,
}

/// A task of the stack machine. Most carry the expression that they serve.
#[derive(Clone, Copy)]
pub(crate) enum Choice {
    /// All operands have been evaluated, so one instruction does it.
    Select(ExpressionId),
    /// The condition, or the left operand, is on top: branches on it.
    Branch(ExpressionId),
    /// The first arm's value is on top: evaluates the second arm, which is the last field.
    Otherwise(ExpressionId, Selection, ExpressionId),
    /// Ends a selection. The value below the top one comes from the given block.
    Join(ExpressionId, Selection, Id),
    /// Starts the rest of a flattened chain.
    Link(ExpressionId, Chain),
    /// The value of the condition is on top: evaluates `accept` if it holds.
    Accept {
        condition: ExpressionId,
        accept: ExpressionId,
        chain: Chain,
    },
    /// Stores the value on top as the chain's result.
    Yield(Chain),
    End(Selection),
    Collect(ExpressionId, Chain),
}

impl Lowerer<'_> {
    pub fn plan_choice(&mut self, id: ExpressionId) {
        match self.hir[id].kind {
            Kind::Logical { left, right, .. } if self.is_trivial(right, true) => {
                self.plan([Value(left), Value(right), Choose(Choice::Select(id))]);
            }
            Kind::Conditional { condition, accept, reject }
                if self.is_trivial(accept, false) && self.is_trivial(reject, false) =>
            {
                self.plan([Value(condition), Value(accept), Value(reject), Choose(Choice::Select(id))]);
            }
            Kind::Conditional { reject, .. }
                if self.is_too_deep_for_chains() && matches!(self.hir[reject].kind, Kind::Conditional { .. }) =>
            {
                let ty = Some(self.ty(self.hir[id].ty)).filter(|&ty| ty != self.void);
                let chain = Chain {
                    pending: self.pending_flag(),
                    result: ty.map(|ty| self.local_variable(ty, Flags::empty())),
                };
                self.plan([Choose(Choice::Link(id, chain)), Choose(Choice::Collect(id, chain))]);
            }
            Kind::Logical { left: first, .. } | Kind::Conditional { condition: first, .. } => {
                self.plan([Value(first), Choose(Choice::Branch(id))]);
            }
            _ => self.plan([Value(id)]),
        }
    }

    /// Whether evaluating `id` is so cheap and harmless that a branch around it is not worth having.
    fn is_trivial(&self, id: ExpressionId, may_compare: bool) -> bool {
        use BinaryOp::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
        match self.hir[id].kind {
            _ if self.hir[id].ty.as_numeric().is_none_or(|numeric| numeric.shape.is_matrix()) => false,
            Kind::Constant(_) => true,
            Kind::Variable(variable) => matches!(self.hir[variable].storage, Storage::Local | Storage::Parameter(_)),
            Kind::Binary { op: Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual, left, right } => {
                may_compare && self.is_trivial(left, false) && self.is_trivial(right, false)
            }
            _ => false,
        }
    }

    pub fn choose(&mut self, choice: Choice) {
        match choice {
            Choice::Select(id) => self.produce(id, |this, expression| this.select(expression.kind, expression.ty)),
            Choice::Branch(id) => self.branch_on_top(id),
            Choice::Otherwise(id, selection, reject) => {
                let first_arm = self.current_label();
                self.begin_otherwise(selection);
                self.plan([Value(reject), Choose(Choice::Join(id, selection, first_arm))]);
            }
            Choice::Join(id, selection, first_arm) => {
                let (second_arm, second, first) = (self.current_label(), self.pop_value(), self.pop_value());
                self.end_selection(selection);
                self.produce(id, |this, expression| match this.ty(expression.ty) {
                    void if void == this.void => void,
                    ty => this.compute(Op::Phi, ty, &[first, first_arm, second, second_arm]),
                });
            }
            Choice::Link(id, chain) => {
                let end = Choose(Choice::End(self.begin_if_pending(chain.pending)));
                match self.hir[id].kind {
                    Kind::Conditional { condition, accept, reject } => {
                        let test = Choice::Accept { condition, accept, chain };
                        self.plan([Value(condition), Choose(test), end, Choose(Choice::Link(reject, chain))]);
                    }
                    _ => self.plan([Value(id), Choose(Choice::Yield(chain)), end]),
                }
            }
            Choice::Accept { condition, accept, chain } => {
                self.span = self.hir[condition].span;
                let condition = self.pop_value();
                let link = self.begin_link(chain.pending, condition, SelectionControl::None);
                self.plan([Value(accept), Choose(Choice::Yield(chain)), Choose(Choice::End(link))]);
            }
            Choice::Yield(chain) => {
                let value = self.pop_value();
                chain.result.into_iter().for_each(|result| self.store(result, value));
            }
            Choice::End(selection) => self.end_selection(selection),
            Choice::Collect(id, chain) => self.produce(id, |this, expression| {
                let ty = this.ty(expression.ty);
                chain.result.map_or(ty, |result| this.compute(Op::Load, ty, &[result]))
            }),
        }
    }

    fn select(&mut self, kind: Kind, ty: TypeId) -> Id {
        let (last, before) = (self.pop_value(), self.pop_value());
        if let Kind::Logical { op, .. } = kind {
            let op = if op == LogicalOp::And { Op::LogicalAnd } else { Op::LogicalOr };
            return self.compute(op, self.type_of(last), &[before, last]);
        }
        let mut condition = self.pop_value();
        // Before 1.4, the condition has a component for each of the result's.
        if let Some(numeric) = ty.as_numeric().filter(|_| !self.is_since(Version::V1_4)) {
            condition = self.splat(condition, TypeId::numeric(Scalar::Bool, numeric.shape));
        }
        self.compute(Op::Select, self.type_of(last), &[condition, before, last])
    }

    fn branch_on_top(&mut self, id: ExpressionId) {
        let value = self.pop_value();
        if let Kind::Logical { op, left, right } = self.hir[id].kind {
            self.span = self.hir[left].span;
            let selection = self.begin_selection(value, op == LogicalOp::And, false, SelectionControl::None);
            self.work.values.push(value);
            self.plan([Value(right), Choose(Choice::Join(id, selection, selection.header))]);
        } else if let Kind::Conditional { condition, accept, reject } = self.hir[id].kind {
            self.span = self.hir[condition].span;
            let selection = self.begin_selection(value, true, true, SelectionControl::None);
            self.plan([Value(accept), Choose(Choice::Otherwise(id, selection, reject))]);
        }
    }
}
