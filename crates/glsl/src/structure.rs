//! Structs (GLSL 4.60 §4.1.8).

use chiaro_base::{Span, Symbol, limits};
use chiaro_hir::{Contents, Flags, Member, Qualifiers, Struct, StructKind, TypeId};
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::code::Code;
use crate::qualifier::Qualification;
use crate::scope::Entity;
use crate::variable::Declarator;

/// One declaration between the braces of a struct or block.
pub(crate) struct MemberDeclaration {
    pub qualification: Qualification,
    pub declarators: Vec<Declarator>,
}

impl Checker<'_> {
    /// `name` is empty for a struct without one.
    pub fn declare_struct(&mut self, name: Symbol, span: Span, declarations: &[MemberDeclaration]) -> TypeId {
        let mut members = Vec::new();
        for MemberDeclaration { qualification, declarators } in declarations {
            if qualification.storage.is_some() || qualification.is_const {
                self.error(Code::Struct, qualification.span, "a struct's member cannot have a storage qualifier");
            }
            if qualification.has_layout || !Flags::PRECISE.contains(qualification.common.flags) {
                self.error(
                    Code::Struct,
                    qualification.span,
                    "a struct's member can only be qualified by its precision",
                );
            }
            for &declarator in declarators {
                let mut member = self.member(qualification, declarator);
                if !self.check_lengths(member.ty, false, member.span) {
                    member.ty = TypeId::ERROR;
                }
                if self.module.types.contents(member.ty).contains(Contents::ATOMIC_COUNTER) {
                    self.error(Code::Opaque, member.span, "a struct cannot hold an atomic counter");
                }
                members.push(member);
            }
        }
        self.check_member_names(&members);
        let definition = Struct { name, span, kind: StructKind::Plain, qualifiers: Qualifiers::default(), members };
        let mut ty = self.merge_struct(&definition).unwrap_or_else(|| self.module.types.add_struct(definition));
        self.tree_notes.local_structs.extend(self.module.types.as_struct(ty).filter(|_| !self.scopes.is_global()));
        if self.module.types.depth(ty) > limits::TYPE_DEPTH {
            ty = self.reject_deep_type(span);
        }
        if name != Symbol::EMPTY {
            self.check_not_reserved(name, span);
            self.declare_name(name, Entity::Type(ty), span);
        }
        ty
    }

    pub fn member(&mut self, qualification: &Qualification, Declarator { name, span, mut ty }: Declarator) -> Member {
        if ty == TypeId::VOID {
            self.error(Code::Struct, span, "a member cannot be `void`");
            ty = TypeId::ERROR;
        }
        Member { name, span, ty, qualifiers: self.resolve_qualifiers(qualification, ty, span) }
    }

    pub fn check_member_names(&mut self, members: &[Member]) {
        let mut seen = FxHashMap::default();
        for member in members {
            if let Some(first) = seen.insert(member.name, member.span) {
                let message = format!("there is already a member `{}`", self.text(member.name));
                self.session.error(Code::Redeclared, member.span, message).label(first, "first declared here").emit();
            }
        }
    }
}
