//! A program as an LLVM module.

mod debug;
mod debug_type;
mod entry;
mod function;
mod handle;
mod llvm;
mod resource;

use chiaro_base::{IdMap, Span};
use chiaro_direct3d::Operation;
use chiaro_dxil::{Module, TypeId, Value};
use chiaro_ir::Id;
use rustc_hash::FxHashMap;

use self::llvm::{Llvm, Node};
use crate::code::RootId;
use crate::program::Program;
use crate::{Fault, Result};

const LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";
const NATIVE_LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64";
const PRODUCER: &str = concat!("chiaro ", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Running,
    /// Names and layouts, and no code.
    Reflection,
    Debugging,
}

struct Writer<'a> {
    program: &'a Program<'a>,
    purpose: Purpose,
    llvm: Llvm,
    /// By operation and overload.
    operations: FxHashMap<(Operation, TypeId), Value>,
    /// The global of each root that has one.
    globals: IdMap<RootId, Option<Value>>,
    /// The types of the IR's structs: as payloads, and as reflection shows them.
    payload_types: FxHashMap<Id, TypeId>,
    buffer_types: FxHashMap<Id, TypeId>,
    /// Only a library has any.
    resource_globals: FxHashMap<usize, Value>,
    /// Pairs of a struct and its description.
    annotations: Vec<Node>,
    debug: debug::Describer,
}

/// The contents of a container's part that holds bitcode.
pub fn program_part(program: &Program<'_>, purpose: Purpose, view_state: &[u32]) -> Result<Vec<u8>> {
    let data_layout = if program.options.has_16_bit_types { NATIVE_LAYOUT } else { LAYOUT }.into();
    let mut writer = Writer {
        program,
        purpose,
        llvm: Llvm::new(Module { data_layout, triple: b"dxil-ms-dx".into(), ..Module::new() }),
        operations: FxHashMap::default(),
        globals: IdMap::default(),
        payload_types: FxHashMap::default(),
        buffer_types: FxHashMap::default(),
        resource_globals: FxHashMap::default(),
        annotations: Vec::new(),
        debug: debug::Describer::default(),
    };
    // The functions come first, so that they get their own names.
    let functions: Vec<Vec<_>> = program
        .shaders
        .iter()
        .map(|shader| shader.functions.iter().map(|function| writer.declare_function(shader, function)).collect())
        .collect();
    let resources = writer.resource_lists();
    if purpose != Purpose::Reflection {
        for (shader, ids) in program.shaders.iter().zip(&functions) {
            shader.functions.iter().zip(ids).for_each(|(function, &id)| writer.define_function(shader, function, id));
        }
    }
    if let Some(debugging) = program.options.debug.as_ref().filter(|_| purpose == Purpose::Debugging) {
        writer.describe_unit(debugging);
    }
    writer.describe_entries(&functions, resources, view_state)?;
    let fail = |message: &str| Fault::at(Span::NONE, message);
    let module = writer.llvm.finish().map_err(fail)?;
    chiaro_dxil::container::program_part(&module).map_err(|error| fail(&error.to_string()))
}
