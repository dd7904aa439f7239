//! Errors and warnings as data. Rendering belongs to the `chiaro` crate.

use crate::{Span, limits};

/// A rule that a diagnostic cites. Each crate lists its own with [`codes!`](crate::codes).
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// The stable code, such as `undeclared-name`.
    pub code: &'static str,
    pub explanation: &'static str,
    /// A source that breaks the rule. Empty where no single short file can.
    pub example: &'static str,
}

/// Defines a crate's `Code` enum from rows of `Variant = "stable-code", "explanation", "example";`.
#[macro_export]
macro_rules! codes {
    ($($name:ident = $code:literal, $explanation:literal, $example:literal;)+) => {
        /// The rules that this crate enforces.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $(#[doc = $explanation] $name,)+
        }

        /// The rule of each [`Code`], in order.
        pub static RULES: &[$crate::Rule] =
            &[$($crate::Rule { code: $code, explanation: $explanation, example: $example },)+];

        impl From<Code> for &'static $crate::Rule {
            fn from(code: Code) -> Self {
                &RULES[code as usize]
            }
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
}

/// A second place that explains a diagnostic.
#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub rule: &'static Rule,
    pub span: Span,
    pub message: String,
    pub labels: Vec<Label>,
    pub help: Option<String>,
}

/// Proof that the user has been told. Whoever holds one stays silent about the consequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported(());

/// The diagnostics of one compile, in the order they arose.
#[derive(Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl Diagnostics {
    pub(crate) fn start(
        &mut self,
        severity: Severity,
        rule: &'static Rule,
        span: Span,
        message: String,
    ) -> DiagnosticBuilder<'_> {
        let diagnostic = Diagnostic { severity, rule, span, message, labels: Vec::new(), help: None };
        DiagnosticBuilder { sink: self, diagnostic: Box::new(diagnostic) }
    }

    /// `Some` if there has been an error.
    pub fn failure(&self) -> Option<Reported> {
        (self.errors > 0).then_some(Reported(()))
    }

    /// Whether so many errors have come that more are not kept, and reading on is pointless.
    pub fn is_saturated(&self) -> bool {
        self.errors >= limits::DIAGNOSTICS
    }

    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.list
    }
}

#[must_use = "a diagnostic is only recorded by `emit`"]
pub struct DiagnosticBuilder<'a> {
    sink: &'a mut Diagnostics,
    /// Boxed, to keep the frames of recursive parsers small.
    diagnostic: Box<Diagnostic>,
}

impl DiagnosticBuilder<'_> {
    /// Points at a second place. A label at no place, such as a built-in's declaration, is left out.
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        if !span.is_none() {
            self.diagnostic.labels.push(Label { span, message: message.into() });
        }
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.diagnostic.help = Some(help.into());
        self
    }

    #[cold]
    pub fn emit(self) -> Reported {
        let Self { sink, diagnostic } = self;
        let count = if diagnostic.severity == Severity::Error { &mut sink.errors } else { &mut sink.warnings };
        let repeats = |last: &Diagnostic| last.span == diagnostic.span && last.message == diagnostic.message;
        if *count < limits::DIAGNOSTICS && !sink.list.last().is_some_and(repeats) {
            *count += 1;
            sink.list.push(*diagnostic);
        }
        Reported(())
    }
}
