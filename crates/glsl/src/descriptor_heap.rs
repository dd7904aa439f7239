//! Arrays of resources that lie in a descriptor heap, and have no binding (GL_EXT_descriptor_heap).

use chiaro_hir::{Annotation, Features, Flags, Operand, Slot, StructKind, Type, TypeId, Variable};
use chiaro_spirv::Decoration;

use crate::checker::Checker;
use crate::code::Code;
use crate::qualifier::{Markers, Qualification};

impl Checker<'_> {
    /// Applies `descriptor_heap` and `descriptor_stride`, if they are written.
    pub fn place_in_heap(&mut self, qualification: &Qualification, variable: &mut Variable) {
        let (is_in_heap, stride) =
            (qualification.markers.contains(Markers::DESCRIPTOR_HEAP), qualification.descriptor_stride);
        if !is_in_heap && stride.is_none() || variable.ty == TypeId::ERROR {
            return;
        }
        let types = &self.module.types;
        let is_descriptor = |(element, _)| match types.get(element) {
            Type::Struct(id) => types.structs[id].kind == StructKind::Block,
            element => matches!(element, Type::Image(_) | Type::Sampler { .. } | Type::Opaque(_)),
        };
        let fault = if !is_in_heap {
            Some("`descriptor_stride` needs `descriptor_heap`")
        } else if stride.is_some_and(|stride| !stride.is_power_of_two()) {
            Some("`descriptor_stride` must be a power of two")
        } else if variable.qualifiers.has(Slot::Set) || variable.qualifiers.has(Slot::Binding) {
            Some("what is in a descriptor heap has no set or binding")
        } else {
            (!types.as_array(variable.ty).is_some_and(is_descriptor))
                .then_some("`descriptor_heap` belongs on an array of blocks, images, textures or separate samplers")
        };
        if let Some(fault) = fault {
            self.error(Code::Layout, variable.span, fault);
        }
        let stride = stride
            .map(|bytes| Annotation { decoration: Decoration::ArrayStride, operands: vec![Operand::Literal(bytes)] });
        variable.qualifiers.annotations = self.module.annotations.push(stride);
        variable.qualifiers.flags |= Flags::IN_HEAP;
        self.module.features |= Features::STORAGE_BUFFER_CLASS;
    }
}
