//! The rules that HLSL's diagnostics cite.

chiaro_base::codes! {
    Syntax = "hlsl-syntax", "The source must follow HLSL's grammar.", "float a = ;";
    Version = "hlsl-version", "A feature needs the language version, shader model or target that has it.", "float16_t a;";
    Literal = "hlsl-literal", "A number must be well formed, and fit 64 bits.", "static int a = 1q;";
    Undeclared = "hlsl-undeclared", "A name must be declared before it is used.", "static int a = b;";
    Redefined = "hlsl-redefined", "A name can be defined only once in a scope.", "static int a; static int a;";
    Type = "hlsl-type", "A type must be complete, and fit the place where it is used.", "static void a;";
    Conversion = "hlsl-conversion", "A value must be convertible to the type that is needed.", "static int3 a = int2(1, 2);";
    Truncation = "hlsl-truncation", "Dropping components should be asked for with a cast or a swizzle.", "";
    Operands = "hlsl-operands", "An operator needs operands of the types that it is defined for.", "static int a = 1.0 & 2;";
    Member = "hlsl-member", "A member, component or element must exist.", "static int a = int2(1, 2).z;";
    ReadOnly = "hlsl-read-only", "Only what is writable can be assigned to.", "int a; void f() { a = 1; }";
    Call = "hlsl-call", "A call must match exactly one function best.", "static float a = sin(1, 2);";
    Function = "hlsl-function", "A function that is called must have a body, and must not reach itself.", "";
    NotConstant = "hlsl-not-constant", "Some values must be known when the shader is compiled.", "int a; static int b[a];";
    Statement = "hlsl-statement", "A jump or label must stand in a construct that takes it.", "void f() { break; }";
    Template = "hlsl-template", "A template needs arguments that match its parameters.", "static vector<int, 2, 3> a;";
    Assertion = "hlsl-assertion", "The condition of a static assertion must hold.", "_Static_assert(false, \"no\");";
    Attribute = "hlsl-attribute", "An attribute needs the right arguments, and a declaration that it applies to.", "[[vk::push_constant]] int a;";
    Resource = "hlsl-resource", "A resource needs a binding, a layout and a format that Vulkan can express.", "";
    Stage = "hlsl-stage", "An entry point must have what its stage needs, and use only what its stage has.", "";
    Semantic = "hlsl-semantic", "Each input and output needs a semantic and a location that fit its stage.", "";
    PrintfFormat = "hlsl-printf-format", "Each conversion of a printf format takes one argument, of its type and width.", "";
    Ignored = "hlsl-ignored", "What has no effect on the output is probably a mistake.", "";
    Unsupported = "hlsl-unsupported", "A shader can only use the parts of HLSL that chiaro has.", "";
    Limit = "hlsl-limit", "A shader must stay within chiaro's limits on nesting and size.", "";
}
