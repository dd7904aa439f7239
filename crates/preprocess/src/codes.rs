//! The preprocessor's rules.

chiaro_base::codes! {
    UnterminatedComment = "unterminated-comment", "A comment that starts with `/*` must end with `*/` in the same file.",
        "#version 450\nvoid main() {}\n/* the end\n";
    UnterminatedString = "unterminated-string", "A string must end on the line where it starts.",
        "#version 450\n#define NAME \"light\nvoid main() {}\n";
    LineContinuation = "line-continuation",
        "A backslash at the end of a line joins it to the next, even in a `//` comment. It needs GLSL 4.20, ESSL 3.00 \
         or GL_ARB_shading_language_420pack.",
        "#version 330\n#define ONE \\\n    1\nvoid main() {}\n";
    UnknownDirective = "unknown-directive", "A line that starts with `#` must hold a known directive, or nothing.",
        "#version 450\n#defnie ONE 1\nvoid main() {}\n";
    MisplacedDirective = "misplaced-directive", "Only white space and comments may come before a directive's `#`.",
        "#version 450\nvoid main() {} #define ONE 1\n";
    MalformedDirective = "malformed-directive", "A directive must have the operands that it takes, and no more.",
        "#version 450\n#ifdef A B\n#endif\nvoid main() {}\n";
    ErrorDirective = "error-directive", "`#error` fails the compile with the author's own message.",
        "#version 450\n#error choose a quality level\nvoid main() {}\n";
    UnbalancedConditional = "unbalanced-conditional",
        "Each `#if`, `#ifdef` or `#ifndef` is followed, in the same file, by any `#elif`s, at most one `#else`, and an \
         `#endif`.",
        "#version 450\n#if 1\nvoid main() {}\n";
    DirectiveExpression = "directive-expression",
        "`#if`, `#elif` and `#line` compute with 32-bit integers, C's unary and binary operators, and `defined`. A \
         name that is no macro counts as 0, which ESSL forbids.",
        "#version 450\n#if 1.5 > 1\n#endif\nvoid main() {}\n";
    ReservedMacro = "reserved-macro",
        "`defined` and names that start with `GL_` cannot be defined or undefined. Names that hold `__` are reserved.",
        "#version 450\n#define GL_FAST 1\nvoid main() {}\n";
    MacroRedefined = "macro-redefined",
        "A macro may be defined again only with the same parameters, tokens and spacing. `#undef` it first.",
        "#version 450\n#define SIZE 1\n#define SIZE 2\nvoid main() {}\n";
    MacroArguments = "macro-arguments", "A macro takes one argument for each parameter, and then a `)`.",
        "#version 450\n#define ADD(a, b) a + b\nvoid main() { ADD(1); }\n";
    TokenPasting = "token-pasting",
        "`##` stands between two tokens, which together must spell one token. It needs GLSL 1.30, and is not in ESSL.",
        "#version 450\n#define JOIN(a, b) a ## b\nvoid main() { 1 JOIN(+, -) 2; }\n";
    Include = "include",
        "`#include` needs GL_GOOGLE_include_directive or GL_ARB_shading_language_include, and a file that can be read.",
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"absent.glsl\"\nvoid main() {}\n";
    PreprocessorLimit = "preprocessor-limit",
        "The size of a file, the depth and number of includes, the nesting of macro calls and the number of tokens \
         that macros make are limited.",
        "";
}
