//! The functions of GL_ARM_tensors.

use chiaro_hir::{ArrayLength, Operand, Passing, Type, TypeId};
use chiaro_spirv::{Op, TensorOperands};

use super::recipe::{Call, Checked, Operands, argument};
use super::{Family, Overload};
use crate::availability::{Availability, extension};
use crate::checker::Checker;
use crate::extension::Extension::ARM_tensors;

pub(super) const AVAILABILITY: Availability = extension(&[ARM_tensors]);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Function {
    Read,
    Write,
    Size,
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "tensorReadARM" => Some(Self::Read),
            "tensorWriteARM" => Some(Self::Write),
            "tensorSizeARM" => Some(Self::Size),
            _ => None,
        }
    }
}

impl Checker<'_> {
    /// The component and the rank of a `tensorARM`.
    fn tensor_in(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        let Type::Opaque(id) = self.module.types.get(ty) else { return None };
        let opaque = self.module.types.opaque(id);
        let (Op::TypeTensorARM, &[Operand::Type(component), Operand::Constant(rank)]) =
            (opaque.op, &opaque.operands[..])
        else {
            return None;
        };
        Some((component, self.module.constants.as_integer(rank)? as u32))
    }

    pub(super) fn tensor_overload(&mut self, function: Function, arguments: &[TypeId]) -> Option<Overload> {
        let (component, rank) = self.tensor_in(*arguments.first()?)?;
        let coordinates = self.module.types.array(TypeId::UINT, ArrayLength::Fixed(rank));
        let returning = |result| Overload::new(Family::Tensor(function), result, &self.language).taking([arguments[0]]);
        if function == Function::Size {
            return Some(returning(TypeId::UINT).taking([TypeId::UINT]));
        }
        let is_run = matches!(self.module.types.as_array(*arguments.get(2)?), Some((element, ArrayLength::Fixed(_))) if element == component);
        let data = Some(arguments[2]).filter(|&data| is_run || data == component)?;
        let passing = if function == Function::Read { Passing::Out } else { Passing::In };
        let optional = [TypeId::UINT, component].into_iter().take(arguments.len() - 3);
        Some(returning(TypeId::VOID).taking([coordinates]).passing(passing, data).taking(optional))
    }
}

impl Call<'_, '_> {
    pub fn tensor(&mut self, function: Function) -> Checked {
        if function == Function::Size {
            let rank = self.checker.tensor_in(self.ty(0)).map_or(0, |(_, rank)| rank);
            let dimension = self.known(1)?;
            self.ensure(dimension < rank.into(), 1, "needs a dimension below the tensor's rank")?;
            self.give(Op::TensorQuerySizeARM, &self.all_arguments());
            return Ok(());
        }
        let writes = function == Function::Write;
        self.access(0, !writes, writes)?;
        let mut operands: Operands = (0..2 + usize::from(writes)).map(argument).collect();
        if self.arguments.len() > 3 {
            let mask = TensorOperands(self.known(3)? as u32);
            let has_fallback = mask.intersects(TensorOperands::OutOfBoundsValueARM);
            self.ensure(mask.0 < 4 && !(writes && has_fallback), 3, "cannot take these tensor operands")?;
            let complaint = "takes a further argument exactly with `gl_TensorOperandsOutOfBoundsValueARM`";
            self.ensure(has_fallback == (self.arguments.len() > 4), 3, complaint)?;
            operands.push(Operand::Literal(mask.0));
            operands.extend(has_fallback.then_some(argument(4)));
        }
        if writes {
            self.give(Op::TensorWriteARM, &operands);
        } else {
            let data = self.core(Op::TensorReadARM, self.ty(2), &operands);
            self.store(2, data);
        }
        Ok(())
    }
}
