//! GL_EXT_vulkan_glsl_relaxed: OpenGL's loose uniforms and atomic counters, gathered into blocks for Vulkan.

use chiaro_base::{Span, Symbol};
use chiaro_hir::{
    Contents, ExpressionId, Flags, Member, Packing, Qualifiers, Slot, Storage, Struct, StructKind, Type, TypeId,
    Variable, VariableId,
};
use chiaro_preprocess::TokenKind;
use chiaro_spirv::StorageClass;

use crate::checker::Checker;
use crate::code::Code;
use crate::operator::Operator;
use crate::qualifier::{Qualification, StorageQualifier};
use crate::scope::Entity;
use crate::variable::Declarator;

impl Checker<'_> {
    pub fn is_relaxed(&self) -> bool {
        self.options.relaxed_vulkan && self.language.is_vulkan()
    }

    /// Returns false if the declaration is not one that the relaxed rules move into a block.
    pub fn gather_uniform(
        &mut self,
        qualification: &Qualification,
        mut declarator: Declarator,
        has_value: bool,
    ) -> bool {
        let (contents, span) = (self.module.types.contents(declarator.ty), declarator.span);
        let is_counter = contents.contains(Contents::ATOMIC_COUNTER);
        let is_loose = qualification.storage == Some(StorageQualifier::Uniform)
            && (is_counter || contents.intersects(Contents::SCALARS));
        if !self.is_relaxed() || !self.scopes.is_global() || !is_loose {
            return false;
        }
        if has_value {
            self.warning(Code::Initializer, span, "a uniform in Vulkan has no initial value, so this one is dropped");
        }
        if !is_counter && contents.contains(Contents::HANDLE) {
            self.error(
                Code::Unsupported,
                span,
                "the relaxed rules do not support a uniform struct that holds both values and opaque types",
            );
        }
        self.check_lengths(declarator.ty, false, span);
        let block = if is_counter {
            declarator.ty = self.replace_innermost(declarator.ty, self.module.types.get(TypeId::UINT));
            let binding = qualification.common.get(Slot::Binding).unwrap_or(0);
            self.gathering_block(
                &format!("gl_AtomicCounterBlock_{binding}"),
                StorageClass::StorageBuffer,
                Packing::Std430,
            )
        } else {
            self.gathering_block("gl_DefaultUniformBlock", StorageClass::Uniform, Packing::Std140)
        };
        let mut member = self.member(&Qualification::default(), declarator);
        member.qualifiers.flags = if is_counter { Flags::COHERENT | Flags::VOLATILE } else { Flags::COLUMN_MAJOR };
        let index = self.add_gathered_member(block, member);
        self.declare_name(declarator.name, Entity::Member { block, index }, span);
        true
    }

    fn gathering_block(&mut self, name: &str, class: StorageClass, packing: Packing) -> VariableId {
        if let Some(&known) = self.module.globals.iter().find(|&&id| self.global_name(id) == name) {
            return known;
        }
        let (name, span, mut qualifiers) = (self.session.symbols.intern(name), Span::NONE, Qualifiers::default());
        qualifiers.packing = Some(packing);
        let ty = self.module.types.add_struct(Struct {
            name,
            span,
            kind: StructKind::Block,
            qualifiers,
            members: Vec::new(),
        });
        self.add_global(Variable {
            name: Symbol::EMPTY,
            span,
            ty,
            storage: Storage::Global(class),
            qualifiers,
            value: None,
        })
    }

    /// Another source of the stage may have declared the member already.
    fn add_gathered_member(&mut self, block: VariableId, member: Member) -> u32 {
        let Type::Struct(id) = self.module.types.get(self.module[block].ty) else { return 0 };
        let members = &mut self.module.types.structs[id].members;
        let Some(index) = members.iter().position(|known| known.name == member.name) else {
            members.push(member);
            let index = members.len() as u32 - 1;
            self.module.types.refresh(id);
            return index;
        };
        let Member { ty, span, .. } = members[index];
        if ty != member.ty {
            let message = format!("the declarations of `{}` differ in their types", self.text(member.name));
            self.link_error(message, &[(span, "declared here"), (member.span, "and here")]);
        }
        index as u32
    }

    /// The name that Vulkan has for one of OpenGL's built-in variables.
    pub fn relaxed_variable(&mut self, name: Symbol) -> Symbol {
        match self.text(name) {
            "gl_VertexID" if self.is_relaxed() => self.session.symbols.intern("gl_VertexIndex"),
            "gl_InstanceID" if self.is_relaxed() && self.language.stage == crate::Stage::Vertex => {
                self.session.symbols.intern("gl_InstanceIndex")
            }
            _ => name,
        }
    }

    /// A function of atomic counters, as the atomic on buffer memory that it becomes.
    pub fn relaxed_call(
        &mut self,
        name: Symbol,
        name_span: Span,
        arguments: &[ExpressionId],
        span: Span,
    ) -> Option<ExpressionId> {
        let mut arguments = arguments.to_vec();
        if self.text(name) == "memoryBarrierAtomicCounter" {
            let name = self.session.symbols.intern("memoryBarrierBuffer");
            return Some(self.call(name, name_span, &arguments, span));
        }
        let operation = self.text(name).strip_prefix("atomicCounter")?.trim_end_matches("ARB").to_owned();
        let minus = Operator { token: TokenKind::Minus, span };
        let step = match operation.as_str() {
            "" => Some(0),
            "Increment" => Some(1),
            "Decrement" => Some(u32::MAX),
            _ => None,
        };
        arguments.extend(step.map(|step| self.uint(step, span)));
        if let ("Subtract", Some(amount)) = (operation.as_str(), arguments.get_mut(1)) {
            *amount = self.prefix(minus, *amount);
        }
        let atomic =
            if step.is_some() || operation == "Subtract" { "atomicAdd".into() } else { format!("atomic{operation}") };
        let atomic = self.session.symbols.intern(&atomic);
        let before = self.call(atomic, name_span, &arguments, span);
        // Alone among them, a decrement returns the new value.
        let one = self.uint(1, span);
        Some(if operation == "Decrement" { self.binary(minus, before, one) } else { before })
    }

    fn uint(&mut self, value: u32, span: Span) -> ExpressionId {
        let constant = self.module.constants.uint(value);
        self.constant(constant, span)
    }
}
