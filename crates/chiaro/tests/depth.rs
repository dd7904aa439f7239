//! The deepest legal nesting, and long chains, go through the whole pipeline on a small stack.

use chiaro::{DebugInfo, FileIncluder, Optimization, Options, Outcome, Source, dxil};
use chiaro_base::limits::{NESTING, TYPE_DEPTH};

/// 1 MiB is the promise. A debug build's frames are several times larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 8 << 20 } else { 1 << 20 };
/// The body of `main`, and the statement in it, may count as levels too.
const DEEPEST: usize = NESTING - 2;
const LONG: usize = 20_000;

fn compile(declarations: &str, body: &str) -> Outcome<Vec<u32>> {
    let text = format!(
        "#version 450\nlayout(binding = 0) buffer Data {{ int indices[4]; float data[]; }};\n{declarations}\n\
         void main() {{\nfloat x = data[0];\n{body}\ndata[0] = x;\n}}\n"
    );
    let mut options = Options::default();
    (options.debug_info, options.optimization) = (DebugInfo::Full, Optimization::Speed);
    let run = move || {
        let source = Source::new("deep.comp", text);
        let direct3d = dxil::compile(&source, &options, &dxil::Options::default(), &mut FileIncluder::default());
        let outcome = chiaro::compile(&[source], &options, &mut FileIncluder::default());
        assert_eq!(direct3d.output.is_some(), outcome.output.is_some(), "{:?}", direct3d.diagnostics);
        outcome
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).unwrap().join().unwrap()
}

#[track_caller]
fn accepts(declarations: &str, body: &str) {
    let outcome = compile(declarations, body);
    assert!(outcome.output.is_some(), "{}", outcome.diagnostics[0]);
}

/// `line`, `count` times, with `$i` counting from 0 and `$j` from 1.
fn each(count: usize, line: &str) -> String {
    (0..count).map(|index| line.replace("$i", &index.to_string()).replace("$j", &(index + 1).to_string())).collect()
}

/// The deepest nesting compiles, and a far deeper one is refused with the limit.
#[track_caller]
fn nests(statement: &str, before: &str, core: &str, after: &str) {
    let body = |depth: usize| statement.replace('@', &format!("{}{core}{}", before.repeat(depth), after.repeat(depth)));
    accepts("#define SAME(v) v", &body(DEEPEST));
    let refusal = compile("#define SAME(v) v", &body(LONG));
    assert!(refusal.output.is_none() && refusal.diagnostics[0].message.contains(&NESTING.to_string()));
}

#[test]
fn nested_expressions() {
    nests("x = @;", "(", "x", " * x + 1.0)");
    nests("x = @;", "x * (", "x", ")");
    nests("x = @;", "- ", "x", "");
    nests("x = @;", "abs(", "x", ")");
    nests("x = @;", "float(", "x", ")");
    nests("x = @;", "SAME(", "x", ")");
    nests("x = @;", "indices[", "0", "]");
}

#[test]
fn nested_statements() {
    nests("@", "{", "x += x;", "}");
    nests("@", "if (x > 0.0) ", "x += x;", "");
    nests("@", "while (x > 0.0) ", "x -= 1.0;", "");
    accepts("", &format!("{}{}", "if (x > 0.0) { x -= data[1];".repeat(DEEPEST), "}".repeat(DEEPEST)));
    accepts("", &format!("{}{}", "switch (int(x)) { default: x -= data[1];".repeat(DEEPEST), "}".repeat(DEEPEST)));
}

#[test]
fn nested_types() {
    let structs = format!("struct S0 {{ float a; }};\n{}", each(TYPE_DEPTH - 2, "struct S$j { S$i a; };\n"));
    let (last, path) = (format!("S{}", TYPE_DEPTH - 2), ".a".repeat(TYPE_DEPTH - 1));
    let block = format!("{structs}layout(binding = 1) buffer Deep {{ {last} stored; }};");
    accepts(&block, &format!("{last} s = stored; s{path} = x; if (s != stored) stored = s;"));
    accepts("", &format!("float a{}; a{1} = x; x = a{1};", "[1]".repeat(TYPE_DEPTH), "[0]".repeat(TYPE_DEPTH)));
}

#[test]
fn long_expressions() {
    accepts("", &format!("x = {}x;", each(LONG, "data[$i] + ")));
    accepts("", &format!("x = {}x;", each(LONG, "data[$i] = ")));
    accepts("", &format!("{}x++;", each(LONG, "x += data[$i], ")));
    accepts("", &format!("if ({}x > 0.0) x++;", each(LONG / 4, "data[$i] > x && ")));
    accepts("", &format!("x = vec2(x){}.x;", ".yx".repeat(LONG)));
    accepts(&format!("layout(constant_id = 0) const int K = 1; const int SUM = {}K;", "K + ".repeat(LONG)), "x = SUM;");
}

#[test]
fn long_statements_and_declarations() {
    accepts("", &format!("{}x++;", each(LONG / 4, "if (x < $i.5) x = data[$i];\nelse ")));
    accepts("", &format!("switch (int(x)) {{ {} }}", each(LONG / 4, "case $i: x += data[$i];\n")));
    let calls = each(LONG / 4, "float f$j(float v) { return f$i(v) + v; }\n");
    accepts(&format!("float f0(float v) {{ return v; }}\n{calls}"), &format!("x = f{}(x);", LONG / 4));
    accepts(&format!("#define M0 x\n{}", each(LONG, "#define M$j M$i\n")), &format!("x += M{LONG};"));
}
