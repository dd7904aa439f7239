//! Trigonometric, exponential, common and relational functions (GLSL 4.60 §8.1–8.3, §8.7), and noise (§8.15).

use chiaro_hir::{BinaryOp, Numeric, Opcode, Scalar};
use chiaro_spirv::{GlslStd450 as Glsl, Op};

use super::operation::Operation::{self, Common, Core};
use super::operation::{AmdSet, ByKind, glsl};
use super::recipe::{Call, argument};
use super::row::*;
use crate::availability::{Api, Availability, desktop, since};
use crate::extension::Extension::*;

#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    Select,
    Modf,
    Frexp,
    Compare(BinaryOp),
}

const FMA: Availability = since(400, 320).or(&[ARB_gpu_shader5, NV_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5]);
const EXPONENT: Availability = since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]);
const INTEGER_MIX: Availability = since(450, 310).or(&[EXT_shader_integer_mix]);
const THIRTY_TWO_BIT_MIX: TypeSet = WORDS.and(BOOLS);
const SIZED_INTEGERS: TypeSet = types(&[Scalar::I8, Scalar::U8, Scalar::I16, Scalar::U16, Scalar::I64, Scalar::U64]);

const MIN: Operation = Operation::Glsl(ByKind::numbers(Glsl::FMin, Glsl::SMin, Glsl::UMin));
const MAX: Operation = Operation::Glsl(ByKind::numbers(Glsl::FMax, Glsl::SMax, Glsl::UMax));
const CLAMP: Operation = Operation::Glsl(ByKind::numbers(Glsl::FClamp, Glsl::SClamp, Glsl::UClamp));

/// These have no overloads for doubles.
const fn transcendental(op: Glsl) -> Row {
    row(&[T], T, glsl(op)).over(UP_TO_SINGLE)
}

const fn unary(op: Glsl) -> Row {
    row(&[T], T, glsl(op)).over(FLOATS)
}

const fn compare(op: BinaryOp, types: TypeSet) -> Row {
    row(&[T, T], BOOL_T, Common(Special::Compare(op))).over(types.vectors())
}

/// `float` is the number of the instruction for floats; those for unsigned and signed integers follow it.
const fn trinary(float: u8) -> Row {
    row(&[T, T, T], T, Operation::Amd(AmdSet::TrinaryMinMax, ByKind::numbers(float, float + 2, float + 1)))
        .over(UP_TO_SINGLE.and(WORDS).and(types(&[Scalar::I16, Scalar::U16])))
        .from(AMD_shader_trinary_minmax)
}

const fn noise(size: u8) -> Row {
    row(&[T], vector(Scalar::F32, size), Operation::Legacy).when(desktop(110).only_for(Api::NotSpirv))
}

table! {
    "radians" => transcendental(Glsl::Radians);
    "degrees" => transcendental(Glsl::Degrees);
    "sin" => transcendental(Glsl::Sin);
    "cos" => transcendental(Glsl::Cos);
    "tan" => transcendental(Glsl::Tan);
    "asin" => transcendental(Glsl::Asin);
    "acos" => transcendental(Glsl::Acos);
    "atan" => transcendental(Glsl::Atan), row(&[T, T], T, glsl(Glsl::Atan2)).over(UP_TO_SINGLE);
    "sinh" => transcendental(Glsl::Sinh).since(130, 300);
    "cosh" => transcendental(Glsl::Cosh).since(130, 300);
    "tanh" => transcendental(Glsl::Tanh).since(130, 300);
    "asinh" => transcendental(Glsl::Asinh).since(130, 300);
    "acosh" => transcendental(Glsl::Acosh).since(130, 300);
    "atanh" => transcendental(Glsl::Atanh).since(130, 300);

    "pow" => transcendental(Glsl::Pow).then(&[T]);
    "exp" => transcendental(Glsl::Exp);
    "log" => transcendental(Glsl::Log);
    "exp2" => transcendental(Glsl::Exp2);
    "log2" => transcendental(Glsl::Log2);
    "sqrt" => unary(Glsl::Sqrt);
    "inversesqrt" => unary(Glsl::InverseSqrt);

    "abs" => unary(Glsl::FAbs), unary(Glsl::SAbs).over(SIGNED).since(130, 300);
    "sign" => unary(Glsl::FSign), unary(Glsl::SSign).over(SIGNED).since(130, 300);
    "floor" => unary(Glsl::Floor);
    "ceil" => unary(Glsl::Ceil);
    "fract" => unary(Glsl::Fract);
    "trunc" => unary(Glsl::Trunc).since(130, 300);
    "round" => unary(Glsl::Round).since(130, 300);
    "roundEven" => unary(Glsl::RoundEven).since(130, 300);
    "mod" => row(&[T, T], T, Core(Op::FMod)).over(FLOATS), row(&[T, SPREAD], T, Core(Op::FMod)).over(FLOATS.vectors());
    "modf" => row(&[T, out(T)], T, Common(Special::Modf)).over(FLOATS).since(130, 300).precision_of_first(1);
    "min" => row(&[T, T], T, MIN).over(FLOATS),
        row(&[T, T], T, MIN).over(INTEGERS).since(130, 300),
        row(&[T, SPREAD], T, MIN).over(FLOATS.vectors()),
        row(&[T, SPREAD], T, MIN).over(INTEGERS.vectors()).since(130, 300);
    "max" => row(&[T, T], T, MAX).over(FLOATS),
        row(&[T, T], T, MAX).over(INTEGERS).since(130, 300),
        row(&[T, SPREAD], T, MAX).over(FLOATS.vectors()),
        row(&[T, SPREAD], T, MAX).over(INTEGERS.vectors()).since(130, 300);
    "clamp" => row(&[T, T, T], T, CLAMP).over(FLOATS),
        row(&[T, T, T], T, CLAMP).over(INTEGERS).since(130, 300),
        row(&[T, SPREAD, SPREAD], T, CLAMP).over(FLOATS.vectors()),
        row(&[T, SPREAD, SPREAD], T, CLAMP).over(INTEGERS.vectors()).since(130, 300);
    "min3" => trinary(1);
    "max3" => trinary(4);
    "mid3" => trinary(7);
    "mix" => row(&[T, T, T], T, glsl(Glsl::FMix)).over(FLOATS),
        row(&[T, T, SPREAD], T, glsl(Glsl::FMix)).over(FLOATS.vectors()),
        row(&[T, T, BOOL_T], T, Common(Special::Select)).over(FLOATS.and(SIZED_INTEGERS)).since(130, 300),
        row(&[T, T, BOOL_T], T, Common(Special::Select)).over(THIRTY_TWO_BIT_MIX).when(INTEGER_MIX);
    "step" => row(&[T, T], T, glsl(Glsl::Step)).over(FLOATS),
        row(&[SPREAD, T], T, glsl(Glsl::Step)).over(FLOATS.vectors());
    "smoothstep" => row(&[T, T, T], T, glsl(Glsl::SmoothStep)).over(FLOATS),
        row(&[SPREAD, SPREAD, T], T, glsl(Glsl::SmoothStep)).over(FLOATS.vectors());
    "isnan" => row(&[T], BOOL_T, Core(Op::IsNan)).over(FLOATS).since(130, 300);
    "isinf" => row(&[T], BOOL_T, Core(Op::IsInf)).over(FLOATS).since(130, 300);
    "fma" => row(&[T, T, T], T, glsl(Glsl::Fma)).when(FMA),
        row(&[T, T, T], T, glsl(Glsl::Fma)).over(HALF.and(DOUBLE)).when(FMA.or(&[ARB_gpu_shader_fp64]).or(HALVES));
    "frexp" => row(&[T, out(like(Scalar::I32))], T, Common(Special::Frexp)).over(UP_TO_SINGLE).when(EXPONENT).highp(),
        row(&[T, out(like(Scalar::I32))], T, Common(Special::Frexp)).over(DOUBLE).when(DOUBLE_EXPONENT),
        row(&[T, out(SIGNED_T)], T, Common(Special::Frexp)).over(HALF).when(EXPONENT);
    "ldexp" => row(&[T, like(Scalar::I32)], T, glsl(Glsl::Ldexp)).over(UP_TO_SINGLE).when(EXPONENT).highp(),
        row(&[T, like(Scalar::I32)], T, glsl(Glsl::Ldexp)).over(DOUBLE).when(DOUBLE_EXPONENT),
        row(&[T, SIGNED_T], T, glsl(Glsl::Ldexp)).over(HALF).when(EXPONENT);

    "lessThan" => compare(BinaryOp::Less, NUMBERS);
    "lessThanEqual" => compare(BinaryOp::LessEqual, NUMBERS);
    "greaterThan" => compare(BinaryOp::Greater, NUMBERS);
    "greaterThanEqual" => compare(BinaryOp::GreaterEqual, NUMBERS);
    "equal" => compare(BinaryOp::Equal, NUMBERS.and(BOOLS));
    "notEqual" => compare(BinaryOp::NotEqual, NUMBERS.and(BOOLS));
    "any" => row(&[T], BOOL, Core(Op::Any)).over(BOOLS.vectors());
    "all" => row(&[T], BOOL, Core(Op::All)).over(BOOLS.vectors());
    "not" => row(&[T], T, Core(Op::LogicalNot)).over(BOOLS.vectors());

    "noise1" => noise(1);
    "noise2" => noise(2);
    "noise3" => noise(3);
    "noise4" => noise(4);
}

const DOUBLE_EXPONENT: Availability = EXPONENT.or(&[ARB_gpu_shader_fp64]);
const HALVES: &[crate::Extension] =
    &[EXT_shader_explicit_arithmetic_types, EXT_shader_explicit_arithmetic_types_float16];

impl Call<'_, '_> {
    pub fn common(&mut self, special: Special) {
        let x = self.numeric(0);
        match special {
            Special::Select => self.give(Op::Select, &[2, 1, 0].map(argument)),
            Special::Modf => self.give_and_store(Opcode::Glsl(Glsl::ModfStruct), &[argument(0)], 1, x),
            Special::Frexp => {
                let exponent = Numeric { scalar: Scalar::I32, ..x };
                self.give_and_store(Opcode::Glsl(Glsl::FrexpStruct), &[argument(0)], 1, exponent);
            }
            Special::Compare(op) => self.give(op.instruction(x.scalar), &[0, 1].map(argument)),
        }
    }
}
