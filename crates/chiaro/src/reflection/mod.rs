//! What a shader asks of the program that runs it.
//!
//! ```
//! use chiaro::{FileIncluder, Options, Source};
//!
//! let source = Source::new("sky.frag", "#version 450
//!     layout(set = 1, binding = 2) uniform samplerCube sky;
//!     void main() {}");
//! let mut options = Options::default();
//! options.reflect = true;
//!
//! let reflection = chiaro::compile(&[source], &options, &mut FileIncluder::default()).reflection.expect("it is valid");
//! let sky = &reflection.resources[0];
//! assert_eq!((sky.set, sky.binding), (1, 2));
//! ```

mod describe;

pub(crate) use describe::reflect;

use crate::Stage;

/// The interface of a module. It lists everything that is declared, in order, whether it is used or not.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reflection {
    /// Where execution starts.
    pub entry_points: Vec<EntryPoint>,
    /// Everything that has a binding.
    pub resources: Vec<Resource>,
    /// The push constant block, if there is one.
    pub push_constants: Option<Variable>,
    /// The constants that a pipeline may replace.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The stage's inputs, without built-ins.
    pub inputs: Vec<Variable>,
    /// The stage's outputs, without built-ins.
    pub outputs: Vec<Variable>,
    /// OpenGL's uniforms outside blocks, other than resources.
    pub uniforms: Vec<Variable>,
    /// The structs and blocks that [`Type::structure`] indexes. A struct stands once for each layout that it has.
    pub structs: Vec<Struct>,
}

/// A function at which execution starts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// As the module exports it.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// In the stages that have workgroups: the size before specialisation.
    pub workgroup_size: Option<[u32; 3]>,
    /// The specialisation constant that replaces each dimension, if any.
    pub workgroup_size_ids: [Option<u32>; 3],
}

/// Something that a descriptor or an OpenGL binding provides.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resource {
    /// The variable's name, or that of a block without one.
    pub name: String,
    /// What must be bound.
    pub kind: DescriptorKind,
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
    /// Its dimensions are those of an array of descriptors.
    pub ty: Type,
    /// Whether the shader may write to it.
    pub writable: bool,
}

/// The kinds of resource, named after Vulkan's descriptor types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DescriptorKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    AtomicCounter,
    /// A resource of a vendor's extension.
    Other,
}

/// An input, an output, a uniform or a member.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name, or that of a block without one.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// The location, where it has one.
    pub location: Option<u32>,
    /// The first component within the location, if written.
    pub component: Option<u32>,
    /// Of a member of a buffer: the distance in bytes from the start of its struct.
    pub offset: Option<u64>,
}

/// A type, with its layout where it has one. Sizes and strides are in bytes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Type {
    /// As GLSL spells it, without array dimensions: `vec4`, `sampler2D`, `Light`.
    pub name: String,
    /// Outermost first.
    pub dimensions: Vec<Dimension>,
    /// Of a struct, a block or a reference to a block: its index in [`Reflection::structs`].
    pub structure: Option<usize>,
    /// In a buffer: the size of the whole, in which an array sized at run time has no elements.
    pub size: Option<u64>,
    /// Of a matrix in a buffer: the distance between its columns, or its rows if it is `row_major`.
    pub matrix_stride: Option<u64>,
    /// Whether a matrix in a buffer is stored row by row.
    pub row_major: bool,
}

/// One dimension of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dimension {
    /// The length before specialisation. `None` if it is only known at run time.
    pub length: Option<u32>,
    /// In a buffer: the distance between elements.
    pub stride: Option<u64>,
}

/// A struct or block in one layout.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Struct {
    /// The type's name.
    pub name: String,
    /// In a buffer: its size.
    pub size: Option<u64>,
    /// In order of declaration.
    pub members: Vec<Variable>,
}

/// A scalar that a pipeline may replace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its name.
    pub name: String,
    /// Its `constant_id`.
    pub id: u32,
    /// As GLSL spells it.
    pub type_name: String,
    /// The value that it has unless replaced.
    pub default: Value,
}

/// The value of a scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Value {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}
