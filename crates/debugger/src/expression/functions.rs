//! Constructors and built-in functions. The names of both languages work in either.

use chiaro_eval::{Numeric, Scalar, Shape, evaluate, evaluate_glsl};
use chiaro_spirv::{GlslStd450 as Glsl, Op};

use super::Numbers;
use super::operators::{ByKind, common_scalar, common_shape, convert, for_scalar, mismatch, operate, product};
use crate::show::numeric_name;
use crate::{Result, fail};

#[derive(Clone, Copy)]
enum Meaning {
    /// On floats, with a result like its operands.
    Float(Glsl),
    /// On floats, with a scalar result.
    Measure(Glsl),
    Number(ByKind<Glsl>),
    /// On operands of this type if there is one, and with a result of that type if there is one.
    Core(Op, Option<Scalar>, Option<Scalar>),
    Compare(&'static str),
    /// From a scalar or a vector of this type to another.
    Packing(Glsl, Numeric, Numeric),
    Special(fn(&[Numbers]) -> Option<Numbers>),
}

use Meaning::{Compare, Core, Float, Measure, Number, Packing, Special};

const UINT: Numeric = Numeric { scalar: Scalar::U32, shape: Shape::Scalar };
const VEC2: Numeric = Numeric { scalar: Scalar::F32, shape: Shape::Vector(2) };
const VEC4: Numeric = Numeric { shape: Shape::Vector(4), ..VEC2 };

/// The names, and the number of arguments.
const FUNCTIONS: &[(&str, usize, Meaning)] = &[
    ("abs", 1, Number([Glsl::FAbs, Glsl::SAbs, Glsl::SAbs])),
    ("sign", 1, Number([Glsl::FSign, Glsl::SSign, Glsl::SSign])),
    ("min", 2, Number([Glsl::FMin, Glsl::SMin, Glsl::UMin])),
    ("max", 2, Number([Glsl::FMax, Glsl::SMax, Glsl::UMax])),
    ("clamp", 3, Number([Glsl::FClamp, Glsl::SClamp, Glsl::UClamp])),
    ("findLSB firstbitlow", 1, Number([Glsl::FindILsb; 3])),
    ("findMSB firstbithigh", 1, Number([Glsl::FindSMsb, Glsl::FindSMsb, Glsl::FindUMsb])),
    ("floor", 1, Float(Glsl::Floor)),
    ("ceil", 1, Float(Glsl::Ceil)),
    ("round roundEven", 1, Float(Glsl::RoundEven)),
    ("trunc", 1, Float(Glsl::Trunc)),
    ("fract frac", 1, Float(Glsl::Fract)),
    ("radians", 1, Float(Glsl::Radians)),
    ("degrees", 1, Float(Glsl::Degrees)),
    ("sin", 1, Float(Glsl::Sin)),
    ("cos", 1, Float(Glsl::Cos)),
    ("tan", 1, Float(Glsl::Tan)),
    ("asin", 1, Float(Glsl::Asin)),
    ("acos", 1, Float(Glsl::Acos)),
    ("atan", 1, Float(Glsl::Atan)),
    ("atan atan2", 2, Float(Glsl::Atan2)),
    ("sinh", 1, Float(Glsl::Sinh)),
    ("cosh", 1, Float(Glsl::Cosh)),
    ("tanh", 1, Float(Glsl::Tanh)),
    ("pow", 2, Float(Glsl::Pow)),
    ("exp", 1, Float(Glsl::Exp)),
    ("log", 1, Float(Glsl::Log)),
    ("exp2", 1, Float(Glsl::Exp2)),
    ("log2", 1, Float(Glsl::Log2)),
    ("sqrt", 1, Float(Glsl::Sqrt)),
    ("inversesqrt rsqrt", 1, Float(Glsl::InverseSqrt)),
    ("mix lerp", 3, Float(Glsl::FMix)),
    ("step", 2, Float(Glsl::Step)),
    ("smoothstep", 3, Float(Glsl::SmoothStep)),
    ("fma mad", 3, Float(Glsl::Fma)),
    ("normalize", 1, Float(Glsl::Normalize)),
    ("cross", 2, Float(Glsl::Cross)),
    ("reflect", 2, Float(Glsl::Reflect)),
    ("refract", 3, Float(Glsl::Refract)),
    ("faceforward", 3, Float(Glsl::FaceForward)),
    ("inverse", 1, Float(Glsl::MatrixInverse)),
    ("length", 1, Measure(Glsl::Length)),
    ("distance", 2, Measure(Glsl::Distance)),
    ("determinant", 1, Measure(Glsl::Determinant)),
    ("mod", 2, Core(Op::FMod, None, None)),
    ("fmod", 2, Core(Op::FRem, None, None)),
    ("isnan", 1, Core(Op::IsNan, None, Some(Scalar::Bool))),
    ("isinf", 1, Core(Op::IsInf, None, Some(Scalar::Bool))),
    ("not", 1, Core(Op::LogicalNot, Some(Scalar::Bool), None)),
    ("bitCount countbits", 1, Core(Op::BitCount, Some(Scalar::U32), Some(Scalar::I32))),
    ("bitfieldReverse reversebits", 1, Core(Op::BitReverse, Some(Scalar::U32), None)),
    ("floatBitsToUint asuint", 1, Special(|x| reinterpret(x[0], Scalar::U32))),
    ("floatBitsToInt asint", 1, Special(|x| reinterpret(x[0], Scalar::I32))),
    ("uintBitsToFloat intBitsToFloat asfloat", 1, Special(|x| reinterpret(x[0], Scalar::F32))),
    ("equal", 2, Compare("==")),
    ("notEqual", 2, Compare("!=")),
    ("lessThan", 2, Compare("<")),
    ("lessThanEqual", 2, Compare("<=")),
    ("greaterThan", 2, Compare(">")),
    ("greaterThanEqual", 2, Compare(">=")),
    ("packHalf2x16", 1, Packing(Glsl::PackHalf2x16, VEC2, UINT)),
    ("unpackHalf2x16", 1, Packing(Glsl::UnpackHalf2x16, UINT, VEC2)),
    ("packUnorm4x8", 1, Packing(Glsl::PackUnorm4x8, VEC4, UINT)),
    ("unpackUnorm4x8", 1, Packing(Glsl::UnpackUnorm4x8, UINT, VEC4)),
    ("any", 1, Special(|x| reduce(Op::Any, x[0]))),
    ("all", 1, Special(|x| reduce(Op::All, x[0]))),
    ("dot", 2, Special(|x| product(x[0], x[1]).filter(|sum| sum.ty().shape == Shape::Scalar))),
    // HLSL's rows are SPIR-V's columns.
    ("mul", 2, Special(|x| product(x[1], x[0]))),
    ("transpose", 1, Special(|x| evaluate(Op::Transpose, x[0].ty(), x).filter(|_| x[0].ty().shape.is_matrix()))),
    ("rcp", 1, Special(|x| operate("/", constant(x, 1.0), x[0]))),
    ("saturate", 1, Special(|x| Float(Glsl::FClamp).apply(&[x[0], constant(x, 0.0), constant(x, 1.0)]))),
];

fn float_type(values: &[Numbers]) -> Scalar {
    Some(common_scalar(values)).filter(|scalar| scalar.is_float()).unwrap_or(Scalar::F32)
}

/// A float that goes with `values`.
fn constant(values: &[Numbers], number: f64) -> Numbers {
    Numbers::scalar(float_type(values), float_type(values).from_f64(number))
}

fn reinterpret(value: Numbers, scalar: Scalar) -> Option<Numbers> {
    value.bitcast(Numeric { scalar, ..value.ty() })
}

fn reduce(op: Op, value: Numbers) -> Option<Numbers> {
    evaluate(op, Numeric { scalar: Scalar::Bool, shape: Shape::Scalar }, &[convert(value, Scalar::Bool)])
}

impl Meaning {
    fn apply(self, values: &[Numbers]) -> Option<Numbers> {
        let all_as = |scalar| Vec::from_iter(values.iter().map(|&value| convert(value, scalar)));
        let (float, shape) = (float_type(values), common_shape(values));
        let is_square = matches!(shape, Some(Shape::Matrix { columns, rows }) if columns == rows);
        match self {
            Float(Glsl::Cross) if values.iter().any(|value| value.ty().shape != Shape::Vector(3)) => None,
            Float(Glsl::MatrixInverse) | Measure(Glsl::Determinant) if !is_square => None,
            Float(op) => evaluate_glsl(op, Numeric { scalar: float, shape: shape? }, &all_as(float)),
            Measure(op) => {
                evaluate_glsl(op, Numeric { scalar: float, shape: shape.and(Some(Shape::Scalar))? }, &all_as(float))
            }
            Number(ops) => {
                let scalar = common_scalar(values);
                evaluate_glsl(for_scalar(ops, scalar), Numeric { scalar, shape: shape? }, &all_as(scalar))
            }
            Core(op, operands, result) => {
                let operands = operands.unwrap_or(float);
                evaluate(op, Numeric { scalar: result.unwrap_or(operands), shape: shape? }, &all_as(operands))
            }
            Compare(symbol) => operate(symbol, values[0], values[1]),
            Packing(op, from, to) => evaluate_glsl(op, to, &all_as(from.scalar)).filter(|_| shape == Some(from.shape)),
            Special(function) => function(values),
        }
    }
}

/// With whether it is HLSL's name.
pub fn type_named(name: &str) -> Option<(Numeric, bool)> {
    let name = name.strip_prefix("half").map_or_else(|| name.into(), |size| format!("float16_t{size}"));
    let digit =
        |index: usize| name.bytes().nth_back(index).filter(|byte| (b'2'..=b'4').contains(byte)).map(|byte| byte - b'0');
    let shapes = match (digit(2), digit(0)) {
        (_, None) => vec![Shape::Scalar],
        (columns, Some(rows)) => vec![Shape::Vector(rows), Shape::Matrix { columns: columns.unwrap_or(rows), rows }],
    };
    let types = Scalar::ALL.iter().flat_map(|&scalar| shapes.iter().map(move |&shape| Numeric { scalar, shape }));
    types.flat_map(|ty| [(ty, false), (ty, true)]).find(|&(ty, is_hlsl)| numeric_name(ty, is_hlsl) == name)
}

fn construct(ty: Numeric, is_hlsl: bool, values: &[Numbers]) -> Option<Numbers> {
    let values: Vec<_> = values.iter().map(|&value| convert(value, ty.scalar)).collect();
    let (count, rows) = (usize::from(ty.shape.components()), usize::from(ty.shape.rows()));
    let one = convert(Numbers::scalar(Scalar::Bool, 1), ty.scalar).get(0);
    let components: Vec<u64> = match (&values[..], values.first()?.ty().shape) {
        ([only], Shape::Scalar) if ty.shape.is_matrix() && !is_hlsl => {
            (0..count).map(|index| if index / rows == index % rows { only.get(0) } else { 0 }).collect()
        }
        ([only], Shape::Scalar) => vec![only.get(0); count],
        ([only], Shape::Matrix { .. }) if ty.shape.is_matrix() => {
            let own = |index: usize| Some(only.element(index / rows)?.element(index % rows)?.get(0));
            (0..count).map(|index| own(index).unwrap_or(if index / rows == index % rows { one } else { 0 })).collect()
        }
        _ => values.iter().flat_map(Numbers::components).copied().collect(),
    };
    (components.len() >= count).then(|| Numbers::new(ty, components))
}

pub fn call(name: &str, values: &[Numbers], is_hlsl: bool) -> Result<Numbers> {
    let mut rows = FUNCTIONS.iter().filter(|(names, ..)| names.split(' ').any(|own| own == name)).peekable();
    let result = if rows.peek().is_some() {
        rows.find(|(_, count, _)| *count == values.len()).and_then(|(.., meaning)| meaning.apply(values))
    } else {
        let Some((ty, is_hlsl)) = type_named(name) else {
            fail!("`{name}` is neither a type nor a built-in function that the debugger has")
        };
        construct(ty, is_hlsl, values)
    };
    result.ok_or_else(|| mismatch(name, values, is_hlsl))
}
