//! The state of checking, and the making of expressions.
//!
//! The parser calls into [`Checker`] as it reads, and each topic of the language adds its methods in a module of its
//! own. A method that finds a fault reports it and returns something of [`TypeId::ERROR`], about which nobody else
//! complains.

use chiaro_base::{IdMap, Reported, Session, Span, Symbol};
use chiaro_hir::layout::Layouts;
use chiaro_hir::{
    ConstantId, Expression, ExpressionId, ExpressionKind, Flags, FunctionId, Module, Precision, TypeId, VariableId,
};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::array::OpenArrays;
use crate::binding::Counters;
use crate::block::Defaults;
use crate::builtin::{Builtin, Overload};
use crate::builtin_variable::BuiltinVariables;
use crate::code::Code;
use crate::feedback::Feedback;
use crate::function::{Body, Functions};
use crate::language::Language;
use crate::link::Earlier;
use crate::location::Locations;
use crate::resource_limits::Limit;
use crate::scope::Scopes;
use crate::stage_layout::StageLayout;

pub(crate) struct Checker<'a> {
    pub session: &'a mut Session,
    pub options: &'a Options,
    pub language: Language,
    pub module: &'a mut Module,

    // What each source starts afresh.
    pub source_index: usize,
    pub earlier: Earlier,
    pub scopes: Scopes,
    pub defaults: Defaults,
    pub body: Option<Body>,

    // What the sources of a stage share.
    pub functions: Functions,
    /// The functions that the initialisers of globals call.
    pub initializer_callees: Vec<(FunctionId, Span)>,
    pub builtin_variables: BuiltinVariables,
    pub first_uses: IdMap<VariableId, Option<Span>>,
    pub open_arrays: OpenArrays,
    pub stage_layout: StageLayout,
    pub locations: Locations,
    pub counters: Counters,
    pub feedback: Feedback,
    pub loop_indices: crate::minimal_forms::LoopIndices,
    pub tree_notes: crate::tree::Notes,
    pub constant_ids: FxHashMap<u32, Span>,
    /// Every flag that has been written, so that a rule about a rare one costs other shaders nothing.
    pub flags_in_use: Flags,

    // Caches.
    pub layouts: Layouts,
    pub builtins: IdMap<Symbol, Option<Option<Builtin>>>,
    pub overload_scratch: Vec<Overload>,
}

impl<'a> Checker<'a> {
    pub fn new(session: &'a mut Session, options: &'a Options, module: &'a mut Module) -> Self {
        Self {
            session,
            options,
            language: Language::new(options),
            module,
            source_index: 0,
            earlier: Default::default(),
            scopes: Default::default(),
            defaults: Default::default(),
            body: Default::default(),
            functions: Default::default(),
            initializer_callees: Default::default(),
            builtin_variables: Default::default(),
            first_uses: Default::default(),
            open_arrays: Default::default(),
            stage_layout: Default::default(),
            locations: Default::default(),
            counters: Default::default(),
            feedback: Default::default(),
            loop_indices: Default::default(),
            constant_ids: Default::default(),
            flags_in_use: Default::default(),
            tree_notes: Default::default(),
            layouts: Default::default(),
            builtins: Default::default(),
            overload_scratch: Default::default(),
        }
    }

    pub fn start_source(&mut self, index: usize) {
        let module = &*self.module;
        self.source_index = index;
        self.earlier = Earlier {
            variables: module.variables.len(),
            globals: module.globals.len(),
            structs: module.types.structs.len(),
        };
        (self.language, self.scopes, self.defaults, self.body) =
            (Language::new(self.options), Scopes::default(), Defaults::default(), None);
        self.functions.start_source();
        self.builtin_variables.start_source();
    }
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
        let Expression { kind, span, .. } = &self.module[expression];
        if let &ExpressionKind::Assign { target, .. } = kind { self.module[target].span.to(*span) } else { *span }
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
