//! `chiaro dxc`: the flags, defaults, outputs, messages and exit statuses of DXC.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;

use chiaro::hlsl::{Binding, Layout, Register, RegisterShift};
use chiaro::spirv::Ids;
use chiaro::{DebugInfo, Diagnostic, FileIncluder, Language, Optimization, Options, Outcome, Prelude, Severity};

use super::arguments::{Arguments, parse};
use super::dxc_dxil::Direct3d;
use super::{details, unsupported};
use crate::{Result, files, formats};

const VERSION: &str = concat!("libdxcompiler.so: 1.8 (chiaro ", env!("CARGO_PKG_VERSION"), ")\n");

const HELP: &str = "Usage: chiaro dxc [-spirv] -T PROFILE [OPTION]... FILE

Takes DXC's command line. A flag may start with / for -, and @FILE holds more arguments.

  -T PROFILE, -E NAME, -HV VERSION, -enable-16bit-types, -Zpr, -Zpc, -Gis, -denorm MODE
  -D NAME[=VALUE], -I FOLDER, -P, -Fi FILE   macros and includes; preprocess only
  -Fo FILE, -Fc FILE, -Fh FILE, -Vn NAME     the module, its listing, a C header
  -M, -MD, -MF FILE                          dependencies for Make and Ninja
  -Od, -O0 to -O3                            no optimisation; optimisation
  -Zi, -Zs, -Qembed_debug, -Fd FILE          DXIL's debug information, in the container or in a PDB
  -Fre FILE, -Frs FILE, -Qstrip_{debug,reflect,rootsignature,priv}
  -validator-version VERSION, -pack-optimized, -all-resources-bound, -res-may-alias
  -printf-binding REGISTER SPACE, -printf-shader-id ID
  -Zi, -fspv-debug=vulkan[-with-source]      SPIR-V's lines; its full debug information
  -fdebug-prefix-map=OLD=NEW                 the start of paths in debug information
  -fspv-target-env=ENV, -fspv-extension=NAME, -fspv-entrypoint-name=NAME, -fspv-reflect
  -fspv-flatten-resource-arrays, -fspv-enable-maximal-reconvergence, -fspv-use-legacy-buffer-matrix-order
  -fvk-use-gl-layout, -fvk-use-dx-layout, -fvk-use-scalar-layout
  -fvk-{b,s,t,u}-shift AMOUNT SPACE, -fvk-auto-shift-bindings, -auto-binding-space SET
  -fvk-bind-register REGISTER SPACE BINDING SET, -fvk-bind-{globals,resource-heap,sampler-heap,counter-heap} BINDING SET
  -fvk-invert-y, -fvk-use-dx-position-w, -fvk-support-nonzero-base-{vertex,instance}, -fvk-stage-io-order=ORDER
  -WX, -no-warnings, -Wno-NAME, --version, --help
";

/// Flags that concern only how DXC runs, or that only permit what chiaro need not do.
const WITHOUT_EFFECT: &[&str] = &[
    "nologo",
    "Vd",
    "Ges",
    "Gfa",
    "Gfp",
    "Zss",
    "Zsb",
    "pack-prefix-stable",
    "ffinite-math-only",
    "fno-finite-math-only",
    "disable-payload-qualifiers",
    "enable-payload-qualifiers",
    "fspv-reduce-load-size",
    "fspv-fix-func-call-arguments",
    "Wall",
    "Wextra",
    "Wconversion",
    "fdiagnostics-show-option",
    "fno-diagnostics-show-option",
    "enable-lifetime-markers",
    "disable-lifetime-markers",
    "fnew-inlining-behavior",
    "Qsource_in_debug_module",
];

/// Those of the same kind that take a value.
const VALUES_WITHOUT_EFFECT: &[&str] = &["fspv-max-id", "opt-disable"];

/// DXC's names for warnings, and the codes of chiaro's that they silence.
const WARNINGS: [(&str, &str); 5] = [
    ("conversion", "hlsl-truncation"),
    ("ignored-attributes", "hlsl-ignored"),
    ("unknown-attributes", "hlsl-ignored"),
    ("vk-ignored-features", "hlsl-ignored"),
    ("return-type", "hlsl-function"),
];

/// The flags whose value may follow without a space.
const JOINED: &[&str] = &["HV", "Fre", "Frs", "Fd", "Fo", "Fc", "Fh", "Fi", "Vn", "MF", "T", "E", "D", "I"];

#[derive(Default)]
struct Invocation {
    options: Options,
    inputs: Vec<String>,
    folders: Vec<String>,
    is_spirv: bool,
    direct3d: Direct3d,
    module: Option<String>,
    listing: Option<String>,
    header: Option<String>,
    variable: Option<String>,
    preprocesses: bool,
    preprocessed: Option<String>,
    lists_dependencies: bool,
    writes_depfile: bool,
    depfile: Option<String>,
    strips_debug: bool,
    /// Needs the interface that optimisation would remove.
    preserves_interface: bool,
    denies_warnings: bool,
    hides_warnings: bool,
    hidden_codes: Vec<&'static str>,
    /// What to print instead of compiling.
    answer: Option<&'static str>,
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    match Invocation::parse(arguments).and_then(|invocation| invocation.run()) {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(message) => files::complain(&format!("dxc failed : error: {message}\n")),
    }
    ExitCode::FAILURE
}

pub(super) fn number(arguments: &mut Arguments, flag: &str) -> Result<u32> {
    let text = arguments.value(flag)?;
    text.parse().map_err(|_| format!("`{flag}` needs a number that is not negative, not `{text}`"))
}

fn binding(arguments: &mut Arguments, flag: &str) -> Result<Binding> {
    Ok(Binding { binding: number(arguments, flag)?, set: number(arguments, flag)? })
}

impl Invocation {
    fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut this, mut arguments) = (Self::default(), Arguments::new(arguments)?);
        this.direct3d.options.arguments = arguments.remaining();
        this.direct3d.options.arguments.retain(|argument| !argument.starts_with("-fdebug-prefix-map="));
        (this.options.language, this.options.optimization) = (Some(Language::Hlsl), Optimization::Speed);
        while let Some(argument) = arguments.next() {
            // An absolute path starts like a flag.
            let is_path = argument.starts_with('/')
                && (Path::new(&argument).exists()
                    || argument[1..].contains('/')
                        && !["/D", "/I", "/F"].iter().any(|flag| argument.starts_with(flag)));
            match argument.strip_prefix(['-', '/']).filter(|name| !name.is_empty() && !is_path) {
                Some(name) => this.flag(&argument, name, &mut arguments)?,
                None => this.inputs.push(argument),
            }
        }
        if this.is_spirv {
            this.direct3d.refuse_for_spirv()?;
            if this.preserves_interface {
                this.options.optimization = Optimization::None;
            }
            if this.strips_debug {
                this.options.debug_info = DebugInfo::None;
            }
        }
        Ok(this)
    }

    fn flag(&mut self, flag: &str, name: &str, arguments: &mut Arguments) -> Result {
        let (optimization, hlsl) = (&mut self.options.optimization, &mut self.options.hlsl);
        match name {
            "spirv" => self.is_spirv = true,
            "Od" | "O0" | "fcgl" => *optimization = Optimization::None,
            "O1" | "O2" | "O3" => *optimization = Optimization::Speed,
            "Zpr" | "Zpc" => hlsl.row_major = name == "Zpr",
            "Gis" => hlsl.strict_ieee = true,
            "denorm" => {
                hlsl.preserve_subnormals = match arguments.value(flag)?.as_str() {
                    "any" => None,
                    "preserve" => Some(true),
                    "ftz" => Some(false),
                    other => return Err(format!("`{flag}` takes any, preserve or ftz, not `{other}`")),
                }
            }
            "enable-16bit-types" => hlsl.enable_16_bit_types = true,
            "fspv-reflect" => hlsl.decorate_for_reflection = true,
            "fspv-flatten-resource-arrays" => hlsl.flatten_resource_arrays = true,
            "fspv-enable-maximal-reconvergence" => hlsl.maximal_reconvergence = true,
            "fspv-use-legacy-buffer-matrix-order" => hlsl.legacy_matrix_order = true,
            "fspv-preserve-bindings" | "fspv-preserve-interface" => self.preserves_interface = true,
            "fvk-use-gl-layout" => hlsl.layout = Layout::OpenGl,
            "fvk-use-dx-layout" => hlsl.layout = Layout::DirectX,
            "fvk-use-scalar-layout" => hlsl.layout = Layout::Scalar,
            "fvk-use-dx-position-w" => hlsl.invert_position_w = true,
            "fvk-support-nonzero-base-vertex" => hlsl.subtract_base_vertex = true,
            "fvk-support-nonzero-base-instance" => hlsl.subtract_base_instance = true,
            "fvk-auto-shift-bindings" => hlsl.shift_automatic_bindings = true,
            "auto-binding-space" => {
                hlsl.default_space = number(arguments, flag)?;
                self.direct3d.options.automatic_space = Some(hlsl.default_space);
            }
            "fvk-bind-globals" => hlsl.globals_binding = Some(binding(arguments, flag)?),
            "fvk-bind-resource-heap" => hlsl.resource_heap = Some(binding(arguments, flag)?),
            "fvk-bind-sampler-heap" => hlsl.sampler_heap = Some(binding(arguments, flag)?),
            "fvk-bind-counter-heap" => hlsl.counter_heap = Some(binding(arguments, flag)?),
            "fvk-bind-register" | "vkbr" => {
                let text = arguments.value(flag)?.to_ascii_lowercase();
                let slot = text
                    .chars()
                    .next()
                    .zip(text.strip_prefix(['b', 's', 't', 'u']).and_then(|digits| digits.parse().ok()));
                let (letter, slot) = slot.ok_or_else(|| format!("`{text}` is not a register"))?;
                hlsl.register_bindings.push((
                    Register { letter, number: slot, space: number(arguments, flag)? },
                    binding(arguments, flag)?,
                ));
            }
            "fvk-b-shift" | "fvk-s-shift" | "fvk-t-shift" | "fvk-u-shift" => {
                let amount = number(arguments, flag)?;
                let space = match arguments.value(flag)?.as_str() {
                    "all" => None,
                    text => Some(text.parse().map_err(|_| format!("`{flag}` needs a space or `all`, not `{text}`"))?),
                };
                hlsl.shifts.push(RegisterShift { letter: name.as_bytes()[4].into(), amount, space });
            }
            "fvk-invert-y" => self.options.invert_y = true,
            "Zi" | "Zs" => {
                self.direct3d.is_slim = name == "Zs";
                self.debug("line")?
            }
            "encoding" if arguments.value(flag)?.eq_ignore_ascii_case("utf8") => {}
            "Qstrip_debug" => self.strips_debug = true,
            "P" => self.preprocesses = true,
            "M" => self.lists_dependencies = true,
            "MD" => self.writes_depfile = true,
            "WX" | "Werror" => self.denies_warnings = true,
            "no-warnings" => self.hides_warnings = true,
            "help" | "-help" | "?" => self.answer = Some(HELP),
            "-version" => self.answer = Some(VERSION),
            _ if self.direct3d.flag(flag, name, arguments)? => {}
            _ if WITHOUT_EFFECT.contains(&name) => {}
            _ if VALUES_WITHOUT_EFFECT.contains(&name) => drop(arguments.value(flag)?),
            _ => return self.flag_with_value(flag, name, arguments),
        }
        Ok(())
    }

    fn flag_with_value(&mut self, flag: &str, name: &str, arguments: &mut Arguments) -> Result {
        if let Some(warning) = name.strip_prefix("Wno-") {
            self.hidden_codes.extend(WARNINGS.iter().filter(|row| row.0 == warning).map(|row| row.1));
            return Ok(());
        }
        let (name, value) = match JOINED.iter().find(|start| name.starts_with(**start)) {
            Some(&start) => (start, arguments.joined_value(flag, 1 + start.len())?),
            None => name.split_once('=').map(|(name, value)| (name, value.to_owned())).unwrap_or(("", String::new())),
        };
        match (name, value.as_str()) {
            ("T", _) => self.options.hlsl.profile = Some(parse(&value)?),
            ("fdebug-prefix-map", _) => self.options.prefix_map.push(crate::recipe::prefix_pair(&value)?),
            ("E", _) => self.options.entry = Some(value),
            ("HV", _) => self.options.hlsl.version = parse(&value)?,
            ("I", _) => self.folders.push(value),
            ("D", _) => {
                let (name, body) = value.split_once('=').unwrap_or((&value, "1"));
                self.options.prelude.push(Prelude::Define(name.into(), body.into()));
            }
            ("Fo", _) => self.module = Some(value),
            ("Fd", _) => self.direct3d.pdb = Some(value),
            ("Fre", _) => self.direct3d.reflection = Some(value),
            ("Frs", _) => self.direct3d.root_signature = Some(value),
            ("Fc", _) => self.listing = Some(value),
            ("Fh", _) => self.header = Some(value),
            ("Fi", _) => self.preprocessed = Some(value),
            ("Vn", _) => self.variable = Some(value),
            ("MF", _) => self.depfile = Some(value),
            ("fdiagnostics-format", "clang") | ("ferror-limit", _) => {}
            ("fspv-entrypoint-name", _) => self.options.exported_entry = Some(value),
            ("fspv-debug", _) => self.debug(&value)?,
            ("fspv-extension", _) if value == "KHR" || value.starts_with("SPV_") => {
                self.options.hlsl.extensions.push(value)
            }
            ("fspv-extension", _) => return Err(format!("`{value}` is not a SPIR-V extension")),
            ("fvk-stage-io-order", "alpha" | "decl") => self.options.hlsl.sort_locations = value == "alpha",
            ("fspv-target-env", _) => {
                let (environment, version) = match value.as_str() {
                    "vulkan1.1spirv1.4" => ("vulkan1.1", Some("1.4")),
                    "universal1.5" => ("vulkan1.2", None),
                    other => (other, None),
                };
                (self.options.environment, self.options.spirv_version) =
                    (Some(parse(environment)?), version.map(parse).transpose()?);
            }
            _ => return unsupported(flag),
        }
        Ok(())
    }

    /// Of several levels, the fullest wins.
    fn debug(&mut self, level: &str) -> Result {
        self.options.debug_info = match (level, self.options.debug_info) {
            ("vulkan-with-source" | "rich-with-source", _) | ("source", DebugInfo::WithoutSource) => DebugInfo::Full,
            ("vulkan" | "rich" | "file" | "source" | "line" | "tool", DebugInfo::Full) => DebugInfo::Full,
            ("vulkan" | "rich", _) | ("file" | "line" | "tool", DebugInfo::WithoutSource) => DebugInfo::WithoutSource,
            ("file" | "source" | "line" | "tool", _) => DebugInfo::Lines,
            _ => return Err(format!("`{level}` is not a kind of debug information")),
        };
        Ok(())
    }

    fn run(mut self) -> Result<bool> {
        if let Some(answer) = self.answer {
            return files::print(answer).map(|()| true);
        }
        // The older spelling is `-P OUTPUT INPUT`.
        if self.preprocesses && self.inputs.len() == 2 && self.preprocessed.is_none() {
            self.preprocessed = Some(self.inputs.remove(0));
        }
        let [input] = &self.inputs[..] else { return Err("exactly one input file is needed".into()) };
        let (source, mut includer) =
            (files::read_source(input)?, FileIncluder::new(&self.folders).searching_outer_files());
        if self.preprocesses || self.lists_dependencies {
            let Outcome { output, diagnostics, dependencies, .. } =
                if self.is_spirv { chiaro::preprocess } else { chiaro::dxil::preprocess }(
                    &source,
                    &self.options,
                    &mut includer,
                );
            let is_denied = self.report(&diagnostics);
            let Some(text) = output.filter(|_| !is_denied) else { return Ok(false) };
            if self.lists_dependencies {
                return files::print(self.rule(input, &dependencies)).map(|()| true);
            }
            let beside = Path::new(input).with_extension("i").display().to_string();
            return files::write(self.preprocessed.as_ref().unwrap_or(&beside), text).map(|()| true);
        }

        if self.options.hlsl.profile.is_none() {
            return Err("the target profile is missing: add `-T`".into());
        }
        let dependencies = if self.is_spirv {
            let Some((words, dependencies)) = self.accept(chiaro::compile(&[source], &self.options, &mut includer))
            else {
                return Ok(false);
            };
            self.write(&formats::binary(&words), || formats::listing(&words, Ids::Friendly))?;
            dependencies
        } else {
            let own = self.direct3d.options(&self.options, self.strips_debug)?;
            let Some((shader, dependencies)) =
                self.accept(chiaro::dxil::compile(&source, &self.options, &own, &mut includer))
            else {
                return Ok(false);
            };
            self.direct3d.write(&shader)?;
            self.write(&shader.container, || {
                chiaro::dxil::disassemble(&shader.container).map_err(|error| error.to_string())
            })?;
            dependencies
        };
        if self.writes_depfile || self.depfile.is_some() {
            let beside = Path::new(input).with_extension("d").display().to_string();
            files::write(self.depfile.as_ref().unwrap_or(&beside), self.rule(input, &dependencies))?;
        }
        Ok(true)
    }

    /// The output and the dependencies, unless a diagnostic counts as an error.
    fn accept<T>(&self, outcome: Outcome<T>) -> Option<(T, Vec<String>)> {
        let is_denied = self.report(&outcome.diagnostics);
        outcome.output.filter(|_| !is_denied).zip(Some(outcome.dependencies))
    }

    fn rule(&self, input: &str, dependencies: &[String]) -> String {
        formats::dependency_rule(&formats::escape_for_make(self.module.as_deref().unwrap_or(input)), dependencies)
    }

    /// Prints the diagnostics that are not silenced. True if any counts as an error.
    fn report(&self, diagnostics: &[Diagnostic]) -> bool {
        let is_shown = |one: &&Diagnostic| {
            one.severity == Severity::Error || !self.hides_warnings && !self.hidden_codes.contains(&one.code)
        };
        diagnostics.iter().filter(is_shown).fold(false, |has_error, diagnostic| {
            let severity = if self.denies_warnings { Severity::Error } else { diagnostic.severity };
            let place = diagnostic.location.as_ref().map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column));
            files::complain(&format!(
                "{}{severity}: {}\n{}",
                place.unwrap_or_default(),
                diagnostic.message,
                details(diagnostic)
            ));
            has_error || severity == Severity::Error
        })
    }

    /// Without any output file, the listing goes to standard output.
    fn write(&self, bytes: &[u8], listing: impl FnOnce() -> Result<String>) -> Result {
        if let Some(path) = &self.module {
            files::write(path, bytes)?;
        }
        if let Some(path) = &self.header {
            let name = self
                .variable
                .clone()
                .unwrap_or_else(|| format!("g_{}", self.options.entry.as_deref().unwrap_or("main")));
            let mut text = format!("const unsigned char {name}[] = {{");
            for (index, byte) in bytes.iter().enumerate() {
                _ = write!(text, "{}{byte:#04x},", if index % 12 == 0 { "\n  " } else { " " });
            }
            files::write(path, text + "\n};\n")?;
        }
        let to_terminal = (self.module.is_none() && self.header.is_none()).then_some(files::STANDARD);
        self.listing.as_deref().or(to_terminal).map_or(Ok(()), |path| files::write(path, listing()?))
    }
}
