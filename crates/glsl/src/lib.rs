//! Internal to chiaro: GLSL and ESSL to the typed tree, with all of the language's rules.
//!
//! A source is parsed and checked in one pass. The grammar lives in `parse`; the rules in a module for each topic.

mod access;
mod array;
mod attachment;
mod attribute;
mod availability;
mod binding;
mod block;
mod builtin;
mod builtin_variable;
mod call;
mod call_graph;
mod checker;
mod code;
mod constructor;
mod conversion;
mod descriptor_heap;
mod extension;
mod feedback;
mod function;
mod initializer;
mod interface;
mod intrinsic;
mod keyword;
mod language;
mod layout_qualifier;
mod link;
mod literal;
mod location;
mod long_vector;
mod mesh;
mod minimal_forms;
mod opaque_type;
mod operator;
mod options;
mod overload;
mod parse;
mod pipeline;
mod place;
mod precision;
mod qualifier;
mod relaxed;
mod resource_limits;
mod scope;
mod stage;
mod stage_layout;
mod statement;
mod structure;
mod tree;
mod type_name;
mod type_parameter;
mod variable;
mod vulkan;

use std::sync::Arc;

use chiaro_base::{Session, Source};
use chiaro_hir::Module;
use chiaro_preprocess::{Dialect, Includer, Preprocessor};

pub use code::RULES;
pub use extension::Extension;
pub use language::{DESKTOP_VERSIONS, ES_VERSIONS, Profile};
pub use options::{BindingShift, Options, ResourceKind};
pub use pipeline::{Interface, match_stages};
pub use resource_limits::ResourceLimits;
pub use stage::Stage;
pub use type_name::type_name;

/// One stage, checked.
pub struct Checked {
    /// Whole only if the session has no errors.
    pub module: Module,
    pub stage: Stage,
    /// If asked for: the tree of each source, then that of the linked stage. It is there even after errors.
    pub tree: String,
    /// If asked for.
    pub interface: Option<Interface>,
}

/// Checks the `sources` of one stage, and merges them.
pub fn compile(
    session: &mut Session,
    sources: &[Arc<Source>],
    options: &Options,
    includer: &mut dyn Includer,
) -> Checked {
    let (mut module, mut tree) = (Module::default(), String::new());
    let mut checker = checker::Checker::new(session, options, &mut module);
    let mut is_whole = true;
    for (index, source) in sources.iter().enumerate() {
        checker.start_source(index);
        let first_item = checker.tree_notes.items.len();
        let preprocessor = Preprocessor::new(checker.session, source.clone(), &options.prelude, includer);
        is_whole &= parse::Parser::new(&mut checker, preprocessor).translation_unit();
        checker.finish_source();
        if options.tree {
            tree += &format!(
                "{}\n{}\n",
                source.name(),
                checker.tree(&checker.tree_notes.items[first_item..], checker.earlier.globals)
            );
        }
    }
    let interface = options.interface.then(|| checker.interface());
    if is_whole {
        checker.link();
    }
    if is_whole && options.tree && options.link {
        tree += &format!(
            "\nLinked {} stage:\n\n\n{}\n",
            checker.language.stage.prose(),
            checker.tree(&checker.reachable_items(), 0)
        );
    }
    Checked { stage: checker.language.stage, module, tree, interface }
}

/// What the preprocessor needs to know to run alone.
pub fn dialect(options: &Options) -> impl Dialect + use<> {
    language::Language::new(options)
}
