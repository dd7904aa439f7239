use chiaro_spirv::{Op, assemble};

use crate::debug::{Format, State, Type};
use crate::{read, write};

const DESCRIBED: &str = r#"
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.102"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "a.comp"
%text = OpString "void main() {
  uint x = 7;
}"
%name = OpString "x"
OpDecorate %group RelaxedPrecision
%group = OpDecorationGroup
OpGroupDecorate %group %x
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%pointer = OpTypePointer Function %uint
%twin = OpTypePointer Function %uint
%signature = OpTypeFunction %void
%n1 = OpConstant %uint 1
%n2 = OpConstant %uint 2
%n6 = OpConstant %uint 6
%n7 = OpConstant %uint 7
%n32 = OpConstant %uint 32
%source = OpExtInst %void %set DebugSource %file %text
%unit = OpExtInst %void %set DebugCompilationUnit %n1 %n1 %source %n2
%basic = OpExtInst %void %set DebugTypeBasic %name %n32 %n6 %n1
%alias = OpExtInst %void %set DebugTypedef %name %basic %source %n1 %n1 %unit
%routine = OpExtInst %void %set DebugTypeFunction %n1 %void
%scope = OpExtInst %void %set DebugFunction %name %routine %source %n1 %n1 %unit %name %n1 %n1
%local = OpExtInst %void %set DebugLocalVariable %name %alias %source %n2 %n1 %scope %n1
%empty = OpExtInst %void %set DebugExpression
%main = OpFunction %void None %signature
%start = OpLabel
%x = OpVariable %pointer Function
%d1 = OpExtInst %void %set DebugDeclare %local %x %empty
%y = OpVariable %twin Function
%d2 = OpExtInst %void %set DebugScope %scope
%d3 = OpExtInst %void %set DebugFunctionDefinition %scope %main
%d4 = OpExtInst %void %set DebugLine %source %n2 %n2 %n2 %n32
OpStore %x %n7
OpReturn
OpFunctionEnd
"#;

fn words() -> Vec<u32> {
    assemble(DESCRIBED).unwrap()
}

#[test]
fn debug_information_becomes_typed_data() {
    let module = read(&words()).unwrap();
    let (debug, code) = (&module.debug, module.code().collect::<Vec<_>>());
    assert_eq!((debug.format, module.functions[0].scope.is_some()), (Some(Format::Full), true));
    let record = module.record(code[2]).unwrap();
    assert_eq!(record.state, State::Memory(code[0]));
    assert!(matches!(debug.types[debug.variables[record.variable].ty], Type::Basic { bits: 32, .. }));
    let range = debug.locations[module[code[3]].location].range.unwrap();
    assert_eq!((range.start.line, range.start.column, range.end_column), (2, 2, 14));
}

#[test]
fn a_range_from_column_zero_has_a_line_but_is_no_halt() {
    for (columns, halts) in [("%zero %n7", false), ("%zero %zero", true), ("%n2 %n7", true)] {
        let text = DESCRIBED.replace("%n2 %n2 %n2 %n32", &format!("%n2 %n2 {columns}"));
        let text = text.replace("%n7 = ", "%zero = OpConstant %uint 0\n%n7 = ");
        let first = read(&assemble(&text).unwrap()).unwrap();
        let second = read(&write(&first).unwrap()).unwrap();
        for module in [first, second] {
            let store = module.code().find(|&id| module[id].op == Op::Store).unwrap();
            let location = module.debug.locations[module[store].location];
            assert_eq!((location.position().map(|at| at.line), location.range.is_some()), (Some(2), halts));
        }
    }
}

#[test]
fn twins_merge_and_what_only_debug_information_used_is_gone() {
    let module = read(&words()).unwrap();
    let ops: Vec<_> = module.globals.iter().map(|&id| module[id].op).collect();
    assert_eq!(ops, [Op::TypeVoid, Op::TypeInt, Op::TypePointer, Op::TypeFunction, Op::Constant]);
    assert_eq!(module.id_at(module.annotations[0], 0), module.code().next());
}

#[test]
fn a_second_round_trip_changes_nothing() {
    let once = write(&read(&words()).unwrap()).unwrap();
    assert_eq!(write(&read(&once).unwrap()).unwrap(), once);
}

#[test]
fn an_unknown_instruction_is_kept_but_cannot_be_renumbered() {
    let mut words = words();
    let store = words.len() - 5;
    words[store] = 3 << 16 | 60_000;
    let module = read(&words).unwrap();
    assert_eq!(module.unknown.map(|id| module[id].op), Some(Op(60_000)));
    assert!(write(&module).unwrap_err().message.contains("Op(60000)"));
}

#[test]
fn an_error_gives_the_offset() {
    let mut words = words();
    let store = words.len() - 5;
    words[store + 2] = 999;
    assert_eq!(
        read(&words).err().unwrap().to_string(),
        format!("at byte {}: %999 is not defined, in OpStore", store * 4)
    );
    let cut = read(&self::words()[..store]).err().unwrap();
    assert!(cut.message.starts_with("the module ends inside a function"));
}

#[test]
fn no_change_to_one_word_panics() {
    let (original, mut accepted) = (words(), 0);
    for index in 0..original.len() {
        for word in (0..36).chain([u32::MAX, original[index] ^ 1, original[index] ^ 1 << 16]) {
            let mut words = original.clone();
            words[index] = word;
            accepted += usize::from(read(&words).is_ok_and(|module| write(&module).is_ok()));
        }
    }
    assert!(accepted > 1000);
}
