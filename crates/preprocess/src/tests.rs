use std::sync::Arc;

use chiaro_base::{Session, Source, limits};

use crate::*;

/// A language with `#version N [es]`, in which every extension allows includes and names.
struct Language(Rules, Vec<Preceding>);

impl Dialect for Language {
    fn rules(&self) -> Rules {
        self.0
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        (name == "GL_ES" && self.0.es).then_some(1)
    }

    fn directive(&mut self, session: &mut Session, directive: Directive<'_>) {
        self.1.push(directive.preceded_by);
        match directive.kind {
            DirectiveKind::Version => {
                self.0.version = session.symbols[directive.tokens[0].symbol].parse().unwrap();
                self.0.es = directive.tokens.len() > 1;
                self.0.line_continuation = self.0.version >= 300;
            }
            DirectiveKind::Extension => (self.0.includes, self.0.line_names) = (true, true),
            DirectiveKind::Pragma => {}
        }
    }
}

struct Headers;

impl Includer for Headers {
    fn include(&mut self, request: IncludeRequest<'_>) -> Result<Arc<Source>, String> {
        let text = match request.path {
            "lib/plain.h" if request.system => "system",
            "lib/plain.h" => "plain",
            "once.h" => "#pragma once\nonce",
            "guard.h" => "// A guard.\n#ifndef G\n#define G\nguarded\n#endif\n",
            "leak.h" => "#ifndef L\n#define L\n#endif\nleak",
            "else.h" => "#ifndef E\n#define E\n#else\nagain\n#endif",
            "open.h" => "#if 1",
            "self.h" => "#include \"self.h\"\n#include \"self.h\"",
            _ => return Err("no such file".into()),
        };
        Ok(Arc::new(Source::new(request.path, text)))
    }
}

struct Run {
    session: Session,
    tokens: Vec<Token>,
    language: Language,
    aborted: bool,
}

fn language() -> Language {
    Language(Rules { version: 450, line_continuation: true, line_names_next: true, ..Rules::default() }, Vec::new())
}

fn run_with(text: &str, prelude: &[Prelude]) -> Run {
    let (mut session, mut language, mut headers) = (Session::default(), language(), Headers);
    let mut preprocessor = Preprocessor::new(&mut session, Arc::new(Source::new("main", text)), prelude, &mut headers);
    let next = || Some(preprocessor.next(&mut session, &mut language)).filter(|token| token.kind != TokenKind::End);
    let tokens = std::iter::from_fn(next).collect();
    assert_eq!(preprocessor.next(&mut session, &mut language).kind, TokenKind::End);
    Run { session, tokens, language, aborted: preprocessor.aborted() }
}

impl Run {
    /// The tokens, and then each diagnostic as `!code:line`.
    fn summary(&self) -> String {
        let Session { sources, symbols, diagnostics } = &self.session;
        let line = |position| sources.locate(position).map_or(0, |location| sources.presume(location).line);
        let faults =
            diagnostics.as_slice().iter().map(|fault| format!("!{}:{}", fault.rule.code, line(fault.span.start)));
        self.tokens.iter().map(|token| token.spelling(symbols).to_owned()).chain(faults).collect::<Vec<_>>().join(" ")
    }
}

#[track_caller]
fn check(text: &str, expected: &str) {
    for ending in ["\n", "\r\n", "\r"] {
        assert_eq!(run_with(&text.replace('\n', ending), &[]).summary(), expected, "with {ending:?}");
    }
}

#[test]
fn numbers_follow_glsl() {
    check(
        "0x1e+5 1.0e-3f .5 1.lf 5us 1.0.x 1e+x 0x1.8p-3 0x1.xx",
        "0x1e + 5 1.0e-3f .5 1.lf 5us 1.0 . x 1e + x 0x1.8p-3 0x1 . xx",
    );
}

#[test]
fn punctuators_are_as_long_as_they_can_be() {
    check("a+++b<<=c^^d\x0c$é\"x\\\"//\"", "a ++ + b <<= c ^^ d $ é \"x\\\"//\"");
}

#[test]
fn continuations_join_anything() {
    check("fo\\\no 1.\\\n\\\n5e\\\n-1 <\\\n<\\\n= /\\\n* c *\\\n/ \"a\\\nb\" x\\\n", "foo 1.5e-1 <<= \"ab\" x");
    check("#de\\\nfine F\\\n(a) a\nF(__LINE__)", "4");
    check("// a \\\nb\nc", "c !line-continuation:1");
    check("#version 110\n// a \\\nb \\\nc", "b c !line-continuation:2 !line-continuation:3");
    check(&format!("{0}\\\n{0}", "a".repeat(200)), &"a".repeat(400));
}

#[test]
fn unterminated_things_are_reported() {
    check("a /*/", "a !unterminated-comment:1");
    check("\"a\nb", "\"a\" b !unterminated-string:1");
    check("#define F(a) a\nF(1,\n", "!macro-arguments:2");
    check("\n#if 0\n", "!unbalanced-conditional:2");
}

#[test]
fn rescanning_stops_at_self_reference() {
    check("#define A B A\n#define B A b\nA", "A b A");
    check("#define F(a) a\n#define G F\nG(1) F(F)(2) F\n(F(3)) F", "1 F ( 2 ) 3 F");
    check("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g");
    check("#define F(a) a\n#define A F(A\nA)", "A");
}

#[test]
fn arguments_split_at_outer_commas() {
    check("#define F(a, b) b a\n#define N() n\nF((1, 2), ) N() N( )", "( 1 , 2 ) n n");
    check("#define F(a, b) a\nF(1)\nF(1, 2, 3)", "1 1 !macro-arguments:2 !macro-arguments:3");
    check("#define F(a) [a]\nF(\n#if F(0\n1\n#else\n2\n#endif\n)", "[ 1 ] !macro-arguments:3 !directive-expression:3");
}

#[test]
fn pasting_uses_arguments_as_written() {
    let head = "#define C(a, b) a ## b\n#define X(a, b) C(a, b)\n#define A 1\n#define AA ok\n";
    check(
        &format!("{head}C(A, A) X(A, A) C(, A) C(x y, z w) C(,) C(<<, =) C(image, 1D)"),
        "ok 11 1 x yz w <<= image1D",
    );
    check("#define T(a, b, c) x a ## b ## c\nT(,,1) T(1,,2)", "x 1 x 12");
    check(&format!("{head}C(+, -)"), "+ - !token-pasting:5");
    check("#define L ## a\n\nL", "a !token-pasting:3");
}

#[test]
fn stringising_keeps_one_space() {
    check("#version 300 es\n#define S(a) #a\n#define C a##b\nC", "ab !malformed-directive:2 !token-pasting:4");
    check("#define S(a) #a\n#define A 1\nS( A  +\"\\n\" ) S()", r#""A +\"\\n\"" """#);
}

#[test]
fn redefinitions_must_match() {
    check("#define A 1 + 2\n#define A  1 /**/ + 2\n#define A 1+2", "!macro-redefined:3");
    check("#define F(a) 1\n#define F(b) 1\n#undef F\n#define F 2\nF", "2 !macro-redefined:2");
    check("#define F(a, a)\n#define G(a,)\n#define H a\nH", "a !malformed-directive:1 !malformed-directive:2");
    check("#define GL_A\n#undef defined\n#define a__b", "!reserved-macro:1 !reserved-macro:2 !reserved-macro:3");
}

#[test]
fn conditions_compute_as_c_does() {
    for truth in [
        "1 + 2 * 3 == 7 && (1 + 2) * 3 == 9",
        "10 - 3 - 2 == 5 && -7 / 2 == -3 && -7 % 2 == -1",
        "(1 | 2 ^ 3 & 4) == 3 && 1 << 2 + 1 == 8 && ~0 == -1 && !!5 == 1 && - - 1 > 0",
        "010 == 8 && 0x1F == 31 && 0xffffffff < 0 && 1u",
        "1 || 1 / 0",
        "!(0 && 1 % 0) && !ABSENT",
        "defined __LINE__ && !defined(ABSENT) && __VERSION__ == 450",
    ] {
        check(&format!("#if {truth}\nyes\n#else\nno\n#endif"), "yes");
    }
    for broken in ["", "1 +", "(1", "1.0", "1 + 1 / 0", "!defined", "4294967296", "08"] {
        check(&format!("#if {broken}\n#endif"), "!directive-expression:1");
    }
    check("#version 300 es\n#if GL_ES || A\n#endif\n#if A\n#endif", "!directive-expression:4");
}

#[test]
fn inactive_text_hides_only_what_it_should() {
    check("#if 0\n/*\n#endif\n*/ ' \"/*\" a #endif\n#define S \\\n #else\n/**/ /**/ # else\nb\n#endif", "b");
    check("#if 0\n#if 1/0\n#bad\n#else\na\n#endif\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif", "b");
    check("#if 0\na /*\n*/ #else\nb\n#endif", "");
    check(
        "#if 1\n#else\n#elif 1\n#endif x\n#endif",
        "!unbalanced-conditional:3 !malformed-directive:4 !unbalanced-conditional:5",
    );
}

#[test]
fn other_directives() {
    check("#\n#foo\na # b\n#error don't \"x", "a !unknown-directive:2 !misplaced-directive:3 !error-directive:4");
    check("#line 2 * 10 3\n__LINE__ __FILE__\n#line 7\n\n__LINE__ __FILE__", "20 3 8 3");
    check("#extension\n__FILE__\n#line 1 \"a\\b\"\n__FILE__", r#""main" "a\\b""#);
}

#[test]
fn guards_spare_a_second_reading() {
    let twice = |name: &str| run_with(&format!("#extension\n#include \"{name}\"\n#include \"{name}\""), &[]);
    for (name, tokens, files) in
        [("once.h", "once", 2), ("guard.h", "guarded", 2), ("leak.h", "leak leak", 3), ("else.h", "again", 3)]
    {
        let run = twice(name);
        assert_eq!((run.summary().as_str(), run.session.sources.files().count()), (tokens, files));
    }
    check("#extension\n#include \"guard.h\"\n#undef G\n#include \"guard.h\"", "guarded guarded");
}

#[test]
fn includes() {
    check("#extension\n#include <lib/plain.h>\n#include \"lib\\plain.h\" // c\nend", "system plain end");
    check("#extension\n#include \"absent.h\"\nlost", "!include:2");
    check("#extension\n#include \"open.h\"\na", "a !unbalanced-conditional:1");
    check("#include \"once.h\"", "once !include:1");
}

#[test]
fn the_prelude_surrounds_the_version() {
    let define = |name: &str, value: &str| Prelude::Define { name: name.into(), value: value.into() };
    let prelude = [
        define("F(a)", "a \\"),
        define("B", "2"),
        Prelude::Undefine { name: "B".into() },
        Prelude::Text("__VERSION__".into()),
    ];
    let run = run_with(" #version 310 es\nF(1) B", &prelude);
    assert_eq!((run.summary().as_str(), &run.language.1[..]), ("310 1 \\ B", &[Preceding::Nothing][..]));
    assert_eq!(run_with("a", &prelude).summary(), "450 a");
    assert_eq!(run_with("// c\n#version 450\n#pragma", &[]).language.1, [Preceding::Blank, Preceding::Code]);
}

#[test]
fn spans_point_at_the_outermost_invocation() {
    let run = run_with("#define I 1\n#define F(a) I a\nF( x )", &[]);
    let sources = &run.session.sources;
    assert_eq!([0, 1].map(|index| sources.text(run.tokens[index].span)), ["F( x )", "x"]);
    let history = sources.macro_history(run.tokens[0].span).map(|step| {
        let location = sources.locate(step.position).unwrap();
        (&run.session.symbols[step.name], location.line, location.column)
    });
    assert_eq!(history.collect::<Vec<_>>(), [("I", 1, 11), ("F", 2, 14)]);
}

#[test]
fn limits_are_fatal() {
    let calls = |depth: usize| format!("#define F(a) a\n{}x{}", "F(".repeat(depth), ")".repeat(depth));
    check(&calls(limits::NESTING), "x");
    let doubled =
        |body: &str| format!("#define D(a) {body}\n#define E(a) D(a)\n{}x{}", "E(".repeat(40), ")".repeat(40));
    let brackets = format!("#if {}1", "(".repeat(limits::NESTING + 1));
    let wide = doubled(&"a ".repeat(300));
    for text in [&calls(100_000), &wide, &doubled("a ## a"), &brackets, "#extension\n#include \"self.h\""] {
        let run = run_with(text, &[]);
        assert!(run.aborted && run.session.diagnostics.as_slice().len() == 1, "{}", run.summary());
        assert!(run.summary().starts_with("!preprocessor-limit"));
    }
}

#[test]
fn printed_text_keeps_lines_and_token_boundaries() {
    let text =
        "#version 450\n#define N -\n#extension e : on\n\n  -N 1/**/2\n#include \"once.h\"\n#pragma p(1)\n#line 90 4\nz";
    let (mut session, mut headers) = (Session::default(), Headers);
    let mut preprocessor = Preprocessor::new(&mut session, Arc::new(Source::new("main", text)), &[], &mut headers);
    let expected = "#version 450\n\n#extension e : on\n\n  - - 1 2\n#line 2 \"once.h\"\nonce\n#line 7 \"main\"\n#pragma p(1)\n#line 90 4\nz\n";
    assert_eq!(print(&mut session, &mut preprocessor, &mut language()), expected);
}
