//! Functions across invocations: GL_KHR_shader_subgroup, and the older votes and ballots (GLSL 4.60 §8.19).

use chiaro_hir::{Operand, Scalar, Shape, TypeId};
use chiaro_spirv::{GroupOperation as Group, Op, Scope, Version};

use super::operation::Operation::{Core, Invocations, Subgroup};
use super::operation::{AmdSet, ByKind, amd};
use super::recipe::{Call, Checked, Operands, argument};
use super::row::*;
use crate::availability::{desktop, extension};
use crate::code::Code;
use crate::extension::Extension::{self, *};

#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    /// The subgroup's scope, then the arguments.
    Scoped(Op),
    /// The arguments alone.
    Unscoped(Op),
    Broadcast(Op),
    QuadSwap(u8),
    /// The scope, a group operation, then the arguments.
    Reduce(ByKind<Op>, Group),
}

/// The instructions from before SPIR-V 1.3, which take scalars only.
#[derive(Clone, Copy, Debug)]
pub(super) enum Older {
    Ballot,
    Read(Op),
    Reduce(ByKind<Op>, Group),
}

const ANY: TypeSet = NUMBERS.and(BOOLS);
const CLASSIC: TypeSet = SINGLE.and(WORDS);
const VOTE: Extension = KHR_shader_subgroup_vote;
const BALLOT: Extension = KHR_shader_subgroup_ballot;
const QUAD: Extension = KHR_shader_subgroup_quad;

const fn scoped(parameters: &[Term], result: Term, op: Op, from: Extension) -> Row {
    row(parameters, result, Subgroup(Special::Scoped(op))).from(from).highp()
}

/// Moves a value of any type between invocations.
const fn exchange(parameters: &[Term], special: Special, from: Extension) -> Row {
    row(parameters, T, Subgroup(special)).over(ANY).from(from).precision_of_first(1)
}

const fn bit_count(group: Group) -> Row {
    row(&[UVEC4], UINT, Subgroup(Special::Reduce(ByKind::all(Op::GroupNonUniformBallotBitCount), group)))
        .from(BALLOT)
        .highp()
}

const fn read(op: Op) -> Row {
    row(&[T], T, Invocations(Older::Read(op))).over(CLASSIC).from(ARB_shader_ballot).precision_of_first(1)
}

const fn vote(op: Op) -> Row {
    row(&[BOOL], BOOL, Core(op)).when(desktop(460))
}

table! {
    "subgroupElect" => scoped(&[], BOOL, Op::GroupNonUniformElect, KHR_shader_subgroup_basic);
    "subgroupAll" => scoped(&[BOOL], BOOL, Op::GroupNonUniformAll, VOTE);
    "subgroupAny" => scoped(&[BOOL], BOOL, Op::GroupNonUniformAny, VOTE);
    "subgroupAllEqual" => scoped(&[T], BOOL, Op::GroupNonUniformAllEqual, VOTE).over(ANY);

    "subgroupBroadcast" => exchange(&[T, UINT], Special::Broadcast(Op::GroupNonUniformBroadcast), BALLOT);
    "subgroupBroadcastFirst" => exchange(&[T], Special::Scoped(Op::GroupNonUniformBroadcastFirst), BALLOT);
    "subgroupBallot" => scoped(&[BOOL], UVEC4, Op::GroupNonUniformBallot, BALLOT);
    "subgroupInverseBallot" => scoped(&[UVEC4], BOOL, Op::GroupNonUniformInverseBallot, BALLOT);
    "subgroupBallotBitExtract" => scoped(&[UVEC4, UINT], BOOL, Op::GroupNonUniformBallotBitExtract, BALLOT);
    "subgroupBallotBitCount" => bit_count(Group::Reduce);
    "subgroupBallotInclusiveBitCount" => bit_count(Group::InclusiveScan);
    "subgroupBallotExclusiveBitCount" => bit_count(Group::ExclusiveScan);
    "subgroupBallotFindLSB" => scoped(&[UVEC4], UINT, Op::GroupNonUniformBallotFindLSB, BALLOT);
    "subgroupBallotFindMSB" => scoped(&[UVEC4], UINT, Op::GroupNonUniformBallotFindMSB, BALLOT);

    "subgroupShuffle" => exchange(&[T, UINT], Special::Scoped(Op::GroupNonUniformShuffle), KHR_shader_subgroup_shuffle);
    "subgroupShuffleXor" =>
        exchange(&[T, UINT], Special::Scoped(Op::GroupNonUniformShuffleXor), KHR_shader_subgroup_shuffle);
    "subgroupShuffleUp" =>
        exchange(&[T, UINT], Special::Scoped(Op::GroupNonUniformShuffleUp), KHR_shader_subgroup_shuffle_relative);
    "subgroupShuffleDown" =>
        exchange(&[T, UINT], Special::Scoped(Op::GroupNonUniformShuffleDown), KHR_shader_subgroup_shuffle_relative);
    "subgroupRotate" => exchange(&[T, UINT], Special::Scoped(Op::GroupNonUniformRotateKHR), KHR_shader_subgroup_rotate);
    "subgroupClusteredRotate" =>
        exchange(&[T, UINT, UINT], Special::Scoped(Op::GroupNonUniformRotateKHR), KHR_shader_subgroup_rotate);

    "subgroupQuadBroadcast" => exchange(&[T, UINT], Special::Broadcast(Op::GroupNonUniformQuadBroadcast), QUAD);
    "subgroupQuadSwapHorizontal" => exchange(&[T], Special::QuadSwap(0), QUAD);
    "subgroupQuadSwapVertical" => exchange(&[T], Special::QuadSwap(1), QUAD);
    "subgroupQuadSwapDiagonal" => exchange(&[T], Special::QuadSwap(2), QUAD);
    "subgroupQuadAll" => row(&[BOOL], BOOL, Subgroup(Special::Unscoped(Op::GroupNonUniformQuadAllKHR))).from(VOTE);
    "subgroupQuadAny" => row(&[BOOL], BOOL, Subgroup(Special::Unscoped(Op::GroupNonUniformQuadAnyKHR))).from(VOTE);
    "subgroupPartitionNV" => row(&[T], UVEC4, Subgroup(Special::Unscoped(Op::GroupNonUniformPartitionEXT)))
        .over(ANY)
        .from(NV_shader_subgroup_partitioned)
        .highp();

    "anyInvocation" => vote(Op::SubgroupAnyKHR);
    "allInvocations" => vote(Op::SubgroupAllKHR);
    "allInvocationsEqual" => vote(Op::SubgroupAllEqualKHR);
    "anyInvocationARB" => vote(Op::SubgroupAnyKHR).from(ARB_shader_group_vote);
    "allInvocationsARB" => vote(Op::SubgroupAllKHR).from(ARB_shader_group_vote);
    "allInvocationsEqualARB" => vote(Op::SubgroupAllEqualKHR).from(ARB_shader_group_vote);
    "anyThreadNV" => vote(Op::SubgroupAnyKHR).from(NV_gpu_shader5);
    "allThreadsNV" => vote(Op::SubgroupAllKHR).from(NV_gpu_shader5);
    "allThreadsEqualNV" => vote(Op::SubgroupAllEqualKHR).from(NV_gpu_shader5);
    "ballotARB" => row(&[BOOL], UINT64, Invocations(Older::Ballot)).from(ARB_shader_ballot);
    "readInvocationARB" => read(Op::SubgroupReadInvocationKHR).then(&[UINT]);
    "readFirstInvocationARB" => read(Op::SubgroupFirstInvocationKHR);

    "swizzleInvocationsAMD" => row(&[T, constant(UVEC4)], T, amd(AmdSet::Ballot, 1)).over(CLASSIC).from(AMD_shader_ballot);
    "swizzleInvocationsMaskedAMD" =>
        row(&[T, constant(vector(Scalar::U32, 3))], T, amd(AmdSet::Ballot, 2)).over(CLASSIC).from(AMD_shader_ballot);
    "writeInvocationAMD" => row(&[T, T, UINT], T, amd(AmdSet::Ballot, 3)).over(CLASSIC).from(AMD_shader_ballot);
    "mbcntAMD" => row(&[UINT64], UINT, amd(AmdSet::Ballot, 4)).from(AMD_shader_ballot);
}

const fn bitwise(integer: Op, boolean: Op) -> (ByKind<Op>, TypeSet) {
    (ByKind { boolean, ..ByKind::all(integer) }, INTEGERS.and(BOOLS))
}

const OPERATOR_NAMES: [&str; 7] = ["Add", "Mul", "Min", "Max", "And", "Or", "Xor"];
const OPERATORS: [(ByKind<Op>, TypeSet); 7] = [
    (ByKind::numbers(Op::GroupNonUniformFAdd, Op::GroupNonUniformIAdd, Op::GroupNonUniformIAdd), NUMBERS),
    (ByKind::numbers(Op::GroupNonUniformFMul, Op::GroupNonUniformIMul, Op::GroupNonUniformIMul), NUMBERS),
    (ByKind::numbers(Op::GroupNonUniformFMin, Op::GroupNonUniformSMin, Op::GroupNonUniformUMin), NUMBERS),
    (ByKind::numbers(Op::GroupNonUniformFMax, Op::GroupNonUniformSMax, Op::GroupNonUniformUMax), NUMBERS),
    bitwise(Op::GroupNonUniformBitwiseAnd, Op::GroupNonUniformLogicalAnd),
    bitwise(Op::GroupNonUniformBitwiseOr, Op::GroupNonUniformLogicalOr),
    bitwise(Op::GroupNonUniformBitwiseXor, Op::GroupNonUniformLogicalXor),
];

/// What stands before and after the operator in a name, the group operation, the parameters, and the extension.
const REDUCTIONS: [(&str, &str, Group, &[Term], Extension); 7] = [
    ("", "", Group::Reduce, &[T], KHR_shader_subgroup_arithmetic),
    ("Inclusive", "", Group::InclusiveScan, &[T], KHR_shader_subgroup_arithmetic),
    ("Exclusive", "", Group::ExclusiveScan, &[T], KHR_shader_subgroup_arithmetic),
    ("Clustered", "", Group::ClusteredReduce, &[T, UINT], KHR_shader_subgroup_clustered),
    ("Partitioned", "NV", Group::PartitionedReduceEXT, &[T, UVEC4], NV_shader_subgroup_partitioned),
    ("PartitionedInclusive", "NV", Group::PartitionedInclusiveScanEXT, &[T, UVEC4], NV_shader_subgroup_partitioned),
    ("PartitionedExclusive", "NV", Group::PartitionedExclusiveScanEXT, &[T, UVEC4], NV_shader_subgroup_partitioned),
];

static REDUCTION_ROWS: [Row; REDUCTIONS.len() * OPERATORS.len()] = {
    let (mut rows, mut index) = ([vote(Op::Nop); _], 0);
    while index < REDUCTIONS.len() * OPERATORS.len() {
        let (_, _, group, parameters, from) = REDUCTIONS[index / OPERATORS.len()];
        let (ops, types) = OPERATORS[index % OPERATORS.len()];
        rows[index] = exchange(parameters, Special::Reduce(ops, group), from).over(types);
        index += 1;
    }
    rows
};

/// `add`, `min` and `max` in uniform control flow, then in any.
const AMD_OPERATORS: [ByKind<Op>; 6] = [
    ByKind::numbers(Op::GroupFAdd, Op::GroupIAdd, Op::GroupIAdd),
    ByKind::numbers(Op::GroupFMin, Op::GroupSMin, Op::GroupUMin),
    ByKind::numbers(Op::GroupFMax, Op::GroupSMax, Op::GroupUMax),
    ByKind::numbers(Op::GroupFAddNonUniformAMD, Op::GroupIAddNonUniformAMD, Op::GroupIAddNonUniformAMD),
    ByKind::numbers(Op::GroupFMinNonUniformAMD, Op::GroupSMinNonUniformAMD, Op::GroupUMinNonUniformAMD),
    ByKind::numbers(Op::GroupFMaxNonUniformAMD, Op::GroupSMaxNonUniformAMD, Op::GroupUMaxNonUniformAMD),
];

/// Each operator as a reduction, an inclusive scan and an exclusive scan.
static AMD_ROWS: [Row; AMD_OPERATORS.len() * 3] = {
    let (mut rows, mut index) = ([vote(Op::Nop); _], 0);
    while index < AMD_OPERATORS.len() * 3 {
        let reduce = Older::Reduce(AMD_OPERATORS[index / 3], REDUCTIONS[index % 3].2);
        rows[index] = row(&[T], T, Invocations(reduce)).over(NUMBERS).from(AMD_shader_ballot);
        index += 1;
    }
    rows
};

/// The reductions and scans, whose names are regular.
pub(super) fn reduction(name: &str) -> Option<&'static [Row]> {
    let row = if let Some(rest) = name.strip_prefix("subgroup") {
        REDUCTIONS.iter().zip(REDUCTION_ROWS.chunks(OPERATORS.len())).find_map(|(&(before, after, ..), rows)| {
            let operator = rest.strip_prefix(before)?.strip_suffix(after)?;
            Some(&rows[OPERATOR_NAMES.iter().position(|&name| name == operator)?])
        })?
    } else {
        let (operator, rest) = name.strip_suffix("AMD")?.split_once("Invocations")?;
        let (scan, first) = rest.strip_suffix("NonUniform").map_or((rest, 0), |scan| (scan, 3));
        let operator = first + ["add", "min", "max"].iter().position(|&name| name == operator)?;
        &AMD_ROWS[operator * 3 + ["", "InclusiveScan", "ExclusiveScan"].iter().position(|&name| name == scan)?]
    };
    Some(std::slice::from_ref(row))
}

impl Call<'_, '_> {
    pub fn subgroup(&mut self, special: Special, scalar: Scalar) -> Checked {
        let (scope, mut operands) = (self.uint(Scope::Subgroup), self.all_arguments());
        let op = match special {
            Special::Unscoped(op) => op,
            Special::Scoped(op) => {
                if op == Op::GroupNonUniformRotateKHR && operands.len() == 3 {
                    self.check_cluster_size(2)?;
                }
                op
            }
            Special::Broadcast(op) => {
                if !self.checker.language.spirv_at_least(Version::V1_5) {
                    self.constant(1)?;
                }
                op
            }
            Special::QuadSwap(direction) => {
                operands.push(self.uint(direction));
                Op::GroupNonUniformQuadSwap
            }
            Special::Reduce(ops, group) => {
                if group == Group::ClusteredReduce {
                    self.check_cluster_size(1)?;
                }
                operands.insert(0, Operand::Literal(group.0));
                ops.of(scalar)
            }
        };
        if !matches!(special, Special::Unscoped(_)) {
            operands.insert(0, scope);
        }
        self.check_subgroup_support(scalar)?;
        self.give(op, &operands);
        Ok(())
    }

    fn check_subgroup_support(&mut self, scalar: Scalar) -> Checked {
        let extended = match scalar {
            Scalar::I8 | Scalar::U8 => Some(EXT_shader_subgroup_extended_types_int8),
            Scalar::I16 | Scalar::U16 => Some(EXT_shader_subgroup_extended_types_int16),
            Scalar::I64 | Scalar::U64 => Some(EXT_shader_subgroup_extended_types_int64),
            Scalar::F16 => Some(EXT_shader_subgroup_extended_types_float16),
            _ => None,
        };
        if let Some(extended) = extended {
            self.require(&extension(&[extended]), " on this type");
        }
        let language = &self.checker.language;
        if language.target.is_some() && !language.spirv_at_least(Version::V1_3) {
            return self.fault(Code::Unavailable, None, "needs SPIR-V 1.3 or later, as Vulkan 1.1 has");
        }
        Ok(())
    }

    fn check_cluster_size(&mut self, index: usize) -> Checked {
        let size = self.constant(index)?;
        let size = self.checker.module.constants.as_integer(size);
        self.ensure(
            size.is_none_or(|size| size.count_ones() == 1),
            index,
            "needs a cluster size that is a power of two",
        )
    }

    pub fn invocations(&mut self, older: Older, scalar: Scalar) {
        match older {
            Older::Ballot => {
                let words = self.core(Op::SubgroupBallotKHR, TypeId::vector(Scalar::U32, 4), &[argument(0)]);
                let low = self.shuffle(words, Scalar::U32, &[0, 1]);
                self.give(Op::Bitcast, &[low]);
            }
            Older::Read(op) => self.for_each_component(op, &[], &self.all_arguments()[1..]),
            Older::Reduce(ops, group) => {
                let before = [self.uint(Scope::Subgroup), Operand::Literal(group.0)];
                self.need_extension("SPV_AMD_shader_ballot");
                self.for_each_component(ops.of(scalar), &before, &[]);
            }
        }
    }

    /// `op` on each component of the first argument, with operands `before` and `after` it.
    fn for_each_component(&mut self, op: Op, before: &[Operand], after: &[Operand]) {
        let value = self.numeric(0);
        let ty = TypeId::scalar(value.scalar);
        let results = (0..value.shape.rows()).map(|index| {
            let component =
                if value.shape == Shape::Scalar { argument(0) } else { self.extract(argument(0), index, ty) };
            self.core(op, ty, &[before, &[component], after].concat())
        });
        let results: Operands = results.collect();
        if results.len() > 1 {
            self.give(Op::CompositeConstruct, &results);
        }
    }
}
