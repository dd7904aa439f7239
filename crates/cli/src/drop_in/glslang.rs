//! `chiaro glslang`: the flags, defaults, outputs, messages and exit statuses of glslang 16.6.

use std::ffi::OsString;
use std::process::ExitCode;

use chiaro::spirv::Ids;
use chiaro::{
    DebugInfo, Diagnostic, Environment, FileIncluder, Location, Optimization, Options, Outcome, Prelude, ResourceKind,
    Severity, Source, Stage,
};

use super::arguments::{Arguments, parse};
use super::{define, details, unsupported};
use crate::{Result, batch, files, formats};

/// The generator's version and the release that is stood in for. Build systems compare them to choose flags.
const PEER_VERSION: &str = "11:16.6.0";

const COMPILE_FAILED: u8 = 2;
const LINK_FAILED: u8 = 3;

const HELP: &str = "Usage: chiaro glslang [OPTION]... FILE...

Takes glslang's command line. The stage comes from a name like a.frag or a.frag.glsl, or from -S.
A FILE that ends in .conf sets limits, and @FILE holds more arguments.

  -V, -G, --target-env ENV, --client CLIENT   write SPIR-V for Vulkan or OpenGL, to STAGE.spv
  -o FILE, -x, --vn NAME, --depfile FILE      where and how to write it
  -H, --spirv-dis                             also list it
  -E, -l, -i                                  only preprocess; link without writing; print the tree
  -S STAGE, --stdin, -d, --glsl-version V     how to read the source
  -DNAME[=VALUE], -UNAME, -PTEXT, -IFOLDER    macros, preamble and includes
  -e NAME, --source-entrypoint NAME           the entry point's name in the module, and in the source
  -g, -gV, -gVS, -g0, -O, -Os, -Od            debug information and optimisation
  -fdebug-prefix-map=OLD=NEW                  the start of paths in debug information
  -R, --aml, --amb, --shift-KIND-binding ...  relaxed rules, locations and bindings
  --invert-y, --nan-clamp
  --quiet, -s, -w, --error-column, --absolute-path
  -c, --version, -dumpversion, --help
";

/// glslang's flags that would change the result, and that chiaro does not have.
const UNSUPPORTED: &str = "-D -q -r --relaxed-errors -fhlsl_functionality1 --auto-sampled-textures \
    --bindings-per-resource-type --discard-is-terminate --dump-builtin-symbols --flatten-uniform-array \
    --flatten-uniform-arrays --fua --keep-uncalled --ku --lto --no-link \
    --no-storage-format --nsf --relax-set-binding-limits --resource-set-binding --resource-set-bindings --rsb \
    --set-atomic-counter-block --sacb --set-block-backing --set-default-uniform-block --sdub --shift-as-binding \
    --shift-as-bindings --sab --shift-combined-sampler-binding --shift-combined-sampler-bindings --scsb \
    --uniform-base --validate-io";

#[derive(Default)]
struct Invocation {
    options: Options,
    inputs: Vec<String>,
    folders: Vec<String>,
    output: Option<String>,
    depfile: Option<String>,
    variable: Option<String>,
    /// What to print instead of compiling.
    answer: Option<String>,
    reads_stdin: bool,
    only_preprocesses: bool,
    writes_numbers: bool,
    lists: bool,
    is_quiet: bool,
    hides_messages: bool,
    hides_warnings: bool,
    shows_columns: bool,
    shows_absolute_paths: bool,
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    let status = Invocation::parse(arguments).and_then(|invocation| invocation.run());
    ExitCode::from(status.inspect_err(|message| files::complain(&format!("glslang: Error: {message}\n"))).unwrap_or(1))
}

impl Invocation {
    fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut this, mut arguments) = (Self::default(), Arguments::new(arguments)?);
        this.options.default_to_es = true;
        while let Some(argument) = arguments.next() {
            if argument.starts_with('-') {
                this.flag(&argument, &mut arguments)?;
            } else if argument.ends_with(".conf") {
                let settings = files::read_source(&argument)?;
                this.options.limits.configure(settings.text()).map_err(|error| format!("`{argument}`: {error}"))?;
            } else {
                this.inputs.push(argument);
            }
        }
        this.options.link |= this.options.environment.is_some();
        this.options.exported_entry.get_or_insert_with(|| "main".into());
        match this.conflict() {
            Some(conflict) if this.answer.is_none() => Err(conflict.into()),
            _ => Ok(this),
        }
    }

    fn flag(&mut self, written: &str, arguments: &mut Arguments) -> Result {
        // Long flags are blind to case.
        let flag = &if written.starts_with("--") { written.to_ascii_lowercase() } else { written.to_owned() };
        let options = &mut self.options;
        match flag.as_str() {
            "-V" | "-V100" => self.choose_vulkan(),
            "-G" | "-G100" => options.environment = Some(Environment::OpenGl),
            "--client" => match arguments.value(flag)?.as_str() {
                "vulkan100" => self.choose_vulkan(),
                "opengl100" => options.environment = Some(Environment::OpenGl),
                other => return Err(format!("`{other}` is not a client: use vulkan100 or opengl100")),
            },
            "--target-env" => {
                let name = arguments.value(flag)?;
                match name.strip_prefix("spirv") {
                    Some(version) => options.spirv_version = Some(parse(version)?),
                    None => options.environment = Some(parse(&name)?),
                }
            }
            "-H" => {
                self.lists = true;
                options.environment.get_or_insert(Environment::Vulkan1_0);
            }
            "--spirv-dis" => self.lists = true,
            "-o" => self.output = Some(arguments.value(flag)?),
            "-x" => self.writes_numbers = true,
            "--vn" | "--variable-name" => self.variable = Some(identifier(arguments.value(flag)?)?),
            "--depfile" => self.depfile = Some(arguments.value(flag)?),
            "-E" => self.only_preprocesses = true,
            "-l" => options.link = true,
            "-i" => options.tree = true,
            "-S" => options.stage = Some(parse(&arguments.value(flag)?)?),
            "--stdin" => self.reads_stdin = true,
            "-d" => options.default_to_es = false,
            "--glsl-version" => options.forced_version = Some(parse(&arguments.value(flag)?)?),
            "--d" | "--define-macro" => options.prelude.push(define(&arguments.value(flag)?)),
            "--u" | "--undef-macro" => options.prelude.push(Prelude::Undefine(arguments.value(flag)?)),
            "--p" | "--preamble-text" => options.prelude.push(Prelude::Text(arguments.value(flag)?)),
            "-e" | "--entry-point" => options.exported_entry = Some(arguments.value(flag)?),
            "--sep" | "--source-entrypoint" => options.entry = Some(arguments.value(flag)?),
            // Beside -gV or -gVS, -g adds nothing.
            "-g" if matches!(options.debug_info, DebugInfo::WithoutSource | DebugInfo::Full) => {}
            "-g" => options.debug_info = DebugInfo::Lines,
            _ if let Some(pair) = flag.strip_prefix("-fdebug-prefix-map=") => {
                options.prefix_map.push(crate::recipe::prefix_pair(pair)?)
            }
            "-g0" => options.debug_info = DebugInfo::None,
            "-gV" => options.debug_info = DebugInfo::WithoutSource,
            "-gVS" => options.debug_info = DebugInfo::Full,
            "-O" => options.optimization = Optimization::Speed,
            "-Os" => options.optimization = Optimization::Size,
            "-Od" => options.optimization = Optimization::None,
            "--invert-y" | "--iy" => options.invert_y = true,
            "--nan-clamp" => options.nan_clamp = true,
            "-R" => options.relaxed_vulkan = true,
            "--aml" | "--auto-map-locations" => options.automatic_locations = true,
            "--amb" | "--auto-map-binding" | "--auto-map-bindings" => options.automatic_bindings = true,
            // Only HLSL has UAVs.
            "--suavb" | "--shift-uav-binding" | "--shift-uav-bindings" => {
                arguments.binding_shifts(flag, ResourceKind::StorageBuffer)?;
            }
            "--quiet" => self.is_quiet = true,
            "-s" => self.hides_messages = true,
            "-w" | "--suppress-warnings" => self.hides_warnings = true,
            "--error-column" => self.shows_columns = true,
            "--absolute-path" => self.shows_absolute_paths = true,
            // Every error is reported anyway, and the rest concern how glslang runs rather than what it writes.
            "-C" | "-t" | "-m" | "--enhanced-msgs" => {}
            "--spirv-val" => options.verify = true,
            "-c" => self.answer = Some(chiaro::Limits::default().to_string()),
            "-h" | "--help" => self.answer = Some(HELP.into()),
            "-dumpversion" | "-dumpfullversion" => self.answer = Some(format!("{PEER_VERSION}\n")),
            "-v" | "--version" => self.answer = Some(version()),
            _ => return self.patterned_flag(flag, arguments),
        }
        Ok(())
    }

    fn patterned_flag(&mut self, flag: &str, arguments: &mut Arguments) -> Result {
        let is_unsupported = UNSUPPORTED.split(' ').any(|name| name == flag);
        if is_unsupported || ["--hlsl-", "--reflect-", "-u"].iter().any(|start| flag.starts_with(start)) {
            return unsupported(flag);
        }
        let options = &mut self.options;
        match (flag.get(..2), shifted_kind(flag)) {
            (_, Some(kind)) => options.binding_shifts.extend(arguments.binding_shifts(flag, kind)?),
            (Some("-D"), _) => options.prelude.push(define(&flag[2..])),
            (Some("-U"), _) => options.prelude.push(Prelude::Undefine(arguments.joined_value(flag, 2)?)),
            (Some("-P"), _) => options.prelude.push(Prelude::Text(arguments.joined_value(flag, 2)?)),
            (Some("-I"), _) => self.folders.push(arguments.joined_value(flag, 2)?),
            _ => return Err(format!("{flag}: unrecognized command-line option (use -h for usage)")),
        }
        Ok(())
    }

    /// Keeps the version that an earlier `--target-env` chose.
    fn choose_vulkan(&mut self) {
        let chosen = self.options.environment.filter(|&environment| environment != Environment::OpenGl);
        self.options.environment = chosen.or(Some(Environment::Vulkan1_0));
    }

    fn conflict(&self) -> Option<&'static str> {
        let options = &self.options;
        let has_debug_info = !matches!(options.debug_info, DebugInfo::None | DebugInfo::Names);
        let wants_module = self.output.is_some() || has_debug_info || options.spirv_version.is_some();
        let conflicts = [
            (self.inputs.is_empty() && !self.reads_stdin, "no input file (use -h for usage)"),
            (self.reads_stdin && options.stage.is_none(), "--stdin needs a stage: add -S"),
            (self.reads_stdin && !self.inputs.is_empty(), "--stdin cannot be used with input files"),
            (self.only_preprocesses && options.link, "-E cannot be used with -l, -V or -G"),
            (wants_module && options.environment.is_none(), "no binary generation requested: add -V or -G"),
        ];
        conflicts.into_iter().find_map(|(holds, message)| holds.then_some(message))
    }

    fn sources(&self) -> Result<Vec<(Source, Stage)>> {
        if let (true, Some(stage)) = (self.reads_stdin, self.options.stage) {
            let source = Source::from_reader("stdin", std::io::stdin());
            return Ok(vec![(source.map_err(|error| format!("cannot read standard input: {error}"))?, stage)]);
        }
        let read = |path: &String| {
            let (source, stage) = (files::read_glsl(path)?, self.options.stage.or_else(|| Stage::from_path(path)));
            Ok((source, stage.ok_or_else(|| format!("the name `{path}` gives no stage: add -S"))?))
        };
        self.inputs.iter().map(read).collect()
    }

    fn run(&self) -> Result<u8> {
        if let Some(answer) = &self.answer {
            return files::print(answer).map(|()| 0);
        }
        let sources = self.sources()?;
        let units: Vec<Unit> = batch::units(&sources, self.options.link, |&(_, stage)| Some(stage))
            .into_iter()
            .map(|unit| Unit {
                stage: unit[0].1,
                sources: unit.into_iter().map(|(source, _)| source.clone()).collect(),
            })
            .collect();
        if self.only_preprocesses {
            let first_only = |sources: &[Source], options: &Options, includer: &mut dyn chiaro::Includer| {
                chiaro::preprocess(&sources[0], options, includer)
            };
            let (status, outcomes) = self.process(&units, first_only)?;
            files::print(outcomes.into_iter().filter_map(|outcome| outcome.output).collect::<String>())?;
            return Ok(status);
        }
        if self.options.environment.is_none() {
            let status = self.process(&units, chiaro::check)?.0;
            return if status == 0 { self.match_stages(&units) } else { Ok(status) };
        }
        if self.output.is_some() && units.len() > 1 {
            return Err("-o names one file, but each stage makes a module of its own".into());
        }
        let (status, outcomes) = self.process(&units, chiaro::compile)?;
        let status = if status == 0 { self.match_stages(&units)? } else { status };
        match status {
            0 => self.write_modules(&units, &outcomes)?,
            _ => files::print("SPIR-V is not generated for failed compile or link\n")?,
        }
        Ok(status)
    }

    /// Checks the interfaces between stages that are sound by themselves.
    fn match_stages(&self, units: &[Unit]) -> Result<u8> {
        if !self.options.link || units.len() < 2 {
            return Ok(0);
        }
        let sources: Vec<_> = units.iter().flat_map(|unit| unit.sources.clone()).collect();
        let outcome =
            chiaro::check(&sources, &self.options, &mut FileIncluder::new(&self.folders).searching_outer_files());
        for error in outcome.diagnostics.iter().filter(|one| one.severity == Severity::Error && !self.hides_messages) {
            files::complain(&format!("ERROR: Linking: {}\n{}", error.message, details(error)));
        }
        Ok(if outcome.output.is_some() { 0 } else { LINK_FAILED })
    }

    /// Runs `step` on each unit and reports. Returns the exit status too.
    fn process<T: Send>(
        &self,
        units: &[Unit],
        step: fn(&[Source], &Options, &mut dyn chiaro::Includer) -> Outcome<T>,
    ) -> Result<(u8, Vec<Outcome<T>>)> {
        let includer = FileIncluder::new(&self.folders).searching_outer_files();
        let outcomes = batch::map(units, |unit| {
            let mut options = self.options.clone();
            options.stage = Some(unit.stage);
            step(&unit.sources, &options, &mut includer.clone())
        });
        for (unit, outcome) in units.iter().zip(&outcomes).filter(|_| !self.hides_messages) {
            let report = self.report(unit, &outcome.diagnostics) + &outcome.tree;
            if self.options.link || self.only_preprocesses {
                files::complain(&report);
            } else {
                files::print(report)?;
            }
        }

        let errors =
            outcomes.iter().flat_map(|outcome| &outcome.diagnostics).filter(|one| one.severity == Severity::Error);
        let status = errors
            .map(|error| if error.location.is_none() && self.options.link { LINK_FAILED } else { COMPILE_FAILED });
        Ok((status.min().unwrap_or(0), outcomes))
    }

    fn report(&self, unit: &Unit, diagnostics: &[Diagnostic]) -> String {
        let (mut text, mut errors) = (String::new(), 0);
        for diagnostic in diagnostics.iter().filter(|one| one.severity == Severity::Error || !self.hides_warnings) {
            let place = match &diagnostic.location {
                Some(location) => self.place(unit, location),
                None if self.options.link => format!("Linking {} stage: ", unit.stage),
                None => String::new(),
            };
            let severity = diagnostic.severity.to_string().to_uppercase();
            text += &format!("{severity}: {place}{}\n{}", diagnostic.message, details(diagnostic));
            errors += usize::from(diagnostic.severity == Severity::Error);
        }
        if errors > 0 {
            text += &format!("ERROR: {errors} compilation errors.  No code generated.\n\n");
        }
        if self.is_quiet || self.only_preprocesses || self.options.tree || !self.options.link && text.is_empty() {
            return text;
        }
        unit.sources.iter().map(|source| format!("{}\n", source.name())).collect::<String>() + &text
    }

    /// When it only checks, glslang calls an input file by its source string number.
    fn place(&self, unit: &Unit, location: &Location) -> String {
        let is_input = matches!(&unit.sources[..], [only] if only.name() == location.file);
        let names_inputs = self.options.environment.is_some() || self.only_preprocesses;
        let file = match std::path::absolute(&location.file) {
            Ok(path) if self.shows_absolute_paths => path.display().to_string(),
            _ if location.string_number != 0 && location.file == location.source.name()
                || is_input && !names_inputs =>
            {
                location.string_number.to_string()
            }
            _ => location.file.clone(),
        };
        let column = if self.shows_columns { format!("{}:", location.column) } else { String::new() };
        format!("{file}:{}:{column} ", location.line)
    }

    fn write_modules(&self, units: &[Unit], outcomes: &[Outcome<Vec<u32>>]) -> Result {
        let mut rules = String::new();
        for (unit, outcome) in units.iter().zip(outcomes) {
            let words = outcome.output.as_deref().unwrap_or_default();
            let path = self.output.clone().unwrap_or_else(|| format!("{}.spv", unit.stage.suffix()));
            let numbers = || formats::numbers(words, 8, "\t");
            let head = concat!("\t// chiaro ", env!("CARGO_PKG_VERSION"));
            let contents = match &self.variable {
                Some(name) => {
                    format!("{head}\n\t #pragma once\nconst uint32_t {name}[] = {{\n{}\n}};\n", numbers()).into()
                }
                None if self.writes_numbers => format!("{head}\n{}\n", numbers()).into(),
                None => formats::binary(words),
            };
            files::write(&path, contents)?;
            if self.lists {
                files::print(formats::listing(words, Ids::Friendly)?)?;
            }
            let dependencies = &outcome.dependencies[usize::from(self.reads_stdin)..];
            rules += &formats::dependency_rule(&formats::escape_for_make(&path), dependencies);
        }
        self.depfile.as_ref().map_or(Ok(()), |depfile| files::write(depfile, rules))
    }
}

/// The sources that are compiled together.
struct Unit {
    stage: Stage,
    sources: Vec<Source>,
}

fn shifted_kind(flag: &str) -> Option<ResourceKind> {
    let long = flag.strip_prefix("--shift-").and_then(|rest| rest.trim_end_matches('s').strip_suffix("-binding"));
    Some(match long.unwrap_or(flag) {
        "sampler" | "--ssb" => ResourceKind::Sampler,
        "texture" | "--stb" => ResourceKind::Texture,
        "image" | "--sib" => ResourceKind::Image,
        "ubo" | "cbuffer" | "--sub" | "--scb" => ResourceKind::UniformBuffer,
        "ssbo" | "--sbb" => ResourceKind::StorageBuffer,
        _ => return None,
    })
}

/// `name` goes into a header as code, so it must be no more than a name.
fn identifier(name: String) -> Result<String> {
    let is_word = name.chars().all(|character| character.is_alphanumeric() || character == '_');
    match is_word && name.starts_with(|first: char| !first.is_numeric()) {
        true => Ok(name),
        false => Err(format!("the variable name `{name}` is not an identifier of C")),
    }
}

fn version() -> String {
    let ours = env!("CARGO_PKG_VERSION");
    format!(
        "Glslang Version: {PEER_VERSION}\n\
         ESSL Version: OpenGL ES GLSL 3.20 chiaro {ours}\n\
         GLSL Version: 4.60 chiaro {ours}\n\
         SPIR-V Version 0x00010600, Revision 1\n"
    )
}
