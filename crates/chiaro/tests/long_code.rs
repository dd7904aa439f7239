//! Long code compiles without recursion, and code past a limit of SPIR-V is refused at its line. A debug build also
//! verifies each module.

use chiaro::{DebugInfo, FileIncluder, Options, Outcome, Source};

/// `top` is on line 3 and `body` on line 5.
fn compile(top: &str, body: &str) -> Outcome<Vec<u32>> {
    let text = format!("#version 450\nshared float x;\n{top}\nvoid main() {{\n{body}\n}}");
    let run = move || {
        let mut options = Options::default();
        options.debug_info = DebugInfo::Full;
        chiaro::compile(&[Source::new("long.comp", text)], &options, &mut FileIncluder::default())
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap()
}

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[track_caller]
fn assert_compiles(top: &str, body: &str) {
    let outcome = compile(top, body);
    assert!(outcome.output.is_some(), "{}", outcome.diagnostics[0].message);
}

#[track_caller]
fn assert_refused(top: &str, body: &str, message: &str, line: u32) {
    let diagnostic = &compile(top, body).diagnostics[0];
    assert!(diagnostic.message.contains(message), "{}", diagnostic.message);
    assert_eq!(diagnostic.location.as_ref().unwrap().line, line);
}

#[test]
fn chains_of_operators_have_any_length() {
    for link in ["x + ", "x = ", "x, ", "x > 1.0 ? x : "] {
        assert_compiles("", &format!("x = {} x;", link.repeat(5000)));
    }
    assert_compiles("", &format!("bool all = {} true;", "x > 1.0 && ".repeat(5000)));
    assert_compiles("", &format!("x = vec2(x){}.x;", ".yx".repeat(5000)));
}

#[test]
fn a_chain_of_else_if_does_not_nest() {
    assert_compiles("", &format!("{} x = 0.0;", each(2000, |arm| format!("if (x < {arm}.5) x = 1.0; else "))));
}

#[test]
fn a_chain_of_calls_has_any_length() {
    let functions = each(3000, |number| format!("void f{}() {{ f{number}(); }} ", number + 1));
    assert_compiles(&format!("void f0() {{}} {functions}"), "f3000();");
}

#[test]
fn too_many_cases_are_refused() {
    let cases = |count| format!("switch (int(x)) {{ {} x = 1.0; }}", each(count, |case| format!("case {case}: ")));
    assert_compiles("", &cases(16_383));
    assert_refused("", &cases(16_384), "16383 cases", 5);
}

#[test]
fn too_many_parameters_are_refused() {
    let function = format!("void f({}int last) {{}}", "int, ".repeat(255));
    assert_refused(&function, &format!("f({}0);", "0, ".repeat(255)), "255 parameters", 3);
}

#[test]
fn a_constant_that_overflows_an_instruction_is_refused() {
    let table = format!("const int table[] = {{ {}0 }};", "1, ".repeat(65_532));
    assert_refused(&table, "x = table[int(x)];", "65535 words", 5);
}
