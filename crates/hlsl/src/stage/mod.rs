//! Entry points, and what the code that they reach may use.

mod direct3d;
mod interlock;
mod mode;
mod older_mesh;
mod port;
mod semantic;
mod wrapper;

use chiaro_base::{Arena, IdMap, Span};
use chiaro_hir::{self as hir, EntryPoint, VariableId};
use chiaro_spirv::{BuiltIn, Capability, Client, ExecutionMode, ExecutionModel, StorageClass, Version};
use rustc_hash::FxHashMap;

pub use self::port::PortId;
use self::port::{Interface, Port};
use crate::build::Values;
use crate::checker::Checker;
use crate::function::FunctionId;
use crate::place::Value;
use crate::types::Type;
use crate::{Checked, Code, Stage};

pub const WORKGROUP_STAGES: &[Stage] = &[Stage::Compute, Stage::Mesh, Stage::Amplification];

#[derive(Clone, Copy)]
pub enum Need {
    Stages(&'static [Stage]),
    Derivatives,
    /// Lanes grouped as for derivatives, where the workgroup allows it.
    Quads,
    Subgroups,
    RayQueries,
    /// The order in which pixels reach a rasterizer-ordered view.
    Order,
    /// The values of `nointerpolation` inputs at all three vertices.
    Vertices,
    Declared(hir::Requirement),
    /// By its place among those that inline SPIR-V asks for.
    Mode(usize),
}

#[derive(Clone, Copy)]
pub struct Restriction {
    feature: &'static str,
    need: Need,
    span: Span,
}

#[derive(Default)]
pub struct Shared {
    ports: Arena<PortId, Port>,
    /// That of the entry point being made.
    interface: Interface,
    /// Those that mesh shaders began when their bodies were checked.
    interfaces: FxHashMap<FunctionId, Interface>,
    entry_span: Span,
    /// The built-in inputs, which any function may read.
    pub inputs: Vec<(BuiltIn, VariableId)>,
    /// The type of vertex and the port of each stream of the geometry shader being made.
    streams: Vec<(Type, PortId)>,
    /// The functions that append a type of vertex to a stream, and that restart a strip.
    emitters: Vec<(Option<Type>, hir::FunctionId)>,
    pub shared_data: FxHashMap<(StorageClass, Type), VariableId>,
    /// What the initialisers of globals call, and use.
    pub initializer_callees: Vec<(hir::FunctionId, Span)>,
    initializer_restrictions: Vec<Restriction>,
    older_count: Option<Value>,
    older_payloads: FxHashMap<(StorageClass, Type), Values>,
}

impl Checker<'_> {
    /// Notes that the current function uses `feature`.
    pub fn restrict(&mut self, feature: &'static str, need: Need) {
        let span = self.span;
        self.restrictions().push(Restriction { feature, need, span });
    }

    pub fn restrictions(&mut self) -> &mut Vec<Restriction> {
        match self.body.function {
            Some(function) => &mut self.instances[function].restrictions,
            None => &mut self.stages.initializer_restrictions,
        }
    }

    /// The stage that `id` is an entry point of.
    fn stage_of(&mut self, id: FunctionId) -> Checked<Option<Stage>> {
        let function = &self.functions[id];
        if function.owner.is_some()
            || function.depth > 0
            || function.signature.is_none()
            || function.syntax.body.is_none()
        {
            return Ok(None);
        }
        let is_named = self.text(function.name) == self.options.entry.as_deref().unwrap_or("main");
        if self.options.stage.is_some() {
            return Ok(self.options.stage.filter(|_| is_named));
        }
        let is_compute = self.options.infers_stage
            && is_named
            && self.attribute(&function.syntax.attributes, "numthreads").is_some();
        let attributes = &function.syntax.attributes;
        let Some(name) = self.attribute_text(attributes, "shader")? else {
            // In a library for Direct3D, these attributes alone make a shader.
            let implied =
                [("maxvertexcount", Stage::Geometry), ("patchconstantfunc", Stage::Hull), ("domain", Stage::Domain)];
            let implied = implied.into_iter().filter(|_| self.options.is_for_direct3d && !self.options.infers_stage);
            let mut implied = implied.filter(|(name, _)| self.attribute(attributes, name).is_some());
            return Ok(implied.next().map(|(_, stage)| stage).or(is_compute.then_some(Stage::Compute)));
        };
        Stage::from_name(&name).map_or_else(|| self.unsupported(&format!("`{name}` shaders")), |stage| Ok(Some(stage)))
    }

    pub fn entry_points(&mut self) -> Checked {
        let mut entries = Vec::new();
        for id in self.functions.ids() {
            entries.extend(self.stage_of(id)?.map(|stage| (id, stage)));
        }
        let name_of = |&(id, _): &(FunctionId, Stage)| self.functions[id].syntax.declarator.name();
        match (&entries[..], self.options.stage) {
            ([], _) if !self.options.needs_entry_point => return Ok(()),
            ([], Some(_)) => {
                let name = self.options.entry.as_deref().unwrap_or("main");
                return self.fail_at(Code::Stage, Span::NONE, format!("the entry point `{name}` is not defined"));
            }
            ([], None) if self.options.infers_stage => {
                return self.fail_at(
                    Code::Stage,
                    Span::NONE,
                    "the stage is not known: name the file like `a.frag.hlsl`, use `--stage`, or add `[shader(...)]`",
                );
            }
            ([], None) => {
                return self.fail_at(
                    Code::Unsupported,
                    Span::NONE,
                    "chiaro does not support libraries without a function that has `[shader(...)]`",
                );
            }
            ([first, second, ..], Some(_)) => return Err(self.redefinition(name_of(second), name_of(first).span)),
            _ => {}
        }
        for (id, stage) in entries {
            let entry_point = self.within(self.functions[id].scope, |this| this.entry_point(id, stage))?;
            match self.module.entry_point {
                None => self.module.entry_point = Some(entry_point),
                Some(_) => self.module.further_entry_points.push(entry_point),
            }
            self.module.further_entry_points.extend(self.direct3d.patch_entry.take());
        }
        Ok(())
    }

    fn entry_point(&mut self, id: FunctionId, stage: Stage) -> Checked<EntryPoint> {
        let (syntax, own_name) = (self.functions[id].syntax, self.functions[id].name);
        let span = syntax.declarator.name().span;
        (self.span, self.stages.entry_span) = (span, span);
        self.check_target(stage)?;
        if self.options.is_for_direct3d {
            self.describe_entry(&syntax.attributes)?;
        }
        let name = self
            .options
            .exported_entry
            .as_ref()
            .filter(|_| self.options.stage.is_some())
            .map_or(own_name, |name| self.symbol(name));
        let mut modes = self.modes(stage, &syntax.attributes)?;
        modes.extend(self.inline_modes(&syntax.attributes)?);
        let workgroup_size =
            stage.has_workgroups().then(|| self.workgroup_size(stage, &syntax.attributes)).transpose()?;
        let function = self.new_function(name, span);
        self.module.functions[function].callees = self.stages.initializer_callees.clone();
        self.instances[function].restrictions = self.stages.initializer_restrictions.clone();
        (self.body.function, self.stages.interface) =
            (Some(function), self.stages.interfaces.remove(&id).unwrap_or_default());
        let is_ordered = stage == Stage::Pixel && self.plan_pixel_needs(id, function)? && !self.options.is_for_direct3d;
        let body = self.wrapper(stage, id, &mut modes)?;
        self.module.functions[function].body =
            Some(if is_ordered { self.interlocked_body(body, &mut modes) } else { body });
        self.body.function = None;
        let interface = std::mem::take(&mut self.stages.interface);
        let (outputs, inputs) = interface.varyings.into_iter().partition(|varying| varying.is_output);
        self.assign_locations(stage, inputs, false).and(self.assign_locations(stage, outputs, true))?;
        modes.extend(interface.modes.into_iter().map(|execution| mode::mode(execution, &[])));
        for restriction in self.reached_restrictions(function)? {
            let size = workgroup_size.map(|size| size.map(|extent| self.module.default_integer(extent).unwrap_or(1)));
            modes.extend(
                self.meet(restriction, stage, size).unwrap_or_default().map(|execution| mode::mode(execution, &[])),
            );
            match restriction.need {
                Need::Declared(requirement) if !self.module.requirements.contains(&requirement) => {
                    self.declare_requirement(requirement, restriction.span)?
                }
                Need::Mode(index) => modes.push(self.inline_spirv.modes[index].clone()),
                _ => {}
            }
            // NVIDIA's extension has the same modes as Khronos's.
            const OLDER: &str = "SPV_NV_compute_shader_derivatives";
            if matches!(restriction.need, Need::Derivatives)
                && size.is_some()
                && self.options.extensions.iter().any(|name| name == OLDER)
            {
                let extension = hir::Requirement::Extension(self.symbol(OLDER));
                self.module.requirements.push(extension);
            }
        }
        modes.sort_by_key(|mode| mode.mode.0);
        modes.dedup();
        let model = match stage {
            Stage::Mesh if self.options.has_older_meshes() => ExecutionModel::MeshNV,
            Stage::Amplification if self.options.has_older_meshes() => ExecutionModel::TaskNV,
            _ => stage.model(),
        };
        Ok(EntryPoint { name, function, model, modes, workgroup_size })
    }

    /// Notes what a pixel shader's code asks of its inputs. True if it uses a rasterizer-ordered view.
    fn plan_pixel_needs(&mut self, id: FunctionId, wrapper: hir::FunctionId) -> Checked<bool> {
        let is_order = |restriction: &Restriction| matches!(restriction.need, Need::Order);
        if let Some(early) = self.reached_restrictions(wrapper)?.into_iter().find(is_order) {
            self.span = early.span;
            return self.unsupported("using a rasterizer-ordered view to initialise a global");
        }
        let main = self.main_instance(id);
        let reached = self.reached_restrictions(main)?;
        self.stages.interface.keeps_vertices = reached.iter().any(|one| matches!(one.need, Need::Vertices));
        Ok(reached.iter().any(is_order))
    }

    fn check_target(&mut self, stage: Stage) -> Checked {
        let extension = match stage {
            Stage::Mesh | Stage::Amplification if !self.options.allows("SPV_NV_mesh_shader") => "SPV_EXT_mesh_shader",
            _ if stage.traces_rays() && self.options.has_older_ray_tracing() => {
                self.module.requirements.push(hir::Requirement::Capability(Capability::RayTracingNV));
                return Ok(());
            }
            _ if stage.traces_rays() => "SPV_KHR_ray_tracing",
            _ => return Ok(()),
        };
        if self.options.target.version < Version::V1_4 || !self.options.allows(extension) {
            let message =
                format!("{} shaders need {extension} and SPIR-V 1.4: add `-fspv-target-env=vulkan1.2`", stage.name());
            return self.fail(Code::Version, message);
        }
        Ok(())
    }

    /// Walks the calls from `root`, which must all end, at functions that have bodies.
    fn reached_restrictions(&mut self, root: hir::FunctionId) -> Checked<Vec<Restriction>> {
        let (mut is_open, mut restrictions) = (IdMap::<hir::FunctionId, Option<bool>>::default(), Vec::new());
        let mut path = vec![(root, 0)];
        while let Some((caller, next)) = path.pop() {
            let Some(&(callee, span)) = self.module[caller].callees.get(next) else {
                is_open[caller] = Some(false);
                restrictions.extend(&self.instances[caller].restrictions);
                continue;
            };
            path.push((caller, next + 1));
            let complaint = match is_open[callee] {
                Some(false) => continue,
                Some(true) => "calls itself, which a shader cannot do",
                None if self.module[callee].body.is_none() => "is called, but has no body",
                None => {
                    is_open[callee] = Some(true);
                    path.push((callee, 0));
                    continue;
                }
            };
            return self.fail_at(
                Code::Function,
                span,
                format!("`{}` {complaint}", self.text(self.module[callee].name)),
            );
        }
        Ok(restrictions)
    }

    /// The execution mode that a restriction calls for, if it can be met at all.
    fn meet(
        &mut self,
        Restriction { feature, need, span }: Restriction,
        stage: Stage,
        size: Option<[i128; 3]>,
    ) -> Checked<Option<ExecutionMode>> {
        let complaint = match (need, size) {
            (Need::Stages(stages), _) if stages.contains(&stage) => return Ok(None),
            (Need::Derivatives | Need::Order | Need::Vertices, _) if stage == Stage::Pixel => return Ok(None),
            (Need::Derivatives, Some([x, 1, 1])) if x % 4 == 0 => {
                return Ok(Some(ExecutionMode::DerivativeGroupLinearKHR));
            }
            (Need::Derivatives | Need::Quads, Some([x, y, _])) if x % 2 == 0 && y % 2 == 0 => {
                return Ok(Some(ExecutionMode::DerivativeGroupQuadsKHR));
            }
            (Need::Derivatives, Some(_)) => "needs a workgroup that is made of quads".into(),
            (Need::Stages(_) | Need::Derivatives | Need::Order | Need::Vertices, _) => {
                format!("cannot be used in a {} shader", stage.name())
            }
            (Need::Subgroups, _) if self.options.target.client == (Client::Vulkan { minor: 0 }) => {
                "needs Vulkan 1.1".into()
            }
            (Need::RayQueries, _) if !self.options.allows("SPV_KHR_ray_query") => "needs SPV_KHR_ray_query".into(),
            (Need::Quads | Need::Subgroups | Need::RayQueries | Need::Declared(_) | Need::Mode(_), _) => {
                return Ok(None);
            }
        };
        self.fail_at(Code::Stage, span, format!("`{feature}` {complaint}"))
    }
}
