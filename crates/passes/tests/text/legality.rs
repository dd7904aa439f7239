use chiaro_passes::{Illegal, legalize};

use crate::{Listing, Shader};

/// Two buffers, and a function that gives back the one that it is given by way of a struct and a private variable.
const BUFFERS: &str = "%block = OpTypeStruct %uint  %buffer = OpTypePointer StorageBuffer %block  %word = OpTypePointer StorageBuffer %uint
    %first = OpVariable %buffer StorageBuffer  %second = OpVariable %buffer StorageBuffer
    %holder = OpTypeStruct %uint %buffer  %to_holder = OpTypePointer Private %holder  %to_buffer = OpTypePointer Private %buffer
    %held = OpVariable %to_holder Private  %local_buffer = OpTypePointer Function %buffer  %relay = OpTypeFunction %buffer %buffer
    %pass = OpFunction %buffer DontInline %relay  %given = OpFunctionParameter %buffer  %start = OpLabel
    %whole = OpCompositeConstruct %holder %uint_0 %given  OpStore %held %whole
    %member = OpAccessChain %to_buffer %held %uint_1  %back = OpLoad %buffer %member  OpReturnValue %back  OpFunctionEnd";

fn choose(condition: &str) -> Result<Listing, Illegal> {
    let code = &format!(
        "OpStore %v %first  OpSelectionMerge %end None  OpBranchConditional {condition} %then %end
        %then = OpLabel  %other = OpFunctionCall %buffer %pass %second  OpStore %v %other  OpBranch %end
        %end = OpLabel  %chosen = OpLoad %buffer %v  %p = OpAccessChain %word %chosen %uint_0  %unused = OpLoad %uint %p"
    );
    let decorations = "OpName %first \"first\" OpName %second \"second\" OpDecorate %block Block";
    let mut module =
        Shader { decorations, globals: BUFFERS, locals: "%v = OpVariable %local_buffer Function", code }.read();
    legalize(&mut module).map(|()| Listing::new(&module))
}

#[test]
fn a_buffer_is_traced_through_variables_structs_and_calls() {
    for (condition, buffer) in [("%true", "%second %uint_0"), ("%false", "%first %uint_0")] {
        choose(condition).unwrap().has(1, buffer).has(1, "= OpLoad").has(0, "Private").has(2, " StorageBuffer\n");
    }
}

#[test]
fn a_choice_at_run_time_is_refused() {
    assert!(choose("%c").err().unwrap().message.contains("only known at run time"));
}

#[test]
fn a_legal_module_is_left_alone() {
    let mut module = crate::code("%a = OpIAdd %uint %uint_1 %uint_2").read();
    legalize(&mut module).unwrap();
    Listing::new(&module).has(1, "OpIAdd");
}
