//! The interface of a module that was written for Vulkan. `docs/dxil.md` has the mapping.

use chiaro_base::Span;
use chiaro_direct3d::{Class, Component, Entry, Interpolation, Kind, Port, Rate, Resource, Role, Stage};
use chiaro_ir::Id;
use chiaro_spirv::{BuiltIn, Decoration, Dim, ExecutionMode, ImageFormat, Op, StorageClass};

use crate::generator::Generator;

/// The space of `b0`, which holds the push constants.
const PUSH_SPACE: u32 = 1000;

/// A row and a column of a signature.
type Cell = (u32, u32);

/// The semantic of each built-in. One that passes between stages has a fixed place, so that they agree on it.
const BUILT_INS: [(BuiltIn, &str, Option<Cell>); 25] = [
    (BuiltIn::Position, "SV_Position", Some((0, 0))),
    (BuiltIn::FragCoord, "SV_Position", Some((0, 0))),
    (BuiltIn::Layer, "SV_RenderTargetArrayIndex", Some((29, 0))),
    (BuiltIn::ViewportIndex, "SV_ViewportArrayIndex", Some((29, 1))),
    (BuiltIn::ClipDistance, "SV_ClipDistance", Some((30, 0))),
    (BuiltIn::CullDistance, "SV_CullDistance", Some((31, 0))),
    (BuiltIn::PrimitiveShadingRateKHR, "SV_ShadingRate", Some((29, 2))),
    (BuiltIn::ShadingRateKHR, "SV_ShadingRate", Some((29, 2))),
    (BuiltIn::VertexIndex, "SV_VertexID", None),
    (BuiltIn::InstanceIndex, "SV_InstanceID", None),
    (BuiltIn::BaseVertex, "SV_StartVertexLocation", None),
    (BuiltIn::BaseInstance, "SV_StartInstanceLocation", None),
    (BuiltIn::ViewIndex, "SV_ViewID", None),
    (BuiltIn::PrimitiveId, "SV_PrimitiveID", None),
    (BuiltIn::FrontFacing, "SV_IsFrontFace", None),
    (BuiltIn::SampleId, "SV_SampleIndex", None),
    (BuiltIn::SampleMask, "SV_Coverage", None),
    (BuiltIn::FullyCoveredEXT, "SV_InnerCoverage", None),
    (BuiltIn::BaryCoordKHR, "SV_Barycentrics", None),
    (BuiltIn::FragDepth, "SV_Depth", None),
    (BuiltIn::FragStencilRefEXT, "SV_StencilRef", None),
    (BuiltIn::GlobalInvocationId, "SV_DispatchThreadID", None),
    (BuiltIn::WorkgroupId, "SV_GroupID", None),
    (BuiltIn::LocalInvocationId, "SV_GroupThreadID", None),
    (BuiltIn::LocalInvocationIndex, "SV_GroupIndex", None),
];

impl Generator<'_> {
    pub fn infer_interface(&mut self, function: Id) {
        let ir = self.facts.ir;
        (self.is_inferred, self.survey) = (true, crate::survey::Survey::new(ir, function));
        self.interface.entries.push(Entry::new(Span::NONE));
        for &id in ir.globals.iter().filter(|&&id| ir[id].op == Op::Variable) {
            let (ty, class) = (self.facts.pointee(id), StorageClass(ir.literal_at(id, 0).unwrap_or(0)));
            match class {
                StorageClass::Input | StorageClass::Output if self.facts.is_struct(ty) => {
                    let mut location = self.facts.number(id, None, Decoration::Location);
                    (0..self.facts.length(ty))
                        .for_each(|member| self.infer_port(function, id, Some(member), &mut location));
                }
                StorageClass::Input | StorageClass::Output => self.infer_port(function, id, None, &mut None),
                _ if self.survey.is_used(id, None) => self.infer_resource(id, class),
                _ => {}
            }
        }
    }

    /// `next` is the location after that of the member before.
    fn infer_port(&mut self, function: Id, variable: Id, member: Option<u32>, next: &mut Option<u32>) {
        let (facts, whole) = (&self.facts, self.facts.pointee(variable));
        let (owner, mut ty) = member.map_or((variable, whole), |member| (whole, facts.part(whole, member)));
        let has = |decoration| facts.has(owner, member, decoration) || facts.has(variable, None, decoration);
        let (number, is_output) = (
            |decoration| facts.number(owner, member, decoration),
            facts.ir.literal_at(variable, 0) == Some(StorageClass::Output.0),
        );
        let rate = if has(Decoration::PerVertexKHR) { Rate::Vertex } else { Rate::Invocation };
        if rate == Rate::Vertex {
            ty = facts.part(ty, 0);
        }
        let mut row_type = ty;
        while facts.ir[row_type].op != Op::TypeVector && facts.length(row_type) > 0 && !facts.is_struct(row_type) {
            row_type = facts.part(row_type, 0);
        }
        let (count, mut columns) = (facts.count(ty), facts.count(row_type).max(1));
        let (semantic, index, place) =
            match (number(Decoration::BuiltIn).map(BuiltIn), number(Decoration::Location).or(*next)) {
                (Some(built_in), _) => {
                    let row = BUILT_INS
                        .iter()
                        .find(|row| row.0 == built_in)
                        .filter(|_| self.survey.is_used(variable, member));
                    let Some(&(_, mut semantic, place)) = row else { return };
                    for (mode, name) in [
                        (ExecutionMode::DepthGreater, "SV_DepthGreaterEqual"),
                        (ExecutionMode::DepthLess, "SV_DepthLessEqual"),
                    ] {
                        semantic = if built_in == BuiltIn::FragDepth && facts.mode(function, mode).is_some() {
                            name
                        } else {
                            semantic
                        };
                    }
                    columns = count;
                    (semantic, 0, place)
                }
                (None, Some(location)) if !facts.is_struct(row_type) => {
                    *next = Some(location.saturating_add(count / columns));
                    match (self.stage, is_output, number(Decoration::Component).unwrap_or(0)) {
                        (_, _, 1..) => return,
                        (Stage::Pixel, true, _) => {
                            ("SV_Target", location.saturating_add(number(Decoration::Index).unwrap_or(0)), None)
                        }
                        (Stage::Vertex, false, _) => ("TEXCOORD", location, None),
                        _ => ("TEXCOORD", location, Some((location.saturating_add(1), 0))),
                    }
                }
                _ => return,
            };
        let interpolation = match facts.component(ty).is_float() {
            true if !has(Decoration::Flat) && rate != Rate::Vertex => {
                Interpolation::new(!has(Decoration::NoPerspective), has(Decoration::Centroid), has(Decoration::Sample))
            }
            _ => Interpolation::Constant,
        };
        self.roles.insert((variable, member), Role::Port(self.interface.ports.len()));
        self.interface.ports.push(Port {
            semantic: semantic.into(),
            index,
            span: Span::NONE,
            entry: Span::NONE,
            is_output,
            rate,
            stream: 0,
            interpolation,
            component: facts.component(ty),
            rows: count / columns.max(1),
            columns,
            transposed: None,
            place,
        });
    }

    fn infer_resource(&mut self, variable: Id, storage: StorageClass) {
        let (facts, ir) = (&self.facts, self.facts.ir);
        let (mut ty, mut count) = (facts.pointee(variable), Some(1u32));
        while facts.is_array(ty) {
            (count, ty) = (
                count.filter(|_| facts.length(ty) > 0).map(|count| count.saturating_mul(facts.length(ty))),
                facts.part(ty, 0),
            );
        }
        let has = |decoration| {
            facts.has(variable, None, decoration)
                || facts.is_struct(ty) && (0..facts.length(ty)).all(|member| facts.has(ty, Some(member), decoration))
        };
        let has_any =
            |decoration| has(decoration) || (0..facts.length(ty)).any(|member| facts.has(ty, Some(member), decoration));
        let is_combined = ir[ty].op == Op::TypeSampledImage;
        let image = if is_combined { ir.id_at(ty, 0).unwrap_or(ty) } else { ty };
        let word = |index| ir.literal_at(image, index).unwrap_or(0);
        let (class, kind) = match (ir[image].op, storage) {
            (Op::TypeImage, _) => match (Kind::of_texture(Dim(word(1)), word(3) != 0, word(4) != 0), word(5) == 2) {
                // Direct3D writes to a cube as to the array of its faces.
                (Some(Kind::Cube | Kind::CubeArray), true) => (Class::Writable, Kind::Texture2DArray),
                (Some(kind), is_storage) => (if is_storage { Class::Writable } else { Class::ReadOnly }, kind),
                (None, _) => return,
            },
            (Op::TypeSampler, _) => (Class::Sampler, Kind::Sampler),
            (Op::TypeAccelerationStructureKHR, _) => (Class::ReadOnly, Kind::AccelerationStructure),
            (Op::TypeStruct, StorageClass::Uniform | StorageClass::PushConstant)
                if !facts.has(ty, None, Decoration::BufferBlock) =>
            {
                (Class::Constants, Kind::Constants)
            }
            (Op::TypeStruct, StorageClass::Uniform | StorageClass::StorageBuffer) => {
                (if has(Decoration::NonWritable) { Class::ReadOnly } else { Class::Writable }, Kind::Raw)
            }
            _ => return,
        };
        let name =
            Some(facts.name(variable, None)).filter(|name| !name.is_empty()).unwrap_or_else(|| facts.name(ty, None));
        let (space, register) = match storage {
            StorageClass::PushConstant => (Some(PUSH_SPACE), Some(0)),
            _ => (
                facts.number(variable, None, Decoration::DescriptorSet),
                facts.number(variable, None, Decoration::Binding),
            ),
        };
        let mut resource = Resource { space, register, count, ..Resource::new(name, Span::NONE, class, kind) };
        resource.is_coherent = class == Class::Writable
            && (has_any(Decoration::Coherent)
                || has_any(Decoration::Volatile)
                || ir.memory_model == chiaro_spirv::MemoryModel::Vulkan);
        if let Some(texel) = ir.id_at(image, 0).filter(|_| kind.has_texels()) {
            resource.texel = texel_of(facts.component(texel), ImageFormat(word(6)));
        }
        if kind != Kind::Constants {
            resource.type_name = format!("class.{kind:?}.{:?}{}", resource.texel.0, resource.texel.1);
        }
        let first = self.interface.resources.len();
        let has_sampler = is_combined && kind != Kind::TypedBuffer;
        self.roles.insert(
            (variable, None),
            if has_sampler { Role::Combined(first, first + 1) } else { Role::Resource(first) },
        );
        let sampler = Resource::new(format!("{}_sampler", resource.name), Span::NONE, Class::Sampler, Kind::Sampler);
        self.interface.resources.push(resource);
        self.interface.resources.extend(has_sampler.then_some(Resource {
            space,
            register,
            count,
            type_name: "struct.SamplerState".into(),
            ..sampler
        }));
    }
}

fn texel_of(component: Component, format: ImageFormat) -> (Component, u8) {
    let name = format!("{format:?}");
    let count = ["R", "Rg", "Rgb", "Rgba"]
        .iter()
        .rposition(|channels| name.starts_with(channels))
        .filter(|_| !name.starts_with("R11") && !name.starts_with("Rgb10"));
    let component = match component {
        Component::F32 if name.ends_with("Snorm") => Component::SignedNormal32,
        Component::F32 if format != ImageFormat::Unknown && !name.ends_with('f') => Component::UnsignedNormal32,
        _ => component,
    };
    (component, count.map_or(4, |count| count as u8 + 1))
}
