//! Types, scopes and variables as `NonSemantic.Shader.DebugInfo.100`.

use chiaro_spirv::{DebugCompositeType, DebugInfo, DebugInfoFlags, Op, SourceLanguage};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lines::{Cursor, embedded_text, pieces};
use super::{Section, Writer};
use crate::debug::{
    Declaration, Home, Length, Location, Member, Position, Range, Record, Scope, ScopeId, State, Type, TypeId, Variable,
};
use crate::instruction::string_words;
use crate::{Id, Operand};

const SET: &str = "NonSemantic.Shader.DebugInfo.100";
const SET_VERSION: u32 = 100;
const DWARF_VERSION: u32 = 4;
const PRODUCER: &str = concat!("chiaro ", env!("CARGO_PKG_VERSION"));

/// The numbers of what has been written. The vectors run parallel to the module's arenas.
#[derive(Default)]
pub(super) struct Described {
    set: u32,
    void: u32,
    uint: u32,
    unit: u32,
    none: u32,
    empty_expression: u32,
    pub files: Vec<u32>,
    types: Vec<u32>,
    /// Which `types` have been written, and not just numbered.
    written: Vec<bool>,
    pub scopes: Vec<u32>,
    variables: Vec<u32>,
    pub inlinings: Vec<u32>,
    strings: FxHashMap<Box<str>, u32>,
    words: FxHashMap<u32, u32>,
    /// The types and constants without operands that the module lacked.
    plain: FxHashMap<Op, u32>,
}

type Words = SmallVec<[u32; 12]>;

impl Writer<'_> {
    pub(super) fn describe_module(&mut self) {
        let (module, debug) = (self.module, &self.module.debug);
        self.requirements.add_non_semantic(module.target.version);
        let set = self.fresh();
        self.emit(Section::Imports, Op::ExtInstImport, [set].into_iter().chain(string_words(SET)));
        self.described.set = set;
        self.described.void = self.plain(Op::TypeVoid, None);
        self.described.uint = match self.uint_type() {
            Some(uint) => self.number(uint),
            None => {
                let uint = self.fresh();
                self.emit(Section::Globals, Op::TypeInt, [uint, 32, 0]);
                uint
            }
        };
        self.described.none = self.describe(DebugInfo::DebugInfoNone, &[]);
        self.described.empty_expression = self.describe(DebugInfo::DebugExpression, &[]);
        self.describe_files();
        self.describe_types();
        for scope in debug.scopes.values() {
            let number = self.describe_scope(scope);
            self.described.scopes.push(number);
        }
        for variable in debug.variables.values() {
            let number = self.describe_variable(variable);
            self.described.variables.push(number);
        }
        for inlining in debug.inlinings.values() {
            let mut operands =
                Words::from_slice(&[self.word(inlining.line), self.described.scopes[inlining.scope.index()]]);
            operands.extend(inlining.outer.map(|outer| self.described.inlinings[outer.index()]));
            let number = self.describe(DebugInfo::DebugInlinedAt, &operands);
            self.described.inlinings.push(number);
        }
        let is_entry = |id| module.entry_points.iter().any(|entry_point| entry_point.function == id);
        for scope in
            module.functions.iter().filter(|function| is_entry(function.id)).filter_map(|function| function.scope)
        {
            let operands =
                [self.described.scopes[scope.index()], self.described.unit, self.string(PRODUCER), self.string("")];
            self.describe(DebugInfo::DebugEntryPoint, &operands);
        }
    }

    fn describe_files(&mut self) {
        let debug = &self.module.debug;
        for file in debug.files.values() {
            let (name, text) = (self.string(&file.name), embedded_text(file));
            let texts: Words = text.iter().flat_map(|text| pieces(text)).map(|piece| self.new_string(piece)).collect();
            let operands: Words = [name].into_iter().chain(texts.first().copied()).collect();
            let source = self.describe(DebugInfo::DebugSource, &operands);
            self.described.files.push(source);
            for &text in texts.iter().skip(1) {
                self.describe(DebugInfo::DebugSourceContinued, &[text]);
            }
        }
        let language = debug.language.map_or(SourceLanguage::Unknown, |(language, _)| language);
        let operands =
            [self.word(SET_VERSION), self.word(DWARF_VERSION), self.described.files[0], self.word(language.0)];
        self.described.unit = self.describe(DebugInfo::DebugCompilationUnit, &operands);
    }

    /// Writes each type after its parts, as far as cycles allow.
    fn describe_types(&mut self) {
        let types = &self.module.debug.types;
        self.described.types = types.ids().map(|_| self.fresh()).collect();
        self.described.written = vec![false; types.len()];
        let mut entered = vec![false; types.len()];
        let mut stack: Vec<_> = types.ids().rev().map(|ty| (ty, false)).collect();
        while let Some((ty, parts_are_done)) = stack.pop() {
            if parts_are_done {
                self.describe_type(ty);
                self.described.written[ty.index()] = true;
            } else if !std::mem::replace(&mut entered[ty.index()], true) {
                stack.push((ty, true));
                stack.extend(types[ty].parts().map(|part| (part, false)));
            }
        }
    }

    fn describe_type(&mut self, id: TypeId) {
        let ty = &self.module.debug.types[id];
        let (no_flags, mut operands) = (self.word(0), Words::new());
        let instruction = match *ty {
            Type::Basic { ref name, bits, encoding } => {
                operands.extend([self.string(name), self.word(bits), self.word(encoding.0), no_flags]);
                DebugInfo::DebugTypeBasic
            }
            Type::Vector { component, count } => {
                operands.extend([self.ty(component), self.word(count)]);
                DebugInfo::DebugTypeVector
            }
            Type::Matrix { vector, count, column_major } => {
                let order =
                    self.plain(if column_major { Op::ConstantTrue } else { Op::ConstantFalse }, Some(Op::TypeBool));
                operands.extend([self.ty(vector), self.word(count), order]);
                DebugInfo::DebugTypeMatrix
            }
            Type::Array { element, length } => {
                let length = match length {
                    Length::Fixed(length) => self.word(length),
                    Length::Specialized(constant) => self.number(constant),
                    Length::Runtime => self.word(0),
                };
                operands.extend([self.ty(element), length]);
                DebugInfo::DebugTypeArray
            }
            Type::Pointer { pointee, class } => {
                operands.extend([self.ty(pointee), self.word(class.0), no_flags]);
                DebugInfo::DebugTypePointer
            }
            Type::Struct { ref declaration, bytes, laid_out, ref members } => {
                // Larger sizes would need 64-bit constants, and so a capability.
                let is_exact = laid_out && bits(bytes) < u32::MAX;
                let layout = if is_exact { DebugInfoFlags::None } else { DebugInfoFlags::FlagUnknownPhysicalLayout };
                let flags = self.word((DebugInfoFlags::FlagIsPublic | layout).0);
                let size = self.word(bits(bytes));
                operands = self.composite(declaration, size, flags);
                operands.extend(members.iter().map(|member| self.describe_member(member, flags)));
                DebugInfo::DebugTypeComposite
            }
            Type::Opaque { ref name } => {
                // The specification asks for a name that no user's type can have.
                let declaration = Declaration { name: format!("@{name}").into(), position: None };
                let flags = self.word(DebugInfoFlags::FlagIsPublic.0);
                operands = self.composite(&declaration, self.described.none, flags);
                DebugInfo::DebugTypeComposite
            }
            Type::Function { result, ref parameters } => {
                operands.extend([no_flags, result.map_or(self.described.void, |result| self.ty(result))]);
                operands.extend(parameters.iter().map(|&parameter| self.ty(parameter)));
                DebugInfo::DebugTypeFunction
            }
        };
        let is_complete =
            matches!(ty, Type::Struct { .. }) || ty.parts().all(|part| self.described.written[part.index()]);
        self.describe_as(self.ty(id), instruction, &operands, is_complete);
    }

    fn composite(&mut self, declaration: &Declaration, size: u32, flags: u32) -> Words {
        let (name, [file, line, column]) = (self.string(&declaration.name), self.position(declaration.position));
        let tag = self.word(DebugCompositeType::Structure.0);
        Words::from_slice(&[name, tag, file, line, column, self.described.unit, name, size, flags])
    }

    fn describe_member(&mut self, member: &Member, flags: u32) -> u32 {
        let mut operands = self.declaration(&member.declaration, member.ty);
        operands.extend([self.word(bits(member.offset)), self.word(bits(member.bytes)), flags]);
        let number = self.fresh();
        self.describe_as(number, DebugInfo::DebugTypeMember, &operands, self.described.written[member.ty.index()]);
        number
    }

    fn describe_scope(&mut self, scope: &Scope) -> u32 {
        match *scope {
            Scope::Function { ref declaration, ty, body_line } => {
                let mut operands = self.declaration(declaration, ty);
                let flags = self.word((DebugInfoFlags::FlagIsPublic | DebugInfoFlags::FlagIsDefinition).0);
                operands.extend([self.described.unit, operands[0], flags, self.word(body_line)]);
                self.describe(DebugInfo::DebugFunction, &operands)
            }
            Scope::Block { position, parent } => {
                let [file, line, column] = self.position(position);
                self.describe(
                    DebugInfo::DebugLexicalBlock,
                    &[file, line, column, self.described.scopes[parent.index()]],
                )
            }
        }
    }

    fn describe_variable(&mut self, variable: &Variable) -> u32 {
        let mut operands = self.declaration(&variable.declaration, variable.ty);
        match variable.home {
            Home::Global(storage) => {
                let storage = storage.map_or(self.described.none, |storage| self.number(storage));
                operands.extend([
                    self.described.unit,
                    operands[0],
                    storage,
                    self.word(DebugInfoFlags::FlagIsDefinition.0),
                ]);
                self.describe(DebugInfo::DebugGlobalVariable, &operands)
            }
            Home::Local { scope, parameter } => {
                operands.extend([self.described.scopes[scope.index()], self.word(DebugInfoFlags::FlagIsLocal.0)]);
                operands.extend(parameter.map(|number| self.word(number)));
                self.describe(DebugInfo::DebugLocalVariable, &operands)
            }
        }
    }

    /// It stands at the function's name, so that a breakpoint there finds the function's entry.
    pub(super) fn define_function(&mut self, cursor: &mut Cursor, scope: ScopeId, function: Id) {
        if let Scope::Function { declaration, .. } = &self.module.debug.scopes[scope] {
            let range =
                declaration.position.map(|start| Range { start, end_line: start.line, end_column: start.column });
            self.locate(cursor, Location { range, scope: Some(scope), ..Location::default() });
        }
        let operands = [self.described.scopes[scope.index()], self.number(function)];
        self.note(DebugInfo::DebugFunctionDefinition, operands);
    }

    /// The record's inlining site is that of the scope in force.
    pub(super) fn record(&mut self, record: &Record) {
        let (instruction, value) = match record.state {
            State::Memory(pointer) => (DebugInfo::DebugDeclare, self.number(pointer)),
            State::Value(value) => (DebugInfo::DebugValue, self.number(value)),
            State::Unavailable => (DebugInfo::DebugValue, self.plain(Op::Undef, Some(Op::TypeBool))),
        };
        let variable = self.described.variables[record.variable.index()];
        let mut operands = Words::from_slice(&[variable, value, self.described.empty_expression]);
        operands.extend(self.module.debug.paths[record.path].iter().map(|&index| self.word(index)));
        self.note(instruction, operands);
    }

    /// Writes a debug instruction into the current block.
    pub(super) fn note(&mut self, instruction: DebugInfo, operands: impl IntoIterator<Item = u32>) {
        let head = [self.described.void, self.fresh(), self.described.set, instruction.0];
        self.emit(Section::Functions, Op::ExtInst, head.into_iter().chain(operands));
    }

    fn describe(&mut self, instruction: DebugInfo, operands: &[u32]) -> u32 {
        let number = self.fresh();
        self.describe_as(number, instruction, operands, true);
        number
    }

    /// Unless it `is_complete`, the instruction names one that comes later.
    fn describe_as(&mut self, number: u32, instruction: DebugInfo, operands: &[u32], is_complete: bool) {
        if !is_complete {
            self.requirements.extensions.insert("SPV_KHR_relaxed_extended_instruction".into());
        }
        let op = if is_complete { Op::ExtInst } else { Op::ExtInstWithForwardRefsKHR };
        let head = [self.described.void, number, self.described.set, instruction.0];
        self.emit(Section::Globals, op, head.into_iter().chain(operands.iter().copied()));
    }

    /// The five operands that members, functions and variables start with.
    fn declaration(&mut self, declaration: &Declaration, ty: TypeId) -> Words {
        let [file, line, column] = self.position(declaration.position);
        Words::from_slice(&[self.string(&declaration.name), self.ty(ty), file, line, column])
    }

    /// As in DWARF, line 0 is no place.
    fn position(&mut self, position: Option<Position>) -> [u32; 3] {
        let (file, line, column) = position.map_or((0, 0, 0), |at| (at.file.index(), at.line, at.column));
        [self.described.files[file], self.word(line), self.word(column)]
    }

    fn ty(&self, ty: TypeId) -> u32 {
        self.described.types[ty.index()]
    }

    pub(super) fn string(&mut self, text: &str) -> u32 {
        self.described.strings.get(text).copied().unwrap_or_else(|| {
            let number = self.new_string(text);
            self.described.strings.insert(text.into(), number);
            number
        })
    }

    fn new_string(&mut self, text: &str) -> u32 {
        let number = self.fresh();
        self.emit(Section::Strings, Op::String, [number].into_iter().chain(string_words(text)));
        number
    }

    fn uint_type(&self) -> Option<Id> {
        self.module.find(Op::TypeInt, None, &[Operand::Literal(32), Operand::Literal(0)])
    }

    /// An unsigned constant: the module's own if it has one.
    pub(super) fn word(&mut self, value: u32) -> u32 {
        self.described.words.get(&value).copied().unwrap_or_else(|| {
            let own = self.module.find(Op::Constant, self.uint_type(), &[Operand::Literal(value)]);
            let number = own.map(|own| self.number(own)).unwrap_or_else(|| {
                let number = self.fresh();
                self.emit(Section::Globals, Op::Constant, [self.described.uint, number, value]);
                number
            });
            self.described.words.insert(value, number);
            number
        })
    }

    /// A type without operands, or a constant without operands of such a type.
    fn plain(&mut self, op: Op, ty: Option<Op>) -> u32 {
        if let Some(own) = self.module.find(op, None, &[]) {
            return self.number(own);
        }
        self.described.plain.get(&op).copied().unwrap_or_else(|| {
            let (ty, number) = (ty.map(|ty| self.plain(ty, None)), self.fresh());
            self.emit(Section::Globals, op, ty.into_iter().chain([number]));
            self.described.plain.insert(op, number);
            number
        })
    }
}

fn bits(bytes: u64) -> u32 {
    u32::try_from(bytes.saturating_mul(8)).unwrap_or(u32::MAX)
}
