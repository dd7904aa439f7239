//! `GLSL.std.450`, from the few functions that DXIL has.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use chiaro_direct3d::Operation;
use chiaro_ir::{Id, Operand};
use chiaro_spirv::GlslStd450 as Std;

use crate::code::{Binary, Cast, Test, Ty, Value, Values, int};
use crate::generator::{Generator, lane};

fn operation_of(function: Std) -> Option<Operation> {
    Some(match function {
        Std::FAbs => Operation::FAbs,
        Std::Sin => Operation::Sin,
        Std::Cos => Operation::Cos,
        Std::Tan => Operation::Tan,
        Std::Atan => Operation::Atan,
        Std::Sinh => Operation::Hsin,
        Std::Cosh => Operation::Hcos,
        Std::Tanh => Operation::Htan,
        Std::Exp2 => Operation::Exp,
        Std::FMin | Std::NMin => Operation::FMin,
        Std::FMax | Std::NMax => Operation::FMax,
        Std::UMin => Operation::UMin,
        Std::UMax => Operation::UMax,
        Std::SMin => Operation::IMin,
        Std::SMax => Operation::IMax,
        Std::FindILsb => Operation::FirstbitLo,
        _ => return None,
    })
}

/// The bits of each field of a packing of normalised numbers, and whether they are signed.
fn normal_format(function: Std) -> Option<(u32, bool)> {
    Some(match function {
        Std::PackSnorm4x8 | Std::UnpackSnorm4x8 => (8, true),
        Std::PackUnorm4x8 | Std::UnpackUnorm4x8 => (8, false),
        Std::PackSnorm2x16 | Std::UnpackSnorm2x16 => (16, true),
        Std::PackUnorm2x16 | Std::UnpackUnorm2x16 => (16, false),
        _ => return None,
    })
}

fn like(value: Value, number: f64) -> Value {
    Value::float(value.ty(), number)
}

impl Generator<'_> {
    pub fn library_function(&mut self, function: Std, ty: Id, operands: &[Operand]) -> Values {
        match function {
            Std::InterpolateAtCentroid | Std::InterpolateAtSample | Std::InterpolateAtOffset => {
                return self.interpolate(function, operands);
            }
            Std::Modf | Std::Frexp => {
                let (x, place) = (self.operand(operands, 0), self.place(operands, 1));
                let both = self.split(function == Std::Modf, &x);
                self.store(&place, &both[x.len()..]);
                return Values::from_slice(&both[..x.len()]);
            }
            _ => {}
        }
        let [x, y, z] = [0, 1, 2].map(|index| self.operand(operands, index.min(operands.len().saturating_sub(1))));
        let one = |value| Values::from_elem(value, 1);
        match function {
            Std::ModfStruct | Std::FrexpStruct => self.split(function == Std::ModfStruct, &x),
            Std::Length => one(self.length(&x)),
            Std::Distance => {
                let difference = self.each(Binary::Subtract, &x, &y);
                one(self.length(&difference))
            }
            Std::Normalize => {
                let square = self.dot(&x, &x);
                let scale = self.root(Operation::Rsqrt, square);
                self.each(Binary::Multiply, &x, &[scale])
            }
            Std::Cross => [(1, 2), (2, 0), (0, 1)]
                .into_iter()
                .map(|(i, j)| self.determinant(&[lane(&x, i), lane(&x, j), lane(&y, i), lane(&y, j)]))
                .collect(),
            Std::FaceForward => {
                let facing = self.dot(&z, &y);
                let is_kept = self.test(Test::FloatLess, facing, like(facing, 0.0));
                let turn = |&normal: &Value| {
                    let flipped = self.negate(normal);
                    self.select(is_kept, normal, flipped)
                };
                x.iter().map(turn).collect()
            }
            Std::Reflect => {
                let facing = self.dot(&y, &x);
                let twice = self.multiply(facing, like(facing, 2.0));
                let change = self.each(Binary::Multiply, &y, &[twice]);
                self.each(Binary::Subtract, &x, &change)
            }
            Std::Refract => self.refract(&x, &y, z[0]),
            Std::Determinant => one(self.determinant(&x)),
            Std::MatrixInverse => self.inverse(&x),
            Std::PackDouble2x32 | Std::UnpackDouble2x32 => self.reinterpret(&x, self.facts.scalar(ty)),
            Std::PackHalf2x16 => {
                let half = |&float: &Value| {
                    if float.bits() == Some(0) { int(0) } else { self.apply(Operation::LegacyF32ToF16, &[float]) }
                };
                let halves: Values = x.iter().map(half).collect();
                one(self.pack(&halves, 16))
            }
            Std::UnpackHalf2x16 => {
                let high = self.binary(Binary::ShiftRight, x[0], int(16));
                [x[0], high].into_iter().map(|half| self.apply(Operation::LegacyF16ToF32, &[half])).collect()
            }
            _ => match normal_format(function) {
                Some((bits, is_signed)) if x.len() > 1 => one(self.pack_normal(&x, bits, is_signed)),
                Some((bits, is_signed)) => {
                    (0..32 / bits).map(|index| self.unpack_normal(x[0], index, bits, is_signed)).collect()
                }
                None => (0..self.facts.count(ty) as usize)
                    .map(|at| self.scalar_function(function, lane(&x, at), lane(&y, at), lane(&z, at)))
                    .collect(),
            },
        }
    }

    fn each(&mut self, op: Binary, left: &[Value], right: &[Value]) -> Values {
        (0..left.len()).map(|index| self.binary(op, left[index], lane(right, index))).collect()
    }

    fn scalar_function(&mut self, function: Std, x: Value, y: Value, z: Value) -> Value {
        if let Some(operation) = operation_of(function) {
            return self.apply(operation, &[x, y]);
        }
        match function {
            Std::Round | Std::RoundEven => self.round(Operation::RoundEven, x),
            Std::Trunc => self.round(Operation::Truncate, x),
            Std::Floor => self.round(Operation::Floor, x),
            Std::Ceil => self.round(Operation::Ceiling, x),
            Std::Fract if x.ty() == Ty::F64 => {
                let floor = self.round(Operation::Floor, x);
                self.subtract(x, floor)
            }
            Std::Fract => self.apply(Operation::Frc, &[x]),
            Std::Sqrt => self.root(Operation::Sqrt, x),
            Std::InverseSqrt => self.root(Operation::Rsqrt, x),
            // The validator refuses constants for which these are not finite.
            Std::Asin | Std::Acos if x.as_float().is_some_and(|x| !(-1.0..=1.0).contains(&x)) => like(x, f64::NAN),
            Std::Asin => self.apply(Operation::Asin, &[x]),
            Std::Acos => self.apply(Operation::Acos, &[x]),
            // Of an infinity, the logarithm is the root, for which the program needs no library.
            Std::Log2 if let Some(x_value) = x.as_float().filter(|x| x.is_infinite()) => like(x, x_value.sqrt()),
            Std::Log2 => self.apply(Operation::Log, &[x]),
            Std::Log => {
                let binary = self.scalar_function(Std::Log2, x, x, x);
                self.multiply(binary, like(x, LN_2))
            }
            Std::Exp | Std::Pow => {
                let (exponent, scale) = if function == Std::Exp {
                    (x, like(x, LOG2_E))
                } else {
                    (y, self.scalar_function(Std::Log2, x, x, x))
                };
                let scaled = self.multiply(exponent, scale);
                self.apply(Operation::Exp, &[scaled])
            }
            Std::Radians => self.multiply(x, like(x, PI / 180.0)),
            Std::Degrees => self.multiply(x, like(x, 180.0 / PI)),
            Std::Atan2 => self.arc_tangent(x, y),
            Std::Asinh | Std::Acosh | Std::Atanh => self.inverse_hyperbolic(function, x),
            Std::SAbs => {
                let negated = self.negate(x);
                self.apply(Operation::IMax, &[x, negated])
            }
            Std::SSign => self.scalar_function(Std::SClamp, x, Value::integer(x.ty(), -1), Value::integer(x.ty(), 1)),
            Std::FSign => {
                let (is_above, is_below) =
                    (self.test(Test::FloatGreater, x, like(x, 0.0)), self.test(Test::FloatLess, x, like(x, 0.0)));
                let otherwise = self.select(is_below, like(x, -1.0), like(x, 0.0));
                self.select(is_above, like(x, 1.0), otherwise)
            }
            Std::FClamp | Std::NClamp if (y, z) == (like(x, 0.0), like(x, 1.0)) => {
                self.apply(Operation::Saturate, &[x])
            }
            Std::FClamp | Std::NClamp => self.clamp([Operation::FMax, Operation::FMin], x, y, z),
            Std::UClamp => self.clamp([Operation::UMax, Operation::UMin], x, y, z),
            Std::SClamp => self.clamp([Operation::IMax, Operation::IMin], x, y, z),
            Std::FMix => {
                let span = self.subtract(y, x);
                let part = self.multiply(z, span);
                self.add(x, part)
            }
            Std::Step => {
                let is_below = self.test(Test::FloatLess, y, x);
                self.select(is_below, like(x, 0.0), like(x, 1.0))
            }
            Std::SmoothStep => {
                let (reached, span) = (self.subtract(z, x), self.subtract(y, x));
                let ratio = self.divide(reached, span);
                let t = self.apply(Operation::Saturate, &[ratio]);
                let (square, twice) = (self.multiply(t, t), self.multiply(t, like(x, 2.0)));
                let rest = self.subtract(like(x, 3.0), twice);
                self.multiply(square, rest)
            }
            Std::Fma => self.apply(if x.ty() == Ty::F64 { Operation::Fma } else { Operation::FMad }, &[x, y, z]),
            Std::Ldexp => self.scale(x, y),
            // DXIL counts from the top.
            Std::FindUMsb | Std::FindSMsb => {
                let found = self.apply(
                    if function == Std::FindUMsb { Operation::FirstbitHi } else { Operation::FirstbitSHi },
                    &[x],
                );
                let (is_absent, position) =
                    (self.test(Test::Equal, found, int(u32::MAX)), self.subtract(int(x.ty().bits() - 1), found));
                self.select(is_absent, found, position)
            }
            _ => self.unsupported(&format!("`{function:?}`")),
        }
    }

    fn clamp(&mut self, [raise, lower]: [Operation; 2], x: Value, least: Value, most: Value) -> Value {
        let raised = self.apply(raise, &[x, least]);
        self.apply(lower, &[raised, most])
    }

    /// DXIL rounds no doubles. Adding 2⁵² to one leaves it no room for a fraction.
    pub fn round(&mut self, operation: Operation, x: Value) -> Value {
        if x.ty() != Ty::F64 {
            return self.apply(operation, &[x]);
        }
        let (was_precise, limit, one) =
            (std::mem::replace(&mut self.is_precise, true), like(x, 2f64.powi(52)), like(x, 1.0));
        let (magnitude, is_negative) = (self.apply(Operation::FAbs, &[x]), self.test(Test::FloatLess, x, like(x, 0.0)));
        let crowded = self.add(magnitude, limit);
        let nearest = self.subtract(crowded, limit);
        let (is_above, is_below) =
            (self.test(Test::FloatGreater, nearest, magnitude), self.test(Test::FloatLess, nearest, magnitude));
        let (less, more) = (self.subtract(nearest, one), self.add(nearest, one));
        let (down, up) = (self.select(is_above, less, nearest), self.select(is_below, more, nearest));
        let (positive, negative) = match operation {
            Operation::Floor => (down, up),
            Operation::Ceiling => (up, down),
            Operation::Truncate => (down, down),
            _ => (nearest, nearest),
        };
        let negative = self.negate(negative);
        let (rounded, has_fraction) =
            (self.select(is_negative, negative, positive), self.test(Test::FloatLess, magnitude, limit));
        self.is_precise = was_precise;
        self.select(has_fraction, rounded, x)
    }

    /// For a double, DXIL only has the root of the nearest float, which is as exact as Vulkan asks.
    fn root(&mut self, operation: Operation, x: Value) -> Value {
        let root = self.call(operation, if x.ty() == Ty::F64 { Ty::F32 } else { x.ty() }, &[x]);
        self.resize(root, x.ty(), false)
    }

    fn length(&mut self, vector: &[Value]) -> Value {
        if let &[only] = vector {
            return self.apply(Operation::FAbs, &[only]);
        }
        let square = self.dot(vector, vector);
        self.root(Operation::Sqrt, square)
    }

    fn arc_tangent(&mut self, y: Value, x: Value) -> Value {
        let (slope, zero) = (self.divide(y, x), like(x, 0.0));
        let (angle, is_low) = (self.apply(Operation::Atan, &[slope]), self.test(Test::FloatLess, y, zero));
        let (is_left, is_upright) = (self.test(Test::FloatLess, x, zero), self.test(Test::FloatEqual, x, zero));
        let [half_turn, quarter_turn] = [PI, FRAC_PI_2].map(|turn| self.select(is_low, like(x, -turn), like(x, turn)));
        let turned = self.add(angle, half_turn);
        let angle = self.select(is_left, turned, angle);
        self.select(is_upright, quarter_turn, angle)
    }

    fn inverse_hyperbolic(&mut self, function: Std, x: Value) -> Value {
        let (one, magnitude) = (like(x, 1.0), self.apply(Operation::FAbs, &[x]));
        let (argument, factor) = if function == Std::Atanh {
            let (above, below) = (self.add(one, x), self.subtract(one, x));
            (self.divide(above, below), like(x, 0.5))
        } else {
            let square = self.apply(Operation::FMad, &[x, x, like(x, if function == Std::Asinh { 1.0 } else { -1.0 })]);
            let root = self.root(Operation::Sqrt, square);
            (self.add(magnitude, root), self.scalar_function(Std::FSign, x, x, x))
        };
        let logarithm = self.scalar_function(Std::Log, argument, x, x);
        self.multiply(logarithm, factor)
    }

    /// The word that holds a float's exponent, the position of that field in it, and its bias.
    fn exponent_field(ty: Ty) -> (Ty, u32, u32) {
        match ty {
            Ty::F16 => (Ty::I16, 10, 15),
            Ty::F64 => (Ty::I32, 20, 1023),
            _ => (Ty::I32, 23, 127),
        }
    }

    /// `x` times two to the `power`, in two steps since neither factor may overflow.
    fn scale(&mut self, x: Value, power: Value) -> Value {
        let ((word, position, bias), power) = (Self::exponent_field(x.ty()), self.resize(power, Ty::I32, true));
        let power = self.scalar_function(Std::SClamp, power, int((2 * bias - 2).wrapping_neg()), int(2 * bias));
        let half = self.binary(Binary::SignedShiftRight, power, int(1));
        self.is_precise = true;
        [half, self.subtract(power, half)].into_iter().fold(x, |product, power| {
            let biased = self.add(power, int(bias));
            let bits = self.binary(Binary::ShiftLeft, biased, int(position));
            let words = [int(0), self.resize(bits, word, false)];
            let factor = self.reinterpret(&words[usize::from(x.ty() != Ty::F64)..], x.ty())[0];
            self.multiply(product, factor)
        })
    }

    /// All first results of `modf` or `frexp`, then all second ones.
    fn split(&mut self, is_fraction: bool, values: &[Value]) -> Values {
        let split = |&x: &Value| {
            if is_fraction {
                let whole = self.round(Operation::Truncate, x);
                return (self.subtract(x, whole), whole);
            }
            let (word, position, bias) = Self::exponent_field(x.ty());
            let (mut words, mask) = (self.reinterpret(&[x], word), (2 * bias + 1) << position);
            let (top, last) = (words[words.len() - 1], words.len() - 1);
            let (field, rest) = (self.binary(Binary::And, top, int(mask)), self.binary(Binary::And, top, int(!mask)));
            words[last] = self.binary(Binary::Or, rest, int((bias - 1) << position));
            let (field, significand) = (self.resize(field, Ty::I32, false), self.reinterpret(&words, x.ty())[0]);
            let (biased, is_zero) =
                (self.binary(Binary::ShiftRight, field, int(position)), self.test(Test::Equal, field, int(0)));
            let exponent = self.subtract(biased, int(bias - 1));
            (self.select(is_zero, x, significand), self.select(is_zero, int(0), exponent))
        };
        let pairs: Vec<_> = values.iter().map(split).collect();
        pairs.iter().map(|pair| pair.0).chain(pairs.iter().map(|pair| pair.1)).collect()
    }

    fn refract(&mut self, incident: &[Value], normal: &[Value], ratio: Value) -> Values {
        let cosine = self.dot(normal, incident);
        let (ratio, one, zero) = (self.resize(ratio, cosine.ty(), false), like(cosine, 1.0), like(cosine, 0.0));
        let (square, ratio_square) = (self.multiply(cosine, cosine), self.multiply(ratio, ratio));
        let sine_square = self.subtract(one, square);
        let bent = self.multiply(ratio_square, sine_square);
        let rest = self.subtract(one, bent);
        let (root, is_reflected) = (self.root(Operation::Sqrt, rest), self.test(Test::FloatLess, rest, zero));
        let along = self.apply(Operation::FMad, &[ratio, cosine, root]);
        let (kept, change) =
            (self.each(Binary::Multiply, incident, &[ratio]), self.each(Binary::Multiply, normal, &[along]));
        self.each(Binary::Subtract, &kept, &change)
            .into_iter()
            .map(|value| self.select(is_reflected, zero, value))
            .collect()
    }

    fn cofactor(&mut self, matrix: &[Value], column: usize, row: usize) -> Value {
        let size = matrix.len().isqrt();
        let minor: Values = (0..size * size)
            .filter(|index| index / size != column && index % size != row)
            .map(|index| matrix[index])
            .collect();
        let determinant = self.determinant(&minor);
        if (column + row) % 2 == 1 { self.negate(determinant) } else { determinant }
    }

    fn determinant(&mut self, matrix: &[Value]) -> Value {
        match *matrix {
            [a, b, c, d] => {
                let (falling, rising) = (self.multiply(a, d), self.multiply(b, c));
                self.subtract(falling, rising)
            }
            _ if matrix.len() < 4 => lane(matrix, 0),
            _ => {
                let cofactors: Values = (0..matrix.len().isqrt()).map(|row| self.cofactor(matrix, 0, row)).collect();
                self.dot(&matrix[..cofactors.len()], &cofactors)
            }
        }
    }

    fn inverse(&mut self, matrix: &[Value]) -> Values {
        let size = matrix.len().isqrt();
        let adjugate: Values =
            (0..size * size).map(|index| self.cofactor(matrix, index % size, index / size)).collect();
        let first_row: Values = adjugate.iter().copied().step_by(size).collect();
        let determinant = self.dot(&matrix[..size], &first_row);
        self.each(Binary::Divide, &adjugate, &[determinant])
    }

    fn pack(&mut self, fields: &[Value], bits: u32) -> Value {
        let placed: Values =
            (0..).zip(fields).map(|(index, &field)| self.binary(Binary::ShiftLeft, field, int(index * bits))).collect();
        self.reduce(Binary::Or, &placed)
    }

    fn pack_normal(&mut self, floats: &[Value], bits: u32, is_signed: bool) -> Value {
        let field = |&x: &Value| {
            let clamped =
                self.scalar_function(Std::FClamp, x, like(x, if is_signed { -1.0 } else { 0.0 }), like(x, 1.0));
            let scaled = self.multiply(clamped, like(x, f64::from((1 << (bits - u32::from(is_signed))) - 1)));
            let rounded = self.round(Operation::RoundEven, scaled);
            let integer = self.cast(Cast::ToSigned, rounded, Ty::I32);
            self.binary(Binary::And, integer, int((1 << bits) - 1))
        };
        let fields: Values = floats.iter().map(field).collect();
        self.pack(&fields, bits)
    }

    fn unpack_normal(&mut self, word: Value, index: u32, bits: u32, is_signed: bool) -> Value {
        let field = self.extract_bits(
            if is_signed { Binary::SignedShiftRight } else { Binary::ShiftRight },
            word,
            int(index * bits),
            int(bits),
        );
        let float = self.cast(Cast::FromSigned, field, Ty::F32);
        let ratio = self.divide(float, like(float, f64::from((1 << (bits - u32::from(is_signed))) - 1)));
        if is_signed { self.apply(Operation::FMax, &[ratio, like(ratio, -1.0)]) } else { ratio }
    }
}
