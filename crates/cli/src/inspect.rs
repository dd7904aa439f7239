//! `chiaro inspect`.

use std::fs;
use std::path::{Path, PathBuf};

use chiaro_inspect::model::{Embedded, Format as Kind, Order, Program};
use chiaro_inspect::view::{Shown, html, text};
use chiaro_inspect::{Files, Filter, Query};
use clap::{Args, ValueEnum};

use crate::{Result, files};

#[derive(Args)]
pub struct Inspect {
    /// A SPIR-V module, a DXIL container or PDB, or an ELF or Mach-O file; - for standard input
    #[arg(required_unless_present = "diff")]
    file: Option<String>,
    /// The kinds of entry to show [default: all]
    #[arg(short, long, value_enum, value_delimiter = ',')]
    category: Vec<Category>,
    /// Select entries: name=, namespace= or unit= with * and ?; function-inline= or recursive= with yes or no
    #[arg(short, long, value_name = "KEY=VALUE")]
    filter: Vec<Filter>,
    /// More fields to show [default: all for a shader, none for native code]
    #[arg(short, long, value_name = "FIELD", value_enum, value_delimiter = ',')]
    print: Vec<Field>,
    /// Sort the entries of each unit
    #[arg(short, long, value_name = "KEY", value_enum)]
    sort: Option<Sort>,
    /// How many levels of inlined calls to show [default: all for a shader, 1 for native code]
    #[arg(long, value_name = "DEPTH")]
    inline_depth: Option<usize>,
    /// List the size of each function's frame, largest first, then recursions and the deepest path of calls
    #[arg(long)]
    frames: bool,
    /// Fail if the frame of a selected function is larger than this
    #[arg(long, value_name = "BYTES")]
    max_frame: Option<u64>,
    /// Show which frames, functions, types and variables differ in size
    #[arg(short, long, num_args = 2, value_names = ["OLD", "NEW"], action = clap::ArgAction::Set, conflicts_with_all = ["file", "frames", "max_frame"])]
    diff: Vec<String>,
    /// Write the sources that a shader carries into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["diff", "frames", "max_frame", "filter"])]
    sources: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "text")]
    /// What to write
    format: Format,
    /// Where to write
    #[arg(short, long, value_name = "OUT", default_value = files::STANDARD)]
    output: String,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Category {
    File,
    Unit,
    Type,
    Function,
    Variable,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Field {
    All,
    Address,
    Source,
    FileAddress,
    UnitAddress,
    FunctionCalls,
    FunctionVariables,
    FunctionStackFrame,
    InlinedFunctionParameters,
    VariableLocations,
}

#[derive(Clone, Copy, ValueEnum)]
enum Sort {
    Name,
    Size,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

/// What it opens stays open until the program ends.
struct Disk;

impl Files for Disk {
    fn open(&self, path: &Path) -> Option<&[u8]> {
        mapped(path)
    }
}

/// Most of a large binary is never looked at. Mapping it rather than reading it halves both the time and the memory
/// that finding a function takes.
#[allow(unsafe_code)]
fn mapped(path: &Path) -> Option<&'static [u8]> {
    let file = path.is_file().then(|| fs::File::open(path))?.ok()?;
    // SAFETY: the map is read-only and never unmapped. It is sound as long as no other process writes to the file
    // meanwhile, which linkers do not do: they replace their output.
    let map = unsafe { memmap2::Mmap::map(&file) }.ok()?;
    Some(Box::leak(Box::new(map)))
}

fn read(file: &str, query: &Query) -> Result<Program> {
    let map = Some(file).filter(|&file| file != files::STANDARD).and_then(|file| mapped(file.as_ref()));
    let bytes = map.map_or_else(|| files::read_bytes(file).map(|bytes| &*bytes.leak()), Ok)?;
    // Separate debug files lie beside the file itself, not beside a link to it.
    let path = fs::canonicalize(file).unwrap_or_else(|_| file.into());
    let program = chiaro_inspect::read(&path, bytes, &Disk, query).map_err(|error| format!("`{file}`, {error}"))?;
    program.warnings.iter().for_each(|warning| files::complain(&format!("warning: {warning}\n")));
    Ok(Program { name: file.into(), ..program })
}

/// Fails if the program lacks debug information, unless the sizes of its frames will do, and are known.
fn require_information(program: Program, frames_will_do: bool) -> Result<Program> {
    match &program.lack {
        Some(lack) if !frames_will_do || program.graph.nodes.is_empty() => Err(format!("`{}` {lack}", program.name)),
        _ => Ok(program),
    }
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string_pretty(value).map(|text| text + "\n").map_err(|error| error.to_string())
}

impl Inspect {
    pub fn run(&self) -> Result<bool> {
        let filter = Filter(self.filter.iter().flat_map(|filter| filter.0.clone()).collect());
        let file = self.file.as_deref().unwrap_or_default();
        match (&self.diff[..], &self.sources) {
            ([old, new], _) => self.diff(old, new, filter),
            (_, Some(folder)) => extract(file, folder),
            _ if self.frames || self.max_frame.is_some() => return self.frames(file, filter),
            _ if filter.asks_about_recursion() => {
                crate::commands::usage_error("recursive= goes with --frames, --max-frame or --diff".into())
            }
            _ => self.report(file, filter),
        }
        .map(|()| true)
    }

    fn has(&self, category: Category) -> bool {
        self.category.is_empty() || self.category.contains(&category)
    }

    fn shown(&self, filter: &Filter, is_shader: bool) -> Shown {
        let has_all = self.print.contains(&Field::All) || self.print.is_empty() && is_shader;
        let prints = |field| has_all || self.print.contains(&field);
        Shown {
            file: self.has(Category::File) && !(self.category.is_empty() && filter.picks_entries()),
            units: self.has(Category::Unit),
            functions: self.has(Category::Function),
            variables: self.has(Category::Variable),
            unit_sizes: !filter.picks_entries(),
            source: prints(Field::Source),
            file_addresses: prints(Field::FileAddress) || prints(Field::Address),
            unit_addresses: prints(Field::UnitAddress) || prints(Field::Address),
            calls: prints(Field::FunctionCalls),
            locals: prints(Field::FunctionVariables),
            stack_frame: prints(Field::FunctionStackFrame),
            inlined_parameters: prints(Field::InlinedFunctionParameters),
            locations: prints(Field::VariableLocations),
            inline_depth: self.inline_depth.unwrap_or(if is_shader { usize::MAX } else { 1 }),
        }
    }

    fn report(&self, file: &str, filter: Filter) -> Result {
        let (wanted, is_text) = (self.shown(&filter, false), self.format == Format::Text);
        let sizes_units = wanted.units && wanted.unit_sizes && is_text;
        let query = Query {
            types: self.has(Category::Type),
            functions: wanted.functions || sizes_units,
            variables: wanted.variables || sizes_units,
            code: wanted.functions && (wanted.calls || !is_text),
            graph: false,
            filter,
        };
        let mut program = require_information(read(file, &query)?, false)?;
        match self.sort {
            Some(Sort::Name) => program.sort(Order::Name),
            Some(Sort::Size) => program.sort(Order::Size),
            None => {}
        }
        if program.units.is_empty() && !query.filter.0.is_empty() {
            files::complain("warning: the filter selects nothing\n");
        }
        let shown = self.shown(&query.filter, program.format != Kind::Native);
        let output = match self.format {
            Format::Text => text::report(&program, shown),
            Format::Json => json(&program)?,
            Format::Html => html::report(&program, shown),
        };
        files::write(&self.output, output)
    }

    fn frames(&self, file: &str, filter: Filter) -> Result<bool> {
        let query = Query { filter, graph: true, ..Query::default() };
        let frames = require_information(read(file, &query)?, true)?.graph.frames(&query.filter);
        // A bound on nothing would hold for ever. That nothing is recursive, though, is an answer.
        if frames.frames.is_empty() && !query.filter.asks_about_recursion() {
            return Err("the filter selects no function that has code".into());
        }
        if self.frames {
            let output = match self.format {
                Format::Text => text::frames(&frames),
                Format::Json => json(&frames)?,
                Format::Html => html::frames(file, &frames),
            };
            files::write(&self.output, output)?;
        }
        let bound = self.max_frame.unwrap_or(u64::MAX);
        let excesses = &frames.frames[..frames.frames.partition_point(|frame| frame.size > bound)];
        for frame in excesses {
            let name = frame.name.replace(char::is_control, " ");
            files::complain(&format!("error: the frame of `{name}` has {} bytes, more than {bound}\n", frame.size));
        }
        Ok(excesses.is_empty())
    }

    fn diff(&self, old: &str, new: &str, filter: Filter) -> Result {
        let (types, variables, graph) =
            (self.has(Category::Type), self.has(Category::Variable), self.has(Category::Function));
        let query = Query { filter, types, variables, graph, ..Query::default() };
        let [old, new] = [old, new].map(|file| require_information(read(file, &query)?, true));
        let diff = chiaro_inspect::diff::diff(&old?, &new?, &query.filter);
        let output = match self.format {
            Format::Text => text::diff(&diff),
            Format::Json => json(&diff)?,
            Format::Html => html::diff(&diff),
        };
        files::write(&self.output, output)
    }
}

/// Writes each embedded source under `folder`, and prints where.
fn extract(file: &str, folder: &Path) -> Result {
    let (program, mut written) = (read(file, &Query::default())?, Vec::<PathBuf>::new());
    if program.sources.is_empty() {
        return Err(format!(
            "`{file}` carries no sources: compile with `chiaro compile -g`, glslang's `-gVS`, or DXC's \
             `-fspv-debug=vulkan-with-source` or `-Zi -Qembed_debug`"
        ));
    }
    for source @ Embedded { text, .. } in &program.sources {
        let mut relative = source.relative_path();
        // Names that differ only in what is dropped from them must not overwrite each other.
        while written.contains(&relative) {
            relative.add_extension(written.len().to_string());
        }
        let path = folder.join(&relative);
        if let Some(link) = path.ancestors().take(relative.components().count()).find(|part| part.is_symlink()) {
            return Err(format!("`{}` is a link, which could lead out of `{}`", link.display(), folder.display()));
        }
        let write = || fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
        write().map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
        files::print(format!("{}\n", path.display()))?;
        written.push(relative);
    }
    Ok(())
}
