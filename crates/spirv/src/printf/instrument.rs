//! Turns each printf into a call of a function that appends a record to a buffer.
//!
//! The call takes the printf's place in its block and all branching is in the new function, so blocks, phis, loop
//! headers and debug information stay as they are.

use std::collections::{BTreeMap, HashMap};

use super::calls::{Call, Calls, Value, text};
use super::{Class, Error, SET};
use crate::binary::{Instruction, Module, string_words};
use crate::{Decoration, MAGIC, MemoryModel, Op, Scope, StorageClass, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub set: u32,
    pub binding: u32,
    pub shader_id: u32,
}

/// SPIR-V §2.17.
const MOST_IDS: u32 = 4_194_303;
const MOST_RECORD_WORDS: usize = 4096;

/// The members of the buffer's block.
const REQUESTED: u32 = 1;
const RECORDS: u32 = 2;

/// Ids keep their numbers. A module without a printf only loses the import.
pub fn instrument(words: &[u32], placement: Placement) -> Result<Vec<u32>, Error> {
    let module = Module::read(words)?;
    let found = Calls::find(module)?;
    if module.bound > MOST_IDS || found.definitions.keys().any(|&id| id >= module.bound) {
        return Err(Error::Module { offset: 12, problem: "the bound does not fit the module's ids" });
    }
    let mut patcher = Patcher::new(module, placement);
    if !found.calls.is_empty() {
        check_binding(module, placement)?;
        patcher.declare_buffer();
    }
    let mut replacements = HashMap::new();
    for (ordinal, instruction) in (0..).zip(module.instructions()) {
        let Some(call) = found.calls.get(&ordinal) else { continue };
        if call.record_words() > MOST_RECORD_WORDS {
            return Err(Error::Module {
                offset: instruction.index * 4,
                problem: "a printf has over 4096 words to print",
            });
        }
        replacements.insert(instruction.index, patcher.replace(ordinal, call, instruction.operands[1]));
    }
    Ok(patcher.assemble(&replacements))
}

fn check_binding(module: Module<'_>, Placement { set, binding, .. }: Placement) -> Result<(), Error> {
    let (mut sets, mut bound) = (HashMap::new(), Vec::new());
    for instruction in module.instructions().filter(|instruction| instruction.op == Op::Decorate) {
        match *instruction.operands {
            [id, kind, value] if kind == Decoration::DescriptorSet.0 => drop(sets.insert(id, value)),
            [id, kind, value] if (kind, value) == (Decoration::Binding.0, binding) => bound.push(id),
            _ => {}
        }
    }
    let clashes = bound.iter().any(|id| sets.get(id).copied().unwrap_or(0) == set);
    if clashes { Err(Error::BindingInUse { set, binding }) } else { Ok(()) }
}

fn emit(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | u32::from(op));
    words.extend(operands);
}

struct Patcher<'a> {
    module: Module<'a>,
    placement: Placement,
    bound: u32,
    /// The types that may not be declared twice, and the constants that have been added.
    declared: HashMap<(Op, Vec<u32>), u32>,
    scope: Scope,
    buffer: Option<u32>,
    /// For each size of record: the function that writes one, and the type of its parameter.
    writers: BTreeMap<usize, (u32, u32)>,
    notes: Vec<u32>,
    annotations: Vec<u32>,
    globals: Vec<u32>,
    functions: Vec<u32>,
    /// What is being built: the replacement of a call, or a function.
    code: Vec<u32>,
}

impl<'a> Patcher<'a> {
    fn new(module: Module<'a>, placement: Placement) -> Self {
        let (mut declared, mut scope) = (HashMap::new(), Scope::Device);
        for Instruction { op, operands, .. } in module.instructions() {
            match (op, operands) {
                (Op::TypeVoid | Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector, [id, rest @ ..]) => {
                    declared.insert((op, rest.to_vec()), *id);
                }
                // Device scope would need a capability there.
                (Op::MemoryModel, &[_, model]) if model == MemoryModel::Vulkan.0 => scope = Scope::QueueFamily,
                _ => {}
            }
        }
        let [notes, annotations, globals, functions, code] = Default::default();
        let (bound, writers) = (module.bound, BTreeMap::new());
        Self {
            module,
            placement,
            bound,
            declared,
            scope,
            buffer: None,
            writers,
            notes,
            annotations,
            globals,
            functions,
            code,
        }
    }

    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        self.declared.get(&(op, operands.to_vec())).copied().unwrap_or_else(|| {
            let id = self.fresh();
            emit(&mut self.globals, op, &[&[id], operands].concat());
            self.declared.insert((op, operands.to_vec()), id);
            id
        })
    }

    fn uint(&mut self) -> u32 {
        self.ty(Op::TypeInt, &[32, 0])
    }

    fn constant(&mut self, value: u32) -> u32 {
        self.declared.get(&(Op::Constant, vec![value])).copied().unwrap_or_else(|| {
            let (ty, id) = (self.uint(), self.fresh());
            emit(&mut self.globals, Op::Constant, &[ty, id, value]);
            self.declared.insert((Op::Constant, vec![value]), id);
            id
        })
    }

    fn compute(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.fresh();
        emit(&mut self.code, op, &[&[ty, id], operands].concat());
        id
    }

    /// Before 1.3, the storage-buffer class would need an extension.
    fn class(&self) -> StorageClass {
        if self.module.version < Version::V1_3 { StorageClass::Uniform } else { StorageClass::StorageBuffer }
    }

    fn declare_buffer(&mut self) {
        let (uint, class) = (self.uint(), self.class());
        let records = self.ty(Op::TypeRuntimeArray, &[uint]);
        let block = self.ty(Op::TypeStruct, &[uint, uint, records]);
        let (pointer, buffer) = (self.ty(Op::TypePointer, &[class.0, block]), self.fresh());
        emit(&mut self.globals, Op::Variable, &[pointer, buffer, class.0]);
        let kind = if class == StorageClass::Uniform { Decoration::BufferBlock } else { Decoration::Block };
        let annotations = &mut self.annotations;
        emit(annotations, Op::Decorate, &[records, Decoration::ArrayStride.0, 4]);
        emit(annotations, Op::Decorate, &[block, kind.0]);
        (0..3).for_each(|member| {
            emit(annotations, Op::MemberDecorate, &[block, member, Decoration::Offset.0, 4 * member])
        });
        emit(annotations, Op::Decorate, &[buffer, Decoration::DescriptorSet.0, self.placement.set]);
        emit(annotations, Op::Decorate, &[buffer, Decoration::Binding.0, self.placement.binding]);
        self.buffer = Some(buffer);
    }

    /// The function that writes a record of `size` words. They come as one array, since a function may have only 255
    /// parameters.
    fn writer(&mut self, size: usize) -> (u32, u32) {
        if let Some(&writer) = self.writers.get(&size) {
            return writer;
        }
        let (uint, void, bool) = (self.uint(), self.ty(Op::TypeVoid, &[]), self.ty(Op::TypeBool, &[]));
        let [length, requested, records, scope, relaxed] =
            [size as u32, REQUESTED, RECORDS, self.scope.0, 0].map(|value| self.constant(value));
        let array = self.ty(Op::TypeArray, &[uint, length]);
        let signature = self.ty(Op::TypeFunction, &[void, array]);
        let (pointer, buffer) = (self.ty(Op::TypePointer, &[self.class().0, uint]), self.buffer.unwrap_or(0));
        let [entry, write, end] = [(); 3].map(|()| self.fresh());

        let function = self.compute(Op::Function, void, &[0, signature]);
        let record = self.compute(Op::FunctionParameter, array, &[]);
        emit(&mut self.code, Op::Label, &[entry]);
        let counter = self.compute(Op::AccessChain, pointer, &[buffer, requested]);
        let start = self.compute(Op::AtomicIAdd, uint, &[counter, scope, relaxed, length]);
        let room = self.compute(Op::ArrayLength, uint, &[buffer, RECORDS]);
        // `start + length` may wrap around, so the test subtracts.
        let starts_inside = self.compute(Op::ULessThanEqual, bool, &[start, room]);
        let left = self.compute(Op::ISub, uint, &[room, start]);
        let ends_inside = self.compute(Op::ULessThanEqual, bool, &[length, left]);
        let fits = self.compute(Op::LogicalAnd, bool, &[starts_inside, ends_inside]);
        emit(&mut self.code, Op::SelectionMerge, &[end, 0]);
        emit(&mut self.code, Op::BranchConditional, &[fits, write, end]);
        emit(&mut self.code, Op::Label, &[write]);
        for index in 0..size as u32 {
            let offset = self.constant(index);
            let position = self.compute(Op::IAdd, uint, &[start, offset]);
            let place = self.compute(Op::AccessChain, pointer, &[buffer, records, position]);
            let word = self.compute(Op::CompositeExtract, uint, &[record, index]);
            emit(&mut self.code, Op::Store, &[place, word]);
        }
        emit(&mut self.code, Op::Branch, &[end]);
        emit(&mut self.code, Op::Label, &[end]);
        emit(&mut self.code, Op::Return, &[]);
        emit(&mut self.code, Op::FunctionEnd, &[]);
        self.functions.append(&mut self.code);
        self.writers.insert(size, (function, array));
        (function, array)
    }

    /// The instructions that stand in for the printf with this `result`.
    fn replace(&mut self, ordinal: u32, call: &Call, result: u32) -> Vec<u32> {
        let (size, note) = (call.record_words(), self.fresh());
        emit(
            &mut self.notes,
            Op::String,
            &[note].into_iter().chain(string_words(&call.note(ordinal))).collect::<Vec<_>>(),
        );
        let (writer, array) = self.writer(size);
        let header = [size as u32, self.placement.shader_id, ordinal, call.format];
        let mut words = header.map(|word| self.constant(word)).to_vec();
        for value in &call.values {
            value.paths.iter().for_each(|path| self.encode(value, path, &mut words));
        }
        let (record, void) = (self.compute(Op::CompositeConstruct, array, &words), self.ty(Op::TypeVoid, &[]));
        emit(&mut self.code, Op::FunctionCall, &[void, result, writer, record]);
        std::mem::take(&mut self.code)
    }

    /// Adds the words of one component. A narrow vector is widened whole: a module that can only store such types may
    /// convert them, but not take them apart.
    fn encode(&mut self, value: &Value, path: &[u32], words: &mut Vec<u32>) {
        let (uint, class) = (self.uint(), value.ty.class);
        let (mut id, mut ty) = (value.id, value.component_type);
        let widening = (value.ty.bits < 32).then(|| match class {
            Class::Float => (Op::FConvert, self.ty(Op::TypeFloat, &[32])),
            Class::Signed => (Op::SConvert, uint),
            _ => (Op::UConvert, uint),
        });
        if let (Some((op, wide)), [_]) = (widening, path) {
            let vector = self.ty(Op::TypeVector, &[wide, value.ty.components]);
            (id, ty) = (self.compute(op, vector, &[id]), wide);
        }
        if !path.is_empty() {
            id = self.compute(Op::CompositeExtract, ty, &[&[id], path].concat());
        }
        if let Some((op, wide)) = widening.filter(|&(_, wide)| wide != ty) {
            (id, ty) = (self.compute(op, wide, &[id]), wide);
        }
        match class {
            Class::String => words.push(self.constant(id)),
            Class::Bool => {
                let [one, zero] = [1, 0].map(|word| self.constant(word));
                words.push(self.compute(Op::Select, uint, &[id, one, zero]));
            }
            _ if value.ty.bits == 64 => {
                let pair = self.ty(Op::TypeVector, &[uint, 2]);
                let halves = self.compute(Op::Bitcast, pair, &[id]);
                words.extend([0, 1].map(|half| self.compute(Op::CompositeExtract, uint, &[halves, half])));
            }
            _ if ty == uint => words.push(id),
            _ => words.push(self.compute(Op::Bitcast, uint, &[id])),
        }
    }

    /// `replacements` go by the index of the word that they replace.
    fn assemble(mut self, replacements: &HashMap<usize, Vec<u32>>) -> Vec<u32> {
        let Module { version, generator, schema, .. } = self.module;
        let imports = self.module.instructions().filter(|instruction| instruction.op == Op::ExtInstImport);
        let names: Vec<_> = imports.map(|import| text(import.operands.get(1..).unwrap_or_default())).collect();
        let keeps_extension = names.iter().any(|name| name.starts_with("NonSemantic.") && name != SET);
        let extension: Vec<_> = string_words("SPV_KHR_non_semantic_info").collect();
        let mut words = vec![MAGIC, version.word(), generator, self.bound, schema];
        for Instruction { op, operands, index } in self.module.instructions() {
            if op == Op::String {
                words.append(&mut self.notes);
            }
            if !precedes_annotations(op) {
                words.append(&mut self.annotations);
            }
            if op == Op::Function {
                words.append(&mut self.globals);
            }
            match (op, operands, self.buffer) {
                (Op::ExtInstImport, [_, name @ ..], _) if text(name) == SET => {}
                (Op::Extension, name, _) if !keeps_extension && name == extension => {}
                (Op::EntryPoint, _, Some(buffer)) if version >= Version::V1_4 => {
                    emit(&mut words, op, &[operands, &[buffer]].concat());
                }
                _ => match replacements.get(&index) {
                    Some(replacement) => words.extend(replacement),
                    None => emit(&mut words, op, operands),
                },
            }
        }
        words.append(&mut self.functions);
        words
    }
}

/// Whether `op` belongs to a section before that of the annotations (§2.4).
fn precedes_annotations(op: Op) -> bool {
    matches!(
        op,
        Op::Capability
            | Op::Extension
            | Op::ExtInstImport
            | Op::MemoryModel
            | Op::SamplerImageAddressingModeNV
            | Op::EntryPoint
            | Op::ExecutionMode
            | Op::ExecutionModeId
            | Op::String
            | Op::SourceExtension
            | Op::Source
            | Op::SourceContinued
            | Op::Name
            | Op::MemberName
            | Op::ModuleProcessed
    )
}
