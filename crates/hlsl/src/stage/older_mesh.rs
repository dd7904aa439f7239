//! `SPV_NV_mesh_shader`, which DXC takes below SPIR-V 1.4. Counts are outputs, the indices are one flat array, and each
//! member of the payload is a variable of its own.

use chiaro_base::Span;
use chiaro_hir::layout::{Layouts, Rules};
use chiaro_hir::{BinaryOp, Constructor, Flags, Qualifiers, Slot, Storage};
use chiaro_spirv::{BuiltIn, StorageClass};

use super::port::{Port, PortId, Side};
use crate::Checked;
use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::place::{Access, Value};
use crate::types::Type;

impl Checker<'_> {
    fn older_output(&mut self, built_in: BuiltIn, ty: Type) -> Value {
        let id = self.built_in_variable(built_in, ty, Side { is_output: true, ..Side::default() }, Span::NONE);
        self.variable(id, ty, Access::Writable)
    }

    /// Only the primitives are counted. Every function must name the same variable, whatever interface is open.
    pub fn older_count(&mut self, built_in: BuiltIn, count: Value) -> Value {
        let output = self.stages.older_count.unwrap_or_else(|| self.older_output(built_in, Type::UINT));
        self.stages.older_count = Some(output);
        let output = Value { expression: self.here(output.expression), ..output };
        self.put(output, count)
    }

    pub(super) fn older_indices(&mut self, primitives: u32, corners: u8) -> PortId {
        let ty = Type::Array(self.array_of(Type::UINT, Some(primitives.saturating_mul(corners.into()))));
        let indices = self.older_output(BuiltIn::PrimitiveIndicesNV, ty);
        self.stages.ports.push(Port::Corners { indices, corners })
    }

    /// The place of one index of a primitive.
    pub(super) fn corner(&mut self, indices: Value, corners: u8, primitive: Value, corner: u8) -> Checked<Value> {
        let primitive = self.cast(primitive, Type::UINT)?;
        let first = self.with_constant(BinaryOp::Multiply, primitive, corners.into());
        let index = self.with_constant(BinaryOp::Add, first, corner.into());
        Ok(self.element(indices, index, Type::UINT))
    }

    fn payload_members(&mut self, ty: Type, class: StorageClass) -> Values {
        if let Some(known) = self.stages.older_payloads.get(&(class, ty)) {
            return known.clone();
        }
        let (lowered, rules) = (self.lowered(ty), Rules { packing: self.packing(false), row_major: false });
        let layout =
            self.module.types.as_struct(lowered).map(|id| Layouts::default().of_struct(&self.module, id, rules));
        let mut variables = Values::new();
        for (member, &offset) in self.members_of(ty).iter().zip(layout.iter().flat_map(|layout| &layout.offsets)) {
            let mut qualifiers = Qualifiers::default();
            qualifiers.flags = Flags::PER_TASK;
            qualifiers.set(Slot::Offset, offset as u32);
            let side = if class == StorageClass::Input { "in" } else { "out" };
            let name = self.symbol(&format!("{side}.var.{}", self.text(member.name)));
            let id = self.new_variable(name, member.span, member.ty, Storage::Global(class), qualifiers);
            variables.push(self.variable(id, Type::Void, Access::Writable));
        }
        self.stages.older_payloads.insert((class, ty), variables.clone());
        variables
    }

    pub(super) fn older_payload(&mut self, ty: Type) -> Value {
        let members = self.payload_members(ty, StorageClass::Input);
        self.construct(Constructor::Aggregate, &members, ty)
    }

    /// Has `setup` hand on `payload`, and start as many workgroups as the product of `counts`.
    pub fn older_dispatch(&mut self, counts: &[Value], payload: Value, setup: &mut Setup) {
        let payload = self.copy(payload, setup);
        for (index, output) in (0..).zip(self.payload_members(payload.ty, StorageClass::Output)) {
            let (target, ty) = (output.expression, self.module[output.expression].ty);
            let value = self.node(chiaro_hir::ExpressionKind::Member { base: payload.expression, index }, ty);
            setup.push(self.node(chiaro_hir::ExpressionKind::Assign { op: None, target, value }, ty));
        }
        let multiply = |product, &count| self.arithmetic(BinaryOp::Multiply, product, count, Type::UINT);
        let count = counts[1..].iter().fold(counts[0], multiply);
        setup.push(self.older_count(BuiltIn::TaskCountNV, count).expression);
    }
}
