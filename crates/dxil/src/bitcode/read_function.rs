//! Reading the body of a function.

use super::read::{Read, Reader};
use super::stream_reader::{Entry, Record};
use super::*;
use crate::{Access, Atomicity, Block, Body, GlobalId, GlobalKind, Instruction, Local, Operation, Type, TypeId, Value};

/// The operands of one instruction, each with its type if that is known yet.
struct Operands<'a, 'b> {
    reader: &'a mut Reader<'b>,
    locals: &'a [Local],
    record: Record,
    list: Vec<(Value, Option<TypeId>)>,
}

impl Reader<'_> {
    pub fn function_block(&mut self, function: GlobalId) -> Read {
        let outer = (self.values.len(), self.metadata.len());
        let (mut body, mut instructions, mut location) = (Body::default(), Vec::<Instruction>::new(), None);
        for ty in self.module.signature(self.module.globals[function].ty).map_or(Vec::new(), |it| it.1.to_vec()) {
            self.add_local(&mut body, ty);
        }
        loop {
            match self.stream.next()? {
                Entry::End => break,
                Entry::Block(block) => self.inner_block(block, &mut body, &mut instructions)?,
                Entry::Record(function_code::BLOCK_COUNT, mut record) => {
                    let count = record.narrow().ok().filter(|&count| count <= self.stream.bits_left() / 2);
                    body.blocks
                        .resize(count.ok_or("there are more blocks than the file has room for")?, Block::default());
                }
                Entry::Record(code @ (function_code::LOCATION | function_code::SAME_LOCATION), mut record) => {
                    if code == function_code::LOCATION {
                        location = Some(self.location(&mut record)?);
                    }
                    instructions.last_mut().ok_or("a location comes before any instruction")?.location = location;
                }
                Entry::Record(code, record) => instructions.push(self.instruction(code, record, &mut body)?),
            }
        }
        self.local_count = 0;
        self.values.truncate(outer.0);
        self.metadata.truncate(outer.1);
        instructions.iter().try_for_each(|instruction| self.module.check_instruction(instruction, &body))?;
        fill_blocks(&mut body.blocks, instructions)?;
        if let GlobalKind::Function { body: place, .. } = &mut self.module.globals[function].kind {
            *place = Some(body);
        }
        Ok(())
    }

    fn add_local(&mut self, body: &mut Body, ty: TypeId) -> u32 {
        let index = body.locals.len() as u32;
        body.locals.push(Local { name: Vec::new(), ty });
        self.values.push(Value::Local(index));
        self.local_count = index + 1;
        index
    }

    /// A value by its number. One that is not there yet is the result of a later instruction.
    pub fn absolute(&self, number: u64) -> Value {
        let later = || u64::from(self.local_count).saturating_add(number - self.values.len() as u64);
        self.value(number).unwrap_or_else(|_| Value::Local(later().try_into().unwrap_or(u32::MAX)))
    }

    fn inner_block(&mut self, block: u32, body: &mut Body, instructions: &mut [Instruction]) -> Read {
        self.stream.enter(block)?;
        match block {
            block::CONSTANTS => self.constant_block(),
            block::METADATA => self.metadata_block(),
            block::SYMBOLS => self.symbol_block(body),
            block::ATTACHMENTS => self.attachment_block(instructions),
            _ => {
                while let Some((code, mut record)) = self.stream.record()? {
                    if (block, code) == (block::USE_LISTS, use_list_code::BLOCK) {
                        let mut order = record.rest();
                        let subject = order.pop().and_then(|index| body.blocks.get_mut(index as usize));
                        subject.ok_or("an order of uses is given for no block")?.use_order = order;
                    }
                }
                Ok(())
            }
        }
    }

    pub fn symbol_block(&mut self, body: &mut Body) -> Read {
        while let Some((code, mut record)) = self.stream.record()? {
            let number = record.next()?;
            let name = match (code, self.value(number)) {
                (symbol_code::BLOCK, _) => body.blocks.get_mut(number as usize).map(|block| &mut block.name),
                (_, Ok(Value::Global(id))) => Some(&mut self.module.globals[id].name),
                (_, Ok(Value::Local(index))) => body.locals.get_mut(index as usize).map(|local| &mut local.name),
                _ => None,
            };
            *name.ok_or("a name is given to something that cannot have one")? = record.text();
        }
        Ok(())
    }

    fn instruction(&mut self, code: u32, record: Record, body: &mut Body) -> Read<Instruction> {
        let mut operands = Operands { reader: self, locals: &body.locals, record, list: Vec::new() };
        let (operation, list) = (operands.operation(code)?, operands.list);
        let ty = self.module.result_type(&operation, &list).ok_or("an instruction's operands do not fit it")?;
        let result = (self.module.types[ty] != Type::Void).then(|| self.add_local(body, ty));
        let operands = list.into_iter().map(|(value, _)| value).collect();
        Ok(Instruction { operation, operands, result, location: None, attachments: Vec::new() })
    }
}

fn fill_blocks(blocks: &mut [Block], instructions: Vec<Instruction>) -> Read {
    const MISCOUNTED: &str = "a function's blocks are not as many as it announced";
    let mut current = 0;
    for instruction in instructions {
        let block = blocks.get_mut(current).ok_or(MISCOUNTED)?;
        current += usize::from(instruction.operation.ends_block());
        block.instructions.push(instruction);
    }
    (current == blocks.len() && current > 0).then_some(()).ok_or(MISCOUNTED)
}

impl Operands<'_, '_> {
    /// Operands count back from the instruction, in 32 bits.
    fn number(&mut self) -> Read<u64> {
        Ok((self.reader.values.len() as u32).wrapping_sub(self.record.next()? as u32).into())
    }

    fn push(&mut self, number: u64) {
        let value = self.reader.absolute(number);
        self.list.push((value, self.reader.module.type_of(value, self.locals)));
    }

    /// An operand whose type follows from the others.
    fn plain(&mut self) -> Read<&mut Self> {
        let number = self.number()?;
        self.push(number);
        Ok(self)
    }

    /// An operand that is followed by its type if it is defined later.
    fn typed(&mut self) -> Read<&mut Self> {
        self.plain()?;
        if let Some((_, ty @ None)) = self.list.last_mut() {
            *ty = Some(self.reader.ty(&mut self.record)?);
        }
        Ok(self)
    }

    fn all_typed(&mut self) -> Read {
        while self.record.left() > 0 {
            self.typed()?;
        }
        Ok(())
    }

    fn block(&mut self) -> Read<&mut Self> {
        self.list.push((Value::Block(self.record.narrow()?), None));
        Ok(self)
    }

    fn ty(&mut self) -> Read<TypeId> {
        self.reader.ty(&mut self.record)
    }

    fn atomicity(&mut self) -> Read<Atomicity> {
        Ok(Atomicity { ordering: self.record.narrow()?, single_thread: !self.record.flag()? })
    }

    fn access(&mut self, is_atomic: bool) -> Read<Access> {
        let (alignment, volatile) = (self.record.alignment()?, self.record.flag()?);
        Ok(Access { alignment, volatile, atomicity: is_atomic.then(|| self.atomicity()).transpose()? })
    }

    fn operation(&mut self, code: u32) -> Read<Operation> {
        use function_code::*;
        Ok(match code {
            BINARY => {
                Operation::Binary { code: self.typed()?.plain()?.record.narrow()?, flags: self.record.optional() as u8 }
            }
            COMPARE => Operation::Compare {
                predicate: self.typed()?.plain()?.record.narrow()?,
                flags: self.record.optional() as u8,
            },
            CAST => Operation::Cast { to: self.typed()?.ty()?, code: self.record.narrow()? },
            ELEMENT_POINTER => {
                let (in_bounds, _) = (self.record.flag()?, self.ty()?);
                self.all_typed().map(|()| Operation::ElementPointer { in_bounds })?
            }
            SELECT => {
                self.typed()?.plain()?.typed()?.list.rotate_right(1);
                Operation::Select
            }
            EXTRACT_ELEMENT => self.typed()?.typed().map(|_| Operation::ExtractElement)?,
            INSERT_ELEMENT => self.typed()?.plain()?.typed().map(|_| Operation::InsertElement)?,
            SHUFFLE => self.typed()?.plain()?.typed().map(|_| Operation::Shuffle)?,
            EXTRACT_VALUE => Operation::ExtractValue(self.typed()?.record.rest()),
            INSERT_VALUE => Operation::InsertValue(self.typed()?.typed()?.record.rest()),
            PHI => self.phi()?,
            ALLOCATE => self.allocate()?,
            LOAD | ATOMIC_LOAD => {
                let has_type = self.typed()?.record.left() > if code == LOAD { 2 } else { 4 };
                has_type.then(|| self.record.optional());
                Operation::Load(self.access(code == ATOMIC_LOAD)?)
            }
            STORE | ATOMIC_STORE => {
                self.typed()?.typed()?.list.reverse();
                Operation::Store(self.access(code == ATOMIC_STORE)?)
            }
            FENCE => Operation::Fence(self.atomicity()?),
            COMPARE_EXCHANGE => Operation::CompareExchange {
                volatile: self.typed()?.typed()?.plain()?.record.flag()?,
                success: self.atomicity()?,
                failure: self.record.narrow()?,
                weak: self.record.flag()?,
            },
            READ_MODIFY_WRITE => Operation::ReadModifyWrite {
                code: self.typed()?.plain()?.record.narrow()?,
                volatile: self.record.flag()?,
                atomicity: self.atomicity()?,
            },
            CALL => self.call()?,
            RETURN => self.all_typed().map(|()| Operation::Return)?,
            BRANCH => {
                if self.block()?.record.left() > 0 {
                    self.block()?.plain()?.list.rotate_right(1);
                }
                Operation::Branch
            }
            SWITCH => self.switch()?,
            UNREACHABLE => Operation::Unreachable,
            _ => return Err("DXIL has no such instruction"),
        })
    }

    fn phi(&mut self) -> Read<Operation> {
        let ty = self.ty()?;
        while self.record.left() > 0 {
            let distance = unfold_sign(self.record.next()?);
            self.push((self.reader.values.len() as i64).wrapping_sub(distance) as u64);
            self.block()?;
        }
        Ok(Operation::Phi(ty))
    }

    fn allocate(&mut self) -> Read<Operation> {
        let (ty, _, count, traits) = (self.ty()?, self.ty()?, self.record.next()?, self.record.next()?);
        self.push(count);
        let ty = if traits & EXPLICIT_ALLOCATED_TYPE != 0 { Some(ty) } else { self.reader.module.types.pointee(ty) };
        Ok(Operation::Allocate {
            ty: ty.ok_or("an allocation has no type")?,
            alignment: (1u64 << (traits & 0x1f) >> 1) as u32,
        })
    }

    fn switch(&mut self) -> Read<Operation> {
        self.ty()?;
        self.plain()?.block()?;
        while self.record.left() > 0 {
            let case = self.record.next()?;
            self.push(case);
            self.block()?;
        }
        Ok(Operation::Switch)
    }

    fn call(&mut self) -> Read<Operation> {
        let (attributes, traits) = (self.reader.attributes(&mut self.record)?, self.record.next()?);
        (traits & EXPLICIT_CALL_TYPE != 0).then(|| self.record.optional());
        let callee = self.typed()?.list[0].1.and_then(|ty| self.reader.module.signature(ty));
        for parameter in callee.ok_or("what is called is not a function")?.1.to_vec() {
            if self.reader.module.types[parameter] == Type::Metadata {
                let number = self.number()?;
                self.list.push((Value::Metadata(self.reader.metadata_id(number)), None));
            } else {
                self.plain()?;
            }
        }
        self.all_typed()?;
        Ok(Operation::Call { tail: traits & 1 != 0, convention: (traits >> 1) as u32 & 0x3ff, attributes })
    }
}
