//! The sizes past which input is refused. Below them, time and memory grow in step with the input.

/// Bytes in one source file.
pub const SOURCE_BYTES: usize = 64 << 20;
/// Nested brackets, blocks, unary operators and macro calls. A chain of operators or of `else if` is not nesting.
pub const NESTING: usize = 512;
pub const INCLUDE_DEPTH: usize = 200;
/// `#include` directives obeyed in one compile.
pub const INCLUSIONS: usize = 100_000;
/// Tokens made by macro expansion, and also the expansions themselves.
pub const MACRO_TOKENS: usize = 16_000_000;
/// Nested structs, and dimensions of an array.
pub const TYPE_DEPTH: usize = 255;
/// Scalars in one constant.
pub const CONSTANT_SCALARS: usize = 4_000_000;
/// Instructions in one module.
pub const INSTRUCTIONS: usize = 4_000_000;
/// Errors kept from one compile, and also warnings.
pub const DIAGNOSTICS: usize = 1000;
