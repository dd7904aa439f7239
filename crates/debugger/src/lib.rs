//! Internal to chiaro: debugs a run of the interpreter in the terms of the source. `docs/debugging.md` is its manual.
//!
//! A [`Session`] knows nothing but the modules' debug information, so it serves any compiler's SPIR-V. Two front ends
//! drive it: the [`Console`], with gdb's words, and the adapter in [`dap`].
//!
//! A run is deterministic, so a point of it is just a number of steps. Every motion is a search for the first or the
//! last point that meets a test, and nothing that the user does changes the run.
//!
//! This crate starts no threads, and reaches the outside only through [`Files`], [`Monitor`] and the arguments of [`dap::serve`].

mod breakpoints;
mod console;
pub mod dap;
mod expression;
mod session;
mod show;
mod sites;
mod sources;
mod timeline;
mod value;
mod view;

use chiaro_base::Source;
pub use chiaro_interp::{Invocation, Message};
use chiaro_interp::{Run, Settings};
use chiaro_scene::Scene;
pub use console::Console;
pub use session::Session;
use sites::Sites;
use sources::Sources;
use value::Absence;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Other(String),
    #[error("an operand is {0}")]
    Absent(Absence),
    #[error("interrupted")]
    Interrupted,
    #[error("the shader is still running at the limit of {0} steps")]
    StepLimit(u64),
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    fn new(message: impl std::fmt::Display) -> Self {
        Self::Other(message.to_string())
    }
}

macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::Error::Other(format!($($message)+)))
    };
}
use fail;

pub trait Files {
    /// The contents of a file that the scene names.
    fn read(&self, name: &str) -> std::io::Result<Vec<u8>>;
    /// A file that debug information names. The result's name is its absolute path.
    fn find_source(&self, name: &str) -> Option<Source>;
    fn write(&self, path: &str, bytes: &[u8]) -> std::result::Result<(), String>;
}

/// Hears from a run while it moves.
pub trait Monitor {
    /// Asked about once in a millisecond.
    fn is_interrupted(&self) -> bool;
    fn print(&self, message: &Message);
}

/// What to debug.
pub struct Launch {
    /// Each with the name of its file.
    pub modules: Vec<(String, Vec<u32>)>,
    pub scene: Scene,
    pub entry: Option<String>,
    pub lanes: u32,
    pub most_steps: u64,
    pub invocation: Option<Invocation>,
    pub files: Box<dyn Files>,
}

impl Launch {
    /// Calls `drive` with a session that has not started yet.
    pub fn open<T>(&self, monitor: &dyn Monitor, drive: impl FnOnce(&mut Session<'_>) -> T) -> Result<T> {
        let read = |(name, words): &(String, Vec<u32>)| {
            chiaro_ir::read(words).map_err(|error| Error::new(format_args!("`{name}`, {error}")))
        };
        let modules: Vec<_> = self.modules.iter().map(read).collect::<Result<_>>()?;
        let settings = Settings { lanes: self.lanes, most_steps: self.most_steps, ..Settings::default() };
        let shaders = self.scene.shaders(&modules, self.entry.as_deref(), &settings).map_err(Error::new)?;
        let read_file = |name: &str| self.files.read(name);
        let mut setup = self.scene.set_up(&shaders, &read_file).map_err(Error::new)?;
        let (mut sources, mut sites) = (Sources::default(), Vec::new());
        for shader in &shaders {
            let own = modules.iter().position(|module| std::ptr::eq(module, shader.module)).unwrap_or(0);
            sites.push(Sites::new(shader, &self.modules[own], &mut sources, &*self.files)?);
        }
        let (marks, inputs) =
            (Vec::from_iter(sites.iter().map(|sites| &sites.marks)), std::mem::take(&mut setup.inputs));
        let run = Run::new(&shaders, &marks, setup.work(), inputs, &settings).map_err(Error::new)?;
        let target = session::Target { run: &run, sites: &sites, sources: &sources, extent: setup.extent() };
        let mut session = Session::new(target, &*self.files, monitor, self.most_steps);
        session.choose(self.invocation)?;
        Ok(drive(&mut session))
    }
}

/// Reads `X,Y,Z` for a `kind` of `invocation`, `X,Y` for `pixel` and `N` for `vertex`. A compute shader's missing
/// coordinates are 0.
pub fn parse_invocation(kind: &str, text: &str) -> Result<Invocation> {
    let words = text.split([',', ' ', '(', ')', '[', ']']).filter(|word| !word.is_empty());
    let numbers: Option<Vec<u32>> = words.map(|word| word.parse().ok()).collect();
    Ok(match (kind, numbers.as_deref()) {
        ("pixel", Some(&[x, y])) => Invocation::Pixel([x, y]),
        ("pixel", _) => fail!("a pixel is given as X,Y"),
        ("vertex", Some(&[index])) => Invocation::Vertex(index),
        ("vertex", _) => fail!("a vertex is given by its index"),
        (_, Some(id)) if (1..=3).contains(&id.len()) => {
            Invocation::Compute(std::array::from_fn(|axis| id.get(axis).copied().unwrap_or(0)))
        }
        _ => fail!("an invocation is given as X,Y,Z"),
    })
}
