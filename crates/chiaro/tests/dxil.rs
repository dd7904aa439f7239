//! Containers through the library: what is refused, and what debug information must not change.

use chiaro::{DebugInfo, FileIncluder, Optimization, Options, Outcome, Source, dxil, printf};

fn compile(profile: &str, text: &str, adjust: impl Fn(&mut Options, &mut dxil::Options)) -> Outcome<dxil::Shader> {
    let (mut options, mut own) = (Options::default(), dxil::Options::default());
    (options.hlsl.profile, options.optimization) = (Some(profile.parse().unwrap()), Optimization::Speed);
    adjust(&mut options, &mut own);
    dxil::compile(&Source::new("test.hlsl", text), &options, &own, &mut FileIncluder::default())
}

fn part(container: &[u8], name: &[u8]) -> Option<Vec<u8>> {
    let word = |at: usize| u32::from_le_bytes(container[at..][..4].try_into().unwrap()) as usize;
    let start = (0..word(28)).map(|index| word(32 + 4 * index)).find(|&start| container[start..].starts_with(name))?;
    Some(container[start + 8..][..word(start + 4)].to_vec())
}

#[test]
fn what_the_validator_would_refuse_is_an_error_at_its_line() {
    let cases = [
        ("cs_6_0", "[numthreads(64, 64, 1)] void main() {}", "threads in a group is 4096"),
        ("cs_6_0", "[numthreads(1, 1, 1)] void main() { for (;;) data[0]++; }", "never ends"),
        ("cs_6_5", "[WaveSize(32)] [numthreads(1, 1, 1)] void main() {}", "shader model 6.6"),
        (
            "cs_6_0",
            "[numthreads(1, 1, 1)] void main() { data.IncrementCounter(); data.DecrementCounter(); }",
            "not both",
        ),
        (
            "cs_6_0",
            "groupshared uint big[9000]; [numthreads(1, 1, 1)] void main() { data[0] = big[data[1]]++; }",
            "shared memory",
        ),
        ("ps_6_0", "float main(float a : A0, float b : A0) : SV_Target { return a + b; }", "used twice"),
        ("ps_6_0", "float main(uint view : SV_ViewID) : SV_Target { return view; }", "shader model 6.1"),
        (
            "ps_6_0",
            "Texture2D t; SamplerState s; float4 main() : SV_Target { return t.Sample(s, 0, 9); }",
            "between -8 and 7",
        ),
        ("ps_6_0", "[RootSignature(\"CBV(t0)\")] float main() : SV_Target { return 0; }", "root signature"),
        ("as_6_5", "[numthreads(1, 1, 1)] void main() {}", "DispatchMesh"),
        ("lib_6_3", "export float half_of(float x) { return x / 2; }", "exported functions"),
    ];
    for (profile, line, message) in cases {
        let outcome = compile(profile, &format!("RWStructuredBuffer<uint> data;\n{line}"), |_, _| ());
        let report: String = outcome.diagnostics.iter().map(ToString::to_string).collect();
        assert!(
            outcome.output.is_none() && report.contains(message) && report.contains("test.hlsl:2:"),
            "{line}\n{report}"
        );
    }
}

#[test]
fn debug_information_leaves_the_program_alone() {
    let text = "Texture2D image; SamplerState near; uint count;
        float4 tap(float2 uv) { float unused = uv.x * 3; return image.SampleLevel(near, uv, 0); }
        float4 main(float2 uv : UV) : SV_Target {
            float4 sum = 0;
            for (uint i = 0; i < count; i++) sum += tap(uv + i);
            return sum;
        }";
    let plain = compile("ps_6_0", text, |_, _| ()).output.unwrap();
    let debugged = compile("ps_6_0", text, |options, _| options.debug_info = DebugInfo::Full).output.unwrap();
    assert_eq!(part(&plain.container, b"DXIL").unwrap(), part(&debugged.container, b"DXIL").unwrap());
    assert!(plain.pdb.is_none() && part(&plain.container, b"ILDB").is_none());
    assert!(dxil::disassemble(&debugged.pdb.unwrap().1).unwrap().contains("var:\"sum\""));
}

#[test]
fn a_container_explains_its_printf_records() {
    let text = r#"[numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) { printf("lane %u\n", id); }"#;
    let container = compile("cs_6_0", text, |_, own| own.printf.binding = 9).output.unwrap().container;
    let listing = dxil::disassemble(&container).unwrap();
    assert!(listing.contains("u9,space7"));
    // The first store has the record's size, the shader's id, the call's ordinal and the format's id.
    let store = listing.lines().find(|line| line.contains("call void @dx.op.bufferStore")).unwrap();
    let header = store.split(", ").skip(4).take(4).map(|word| word["i32 ".len()..].parse::<u32>().unwrap());
    let buffer: Vec<_> = [0, 5].into_iter().chain(header).chain([42]).flat_map(u32::to_le_bytes).collect();
    let formats = dxil::printf_formats(&container).unwrap().unwrap();
    assert_eq!(printf::decode(&buffer, &formats, None).unwrap().messages[0].text, "lane 42\n");
}

#[test]
fn validator_1_6_has_a_name_for_each_element_and_no_padding() {
    let text = "float main(float a : UV0, float b : UV1) : SV_Target { return a + b; }";
    let names = |validator| {
        let shader = compile("ps_6_0", text, |_, own| own.validator = Some(validator)).output.unwrap();
        part(&shader.container, b"ISG1").unwrap().split_off(8 + 2 * 32)
    };
    assert_eq!(names(6), b"UV\0UV\0");
    assert_eq!(names(7), b"UV\0\0");
}

#[test]
fn a_library_lists_each_patch_constant_function() {
    let hull = |name: &str| {
        format!(
            "[shader(\"hull\")] [domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"line\")]
             [outputcontrolpoints(1)] [patchconstantfunc(\"factors\")] Point {name}(InputPatch<Point, 1> p) {{ return p[0]; }}"
        )
    };
    let text = "struct Point { float at : AT; }; void factors(out float e[2] : SV_TessFactor) { e[0] = e[1] = 1; }";
    let shader = compile("lib_6_3", &[text, &hull("near"), &hull("far")].concat(), |_, _| ()).output.unwrap();
    let data = String::from_utf8_lossy(&part(&shader.container, b"RDAT").unwrap()).into_owned();
    assert!(data.contains("near\0factors\0far\0factors.1\0"), "{data:?}");
}
