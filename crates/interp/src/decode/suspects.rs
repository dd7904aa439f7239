//! Which loads cannot give an uninitialised value, and so need no check. It only saves time, and errs towards checking.

use chiaro_base::IdMap;
use chiaro_ir::{Function, Id};
use chiaro_spirv::{Op, StorageClass};
use rustc_hash::FxHashMap;

use super::Decoder;

impl Decoder<'_> {
    pub(super) fn find_suspects(&mut self) {
        let (shader, module) = (self.shader, self.module);
        shader.functions.iter().for_each(|function| self.find_initialized(function));
        self.has_suspects = shader.code().any(|id| match module[id].op {
            Op::Load => module.id_at(id, 0).is_some_and(|pointer| self.may_be_uninitialized(pointer)),
            op => op == Op::CooperativeMatrixLoadKHR,
        });
    }

    /// Of what `pointer` points to.
    pub(super) fn may_be_uninitialized(&self, pointer: Id) -> bool {
        let class = self.module[pointer].ty.and_then(|ty| self.module.as_pointer(ty)).map(|(class, _)| class);
        let starts_undefined =
            matches!(class, Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup));
        starts_undefined && !self.is_initialized[pointer]
    }

    /// Finds the variables that are only loaded and stored whole, whose first store is in the first block or in that of
    /// every load, and in which only results of computations are stored.
    fn find_initialized(&mut self, function: &Function) {
        let module = self.module;
        // With the block of the first store, or `None` once the variable is ruled out.
        let mut variables: FxHashMap<Id, Option<usize>> = FxHashMap::default();
        let mut is_moved = IdMap::<Id, bool>::default();
        function.parameters.iter().for_each(|&parameter| is_moved[parameter] = true);
        for (index, block) in function.blocks.iter().enumerate() {
            for &id in &block.instructions {
                let op = module[id].op;
                is_moved[id] = match op {
                    Op::Load => module.uses(id).take(1).any(|pointer| self.may_be_uninitialized(pointer)),
                    Op::Phi | Op::FunctionCall | Op::CooperativeMatrixLoadKHR => true,
                    _ => moves(op) && module.uses(id).any(|operand| is_moved[operand]),
                };
                let locals = module.uses(id).enumerate().filter(|&(_, operand)| module[operand].op == Op::Variable);
                for (position, variable) in
                    locals.filter(|&(_, id)| module.literal_at(id, 0) == Some(StorageClass::Function.0))
                {
                    let is_fine_store =
                        (op, position) == (Op::Store, 0) && module.uses(id).all(|operand| !is_moved[operand]);
                    let first = variables.entry(variable).or_insert(is_fine_store.then_some(index));
                    *first = first.filter(|&first| is_fine_store || op == Op::Load && (first == 0 || first == index));
                }
            }
        }
        variables.into_iter().for_each(|(variable, first)| self.is_initialized[variable] = first.is_some());
    }
}

/// Whether `op` may pass on an operand without looking at it. Only plain arithmetic is known not to.
fn moves(op: Op) -> bool {
    let computes = (Op::ConvertFToU..=Op::BitCount).contains(&op) && op != Op::Select;
    !computes && op != Op::ExtInst
}
