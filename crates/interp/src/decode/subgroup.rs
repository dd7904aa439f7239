//! Operations across the active lanes of a subgroup.

use chiaro_eval::{Scalar, binary};
use chiaro_spirv::{GlslStd450 as Glsl, GroupOperation, Op};

use super::Decoder;
use super::atomic::Combination;
use crate::machine::Machine;
use crate::registers::{Mask, Register, lanes_of};
use crate::report::Result;

impl Machine<'_> {
    /// Writes a ballot, as 32-bit words or as one 64-bit integer.
    pub(super) fn set_mask(&mut self, result: Register, lane: usize, mask: Mask) {
        self.set_all(result, lane, [result.scalar.truncate(mask), mask >> 32, 0, 0]);
    }

    /// The bits of a ballot that stand for lanes.
    fn mask(&self, ballot: Register, lane: usize) -> Mask {
        (self.get(ballot, 1, lane) << 32 | self.get(ballot, 0, lane)) & below(self.program.shader.lanes as usize)
    }

    fn truths(&self, condition: Register) -> Mask {
        self.lanes().filter(|&lane| self.get(condition, 0, lane) != 0).fold(0, |mask, lane| mask | 1 << lane)
    }
}

fn below(lane: usize) -> Mask {
    Mask::MAX.checked_shl(lane as u32).map_or(Mask::MAX, |above| !above)
}

/// The lanes that `operation` takes together for `lane`. A `cluster` is a power of two.
fn scope(operation: GroupOperation, cluster: usize, lane: usize) -> Mask {
    match operation {
        GroupOperation::InclusiveScan => below(lane + 1),
        GroupOperation::ExclusiveScan => below(lane),
        _ => below(cluster) << (lane / cluster * cluster),
    }
}

/// The operation of a reduction, and its identity.
fn reduction(op: Op, scalar: Scalar) -> Option<(Combination, u64)> {
    use Combination::{Core, Glsl as Function};
    Some(match op {
        Op::GroupNonUniformIAdd => (Core(Op::IAdd), 0),
        Op::GroupNonUniformFAdd => (Core(Op::FAdd), 0),
        Op::GroupNonUniformIMul => (Core(Op::IMul), 1),
        Op::GroupNonUniformFMul => (Core(Op::FMul), scalar.from_f64(1.0)),
        Op::GroupNonUniformSMin => (Function(Glsl::SMin), scalar.mask() >> 1),
        Op::GroupNonUniformUMin => (Function(Glsl::UMin), scalar.mask()),
        Op::GroupNonUniformFMin => (Function(Glsl::FMin), scalar.from_f64(f64::INFINITY)),
        Op::GroupNonUniformSMax => (Function(Glsl::SMax), 1 << (scalar.bits() - 1)),
        Op::GroupNonUniformUMax => (Function(Glsl::UMax), 0),
        Op::GroupNonUniformFMax => (Function(Glsl::FMax), scalar.from_f64(f64::NEG_INFINITY)),
        Op::GroupNonUniformBitwiseAnd => (Core(Op::BitwiseAnd), scalar.mask()),
        Op::GroupNonUniformLogicalAnd => (Core(Op::BitwiseAnd), 1),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Core(Op::BitwiseOr), 0),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Core(Op::BitwiseXor), 0),
        _ => return None,
    })
}

/// The lane to read from, given one's own, the operand and the size of a cluster.
fn source_lane(op: Op) -> Option<fn(u64, u64, u64) -> u64> {
    Some(match op {
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle | Op::SubgroupReadInvocationKHR => |_, id, _| id,
        Op::GroupNonUniformShuffleXor => |lane, mask, _| lane ^ mask,
        Op::GroupNonUniformShuffleUp => |lane, delta, _| lane.wrapping_sub(delta),
        Op::GroupNonUniformShuffleDown => |lane, delta, _| lane.saturating_add(delta),
        Op::GroupNonUniformQuadBroadcast => |lane, index, _| lane & !3 | index & 3,
        Op::GroupNonUniformQuadSwap => |lane, direction, _| lane ^ (direction % 3 + 1),
        Op::GroupNonUniformRotateKHR => |lane, delta, size| lane & !(size - 1) | lane.wrapping_add(delta) & (size - 1),
        _ => return None,
    })
}

impl Decoder<'_> {
    pub(super) fn subgroup(&mut self, op: Op) -> Result {
        // The older instructions, and those on quads, have no scope.
        let has_scope = format!("{op:?}").starts_with("OpGroup")
            && !matches!(op, Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR);
        let (first, result) = (usize::from(has_scope), self.result()?);
        if let Some((combination, identity)) = reduction(op, result.scalar) {
            return self.reduce(combination, identity);
        }
        if let Some(source) = source_lane(op) {
            let (value, operand, cluster) =
                (self.moved(first)?, self.operand(first + 1)?, self.cluster(first + 2)? as u64);
            return self
                .shuffle(value, move |machine, lane| source(lane as u64, machine.get(operand, 0, lane), cluster));
        }
        match op {
            Op::GroupNonUniformElect => self.scalar(|machine, lane| (machine.lanes().next() == Some(lane)).into()),
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => {
                let value = self.moved(first)?;
                self.shuffle(value, |machine, _| machine.subgroup.active.trailing_zeros().into())
            }
            Op::GroupNonUniformAll | Op::SubgroupAllKHR => self.vote(first, Mask::BITS as usize, true),
            Op::GroupNonUniformAny | Op::SubgroupAnyKHR => self.vote(first, Mask::BITS as usize, false),
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
                self.vote(first, 4, op == Op::GroupNonUniformQuadAllKHR)
            }
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let value = self.operand(first)?;
                self.scalar(move |machine, lane| (equal_lanes(machine, value, lane) == machine.subgroup.active).into())
            }
            Op::GroupNonUniformPartitionEXT => {
                let value = self.operand(0)?;
                self.emit_each(move |machine, lane| {
                    machine.set_mask(result, lane, equal_lanes(machine, value, lane) | 1 << lane)
                })
            }
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                let condition = self.operand(first)?;
                self.emit_each(move |machine, lane| machine.set_mask(result, lane, machine.truths(condition)))
            }
            Op::GroupNonUniformInverseBallot => self.of_ballot(1, |mask, lane| mask >> lane & 1),
            Op::GroupNonUniformBallotFindLSB => self.of_ballot(1, |mask, _| mask.trailing_zeros().into()),
            Op::GroupNonUniformBallotFindMSB => {
                self.of_ballot(1, |mask, _| mask.checked_ilog2().unwrap_or(u32::MAX).into())
            }
            Op::GroupNonUniformBallotBitCount => {
                let operation = GroupOperation(self.literal(1)?);
                self.of_ballot(2, move |mask, lane| {
                    (mask & scope(operation, Mask::BITS as usize, lane)).count_ones().into()
                })
            }
            Op::GroupNonUniformBallotBitExtract => {
                let (ballot, index) = (self.operand(1)?, self.operand(2)?);
                self.scalar(move |machine, lane| {
                    let index = machine.get(index, 0, lane);
                    machine.get(ballot, (index / 32).min(4) as u32, lane) >> (index % 32) & 1
                })
            }
            _ => Err(self.unsupported_op()),
        }
    }

    /// The size of a cluster, which is the whole subgroup if the operand is absent.
    fn cluster(&self, position: usize) -> Result<usize> {
        let size = if self.id(position).is_ok() { self.word(position)? } else { self.shader.lanes };
        self.ensure(size.is_power_of_two())?;
        Ok(size.min(self.shader.lanes) as usize)
    }

    fn scalar(&mut self, value: impl Fn(&Machine<'_>, usize) -> u64 + Send + Sync + 'static) -> Result {
        let result = self.result()?;
        self.emit_each(move |machine, lane| machine.set(result, 0, lane, value(machine, lane)))
    }

    fn of_ballot(&mut self, position: usize, value: impl Fn(Mask, usize) -> u64 + Send + Sync + 'static) -> Result {
        let ballot = self.operand(position)?;
        self.scalar(move |machine, lane| value(machine.mask(ballot, lane), lane))
    }

    fn vote(&mut self, position: usize, cluster: usize, needs_all: bool) -> Result {
        let condition = self.operand(position)?;
        self.scalar(move |machine, lane| {
            let voters = machine.subgroup.active & scope(GroupOperation::Reduce, cluster, lane);
            let ayes = machine.truths(condition) & voters;
            (if needs_all { ayes == voters } else { ayes != 0 }).into()
        })
    }

    /// Reading from a lane that is not active gives an undefined value, which here is zero.
    fn shuffle(
        &mut self,
        value: Register,
        source: impl Fn(&Machine<'_>, usize) -> u64 + Send + Sync + 'static,
    ) -> Result {
        let result = self.result()?;
        self.emit_each(move |machine, lane| {
            let source = usize::try_from(source(machine, lane)).ok().filter(|&source| machine.is_active(source));
            for component in 0..result.count {
                machine.set(result, component, lane, source.map_or(0, |source| machine.get(value, component, source)));
            }
        })
    }

    fn reduce(&mut self, combination: Combination, identity: u64) -> Result {
        let (operation, value, result) = (GroupOperation(self.literal(1)?), self.operand(2)?, self.result()?);
        let (operation, partition) = match operation {
            GroupOperation::PartitionedReduceEXT => (GroupOperation::Reduce, Some(self.operand(3)?)),
            GroupOperation::PartitionedInclusiveScanEXT => (GroupOperation::InclusiveScan, Some(self.operand(3)?)),
            GroupOperation::PartitionedExclusiveScanEXT => (GroupOperation::ExclusiveScan, Some(self.operand(3)?)),
            _ => (operation, None),
        };
        let cluster = if partition.is_some() { Mask::BITS as usize } else { self.cluster(3)? };
        self.emit(move |machine| {
            for component in 0..result.count {
                let mut last = (0, identity);
                for lane in machine.lanes() {
                    let own = partition.map_or(Mask::MAX, |partition| machine.mask(partition, lane));
                    let members = machine.subgroup.active & own & scope(operation, cluster, lane);
                    if members != last.0 {
                        let values = lanes_of(members).map(|member| machine.get(value, component, member));
                        last =
                            (members, values.reduce(|a, b| combination.apply(result.scalar, a, b)).unwrap_or(identity));
                    }
                    machine.set(result, component, lane, last.1);
                }
            }
        })
    }
}

/// The active lanes whose value equals that of `lane`.
fn equal_lanes(machine: &Machine<'_>, value: Register, lane: usize) -> Mask {
    let op = if value.scalar.is_float() { Op::FOrdEqual } else { Op::IEqual };
    let same = |other, index| {
        binary(op, value.scalar, machine.get(value, index, lane), machine.get(value, index, other)) == Some(1)
    };
    machine
        .lanes()
        .filter(|&other| (0..value.count).all(|index| same(other, index)))
        .fold(0, |mask, other| mask | 1 << other)
}
