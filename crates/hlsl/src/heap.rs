//! Descriptor heaps. Each type of resource that is taken from one gets an unbounded array at the heap's binding.

use chiaro_base::Span;

use crate::Checked;
use crate::checker::Checker;
use crate::object::{Kind, Object};
use crate::place::Value;
use crate::types::Type;

pub const HEAP_NAMES: [&str; 2] = ["ResourceDescriptorHeap", "SamplerDescriptorHeap"];

impl Checker<'_> {
    pub fn heap(&mut self, name: &str) -> Option<Value> {
        let of_samplers = HEAP_NAMES.iter().position(|&heap| heap == name)? == 1;
        let ty = self.object_type(Object::new(Kind::Heap { of_samplers }, Type::Void));
        Some(Value { ty, ..self.uint(0) })
    }

    pub fn is_descriptor_of(&self, descriptor: Type, resource: Type) -> bool {
        self.as_object(descriptor).zip(self.as_object(resource)).is_some_and(|(descriptor, resource)| {
            resource.is_resource() && descriptor.kind == Kind::Descriptor { of_samplers: resource.kind.letter() == 's' }
        })
    }

    pub fn heap_resource(&mut self, descriptor: Value, ty: Type) -> Checked<Value> {
        if !self.resources.heap_views.contains_key(&ty) {
            let heap = usize::from(self.as_object(ty).is_some_and(|object| object.kind.letter() == 's'));
            let array = Type::Array(self.array_of(ty, None));
            let (view, variable, counter) =
                self.new_resource(HEAP_NAMES[heap], Span::NONE, array, Default::default())?;
            self.resources.heaps[heap].push(variable);
            self.resources.heaps[2].extend(counter);
            self.resources.heap_views.insert(ty, view);
        }
        self.index_bindings(self.resources.heap_views[&ty], Value { ty: Type::UINT, ..descriptor })
    }
}
