//! Writing the body of a function.

use super::write::Writer;
use super::*;
use crate::{Access, Atomicity, Body, GlobalId, Instruction, Metadata, MetadataId, Operation, TypeId, Value};

/// The record of one instruction.
struct Fields<'a> {
    writer: &'a Writer<'a>,
    body: &'a Body,
    /// The number of each local.
    numbers: &'a [u64],
    /// The number that the instruction's result gets.
    next: u64,
    fields: Vec<u64>,
}

impl Writer<'_> {
    pub fn function_block(&mut self, function: GlobalId, body: &Body) {
        let parameters = self.module.signature(self.module.globals[function].ty).map_or(0, |it| it.1.len());
        let first = (self.module.globals.len() + self.module.constants.len()) as u64;
        let (mut numbers, results) = (vec![0; body.locals.len()], body.instructions().filter_map(|it| it.result));
        (first..)
            .zip((0..parameters as u32).chain(results))
            .for_each(|(number, local)| numbers[local as usize] = number);
        self.stream.enter(block::FUNCTION);
        self.stream.record(function_code::BLOCK_COUNT, &[body.blocks.len() as u64]);
        self.local_metadata(body, &numbers);
        let (mut next, mut latest) = (first + parameters as u64, None);
        for instruction in body.instructions() {
            let mut record = Fields { writer: self, body, numbers: &numbers, next, fields: Vec::new() };
            let (code, fields) = (record.instruction(instruction), record.fields);
            self.stream.record(code, &fields);
            next += u64::from(instruction.result.is_some());
            instruction.location.into_iter().for_each(|location| self.location(location, &mut latest));
        }
        self.local_names(body, &numbers);
        self.attachments(body);
        self.stream.enter(block::USE_LISTS);
        for (index, block) in (0..).zip(&body.blocks).filter(|(_, block)| !block.use_order.is_empty()) {
            self.stream.record(use_list_code::BLOCK, &[&block.use_order[..], &[index]].concat());
        }
        self.stream.leave();
        self.stream.leave();
    }

    fn local_metadata(&mut self, body: &Body, numbers: &[u64]) {
        let mut next = self.metadata_count;
        self.stream.enter(block::METADATA);
        for &operand in body.instructions().flat_map(|instruction| &instruction.operands) {
            if let Value::Metadata(id) = operand
                && let Metadata::Value(Value::Local(index)) = self.module.metadata[id]
            {
                self.stream.record(
                    metadata_code::VALUE,
                    &[self.types[body.locals[index as usize].ty], numbers[index as usize]],
                );
                (self.metadata[id], next) = (next, next + 1);
            }
        }
        self.stream.leave();
    }

    fn location(&mut self, location: MetadataId, latest: &mut Option<MetadataId>) {
        if latest.replace(location) == Some(location) {
            self.stream.record(function_code::SAME_LOCATION, &[]);
        } else if let Some(node) = self.module.view(Some(location)).node() {
            self.stream.record(function_code::LOCATION, &self.node_fields(node));
        }
    }

    fn local_names(&mut self, body: &Body, numbers: &[u64]) {
        let locals = numbers.iter().zip(&body.locals).map(|(&number, local)| (symbol_code::VALUE, number, &local.name));
        let blocks = (0..).zip(&body.blocks).map(|(number, block)| (symbol_code::BLOCK, number, &block.name));
        self.stream.enter(block::SYMBOLS);
        for (code, number, name) in locals.chain(blocks).filter(|(.., name)| !name.is_empty()) {
            self.stream.text(code, Some(number), name);
        }
        self.stream.leave();
    }

    fn attachments(&mut self, body: &Body) {
        self.stream.enter(block::ATTACHMENTS);
        for (index, instruction) in (0..).zip(body.instructions()).filter(|(_, it)| !it.attachments.is_empty()) {
            let pairs = instruction.attachments.iter().flat_map(|&(kind, id)| [kind.into(), self.metadata[id]]);
            self.stream.record(metadata_code::ATTACHMENT, &[index].into_iter().chain(pairs).collect::<Vec<_>>());
        }
        self.stream.leave();
    }
}

impl Fields<'_> {
    fn number(&self, value: Value) -> u64 {
        match value {
            Value::Local(index) => self.numbers[index as usize],
            Value::Block(index) => index.into(),
            Value::Metadata(id) => self.writer.metadata[id],
            _ => self.writer.number(value),
        }
    }

    fn type_of(&self, value: Value) -> Option<TypeId> {
        self.writer.module.type_of(value, &self.body.locals)
    }

    fn put(&mut self, fields: &[u64]) -> &mut Self {
        self.fields.extend(fields);
        self
    }

    fn ty(&mut self, ty: Option<TypeId>) -> &mut Self {
        self.put(&[ty.map_or(0, |ty| self.writer.types[ty])])
    }

    fn absolute(&mut self, value: Value) -> &mut Self {
        self.put(&[self.number(value)])
    }

    fn plain(&mut self, value: Value) -> &mut Self {
        self.put(&[(self.next as u32).wrapping_sub(self.number(value) as u32).into()])
    }

    fn typed(&mut self, values: &[Value]) -> &mut Self {
        for &value in values {
            if self.plain(value).number(value) >= self.next {
                self.ty(self.type_of(value));
            }
        }
        self
    }

    fn pointee(&mut self, pointer: Value) -> &mut Self {
        self.put(&[self.writer.pointee(self.type_of(pointer))])
    }

    fn atomicity(&mut self, Atomicity { ordering, single_thread }: Atomicity) -> &mut Self {
        self.put(&[ordering.into(), (!single_thread).into()])
    }

    fn access(&mut self, access: Access) -> &mut Self {
        self.put(&[encode_alignment(access.alignment), access.volatile.into()]);
        access.atomicity.into_iter().fold(self, Self::atomicity)
    }

    /// Flags are left out if there are none, since most operations can have none.
    fn variant(&mut self, code: u8, flags: u8) -> &mut Self {
        self.put(&[code.into(), flags.into()][..1 + usize::from(flags != 0)])
    }

    /// Returns the record's code.
    fn instruction(&mut self, Instruction { operation, operands: all, .. }: &Instruction) -> u32 {
        use function_code::*;
        let (code, _) = match *operation {
            Operation::Binary { code, flags } => (BINARY, self.typed(&all[..1]).plain(all[1]).variant(code, flags)),
            Operation::Compare { predicate, flags } => {
                (COMPARE, self.typed(&all[..1]).plain(all[1]).variant(predicate, flags))
            }
            Operation::Cast { code, to } => (CAST, self.typed(all).ty(Some(to)).put(&[code.into()])),
            Operation::ElementPointer { in_bounds } => {
                (ELEMENT_POINTER, self.put(&[in_bounds.into()]).pointee(all[0]).typed(all))
            }
            Operation::Select => (SELECT, self.typed(&all[1..2]).plain(all[2]).typed(&all[..1])),
            Operation::ExtractElement => (EXTRACT_ELEMENT, self.typed(all)),
            Operation::InsertElement => (INSERT_ELEMENT, self.typed(&all[..1]).plain(all[1]).typed(&all[2..])),
            Operation::Shuffle => (SHUFFLE, self.typed(&all[..1]).plain(all[1]).typed(&all[2..])),
            Operation::ExtractValue(ref path) => (EXTRACT_VALUE, self.typed(all).put(path)),
            Operation::InsertValue(ref path) => (INSERT_VALUE, self.typed(all).put(path)),
            Operation::Phi(ty) => (PHI, self.ty(Some(ty)).incoming(all)),
            Operation::Allocate { ty, alignment } => {
                let (count, traits) = (self.type_of(all[0]), encode_alignment(alignment) | EXPLICIT_ALLOCATED_TYPE);
                (ALLOCATE, self.ty(Some(ty)).ty(count).absolute(all[0]).put(&[traits]))
            }
            Operation::Load(access) => {
                (access.atomicity.map_or(LOAD, |_| ATOMIC_LOAD), self.typed(all).pointee(all[0]).access(access))
            }
            Operation::Store(access) => {
                (access.atomicity.map_or(STORE, |_| ATOMIC_STORE), self.typed(&[all[1], all[0]]).access(access))
            }
            Operation::Fence(atomicity) => (FENCE, self.atomicity(atomicity)),
            Operation::CompareExchange { weak, volatile, success, failure } => {
                self.typed(&all[..2]).plain(all[2]).put(&[volatile.into()]);
                (COMPARE_EXCHANGE, self.atomicity(success).put(&[failure.into(), weak.into()]))
            }
            Operation::ReadModifyWrite { code, volatile, atomicity } => (
                READ_MODIFY_WRITE,
                self.typed(&all[..1]).plain(all[1]).put(&[code.into(), volatile.into()]).atomicity(atomicity),
            ),
            Operation::Call { tail, convention, ref attributes } => {
                let traits = u64::from(convention) << 1 | u64::from(tail) | EXPLICIT_CALL_TYPE;
                (CALL, self.put(&[self.writer.attributes(attributes), traits]).pointee(all[0]).arguments(all))
            }
            Operation::Return => (RETURN, self.typed(all)),
            Operation::Branch if all.len() == 1 => (BRANCH, self.absolute(all[0])),
            Operation::Branch => (BRANCH, self.absolute(all[1]).absolute(all[2]).plain(all[0])),
            Operation::Switch => {
                (SWITCH, all[1..].iter().copied().fold(self.ty(self.type_of(all[0])).plain(all[0]), Self::absolute))
            }
            Operation::Unreachable => (UNREACHABLE, self),
        };
        code
    }

    fn incoming(&mut self, pairs: &[Value]) -> &mut Self {
        for &[value, block] in pairs.as_chunks().0 {
            self.put(&[fold_sign(self.next as i64 - self.number(value) as i64)]).absolute(block);
        }
        self
    }

    fn arguments(&mut self, operands: &[Value]) -> &mut Self {
        let fixed =
            self.type_of(operands[0]).and_then(|ty| self.writer.module.signature(ty)).map_or(0, |it| it.1.len());
        operands[1..=fixed].iter().copied().fold(self.typed(&operands[..1]), Self::plain).typed(&operands[fixed + 1..])
    }
}
