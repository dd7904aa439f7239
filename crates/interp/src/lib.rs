//! Internal to chiaro: runs a module on the CPU, with the arithmetic of `eval`.
//!
//! A [`Shader`] is an entry point with its constants settled. [`dispatch`] and [`draw`] decode it once into a list of
//! steps, each of which serves a whole subgroup, and run those on [`Inputs`]. A subgroup is plain data that can be
//! stopped after any step and resumed, which is what a debugger's [`Replay`] does.
//!
//! The outcome depends on the module, the inputs and the settings alone, however the work is spread over threads.
//! The module must pass the verifier; beyond that, no module makes this crate panic. It starts no threads and does no
//! I/O.

mod compute;
mod constants;
mod decode;
mod draw;
mod image;
mod inputs;
mod machine;
mod memory;
mod observe;
mod program;
mod registers;
mod replay;
mod report;
mod shader;
mod shared;
mod storage;
mod tasks;
mod trace;
pub mod types;

pub use compute::dispatch;
pub use draw::{Cull, Drawing, Frame, Geometry, VertexOutput, draw};
pub use image::{Comparison, Filter, Format, Image, Sampler, Texel, Wrap};
pub use inputs::{Binding, Buffer, Inputs, Settings, Spread};
pub use memory::{MOST_BYTES, address_of};
pub use observe::{Observer, Stop};
pub use replay::{Interest, Replay, Run, Work};
pub use report::{Error, Fault, FaultKind, Invocation, Message, Outcome, Place};
pub use shader::{Resource, ResourceKind, Shader, SpecConstant, StageVariable};
pub use storage::{Extent, Storage};
pub use trace::Event;
