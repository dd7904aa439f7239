//! The runtime information that starts the `PSV0` part. Each version of it adds fields at the end.

use std::fmt::Write;

use super::{name_of, one_line};
use crate::Result;
use crate::bytes::Bytes;

/// The sizes of versions 1 to 4.
const WITH_SIGNATURES: usize = 36;
const WITH_THREADS: usize = 48;
const WITH_ENTRY_NAME: usize = 52;
const WITH_SHARED_MEMORY: usize = 56;

pub(super) fn runtime_information(text: &mut String, part: Bytes<'_>, stage: &str) -> Result<()> {
    let information = part.range(4, part.size(0)?)?;
    let (size, mut lines) = (information.bytes.len(), stage_lines(information, stage)?);
    if matches!(stage, "cs" | "ms" | "as") && size >= WITH_THREADS {
        lines.push(format!(
            "NumThreads=({},{},{})",
            information.word(36)?,
            information.word(40)?,
            information.word(44)?
        ));
        if size >= WITH_SHARED_MEMORY {
            lines.push(format!("NumBytesGroupSharedMemory: {}", information.word(52)?));
        }
    }
    match [information.word(16)?, information.word(20)?] {
        [least, most] if least == most => lines.push(format!("WaveSize={least}")),
        [least, most] => lines.extend([
            format!("MinimumExpectedWaveLaneCount: {least}"),
            format!("MaximumExpectedWaveLaneCount: {most}"),
        ]),
    }
    if size >= WITH_SIGNATURES {
        lines.push(format!("UsesViewID: {}", information.byte(25)? != 0));
        let counts = ["InputElements", "OutputElements", "PatchConstOrPrimElements", "InputVectors"].map(String::from);
        for (at, name) in (28..).zip(counts.into_iter().chain((0..4).map(|stream| format!("OutputVectors[{stream}]"))))
        {
            lines.push(format!("Sig{name}: {}", information.byte(at)?));
        }
    }
    if size >= WITH_ENTRY_NAME {
        let resources = part.from(4 + size)?;
        let strings = match resources.size(0)? {
            0 => 4,
            count => count.saturating_mul(resources.size(4)?).saturating_add(8),
        };
        lines.push(format!(
            "EntryFunctionName: {}",
            one_line(&resources.from(strings)?.from(4)?.text(information.size(48)?)?)
        ));
    }
    text.push_str(";\n; Pipeline Runtime Information: \n;\n;PSVRuntimeInfo:\n");
    lines.iter().for_each(|line| _ = writeln!(text, "; {line}"));
    text.push_str(";\n");
    Ok(())
}

fn stage_lines(information: Bytes<'_>, stage: &str) -> Result<Vec<String>> {
    let word = |name: &str, at| information.word(at).map(|value| format!("{name}={value}"));
    let byte = |name: &str, at| information.byte(at).map(|value| format!("{name}={value}"));
    let named = |name: &str, names, at| information.word(at).map(|value| format!("{name}={}", name_of(names, value)));
    Ok(match stage {
        "vs" => vec!["Vertex Shader".into(), byte("OutputPositionPresent", 0)?],
        "hs" => vec![
            "Hull Shader".into(),
            word("InputControlPointCount", 0)?,
            word("OutputControlPointCount", 4)?,
            named("Domain", "_ isoline tri quad", 8)?,
            named("OutputPrimitive", "_ point line triangle_cw triangle_ccw", 12)?,
        ],
        "ds" => vec!["Domain Shader".into(), word("InputControlPointCount", 0)?, byte("OutputPositionPresent", 4)?],
        "gs" => vec![
            "Geometry Shader".into(),
            match information.word(0)? {
                patch @ 8..40 => format!("InputPrimitive=patch{}", patch - 7),
                _ => named("InputPrimitive", "_ point line triangle _ _ lineadj triangleadj", 0)?,
            },
            named("OutputTopology", "_ point _ line _ triangle", 4)?,
            word("OutputStreamMask", 8)?,
            byte("OutputPositionPresent", 12)?,
        ],
        "ps" => vec!["Pixel Shader".into(), byte("DepthOutput", 0)?, byte("SampleFrequency", 1)?],
        "cs" => vec!["Compute Shader".into()],
        "as" => vec!["Amplification Shader".into()],
        "ms" => vec![
            "Mesh Shader".into(),
            format!("MeshOutputTopology={}", name_of("undefined line triangle", information.byte(27)?.into())),
        ],
        _ => Vec::new(),
    })
}
