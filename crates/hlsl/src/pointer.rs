//! `vk::BufferPointer`, and loads and stores at raw addresses. A pointer is a reference to a block of one member.

use chiaro_base::{Span, Symbol};
use chiaro_hir::layout::{Layouts, Rules};
use chiaro_hir::{self as hir, ExpressionKind, Slot, StructId, TypeId};

use crate::checker::Checker;
use crate::object::{Kind, Object};
use crate::place::{Access, Value};
use crate::syntax::{Modifiers, Name};
use crate::template::Argument;
use crate::types::{Base, Holds, Type};
use crate::{Checked, Code};

const ADDRESS: Type = Type::scalar(Base::Uint64);

impl Checker<'_> {
    pub fn as_pointer(&self, ty: Type) -> Option<Object> {
        self.as_object(ty).filter(|object| object.kind == Kind::Pointer)
    }

    /// The pointee may still be incomplete. Without an alignment, it is the pointee's own.
    pub fn buffer_pointer(&mut self, arguments: &[Argument]) -> Checked<Type> {
        let (element, is_row_major, alignment) = match *arguments {
            [Argument::Type(element, is_row_major)] => (element, is_row_major, 0),
            [Argument::Type(element, is_row_major), Argument::Value(alignment)] => {
                (element, is_row_major, self.alignment(alignment)?)
            }
            _ => return self.fail(Code::Template, "a buffer pointer takes a type, and perhaps an alignment"),
        };
        Ok(self.object_type(Object { count: alignment, is_row_major, ..Object::new(Kind::Pointer, element) }))
    }

    pub fn alignment(&mut self, bytes: i128) -> Checked<u32> {
        match u32::try_from(bytes) {
            Ok(bytes) if bytes.is_power_of_two() => Ok(bytes),
            _ => self.fail(Code::Type, format!("an alignment must be a power of two, not {bytes}")),
        }
    }

    pub fn lowered_pointer(&mut self, pointer: Object) -> TypeId {
        let block = self.pointee_block(pointer);
        self.module.types.intern(hir::Type::Reference(block))
    }

    /// It has no member until something follows the pointer.
    fn pointee_block(&mut self, pointer: Object) -> StructId {
        let known = self.resources.pointees.iter().find(|known| known.0 == pointer).map(|known| known.1);
        known.unwrap_or_else(|| {
            let name = format!("BufferPointer<{}>", self.spell(pointer.element));
            let definition = self.block_definition(&name, self.span, self.packing(false), Vec::new());
            let block = self.module.types.structs.push(definition);
            self.resources.pointees.push((pointer, block));
            block
        })
    }

    fn define_pointee(&mut self, pointer: Object, element: Type) -> TypeId {
        let block = self.pointee_block(pointer);
        if self.module.types.structs[block].members.is_empty() {
            let name = Name { symbol: Symbol::EMPTY, span: Span::NONE };
            let member = self.new_member(name, element, Self::order_of(pointer));
            self.module.types.structs[block].members.push(member);
            let rules = Rules { packing: self.packing(false), row_major: false };
            let natural = Layouts::default().of_struct(&self.module, block, rules).extent.alignment as u32;
            let alignment = if pointer.count == 0 { natural } else { pointer.count };
            self.module.types.structs[block].qualifiers.set(Slot::ReferenceAlign, alignment);
        }
        self.module.types.intern(hir::Type::Struct(block))
    }

    fn order_of(pointer: Object) -> Modifiers {
        if pointer.is_row_major { Modifiers::ROW_MAJOR } else { Modifiers::empty() }
    }

    /// Defines the pointees of the pointers that nothing follows. One that cannot be followed points to a `uint`.
    pub fn finish_pointers(&mut self) {
        let mut next = 0;
        while let Some(&(pointer, _)) = self.resources.pointees.get(next) {
            let is_defined = !matches!(self.lowered(pointer.element), TypeId::ERROR | TypeId::VOID);
            let is_plain = self.holds_as_member(pointer.element, Self::order_of(pointer)) == Holds::DATA;
            self.define_pointee(pointer, if is_defined && is_plain { pointer.element } else { Type::UINT });
            next += 1;
        }
    }

    /// The place that `value`, of the type `pointer`, points to.
    pub fn follow(&mut self, value: Value, pointer: Object) -> Checked<Value> {
        self.complete(pointer.element, self.span)?;
        if self.holds(pointer.element).intersects(Holds::RESOURCES | Holds::STATE) {
            return self.fail(Code::Type, format!("`{}` cannot lie in a buffer", self.spell(pointer.element)));
        }
        self.require_storable(self.holds_as_member(pointer.element, Self::order_of(pointer)))?;
        let block = self.define_pointee(pointer, pointer.element);
        let expression = self.node(ExpressionKind::Dereference(value.expression), block);
        Ok(self.member(Value { expression, ty: Type::Void, access: Access::Writable }, 0, pointer.element))
    }

    /// Whether a pointer may stand for another without a cast: only its alignment may differ.
    pub fn is_same_pointer(&self, from: Type, to: Type) -> bool {
        let unaligned = |ty| self.as_pointer(ty).map(|pointer| Object { count: 0, ..pointer });
        unaligned(from).is_some() && unaligned(from) == unaligned(to)
    }

    /// A cast between a pointer and its address, if that is what is asked for.
    pub fn pointer_cast(&mut self, value: Value, to: Type) -> Option<Checked<Value>> {
        let is_integer = |ty: Type| ty.as_number().is_some_and(|one| !one.base.is_float() && one.shape.count() == 1);
        let converted = match (self.as_pointer(value.ty), self.as_pointer(to)) {
            (Some(_), Some(_)) if self.is_same_pointer(value.ty, to) => Ok(self.repoint(value, to)),
            (Some(_), None) if is_integer(to) => {
                let address = self.value(ExpressionKind::Convert(value.expression), ADDRESS);
                self.cast(address, to)
            }
            (None, Some(_)) if is_integer(value.ty) => {
                self.cast(value, ADDRESS).map(|address| self.repoint(address, to))
            }
            _ => return None,
        };
        Some(converted)
    }

    /// An address or a pointer as a pointer of type `to`.
    pub fn repoint(&mut self, value: Value, to: Type) -> Value {
        self.value(ExpressionKind::Convert(value.expression), to)
    }
}
