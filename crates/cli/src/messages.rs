//! Diagnostics as chiaro's own commands print them.

use std::io::Write;

use chiaro::{Diagnostic, Location};
use serde_json::{Value, json};

use crate::{Result, files};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// With source lines, on standard error
    #[default]
    Human,
    /// One line each, on standard error
    Short,
    /// One object a line, on standard output
    Json,
}

impl Format {
    /// `input` stands in for the place of a diagnostic that has none.
    pub fn report(self, input: &str, diagnostics: &[Diagnostic]) -> Result {
        for diagnostic in diagnostics {
            let Diagnostic { severity, code, message, location, .. } = diagnostic;
            match self {
                Self::Human => {
                    let place = if location.is_none() { format!(" --> {input}\n") } else { String::new() };
                    // The stream drops the colour unless it leads to a terminal that wants it.
                    _ = writeln!(anstream::stderr(), "{}\n{place}", diagnostic.render(true));
                }
                Self::Short => {
                    let place = location.as_ref().map_or_else(|| input.to_owned(), Location::to_string);
                    files::complain(&format!("{place}: {severity}[{code}]: {message}\n"));
                }
                Self::Json => files::print(format!("{}\n", diagnostic_json(input, diagnostic)))?,
            }
        }
        Ok(())
    }

    /// Reports a failure that is no fault of a shader's text, such as a file that cannot be read.
    pub fn report_failure(self, message: &str) {
        let object = json!({
            "input": null,
            "severity": "error",
            "code": "io",
            "message": message,
            "location": null,
            "labels": [],
            "help": null,
        });
        if !matches!(self, Self::Json) || files::print(format!("{object}\n")).is_err() {
            files::complain(&format!("error: {message}\n"));
        }
    }
}

fn diagnostic_json(input: &str, diagnostic: &Diagnostic) -> Value {
    let labels = diagnostic.labels.iter();
    let labels = labels.map(|label| json!({ "message": label.message, "location": location_json(&label.location) }));
    json!({
        "input": input,
        "severity": diagnostic.severity.to_string(),
        "code": diagnostic.code,
        "message": diagnostic.message,
        "location": diagnostic.location.as_ref().map(location_json),
        "labels": labels.collect::<Vec<_>>(),
        "help": diagnostic.help,
    })
}

fn location_json(location: &Location) -> Value {
    json!({ "file": location.file, "line": location.line, "column": location.column, "length": location.range.len() })
}
