//! What the host program supplies as data: `cbuffer`, `tbuffer`, `$Globals`, push constants and shader records.

use chiaro_hir::layout::{Layouts, Rules};
use chiaro_hir::{self as hir, ExpressionKind, Flags, Slot, Storage, StructId, VariableId};
use chiaro_spirv::StorageClass;

use crate::attribute::is_selective;
use crate::binding::Binding;
use crate::checker::Checker;
use crate::object::Kind;
use crate::place::{Access, Value};
use crate::syntax::{Buffer, Name};
use crate::types::{Holds, Type};
use crate::variable::Declared;
use crate::{Checked, Code};

/// A block whose members are still being declared.
#[derive(Clone, Copy)]
pub struct Block {
    variable: VariableId,
    definition: StructId,
    is_texture: bool,
}

const UNBOUND_CLASSES: [(&str, StorageClass); 3] = [
    ("vk::push_constant", StorageClass::PushConstant),
    ("vk::shader_record_ext", StorageClass::ShaderRecordBufferKHR),
    ("vk::shader_record_nv", StorageClass::ShaderRecordBufferKHR),
];

impl<'a> Checker<'a> {
    fn open_block(&mut self, name: Name, class: StorageClass) -> Block {
        let is_texture = class == StorageClass::StorageBuffer;
        let packing = if is_texture || class == StorageClass::Uniform {
            self.constants_packing(is_texture)
        } else {
            self.packing(false)
        };
        let text = self.text(name.symbol).to_owned();
        let definition = self.block_definition(&text, name.span, packing, Vec::new());
        let definition = self.module.types.structs.push(definition);
        let ty = self.module.types.intern(hir::Type::Struct(definition));
        Block {
            variable: self.new_variable(name.symbol, name.span, ty, Storage::Global(class), Default::default()),
            definition,
            is_texture,
        }
    }

    fn unbound_class(
        &mut self,
        name: Name,
        attributes: &'a [crate::syntax::Attribute],
    ) -> Checked<Option<StorageClass>> {
        let Some(&(attribute, class)) = UNBOUND_CLASSES.iter().find(|row| self.attribute(attributes, row.0).is_some())
        else {
            return Ok(None);
        };
        if let Some(binding) = self.attribute(attributes, "vk::binding") {
            return self.fail_at(
                Code::Attribute,
                binding.name.span,
                format!("what has `{attribute}` cannot have `vk::binding`"),
            );
        }
        if class == StorageClass::PushConstant
            && let Some(earlier) = self.resources.push_constants.replace(name.span)
        {
            return Err(self.report(
                Code::Resource,
                name.span,
                "there can be only one block of push constants".into(),
                (earlier, "the first"),
            ));
        }
        Ok(Some(class))
    }

    #[inline(never)]
    pub fn declare_buffer(&mut self, buffer: &'a Buffer) -> Checked {
        self.check_attributes(&buffer.attributes)?;
        let unbound = self.unbound_class(buffer.name, &buffer.attributes)?;
        let block = self.open_block(
            buffer.name,
            unbound.unwrap_or(if buffer.is_texture { StorageClass::StorageBuffer } else { StorageClass::Uniform }),
        );
        let outer = self.resources.open_buffer.replace(block);
        buffer.members.iter().for_each(|member| _ = self.declaration(member));
        self.resources.open_buffer = outer;
        // The resources inside come first, and a buffer that holds nothing else does not exist.
        if self.module.types.structs[block.definition].members.is_empty() {
            self.module.globals.retain(|&global| global != block.variable);
            return Ok(());
        }
        if unbound.is_none() {
            let binding = self.new_binding(buffer.name, &buffer.attributes, buffer.register)?;
            self.resources.bindings.push(Binding {
                variables: vec![block.variable],
                letter: if buffer.is_texture { 't' } else { 'b' },
                ..binding
            });
        }
        self.close_buffer(block)
    }

    /// A global that is neither `static` nor `groupshared`.
    pub fn bound_global(&mut self, declared: Declared<'a>) -> Checked<Value> {
        let Declared { name, ty, attributes, .. } = declared;
        if let Some(class) = self.unbound_class(name, attributes)? {
            return self.unbound_block(declared, class);
        }
        let holds = self.holds_as_member(ty, declared.modifiers);
        if holds.contains(Holds::RESOURCES) {
            let is_mixed = self.options.is_for_direct3d && holds.contains(Holds::DATA);
            let ty = is_mixed.then(|| self.without_resources(ty)).transpose()?;
            let data = ty.map(|ty| self.bound_global(Declared { ty, ..declared })).transpose()?;
            return self.global_resource(declared, data);
        }
        if holds.contains(Holds::STATE) {
            return self.fail(Code::Type, format!("a global `{}` must be `static`", self.spell(ty)));
        }
        if let Some(attribute) = attributes.iter().find(|attribute| {
            let name = self.text(attribute.name.symbol);
            is_selective(name) && name != "vk::offset"
        }) {
            return self.fail_at(
                Code::Attribute,
                attribute.name.span,
                format!("`{}` does not apply to a member of a constant buffer", self.text(attribute.name.symbol)),
            );
        }
        self.require_storable(holds)?;
        let ty = match declared.declarator.initializer {
            Some(node) => {
                self.warn(
                    Code::Ignored,
                    name.span,
                    "the host program supplies this variable, so its initialiser is ignored: add `static`".into(),
                );
                self.initializer(node, ty)?.ty
            }
            None => self.sized_type(ty, &crate::syntax::Declarator::of(name))?,
        };
        let block = self.resources.open_buffer.unwrap_or_else(|| self.globals_block(name));
        let (mut member, annotations) =
            (self.new_member(name, ty, declared.modifiers), &declared.declarator.annotations);
        let register = annotations
            .register
            .and_then(|register| register.slot)
            .filter(|slot| slot.0 == 'c' && self.resources.open_buffer.is_none());
        let offset = self
            .attribute_number(attributes, "vk::offset", 0)?
            .or(annotations.offset)
            .or(register.map(|slot| slot.1.saturating_mul(16)));
        if let Some(within @ 1..) = annotations.offset.map(|offset| offset % 16) {
            let vector = self.as_arithmetic(ty).filter(|number| number.shape.as_grid().is_none());
            if vector.is_none_or(|number| within + u32::from(number.shape.count()) * number.base.bytes() > 16) {
                let message = format!("a `{}` does not fit the register from this component on", self.spell(ty));
                return self.fail_at(Code::Resource, name.span, message);
            }
        }
        offset.into_iter().for_each(|offset| member.qualifiers.set(Slot::Offset, offset));
        member.qualifiers.flags.set(Flags::READ_ONLY, block.is_texture);
        self.decorate_inline(&mut member.qualifiers, attributes)?;
        let members = &mut self.module.types.structs[block.definition].members;
        // In Direct3D, the buffer's own numbers of minimum precision share no row with other members.
        let is_narrow = |it: &hir::Member| it.qualifiers.precision.is_relaxed() && it.ty.as_numeric().is_some();
        if self.options.is_for_direct3d
            && offset.is_none()
            && members.last().is_some_and(is_narrow) != is_narrow(&member)
        {
            member.qualifiers.set(Slot::Align, 16);
        }
        let index = members.len() as u32;
        members.push(member);
        let base = self.variable(block.variable, Type::Void, Access::Uniform).expression;
        Ok(Value { access: Access::Uniform, ..self.value(ExpressionKind::Member { base, index }, ty) })
    }

    /// `$Globals` takes its turn among the bindings where its first member stands.
    fn globals_block(&mut self, first: Name) -> Block {
        self.resources.globals.unwrap_or_else(|| {
            let name = Name { symbol: self.symbol("$Globals"), ..first };
            let block = self.open_block(name, StorageClass::Uniform);
            let explicit = self.options.globals_binding;
            self.resources.bindings.push(Binding {
                variables: vec![block.variable],
                letter: 'b',
                explicit,
                ..Binding::new(name)
            });
            *self.resources.globals.insert(block)
        })
    }

    fn unbound_block(&mut self, declared: Declared<'a>, class: StorageClass) -> Checked<Value> {
        let ty = match self.as_object(declared.ty) {
            Some(object) if matches!(object.kind, Kind::Constants { .. }) => object.element,
            _ => declared.ty,
        };
        if !matches!(ty, Type::Record(_)) || self.holds(ty).intersects(Holds::RESOURCES | Holds::STATE) {
            let span = declared.attributes.first().map_or(self.span, |attribute| attribute.name.span);
            return self.fail_at(
                Code::Attribute,
                span,
                "push constants and shader records must be structs without resources",
            );
        }
        self.require_storable(self.holds(ty))?;
        let block = self.open_block(declared.name, class);
        self.module.types.structs[block.definition].members = self.members_of(ty);
        self.close_buffer(block)?;
        Ok(self.variable(block.variable, ty, Access::Uniform))
    }

    /// In `$Globals`, the members without a register follow all that have one.
    pub fn finish_globals(&mut self) {
        let Some(block) = self.resources.globals else { return };
        let definition = &self.module.types.structs[block.definition];
        if definition.members.iter().any(|member| member.qualifiers.has(Slot::Offset)) {
            let mut order: Vec<_> = (0..definition.members.len()).collect();
            order.sort_by_key(|&index| definition.members[index].qualifiers.get(Slot::Offset).unwrap_or(u32::MAX));
            let sorted = hir::Struct {
                members: order.iter().map(|&index| definition.members[index].clone()).collect(),
                ..definition.clone()
            };
            let (sorted, rules) =
                (self.module.types.structs.push(sorted), Rules { packing: self.packing(true), row_major: false });
            for (index, &offset) in
                order.into_iter().zip(&Layouts::default().of_struct(&self.module, sorted, rules).offsets)
            {
                self.module.types.structs[block.definition].members[index].qualifiers.set(Slot::Offset, offset as u32);
            }
        }
        _ = self.close_buffer(block);
    }

    /// Checks that explicit offsets leave no two members overlapping.
    fn close_buffer(&mut self, block: Block) -> Checked {
        self.module.types.refresh(block.definition);
        let members = &self.module.types.structs[block.definition].members;
        let Some(rules) = Rules::of_block(&self.module, block.definition)
            .filter(|_| members.iter().any(|member| member.qualifiers.has(Slot::Offset)))
        else {
            return Ok(());
        };
        let mut layouts = Layouts::default();
        let layout = layouts.of_struct(&self.module, block.definition, rules);
        let mut placed: Vec<_> = layout.offsets.iter().copied().zip(members).collect();
        placed.sort_by_key(|&(offset, _)| offset);
        for ((offset, first), (next, second)) in placed.iter().zip(placed.iter().skip(1)) {
            if offset + layouts.extent(&self.module, first.ty, rules.inside(first)).size > *next {
                let message = format!("`{}` overlaps `{}`", self.text(second.name), self.text(first.name));
                return Err(self.report(Code::Resource, second.span, message, (first.span, "which is declared here")));
            }
        }
        Ok(())
    }
}
