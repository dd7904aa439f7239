//! Whether a printf's arguments fit its format.

use chiaro_base::{Interner, Span};
use chiaro_spirv::printf::{self, ArgumentType, Class};

use crate::{ExpressionId, ExpressionKind, Module, ScalarKind, Type};

impl Module {
    /// The warnings that a call with these `arguments`, the format first, deserves.
    pub fn printf_mismatches(&self, symbols: &Interner, arguments: &[ExpressionId]) -> Vec<(Span, String)> {
        let Some((&format, values)) = arguments.split_first() else { return Vec::new() };
        let ExpressionKind::String(text) = self.expressions[format].kind else { return Vec::new() };
        let types: Vec<_> = values.iter().map(|&value| self.printed_type(value)).collect();
        let warning = |printf::Mismatch { argument, message, suggestion }| {
            let span = self.expressions[argument.map_or(format, |index| values[index])].span;
            (span, suggestion.iter().fold(message, |message, better| format!("{message}; use `{better}`")))
        };
        printf::check(&symbols[text], &types).into_iter().map(warning).collect()
    }

    fn printed_type(&self, value: ExpressionId) -> Option<ArgumentType> {
        let (class, bits, components) = match self.types.get(self.expressions[value].ty) {
            Type::Numeric(numeric) => {
                let class = match numeric.scalar.kind() {
                    ScalarKind::Bool => Class::Bool,
                    ScalarKind::Signed => Class::Signed,
                    ScalarKind::Unsigned => Class::Unsigned,
                    ScalarKind::Float => Class::Float,
                };
                (class, numeric.scalar.bits(), numeric.shape.components().into())
            }
            Type::Reference(_) => (Class::Pointer, 64, 1),
            Type::String => (Class::String, 32, 1),
            _ => return None,
        };
        Some(ArgumentType { class, bits, components })
    }
}
