//! Recursion, missing bodies, and what the entry point reaches (GLSL 4.60 §6.1.2).

use chiaro_base::{IdMap, Span};
use chiaro_hir::{ExpressionKind, FunctionId, VariableId};

use crate::checker::Checker;
use crate::code::Code;
use crate::tree::Item;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Visit {
    #[default]
    Unseen,
    Open,
    Done,
}

impl Checker<'_> {
    /// Recursion is an error even in functions that nothing calls.
    pub fn check_recursion(&mut self) {
        let mut visits = IdMap::<FunctionId, Visit>::default();
        let mut stack = Vec::new();
        for root in self.module.functions.ids() {
            stack.extend((visits[root] == Visit::Unseen).then_some((root, 0)));
            while let Some((function, next)) = stack.pop() {
                let Some(&(callee, span)) = self.module[function].callees.get(next) else {
                    visits[function] = Visit::Done;
                    continue;
                };
                visits[function] = Visit::Open;
                stack.push((function, next + 1));
                match visits[callee] {
                    Visit::Unseen => stack.push((callee, 0)),
                    Visit::Open => {
                        let message = format!("`{}` is recursive", self.text(self.module[callee].name));
                        self.session
                            .error(Code::Recursion, Span::NONE, message)
                            .label(span, "this call closes the cycle")
                            .emit();
                    }
                    Visit::Done => {}
                }
            }
        }
    }

    /// Each function that can run, with the place of a call of it.
    fn reachable_functions(&self) -> IdMap<FunctionId, Option<Span>> {
        let mut reached = IdMap::<FunctionId, Option<Span>>::default();
        let mut pending: Vec<_> = self
            .functions
            .entry_point
            .map(|entry| (entry, Span::NONE))
            .into_iter()
            .chain(self.initializer_callees.clone())
            .collect();
        while let Some((function, span)) = pending.pop() {
            if reached[function].is_none() {
                reached[function] = Some(span);
                pending.extend(&self.module[function].callees);
            }
        }
        reached
    }

    /// The global initialisers, and the functions that can run.
    pub fn reachable_items(&self) -> Vec<Item> {
        let reached = self.reachable_functions();
        self.tree_notes
            .items
            .iter()
            .copied()
            .filter(|&item| !matches!(item, Item::Function(function) if reached[function].is_none()))
            .collect()
    }

    pub fn check_bodies(&mut self) {
        let reached = self.reachable_functions();
        for function in self.module.functions.ids() {
            if let (Some(call), None) = (reached[function], self.module[function].body) {
                self.link_error(
                    format!("`{}` has no body", self.text(self.module[function].name)),
                    &[(call, "but it is called here")],
                );
            }
        }
    }

    /// The variables that are named outside the functions that cannot run.
    pub fn live_globals(&self) -> IdMap<VariableId, bool> {
        let reached = self.reachable_functions();
        let mut is_dead = vec![false; self.module.expressions.len()];
        for function in self.module.functions.ids().filter(|&function| reached[function].is_none()) {
            is_dead[self.functions.expressions(function)].fill(true);
        }
        let mut live = IdMap::<VariableId, bool>::default();
        for (expression, is_dead) in self.module.expressions.values().iter().zip(is_dead) {
            if let (ExpressionKind::Variable(variable), false) = (expression.kind, is_dead) {
                live[variable] = true;
            }
        }
        live
    }
}
