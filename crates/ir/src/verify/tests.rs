use std::sync::Arc;

use chiaro_base::Source;
use chiaro_spirv::{ExecutionModel, Op, StorageClass};

use crate::debug::{File, Location, Position, Range};
use crate::testing::Shader;
use crate::{Id, verify};

/// What the verifier says of the function that `fill` writes, given the constant `1u` and its type.
fn verdict(fill: impl FnOnce(&mut Shader, Id, Option<Id>)) -> String {
    let mut shader = Shader::new(ExecutionModel::GLCompute, 0);
    let one = shader.module.uint(1);
    let uint = shader.module[one].ty;
    fill(&mut shader, one, uint);
    verify(&shader.finish()).map_or_else(|error| error.message, |()| "valid".into())
}

#[track_caller]
fn assert_says(expected: &str, fill: impl FnOnce(&mut Shader, Id, Option<Id>)) {
    let verdict = verdict(fill);
    assert!(verdict.contains(expected), "{verdict}");
}

/// Writes `if (true) { one + one }`. Returns the sum, and the labels of the header and the arm.
fn selection(shader: &mut Shader, one: Id) -> [Id; 3] {
    let (header, truth) = (shader.module.functions[0].blocks.last().unwrap().label, shader.truth());
    let (arm, merge) = (shader.label(), shader.label());
    shader.emit(Op::SelectionMerge, None, &[merge], &[0]);
    shader.emit(Op::BranchConditional, None, &[truth, arm, merge], &[]);
    shader.open(arm);
    let sum = shader.emit(Op::IAdd, shader.module[one].ty, &[one, one], &[]);
    shader.emit(Op::Branch, None, &[merge], &[]);
    shader.open(merge);
    [sum, header, arm]
}

#[test]
fn operands_follow_the_grammar() {
    assert_says("an operand is missing", |shader, one, uint| _ = shader.emit(Op::IAdd, uint, &[one], &[]));
    assert_says("too many", |shader, one, uint| _ = shader.emit(Op::Not, uint, &[one, one], &[]));
    assert_says("a literal stands", |shader, one, uint| _ = shader.emit(Op::IAdd, uint, &[one], &[1]));
    assert_says("not the grammar's", |shader, one, _| _ = shader.emit(Op::Not, None, &[one], &[]));
}

#[test]
fn a_mask_brings_its_parameters() {
    for (literals, expected) in [(&[2, 4][..], "valid"), (&[2], "an operand is missing")] {
        assert_says(expected, |shader, _, uint| {
            let variable = shader.variable(StorageClass::Private, uint.unwrap());
            shader.emit(Op::Load, uint, &[variable], literals);
        });
    }
}

#[test]
fn an_unknown_opcode_passes() {
    assert_says("valid", |shader, one, uint| _ = shader.emit(Op(60_000), uint, &[one], &[7]));
}

#[test]
fn types_must_agree() {
    assert_says("types do not agree", |shader, one, uint| _ = shader.emit(Op::FAdd, uint, &[one, one], &[]));
    assert_says("types do not agree", |shader, _, uint| {
        let (variable, truth) = (shader.variable(StorageClass::Private, uint.unwrap()), shader.truth());
        shader.emit(Op::Store, None, &[variable, truth], &[]);
    });
}

#[test]
fn a_value_leaves_an_arm_only_through_a_phi() {
    assert_says("does not dominate", |shader, one, uint| {
        let [sum, ..] = selection(shader, one);
        shader.emit(Op::Not, uint, &[sum], &[]);
    });
    assert_says("valid", |shader, one, uint| {
        let [sum, header, arm] = selection(shader, one);
        shader.emit(Op::Phi, uint, &[sum, arm, one, header], &[]);
    });
    assert_says("does not dominate", |shader, one, uint| {
        let [sum, header, arm] = selection(shader, one);
        shader.emit(Op::Phi, uint, &[sum, header, one, arm], &[]);
    });
    assert_says("predecessors", |shader, one, uint| {
        let [sum, _, arm] = selection(shader, one);
        shader.emit(Op::Phi, uint, &[sum, arm], &[]);
    });
}

#[test]
fn blocks_end_once() {
    assert_says("out of place", |shader, _, _| _ = shader.emit(Op::Return, None, &[], &[]));
    assert_says("no terminator", |shader, _, _| {
        let label = shader.label();
        shader.open(label);
    });
}

#[test]
fn only_a_loop_has_a_back_edge() {
    assert_says("goes back", |shader, _, _| {
        let (again, after, truth) = (shader.label(), shader.label(), shader.truth());
        shader.emit(Op::Branch, None, &[again], &[]);
        shader.open(again);
        shader.emit(Op::BranchConditional, None, &[truth, again, after], &[]);
        shader.open(after);
    });
}

#[test]
fn a_long_row_of_selections_needs_no_stack() {
    assert_says("valid", |shader, one, _| (0..20_000).for_each(|_| _ = selection(shader, one)));
}

#[test]
fn positions_lie_inside_the_embedded_text() {
    for (line, column, expected) in [(2, 3, "valid"), (2, 4, "outside the embedded source"), (3, 1, "outside")] {
        assert_says(expected, |shader, _, _| {
            let debug = &mut shader.module.debug;
            let file = debug.files.push(File { name: "a".into(), source: Some(Arc::new(Source::new("a", "abc\nde"))) });
            let range = Range { start: Position { file, line, column }, end_line: line, end_column: column };
            debug.locations.push(Location { range: Some(range), ..Location::default() });
        });
    }
}
