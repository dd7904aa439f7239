//! Resources in descriptor heaps (`SPV_EXT_descriptor_heap`). A heap has no type; each variable is a way of reading it.

use chiaro_hir::layout::Rules;
use chiaro_hir::{self as hir, Flags, Type, Variable};
use chiaro_ir::debug::LocationId;
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::access::{Memory, Pointer};
use crate::lowerer::Lowerer;

impl Lowerer<'_> {
    /// A pointer to the array of descriptors that `variable` takes its heap for.
    pub fn heap_view(&mut self, variable: &Variable, class: StorageClass) -> Pointer {
        let (element, block) = (self.part_type(variable.ty, 0), self.block_of(variable.ty));
        let descriptor = match block {
            Some(_) => self.ir.intern(Op::TypeBufferEXT, None, &[Operand::literal(class)]),
            None => self.ty(element),
        };
        let uint = self.ty(hir::TypeId::UINT);
        let size = variable
            .qualifiers
            .annotations
            .is_empty()
            .then(|| self.ir.intern(Op::ConstantSizeOfEXT, Some(uint), &[descriptor.into()]));
        let array = self.ir.add_global(Op::TypeRuntimeArray, None, &[descriptor.into()], LocationId::NONE);
        if let Some(size) = size {
            self.ir.annotate(Op::DecorateId, array, None, Decoration::ArrayStrideIdEXT, [size.into()]);
        }
        self.annotate(array, None, &variable.qualifiers);
        let heap = self.heap(matches!(self.hir.types.get(element), Type::Sampler { .. }));
        let rules = block.and_then(|block| Rules::of_block(self.hir, block));
        Pointer::new(heap, Memory { ty: variable.ty, pointee: array, class, rules, flags: variable.qualifiers.flags })
    }

    fn heap(&mut self, of_samplers: bool) -> Id {
        self.heaps[usize::from(of_samplers)].unwrap_or_else(|| {
            let (ty, class) = (self.untyped_pointer(StorageClass::UniformConstant), StorageClass::UniformConstant);
            let heap =
                self.ir.add_global(Op::UntypedVariableKHR, Some(ty), &[Operand::literal(class)], LocationId::NONE);
            let built_in = if of_samplers { BuiltIn::SamplerHeapEXT } else { BuiltIn::ResourceHeapEXT };
            self.mark(heap, None, Decoration::BuiltIn, &[built_in.0]);
            self.global_variables.push(heap);
            *self.heaps[usize::from(of_samplers)].insert(heap)
        })
    }

    pub fn untyped_pointer(&mut self, class: StorageClass) -> Id {
        self.ir.intern(Op::TypeUntypedPointerKHR, None, &[Operand::literal(class)])
    }

    /// Steps from a view of a heap to one of its images or samplers, or into one of its buffers.
    pub fn enter_heap(&mut self, pointer: &mut Pointer, index: Id) {
        let Memory { ty, pointee: array, class, rules, flags } = pointer.memory;
        let (ty, heap) = (self.part_type(ty, 0), pointer.base);
        let mut base = self.compute(Op::UntypedAccessChainKHR, self.type_of(heap), &[array, heap, index]);
        let pointee = self.ty_under(ty, rules);
        if rules.is_some() {
            self.mark_block(pointee, Decoration::Block);
            let buffer = self.ir.pointer_type(class, pointee);
            base = self.compute(Op::BufferPointerEXT, buffer, &[base]);
        }
        *pointer = Pointer::new(base, Memory { ty, pointee, class, rules, flags: flags - Flags::IN_HEAP });
    }
}
