//! What GLSL allows and Vulkan's environment for SPIR-V forbids. These are warnings, since glslang compiles them all,
//! and tools other than Vulkan take the module.

use chiaro_base::Span;
use chiaro_hir::{Contents, ExpressionId, Storage, Type, Variable};
use chiaro_spirv::{Dim, ExecutionMode, ExecutionModel, Scope, StorageClass};

use crate::checker::Checker;
use crate::code::Code;
use crate::stage::Stages;
use crate::stage_layout::Setting;

impl Checker<'_> {
    pub fn check_vulkan_environment(&mut self) {
        let globals = self.module.globals.iter().map(|&id| &self.module[id]);
        let mut faults: Vec<_> = globals.filter_map(|it| Some((it.span, self.global_fault(it)?))).collect();
        let layout = &self.stage_layout;
        let centre = layout.span_of(Setting::Flag(ExecutionMode::PixelCenterInteger));
        faults.extend(centre.map(|span| (span, "`pixel_center_integer`")));
        if self.language.model() == ExecutionModel::MeshEXT {
            let counts = [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT].map(Setting::Count);
            let zeros = counts.into_iter().filter(|&count| layout.get(count) == Some(0));
            faults.extend(zeros.filter_map(|count| Some((layout.span_of(count)?, "a mesh with room for nothing"))));
        }
        let payloads = self.globals_in(StorageClass::IncomingRayPayloadKHR).skip(1);
        faults.extend(payloads.map(|payload| (payload.span, "a second incoming payload")));
        for (span, what) in faults {
            self.warn_of_vulkan(span, what);
        }
    }

    fn global_fault(&self, variable: &Variable) -> Option<&'static str> {
        use StorageClass as Class;
        let types = &self.module.types;
        let element = types.as_array(variable.ty).map_or(variable.ty, |(element, _)| element);
        match (variable.storage, types.get(element)) {
            (Storage::Global(Class::UniformConstant | Class::Uniform | Class::StorageBuffer), _)
                if types.as_array(element).is_some() =>
            {
                Some("an array of arrays of resources")
            }
            (Storage::Global(Class::UniformConstant), Type::Struct(_))
                if types.contents(element).contains(Contents::HANDLE) =>
            {
                Some("a sampler or image in a struct")
            }
            (_, Type::Image(image) | Type::SampledImage(image)) if image.dim == Dim::Rect => {
                Some("a rectangle texture")
            }
            (Storage::Global(Class::Input | Class::Output), _)
                if types.contents(element).contains(Contents::REFERENCE) =>
            {
                Some("a buffer reference as an input or output")
            }
            _ => None,
        }
    }

    /// Of a barrier or an atomic.
    pub fn check_scope(&mut self, scope: Scope, is_of_execution: bool, span: Span) {
        let has_workgroups = self.language.stage.is_in(Stages::WORKGROUP.union(Stages::CONTROL));
        let what = match scope {
            _ if !self.language.is_vulkan() => return,
            Scope::Workgroup if !has_workgroups => "the scope of a workgroup in this stage",
            Scope::Workgroup | Scope::Subgroup => return,
            _ if is_of_execution => "a barrier to wait for other than a workgroup or a subgroup",
            _ => return,
        };
        self.warn_of_vulkan(span, what);
    }

    pub fn check_mesh_read(&mut self, expression: ExpressionId) {
        if self.language.model() == ExecutionModel::MeshEXT
            && self.language.is_vulkan()
            && self.place(expression).is_some_and(|place| place.storage == Storage::Global(StorageClass::Output))
        {
            self.warn_of_vulkan(self.span_of(expression), "a mesh shader to read its outputs");
        }
    }

    fn warn_of_vulkan(&mut self, span: Span, what: &str) {
        self.warning(
            Code::NotInVulkan,
            span,
            format!("Vulkan does not allow {what}, so the module is not valid there"),
        );
    }
}
