//! The entry point: its modes, its interface, and the flip of `y`.

use chiaro_hir::{ConstantId, Scalar, Storage, TypeId};
use chiaro_ir::debug::LocationId;
use chiaro_ir::{EntryPoint, Id, Limit, Operand};
use chiaro_spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Version};
use rustc_hash::FxHashSet;

use crate::Code;
use crate::lowerer::{Lowerer, ids};

impl Lowerer<'_> {
    /// Its functions are those from the `first` on.
    pub fn finish_entry_point(&mut self, function: Id, first: usize) {
        let entry_point = self.entry_point;
        self.span = self.hir[entry_point.function].span;
        if self.options.invert_y && matches!(entry_point.model, ExecutionModel::MeshEXT | ExecutionModel::MeshNV) {
            self.fail(Code::NoSpirvForm, "inverting `y` is not supported in mesh shaders");
        }
        if let Some(size) = entry_point.workgroup_size {
            self.workgroup_size(function, size);
        }
        for mode in &entry_point.modes {
            let operands = self.fixed_operands(&mode.operands);
            self.mode(function, mode.mode, &operands);
        }
        let is_listed = |&variable: &Id| {
            let class = self.ir.literal_at(variable, 0).map(StorageClass);
            self.is_since(Version::V1_4) || matches!(class, Some(StorageClass::Input | StorageClass::Output))
        };
        let mut interface: Vec<_> = self.global_variables.iter().copied().filter(is_listed).collect();
        if !self.hir.further_entry_points.is_empty() {
            let blocks = self.ir.functions[first..].iter().flat_map(|function| &function.blocks);
            let used: FxHashSet<_> =
                blocks.flat_map(|block| &block.instructions).flat_map(|&id| self.ir.uses(id)).collect();
            interface.retain(|variable| used.contains(variable));
        }
        let name = self.session.symbols[entry_point.name].to_owned();
        self.check_limit(4 + name.len() / 4 + interface.len(), Limit::WORDS);
        self.ir.entry_points.push(EntryPoint { model: entry_point.model, function, name, interface });
    }

    fn mode(&mut self, function: Id, mode: ExecutionMode, parameters: &[Operand]) {
        let has_ids = parameters.iter().any(|operand| operand.as_id().is_some());
        let op = if has_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
        let operands = [function.into(), Operand::literal(mode)].into_iter().chain(parameters.iter().copied());
        let id = self.ir.add(op, None, operands, LocationId::NONE);
        self.ir.modes.push(id);
    }

    pub fn specialized_workgroup_size(&mut self) -> Option<[Id; 3]> {
        let size = self.entry_point.workgroup_size?;
        size.iter()
            .any(|&extent| self.hir.constants[extent].specialized)
            .then(|| size.map(|extent| self.constant(extent)))
    }

    /// SPIR-V 1.6 deprecates the `WorkgroupSize` built-in, but Vulkan only has `LocalSizeId` from that version on.
    fn workgroup_size(&mut self, function: Id, size: [ConstantId; 3]) {
        if let Some(extents) = self.specialized_workgroup_size() {
            let extents = ids(&extents);
            if self.is_since(Version::V1_6) {
                return self.mode(function, ExecutionMode::LocalSizeId, &extents);
            }
            let ty = self.ty(TypeId::vector(Scalar::U32, 3));
            let built_in = self.ir.intern(Op::SpecConstantComposite, Some(ty), &extents);
            self.mark(built_in, None, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]);
        }
        let defaults = size.map(|extent| Operand::Literal(self.hir.default_integer(extent).unwrap_or(1) as u32));
        self.mode(function, ExecutionMode::LocalSize, &defaults);
    }

    /// If the options ask for it, negates the position's `y`. The caller is about to hand a vertex on.
    pub fn invert_y(&mut self) {
        if !self.options.invert_y {
            return;
        }
        let hir = self.hir;
        for &id in hir.globals.iter().filter(|&&id| hir[id].storage == Storage::Global(StorageClass::Output)) {
            let members = hir.types.as_struct(hir[id].ty).map_or(&[][..], |block| &hir.types.structs[block].members);
            let member = members.iter().position(|member| member.qualifiers.built_in == Some(BuiltIn::Position));
            if member.is_none() && hir[id].qualifiers.built_in != Some(BuiltIn::Position) {
                continue;
            }
            let mut y = self.global(id);
            for index in member.into_iter().chain([1]) {
                self.enter_part(&mut y, index as u32);
            }
            let old = self.read(&mut y);
            let new = self.compute(Op::FNegate, self.type_of(old), &[old]);
            self.write(&mut y, new);
        }
    }
}
