//! Internal to chiaro: from the IR to the Metal Shading Language. `docs/metal.md` describes what is written, and
//! sections cited as "MSL §" are those of Apple's specification, version 4.1.
//!
//! Nothing here recurses over expressions or control flow. A function's instructions become text in one forward scan,
//! and its statements a flat list of lines. Only types and constants are walked by recursion, to a checked depth.

mod arithmetic;
mod atomic;
mod body;
mod built_in;
mod composite;
mod constant;
mod entry;
mod expression;
mod flow;
mod function;
mod global;
mod helper;
mod interface;
mod layout;
mod loops;
mod math;
mod memory;
mod names;
mod notes;
mod phi;
mod place;
mod prepare;
mod print;
mod resource;
mod subgroup;
mod survey;
mod swizzle;
mod texture;
mod types;
mod value;
mod writer;

use std::fmt;

use chiaro_ir::Module;
use chiaro_ir::debug::Position;
use chiaro_spirv::ExecutionModel;

chiaro_base::codes! {
    NoMetalForm = "no-metal-form", "A shader for Metal can only use what the chosen version of Metal has.", "";
    MetalCaveat = "metal-caveat", "Metal promises less than the source asks for, or asks more of the host than usual.", "";
}

/// Ten times the major version, and the minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8);

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub version: Version,
    pub is_ios: bool,
    /// Only needed if the module has several.
    pub entry: Option<String>,
    /// Writes `#line` directives.
    pub lines: bool,
    pub argument_buffers: bool,
    pub flip_y: bool,
    /// The index of each of these, and that of its sampler.
    pub map: Vec<(Bindable, u32, Option<u32>)>,
}

/// What takes an index in one of Metal's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bindable {
    /// The argument buffer of a descriptor set.
    Set(u32),
    Descriptor {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// The sizes of the buffers whose length the shader asks for.
    Sizes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Buffer,
    Texture,
    Sampler,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub what: Bindable,
    pub name: String,
    pub table: Table,
    /// In the table, or among the ids of the set's argument buffer.
    pub index: u32,
    /// `None` for an array without a length, which is a buffer of handles at `index`.
    pub count: Option<u32>,
    pub is_in_argument_buffer: bool,
    /// Where its size stands in the buffer of sizes.
    pub size_index: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub id: u32,
    pub name: String,
    /// The macro that sets it, if it decides an array's length. Otherwise it is a function constant.
    pub macro_name: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub text: String,
    pub entry: String,
    pub model: ExecutionModel,
    /// Each extent, with the specialisation constant that replaces it.
    pub workgroup_size: Option<[(u32, Option<u32>); 3]>,
    pub bindings: Vec<Binding>,
    pub constants: Vec<Constant>,
    pub needs_safe_math: bool,
    pub warnings: Vec<Problem>,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    /// If the module has lines.
    pub position: Option<Position>,
}

/// `module` must verify. It is left prepared for Metal, and of no use for anything else.
pub fn write(module: &mut Module, options: &Options) -> Result<Shader, Problem> {
    let prepared = prepare::run(module, options)?;
    let shader = writer::Writer::new(module, options, prepared)?.run()?;
    let Some(overflow) = resource::overflow(&shader.bindings) else { return Ok(shader) };
    let problem = |consequence| Problem { message: format!("{overflow}{consequence}"), position: None };
    // The indices of a map would come to mean something else.
    if options.argument_buffers || !options.map.is_empty() {
        return Err(problem(""));
    }
    let mut shader =
        writer::Writer::new(module, &Options { argument_buffers: true, ..options.clone() }, prepared)?.run()?;
    shader.warnings.push(problem(", so the resources are in argument buffers"));
    resource::overflow(&shader.bindings).map_or(Ok(shader), |message| Err(Problem { message, position: None }))
}
