//! `chiaro run` and `chiaro printf`, on the examples and on stored files.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// The exit status, standard output and standard error. In `arguments`, `@` stands for the folder of examples.
fn chiaro(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/").display().to_string();
    let arguments = arguments.split(' ').map(|argument| argument.replace('@', &examples));
    let output = Command::new(env!("CARGO_BIN_EXE_chiaro")).args(arguments).current_dir(folder).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

const HELLO: &str = "invocation 0 is at (0.0, 0.0)\ninvocation 1 is at (3.0, 4.0)\n";

#[test]
fn a_shader_prints_and_its_results_are_listed() {
    let (status, out, errors) = chiaro(&folder(&[]), "run @hello.comp");
    assert_eq!((status, &*errors), (0, ""));
    assert!(out.starts_with(HELLO) && out.ends_with("\nlengths: float[] = [0.0, 5.0, 10.0, 15.0]\n"), "{out}");
}

#[test]
fn a_scene_is_a_unit_test() {
    let folder = folder(&[("wrong.json", "\u{feff}{\"expect\": {\"results\": [1]}}\r\n")]);
    assert_eq!(chiaro(&folder, "run @reduce.comp --scene @reduce.toml --strict"), (0, "".into(), "".into()));
    let complaint = "error: `expect.results[0]`: expected 1.0, found 0.0\n";
    assert_eq!(chiaro(&folder, "run @reduce.comp --scene wrong.json"), (1, "".into(), complaint.into()));
}

#[test]
fn a_picture_can_be_the_next_runs_texture() {
    let copy = "#version 450\nuniform sampler2D source; in vec2 uv; out vec4 color; void main() { color = texture(source, uv); }";
    let scene =
        "images.source.file = 'sphere.png'\nexpect = [{ pixel = [0, 0], value = [0.1, 0.14, 0.24, 1], abs = 0.003 }]";
    let folder = folder(&[("copy.frag", copy), ("copy.toml", scene)]);
    assert_eq!(chiaro(&folder, "run @sphere.frag -o sphere.png --nan --strict"), (0, "".into(), "".into()));
    assert_eq!(chiaro(&folder, "run copy.frag --scene copy.toml -o copy.png"), (0, "".into(), "".into()));
    assert!(fs::read(folder.path().join("copy.png")).unwrap() == fs::read(folder.path().join("sphere.png")).unwrap());
}

#[test]
fn undefined_behaviour_fails_only_a_strict_run() {
    let folder = folder(&[("short.toml", "buffers.lengths.count = 3")]);
    let (status, _, errors) = chiaro(&folder, "run @hello.comp --scene short.toml");
    assert!(
        status == 0 && errors.contains("hello.comp:11:") && errors.contains("index 3 is out of bounds"),
        "{errors}"
    );
    assert_eq!(chiaro(&folder, "run @hello.comp --scene short.toml --strict").0, 1);
}

#[test]
fn a_compiled_shader_fills_a_buffer_that_decodes() {
    let folder = folder(&[("room.toml", "buffers = [{ set = 1, binding = 3, value = { 2.count = 15 } }]")]);
    assert_eq!(chiaro(&folder, "compile @hello.comp --printf --set 1 -o hello.spv").0, 0);
    assert_eq!(chiaro(&folder, "run hello.spv --scene room.toml --save saved"), (0, "".into(), "".into()));
    let dropped = "warning: messages were dropped: the buffer needs 52 more bytes\n";
    assert_eq!(chiaro(&folder, "printf decode saved/0.bin --module hello.spv"), (0, HELLO.into(), dropped.into()));
}

#[test]
fn a_scene_may_count_in_floats_but_gives_no_null() {
    let folder = folder(&[
        ("A.COMP", "#version 450\nbuffer B { uint groups; }; void main() { groups = gl_NumWorkGroups.x; }"),
        ("floats.json", r#"{"groups": [3.0]}"#),
        ("half.json", r#"{"groups": [3.5]}"#),
        ("null.json", r#"{"buffers": {"groups": null}}"#),
    ]);
    assert_eq!(chiaro(&folder, "run A.COMP --scene floats.json").1, "groups: uint = 3\n");
    assert!(chiaro(&folder, "run A.COMP --scene half.json").2.contains("a whole number"));
    assert!(chiaro(&folder, "run A.COMP --scene null.json").2.contains("`null` is only for `expect`"));
}
