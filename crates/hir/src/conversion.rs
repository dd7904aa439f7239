//! The instructions that convert between scalar types.

use chiaro_eval::{Scalar, ScalarKind};
use chiaro_spirv::Op;

/// One instruction of a conversion, on scalars or component by component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    /// `op` on the value.
    Apply { op: Op, to: Scalar },
    /// `op` on the value and a zero of its type, which gives a boolean.
    CompareWithZero(Op),
    /// `OpSelect` on the value, a one and a zero.
    SelectOneOrZero { to: Scalar },
}

impl Cast {
    pub fn result(self) -> Scalar {
        match self {
            Self::Apply { to, .. } | Self::SelectOneOrZero { to } => to,
            Self::CompareWithZero(_) => Scalar::Bool,
        }
    }
}

/// What turns a `from` into a `to`: up to two instructions, each on the result of the one before.
pub fn conversion(from: Scalar, to: Scalar) -> impl Iterator<Item = Cast> {
    use ScalarKind::{Bool, Float, Signed, Unsigned};
    let through = match (from.kind(), to.kind()) {
        // The formats that are not IEEE's have no comparisons, and not all have a zero.
        (Float, Bool) | (Bool, Float) if from.encoding().or(to.encoding()).is_some() => Some(Scalar::F32),
        // `OpUConvert` must give an unsigned type.
        (Unsigned, Signed) if from.bits() < to.bits() => Scalar::of(Unsigned, to.bits()),
        _ => None,
    };
    let through = through.unwrap_or(to);
    [cast(from, through), cast(through, to)].into_iter().flatten()
}

fn cast(from: Scalar, to: Scalar) -> Option<Cast> {
    use ScalarKind::{Bool, Float, Signed, Unsigned};
    let op = match (from.kind(), to.kind()) {
        _ if from == to => return None,
        (Bool, _) => return Some(Cast::SelectOneOrZero { to }),
        (Float, Bool) => return Some(Cast::CompareWithZero(Op::FUnordNotEqual)),
        (_, Bool) => return Some(Cast::CompareWithZero(Op::INotEqual)),
        (Float, Float) => Op::FConvert,
        (Float, Signed) => Op::ConvertFToS,
        (Float, Unsigned) => Op::ConvertFToU,
        (Signed, Float) => Op::ConvertSToF,
        (Unsigned, Float) => Op::ConvertUToF,
        _ if from.bits() == to.bits() => Op::Bitcast,
        (Unsigned, Unsigned) => Op::UConvert,
        _ => Op::SConvert,
    };
    Some(Cast::Apply { op, to })
}
