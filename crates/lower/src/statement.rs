//! Statements. These functions recurse, so what needs a large frame stands apart and is never inlined.

use chiaro_base::Span;
use chiaro_hir::{Arm, Case, ExpressionId, Flags, Loop, Scalar, StatementId, StatementKind, Storage, VariableId};
use chiaro_ir::debug::State;
use chiaro_ir::{Id, Limit, Operand};
use chiaro_spirv::{Op, SelectionControl};

use crate::access::Place;
use crate::constant::literal_words;
use crate::lowerer::{Lowerer, ids};

impl Lowerer<'_> {
    /// Code that control cannot reach is left out.
    pub fn statements(&mut self, statements: &[StatementId]) {
        for &statement in statements {
            if self.is_reachable() && self.failure.is_none() {
                self.statement(statement);
            }
        }
    }

    /// A function's outermost block is the function's own scope.
    pub fn function_body(&mut self, body: StatementId) {
        match self.hir[body].kind {
            StatementKind::Block(statements) => self.statements(&self.hir.statement_lists[statements]),
            _ => self.statements(&[body]),
        }
        self.span = last_byte(self.hir[body].span);
    }

    fn statement(&mut self, id: StatementId) {
        let (hir, span) = (self.hir, self.hir[id].span);
        self.span = span;
        match &hir[id].kind {
            StatementKind::Expression(expression) => self.evaluate(*expression),
            StatementKind::Declare { variable, initializer } => self.declare(*variable, *initializer),
            StatementKind::Block(statements) => {
                let statements = &hir.statement_lists[*statements];
                let outer = self.enter_block_scope(span, &mut statements.iter());
                self.statements(statements);
                self.leave_block_scope(outer);
                self.span = last_byte(span);
            }
            StatementKind::If { arms, otherwise } => self.if_chain(&hir.arms[*arms], *otherwise),
            StatementKind::Switch { selector, cases, control } => self.switch(*selector, &hir.cases[*cases], *control),
            StatementKind::Loop(repeat) => self.repeat(repeat),
            StatementKind::Break => self.body.break_target.into_iter().for_each(|target| self.branch(target)),
            StatementKind::Continue => self.body.continue_target.into_iter().for_each(|target| self.branch(target)),
            StatementKind::Return(value) => self.return_statement(*value),
            StatementKind::Terminate(op) => drop(self.emit(*op, None, &[])),
        }
    }

    #[inline(never)]
    fn declare(&mut self, variable: VariableId, initializer: Option<ExpressionId>) {
        let (span, storage) = (self.span, self.hir[variable].storage);
        if storage == Storage::Constant {
            return self.describe_local_constant(variable);
        }
        let value = initializer.map(|initializer| self.value(initializer));
        self.span = span;
        if let Some(value) = value.filter(|_| self.hir[variable].qualifiers.flags.contains(Flags::ASSEMBLED)) {
            self.bind(variable, Place::Value(value, self.hir[variable].ty));
            return self.describe_members(variable, value);
        }
        let mut pointer = if storage == Storage::Local {
            let pointer = self.allocate(variable);
            self.describe_local(variable, None, State::Memory(pointer.base));
            pointer
        } else {
            self.global(variable)
        };
        if let Some(value) = value {
            self.write(&mut pointer, value);
        }
    }

    #[inline(never)]
    fn return_statement(&mut self, value: Option<ExpressionId>) {
        let span = self.span;
        let result = value.map(|value| self.value(value)).filter(|&result| self.type_of(result) != self.void);
        self.span = span;
        self.leave_function(result);
    }

    /// Evaluates what a branch depends on, and attributes the branch to it.
    fn condition(&mut self, condition: ExpressionId) -> Id {
        let value = self.value(condition);
        self.span = self.hir[condition].span;
        value
    }

    fn if_chain(&mut self, mut arms: &[Arm], otherwise: Option<StatementId>) {
        let mut open = Vec::new();
        while let [arm, rest @ ..] = arms
            && (rest.is_empty() || !self.is_too_deep_for_chains())
        {
            let (condition, has_otherwise) = (self.condition(arm.condition), !rest.is_empty() || otherwise.is_some());
            let selection = self.begin_selection(condition, true, has_otherwise, arm.control);
            self.statements(&[arm.body]);
            if has_otherwise {
                self.begin_otherwise(selection);
            }
            open.push(selection);
            arms = rest;
        }
        if arms.is_empty() {
            self.statements(otherwise.as_slice());
        } else {
            self.flat_if_chain(arms, otherwise);
        }
        while let Some(selection) = open.pop() {
            self.end_selection(selection);
        }
    }

    #[inline(never)]
    fn flat_if_chain(&mut self, arms: &[Arm], otherwise: Option<StatementId>) {
        let flag = self.pending_flag();
        for arm in arms {
            let guard = self.begin_if_pending(flag);
            let condition = self.condition(arm.condition);
            let link = self.begin_link(flag, condition, arm.control);
            self.statements(&[arm.body]);
            self.end_selection(link);
            self.end_selection(guard);
        }
        if let Some(otherwise) = otherwise {
            let guard = self.begin_if_pending(flag);
            self.statements(&[otherwise]);
            self.end_selection(guard);
        }
    }

    fn switch(&mut self, selector: ExpressionId, cases: &[Case], control: SelectionControl) {
        let (hir, span) = (self.hir, self.span);
        let (labels, merge) = self.dispatch(selector, cases, control);
        let outer_scope =
            self.enter_block_scope(span, &mut cases.iter().flat_map(|case| &hir.statement_lists[case.body]));
        let outer_target = self.body.break_target.replace(merge);
        for (case, &label) in cases.iter().zip(&labels).filter(|(case, _)| !case.body.is_empty()) {
            self.branch(label);
            self.open_block(label);
            self.statements(&hir.statement_lists[case.body]);
        }
        self.body.break_target = outer_target;
        self.leave_block_scope(outer_scope);
        self.leave_construct(merge);
    }

    /// Emits the `OpSwitch`. Returns the label of each case, and the merge.
    #[inline(never)]
    fn dispatch(&mut self, selector: ExpressionId, cases: &[Case], control: SelectionControl) -> (Vec<Id>, Id) {
        let (value, merge) = (self.condition(selector), self.label());
        // A case without statements shares the label of the next.
        let mut labels = vec![merge; cases.len()];
        let mut next = merge;
        for (case, label) in cases.iter().zip(&mut labels).rev() {
            if !case.body.is_empty() {
                next = self.label();
            }
            *label = next;
        }
        let scalar = self.hir[selector].ty.as_scalar().unwrap_or(Scalar::I32);
        let default =
            cases.iter().zip(&labels).find(|(case, _)| case.value.is_none()).map_or(merge, |(_, &label)| label);
        self.reach(default);
        let mut operands = ids(&[value, default]);
        for (case, &label) in cases.iter().zip(&labels) {
            if let Some(number) = case.value.and_then(|value| self.hir.default_integer(value)) {
                operands.extend(literal_words(scalar, number as u64).chain([label.into()]));
                self.reach(label);
            }
        }
        self.check_limit(cases.iter().filter(|case| case.value.is_some()).count(), Limit::CASES);
        self.enter_construct();
        self.emit(Op::SelectionMerge, None, &[merge.into(), Operand::literal(control)]);
        self.emit(Op::Switch, None, &operands);
        (labels, merge)
    }

    fn repeat(&mut self, repeat: &Loop) {
        self.span = Span::new(self.span.start, self.span.end.min(self.span.start + 1));
        let cycle = self.begin_loop(repeat.hints);
        if let Some(condition) = repeat.condition.filter(|_| repeat.test_first) {
            let condition = self.condition(condition);
            self.leave_unless(condition, cycle);
        }
        let outer = (self.body.break_target.replace(cycle.merge), self.body.continue_target.replace(cycle.next_round));
        self.statements(&[repeat.body]);
        (self.body.break_target, self.body.continue_target) = outer;
        self.branch(cycle.next_round);
        self.open_block(cycle.next_round);
        self.span = Span::NONE;
        if self.is_reached(cycle.next_round) {
            if let Some(step) = repeat.step {
                self.evaluate(step);
            }
            if let Some(condition) = repeat.condition.filter(|_| !repeat.test_first) {
                let condition = self.condition(condition);
                self.branch_if(condition, cycle.header, cycle.merge);
            }
        }
        self.branch(cycle.header);
        self.leave_construct(cycle.merge);
    }
}

/// Of a block, this is its closing brace.
fn last_byte(span: Span) -> Span {
    Span::new(span.end.saturating_sub(1).max(span.start), span.end)
}
