//! The functions that emit primitives (GLSL 4.60 §8.13, GL_EXT_mesh_shader).

use chiaro_hir::{Operand, Storage};
use chiaro_spirv::{Op, StorageClass};

use super::operation::Operation::{self, Core};
use super::recipe::Call;
use super::row::*;
use crate::availability::{Availability, desktop, extension, since};
use crate::extension::Extension::*;
use crate::mesh::NV_MESH;
use crate::stage::Stages;

const GEOMETRY: Availability =
    since(150, 320).or(&[EXT_geometry_shader, OES_geometry_shader]).only_in(Stages::GEOMETRY);
const STREAMS: Availability = desktop(400).or(&[ARB_gpu_shader5, NV_gpu_shader5]).only_in(Stages::GEOMETRY);
const MESH: Availability = extension(&[EXT_mesh_shader]);

table! {
    "EmitVertex" => row(&[], VOID, Core(Op::EmitVertex)).when(GEOMETRY);
    "EndPrimitive" => row(&[], VOID, Core(Op::EndPrimitive)).when(GEOMETRY);
    "EmitStreamVertex" => row(&[constant(INT)], VOID, Core(Op::EmitStreamVertex)).when(STREAMS);
    "EndStreamPrimitive" => row(&[constant(INT)], VOID, Core(Op::EndStreamPrimitive)).when(STREAMS);
    "writePackedPrimitiveIndices4x8NV" =>
        row(&[UINT; 2], VOID, Core(Op::WritePackedPrimitiveIndices4x8NV)).when(NV_MESH.only_in(Stages::MESH));
    "SetMeshOutputsEXT" => row(&[UINT; 2], VOID, Core(Op::SetMeshOutputsEXT)).when(MESH.only_in(Stages::MESH));
    "EmitMeshTasksEXT" => row(&[UINT; 3], VOID, Operation::MeshTasks).when(MESH.only_in(Stages::TASK));
}

impl Call<'_, '_> {
    /// The instruction names the payload, which the function leaves implicit.
    pub fn emit_mesh_tasks(&mut self) {
        let (module, mut operands) = (&*self.checker.module, self.all_arguments());
        let payload = Storage::Global(StorageClass::TaskPayloadWorkgroupEXT);
        operands
            .extend(module.globals.iter().find(|&&id| module[id].storage == payload).copied().map(Operand::Variable));
        self.give(Op::EmitMeshTasksEXT, &operands);
    }
}
