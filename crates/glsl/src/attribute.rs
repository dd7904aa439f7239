//! Attributes in double brackets (GL_EXT_control_flow_attributes, GL_EXT_maximal_reconvergence and their kin).

use chiaro_base::{Span, Symbol};
use chiaro_hir::{ExpressionId, FunctionId, LoopHints};
use chiaro_spirv::{ExecutionMode, FunctionControl, LoopControl, OperandKind, SelectionControl};

use crate::availability::extension;
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::{self, *};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Attribute {
    pub name: Symbol,
    pub span: Span,
    pub argument: Option<ExpressionId>,
}

#[derive(Clone, Copy)]
enum Effect {
    Selection(SelectionControl),
    Loop(LoopControl),
    Function(FunctionControl),
    Mode(ExecutionMode),
}

const CONTROL_FLOW: &[Extension] = &[EXT_control_flow_attributes, EXT_control_flow_attributes2];

fn effect(name: &str) -> Option<(Effect, &'static [Extension])> {
    let of_loop = |control| (Effect::Loop(control), CONTROL_FLOW);
    Some(match name {
        "flatten" => (Effect::Selection(SelectionControl::Flatten), CONTROL_FLOW),
        "branch" | "dont_flatten" => (Effect::Selection(SelectionControl::DontFlatten), CONTROL_FLOW),
        "unroll" => of_loop(LoopControl::Unroll),
        "loop" | "dont_unroll" => of_loop(LoopControl::DontUnroll),
        "dependency_infinite" => of_loop(LoopControl::DependencyInfinite),
        "dependency_length" => of_loop(LoopControl::DependencyLength),
        "min_iterations" => of_loop(LoopControl::MinIterations),
        "max_iterations" => of_loop(LoopControl::MaxIterations),
        "iteration_multiple" => of_loop(LoopControl::IterationMultiple),
        "peel_count" => of_loop(LoopControl::PeelCount),
        "partial_count" => of_loop(LoopControl::PartialCount),
        "inline" => (Effect::Function(FunctionControl::Inline), &[EXT_function_control_attributes]),
        "noinline" => (Effect::Function(FunctionControl::DontInline), &[EXT_function_control_attributes]),
        "subgroup_uniform_control_flow" => {
            (Effect::Mode(ExecutionMode::SubgroupUniformControlFlowKHR), &[EXT_subgroup_uniform_control_flow])
        }
        "maximally_reconverges" => (Effect::Mode(ExecutionMode::MaximallyReconvergesKHR), &[EXT_maximal_reconvergence]),
        _ => return None,
    })
}

impl Checker<'_> {
    fn attribute_effect(&mut self, attribute: Attribute) -> Option<Effect> {
        let (effect, extensions) = effect(self.text(attribute.name))?;
        self.require(&extension(extensions), attribute.span, "this attribute");
        Some(effect)
    }

    /// Attributes are hints, so one that is unknown or misplaced only gives a warning.
    pub fn ignore_attribute(&mut self, attribute: Attribute) {
        self.warning(
            Code::Attribute,
            attribute.span,
            format!("the attribute `{}` means nothing here", self.text(attribute.name)),
        );
    }

    pub fn selection_control(&mut self, attributes: &[Attribute]) -> SelectionControl {
        let mut control = SelectionControl::None;
        for &attribute in attributes {
            match self.attribute_effect(attribute) {
                Some(Effect::Selection(chosen)) if attribute.argument.is_none() => control = chosen,
                _ => self.ignore_attribute(attribute),
            }
        }
        control
    }

    pub fn loop_hints(&mut self, attributes: &[Attribute]) -> LoopHints {
        const RIVALS: [(LoopControl, LoopControl); 4] = [
            (LoopControl::Unroll, LoopControl::DontUnroll),
            (LoopControl::PeelCount, LoopControl::DontUnroll),
            (LoopControl::PartialCount, LoopControl::DontUnroll),
            (LoopControl::DependencyLength, LoopControl::DependencyInfinite),
        ];
        let mut hints = std::collections::BTreeMap::new();
        for &attribute in attributes {
            match self.attribute_effect(attribute) {
                Some(Effect::Loop(bit)) => hints.extend(self.loop_hint(bit, attribute).map(|number| (bit, number))),
                _ => self.ignore_attribute(attribute),
            }
        }
        for (_, loser) in RIVALS.into_iter().filter(|(winner, _)| hints.contains_key(winner)).collect::<Vec<_>>() {
            hints.remove(&loser);
        }
        let control = hints.keys().fold(LoopControl::None, |control, &bit| control | bit);
        LoopHints { control, parameters: self.module.numbers.push(hints.into_values().flatten()) }
    }

    /// The hint's number if it takes one; or `None`, if it is wrong or the target has no way to say it.
    fn loop_hint(&mut self, bit: LoopControl, attribute: Attribute) -> Option<Option<u32>> {
        let entry = OperandKind::LoopControl.enumerant(bit.0)?;
        let least = i128::from(bit == LoopControl::DependencyLength || bit == LoopControl::IterationMultiple);
        let number = attribute.argument.and_then(|argument| self.module.integer_of(argument));
        if entry.operands().is_empty() != attribute.argument.is_none()
            || number.is_none() != attribute.argument.is_none()
        {
            self.ignore_attribute(attribute);
            return None;
        }
        if number.is_some_and(|number| !(least..=u32::MAX.into()).contains(&number)) {
            self.error(
                Code::Attribute,
                attribute.span,
                format!("`{}` needs a number of at least {least}", self.text(attribute.name)),
            );
        }
        self.language.spirv_at_least(entry.core_since()?).then_some(number.map(|number| number as u32))
    }

    pub fn apply_function_attributes(&mut self, function: FunctionId, attributes: &[Attribute]) {
        for &attribute in attributes {
            match self.attribute_effect(attribute) {
                Some(Effect::Function(control)) => {
                    let earlier = std::mem::replace(&mut self.module.functions[function].control, control);
                    if earlier != FunctionControl::None && earlier != control {
                        self.error(
                            Code::Attribute,
                            attribute.span,
                            "a function cannot be both `inline` and `noinline`",
                        );
                    }
                }
                Some(Effect::Mode(mode)) => self.stage_layout.set_flag(mode),
                _ => self.ignore_attribute(attribute),
            }
        }
    }
}
