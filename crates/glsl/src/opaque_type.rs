//! The types of extensions that are one SPIR-V instruction each.

use chiaro_hir::{ConstantId, OpaqueType, Operand, Type, TypeId};
use chiaro_spirv::Op;

use crate::checker::Checker;

/// The name of each, and whether it is a handle.
const OPAQUE_TYPES: &[(Op, &str, bool)] = &[
    (Op::TypeAccelerationStructureKHR, "accelerationStructureEXT", true),
    (Op::TypeRayQueryKHR, "rayQueryEXT", true),
    (Op::TypeHitObjectEXT, "hitObjectEXT", true),
    (Op::TypeHitObjectNV, "hitObjectNV", true),
    (Op::TypeTensorLayoutNV, "tensorLayoutNV", false),
    (Op::TypeTensorViewNV, "tensorViewNV", false),
];

impl Checker<'_> {
    /// `parameters` are the operands of the type's instruction. For a tensor layout: the dimension and clamp mode,
    /// both `uint`. For a tensor view: the dimension, a `bool`, and one `uint` of the permutation for each dimension.
    pub fn opaque_type(&mut self, op: Op, parameters: &[ConstantId]) -> TypeId {
        let &(_, name, is_handle) = OPAQUE_TYPES.iter().find(|row| row.0 == op).expect("the type is in the table");
        let (name, operands) =
            (self.session.symbols.intern(name), parameters.iter().copied().map(Operand::Constant).collect());
        self.module.types.add_opaque(OpaqueType { name, op, operands, requirements: Vec::new(), is_handle })
    }

    pub fn opaque_op(&self, ty: TypeId) -> Option<Op> {
        if let Type::Opaque(id) = self.module.types.get(ty) { Some(self.module.types.opaque(id).op) } else { None }
    }
}
