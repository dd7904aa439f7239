//! `chiaro glslc`: the flags, defaults, outputs, messages and exit statuses of shaderc's glslc.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use chiaro::spirv::{self, Ids};
use chiaro::{
    DebugInfo, Diagnostic, Environment, FileIncluder, Optimization, Options, Outcome, ResourceKind, Severity, Stage,
};

use super::arguments::{Arguments, parse};
use super::{define, details, unsupported};
use crate::{Result, batch, files, formats};

const VERSION: &str = concat!("shaderc v2026.3 chiaro ", env!("CARGO_PKG_VERSION"), "\n\nTarget: SPIR-V 1.0\n");

const HELP: &str = "Usage: chiaro glslc [OPTION]... FILE...

Takes glslc's command line. The stage comes from -fshader-stage, `#pragma shader_stage` or a name like a.frag.
A FILE of - is standard input, and @FILE holds more arguments.

  -c, -S, -E                              write FILE.spv, FILE.spvasm or the preprocessed text, rather than a.spv
  -o FILE, -mfmt=bin|c|num                where and how to write
  -M, -MM, -MD, -MF FILE, -MT TARGET      dependencies for Make and Ninja
  --target-env=ENV, --target-spv=VERSION  vulkan1.0 to vulkan1.4, or opengl; spv1.0 to spv1.6
  -fshader-stage=STAGE, -std=VERSION, -x glsl
  -DNAME[=VALUE], -I FOLDER               macros and includes
  -g, -gVS, -O, -Os, -O0                  lines or full debug information; optimisation
  -fdebug-prefix-map=OLD=NEW              the start of paths in debug information
  -fauto-bind-uniforms, -fauto-map-locations, -fKIND-binding-base [STAGE] AMOUNT
  -finvert-y, -fnan-clamp
  -flimit=SETTINGS, -flimit-file FILE, --show-limits
  -w, -Werror, --version, --help
";

/// glslc's flags that would change the result, and that chiaro does not have.
const UNSUPPORTED: &[&str] = &["-fauto-combined-image-sampler", "-fhlsl", "-fresource-set-binding", "-fmax-id-bound"];

/// How far to go. Of several flags, the one that stops soonest wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Goal {
    #[default]
    Link,
    Module,
    Listing,
    Preprocessed,
    Dependencies,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum WordFormat {
    #[default]
    Binary,
    Initializer,
    Numbers,
}

#[derive(Default)]
struct Invocation {
    options: Options,
    /// Each with the stage that was in force for it.
    inputs: Vec<(String, Option<Stage>)>,
    folders: Vec<String>,
    goal: Goal,
    format: WordFormat,
    output: Option<String>,
    writes_depfile: bool,
    depfile: Option<String>,
    rule_target: Option<String>,
    /// What to print instead of compiling.
    answer: Option<String>,
    forces_glsl: bool,
    preserves_bindings: bool,
    hides_warnings: bool,
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    match Invocation::parse(arguments).and_then(|invocation| invocation.run()) {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(message) => report_failure(&message),
    }
    ExitCode::FAILURE
}

fn report_failure(message: &str) {
    files::complain(&format!("glslc: error: {message}\n"));
}

impl Invocation {
    fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut this, mut arguments) = (Self::default(), Arguments::new(arguments)?);
        this.options.environment = Some(Environment::Vulkan1_0);
        this.options.always_include = true;
        while let Some(argument) = arguments.next() {
            if argument.starts_with('-') && argument != files::STANDARD {
                this.flag(&argument, &mut arguments)?;
            } else {
                this.inputs.push((argument, this.options.stage));
            }
        }
        this.hides_warnings |= this.goal == Goal::Dependencies;
        this.options.deny_warnings &= !this.hides_warnings;
        if this.options.optimization != Optimization::None && this.options.debug_info == DebugInfo::Names {
            this.options.debug_info = DebugInfo::None;
        }
        match this.conflict() {
            Some(conflict) if this.answer.is_none() => Err(conflict.into()),
            _ => Ok(this),
        }
    }

    fn flag(&mut self, flag: &str, arguments: &mut Arguments) -> Result {
        let options = &mut self.options;
        let (name, value) = flag.split_at(flag.find('=').map_or(flag.len(), |index| index + 1));
        match name {
            "-c" => self.goal = self.goal.max(Goal::Module),
            "-S" => self.goal = self.goal.max(Goal::Listing),
            "-E" => self.goal = self.goal.max(Goal::Preprocessed),
            "-M" | "-MM" => self.goal = Goal::Dependencies,
            "-fdebug-prefix-map=" => options.prefix_map.push(crate::recipe::prefix_pair(value)?),
            "-finvert-y" => options.invert_y = true,
            "-fnan-clamp" => options.nan_clamp = true,
            "-MD" => self.writes_depfile = true,
            "-mfmt=" => {
                self.format = match value {
                    "bin" => WordFormat::Binary,
                    "c" => WordFormat::Initializer,
                    "num" => WordFormat::Numbers,
                    _ => return Err(format!("`{value}` is not a format: use bin, c or num")),
                }
            }
            "--target-env=" => options.environment = Some(parse(value)?),
            "--target-spv=" => options.spirv_version = Some(parse(value.strip_prefix("spv").unwrap_or(value))?),
            "-fshader-stage=" => options.stage = Some(parse(value)?),
            "-std=" => options.forced_version = Some(parse(value)?),
            "-g" if options.debug_info == DebugInfo::Full => {}
            "-g" => options.debug_info = DebugInfo::Lines,
            "-gVS" => options.debug_info = DebugInfo::Full,
            "-O" => options.optimization = Optimization::Speed,
            "-Os" => options.optimization = Optimization::Size,
            "-O0" => options.optimization = Optimization::None,
            "-fauto-bind-uniforms" => options.automatic_bindings = true,
            "-fauto-map-locations" => options.automatic_locations = true,
            "-fpreserve-bindings" => self.preserves_bindings = true,
            // In glslc too, these two affect only HLSL.
            "-fentry-point=" => {}
            "-fuav-binding-base" => _ = arguments.binding_shifts(flag, ResourceKind::StorageBuffer)?,
            "-flimit=" => options.limits.configure(value).map_err(|error| error.to_string())?,
            "-flimit-file" => {
                let file = files::read_source(&arguments.value(flag)?)?;
                options.limits.configure(file.text()).map_err(|error| format!("`{}`: {error}", file.name()))?;
            }
            "-w" => self.hides_warnings = true,
            "-Werror" => options.deny_warnings = true,
            "--show-limits" => self.answer = Some(chiaro::Limits::default().to_string()),
            "-h" | "--help" => self.answer = Some(HELP.into()),
            "--version" => self.answer = Some(VERSION.into()),
            _ => return self.patterned_flag(flag, arguments),
        }
        Ok(())
    }

    fn patterned_flag(&mut self, flag: &str, arguments: &mut Arguments) -> Result {
        if let Some(kind) = shifted_kind(flag) {
            self.options.binding_shifts.extend(arguments.binding_shifts(flag, kind)?);
            return Ok(());
        }
        match flag.as_bytes() {
            [b'-', b'D', ..] => self.options.prelude.push(define(&arguments.joined_value(flag, 2)?)),
            [b'-', b'I', ..] => self.folders.push(arguments.joined_value(flag, 2)?),
            [b'-', b'o', ..] => self.output = Some(arguments.joined_value(flag, 2)?),
            [b'-', b'M', b'F', ..] => self.depfile = Some(arguments.joined_value(flag, 3)?),
            [b'-', b'M', b'T', ..] => self.rule_target = Some(arguments.joined_value(flag, 3)?),
            [b'-', b'x', ..] => match arguments.joined_value(flag, 2)?.as_str() {
                "glsl" => self.forces_glsl = true,
                other => return unsupported(&format!("-x {other}")),
            },
            _ if UNSUPPORTED.iter().any(|start| flag.starts_with(start)) => return unsupported(flag),
            _ => return Err(format!("unknown argument: '{flag}'")),
        }
        Ok(())
    }

    fn conflict(&self) -> Option<&'static str> {
        let (is_batch, names_rule) = (self.inputs.len() > 1, self.depfile.is_some() || self.rule_target.is_some());
        let is_optimised = self.options.optimization != Optimization::None;
        let conflicts = [
            (self.inputs.is_empty(), "no input files"),
            (is_batch && self.goal == Goal::Link, "several files cannot be linked: add -c to compile each"),
            (is_batch && self.output.is_some(), "-o names one file, but there are several inputs"),
            (is_batch && names_rule, "-MF and -MT describe one file, but there are several inputs"),
            (names_rule && !self.writes_depfile && self.goal != Goal::Dependencies, "-MF and -MT need -M, -MM or -MD"),
            (self.writes_depfile && self.goal == Goal::Dependencies, "-M and -MD cannot be used together"),
            (self.format != WordFormat::Binary && self.goal > Goal::Module, "-mfmt cannot be used with -S, -E or -M"),
            (
                self.preserves_bindings && is_optimised,
                "`-fpreserve-bindings` with -O or -Os is not supported by chiaro",
            ),
        ];
        conflicts.into_iter().find_map(|(holds, message)| holds.then_some(message))
    }

    fn run(&self) -> Result<bool> {
        if let Some(answer) = &self.answer {
            return files::print(answer).map(|()| true);
        }
        let includer = FileIncluder::new(&self.folders);
        let products = batch::map(&self.inputs, |(path, stage)| self.translate(path, *stage, includer.clone()));
        let (mut counts, mut is_success) = (Counts::default(), true);
        for ((path, _), product) in self.inputs.iter().zip(products) {
            let finished = product.and_then(|product| self.finish(path, product, &mut counts));
            is_success &= finished.inspect_err(|message| report_failure(message)).unwrap_or(false);
        }
        counts.report();
        Ok(is_success)
    }

    fn translate(&self, path: &str, stage: Option<Stage>, mut includer: FileIncluder) -> Result<Product> {
        let is_assembly = path.ends_with(".spvasm") && !self.forces_glsl && self.goal <= Goal::Module;
        let source = if is_assembly || self.forces_glsl { files::read_source(path) } else { files::read_glsl(path) }?;
        let mut options = self.options.clone();
        options.stage = stage;
        if self.goal >= Goal::Preprocessed {
            let Outcome { output, diagnostics, dependencies, .. } =
                chiaro::preprocess(&source, &options, &mut includer);
            return Ok(Product { contents: output.map(String::into_bytes), diagnostics, dependencies });
        }
        let Outcome { output, diagnostics, dependencies, .. } =
            if is_assembly { spirv::assemble(&source) } else { chiaro::compile(&[source], &options, &mut includer) };
        Ok(Product { contents: output.map(|words| self.encode(&words)).transpose()?, diagnostics, dependencies })
    }

    fn encode(&self, words: &[u32]) -> Result<Vec<u8>> {
        Ok(match self.format {
            _ if self.goal == Goal::Listing => formats::listing(words, Ids::Friendly)?.into(),
            WordFormat::Binary => formats::binary(words),
            WordFormat::Initializer => format!("{{{}}}\n", formats::numbers(words, 4, "")).into(),
            WordFormat::Numbers => format!("{}\n", formats::numbers(words, 4, "")).into(),
        })
    }

    /// Reports and writes. False if the input was at fault.
    fn finish(&self, path: &str, product: Product, counts: &mut Counts) -> Result<bool> {
        for diagnostic in
            product.diagnostics.iter().filter(|one| one.severity == Severity::Error || !self.hides_warnings)
        {
            let input = if path == files::STANDARD { files::STDIN_NAME } else { path };
            let place = diagnostic.location.as_ref().map_or(input.to_owned(), |at| format!("{}:{}", at.file, at.line));
            files::complain(&format!(
                "{place}: {}: {}\n{}",
                diagnostic.severity,
                diagnostic.message,
                details(diagnostic)
            ));
            *if diagnostic.severity == Severity::Error { &mut counts.errors } else { &mut counts.warnings } += 1;
        }
        let Some(contents) = product.contents else { return Ok(false) };
        let own_name = self.own_output_name(path);
        let output = self.output.as_deref().unwrap_or(match self.goal {
            Goal::Link => "a.spv",
            Goal::Module | Goal::Listing => &own_name,
            Goal::Preprocessed | Goal::Dependencies => files::STANDARD,
        });
        let rule = |target: &str| {
            let target = self.rule_target.clone().unwrap_or_else(|| formats::escape_for_make(target));
            formats::dependency_rule(&target, &product.dependencies)
        };
        if self.goal == Goal::Dependencies {
            return files::write(self.depfile.as_deref().unwrap_or(output), rule(&own_name)).map(|()| true);
        }
        files::write(output, contents)?;
        if self.writes_depfile {
            let target = self.output.as_deref().filter(|&output| output != files::STANDARD).unwrap_or(&own_name);
            files::write(&self.depfile.clone().unwrap_or_else(|| format!("{target}.d")), rule(target))?;
        }
        Ok(true)
    }

    /// In the current folder: a stage's suffix is kept, and any other replaced.
    fn own_output_name(&self, input: &str) -> String {
        let path = Path::new(input);
        let keeps_suffix = Stage::from_path(path).is_some() && !input.ends_with(".glsl");
        let base = if keeps_suffix { path.file_name() } else { path.file_stem() };
        let base = if input == files::STANDARD { "a".into() } else { base.unwrap_or_default().to_string_lossy() };
        format!("{base}.{}", if self.goal == Goal::Listing { "spvasm" } else { "spv" })
    }
}

/// What one input came to.
struct Product {
    contents: Option<Vec<u8>>,
    diagnostics: Vec<Diagnostic>,
    dependencies: Vec<String>,
}

#[derive(Default)]
struct Counts {
    warnings: usize,
    errors: usize,
}

impl Counts {
    fn report(&self) {
        let counts = [(self.warnings, "warning"), (self.errors, "error")].into_iter().filter(|&(count, _)| count > 0);
        let parts: Vec<_> =
            counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" })).collect();
        if !parts.is_empty() {
            files::complain(&format!("{} generated.\n", parts.join(" and ")));
        }
    }
}

fn shifted_kind(flag: &str) -> Option<ResourceKind> {
    Some(match flag.strip_prefix("-f")?.strip_suffix("-binding-base")? {
        "sampler" => ResourceKind::Sampler,
        "texture" => ResourceKind::Texture,
        "image" => ResourceKind::Image,
        "ubo" | "cbuffer" => ResourceKind::UniformBuffer,
        "ssbo" => ResourceKind::StorageBuffer,
        _ => return None,
    })
}
