//! Which outputs depend on which inputs, and on the view (`dx.viewIdState`).

use std::fmt::Write;

use super::flag;
use crate::Module;

/// No signature has more scalars.
const MOST_SCALARS: u32 = 128;

/// The scalars of one signature, and what they depend on.
struct Outputs {
    count: u32,
    on_view: Vec<u32>,
    /// For each input, the outputs that depend on it.
    on_inputs: Vec<Vec<u32>>,
}

pub(super) fn state(text: &mut String, module: &Module, stage: &str) -> Option<()> {
    let array = module.named("dx.viewIdState").next().filter(|_| stage != "cs")?.at(0).value()?;
    let (mut words, uses_view) =
        ((0..).map_while(|index| module.word_in(array, index)), flag::is_set(module, flag::VIEW_ID));
    let inputs = words.next()?.min(MOST_SCALARS);
    let mut next_outputs = || read_outputs(&mut words, inputs, uses_view);
    let mut groups: Vec<(String, Outputs)> = match stage {
        "gs" => (0..4)
            .map(|stream| Some((format!("Outputs for Stream {stream}"), next_outputs()?)))
            .collect::<Option<_>>()?,
        "hs" => vec![("Outputs".into(), next_outputs()?), ("PCOutputs".into(), next_outputs()?)],
        "ms" => vec![("Outputs".into(), next_outputs()?), ("Primitive Outputs".into(), next_outputs()?)],
        _ => vec![("Outputs".into(), next_outputs()?)],
    };
    let patch_inputs = if stage == "ds" { words.next()?.min(MOST_SCALARS) } else { 0 };
    let on_patch = (0..patch_inputs).map(|_| read_set(&mut words, groups[0].1.count)).collect::<Option<Vec<_>>>()?;
    let counts: Vec<_> = groups.iter().map(|(_, outputs)| outputs.count).collect();
    let summary = match stage {
        "gs" => format!("outputs per stream: {}", set(counts)),
        "hs" => format!("outputs: {}, patchconst: {}", counts[0], counts[1]),
        "ds" => format!("outputs: {}, patchconst: {patch_inputs}", counts[0]),
        "ms" => format!("outputs: {}, primitive outputs: {}", counts[0], counts[1]),
        _ => format!("outputs: {}", counts[0]),
    };
    _ = writeln!(text, ";\n; ViewId state:\n;\n; Number of inputs: {inputs}, {summary}");
    groups.retain(|(_, outputs)| stage != "gs" || outputs.count > 0);
    groups.iter().for_each(|(name, outputs)| {
        _ = writeln!(text, "; {name} dependent on ViewId: {}", set(outputs.on_view.clone()))
    });
    groups.iter().for_each(|(name, outputs)| contributions(text, "Inputs", name, &outputs.on_inputs));
    if stage == "ds" {
        contributions(text, "PCInputs", "Outputs", &on_patch);
    }
    text.push_str(";\n");
    Some(())
}

fn read_outputs(words: &mut impl Iterator<Item = u32>, inputs: u32, uses_view: bool) -> Option<Outputs> {
    let count = words.next()?.min(MOST_SCALARS);
    let on_view = if uses_view { read_set(words, count)? } else { Vec::new() };
    Some(Outputs { count, on_view, on_inputs: (0..inputs).map(|_| read_set(words, count)).collect::<Option<_>>()? })
}

/// A mask with a bit for each of `count` outputs.
fn read_set(words: &mut impl Iterator<Item = u32>, count: u32) -> Option<Vec<u32>> {
    let mask = (0..count.div_ceil(32)).map(|_| words.next()).collect::<Option<Vec<_>>>()?;
    Some((0..count).filter(|bit| mask[*bit as usize / 32] >> (bit % 32) & 1 != 0).collect())
}

fn set(members: Vec<u32>) -> String {
    format!("{{ {} }}", members.iter().map(u32::to_string).collect::<Vec<_>>().join(", "))
}

fn contributions(text: &mut String, from: &str, to: &str, on_inputs: &[Vec<u32>]) {
    _ = writeln!(text, "; {from} contributing to computation of {to}:");
    for output in 0..MOST_SCALARS {
        let inputs: Vec<_> =
            (0..).zip(on_inputs).filter(|(_, outputs)| outputs.contains(&output)).map(|(input, _)| input).collect();
        if !inputs.is_empty() {
            _ = writeln!(text, ";   output {output} depends on inputs: {}", set(inputs));
        }
    }
}
