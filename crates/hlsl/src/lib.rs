//! Internal to chiaro: HLSL to the typed tree.
//!
//! The source is parsed whole, and then checked in order. Function bodies wait in a queue, so the checker never
//! recurses from a call into its callee. Templates, methods, overloads, implicit conversions, semantics and registers
//! all end here, mapped as DXC's `docs/SPIR-V.rst` describes. A resource that is used as a value becomes a logical
//! pointer to its global, which legalisation resolves. For Direct3D, semantics and registers are kept beside the tree.

mod access;
mod attribute;
mod binding;
mod build;
mod call;
mod checker;
mod code;
mod constant_buffer;
mod conversion;
mod dialect;
mod direct3d;
mod enumeration;
mod expression;
mod function;
mod heap;
mod initializer;
mod inline_spirv;
mod intrinsic;
mod literal;
mod object;
mod operator;
mod options;
mod overload;
mod parse;
mod place;
mod pointer;
mod record;
mod resource;
mod scope;
mod stage;
mod statement;
mod syntax;
mod template;
mod type_name;
mod types;
mod variable;

use std::sync::Arc;

use chiaro_base::{Session, Source};
use chiaro_preprocess::Includer;

pub use code::{Code, RULES};
pub use dialect::Hlsl;
pub use options::{Layout, Options, RegisterBinding, RegisterShift, Stage};

/// An error has been reported, or was not worth reporting. Whoever gets this stays silent about the consequences.
#[derive(Clone, Copy, Debug)]
struct Failed;

type Checked<T = ()> = Result<T, Failed>;

/// The module, unless the source has errors. It lacks an entry point only if [`Options::needs_entry_point`] is false.
pub fn compile(
    session: &mut Session,
    source: Arc<Source>,
    options: &Options,
    includer: &mut dyn Includer,
) -> Option<(chiaro_hir::Module, chiaro_direct3d::Interface)> {
    let tokens = dialect::Tokens::read(session, source, options, includer)?;
    let tree = parse::parse(session, tokens).ok()?;
    let module = checker::Checker::new(session, &tree, options).run();
    session.diagnostics.failure().is_none().then_some(module)
}
