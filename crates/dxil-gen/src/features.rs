//! What a shader asks of the device (DXIL.rst, "Shader Flags"), and the shader model that each thing needs.

use chiaro_direct3d::{Class, Effect, Kind, Operation, Stage, Stages};

use crate::Result;
use crate::code::{Action, Binary, Cast, Code, Home, StepId, Ty, Value};
use crate::program::{Function, Program, Shader};
use crate::signature::{List, Meaning};

bitflags::bitflags! {
    /// Validator 1.8 refuses the flag for sampler feedback, even where that is used.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Flags: u64 {
        const UNOPTIMIZED = 1 << 0;
        const DOUBLES = 1 << 2;
        const EARLY_TESTS = 1 << 3;
        const RAW_BUFFERS = 1 << 4;
        const LOW_PRECISION = 1 << 5;
        const DOUBLE_EXTENSIONS = 1 << 6;
        const ALL_BOUND = 1 << 8;
        const EARLY_LAYERS = 1 << 9;
        const INNER_COVERAGE = 1 << 10;
        const STENCIL = 1 << 11;
        const TILED = 1 << 12;
        const TYPED_LOADS = 1 << 13;
        const MANY_WRITABLE = 1 << 15;
        const WRITABLE_EVERYWHERE = 1 << 16;
        const ORDERED = 1 << 18;
        const WAVES = 1 << 19;
        const LONG_INTEGERS = 1 << 20;
        const VIEW = 1 << 21;
        const BARYCENTRICS = 1 << 22;
        const NATIVE_LOW_PRECISION = 1 << 23;
        const SHADING_RATE = 1 << 24;
        const RAY_QUERIES = 1 << 25;

        const WIDE_TYPED_ATOMICS = 1 << 27;
        const WIDE_SHARED_ATOMICS = 1 << 28;
        const MESH_DERIVATIVES = 1 << 29;
        const RESOURCE_HEAP = 1 << 30;
        const SAMPLER_HEAP = 1 << 31;
        const WIDE_HEAP_ATOMICS = 1 << 32;
        const NO_ALIASES = 1 << 33;
        const ADVANCED_TEXTURES = 1 << 34;
        const WRITABLE_MULTISAMPLED = 1 << 35;
        const COMPARISON_GRADIENTS = 1 << 37;
        const COMMAND_INFORMATION = 1 << 38;
    }
}

/// The bit that each flag has among the container's features.
#[rustfmt::skip]
const FEATURES: [(Flags, u32); 26] = [
    (Flags::DOUBLES, 0), (Flags::WRITABLE_EVERYWHERE, 2), (Flags::MANY_WRITABLE, 3), (Flags::DOUBLE_EXTENSIONS, 5),
    (Flags::TILED, 8), (Flags::STENCIL, 9), (Flags::INNER_COVERAGE, 10), (Flags::TYPED_LOADS, 11), (Flags::ORDERED, 12),
    (Flags::EARLY_LAYERS, 13), (Flags::WAVES, 14), (Flags::LONG_INTEGERS, 15), (Flags::VIEW, 16), (Flags::BARYCENTRICS, 17),
    (Flags::LOW_PRECISION.union(Flags::NATIVE_LOW_PRECISION), 18), (Flags::SHADING_RATE, 19), (Flags::RAY_QUERIES, 20),
     (Flags::WIDE_TYPED_ATOMICS, 22), (Flags::WIDE_SHARED_ATOMICS, 23), (Flags::MESH_DERIVATIVES, 24),
    (Flags::RESOURCE_HEAP, 25), (Flags::SAMPLER_HEAP, 26), (Flags::WIDE_HEAP_ATOMICS, 28), (Flags::ADVANCED_TEXTURES, 29),
    (Flags::WRITABLE_MULTISAMPLED, 30), (Flags::COMPARISON_GRADIENTS, 31),
];

impl Flags {
    pub fn features(self) -> u64 {
        let has_minimum_precision = self & (Self::LOW_PRECISION | Self::NATIVE_LOW_PRECISION) == Self::LOW_PRECISION;
        let others = u64::from(has_minimum_precision) << 4 | u64::from(self.contains(Self::COMMAND_INFORMATION)) << 32;
        FEATURES.iter().filter(|row| self.contains(row.0)).fold(others, |features, row| features | 1 << row.1)
    }
}

#[derive(Clone, Default)]
pub struct Needs {
    pub flags: Flags,
    /// The 5 of shader model 6.5.
    pub least_model: u32,
    pub takes_derivatives: bool,
    pub needs_group: bool,
    pub resources: Vec<usize>,
}

impl Needs {
    /// Those of some of the functions of a shader.
    pub fn of(program: &Program<'_>, shader: &Shader, functions: &[Function]) -> Result<Self> {
        let mut this =
            Self { flags: declared_flags(program, shader), least_model: shader.first_model, ..Self::default() };
        for code in functions.iter().map(|function| &function.code) {
            for (id, step) in code.executed() {
                let types = code.operands(id).iter().map(|operand| operand.ty()).chain([step.ty]);
                this.flags = types.fold(this.flags, |flags, ty| flags | flags_of_type(ty));
                let (flags, since, feature) =
                    this.of_step(program, shader, code, id).map_err(|complaint| program.fault(step, complaint))?;
                if since > program.options.shader_model {
                    return Err(program.fault(
                        step,
                        format!("{} needs shader model 6.{since}", feature.unwrap_or_else(|| name_of(step.action))),
                    ));
                }
                let least = match step.action {
                    // A linker can turn these into the older operations, unless they move 64 bits.
                    Action::Call(Operation::RawBufferLoad | Operation::RawBufferStore, ty) => {
                        3 * u32::from(matches!(ty, Ty::I64 | Ty::F64))
                    }
                    Action::Call(operation, _)
                        if program.options.validator < 8 && flags.contains(Flags::ADVANCED_TEXTURES) =>
                    {
                        operation.row().since
                    }
                    _ => since,
                };
                (this.flags, this.least_model) = (this.flags | flags, this.least_model.max(least));
            }
        }
        if this.flags.contains(Flags::LOW_PRECISION | Flags::NATIVE_LOW_PRECISION) {
            this.least_model = this.least_model.max(2);
        }
        this.resources.sort_unstable();
        this.resources.dedup();
        Ok(this)
    }

    /// The flags and the shader model that a step needs, with the reason if that is not its operation.
    fn of_step(
        &mut self,
        program: &Program<'_>,
        shader: &Shader,
        code: &Code,
        id: StepId,
    ) -> std::result::Result<(Flags, u32, Option<String>), String> {
        let (step, operands, none) = (&code.steps[id], code.operands(id), Flags::empty());
        let has_double = || step.ty == Ty::F64 || operands.first().is_some_and(|first| first.ty() == Ty::F64);
        let (flags, since, feature) = match step.action {
            Action::Binary(Binary::Divide)
            | Action::Cast(Cast::ToUnsigned | Cast::ToSigned | Cast::FromUnsigned | Cast::FromSigned)
                if has_double() =>
            {
                (Flags::DOUBLE_EXTENSIONS, 0, "")
            }
            Action::Update(_) | Action::CompareExchange => match operands[0] {
                Value::Root(root) if program.roots[root].home != Home::Shared => {
                    return Err("this memory has no atomic operations".into());
                }
                _ if step.ty == Ty::I64 => (Flags::WIDE_SHARED_ATOMICS, 6, "a 64-bit atomic operation"),
                _ => (none, 0, ""),
            },
            Action::Handle { resource: index, .. } => {
                let resource = &program.interface.resources[index as usize];
                self.resources.push(index as usize);
                let is_writable = resource.class == Class::Writable;
                let aliasing = if is_writable { no_aliases(program) } else { none };
                match resource.class {
                    _ if resource.is_ordered && shader.stage != Stage::Pixel => {
                        return Err("only a pixel shader can use a rasterizer-ordered view".into());
                    }
                    Class::Writable if resource.kind.is_multisampled() => {
                        let heap = if resource.is_heap { Flags::RESOURCE_HEAP } else { none };
                        (aliasing | heap | Flags::WRITABLE_MULTISAMPLED, 7, "a writable multisampled texture")
                    }
                    _ if !resource.is_heap => (aliasing, 0, ""),
                    Class::Sampler => (Flags::SAMPLER_HEAP, 6, "a descriptor heap"),
                    _ => (aliasing | Flags::RESOURCE_HEAP, 6, "a descriptor heap"),
                }
            }
            Action::Call(operation, overload) => {
                self.check_call(shader, operation, overload, operands)?;
                let (flags, since, feature) = of_call(program, shader, code, id, operation);
                return Ok((
                    flags,
                    since.max(operation.row().since),
                    (since > operation.row().since).then(|| feature.into()),
                ));
            }
            _ => (none, 0, ""),
        };
        Ok((flags, since, (since > 0).then(|| feature.into())))
    }

    fn check_call(
        &mut self,
        shader: &Shader,
        operation: Operation,
        overload: Ty,
        operands: &[Value],
    ) -> std::result::Result<(), String> {
        let (row, name) = (operation.row(), || name_of(Action::Call(operation, overload)));
        self.takes_derivatives |= operation.takes_derivatives();
        // Any mode but a fence for the device.
        self.needs_group |= operation == Operation::Barrier && operands[0].bits() != Some(2);
        match shader.properties.threads {
            _ if !row.stages.has(shader.stage) => Err(format!("{} cannot be used in this stage", name())),
            _ if !row.overloads.is_empty() && !row.overloads.as_bytes().contains(&overload.letter()) => {
                Err(format!("DXIL has no {} for the type {}", name(), overload.suffix()))
            }
            [x, y, z]
                if operation.takes_derivatives()
                    && shader.stage != Stage::Pixel
                    && !(x % 4 == 0 && (y, z) == (1, 1) || x % 2 == 0 && y % 2 == 0) =>
            {
                Err(format!("{} needs a group that is made of quads", name()))
            }
            _ => Ok(()),
        }
    }
}

fn name_of(action: Action) -> String {
    if let Action::Call(operation, _) = action {
        format!("`{}`", chiaro_dxil::operations::OPERATIONS[operation as usize].0)
    } else {
        "this".into()
    }
}

fn flags_of_type(ty: Ty) -> Flags {
    match ty {
        Ty::F64 => Flags::DOUBLES,
        Ty::I64 => Flags::LONG_INTEGERS,
        Ty::I16 | Ty::F16 => Flags::LOW_PRECISION,
        _ => Flags::empty(),
    }
}

fn no_aliases(program: &Program<'_>) -> Flags {
    if program.options.shader_model >= 7 && !program.options.resources_may_alias {
        Flags::NO_ALIASES
    } else {
        Flags::empty()
    }
}

fn of_call(
    program: &Program<'_>,
    shader: &Shader,
    code: &Code,
    id: StepId,
    operation: Operation,
) -> (Flags, u32, &'static str) {
    use Operation::*;
    let (operands, overload) =
        (code.operands(id), if let Action::Call(_, overload) = code.steps[id].action { overload } else { Ty::Void });
    let resource = code.resource_of(id).map(|resource| &program.interface.resources[resource]);
    let mut flags = match operation {
        Fma => Flags::DOUBLE_EXTENSIONS,
        InnerCoverage => Flags::INNER_COVERAGE,
        CheckAccessFullyMapped => Flags::TILED,
        ViewID => Flags::VIEW,
        AttributeAtVertex => Flags::BARYCENTRICS,
        AllocateRayQuery | GeometryIndex => Flags::RAY_QUERIES,

        SampleCmpLevel | TextureGatherRaw => Flags::ADVANCED_TEXTURES,
        TextureStoreSample => Flags::WRITABLE_MULTISAMPLED | Flags::ADVANCED_TEXTURES,
        SampleCmpGrad | SampleCmpBias => Flags::COMPARISON_GRADIENTS,
        StartVertexLocation | StartInstanceLocation => Flags::COMMAND_INFORMATION,
        WaveGetLaneIndex | WaveGetLaneCount => Flags::WAVES,
        TextureLoad | BufferLoad
            if resource.is_some_and(|it| it.class == Class::Writable && it.kind.has_texels() && it.texel.1 > 1) =>
        {
            Flags::TYPED_LOADS
        }
        _ if operation.row().effect == Effect::Meets => Flags::WAVES,
        _ => Flags::empty(),
    };
    let (is_sample, has_clamp) = match operation {
        Sample | SampleBias | SampleGrad | SampleCmp | SampleCmpBias | SampleCmpGrad => (true, true),
        _ => (matches!(operation, SampleLevel | SampleCmpLevelZero | SampleCmpLevel), false),
    };
    flags.set(
        Flags::TILED,
        flags.contains(Flags::TILED)
            || has_clamp && program.options.validator >= 8 && !matches!(operands.last(), Some(Value::Undefined(_))),
    );
    flags.set(
        Flags::MESH_DERIVATIVES,
        operation.takes_derivatives() && matches!(shader.stage, Stage::Mesh | Stage::Amplification),
    );
    match (operation, resource) {
        _ if is_sample && operands[6..9].iter().any(|offset| offset.step().is_some()) => {
            (flags | Flags::ADVANCED_TEXTURES, 7, "an offset that is not constant")
        }
        _ if is_sample && !overload.is_float() => (flags | Flags::ADVANCED_TEXTURES, 7, "sampling integers"),
        _ if operation.takes_derivatives() && Stages::GROUPED.has(shader.stage) => {
            (flags, 6, "a derivative outside a pixel shader")
        }
        (AtomicBinOp | AtomicCompareExchange, Some(resource)) if overload == Ty::I64 => {
            flags.set(Flags::WIDE_TYPED_ATOMICS, resource.kind.has_texels());
            flags.set(Flags::WIDE_HEAP_ATOMICS, resource.is_heap);
            (flags, 6, "a 64-bit atomic operation")
        }
        _ => (flags, 0, ""),
    }
}

/// Those that follow from the options and the signatures.
fn declared_flags(program: &Program<'_>, shader: &Shader) -> Flags {
    let (options, has) = (program.options, |list, meanings: &[Meaning]| shader.signatures.has(list, meanings));
    let layers = [Meaning::Layer, Meaning::Viewport];
    let has_early_layers = match shader.stage {
        Stage::Vertex | Stage::Domain | Stage::Hull => has(List::Inputs, &layers) || has(List::Outputs, &layers),
        stage => stage == Stage::Geometry && has(List::Inputs, &layers),
    };
    let rows = [
        (Flags::UNOPTIMIZED, !options.is_optimized),
        (Flags::ALL_BOUND, options.all_resources_bound),
        (Flags::NATIVE_LOW_PRECISION, options.has_16_bit_types),
        (Flags::EARLY_TESTS, shader.properties.tests_early),
        (Flags::EARLY_LAYERS, has_early_layers),
        (Flags::STENCIL, has(List::Outputs, &[Meaning::Stencil])),
        (Flags::BARYCENTRICS, has(List::Inputs, &[Meaning::Barycentrics])),
        // The validator does not count a mesh's primitives.
        (Flags::SHADING_RATE, [List::Inputs, List::Outputs].into_iter().any(|list| has(list, &[Meaning::ShadingRate]))),
    ];
    rows.into_iter().filter(|row| row.1).map(|row| row.0).collect()
}

impl Program<'_> {
    /// Those of all shaders, and those that follow from the resources.
    pub fn flags(&self) -> Flags {
        let writable: u64 =
            self.bound(Class::Writable).map(|(_, resource, _)| u64::from(resource.count.unwrap_or(u32::MAX))).sum();
        // Before 1.8, the validator counts libraries, and mesh and amplification shaders too.
        let is_unusual = |shader: &Shader| match shader.stage {
            _ if self.options.is_library => self.options.validator < 8,
            Stage::Pixel | Stage::Compute => false,
            stage => self.options.validator < 8 || !Stages::GROUPED.has(stage),
        };
        let rows = [
            (
                Flags::RAW_BUFFERS,
                self.all_bound().any(|(_, resource, _)| matches!(resource.kind, Kind::Raw | Kind::Structured)),
            ),
            (Flags::ORDERED, self.all_bound().any(|(_, resource, _)| resource.is_ordered)),
            (Flags::MANY_WRITABLE, writable > 8),
            (Flags::WRITABLE_EVERYWHERE, writable > 0 && self.shaders.iter().any(is_unusual)),
        ];
        self.shaders
            .iter()
            .map(|shader| shader.needs.flags)
            .chain(rows.into_iter().filter(|row| row.1).map(|row| row.0))
            .collect()
    }
}
