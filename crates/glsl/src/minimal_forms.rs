//! The least that an implementation of ESSL 1.00 must take, in loops and indices (appendix A, §4 and §5).
//!
//! Each rule holds only if its switch among the limits is 0, as in WebGL.

use chiaro_base::{IdMap, Span};
use chiaro_hir::{
    BinaryOp, Contents, ExpressionId, ExpressionKind, Loop, Statement, StatementId, StatementKind, Storage, TypeId,
    VariableId,
};
use chiaro_spirv::StorageClass;
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::code::Code;
use crate::keyword::Keyword;
use crate::resource_limits::Limit;
use crate::stage::Stage;

/// The index of each `for` loop that has one, and the step that changes it.
pub(crate) type LoopIndices = FxHashMap<VariableId, ExpressionId>;

impl Checker<'_> {
    pub fn check_loop_kind(&mut self, keyword: Option<Keyword>, span: Span) {
        let limit = match keyword {
            Some(Keyword::While) => Limit::whileLoops,
            Some(Keyword::Do) => Limit::doWhileLoops,
            _ => return,
        };
        if self.limit(limit) == 0 {
            self.error(Code::LoopForm, span, format!("this kind of loop is ruled out by the limit `{limit:?}`"));
        }
    }

    /// `start` is what stands before the first semicolon of the header.
    pub fn check_for_loop(&mut self, start: &[StatementId], form: &Loop, span: Span) {
        if self.language.version != 100 {
            return;
        }
        match self.loop_index(start, form) {
            Some((index, step)) => _ = self.loop_indices.insert(index, step),
            None if self.limit(Limit::nonInductiveForLoops) == 0 => {
                let error = self.session.error(Code::LoopForm, span, "the limits rule out a `for` loop of this form");
                error.help("write `for (int i = CONSTANT; i < CONSTANT; i += CONSTANT)`, or the like").emit();
            }
            None => {}
        }
    }

    fn loop_index(&self, start: &[StatementId], form: &Loop) -> Option<(VariableId, ExpressionId)> {
        let (module, &[start]) = (&*self.module, start) else { return None };
        let Statement { kind: StatementKind::Declare { variable, initializer }, .. } = module[start] else {
            return None;
        };
        let is_index =
            |value: ExpressionId| matches!(module[value].kind, ExpressionKind::Variable(id) if id == variable);
        let is_constant = |value| module.constant_of(value).is_some();
        // The operands are scalars, so only a comparison gives a boolean.
        let compares = matches!(module[form.condition?].kind,
            ExpressionKind::Binary { left, right, .. } if is_index(left) && is_constant(right));
        let steps = match module[form.step?].kind {
            ExpressionKind::Increment { target, .. } => is_index(target),
            ExpressionKind::Assign { op: Some(BinaryOp::Add | BinaryOp::Subtract), target, value } => {
                is_index(target) && is_constant(value)
            }
            _ => false,
        };
        let is_number = matches!(module[variable].ty, TypeId::INT | TypeId::FLOAT);
        (is_number && is_constant(initializer?) && compares && steps).then_some((variable, form.step?))
    }

    /// Checks the writes to loop indices, and all indexing, once the loops are known.
    pub fn check_minimal_forms(&mut self) {
        if self.language.version != 100 {
            return;
        }
        // Whether an expression is made of constants and loop indices alone.
        let mut is_simple = IdMap::<ExpressionId, bool>::default();
        for id in self.module.expressions.ids() {
            let module = &*self.module;
            is_simple[id] = match module[id].kind {
                ExpressionKind::Constant(_) | ExpressionKind::Error => true,
                ExpressionKind::Variable(variable) => self.loop_indices.contains_key(&variable),
                ExpressionKind::Unary { operand: inner, .. }
                | ExpressionKind::Convert(inner)
                | ExpressionKind::Swizzle { base: inner, .. } => is_simple[inner],
                ExpressionKind::Binary { left, right, .. }
                | ExpressionKind::Logical { left, right, .. }
                | ExpressionKind::Index { base: left, index: right } => is_simple[left] && is_simple[right],
                ExpressionKind::Conditional { condition, accept, reject } => {
                    [condition, accept, reject].iter().all(|&it| is_simple[it])
                }
                ExpressionKind::Construct { arguments, .. } => {
                    module.expression_lists[arguments].iter().all(|&it| is_simple[it])
                }
                ExpressionKind::Builtin { arguments, .. } => {
                    module.arguments[arguments].iter().all(|it| is_simple[it.value])
                }
                _ => false,
            };
            match module[id].kind {
                ExpressionKind::Index { base, index } if !is_simple[index] => self.check_general_index(base, index),
                ExpressionKind::Assign { target, .. } | ExpressionKind::Increment { target, .. } => {
                    self.check_index_is_kept(target, id)
                }
                ExpressionKind::Call { arguments, .. } => {
                    let written = module.arguments[arguments].iter().filter(|argument| argument.passing.copies_out());
                    for target in written.map(|argument| argument.value).collect::<Vec<_>>() {
                        self.check_index_is_kept(target, id);
                    }
                }
                _ => {}
            }
        }
    }

    fn check_index_is_kept(&mut self, target: ExpressionId, write: ExpressionId) {
        if let ExpressionKind::Variable(variable) = self.module[target].kind
            && self.loop_indices.get(&variable).is_some_and(|&step| step != write)
            && self.limit(Limit::nonInductiveForLoops) == 0
        {
            self.error(Code::LoopForm, self.span_of(target), "the limits rule out changing a loop's index in its body");
        }
    }

    fn check_general_index(&mut self, base: ExpressionId, index: ExpressionId) {
        let is_vertex = self.language.stage == Stage::Vertex;
        let limit = match self.place(base).map(|place| place.storage) {
            _ if self.module.types.contents(self.type_of(base)).contains(Contents::HANDLE) => {
                Limit::generalSamplerIndexing
            }
            _ if self.module.constant_of(base).is_some() => Limit::generalConstantMatrixVectorIndexing,
            Some(Storage::Global(StorageClass::UniformConstant)) if is_vertex => return,
            Some(Storage::Global(StorageClass::UniformConstant)) => Limit::generalUniformIndexing,
            Some(Storage::Global(StorageClass::Input)) if is_vertex => Limit::generalAttributeMatrixVectorIndexing,
            Some(Storage::Global(StorageClass::Input | StorageClass::Output)) => Limit::generalVaryingIndexing,
            _ => Limit::generalVariableIndexing,
        };
        if self.limit(limit) == 0 {
            let message = format!("without `{limit:?}`, this index must be made of constants and loop indices");
            self.error(Code::LoopForm, self.span_of(index), message);
        }
    }
}
