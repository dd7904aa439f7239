//! What may be read and written (GLSL 4.60 §5.8, §4.10).

use chiaro_hir::{Expression, ExpressionId, ExpressionKind, Flags, Storage, VariableId};
use chiaro_spirv::StorageClass;

use crate::checker::Checker;

/// The memory that an expression names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// `None` behind a buffer reference.
    pub variable: Option<VariableId>,
    /// `PhysicalStorageBuffer` behind a buffer reference.
    pub storage: Storage,
    /// Of the variable, and of each member on the way.
    pub flags: Flags,
    pub swizzled: bool,
}

impl Checker<'_> {
    pub fn place(&self, mut expression: ExpressionId) -> Option<Place> {
        let (mut flags, mut swizzled) = (Flags::empty(), false);
        loop {
            let Expression { kind, .. } = self.module[expression];
            expression = match kind {
                ExpressionKind::Variable(id) => {
                    let variable = &self.module[id];
                    return Some(Place {
                        variable: Some(id),
                        storage: variable.storage,
                        flags: flags | variable.qualifiers.flags,
                        swizzled,
                    });
                }
                ExpressionKind::Dereference(_) => {
                    return Some(Place {
                        variable: None,
                        storage: Storage::Global(StorageClass::PhysicalStorageBuffer),
                        flags,
                        swizzled,
                    });
                }
                ExpressionKind::Member { base, index } => {
                    flags |= self.member_of(base, index)?.qualifiers.flags;
                    base
                }
                ExpressionKind::Swizzle { base, .. } => {
                    swizzled = true;
                    base
                }
                ExpressionKind::Index { base, .. } | ExpressionKind::NonUniform(base) => base,
                _ => return None,
            };
        }
    }

    pub fn member_of(&self, base: ExpressionId, index: u32) -> Option<&chiaro_hir::Member> {
        self.module.types.structs[self.module.types.as_struct(self.type_of(base))?].members.get(index as usize)
    }
}
