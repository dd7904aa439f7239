//! Internal to chiaro: from the typed tree to the IR.
//!
//! Lowering never asks which language it has. It recurses over statements and types, whose depth is limited, and over
//! nothing else: expressions, constants, references and calls go through work lists. The executable code that it makes
//! does not depend on the [`DebugLevel`].

mod access;
mod call;
mod choice;
mod constant;
mod construct;
mod debug;
mod decoration;
mod descriptor_heap;
mod entry_point;
mod expression;
mod flow;
mod function;
mod global;
mod long_vector;
mod lowerer;
mod memory;
mod operator;
mod precise;
mod recipe;
mod statement;
mod types;

use chiaro_base::{Reported, Session};
use chiaro_spirv::Target;

chiaro_base::codes! {
    SpirvLimit = "spirv-limit", "A shader must fit the limits that SPIR-V sets for every module.", "";
    CodeSize = "code-size", "A shader must not expand to more than 4 million instructions.", "";
    NoSpirvForm = "no-spirv-form", "A shader can only use what chiaro can express in SPIR-V.", "";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DebugLevel {
    /// Not even names.
    Stripped,
    #[default]
    Names,
    /// The source text in `OpSource`, and `OpLine`.
    Lines,
    /// `NonSemantic.Shader.DebugInfo.100`.
    Full { embed_source: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: Target,
    pub debug: DebugLevel,
    /// Leaves out the global variables and specialisation constants that no code names.
    pub remove_unused: bool,
    /// Negates the `y` of the position that the stage outputs.
    pub invert_y: bool,
    /// Makes minimum, maximum and clamp prefer the operand that is not NaN.
    pub nan_clamp: bool,
}

/// `module` must have an entry point and no errors.
pub fn lower(
    module: &chiaro_hir::Module,
    session: &mut Session,
    options: &Options,
) -> Result<chiaro_ir::Module, Reported> {
    let Some(entry_point) = &module.entry_point else {
        return Err(session.error(Code::NoSpirvForm, chiaro_base::Span::NONE, "there is no entry point").emit());
    };
    lowerer::Lowerer::new(module, entry_point, session, options).run()
}
