//! Subgroup operations as wave operations.

use chiaro_direct3d::Operation;
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{GroupOperation, Op};

use crate::code::{Action, Binary, Test, Ty, Value, Values, int};
use crate::generator::{Generator, lane};

/// A way to combine the values of lanes.
struct Combination {
    ops: &'static [Op],
    /// The operation that reduces, with its two arguments.
    reduction: (Operation, u32, u32),
    /// The step that includes the lane's own value, and the code in `WaveMultiPrefixOp`.
    scan: Option<(Binary, u32)>,
}

const fn arithmetic(ops: &'static [Op], code: u32, is_unsigned: u32, scan: Option<(Binary, u32)>) -> Combination {
    Combination { ops, reduction: (Operation::WaveActiveOp, code, is_unsigned), scan }
}

const fn bitwise(ops: &'static [Op], code: u32, binary: Binary) -> Combination {
    Combination { ops, reduction: (Operation::WaveActiveBit, code, 0), scan: Some((binary, code + 1)) }
}

const COMBINATIONS: [Combination; 9] = [
    arithmetic(&[Op::GroupNonUniformIAdd, Op::GroupNonUniformFAdd], 0, 0, Some((Binary::Add, 0))),
    arithmetic(&[Op::GroupNonUniformIMul, Op::GroupNonUniformFMul], 1, 0, Some((Binary::Multiply, 4))),
    arithmetic(&[Op::GroupNonUniformSMin, Op::GroupNonUniformFMin], 2, 0, None),
    arithmetic(&[Op::GroupNonUniformUMin], 2, 1, None),
    arithmetic(&[Op::GroupNonUniformSMax, Op::GroupNonUniformFMax], 3, 0, None),
    arithmetic(&[Op::GroupNonUniformUMax], 3, 1, None),
    bitwise(&[Op::GroupNonUniformBitwiseAnd, Op::GroupNonUniformLogicalAnd], 0, Binary::And),
    bitwise(&[Op::GroupNonUniformBitwiseOr, Op::GroupNonUniformLogicalOr], 1, Binary::Or),
    bitwise(&[Op::GroupNonUniformBitwiseXor, Op::GroupNonUniformLogicalXor], 2, Binary::Xor),
];

impl Generator<'_> {
    pub fn wave_instruction(&mut self, op: Op, _: Id, operands: &[Operand]) -> Option<Values> {
        let one = |value| Some(Values::from_elem(value, 1));
        match op {
            Op::GroupNonUniformElect => return one(self.apply(Operation::WaveIsFirstLane, &[])),
            Op::GroupNonUniformPartitionEXT => return Some(self.partition(operands)),
            Op::GroupNonUniformBallotBitCount => return one(self.count_lanes(operands)),
            _ if let Some(combination) = COMBINATIONS.iter().find(|row| row.ops.contains(&op)) => {
                return Some(self.combine(combination, operands));
            }
            _ => (Op::GroupNonUniformAll..=Op::GroupNonUniformQuadSwap).contains(&op).then_some(())?,
        }
        let values = self.operand(operands, 1);
        let (operation, argument) = match op {
            Op::GroupNonUniformAll => return one(self.apply(Operation::WaveAllTrue, &values)),
            Op::GroupNonUniformAny => return one(self.apply(Operation::WaveAnyTrue, &values)),
            Op::GroupNonUniformBallot => return Some(self.mask(Operation::WaveActiveBallot, values[0])),
            Op::GroupNonUniformAllEqual => {
                let verdicts: Values =
                    values.iter().map(|&value| self.apply(Operation::WaveActiveAllEqual, &[value])).collect();
                return one(self.reduce(Binary::And, &verdicts));
            }
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let bit = if operands.len() > 2 { self.scalar(operands, 2) } else { self.own_lane() };
                let index = self.binary(Binary::ShiftRight, bit, int(5));
                let word = self.choose(index, (0..).zip(values));
                let lowered = self.shift(Binary::ShiftRight, word, bit);
                let bit = self.binary(Binary::And, lowered, int(1));
                return one(self.adapt(bit, Ty::Bool, false));
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                return one(self.find_lane(op, &values));
            }
            Op::GroupNonUniformBroadcastFirst => (Operation::WaveReadLaneFirst, int(0)),
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => {
                (Operation::WaveReadLaneAt, self.scalar(operands, 2))
            }
            Op::GroupNonUniformQuadBroadcast => (Operation::QuadReadLaneAt, self.scalar(operands, 2)),
            Op::GroupNonUniformQuadSwap => (Operation::QuadOp, int(self.word(operands, 2))),
            _ => {
                let (own, distance) = (self.own_lane(), self.scalar(operands, 2));
                let step = match op {
                    Op::GroupNonUniformShuffleXor => Binary::Xor,
                    Op::GroupNonUniformShuffleUp => Binary::Subtract,
                    _ => Binary::Add,
                };
                (Operation::WaveReadLaneAt, self.binary(step, own, distance))
            }
        };
        Some(values.into_iter().map(|value| self.across_lanes(operation, value, &[argument])).collect())
    }

    fn own_lane(&mut self) -> Value {
        self.apply(Operation::WaveGetLaneIndex, &[])
    }

    /// A boolean travels as an integer.
    fn across_lanes(&mut self, operation: Operation, value: Value, arguments: &[Value]) -> Value {
        let stored = self.adapt(value, value.ty().stored(), false);
        let result = self.apply(operation, &[&[stored], arguments].concat());
        self.adapt(result, value.ty(), false)
    }

    fn mask(&mut self, operation: Operation, value: Value) -> Values {
        let whole = self.apply(operation, &[value]);
        (0..4).map(|index| self.extract(whole, index, Ty::I32)).collect()
    }

    fn partition(&mut self, operands: &[Operand]) -> Values {
        let mut common = Values::from_elem(int(u32::MAX), 4);
        for value in self.operand(operands, 0) {
            let stored = self.adapt(value, value.ty().stored(), false);
            let mask = self.mask(Operation::WaveMatch, stored);
            common.iter_mut().zip(mask).for_each(|(common, word)| *common = self.binary(Binary::And, *common, word));
        }
        common
    }

    fn combine(&mut self, combination: &Combination, operands: &[Operand]) -> Values {
        let (manner, values) = (GroupOperation(self.word(operands, 1)), self.operand(operands, 2));
        let (reduction, code, is_unsigned) = combination.reduction;
        let is_partitioned = manner == GroupOperation::PartitionedExclusiveScanEXT;
        let mask = if is_partitioned { self.operand(operands, 3) } else { Values::new() };
        let combine = |value: Value| match (manner, combination.scan) {
            (GroupOperation::Reduce, _) => self.across_lanes(reduction, value, &[int(code), int(is_unsigned)]),
            (
                GroupOperation::ExclusiveScan
                | GroupOperation::InclusiveScan
                | GroupOperation::PartitionedExclusiveScanEXT,
                Some((binary, multiple)),
            ) => {
                let before = if reduction == Operation::WaveActiveOp && !is_partitioned {
                    self.across_lanes(Operation::WavePrefixOp, value, &[int(code), int(0)])
                } else {
                    let [x, y, z, w] = std::array::from_fn(|index| mask.get(index).copied().unwrap_or(int(u32::MAX)));
                    self.across_lanes(Operation::WaveMultiPrefixOp, value, &[x, y, z, w, int(multiple), int(0)])
                };
                if manner == GroupOperation::InclusiveScan { self.binary(binary, before, value) } else { before }
            }
            _ => self.unsupported(&format!("{manner:?} with Op{:?}", combination.ops[0])),
        };
        values.into_iter().map(combine).collect()
    }

    /// The bits of `mask` that stand for the lanes below `limit`.
    fn below(&mut self, mask: &[Value], limit: Value) -> Values {
        let word = |(index, &word): (u32, &Value)| {
            let left = self.subtract(limit, int(32 * index));
            let left = self.apply(Operation::IMax, &[left, int(0)]);
            let count = self.apply(Operation::IMin, &[left, int(32)]);
            self.extract_bits(Binary::ShiftRight, word, int(0), count)
        };
        (0..).zip(mask).map(word).collect()
    }

    fn count_lanes(&mut self, operands: &[Operand]) -> Value {
        let (manner, mask) = (GroupOperation(self.word(operands, 1)), self.operand(operands, 2));
        // A ballot that this block has taken had the same lanes active, unless one has been discarded since.
        let (code, ballot) = (&self.builder.code, self.made_by(mask[0], Action::Extract(0)).map(|whole| whole[0]));
        let is_whole = (0..4).all(|index| {
            self.made_by(lane(&mask, index), Action::Extract(index as u8)).map(|whole| whole[0]) == ballot
        });
        let mut recent = code.blocks[self.builder.block()]
            .iter()
            .rev()
            .take_while(|&&step| code.steps[step].action != Action::Call(Operation::Discard, Ty::Void));
        let ballot = ballot.filter(|ballot| is_whole && recent.any(|&step| Some(step) == ballot.step()));
        let vote = ballot
            .and_then(|ballot| self.made_by(ballot, Action::Call(Operation::WaveActiveBallot, Ty::Void)))
            .map(|vote| vote[0]);
        let limit = match (manner, vote) {
            (GroupOperation::Reduce, Some(vote)) => return self.apply(Operation::WaveAllBitCount, &[vote]),
            (GroupOperation::ExclusiveScan, Some(vote)) => return self.apply(Operation::WavePrefixBitCount, &[vote]),
            (GroupOperation::Reduce, _) => self.apply(Operation::WaveGetLaneCount, &[]),
            _ => {
                let own = self.own_lane();
                self.add(own, int((manner == GroupOperation::InclusiveScan).into()))
            }
        };
        let counts: Values =
            self.below(&mask, limit).into_iter().map(|word| self.apply(Operation::Countbits, &[word])).collect();
        self.reduce(Binary::Add, &counts)
    }

    fn find_lane(&mut self, op: Op, mask: &[Value]) -> Value {
        let size = self.apply(Operation::WaveGetLaneCount, &[]);
        let mut words: Vec<_> = (0..).zip(self.below(mask, size)).collect();
        if op == Op::GroupNonUniformBallotFindLSB {
            words.reverse();
        }
        words.into_iter().fold(int(u32::MAX), |found, (index, word)| {
            let position = if op == Op::GroupNonUniformBallotFindLSB {
                let bit = self.apply(Operation::FirstbitLo, &[word]);
                self.add(bit, int(32 * index))
            } else {
                let from_top = self.apply(Operation::FirstbitHi, &[word]);
                self.subtract(int(32 * index + 31), from_top)
            };
            let has_any = self.test(Test::Unequal, word, int(0));
            self.select(has_any, position, found)
        })
    }
}
