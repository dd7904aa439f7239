//! What `chiaro check --explain` says is true.

use std::collections::HashSet;

use chiaro::{FileIncluder, Options, Source};

#[test]
fn codes_are_unique() {
    let mut seen = HashSet::new();
    let repeated: Vec<_> = chiaro::rules().map(|rule| rule.code).filter(|&code| !seen.insert(code)).collect();
    assert!(repeated.is_empty(), "{repeated:?}");
}

/// An example is a fragment shader. Some rules only hold of one that becomes SPIR-V.
#[test]
fn each_example_breaks_its_rule() {
    let mut unbroken = Vec::new();
    for rule in chiaro::rules() {
        let Some(example) = rule.example else { continue };
        let name = if rule.code.starts_with("hlsl-") { "example.hlsl" } else { "example.frag" };
        let (sources, options) = ([Source::new(name, example)], Options::default());
        let mut diagnostics = chiaro::check(&sources, &options, &mut FileIncluder::default()).diagnostics;
        diagnostics.extend(chiaro::compile(&sources, &options, &mut FileIncluder::default()).diagnostics);
        if diagnostics.iter().all(|diagnostic| diagnostic.code != rule.code) {
            unbroken.push(rule.code);
        }
    }
    assert!(unbroken.is_empty(), "{unbroken:?}");
}
