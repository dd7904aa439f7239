//! `chiaro dap`. A launch is turned into the command line of `chiaro debug`, so the two cannot disagree.

use std::io;
use std::sync::mpsc;

use chiaro_debugger::{Error, Launch, dap};
use clap::Parser;
use serde_json::Value;

use crate::Result;
use crate::commands::with_equals;
use crate::debug::Debug;

/// The keys of a launch that are flags of the same name.
const FLAGS: &[&str] = &["scene", "invocation", "pixel", "vertex", "entry", "stage"];

#[derive(Parser)]
#[command(name = "args", no_binary_name = true, disable_help_flag = true)]
struct CommandLine {
    #[command(flatten)]
    debug: Debug,
}

pub fn serve() -> bool {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| dap::read_message(&mut input)).try_for_each(|message| sender.send(message))
    });
    dap::serve(receiver, &mut io::stdout(), &|arguments, diagnostics| {
        launch(arguments, diagnostics).map_err(Error::Other)
    });
    true
}

/// A value, or each of a list.
fn words(value: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().filter(|value| !value.is_null() && *value != "").map(word).collect()
}

fn launch(arguments: &Value, diagnostics: &mut String) -> Result<Launch> {
    if let Some(folder) = arguments["cwd"].as_str().filter(|folder| !folder.is_empty()) {
        std::env::set_current_dir(folder).map_err(|error| format!("cannot work in `{folder}`: {error}"))?;
    }
    let programs = words(&arguments["program"]);
    if programs.is_empty()
        || programs.iter().chain(&words(&arguments["scene"])).any(|file| file == crate::files::STANDARD)
    {
        return Err("`program` must be the path of a shader, or a list of two, and `scene` that of a file".into());
    }
    let flag = |key: &&str| {
        Some(words(&arguments[key]))
            .filter(|parts| !parts.is_empty())
            .map(|parts| format!("--{key}={}", parts.join(",")))
    };
    let line = FLAGS.iter().filter_map(flag).chain(words(&arguments["args"])).chain(["--".into()]).chain(programs);
    let first_line = |error: clap::Error| {
        error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
    };
    let CommandLine { debug } =
        CommandLine::try_parse_from(line.map(|word| with_equals(word.into()))).map_err(first_line)?;
    let mut first_error = None;
    let launch = debug.launch(&mut |_, found| {
        diagnostics.extend(found.iter().map(|diagnostic| diagnostic.render(false) + "\n"));
        let error = found.iter().find(|diagnostic| diagnostic.severity == chiaro::Severity::Error);
        first_error = first_error.take().or(error.map(|error| error.message.clone()));
        Ok(())
    })?;
    launch.ok_or_else(|| format!("the shader does not compile: {}", first_error.unwrap_or_default()))
}
