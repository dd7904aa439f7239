//! Calls, and the passing of arguments (GLSL 4.60 §6.1.1).

use chiaro_hir::{Argument, Contents, Features, Flags, FunctionId, Passing, Type};
use chiaro_ir::Id;
use chiaro_spirv::{Op, StorageClass};
use smallvec::SmallVec;

use crate::access::{Memory, Place, Pointer};
use crate::function::Referents;
use crate::lowerer::{Ids, Lowerer};

/// An argument that has been evaluated.
pub(crate) struct Passed {
    /// The value, or the pointer to a temporary. An argument that is passed by reference has none.
    pub value: Option<Id>,
    /// Where the argument lives, if that matters.
    pub pointer: Option<Pointer>,
}

pub(crate) type PassedList = SmallVec<[Passed; 4]>;

impl Lowerer<'_> {
    /// Whether an `In` argument is evaluated as a place: the qualifiers of a storage image shape its accesses.
    pub fn arrives_as_place(&self, argument: Argument) -> bool {
        matches!(self.hir.types.get(self.hir[argument.value].ty), Type::Image(image) if image.storage)
    }

    /// Makes the temporary that the callee writes.
    pub fn copy_in(&mut self, argument: Argument, place: &mut Pointer) -> Id {
        if argument.passing == Passing::Out {
            let ty = self.ty(argument.ty);
            return self.local_variable(ty, Flags::empty());
        }
        let value = self.read(place);
        let value = self.convert(value, self.type_at(place), argument.ty);
        self.temporary(value)
    }

    /// Takes evaluated arguments off the stacks.
    pub fn pop_arguments(&mut self, arguments: &[Argument]) -> PassedList {
        let pop = |&argument: &Argument| match argument.passing {
            Passing::In if self.arrives_as_place(argument) => match self.pop_place() {
                Place::Value(value, _) => Passed { value: Some(value), pointer: None },
                Place::Memory(mut pointer) => Passed { value: Some(self.read(&mut pointer)), pointer: Some(pointer) },
            },
            Passing::In => Passed { value: Some(self.pop_value()), pointer: None },
            Passing::Out | Passing::InOut => {
                Passed { value: Some(self.pop_value()), pointer: Some(self.pop_pointer()) }
            }
            Passing::Reference => Passed { value: None, pointer: Some(self.pop_pointer()) },
        };
        let mut passed: PassedList = arguments.iter().rev().map(pop).collect();
        passed.reverse();
        passed
    }

    /// What the callee receives.
    pub fn operand_of(&mut self, passed: &mut Passed) -> Id {
        passed.value.or_else(|| passed.pointer.as_mut().map(|pointer| self.address(pointer))).unwrap_or(self.void)
    }

    pub fn copy_out(&mut self, arguments: &[Argument], passed: &mut [Passed]) {
        for (argument, passed) in arguments.iter().zip(passed).filter(|(argument, _)| argument.passing.copies_out()) {
            if let Passed { value: Some(temporary), pointer: Some(place) } = passed {
                let ty = self.ty(argument.ty);
                let value = self.compute(Op::Load, ty, &[*temporary]);
                let value = self.convert(value, argument.ty, self.type_at(place));
                self.write(place, value);
            }
        }
    }

    /// §2.16.1: without variable pointers, a function takes only handles, and whole variables of a few classes.
    fn can_pass_to_function(&self, pointer: &Pointer) -> bool {
        let is_whole = pointer.indices.is_empty() && pointer.swizzle.is_none();
        let has_class =
            matches!(pointer.memory.class, StorageClass::Function | StorageClass::Private | StorageClass::Workgroup);
        let is_never_copied = self.hir.features.contains(Features::TRUE_REFERENCES) && pointer.swizzle.is_none();
        is_whole && has_class
            || is_never_copied
            || self.hir.types.contents(pointer.memory.ty).contains(Contents::HANDLE)
    }

    pub fn call(&mut self, function: FunctionId, arguments: &[Argument]) -> Id {
        let mut passed = self.pop_arguments(arguments);
        let mut arguments = SmallVec::<[_; 4]>::from_slice(arguments);
        for (argument, passed) in arguments.iter_mut().zip(&mut passed) {
            if let Passed { value: value @ None, pointer: Some(pointer) } = passed
                && !self.can_pass_to_function(pointer)
            {
                argument.passing = Passing::InOut;
                *value = Some(self.copy_in(*argument, pointer));
            }
        }
        let by_reference =
            passed.iter().filter(|passed| passed.value.is_none()).filter_map(|passed| passed.pointer.as_ref());
        // The parameter has qualifiers of its own, and each further difference would cost a copy of the function.
        let referents: Referents = by_reference
            .map(|pointer| Memory { flags: pointer.memory.flags & Flags::NON_UNIFORM, ..pointer.memory })
            .collect();
        let callee = self.function(function, referents);
        let mut operands = Ids::from_slice(&[callee]);
        operands.extend(passed.iter_mut().map(|passed| self.operand_of(passed)));
        let result = self.compute(Op::FunctionCall, self.type_of(callee), &operands);
        self.copy_out(&arguments, &mut passed);
        result
    }
}
