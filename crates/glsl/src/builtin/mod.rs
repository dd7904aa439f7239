//! Built-in functions (GLSL 4.60 §8).

use chiaro_base::{Span, Symbol};
use chiaro_hir::{ExpressionId, TypeId};

use crate::availability::Availability;
use crate::checker::Checker;
use crate::language::Language;
use crate::overload::Parameters;

/// All the overloads of one name, in any version. The caller remembers it for each symbol.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Builtin;

/// One overload, with its generic types filled in.
pub(crate) struct Overload {
    pub parameters: Parameters,
    /// What the call lacks here, if anything. Such an overload is chosen only if no other fits, and then reported.
    pub lacks: Option<Availability>,
}

impl Builtin {
    pub fn named(_name: &str) -> Option<Self> {
        None
    }

    /// Whether any overload exists in `language`.
    pub fn is_available(self, _language: &Language) -> bool {
        false
    }
}

impl Checker<'_> {
    /// Appends the overloads that `arguments` (none of which is an error) might fit. The caller chooses among them and
    /// the user's own, so an overload may be left out if it does not fit, and all others if one fits exactly.
    /// A function's name as an argument has `Type::Function`, and a string `Type::String`.
    pub fn builtin_overloads(&mut self, _builtin: Builtin, _arguments: &[TypeId], _overloads: &mut Vec<Overload>) {}

    /// Makes the call of a chosen, available overload: passes the arguments with `pass_arguments`, checks the rules
    /// on them, and ends with `push`, which folds.
    pub fn call_builtin(
        &mut self,
        _overload: &Overload,
        _name: Symbol,
        _arguments: &[ExpressionId],
        span: Span,
    ) -> ExpressionId {
        self.poison(span)
    }
}
