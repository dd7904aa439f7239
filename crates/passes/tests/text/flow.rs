use chiaro_passes::Pass::*;

use crate::{Shader, code};

/// Stores each value of the counter.
fn counting(bound: &str, control: &str, body: &str) -> String {
    format!(
        "OpBranch %head
        %head = OpLabel  %i = OpPhi %uint %uint_0 %entry %next %step  %more = OpULessThan %bool %i {bound}
        OpLoopMerge %end %step {control}  OpBranchConditional %more %body %end
        %body = OpLabel  {body}  OpBranch %step
        %step = OpLabel  %next = OpIAdd %uint %i %uint_1  OpBranch %head
        %end = OpLabel "
    )
}

fn diamond(control: &str, arm: &str) -> String {
    format!(
        "OpSelectionMerge %end {control}  OpBranchConditional %c %then %end
        %then = OpLabel  %a = {arm} %uint %x %y  OpBranch %end
        %end = OpLabel  %b = OpPhi %uint %x %entry %a %then  OpStore %out %b"
    )
}

const EARLY_RETURN: &str = "%unary = OpTypeFunction %uint %uint
    %callee = OpFunction %uint None %unary  %p = OpFunctionParameter %uint  %first = OpLabel
    %zero = OpIEqual %bool %p %uint_0  OpSelectionMerge %rest None  OpBranchConditional %zero %early %rest
    %early = OpLabel  OpReturnValue %uint_3
    %rest = OpLabel  OpReturnValue %p  OpFunctionEnd";

#[test]
fn early_returns_are_inlined() {
    let calls = code(
        "%a = OpFunctionCall %uint %callee %uint_0  OpStore %out %a  %b = OpFunctionCall %uint %callee %uint_2  OpStore %out %b",
    );
    let shader = Shader { globals: EARLY_RETURN, ..calls };
    shader.after(&[Inline]).has(0, "OpFunctionCall").has(1, "OpFunctionEnd").has(2, "OpSwitch");
    shader.after(&[Inline, Promote, Simplify, Simplify]).stores(&["%uint_3", "%uint_2"]).has(1, "OpLabel");
}

#[test]
fn a_function_that_asks_to_stay_stays() {
    let globals = &EARLY_RETURN.replacen("None", "DontInline", 1);
    Shader { globals, ..code("%a = OpFunctionCall %uint %callee %x") }.after(&[Inline]).has(1, "OpFunctionCall");
}

#[test]
fn early_returns_stay_out_of_a_continue_construct() {
    let text = counting("%x", "None", "")
        .replace("%next = OpIAdd %uint %i %uint_1", "%next = OpFunctionCall %uint %callee %i");
    let inlined = Shader { globals: EARLY_RETURN, ..code(&text) }.after(&[Inline]);
    inlined.has(1, "OpFunctionCall").has(2, "OpReturnValue").has(0, "OpSwitch");
}

#[test]
fn a_known_condition_takes_its_arm_and_joins_the_blocks() {
    for (condition, stored) in [("%true", "OpIAdd"), ("%false", "%x")] {
        code(&diamond("None", "OpIAdd").replace("%c ", &format!("{condition} ")))
            .after(&[Simplify])
            .stores(&[stored])
            .has(1, "OpLabel");
    }
}

#[test]
fn only_a_marked_loop_of_known_length_unrolls() {
    let unrolled = |bound, control| {
        code(&(counting(bound, control, "OpStore %out %i") + "OpStore %out %i")).after(&[Unroll, Simplify])
    };
    unrolled("%uint_3", "Unroll").stores(&["%uint_0", "%uint_1", "%uint_2", "%uint_3"]).has(1, "OpLabel");
    unrolled("%uint_0", "Unroll").stores(&["%uint_0"]);
    unrolled("%uint_3", "None").has(1, "OpLoopMerge");
    unrolled("%x", "Unroll").has(1, "Unroll");
}

#[test]
fn only_harmless_arms_are_flattened() {
    code(&diamond("None", "OpIAdd")).after(&[Flatten]).stores(&["OpSelect %c"]).has(1, "OpLabel");
    code(&diamond("None", "OpUDiv")).after(&[Flatten]).stores(&["OpPhi"]);
    code(&diamond("DontFlatten", "OpIAdd")).after(&[Flatten]).stores(&["OpPhi"]);
}

#[test]
fn a_loop_goes_unless_something_depends_on_it() {
    code(&counting("%x", "None", "")).after(&[DeadCode]).has(1, "OpLabel");
    code(&(counting("%x", "None", "") + "OpStore %out %i")).after(&[DeadCode]).has(1, "OpLoopMerge");
    code(&counting("%x", "None", "%seen = OpLoad %uint %in Volatile")).after(&[DeadCode]).has(1, "OpLoopMerge");
}
