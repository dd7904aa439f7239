//! Statements in the tree.

use chiaro_base::Span;
use chiaro_hir::{Arm, Case, ExpressionId, Loop, StatementId, StatementKind, VariableId};
use chiaro_spirv::{LoopControl, Op, SelectionControl};

use super::{Children, Node, Printer};

fn text(depth: usize, position: u32, text: impl Into<String>) -> (usize, Node) {
    (depth, Node::Text(position, text.into()))
}

impl Printer<'_, '_> {
    pub(super) fn statement(&self, id: StatementId) -> Children {
        let module = &*self.checker.module;
        let position = module[id].span.start;
        let branch = |name: &str| vec![text(0, position, format!("Branch: {name}"))];
        match module[id].kind {
            StatementKind::Expression(value) => vec![(0, Node::Expression(value))],
            StatementKind::Declare { .. } => self.statements(0, &[id]),
            StatementKind::Block(_) if self.is_silent(id) => Vec::new(),
            StatementKind::Block(list) => {
                // A sequence is where its first statement is, and a silent one is nowhere.
                let list = &module.statement_lists[list];
                self.sequence(0, if self.is_silent(list[0]) { 0 } else { module[list[0]].span.start }, list)
            }
            StatementKind::If { arms, otherwise } => self.if_chain(position, &module.arms[arms], otherwise),
            StatementKind::Switch { selector, cases, .. } => self.switch(position, selector, &module.cases[cases]),
            StatementKind::Loop(definition) => self.loop_statement(position, definition),
            StatementKind::Break => branch("Break"),
            StatementKind::Continue => branch("Continue"),
            StatementKind::Return(None) => branch("Return"),
            StatementKind::Return(Some(value)) => {
                vec![text(0, position, "Branch: Return with expression"), (1, Node::Expression(value))]
            }
            StatementKind::Terminate(Op::DemoteToHelperInvocation) => vec![text(0, position, "Demote")],
            StatementKind::Terminate(op) => branch(&format!("{op:?}")[2..]),
        }
    }

    /// Whether a statement prints nothing, as a declaration without a value does.
    fn is_silent(&self, id: StatementId) -> bool {
        let module = &*self.checker.module;
        match module[id].kind {
            StatementKind::Declare { initializer, .. } => initializer.is_none(),
            StatementKind::Block(list) => module.statement_lists[list].iter().all(|&inner| self.is_silent(inner)),
            _ => false,
        }
    }

    fn sequence(&self, depth: usize, position: u32, list: &[StatementId]) -> Children {
        [text(depth, position, "Sequence")].into_iter().chain(self.statements(depth + 1, list)).collect()
    }

    /// The initialisers of one declaration share a sequence.
    fn statements(&self, depth: usize, list: &[StatementId]) -> Children {
        let (module, mut children) = (&*self.checker.module, Children::new());
        let mut open_until = None;
        for &id in list {
            let span = module[id].span;
            let StatementKind::Declare { variable, initializer } = module[id].kind else {
                children.push((depth, Node::Statement(id)));
                open_until = None;
                continue;
            };
            let continues = open_until.is_some_and(|end| {
                end <= span.start && !self.checker.session.sources.text(Span::new(end, span.start)).contains(';')
            });
            if let Some(value) = initializer {
                children.extend((!continues).then(|| text(depth, span.start, "Sequence")));
                children.extend(self.initialization(depth + 1, variable, value));
            }
            open_until = (continues || initializer.is_some()).then_some(span.end);
        }
        children
    }

    pub(super) fn initialization(&self, depth: usize, id: VariableId, value: ExpressionId) -> Children {
        let variable = &self.checker.module[id];
        let (position, ty) = (variable.span.start, self.value_type("temp", variable.ty, variable.qualifiers.precision));
        let head = text(depth, position, format!("move second child to first child ({ty})"));
        vec![head, text(depth + 1, position, self.symbol(id)), (depth + 1, Node::Expression(value))]
    }

    fn if_chain(&self, start: u32, arms: &[Arm], otherwise: Option<StatementId>) -> Children {
        let mut children = Children::new();
        for (depth, arm) in arms.iter().enumerate() {
            let position = if depth == 0 { start } else { self.checker.span_of(arm.condition).start };
            let control = match arm.control {
                SelectionControl::Flatten => ": Flatten",
                SelectionControl::DontFlatten => ": DontFlatten",
                _ => "",
            };
            children.push(text(depth, position, format!("Test condition and select ( temp void){control}")));
            children.extend([text(depth + 1, position, "Condition"), (depth + 1, Node::Expression(arm.condition))]);
            children.push(text(
                depth + 1,
                position,
                if self.is_silent(arm.body) { "true case is null" } else { "true case" },
            ));
            children.push((depth + 1, Node::Statement(arm.body)));
            if depth + 1 < arms.len() || otherwise.is_some_and(|otherwise| !self.is_silent(otherwise)) {
                children.push(text(depth + 1, position, "false case"));
            }
        }
        children.extend(otherwise.map(|otherwise| (arms.len(), Node::Statement(otherwise))));
        children
    }

    fn switch(&self, position: u32, selector: ExpressionId, cases: &[Case]) -> Children {
        let mut children =
            vec![text(0, position, "switch"), text(0, position, "condition"), (1, Node::Expression(selector))];
        children.extend([text(0, position, "body"), text(1, position, "Sequence")]);
        for case in cases {
            let (position, body) = (case.span.start, &self.checker.module.statement_lists[case.body]);
            children.push(text(2, position, if case.value.is_some() { "case:  with expression" } else { "default: " }));
            children.extend(
                case.value
                    .into_iter()
                    .flat_map(|value| [text(3, position, "Constant:"), (4, Node::Constant(position, value))]),
            );
            if !body.iter().all(|&statement| self.is_silent(statement)) {
                children.extend(self.sequence(2, 0, body));
            }
        }
        children
    }

    fn loop_statement(&self, position: u32, Loop { test_first, condition, step, body, hints }: Loop) -> Children {
        let hint = [(LoopControl::Unroll, ": Unroll"), (LoopControl::DontUnroll, ": DontUnroll")]
            .into_iter()
            .find(|(bit, _)| hints.control.intersects(*bit));
        let head = format!(
            "Loop with condition {}tested first{}",
            if test_first { "" } else { "not " },
            hint.map_or("", |hint| hint.1)
        );
        let mut children = vec![text(0, position, head)];
        children.push(text(1, position, if condition.is_some() { "Loop Condition" } else { "No loop condition" }));
        children.extend(condition.map(|condition| (1, Node::Expression(condition))));
        children.extend([
            text(1, position, if self.is_silent(body) { "No loop body" } else { "Loop Body" }),
            (1, Node::Statement(body)),
        ]);
        children.extend(
            step.into_iter()
                .flat_map(|step| [text(1, position, "Loop Terminal Expression"), (1, Node::Expression(step))]),
        );
        children
    }
}
