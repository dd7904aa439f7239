//! Handles, in the three ways that shader models and libraries make them.

use chiaro_direct3d::{Class, Kind, Operation as Dx, Resource};
use chiaro_dxil::{Access, ConstantKind, Operation, Value};

use super::Writer;
use super::function::Draft;
use crate::binding::{Binding, texel_of};
use crate::code::{Binary, Ty};

/// The shader model from which a handle comes with the properties of its resource.
pub const ANNOTATED: u32 = 6;

fn properties(resource: &Resource, binding: Binding) -> [u32; 2] {
    let traits = [
        resource.class == Class::Writable,
        resource.is_ordered,
        resource.is_coherent,
        binding.has_counter || binding.compares,
    ];
    let traits = traits.into_iter().rev().fold(0, |all, one| all << 1 | u32::from(one));
    let (component, count) = texel_of(resource);
    let detail = match resource.kind {
        kind if kind.has_texels() => component as u32 | u32::from(count) << 8 | resource.detail << 16,
        Kind::Feedback | Kind::FeedbackArray => resource.detail,
        _ => binding.bytes,
    };
    [resource.kind as u32 | binding.alignment.ilog2() << 8 | traits << 12, detail]
}

impl Writer<'_> {
    pub fn handle(&mut self, draft: &mut Draft<'_>, index: usize, element: Value, is_non_uniform: bool) {
        let (resource, binding) =
            (&self.program.interface.resources[index], self.program.bindings[index].unwrap_or_default());
        let (void, non_uniform) = (self.llvm.scalar(Ty::Void), self.llvm.number(Ty::Bool, Some(is_non_uniform.into())));
        let (class, is_annotated) =
            (self.llvm.number(Ty::Byte, Some(resource.class as u64)), self.program.options.shader_model >= ANNOTATED);
        let handle = if resource.is_heap {
            let is_sampler = self.llvm.number(Ty::Bool, Some((resource.class == Class::Sampler).into()));
            self.call(draft, Dx::CreateHandleFromHeap, void, &[element, is_sampler, non_uniform])
        } else if let Some(&global) = self.resource_globals.get(&index) {
            self.library_handle(draft, global, Some(element).filter(|_| resource.count != Some(1)), is_non_uniform)
        } else if is_annotated {
            let [first, last, space] = [binding.first, binding.last, binding.space].map(|word| self.llvm.int(word));
            let (range, register) = (
                self.constant_struct(b'B', vec![first, last, space, class]),
                self.register(draft, element, binding.first),
            );
            self.call(draft, Dx::CreateHandleFromBinding, void, &[range, register, non_uniform])
        } else {
            let (id, register) = (self.llvm.int(binding.id), self.register(draft, element, binding.first));
            self.call(draft, Dx::CreateHandle, void, &[class, id, register, non_uniform])
        };
        if is_annotated {
            let words = properties(resource, binding).map(|word| self.llvm.int(word));
            let properties = self.constant_struct(b'A', words.into());
            self.call(draft, Dx::AnnotateHandle, void, &[handle, properties]);
        }
    }

    fn constant_struct(&mut self, letter: u8, members: Vec<Value>) -> Value {
        let void = self.llvm.scalar(Ty::Void);
        let ty = self.lettered_type(letter, void, "");
        self.llvm.constant(ty, ConstantKind::Aggregate(members))
    }

    fn register(&mut self, draft: &mut Draft<'_>, element: Value, first: u32) -> Value {
        match self.llvm.module.integer(element) {
            _ if first == 0 => element,
            Some(known) => self.llvm.int(first.wrapping_add(known as u32)),
            None => {
                let (first, ty) = (self.llvm.int(first), self.llvm.scalar(Ty::I32));
                self.add(draft, Operation::Binary { code: Binary::Add as u8, flags: 0 }, vec![element, first], Some(ty))
            }
        }
    }

    fn library_handle(
        &mut self,
        draft: &mut Draft<'_>,
        global: Value,
        element: Option<Value>,
        is_non_uniform: bool,
    ) -> Value {
        let pointer = self.element_pointer(draft, global, element.as_slice());
        if is_non_uniform && element.is_some() {
            let yes = self.llvm.words(&[1]);
            self.attach(draft, "dx.nonuniform", yes);
        }
        let ty = self.type_of(draft, pointer);
        let ty = self.llvm.module.types.pointee(ty).unwrap_or(ty);
        let loaded = self.add(
            draft,
            Operation::Load(Access { alignment: 4, volatile: false, atomicity: None }),
            vec![pointer],
            Some(ty),
        );
        self.call(draft, Dx::CreateHandleForLib, ty, &[loaded])
    }
}
