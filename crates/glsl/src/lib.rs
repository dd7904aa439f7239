//! Internal to chiaro: GLSL and ESSL to the typed tree, with all of the language's rules.
//!
//! A source is parsed and checked in one pass. The grammar lives in `parse`; the rules in a module for each topic.
#![allow(dead_code)]

mod availability;
mod builtin;
mod call;
mod checker;
mod code;
mod conversion;
mod extension;
mod language;
mod opaque_type;
mod options;
mod overload;
mod place;
mod precision;
mod resource_limits;
mod stage;
mod type_name;

use std::sync::Arc;

use chiaro_base::{Session, Source};
use chiaro_hir::Module;
use chiaro_preprocess::{Dialect, Includer};

pub use code::RULES;
pub use extension::Extension;
pub use language::{DESKTOP_VERSIONS, ES_VERSIONS, Profile};
pub use options::{BindingShift, Options, ResourceKind};
pub use resource_limits::ResourceLimits;
pub use stage::Stage;

/// Checks the `sources` of one stage, and merges them. The module is whole only if `session` has no errors.
pub fn compile(
    _session: &mut Session,
    _sources: &[Arc<Source>],
    _options: &Options,
    _includer: &mut dyn Includer,
) -> Module {
    Module::default()
}

/// What the preprocessor needs to know to run alone.
pub fn dialect(options: &Options) -> impl Dialect + use<> {
    language::Language::new(options)
}
