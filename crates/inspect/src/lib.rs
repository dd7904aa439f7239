//! Internal to chiaro: a read-only view of debug information.
//!
//! Three importers (SPIR-V, DXIL, and DWARF in ELF or Mach-O) fill one [`model`], and the [`view`]s show it. An importer
//! builds only what the [`Query`] asks for, so finding one function costs one quick pass over a file. This crate opens
//! no file: those that a native binary points to come through [`Files`].

pub mod diff;
mod dwarf;
mod filter;
pub mod frames;
pub mod model;
mod native;
mod shader;
pub mod view;

use std::path::Path;

pub use filter::{Filter, Term};

use crate::model::Program;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

/// Finds separate debug files.
pub trait Files {
    /// The contents of the file at `path`, if there is one that can be read.
    fn open(&self, path: &Path) -> Option<&[u8]>;
}

/// What to read.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: Filter,
    pub types: bool,
    pub functions: bool,
    pub variables: bool,
    /// The calls that each function makes, and the size of its frame. These come from its code.
    pub code: bool,
    /// The frames and calls of all functions, selected or not.
    pub graph: bool,
}

impl Query {
    /// Everything that `filter` selects.
    pub fn all(filter: Filter) -> Self {
        Self { filter, types: true, functions: true, variables: true, code: true, graph: true }
    }
}

/// Reads `bytes`, which are the contents of the file at `path`. Their kind is told from how they start.
pub fn read(path: &Path, bytes: &[u8], files: &dyn Files, query: &Query) -> Result<Program> {
    let magic = 0x0723_0203u32;
    let mut program = if [magic.to_le_bytes(), magic.to_be_bytes()].iter().any(|magic| bytes.starts_with(magic)) {
        shader::spirv::read(bytes, query)?
    } else if chiaro_dxil::is_dxil(bytes) {
        shader::dxil::read(bytes, query)?
    } else {
        native::read(path, bytes, files, query)?
    };
    program.name = path.display().to_string();
    Ok(program)
}
