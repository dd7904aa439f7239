use chiaro_passes::Pass::*;

use crate::{Shader, code};

#[test]
fn constants_and_identities_fold() {
    let shader = code(
        "%a = OpIMul %uint %uint_2 %uint_3  OpStore %out %a
        %b = OpIAdd %uint %uint_0 %x  OpStore %out %b
        %d = OpIAdd %uint %x %uint_1  %e = OpIAdd %uint %d %uint_2  OpStore %out %e
        %g = OpIAdd %uint %x %y  %h = OpISub %uint %g %x  OpStore %out %h",
    );
    shader.after(&[Simplify]).stores(&["%uint_6", "%x", "OpIAdd %x %uint_3", "%y"]);
}

#[test]
fn floats_keep_their_nans_and_signed_zeros() {
    let shader = code(
        "%a = OpFAdd %float %f %float_0  %b = OpFMul %float %f %float_0  %d = OpFSub %float %f %f
        %e = OpFOrdEqual %bool %f %f  %g = OpFMul %float %f %float_1  %h = OpFSub %float %g %float_0
        %i = OpFOrdLessThan %bool %f %float_1  %j = OpLogicalNot %bool %i",
    );
    let listing = shader.after(&[Simplify]);
    listing.has(1, "OpFAdd %float %f %float_0").has(1, "OpFMul").has(1, "OpFSub").has(1, "OpFSub %float %f %f");
    listing.has(1, "OpFOrdEqual").has(1, "OpFUnordGreaterThanEqual %bool %f %float_1");
}

#[test]
fn precise_results_are_not_shared_with_others() {
    let shader = code("%a = OpFMul %float %f %f  %b = OpFMul %float %f %f  %d = OpFMul %float %f %f");
    Shader { decorations: "OpDecorate %b NoContraction", ..shader }
        .after(&[Simplify])
        .has(2, "OpFMul")
        .has(1, "NoContraction");
}

#[test]
fn specialisation_constants_are_not_folded() {
    let shader = code("%a = OpIMul %uint %special %uint_3  OpStore %out %a");
    Shader { globals: "%special = OpSpecConstant %uint 1", ..shader }.after(&[Simplify]).stores(&["OpIMul"]);
}

#[test]
fn components_are_followed_to_where_they_come_from() {
    let shader = code(
        "%v = OpCompositeConstruct %v2uint %x %uint_1  %w = OpCompositeInsert %v2uint %y %v 1
        %s = OpVectorShuffle %v2uint %w %v 1 2
        %a = OpCompositeExtract %uint %s 0  OpStore %out %a  %b = OpCompositeExtract %uint %s 1  OpStore %out %b",
    );
    shader.after(&[Simplify, DeadCode]).stores(&["%y", "%x"]).has(0, "%v2uint");
}

#[test]
fn a_result_is_reused_only_where_it_dominates() {
    let shader = code(
        "%a = OpIMul %uint %x %y  OpSelectionMerge %end None  OpBranchConditional %c %then %end
        %then = OpLabel  %b = OpIMul %uint %y %x  %d = OpISub %uint %x %y  OpBranch %end
        %end = OpLabel  %e = OpISub %uint %x %y  %g = OpISub %uint %y %x",
    );
    shader.after(&[Simplify]).has(1, "OpIMul").has(3, "OpISub");
}

#[test]
fn what_depends_on_other_invocations_is_not_reused() {
    let ballot = |name| format!("%{name} = OpGroupNonUniformBroadcastFirst %uint %uint_3 %x  OpStore %out %{name} ");
    code(&(ballot("a") + &ballot("b"))).after(&[Simplify, DeadCode]).has(2, "OpGroupNonUniformBroadcastFirst");
}

#[test]
fn a_replacement_takes_over_non_uniformity() {
    let shader = code("%a = OpCopyObject %uint %x  OpStore %out %a");
    Shader { decorations: "OpDecorate %a NonUniform", ..shader }.after(&[Simplify]).has(1, "OpDecorate %x NonUniform");
}

#[test]
fn an_instruction_that_no_pass_knows_has_effects() {
    let shader = code(
        "%a = OpLoad %uint %in  %clock = OpReadClockKHR %v2uint %uint_3  %b = OpLoad %uint %in  %d = OpISub %uint %a %b  OpStore %out %d",
    );
    shader.after(&[Simplify, DeadCode]).has(1, "OpReadClockKHR").has(2, "= OpLoad");
}
