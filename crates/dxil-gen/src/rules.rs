//! The validator's rules that a shader's source can break (DXIL.rst, "Validation Rules").

use chiaro_base::IdMap;
use chiaro_direct3d::{Interpolation, Operation, Stage, Stages};

use crate::Result;
use crate::code::{Action, BlockId, Code};
use crate::program::{Program, Shader};
use crate::properties::{ISOLINES, QUADS, TRIANGLES};
use crate::signature::{List, Meaning};

pub fn check(program: &Program<'_>, shader: &Shader) -> Result {
    let complaint = limits(program, shader).or_else(|| stage_rules(shader)).or_else(|| unfinished_output(shader));
    complaint.map_or(Ok(()), |complaint| Err(shader.fault(complaint)))?;
    for function in &shader.functions {
        check_loops(program, &function.code)?;
    }
    check_single_calls(program, shader)
}

/// The first number that is out of its range.
fn limits(program: &Program<'_>, shader: &Shader) -> Option<String> {
    let (own, signatures) = (&shader.properties, &shader.signatures);
    let scalars = |list: List| {
        signatures[list].iter().map(|element| u64::from(element.port.rows * element.port.columns)).sum::<u64>()
    };
    let [x, y, z] = own.threads.map(u64::from);
    let (vertices, primitives, payload) =
        (u64::from(own.vertices), u64::from(own.primitives), u64::from(own.payload_bytes));
    let mut ranges = match shader.stage {
        Stage::Geometry => vec![
            ("the number of vertices", vertices, 0..=1024),
            ("the number of instances", own.instances.into(), 1..=32),
            ("the number of scalars in all vertices", vertices * scalars(List::Outputs), 0..=1024),
        ],
        Stage::Hull => vec![
            ("the number of output control points", vertices, 0..=32),
            ("the number of scalars in all control points", vertices * scalars(List::Outputs), 0..=3968),
            ("`maxtessfactor`", shader.entry.most_tessellation.ceil() as u64, 1..=64),
        ],
        Stage::Mesh => {
            let outputs = 4
                * (vertices.next_multiple_of(32) * scalars(List::Outputs)
                    + primitives.next_multiple_of(32) * scalars(List::Third));
            vec![
                ("the number of vertices", vertices, 0..=256),
                ("the number of primitives", primitives, 0..=256),
                (
                    "the number of rows of outputs",
                    (signatures.rows(List::Outputs, 0) + signatures.rows(List::Third, 0)).into(),
                    0..=32,
                ),
                ("the size of the outputs in bytes", outputs, 0..=32 << 10),
                ("the size of the payload and the outputs in bytes", payload + outputs, 0..=47 << 10),
            ]
        }
        _ => Vec::new(),
    };
    if Stages::GROUPED.has(shader.stage) {
        let (threads, depth, kilobytes) = match shader.stage {
            Stage::Compute => (1024, 64, 32),
            Stage::Mesh => (128, 128, 28),
            _ => (128, 128, 32),
        };
        ranges.extend([
            ("the number of threads in a group", x.saturating_mul(y).saturating_mul(z), 1..=threads),
            ("the number of threads along z", z, 1..=depth),
            ("the size of the shared memory in bytes", own.shared_bytes, 0..=kilobytes << 10),
            ("the size of the payload in bytes", payload, 0..=16 << 10),
        ]);
    } else if own.shared_bytes > 0 {
        return Some("this stage has no shared memory".into());
    }
    let outside = ranges.into_iter().find(|(_, value, range)| !range.contains(value));
    let outside = outside.map(|(what, value, range)| {
        format!("{what} is {value}, and Direct3D allows {} to {}", range.start(), range.end())
    });
    outside.or_else(|| attributes(shader, program.options.shader_model))
}

fn attributes(shader: &Shader, model: u32) -> Option<String> {
    let sizes = &shader.entry.wave_sizes[..];
    let is_ordered = match *sizes {
        [least, most, ref preferred @ ..] => {
            least <= most && preferred.iter().all(|size| (least..=most).contains(size))
        }
        _ => true,
    };
    let (feature, since) = match sizes {
        [_, ..]
            if shader.stage != Stage::Compute
                || !is_ordered
                || sizes.iter().any(|size| !size.is_power_of_two() || !(4..=128).contains(size)) =>
        {
            return Some("`WaveSize` is for compute shaders, and takes powers of two from 4 to 128: the least, the greatest and the preferred".into());
        }
        [_, _, ..] => ("a range of wave sizes", 8),
        _ if shader.entry.includes_helper_lanes => ("`WaveOpsIncludeHelperLanes`", 7),
        [_] => ("`WaveSize`", 6),
        _ if shader.preserves_subnormals.is_some() => ("choosing what becomes of subnormal numbers", 2),
        _ => return None,
    };
    (model < since).then(|| format!("{feature} needs shader model 6.{since}"))
}

fn stage_rules(shader: &Shader) -> Option<String> {
    let (own, signatures) = (&shader.properties, &shader.signatures);
    let elements = |list: List, meanings: &'static [Meaning]| {
        signatures[list].iter().filter(move |element| meanings.contains(&element.meaning))
    };
    let rows =
        |meaning: &'static [Meaning]| elements(List::Third, meaning).map(|element| element.port.rows).sum::<u32>();
    let calls =
        |operation| shader.steps().any(|(step, _)| matches!(step.action, Action::Call(own, _) if own == operation));
    let factors = (own.domain, rows(&[Meaning::Tessellation]), rows(&[Meaning::InsideTessellation]));
    let is_position_central = elements(List::Inputs, &[Meaning::Position])
        .any(|element| element.port.interpolation == Interpolation::NoPerspective);
    let complaint = match shader.stage {
        Stage::Hull | Stage::Domain if !matches!(factors, (ISOLINES, 2, 0) | (TRIANGLES, 3, 1) | (QUADS, 4, 2)) => {
            "`SV_TessFactor` and `SV_InsideTessFactor` must have 2 and 0 elements for isolines, 3 and 1 for triangles, and 4 and 2 for quads"
        }
        Stage::Domain
            if own.domain != TRIANGLES
                && shader.steps().any(|(step, operands)| {
                    matches!(step.action, Action::Call(Operation::DomainLocation, _)) && operands[0].bits() == Some(2)
                }) =>
        {
            "`SV_DomainLocation` has three components only for triangles"
        }
        Stage::Hull if own.partitioning == 0 => "a hull shader needs the attribute `partitioning`",
        Stage::Hull if own.topology != 1 && (own.topology == 2) != (own.domain == ISOLINES) => {
            "this `outputtopology` does not fit the domain"
        }
        Stage::Geometry if own.streams > 1 && own.topology != 1 => "several streams must all be of points",
        Stage::Mesh if own.topology == 0 => "a mesh must be of lines or of triangles",
        Stage::Pixel
            if elements(List::Outputs, &[Meaning::Depth, Meaning::DepthAtMost, Meaning::DepthAtLeast]).count() > 1 =>
        {
            "there can be only one depth"
        }
        Stage::Pixel
            if is_position_central
                && signatures.has(List::Outputs, &[Meaning::DepthAtMost, Meaning::DepthAtLeast])
                && !shader.runs_for_samples() =>
        {
            "with a conservative depth, the position must be `centroid` or `sample`"
        }
        Stage::Pixel if calls(Operation::Coverage) && calls(Operation::InnerCoverage) => {
            "`SV_Coverage` and `SV_InnerCoverage` exclude each other"
        }
        Stage::Callable | Stage::Miss if shader.parameters.len() != 1 => "this stage takes one struct",
        Stage::AnyHit | Stage::ClosestHit if shader.parameters.len() != 2 => {
            "this stage takes a payload, and then attributes"
        }
        _ => return None,
    };
    Some(complaint.into())
}

fn unfinished_output(shader: &Shader) -> Option<String> {
    let mut outputs = shader.signatures[List::Outputs]
        .iter()
        .chain(shader.signatures[List::Third].iter().filter(|_| shader.stage == Stage::Hull));
    let must_be_whole = |meaning| !matches!(meaning, Meaning::Arbitrary | Meaning::Target);
    let element = outputs.find(|element| element.used != element.columns() && must_be_whole(element.meaning))?;
    Some(format!("not all components of `{}` are written", element.port.semantic))
}

impl Shader {
    pub fn runs_for_samples(&self) -> bool {
        self.signatures[List::Inputs].iter().any(|element| {
            element.port.interpolation >= Interpolation::Sample || element.meaning == Meaning::SampleIndex
        })
    }
}

/// Each block must lead to an end.
fn check_loops(program: &Program<'_>, code: &Code) -> Result {
    let (mut sources, mut ends) = (IdMap::<BlockId, Vec<BlockId>>::default(), IdMap::<BlockId, bool>::default());
    code.order.iter().for_each(|&block| code.successors(block).for_each(|target| sources[target].push(block)));
    let mut waiting: Vec<_> =
        code.order.iter().copied().filter(|&block| code.successors(block).next().is_none()).collect();
    while let Some(block) = waiting.pop() {
        if !std::mem::replace(&mut ends[block], true) {
            waiting.extend(&sources[block]);
        }
    }
    let endless =
        code.order.iter().rev().filter(|&&block| !ends[block]).flat_map(|&block| code.blocks[block].iter().rev());
    let faults =
        endless.map(|&step| program.fault(&code.steps[step], "this loop never ends, which Direct3D does not allow"));
    faults.min_by_key(|fault| matches!(fault.site, crate::Site::Code(None))).map_or(Ok(()), Err)
}

/// The blocks that every run passes through, and those that lie in a loop.
fn certain_and_repeated(code: &Code) -> (IdMap<BlockId, bool>, IdMap<BlockId, bool>) {
    let (mut positions, mut certain, mut repeated) =
        (IdMap::<BlockId, usize>::default(), IdMap::default(), IdMap::default());
    code.order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let (mut furthest, mut earliest) = (0, usize::MAX);
    for (position, &block) in code.order.iter().enumerate() {
        certain[block] = furthest <= position;
        furthest = furthest.max(code.successors(block).map(|target| positions[target]).max().unwrap_or(usize::MAX));
    }
    for (position, &block) in code.order.iter().enumerate().rev() {
        earliest = code.successors(block).map(|target| positions[target]).fold(earliest, usize::min);
        repeated[block] = earliest <= position;
    }
    (certain, repeated)
}

/// A mesh's size is set at most once, before its outputs, and an amplification shader dispatches exactly once.
fn check_single_calls(program: &Program<'_>, shader: &Shader) -> Result {
    let wanted = match shader.stage {
        Stage::Mesh => Operation::SetMeshOutputCounts,
        Stage::Amplification => Operation::DispatchMesh,
        _ => return Ok(()),
    };
    let (code, mut calls) = (&shader.functions[0].code, 0);
    let ((certain, repeated), mut is_set) = (certain_and_repeated(code), IdMap::<BlockId, Option<bool>>::default());
    for &block in &code.order {
        let mut has_run = is_set[block].unwrap_or(false);
        for step in code.blocks[block].iter().map(|&id| &code.steps[id]) {
            match step.action {
                Action::Call(operation, _) if operation == wanted => {
                    (has_run, calls) = (true, calls + 1);
                    if calls > 1 || wanted == Operation::DispatchMesh && (repeated[block] || !certain[block]) {
                        return Err(program.fault(step, "every run must make this call exactly once"));
                    }
                }
                Action::Call(
                    Operation::EmitIndices | Operation::StoreVertexOutput | Operation::StorePrimitiveOutput,
                    _,
                ) if !has_run => {
                    return Err(program.fault(step, "`SetMeshOutputCounts` must come before any output"));
                }
                _ => {}
            }
        }
        code.successors(block).for_each(|target| is_set[target] = Some(has_run && is_set[target] != Some(false)));
    }
    if calls == 0 && wanted == Operation::DispatchMesh {
        Err(shader.fault("an amplification shader must call `DispatchMesh`"))
    } else {
        Ok(())
    }
}
