//! Redeclaring built-in variables and blocks (GLSL 4.60 §4.4.1.3, §4.4.2.3, §4.5.1, §7.1).

use chiaro_base::{Span, Symbol};
use chiaro_hir::{ExpressionId, Flags, Member, Qualifiers, Slot, Storage, Struct, StructKind, Type, TypeId, Variable};
use chiaro_spirv::{BuiltIn, StorageClass};

use super::table::{BLOCKS, BlockRow, Home, Length, Row};
use super::{MICROMAP_MODE, OPACITY_MICROMAPS};
use crate::array::Owner;
use crate::availability::{Availability, since};
use crate::block::{BlockDeclaration, instance_qualifiers};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::qualifier::Qualification;
use crate::scope::Entity;
use crate::stage_layout::Subject;
use crate::variable::Declarator;

const REDECLARATION: Availability = since(130, 320).or(&[
    EXT_shader_io_blocks,
    OES_shader_io_blocks,
    EXT_conservative_depth,
    EXT_clip_cull_distance,
    ARB_fragment_coord_conventions,
]);

/// What a redeclaration may change, besides an open array's size.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Freedom {
    Nothing,
    Interpolation,
    Settings(Subject),
}

impl Checker<'_> {
    fn freedom(&self, row: &Row, qualification: &Qualification) -> Option<Freedom> {
        let is_separable = self.language.is_enabled(ARB_separate_shader_objects) && self.language.version < 150;
        Some(match row.built_in {
            _ if row.name == "gl_TexCoord" && !self.language.is_es() => Freedom::Nothing,
            _ if !self.language.has(&REDECLARATION) => return None,
            Some(BuiltIn::FragCoord) => Freedom::Settings(Subject::FragCoord),
            Some(BuiltIn::FragDepth) => Freedom::Settings(Subject::FragDepth),
            Some(BuiltIn::Layer) => Freedom::Settings(Subject::Layer),
            Some(BuiltIn::FragStencilRefEXT) => Freedom::Settings(Subject::Stencil),
            Some(BuiltIn::SampleMask) if !qualification.settings.is_empty() => Freedom::Settings(Subject::SampleMask),
            _ if matches!(row.length, Length::Open | Length::Capped(_) | Length::SampleWords) => Freedom::Nothing,
            _ if row.name.ends_with("Color")
                && row.name != "gl_FragColor"
                && row.home != Home::Alone(StorageClass::UniformConstant) =>
            {
                Freedom::Interpolation
            }
            _ if is_separable && (row.home == Home::Vertex || row.name == "gl_FogFragCoord") => Freedom::Nothing,
            _ => return None,
        })
    }

    /// Returns false if the name is not of a built-in that can be redeclared here.
    pub fn redeclare_builtin(
        &mut self,
        qualification: &Qualification,
        Declarator { name, span, ty }: Declarator,
    ) -> bool {
        let row = self.variable_row(name).filter(|row| self.scopes.is_global() && self.language.has(&row.availability));
        let Some((row, freedom)) = row.and_then(|row| Some((row, self.freedom(row, qualification)?))) else {
            return false;
        };
        let was_used = self.is_used(name);
        let (owner, id) = match self.builtin_entity(row, name) {
            Some(Entity::Variable(id)) => (Owner::Variable(id), id),
            Some(Entity::Member { block, index }) => match self.block_of(&self.module[block]) {
                Some(definition) => (Owner::Member(definition, index), block),
                None => return false,
            },
            _ => return false,
        };
        let is_first = self.builtin_variables.redeclared.insert(name);
        let flags = qualification.common.flags;
        let allowed = Flags::INVARIANT
            | Flags::PRECISE
            | row.flags
            | if freedom == Freedom::Interpolation { Flags::INTERPOLATION | Flags::CENTROID } else { Flags::empty() };
        let fault = if Storage::Global(self.storage_class(qualification)) != self.module[id].storage {
            Some("keep its storage qualifier")
        } else if !allowed.contains(flags)
            || qualification.common.has_any_slot()
            || !qualification.settings.is_empty() && !matches!(freedom, Freedom::Settings(_))
        {
            Some("not add these qualifiers")
        } else if !self.retype(owner, ty, span) {
            Some("keep its type")
        } else {
            (was_used
                && (freedom == Freedom::Settings(Subject::FragDepth)
                    || is_first && matches!(freedom, Freedom::Settings(_))))
            .then_some("come before its first use")
        };
        if let Some(fault) = fault {
            self.error(Code::BuiltinRedeclaration, span, format!("a redeclaration of `{}` must {fault}", row.name));
        }
        if let Freedom::Settings(subject) = freedom {
            if !is_first && !self.stage_layout.repeats(&qualification.settings, subject) {
                self.error(
                    Code::BuiltinRedeclaration,
                    span,
                    format!("every redeclaration of `{}` must have the same layout", row.name),
                );
            } else {
                self.apply_settings(&qualification.settings, subject);
                let decorations = qualification.settings.iter().filter_map(|setting| setting.decoration());
                self.owner_qualifiers(owner).annotations = self.module.annotations.push(decorations);
            }
        }
        self.owner_qualifiers(owner).flags |= flags & allowed;
        self.size_per_vertex_arrays(span);
        true
    }

    /// `gl_EnableOpacityMicromapEXT` is a constant that a shader may give a value or a `constant_id`, once.
    /// Returns false for any other name.
    pub fn redeclare_builtin_constant(
        &mut self,
        qualification: &Qualification,
        name: Symbol,
        value: Option<ExpressionId>,
        span: Span,
    ) -> bool {
        if self.text(name) != OPACITY_MICROMAPS || !self.language.has(&MICROMAP_MODE) {
            return false;
        }
        let default = value.map_or(Some(self.module.constants.bool(false)), |value| {
            self.module.constant_of(value).filter(|_| {
                qualification.is_const && qualification.constant_id.is_none() && self.type_of(value) == TypeId::BOOL
            })
        });
        match default.filter(|_| self.stage_layout.opacity_micromaps.is_none() && self.scopes.is_global()) {
            Some(default) => {
                let constant = qualification.constant_id.map_or(default, |id| self.specializable(id, default, span));
                self.stage_layout.opacity_micromaps = Some(constant);
            }
            None => {
                let message = format!(
                    "`{OPACITY_MICROMAPS}` can be given either a value or a `constant_id`, once, before its first use"
                );
                self.error(Code::BuiltinRedeclaration, span, message);
            }
        }
        true
    }

    /// Returns whether `ty` is the built-in's own, but for the size of an open array, which it then takes.
    fn retype(&mut self, owner: Owner, ty: TypeId, span: Span) -> bool {
        let old = *self.owner_type(owner);
        if self.adopt_lengths(old, ty) == ty {
            self.close_array(owner, ty, span);
            return true;
        }
        self.adopt_lengths(ty, old) == old
    }

    /// Returns false if the name is not of a built-in block.
    pub fn redeclare_builtin_block(
        &mut self,
        declaration: &BlockDeclaration<'_>,
        class: StorageClass,
        mut qualifiers: Qualifiers,
        members: &[Member],
    ) -> bool {
        let &BlockDeclaration { name, span, .. } = declaration;
        if self.text(name) == "gl_PerFragment" {
            return self.redeclare_fragment_block(members);
        }
        if !BLOCKS.iter().any(|block| block.1 == self.text(name)) {
            return false;
        }
        let instance = declaration.instance.as_ref().map_or(Symbol::EMPTY, |instance| instance.name);
        let is_match = |block: &&BlockRow| {
            (block.0, block.1, block.2) == (self.text(instance), self.text(name), class)
                && self.language.stage.is_in(block.4)
        };
        let Some(block) = BLOCKS.iter().find(is_match) else {
            self.error(
                Code::BuiltinRedeclaration,
                span,
                "this stage has no built-in block with this storage qualifier and instance name",
            );
            return true;
        };
        if self.builtin_variables.used.contains(&instance) || !self.builtin_variables.redeclared.insert(instance) {
            self.error(
                Code::BuiltinRedeclaration,
                span,
                "a built-in block can be redeclared only once, before its first use",
            );
            return true;
        }
        let members = self.kept_members(block, members);
        let definition =
            self.module.types.structs.push(Struct { name, span, kind: StructKind::Block, qualifiers, members });
        for index in 0..self.module.types.structs[definition].members.len() {
            let Member { ty, span, .. } = self.module.types.structs[definition].members[index];
            self.close_array(Owner::Member(definition, index as u32), ty, span);
        }
        self.spread_feedback_offset(definition, &mut qualifiers);
        let element = self.module.types.intern(Type::Struct(definition));
        let ty =
            self.array_of(element, declaration.instance.as_ref().map_or(&[], |instance| &instance.dimensions), span);
        self.vertex_element(class, qualifiers.flags, ty, span);
        if qualifiers.has(Slot::Location) {
            self.error(Code::BuiltinRedeclaration, span, "a built-in block cannot have a location");
        }
        // An earlier source's expressions keep the block that they were written against.
        if !self.builtin_variables.declared.get(&instance).is_some_and(|&known| self.is_from_earlier_source(known)) {
            self.module.globals.retain(|&id| self.builtin_variables.declared.get(&instance) != Some(&id));
            let variable = Variable {
                name: instance,
                span,
                ty,
                storage: Storage::Global(class),
                qualifiers: instance_qualifiers(qualifiers),
                value: None,
            };
            let variable = self.add_builtin(variable);
            self.builtin_variables.declared.insert(instance, variable);
            self.capture_output(variable);
        }
        true
    }

    /// The block's own members that `written` names, in their own order, with the qualifiers that it adds.
    fn kept_members(&mut self, block: &BlockRow, written: &[Member]) -> Vec<Member> {
        let own = self.block_members(block);
        let mut kept: Vec<(usize, Member)> = Vec::new();
        for member in written {
            let Some(index) = own.iter().position(|it| it.name == member.name) else {
                // A member that waits for an extension may be listed, but not used.
                if self
                    .variable_row(member.name)
                    .is_some_and(|row| row.home == block.3 && self.language.could_have(&row.availability))
                {
                    continue;
                }
                self.error(
                    Code::BuiltinRedeclaration,
                    member.span,
                    format!("`{}` has no member `{}` here", block.1, self.text(member.name)),
                );
                continue;
            };
            let fault = if self.adopt_lengths(own[index].ty, member.ty) != member.ty {
                Some("keep its type")
            } else {
                (member.qualifiers.has(Slot::Location) || member.qualifiers.flags.contains(Flags::PATCH))
                    .then_some("have neither a location nor `patch`")
            };
            let mut new = member.clone();
            (new.qualifiers.built_in, new.qualifiers.precision) =
                (own[index].qualifiers.built_in, own[index].qualifiers.precision);
            new.qualifiers.flags |= own[index].qualifiers.flags;
            if let Some(fault) = fault {
                self.error(
                    Code::BuiltinRedeclaration,
                    member.span,
                    format!("a redeclaration of `{}` must {fault}", self.text(member.name)),
                );
                new.ty = own[index].ty;
            }
            kept.push((index, new));
        }
        kept.sort_by_key(|&(index, _)| index);
        kept.into_iter().map(|(_, member)| member).collect()
    }

    /// The compatibility profile's fragment inputs stand alone here, so their block only qualifies them.
    fn redeclare_fragment_block(&mut self, members: &[Member]) -> bool {
        for member in members {
            let row = self.variable_row(member.name).filter(|row| {
                row.built_in.is_none()
                    && row.home == Home::Alone(StorageClass::Input)
                    && self.language.has(&row.availability)
            });
            let Some(Entity::Variable(id)) = row.and_then(|row| self.builtin_entity(row, member.name)) else {
                self.error(
                    Code::BuiltinRedeclaration,
                    member.span,
                    format!("`gl_PerFragment` has no member `{}` here", self.text(member.name)),
                );
                continue;
            };
            if !self.retype(Owner::Variable(id), member.ty, member.span) {
                self.error(
                    Code::BuiltinRedeclaration,
                    member.span,
                    format!("a redeclaration of `{}` must keep its type", self.text(member.name)),
                );
            }
            self.module.variables[id].qualifiers.flags |= member.qualifiers.flags;
        }
        true
    }
}
