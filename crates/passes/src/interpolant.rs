//! HLSL samples an input anew by naming any copy of its value, where SPIR-V wants the input's pointer.
//!
//! The front end writes `InterpolateAt*` on the value, with `InterpolateAtVertexAMD` for the value at one vertex. Once
//! the copies are gone, the steps from the input to that value are taken again from the new sample.

use chiaro_ir::{Editor, Function, Id, Operand};
use chiaro_spirv::{Decoration, GlslStd450, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::build::{Operands, load, operand, part_count, type_of};
use crate::effects::is_chain;

const VERTEX_SET: &str = "SPV_AMD_shader_explicit_vertex_parameter";

/// How many steps may lie between an input and the value that names it.
const MOST_STEPS: usize = 64;

pub(crate) const FAULT: &str = "this needs an unchanged copy of a pixel shader's input: one of 32-bit floats to \
    interpolate, or a `nointerpolation` one to read at a vertex";

/// The instruction sets that can sample an input, if the module has them.
#[derive(Clone, Copy)]
pub(crate) struct Sets {
    standard: Option<Id>,
    vertex: Option<Id>,
}

impl Sets {
    pub(crate) fn of(ir: &Editor) -> Self {
        let find = |name| ir.find(Op::ExtInstImport, None, &chiaro_ir::string_operands(name).collect::<Operands>());
        Self { standard: find("GLSL.std.450"), vertex: find(VERTEX_SET) }
    }

    /// Whether `id` samples a value, not a pointer.
    pub(crate) fn samples_value(self, ir: &Editor, id: Id) -> bool {
        let interpolations = GlslStd450::InterpolateAtCentroid.0..=GlslStd450::InterpolateAtOffset.0;
        let set = ir.id_at(id, 0).filter(|_| ir[id].op == Op::ExtInst);
        let interpolates = || ir.literal_at(id, 1).is_some_and(|number| interpolations.contains(&number));
        set.is_some()
            && (set == self.vertex || set == self.standard && interpolates())
            && ir.as_pointer(type_of(ir, operand(ir, id, 2))).is_none()
    }
}

/// Rewrites the samples whose values can be traced, and leaves the others.
pub(crate) fn run(ir: &mut Editor, functions: &mut [Function]) {
    let sets = Sets::of(ir);
    for function in functions {
        let mut has_changed = false;
        for block in &mut function.blocks {
            if !block.instructions.iter().any(|&id| sets.samples_value(ir, id)) {
                continue;
            }
            for id in std::mem::take(&mut block.instructions) {
                if sets.samples_value(ir, id) {
                    ir.update(id);
                    let (value, at_vertex) = (operand(ir, id, 2), ir.id_at(id, 0) == sets.vertex);
                    let (code, known) = Default::default();
                    let mut sampler = Sampler { ir, request: id, at_vertex, code, known };
                    if let Some(sample) = sampler.retrace(value, 0) {
                        block.instructions.extend(sampler.code);
                        ir.replace(id, sample);
                        has_changed = true;
                        continue;
                    }
                }
                block.instructions.push(id);
            }
        }
        if has_changed {
            ir.update_all(function);
        }
    }
}

struct Sampler<'a, 'm> {
    ir: &'a mut Editor<'m>,
    request: Id,
    at_vertex: bool,
    code: Vec<Id>,
    known: FxHashMap<Id, Id>,
}

impl Sampler<'_, '_> {
    /// What `value` would be if the inputs behind it were sampled as the request says.
    fn retrace(&mut self, value: Id, steps: usize) -> Option<Id> {
        if let Some(&known) = self.known.get(&value) {
            return Some(known);
        }
        let data_operands = match self.ir[value].op {
            _ if steps > MOST_STEPS => return None,
            _ if self.ir.is_constant(value) => return Some(value),
            Op::Load => return self.sample_load(value).inspect(|&sample| _ = self.known.insert(value, sample)),
            Op::CompositeExtract | Op::VectorExtractDynamic | Op::CopyObject | Op::Bitcast => 1,
            Op::FConvert | Op::SConvert | Op::UConvert | Op::ConvertSToF | Op::ConvertUToF => 1,
            Op::VectorShuffle | Op::CompositeInsert => 2,
            Op::CompositeConstruct => self.ir.operands(value).len(),
            _ => return None,
        };
        let mut operands = Operands::from_slice(self.ir.operands(value));
        for operand in &mut operands[..data_operands] {
            *operand = self.retrace(operand.as_id()?, steps + 1)?.into();
        }
        let sample = self.emit(self.ir[value].op, type_of(self.ir, value), &operands);
        self.known.insert(value, sample);
        Some(sample)
    }

    fn sample_load(&mut self, value: Id) -> Option<Id> {
        let (pointer, ty) = (operand(self.ir, value, 0), type_of(self.ir, value));
        let variable = if is_chain(self.ir[pointer].op) { operand(self.ir, pointer, 0) } else { pointer };
        if self.ir[variable].op != Op::Variable || self.ir.literal_at(variable, 0)? != StorageClass::Input.0 {
            return None;
        }
        match (self.at_vertex, self.has(variable, Decoration::PerVertexKHR)) {
            (true, true) if pointer != variable => {
                let mut operands = Operands::from_slice(self.ir.operands(pointer));
                operands[1] = operand(self.ir, self.request, 3).into();
                let pointer = self.emit(Op::AccessChain, type_of(self.ir, pointer), &operands);
                let location = self.ir[self.request].location;
                self.code.push(load(self.ir, ty, pointer, location));
                self.code.last().copied()
            }
            (true, _) => None,
            (false, _) if self.has(variable, Decoration::Flat) => Some(value),
            (false, _) => self.interpolate(pointer, ty),
        }
    }

    /// Arrays and matrices are sampled a vector at a time.
    fn interpolate(&mut self, pointer: Id, ty: Id) -> Option<Id> {
        if matches!(self.ir[ty].op, Op::TypeArray | Op::TypeMatrix) {
            let part = self.ir.part_type(ty, None)?;
            let part_pointer = self.ir.pointer_type(StorageClass::Input, part);
            let parts = (0..part_count(self.ir, ty)?).map(|index| {
                let index = self.ir.uint(index);
                let pointer = self.emit(Op::AccessChain, part_pointer, &[pointer.into(), index.into()]);
                self.interpolate(pointer, part).map(Operand::Id)
            });
            let parts = parts.collect::<Option<Operands>>()?;
            return Some(self.emit(Op::CompositeConstruct, ty, &parts));
        }
        let scalar = if self.ir[ty].op == Op::TypeVector { self.ir.part_type(ty, None)? } else { ty };
        let mut operands = Operands::from_slice(self.ir.operands(self.request));
        operands[2] = pointer.into();
        (self.ir[scalar].op == Op::TypeFloat && self.ir.literal_at(scalar, 0) == Some(32))
            .then(|| self.emit(Op::ExtInst, ty, &operands))
    }

    fn has(&self, variable: Id, decoration: Decoration) -> bool {
        let says =
            |&note: &Id| self.ir.id_at(note, 0) == Some(variable) && self.ir.literal_at(note, 1) == Some(decoration.0);
        self.ir.annotations.iter().any(says)
    }

    fn emit(&mut self, op: Op, ty: Id, operands: &[Operand]) -> Id {
        let location = self.ir[self.request].location;
        let id = self.ir.add(op, Some(ty), operands.iter().copied(), location);
        self.code.push(id);
        id
    }
}
