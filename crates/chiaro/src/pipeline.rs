//! The stages of a compile, in order.

use std::collections::HashSet;

use chiaro_base::{Session, Span};
use chiaro_lower::DebugLevel;
use chiaro_preprocess::Preprocessor;

#[cfg(feature = "hlsl")]
use crate::hlsl;
use crate::include::Adapter;
use crate::optimize::{optimize, span_of};
use crate::reflection::{Reflection, reflect};
use crate::{DebugInfo, Diagnostic, Environment, Includer, Optimization, Options, Severity, Source, Stage};

chiaro_base::codes! {
    Assembly = "assembly", "SPIR-V assembly must give each instruction the operands that the grammar lists.", "";
    NoSource = "no-source", "A compile needs at least one source.", "";
    IllegalResource = "illegal-resource", "Each use of a resource must lead back to one global, whatever happens at run time.", "";
    InvalidModule = "invalid-module", "A SPIR-V module that is read must be well formed.", "";
    Unwritable = "unwritable-module", "A module must fit SPIR-V's limits, and use only what its version has.", "";
    NoDxilForm = "no-dxil-form", "A shader for Direct3D must keep to what its stage and its shader model allow.", "";
    Internal = "internal-error", "chiaro made a malformed module. The fault is in chiaro, not in the shader.", "";
}

/// What a run made, and what it had to say.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Outcome<T> {
    /// `None` if, and only if, a diagnostic is an error.
    pub output: Option<T>,
    /// In the order in which they arose.
    pub diagnostics: Vec<Diagnostic>,
    /// The names of the sources and of the files that they included, each once, for a build system to watch.
    pub dependencies: Vec<String>,
    /// The typed tree in the shape of `glslang -i`, if [`Options::tree`] asks for it. It is there even after errors.
    pub tree: String,
    /// The interface of a compiled module, if [`Options::reflect`] asks for it.
    pub reflection: Option<Reflection>,
}

impl<T> Outcome<T> {
    pub(crate) fn new(session: &Session, deny_warnings: bool, output: Option<T>) -> Self {
        let resolve = |diagnostic| Diagnostic::resolve(session, diagnostic, deny_warnings);
        let diagnostics: Vec<_> = session.diagnostics.as_slice().iter().map(resolve).collect();
        let mut seen = HashSet::from([chiaro_preprocess::COMMAND_LINE, chiaro_preprocess::PREAMBLE]);
        let names = session.sources.files().map(|file| session.sources.source(file).name());
        Self {
            output: output.filter(|_| diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error)),
            dependencies: names.filter(|name| seen.insert(name)).map(str::to_owned).collect(),
            diagnostics,
            tree: String::new(),
            reflection: None,
        }
    }
}

/// Compiles the GLSL `sources` of one stage, or one HLSL source, into the words of a SPIR-V module.
pub fn compile(sources: &[Source], options: &Options, includer: &mut dyn Includer) -> Outcome<Vec<u32>> {
    if sources.iter().any(|source| options.is_hlsl(source)) {
        return compile_hlsl(sources, options, includer, true);
    }
    let mut session = Session::default();
    let target = options.target(options.environment.unwrap_or(Environment::Vulkan1_0));
    let checked = front_end(&mut session, sources.iter(), includer, |name| chiaro_glsl::Options {
        target: Some(target),
        link: true,
        ..options.front_end(name)
    });
    let whole = checked.as_ref().filter(|_| session.diagnostics.failure().is_none());
    let words = whole.and_then(|checked| back_end(&mut session, &checked.module, target, options));
    let reflected = whole.filter(|_| options.reflect && words.is_some());
    Outcome {
        reflection: reflected
            .map(|checked| reflect(&checked.module, &session.symbols, Stage::from_internal(checked.stage))),
        tree: checked.map(|checked| checked.tree).unwrap_or_default(),
        ..Outcome::new(&session, options.deny_warnings, words)
    }
}

/// Without `is_wanted`, this only checks, and gives no words.
#[cfg(feature = "hlsl")]
fn compile_hlsl(
    sources: &[Source],
    options: &Options,
    includer: &mut dyn Includer,
    is_wanted: bool,
) -> Outcome<Vec<u32>> {
    let mut session = Session::default();
    let ([source], false) = (sources, options.tree) else {
        let message = "chiaro does not support linking HLSL sources, or printing their tree";
        session.error(chiaro_hlsl::Code::Unsupported, Span::NONE, message).emit();
        return Outcome::new(&session, false, None);
    };
    let front =
        chiaro_hlsl::Options { needs_entry_point: is_wanted || options.link, ..hlsl::front_options(options, source) };
    let module = hlsl::front_end(&mut session, source, &front, includer);
    let Some((module, _)) = module.filter(|_| is_wanted) else {
        return Outcome::new(&session, options.deny_warnings, Some(Vec::new()));
    };
    let options = &Options { invert_y: options.invert_y && !front.inverts_mesh_y, ..options.clone() };
    let words = back_end(&mut session, &module, front.target, options);
    words.iter().for_each(|words| hlsl::check_extensions(&mut session, words, &front));
    let stage = module.entry_point.as_ref().and_then(|entry| hlsl::stage_of(entry.model));
    let reflection =
        stage.filter(|_| options.reflect && words.is_some()).map(|stage| reflect(&module, &session.symbols, stage));
    Outcome { reflection, ..Outcome::new(&session, options.deny_warnings, words) }
}

#[cfg(not(feature = "hlsl"))]
fn compile_hlsl<T>(_: &[Source], _: &Options, _: &mut dyn Includer, _: bool) -> Outcome<T> {
    let mut session = Session::default();
    session.error(Code::NoSource, Span::NONE, "HLSL needs the Cargo feature `hlsl` of chiaro").emit();
    Outcome::new(&session, false, None)
}

/// Checks GLSL `sources`, taking those of one stage together, or one HLSL source.
///
/// ```
/// use chiaro::{FileIncluder, Options, Source};
///
/// let source = Source::new("typo.vert", "#version 450\nvoid main() { gl_Position = position; }");
/// let outcome = chiaro::check(&[source], &Options::default(), &mut FileIncluder::default());
/// let error = &outcome.diagnostics[0];
/// assert_eq!(error.location.as_ref().map(|place| place.line), Some(2));
/// assert!(error.code == "undeclared-name" && chiaro::rules().any(|rule| rule.code == error.code));
/// ```
pub fn check(sources: &[Source], options: &Options, includer: &mut dyn Includer) -> Outcome<()> {
    if sources.iter().any(|source| options.is_hlsl(source)) {
        let Outcome::<Vec<u32>> { output, diagnostics, dependencies, tree, reflection } =
            compile_hlsl(sources, options, includer, false);
        return Outcome { output: output.map(drop), diagnostics, dependencies, tree, reflection };
    }
    let stage_of = |source: &Source| options.stage.or_else(|| Stage::from_path(source.name()));
    let mut stages = vec![sources.first().and_then(stage_of)];
    for stage in sources.iter().map(stage_of) {
        stages.extend((!stages.contains(&stage)).then_some(stage));
    }
    let (mut session, mut tree, mut interfaces) = (Session::default(), String::new(), Vec::new());
    for &stage in &stages {
        let language = |name: &str| chiaro_glsl::Options {
            interface: options.link && stages.len() > 1,
            ..options.front_end(name)
        };
        let own = sources.iter().filter(|source| stage_of(source) == stage);
        if let Some(checked) = front_end(&mut session, own, includer, language) {
            tree += &checked.tree;
            interfaces.extend(checked.interface);
        }
    }
    chiaro_glsl::match_stages(&mut session, &interfaces);
    Outcome { tree, ..Outcome::new(&session, options.deny_warnings, Some(())) }
}

/// Expands macros and includes. The text compiles to the same code as `source`, and names the same lines.
///
/// ```
/// use chiaro::{FileIncluder, Options, Prelude, Source};
///
/// let mut options = Options::default();
/// options.prelude.push(Prelude::Define("TILE".into(), "16".into()));
/// let source = Source::new("tile.comp", "#version 450\nshared float tile[TILE];");
/// let text = chiaro::preprocess(&source, &options, &mut FileIncluder::default()).output;
/// assert!(text.is_some_and(|text| text.contains("16")));
/// ```
pub fn preprocess(source: &Source, options: &Options, includer: &mut dyn Includer) -> Outcome<String> {
    match options.is_hlsl(source) {
        #[cfg(feature = "hlsl")]
        true => {
            preprocess_in(&mut chiaro_hlsl::Hlsl::new(&hlsl::front_options(options, source)), source, options, includer)
        }
        #[cfg(not(feature = "hlsl"))]
        true => compile_hlsl(&[], options, includer, false),
        false => preprocess_in(&mut chiaro_glsl::dialect(&options.front_end(source.name())), source, options, includer),
    }
}

pub(crate) fn preprocess_in(
    dialect: &mut impl chiaro_preprocess::Dialect,
    source: &Source,
    options: &Options,
    includer: &mut dyn Includer,
) -> Outcome<String> {
    let (mut session, mut includer, prelude) = (Session::default(), Adapter(includer), options.internal_prelude());
    let mut preprocessor = Preprocessor::new(&mut session, source.0.clone(), &prelude, &mut includer);
    let text = chiaro_preprocess::print(&mut session, &mut preprocessor, dialect);
    Outcome::new(&session, options.deny_warnings, Some(text))
}

/// `options` is given the name of the first source.
pub(crate) fn front_end<'a>(
    session: &mut Session,
    sources: impl Iterator<Item = &'a Source>,
    includer: &mut dyn Includer,
    options: impl FnOnce(&str) -> chiaro_glsl::Options,
) -> Option<chiaro_glsl::Checked> {
    let sources: Vec<_> = sources.map(|source| source.0.clone()).collect();
    let Some(first) = sources.first() else {
        session.error(Code::NoSource, Span::NONE, "no source is given").emit();
        return None;
    };
    Some(chiaro_glsl::compile(session, &sources, &options(first.name()), &mut Adapter(includer)))
}

/// A legal module, which is not yet optimised.
pub(crate) fn lower(
    session: &mut Session,
    tree: &chiaro_hir::Module,
    target: chiaro_spirv::Target,
    options: &Options,
) -> Option<chiaro_ir::Module> {
    let debug = match options.debug_info {
        DebugInfo::None => DebugLevel::Stripped,
        DebugInfo::Names => DebugLevel::Names,
        DebugInfo::Lines => DebugLevel::Lines,
        DebugInfo::WithoutSource => DebugLevel::Full { embed_source: false },
        DebugInfo::Full => DebugLevel::Full { embed_source: true },
    };
    let remove_unused = options.optimization != Optimization::None;
    let lowering = chiaro_lower::Options {
        target,
        debug,
        remove_unused,
        invert_y: options.invert_y,
        nan_clamp: options.nan_clamp,
    };
    let mut module = chiaro_lower::lower(tree, session, &lowering).ok()?;
    if (tree.source.language == chiaro_spirv::SourceLanguage::HLSL
        || tree.features.contains(chiaro_hir::Features::NEEDS_INLINING))
        && let Err(illegal) = chiaro_passes::legalize_lowered(&mut module)
    {
        // Lines cost time, so they are only made once it is known that one is wanted.
        let mut lined =
            chiaro_lower::lower(tree, session, &chiaro_lower::Options { debug: DebugLevel::Lines, ..lowering }).ok()?;
        let span = chiaro_passes::legalize_lowered(&mut lined)
            .err()
            .and_then(|illegal| span_of(session, &lined, illegal.position?));
        session.error(Code::IllegalResource, span.unwrap_or(Span::NONE), illegal.message).emit();
        return None;
    }
    Some(module)
}

fn back_end(
    session: &mut Session,
    tree: &chiaro_hir::Module,
    target: chiaro_spirv::Target,
    options: &Options,
) -> Option<Vec<u32>> {
    let mut module = lower(session, tree, target, options)?;
    optimize(&mut module, options.optimization);
    options.map_paths(&mut module);
    if (options.verify || cfg!(debug_assertions))
        && let Err(error) = chiaro_ir::verify(&module)
    {
        session.error(Code::Internal, Span::NONE, format!("internal compiler error: {error}")).emit();
        return None;
    }
    let words = chiaro_ir::write(&module);
    words.map_err(|error| session.error(Code::Unwritable, Span::NONE, error.to_string()).emit()).ok()
}
