//! Wave and quad operations.

use chiaro_hir::{BinaryOp, Operand};
use chiaro_spirv::{BuiltIn, GroupOperation, Op, Scope};

use super::Class::{Any, Integer, Numeric};
use super::Gives::{Fixed, Same, With};
use super::Operation::{Read, Rows, Whole};
use super::Parameter::{Of, Raw, T};
use super::{Class, Gives, Intrinsic, Operation, Parameter, inputs, kind_index, number, row};
use crate::Checked;
use crate::build::{Input, Setup, Values};
use crate::checker::Checker;
use crate::place::Value;
use crate::stage::Need;
use crate::types::{Base, Type};

const BOOL: Type = Type::BOOL;
const UINT: Type = Type::UINT;
const MASK: Type = Type::vector(Base::Uint, 4);

const REDUCE: GroupOperation = GroupOperation::Reduce;
const PREFIX: GroupOperation = GroupOperation::ExclusiveScan;

const SUM: [Op; 3] = [Op::GroupNonUniformIAdd, Op::GroupNonUniformIAdd, Op::GroupNonUniformFAdd];
const PRODUCT: [Op; 3] = [Op::GroupNonUniformIMul, Op::GroupNonUniformIMul, Op::GroupNonUniformFMul];
const MIN: [Op; 3] = [Op::GroupNonUniformSMin, Op::GroupNonUniformUMin, Op::GroupNonUniformFMin];
const MAX: [Op; 3] = [Op::GroupNonUniformSMax, Op::GroupNonUniformUMax, Op::GroupNonUniformFMax];
const AND: [Op; 3] = [Op::GroupNonUniformBitwiseAnd; 3];
const OR: [Op; 3] = [Op::GroupNonUniformBitwiseOr; 3];
const XOR: [Op; 3] = [Op::GroupNonUniformBitwiseXor; 3];

const fn wave(
    name: &'static str,
    parameters: &'static [Parameter],
    class: Class,
    gives: Gives,
    operation: Operation,
) -> Intrinsic {
    row(name, parameters, class, gives, operation).needs(Need::Subgroups)
}

macro_rules! plain {
    ($op:ident) => {
        Rows(|this, arguments, ty| Ok(in_subgroup(this, Op::$op, ty, &inputs(arguments))))
    };
}

macro_rules! combining {
    ($ops:expr, $operation:expr) => {
        Rows(|this, arguments, ty| Ok(combine(this, $ops, $operation, arguments, ty)))
    };
}

pub const ROWS: &[Intrinsic] = &[
    wave("WaveGetLaneCount", &[], Any, Fixed(UINT), Read(BuiltIn::SubgroupSize)),
    wave("WaveGetLaneIndex", &[], Any, Fixed(UINT), Read(BuiltIn::SubgroupLocalInvocationId)),
    wave("GetGroupWaveCount", &[], Any, Fixed(UINT), Read(BuiltIn::NumSubgroups)),
    wave("GetGroupWaveIndex", &[], Any, Fixed(UINT), Read(BuiltIn::SubgroupId)),
    wave("WaveIsFirstLane", &[], Any, Fixed(BOOL), plain!(GroupNonUniformElect)),
    wave("WaveActiveAnyTrue", &[Of(BOOL)], Any, Fixed(BOOL), plain!(GroupNonUniformAny)),
    wave("WaveActiveAllTrue", &[Of(BOOL)], Any, Fixed(BOOL), plain!(GroupNonUniformAll)),
    wave("WaveActiveBallot", &[Of(BOOL)], Any, Fixed(MASK), plain!(GroupNonUniformBallot)),
    wave("WaveActiveAllEqual", &[T], Any, With(Base::Bool), Rows(all_equal)),
    wave(
        "WaveActiveCountBits",
        &[Of(BOOL)],
        Any,
        Fixed(UINT),
        Whole(|this, arguments, _| Ok(count(this, REDUCE, arguments))),
    ),
    wave(
        "WavePrefixCountBits",
        &[Of(BOOL)],
        Any,
        Fixed(UINT),
        Whole(|this, arguments, _| Ok(count(this, PREFIX, arguments))),
    ),
    wave("WaveActiveSum", &[T], Numeric, Same, combining!(SUM, REDUCE)),
    wave("WaveActiveProduct", &[T], Numeric, Same, combining!(PRODUCT, REDUCE)),
    wave("WaveActiveMin", &[T], Numeric, Same, combining!(MIN, REDUCE)),
    wave("WaveActiveMax", &[T], Numeric, Same, combining!(MAX, REDUCE)),
    wave("WaveActiveBitAnd", &[T], Integer, Same, combining!(AND, REDUCE)),
    wave("WaveActiveBitOr", &[T], Integer, Same, combining!(OR, REDUCE)),
    wave("WaveActiveBitXor", &[T], Integer, Same, combining!(XOR, REDUCE)),
    wave("WavePrefixSum", &[T], Numeric, Same, combining!(SUM, PREFIX)),
    wave("WavePrefixProduct", &[T], Numeric, Same, combining!(PRODUCT, PREFIX)),
    wave("WaveMultiPrefixSum", &[T, Of(MASK)], Numeric, Same, combining!(SUM, PREFIX)),
    wave("WaveMultiPrefixProduct", &[T, Of(MASK)], Numeric, Same, combining!(PRODUCT, PREFIX)),
    wave("WaveMultiPrefixBitAnd", &[T, Of(MASK)], Integer, Same, combining!(AND, PREFIX)),
    wave("WaveMultiPrefixBitOr", &[T, Of(MASK)], Integer, Same, combining!(OR, PREFIX)),
    wave("WaveMultiPrefixBitXor", &[T, Of(MASK)], Integer, Same, combining!(XOR, PREFIX)),
    wave("WaveMultiPrefixCountBits", &[Of(BOOL), Of(MASK)], Any, Fixed(UINT), Whole(count_in_partition)),
    wave("WaveMatch", &[T], Any, Fixed(MASK), Whole(matching_lanes)),
    wave(
        "WaveReadLaneFirst",
        &[Raw],
        Any,
        Same,
        Whole(|this, arguments, _| read(this, Op::GroupNonUniformBroadcastFirst, arguments)),
    ),
    wave(
        "WaveReadLaneAt",
        &[Raw, Of(UINT)],
        Any,
        Same,
        Whole(|this, arguments, _| read(this, Op::GroupNonUniformShuffle, arguments)),
    ),
    wave(
        "QuadReadLaneAt",
        &[Raw, Of(UINT)],
        Any,
        Same,
        Whole(|this, arguments, _| read(this, Op::GroupNonUniformQuadBroadcast, arguments)),
    ),
    wave("QuadReadAcrossX", &[Raw], Any, Same, Whole(|this, arguments, _| swap(this, arguments[0], 0))),
    wave("QuadReadAcrossY", &[Raw], Any, Same, Whole(|this, arguments, _| swap(this, arguments[0], 1))),
    wave("QuadReadAcrossDiagonal", &[Raw], Any, Same, Whole(|this, arguments, _| swap(this, arguments[0], 2))),
    wave("QuadAny", &[Of(BOOL)], Any, Fixed(BOOL), Whole(|this, arguments, _| vote(this, arguments[0], BinaryOp::Or))),
    wave("QuadAll", &[Of(BOOL)], Any, Fixed(BOOL), Whole(|this, arguments, _| vote(this, arguments[0], BinaryOp::And))),
];

fn in_subgroup(this: &mut Checker<'_>, op: Op, ty: Type, operands: &[Input]) -> Value {
    let scope = this.word(Scope::Subgroup);
    this.core(op, ty, &[&[scope], operands].concat())
}

/// A second argument is the mask of a partition.
fn combine(this: &mut Checker<'_>, ops: [Op; 3], operation: GroupOperation, arguments: &[Value], ty: Type) -> Value {
    let operation = if arguments.len() > 1 { GroupOperation::PartitionedExclusiveScanEXT } else { operation };
    let operands = [&[Input::Fixed(Operand::Literal(operation.0))], &inputs(arguments)[..]].concat();
    in_subgroup(this, ops[kind_index(number(ty).base)], ty, &operands)
}

fn count(this: &mut Checker<'_>, operation: GroupOperation, arguments: &[Value]) -> Value {
    let ballot = in_subgroup(this, Op::GroupNonUniformBallot, MASK, &inputs(arguments));
    in_subgroup(this, Op::GroupNonUniformBallotBitCount, UINT, &[operation.0.into(), ballot.into()])
}

fn count_in_partition(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let bit = this.cast(arguments[0], ty)?;
    Ok(combine(this, SUM, PREFIX, &[bit, arguments[1]], ty))
}

fn all_equal(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let value = this.share(arguments[0], &mut setup);
    let verdicts: Values = this
        .parts(value)?
        .into_iter()
        .map(|part| in_subgroup(this, Op::GroupNonUniformAllEqual, BOOL, &[part.into()]))
        .collect();
    let verdicts = this.gather(&verdicts, number(ty));
    Ok(this.after(&setup, verdicts))
}

fn matching_lanes(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let value = this.share(arguments[0], &mut setup);
    let rows =
        if number(value.ty).shape.as_grid().is_some() { this.parts(value)? } else { Values::from_slice(&[value]) };
    let masks: Values =
        rows.into_iter().map(|row| this.core(Op::GroupNonUniformPartitionEXT, ty, &[row.into()])).collect();
    let mask = masks[1..].iter().fold(masks[0], |all, &mask| this.arithmetic(BinaryOp::And, all, mask, ty));
    Ok(this.after(&setup, mask))
}

/// Reads the first argument, of any type, from another lane.
fn read(this: &mut Checker<'_>, op: Op, arguments: &[Value]) -> Checked<Value> {
    let (value, mut setup) = (this.concrete(arguments[0])?, Setup::new());
    if matches!(op, Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap) {
        this.restrict("a quad", Need::Quads);
    }
    if this.as_arithmetic(value.ty).is_some_and(|number| number.shape.as_grid().is_none()) {
        let value = this.cast(value, value.ty)?;
        return Ok(in_subgroup(this, op, value.ty, &inputs(&[&[value], &arguments[1..]].concat())));
    }
    let shared: Values = arguments.iter().map(|&argument| this.share(argument, &mut setup)).collect();
    let parts = this.parts(shared[0])?.into_iter().map(|part| read(this, op, &[&[part], &shared[1..]].concat()));
    let parts = parts.collect::<Checked<Values>>()?;
    let result = this.fill_exactly(&parts, value.ty, false)?;
    Ok(this.after(&setup, result))
}

fn swap(this: &mut Checker<'_>, value: Value, direction: u32) -> Checked<Value> {
    let direction = this.uint(direction);
    read(this, Op::GroupNonUniformQuadSwap, &[value, direction])
}

fn vote(this: &mut Checker<'_>, mut verdict: Value, join: BinaryOp) -> Checked<Value> {
    let mut setup = Setup::new();
    for direction in [0, 1] {
        let own = this.share(verdict, &mut setup);
        let other = swap(this, own, direction)?;
        verdict = this.arithmetic(join, own, other, BOOL);
    }
    Ok(this.after(&setup, verdict))
}
