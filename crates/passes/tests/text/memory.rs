use chiaro_passes::Pass::*;

use crate::{Shader, code};

#[test]
fn stores_in_two_arms_meet_in_a_phi() {
    let shader = code(
        "OpStore %v %x  OpSelectionMerge %end None  OpBranchConditional %c %then %end
        %then = OpLabel  OpStore %v %y  OpBranch %end
        %end = OpLabel  %a = OpLoad %uint %v  OpStore %out %a",
    );
    Shader { locals: "%v = OpVariable %local Function", ..shader }
        .after(&[Promote])
        .stores(&["OpPhi %x"])
        .has(0, "Function %uint");
}

#[test]
fn an_array_splits_unless_it_is_indexed_at_run_time() {
    for (index, arrays) in [("%uint_1", 0), ("%x", 1)] {
        let text = format!(
            "%p = OpAccessChain %local %v %uint_0  OpStore %p %y  %q = OpAccessChain %local %v {index}  %a = OpLoad %uint %q"
        );
        let shader = Shader { locals: "%v = OpVariable %local_pair Function", ..code(&text) };
        shader.after(&[Split]).has(arrays, "OpTypeArray").has(2 * arrays, "OpAccessChain");
    }
}

#[test]
fn a_volatile_local_stays_in_memory() {
    let shader = code("OpStore %v %x Volatile  %a = OpLoad %uint %v Volatile");
    Shader { locals: "%v = OpVariable %local Function", ..shader }
        .after(&[Promote, Simplify, DeadCode])
        .has(2, "Volatile");
}

#[test]
fn a_load_is_forwarded_until_something_may_change_the_memory() {
    let cases = [
        ("", "", "%y"),
        ("", "OpControlBarrier %uint_2 %uint_2 %uint_0", "OpLoad"),
        ("", "%old = OpAtomicIAdd %uint %in %uint_2 %uint_0 %uint_1", "OpLoad"),
        ("", "%first = OpGroupNonUniformElect %bool %uint_3", "OpLoad"),
        ("OpDecorate %in Coherent", "", "OpLoad"),
    ];
    for (decorations, between, stored) in cases {
        let text = format!("OpStore %in %y  {between}  %a = OpLoad %uint %in  OpStore %out %a");
        Shader { decorations, ..code(&text) }.after(&[Simplify]).stores(&[stored]);
    }
}

#[test]
fn a_store_to_another_element_may_be_to_the_same() {
    let shader = code(
        "%p = OpAccessChain %local %v %x  %q = OpAccessChain %local %v %y
        OpStore %p %uint_1  OpStore %q %uint_2  %a = OpLoad %uint %p  OpStore %out %a",
    );
    Shader { locals: "%v = OpVariable %local_pair Function", ..shader }.after(&[Simplify]).stores(&["OpLoad"]);
}

#[test]
fn a_variable_that_is_never_read_goes_with_its_stores() {
    let shader = code("%p = OpAccessChain %local %v %x  OpStore %p %y");
    Shader { locals: "%v = OpVariable %local_pair Function", ..shader }
        .after(&[DeadCode])
        .has(0, "OpStore")
        .has(0, "OpTypeArray");
}

#[test]
fn a_component_that_turns_out_to_be_out_of_range_is_still_chosen_at_run_time() {
    let shader = code("OpStore %i %uint_3  %at = OpLoad %uint %i  %p = OpAccessChain %local %v %at  OpStore %p %x");
    let (globals, locals) = (
        "%vector = OpTypePointer Function %v2uint",
        "%v = OpVariable %vector Function  %i = OpVariable %local Function",
    );
    Shader { globals, locals, ..shader }.after(&[Promote, Simplify]).has(1, "OpVectorInsertDynamic");
}
