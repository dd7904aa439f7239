use std::sync::Arc;

use chiaro_base::{List, Source};
use chiaro_spirv::{DebugBaseTypeAttributeEncoding, ExecutionModel, Op, StorageClass};

use crate::debug::{
    self, Declaration, File, Format, Home, Inlining, Location, LocationId, Position, Range, Record, Scope, State,
};
use crate::testing::Shader;
use crate::{Module, verify, write};

/// The opcode and operands of each instruction that `module` is written as.
fn instructions(module: &Module) -> Vec<(Op, Vec<u32>)> {
    verify(module).unwrap();
    let words = write(module).unwrap();
    let mut rest = &words[5..];
    let next = || {
        let count = (rest.first()? >> 16) as usize;
        rest.split_off(..count).map(|words| (Op(words[0] as u16), words[1..].to_vec()))
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn a_cycle_of_types_gets_a_forward_pointer() {
    let mut module = Shader::new(ExecutionModel::GLCompute, 2).finish();
    let pointer = module.forward_pointer(StorageClass::PhysicalStorageBuffer);
    let node = module.add_global(Op::TypeStruct, None, &[pointer.into()], LocationId::NONE);
    module.complete_pointer(pointer, node);
    assert_eq!(module.pointer_type(StorageClass::PhysicalStorageBuffer, node), pointer);
    let ops: Vec<_> = instructions(&module).into_iter().map(|(op, _)| op).collect();
    assert!(ops.windows(3).any(|ops| ops == [Op::TypeForwardPointer, Op::TypeStruct, Op::TypePointer]));
}

#[test]
fn a_stride_is_part_of_an_array_type() {
    let mut module = Shader::new(ExecutionModel::GLCompute, 0).finish();
    let (uint, length) = (module.integer_type(32, false), module.uint(2));
    let [plain, narrow, wide, again] =
        [None, Some(4), Some(16), Some(4)].map(|stride| module.array_type(uint, Some(length), stride));
    assert!(plain != narrow && narrow != wide && narrow == again);
}

#[test]
fn an_overlong_instruction_is_refused_at_its_line() {
    let mut shader = Shader::new(ExecutionModel::GLCompute, 0);
    let file = shader.module.debug.files.push(File { name: "a.comp".into(), source: None });
    let range = Range { start: Position { file, line: 7, column: 1 }, end_line: 7, end_column: 1 };
    shader.location = shader.module.debug.locations.push(Location { range: Some(range), ..Location::default() });
    shader.emit(Op(60_000), None, &[], &vec![0; 65_535]);
    let message = write(&shader.finish()).unwrap_err().message;
    assert!(message.contains("at most 65535 words") && message.ends_with("a.comp:7"), "{message}");
}

#[test]
fn what_the_version_lacks_is_refused() {
    let mut shader = Shader::new(ExecutionModel::GLCompute, 0);
    let (truth, subgroup) = (shader.truth(), shader.module.uint(3));
    shader.emit(Op::GroupNonUniformElect, shader.module[truth].ty, &[subgroup], &[]);
    assert_eq!(write(&shader.finish()).unwrap_err().message, "GroupNonUniform needs SPIR-V 1.3, not 1.0");
}

#[test]
fn a_long_source_is_continued_and_stays_text() {
    let text = "// 影\n".repeat(100_000);
    let mut module = Shader::new(ExecutionModel::GLCompute, 0).finish();
    module.debug.format = Some(Format::Full);
    module.debug.files.push(File { name: "a".into(), source: Some(Arc::new(Source::new("a", &*text))) });
    let written = instructions(&module);
    let string = |id: u32| {
        let (_, words) = written.iter().find(|(op, words)| *op == Op::String && words[0] == id).unwrap();
        String::from_utf8(words[1..].iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect())
            .unwrap()
    };
    let is_source = |(op, words): &&(Op, Vec<u32>)| *op == Op::ExtInst && matches!(words[3], 35 | 102);
    let pieces: Vec<_> = written.iter().filter(is_source).map(|(_, words)| string(*words.last().unwrap())).collect();
    assert_eq!((pieces.len(), pieces.concat()), (3, text));
}

#[test]
fn a_record_names_its_part_and_its_inlining_site() {
    let mut shader = Shader::new(ExecutionModel::GLCompute, 0);
    let (value, info) = (shader.module.uint(9), &mut shader.module.debug);
    info.format = Some(Format::Full);
    info.files.push(File { name: "a".into(), source: None });
    let ty = info.types.push(debug::Type::Basic {
        name: "uint".into(),
        bits: 32,
        encoding: DebugBaseTypeAttributeEncoding::Unsigned,
    });
    let signature = info.types.push(debug::Type::Function { result: None, parameters: Vec::new() });
    let scope = info.scopes.push(Scope::Function { declaration: Declaration::default(), ty: signature, body_line: 1 });
    let variable = info.variables.push(debug::Variable {
        declaration: Declaration::default(),
        ty,
        home: Home::Local { scope, parameter: None },
    });
    let inlined_at = Some(info.inlinings.push(Inlining { line: 4, scope, outer: None }));
    let location = info.locations.push(Location { scope: Some(scope), inlined_at, ..Location::default() });
    let path = info.paths.push([9]);
    for (path, state) in [(path, State::Value(value)), (List::EMPTY, State::Unavailable)] {
        let marker = shader.module.add_record(Record { variable, path, inlined_at, state }, location);
        assert_eq!(shader.module.uses(marker).count(), 0);
        shader.place(marker);
    }
    let written = instructions(&shader.finish());
    let of = |number| {
        written.iter().filter(move |(op, words)| *op == Op::ExtInst && words[3] == number).map(|(_, words)| words)
    };
    let result_of = |wanted| written.iter().find(|(op, _)| *op == wanted).unwrap().1[1];
    let (nine, undefined) = (result_of(Op::Constant), result_of(Op::Undef));
    let values: Vec<_> = of(29).map(|words| (words[5], words[7..].to_vec())).collect();
    assert_eq!(values, [(nine, vec![nine]), (undefined, vec![])]);
    assert_eq!(of(23).next().unwrap()[5], of(25).next().unwrap()[1]);
}
