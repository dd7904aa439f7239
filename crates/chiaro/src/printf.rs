//! printf on a real GPU, without a validation layer: [`instrument`] a module, bind a buffer of zeros, run, and
//! [`decode`] the buffer.
//!
//! ```
//! use chiaro::{FileIncluder, Options, Source, printf};
//!
//! let source = Source::new("hello.comp", r#"#version 450
//!     #extension GL_EXT_debug_printf : require
//!     void main() { debugPrintfEXT("hello from %u\n", gl_GlobalInvocationID.x); }"#);
//! let module = chiaro::compile(&[source], &Options::default(), &mut FileIncluder::default()).output.unwrap();
//! let for_the_driver = printf::instrument(&module, &printf::Options::default())?;
//!
//! // An engine would bind the buffer and dispatch. Here the interpreter stands in for the GPU.
//! let mut scene = chiaro::run::Scene::default();
//! scene.bind_buffer(7, 3, vec![0; 4096]);
//! let report = chiaro::run::run(&[&for_the_driver], &scene, &Default::default()).unwrap();
//! let buffer = report.buffer(7, 3).unwrap();
//!
//! assert_eq!(printf::decode(buffer, &module, None)?.messages[0].text, "hello from 0\n");
//! # Ok::<(), printf::Error>(())
//! ```

use chiaro_spirv::printf as internal;

/// Why a module cannot be instrumented, or a buffer decoded. It displays with the offset of the fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(internal::Error);

/// Where the buffer is bound, and how the shader signs its records.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// 7 by default.
    pub set: u32,
    /// 3 by default.
    pub binding: u32,
    /// 23 by default. Shaders that share a buffer need different ones.
    pub shader_id: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { set: 7, binding: 3, shader_id: 23 }
    }
}

/// What one call of printf wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// No newline is added.
    pub text: String,
    /// The file and the line of the call, if the module has debug information.
    pub location: Option<(String, u32)>,
}

/// The contents of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// In the order in which they were written.
    pub messages: Vec<Message>,
    /// How many more bytes the buffer needed for all records. Those that did not fit were dropped whole.
    pub missing_bytes: u64,
}

/// Turns each printf of any compiler's module into a write to a storage buffer. Fails if its binding is in use.
pub fn instrument(module: &[u32], options: &Options) -> Result<Vec<u32>, Error> {
    let Options { set, binding, shader_id } = *options;
    internal::instrument(module, internal::Placement { set, binding, shader_id }).map_err(Error)
}

/// Formats the records in `buffer`. `module` is the one from before [`instrument`], or the one from after.
/// With a `shader_id`, the records of other shaders are passed over.
pub fn decode(buffer: &[u8], module: &[u32], shader_id: Option<u32>) -> Result<Decoded, Error> {
    let decoded =
        internal::Decoder::new(module).and_then(|decoder| decoder.decode(buffer, shader_id)).map_err(Error)?;
    let message = |internal::Message { text, location }| Message { text, location };
    Ok(Decoded { messages: decoded.messages.into_iter().map(message).collect(), missing_bytes: decoded.missing_bytes })
}
