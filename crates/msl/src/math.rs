//! Calls of Metal's library: `GLSL.std.450`, and the core instructions that are functions.

use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_ir::Id;
use chiaro_spirv::{ExecutionModel, GlslStd450 as Glsl, Op};

use smallvec::SmallVec;

use crate::composite::swizzle;
use crate::expression::Expression;
use crate::helper::Helper;
use crate::types::{UINT, vector, with_sign};
use crate::value::NEIGHBOURS;
use crate::writer::Writer;

/// The functions that mean the same, and take their operands as they are.
fn namesake(instruction: Glsl) -> Option<&'static str> {
    Some(match instruction {
        // Metal's `round` takes halves away from zero.
        Glsl::Round | Glsl::RoundEven => "rint",
        Glsl::Trunc => "trunc",
        Glsl::FAbs => "abs",
        Glsl::FSign => "sign",
        Glsl::Floor => "floor",
        Glsl::Ceil => "ceil",
        Glsl::Fract => "fract",
        Glsl::Sin => "sin",
        Glsl::Cos => "cos",
        Glsl::Tan => "tan",
        Glsl::Asin => "asin",
        Glsl::Acos => "acos",
        Glsl::Atan => "atan",
        Glsl::Sinh => "sinh",
        Glsl::Cosh => "cosh",
        Glsl::Tanh => "tanh",
        Glsl::Asinh => "asinh",
        Glsl::Acosh => "acosh",
        Glsl::Atanh => "atanh",
        Glsl::Atan2 => "atan2",
        Glsl::Pow => "pow",
        Glsl::Exp => "exp",
        Glsl::Log => "log",
        Glsl::Exp2 => "exp2",
        Glsl::Log2 => "log2",
        Glsl::Sqrt => "sqrt",
        Glsl::InverseSqrt => "rsqrt",
        Glsl::Determinant => "determinant",
        Glsl::FMin | Glsl::NMin => "min",
        Glsl::FMax | Glsl::NMax => "max",
        Glsl::FClamp | Glsl::NClamp => "clamp",
        Glsl::Step => "step",
        Glsl::SmoothStep => "smoothstep",
        Glsl::Fma => "fma",
        Glsl::Length => "length",
        Glsl::Distance => "distance",
        Glsl::Cross => "cross",
        Glsl::Normalize => "normalize",
        Glsl::FaceForward => "faceforward",
        Glsl::Reflect => "reflect",
        Glsl::Refract => "refract",
        _ => return None,
    })
}

/// With whether their operands are signed.
fn on_integers(instruction: Glsl) -> Option<(&'static str, bool)> {
    Some(match instruction {
        Glsl::SAbs => ("abs", true),
        Glsl::SMin | Glsl::UMin => ("min", instruction == Glsl::SMin),
        Glsl::SMax | Glsl::UMax => ("max", instruction == Glsl::SMax),
        Glsl::SClamp | Glsl::UClamp => ("clamp", instruction == Glsl::SClamp),
        _ => return None,
    })
}

const PACKINGS: [(Glsl, Glsl, &str); 4] = [
    (Glsl::PackSnorm4x8, Glsl::UnpackSnorm4x8, "snorm4x8"),
    (Glsl::PackUnorm4x8, Glsl::UnpackUnorm4x8, "unorm4x8"),
    (Glsl::PackSnorm2x16, Glsl::UnpackSnorm2x16, "snorm2x16"),
    (Glsl::PackUnorm2x16, Glsl::UnpackUnorm2x16, "unorm2x16"),
];

impl Writer<'_> {
    fn call_with(&mut self, function: &str, operands: &[Id]) -> Expression {
        Expression::call(function, operands.iter().map(|&operand| self.value(operand)))
    }

    pub fn math(&mut self, id: Id, op: Op) -> Option<Expression> {
        let operands: SmallVec<[Id; 4]> = self.module.uses(id).collect();
        let function = match op {
            Op::ExtInst => return self.glsl_instruction(id, Glsl(self.literal(id, 1)), &operands[1..]),
            Op::Dot => "dot",
            Op::Transpose => "transpose",
            Op::Any => "any",
            Op::All => "all",
            Op::IsNan => "isnan",
            Op::IsInf => "isinf",
            Op::FRem => "fmod",
            Op::FMod => self.helper(&Helper::MOD),
            Op::FmaKHR => "fma",
            Op::BitReverse => "reverse_bits",
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => self.derivative("dfdx"),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => self.derivative("dfdy"),
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => self.derivative("fwidth"),
            Op::OuterProduct => {
                let (ty, [column, row]) = (self.numeric_of(id), [0, 1].map(|at| self.repeatable(self.operand(id, at))));
                let columns =
                    (0..ty.shape.columns().into()).map(|at| column.clone().binary("*", swizzle(row.clone(), [at])));
                return Some(Expression::call(self.numeric_name(ty), columns));
            }
            _ => return self.bits_instruction(id, op, &operands).or_else(|| self.dot_product(id, op)),
        };
        Some(self.call_with(function, &operands))
    }

    pub fn derivative(&mut self, function: &'static str) -> &'static str {
        if self.entry.model != ExecutionModel::Fragment {
            self.lacks::<()>("derivatives outside fragment shaders");
        }
        self.touch(NEIGHBOURS, 0);
        function
    }

    fn bits_instruction(&mut self, id: Id, op: Op, operands: &[Id]) -> Option<Expression> {
        let (function, vectors, is_signed) = match op {
            Op::BitCount => ("popcount", 1, None),
            Op::BitFieldInsert => ("insert_bits", 2, None),
            Op::BitFieldSExtract | Op::BitFieldUExtract => ("extract_bits", 1, Some(op == Op::BitFieldSExtract)),
            _ => return None,
        };
        let (own, result) = (self.numeric_of(*operands.first()?), self.numeric_of(id));
        let ty = is_signed.map_or(own, |is_signed| with_sign(own, is_signed));
        let arguments = operands
            .iter()
            .enumerate()
            .map(|(at, &operand)| self.value_as(operand, if at < vectors { ty } else { UINT }));
        let value = Expression::call(function, arguments);
        Some(self.convert(value, ty, result))
    }

    /// Dot products of integers, and of halves with a wider sum.
    fn dot_product(&mut self, id: Id, op: Op) -> Option<Expression> {
        let signs = match op {
            Op::SDot | Op::SDotAccSat | Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE => [true, true],
            Op::UDot | Op::UDotAccSat => [false, false],
            Op::SUDot | Op::SUDotAccSat => [true, false],
            _ => return None,
        };
        let (result, mut count) = (self.numeric_of(id), 4);
        let wide = match result.scalar {
            scalar if scalar.is_float() => Scalar::F32,
            scalar if scalar.bits() == 64 => Scalar::U64,
            _ => Scalar::U32,
        };
        let [left, right] = [0, 1].map(|at| {
            let (operand, is_signed) = (self.operand(id, at), signs[at]);
            let (own, value) = (self.numeric_of(operand), self.value(operand));
            let ty = with_sign(if own.shape == Shape::Scalar { vector(Scalar::U8, 4) } else { own }, is_signed);
            count = ty.shape.rows();
            let value = self.as_type(value, own, ty);
            self.convert(value, ty, vector(wide, count))
        });
        let (scalar, sum) =
            (self.numeric_name(vector(wide, 1)), ["v.x", "v.y", "v.z", "v.w"][..count.into()].join(" + "));
        let parameter = format!("{} v", self.numeric_name(vector(wide, count)));
        let total = Expression::call(
            self.particular_helper("sum", &scalar, &parameter, &format!("return {sum};")),
            [left.binary("*", right)],
        );
        Some(match self.module.id_at(id, 2) {
            None => self.convert(total, vector(wide, 1), result),
            Some(start) if wide == Scalar::F32 => {
                let total = total.binary("+", self.value_as(start, vector(wide, 1)));
                self.convert(total, vector(wide, 1), result)
            }
            Some(start) => {
                let ty = with_sign(result, signs[0]);
                let total =
                    Expression::call("addsat", [self.convert(total, vector(wide, 1), ty), self.value_as(start, ty)]);
                self.convert(total, ty, result)
            }
        })
    }

    fn glsl_instruction(&mut self, id: Id, instruction: Glsl, operands: &[Id]) -> Option<Expression> {
        let &first = operands.first()?;
        match instruction {
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                return Some(self.interpolate(instruction, first, operands.get(1).copied()));
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => {
                return Some(self.split(id, instruction, operands));
            }
            _ => {}
        }
        let (own, result) = (self.numeric_of(first), self.numeric_of(id));
        if let Some((function, is_signed)) = on_integers(instruction) {
            let ty = with_sign(result, is_signed);
            let value = Expression::call(function, operands.iter().map(|&operand| self.value_as(operand, ty)));
            return Some(self.convert(value, ty, result));
        }
        Some(match (instruction, namesake(instruction)) {
            // MSL §6.9 only has these for vectors.
            (Glsl::Length, _) if own.shape == Shape::Scalar => self.call_with("abs", operands),
            (Glsl::Distance, _) if own.shape == Shape::Scalar => {
                Expression::call("abs", [self.value(first).binary("-", self.value(*operands.get(1)?))])
            }
            (Glsl::Normalize | Glsl::FaceForward | Glsl::Reflect | Glsl::Refract, Some(function)) => {
                self.geometric(function, own, operands)
            }
            // The fast forms overflow to NaN for large operands, and lose the quadrant on the axes.
            (Glsl::Tanh | Glsl::Atan2, Some(function)) if own.scalar == Scalar::F32 => {
                self.call_with(&format!("precise::{function}"), operands)
            }
            (_, Some(function)) => self.call_with(function, operands),
            (Glsl::FMix, _) => {
                let helper = self.helper(&Helper::MIX);
                self.call_with(helper, operands)
            }
            (Glsl::MatrixInverse, _) => {
                let helper = self.helper(Helper::INVERSES.get(usize::from(own.shape.columns()).checked_sub(2)?)?);
                self.call_with(helper, operands)
            }
            (Glsl::Radians | Glsl::Degrees, _) => {
                let factor = if instruction == Glsl::Radians { 1f64.to_radians() } else { 1f64.to_degrees() };
                self.value(first).binary("*", self.scalar_literal(own.scalar, own.scalar.from_f64(factor)))
            }
            (Glsl::Ldexp, _) => {
                let exponent = self.value_as(*operands.get(1)?, Numeric { scalar: Scalar::I32, ..own });
                Expression::call("ldexp", [self.value(first), exponent])
            }
            _ => {
                return self
                    .sign_or_bit(instruction, first, result)
                    .or_else(|| self.packing(instruction, first, result));
            }
        })
    }

    /// A scalar is taken as the first component of a vector.
    fn geometric(&mut self, function: &str, ty: Numeric, operands: &[Id]) -> Expression {
        let mut arguments = Vec::new();
        for (at, &operand) in operands.iter().enumerate() {
            arguments.push(match function {
                "refract" if at == 2 => self.value_as(operand, vector(ty.scalar, 1)),
                _ if ty.shape != Shape::Scalar => self.value(operand),
                _ => Expression::call(
                    self.numeric_name(vector(ty.scalar, 2)),
                    [self.value(operand), self.scalar_literal(ty.scalar, 0)],
                ),
            });
        }
        let value = Expression::call(function, arguments);
        if ty.shape == Shape::Scalar { swizzle(value, [0]) } else { value }
    }

    fn sign_or_bit(&mut self, instruction: Glsl, operand: Id, result: Numeric) -> Option<Expression> {
        let ty = with_sign(self.numeric_of(operand), true);
        let (name, highest) = (self.numeric_name(ty), ty.scalar.bits() - 1);
        let (stem, body) = match instruction {
            Glsl::SSign => ("sign", format!("return clamp(x, {name}(-1), {name}(1));")),
            Glsl::FindILsb => ("lowest_bit", format!("return select(ctz(x), {name}(-1), x == {name}(0));")),
            Glsl::FindUMsb => ("highest_bit", format!("return {name}({highest}) - clz(x);")),
            Glsl::FindSMsb => ("highest_bit", format!("return {name}({highest}) - clz(max(x, {name}(~x)));")),
            _ => return None,
        };
        let value = Expression::call(
            self.particular_helper(stem, &name, &format!("{name} x"), &body),
            [self.value_as(operand, ty)],
        );
        Some(self.convert(value, ty, result))
    }

    fn packing(&mut self, instruction: Glsl, operand: Id, result: Numeric) -> Option<Expression> {
        let packed = match instruction {
            Glsl::UnpackHalf2x16 => return Some(format!("float2(as_type<half2>({}))", self.value(operand)).into()),
            Glsl::PackHalf2x16 => format!("as_type<uint>(half2({}))", self.value(operand)),
            _ => match PACKINGS.into_iter().find(|&(pack, unpack, _)| [pack, unpack].contains(&instruction))? {
                (pack, _, format) if pack == instruction => format!("pack_float_to_{format}({})", self.value(operand)),
                (_, _, format) => {
                    return Some(format!("unpack_{format}_to_float({})", self.value_as(operand, UINT)).into());
                }
            },
        };
        Some(self.convert(packed.into(), UINT, result))
    }

    /// `modf` and `frexp`, whose second result goes through a reference.
    fn split(&mut self, id: Id, instruction: Glsl, operands: &[Id]) -> Expression {
        let (ty, value) = (self.numeric_of(operands[0]), self.value(operands[0]));
        let is_modf = matches!(instruction, Glsl::Modf | Glsl::ModfStruct);
        let (function, other) = if is_modf { ("modf", ty) } else { ("frexp", Numeric { scalar: Scalar::I32, ..ty }) };
        let (names, zero) = ([ty, other].map(|ty| self.numeric_name(ty)), self.splat(other, 0));
        let [first_type, second_type] = names;
        let second = self.temporary(second_type, zero);
        let first = self.temporary(first_type, Expression::call(function, [&value, &second]));
        let wanted = operands.get(1).map_or(self.operand(self.type_of(id), 1), |&pointer| self.pointee(pointer));
        let second = self.convert(second, other, self.numeric(wanted).unwrap_or(other));
        let Some(&pointer) = operands.get(1) else {
            return format!("{}{{{first}, {second}}}", self.type_name(self.type_of(id))).into();
        };
        let place = self.place(pointer);
        self.touch(0, place.memory);
        let statement = self.write(place, second);
        self.statement(statement);
        first
    }
}
