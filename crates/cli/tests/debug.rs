//! `chiaro debug`, driven by the transcripts in `debug/` and by the one in the manual.
//!
//! A transcript starts with `$ SHADER... -- FLAGS`, and must hold for each shader by itself, or for two that are joined by
//! `+`. It is run with and without `-O`, and on other compilers' modules, unless a line `# builds: ...` follows. In what is
//! expected, `…` stands for any text, and a line that starts with `? ` may be missing.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

const PROMPT: &str = "(chiaro) ";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A copy of `debug/`.
fn workspace() -> TempDir {
    let folder = TempDir::new().unwrap();
    for entry in fs::read_dir(root().join("crates/cli/tests/debug")).unwrap().flatten() {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    folder
}

fn start(folder: &Path, arguments: &str, commands: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chiaro"));
    command.arg("debug").args(arguments.split_whitespace()).arg("--echo").current_dir(folder);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A debugger that cannot start reads nothing.
    _ = child.stdin.take().unwrap().write_all(commands.as_bytes());
    child
}

fn debug(folder: &Path, arguments: &str, commands: &str) -> String {
    let output = start(folder, arguments, commands).wait_with_output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn succeed(folder: &Path, program: &str, arguments: &str) {
    let output = Command::new(program).args(arguments.split_whitespace()).current_dir(folder).output();
    assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{program} {arguments}: {output:?}");
}

/// The first difference.
fn replay(folder: &Path, arguments: &str, transcript: &str) -> Result<(), String> {
    let commands: String =
        transcript.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix(PROMPT)?))).collect();
    let output = debug(folder, arguments, &commands);
    let mut found = output.lines().peekable();
    let mut command = "";
    for line in transcript.lines().filter(|line| !line.starts_with("# ") && !line.starts_with("$ ") && !line.is_empty())
    {
        let pattern =
            line.strip_prefix("? ").unwrap_or(line).split('…').map(regex::escape).collect::<Vec<_>>().join(".*");
        let pattern = regex::Regex::new(&format!("^{pattern}$")).unwrap();
        if found.next_if(|found| pattern.is_match(found)).is_none() && !line.starts_with("? ") {
            return Err(format!("{command}\n  expected {line}\n     found {}", found.next().unwrap_or("the end")));
        }
        command = if line.starts_with(PROMPT) { line } else { command };
    }
    found.next().map_or(Ok(()), |more| Err(format!("{command}\n  unexpected {more}")))
}

/// What to give the debugger for one build of a shader.
fn build(folder: &Path, shader: &str, build: &str) -> String {
    let module = format!("{shader}.spv");
    match (build, shader.strip_suffix(".hlsl")) {
        ("plain" | "optimised", _) => return shader.into(),
        ("bare", _) => succeed(folder, env!("CARGO_BIN_EXE_chiaro"), &format!("compile {shader}")),
        ("lines", _) => succeed(folder, env!("CARGO_BIN_EXE_chiaro"), &format!("glslc -g {shader} -o {module}")),
        (_, None) => {
            let level = if build == "peer" { "-Od" } else { "-Os" };
            succeed(folder, "glslang", &format!("-V -gVS {level} {shader} -o {module}"));
        }
        (_, Some(stem)) => {
            let profile =
                [(".frag", "ps"), (".vert", "vs"), ("", "cs")].iter().find(|row| stem.ends_with(row.0)).unwrap().1;
            let level = if build == "peer" { "-Od" } else { "-O3" };
            succeed(
                folder,
                "dxc",
                &format!("-spirv -fspv-debug=vulkan-with-source -T {profile}_6_0 {level} {shader} -Fo {module}"),
            );
        }
    }
    // The text must come from the module.
    fs::remove_file(folder.join(shader)).unwrap();
    module
}

fn replay_all(builds: &[&str]) {
    let (mut runs, mut failures) = (0, Vec::new());
    let paths = fs::read_dir(root().join("crates/cli/tests/debug")).unwrap().flatten().map(|entry| entry.path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "txt")) {
        let transcript = fs::read_to_string(&path).unwrap();
        let header = |start| transcript.lines().find_map(|line| line.strip_prefix(start));
        let (shaders, flags) = header("$ ").and_then(|line| line.split_once(" --")).unwrap();
        let wanted = header("# builds: ").unwrap_or("plain optimised peer optimised-peer").split(' ');
        for (kind, shaders) in
            wanted.filter(|kind| builds.contains(kind)).flat_map(|kind| shaders.split(' ').map(move |one| (kind, one)))
        {
            let folder = workspace();
            let files: Vec<_> = shaders.split('+').map(|shader| build(folder.path(), shader, kind)).collect();
            let arguments = format!("{} {flags} {}", files.join(" "), if kind == "optimised" { "-O" } else { "" });
            let outcome = replay(folder.path(), &arguments, &transcript);
            failures.extend(
                outcome.err().map(|error| format!("{:?}, {shaders}, {kind}: {error}", path.file_name().unwrap())),
            );
            runs += 1;
        }
    }
    assert!(runs > 0 && failures.is_empty(), "{} of {runs} differ:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn transcripts_hold_without_optimisation() {
    replay_all(&["plain", "lines", "bare"]);
}

#[test]
fn transcripts_hold_with_optimisation() {
    replay_all(&["optimised"]);
}

#[test]
#[ignore = "needs glslang and dxc; .ci/run runs it"]
fn transcripts_hold_on_the_modules_of_glslang_and_dxc() {
    replay_all(&["peer", "optimised-peer"]);
}

#[test]
#[ignore = "needs ../shared; .ci/run runs it"]
fn the_sample_shows_its_entry_parameters() {
    let transcript = "(chiaro) break main\nBreakpoint 1 at …\n(chiaro) run\nBreakpoint 1, main at …, pixel (63, 127)\n…
(chiaro) print input\ninput = {pos = (63.5, 127.5, 0.0, 1.0), color = (0.24804688, 0.49804688, 0.0, 1.0)}";
    for level in ["-O0", "-O"] {
        let arguments = format!("entry_parameters.hlsl --pixel 63,127 {level}");
        assert_eq!(replay(&root().join("../shared/samples"), &arguments, transcript), Ok(()));
    }
}

fn pixels(path: &Path) -> Vec<[f32; 4]> {
    chiaro_scene::Picture::from_png(&fs::read(path).unwrap()).unwrap().0.pixels
}

#[test]
fn the_manual_is_current() {
    let (folder, manual) = (TempDir::new().unwrap(), fs::read_to_string(root().join("docs/debugging.md")).unwrap());
    let walkthrough =
        manual.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap()).collect::<String>();
    assert!(walkthrough.starts_with("$ chiaro debug examples/highlight.frag\n"));
    fs::copy(root().join("examples/highlight.frag"), folder.path().join("highlight.frag")).unwrap();
    replay(folder.path(), "highlight.frag", &walkthrough).unwrap_or_else(|difference| panic!("{difference}"));
    assert!(pixels(&folder.path().join("highlight.png")) == pixels(&root().join("docs/highlight.png")));
}

#[test]
fn a_picture_has_the_value_of_the_fragment_that_is_seen() {
    for level in ["-O0", "-O"] {
        let folder = workspace();
        debug(
            folder.path(),
            &format!("layers.vert layers.frag --scene layers.toml {level}"),
            "picture p.png shade at 9",
        );
        // The far triangle comes last and covers everything, but the near one hides it on the left.
        let [near, far] = [0.2, 0.6].map(|grey| [grey, grey, grey, 1.0]);
        assert_eq!(pixels(&folder.path().join("p.png")), [near, near, far, far].repeat(2));
    }
}

#[test]
fn what_cannot_be_debugged_is_named() {
    let folder = workspace();
    for (arguments, complaint) in [
        ("sum.comp --pixel 1,2", "there is no pixel (1, 2): no fragment shader runs"),
        ("sum.comp --invocation 16", "there is no invocation (16, 0, 0): the scene dispatches 16 by 1 by 1"),
        ("sum.comp --pixel 1", "a pixel is given as X,Y"),
        ("missing.comp", "cannot read `missing.comp`"),
    ] {
        let output = start(folder.path(), arguments, "run").wait_with_output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
    }
}

#[test]
#[cfg(unix)]
fn an_endless_loop_can_be_interrupted() {
    let folder = workspace();
    let mut child =
        start(folder.path(), "endless.comp --max-steps 999999999999", "run\nprint count > 0\nreverse-next\n");
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "looping"));
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let rest: Vec<_> = lines.collect();
    assert!(rest[0] == "Interrupted." && rest.contains(&"count > 0 = true".into()), "{rest:?}");
    assert!(child.wait().unwrap().success());
}

#[test]
fn mangled_commands_get_answers() {
    let transcripts = ["expressions", "breakpoints", "lanes", "watchpoints", "mistakes"];
    let folder = workspace();
    let text: String =
        transcripts.map(|name| fs::read_to_string(folder.path().join(format!("{name}.txt"))).unwrap()).concat();
    let commands: Vec<Vec<char>> =
        text.lines().filter_map(|line| Some(line.strip_prefix(PROMPT)?.chars().collect())).collect();
    let mut state = 9u64;
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let mut script = String::new();
    for _ in 0..3000 {
        let (first, second) = (&commands[random(commands.len())], &commands[random(commands.len())]);
        let (cut, resumption) = (first.len() - random(first.len()) / 2, random(second.len() + 1));
        script.extend(first[..cut].iter().chain(&second[resumption..]).chain(&['\n']));
        script += if random(30) == 0 { "delete\nstart\nnext 4\n" } else { "" };
    }
    fs::write(folder.path().join("script"), script + "start\nprint 6 * 7\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_chiaro"));
    command.args(["debug", "sum.comp", "--scene", "sum.toml", "-O"]).current_dir(&folder);
    let output = command.stdin(fs::File::open(folder.path().join("script")).unwrap()).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.stdout.ends_with(b"6 * 7 = 42\n"), "{:?}", errors.lines().rev().take(9).collect::<Vec<_>>());
}

#[test]
fn a_script_may_end_its_lines_in_any_way() {
    let folder = workspace();
    for end in ["\n", "\r\n", "\r"] {
        let said = debug(folder.path(), "sum.comp", &["# Sums", "print 1 + 1", "quit", "print 3", ""].join(end));
        assert!(said.ends_with("1 + 1 = 2\n(chiaro) quit\n"), "{said}");
    }
}
