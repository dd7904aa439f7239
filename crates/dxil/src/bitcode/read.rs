//! Reading a module's types, attributes, globals and constants.

use rustc_hash::FxHashMap;

use super::stream_reader::{Entry, Record, Stream};
use super::*;
use crate::error::Fault;
use crate::module::LINKAGES;
use crate::{
    Attribute, Attributes, Constant, ConstantId, ConstantKind, Error, Global, GlobalId, GlobalKind, MetadataId, Module,
    Operation, Type, TypeId, Value, attribute,
};

pub(super) type Read<T = ()> = Result<T, Fault>;

/// `origin` is the offset of `bytes` in their file.
pub fn read(bytes: &[u8], origin: usize) -> crate::Result<Module> {
    if !bytes.starts_with(MAGIC) {
        return Err(Error::at(origin, "this is not LLVM bitcode"));
    }
    let mut reader = Reader {
        stream: Stream::new(bytes),
        module: Module::new(),
        types: Vec::new(),
        values: Vec::new(),
        local_count: 0,
        metadata: Vec::new(),
        attribute_groups: FxHashMap::default(),
        attribute_lists: Vec::new(),
        attachment_kinds: FxHashMap::default(),
        locations: FxHashMap::default(),
        initializers: Vec::new(),
        awaiting_bodies: Default::default(),
    };
    match reader.file() {
        Ok(()) => Ok(reader.module),
        Err(fault) => Err(Error::at(origin + reader.stream.byte_offset(), fault)),
    }
}

/// Its tables turn the file's numbers into the module's ids.
pub(super) struct Reader<'a> {
    pub stream: Stream<'a>,
    pub module: Module,
    types: Vec<Option<TypeId>>,
    pub values: Vec<Value>,
    /// Of the function that is being read, so far.
    pub local_count: u32,
    pub metadata: Vec<MetadataId>,
    attribute_groups: FxHashMap<u64, (u32, Vec<Attribute>)>,
    attribute_lists: Vec<Attributes>,
    pub attachment_kinds: FxHashMap<u64, u32>,
    /// Equal locations are one node, unless they are distinct.
    pub locations: FxHashMap<Vec<u64>, MetadataId>,
    initializers: Vec<(GlobalId, u64)>,
    awaiting_bodies: std::collections::VecDeque<GlobalId>,
}

impl Reader<'_> {
    fn file(&mut self) -> Read {
        let Entry::Block(block::MODULE) = self.stream.next()? else {
            return Err("this bitcode is not of LLVM 3.7, as DXIL's is");
        };
        self.stream.enter(block::MODULE)?;
        loop {
            match self.stream.next()? {
                Entry::Record(code, record) => self.module_record(code, record)?,
                Entry::Block(block) => self.module_block(block)?,
                Entry::End => break,
            }
        }
        for (id, number) in std::mem::take(&mut self.initializers) {
            let value = self.value(number)?;
            if let GlobalKind::Variable { initializer, .. } = &mut self.module.globals[id].kind {
                *initializer = Some(value);
            }
        }
        if !self.awaiting_bodies.is_empty() {
            return Err("a function's body is missing");
        }
        self.module.check_globals()
    }

    fn module_block(&mut self, block: u32) -> Read {
        let contents: fn(&mut Self) -> Read = match block {
            block::ATTRIBUTES | block::ATTRIBUTE_GROUPS => Self::attribute_block,
            block::TYPES => Self::type_block,
            block::CONSTANTS => Self::constant_block,
            block::METADATA => Self::metadata_block,
            block::SYMBOLS => |this| this.symbol_block(&mut Default::default()),
            block::FUNCTION => |this| {
                let function = this.awaiting_bodies.pop_front().ok_or("there are more bodies than functions")?;
                this.function_block(function)
            },
            _ => return self.stream.skip(),
        };
        self.stream.enter(block)?;
        contents(self)
    }

    fn module_record(&mut self, code: u32, mut record: Record) -> Read {
        match code {
            module_code::VERSION if record.next()? == 1 => {}
            module_code::TRIPLE => self.module.triple = record.text(),
            module_code::DATA_LAYOUT => self.module.data_layout = record.text(),
            module_code::VARIABLE => self.variable(record)?,
            module_code::FUNCTION => self.function(record)?,
            _ => return Err("aliases, comdats, sections, assembly and other versions of bitcode are not supported"),
        }
        Ok(())
    }

    fn variable(&mut self, mut record: Record) -> Read {
        let (mut ty, traits, initializer) = (self.ty(&mut record)?, record.next()?, record.next()?);
        if traits & EXPLICIT_VARIABLE_TYPE != 0 {
            ty = self.module.types.intern(Type::Pointer { pointee: ty, space: (traits >> 2) as u32 })?;
        }
        self.module.types.pointee(ty).ok_or("a variable's type is not a pointer")?;
        let (linkage, alignment) = (linkage(&mut record)?, record.alignment()?);
        let unnamed_address = trailing_fields(record)?;
        let kind = GlobalKind::Variable { is_constant: traits & 1 != 0, initializer: None };
        let id = self.global(Global { name: Vec::new(), ty, linkage, unnamed_address, alignment, kind });
        self.initializers.extend(initializer.checked_sub(1).map(|number| (id, number)));
        Ok(())
    }

    fn function(&mut self, mut record: Record) -> Read {
        let mut ty = self.ty(&mut record)?;
        if self.module.types.pointee(ty).is_none() {
            ty = self.module.types.intern(Type::Pointer { pointee: ty, space: 0 })?;
        }
        self.module.signature(ty).ok_or("a function does not have a function's type")?;
        let (convention, is_declaration, linkage) = (record.narrow()?, record.flag()?, linkage(&mut record)?);
        let (attributes, alignment) = (self.attributes(&mut record)?, record.alignment()?);
        let (kind, unnamed_address) =
            (GlobalKind::Function { convention, attributes, body: None }, trailing_fields(record)?);
        let id = self.global(Global { name: Vec::new(), ty, linkage, unnamed_address, alignment, kind });
        self.awaiting_bodies.extend((!is_declaration).then_some(id));
        Ok(())
    }

    fn global(&mut self, global: Global) -> GlobalId {
        let id = self.module.globals.push(global);
        self.values.push(Value::Global(id));
        id
    }

    pub fn value(&self, number: u64) -> Read<Value> {
        self.values.get(number as usize).copied().ok_or("a value is used, but never defined")
    }

    pub fn attributes(&self, record: &mut Record) -> Read<Attributes> {
        let Some(index) = record.next()?.checked_sub(1) else { return Ok(Attributes::default()) };
        self.attribute_lists.get(index as usize).cloned().ok_or("attributes are used, but never defined")
    }

    fn attribute_block(&mut self) -> Read {
        while let Some((code, mut record)) = self.stream.record()? {
            if code == attribute_code::LIST {
                let groups = record.rest().into_iter().map(|number| self.attribute_groups.get(&number).cloned());
                self.attribute_lists
                    .push(Attributes(groups.collect::<Option<_>>().ok_or("a group of attributes is missing")?));
                continue;
            }
            let (number, position, mut group) = (record.next()?, record.narrow()?, Vec::new());
            while record.left() > 0 {
                group.push(match record.next()? {
                    form @ (0 | 1) => {
                        let code = record
                            .narrow()
                            .ok()
                            .filter(|&code| (1..attribute::NAMES.len()).contains(&usize::from(code)));
                        Attribute::Known {
                            code: code.ok_or("an attribute is unknown")?,
                            number: (form == 1).then(|| record.optional()),
                        }
                    }
                    3 => Attribute::Text { key: record.terminated_text(), value: Vec::new() },
                    _ => Attribute::Text { key: record.terminated_text(), value: record.terminated_text() },
                });
            }
            self.attribute_groups.insert(number, (position, group));
        }
        Ok(())
    }

    /// A type that comes later in the table must turn out to be an identified struct.
    pub fn ty(&mut self, record: &mut Record) -> Read<TypeId> {
        let entry = self.types.get_mut(record.next()? as usize).ok_or("a type is used, but never defined")?;
        Ok(*entry.get_or_insert_with(|| self.module.types.identify(Vec::new())))
    }

    fn remaining_types(&mut self, record: &mut Record) -> Read<Vec<TypeId>> {
        (0..record.left()).map(|_| self.ty(record)).collect()
    }

    fn type_block(&mut self) -> Read {
        let (mut next, mut name) = (0, Vec::new());
        while let Some((code, mut record)) = self.stream.record()? {
            match code {
                type_code::COUNT => {
                    let count = record.narrow().ok().filter(|&count| count <= self.stream.bits_left());
                    self.types.resize(count.ok_or("there are more types than the file has room for")?, None);
                    continue;
                }
                type_code::NAME => {
                    name = record.text();
                    continue;
                }
                _ => {}
            }
            let ty = self.type_record(code, &mut record)?.map(|ty| self.module.types.intern(ty)).transpose()?;
            let entry = self.types.get_mut(next).ok_or("there are more types than were announced")?;
            if matches!(code, type_code::IDENTIFIED | type_code::OPAQUE) {
                let id = *entry.get_or_insert_with(|| self.module.types.identify(Vec::new()));
                self.module.types.define(id, std::mem::take(&mut name), ty);
            } else if std::mem::replace(entry, ty).is_some() {
                return Err("only a struct can be used before it is defined");
            }
            next += 1;
        }
        Ok(())
    }

    fn type_record(&mut self, code: u32, record: &mut Record) -> Read<Option<Type>> {
        Ok(Some(match code {
            type_code::OPAQUE => return Ok(None),
            type_code::VOID => Type::Void,
            type_code::LABEL => Type::Label,
            type_code::METADATA => Type::Metadata,
            type_code::HALF => Type::Float(16),
            type_code::FLOAT => Type::Float(32),
            type_code::DOUBLE => Type::Float(64),
            type_code::INTEGER => Type::Integer(record.narrow()?),
            type_code::POINTER => Type::Pointer { pointee: self.ty(record)?, space: record.optional() as u32 },
            type_code::ARRAY => Type::Array { length: record.next()?, element: self.ty(record)? },
            type_code::VECTOR => Type::Vector { length: record.next()?, element: self.ty(record)? },
            type_code::STRUCT | type_code::IDENTIFIED => {
                Type::Struct { packed: record.flag()?, members: self.remaining_types(record)? }
            }
            type_code::FUNCTION => Type::Function {
                variadic: record.flag()?,
                result: self.ty(record)?,
                parameters: self.remaining_types(record)?,
            },
            _ => return Err("DXIL has no such type"),
        }))
    }

    pub fn constant_block(&mut self) -> Read {
        let mut ty = self.module.types.intern(Type::Integer(32))?;
        while let Some((code, mut record)) = self.stream.record()? {
            if code == constant_code::SET_TYPE {
                ty = self.ty(&mut record)?;
                continue;
            }
            let kind = self.constant(code, ty, &mut record)?;
            self.values.push(Value::Constant(self.module.constants.push(Constant { ty, kind })));
        }
        Ok(())
    }

    /// A later value is a later constant of this block.
    fn constant_operand(&self, record: &mut Record) -> Read<Value> {
        let number = record.narrow::<u32>()? as usize;
        let later = || (self.module.constants.len() + number - self.values.len()).min(u32::MAX as usize - 1);
        Ok(self.values.get(number).copied().unwrap_or_else(|| Value::Constant(ConstantId::new(later()))))
    }

    fn constant_operands(&self, record: &mut Record, count: usize, are_typed: bool) -> Read<Vec<Value>> {
        let operand = |_| {
            are_typed.then(|| record.optional());
            self.constant_operand(record)
        };
        (0..count).map(operand).collect()
    }

    fn constant(&mut self, code: u32, ty: TypeId, record: &mut Record) -> Read<ConstantKind> {
        use constant_code::*;
        Ok(match code {
            NULL => ConstantKind::Null,
            UNDEFINED => ConstantKind::Undefined,
            INTEGER => ConstantKind::Bits(unfold_sign(record.next()?) as u64),
            FLOAT => ConstantKind::Bits(record.next()?),
            STRING | DATA => ConstantKind::Data(record.rest()),
            TERMINATED_STRING => ConstantKind::Data([record.rest(), vec![0]].concat()),
            AGGREGATE => ConstantKind::Aggregate(self.constant_operands(record, record.left(), false)?),
            SELECT => ConstantKind::Expression(Operation::Select, self.constant_operands(record, 3, false)?),
            CAST => ConstantKind::Expression(
                Operation::Cast { code: record.narrow()?, to: ty },
                self.constant_operands(record, 1, true)?,
            ),
            BINARY => {
                let (code, operands) = (record.narrow()?, self.constant_operands(record, 2, false)?);
                ConstantKind::Expression(Operation::Binary { code, flags: record.optional() as u8 }, operands)
            }
            COMPARE => {
                let (_, operands) = (record.next()?, self.constant_operands(record, 2, false)?);
                ConstantKind::Expression(Operation::Compare { predicate: record.narrow()?, flags: 0 }, operands)
            }
            ELEMENT_POINTER | POINTER_IN_BOUNDS => {
                // The type pointed to may come first, and follows from the pointer anyway.
                (record.left() % 2 == 1).then(|| record.optional());
                let operation = Operation::ElementPointer { in_bounds: code == POINTER_IN_BOUNDS };
                ConstantKind::Expression(operation, self.constant_operands(record, record.left() / 2, true)?)
            }
            _ => return Err("this kind of constant is not supported"),
        })
    }
}

fn linkage(record: &mut Record) -> Read<u8> {
    let code = record.narrow()?;
    LINKAGES.iter().any(|known| known.0 == code).then_some(code).ok_or("a global's linkage is unknown")
}

/// Of what follows a global's alignment, DXIL uses only the fourth field, `unnamed_addr`.
fn trailing_fields(mut record: Record) -> Read<bool> {
    let mut fields = record.rest();
    let unnamed_address = fields.get_mut(3).is_some_and(|field| std::mem::take(field) != 0);
    let is_plain = fields.iter().all(|&field| field == 0);
    is_plain
        .then_some(unnamed_address)
        .ok_or("sections, visibility, comdats and thread-local storage are not supported")
}
