//! The control flow that the passes refuse to take.

use crate::code;

const LOOP: &str = "OpBranch %head  %head = OpLabel  OpLoopMerge %end %step None  OpBranchConditional %c %body %end";

#[test]
fn what_is_not_structured_is_refused_at_its_instruction() {
    let rows = [
        ("OpBranchConditional %c %a %b  %a = OpLabel  OpReturn  %b = OpLabel", "has no merge instruction, in OpBranchConditional"),
        (
            "OpBranch %head  %head = OpLabel  OpLoopMerge %end %end None  OpBranch %end  %end = OpLabel",
            "not the loop's own block, in OpLoopMerge",
        ),
        (
            "LOOP  %body = OpLabel  OpBranchConditional %c %step %end  %step = OpLabel  OpReturn  %end = OpLabel",
            "left before its back edge, in OpReturn",
        ),
        (
            "OpSelectionMerge %outer None  OpBranchConditional %c %in_outer %outer  %in_outer = OpLabel
            OpSelectionMerge %inner None  OpBranchConditional %c %a %inner  %a = OpLabel  OpBranch %outer
            %inner = OpLabel  OpBranch %outer  %outer = OpLabel",
            "not structured, in OpBranch",
        ),
        (
            "OpSelectionMerge %end None  OpSwitch %x %a 1 %b  %a = OpLabel  OpBranch %both  %b = OpLabel  OpBranch %both
            %both = OpLabel  OpBranch %end  %end = OpLabel",
            "not structured, in OpBranch",
        ),
    ];
    for (text, complaint) in rows {
        let words = code(&text.replace("LOOP", LOOP)).words();
        let error = chiaro_ir::read_structured(&words).err().unwrap();
        let opcode = chiaro_spirv::Op(words[error.offset / 4] as _);
        assert!(error.message.ends_with(complaint) && complaint.ends_with(&format!("{opcode:?}")), "{error}");
        assert!(chiaro_ir::read(&words).is_ok());
    }
}

#[test]
fn cases_fall_through_and_leave_their_loop() {
    let text = format!(
        "{LOOP}  %body = OpLabel  OpSelectionMerge %after None  OpSwitch %x %after 0 %a 1 %b 2 %d
        %a = OpLabel  OpBranchConditional %c %b %step  %b = OpLabel  OpBranchConditional %c %end %after
        %d = OpLabel  OpReturn  %after = OpLabel  OpBranch %step
        %step = OpLabel  OpBranchConditional %c %head %end  %end = OpLabel"
    );
    assert_eq!(chiaro_ir::read_structured(&code(&text).words()).err(), None);
}
