//! Which variables the code that can run names.

use chiaro_base::{IdMap, Span};

use crate::{ExpressionId, ExpressionKind, Features, FunctionId, Module, StatementId, StatementKind, VariableId};

#[derive(Clone, Copy)]
enum Node {
    Statement(StatementId),
    Expression(ExpressionId),
}

impl Module {
    /// The first mention of each variable: in the initialisers of globals, in the entry points, and then in each
    /// function in the order in which it is first called.
    pub fn first_mentions(&self) -> Vec<(VariableId, Span)> {
        let entry_points = self.entry_point.iter().chain(&self.further_entry_points);
        let mut functions: Vec<FunctionId> = entry_points.map(|entry_point| entry_point.function).collect();
        let mut waiting: Vec<Node> = self.initializers.iter().rev().copied().map(Node::Statement).collect();
        let (mut is_entered, mut is_visited, mut is_named) =
            (IdMap::<_, bool>::default(), IdMap::<_, bool>::default(), IdMap::<_, bool>::default());
        let (mut mentions, mut next) = (Vec::new(), 0);
        loop {
            while let Some(node) = waiting.pop() {
                let first_part = waiting.len();
                match node {
                    Node::Statement(id) => self.statement_parts(id, &mut waiting),
                    Node::Expression(id) if std::mem::replace(&mut is_visited[id], true) => {}
                    Node::Expression(id) => {
                        match self[id].kind {
                            ExpressionKind::Variable(variable) if !std::mem::replace(&mut is_named[variable], true) => {
                                mentions.push((variable, self[id].span));
                            }
                            ExpressionKind::Call { function, .. } | ExpressionKind::Function(function) => {
                                functions.push(function);
                            }
                            _ => {}
                        }
                        self.expression_parts(id, &mut waiting);
                    }
                }
                waiting[first_part..].reverse();
            }
            let Some(&function) = functions.get(next) else { return mentions };
            next += 1;
            if !std::mem::replace(&mut is_entered[function], true) {
                waiting.extend(self[function].body.map(Node::Statement));
            }
        }
    }

    fn statement_parts(&self, id: StatementId, parts: &mut Vec<Node>) {
        let block = |list| self.statement_lists[list].iter().copied().map(Node::Statement);
        match self[id].kind {
            StatementKind::Expression(value) => parts.push(Node::Expression(value)),
            StatementKind::Declare { initializer: value, .. } | StatementKind::Return(value) => {
                parts.extend(value.map(Node::Expression));
            }
            StatementKind::Block(list) => parts.extend(block(list)),
            StatementKind::If { arms, otherwise } => {
                parts.extend(
                    self.arms[arms].iter().flat_map(|arm| [Node::Expression(arm.condition), Node::Statement(arm.body)]),
                );
                parts.extend(otherwise.map(Node::Statement));
            }
            StatementKind::Switch { selector, cases, .. } => {
                parts.push(Node::Expression(selector));
                parts.extend(self.cases[cases].iter().flat_map(|case| block(case.body)));
            }
            StatementKind::Loop(cycle) => {
                let (condition, body) = (cycle.condition.map(Node::Expression), Some(Node::Statement(cycle.body)));
                let step = cycle.step.map(Node::Expression);
                parts.extend(
                    if cycle.test_first { [condition, body, step] } else { [body, step, condition] }
                        .into_iter()
                        .flatten(),
                );
            }
            StatementKind::Break | StatementKind::Continue | StatementKind::Terminate(_) => {}
        }
    }

    fn expression_parts(&self, id: ExpressionId, parts: &mut Vec<Node>) {
        use ExpressionKind::*;
        let mut add = |operands: &[ExpressionId]| parts.extend(operands.iter().copied().map(Node::Expression));
        match self[id].kind {
            Error | Constant(_) | Variable(_) | Function(_) | String(_) => {}
            Member { base, .. } | Swizzle { base, .. } => add(&[base]),
            Address(operand) | Dereference(operand) | Length(operand) | Convert(operand) | NonUniform(operand) => {
                add(&[operand])
            }
            Unary { operand, .. } | Increment { target: operand, .. } => add(&[operand]),
            Index { base, index } => add(&[base, index]),
            Binary { left, right, .. } | Logical { left, right, .. } | Comma { left, right } => add(&[left, right]),
            Assign { target, value, .. } if self.features.contains(Features::VALUE_FIRST) => add(&[value, target]),
            Assign { target, value, .. } => add(&[target, value]),
            Conditional { condition, accept, reject } => add(&[condition, accept, reject]),
            Construct { arguments, .. } => add(&self.expression_lists[arguments]),
            Call { arguments, .. } | Builtin { arguments, .. } => {
                self.arguments[arguments].iter().for_each(|argument| add(&[argument.value]));
            }
        }
    }
}
