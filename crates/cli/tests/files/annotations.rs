//! `//~ error: TEXT` and `//~ warning: TEXT`, held against the short form of the diagnostics.

use std::sync::LazyLock;

use libtest_mimic::Failed;
use regex::Regex;

pub struct Message {
    /// `None` matches any place, and none.
    line: Option<usize>,
    pub is_error: bool,
    text: String,
}

pub fn parse(source: &str) -> Result<Vec<Message>, String> {
    static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\^*|\?) (error|warning): *(\S.*)").unwrap());
    let mut messages = Vec::new();
    for (line, number) in source.lines().zip(1usize..) {
        for annotation in line.split("//~").skip(1) {
            let found = ANNOTATION.captures(annotation).ok_or(format!("line {number}: malformed annotation"))?;
            let (_, [place, severity, text]) = found.extract();
            let line = (place != "?").then(|| number.saturating_sub(place.len()));
            messages.push(Message { line, is_error: severity == "error", text: text.trim().into() });
        }
    }
    Ok(messages)
}

/// Each diagnostic needs an annotation of its own, and each annotation a diagnostic.
pub fn compare(expected: &[Message], stderr: &str) -> Result<(), String> {
    static SHORT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[^:]*(?::(\d+):\d+)?: (error|warning)(\[.*)").unwrap());
    let mut missing: Vec<_> = expected.iter().collect();
    missing.sort_by_key(|message| message.line.is_none());
    let mut faults = String::new();
    for diagnostic in stderr.lines() {
        let matched = SHORT.captures(diagnostic).and_then(|found| {
            let line = found.get(1).and_then(|line| line.as_str().parse().ok());
            missing.iter().position(|message| {
                (message.line.is_none() || message.line == line)
                    && message.is_error == (&found[2] == "error")
                    && found[3].contains(&message.text)
            })
        });
        match matched {
            Some(index) => _ = missing.remove(index),
            None => faults += &format!("unexpected: {diagnostic}\n"),
        }
    }
    for Message { line, text, .. } in missing {
        faults += &format!("missing{}: {text}\n", line.map(|line| format!(" on line {line}")).unwrap_or_default());
    }
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

pub fn self_test() -> Result<(), Failed> {
    let expected = parse("x\n//~^ error: bad //~? warning: [odd]")?;
    let (error, warning) = ("a:1:2: error[c]: a bad x\n", "a: warning[odd]: w\n");
    compare(&expected, &format!("{error}{warning}"))?;
    for wrong in [String::new(), error.repeat(2), error.replace(":1:", ":2:"), error.replace("error", "warning")] {
        assert!(compare(&expected, &format!("{wrong}{warning}")).is_err(), "{wrong}");
    }
    Ok(())
}
