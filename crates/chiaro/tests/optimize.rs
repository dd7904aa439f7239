//! The optimiser at its limits, and on SPIR-V input.

use chiaro::spirv::{self, Ids};
use chiaro::{DebugInfo, FileIncluder, Optimization, Options, Source};

fn compile(top: &str, body: &str, optimization: Optimization) -> Vec<u32> {
    let text = format!(
        "#version 450\n#extension GL_EXT_control_flow_attributes : require\nshared uint x;\n{top}\nvoid main() {{\n{body}\n}}"
    );
    let mut options = Options::default();
    (options.debug_info, options.optimization) = (DebugInfo::Full, optimization);
    let run = move || chiaro::compile(&[Source::new("long.comp", text)], &options, &mut FileIncluder::default());
    let outcome = std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
    outcome.output.unwrap_or_else(|| panic!("{}", outcome.diagnostics[0].message))
}

fn count(words: &[u32], text: &str) -> usize {
    spirv::disassemble(words, Ids::Raw).unwrap().matches(text).count()
}

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn calls_that_would_pass_the_limit_stay_calls() {
    let functions = each(70, |at| format!("void f{}() {{ f{at}(); f{at}(); }} ", at + 1));
    let words = compile(&format!("void f0() {{ x *= x; }} {functions}"), "f70();", Optimization::Speed);
    assert!(count(&words, "OpFunctionCall") > 0 && words.len() < 100_000);
}

#[test]
fn inlining_keeps_to_the_limit_on_nesting() {
    let functions = each(1500, |at| format!("void f{}() {{ if (x > {at}u) f{at}(); }} ", at + 1));
    let words = compile(&format!("void f0() {{ x = 0u; }} {functions}"), "f1500();", Optimization::Speed);
    assert!((1..4).contains(&count(&words, "OpFunctionCall")));
}

#[test]
fn a_loop_that_would_grow_too_long_keeps_its_hint() {
    let loops = each(3, |at| format!("[[unroll]] for (int i{at} = 0; i{at} < 1000; i{at}++) "));
    assert_eq!(count(&compile("", &format!("{loops} x *= x;"), Optimization::Speed), " Unroll"), 2);
}

#[test]
fn variables_stay_in_memory_rather_than_make_a_square_of_phis() {
    let [declare, assign, add] = ["uint v# = 0u;", "case #u: v# = 1u; break;", "x += v#;"]
        .map(|piece| each(600, |at| piece.replace('#', &at.to_string())));
    let words = compile("", &format!("{declare} switch (x) {{ {assign} }} {add}"), Optimization::Speed);
    assert!((100..300).contains(&count(&words, "OpPhi")));
}

#[test]
fn a_module_is_optimised_with_its_debug_information() {
    let plain = compile("uint twice(uint n) { return 2u * n; }", "x = twice(21u);", Optimization::None);
    let words = spirv::optimize(&plain, Optimization::Speed).output.unwrap();
    assert_eq!(["OpFunctionCall", "OpIMul", "DebugInlinedAt", " 42\n"].map(|text| count(&words, text)), [0, 0, 1, 1]);
}

#[test]
fn a_broken_module_is_refused_with_its_offset() {
    let mut words = compile("", "x = 1u;", Optimization::None);
    let store = words.iter().rposition(|&word| word == 3 << 16 | 62).unwrap();
    words[store + 2] = words[store + 1];
    let message = &spirv::optimize(&words, Optimization::Speed).diagnostics[0].message;
    assert!(message.starts_with(&format!("at byte {}: ", 4 * store)), "{message}");
}

#[test]
fn no_damaged_module_makes_a_pass_panic() {
    let top = "uint f(inout uvec2 v) { uint a[2]; for (;;) { a[1] = v.x++; switch (x) { case 1u: return a[1]; case 2u: continue; } if (x > 4u) break; } return x > 1u ? v.y : x; }";
    let plain = compile(
        top,
        "uvec2 v = uvec2(x); [[unroll]] for (int i = 0; i < 2; i++) x += v[i]; x = f(v);",
        Optimization::None,
    );
    let optimized = spirv::optimize(&plain, Optimization::Speed).output.unwrap();
    let (mut state, mut accepted) = (1u64, 0);
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    for mut words in [plain, optimized].into_iter().cycle().take(1500) {
        let [from, to] = [(); 2].map(|()| words.len() - 1 - below(words.len() / 2));
        words[to] = words[from];
        accepted += usize::from(spirv::optimize(&words, Optimization::Speed).output.is_some());
    }
    assert!(accepted > 100);
}
