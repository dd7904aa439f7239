//! Any compiler's SPIR-V as a module.
//!
//! Code must be well formed. Debug information is often not, so what cannot be understood of it is left out rather
//! than refused.

mod describe;
mod functions;
mod lines;
mod parse;
#[cfg(test)]
mod tests;

use chiaro_base::IdMap;
use chiaro_spirv::{
    AddressingModel, Capability, Client, DebugInfo, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass, Target, binary,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::debug::{LocationId, State};
use crate::{EntryPoint, Id, Module, Operand, RECORD, verify};
use parse::{Kind, Parsed, Raw, Role, text};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset}: {message}")]
pub struct ReadError {
    pub offset: usize,
    pub message: String,
}

impl From<binary::ReadError> for ReadError {
    fn from(error: binary::ReadError) -> Self {
        Self { offset: error.offset, message: error.fault.to_string() }
    }
}

/// The module passes [`verify`]. Equal types and constants are merged, and the constants and strings that only debug
/// information used are gone.
pub fn read(words: &[u32]) -> Result<Module, ReadError> {
    read_numbered(words).map(|(module, _)| module)
}

/// As [`read`], with the number that each id has in `words`. Of ids that have been merged, the lowest counts.
pub fn read_numbered(words: &[u32]) -> Result<(Module, IdMap<Id, u32>), ReadError> {
    read_checked(words, |_| Ok(()))
}

/// As [`read`], for a module that is to be transformed: its control flow must be structured too.
pub fn read_structured(words: &[u32]) -> Result<Module, ReadError> {
    read_checked(words, verify::structure::check).map(|(module, _)| module)
}

type Check = fn(&Module) -> Result<(), crate::Error>;

fn read_checked(words: &[u32], check: Check) -> Result<(Module, IdMap<Id, u32>), ReadError> {
    let header = binary::Module::read(words)?;
    let parsed = Parsed::new(header, words.len())?;
    let minor = match header.version.minor {
        0 => 0,
        1..=3 => 1,
        4..=5 => 2,
        _ => 3,
    };
    let mut reader = Reader {
        parsed: &parsed,
        module: Module::new(Target { client: Client::Vulkan { minor }, version: header.version }),
        ids: FxHashMap::default(),
        offsets: IdMap::default(),
        described: Default::default(),
    };
    reader.module.reserve(parsed.instructions.len());
    reader.ids.reserve(parsed.instructions.len());
    let first_function = parsed.instructions.iter().position(|raw| raw.op == Op::Function);
    let (declarations, code) = parsed.instructions.split_at(first_function.unwrap_or(parsed.instructions.len()));
    reader.globals(declarations)?;
    reader.files();
    reader.describe();
    reader.functions(code)?;
    reader.preamble(declarations)?;
    let mut numbers = IdMap::<Id, u32>::default();
    for (&number, &id) in &reader.ids {
        numbers[id] = if numbers[id] == 0 { number } else { number.min(numbers[id]) };
    }
    Ok((reader.finish(words.len() * 4, check)?, numbers))
}

struct Reader<'a> {
    parsed: &'a Parsed<'a>,
    module: Module,
    /// By number.
    ids: FxHashMap<u32, Id>,
    offsets: IdMap<Id, usize>,
    described: describe::Described,
}

type Operands = SmallVec<[Operand; 8]>;

/// Whether `op` stands before the types and says something about the module or its ids.
fn is_preamble(op: Op) -> bool {
    is_annotation(op)
        || matches!(
            op,
            Op::Capability
                | Op::Extension
                | Op::MemoryModel
                | Op::EntryPoint
                | Op::ExecutionMode
                | Op::ExecutionModeId
                | Op::Source
                | Op::SourceContinued
                | Op::SourceExtension
                | Op::ModuleProcessed
                | Op::Name
                | Op::MemberName
                | Op::DecorationGroup
                | Op::GroupDecorate
                | Op::GroupMemberDecorate
        )
}

fn is_annotation(op: Op) -> bool {
    matches!(
        op,
        Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::MemberDecorateIdEXT
    )
}

/// Whether a global is nothing but its content. What is `decorated` keeps its identity, if SPIR-V lets it have twins.
fn is_interned(op: Op, decorated: bool) -> bool {
    let name = op.entry().map_or("", |entry| entry.name());
    match op {
        Op::TypeStruct => false,
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR | Op::Undef => !decorated,
        Op::String | Op::ExtInstImport => true,
        _ => name.starts_with("OpType") || name.starts_with("OpConstant") && !decorated,
    }
}

impl Reader<'_> {
    fn id(&self, raw: &Raw<'_>, number: u32) -> Result<Id, ReadError> {
        self.ids.get(&number).copied().ok_or_else(|| raw.error(format_args!("%{number} is not defined")))
    }

    /// The result type and the operands.
    fn content(&self, raw: &Raw<'_>) -> Result<(Option<Id>, Operands), ReadError> {
        let operand = |(kind, word)| match kind {
            Kind::Id => self.id(raw, word).map(Operand::Id),
            Kind::Literal => Ok(Operand::Literal(word)),
            // Taking it for an id keeps alive whatever it may name.
            Kind::Unknown => Ok(self.id(raw, word).map_or(Operand::Literal(word), Operand::Id)),
        };
        let ty = raw.ty.map(|ty| self.id(raw, ty)).transpose()?;
        Ok((ty, self.parsed.operands(raw).map(operand).collect::<Result<_, _>>()?))
    }

    /// Makes the instruction that `raw` spells.
    fn add(&mut self, raw: &Raw<'_>, location: LocationId) -> Result<Id, ReadError> {
        let (ty, operands) = self.content(raw)?;
        let id = self.module.add(raw.op, ty, operands, location);
        self.made(raw, id);
        Ok(id)
    }

    fn made(&mut self, raw: &Raw<'_>, id: Id) {
        self.offsets[id] = raw.offset;
        if self.parsed.operands(raw).any(|(kind, _)| kind == Kind::Unknown) {
            self.module.unknown.get_or_insert(id);
        }
    }

    /// The constants and strings that nothing but debug information names.
    fn only_described(&self) -> FxHashSet<u32> {
        let (mut described, mut used) = (FxHashSet::default(), FxHashSet::default());
        let describes =
            |raw: &Raw<'_>| raw.role != Role::Code || raw.op == Op::Line || raw.op == Op::Source && raw.words.len() > 2;
        if !self.parsed.instructions.iter().any(describes) {
            return described;
        }
        for raw in &self.parsed.instructions {
            let named = self.parsed.operands(raw).filter(|&(kind, _)| kind != Kind::Literal).map(|(_, word)| word);
            match (raw.role, raw.op) {
                (Role::Code, Op::Line | Op::Source) | (Role::Debug | Role::Dropped, _) => described.extend(named),
                _ => used.extend(named),
            }
            match describe::as_debug(raw) {
                Some((DebugInfo::DebugValue, &[_, value, ..])) => used.extend([value]),
                Some((DebugInfo::DebugGlobalVariable, operands)) => used.extend(operands.get(7)),
                _ => {}
            }
        }
        let is_plain =
            |raw: &Raw<'_>| matches!(raw.op, Op::String | Op::Constant | Op::ConstantTrue | Op::ConstantFalse);
        described.retain(|number| !used.contains(number) && self.parsed.definition(*number).is_some_and(is_plain));
        described
    }

    fn globals(&mut self, declarations: &[Raw<'_>]) -> Result<(), ReadError> {
        let unused = self.only_described();
        let (mut decorated, mut strides) = (FxHashSet::default(), FxHashMap::default());
        for raw in declarations {
            match (raw.op, raw.words) {
                (Op::Decorate, &[target, decoration, stride]) if decoration == Decoration::ArrayStride.0 => {
                    decorated.insert(target);
                    strides.insert(target, stride);
                }
                (Op::GroupDecorate, [_, targets @ ..]) => decorated.extend(targets),
                (op, &[target, ..]) if is_annotation(op) => drop(decorated.insert(target)),
                _ => {}
            }
        }
        for raw in declarations.iter().filter(|raw| raw.role == Role::Code && !is_preamble(raw.op)) {
            let number = match (raw.op, raw.words, raw.result) {
                (Op::Line | Op::NoLine | Op::Nop, ..) => continue,
                (Op::TypeForwardPointer, &[pointer, class], _) => {
                    let definition = self.parsed.definition(pointer);
                    if !definition.is_some_and(|later| later.op == Op::TypePointer && later.offset > raw.offset) {
                        return Err(raw.error(format_args!("%{pointer} is not a pointer type that follows")));
                    }
                    self.ids.entry(pointer).or_insert_with(|| self.module.forward_pointer(StorageClass(class)));
                    continue;
                }
                (_, _, Some(number)) if unused.contains(&number) => continue,
                (_, _, Some(number)) => number,
                (_, _, None) if raw.op.entry().is_none() => {
                    let id = self.add(raw, LocationId::NONE)?;
                    self.module.annotations.push(id);
                    continue;
                }
                (_, _, None) => return Err(raw.error("an instruction stands outside any function")),
            };
            let id = self.global(raw, number, decorated.contains(&number))?;
            if let (Op::TypeArray | Op::TypeRuntimeArray, Some(&stride)) = (raw.op, strides.get(&number))
                && let Some(element) = self.module.id_at(id, 0)
            {
                let length = self.module.id_at(id, 1);
                self.module.strided_arrays.entry((element, length, stride)).or_insert(id);
            }
        }
        Ok(())
    }

    fn global(&mut self, raw: &Raw<'_>, number: u32, decorated: bool) -> Result<Id, ReadError> {
        let (ty, operands) = self.content(raw)?;
        let id = match (self.ids.get(&number), &operands[..]) {
            (Some(&pointer), &[_, Operand::Id(pointee)]) => {
                self.module.complete_pointer(pointer, pointee);
                pointer
            }
            _ if raw.op == Op::String => self.module.string(&text(raw.words)),
            _ if is_interned(raw.op, decorated) => self.module.intern(raw.op, ty, &operands),
            _ => self.module.add_global(raw.op, ty, &operands, LocationId::NONE),
        };
        self.ids.insert(number, id);
        self.made(raw, id);
        Ok(id)
    }

    fn preamble(&mut self, declarations: &[Raw<'_>]) -> Result<(), ReadError> {
        let mut groups: FxHashMap<u32, Vec<&Raw<'_>>> = FxHashMap::default();
        let is_group = |number| self.parsed.definition(number).is_some_and(|raw| raw.op == Op::DecorationGroup);
        for raw in declarations {
            match (raw.op, raw.words) {
                (Op::Capability, &[capability]) => self.module.capabilities.push(Capability(capability)),
                (Op::Extension, name) => self.module.extensions.push(text(name)),
                (Op::MemoryModel, &[addressing, memory]) => {
                    let addressing = AddressingModel(addressing);
                    if !matches!(addressing, AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64) {
                        return Err(raw.error(format_args!("{addressing:?} addressing is for kernels, not shaders")));
                    }
                    self.module.memory_model = MemoryModel(memory);
                }
                (Op::EntryPoint, &[model, function, ref name @ ..]) => {
                    let interface = self.content(raw)?.1.iter().skip(2).filter_map(|operand| operand.as_id()).collect();
                    let (model, function) = (ExecutionModel(model), self.id(raw, function)?);
                    self.module.entry_points.push(EntryPoint { model, function, name: text(name), interface });
                }
                (Op::ExecutionMode | Op::ExecutionModeId, words) => {
                    if words.get(1) == Some(&ExecutionMode::OriginLowerLeft.0) {
                        self.module.target.client = Client::OpenGl;
                    }
                    let id = self.add(raw, LocationId::NONE)?;
                    self.module.modes.push(id);
                }
                (Op::Name | Op::MemberName, [target, ..]) if self.ids.contains_key(target) => {
                    let id = self.add(raw, LocationId::NONE)?;
                    self.module.names.push(id);
                }
                (op, &[target, ..]) if is_annotation(op) && is_group(target) => {
                    groups.entry(target).or_default().push(raw)
                }
                (op, _) if is_annotation(op) => {
                    let id = self.add(raw, LocationId::NONE)?;
                    self.module.annotations.push(id);
                }
                (Op::GroupDecorate | Op::GroupMemberDecorate, [group, targets @ ..]) => {
                    self.apply_group(raw, groups.get(group).map_or(&[], Vec::as_slice), targets)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives each target its own copy of a group's decorations.
    fn apply_group(&mut self, raw: &Raw<'_>, decorations: &[&Raw<'_>], targets: &[u32]) -> Result<(), ReadError> {
        for target in targets.chunks(if raw.op == Op::GroupDecorate { 1 } else { 2 }) {
            for decoration in decorations {
                let (Op::Decorate, &[_, kind, ref literals @ ..]) = (decoration.op, decoration.words) else {
                    return Err(decoration.error("only OpDecorate is supported for a decoration group"));
                };
                let (id, member) = (self.id(raw, target[0])?, target.get(1).copied());
                let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
                self.module.annotate(op, id, member, Decoration(kind), literals.iter().copied().map(Operand::Literal));
            }
        }
        Ok(())
    }

    fn finish(mut self, end: usize, check: Check) -> Result<Module, ReadError> {
        if self.module.entry_points.is_empty() && !self.module.capabilities.contains(&Capability::Linkage) {
            return Err(ReadError { offset: end, message: "the module has no entry point".into() });
        }
        let mut verdict = verify(&self.module);
        if verdict.as_ref().is_err_and(|error| error.instruction.is_some_and(|id| self.module[id].op == RECORD)) {
            // An optimiser has moved values away from their records, so none of those can be trusted.
            for record in self.module.debug.records.values_mut() {
                record.state = State::Unavailable;
            }
            verdict = verify(&self.module);
        }
        match verdict.and_then(|()| check(&self.module)) {
            Ok(()) => Ok(self.module),
            Err(error) => {
                let Some(id) = error.instruction else { return Err(ReadError { offset: 0, message: error.message }) };
                // That number is not the input's.
                let message = error.message.replacen(&format!(" %{}", id.index()), "", 1);
                Err(ReadError { offset: self.offsets[id], message })
            }
        }
    }
}
