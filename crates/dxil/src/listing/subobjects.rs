//! The subobjects of a ray tracing library, from its `RDAT` part.

use std::fmt::Write;

use super::{name_of, one_line};
use crate::Result;
use crate::bytes::Bytes;

/// The kinds of `RDAT`'s own parts.
const STRINGS: u32 = 1;
const INDEX_ARRAYS: u32 = 2;
const SUBOBJECTS: u32 = 6;

const CONFIGURATION_FLAGS: [(u32, &str); 3] = [
    (1, "STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS"),
    (2, "STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS"),
    (4, "STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS"),
];
const PIPELINE_FLAGS: [(u32, &str); 3] = [
    (0x100, "RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES"),
    (0x200, "RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES"),
    (0x400, "RAYTRACING_PIPELINE_FLAG_ALLOW_OPACITY_MICROMAPS"),
];

/// Empty if there is no such part.
fn part(data: Bytes<'_>, kind: u32) -> Result<Bytes<'_>> {
    for entry in data.table(8, data.size(4)?, 4)? {
        let header = data.from(entry.size(0)?)?;
        if header.word(0)? == kind {
            return header.range(8, header.size(4)?);
        }
    }
    data.range(0, 0)
}

pub(super) fn table(text: &mut String, data: Bytes<'_>) -> Result<()> {
    let (subobjects, strings, arrays) = (part(data, SUBOBJECTS)?, part(data, STRINGS)?, part(data, INDEX_ARRAYS)?);
    if subobjects.bytes.is_empty() {
        return Ok(());
    }
    let string = |record: Bytes<'_>, at| Ok(one_line(&strings.text(record.size(at)?)?));
    text.push_str(";\n; Subobjects:\n;\n");
    for record in subobjects.table(8, subobjects.size(0)?, subobjects.size(4)?)? {
        let (first, second) = (record.word(8)?, record.word(12)?);
        let (kind, contents) = match record.word(0)? {
            0 => ("StateObjectConfig", flags(first, &CONFIGURATION_FLAGS)),
            1 => ("GlobalRootSignature", format!("<{second} bytes>")),
            2 => ("LocalRootSignature", format!("<{second} bytes>")),
            8 => {
                let array = arrays.from(record.size(12)?.saturating_mul(4))?;
                let exports =
                    array.table(4, array.size(0)?, 4)?.map(|export| Ok(format!("\"{}\"", string(export, 0)?)));
                (
                    "SubobjectToExportsAssociation",
                    format!("\"{}\", {{ {} }} ", string(record, 8)?, exports.collect::<Result<Vec<_>>>()?.join(", ")),
                )
            }
            9 => (
                "RaytracingShaderConfig",
                format!("MaxPayloadSizeInBytes = {first}, MaxAttributeSizeInBytes = {second}"),
            ),
            10 => ("RaytracingPipelineConfig", format!("MaxTraceRecursionDepth = {first}")),
            11 => {
                let (any, closest, intersection) = (string(record, 12)?, string(record, 16)?, string(record, 20)?);
                let shape = name_of("Triangle ProceduralPrimitive", first);
                (
                    "HitGroup",
                    format!(
                        "HitGroupType = {shape}, Anyhit = \"{any}\", Closesthit = \"{closest}\", Intersection = \"{intersection}\""
                    ),
                )
            }
            12 => (
                "RaytracingPipelineConfig1",
                format!("MaxTraceRecursionDepth = {first}, Flags = {}", flags(second, &PIPELINE_FLAGS)),
            ),
            _ => return Err(record.error(0, "this kind of subobject is unknown")),
        };
        _ = writeln!(text, ";  {kind} {} = {{ {contents} }};", string(record, 4)?);
    }
    text.push_str(";\n");
    Ok(())
}

fn flags(mask: u32, names: &[(u32, &str)]) -> String {
    let set: Vec<_> = names.iter().filter(|(bit, _)| mask & bit != 0).map(|(_, name)| *name).collect();
    if set.is_empty() { "0".into() } else { set.join(" | ") }
}
