//! The program as builds use it: files, streams and exit statuses.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const CHIARO: &str = env!("CARGO_BIN_EXE_chiaro");
const GOOD: &str = "#version 450\nvoid main() {}\n";
const BAD: &str = "#version 450\nvoid main() {\n    absent = 1;\n}\n";
const WARNED: &str = "#version 450\n#define A__B\nvoid main() {}\n";
const INCLUDING: &str = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"my lib/a$#.h\"\n";
const MAGIC: &[u8] = &[0x03, 0x02, 0x23, 0x07];

struct Folder(TempDir);

#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.put("good.vert", GOOD).put("bad.vert", BAD).put("warned.vert", WARNED);
        folder.put("including.frag", INCLUDING).put("my lib/a$#.h", "void main() {}");
        folder
    }

    fn put(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split(' ')).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn feed(&self, arguments: &str, input: &str) -> Run {
        let mut child = self.command(CHIARO, arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Returns standard output.
    #[track_caller]
    fn succeeds(&self, arguments: &str) -> String {
        let run = self.feed(arguments, "");
        assert!(run.status == 0 && run.stderr.is_empty(), "{arguments}: {run:?}");
        run.stdout
    }

    /// Also checks that no file is left behind.
    #[track_caller]
    fn fails(&self, arguments: &str, status: i32, message: &str) {
        let (before, run) = (self.file_count(), self.feed(arguments, ""));
        assert!(
            run.status == status && format!("{}{}", run.stdout, run.stderr).contains(message),
            "{arguments}: {run:?}"
        );
        assert_eq!(self.file_count(), before, "{arguments}");
    }
}

#[test]
fn outputs_have_each_programs_names() {
    let folder = Folder::new();
    folder.put("deep/b.frag.glsl", GOOD);
    for (arguments, output) in [
        ("compile deep/b.frag.glsl", "deep/b.frag.glsl.spv"),
        ("compile -O good.vert including.frag -o out", "out/including.frag.spv"),
        ("glslang --quiet -V good.vert including.frag", "frag.spv"),
        ("glslc good.vert", "a.spv"),
        ("glslc -c good.vert -fshader-stage=fragment deep/b.frag.glsl", "b.frag.spv"),
    ] {
        assert_eq!(folder.succeeds(arguments), "");
        assert!(folder.bytes(output).starts_with(MAGIC));
    }
    assert!(folder.succeeds("dis good.vert.spv").contains("OpEntryPoint Vertex"));
}

#[test]
fn flags_reach_the_module() {
    let folder = Folder::new();
    folder.put("u.frag", "#version 450\nuniform U { float u; };\nout float o;\nvoid NAME() { o = u; }\n");
    folder.put("flags", "--aml --amb\n'-P#define NAME start'");
    let listing = folder.succeeds("glslang --quiet -H --target-env vulkan1.1 @flags --sep start -e go --sub 7 u.frag");
    for expected in ["; Version: 1.3", "\"go\"", "Binding 7", "Location 0"] {
        assert!(listing.contains(expected), "{expected} in {listing}");
    }
    assert!(
        folder.succeeds("glslc -S -o - --target-spv=spv1.4 --target-env=vulkan1.1 good.vert").contains("Version: 1.4")
    );
    assert!(folder.succeeds("glslc -S -o - -gVS good.vert").contains("DebugFunctionDefinition"));
    assert!(folder.succeeds("glslc -S -o - -g good.vert").contains("OpLine"));
    assert!(!folder.succeeds("glslc -S -o - -O good.vert").contains("OpName"));
    assert!(folder.feed("glslc -E -DA -DB=2 -", "#version 450\n[A B]").stdout.contains("[ 2]"));
    folder.put("limit.vert", "#version 450\nfloat a[gl_MaxDrawBuffers - 4];").put("small.conf", "MaxDrawBuffers 4");
    folder.succeeds("glslang limit.vert");
    folder.fails("glslang small.conf limit.vert", 2, "ERROR: 0:2: ");
}

#[test]
fn words_can_be_written_for_c() {
    let folder = Folder::new();
    folder.succeeds("glslang --quiet -V --vn shader -o shader.h good.vert");
    let header = folder.text("shader.h");
    assert!(
        header.contains("const uint32_t shader[] = {\n\t0x07230203,0x00010000,")
            && header.ends_with("0x00010038\n};\n")
    );
    let list = folder.succeeds("glslc -c -mfmt=c -o - good.vert");
    assert!(list.starts_with("{0x07230203,") && list.ends_with("0x00010038}\n"));
    folder.fails("glslang -V --vn a;b good.vert", 1, "not an identifier");
}

#[test]
fn depfiles_escape_their_paths() {
    let folder = Folder::new();
    let files = "including.frag my\\ lib/a$$\\#.h\n".replace('/', std::path::MAIN_SEPARATOR_STR);
    assert_eq!(folder.succeeds("glslc -M including.frag"), format!("including.frag.spv: {files}"));
    for (arguments, depfile, target) in [
        ("glslc -MD -c including.frag -o x.spv", "x.spv.d", "x.spv"),
        ("glslc -MD -MF y.d -MT $(OUT) including.frag", "y.d", "$(OUT)"),
        ("glslang --quiet -V --depfile z.d including.frag", "z.d", "frag.spv"),
        ("compile --depfile w.d -o #.spv including.frag", "w.d", "\\#.spv"),
    ] {
        folder.succeeds(arguments);
        assert_eq!(folder.text(depfile), format!("{target}: {files}"));
    }
}

#[test]
fn includes_are_searched_as_each_peer_does() {
    let folder = Folder::new();
    folder.put(
        "main.vert",
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"in/a.h\"\n#include <b.h>",
    );
    folder.put("in/a.h", "#include \"b.h\"").put("b.h", "outer").put("path/b.h", "listed");
    let words =
        |arguments| folder.succeeds(arguments).lines().filter(|line| !line.starts_with('#')).collect::<String>();
    assert_eq!(words("glslang -E -Ipath main.vert"), "outerlisted");
    assert_eq!(words("glslc -E -I path main.vert"), "listedlisted");
    folder.fails("glslc -E main.vert", 1, "a.h:1: error: cannot include \"b.h\"");
}

#[test]
fn messages_have_each_programs_shape() {
    let folder = Folder::new();
    folder.put("empty.vert", "#version 450\n").put("moved.vert", "#version 450\n#line 40 7\n#error here");
    folder.fails("glslang bad.vert", 2, "bad.vert\nERROR: 0:3: ");
    folder.fails("glslang moved.vert", 2, "ERROR: 7:40: #error here\n");
    folder.fails("glslang -V --error-column bad.vert", 2, "ERROR: bad.vert:3:5: ");
    folder.fails("glslang -V empty.vert", 3, "ERROR: Linking vertex stage: ");
    folder.fails("glslc bad.vert", 1, "bad.vert:3: error: ");
    folder.fails("glslc -Werror warned.vert", 1, "warned.vert:2: error: ");
    folder.succeeds("glslc -w -Werror warned.vert");
    folder.fails("check bad.vert", 1, " --> bad.vert:3:5\n  |\n3 |     absent = 1;\n  |     ^^^^^^\n");
    folder.fails("check --message-format short warned.vert", 0, "warned.vert:2:9: warning[reserved-macro]: ");
    let json: serde_json::Value =
        serde_json::from_str(&folder.feed("check --message-format json bad.vert", "").stdout).unwrap();
    assert_eq!(json["location"], serde_json::json!({ "file": "bad.vert", "line": 3, "column": 5, "length": 6 }));
    assert!(folder.succeeds("check --explain error-directive").contains("    #error choose"));
    assert!(folder.succeeds("glslang --quiet --version").starts_with("Glslang Version: 11:16."));
    let probe =
        folder.feed("glslc -fshader-stage=compute -o - -", "#version 450\n#extension GL_EXT_unheard : require\n");
    assert!(probe.status == 1 && probe.stderr.contains("extension not supported: GL_EXT_unheard"), "{probe:?}");
}

#[test]
fn a_huge_line_gives_a_short_message() {
    let folder = Folder::new();
    folder.put("wide.vert", format!("#version 450\n/*{0}*/ void main() {{ absent; }} /*{0}*/", "é".repeat(500_000)));
    for arguments in ["check wide.vert", "glslc wide.vert"] {
        let run = folder.feed(arguments, "");
        assert!(
            run.stderr.len() < 2000 && run.stderr.contains("wide.vert:2:") && run.stderr.contains("^^^^^^"),
            "{run:?}"
        );
    }
}

#[test]
fn flags_are_honoured_or_refused_by_name() {
    let folder = Folder::new();
    folder.fails("glslang -V --hlsl-offsets good.vert", 1, "`--hlsl-offsets` is not supported");
    folder.fails("glslang -V --unheard good.vert", 1, "--unheard: unrecognized");
    folder.fails("glslang -V good.vert -o", 1, "`-o` needs a value");
    folder.fails("glslang -V good.vert including.frag -o x", 1, "-o names one file");
    folder.fails("glslc -fhlsl-iomap good.vert", 1, "`-fhlsl-iomap` is not supported");
    folder.fails("glslc -std=451 good.vert", 1, "`451` is not a version");
    folder.fails("compile --env vulkan9 good.vert", 2, "`vulkan9` is not an environment");
    folder.fails("compile good.vert -o good.vert", 2, "would be overwritten");
    folder.fails("check --explain unheard", 2, "`unheard`");
}

#[test]
fn bad_files_are_named_and_damage_nothing() {
    let folder = Folder::new();
    folder.put("old.spv", "old").put("a.hlsl", "");
    for (program, status) in [("compile", 1), ("glslc", 1), ("glslang -V", 2)] {
        folder.fails(&format!("{program} bad.vert -o old.spv"), status, "absent");
        folder.fails(&format!("{program} absent.vert -o old.spv"), 1, "cannot read `absent.vert`");
        let reason = if program == "compile" { "the stage is not known" } else { "HLSL is not supported" };
        folder.fails(&format!("{program} a.hlsl -o old.spv"), 1, reason);
        folder.fails(&format!("{program} good.vert -o absent/a.spv"), 1, "cannot write `absent/a.spv`");
        folder.fails(&format!("{program} good.vert -o ."), 1, "cannot write `.`");
    }
    assert_eq!(folder.text("old.spv"), "old");
    folder.fails("dis good.vert", 1, "not SPIR-V");
    folder.fails("asm good.vert -o x.spv", 1, "expected an opcode");
    assert_eq!(folder.feed("glslc -c bad.vert good.vert", "").status, 1);
    assert!(folder.bytes("good.vert.spv").starts_with(MAGIC));
}

#[test]
fn a_listing_assembles_to_its_module() {
    let folder = Folder::new();
    folder.succeeds("compile -g including.frag -o first.spv");
    folder.succeeds("dis --raw-ids first.spv -o text.spvasm");
    folder.succeeds("asm text.spvasm -o second.spv");
    assert_eq!(folder.bytes("first.spv")[12..], folder.bytes("second.spv")[12..]);
    folder.put("returns.spvasm", folder.text("text.spvasm").replace('\n', "\r"));
    folder.succeeds("asm returns.spvasm -o third.spv");
    assert_eq!(folder.bytes("first.spv")[..8], folder.bytes("third.spv")[..8]);
}

#[test]
fn preprocessed_text_compiles_to_the_same_module() {
    let folder = Folder::new();
    folder.put("original.frag", include_str!("../../../examples/lighting.frag"));
    folder.succeeds("glslc -E original.frag -o expanded.frag");
    folder.succeeds("glslc -c -O original.frag expanded.frag");
    assert_eq!(folder.bytes("original.frag.spv"), folder.bytes("expanded.frag.spv"));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    let mut child = folder.command(CHIARO, "glslc -E -").spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(GOOD.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[cfg(unix)]
#[test]
fn links_and_devices_are_written_through() {
    let folder = Folder::new();
    let link = |target: &str, name: &str| std::os::unix::fs::symlink(target, folder.0.path().join(name)).unwrap();
    link("real.spv", "link.spv");
    link(CHIARO, "glslc");
    assert!(folder.command(folder.0.path().join("glslc"), "good.vert -o link.spv").status().unwrap().success());
    assert!(folder.0.path().join("link.spv").is_symlink() && folder.bytes("real.spv").starts_with(MAGIC));
    assert!(folder.succeeds("glslc -S good.vert -o /dev/stdout").starts_with("; SPIR-V"));
    folder.fails("check --stage vert /dev/zero", 1, "larger than the limit of 64 MiB");
}

#[test]
fn a_prefix_map_makes_the_output_the_same_in_any_folder() {
    for command in [
        "compile -g --target spirv --prefix-map ",
        "compile -g --target dxil --prefix-map ",
        "compile -g --target msl --prefix-map ",
        "glslc -g -fdebug-prefix-map=",
    ] {
        let [first, second] = [Folder::new(), Folder::new()].map(|folder| {
            let root = folder.0.path().display();
            folder.succeeds(&format!("{command}{root}=/source {root}/including.frag -o out"));
            folder.bytes("out")
        });
        assert_eq!(first, second, "{command}");
    }
}

#[cfg(unix)]
#[test]
fn installed_links_are_drop_ins_and_replace_no_other_program() {
    let folder = Folder::new();
    folder.succeeds("install-links bin");
    folder.succeeds("install-links bin");
    assert!(folder.command(folder.0.path().join("bin/glslc"), "good.vert -o good.spv").status().unwrap().success());
    assert!(folder.bytes("good.spv").starts_with(MAGIC));
    folder.put("other/dxc", "the real one").fails("install-links other", 1, "no link to chiaro");
    assert!(folder.succeeds("completions fish").contains("install-links"));
}

#[test]
fn dxc_keeps_the_flags_of_one_target_from_the_other() {
    let folder = Folder::new();
    folder.put("a.hlsl", "ByteAddressBuffer bytes; float2 main() : SV_Target { return bytes.Load<float2x2>(0)[0]; }");
    for flag in ["-pack-optimized", "-printf-binding 1 2", "-printf-shader-id 3", "-Frs root"] {
        let message = format!("`{}` is not supported with `-spirv`", flag.split(' ').next().unwrap());
        folder.fails(&format!("dxc -T ps_6_2 a.hlsl {flag} -spirv"), 1, &message);
    }
    let plain = folder.succeeds("dxc -T ps_6_2 a.hlsl");
    for flag in ["-fspv-entrypoint-name=other", "-fspv-use-legacy-buffer-matrix-order", "-fspv-preserve-bindings"] {
        assert_eq!(folder.succeeds(&format!("dxc -T ps_6_2 a.hlsl {flag}")), plain, "{flag}");
    }
}

#[test]
fn the_flag_for_16_bit_types_concerns_only_hlsl() {
    let folder = Folder::new();
    folder.put("a.comp.hlsl", "RWStructuredBuffer<half> all; [numthreads(1, 1, 1)] void main() { all[0] *= all[1]; }");
    let listing = |arguments: &str| folder.succeeds(&format!("compile {arguments} --target dxil-text -o -"));
    assert!(listing("a.comp.hlsl --shader-model 6.2").contains("fmul fast float"));
    assert!(listing("a.comp.hlsl --shader-model 6.2 --enable-16bit-types").contains("fmul fast half"));
    assert_eq!(listing("good.vert --enable-16bit-types"), listing("good.vert"));
}
