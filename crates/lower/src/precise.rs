//! `precise` (GLSL 4.60 §4.9): no operation of a function that contributes to a precise value may be contracted.
//!
//! A variable counts as one object whatever its parts and wherever it is stored to. That marks some operations too
//! many, which is always allowed, and never one too few.

use chiaro_base::IdMap;
use chiaro_ir::{Id, Module};
use chiaro_spirv::{Decoration, GlslStd450, Op};
use rustc_hash::FxHashMap;

pub(crate) fn forbid_contraction(module: &mut Module, mut waiting: Vec<Id>) {
    if waiting.is_empty() {
        return;
    }
    let mut writers = FxHashMap::<Id, Vec<Id>>::default();
    for id in module.code() {
        // A call or a built-in may write through any pointer that it is given.
        let written = match module[id].op {
            Op::Store => 1,
            Op::FunctionCall | Op::ExtInst => usize::MAX,
            _ => 0,
        };
        let is_pointer = |&operand: &Id| module[operand].ty.is_some_and(|ty| module.as_pointer(ty).is_some());
        module
            .uses(id)
            .take(written)
            .filter(is_pointer)
            .for_each(|pointer| writers.entry(root(module, pointer)).or_default().push(id));
    }
    let mut is_seen = IdMap::<Id, bool>::default();
    while let Some(id) = waiting.pop() {
        if !std::mem::replace(&mut is_seen[id], true) {
            waiting.extend(module.uses(id).chain(writers.remove(&id).into_iter().flatten()));
            if can_contract(module, id) {
                module.decorate(id, Decoration::NoContraction, &[]);
            }
        }
    }
}

fn root(module: &Module, mut pointer: Id) -> Id {
    while let (Op::AccessChain, Some(base)) = (module[pointer].op, module.id_at(pointer, 0)) {
        pointer = base;
    }
    pointer
}

fn can_contract(module: &Module, id: Id) -> bool {
    match module[id].op {
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FMod => true,
        Op::ExtInst => module.literal_at(id, 1) == Some(GlslStd450::Fma.0),
        op => (Op::VectorTimesScalar..=Op::Dot).contains(&op),
    }
}
