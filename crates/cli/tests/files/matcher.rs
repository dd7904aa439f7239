//! A subset of LLVM's FileCheck that works on whole lines.

use std::collections::HashMap;
use std::sync::LazyLock;

use libtest_mimic::Failed;
use regex::{Regex, escape};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Later,
    Next,
    Not,
    AnyOrder,
}

pub struct Check<'a> {
    kind: Kind,
    pattern: &'a str,
    line: usize,
}

type Variables = HashMap<String, String>;

impl<'a> Check<'a> {
    /// `None` for a comment that is no check.
    pub fn new(directive: &str, pattern: &'a str, line: usize) -> Result<Option<Self>, String> {
        let kind = match directive {
            "check" => Kind::Later,
            "check-next" => Kind::Next,
            "check-not" => Kind::Not,
            "check-dag" => Kind::AnyOrder,
            _ if directive.to_lowercase().starts_with("check") && !directive.contains(' ') => {
                return Err(format!("line {line}: `{directive}` is not a directive"));
            }
            _ => return Ok(None),
        };
        if pattern.is_empty() {
            Err(format!("line {line}: the pattern is empty"))
        } else {
            Ok(Some(Self { kind, pattern, line }))
        }
    }

    fn fault(&self, what: &str) -> String {
        format!("line {}: {what}: {}", self.line, self.pattern)
    }

    fn regex(&self, variables: &Variables) -> Result<Regex, String> {
        static HOLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{\{(.*?\}*)\}\}|\[\[(\w+)(?::(.*?\]*))?\]\]").unwrap());
        let literal = |text: &str| text.split(' ').map(escape).collect::<Vec<_>>().join(r"\s+");
        let (mut source, mut end) = (String::new(), 0);
        for hole in HOLE.captures_iter(self.pattern) {
            source += &literal(&self.pattern[end..hole.get_match().start()]);
            end = hole.get_match().end();
            source += &match [1, 2, 3].map(|group| hole.get(group).map(|part| part.as_str())) {
                [_, Some(name), Some(regex)] => format!("(?<{name}>{regex})"),
                // `%1` must not match the start of `%12`.
                [_, Some(name), None] => {
                    escape(variables.get(name).ok_or_else(|| self.fault("a variable is not set"))?) + r"\b{end-half}"
                }
                [regex, ..] => format!("(?:{})", regex.unwrap_or_default()),
            };
        }
        Regex::new(&(source + &literal(&self.pattern[end..]))).map_err(|error| self.fault(&error.to_string()))
    }
}

pub fn check(checks: &[Check], output: &str) -> Result<(), String> {
    let lines: Vec<_> = output.lines().collect();
    let (mut variables, mut forbidden) = (Variables::new(), Vec::new());
    // The lines that the current group of `check-dag`s has matched, and where its search starts.
    let (mut group, mut start) = (Vec::new(), 0);
    let forbid = |forbidden: &[&Check], variables: &Variables, lines: &[&str]| {
        forbidden.iter().try_for_each(|check| {
            let regex = check.regex(variables)?;
            lines
                .iter()
                .find(|line| regex.is_match(line))
                .map_or(Ok(()), |line| Err(check.fault(&format!("`{line}` matches"))))
        })
    };
    for (index, check) in checks.iter().enumerate() {
        if check.kind == Kind::Not {
            forbidden.push(check);
            continue;
        }
        let regex = check.regex(&variables)?;
        let end = if check.kind == Kind::Next { lines.len().min(start + 1) } else { lines.len() };
        let found = (start..end).filter(|at| !group.contains(at)).find_map(|at| Some((at, regex.captures(lines[at])?)));
        let (at, captures) = found.ok_or_else(|| check.fault(&format!("no match from output line {}", start + 1)))?;
        let names = regex.capture_names().flatten();
        variables.extend(names.filter_map(|name| Some((name.to_owned(), captures.name(name)?.as_str().to_owned()))));
        group.push(at);
        if check.kind != Kind::AnyOrder || checks.get(index + 1).is_none_or(|next| next.kind != Kind::AnyOrder) {
            group.sort_unstable();
            forbid(&std::mem::take(&mut forbidden), &variables, &lines[start..group[0]])?;
            start = group[group.len() - 1] + 1;
            group.clear();
        }
    }
    forbid(&forbidden, &variables, &lines[start..])
}

pub fn self_test() -> Result<(), Failed> {
    let holds = |script: &str| {
        let parts = script.split(", ").map(|part| part.split_once(": ").unwrap());
        let checks: Vec<_> =
            parts.map(|(directive, pattern)| Check::new(directive, pattern, 1).unwrap().unwrap()).collect();
        check(&checks, "%1 = a\n%12 =  b.\nc %12\nd %1").is_ok()
    };
    for (script, expected) in [
        ("check: [[x:%[0-9]+]] = a, check-next: = b{{.$}}, check: d [[x]], check-not: a", true),
        ("check-dag: c, check-dag: a, check: d", true),
        ("check-dag: c, check-dag: a, check: b", false),
        ("check-dag: a, check-dag: a", false),
        ("check: [[x:%[0-9]+]] = a, check: c [[x]]", false),
        ("check: a, check-next: c", false),
        ("check: a, check-not: b, check: d", false),
        ("check: b, check-not: d", false),
        ("check: a.", false),
    ] {
        assert_eq!(holds(script), expected, "{script}");
    }
    Ok(())
}
