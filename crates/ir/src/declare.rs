//! Making types and constants, and asking about them.

use chiaro_spirv::{Decoration, Op, StorageClass};
use smallvec::SmallVec;

use crate::debug::LocationId;
use crate::{Id, Module, Operand, string_operands};

impl Module {
    pub fn integer_type(&mut self, bits: u32, signed: bool) -> Id {
        self.intern(Op::TypeInt, None, &[Operand::Literal(bits), Operand::literal(signed)])
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.intern(Op::TypePointer, None, &[Operand::literal(class), pointee.into()])
    }

    /// An array without a `length` is sized at run time. The stride is part of the type's identity.
    pub fn array_type(&mut self, element: Id, length: Option<Id>, stride: Option<u32>) -> Id {
        let op = if length.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray };
        let operands: SmallVec<[Operand; 2]> = [element].into_iter().chain(length).map(Operand::Id).collect();
        let Some(stride) = stride else { return self.intern(op, None, &operands) };
        self.strided_arrays.get(&(element, length, stride)).copied().unwrap_or_else(|| {
            let array = self.add_global(op, None, &operands, LocationId::NONE);
            self.decorate(array, Decoration::ArrayStride, &[stride]);
            self.strided_arrays.insert((element, length, stride), array);
            array
        })
    }

    pub fn uint(&mut self, value: u32) -> Id {
        let ty = self.integer_type(32, false);
        self.intern(Op::Constant, Some(ty), &[Operand::Literal(value)])
    }

    pub fn undefined(&mut self, ty: Id) -> Id {
        self.intern(Op::Undef, Some(ty), &[])
    }

    pub fn string(&mut self, text: &str) -> Id {
        self.intern(Op::String, None, &string_operands(text).collect::<SmallVec<[_; 16]>>())
    }

    /// The extended instruction set called `name`.
    pub fn import(&mut self, name: &str) -> Id {
        self.intern(Op::ExtInstImport, None, &string_operands(name).collect::<SmallVec<[_; 16]>>())
    }

    /// The class and pointee of a pointer type.
    pub fn as_pointer(&self, ty: Id) -> Option<(StorageClass, Id)> {
        (self[ty].op == Op::TypePointer).then_some(())?;
        Some((StorageClass(self.literal_at(ty, 0)?), self.id_at(ty, 1)?))
    }

    /// The value of a constant that fits one word and cannot be specialised.
    pub fn as_word(&self, constant: Id) -> Option<u32> {
        match (self[constant].op, self.operands(constant)) {
            (Op::Constant, [word] | [word, Operand::Literal(0)]) => word.as_literal(),
            _ => None,
        }
    }

    /// The type of a part of a composite type. Only a struct needs the `index`.
    pub fn part_type(&self, ty: Id, index: Option<u32>) -> Option<Id> {
        match self[ty].op {
            Op::TypeStruct => self.id_at(ty, index? as usize),
            Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypeVectorIdEXT
            | Op::TypeCooperativeMatrixKHR
            | Op::TypeCooperativeMatrixNV => self.id_at(ty, 0),
            _ => None,
        }
    }

    /// `ty` without its array dimensions, columns and components.
    pub fn innermost_type(&self, mut ty: Id) -> Id {
        while let Some(part) = self.part_type(ty, None) {
            ty = part;
        }
        ty
    }
}
