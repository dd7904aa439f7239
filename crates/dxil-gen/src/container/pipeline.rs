//! The part `PSV0`, from which the runtime checks a pipeline without reading bitcode.

use chiaro_direct3d::{Class, Kind, Resource, Stage};

use super::signature::component_codes;
use super::{Strings, bytes};
use crate::binding::Binding;
use crate::dependence::Dependence;
use crate::features::Flags;
use crate::program::{Program, Shader};
use crate::signature::{Element, List, Meaning};

const ELEMENT_BYTES: u32 = 16;
const RESOURCE_BYTES: u32 = 24;
/// The validator from which the part names the entry point.
const WITH_NAME: u32 = 8;

pub fn uses_view(shader: &Shader) -> bool {
    shader.needs.flags.contains(Flags::VIEW)
}

fn packed(fields: [u32; 4]) -> u32 {
    u32::from_le_bytes(fields.map(|field| field as u8))
}

pub fn part(program: &Program<'_>, shader: &Shader, dependence: &Dependence) -> Vec<u8> {
    let (mut names, mut indices, mut elements) = (Strings(vec![0]), Vec::new(), Vec::new());
    for element in List::ALL.into_iter().flat_map(|list| &shader.signatures[list]) {
        elements.extend(element_record(element, &mut names, &mut indices));
    }
    let mut information = runtime_information(shader);
    information.extend((program.options.validator >= WITH_NAME).then(|| names.add(shader.name())));
    let resources: Vec<_> =
        program.all_bound().map(|(_, resource, binding)| resource_record(resource, binding)).collect();
    let names = names.padded();
    let mut head = [&[4 * information.len() as u32][..], &information, &[resources.len() as u32]].concat();
    head.extend(
        (!resources.is_empty())
            .then_some(RESOURCE_BYTES)
            .into_iter()
            .chain(resources.into_iter().flatten())
            .chain([names.len() as u32]),
    );
    let mut tail = [&[indices.len() as u32][..], &indices].concat();
    tail.extend(
        (!elements.is_empty())
            .then_some(ELEMENT_BYTES)
            .into_iter()
            .chain(elements)
            .chain(dependence_tables(shader, dependence)),
    );
    [bytes(&head), names, bytes(&tail)].concat()
}

fn runtime_information(shader: &Shader) -> Vec<u32> {
    let (own, signatures) = (&shader.properties, &shader.signatures);
    let has_position = signatures.has(List::Outputs, &[Meaning::Position]).into();
    let has_depth = signatures.has(List::Outputs, &[Meaning::Depth, Meaning::DepthAtMost, Meaning::DepthAtLeast]);
    let third_rows = signatures.rows(List::Third, 0);
    let (first, later) = match shader.stage {
        Stage::Vertex => ([has_position, 0, 0, 0], 0),
        Stage::Hull => ([own.input_points, own.vertices, own.domain, own.topology], third_rows),
        Stage::Domain => ([own.input_points, has_position, own.domain, 0], third_rows),
        Stage::Geometry => ([own.input_primitive, own.topology, own.streams, has_position], own.vertices),
        Stage::Pixel => ([packed([has_depth.into(), shader.runs_for_samples().into(), 0, 0]), 0, 0, 0], 0),
        Stage::Mesh => (
            [own.shared_bytes as u32, 0, own.payload_bytes, own.vertices | own.primitives << 16],
            third_rows | own.topology << 8,
        ),
        _ => ([own.payload_bytes, 0, 0, 0], 0),
    };
    let lanes = match shader.entry.wave_sizes[..] {
        [] => [0, u32::MAX],
        [only] => [only; 2],
        [least, most, ..] => [least, most],
    };
    let [inputs, outputs, third] = List::ALL.map(|list| signatures[list].len() as u32);
    let counts = [
        shader.stage as u32 | u32::from(uses_view(shader)) << 8 | later << 16,
        packed([inputs, outputs, third, signatures.rows(List::Inputs, 0)]),
        packed([0, 1, 2, 3].map(|stream| signatures.rows(List::Outputs, stream))),
    ];
    [&first[..], &lanes, &counts, &own.threads].concat()
}

fn resource_record(resource: &Resource, binding: Binding) -> [u32; 6] {
    let layout = match resource.kind {
        Kind::Raw | Kind::AccelerationStructure => 1,
        Kind::Structured => 2 + u32::from(binding.has_counter),
        _ => 0,
    };
    let ty = match resource.class {
        Class::Sampler => 1,
        Class::Constants => 2,
        Class::ReadOnly => 3 + layout,
        Class::Writable => 6 + layout,
    };
    [ty, binding.space, binding.first, binding.last, resource.kind as u32, binding.has_wide_atomics.into()]
}

fn element_record(element @ Element { port, .. }: &Element, names: &mut Strings, indices: &mut Vec<u32>) -> [u32; 4] {
    let own: Vec<_> = (port.index..port.index + port.rows).collect();
    let start = indices.windows(own.len()).position(|known| known == own).unwrap_or_else(|| {
        indices.extend(&own);
        indices.len() - own.len()
    });
    let (row, columns) =
        port.place.map_or((0, port.columns), |(row, column)| (row, port.columns | column << 4 | 1 << 6));
    [
        if element.meaning == Meaning::Arbitrary { names.add(&port.semantic) } else { 0 },
        start as u32,
        packed([port.rows, row, columns, element.meaning as u32]),
        packed([component_codes(port.component).0, port.interpolation as u32, element.indexed | port.stream << 4, 0]),
    ]
}

fn dependence_tables(shader: &Shader, dependence: &Dependence) -> Vec<u32> {
    let (scalars, groups) =
        (|(list, stream)| 4 * shader.signatures.rows(list, stream), Dependence::groups(shader.stage));
    let on_view =
        groups.iter().filter(|_| uses_view(shader)).flat_map(|&group| dependence.on_view(group, scalars(group)));
    let table = |group, list| dependence.on_inputs(group, scalars(group), list, scalars((list, 0)));
    let on_patch = (shader.stage == Stage::Domain).then(|| table(groups[0], List::Third));
    on_view
        .chain(groups.iter().flat_map(|&group| table(group, List::Inputs)))
        .chain(on_patch.into_iter().flatten())
        .collect()
}
