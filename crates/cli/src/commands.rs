//! chiaro's own commands. Exit status: 0 done, 1 the input is at fault, 2 the command line is.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use chiaro::spirv::{self, Ids};
use chiaro::{FileIncluder, Outcome};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser};

use crate::build::Build;
use crate::compile::Compile;
use crate::debug::Debug;
use crate::input::Input;
use crate::inspect::Inspect;
use crate::messages::Format;
use crate::printf::Printf;
use crate::run::Run;
use crate::{Result, batch, files, formats};

/// A debug-first shader compiler
#[derive(Parser)]
#[command(name = "chiaro", version, after_help = DROP_INS, defer = true)]
enum Command {
    /// Compile shaders or SPIR-V modules
    Compile(Compile),
    /// Compile what has changed of a project's shaders and their permutations
    Build(Build),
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
    /// Make links to this program under the names glslc, glslang, glslangValidator and dxc
    InstallLinks {
        /// A folder that comes early in PATH
        folder: PathBuf,
    },
    /// Print a shell's script of completions
    Completions { shell: clap_complete::Shell },
}

/// By command.
const EXAMPLES: &[(&str, &[&str])] = &[
    ("compile", &["lighting.frag -g -O -o lighting.spv", "blur.hlsl --stage comp --target msl"]),
    ("build", &["shaders/chiaro.toml", "--watch"]),
    ("check", &["--link sky.vert sky.frag"]),
    ("run", &["hello.comp"]),
    ("debug", &["hello.comp"]),
    ("dap", &[""]),
    ("printf", &["instrument in.spv -o out.spv", "decode buffer.bin --module out.spv"]),
    ("inspect", &["lighting.spv"]),
    ("dis", &["lighting.spv"]),
    ("asm", &["lighting.spvasm -o lighting.spv"]),
    ("install-links", &["~/.local/bin"]),
    ("completions", &["bash > ~/.local/share/bash-completion/completions/chiaro"]),
];

const DROP_INS: &str = "Drop-ins:
  dxc      Take the command line of dxc
  glslang  Take the command line of glslang or glslangValidator
  glslc    Take the command line of glslc";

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
    let matches =
        Command::command().mut_subcommands(with_examples).get_matches_from(arguments.into_iter().map(with_equals));
    let (format, outcome) = match Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()) {
        Command::InstallLinks { folder } => (Format::Human, crate::drop_in::install_links(&folder).map(|()| true)),
        Command::Completions { shell } => (Format::Human, print_completions(shell)),
        Command::Build(command) => (command.message_format, command.run()),
        Command::Compile(command) => (command.recipe.input.message_format, command.run()),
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

fn with_examples(command: clap::Command) -> clap::Command {
    let name = command.get_name();
    let examples = EXAMPLES.iter().filter(|row| row.0 == name).flat_map(|row| row.1);
    let lines: String = examples.map(|arguments| format!("\n  chiaro {name} {arguments}")).collect();
    command.after_help(format!("Examples:{lines}"))
}

fn print_completions(shell: clap_complete::Shell) -> Result<bool> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "chiaro", &mut script);
    files::print(script).map(|()| true)
}

/// Reports a failure that no diagnostic has.
pub fn succeeded(format: Format, outcome: Result<bool>) -> bool {
    outcome.inspect_err(|message| format.report_failure(message)).unwrap_or(false)
}

pub fn usage_error(message: String) -> ! {
    Command::command().error(ErrorKind::ValueValidation, message).exit()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in Command::command().get_subcommands() {
            let (name, examples) = EXAMPLES.iter().find(|row| row.0 == command.get_name()).unwrap();
            for example in *examples {
                let arguments = example.split_whitespace().take_while(|&word| word != ">");
                Command::try_parse_from(["chiaro", name].into_iter().chain(arguments)).unwrap();
            }
        }
    }
}
