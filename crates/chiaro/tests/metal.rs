//! Long and deep shaders become Metal on a small stack, in proportion and within Metal's limit on brackets.

use chiaro::{DebugInfo, FileIncluder, Optimization, Options, Outcome, Source, msl};
use chiaro_base::limits::{NESTING, TYPE_DEPTH};

/// 1 MiB is the promise. A debug build's frames are several times larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 8 << 20 } else { 1 << 20 };
/// A release build is held to the full sizes.
const LONG: usize = if cfg!(debug_assertions) { 2000 } else { 10_000 };
const MOST_BRACKETS: i32 = 256;
const DAMAGES: usize = if cfg!(debug_assertions) { 25 } else { 1000 };

fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

fn module(source: Source, optimization: Optimization) -> Vec<u32> {
    let mut options = Options::default();
    (options.debug_info, options.optimization) = (DebugInfo::Full, optimization);
    let outcome = chiaro::compile(&[source], &options, &mut FileIncluder::default());
    outcome.output.unwrap_or_else(|| panic!("{}", outcome.diagnostics[0]))
}

fn shader(declarations: &str, body: &str) -> String {
    format!(
        "#version 450\nlayout(binding = 0) buffer Data {{ float data[]; }};\n{declarations}\nvoid main() {{\nfloat x = data[0];\n{body}\ndata[0] = x;\n}}\n"
    )
}

fn translate(text: &str, optimization: Optimization) -> Outcome<msl::Shader> {
    on_small_stack(|| msl::translate(&module(Source::new("large.comp", text), optimization), &msl::Options::default()))
}

/// `line`, `count` times, with `$i` counting from 0 and `$j` from 1.
fn each(count: usize, line: &str) -> String {
    (0..count).map(|index| line.replace("$i", &index.to_string()).replace("$j", &(index + 1).to_string())).collect()
}

fn deepest_bracket(text: &str) -> i32 {
    let step = |depth: &mut i32, byte| {
        *depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        Some(*depth)
    };
    text.bytes().scan(0, step).max().unwrap_or(0)
}

/// The Metal is at most `growth` times as long as the source, optimised or not.
#[track_caller]
fn fits(growth: usize, declarations: &str, body: &str) {
    let source = shader(declarations, body);
    for optimization in [Optimization::None, Optimization::Speed] {
        let outcome = translate(&source, optimization);
        let text = outcome.output.unwrap_or_else(|| panic!("{}", outcome.diagnostics[0])).text;
        assert!(text.len() <= growth * source.len(), "{} bytes from {}", text.len(), source.len());
        assert!(deepest_bracket(&text) <= MOST_BRACKETS);
    }
}

#[test]
fn long_expressions() {
    fits(3, "", &format!("x = {}x;", each(LONG, "data[$i] + ")));
    fits(3, "", &format!("x = {}x{};", "(".repeat(NESTING - 2), " * x + 1.0)".repeat(NESTING - 2)));
    fits(4, "", &format!("x = {}x{};", "sin(".repeat(NESTING - 2), ")".repeat(NESTING - 2)));
    fits(16, "", &format!("x = {}x;", each(LONG / 10, "x < $i.5 ? data[$i] : ")));
    fits(3, "#define SCALED(v) (v * 1.5)", &each(LONG, "x += SCALED(x);\n"));
}

#[test]
fn long_statements() {
    fits(12, "", &format!("{}x++;", each(LONG / 10, "if (x < $i.5) x = data[$i];\nelse ")));
    fits(4, "", &format!("switch (int(x)) {{ {} }}", each(LONG / 2, "case $i: x = data[$i]; break;\n")));
    fits(3, "", &each(LONG, "float v$i = x * x; x += v$i;\n"));
}

#[test]
fn many_declarations() {
    fits(3, &each(LONG, "float f$i(float v) { return v * v + $i.5; }\n"), &each(LONG, "x = f$i(x);\n"));
    let chain = each(LONG / 10, "float f$j(float v) { return f$i(v) + v; }\n");
    fits(3, &format!("float f0(float v) {{ return v * v; }}\n{chain}"), &format!("x = f{}(x);", LONG / 10));
    let rows: String = (0..LONG / 100).map(|row| format!("{{{}}},\n", each(1000, &format!("{row}.$i1,")))).collect();
    fits(2, &format!("const float T[][1000] = {{{rows}}};"), "x = T[int(x)][int(data[1])];");
}

#[test]
fn deep_blocks() {
    fits(30, "", &format!("{}{}", "if (x > 0.0) { x -= data[1];\n".repeat(NESTING - 2), "}".repeat(NESTING - 2)));
    let loops = |depth| format!("{}{}", "while (x > 0.0) { x -= data[1];\n".repeat(depth), "}".repeat(depth));
    fits(30, "", &loops(200));
    let refusal = translate(&shader("", &loops(300)), Optimization::None);
    assert!(refusal.output.is_none() && refusal.diagnostics[0].message.contains("256 levels"));
}

#[test]
fn deep_types() {
    let structs = format!("struct S0 {{ vec3 a; }};\n{}", each(TYPE_DEPTH - 3, "struct S$j { S$i a; };\n"));
    let (last, path) = (format!("S{}", TYPE_DEPTH - 3), ".a".repeat(TYPE_DEPTH - 2));
    let block = format!("{structs}layout(binding = 1) buffer Deep {{ {last} stored[2]; }};");
    fits(60, &block, &format!("{last} s = stored[0]; s{path}.x = x; stored[1] = s;"));
}

/// Whatever the reader lets through, the back end writes or refuses.
#[test]
fn damaged_modules_never_panic() {
    let shaders = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../xtask/metal/shaders");
    let mut paths: Vec<_> = shaders.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let (mut state, mut written) = (1u64, 0);
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    for path in paths {
        let mut options = Options::default();
        options.environment = Some(chiaro::Environment::Vulkan1_3);
        let source = Source::new(path.to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let whole = match source.name().ends_with(".spvasm") {
            true => chiaro::spirv::assemble(&source).output.unwrap(),
            false => chiaro::compile(&[source], &options, &mut FileIncluder::default()).output.unwrap(),
        };
        for _ in 0..DAMAGES {
            let (mut words, at) = (whole.clone(), 5 + below(whole.len() - 5));
            words[at] =
                [words[at].wrapping_add(1), words[at].wrapping_sub(1), below(whole[3] as usize) as u32, 0, u32::MAX]
                    [below(5)];
            written += usize::from(msl::translate(&words, &msl::Options::default()).output.is_some());
        }
    }
    assert!(written > DAMAGES);
}
