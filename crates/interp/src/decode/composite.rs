//! Instructions that only move scalars about.

use chiaro_spirv::Op;

use super::Decoder;
use crate::FaultKind;
use crate::machine::Machine;
use crate::registers::Register;
use crate::report::Result;

impl Machine<'_> {
    fn component(&mut self, vector: Register, index: Register, lane: usize) -> u32 {
        let (index, count) = (self.signed(index, 0, lane), vector.count);
        u32::try_from(index).ok().filter(|&index| index < count).unwrap_or_else(|| {
            let message = |_: &Self| format!("index {index} is out of bounds: the vector has {count} components");
            self.fault(FaultKind::OutOfBounds, lane, message);
            u32::MAX
        })
    }
}

impl Decoder<'_> {
    /// `false` if `op` is not such an instruction.
    pub(super) fn composite(&mut self, op: Op) -> Result<bool> {
        match op {
            Op::Undef => drop(self.result()?),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                self.layouts.extend(self.layouts.get(&self.id(0)?).map(|&layout| (self.current, layout)));
                self.moved(0).and_then(|source| self.alias(source))?;
            }
            Op::CompositeExtract => {
                let (whole, part) = (self.moved(0)?, self.part(0)?);
                self.alias(whole.part(part.start, part.len() as u32))?;
            }
            Op::CompositeInsert => {
                let (new, whole, part) = (self.moved(0)?, self.moved(1)?, self.part(1)?);
                self.gather(vec![whole.part(0, part.start), new, whole.part(part.end, u32::MAX)])?;
            }
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => {
                let count = self.module.operands(self.current).len();
                let mut parts: Vec<_> = (0..count).map(|index| self.moved(index)).collect::<Result<_>>()?;
                // One part may stand for all.
                if let [only] = parts[..] {
                    parts.resize((self.result()?.count / only.count.max(1)) as usize, only);
                }
                self.gather(parts)?;
            }
            Op::VectorShuffle => {
                let (first, second) = (self.moved(0)?, self.moved(1)?);
                let part = |index: u32| match index.checked_sub(first.count) {
                    Some(index) if index < second.count => second.part(index, 1),
                    Some(_) => first.part(0, 1),
                    None => first.part(index, 1),
                };
                let indices = self.module.operands(self.current).iter().filter_map(|operand| operand.as_literal());
                self.gather(indices.map(part).collect())?;
            }
            Op::Select => {
                let operands = [self.operand(0)?, self.moved(1)?, self.moved(2)?];
                self.map(operands, |[condition, accept, reject]| if condition != 0 { accept } else { reject })?;
            }
            Op::VectorExtractDynamic => {
                let (vector, index, result) = (self.moved(0)?, self.operand(1)?, self.result()?);
                self.emit_each(move |machine, lane| {
                    let component = machine.component(vector, index, lane);
                    machine.set(result, 0, lane, machine.get(vector, component, lane));
                })?;
            }
            Op::VectorInsertDynamic => {
                let (vector, new, index, result) = (self.moved(0)?, self.moved(1)?, self.operand(2)?, self.result()?);
                self.copy(result, vector)?;
                self.emit_each(move |machine, lane| {
                    let component = machine.component(vector, index, lane);
                    machine.set(result, component, lane, machine.get(new, 0, lane));
                })?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The slots of the operand at `position` that the literals after it lead to.
    fn part(&self, position: usize) -> Result<std::ops::Range<u32>> {
        let path = &self.module.operands(self.current)[position + 1..];
        self.module[self.id(position)?].ty.and_then(|ty| self.shader.slots_at(ty, path)).ok_or_else(|| self.malformed())
    }

    /// The result is `parts`, one after another.
    pub(super) fn gather(&mut self, mut parts: Vec<Register>) -> Result {
        parts.retain(|part| part.count > 0);
        parts.dedup_by(|next, run| {
            let follows = next.slot == run.slot + run.count;
            run.count += if follows { next.count } else { 0 };
            follows
        });
        if let [only] = parts[..] {
            return self.alias(only);
        }
        let result = self.result()?;
        self.ensure(parts.iter().map(|part| u64::from(part.count)).sum::<u64>() == result.count.into())?;
        self.emit(move |machine| {
            let mut slot = result.slot;
            for &part in &parts {
                machine.subgroup.registers.copy(Register { slot, ..part }, part);
                slot += part.count;
            }
        })
    }
}
