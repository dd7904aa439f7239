//! Internal to chiaro: DXIL's containers, its LLVM 3.7 modules as bitcode and as text, and DXC's listing.
//!
//! This crate knows no shading language and nothing of the IR. Both readers check all that the writers rely on, so
//! any [`Module`] that they return can be printed and written.

mod attribute;
pub mod bitcode;
mod bytes;
mod check;
pub mod container;
pub mod dwarf;
mod error;
mod instruction;
pub mod listing;
pub mod metadata;
mod module;
pub mod operations;
pub mod pdb;
mod resource;
pub mod text;
mod types;

pub use attribute::{Attribute, Attributes};
pub use container::Container;
pub use error::{Error, Result};
pub use instruction::{Access, Atomicity, Instruction, Operation};
pub use metadata::{Metadata, MetadataId};
pub use module::{Block, Body, Constant, ConstantId, ConstantKind, Global, GlobalId, GlobalKind, Local, Module, Value};
pub use types::{Type, TypeId, Types};

/// Makes a signed container of a module's text.
pub fn assemble(text: &str) -> Result<Vec<u8>> {
    let module = text::parse(text)?;
    let program = container::program_part(&module)?;
    Ok(Container { parts: vec![container::Part { name: container::PROGRAM, bytes: &program, offset: 0 }] }.write())
}

/// The private data of a container, if it has any.
pub fn private_data(file: &[u8]) -> Result<Option<&[u8]>> {
    Ok(Container::read(file)?.part(container::PRIVATE_DATA).map(|part| part.bytes))
}

/// The part `name` of a container or a PDB, with its offset in the container.
pub fn read_part(file: &[u8], name: container::PartName) -> Result<Option<(Vec<u8>, usize)>> {
    if file.starts_with(bitcode::MAGIC) {
        return Ok(None);
    }
    Ok(Container::read(&pdb::unwrap(file)?)?.part(name).map(|part| (part.bytes.to_vec(), part.origin)))
}

/// Whether `bytes` start like a container, a PDB or bare bitcode.
pub fn is_dxil(bytes: &[u8]) -> bool {
    [container::MAGIC, pdb::MAGIC, bitcode::MAGIC].iter().any(|magic| bytes.starts_with(magic))
}

/// The module of a container, a PDB or bare bitcode, with debug information if the file has any.
pub fn read_module(file: &[u8]) -> Result<Module> {
    if file.starts_with(bitcode::MAGIC) {
        return bitcode::read(file, 0);
    }
    Container::read(&pdb::unwrap(file)?)?.module()
}
