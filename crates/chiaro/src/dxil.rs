//! DXIL containers for Direct3D 12.
//!
//! ```
//! use chiaro::{FileIncluder, Options, Source, dxil};
//!
//! let source = Source::new("white.hlsl", "float4 main() : SV_Target { return 1; }");
//! let mut options = Options::default();
//! options.hlsl.profile = Some("ps_6_0".parse()?);
//!
//! let outcome = dxil::compile(&source, &options, &dxil::Options::default(), &mut FileIncluder::default());
//! let shader = outcome.output.expect("the shader is valid");
//! assert!(dxil::disassemble(&shader.container)?.contains("@dx.op.storeOutput.f32"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use chiaro_base::{Session, Span};
use chiaro_direct3d::Interface;
use chiaro_dxil_gen::{self as generator, Debugging, Fault, Site};
use chiaro_spirv::{ExecutionModel as Model, Target};

use crate::pipeline::{self, Code};
use crate::{DebugInfo, Environment, Includer, Optimization, Outcome, Prelude, Source, hlsl, printf};

/// What only DXIL has to choose. Start from [`Options::default`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The 6 of shader model 6.6, unless [`hlsl::Options::profile`] gives one. By default, the first that has the stage.
    pub shader_model: Option<u32>,
    /// The 7 of validator 1.7, whose formats the container is to have: 6 to 8. By default, 8.
    pub validator: Option<u32>,
    /// Packs signatures into fewer rows. Stages then only fit together if their whole signatures are the same.
    pub pack_tightly: bool,
    /// Promises the driver that no descriptor is null.
    pub all_resources_bound: bool,
    /// Tells the driver that two writable resources may be the same memory.
    pub resources_may_alias: bool,
    /// The space of resources that name no register. Without it, a library leaves them unbound.
    pub automatic_space: Option<u32>,
    /// Where printf writes: the set is the space, and the binding the `u` register.
    pub printf: printf::Options,
    /// Keeps debug information out of the container, so that only [`Shader::pdb`] has it.
    pub strip_debug_info: bool,
    /// Keeps the names and layouts of resources out of the container.
    pub strip_reflection: bool,
    /// Keeps the root signature out of the container.
    pub strip_root_signature: bool,
    /// Keeps printf's formats out of the container.
    pub strip_private_data: bool,
    /// The name by which a debugger looks for the PDB. By default, the shader's hash.
    pub pdb_name: Option<String>,
    /// The command line that debug information records.
    pub arguments: Vec<String>,
}

/// A compiled shader or library.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shader {
    /// What Direct3D takes, with its digest.
    pub container: Vec<u8>,
    /// A container of the reflection alone.
    pub reflection: Vec<u8>,
    /// A container of the root signature alone, if the entry point has one.
    pub root_signature: Option<Vec<u8>>,
    /// The name and the contents of the PDB, if there is debug information.
    pub pdb: Option<(String, Vec<u8>)>,
}

/// Why some bytes are no container. It displays with the offset of the fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(chiaro_dxil::Error);

/// What `dxc -dumpbin` prints of a container or a PDB.
pub fn disassemble(container: &[u8]) -> Result<String, Error> {
    chiaro_dxil::listing::list(container).map_err(Error)
}

/// What [`printf::decode`] takes as the module, for the records of a container's shader. `None` if it prints nothing.
pub fn printf_formats(container: &[u8]) -> Result<Option<Vec<u32>>, Error> {
    Ok(chiaro_dxil::private_data(container).map_err(Error)?.and_then(|data| crate::spirv::words_from_bytes(data).ok()))
}

/// Like [`crate::preprocess`], with the macros that are predefined for Direct3D.
pub fn preprocess(source: &Source, options: &crate::Options, includer: &mut dyn Includer) -> Outcome<String> {
    if !options.is_hlsl(source) {
        return crate::preprocess(source, options, includer);
    }
    let language = chiaro_hlsl::Options { is_for_direct3d: true, ..hlsl::front_options(options, source) };
    pipeline::preprocess_in(&mut chiaro_hlsl::Hlsl::new(&language), source, options, includer)
}

/// Compiles HLSL of any stage, or a vertex, fragment or compute shader in GLSL.
pub fn compile(source: &Source, given: &crate::Options, own: &Options, includer: &mut dyn Includer) -> Outcome<Shader> {
    let (mut session, mut options) = (Session::default(), given.clone());
    options.debug_info = if is_debugged(given) { DebugInfo::Full } else { DebugInfo::Names };
    let target =
        options.target(options.environment.filter(|_| !options.is_hlsl(source)).unwrap_or(Environment::Vulkan1_3));
    let mut choices = choices(&options, own);
    let checked = if options.is_hlsl(source) {
        options.invert_y = false;
        check_hlsl(&mut session, source, &options, own, target, includer, &mut choices)
            .map(|(tree, interface)| (tree, Some(interface)))
    } else {
        let language =
            |name: &str| chiaro_glsl::Options { target: Some(target), link: true, ..options.front_end(name) };
        pipeline::front_end(&mut session, [source].into_iter(), includer, language)
            .map(|checked| (checked.module, None))
    };
    let checked = checked.filter(|_| session.diagnostics.failure().is_none() && are_known(&mut session, &choices));
    let shader = checked.and_then(|(tree, interface)| {
        choices.debug.iter_mut().for_each(|debugging| add_sources(debugging, &session, &options, interface.as_ref()));
        let generate = |session: &mut Session, options: &crate::Options| {
            let mut module = pipeline::lower(session, &tree, target, options)?;
            options.map_paths(&mut module);
            Some((generator::generate(&mut module, interface.clone(), &choices), module))
        };
        // Lines cost time, so they are only made once it is known that one is wanted.
        let (outcome, module) = match generate(&mut session, &options)? {
            (Err(Fault { site: Site::Code(None), .. }), _) => {
                generate(&mut session, &crate::Options { debug_info: DebugInfo::Lines, ..options.clone() })?
            }
            first => first,
        };
        finish(&mut session, outcome, &module)
    });
    Outcome::new(&session, options.deny_warnings, shader)
}

/// Translates any compiler's vertex, fragment or compute shader. Of `options`, only the level of optimisation, that of
/// debug information, and the entry point count.
pub fn translate(words: &[u32], options: &crate::Options, own: &Options) -> Outcome<Shader> {
    let (mut session, mut choices) = (Session::default(), choices(options, own));
    let read = chiaro_ir::read_structured(words).map_err(|error| error.to_string());
    let module = read.and_then(|module| chiaro_ir::verify(&module).map(|()| module).map_err(|error| error.to_string()));
    let module = module.map_err(|message| session.error(Code::InvalidModule, Span::NONE, message).emit());
    let shader = module.ok().filter(|_| are_known(&mut session, &choices)).and_then(|mut module| {
        module.entry_points.retain(|entry| options.entry.as_ref().is_none_or(|name| *name == entry.name));
        let sources = module.debug.files.values().iter().filter_map(|file| file.source.clone());
        choices.debug.iter_mut().for_each(|debugging| debugging.sources = sources.clone().collect());
        sources.for_each(|source| _ = session.sources.add(source, Span::NONE));
        let outcome = generator::generate(&mut module, None, &choices);
        finish(&mut session, outcome, &module)
    });
    Outcome { dependencies: Vec::new(), ..Outcome::new(&session, options.deny_warnings, shader) }
}

fn is_debugged(options: &crate::Options) -> bool {
    !matches!(options.debug_info, DebugInfo::None | DebugInfo::Names)
}

fn choices(options: &crate::Options, own: &Options) -> generator::Options {
    let define = |prelude: &Prelude| {
        if let Prelude::Define(name, value) = prelude { Some(format!("{name}={value}")) } else { None }
    };
    let debugging = || Debugging {
        is_embedded: !own.strip_debug_info,
        name: own.pdb_name.clone(),
        defines: options.prelude.iter().filter_map(define).collect(),
        arguments: own.arguments.iter().map(|argument| options.mapped_path(argument)).collect(),
        ..Debugging::default()
    };
    generator::Options {
        shader_model: own.shader_model.unwrap_or(0),
        validator: own.validator.unwrap_or(*generator::VALIDATORS.end()),
        is_library: false,
        is_optimized: options.optimization != Optimization::None,
        // Outside HLSL, the module's own types decide.
        has_16_bit_types: false,
        is_strict: options.hlsl.strict_ieee,
        packs_tightly: own.pack_tightly,
        all_resources_bound: own.all_resources_bound,
        resources_may_alias: own.resources_may_alias,
        automatic_space: own.automatic_space,
        printf: chiaro_spirv::printf::Placement {
            set: own.printf.set,
            binding: own.printf.binding,
            shader_id: own.printf.shader_id,
        },
        debug: is_debugged(options).then(debugging),
        strips_reflection: own.strip_reflection,
        strips_root_signature: own.strip_root_signature,
        strips_private_data: own.strip_private_data,
    }
}

/// Reports a version that chiaro cannot write.
fn are_known(session: &mut Session, choices: &generator::Options) -> bool {
    let (first, last) = generator::VALIDATORS.into_inner();
    let message = match (choices.shader_model, choices.validator) {
        (model, _) if model > generator::NEWEST_MODEL => {
            format!("chiaro does not support shader model 6.{model} in DXIL")
        }
        (_, validator) if !generator::VALIDATORS.contains(&validator) => {
            format!("chiaro writes DXIL for the validators 1.{first} to 1.{last}, not 1.{validator}")
        }
        _ => return true,
    };
    session.error(Code::NoDxilForm, Span::NONE, message).emit();
    false
}

/// Also settles the shader model, and whether the result is a library.
fn check_hlsl(
    session: &mut Session,
    source: &Source,
    options: &crate::Options,
    own: &Options,
    target: Target,
    includer: &mut dyn Includer,
    choices: &mut generator::Options,
) -> Option<(chiaro_hir::Module, Interface)> {
    let traces_rays = |model: Model| (Model::RayGenerationKHR.0..=Model::CallableKHR.0).contains(&model.0);
    let first_model = |model: Model| {
        if matches!(model, Model::MeshEXT | Model::TaskEXT) { 5 } else { 3 * u32::from(traces_rays(model)) }
    };
    let front = hlsl::front_options(options, source);
    let chosen = options.hlsl.profile.map(|_| front.shader_model).or(own.shader_model);
    let front = chiaro_hlsl::Options {
        is_for_direct3d: true,
        shader_model: chosen.unwrap_or(front.stage.map_or(0, |stage| first_model(stage.model()))),
        target,
        layout: chiaro_hlsl::Layout::DirectX,
        // As in DXC, the options for SPIR-V leave DXIL alone.
        extensions: Vec::new(),
        flattens_resource_arrays: false,
        has_legacy_matrix_order: false,
        exported_entry: None,
        ..front
    };
    let (tree, interface) = hlsl::front_end(session, source, &front, includer)?;
    let models = || tree.entry_point.iter().chain(&tree.further_entry_points).map(|entry| entry.model);
    let has_several = interface.entries.iter().filter(|entry| !entry.is_patch_function).count() > 1;
    choices.has_16_bit_types = front.has_16_bit_types;
    choices.is_library = front.stage.is_none() && !front.infers_stage || has_several || models().any(traces_rays);
    choices.shader_model =
        chosen.unwrap_or(models().map(first_model).fold(3 * u32::from(choices.is_library), u32::max));
    Some((tree, interface))
}

fn add_sources(debugging: &mut Debugging, session: &Session, options: &crate::Options, interface: Option<&Interface>) {
    let (sources, mut seen) = (
        &session.sources,
        std::collections::HashSet::from([chiaro_preprocess::COMMAND_LINE, chiaro_preprocess::PREAMBLE]),
    );
    let read = sources.files().map(|file| sources.source(file)).filter(|source| seen.insert(source.name()));
    debugging.sources = read.map(|source| Source::new(options.mapped_path(source.name()), source.text()).0).collect();
    for (name, span) in interface.iter().flat_map(|interface| &interface.listed_functions) {
        let place = sources
            .locate(span.start)
            .map(|place| (options.mapped_path(sources.source(place.file).name()), place.line));
        debugging.functions.extend(place.map(|(file, line)| (name.clone(), file, line)));
    }
}

fn finish(
    session: &mut Session,
    outcome: Result<generator::Output, Fault>,
    module: &chiaro_ir::Module,
) -> Option<Shader> {
    let report = |Fault { message, site }| {
        let span = match site {
            Site::Declaration(span) => Some(span),
            Site::Code(position) => position.and_then(|position| crate::optimize::span_of(session, module, position)),
        };
        session.error(Code::NoDxilForm, span.unwrap_or(Span::NONE), message).emit()
    };
    let generator::Output { container, reflection, root_signature, pdb } = outcome.map_err(report).ok()?;
    Some(Shader { container, reflection, root_signature, pdb })
}
