//! After the last pass: the rules of SPIR-V that passes may bend on the way, and the globals that nothing needs.

use chiaro_base::IdMap;
use chiaro_ir::debug::{Home, Length, State, Type};
use chiaro_ir::{Editor, Function, Id, Marks, RECORD};
use chiaro_spirv::{Op, StorageClass};

use crate::Goal;
use crate::build::type_of;
use crate::facts::Facts;
use crate::records::{Pruner, sink_parts};

pub(crate) fn run(mut ir: Editor, mut facts: Facts, mut functions: Vec<Function>) {
    if ir.globals.iter().any(|&id| ir[id].op == Op::TypeSampledImage) {
        let mut labels = IdMap::default();
        functions.iter_mut().for_each(|function| repeat_sampled_images(&mut ir, function, &mut labels));
    }
    let mut needs = Needs::default();
    needs.of_code(&ir, &functions);
    needs.of_module(&ir, &facts);
    if !ir.debug.variables.is_empty() {
        facts.find_narrow_arithmetic(&ir, &functions);
        needs.of_debugger(&mut ir, &facts, &mut functions);
    }
    ir.functions = functions;
    ir.finish(|id| needs.is_kept[id]);
}

/// `OpSampledImage` must stand in the block that uses it. `labels` has the block of each.
fn repeat_sampled_images(ir: &mut Editor, function: &mut Function, labels: &mut IdMap<Id, Option<Id>>) {
    for block in &mut function.blocks {
        let mut code = Vec::with_capacity(block.instructions.len());
        for &id in &block.instructions {
            for at in 0..ir.operands(id).len() {
                let is_stray = |&used: &Id| labels[used].is_some_and(|label| label != block.label);
                if let Some(combined) = ir.id_at(id, at).filter(is_stray).filter(|_| ir[id].op != Op::Phi) {
                    let (copy, location) = (ir.copy(combined), ir[id].location);
                    ir.set_location(copy, location);
                    ir.set_operand(id, at, copy);
                    code.push(copy);
                }
            }
            if ir[id].op == Op::SampledImage {
                labels[id] = Some(block.label);
            }
            code.push(id);
        }
        block.instructions = code;
    }
}

#[derive(Default)]
struct Needs {
    is_kept: IdMap<Id, bool>,
    /// Globals whose operands are still to be kept.
    waiting: Vec<Id>,
}

impl Needs {
    fn keep(&mut self, ir: &Editor, id: Id) {
        self.waiting.push(id);
        while let Some(id) = self.waiting.pop() {
            if !std::mem::replace(&mut self.is_kept[id], true) {
                self.waiting.extend(ir.uses(id).chain(ir[id].ty));
            }
        }
    }

    fn of_code(&mut self, ir: &Editor, functions: &[Function]) {
        let all = || {
            functions.iter().flat_map(|function| {
                let code =
                    function.blocks.iter().flat_map(|block| [&block.label].into_iter().chain(&block.instructions));
                [&function.id].into_iter().chain(&function.parameters).chain(code).copied()
            })
        };
        all().for_each(|id| self.is_kept[id] = true);
        all().for_each(|id| {
            for used in ir.uses(id).chain(ir[id].ty) {
                if !self.is_kept[used] {
                    self.keep(ir, used);
                }
            }
        });
    }

    fn of_module(&mut self, ir: &Editor, facts: &Facts) {
        for &id in &ir.globals {
            let is_root = match ir[id].op {
                Op::Variable => match StorageClass(ir.literal_at(id, 0).unwrap_or(0)) {
                    StorageClass::Private => false,
                    StorageClass::Workgroup
                    | StorageClass::UniformConstant
                    | StorageClass::Uniform
                    | StorageClass::StorageBuffer
                    | StorageClass::PushConstant => facts.goal == Goal::Legality,
                    // Another stage may name it, and some inputs change how often the shader runs.
                    _ => true,
                },
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => true,
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR => true,
                op => op.entry().is_none(),
            };
            if is_root || ir.marks(id).contains(Marks::PINNED) && ir[id].ty.is_some() {
                self.keep(ir, id);
            }
        }
        ir.modes.iter().flat_map(|&mode| ir.uses(mode)).for_each(|id| self.keep(ir, id));
        for &annotation in &ir.annotations {
            if ir.id_at(annotation, 0).is_some_and(|target| self.is_kept[target]) {
                ir.uses(annotation).for_each(|id| self.keep(ir, id));
            }
        }
    }

    /// Keeps the constants that only debug information names, if they ask nothing more of the device or the pipeline.
    fn of_debugger(&mut self, ir: &mut Editor, facts: &Facts, functions: &mut [Function]) {
        let can_show = self.showable_globals(ir, facts);
        let mut pruner = Pruner::default();
        for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
            sink_parts(ir, block);
            pruner.prune(ir, block);
            for &id in &block.instructions {
                let Some(record) = Some(id).filter(|&id| ir[id].op == RECORD).and_then(|id| ir.current_record(id))
                else {
                    continue;
                };
                let is_true = match record.state {
                    State::Memory(pointer) => {
                        self.is_kept[pointer] && matches!(ir[pointer].op, Op::Variable | Op::FunctionParameter)
                    }
                    // SPIR-V limits the uses of combined images, and of numbers that the device can only store.
                    State::Value(value) => {
                        (self.is_kept[value] || can_show[value])
                            && !matches!(ir[value].op, Op::Undef | Op::SampledImage)
                            && !facts.is_only_stored(ir, type_of(ir, value))
                    }
                    State::Unavailable => continue,
                };
                record.state.id().filter(|_| is_true).into_iter().for_each(|value| self.keep(ir, value));
                ir.restate(id, if is_true { record.state } else { State::Unavailable });
            }
        }
        let values = ir.debug.variables.values().iter().filter_map(|variable| match variable.home {
            Home::Global(storage) => storage,
            Home::Local { .. } => None,
        });
        let lengths = ir.debug.types.values().iter().filter_map(|ty| match *ty {
            Type::Array { length: Length::Specialized(length), .. } => Some(length),
            _ => None,
        });
        values.chain(lengths).filter(|&id| can_show[id]).for_each(|id| self.keep(ir, id));
    }

    fn showable_globals(&self, ir: &Editor, facts: &Facts) -> IdMap<Id, bool> {
        let mut can_show = IdMap::default();
        for &id in &ir.globals {
            can_show[id] = match ir[id].op {
                Op::TypeBool => true,
                Op::TypeInt | Op::TypeFloat => {
                    ir.literal_at(id, 0) == Some(32) || self.is_kept[id] && !facts.is_only_stored(ir, id)
                }
                Op::TypeVector
                | Op::TypeMatrix
                | Op::TypeArray
                | Op::TypeStruct
                | Op::SpecConstantComposite
                | Op::SpecConstantOp => ir.uses(id).chain(ir[id].ty).all(|part| can_show[part]),
                _ if crate::constant::is_known(ir, id) => ir.uses(id).chain(ir[id].ty).all(|part| can_show[part]),
                _ => self.is_kept[id] && ir.is_constant(id),
            };
        }
        can_show
    }
}
