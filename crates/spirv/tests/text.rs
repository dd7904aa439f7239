use chiaro_spirv::{IdStyle, assemble, disassemble};

/// Every form of operand, as the disassembler spells it.
const LISTING: &str = r#"OpCapability Shader
%1 = OpExtInstImport "GLSL.std.450"
%2 = OpExtInstImport "NonSemantic.Unheard"
%3 = OpString "a \"b\" \\ ; é"
OpName %_7 "7"
OpName %a_b "a.b"
OpName %a_b_0 "a_b"
OpDecorate %gl_WorkGroupID BuiltIn WorkgroupId
OpDecorate %a_b FPMaxErrorDecorationINTEL 1.5
OpGroupMemberDecorate %a_b %_7 1 %_7 2
%long = OpTypeInt 64 1
%bfloat16 = OpTypeFloat 16 BFloat16KHR
%v2long = OpTypeVector %long 2
%long_n5000000000 = OpConstant %long -5000000000
%bfloat16_0x1_8p_0 = OpConstant %bfloat16 0x1.8p+0
%_7 = OpSpecConstantOp %long CompositeExtract %a_b 1 2
%a_b = OpExtInst %long %1 SAbs %_7
%a_b_0 = OpExtInst %long %2 9 %_7 %_7
OpCopyMemory %a_b %_7 Volatile|Aligned|MakePointerAvailable 4 %_7 None
OpSwitch %a_b %_7 -1 %_7 4294967296 %_7"#;

fn body(words: &[u32], style: IdStyle) -> String {
    disassemble(words, style).unwrap().lines().skip(5).map(str::trim_start).collect::<Vec<_>>().join("\n")
}

#[test]
fn text_and_words_survive_each_other() {
    let words = assemble(&format!("; SPIR-V\n; Version: 1.3\n{LISTING}")).unwrap();
    assert_eq!(body(&words, IdStyle::Friendly), LISTING);
    assert_eq!(words[1], 0x0001_0300);
    assert_eq!(words[words.len() - 9..], [0x0009_00fb, 5, 4, u32::MAX, u32::MAX, 4, 0, 1, 4]);
    assert_eq!(assemble(&disassemble(&words, IdStyle::Raw).unwrap()).unwrap(), words);
}

#[test]
fn what_the_grammar_lacks_passes_through() {
    let words = assemble("!0x0003fff0 %9 -1\n%void = OpTypeVoid\nOpCapability !60000").unwrap();
    assert_eq!(words[3..], [10, 0, 0x0003_fff0, 9, u32::MAX, 0x0002_0013, 1, 0x0002_0011, 60000]);
    let expected = "OpUnknown(65520, 3) 9 4294967295 ; opcode 65520 is not known\n%1 = OpTypeVoid\n\
                    OpUnknown(17, 2) 60000 ; Capability 60000 is not known";
    assert_eq!(body(&words, IdStyle::Friendly), expected);
    assert_eq!(assemble(&disassemble(&words, IdStyle::Friendly).unwrap()).unwrap(), words);
}

#[test]
fn errors_point_at_the_word() {
    for (text, word, message) in [
        ("OpCapability Shadr", "Shadr", "expected an operand of kind Capability, found `Shadr`"),
        ("OpName %a", "OpName", "OpName lacks an operand: LiteralString"),
        ("OpTypeVoid", "OpTypeVoid", "OpTypeVoid needs `%id =` before it"),
        ("%a = OpReturn", "OpReturn", "OpReturn has no result"),
        ("OpReturn 1", "1", "expected the next instruction, found `1`"),
        ("%a = OpTypeInt 8 0 %b = OpConstant %a 256", "256", "expected a number that fits its type, found `256`"),
        ("OpName %a \"b\\\"", "\"", "this string has no closing `\"`"),
        ("%a =", "%a", "an opcode must follow this id"),
    ] {
        let error = assemble(text).unwrap_err();
        assert_eq!((&text[error.range], error.message.as_str()), (word, message));
    }
}

#[test]
fn damaged_modules_are_listed_or_refused() {
    let words = assemble(LISTING).unwrap();
    let mut listed = 0;
    for index in 0..words.len() {
        for bit in 0..32 {
            let mut damaged = words.clone();
            damaged[index] ^= 1 << bit;
            if let Ok(text) = disassemble(&damaged, IdStyle::Friendly) {
                assert!(text.starts_with("; SPIR-V\n"));
                listed += 1;
            }
        }
    }
    assert!((1..words.len() * 32).contains(&listed));
}
