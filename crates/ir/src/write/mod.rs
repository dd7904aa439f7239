//! A module as SPIR-V words.

mod describe;
mod lines;
#[cfg(test)]
mod tests;

use chiaro_spirv::{AddressingModel, Capability, MAGIC, Op, StorageClass};

use crate::debug::Format;
use crate::instruction::string_words;
use crate::{Error, Function, Id, Limit, Module, Operand, RECORD, Requirements, requirements};

/// Tools without a number from Khronos write 0.
const GENERATOR: u32 = 0;

/// Fails if the module is past a limit of the format, or uses what its version lacks. The same module always gives the
/// same words.
pub fn write(module: &Module) -> Result<Vec<u32>, Error> {
    if let Some(id) = module.unknown {
        return Err(Error::at(module, id, "ids cannot be renumbered around an instruction that is not known"));
    }
    let mut writer = Writer {
        module,
        requirements: requirements(module)?,
        numbers: vec![0; module.next_id().index()],
        bound: 1,
        sections: Default::default(),
        described: Default::default(),
        failure: None,
    };
    // An instruction has about four words, and its `DebugLine` ten.
    let words_each = if module.debug.format == Some(Format::Full) { 16 } else { 5 };
    writer.sections[Section::Functions as usize].reserve(writer.numbers.len() * words_each);
    writer.globals();
    writer.sources();
    if module.debug.format == Some(Format::Full) {
        writer.describe_module();
    }
    module.functions.iter().for_each(|function| writer.function(function));
    for (section, ids) in [(Section::Names, &module.names), (Section::Annotations, &module.annotations)] {
        ids.iter().for_each(|&id| writer.instruction(section, id));
    }
    writer.preamble();
    writer.finish()
}

/// The parts of a module, in order (§2.4). They fill side by side.
#[derive(Clone, Copy)]
enum Section {
    Requirements,
    Imports,
    EntryPoints,
    Strings,
    Sources,
    Names,
    Annotations,
    Globals,
    Functions,
}

struct Writer<'a> {
    module: &'a Module,
    requirements: Requirements,
    /// For each id, its number, or 0 until it is first mentioned.
    numbers: Vec<u32>,
    bound: u32,
    sections: [Vec<u32>; Section::Functions as usize + 1],
    described: describe::Described,
    failure: Option<Error>,
}

impl Writer<'_> {
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    #[inline]
    fn number(&mut self, id: Id) -> u32 {
        if self.numbers[id.index()] == 0 {
            self.numbers[id.index()] = self.fresh();
        }
        self.numbers[id.index()]
    }

    /// Writes an instruction that the module does not hold.
    fn emit(&mut self, section: Section, op: Op, operands: impl IntoIterator<Item = u32>) {
        let words = &mut self.sections[section as usize];
        let start = words.len();
        words.push(0);
        words.extend(operands);
        let count = words.len() - start;
        words[start] = first_word(op, count);
        if count > Limit::WORDS.most {
            self.failure.get_or_insert_with(|| Error::new(format_args!("{}, in {op:?}", Limit::WORDS)));
        }
    }

    fn instruction(&mut self, section: Section, id: Id) {
        let (instruction, operands) = (self.module[id], self.module.operands(id));
        let count = 1 + usize::from(instruction.ty.is_some()) + usize::from(instruction.has_result) + operands.len();
        if count > Limit::WORDS.most {
            self.failure.get_or_insert_with(|| Error::at(self.module, id, Limit::WORDS));
        }
        let mut words = std::mem::take(&mut self.sections[section as usize]);
        words.push(first_word(instruction.op, count));
        if let Some(ty) = instruction.ty {
            words.push(self.number(ty));
        }
        if instruction.has_result {
            words.push(self.number(id));
        }
        words.extend(operands.iter().map(|&operand| match operand {
            Operand::Id(id) => self.number(id),
            Operand::Literal(word) => word,
        }));
        self.sections[section as usize] = words;
    }

    fn globals(&mut self) {
        let module = self.module;
        for &id in &module.globals {
            // Globals get their numbers in order, so a pointer without one is being named ahead of its place.
            // References are always declared ahead: the validator otherwise takes one for a number of each 8- or 16-bit
            // type in its block, and lets no instruction cast it.
            let is_reference = |(class, pointee): (_, Id)| {
                class == StorageClass::PhysicalStorageBuffer && module[pointee].op == Op::TypeStruct
            };
            let own = module.as_pointer(id).is_some_and(is_reference).then_some(id);
            for operand in module.uses(id).chain(own) {
                if let (0, Some((class, _))) = (self.numbers[operand.index()], module.as_pointer(operand)) {
                    let pointer = self.number(operand);
                    self.emit(Section::Globals, Op::TypeForwardPointer, [pointer, class.0]);
                }
            }
            let section = match module[id].op {
                Op::ExtInstImport => Section::Imports,
                Op::String => Section::Strings,
                _ => Section::Globals,
            };
            self.instruction(section, id);
        }
    }

    fn function(&mut self, function: &Function) {
        let module = self.module;
        let mut cursor = lines::Cursor::default();
        for &id in [function.id].iter().chain(&function.parameters) {
            self.instruction(Section::Functions, id);
        }
        let mut undefined_scope = function.scope.filter(|_| module.debug.format == Some(Format::Full));
        for block in &function.blocks {
            self.instruction(Section::Functions, block.label);
            cursor.start_block();
            for &id in &block.instructions {
                let op = module[id].op;
                if module.debug.format.is_some() && cursor.admits(op) {
                    if let Some(scope) = undefined_scope.take() {
                        self.define_function(&mut cursor, scope, function.id);
                    }
                    self.locate(&mut cursor, module.debug.locations[module[id].location]);
                }
                if op != RECORD {
                    self.instruction(Section::Functions, id);
                } else if let (Some(Format::Full), Some(record)) = (module.debug.format, module.record(id)) {
                    self.record(record);
                }
            }
        }
        self.emit(Section::Functions, Op::FunctionEnd, []);
    }

    fn preamble(&mut self) {
        let module = self.module;
        let Requirements { capabilities, extensions } = std::mem::take(&mut self.requirements);
        for capability in &capabilities {
            self.emit(Section::Requirements, Op::Capability, [capability.0]);
        }
        for extension in &extensions {
            self.emit(Section::Requirements, Op::Extension, string_words(extension));
        }
        let has_addresses = capabilities.contains(&Capability::PhysicalStorageBufferAddresses);
        let addressing =
            if has_addresses { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        self.emit(Section::EntryPoints, Op::MemoryModel, [addressing.0, module.memory_model.0]);
        for entry_point in &module.entry_points {
            let mut words = vec![entry_point.model.0, self.number(entry_point.function)];
            words.extend(string_words(&entry_point.name));
            words.extend(entry_point.interface.iter().map(|&variable| self.number(variable)));
            self.emit(Section::EntryPoints, Op::EntryPoint, words);
        }
        module.modes.iter().for_each(|&id| self.instruction(Section::EntryPoints, id));
    }

    fn finish(self) -> Result<Vec<u32>, Error> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        if self.bound as usize - 1 > Limit::IDS.most {
            return Err(Error::new(Limit::IDS));
        }
        let header = [MAGIC, self.module.target.version.word(), GENERATOR, self.bound, 0];
        let parts: Vec<&[u32]> = [&header[..]].into_iter().chain(self.sections.iter().map(Vec::as_slice)).collect();
        Ok(parts.concat())
    }
}

fn first_word(op: Op, count: usize) -> u32 {
    (count as u32) << 16 | u32::from(op)
}
