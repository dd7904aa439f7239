//! The shaders of a module, with all that is known of them before any is written.

use chiaro_base::{Arena, Span};
use chiaro_direct3d::{Entry, Interface, Role, Stage};
use chiaro_ir::debug::ScopeId;
use chiaro_ir::{EntryPoint, Id, Module};
use chiaro_spirv::{ExecutionMode, ExecutionModel};

use crate::binding::{self, Binding};
use crate::code::{Code, Root, RootId, Step};
use crate::facts::Facts;
use crate::features::Needs;
use crate::generator::{Generator, Usage};
use crate::properties::Properties;
use crate::signature::Signatures;
use crate::{Fault, Options, Result, Site};

const STAGES: [(ExecutionModel, Stage, u32); 14] = [
    (ExecutionModel::Fragment, Stage::Pixel, 0),
    (ExecutionModel::Vertex, Stage::Vertex, 0),
    (ExecutionModel::GLCompute, Stage::Compute, 0),
    (ExecutionModel::Geometry, Stage::Geometry, 0),
    (ExecutionModel::TessellationControl, Stage::Hull, 0),
    (ExecutionModel::TessellationEvaluation, Stage::Domain, 0),
    (ExecutionModel::RayGenerationKHR, Stage::RayGeneration, 3),
    (ExecutionModel::IntersectionKHR, Stage::Intersection, 3),
    (ExecutionModel::AnyHitKHR, Stage::AnyHit, 3),
    (ExecutionModel::ClosestHitKHR, Stage::ClosestHit, 3),
    (ExecutionModel::MissKHR, Stage::Miss, 3),
    (ExecutionModel::CallableKHR, Stage::Callable, 3),
    (ExecutionModel::MeshEXT, Stage::Mesh, 5),
    (ExecutionModel::TaskEXT, Stage::Amplification, 5),
];
/// Those at the start of [`STAGES`] that need nothing but what SPIR-V says.
const INFERRED_STAGES: usize = 3;

pub struct Function {
    pub name: String,
    pub scope: Option<ScopeId>,
    pub code: Code,
}

pub struct Shader {
    pub stage: Stage,
    pub entry: Entry,
    /// The entry point, and then a hull shader's patch constant function.
    pub functions: Vec<Function>,
    /// The structs that a ray tracing shader takes.
    pub parameters: Vec<Id>,
    pub signatures: Signatures,
    pub properties: Properties,
    pub preserves_subnormals: Option<bool>,
    /// The first shader model that has the stage, if the validator counts that.
    pub first_model: u32,
    pub needs: Needs,
}

impl Shader {
    pub fn name(&self) -> &str {
        &self.functions[0].name
    }

    /// The steps that run, each with its operands.
    pub fn steps(&self) -> impl Iterator<Item = (&Step, &[crate::code::Value])> {
        self.functions
            .iter()
            .flat_map(|Function { code, .. }| code.executed().map(|(id, step)| (step, code.operands(id))))
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.entry.span, message)
    }
}

pub struct Program<'a> {
    pub facts: Facts<'a>,
    pub options: &'a Options,
    pub interface: Interface,
    pub shaders: Vec<Shader>,
    pub roots: Arena<RootId, Root>,
    /// These two have an item for each resource. Only those that are used are bound.
    pub usages: Vec<Usage>,
    pub bindings: Vec<Option<Binding>>,
    /// The module of strings that decodes what printf writes.
    pub formats: Option<Vec<u32>>,
}

impl<'a> Program<'a> {
    pub fn new(ir: &'a Module, interface: Option<Interface>, options: &'a Options) -> Result<Self> {
        let is_declared = interface.is_some();
        let mut generator = Generator::new(ir, interface.unwrap_or_default(), options);
        match &ir.entry_points[..] {
            _ if is_declared => {}
            [only] if let Some(row) = STAGES[..INFERRED_STAGES].iter().find(|row| row.0 == only.model) => {
                generator.stage = row.1;
                generator.infer_interface(only.function);
            }
            _ => {
                return Err(Fault::at(
                    Span::NONE,
                    "from GLSL and SPIR-V, DXIL is made of one vertex, fragment or compute shader",
                ));
            }
        }
        generator.shared.usages.resize(generator.interface.resources.len(), Usage::default());
        for (&(variable, _), role) in &generator.roles {
            if let Role::Resource(resource) = *role {
                generator.shared.usages[resource].ty = Some(ir.innermost_type(generator.facts.pointee(variable)));
            }
        }
        let mut shaders = Vec::<Shader>::new();
        for (point, entry) in ir.entry_points.iter().zip(generator.interface.entries.clone()) {
            if !entry.is_patch_function {
                shaders.push(generator.begin_shader(point, entry)?);
            }
            if let Some(shader) = shaders.last_mut() {
                generator.add_function(point, shader)?;
            }
        }
        // Hull shaders that share a patch constant function each have a copy, which needs a name of its own.
        let mut names = rustc_hash::FxHashSet::default();
        for (index, patch) in shaders.iter_mut().filter_map(|shader| shader.functions.get_mut(1)).enumerate() {
            if !names.insert(patch.name.clone()) {
                patch.name += &format!(".{index}");
            }
        }
        let Generator { facts, interface, shared, .. } = generator;
        let (roots, usages, formats) = (shared.roots, shared.usages, shared.formats.module());
        let mut this = Self { facts, options, interface, shaders, roots, usages, bindings: Vec::new(), formats };
        this.bindings = binding::bind(&this)?;
        for index in 0..this.shaders.len() {
            let shader = &this.shaders[index];
            let (needs, properties) = (Needs::of(&this, shader, &shader.functions)?, this.with_memory(shader));
            (this.shaders[index].needs, this.shaders[index].properties) = (needs, properties);
            crate::rules::check(&this, &this.shaders[index])?;
        }
        Ok(this)
    }

    pub fn fault(&self, step: &Step, message: impl Into<String>) -> Fault {
        Fault { message: message.into(), site: Site::of(self.facts.ir, step.source) }
    }
}

impl Generator<'_> {
    fn begin_shader(&mut self, point: &EntryPoint, entry: Entry) -> Result<Shader> {
        let Some(&(_, stage, since)) = STAGES.iter().find(|row| row.0 == point.model) else {
            return Err(Fault::at(entry.span, format!("DXIL has no stage like {:?}", point.model)));
        };
        if since > self.options.shader_model {
            return Err(Fault::at(entry.span, format!("this stage needs shader model 6.{since}")));
        }
        self.stage = stage;
        let ports = self.interface.ports.iter().enumerate().filter(|(_, port)| port.entry == entry.span);
        let signatures = Signatures::new(stage, ports, self.options)?;
        let mut parameters: Vec<_> = (self.roles.iter())
            .filter_map(|(&(variable, _), role)| match *role {
                Role::Parameter { entry: owner, position } if owner == entry.span => {
                    Some((position, self.facts.pointee(variable)))
                }
                _ => None,
            })
            .collect();
        parameters.sort_by_key(|parameter| parameter.0);
        let parameters: Vec<_> = parameters.into_iter().map(|parameter| parameter.1).collect();
        let has = |mode| self.facts.mode(point.function, mode) == Some(&[32u32].map(chiaro_ir::Operand::Literal));
        let preserves_subnormals = [(ExecutionMode::DenormPreserve, true), (ExecutionMode::DenormFlushToZero, false)]
            .into_iter()
            .find(|row| has(row.0));
        Ok(Shader {
            stage,
            preserves_subnormals: preserves_subnormals.map(|row| row.1),
            properties: self.properties(point.function, &entry, &signatures, &parameters),
            entry,
            functions: Vec::new(),
            parameters,
            signatures,
            first_model: if self.options.validator >= 8 { since } else { 0 },
            needs: Needs::default(),
        })
    }

    fn add_function(&mut self, point: &EntryPoint, shader: &mut Shader) -> Result {
        let Some(function) = self
            .facts
            .ir
            .functions
            .iter()
            .find(|function| function.id == point.function && !function.blocks.is_empty())
        else {
            return Err(shader.fault("the entry point has no code"));
        };
        std::mem::swap(&mut self.signatures, &mut shader.signatures);
        let mut code = self.entry_function(function);
        std::mem::swap(&mut self.signatures, &mut shader.signatures);
        self.fault.take().map_or(Ok(()), Err)?;
        if self.options.is_optimized {
            code.remove_dead_steps();
        }
        shader.signatures.note_uses(&code);
        shader.functions.push(Function { name: point.name.clone(), scope: function.scope, code });
        Ok(())
    }
}
