//! Constants and specialisation constants, as the bits of their slots.

use chiaro_eval::{Scalar, Value, evaluate};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::Op;

use crate::report::Result;
use crate::{Error, Shader};

/// Of all constants together.
const MOST_SCALARS: usize = 16 << 20;

pub(crate) fn is_constant(op: Op) -> bool {
    op == Op::Undef
        || op
            .entry()
            .is_some_and(|entry| ["OpConstant", "OpSpecConstant"].iter().any(|start| entry.name().starts_with(start)))
}

impl Shader<'_> {
    pub(crate) fn constant(&self, id: Id) -> Result<&[u64]> {
        match self.constants.get(&id) {
            Some(constant) => constant.as_deref().map_err(Error::clone),
            None => Err(Error::new(format_args!("{:?} stands where a constant belongs", self.module[id].op))),
        }
    }

    /// The value of an integer constant. It saturates.
    pub fn word(&self, id: Id) -> Result<u32> {
        let &[bits] = self.constant(id)? else { return Err(self.malformed(id)) };
        Ok(u32::try_from(bits).unwrap_or(u32::MAX))
    }

    /// Works out a constant whose operands are known, after `earlier` scalars of others. An undefined value is zero.
    pub(crate) fn declare_constant(&self, id: Id, earlier: usize) -> Result<Vec<u64>> {
        let (module, ty) = (self.module, self.type_of(id)?);
        let slots = ty.slots as usize;
        if earlier + slots > MOST_SCALARS {
            return Err(Error::new(format_args!("the constants are past the limit of {MOST_SCALARS} scalars")));
        }
        let bits = match module[id].op {
            Op::ConstantTrue | Op::SpecConstantTrue => vec![1],
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull | Op::Undef => vec![0; slots],
            Op::Constant | Op::SpecConstant => {
                let word = |index| u64::from(module.literal_at(id, index).unwrap_or(0));
                vec![ty.scalar.truncate(word(1) << 32 | word(0))]
            }
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                // One part may stand for all.
                let parts: Vec<_> = module.uses(id).map(|part| self.constant(part)).collect::<Result<_>>()?;
                parts.into_iter().flatten().copied().cycle().take(slots).collect()
            }
            Op::SpecConstantOp => self.operation(id)?,
            op => return Err(Error::unsupported(module, id, format_args!("{op:?}"))),
        };
        if bits.len() == slots { Ok(bits) } else { Err(self.malformed(id)) }
    }

    fn operation(&self, id: Id) -> Result<Vec<u64>> {
        let (module, malformed) = (self.module, || self.malformed(id));
        let Some((&Operand::Literal(number), operands)) = module.operands(id).split_first() else {
            return Err(malformed());
        };
        let part = |whole: Id, path| {
            let slots = module[whole].ty.and_then(|ty| self.slots_at(ty, path)).ok_or_else(malformed)?;
            Ok(slots.start as usize..slots.end as usize)
        };
        match (Op(number as u16), operands) {
            (Op::CompositeExtract, &[Operand::Id(whole), ref path @ ..]) => {
                Ok(self.constant(whole)?[part(whole, path)?].to_vec())
            }
            (Op::CompositeInsert, &[Operand::Id(new), Operand::Id(whole), ref path @ ..]) => {
                let mut bits = self.constant(whole)?.to_vec();
                bits.splice(part(whole, path)?, self.constant(new)?.iter().copied());
                Ok(bits)
            }
            (Op::Select, &[Operand::Id(condition), Operand::Id(accept), Operand::Id(reject)])
                if self.constant(condition)?.len() == 1 =>
            {
                Ok(self.constant(if self.word(condition)? != 0 { accept } else { reject })?.to_vec())
            }
            (Op::CooperativeMatrixLengthKHR, &[Operand::Id(ty)]) => Ok(vec![self.ty(ty)?.slots.into()]),
            (op, _) => {
                let value = |operand: &Operand| match *operand {
                    Operand::Literal(word) => Ok(Value::scalar(Scalar::U32, word.into())),
                    Operand::Id(id) => {
                        let ty = self.type_of(id)?.numeric.ok_or_else(malformed)?;
                        Ok(Value::new(ty, self.constant(id)?.iter().copied()))
                    }
                };
                let values: Vec<_> = operands.iter().map(value).collect::<Result<_>>()?;
                let result = self.type_of(id)?.numeric.and_then(|ty| evaluate(op, ty, &values));
                let unsupported = || Error::unsupported(module, id, format_args!("{op:?} in a constant"));
                Ok(result.ok_or_else(unsupported)?.components().to_vec())
            }
        }
    }
}
