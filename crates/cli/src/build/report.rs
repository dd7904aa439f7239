//! Says each thing once, however many permutations share it.

use std::collections::HashMap;

use chiaro::Diagnostic;

use super::manifest::Permutation;
use crate::Result;
use crate::messages::Format;

struct Finding {
    /// The first permutation that has it, and its place among that one's findings.
    first: (usize, usize),
    count: usize,
    /// `None` for a failure to read or write.
    diagnostic: Option<Diagnostic>,
}

/// By place and message.
#[derive(Default)]
pub struct Report(HashMap<(String, String), Finding>);

impl Report {
    pub fn add(&mut self, permutation: usize, file: &str, diagnostics: Vec<Diagnostic>, failure: Option<String>) {
        let key = |it: &Diagnostic| (it.location.as_ref().map_or(file.into(), ToString::to_string), it.message.clone());
        let findings = diagnostics.into_iter().map(|diagnostic| (key(&diagnostic), Some(diagnostic)));
        let mut seen = std::collections::HashSet::new();
        let findings = findings.chain(failure.map(|message| ((String::new(), message), None)));
        for (index, (key, diagnostic)) in findings.filter(|(key, _)| seen.insert(key.clone())).enumerate() {
            let finding = self.0.entry(key).or_insert(Finding { first: (usize::MAX, 0), count: 0, diagnostic: None });
            finding.count += 1;
            if permutation < finding.first.0 {
                (finding.first, finding.diagnostic) = ((permutation, index), diagnostic);
            }
        }
    }

    pub fn print(self, format: Format, permutations: &[&Permutation<'_>]) -> Result {
        let mut findings: Vec<_> = self.0.into_iter().collect();
        findings.sort_by_key(|(_, finding)| finding.first);
        for ((_, message), Finding { first, count, diagnostic }) in findings {
            let (permutation, others) = (permutations[first.0], count - 1);
            let others = if others > 0 { format!(" and {others} more") } else { String::new() };
            let message = format!("{message} (for `{}`{others})", permutation.outputs[0]);
            match diagnostic {
                Some(mut diagnostic) => {
                    diagnostic.message = message;
                    format.report(permutation.file, &[diagnostic])?;
                }
                None => format.report_failure(&message),
            }
        }
        Ok(())
    }
}
