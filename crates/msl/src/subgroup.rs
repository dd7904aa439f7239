//! Operations on SIMD-groups and quads (MSL §6.10.2 and §6.10.3).

use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_ir::Id;
use chiaro_spirv::{ExecutionModel, GroupOperation, Op};

use crate::composite::swizzle;
use crate::expression::{Expression, Level};
use crate::types::{UINT, scalar, vector, with_sign};
use crate::value::NEIGHBOURS;
use crate::writer::{Since, Writer};

pub(crate) const PERMUTATIONS: Since = [21, 22];
const REDUCTIONS: Since = [21, 23];

/// Metal's name for a reduction, its operator or function, and the sign that it demands.
fn reduction(op: Op) -> Option<(&'static str, &'static str, Option<bool>)> {
    Some(match op {
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("sum", "+", Some(false)),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => ("product", "*", Some(false)),
        Op::GroupNonUniformSMin | Op::GroupNonUniformFMin => ("min", "min", Some(true)),
        Op::GroupNonUniformSMax | Op::GroupNonUniformFMax => ("max", "max", Some(true)),
        Op::GroupNonUniformUMin => ("min", "min", Some(false)),
        Op::GroupNonUniformUMax => ("max", "max", Some(false)),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => ("and", "&", None),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => ("or", "|", None),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => ("xor", "^", None),
        _ => return None,
    })
}

/// The bits of the number that leaves any other as it is.
fn identity(name: &str, scalar: Scalar) -> u64 {
    let sign = if scalar.is_signed() { 1 << (scalar.bits() - 1) } else { 0 };
    match (name, scalar.is_float()) {
        ("product", true) => scalar.from_f64(1.0),
        ("product", false) => 1,
        ("min", true) => scalar.from_f64(f64::INFINITY),
        ("max", true) => scalar.from_f64(f64::NEG_INFINITY),
        ("min", false) => !sign,
        ("max", false) => sign,
        ("and", _) => u64::MAX,
        _ => 0,
    }
}

impl Writer<'_> {
    fn lane(&mut self) -> Expression {
        self.global(self.prepared.lane).name.clone().into()
    }

    fn lane_count(&mut self) -> Expression {
        self.global(self.prepared.lane_count).name.clone().into()
    }

    pub fn is_helper_thread(&mut self) -> Expression {
        self.require(REDUCTIONS, "`simd_is_helper_thread`");
        self.touch(NEIGHBOURS, 0);
        String::from("simd_is_helper_thread()").into()
    }

    pub fn subgroup(&mut self, id: Id, op: Op) -> Option<Expression> {
        let vote = |function, writer: &mut Self, at| Expression::call(function, [writer.argument(id, at)]);
        let expression = match op {
            Op::IsHelperInvocationEXT => self.is_helper_thread(),
            Op::GroupNonUniformElect => String::from("simd_is_first()").into(),
            Op::GroupNonUniformAll => vote("simd_all", self, 1),
            Op::GroupNonUniformAny => vote("simd_any", self, 1),
            Op::SubgroupAllKHR => vote("simd_all", self, 0),
            Op::SubgroupAnyKHR => vote("simd_any", self, 0),
            Op::GroupNonUniformQuadAllKHR => vote("quad_all", self, 0),
            Op::GroupNonUniformQuadAnyKHR => vote("quad_any", self, 0),
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let operand = self.operand(id, usize::from(op == Op::GroupNonUniformAllEqual));
                let (ty, value) = (self.numeric_of(operand), self.repeatable(operand));
                let first = self.moved(value.clone(), ty, "simd_broadcast_first", None);
                let are_equal = value.binary("==", first);
                Expression::call(
                    "simd_all",
                    [if ty.shape == Shape::Scalar { are_equal } else { Expression::call("all", [are_equal]) }],
                )
            }
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                let (ty, vote) =
                    (self.numeric_of(id), vote("simd_ballot", self, usize::from(op == Op::GroupNonUniformBallot)));
                let mask = self.mask_vector(format!("ulong(simd_vote::vote_t({vote}))"));
                self.convert(mask, vector(Scalar::U32, 4), ty)
            }
            _ => self.on_ballot(id, op).or_else(|| self.permutation(id, op)).or_else(|| self.reduce(id, op))?,
        };
        if self.entry.model == ExecutionModel::Vertex {
            self.lacks::<()>("SIMD-group functions in vertex shaders");
        }
        self.require(PERMUTATIONS, "SIMD-group functions");
        self.touch(NEIGHBOURS, 0);
        Some(expression)
    }

    /// A `ulong` with a bit for each lane, as SPIR-V's `uvec4`.
    pub fn mask_vector(&mut self, mask: String) -> Expression {
        self.require([22; 2], "masks of lanes");
        format!("uint4(as_type<uint2>({mask}), 0u, 0u)").into()
    }

    fn on_ballot(&mut self, id: Id, op: Op) -> Option<Expression> {
        (Op::GroupNonUniformInverseBallot..=Op::GroupNonUniformBallotFindMSB).contains(&op).then_some(())?;
        self.require([22; 2], "masks of lanes");
        let ballot = self.operand(id, if op == Op::GroupNonUniformBallotBitCount { 2 } else { 1 });
        let mask = Expression::call("as_type<ulong>", [swizzle(self.value(ballot), [0, 1])]);
        let lanes = match (op, GroupOperation(self.literal(id, 1))) {
            (Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract, _) => {
                let lane = if op == Op::GroupNonUniformInverseBallot { self.lane() } else { self.argument(id, 2) };
                return Some(Expression::call(
                    "bool",
                    [mask.binary(">>", lane).binary("&", String::from("1ul").into())],
                ));
            }
            (Op::GroupNonUniformBallotBitCount, GroupOperation::InclusiveScan) => {
                format!("(2ul << {}) - 1ul", self.lane())
            }
            (Op::GroupNonUniformBallotBitCount, GroupOperation::ExclusiveScan) => {
                format!("(1ul << {}) - 1ul", self.lane())
            }
            _ => format!("~0ul >> (64u - {})", self.lane_count()),
        };
        let (mask, ty) = (mask.binary("&", Expression::new(lanes, Level::Shift)), self.numeric_of(id));
        let count = match op {
            Op::GroupNonUniformBallotBitCount => format!("popcount({mask})"),
            Op::GroupNonUniformBallotFindLSB => format!("ctz({mask})"),
            _ => format!("63ul - clz({mask})"),
        };
        Some(Expression::call(self.numeric_name(ty), [count]))
    }

    fn permutation(&mut self, id: Id, op: Op) -> Option<Expression> {
        let at = usize::from(!matches!(op, Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR));
        let (operand, other) = (self.operand(id, at), self.module.id_at(id, at + 1));
        // Metal's own forms demand the same distance or lane in all threads.
        let is_uniform = other.is_some_and(|other| self.module.as_word(other).is_some());
        let (function, operator) = match op {
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => ("simd_broadcast_first", None),
            Op::GroupNonUniformBroadcast if is_uniform => ("simd_broadcast", None),
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle | Op::SubgroupReadInvocationKHR => {
                ("simd_shuffle", None)
            }
            Op::GroupNonUniformShuffleXor if is_uniform => ("simd_shuffle_xor", None),
            Op::GroupNonUniformShuffleUp if is_uniform => ("simd_shuffle_up", None),
            Op::GroupNonUniformShuffleDown if is_uniform => ("simd_shuffle_down", None),
            Op::GroupNonUniformShuffleXor => ("simd_shuffle", Some("^")),
            Op::GroupNonUniformShuffleUp => ("simd_shuffle", Some("-")),
            Op::GroupNonUniformShuffleDown | Op::GroupNonUniformRotateKHR => ("simd_shuffle", Some("+")),
            Op::GroupNonUniformQuadBroadcast => ("quad_shuffle", None),
            Op::GroupNonUniformQuadSwap => ("quad_shuffle_xor", None),
            _ => return None,
        };
        let mut lane =
            other.map(|other| match self.module.as_word(other).filter(|_| op == Op::GroupNonUniformQuadSwap) {
                Some(direction) => self.scalar_literal(Scalar::U32, u64::from(direction) + 1),
                None => self.value_as(other, UINT),
            });
        if let Some(operator) = operator {
            lane = lane.map(|distance| self.lane().binary(operator, distance));
        }
        if op == Op::GroupNonUniformRotateKHR {
            let size = self.module.id_at(id, 3).map(|size| self.value(size)).unwrap_or_else(|| self.lane_count());
            let own = self.lane();
            lane = lane.map(|lane| Expression::new(format!("{own} / {size} * {size} + ({lane}) % {size}"), Level::Sum));
        }
        let (ty, value) = (self.numeric_of(operand), self.value(operand));
        Some(self.moved(value, ty, function, lane))
    }

    /// Metal moves neither booleans nor 64-bit numbers between lanes.
    fn moved(&mut self, value: Expression, ty: Numeric, function: &str, lane: Option<Expression>) -> Expression {
        let call =
            |value: Expression, lane: Option<Expression>| Expression::call(function, [value].into_iter().chain(lane));
        let (narrow, pair) = (Numeric { scalar: Scalar::U16, ..ty }, vector(Scalar::U32, 2));
        match ty.scalar {
            Scalar::Bool => {
                let moved = call(self.convert(value, ty, narrow), lane);
                self.convert(moved, narrow, ty)
            }
            _ if ty.scalar.bits() == 64 && ty.shape != Shape::Scalar => {
                let (name, inner) = (self.numeric_name(ty), lane.as_ref().map(|_| Expression::from("lane".to_owned())));
                let component = |at| {
                    self.moved(swizzle("value".to_owned().into(), [at]), scalar(ty.scalar), function, inner.clone())
                };
                let body = format!("return {};", Expression::call(&name, (0..ty.shape.rows().into()).map(component)));
                let parameters = format!("{name} value{}", if lane.is_some() { ", uint lane" } else { "" });
                Expression::call(
                    self.particular_helper(function, &name, &parameters, &body),
                    [value].into_iter().chain(lane),
                )
            }
            Scalar::BF16 | Scalar::I64 | Scalar::U64 | Scalar::F64 => {
                let words = if ty.scalar == Scalar::BF16 { narrow } else { pair };
                let moved = call(self.as_type(value, ty, words), lane);
                self.as_type(moved, words, ty)
            }
            _ => call(value, lane),
        }
    }

    fn reduce(&mut self, id: Id, op: Op) -> Option<Expression> {
        let ((name, operator, sign), own) = (reduction(op)?, self.numeric_of(id));
        self.require(REDUCTIONS, "SIMD-group reductions");
        let ty = match own.scalar {
            Scalar::Bool => Numeric { scalar: Scalar::U16, ..own },
            _ => sign.map_or(own, |is_signed| with_sign(own, is_signed)),
        };
        let (value, has_scans) = (self.value_as(self.operand(id, 2), ty), matches!(name, "sum" | "product"));
        let cluster = self.module.id_at(id, 3);
        let (kind, is_native) = (GroupOperation(self.literal(id, 1)), ty.scalar.bits() < 64);
        let total = match kind {
            GroupOperation::Reduce if is_native => Expression::call(format!("simd_{name}"), [value]),
            GroupOperation::InclusiveScan if is_native && has_scans => {
                Expression::call(format!("simd_prefix_inclusive_{name}"), [value])
            }
            GroupOperation::ExclusiveScan if is_native && has_scans => {
                Expression::call(format!("simd_prefix_exclusive_{name}"), [value])
            }
            GroupOperation::ClusteredReduce
                if is_native && cluster.and_then(|size| self.module.as_word(size)) == Some(4) =>
            {
                Expression::call(format!("quad_{name}"), [value])
            }
            _ => {
                let [first, count] = match (kind, cluster.map(|size| self.value(size))) {
                    (GroupOperation::Reduce, _) => ["0u".into(), "64u".into()],
                    (GroupOperation::InclusiveScan, _) => ["0u".into(), format!("{} + 1u", self.lane())],
                    (GroupOperation::ExclusiveScan, _) => ["0u".into(), self.lane().text],
                    (GroupOperation::ClusteredReduce, Some(size)) => {
                        [format!("{} / {size} * {size}", self.lane()), size.text]
                    }
                    _ => self.lacks("partitioned reductions"),
                };
                Expression::call(self.lane_by_lane(name, operator, ty), [value.text, first, count])
            }
        };
        Some(self.convert(total, ty, own))
    }

    /// A function that combines the values of the active lanes in a range. All threads visit all active lanes.
    fn lane_by_lane(&mut self, name: &str, operator: &str, ty: Numeric) -> String {
        self.require([22; 2], "masks of lanes");
        let (type_name, start) = (self.numeric_name(ty), self.splat(ty, identity(name, ty.scalar)));
        let other = self.moved("value".to_owned().into(), ty, "simd_shuffle", Some("lane".to_owned().into()));
        let combined = match operator {
            "min" | "max" => format!("{operator}(total, other)"),
            _ if crate::arithmetic::is_promoted(ty) => format!("{type_name}(uint(total) {operator} uint(other))"),
            _ => format!("total {operator} other"),
        };
        let body = format!(
            "{type_name} total = {start};\n\
             for (ulong rest = ulong(simd_vote::vote_t(simd_active_threads_mask())); rest != 0ul; rest &= rest - 1ul) {{\n    \
             uint lane = uint(ctz(rest));\n    {type_name} other = {other};\n    if (lane - first < count) total = {combined};\n}}\n\
             return total;"
        );
        self.particular_helper(name, &type_name, &format!("{type_name} value, uint first, uint count"), &body)
    }
}
