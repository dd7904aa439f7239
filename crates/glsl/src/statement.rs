//! The rules of jumps and switches (GLSL 4.60 §6.2, §6.4).

use chiaro_base::Span;
use chiaro_hir::{Case, ConstantId, ExpressionId, Statement, StatementId, StatementKind, TypeId};
use chiaro_spirv::{Op, Version};
use rustc_hash::FxHashMap;

use crate::access::PACK_420;
use crate::checker::Checker;
use crate::code::Code;

/// A switch whose body is being read.
pub(crate) struct Switch {
    pub selector: ExpressionId,
    pub cases: Vec<Case>,
    labels: FxHashMap<Option<ConstantId>, Span>,
}

impl Checker<'_> {
    pub fn statement(&mut self, kind: StatementKind, span: Span) -> StatementId {
        self.module.statements.push(Statement { kind, span })
    }

    /// `break` or `continue`.
    pub fn jump(&mut self, kind: StatementKind, span: Span) -> StatementId {
        let (loops, switches) = self.body.as_ref().map_or((0, 0), |body| (body.loop_depth, body.switch_depth));
        match kind {
            StatementKind::Continue if loops == 0 => {
                _ = self.error(Code::Jump, span, "`continue` must be inside a loop")
            }
            StatementKind::Break if loops + switches == 0 => {
                _ = self.error(Code::Jump, span, "`break` must be inside a loop or a switch")
            }
            _ => {}
        }
        self.statement(kind, span)
    }

    /// `OpKill` is deprecated in SPIR-V 1.6, so there `discard` demotes, as in glslang.
    pub fn discard(&mut self, span: Span) -> StatementId {
        let op = if self.language.spirv_at_least(Version::V1_6) { Op::DemoteToHelperInvocation } else { Op::Kill };
        self.statement(StatementKind::Terminate(op), span)
    }

    pub fn return_statement(&mut self, value: Option<ExpressionId>, span: Span) -> StatementId {
        let result = self.body.as_mut().map_or(TypeId::ERROR, |body| {
            body.has_returned = true;
            self.module[body.function].result
        });
        let value = match value {
            None if result == TypeId::VOID || result == TypeId::ERROR => None,
            None => Some(self.reject(
                Code::Return,
                span,
                format!("this function must return a `{}`", self.type_name(result)),
            )),
            Some(_) if result == TypeId::VOID => {
                Some(self.reject(Code::Return, span, "a `void` function cannot return a value"))
            }
            Some(value) => {
                let found = self.read(value);
                self.require_arithmetic(result, span, "a returned value");
                if found != result
                    && self.converts(found, result)
                    && !self.language.has(&PACK_420)
                    && !self.language.is_es()
                {
                    self.warning(
                        Code::Return,
                        span,
                        "a returned value is only converted implicitly from version 420 on",
                    );
                }
                Some(self.coerce(value, result, "the returned value"))
            }
        };
        self.statement(StatementKind::Return(value), span)
    }

    pub fn begin_switch(&mut self, mut selector: ExpressionId) -> Switch {
        let ty = self.read(selector);
        if ty != TypeId::ERROR && !ty.as_scalar().is_some_and(|scalar| scalar.is_integer()) {
            selector = self.reject(
                Code::Switch,
                self.span_of(selector),
                format!("a switch selects on an integer, but this is `{}`", self.type_name(ty)),
            );
        }
        self.require_arithmetic(ty, self.span_of(selector), "a switch");
        Switch { selector, cases: Vec::new(), labels: FxHashMap::default() }
    }

    /// `label` is `None` for `default`.
    pub fn add_case(&mut self, switch: &mut Switch, label: Option<ExpressionId>, span: Span) {
        let value = label.and_then(|label| self.case_value(switch.selector, label));
        if value.is_some() == label.is_some()
            && let Some(first) = switch.labels.insert(value, span)
        {
            self.session.error(Code::Switch, span, "the switch already has this label").label(first, "here").emit();
        }
        switch.cases.push(Case { value, span, body: chiaro_base::List::EMPTY });
    }

    fn case_value(&mut self, selector: ExpressionId, label: ExpressionId) -> Option<ConstantId> {
        let (ty, wanted) = (self.type_of(label), self.type_of(selector));
        if self.module.integer_of(label).is_none() || ty == TypeId::BOOL {
            if ty != TypeId::ERROR {
                self.error(
                    Code::NotConstant,
                    self.span_of(label),
                    "a case label must be a constant integer expression",
                );
            }
            return None;
        }
        // Whichever of the two converts, the comparison is of the same bits.
        let label = if self.language.is_es() {
            self.coerce(label, wanted, "the label")
        } else {
            self.convert(label, wanted.as_scalar()?)
        };
        self.module.constant_of(label)
    }

    /// A label at the very end is an error in the versions whose specifications say so.
    pub fn check_last_case(&mut self, span: Span) {
        const MESSAGE: &str = "the last label of a switch must be followed by a statement";
        let is_tolerated = if self.language.is_es() {
            self.language.version == 310
        } else {
            matches!(self.language.version, 440 | 450)
        };
        if is_tolerated {
            self.warning(Code::Switch, span, MESSAGE)
        } else {
            _ = self.error(Code::Switch, span, MESSAGE)
        }
    }
}
