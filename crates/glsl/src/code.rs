//! The rules of GLSL that diagnostics cite. Each example is a fragment shader unless a pragma says otherwise.

chiaro_base::codes! {
    Syntax = "syntax", "The text does not follow GLSL's grammar.", "#version 450\nvoid main() { int x = 1 }";
    Literal = "bad-literal", "A literal must be well formed and fit its type.", "#version 450\nint x = 0x1ffffffff;";
    Limit = "limit", "The shader is past one of chiaro's limits on size or nesting.", "#version 450\nconst float a[5000000] = {};";
    Version = "version", "`#version` comes first, and names a version and profile that have the shader's stage and target.", "#version 300\n";
    UnknownStage = "unknown-stage", "The stage comes from the file's name, an option, or `#pragma shader_stage`.", "";
    ExtensionDirective = "extension-directive", "`#extension` names a supported extension and one of four behaviours.", "#version 450\n#extension GL_EXT_absent : require";
    ExtensionUsed = "extension-used", "An extension that is set to `warn` gives a warning wherever it is used.", "#version 330\n#extension GL_ARB_gpu_shader_fp64 : warn\ndouble d = 1.0lf;";
    Pragma = "pragma", "A pragma that GLSL defines must be well formed.", "#version 450\n#pragma optimize";
    Unavailable = "unavailable", "The feature needs another version, profile, stage or target, or an `#extension`.", "#version 450\nint64_t big;";
    Unsupported = "unsupported", "The feature is legal, but chiaro cannot compile it.", "#version 450\nsubroutine void shade();";
    Reserved = "reserved-name", "Reserved words, and names that start with `gl_` or hold `__`, belong to the language.", "#version 450\nfloat gl_mine;";
    Undeclared = "undeclared-name", "A name must be declared before it is used.", "#version 450\nfloat x = missing;";
    Redeclared = "redeclared-name", "A name has one meaning in one scope.", "#version 450\nfloat x; int x;";
    TypeMismatch = "type-mismatch", "A value must have the type that its place calls for, or convert to it implicitly.", "#version 450\nint x = 1.5;";
    Operands = "bad-operands", "Each operator takes certain types and shapes.", "#version 450\nvec3 x = vec3(1) + vec2(1);";
    StorageOnly = "storage-only-type", "The 8- and 16-bit storage extensions allow only loads, stores and conversions.", "#version 450\n#extension GL_EXT_shader_16bit_storage : require\nvoid main() { float16_t h; }";
    NotConstant = "not-constant", "The place calls for a constant expression.", "#version 450\nint n = 2; float a[n];";
    ReadOnly = "read-only", "Only a variable that may be written, or a part of one, can be assigned to.", "#version 450\nconst int x = 1; void main() { x = 2; }";
    WriteOnly = "write-only", "What is `writeonly` cannot be read.", "#version 450\nlayout(binding = 0) writeonly buffer B { int x; }; void main() { int y = x; }";
    Index = "bad-index", "An index is a scalar integer within bounds, and for some arrays a constant.", "#version 450\nfloat x = vec2(0)[2];";
    Swizzle = "bad-swizzle", "A swizzle has up to four letters of one set, which name components that exist.", "#version 450\nfloat x = vec2(0).z;";
    Member = "unknown-member", "Only a struct or block has members, and only those that it declares.", "#version 450\nstruct S { int a; } s; void main() { s.b = 1; }";
    Constructor = "bad-constructor", "A constructor needs just enough arguments of fitting types.", "#version 450\nvec3 x = vec3(1, 2);";
    NoOverload = "no-overload", "A call must match one overload of a function better than all others.", "#version 450\nfloat x = sin(true);";
    Argument = "bad-argument", "Some parameters ask more of an argument than its type.", "#version 450\nvoid main() { int x; atomicAdd(x, 1); }";
    PrintfFormat = "printf-format", "Each conversion of a printf format takes one argument, of its type and width.", "";
    Array = "bad-array", "An array's size is a positive constant, known by the time it matters.", "#version 450\nfloat a[0];";
    Initializer = "bad-initializer", "Only some variables may have initialisers, and a constant must.", "#version 450\nconst int x;";
    Qualifier = "bad-qualifier", "Each qualifier belongs on certain declarations, once.", "#version 450\nvoid main() { uniform int x; }";
    Precision = "precision", "Precision belongs on floats, integers and opaque types, and in ESSL each needs one.", "#version 310 es\nfloat x;";
    Layout = "bad-layout", "Each layout qualifier belongs on certain declarations, and has a range.", "#version 450\nlayout(binding = 1) out vec4 color;";
    Overlap = "overlap", "Locations, offsets and constant ids may not be used twice.", "#version 450\nlayout(location = 0) out vec4 a; layout(location = 0) out vec4 b;";
    Interface = "bad-interface", "Inputs, outputs and uniforms are limited in their types and qualifiers.", "#version 450\nlayout(location = 0) in int id;";
    Opaque = "opaque-type", "Samplers, images and the like live in uniforms and parameters, and are not values.", "#version 450\nvoid main() { sampler2D s; }";
    Struct = "bad-struct", "A struct has members of complete types, without qualifiers other than precision.", "#version 450\nstruct S { flat int a; };";
    Block = "bad-block", "An interface block has one storage qualifier, which its members share.", "#version 450\nlayout(binding = 0) uniform U { in float x; };";
    BuiltinRedeclaration = "builtin-redeclaration", "Only some built-ins may be redeclared, in some ways, before their first use.", "#version 450\nin vec3 gl_FragCoord;";
    Function = "bad-function", "All declarations of a function agree, and one of them has the body.", "#version 450\nint f(); float f();";
    Recursion = "recursion", "No function may call itself, directly or through others.", "#version 450\nvoid f() { f(); } void main() { f(); }";
    Return = "bad-return", "A function returns a value exactly if its type is not `void`.", "#version 450\nvoid main() { return 1; }";
    Jump = "bad-jump", "`break` needs a loop or switch around it, and `continue` a loop.", "#version 450\nvoid main() { break; }";
    Switch = "bad-switch", "A switch selects on a scalar integer, among distinct constant labels.", "#version 450\nvoid main() { switch (1) { case 1: case 1: break; } }";
    LoopForm = "loop-form", "ESSL 1.00 lets an implementation limit loops and indices to simple forms (appendix A).", "";
    Attribute = "attribute", "An attribute belongs on certain statements, with certain arguments.", "#version 450\n#extension GL_EXT_control_flow_attributes : require\nvoid main() { [[unroll]] if (true) {} }";
    Link = "link", "The files of a stage together hold an entry point, the stage's layouts, and matching globals.", "";
}
