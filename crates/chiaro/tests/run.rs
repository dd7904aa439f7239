//! The interpreter, scenes and printf, through the library.

use chiaro::run::{self, Report, Scene};
use chiaro::{DebugInfo, Environment, FileIncluder, Optimization, Options, Source, printf};

const HEADER: &str = "#version 460
#extension GL_EXT_debug_printf : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
";

fn compile_with(name: &str, text: &str, optimization: Optimization) -> Vec<u32> {
    let mut options = Options::default();
    (options.debug_info, options.environment) = (DebugInfo::Full, Some(Environment::Vulkan1_3));
    options.optimization = optimization;
    let outcome =
        chiaro::compile(&[Source::new(name, format!("{HEADER}{text}"))], &options, &mut FileIncluder::default());
    outcome.output.unwrap_or_else(|| panic!("{}", outcome.diagnostics[0]))
}

fn compile(name: &str, text: &str) -> Vec<u32> {
    compile_with(name, text, Optimization::None)
}

fn run_with(modules: &[&[u32]], scene: &str, options: &run::Options<'_>) -> Report {
    run::run(modules, &Scene::from_toml(scene).unwrap(), options).unwrap()
}

/// The scene's expectations hold, optimised and not, and nothing is undefined.
#[track_caller]
fn check(sources: &[(&str, &str)], scene: &str) {
    assert!(scene.contains("expect"));
    for optimization in [Optimization::None, Optimization::Speed] {
        let modules: Vec<_> = sources.iter().map(|(name, text)| compile_with(name, text, optimization)).collect();
        let report = run_with(&modules.iter().map(Vec::as_slice).collect::<Vec<_>>(), scene, &Default::default());
        assert_eq!((report.unmet_expectations, report.faults, report.stopped), (vec![], vec![], None));
    }
}

/// Eight invocations, with `i` as their number and `o` as their output. The body starts on line 14.
fn kernel(declarations: &str, body: &str) -> String {
    format!(
        "layout(local_size_x = 8) in; layout(binding = 0) buffer Out {{ int o[]; }}; {declarations}
        void main() {{ int i = int(gl_GlobalInvocationID.x);\n{body} }}"
    )
}

#[track_caller]
fn computes(declarations: &str, body: &str, expected: [i32; 8]) {
    check(&[("a.comp", &kernel(declarations, body))], &format!("expect.o = {expected:?}"));
}

/// The code, the line and the message of each.
fn faults(declarations: &str, body: &str) -> Vec<String> {
    let mut options = run::Options::default();
    (options.find_nan, options.subgroup_size) = (true, 4);
    let report = run_with(&[&compile("a.comp", &kernel(declarations, body))], "buffers.o.count = 8", &options);
    report
        .faults
        .into_iter()
        .map(|fault| format!("{} {}: {}", fault.code, fault.place.unwrap().line, fault.message))
        .collect()
}

#[test]
fn lanes_meet_again_after_each_construct() {
    computes(
        "",
        "if (i < 3) o[i] = subgroupAdd(1); else o[i] = subgroupAdd(10); o[i] += 100 * subgroupAdd(1);",
        [803, 803, 803, 850, 850, 850, 850, 850],
    );
    let leaving = "for (int n = 0; ; n++) { if (n == i / 3) { o[i] = subgroupAdd(1); break; } if (i % 2 == 0) continue; } o[i] += 10 * subgroupAdd(1);";
    computes("", leaving, [83, 83, 83, 83, 83, 83, 82, 82]);
    let early = "int f(int i) { if (i > 5) return 0; return subgroupAdd(1); }";
    computes(
        early,
        "int a = f(i); switch (i % 4) { case 0: a += 10; case 1: a += 20; break; default: return; } o[i] = a + 100 * subgroupAdd(1);",
        [436, 426, 0, 0, 436, 426, 0, 0],
    );
}

#[test]
fn values_survive_the_turns_that_their_lane_sits_out() {
    computes(
        "",
        "int a = 0, b = 1; for (int n = 0; n < i; n++) { int c = a; a = b; b = c + b; } o[i] = a;",
        [0, 1, 1, 2, 3, 5, 8, 13],
    );
}

#[test]
fn subgroup_operations_follow_their_definitions() {
    computes(
        "",
        "o[i] = subgroupExclusiveAdd(i) + 100 * subgroupClusteredMax(i, 4);",
        [300, 300, 301, 303, 706, 710, 715, 721],
    );
    computes(
        "",
        "o[i] = subgroupShuffleXor(i, 5) + 10 * int(subgroupBallotInclusiveBitCount(subgroupBallot(i % 2 == 1)));",
        [5, 14, 17, 26, 21, 30, 33, 42],
    );
    let module = compile("a.comp", "layout(local_size_x = 70) in; layout(binding = 0) buffer Out { uint o[2]; };
        void main() { uint n = subgroupBallotBitCount(subgroupBallot(true) & gl_SubgroupGeMask); if (subgroupElect()) o[min(gl_SubgroupID, 1)] = n; }");
    let mut options = run::Options::default();
    options.subgroup_size = 64;
    assert_eq!(run_with(&[&module], "", &options).listing, "o: uint[2] = [64, 6]\n");
}

#[test]
fn a_subgroup_may_wait_for_a_later_one() {
    let text = "layout(local_size_x = 16) in; layout(binding = 0) buffer Out { int o; }; shared int flag;
        void main() { flag = 0; barrier(); if (gl_LocalInvocationIndex == 15) atomicExchange(flag, 7);
        if (gl_LocalInvocationIndex == 0) { while (atomicAdd(flag, 0) == 0); o = 1; } }";
    assert_eq!(run_with(&[&compile("a.comp", text)], "", &Default::default()).listing, "o: int = 1\n");
}

#[test]
fn the_report_does_not_depend_on_the_order_of_tasks() {
    let racy = kernel("", r#"o[i % 5] = i; o[i + 5] = o[i + 4] + 1 / (i % 50); debugPrintfEXT("%d ", i);"#);
    for text in [racy, kernel("", "o[1 + atomicAdd(o[0], 1)] = i;")] {
        let (module, mut backwards) = (compile("a.comp", &text), run::Options::default());
        backwards.spread = Some(&|count, job| (0..count).rev().for_each(job));
        let [one, other] =
            [Default::default(), backwards].map(|options| run_with(&[&module], "groups = [100]", &options));
        assert!(one.listing.len() > 1000);
        assert_eq!((one.listing, one.messages, one.faults), (other.listing, other.messages, other.faults));
    }
}

#[test]
fn scenes_lay_values_out_by_the_shaders_types() {
    let text = "struct Light { vec3 color; float16_t power; };
        layout(buffer_reference) buffer Node { Node next; int value; };
        layout(constant_id = 3) const int SIZE = 1;
        layout(binding = 0) uniform Frame { layout(row_major) mat3x2 matrix; Light lights[2]; } frame;
        layout(binding = 1) buffer Out { vec3 sums[]; } outs[2];
        layout(push_constant) uniform Push { Node head; int8_t shift; };
        void main() {
            float local[SIZE * 2];
            outs[1].sums[0] = vec3(frame.matrix[2], local.length());
            outs[1].sums[1] = frame.lights[1].color * frame.lights[1].power + head.next.value + shift;
        }";
    let scene = r#"
        constants.SIZE = 4
        push = { head = { address = "first" }, shift = -100 }
        buffers = [
            { name = "frame", value = { matrix = [1, 2, 3, 4, 5, 6], lights = [{}, { color = [1, 2, 3], power = 0.5 }] } },
            { name = "first", kind = "address", type = "u64", values = [{ address = 2 }, 1] },
            { kind = "address", type = "i32", values = [0, 0, 120] },
        ]
        expect."outs[1].sums" = [[5, 6, 8], [20.5, 21, 21.5]]"#;
    check(&[("a.comp", text)], scene);
}

#[test]
fn cooperative_matrices_multiply() {
    let text = "layout(local_size_x = 8) in;
        layout(binding = 0) buffer Data { float16_t a[8]; float16_t b[12]; float c[6]; };
        void main() {
            coopmat<float16_t, gl_ScopeSubgroup, 2, 4, gl_MatrixUseA> left;
            coopmat<float16_t, gl_ScopeSubgroup, 4, 3, gl_MatrixUseB> right;
            coopMatLoad(left, a, 0, 4, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(right, b, 0, 4, gl_CooperativeMatrixLayoutColumnMajor);
            coopmat<float, gl_ScopeSubgroup, 2, 3, gl_MatrixUseAccumulator> sum = coopmat<float, gl_ScopeSubgroup, 2, 3, gl_MatrixUseAccumulator>(0.5);
            sum = coopMatMulAdd(left, right, sum) * 2.0;
            for (int n = 0; n < sum.length(); n++) sum[n] += 1.0;
            coopMatStore(sum, c, 0, 3, gl_CooperativeMatrixLayoutRowMajor);
        }";
    let scene = "buffers = { a = [1, 2, 3, 4, 5, 6, 7, 8], b = [1, 0, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1] }
        expect.c = [4, 12, 22, 12, 28, 54]";
    check(&[("a.comp", text)], scene);
}

#[test]
fn images_are_written_sampled_and_counted() {
    let declarations = "layout(binding = 1, r32i) uniform iimage2D counts; layout(binding = 2) uniform texture2D ramp;
        layout(binding = 3) uniform sampler clamped;";
    let body = "imageAtomicAdd(counts, ivec2(i % 2, 0), i);
        o[i] = int(textureLod(sampler2D(ramp, clamped), vec2(i / 4.0, 0.5), i / 7).r) + 100 * imageSize(counts).x;";
    let scene = r#"
        images.counts = { size = [2, 1] }
        images.ramp = { size = [2, 1], format = "r32f", values = [10, 30], mipmaps = true }
        samplers.clamped = { wrap = "clamp" }
        expect = [{ buffer = "counts", type = "i32", values = [12, 16] }, { name = "o", value = [210, 210, 220, 230, 230, 230, 230, 220] }]"#;
    check(&[("a.comp", &kernel(declarations, body))], scene);
}

#[test]
fn helper_lanes_feed_derivatives_and_leave_no_trace() {
    let text = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color; layout(binding = 0) buffer Out { int count; };
        void main() {
            if (gl_FragCoord.x < 1.0) demote;
            color = vec4(dFdx(gl_FragCoord.x * gl_FragCoord.x), dFdy(uv.y), uv);
            atomicAdd(count, 1);
        }";
    let scene = "viewport = [3, 4]
        clear_color = [9]
        expect = [{ name = 'count', value = 8 }, { pixel = [0, 0], value = 9 }, { pixel = [1, 3], value = [2, 0.25, 0.5, 0.875] }, { pixel = [2, 0], value = 6 }]";
    check(&[("a.frag", text)], scene);
}

#[test]
fn triangles_share_edges_and_hide_one_another() {
    let vertex = "layout(location = 0) in vec3 position; layout(location = 0) flat out int first;
        void main() { gl_Position = vec4(position, 1.0); first = gl_VertexIndex; }";
    let fragment = "layout(location = 0) flat in int first; layout(location = 0) out float color; layout(binding = 0) buffer Out { int count; };
        void main() { color = first; atomicAdd(count, 1); }";
    let scene = "viewport = [4, 4]
        attributes.position = [[-1, -1, 0.5], [1, -1, 0.5], [1, 1, 0.5], [-1, 1, 0.5], [-1, -1, 0], [3, -1, 2], [-1, 3, 0]]
        indices = [1, 2, 0, 3, 0, 2, 4, 5, 6]
        expect = [{ name = 'count', value = 32 }, { pixel = [1, 2], value = 4 }, { pixel = [3, 0], value = 1 }, { pixel = [2, 3], value = 3 }]";
    check(&[("a.vert", vertex), ("a.frag", fragment)], scene);
}

#[test]
fn undefined_behaviour_is_reported_at_its_line() {
    let cases = [
        (
            "",
            "o[i + 1] = 1;",
            "out-of-bounds 14: index 8 is out of bounds: `o` has 8 elements, in invocation (7, 0, 0)",
        ),
        (
            "",
            "int a[7]; o[i] = 0;\na[i - 1] = 1;",
            "out-of-bounds 15: index -1 is out of bounds: `a` has 7 elements, in invocation (0, 0, 0)",
        ),
        (
            "",
            "int x; if (i != 2) x = 1;\no[i] = x + 1;",
            "uninitialized 15: a value of `x` is used, but was never initialized, in invocation (2, 0, 0)",
        ),
        (
            "shared double s[8];",
            "if (i != 5) s[i] = 1;\no[i] = int(s[i]);",
            "uninitialized 15: a value of shared memory is used, but was never initialized, in invocation (5, 0, 0)",
        ),
        (
            "shared int s;",
            "if (i == 1) s = 1;\nif (i == 6) o[i] = s;",
            "race 15: a race on shared `s`: no barrier separates this read from the write on line 14 by local invocation 1, in invocation (6, 0, 0)",
        ),
        (
            "",
            "o[i] = 0; if (i < 6)\nbarrier();",
            "divergent-barrier 15: only 6 of the workgroup's 8 invocations reach this barrier, in invocation (0, 0, 0)",
        ),
        (
            "",
            "o[i] = 7 % (i / 2);",
            "division-by-zero 14: an integer is divided by zero, in invocation (0, 0, 0) (first of 2 times)",
        ),
        (
            "",
            "float x = sqrt(4.0 - i);\no[i] = int(x * x);",
            "nan 14: the first NaN comes from Sqrt(-1.0), in invocation (5, 0, 0)",
        ),
    ];
    for (declarations, body, expected) in cases {
        assert_eq!(faults(declarations, body), [expected]);
    }
}

#[test]
fn what_only_looks_undefined_is_not_reported() {
    let cases = [
        ("void set(inout ivec3 v) { v.xy = ivec2(1); }", "ivec3 v; set(v); ivec3 w = v; o[i] = w.y;"),
        (
            "shared int s[8];",
            "s[i] = i; barrier(); int x = s[7 - i]; barrier(); s[i] = x; subgroupBarrier(); o[i] = s[i ^ 1];",
        ),
        ("shared int s;", "if (i == 0) s = 0; barrier(); atomicAdd(s, 1); barrier(); o[i] = s;"),
        ("", "int x; if (i > 0) x = 8 / i; if (i > 0) o[i] = x;"),
    ];
    for (declarations, body) in cases {
        assert_eq!(faults(declarations, body), [""; 0], "{body}");
    }
    assert_eq!(faults("", "int x; int y = 1; y = x; o[i] = y;").len(), 1);
    assert_eq!(faults("shared int s[8];", "s[i] = i; subgroupBarrier(); if (i == 4) o[i] = s[0];").len(), 1);
}

#[test]
fn an_endless_loop_ends_at_the_limit() {
    let mut options = run::Options::default();
    options.max_steps = 1000;
    let report =
        run_with(&[&compile("a.comp", &kernel("", "o[i] = 1;\nwhile (i == 3) o[0]++;"))], "groups = [9]", &options);
    let reason = report.stopped.unwrap();
    assert!(
        reason.starts_with("a.comp:15:")
            && reason.ends_with("invocation (3, 0, 0) is still running in `main` at the limit of 1000 steps"),
        "{reason}"
    );
}

#[test]
fn what_is_not_supported_is_named_before_the_run() {
    let module = compile(
        "a.frag",
        "layout(binding = 0) uniform sampler2DMS s; layout(location = 0) out vec4 c; void main() { c = texelFetch(s, ivec2(0), 0); }",
    );
    let error = run::run(&[&module], &Scene::default(), &Default::default()).unwrap_err();
    assert_eq!(error.to_string(), "the interpreter does not support multisampled images");
}

#[test]
fn a_faulty_scene_is_reported_by_key() {
    let module = compile("a.comp", &kernel("", "o[i] = i;"));
    let cases = [
        ("group = [1]", "`group`: there is no such key"),
        ("buffers.o = [1, 2.5]", "`buffers.o[1]`: this must be a whole number from -2147483648 to 2147483647"),
        ("buffers.p = [1]", "`buffers.p`: the shader uses no `p`; of this kind it uses `Out`"),
        ("buffers.o.count = 4000000000", "`buffers.o`: this is past the limit of 1 GiB"),
        ("buffers.o.file = 'x'", "`buffers.o.file`: cannot read `x`"),
        ("constants.N = 1", "`constants.N`: the shader has no such specialisation constant"),
        ("entry = 'other'", "no entry point is called `other`"),
        ("version = 2", "`version`: this chiaro reads scenes of version 1"),
    ];
    for (scene, expected) in cases {
        let error =
            Scene::from_toml(scene).and_then(|scene| run::run(&[&module], &scene, &Default::default())).unwrap_err();
        assert!(error.to_string().starts_with(expected), "{error}");
    }
    assert_eq!(
        run_with(&[&module], "expect.o = [0, 2]", &Default::default()).unmet_expectations,
        ["`expect.o[1]`: expected 2, found 1"]
    );
}

const PRINTING: &str =
    r#"debugPrintfEXT("%d %v2f %lx %s %.1f %d|", int8_t(-i), f16vec2(i, 0.5), 1ul << 40, "text", 2.5lf, i > 0);"#;

/// The instrumented module, and the buffer of `bytes` bytes that it fills.
fn recorded(module: &[u32], bytes: usize) -> (Vec<u32>, Vec<u8>) {
    let (instrumented, mut scene) = (printf::instrument(module, &Default::default()).unwrap(), Scene::default());
    scene.bind_buffer(7, 3, vec![0; bytes]);
    let buffer = run::run(&[&instrumented], &scene, &Default::default()).unwrap().buffer(7, 3).unwrap().to_vec();
    (instrumented, buffer)
}

#[test]
fn an_instrumented_module_records_what_the_interpreter_prints() {
    let module = compile("a.comp", &kernel("", PRINTING));
    let printed: Vec<_> =
        run_with(&[&module], "", &Default::default()).messages.into_iter().map(|message| message.text).collect();
    assert_eq!(printed[3], "-3 3.000000, 0.500000 10000000000 text 2.5 1|");
    // A record has 13 words, so the last does not fit.
    let (instrumented, buffer) = recorded(&module, 4 * (2 + 8 * 13 - 1));
    for module in [&module, &instrumented] {
        let decoded = printf::decode(&buffer, module, None).unwrap();
        assert_eq!((decoded.missing_bytes, &decoded.messages[0].location), (4, &Some(("a.comp".into(), 14))));
        assert!(decoded.messages.iter().map(|message| &message.text).eq(&printed[..7]));
    }
    assert_eq!(printf::decode(&buffer, &module, Some(1)).unwrap().messages, []);
    let mut clashing = printf::Options::default();
    (clashing.set, clashing.binding) = (0, 0);
    assert!(printf::instrument(&module, &clashing).unwrap_err().to_string().contains("binding 0 of set 0 is in use"));
}

/// A seeded source of numbers below a bound.
fn random() -> impl FnMut(usize) -> usize {
    let mut state = 1u64;
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}

fn rounds() -> usize {
    std::env::var("CHIARO_MUTATIONS").map_or(600, |count| count.parse().unwrap())
}

const BUSY: &str = "layout(binding = 1) uniform samplerCube sky; layout(binding = 2, rgba8) uniform image2D picture;
    layout(push_constant) uniform Push { mat2 matrix; }; layout(constant_id = 0) const int N = 3;
    struct Pair { vec2 a; int b[N]; }; shared Pair s; Pair own;
    float f(inout Pair pair, int i) { pair.b[i % N] = i; return length(matrix * pair.a) + modf(1.5, pair.a.x); }";

fn busy_module(optimization: Optimization) -> Vec<u32> {
    let body = "for (int n = 0; n < 2; n++) { s = own; barrier(); switch (i) { case 1: o[i] += subgroupAdd(n); } }
        imageStore(picture, ivec2(i, 0), textureLod(sky, vec3(f(own, i)), 1.0).wzyx); atomicMax(o[0], s.b[1]);";
    let described = compile_with("a.comp", &kernel(BUSY, &format!("{body} {PRINTING}")), optimization);
    // Without most debug instructions, more mutations reach the code.
    let text = chiaro::spirv::disassemble(&described, chiaro::spirv::Ids::Raw).unwrap();
    let kept: String =
        text.split_inclusive('\n').filter(|line| !line.contains("DebugLine") && !line.contains("DebugScope")).collect();
    chiaro::spirv::assemble(&Source::new("a.spvasm", kept)).output.unwrap()
}

#[test]
fn no_corrupt_module_panics() {
    let vertex = compile(
        "a.vert",
        "layout(location = 0) in vec4 p; layout(location = 1) out mat2 m; void main() { gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex / 2, 0, 1); m = mat2(p); }",
    );
    let fragment = compile(
        "a.frag",
        "layout(location = 1) in mat2 m; layout(location = 0) out vec4 c; layout(binding = 0) uniform sampler2D t; void main() { c = textureProj(t, vec3(fwidth(m[1]), 2)); }",
    );
    let pipelines =
        [vec![busy_module(Optimization::None)], vec![busy_module(Optimization::Speed)], vec![vertex, fragment]];
    let (mut random, mut options, mut ran) = (random(), run::Options::default(), 0);
    let scene = Scene::from_toml("viewport = [4, 4]").unwrap();
    options.max_steps = 2000;
    for _ in 0..rounds() {
        let mut modules = pipelines[random(3)].clone();
        let which = random(modules.len());
        let module = &mut modules[which];
        let (at, other) = (random(module.len()), module[random(module.len())]);
        match random(8) {
            0 => module.truncate(at),
            1 => module[at] ^= 1 << random(32),
            2 | 3 => module[at] = other,
            _ => module[at] = module[at].wrapping_add(random(9) as u32).wrapping_sub(4),
        }
        _ = (printf::instrument(module, &Default::default()), printf::decode(&[0; 8], module, None));
        ran += usize::from(run::run(&modules.iter().map(Vec::as_slice).collect::<Vec<_>>(), &scene, &options).is_ok());
    }
    assert!(ran > rounds() / 10 && ran < rounds());
}

#[test]
fn no_corrupt_buffer_panics() {
    let (mut random, mut refused) = (random(), 0);
    let (module, original) = recorded(&compile("a.comp", &kernel("", PRINTING)), 256);
    for _ in 0..rounds() {
        let mut buffer = original[..original.len() - random(2) * random(original.len())].to_vec();
        let at = random(buffer.len());
        buffer[at] = random(256) as u8;
        refused += usize::from(
            printf::decode(&buffer, &module, None).is_err_and(|error| error.to_string().starts_with("at byte")),
        );
    }
    assert!(refused > rounds() / 10);
}

#[test]
fn no_corrupt_scene_panics() {
    const SCENE: &str = r#"{ "groups": [ 2 , 1 ] , "constants": { "N": 2 } , "push": { "matrix": [ [ 1 , 2 ] , [ 3 ] ] } ,
        "buffers": [ { "set": 0 , "binding": 0 , "element": 0 , "kind": "storage" , "type": "i32" , "values": [ 1 , "0x2" ] } ] ,
        "images": { "sky": { "size": [ 2 , 2 ] , "layers": 6 , "mipmaps": true , "wrap": "border" , "max_lod": 3 } ,
                    "picture": { "size": [ 1 , 1 ] , "format": "rg8" , "values": [ 0.5 , 1 ] } } ,
        "expect": [ { "name": "o" , "value": { "count": 2 , "each": 1 } , "abs": [ 1 ] } , { "pixel": [ 0 , 0 ] , "value": 1 } ,
                    { "buffer": 0 , "type": "f16" , "values": [ null , 1 ] , "ulp": 2 } ] }"#;
    const ODD: [&str; 12] = [
        "0",
        "3",
        "-1",
        "1e99",
        "4294967296",
        "null",
        "[]",
        "{}",
        r#""nan""#,
        r#""storage-texel""#,
        r#""r64f""#,
        r#""file":"#,
    ];
    let (module, words) = (busy_module(Optimization::None), SCENE.split_whitespace().collect::<Vec<_>>());
    let (mut random, mut ran) = (random(), 0);
    for _ in 0..rounds() {
        let mut changed = words.clone();
        changed[random(words.len())] = if random(2) == 0 { ODD[random(ODD.len())] } else { words[random(words.len())] };
        ran += usize::from(
            Scene::from_json(&changed.join(" "))
                .and_then(|scene| run::run(&[&module], &scene, &Default::default()))
                .is_ok(),
        );
    }
    assert!(ran > rounds() / 50 && ran < rounds());
}
