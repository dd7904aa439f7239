//! Runs shaders on the CPU.
//!
//! ```
//! use chiaro::run::{self, Scene};
//! use chiaro::{FileIncluder, Options, Source};
//!
//! let source = Source::new("double.comp", "#version 450
//!     layout(local_size_x = 3) in;
//!     layout(binding = 0) buffer Data { int numbers[]; };
//!     void main() { numbers[gl_GlobalInvocationID.x] *= 2; }");
//! let module = chiaro::compile(&[source], &Options::default(), &mut FileIncluder::default()).output.unwrap();
//!
//! let scene = Scene::from_toml("buffers.numbers = [1, 2, 3]")?;
//! let report = run::run(&[&module], &scene, &run::Options::default())?;
//! assert_eq!(report.listing, "numbers: int[] = [2, 4, 6]\n");
//! # Ok::<(), run::Error>(())
//! ```

use std::{fmt, io};

use chiaro_interp::Settings;

/// Why a scene cannot be read, or a run cannot start. It displays with the key, the offset or the source line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Cause);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Cause {
    #[error("{1}")]
    Module(usize, chiaro_ir::ReadError),
    #[error(transparent)]
    Scene(chiaro_scene::Error),
}

impl Error {
    /// The index of the module that is malformed, if that is the fault.
    pub fn module(&self) -> Option<usize> {
        if let Cause::Module(index, _) = self.0 { Some(index) } else { None }
    }

    fn new(error: chiaro_scene::Error) -> Self {
        Self(Cause::Scene(error))
    }
}

/// The inputs of a run, and what is expected of it. What it leaves out gets zeros and plain defaults.
#[derive(Clone, Debug, Default)]
pub struct Scene(chiaro_scene::Scene);

impl Scene {
    /// Reads a scene in JSON.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        chiaro_scene::Scene::from_json(text).map(Self).map_err(Error::new)
    }

    /// Reads a scene in TOML.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        chiaro_scene::Scene::from_toml(text).map(Self).map_err(Error::new)
    }

    /// Gives a buffer its bytes, in place of any that the scene's text gives it.
    pub fn bind_buffer(&mut self, set: u32, binding: u32, bytes: Vec<u8>) {
        self.0.bound.push((set, binding, bytes));
    }

    /// The entry point that the scene names.
    pub fn entry(&self) -> Option<&str> {
        self.0.entry()
    }

    /// Whether the scene is a test.
    pub fn has_expectations(&self) -> bool {
        self.0.has_expectations()
    }
}

/// Calls a job once with each number below a count, in any order and on any threads.
pub type Spread<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

/// Gives the contents of a file that a scene names.
pub type Files<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

/// How to run.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The entry point, in place of the scene's.
    pub entry: Option<&'a str>,
    /// 4, 8, 16, 32 or 64; 8 by default.
    pub subgroup_size: u32,
    /// How many instructions one workgroup's subgroups, or one subgroup of vertices or pixels, may execute.
    pub max_steps: u64,
    /// Whether to report the first NaN as a [`Fault`].
    pub find_nan: bool,
    /// Without it, all work is done on the calling thread. The report is the same either way.
    pub spread: Option<Spread<'a>>,
    /// Without it, a scene cannot name files.
    pub files: Option<Files<'a>>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let Settings { lanes, most_steps, find_nan, spread } = Settings::default();
        Self { entry: None, subgroup_size: lanes, max_steps: most_steps, find_nan, spread, files: None }
    }
}

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// As the module's debug information names it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
}

impl Place {
    fn new(chiaro_interp::Place { file, line, column }: chiaro_interp::Place) -> Self {
        Self { file, line, column }
    }
}

/// What one call of printf wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// No newline is added.
    pub text: String,
    /// Known if the module has debug information.
    pub place: Option<Place>,
}

/// Undefined behaviour, as it first happened at one instruction. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// `out-of-bounds`, `uninitialized`, `race`, `divergent-barrier`, `division-by-zero`, `unreachable` or `nan`.
    pub code: &'static str,
    /// What happened, in which invocation, and how often.
    pub message: String,
    /// Known if the module has debug information.
    pub place: Option<Place>,
}

impl Fault {
    fn new(chiaro_interp::Fault { kind, message, place, invocation, count, .. }: chiaro_interp::Fault) -> Self {
        let repeats = if count > 1 { format!(" (first of {count} times)") } else { String::new() };
        Self {
            code: kind.code(),
            message: format!("{message}, in {invocation}{repeats}"),
            place: place.map(Place::new),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(Place { file, line, column: 0 }) => write!(formatter, "{file}:{line}: ")?,
            Some(Place { file, line, column }) => write!(formatter, "{file}:{line}:{column}: ")?,
            None => {}
        }
        write!(formatter, "undefined behaviour[{}]: {}", self.code, self.message)
    }
}

/// A buffer or an image, as the run left it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Buffer {
    /// What the source or the scene calls it.
    pub name: String,
    /// Its place in the scene's list of `buffers`.
    pub index: Option<usize>,
    /// Whether the run wrote to it.
    pub is_written: bool,
    /// Its contents.
    pub bytes: Vec<u8>,
    binding: Option<(u32, u32, u32)>,
}

/// The colours at location 0 of a draw, or else the first image that was written.
#[derive(Clone, Debug)]
pub struct Picture(chiaro_scene::Picture);

impl Picture {
    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.0.size
    }

    /// Red, green, blue and alpha, row by row from the top.
    pub fn pixels(&self) -> &[[f32; 4]] {
        &self.0.pixels
    }

    /// With 8 bits for each channel, and no change of colour space.
    pub fn to_png(&self) -> Vec<u8> {
        self.0.to_png().expect("a run makes no picture without pixels")
    }
}

/// What a run did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Why the run ended early: it reached the step limit. The rest then tells what it had done.
    pub stopped: Option<String>,
    /// In the order of the invocations' subgroups.
    pub messages: Vec<Message>,
    /// How many messages came after 64 MiB of others, and were not kept.
    pub dropped_messages: u64,
    /// In the order in which they were met.
    pub faults: Vec<Fault>,
    /// A sentence for each value that is not as the scene expects.
    pub unmet_expectations: Vec<String>,
    /// All buffers and images.
    pub buffers: Vec<Buffer>,
    /// What was written, by name and type, for people to read.
    pub listing: String,
    /// What was rendered.
    pub picture: Option<Picture>,
    /// How many were executed, summed over all invocations.
    pub instructions: u64,
}

impl Report {
    /// The bytes of the buffer or image that is bound there.
    pub fn buffer(&self, set: u32, binding: u32) -> Option<&[u8]> {
        self.buffers.iter().find(|buffer| buffer.binding == Some((set, binding, 0))).map(|buffer| &buffer.bytes[..])
    }
}

/// Runs the SPIR-V `modules` of any compiler: a compute shader, or a vertex shader, a fragment shader or one of each.
/// An instruction that the interpreter lacks is an error before anything runs.
pub fn run(modules: &[&[u32]], scene: &Scene, options: &Options<'_>) -> Result<Report, Error> {
    let read =
        |(index, words): (usize, &&[u32])| chiaro_ir::read(words).map_err(|error| Error(Cause::Module(index, error)));
    let modules: Vec<_> = modules.iter().enumerate().map(read).collect::<Result<_, _>>()?;
    run_modules(&modules, &scene.0, options).map_err(Error::new)
}

fn run_modules(
    modules: &[chiaro_ir::Module],
    scene: &chiaro_scene::Scene,
    options: &Options<'_>,
) -> Result<Report, chiaro_scene::Error> {
    let Options { entry, subgroup_size, max_steps, find_nan, spread, files } = *options;
    let settings = Settings { lanes: subgroup_size, most_steps: max_steps, find_nan, spread };
    let shaders = scene.shaders(modules, entry, &settings)?;
    let mut setup =
        scene.set_up(&shaders, files.unwrap_or(&|_| Err(io::Error::other("this run has no access to files"))))?;
    let (outcome, frame) = setup.run(&settings, None)?;
    let written = (0..outcome.buffers.len()).map(|buffer| chiaro_scene::list_written(&setup, &outcome, buffer));
    let listing = written.chain(frame.vertex_outputs.iter().map(chiaro_scene::list_vertex_output)).collect();
    let unmet_expectations =
        if outcome.failure.is_none() { scene.check(&setup, &outcome, &frame)? } else { Vec::new() };
    let picture = chiaro_scene::Picture::of_run(&outcome, &frame).map(Picture);
    let mut buffers: Vec<_> = (0..)
        .zip(outcome.buffers)
        .map(|(index, chiaro_interp::Buffer { name, bytes, .. })| {
            let (is_written, index) = (outcome.written[index] > 0, (index < setup.listed_names.len()).then_some(index));
            Buffer { name, index, is_written, bytes, binding: None }
        })
        .collect();
    for bound in &setup.inputs.bindings {
        if let Some(buffer) = bound.buffer {
            buffers[buffer].binding = Some((bound.set, bound.binding, bound.element));
        }
    }
    let message = |chiaro_interp::Message { text, place, .. }| Message { text, place: place.map(Place::new) };
    Ok(Report {
        stopped: outcome.failure.map(|failure| failure.to_string()),
        messages: outcome.messages.into_iter().map(message).collect(),
        dropped_messages: outcome.dropped_messages,
        faults: outcome.faults.into_iter().map(Fault::new).collect(),
        unmet_expectations,
        buffers,
        listing,
        picture,
        instructions: outcome.instructions,
    })
}
