//! The types, scopes and variables of `NonSemantic.Shader.DebugInfo`.

use chiaro_spirv::{DebugBaseTypeAttributeEncoding, DebugInfo, DebugInfoFlags, Op, StorageClass};
use rustc_hash::FxHashMap;

use super::Reader;
use super::parse::{Raw, Role};
use crate::debug::{
    Declaration, FileId, Home, Inlining, InliningId, Length, Member, Position, Scope, ScopeId, Type, TypeId, Variable,
    VariableId,
};

/// What each number has become.
#[derive(Default)]
pub(super) struct Described {
    pub files: FxHashMap<u32, FileId>,
    types: FxHashMap<u32, TypeId>,
    pub scopes: FxHashMap<u32, ScopeId>,
    /// By the number of the `OpFunction`.
    pub definitions: FxHashMap<u32, ScopeId>,
    pub variables: FxHashMap<u32, VariableId>,
    pub inlinings: FxHashMap<u32, InliningId>,
    unknown_type: Option<TypeId>,
}

/// The debug instruction that `raw` is, with its own operands.
pub(super) fn as_debug<'a>(raw: &Raw<'a>) -> Option<(DebugInfo, &'a [u32])> {
    match (raw.role, raw.op, raw.words) {
        (Role::Debug, Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_, number, operands @ ..]) => {
            Some((DebugInfo(*number), operands))
        }
        _ => None,
    }
}

/// What a type that only renames or qualifies another stands for.
fn aliased(kind: DebugInfo, operands: &[u32]) -> Option<u32> {
    match kind {
        DebugInfo::DebugTypeQualifier | DebugInfo::DebugTypeTemplate => operands.first().copied(),
        DebugInfo::DebugTypedef | DebugInfo::DebugTypeEnum => operands.get(1).copied(),
        _ => None,
    }
}

fn is_type(kind: DebugInfo) -> bool {
    matches!(
        kind,
        DebugInfo::DebugTypeBasic
            | DebugInfo::DebugTypePointer
            | DebugInfo::DebugTypeArray
            | DebugInfo::DebugTypeVector
            | DebugInfo::DebugTypeVectorIdEXT
            | DebugInfo::DebugTypeMatrix
            | DebugInfo::DebugTypeCooperativeMatrixKHR
            | DebugInfo::DebugTypeFunction
            | DebugInfo::DebugTypeComposite
    )
}

impl<'a> Reader<'a> {
    pub(super) fn debug_instruction(&self, number: u32) -> Option<(DebugInfo, &'a [u32])> {
        as_debug(self.parsed.definition(number)?)
    }

    /// A numeric operand. What is not known counts as 0.
    pub(super) fn word(&self, number: u32) -> u32 {
        self.parsed.constant(number).unwrap_or(0)
    }

    pub(super) fn describe(&mut self) {
        let all = || self.parsed.instructions.iter().filter_map(|raw| Some((raw.result?, as_debug(raw)?)));
        let all: Vec<_> = all().collect();
        // Types may name later ones, so each gets its id before any is filled in.
        for &(number, _) in all.iter().filter(|(_, (kind, _))| is_type(*kind)) {
            self.described.types.insert(number, self.module.debug.types.push(Type::Opaque { name: "".into() }));
        }
        for &(number, (kind, operands)) in &all {
            let target = aliased(kind, operands).and_then(|target| self.described.types.get(&target)).copied();
            self.described.types.extend(target.map(|target| (number, target)));
        }
        for &(number, (kind, operands)) in &all {
            if let Some(ty) = self.describe_type(kind, operands) {
                self.module.debug.types[self.described.types[&number]] = ty;
            }
            if let Some(scope) = self.describe_scope(kind, operands) {
                self.described.scopes.insert(number, scope);
            }
            self.describe_other(number, kind, operands);
        }
    }

    fn ty(&mut self, number: u32) -> TypeId {
        let unknown = || self.module.debug.types.push(Type::Opaque { name: "unknown".into() });
        let known = self.described.types.get(&number).copied();
        known.unwrap_or_else(|| *self.described.unknown_type.get_or_insert_with(unknown))
    }

    fn place_of(&mut self, [file, line, column]: [u32; 3]) -> Option<Position> {
        self.position(file, self.word(line), self.word(column))
    }

    fn declaration(&mut self, name: u32, place: [u32; 3]) -> Declaration {
        Declaration { name: self.parsed.string(name).into(), position: self.place_of(place) }
    }

    fn describe_type(&mut self, kind: DebugInfo, operands: &[u32]) -> Option<Type> {
        Some(match (kind, operands) {
            (DebugInfo::DebugTypeBasic, &[name, bits, encoding, ..]) => Type::Basic {
                name: self.parsed.string(name).into(),
                bits: self.word(bits),
                encoding: DebugBaseTypeAttributeEncoding(self.word(encoding)),
            },
            (DebugInfo::DebugTypePointer, &[pointee, class, ..]) => {
                Type::Pointer { pointee: self.ty(pointee), class: StorageClass(self.word(class)) }
            }
            (DebugInfo::DebugTypeVector, &[component, count]) => {
                Type::Vector { component: self.ty(component), count: self.word(count) }
            }
            (DebugInfo::DebugTypeMatrix, &[vector, count, order]) => {
                Type::Matrix { vector: self.ty(vector), count: self.word(count), column_major: self.word(order) != 0 }
            }
            (DebugInfo::DebugTypeArray | DebugInfo::DebugTypeVectorIdEXT, &[element, outermost, ref inner @ ..]) => {
                let mut element = self.ty(element);
                for &length in inner.iter().rev() {
                    element = self.module.debug.types.push(Type::Array { element, length: self.length(length) });
                }
                Type::Array { element, length: self.length(outermost) }
            }
            (DebugInfo::DebugTypeCooperativeMatrixKHR, _) => Type::Opaque { name: "coopmat".into() },
            (DebugInfo::DebugTypeFunction, [_, result, parameters @ ..]) => Type::Function {
                result: self.described.types.get(result).copied(),
                parameters: parameters.iter().map(|&parameter| self.ty(parameter)).collect(),
            },
            (DebugInfo::DebugTypeComposite, &[name, _, file, line, column, _, _, size, flags, ref members @ ..]) => {
                let declaration = self.declaration(name, [file, line, column]);
                self.composite(declaration, size, DebugInfoFlags(self.word(flags)), members)
            }
            _ => return None,
        })
    }

    fn length(&self, number: u32) -> Length {
        match (self.parsed.constant(number), self.ids.get(&number)) {
            (Some(0), _) | (None, None) => Length::Runtime,
            (Some(length), _) => Length::Fixed(length),
            (None, Some(&constant)) => Length::Specialized(constant),
        }
    }

    fn composite(&mut self, declaration: Declaration, size: u32, flags: DebugInfoFlags, members: &[u32]) -> Type {
        if let Some(name) = declaration.name.strip_prefix('@') {
            return Type::Opaque { name: name.into() };
        }
        let members: Vec<_> = members.iter().filter_map(|&member| self.member(member)).collect();
        let stated = u64::from(self.word(size) / 8);
        let bytes = members.iter().map(|member| member.offset + member.bytes).fold(stated, u64::max);
        let laid_out = stated > 0 && !flags.intersects(DebugInfoFlags::FlagUnknownPhysicalLayout);
        Type::Struct { declaration, bytes, laid_out, members }
    }

    /// A base class counts as a member without a name. Methods do not count.
    fn member(&mut self, number: u32) -> Option<Member> {
        let (declaration, ty, offset, size) = match self.debug_instruction(number)? {
            (DebugInfo::DebugTypeMember, &[name, ty, file, line, column, offset, size, ..]) => {
                (self.declaration(name, [file, line, column]), ty, offset, size)
            }
            (DebugInfo::DebugTypeInheritance, &[ty, offset, size, ..]) => (Declaration::default(), ty, offset, size),
            _ => return None,
        };
        let [offset, bytes] = [offset, size].map(|bits| u64::from(self.word(bits) / 8));
        Some(Member { declaration, ty: self.ty(ty), offset, bytes })
    }

    /// A lexical block outside any function is a namespace, which has no scope here.
    fn describe_scope(&mut self, kind: DebugInfo, operands: &[u32]) -> Option<ScopeId> {
        let scope = match (kind, operands) {
            (DebugInfo::DebugFunction, &[name, ty, file, line, column, _, _, _, body_line, ..]) => {
                let declaration = self.declaration(name, [file, line, column]);
                Scope::Function { declaration, ty: self.ty(ty), body_line: self.word(body_line) }
            }
            (DebugInfo::DebugLexicalBlock, &[file, line, column, parent, ..]) => {
                let parent = *self.described.scopes.get(&parent)?;
                Scope::Block { position: self.place_of([file, line, column]), parent }
            }
            (DebugInfo::DebugLexicalBlockDiscriminator, [_, _, parent]) => {
                return self.described.scopes.get(parent).copied();
            }
            _ => return None,
        };
        Some(self.module.debug.scopes.push(scope))
    }

    fn describe_other(&mut self, number: u32, kind: DebugInfo, operands: &[u32]) -> Option<()> {
        let home = match (kind, operands) {
            (DebugInfo::DebugGlobalVariable, [_, _, _, _, _, _, _, storage, ..]) => {
                Home::Global(self.ids.get(storage).copied())
            }
            // DXC's optimiser makes one of a static variable, whose records then have no frame to belong to.
            (DebugInfo::DebugLocalVariable, &[_, _, _, _, _, scope, ..])
                if matches!(self.debug_instruction(scope), Some((DebugInfo::DebugCompilationUnit, _))) =>
            {
                Home::Global(None)
            }
            (DebugInfo::DebugLocalVariable, [_, _, _, _, _, scope, _, parameter @ ..]) => Home::Local {
                scope: *self.described.scopes.get(scope)?,
                parameter: parameter.first().map(|&number| self.word(number)).filter(|&number| number > 0),
            },
            (DebugInfo::DebugInlinedAt, [line, scope, outer @ ..]) => {
                let outer = outer.first().and_then(|outer| self.described.inlinings.get(outer)).copied();
                let inlining = Inlining { line: self.word(*line), scope: *self.described.scopes.get(scope)?, outer };
                self.described.inlinings.insert(number, self.module.debug.inlinings.push(inlining));
                return None;
            }
            (DebugInfo::DebugFunctionDefinition, [scope, function]) => {
                self.described.definitions.insert(*function, *self.described.scopes.get(scope)?);
                return None;
            }
            _ => return None,
        };
        let &[name, ty, file, line, column, ..] = operands else { return None };
        let variable = Variable { declaration: self.declaration(name, [file, line, column]), ty: self.ty(ty), home };
        self.described.variables.insert(number, self.module.debug.variables.push(variable));
        Some(())
    }
}
