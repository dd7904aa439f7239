//! Integer functions (GLSL 4.60 §8.8).
//!
//! Vulkan has the instructions on bits for 32-bit integers only, so other widths are worked out in those.

use chiaro_hir::{Numeric, Opcode, Operand, Scalar, Type};
use chiaro_spirv::{GlslStd450 as Glsl, Op};

use super::operation::Operation::Bits;
use super::recipe::{Call, argument, integer};
use super::row::*;
use crate::availability::{Availability, since};
use crate::extension::Extension::*;

#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    /// The second member of the result goes to the last argument.
    WithCarry(Op),
    MultiplyExtended(Op),
    Extract,
    Insert,
    Reverse,
    Search(Search),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Search {
    Count,
    Lowest,
    Highest,
}

const BITS: Availability = since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]);
const UINTS: TypeSet = types(&[Scalar::U32]);
const UP_TO_WORDS: TypeSet = WORDS.and(types(&[Scalar::I8, Scalar::U8, Scalar::I16, Scalar::U16]));

const fn search(search: Search) -> Row {
    row(&[T], SIGNED_T, Bits(Special::Search(search))).over(INTEGERS).when(BITS)
}

const fn carry(op: Op, types: TypeSet) -> Row {
    row(&[T, T, out(T)], T, Bits(Special::WithCarry(op))).over(types).when(BITS).highp()
}

const fn multiply(op: Op, types: TypeSet) -> Row {
    row(&[T, T, out(T), out(T)], VOID, Bits(Special::MultiplyExtended(op))).over(types).when(BITS).highp()
}

table! {
    "uaddCarry" => carry(Op::IAddCarry, UINTS), carry(Op::IAddCarry, UNSIGNED).from(EXT_long_vector);
    "usubBorrow" => carry(Op::ISubBorrow, UINTS), carry(Op::ISubBorrow, UNSIGNED).from(EXT_long_vector);
    "umulExtended" => multiply(Op::UMulExtended, UINTS), multiply(Op::UMulExtended, UNSIGNED).from(EXT_long_vector);
    "imulExtended" =>
        multiply(Op::SMulExtended, types(&[Scalar::I32])), multiply(Op::SMulExtended, SIGNED).from(EXT_long_vector);
    "bitfieldExtract" => row(&[T, INT, INT], T, Bits(Special::Extract)).over(UP_TO_WORDS).when(BITS).precision_of_first(1);
    "bitfieldInsert" => row(&[T, T, INT, INT], T, Bits(Special::Insert)).over(UP_TO_WORDS).when(BITS).precision_of_first(2);
    "bitfieldReverse" => row(&[T], T, Bits(Special::Reverse)).over(UP_TO_WORDS).when(BITS).highp();
    "bitCount" => search(Search::Count).highp();
    "findLSB" => search(Search::Lowest).highp();
    "findMSB" => search(Search::Highest).highp();
}

impl Call<'_, '_> {
    pub fn bits(&mut self, special: Special) {
        let x = self.numeric(0);
        let word = Numeric { scalar: integer(x.scalar.is_signed(), 32), ..x };
        let result = match special {
            Special::WithCarry(op) => return self.give_and_store(Opcode::Core(op), &[0, 1].map(argument), 2, x),
            Special::MultiplyExtended(op) => return self.multiply_extended(op),
            Special::Search(search) => return self.search(search),
            Special::Extract => {
                let op = if x.scalar.is_signed() { Op::BitFieldSExtract } else { Op::BitFieldUExtract };
                let base = self.convert(argument(0), x, word.scalar);
                self.core(op, word.into(), &[base, argument(1), argument(2)])
            }
            Special::Insert => {
                let [base, field] = [0, 1].map(|index| self.convert(argument(index), x, word.scalar));
                self.core(Op::BitFieldInsert, word.into(), &[base, field, argument(2), argument(3)])
            }
            Special::Reverse => {
                let base = self.convert(argument(0), x, word.scalar);
                let reversed = self.core(Op::BitReverse, word.into(), &[base]);
                self.shift_right(Op::ShiftRightLogical, reversed, word, 32 - x.scalar.bits())
            }
        };
        self.convert(result, word, x.scalar);
    }

    fn shift_right(&mut self, op: Op, value: Operand, ty: Numeric, count: u32) -> Operand {
        if count == 0 {
            return value;
        }
        let count = self.filled(ty, count.into());
        self.core(op, ty.into(), &[value, count])
    }

    fn multiply_extended(&mut self, op: Op) {
        let ty = self.ty(0);
        let pair = self.checker.module.types.intern(Type::Pair(ty, ty));
        let product = self.core(op, pair, &[0, 1].map(argument));
        for (member, out) in [(1, 2), (0, 3)] {
            let half = self.extract(product, member, ty);
            self.store(out, half);
        }
    }

    fn search(&mut self, search: Search) {
        let x = self.numeric(0);
        let int = Numeric { scalar: Scalar::I32, ..x };
        let found = match x.scalar.bits() {
            64 => self.search_both_words(search),
            32 => self.search_word(search, argument(0), x),
            bits => {
                // Only the search for the highest bit wants the sign extended.
                let narrow = integer(x.scalar.is_signed() && search == Search::Highest, bits);
                let word = Numeric { scalar: integer(narrow.is_signed(), 32), ..x };
                let value = self.convert(argument(0), x, narrow);
                let value = self.convert(value, Numeric { scalar: narrow, ..x }, word.scalar);
                self.search_word(search, value, word)
            }
        };
        self.convert(found, int, integer(true, x.scalar.bits()));
    }

    fn search_word(&mut self, search: Search, word: Operand, ty: Numeric) -> Operand {
        let opcode = match search {
            Search::Count => Opcode::Core(Op::BitCount),
            Search::Lowest => Opcode::Glsl(Glsl::FindILsb),
            Search::Highest => Opcode::Glsl(if ty.scalar.is_signed() { Glsl::FindSMsb } else { Glsl::FindUMsb }),
        };
        self.step(opcode, Numeric { scalar: Scalar::I32, ..ty }.into(), &[word])
    }

    fn search_both_words(&mut self, search: Search) -> Operand {
        let (x, mut value) = (self.numeric(0), argument(0));
        let [word, int] = [Scalar::U32, Scalar::I32].map(|scalar| Numeric { scalar, ..x });
        if search == Search::Highest && x.scalar.is_signed() {
            let sign = self.shift_right(Op::ShiftRightArithmetic, value, x, 63);
            value = self.core(Op::BitwiseXor, x.into(), &[value, sign]);
        }
        let [low, high] = [0, 32].map(|count| {
            let shifted = self.shift_right(Op::ShiftRightLogical, value, x, count);
            let half = self.convert(shifted, x, word.scalar);
            self.search_word(search, half, word)
        });
        if search == Search::Count {
            return self.core(Op::IAdd, int.into(), &[low, high]);
        }
        // Setting the bit adds 32 to a position, and leaves the -1 that stands for none.
        let thirty_two = self.filled(int, 32.0);
        let high = self.core(Op::BitwiseOr, int.into(), &[high, thirty_two]);
        self.glsl(if search == Search::Lowest { Glsl::UMin } else { Glsl::SMax }, int.into(), &[low, high])
    }
}
