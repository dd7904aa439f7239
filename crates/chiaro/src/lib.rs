//! A debug-first shader compiler.
//!
//! ```
//! use chiaro::{DebugInfo, FileIncluder, Options, Source};
//!
//! let source = Source::new("white.frag", "#version 450
//!     layout(location = 0) out vec4 colour;
//!     void main() { colour = vec4(1.0); }");
//! let mut options = Options::default();
//! options.debug_info = DebugInfo::Full;
//!
//! let outcome = chiaro::compile(&[source], &options, &mut FileIncluder::default());
//! for diagnostic in &outcome.diagnostics {
//!     eprintln!("{diagnostic}");
//! }
//! let words: Vec<u32> = outcome.output.expect("the shader is valid");
//! assert_eq!(words[0], 0x0723_0203);
//! ```
//!
//! A compile runs on the calling thread, and its output depends on nothing but its sources and options. No input
//! makes it panic, or use more than 1 MiB of stack in a release build.
//!
//! GLSL to SPIR-V, with optimisation, reflection and printf, is always there. The Cargo features `hlsl`, `dxil`, `msl`
//! and `run` add the modules of those names, and are on by default.
#![warn(missing_docs)]

mod diagnostic;
#[cfg(feature = "dxil")]
pub mod dxil;
#[cfg(feature = "hlsl")]
pub mod hlsl;
mod include;
#[cfg(feature = "msl")]
pub mod msl;
mod optimize;
mod options;
mod pipeline;
pub mod printf;
pub mod reflection;
mod render;
#[cfg(feature = "run")]
pub mod run;
mod source;
pub mod spirv;

pub use diagnostic::{Diagnostic, Label, Location, Rule, Severity, rules};
pub use include::{FileIncluder, Include, Includer};
pub use options::{
    BindingShift, DebugInfo, Environment, GlslVersion, Language, Limits, Optimization, Options, ParseError, Prelude,
    ResourceKind, SpirvVersion, Stage,
};
pub use pipeline::{Outcome, check, compile, preprocess};
pub use source::Source;
