//! What must be known of all the code before any of it is written.

use chiaro_base::IdMap;
use chiaro_ir::{Id, Module};
use chiaro_spirv::{Decoration, GlslStd450 as Glsl, Op};
use rustc_hash::FxHashMap;

use crate::Problem;
use crate::notes::Notes;
use crate::swizzle::SWIZZLED_STORE;

bitflags::bitflags! {
    /// What is done with a variable, or with a texture under any of its names.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Usage: u8 {
        const READ = 1 << 0;
        const WRITTEN = 1 << 1;
        const COMPARED = 1 << 2;
        const MEASURED = 1 << 3;
        const INTERPOLATED = 1 << 4;
        const COHERENT = 1 << 5;
    }
}

#[derive(Default)]
pub(crate) struct Survey {
    /// The functions that the entry point reaches, each after those that it calls.
    pub order: Vec<usize>,
    pub needs_safe_math: bool,
    pub has_interlock: bool,
    /// Each pointer and handle leads to the one that stands for all that it may be.
    leaders: IdMap<Id, Option<Id>>,
    usages: IdMap<Id, Usage>,
}

impl Survey {
    pub fn new(module: &Module, notes: &Notes, entry: Id, glsl: Option<Id>) -> Result<Self, Problem> {
        let mut positions = IdMap::<Id, usize>::default();
        module.functions.iter().enumerate().for_each(|(index, function)| positions[function.id] = index);
        let mut survey = Self { order: call_order(module, &positions, entry)?, ..Self::default() };
        let mut buffers = FxHashMap::default();
        for &id in module.globals.iter().filter(|&&id| module[id].op == Op::Variable) {
            let Some((_, pointee)) = module[id].ty.and_then(|ty| module.as_pointer(ty)) else { continue };
            let block = module.innermost_type(pointee);
            let members = (0..module[block].operands.len() as u32).map(|member| (block, Some(member)));
            let is_coherent = |target| {
                [Decoration::Coherent, Decoration::Volatile].iter().any(|&kind| notes.at(target, kind).is_some())
            };
            if members.chain([(id, None)]).any(is_coherent) {
                survey.usages[id] |= Usage::COHERENT;
            }
            // Blocks of one kind that share a binding are one buffer.
            if let Some(binding) = notes.of(id, Decoration::Binding).filter(|_| module[block].op == Op::TypeStruct) {
                let kind = (module.literal_at(id, 0), notes.has(block, Decoration::BufferBlock));
                let shape = (module[pointee].op, module.id_at(pointee, 1).filter(|_| pointee != block));
                let first =
                    *buffers.entry((notes.of(id, Decoration::DescriptorSet), binding, kind, shape)).or_insert(id);
                survey.join(id, first);
            }
        }
        for index in survey.order.clone() {
            for &id in module.functions[index].blocks.iter().flat_map(|block| &block.instructions) {
                if let (Op::FunctionCall, Some(callee)) = (module[id].op, module.id_at(id, 0)) {
                    survey.call(module, id, &module.functions[positions[callee]].parameters);
                } else {
                    survey.instruction(module, id, glsl);
                }
            }
        }
        Ok(survey)
    }

    pub fn usage(&self, id: Id) -> Usage {
        self.usages[self.leader(id)]
    }

    pub fn leader(&self, mut id: Id) -> Id {
        while let Some(next) = self.leaders[id] {
            id = next;
        }
        id
    }

    fn join(&mut self, follower: Id, other: Id) {
        let (old, new) = (self.leader(follower), self.leader(other));
        if old != new {
            let usage = self.usages[old];
            (self.leaders[old], self.leaders[follower]) = (Some(new), Some(new));
            self.usages[new] |= usage;
        }
    }

    fn note(&mut self, id: Option<Id>, usage: Usage) {
        id.map(|id| self.leader(id)).into_iter().for_each(|leader| self.usages[leader] |= usage);
    }

    fn call(&mut self, module: &Module, call: Id, parameters: &[Id]) {
        for (argument, &parameter) in module.uses(call).skip(1).zip(parameters) {
            if is_handle(module, argument) {
                self.join(argument, parameter);
            } else if is_pointer(module, argument) {
                self.note(Some(argument), Usage::READ | Usage::WRITTEN);
            }
        }
    }

    fn instruction(&mut self, module: &Module, id: Id, glsl: Option<Id>) {
        let (op, first) = (module[id].op, module.id_at(id, 0));
        match op {
            _ if is_transparent(module, id) => first.into_iter().for_each(|source| self.join(id, source)),
            Op::Load | Op::ImageRead | Op::ImageSparseRead => self.note(first, Usage::READ),
            Op::Store | SWIZZLED_STORE | Op::ImageWrite | Op::CopyMemory => self.note(first, Usage::WRITTEN),
            Op::ArrayLength => self.note(first, Usage::MEASURED),
            Op::IsNan | Op::IsInf => self.needs_safe_math = true,
            Op::BeginInvocationInterlockEXT => self.has_interlock = true,
            Op::ExtInst if first == glsl => match Glsl(module.literal_at(id, 1).unwrap_or(0)) {
                Glsl::Modf | Glsl::Frexp => self.note(module.id_at(id, 3), Usage::WRITTEN),
                Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                    self.note(module.id_at(id, 2), Usage::INTERPOLATED);
                }
                _ => {}
            },
            _ if crate::atomic::is_atomic(op) => self.note(first, Usage::READ | Usage::WRITTEN),
            _ if crate::texture::compares(op) => self.note(first, Usage::COMPARED),
            _ => {}
        }
        if crate::atomic::is_coherent_access(module, id) {
            self.note(first, Usage::COHERENT);
        }
    }
}

fn call_order(module: &Module, positions: &IdMap<Id, usize>, entry: Id) -> Result<Vec<usize>, Problem> {
    let (mut order, mut is_finished) = (Vec::new(), vec![None; module.functions.len()]);
    let mut waiting = vec![(positions[entry], false)];
    while let Some((index, has_callees)) = waiting.pop() {
        match is_finished[index] {
            _ if has_callees => {
                is_finished[index] = Some(true);
                order.push(index);
            }
            Some(true) => {}
            Some(false) => return Err(Problem { message: "a function calls itself".into(), position: None }),
            None => {
                is_finished[index] = Some(false);
                waiting.push((index, true));
                let code = module.functions[index].blocks.iter().flat_map(|block| &block.instructions);
                let callees = code.filter(|&&id| module[id].op == Op::FunctionCall).flat_map(|&id| module.id_at(id, 0));
                waiting.extend(callees.rev().map(|callee| (positions[callee], false)));
            }
        }
    }
    Ok(order)
}

pub(crate) fn is_pointer(module: &Module, value: Id) -> bool {
    module[value].ty.is_some_and(|ty| module[ty].op == Op::TypePointer)
}

/// Whether `value` is a texture, a sampler or an array of those, or points to one.
pub(crate) fn is_handle(module: &Module, value: Id) -> bool {
    module[value].ty.is_some_and(|ty| {
        let ty = module.innermost_type(module.as_pointer(ty).map_or(ty, |(_, pointee)| pointee));
        matches!(module[ty].op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
    })
}

/// Whether `id` only leads to a place or a handle. It gets no variable, but is spelt out wherever it is used.
pub(crate) fn is_transparent(module: &Module, id: Id) -> bool {
    match module[id].op {
        Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => true,
        Op::SampledImage | Op::Image | Op::ImageTexelPointer => true,
        Op::Load => is_handle(module, id),
        Op::CopyObject => is_handle(module, id) || is_pointer(module, id),
        _ => false,
    }
}
