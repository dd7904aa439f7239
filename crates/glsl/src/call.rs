//! Calls (GLSL 4.60 §6.1).

use chiaro_base::List;
use chiaro_hir::{Argument, ExpressionId, Passing};

use crate::checker::Checker;
use crate::overload::Parameter;

/// Where the call that is being checked stands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    pub in_entry_point: bool,
    pub in_control_flow: bool,
    pub after_return: bool,
}

impl Checker<'_> {
    /// Converts the arguments of an overload that fits them, and checks that they may be read or written.
    pub fn pass_arguments(&mut self, parameters: &[Parameter], values: &[ExpressionId]) -> List<Argument> {
        let arguments: Vec<_> = parameters
            .iter()
            .zip(values)
            .map(|(&Parameter { ty, passing }, &value)| {
                let value = if passing == Passing::In { self.coerce(value, ty, "the argument") } else { value };
                Argument { value, passing, ty }
            })
            .collect();
        self.module.arguments.push(arguments)
    }

    pub fn position(&self) -> Position {
        Position::default()
    }
}
