//! Internal to chiaro: the IR to a DXIL container.
//!
//! Generation takes every value apart into scalars, and makes [`code`] that still names resources and operations
//! directly. What is dead goes. What is left decides the signatures' masks, the registers and the feature flags, and is
//! held to the validator's rules. Only then is it written as LLVM: once to run, once to reflect and once to debug. So
//! the program is the same with and without debug information.
//!
//! This crate knows no source language. What Direct3D needs of HLSL comes in an [`Interface`].

mod arithmetic;
mod atomic;
mod binding;
mod buffer;
mod build;
mod code;
mod container;
mod dependence;
mod facts;
mod features;
mod flow;
mod generator;
mod image;
mod infer;
mod library;
mod packing;
mod place;
mod port;
mod printf;
mod program;
mod properties;
mod ray;
mod root_signature;
mod rules;
mod semantic;
mod signature;
mod survey;
mod variable;
mod wave;
mod write;

use std::ops::RangeInclusive;

use chiaro_base::Span;
use chiaro_direct3d::Interface;
use chiaro_ir::debug::Position;
use chiaro_ir::{Id, Module};
use chiaro_spirv::Op;
pub use container::Output;

/// The minor versions of the validator whose formats can be written.
pub const VALIDATORS: RangeInclusive<u32> = 6..=8;
/// The minor version of the newest shader model.
pub const NEWEST_MODEL: u32 = 8;

#[derive(Clone)]
pub struct Options {
    /// The 5 of shader model 6.5.
    pub shader_model: u32,
    /// The 8 of validator 1.8.
    pub validator: u32,
    pub is_library: bool,
    pub is_optimized: bool,
    /// Without them, what is 16 bits wide has minimum precision.
    pub has_16_bit_types: bool,
    /// No floating-point operation may be contracted or reassociated.
    pub is_strict: bool,
    pub packs_tightly: bool,
    pub all_resources_bound: bool,
    pub resources_may_alias: bool,
    /// The space of resources that name none. With it, those of a library get registers too.
    pub automatic_space: Option<u32>,
    /// The set is the space, and the binding the register.
    pub printf: chiaro_spirv::printf::Placement,
    pub debug: Option<Debugging>,
    pub strips_reflection: bool,
    pub strips_root_signature: bool,
    pub strips_private_data: bool,
}

#[derive(Clone, Default)]
pub struct Debugging {
    pub is_embedded: bool,
    /// The name of the PDB. By default it is the shader's hash.
    pub name: Option<String>,
    pub defines: Vec<String>,
    pub arguments: Vec<String>,
    /// The names and the texts of all files that were read, from the main one on.
    pub sources: Vec<std::sync::Arc<chiaro_base::Source>>,
    /// Functions to list even if they have no code, each with its file and line.
    pub functions: Vec<(String, String, u32)>,
}

/// Why a shader cannot be DXIL.
#[derive(Debug)]
pub struct Fault {
    pub message: String,
    pub site: Site,
}

#[derive(Clone, Copy, Debug)]
pub enum Site {
    Declaration(Span),
    /// With a position if the module has lines.
    Code(Option<Position>),
}

impl Site {
    fn of(ir: &Module, id: Id) -> Self {
        Self::Code(ir.debug.locations[ir[id].location].range.map(|range| range.start))
    }
}

impl Fault {
    fn at(span: Span, message: impl Into<String>) -> Self {
        Self { message: message.into(), site: Site::Declaration(span) }
    }
}

type Result<T = ()> = std::result::Result<T, Fault>;

/// Without an `interface`, the module is one for Vulkan, and has one entry point.
pub fn generate(module: &mut Module, interface: Option<Interface>, options: &Options) -> Result<Output> {
    use chiaro_passes::{Goal, Pass};
    let is_narrow =
        |&id: &Id| matches!(module[id].op, Op::TypeInt | Op::TypeFloat) && module.literal_at(id, 0) == Some(16);
    let options = &Options {
        has_16_bit_types: options.has_16_bit_types || module.globals.iter().any(is_narrow),
        ..options.clone()
    };
    if options.has_16_bit_types && options.shader_model < 2 {
        return Err(Fault::at(Span::NONE, "16-bit types need shader model 6.2"));
    }
    if options.shader_model > options.validator {
        return Err(Fault::at(Span::NONE, format!("shader model 6.{0} needs validator 1.{0}", options.shader_model)));
    }
    if options.is_optimized {
        chiaro_passes::optimize(module, Goal::Speed);
    } else {
        chiaro_passes::run(module, Goal::Legality, &[Pass::Inline, Pass::Split, Pass::Promote]);
    }
    container::assemble(&program::Program::new(module, interface, options)?)
}
