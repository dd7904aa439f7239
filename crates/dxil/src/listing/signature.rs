//! The tables of a stage's inputs and outputs.

use std::fmt::Write;

use super::{name_of, one_line};
use crate::bytes::Bytes;
use crate::{Module, Result};

const ELEMENT_BYTES: usize = 32;

/// Each system value's number and name, and the register that it has if it has no numbered one.
#[rustfmt::skip]
const SYSTEM_VALUES: &[(u32, &str, &str)] = &[
    (0, "NONE", ""), (1, "POS", ""), (2, "CLIPDST", ""), (3, "CULLDST", ""), (4, "RTINDEX", ""), (5, "VPINDEX", ""),
    (6, "VERTID", ""), (7, "PRIMID", "primID"), (8, "INSTID", ""), (9, "FFACE", ""), (10, "SAMPLE", ""),
    (11, "QUADEDGE", ""), (12, "QUADINT", ""), (13, "TRIEDGE", ""), (14, "TRIINT", ""), (15, "LINEDET", ""),
    (16, "LINEDEN", ""), (23, "BARYCEN", ""), (24, "SHDINGRATE", ""), (25, "CULLPRIM", ""), (64, "TARGET", ""),
    (65, "DEPTH", "oDepth"), (66, "COVERAGE", "oMask"), (67, "DEPTHGE", "oDepthGE"), (68, "DEPTHLE", "oDepthLE"),
    (69, "STENCILREF", "oStencilRef"), (70, "INNERCOV", ""),
];

/// One of the parts `ISG1`, `OSG1` and `PSG1`.
pub(super) fn register_table(text: &mut String, title: &str, part: Bytes<'_>) -> Result<()> {
    _ = writeln!(text, ";\n; {title} signature:\n;");
    text.push_str("; Name                 Index   Mask Register SysValue  Format   Used\n");
    text.push_str("; -------------------- ----- ------ -------- -------- ------- ------\n");
    let elements: Vec<_> = part.table(part.size(4)?, part.size(0)?, ELEMENT_BYTES)?.collect();
    let has_streams = elements.iter().any(|element| element.word(0) != Ok(0));
    for element in &elements {
        let stream = if has_streams { format!("m{}:", element.word(0)?) } else { String::new() };
        let (name, system_value) = (stream + &one_line(&part.text(element.size(4)?)?), element.word(12)?);
        let &(_, system_value, special) =
            SYSTEM_VALUES.iter().find(|row| row.0 == system_value).unwrap_or(&(0, "invalid", ""));
        let format = name_of("unknown uint int float uint16 int16 fp16 uint64 int64 double", element.word(16)?);
        // The mask of an output says what is never written.
        let used = if title == "Input" { element.byte(25)? } else { !element.byte(25)? } & 0xf;
        let (mask, register, used) = match element.word(20)? {
            u32::MAX => (
                "N/A".into(),
                if special.is_empty() { "special" } else { special }.into(),
                if used != 0 { "YES" } else { "NO" }.into(),
            ),
            register => (letters(element.byte(24)?), register.to_string(), letters(used)),
        };
        _ = writeln!(
            text,
            "; {name:<20} {:>5}{mask:>7}{register:>9}{system_value:>9}{format:>8}{used:>7}",
            element.word(8)?
        );
    }
    text.push_str(if elements.is_empty() { "; no parameters\n" } else { ";\n" });
    Ok(())
}

fn letters(mask: u8) -> String {
    (0..).zip("xyzw".chars()).map(|(bit, letter)| if mask >> bit & 1 != 0 { letter } else { ' ' }).collect()
}

/// What the module's own metadata adds.
pub(super) fn interpolation_tables(text: &mut String, module: &Module, stage: &str) {
    const MODES: [&str; 8] = [
        "",
        "nointerpolation",
        "linear",
        "centroid",
        "noperspective",
        "noperspective centroid",
        "sample",
        "noperspective sample",
    ];
    const DYNAMIC_INDEX: u32 = 2;
    let titles = if stage == "ms" {
        ["Input", "Vertex Output", "Primitive Output"]
    } else {
        ["Input", "Output", "Patch Constant"]
    };
    let signatures = module.named("dx.entryPoints").take(1).flat_map(|entry| entry.at(2).elements());
    for (title, signature) in
        titles.into_iter().zip(signatures).filter(|(_, it)| it.elements().next().is_some() && stage != "lib")
    {
        _ = writeln!(text, ";\n; {title} signature:\n;");
        text.push_str("; Name                 Index             InterpMode DynIdx\n");
        text.push_str("; -------------------- ----- ---------------------- ------\n");
        for element in signature.elements() {
            let (name, index) = (one_line(&element.at(1).text()), element.at(4).at(0).word().unwrap_or(0));
            let mode = MODES.get(element.at(5).word().unwrap_or(0) as usize).unwrap_or(&"invalid");
            let dynamic =
                element.at(10).tagged(DYNAMIC_INDEX).word().filter(|&mask| mask != 0).map(|mask| mask.to_string());
            _ = writeln!(text, "; {name:<20} {index:>5}{mode:>23}{:>7}", dynamic.unwrap_or_default());
        }
    }
}
