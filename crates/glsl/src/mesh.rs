//! The indices of a mesh, and GL_NV_mesh_shader's outputs for each view.

use chiaro_base::Span;
use chiaro_hir::{ArrayLength, Flags, TypeId};
use chiaro_spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use crate::availability::{Availability, extension};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::language::Language;
use crate::resource_limits::Limit;
use crate::stage::Stage;
use crate::stage_layout::Setting;

pub(crate) const NV_MESH: Availability = extension(&[NV_mesh_shader]);

impl Language {
    pub fn is_nvidia_mesh(&self) -> bool {
        self.is_enabled(NV_mesh_shader) && !self.is_enabled(EXT_mesh_shader)
    }

    pub fn model(&self) -> ExecutionModel {
        match self.stage {
            Stage::Task if self.is_nvidia_mesh() => ExecutionModel::TaskNV,
            Stage::Mesh if self.is_nvidia_mesh() => ExecutionModel::MeshNV,
            stage => stage.model(),
        }
    }
}

impl Checker<'_> {
    pub fn view_count(&self) -> ArrayLength {
        ArrayLength::Fixed(self.limit(Limit::MaxMeshViewCountNV).max(1) as u32)
    }

    /// Checks and sizes the outermost dimension of a `perviewNV` output.
    pub fn with_view_dimension(&mut self, ty: TypeId, flags: Flags, span: Span) -> TypeId {
        match self.module.types.as_array(ty) {
            _ if !flags.contains(Flags::PER_VIEW) || ty == TypeId::ERROR => ty,
            Some((element, length)) if [ArrayLength::Unsized, self.view_count()].contains(&length) => {
                self.module.types.array(element, self.view_count())
            }
            _ => {
                self.error(
                    Code::Array,
                    span,
                    "what is `perviewNV` needs a dimension of `gl_MaxMeshViewCountNV` elements",
                );
                ty
            }
        }
    }

    /// `ty` without the dimension that counts views.
    pub fn one_view(&self, ty: TypeId, flags: Flags) -> TypeId {
        self.module.types.as_array(ty).filter(|_| flags.contains(Flags::PER_VIEW)).map_or(ty, |(element, _)| element)
    }

    /// Each kind of primitive has its own array of indices.
    pub fn check_primitive_indices(&mut self) {
        const ARRAYS: [(BuiltIn, ExecutionMode); 3] = [
            (BuiltIn::PrimitivePointIndicesEXT, ExecutionMode::OutputPoints),
            (BuiltIn::PrimitiveLineIndicesEXT, ExecutionMode::OutputLinesEXT),
            (BuiltIn::PrimitiveTriangleIndicesEXT, ExecutionMode::OutputTrianglesEXT),
        ];
        let Some(declared) = self.stage_layout.get(Setting::OutputPrimitive) else { return };
        for (built_in, _) in ARRAYS.into_iter().filter(|(_, primitive)| primitive.0 != declared) {
            let array = self.module.globals.iter().find(|&&id| self.module[id].qualifiers.built_in == Some(built_in));
            if let Some(span) = array.and_then(|&id| self.first_uses[id]) {
                let name = self.stage_layout.name_of(Setting::OutputPrimitive).unwrap_or_default();
                self.error(Code::Layout, span, format!("these are not the indices of the shader's `{name}`"));
            }
        }
    }

    /// The length of `gl_PrimitiveIndicesNV`, once the stage's layout gives it.
    pub fn index_count(&self) -> Option<u32> {
        let corners = match ExecutionMode(self.stage_layout.get(Setting::OutputPrimitive)?) {
            ExecutionMode::OutputPoints => 1,
            ExecutionMode::OutputLinesEXT => 2,
            _ => 3,
        };
        self.stage_layout.primitive_count()?.checked_mul(corners)
    }
}
