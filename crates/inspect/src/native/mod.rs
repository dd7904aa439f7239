//! Native code in ELF and Mach-O: its DWARF, and what its machine code and unwind tables say of calls and frames.

mod aarch64;
mod code;
mod companion;
mod image;
mod machine;
mod unwind;
mod x86;

use std::path::Path;

use rustc_hash::FxHashMap;

use self::code::Code;
pub(crate) use self::image::{Image, Slice};
use crate::dwarf::{self, Definitions};
use crate::frames::{Graph, Node};
use crate::model::{Call, Format, Function, Program};
use crate::{Files, Query, Result};

const LACK: &str = "has no debug information: compile with `-g` (in Cargo, `debug = true`), and do not strip it";
const MACH_O_LACK: &str = "has no debug information: compile with `-g`, and run `dsymutil` on the result";

pub(crate) fn read(path: &Path, bytes: &[u8], files: &dyn Files, query: &Query) -> Result<Program> {
    let (image, mut program) = (Image::parse(bytes)?, Program::new(Format::Native, bytes.len()));
    program.sections = image.sections();
    let separate = if image.has_dwarf() { None } else { companion::debug_file(path, &image, files) };
    let (debug_path, debug) = separate.as_ref().map_or((path, &image), |(path, image)| (path, image));
    let supplement = companion::supplement(debug_path, debug, files);
    let found = dwarf::read(dwarf::Inputs { path, image: debug, supplement: supplement.as_ref(), files }, query)?;
    (program.units, program.warnings) = (found.units, found.warnings);
    program.lack = (!debug.has_dwarf()).then(|| match image.debug_link() {
        Some((name, _)) => {
            format!("keeps its debug information in `{name}`, and no such file of the same build is beside it")
        }
        None => if image.is_mach_o() { MACH_O_LACK } else { LACK }.into(),
    });
    let has_functions = program.units.iter().any(|unit| !unit.functions.is_empty());
    if query.graph || query.code && has_functions {
        let code = Code::new(&image, debug, &found.definitions)?;
        if !code.can_decode() {
            program.warnings.push(
                "calls are followed only in x86 and AArch64 code, and other frames are known only from unwind tables"
                    .into(),
            );
        }
        if query.code {
            let functions = program.units.iter_mut().flat_map(|unit| &mut unit.functions);
            functions.for_each(|function| add_code(function, &code, &found.definitions));
        }
        if query.graph {
            program.graph = graph(&code, &found.definitions, query);
        }
    }
    Ok(program)
}

fn add_code(function: &mut Function, code: &Code<'_>, definitions: &Definitions) {
    for range in &function.addresses {
        let facts = code.examine(range.clone());
        function.frame_size = function.frame_size.max(Some(facts.frame_size));
        let is_inside = |target: &u64| function.addresses.iter().any(|range| range.contains(target));
        for call in facts.calls.iter().filter(|call| !call.is_jump || !call.target.as_ref().is_some_and(is_inside)) {
            let name = call.target.and_then(|target| code.name(target, definitions));
            let to = call.target.filter(|&target| !Code::is_import(target));
            function.calls.push(Call { from: Some(call.from), to, name, source: None });
        }
    }
}

fn graph(code: &Code<'_>, definitions: &Definitions, query: &Query) -> Graph {
    let numbers: FxHashMap<_, _> = code.functions().enumerate().map(|(number, range)| (range.start, number)).collect();
    let node = |range: std::ops::Range<u64>| {
        let (facts, address) = (code.examine(range.clone()), range.start);
        let mut callees: Vec<_> = facts.calls.iter().filter_map(|call| numbers.get(&call.target?).copied()).collect();
        callees.sort_unstable();
        callees.dedup();
        let name = code.name(address, definitions).unwrap_or_else(|| format!("<{address:#x}>"));
        let is_in_unit =
            definitions.get(&address).map_or_else(|| query.filter.allows_unit(""), |one| one.is_in_selected_unit);
        let is_selected = is_in_unit && query.filter.allows_inline(false) && query.filter.allows_path(&name);
        let (code_size, frame_size, is_dynamic) = (range.end - range.start, facts.frame_size, facts.is_dynamic);
        Node { name, address: Some(address), code_size, frame_size, is_dynamic, is_selected, callees }
    };
    Graph { nodes: code.functions().map(node).collect(), memory: Vec::new() }
}
