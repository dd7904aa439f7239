//! Places, and the steps from a whole to its parts. Steps are gathered, so that a chain of them is one instruction.

use chiaro_hir::layout::Rules;
use chiaro_hir::{Flags, Scalar, Slot, Swizzle, Type, TypeId};
use chiaro_ir::{Id, Limit, Operand};
use chiaro_spirv::{Op, StorageClass};

use crate::Code;
use crate::lowerer::{Ids, Lowerer, ids};

/// `GL_EXT_buffer_reference`: the alignment of a reference whose block declares none.
const DEFAULT_ALIGNMENT: u32 = 16;

/// What a pointer points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    pub ty: TypeId,
    /// The form that `ty` has here.
    pub pointee: Id,
    pub class: StorageClass,
    pub rules: Option<Rules>,
    /// Those of the variable and of every member on the way.
    pub flags: Flags,
}

#[derive(Clone)]
pub(crate) struct Pointer {
    pub base: Id,
    /// The steps from `base` that have not been emitted.
    pub indices: Ids,
    pub memory: Memory,
    /// In bytes. Only physical storage has one.
    pub alignment: Option<u32>,
    /// Several components of the vector pointed to, or repeats of the scalar.
    pub swizzle: Option<Swizzle>,
}

impl Pointer {
    pub fn new(base: Id, memory: Memory) -> Self {
        Self { base, indices: Ids::new(), memory, alignment: None, swizzle: None }
    }

    /// Notes that the pointer moves by a multiple of `bytes`.
    fn advance(&mut self, bytes: u64) {
        self.alignment = self.alignment.map(|alignment| 1 << (u64::from(alignment) | bytes).trailing_zeros());
    }
}

/// What can be indexed. A value is only put in memory if it has to be.
#[derive(Clone)]
pub(crate) enum Place {
    Value(Id, TypeId),
    Memory(Pointer),
}

impl Lowerer<'_> {
    pub fn plain_memory(&mut self, ty: TypeId, class: StorageClass) -> Memory {
        Memory { ty, pointee: self.ty(ty), class, rules: None, flags: Flags::empty() }
    }

    /// The `ty` that `reference` points to.
    pub fn dereference(&mut self, reference: Id, ty: TypeId) -> Place {
        if let Some((class, pointee)) = self.ir.as_pointer(self.type_of(reference))
            && class != StorageClass::PhysicalStorageBuffer
        {
            let rules = self.block_of(ty).and_then(|block| Rules::of_block(self.hir, block));
            return Place::Memory(Pointer::new(reference, Memory { ty, pointee, class, rules, flags: Flags::empty() }));
        }
        let (Some((class, pointee)), Some(block)) =
            (self.ir.as_pointer(self.type_of(reference)), self.hir.types.as_struct(ty))
        else {
            self.fail(Code::NoSpirvForm, "only a reference to a block can be followed");
            return Place::Value(reference, ty);
        };
        let memory = Memory { ty, pointee, class, rules: Rules::of_block(self.hir, block), flags: Flags::empty() };
        let alignment = self.hir.types.structs[block].qualifiers.get(Slot::ReferenceAlign).unwrap_or(DEFAULT_ALIGNMENT);
        Place::Memory(Pointer { alignment: Some(alignment), ..Pointer::new(reference, memory) })
    }

    pub fn in_memory(&mut self, place: Place) -> Pointer {
        match place {
            Place::Memory(pointer) => pointer,
            Place::Value(value, ty) => {
                let is_constant =
                    matches!(self.ir[value].op, Op::ConstantComposite | Op::SpecConstantComposite | Op::ConstantNull);
                let (variable, class) = if is_constant {
                    (self.table(value), StorageClass::Private)
                } else {
                    (self.temporary(value), StorageClass::Function)
                };
                Pointer::new(variable, self.plain_memory(ty, class))
            }
        }
    }

    /// Emits the steps so far.
    pub fn address(&mut self, pointer: &mut Pointer) -> Id {
        if !pointer.indices.is_empty() {
            self.check_limit(pointer.indices.len(), Limit::INDICES);
            let ty = self.ir.pointer_type(pointer.memory.class, pointer.memory.pointee);
            let mut operands = ids(&[pointer.base]);
            operands.extend(pointer.indices.drain(..).map(Operand::Id));
            let part = self.emit(Op::AccessChain, Some(ty), &operands);
            for &(_, decoration) in self.image_uses.iter().filter(|&&(whole, _)| whole == pointer.base) {
                self.ir.decorate(part, decoration, &[]);
            }
            pointer.base = part;
            if pointer.memory.flags.contains(Flags::NON_UNIFORM) {
                self.mark_non_uniform(pointer.base);
            }
        }
        pointer.base
    }

    /// The type of a struct's member, or of any other type's element.
    pub fn part_type(&self, ty: TypeId, index: u32) -> TypeId {
        match self.hir.types.get(ty) {
            Type::Struct(id) => self.hir.types.structs[id].members[index as usize].ty,
            Type::Pair(first, second) => [first, second][index as usize],
            _ => self.hir.types.element(ty).unwrap_or(ty),
        }
    }

    pub fn extract(&mut self, composite: Id, ty: TypeId, index: u32) -> Id {
        if let (Op::ConstantComposite, Some(part)) = (self.ir[composite].op, self.ir.id_at(composite, index as usize)) {
            return part;
        }
        let part = self.ty(self.part_type(ty, index));
        let value = self.emit(Op::CompositeExtract, Some(part), &[composite.into(), Operand::Literal(index)]);
        if self.non_uniform.contains(&composite) {
            self.mark_non_uniform(value);
        }
        value
    }

    /// Steps to a member, element or component.
    pub fn enter_part(&mut self, pointer: &mut Pointer, number: u32) {
        let index = self.scalar(Scalar::I32, number.into());
        let Some(id) = self.hir.types.as_struct(pointer.memory.ty) else { return self.enter_element(pointer, index) };
        let (member, outer) = (&self.hir.types.structs[id].members[number as usize], pointer.memory);
        if let (Some(rules), Some(_)) = (outer.rules, pointer.alignment) {
            pointer.advance(self.layouts.of_struct(self.hir, id, rules).offsets[number as usize]);
        }
        pointer.indices.push(index);
        pointer.memory = Memory {
            ty: member.ty,
            pointee: self.ir.part_type(outer.pointee, Some(number)).unwrap_or(self.void),
            rules: outer.rules.map(|rules| rules.inside(member)),
            flags: outer.flags | member.qualifiers.flags,
            class: outer.class,
        };
    }

    /// If the last step of `member` was into a struct: a pointer that is good for its address, and the member's number.
    pub fn enclosing_struct(&self, member: &Pointer) -> Option<(Pointer, u32)> {
        let mut pointer = member.clone();
        let member = self.ir.as_word(pointer.indices.pop()?)?;
        let step = |ty, &index: &Id| self.ir.part_type(ty, self.ir.as_word(index));
        pointer.memory.pointee =
            pointer.indices.iter().try_fold(self.ir.as_pointer(self.type_of(pointer.base))?.1, step)?;
        (self.ir[pointer.memory.pointee].op == Op::TypeStruct).then_some((pointer, member))
    }

    pub fn enter_element(&mut self, pointer: &mut Pointer, index: Id) {
        let outer = pointer.memory;
        if outer.flags.contains(Flags::IN_HEAP) {
            return self.enter_heap(pointer, index);
        }
        if let (Some(rules), Some(_)) = (outer.rules, pointer.alignment) {
            let stride = self.layouts.extent(self.hir, outer.ty, rules).stride;
            let count = u64::from(self.ir.as_word(index).unwrap_or(1));
            pointer.advance(match outer.ty.as_numeric() {
                Some(numeric) if !numeric.shape.is_matrix() => count * u64::from(numeric.scalar.bytes()),
                // The components of this column lie apart, so each is an access of its own.
                Some(numeric) if rules.row_major => numeric.scalar.bytes().into(),
                _ => stride.saturating_mul(count),
            });
        }
        if self.non_uniform.contains(&index) {
            pointer.memory.flags |= Flags::NON_UNIFORM;
        }
        pointer.indices.push(index);
        pointer.memory.ty = self.part_type(outer.ty, 0);
        pointer.memory.pointee = self.ir.part_type(outer.pointee, None).unwrap_or(self.void);
    }

    pub fn part(&mut self, place: &mut Place, number: u32) {
        match place {
            Place::Value(value, ty) => (*value, *ty) = (self.extract(*value, *ty, number), self.part_type(*ty, number)),
            Place::Memory(pointer) => self.enter_part(pointer, number),
        }
    }

    pub fn element(&mut self, place: &mut Place, index: Id, index_type: TypeId) {
        let index = self.as_signed_index(index, index_type);
        let known = self.ir.as_word(index);
        match (&mut *place, known) {
            (Place::Memory(pointer), _) => match pointer.swizzle {
                None => self.enter_element(pointer, index),
                Some(_) if pointer.memory.ty.as_scalar().is_some() => pointer.swizzle = None,
                Some(swizzle) => {
                    let index = self.swizzled_index(swizzle, index);
                    pointer.swizzle = None;
                    self.enter_element(pointer, index);
                }
            },
            (&mut Place::Value(_, ty), Some(number)) if self.surely_has_element(ty, number) => self.part(place, number),
            (&mut Place::Value(vector, ty), _) if self.ir[self.type_of(vector)].op == Op::TypeVector => {
                let component = self.part_type(ty, 0);
                let result = self.ty(component);
                *place = Place::Value(self.compute(Op::VectorExtractDynamic, result, &[vector, index]), component);
            }
            (Place::Value(..), _) => {
                let mut pointer = self.in_memory(place.clone());
                self.enter_element(&mut pointer, index);
                *place = Place::Memory(pointer);
            }
        }
    }

    /// An access chain takes its indices as signed, which would turn an 8-bit 200 into -56.
    fn as_signed_index(&mut self, index: Id, ty: TypeId) -> Id {
        if !matches!(ty.as_scalar(), Some(Scalar::U8 | Scalar::U16)) {
            return index;
        }
        let wide = match self.ir.as_word(index) {
            Some(known) => return self.ir.uint(known),
            None => self.convert(index, ty, TypeId::UINT),
        };
        if self.non_uniform.contains(&index) {
            self.mark_non_uniform(wide);
        }
        wide
    }

    fn surely_has_element(&self, ty: TypeId, number: u32) -> bool {
        match self.hir.types.get(ty) {
            Type::Array { length: chiaro_hir::ArrayLength::Fixed(length), .. } => number < length,
            Type::Numeric(numeric) if numeric.shape.is_matrix() => number < numeric.shape.columns().into(),
            Type::Numeric(numeric) => number < numeric.shape.rows().into(),
            _ => false,
        }
    }

    /// The component that stands at `index` in `swizzle`.
    fn swizzled_index(&mut self, swizzle: Swizzle, index: Id) -> Id {
        let components: Ids = swizzle.components().iter().map(|&component| self.ir.uint(component.into())).collect();
        if let Some(&known) = self.ir.as_word(index).and_then(|number| components.get(number as usize)) {
            return known;
        }
        let (uint, vector) = (self.ty(TypeId::UINT), self.ty(TypeId::vector(Scalar::U32, components.len() as u8)));
        let table = self.composite(vector, &components);
        self.compute(Op::VectorExtractDynamic, uint, &[table, index])
    }

    pub fn swizzle(&mut self, place: &mut Place, swizzle: Swizzle) {
        let pointer = match place {
            Place::Memory(pointer) => pointer,
            Place::Value(value, ty) => {
                return (*value, *ty) = (self.shuffle(*value, *ty, swizzle), self.swizzled_type(*ty, swizzle));
            }
        };
        let earlier = pointer.swizzle.take();
        let through =
            |&component: &u8| earlier.map_or(component, |earlier| earlier.components()[usize::from(component)]);
        let chosen: smallvec::SmallVec<[u8; 4]> = swizzle.components().iter().map(through).collect();
        let size = pointer.memory.ty.as_numeric().map_or(1, |numeric| numeric.shape.rows());
        match chosen[..] {
            _ if chosen.iter().copied().eq(0..size) => {}
            [only] => self.enter_part(pointer, only.into()),
            _ => pointer.swizzle = Swizzle::new(&chosen),
        }
    }

    pub fn swizzled_type(&self, ty: TypeId, swizzle: Swizzle) -> TypeId {
        self.hir.types.component(ty).map_or(ty, |scalar| TypeId::vector(scalar, swizzle.components().len() as u8))
    }

    pub fn shuffle(&mut self, value: Id, ty: TypeId, swizzle: Swizzle) -> Id {
        let result = self.swizzled_type(ty, swizzle);
        match swizzle.components() {
            _ if ty.as_scalar().is_some() => self.splat(value, result),
            &[only] => self.extract(value, ty, only.into()),
            chosen => {
                let (result, mut operands) = (self.ty(result), ids(&[value, value]));
                operands.extend(chosen.iter().copied().map(Operand::literal));
                self.emit(Op::VectorShuffle, Some(result), &operands)
            }
        }
    }

    /// The type of what reading through `pointer` gives.
    pub fn type_at(&self, pointer: &Pointer) -> TypeId {
        pointer.swizzle.map_or(pointer.memory.ty, |swizzle| self.swizzled_type(pointer.memory.ty, swizzle))
    }
}
