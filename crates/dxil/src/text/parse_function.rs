//! Parsing functions and their instructions.

use rustc_hash::FxHashMap;

use super::lexer::{Name, Token};
use super::parse::Parser;
use crate::instruction::*;
use crate::module::EXTERNAL;
use crate::{
    Attributes, Block, Body, Constant, ConstantKind, Error, Global, GlobalId, GlobalKind, Local, Result, Type, TypeId,
    Value,
};

type Operands = Vec<(Value, Option<TypeId>)>;

/// The names of the function that is being read. A use may come before its definition.
#[derive(Default)]
pub(super) struct Scope {
    is_open: bool,
    locals: Vec<Local>,
    local_indices: FxHashMap<Name, u32>,
    /// Blocks are numbered as they are first mentioned, and put in order at the end.
    block_indices: FxHashMap<Name, u32>,
    /// The line of the first use of each local (false) and block (true) that has not been defined.
    undefined: FxHashMap<(Name, bool), usize>,
    next_number: u32,
}

fn code_in(names: Names, word: &str) -> Option<u8> {
    names.iter().position(|name| *name == word).map(|code| code as u8)
}

type Parameter = (TypeId, Option<Name>);

impl Parser<'_> {
    pub fn function_header(&mut self, has_body: bool) -> Result<()> {
        let (linkage, convention, mut attributes) =
            (self.linkage().unwrap_or(EXTERNAL), self.convention(), Attributes::default());
        attributes.add(0, self.attributes()?);
        let (result, Token::Global(name)) = (self.ty()?, self.take()) else {
            return self.fail("expected the function's name");
        };
        let start = self.position;
        let (parameters, variadic) = self.parameters(&mut attributes)?;
        let unnamed_address = self.eat("unnamed_addr");
        self.function_attributes(&mut attributes)?;
        let parameters = parameters.into_iter().map(|(ty, _)| ty).collect();
        let pointee = self.intern(Type::Function { result, parameters, variadic })?;
        let (ty, alignment) =
            (self.intern(Type::Pointer { pointee, space: 0 })?, if self.eat("align") { self.number()? } else { 0 });
        let kind = GlobalKind::Function { convention, attributes, body: None };
        let id = self.add_global(name, Global { name: Vec::new(), ty, linkage, unnamed_address, alignment, kind })?;
        if has_body {
            self.postponed.push((id, start));
            self.expect("{")?.position -= 1;
            self.skip_definition();
        }
        Ok(())
    }

    fn convention(&mut self) -> u32 {
        let named = |word| CONVENTIONS.iter().find(|known| known.1 == word).map(|known| known.0);
        self.eat_with(|word| named(word).or_else(|| word.strip_prefix("cc")?.parse().ok().filter(|&code| code < 1024)))
            .unwrap_or(0)
    }

    /// The type and name of each, and whether more may follow.
    fn parameters(&mut self, attributes: &mut Attributes) -> Result<(Vec<Parameter>, bool)> {
        let (mut parameters, mut variadic) = (Vec::new(), false);
        self.expect("(")?.list(")", |this| {
            variadic = this.eat("...");
            if !variadic {
                let ty = this.ty()?;
                attributes.add(parameters.len() as u32 + 1, this.attributes()?);
                parameters.push((ty, this.local_name()));
            }
            Ok(())
        })?;
        Ok((parameters, variadic))
    }

    fn function_attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        let mut all = if *self.peek() == Token::Word("align") { Vec::new() } else { self.attributes()? };
        while let Token::Group(name) = self.peek().clone() {
            self.position += 1;
            all.extend(
                self.groups.get(&name).cloned().map_or_else(|| self.fail("these attributes are not defined"), Ok)?,
            );
        }
        attributes.add(Attributes::FUNCTION, all);
        Ok(())
    }

    fn local_name(&mut self) -> Option<Name> {
        let Token::Local(name) = self.peek().clone() else { return None };
        self.position += 1;
        Some(name)
    }

    pub fn local(&mut self, ty: TypeId) -> Result<Value> {
        match self.local_name().filter(|_| self.scope.is_open) {
            Some(name) => self.mention(name, ty).map(Value::Local),
            None => self.fail("only an instruction can use a local value"),
        }
    }

    fn mention(&mut self, name: Name, ty: TypeId) -> Result<u32> {
        let (line, Scope { locals, local_indices, undefined, .. }) = (self.line(), &mut self.scope);
        let index = *local_indices.entry(name).or_insert_with_key(|name| {
            undefined.insert((name.clone(), false), line);
            locals.push(Local { name: name.clone().into_text(), ty });
            locals.len() as u32 - 1
        });
        if locals[index as usize].ty == ty { Ok(index) } else { self.fail("this value has another type elsewhere") }
    }

    pub fn block(&mut self) -> Result<Value> {
        self.local_name().map(|name| Value::Block(self.mention_block(name))).map_or_else(|| self.missing("a label"), Ok)
    }

    fn mention_block(&mut self, name: Name) -> u32 {
        let (line, Scope { block_indices, undefined, .. }) = (self.line(), &mut self.scope);
        let next = block_indices.len() as u32;
        *block_indices.entry(name).or_insert_with_key(|name| {
            undefined.insert((name.clone(), true), line);
            next
        })
    }

    /// Defines a local of type `ty`, or a block. What has no name takes the next number.
    fn define(&mut self, name: Option<Name>, ty: Option<TypeId>) -> Result<u32> {
        let next = self.scope.next_number;
        let name = name.unwrap_or(Name::Number(next));
        match name {
            Name::Number(number) if number != next => {
                return self.fail(format!("the next value or block must be `%{next}`"));
            }
            Name::Number(_) => self.scope.next_number += 1,
            Name::Text(_) => {}
        }
        let index = match ty {
            Some(ty) => self.mention(name.clone(), ty)?,
            None => self.mention_block(name.clone()),
        };
        self.scope
            .undefined
            .remove(&(name, ty.is_none()))
            .map_or_else(|| self.fail("this is defined twice"), |_| Ok(index))
    }

    pub fn body(&mut self, id: GlobalId) -> Result<()> {
        self.scope = Scope { is_open: true, ..Scope::default() };
        for (ty, name) in self.parameters(&mut Attributes::default())?.0 {
            self.define(name, Some(ty))?;
        }
        while !matches!(self.take(), Token::Word("{") | Token::End) {}
        let (mut blocks, mut positions) = (Vec::<Block>::new(), FxHashMap::default());
        while blocks.is_empty() || !self.eat("}") {
            let name = if let Token::Label(name) = self.peek().clone() { Some(name) } else { None };
            self.position += usize::from(name.is_some());
            positions.insert(self.define(name.clone(), None)?, blocks.len() as u32);
            let mut block = Block { name: name.map(Name::into_text).unwrap_or_default(), ..Block::default() };
            while !block.instructions.last().is_some_and(|last| last.operation.ends_block()) {
                block.instructions.push(self.instruction()?);
            }
            blocks.push(block);
        }
        let Scope { locals, undefined, .. } = std::mem::take(&mut self.scope);
        if let Some(line) = undefined.into_values().min() {
            return Err(Error::Text { line, message: "this uses a value or label that is never defined".into() });
        }
        for operand in blocks.iter_mut().flat_map(|block| &mut block.instructions).flat_map(|it| &mut it.operands) {
            if let Value::Block(index) = operand {
                *index = positions[index];
            }
        }
        if let GlobalKind::Function { body, .. } = &mut self.module.globals[id].kind {
            *body = Some(Body { locals, blocks });
        }
        Ok(())
    }

    /// Once all metadata is there.
    pub fn check_functions(&self) -> Result<()> {
        let instructions = self.module.bodies().flat_map(|(_, body)| body.instructions().map(move |it| (it, body)));
        instructions.zip(&self.lines).try_for_each(|((instruction, body), &line)| {
            self.module
                .check_instruction(instruction, body)
                .map_err(|fault| Error::Text { line, message: fault.into() })
        })
    }

    fn instruction(&mut self) -> Result<Instruction> {
        let name = self.local_name();
        name.as_ref().map(|_| self.expect("=")).transpose()?;
        let (word, mut operands) = (self.word("an instruction", Some)?, Operands::new());
        self.lines.push(self.line());
        let operation = self.operation(word, &mut operands, false)?;
        let ty = self.result_type(&operation, &operands)?;
        let result = match (&self.module.types[ty], name) {
            (Type::Void, Some(_)) => return self.fail("this instruction has no result to name"),
            (Type::Void, None) => None,
            (_, name) => Some(self.define(name, Some(ty))?),
        };
        let operands = operands.into_iter().map(|(value, _)| value).collect();
        let mut instruction = Instruction { operation, operands, result, location: None, attachments: Vec::new() };
        while self.eat(",") {
            let Token::Metadata(Name::Text(kind)) = self.take() else {
                return self.fail("expected metadata, such as `!dbg`");
            };
            let (node, kinds) = (self.required_metadata()?, &mut self.module.attachment_kinds);
            let index = kinds.iter().position(|known| *known == kind).unwrap_or(kinds.len());
            kinds.extend((index == kinds.len()).then_some(kind));
            if index == 0 {
                instruction.location = Some(node)
            } else {
                instruction.attachments.push((index as u32, node))
            }
        }
        Ok(instruction)
    }

    fn result_type(&mut self, operation: &Operation, operands: &Operands) -> Result<TypeId> {
        self.module
            .result_type(operation, operands)
            .map_or_else(|| self.fail("an instruction's operands do not fit it"), Ok)
    }

    pub fn constant_expression(&mut self, word: &str) -> Result<Constant> {
        let mut operands = Operands::new();
        let operation = self.operation(word, &mut operands, true)?;
        let ty = self.expect(")")?.result_type(&operation, &operands)?;
        Ok(Constant {
            ty,
            kind: ConstantKind::Expression(operation, operands.into_iter().map(|(value, _)| value).collect()),
        })
    }

    /// Typed operands between commas, up to an alignment, an attachment or an index.
    fn operands(&mut self, operands: &mut Operands) -> Result<&mut Self> {
        loop {
            operands.push(self.typed()?);
            let is_other = match self.ahead(1) {
                Token::Word(word) => *word == "align" || word.starts_with(|first: char| first.is_ascii_digit()),
                next => matches!(next, Token::Metadata(_)),
            };
            if is_other || !self.eat(",") {
                return Ok(self);
            }
        }
    }

    fn flags(&mut self, names: Names) -> u8 {
        let bits =
            std::iter::from_fn(|| self.eat_with(|word| code_in(names, word))).fold(0, |flags, bit| flags | 1 << bit);
        if names == FAST_MATH && bits & 1 != 0 { (1 << FAST_MATH.len()) - 1 } else { bits }
    }

    fn code(&mut self, names: Names) -> Result<u8> {
        self.word(&format!("one of: {}", names.join(" ").trim()), |word| code_in(names, word))
    }

    fn atomicity(&mut self) -> Result<Atomicity> {
        Ok(Atomicity { single_thread: self.eat("singlethread"), ordering: self.code(ORDERINGS)? })
    }

    /// The operations that a constant can have too, where its operands stand in brackets.
    fn operation(&mut self, word: &str, operands: &mut Operands, is_constant: bool) -> Result<Operation> {
        let mut operation = match word {
            "icmp" => {
                Operation::Compare { flags: 0, predicate: FIRST_INTEGER_PREDICATE + self.code(INTEGER_PREDICATES)? }
            }
            "fcmp" => Operation::Compare { flags: self.flags(FAST_MATH), predicate: self.code(FLOAT_PREDICATES)? },
            "getelementptr" => Operation::ElementPointer { in_bounds: self.eat("inbounds") },
            "select" => Operation::Select,
            _ if let Some(code) = code_in(CASTS, word) => Operation::Cast { code, to: self.intern(Type::Void)? },
            _ if let Some(code) = code_in(INTEGER_BINARY, word).or(code_in(FLOAT_BINARY, word)) => {
                Operation::Binary { code, flags: self.flags(flag_names(word)) }
            }
            _ if is_constant => return self.fail(format!("`{word}` is not a value of this type")),
            _ => return self.other_operation(word, operands),
        };
        is_constant.then(|| self.expect("(")).transpose()?;
        match &mut operation {
            Operation::Binary { .. } | Operation::Compare { .. } if !is_constant => {
                let ty = self.ty()?;
                operands.extend([(self.value(ty)?, Some(ty)), (self.expect(",")?.value(ty)?, Some(ty))]);
            }
            Operation::Cast { to, .. } => *to = self.operands(operands)?.expect("to")?.ty()?,
            Operation::ElementPointer { .. } => self.through_pointer(operands)?,
            _ => _ = self.operands(operands)?,
        }
        let on_floats = operands[0].1.is_some_and(|ty| matches!(self.module.types.scalar(ty), Type::Float(_)));
        if operation.name(on_floats) == Some(word) {
            Ok(operation)
        } else {
            self.fail(format!("`{word}` does not work on this type"))
        }
    }

    /// The type that is pointed to, then the pointer and any other operands.
    fn through_pointer(&mut self, operands: &mut Operands) -> Result<()> {
        let pointee = self.ty()?;
        self.expect(",")?.operands(operands)?;
        let fits = operands[0].1.and_then(|ty| self.module.types.pointee(ty)) == Some(pointee);
        if fits { Ok(()) } else { self.fail("the pointer does not point to this type") }
    }

    fn other_operation(&mut self, word: &str, operands: &mut Operands) -> Result<Operation> {
        Ok(match word {
            "extractelement" => self.operands(operands).map(|_| Operation::ExtractElement)?,
            "insertelement" => self.operands(operands).map(|_| Operation::InsertElement)?,
            "shufflevector" => self.operands(operands).map(|_| Operation::Shuffle)?,
            "extractvalue" => Operation::ExtractValue(self.operands(operands)?.path()?),
            "insertvalue" => Operation::InsertValue(self.operands(operands)?.path()?),
            "phi" => self.phi(operands)?,
            "alloca" => self.allocate(operands)?,
            "load" | "store" => {
                let (is_atomic, volatile) = (self.eat("atomic"), self.eat("volatile"));
                if word == "load" {
                    self.through_pointer(operands)?
                } else {
                    _ = self.operands(operands)?
                }
                let access = Access {
                    volatile,
                    atomicity: is_atomic.then(|| self.atomicity()).transpose()?,
                    alignment: self.alignment()?,
                };
                if word == "load" { Operation::Load(access) } else { Operation::Store(access) }
            }
            "fence" => Operation::Fence(self.atomicity()?),
            "cmpxchg" => Operation::CompareExchange {
                weak: self.eat("weak"),
                volatile: self.eat("volatile"),
                success: self.operands(operands)?.atomicity()?,
                failure: self.code(ORDERINGS)?,
            },
            "atomicrmw" => Operation::ReadModifyWrite {
                volatile: self.eat("volatile"),
                code: self.code(UPDATES)?,
                atomicity: self.operands(operands)?.atomicity()?,
            },
            "tail" => self.expect("call")?.call(true, operands)?,
            "call" => self.call(false, operands)?,
            "ret" if self.eat("void") => Operation::Return,
            "ret" => self.operands(operands).map(|_| Operation::Return)?,
            "br" => self.operands(operands).map(|_| Operation::Branch)?,
            "switch" => {
                self.operands(operands)?.expect("[")?;
                while !self.eat("]") {
                    self.operands(operands)?;
                }
                Operation::Switch
            }
            "unreachable" => Operation::Unreachable,
            _ => return self.fail(format!("DXIL has no instruction `{word}`")),
        })
    }

    /// Whether a comma follows that does not lead to an attachment. Takes it if so.
    fn goes_on(&mut self) -> bool {
        !matches!(self.ahead(1), Token::Metadata(_)) && self.eat(",")
    }

    fn path(&mut self) -> Result<Vec<u64>> {
        std::iter::from_fn(|| self.goes_on().then(|| self.number())).collect()
    }

    fn phi(&mut self, operands: &mut Operands) -> Result<Operation> {
        let ty = self.ty()?;
        while operands.is_empty() || self.goes_on() {
            operands.extend([(self.expect("[")?.value(ty)?, Some(ty)), (self.expect(",")?.block()?, None)]);
            self.expect("]")?;
        }
        Ok(Operation::Phi(ty))
    }

    fn allocate(&mut self, operands: &mut Operands) -> Result<Operation> {
        let ty = self.ty()?;
        if *self.ahead(1) != Token::Word("align") && self.goes_on() {
            self.operands(operands)?;
        } else {
            let ty = self.intern(Type::Integer(32))?;
            operands.push((self.add_constant(Constant { ty, kind: ConstantKind::Bits(1) }), Some(ty)));
        }
        Ok(Operation::Allocate { ty, alignment: self.alignment()? })
    }

    fn call(&mut self, tail: bool, operands: &mut Operands) -> Result<Operation> {
        let (convention, mut attributes) = (self.convention(), Attributes::default());
        attributes.add(0, self.attributes()?);
        let written = self.ty()?;
        let callee = if let Token::Global(name) = self.take() { self.globals.get(&name).copied() } else { None };
        let Some(callee) = callee else { return self.fail("expected a function that is declared") };
        let ty = self.module.globals[callee].ty;
        if ![self.module.signature(ty).map(|it| it.0), self.module.types.pointee(ty)].contains(&Some(written)) {
            return self.fail("the function has another type");
        }
        operands.push((Value::Global(callee), Some(ty)));
        self.expect("(")?.list(")", |this| {
            let ty = this.ty()?;
            attributes.add(operands.len() as u32, this.attributes()?);
            this.value(ty).map(|value| operands.push((value, Some(ty))))
        })?;
        self.function_attributes(&mut attributes)?;
        Ok(Operation::Call { tail, convention, attributes })
    }
}
