//! chiaro's own commands. Exit status: 0 done, 1 the input is at fault, 2 the command line is.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use chiaro::spirv::{self, Ids};
use chiaro::{
    DebugInfo, Diagnostic, Environment, FileIncluder, Language, Optimization, Options, Outcome, Prelude, SpirvVersion,
    Stage, dxil,
};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, ValueEnum};

use crate::debug::Debug;
use crate::inspect::Inspect;
use crate::level::Level;
use crate::messages::Format;
use crate::metal::{self, Metal};
use crate::printf::{Placement, Printf};
use crate::run::Run;
use crate::{Result, batch, files, formats, reflection, spirv_input};

/// A debug-first shader compiler
#[derive(Parser)]
#[command(name = "chiaro", version, after_help = DROP_INS)]
enum Command {
    /// Compile shaders or SPIR-V modules
    Compile(Compile),
    /// Report errors and warnings, and write nothing
    Check(Check),
    /// Run shaders on the CPU
    Run(Run),
    /// Debug shaders on the CPU, with the commands of gdb
    Debug(Debug),
    /// Debug shaders from an editor: the Debug Adapter Protocol on standard input and output
    Dap,
    /// Make printf work on a GPU without a validation layer
    #[command(subcommand)]
    Printf(Printf),
    /// Show the debug information of a shader or of native code
    Inspect(Inspect),
    /// List a SPIR-V module or a DXIL container as text
    Dis {
        /// The module, or - for standard input
        file: String,
        /// Where to write the text
        #[arg(short, long, value_name = "OUT", default_value = files::STANDARD)]
        output: String,
        /// Show ids as numbers rather than names
        #[arg(long)]
        raw_ids: bool,
    },
    /// Assemble the text of SPIR-V or of DXIL
    Asm {
        /// The text, or - for standard input
        file: String,
        /// Where to write the module
        #[arg(short, long, value_name = "OUT")]
        output: String,
    },
}

const DROP_INS: &str = "Drop-ins:
  dxc      Take the command line of dxc
  glslang  Take the command line of glslang or glslangValidator
  glslc    Take the command line of glslc";

/// How sources are read.
#[derive(Args)]
pub struct Input {
    /// The source language
    #[arg(long, value_parser = ["spirv", "glsl", "hlsl"])]
    pub lang: Option<String>,
    /// vert, frag, comp, ... [default: from `#pragma shader_stage` or the file's name]
    #[arg(long)]
    stage: Option<Stage>,
    /// The function at which execution starts [default: main]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// vulkan1.0 to vulkan1.4, or opengl [default: vulkan1.0; for `check`, GLSL as an OpenGL driver reads it]
    #[arg(long)]
    env: Option<Environment>,
    /// The version of SPIR-V, 1.0 to 1.6 [default: the newest that the environment must accept]
    #[arg(long, value_name = "VERSION")]
    spirv: Option<SpirvVersion>,
    /// Define a macro, as 1 if it has no value
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for included files in this folder
    #[arg(short = 'I', value_name = "FOLDER")]
    pub folders: Vec<String>,
    /// Give a binding to each resource that has none
    #[arg(long)]
    auto_bindings: bool,
    /// Give a location to each input and output that has none
    #[arg(long)]
    auto_locations: bool,
    /// Make every warning an error
    #[arg(long)]
    deny_warnings: bool,
    /// How to print diagnostics
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub message_format: Format,
}

#[derive(Args)]
struct Compile {
    /// The shaders, or - for standard input
    #[arg(required = true)]
    files: Vec<String>,
    /// Where to write; a folder if there are several shaders [default: FILE and the target's extension]
    #[arg(short, long, value_name = "OUT")]
    output: Option<String>,
    /// What to write
    #[arg(long, value_enum, default_value = "spirv")]
    target: Target,
    /// Add full debug information, with the source
    #[arg(short = 'g')]
    debug: bool,
    #[command(flatten)]
    level: Level,
    /// Write the files that were read as a rule for Make or Ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<String>,
    /// Describe the shader's resources, inputs and outputs as JSON
    #[arg(long, value_name = "FILE")]
    reflect: Option<String>,
    /// Turn each printf into a write to a storage buffer
    #[arg(long)]
    printf: bool,
    /// For DXIL: 6.0 to 6.8 [default: the first that has the stage]
    #[arg(long, value_name = "VERSION", value_parser = crate::dxil::shader_model)]
    shader_model: Option<u32>,
    #[command(flatten)]
    placement: Placement,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    metal: Metal,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    Spirv,
    SpirvText,
    Msl,
    Dxil,
    DxilText,
}

/// What compiling one shader gave. Without files, it has failed.
#[derive(Default)]
struct Product {
    diagnostics: Vec<Diagnostic>,
    dependencies: Vec<String>,
    /// By path.
    files: Vec<(String, Vec<u8>)>,
}

impl Product {
    /// Keeps what a step had to say.
    fn take<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        self.diagnostics.extend(outcome.diagnostics);
        self.dependencies.extend(outcome.dependencies);
        outcome.output
    }

    /// Reads SPIR-V for a translation, which itself chooses the entry point and describes it.
    fn read_module(&mut self, file: &str, given: &Options) -> Result<Option<Vec<u32>>> {
        let mut options = given.clone();
        (options.entry, options.reflect) = (None, false);
        spirv_input::refuse_flags(file, &options)?;
        self.dependencies.push(file.into());
        if file.ends_with(".spvasm") {
            Ok(self.take(spirv::assemble(&files::read_source(file)?)))
        } else {
            files::read_module(file).map(Some)
        }
    }
}

#[derive(Args)]
struct Check {
    /// The shaders, or - for standard input
    #[arg(required_unless_present = "explain")]
    files: Vec<String>,
    /// Take the files together, as a whole program
    #[arg(long)]
    link: bool,
    /// Print the typed tree
    #[arg(long)]
    tree: bool,
    /// Describe the rule behind a diagnostic's code
    #[arg(long, value_name = "CODE", exclusive = true)]
    explain: Option<String>,
    #[command(flatten)]
    input: Input,
}

/// To clap, an optional value needs an `=`, or it would take the file after a bare `-O`.
pub fn with_equals(argument: OsString) -> OsString {
    match argument.to_str() {
        Some("-Os") => "-O=s".into(),
        Some("-O0") => "-O=0".into(),
        _ => argument,
    }
}

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let (format, outcome) = match Command::parse_from(arguments.into_iter().map(with_equals)) {
        Command::Compile(command) => (command.input.message_format, command.run()),
        Command::Check(command) => (command.input.message_format, command.run()),
        Command::Run(command) => (command.runnable.input.message_format, command.run()),
        Command::Debug(command) => (command.runnable.input.message_format, command.run()),
        Command::Dap => (Format::Human, Ok(crate::dap::serve())),
        Command::Inspect(command) => (Format::Human, command.run()),
        Command::Printf(command) => (Format::Human, command.run()),
        Command::Dis { file, output, raw_ids } => (Format::Human, disassemble(&file, &output, raw_ids)),
        Command::Asm { file, output } => (Format::Human, assemble(&file, &output)),
    };
    if succeeded(format, outcome) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Reports a failure that no diagnostic has.
fn succeeded(format: Format, outcome: Result<bool>) -> bool {
    outcome.inspect_err(|message| format.report_failure(message)).unwrap_or(false)
}

pub fn usage_error(message: String) -> ! {
    Command::command().error(ErrorKind::ValueValidation, message).exit()
}

impl Input {
    pub fn options(&self) -> Options {
        let define = |text: &String| {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            Prelude::Define(name.into(), value.into())
        };
        let mut options = Options::default();
        options.language =
            self.lang.as_deref().map(|name| if name == "hlsl" { Language::Hlsl } else { Language::Glsl });
        options.stage = self.stage;
        options.entry = self.entry.clone();
        options.environment = self.env.or(self.spirv.map(|_| Environment::Vulkan1_0));
        options.spirv_version = self.spirv;
        options.prelude = self.defines.iter().map(define).collect();
        options.always_include = true;
        options.automatic_bindings = self.auto_bindings;
        options.automatic_locations = self.auto_locations;
        options.deny_warnings = self.deny_warnings;
        options
    }

    pub fn read(&self, path: &str) -> Result<chiaro::Source> {
        if self.lang.is_some() || Language::from_path(path) == Language::Hlsl {
            files::read_source(path)
        } else {
            files::read_glsl(path)
        }
    }
}

impl Compile {
    fn run(&self) -> Result<bool> {
        let mut options = self.input.options();
        options.debug_info = if self.debug { DebugInfo::Full } else { DebugInfo::Names };
        options.optimization = self.level.optimization();
        options.reflect = self.reflect.is_some();
        if options.reflect && self.files.len() > 1 {
            usage_error("--reflect describes one shader at a time".into());
        }
        if self.placement.is_given() && !self.printf {
            usage_error("--set, --binding and --shader-id go with --printf".into());
        }
        if self.metal != Metal::default() && self.target != Target::Msl {
            usage_error("the --msl flags go with --target msl".into());
        }
        let is_dxil = matches!(self.target, Target::Dxil | Target::DxilText);
        if self.shader_model.is_some() && !is_dxil {
            usage_error("--shader-model goes with --target dxil".into());
        }
        if options.reflect && is_dxil {
            usage_error("--reflect does not describe DXIL: the container holds its own reflection".into());
        }
        if self.metal.msl_module.is_some() && self.files.len() > 1 {
            usage_error("--msl-module takes one shader at a time".into());
        }
        let jobs: Vec<_> = self.files.iter().map(|file| (file, self.output_of(file))).collect();
        let mut outputs = HashSet::new();
        if let Some((_, output)) =
            jobs.iter().find(|(file, output)| !outputs.insert(output) || *file == output && output != files::STANDARD)
        {
            usage_error(format!("`{output}` would be overwritten: it is an input, or the output of two shaders"));
        }
        if let (Some(folder), 2..) = (&self.output, jobs.len()) {
            std::fs::create_dir_all(folder).map_err(|error| format!("cannot make the folder `{folder}`: {error}"))?;
        }
        let includer = FileIncluder::new(&self.input.folders);
        let products = batch::map(&jobs, |(file, output)| match self.target {
            Target::Spirv | Target::SpirvText => self.to_spirv(file, output, &options, &includer),
            Target::Msl => self.to_metal(file, output, &options, &includer),
            Target::Dxil | Target::DxilText => self.to_dxil(file, output, &options, &includer),
        });
        let (mut rules, mut is_success) = (String::new(), true);
        for ((file, output), product) in jobs.iter().zip(products) {
            let written = product.and_then(|product| self.finish(file, output, product, &mut rules));
            is_success &= succeeded(self.input.message_format, written);
        }
        if let (Some(depfile), true) = (&self.depfile, is_success) {
            files::write(depfile, rules)?;
        }
        Ok(is_success)
    }

    fn output_of(&self, file: &str) -> String {
        let extension = match self.target {
            Target::Spirv => "spv",
            Target::SpirvText => "spvasm",
            Target::Msl => "metal",
            Target::Dxil => "dxil",
            Target::DxilText => "ll",
        };
        let named = format!("{file}.{extension}");
        match &self.output {
            Some(output) if self.files.len() == 1 => output.clone(),
            Some(folder) => {
                Path::new(folder).join(Path::new(&named).file_name().unwrap_or_default()).display().to_string()
            }
            None if file == files::STANDARD => files::STANDARD.into(),
            None => named,
        }
    }

    fn is_module(&self, file: &str) -> bool {
        spirv_input::is_module(file, self.input.lang.as_deref())
    }

    fn module(&self, file: &str, options: &Options, includer: &FileIncluder) -> Result<Outcome<Vec<u32>>> {
        if self.is_module(file) {
            return spirv_input::compile(file, options);
        }
        self.input.read(file).map(|source| chiaro::compile(&[source], options, &mut includer.clone()))
    }

    fn instrumented(&self, file: &str, words: Vec<u32>) -> Result<Vec<u32>> {
        if self.printf { self.placement.instrument(file, &words) } else { Ok(words) }
    }

    fn to_spirv(&self, file: &str, output: &str, options: &Options, includer: &FileIncluder) -> Result<Product> {
        let (mut product, mut outcome) = (Product::default(), self.module(file, options, includer)?);
        let reflection = outcome.reflection.take();
        let Some(words) = product.take(outcome) else { return Ok(product) };
        let words = self.instrumented(file, words)?;
        let is_binary = self.target == Target::Spirv;
        let bytes = if is_binary { formats::binary(&words) } else { formats::listing(&words, Ids::Friendly)?.into() };
        product.files.push((output.into(), bytes));
        product
            .files
            .extend(self.reflect.clone().zip(reflection.map(|it| reflection::to_json(Some(&it), None).into())));
        Ok(product)
    }

    fn to_metal(&self, file: &str, output: &str, given: &Options, includer: &FileIncluder) -> Result<Product> {
        let (mut product, mut options, mut reflection) = (Product::default(), given.clone(), None);
        let translation = self.metal.adjust(&mut options);
        let words = if self.is_module(file) {
            let words = product.read_module(file, given)?;

            match options.optimization {
                Optimization::None => words,
                level => words.and_then(|words| product.take(spirv::optimize(&words, level))),
            }
        } else {
            let mut outcome = self.module(file, &options, includer)?;
            reflection = outcome.reflection.take();
            product.take(outcome)
        };
        product.dependencies.dedup();
        let Some(words) = words.map(|words| self.instrumented(file, words)).transpose()? else { return Ok(product) };
        let Some(shader) = product.take(chiaro::msl::translate(&words, &translation)) else { return Ok(product) };
        let json = |path| (path, reflection::to_json(reflection.as_ref(), Some(metal::reflection(&shader))).into());
        let json = self.reflect.clone().map(json);
        product.files.extend([(output.into(), shader.text.into())].into_iter().chain(json));
        product.files.extend(self.metal.msl_module.clone().map(|path| (path, formats::binary(&words))));
        Ok(product)
    }

    fn to_dxil(&self, file: &str, output: &str, options: &Options, includer: &FileIncluder) -> Result<Product> {
        let (mut product, mut own) = (Product::default(), dxil::Options::default());
        (own.shader_model, own.printf) = (self.shader_model, self.placement.options());
        let outcome = if self.is_module(file) {
            product.read_module(file, options)?.map(|words| dxil::translate(&words, options, &own))
        } else {
            Some(dxil::compile(&self.input.read(file)?, options, &own, &mut includer.clone()))
        };
        product.dependencies.dedup();
        let Some(shader) = outcome.and_then(|outcome| product.take(outcome)) else { return Ok(product) };
        let bytes = match self.target {
            Target::DxilText => dxil::disassemble(&shader.container).map_err(|error| error.to_string())?.into(),
            _ => shader.container,
        };
        product.files.push((output.into(), bytes));
        Ok(product)
    }

    fn finish(&self, file: &str, output: &str, product: Product, rules: &mut String) -> Result<bool> {
        self.input.message_format.report(file, &product.diagnostics)?;
        product.files.iter().try_for_each(|(path, bytes)| files::write(path, bytes))?;
        *rules += &formats::dependency_rule(&formats::escape_for_make(output), &product.dependencies);
        Ok(!product.files.is_empty())
    }
}

impl Check {
    fn run(&self) -> Result<bool> {
        if let Some(code) = &self.explain {
            return explain(code);
        }
        let mut options = self.input.options();
        (options.link, options.tree) = (self.link, self.tree);
        let units: Vec<_> = self.files.chunks(if self.link { self.files.len() } else { 1 }).collect();
        let (includer, format) = (FileIncluder::new(&self.input.folders), self.input.message_format);
        let outcomes = batch::map(&units, |unit| {
            let sources: Result<Vec<_>> = unit.iter().map(|file| self.input.read(file)).collect();
            sources.map(|sources| chiaro::check(&sources, &options, &mut includer.clone()))
        });
        let mut is_success = true;
        for (unit, outcome) in units.iter().zip(outcomes) {
            let report = |outcome: Outcome<()>| {
                format.report(&unit[0], &outcome.diagnostics)?;
                files::print(outcome.tree).map(|()| outcome.output.is_some())
            };
            is_success &= succeeded(format, outcome.and_then(report));
        }
        Ok(is_success)
    }
}

fn explain(code: &str) -> Result<bool> {
    let Some(rule) = chiaro::rules().find(|rule| rule.code == code) else {
        usage_error(format!("no diagnostic has the code `{code}`"));
    };
    let indented = |example: &str| example.lines().map(|line| format!("    {line}\n")).collect::<String>();
    let example = rule.example.map(|example| format!("\nThis breaks the rule:\n\n{}", indented(example)));
    files::print(format!("{}\n{}", rule.explanation, example.unwrap_or_default())).map(|()| true)
}

fn disassemble(file: &str, output: &str, raw_ids: bool) -> Result<bool> {
    let ids = if raw_ids { Ids::Raw } else { Ids::Friendly };
    let bytes = files::read_bytes(file)?;
    if chiaro_dxil::is_dxil(&bytes) {
        return crate::dxil::list(file, &bytes, output).map(|()| true);
    }
    let text = spirv::words_from_bytes(&bytes).and_then(|words| spirv::disassemble(&words, ids));
    files::write(output, text.map_err(|error| format!("`{file}`, {error}"))?).map(|()| true)
}

fn assemble(file: &str, output: &str) -> Result<bool> {
    let source = files::read_source(file)?;
    if crate::dxil::is_listing(source.text()) {
        return crate::dxil::assemble(file, source.text(), output).map(|()| true);
    }
    let outcome = spirv::assemble(&source);
    Format::Human.report(file, &outcome.diagnostics)?;
    outcome.output.map_or(Ok(false), |words| files::write(output, formats::binary(&words)).map(|()| true))
}
