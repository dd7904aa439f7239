//! The Metal Shading Language, from any compiler's SPIR-V. `docs/metal.md` describes what is written.
//!
//! ```
//! use chiaro::{DebugInfo, FileIncluder, Options, Source, msl};
//!
//! let source = Source::new("double.comp", "#version 450
//!     layout(binding = 5) buffer Data { float numbers[]; };
//!     void main() { numbers[gl_GlobalInvocationID.x] *= 2.0; }");
//! let mut options = Options::default();
//! // Errors then have their lines, and optimised values their names.
//! options.debug_info = DebugInfo::Full;
//! let module = chiaro::compile(&[source], &options, &mut FileIncluder::default()).output.unwrap();
//!
//! let shader = msl::translate(&module, &msl::Options::default()).output.unwrap();
//! assert!(shader.text.contains("data.numbers[gl_GlobalInvocationID.x] *= 2.0;"));
//! assert_eq!((shader.entry.as_str(), shader.bindings[0].index), ("main0", 0));
//! ```

use std::fmt;
use std::str::FromStr;

use chiaro_base::{Session, Span};
use chiaro_ir::Module;
use chiaro_msl as internal;

use crate::pipeline::Code;
use crate::{Outcome, Stage};

/// A version of the language, from 2.1 to 3.2. It parses from, and displays as, `3.2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(internal::Version);

const VERSIONS: [u8; 7] = [21, 22, 23, 24, 30, 31, 32];

/// Some text is not a [`Version`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected 2.1, 2.2, 2.3, 2.4, 3.0, 3.1 or 3.2")]
#[non_exhaustive]
pub struct UnknownVersion;

impl Default for Version {
    /// 3.2.
    fn default() -> Self {
        Self(internal::Version(32))
    }
}

impl FromStr for Version {
    type Err = UnknownVersion;

    fn from_str(text: &str) -> Result<Self, UnknownVersion> {
        let mut versions = VERSIONS.into_iter().map(internal::Version);
        versions.find(|version| version.to_string() == text).map(Self).ok_or(UnknownVersion)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Some features came to the two in different versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Platform {
    #[default]
    MacOs,
    Ios,
}

/// What takes an index in Metal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bindable {
    /// A resource of the source, by its set and its binding.
    Descriptor(u32, u32),
    /// The argument buffer of a set.
    Set(u32),
    /// The push constant block.
    PushConstants,
    /// A `uint` for each buffer whose length the shader asks for: its size in bytes.
    Sizes,
}

/// One line of an explicit map of indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assignment {
    /// It need not be in the shader.
    pub what: Bindable,
    /// In the table that its type decides, or in its argument buffer.
    pub index: u32,
    /// Of the sampler that is combined with a texture.
    pub sampler: Option<u32>,
}

impl Assignment {
    /// Gives `what` an index, and leaves its sampler to find one.
    pub fn new(what: Bindable, index: u32) -> Self {
        Self { what, index, sampler: None }
    }
}

/// How to translate.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What this version lacks is an error.
    pub version: Version,
    /// Where the shader is to run.
    pub platform: Platform,
    /// Only needed if the module has several entry points.
    pub entry: Option<String>,
    /// Writes `#line` directives, if the module has lines.
    pub lines: bool,
    /// Puts the resources of each descriptor set in an argument buffer.
    pub argument_buffers: bool,
    /// Negates the `y` of a vertex's position, which points down in Vulkan and up in Metal.
    pub flip_y: bool,
    /// What is not here takes the lowest free index.
    pub map: Vec<Assignment>,
    /// Makes every warning an error.
    pub deny_warnings: bool,
}

/// One of a Metal function's three tables of arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Table {
    Buffer,
    Texture,
    Sampler,
}

/// Something that the host must bind. A combined texture and sampler is two.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// What it stands for.
    pub what: Bindable,
    /// In the Metal text.
    pub name: String,
    /// Its kind.
    pub table: Table,
    /// The first that it takes, in its table or among the ids of its set's argument buffer.
    pub index: u32,
    /// How many indices it takes. `None` for an array without a length, which is one buffer of handles.
    pub count: Option<u32>,
    /// Whether `index` is an id in an argument buffer.
    pub in_argument_buffer: bool,
    /// Where in [`Bindable::Sizes`] its size goes, if the shader asks for that.
    pub size_index: Option<u32>,
}

/// A specialisation constant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Constant {
    /// Its `constant_id`, which is also the index of its function constant.
    pub id: u32,
    /// In the Metal text.
    pub name: String,
    /// If the length of an array depends on it, it is no function constant, and this macro sets it.
    pub macro_name: Option<String>,
}

/// A Metal source, and what the host must know to use it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shader {
    /// A whole translation unit.
    pub text: String,
    /// The name of its one entry point.
    pub entry: String,
    /// Vertex, fragment or compute.
    pub stage: Stage,
    /// The threads of a threadgroup, before specialisation. The host gives Metal this size when it dispatches.
    pub workgroup_size: Option<[u32; 3]>,
    /// The specialisation constant that replaces each dimension, if any.
    pub workgroup_size_ids: [Option<u32>; 3],
    /// Only what the entry point uses.
    pub bindings: Vec<Binding>,
    /// All that the module declares.
    pub constants: Vec<Constant>,
    /// The source has `precise`, or tests for NaN or infinity, which Metal's fast maths would break.
    pub needs_safe_math: bool,
}

/// Translates one entry point of a module. For printf, [instrument](crate::printf::instrument) the module first.
pub fn translate(module: &[u32], options: &Options) -> Outcome<Shader> {
    let mut session = Session::default();
    let shader = match chiaro_ir::read_structured(module) {
        Ok(mut module) => write(&mut session, &mut module, options),
        Err(error) => {
            session.error(Code::InvalidModule, Span::NONE, error.to_string()).emit();
            None
        }
    };
    Outcome { dependencies: Vec::new(), ..Outcome::new(&session, options.deny_warnings, shader) }
}

fn write(session: &mut Session, module: &mut Module, options: &Options) -> Option<Shader> {
    let assignment = |assignment: &Assignment| (assignment.what.to_internal(), assignment.index, assignment.sampler);
    let settings = internal::Options {
        version: options.version.0,
        is_ios: options.platform == Platform::Ios,
        entry: options.entry.clone(),
        lines: options.lines,
        argument_buffers: options.argument_buffers,
        flip_y: options.flip_y,
        map: options.map.iter().map(assignment).collect(),
    };
    let shader = internal::write(module, &settings).map_err(|problem| {
        let (span, message) = locate(session, module, problem);
        session.error(internal::Code::NoMetalForm, span, message).emit()
    });
    let shader = shader.ok()?;
    for warning in shader.warnings {
        let (span, message) = locate(session, module, warning);
        session.warning(internal::Code::MetalCaveat, span, message).emit();
    }
    let constant = |internal::Constant { id, name, macro_name }| Constant { id, name, macro_name };
    Some(Shader {
        text: shader.text,
        entry: shader.entry,
        stage: crate::hlsl::stage_of(shader.model)?,
        workgroup_size: shader.workgroup_size.map(|size| size.map(|(extent, _)| extent)),
        workgroup_size_ids: shader.workgroup_size.map(|size| size.map(|(_, id)| id)).unwrap_or_default(),
        bindings: shader.bindings.into_iter().map(Binding::new).collect(),
        constants: shader.constants.into_iter().map(constant).collect(),
        needs_safe_math: shader.needs_safe_math,
    })
}

/// A place in the text that the module embeds. Without that text, the message names the file and the line.
fn locate(session: &mut Session, module: &Module, problem: internal::Problem) -> (Span, String) {
    let Some(position) = problem.position else { return (Span::NONE, problem.message) };
    let file = &module.debug.files[position.file];
    let span = file.source.clone().and_then(|source| {
        let line = source.text().lines().nth((position.line as usize).checked_sub(1)?)?;
        let column = line.floor_char_boundary(position.column.saturating_sub(1) as usize);
        let length = line[column..].chars().next().map_or(0, char::len_utf8);
        let offset = source.line_start(position.line) + column as u32;
        let start = session.sources.add(source.clone(), Span::NONE).map(|file| session.sources.start(file))? + offset;
        Some(Span::new(start, start + length as u32))
    });
    match span {
        Some(span) => (span, problem.message),
        None => (Span::NONE, format!("{}:{}: {}", file.name.escape_debug(), position.line, problem.message)),
    }
}

impl Bindable {
    fn to_internal(self) -> internal::Bindable {
        match self {
            Self::Descriptor(set, binding) => internal::Bindable::Descriptor { set, binding },
            Self::Set(set) => internal::Bindable::Set(set),
            Self::PushConstants => internal::Bindable::PushConstants,
            Self::Sizes => internal::Bindable::Sizes,
        }
    }
}

impl Binding {
    fn new(binding: internal::Binding) -> Self {
        let internal::Binding { what, name, table, index, count, is_in_argument_buffer, size_index } = binding;
        let what = match what {
            internal::Bindable::Descriptor { set, binding } => Bindable::Descriptor(set, binding),
            internal::Bindable::Set(set) => Bindable::Set(set),
            internal::Bindable::PushConstants => Bindable::PushConstants,
            internal::Bindable::Sizes => Bindable::Sizes,
        };
        let table = match table {
            internal::Table::Buffer => Table::Buffer,
            internal::Table::Texture => Table::Texture,
            internal::Table::Sampler => Table::Sampler,
        };
        Self { what, name, table, index, count, in_argument_buffer: is_in_argument_buffer, size_index }
    }
}
