//! The state of checking, and the making of expressions.
//!
//! The parser calls into [`Checker`] as it reads, and each topic of the language adds its methods in a module of its
//! own. A method that finds a fault reports it and returns something of [`TypeId::ERROR`], about which nobody else
//! complains.

use chiaro_base::{Reported, Session, Span, Symbol};
use chiaro_hir::{ConstantId, Expression, ExpressionId, ExpressionKind, Module, Precision, TypeId};

use crate::Options;
use crate::code::Code;
use crate::language::Language;
use crate::resource_limits::Limit;

pub(crate) struct Checker<'a> {
    pub session: &'a mut Session,
    pub options: &'a Options,
    pub language: Language,
    pub module: &'a mut Module,
}

impl Checker<'_> {
    #[cold]
    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported {
        self.session.error(code, span, message).emit()
    }

    #[cold]
    pub fn warning(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.session.warning(code, span, message).emit();
    }

    /// Reports an error, and returns the expression that stands for what was wrong.
    #[cold]
    pub fn reject(&mut self, code: Code, span: Span, message: impl Into<String>) -> ExpressionId {
        let reported = self.error(code, span, message);
        self.error_expression(reported, span)
    }

    pub fn error_expression(&mut self, _: Reported, span: Span) -> ExpressionId {
        self.poison(span)
    }

    /// Stands for an expression with an operand that is wrong already.
    pub fn poison(&mut self, span: Span) -> ExpressionId {
        self.push_unfolded(ExpressionKind::Error, TypeId::ERROR, Precision::None, span)
    }

    /// Adds an expression, folded if it is constant.
    #[inline]
    pub fn push(&mut self, kind: ExpressionKind, ty: TypeId, precision: Precision, span: Span) -> ExpressionId {
        let kind = self.module.fold(kind, ty).map_or(kind, ExpressionKind::Constant);
        self.push_unfolded(kind, ty, precision, span)
    }

    #[inline]
    pub fn push_unfolded(
        &mut self,
        kind: ExpressionKind,
        ty: TypeId,
        precision: Precision,
        span: Span,
    ) -> ExpressionId {
        self.module.expressions.push(Expression { kind, ty, precision, span })
    }

    pub fn constant(&mut self, constant: ConstantId, span: Span) -> ExpressionId {
        self.push_unfolded(
            ExpressionKind::Constant(constant),
            self.module.constants[constant].ty,
            Precision::None,
            span,
        )
    }

    #[inline]
    pub fn type_of(&self, expression: ExpressionId) -> TypeId {
        self.module[expression].ty
    }

    #[inline]
    pub fn span_of(&self, expression: ExpressionId) -> Span {
        self.module[expression].span
    }

    pub fn is_error(&self, expression: ExpressionId) -> bool {
        self.type_of(expression) == TypeId::ERROR
    }

    /// GLSL 4.60 §4.7.2: an operation has the highest precision among its operands.
    pub fn highest_precision(&self, operands: &[ExpressionId]) -> Precision {
        operands.iter().map(|&operand| self.module[operand].precision).max().unwrap_or_default()
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.session.symbols[symbol]
    }

    pub fn limit(&self, limit: Limit) -> i32 {
        self.options.limits.get(limit)
    }
}
