//! The typing rules of the common instructions.

use chiaro_spirv::Op;

use crate::{Function, Id, Module, Operand};

/// Whether the types of `id` and its operands fit together. `None` if they are not even of the right kinds.
pub(super) fn agree(module: &Module, id: Id, function: Option<&Function>) -> Option<bool> {
    let rules = Rules { module, id };
    let (result, operand) = (module[id].ty, |index| rules.operand(index));
    let pointee = |index| Some(module.as_pointer(operand(index)?)?.1);
    let all_are = |ty: Option<Id>| rules.operands(0).all(|operand| operand == ty);
    Some(match module[id].op {
        Op::Variable => {
            let (class, pointee) = module.as_pointer(result?)?;
            let is_local = class == chiaro_spirv::StorageClass::Function;
            module.literal_at(id, 0)? == class.0 && is_local == function.is_some() && all_are(Some(pointee))
        }
        Op::Load | Op::Store if module[operand(0)?].op == Op::TypeUntypedPointerKHR => true,
        Op::Load => pointee(0)? == result?,
        Op::Store => pointee(0)? == operand(1)?,
        Op::AccessChain | Op::InBoundsAccessChain => {
            let (class, base) = module.as_pointer(operand(0)?)?;
            let step = |ty, index: Id| {
                module
                    .part_type(ty, module.as_word(index))
                    .filter(|_| module[index].ty.is_some_and(|ty| module[ty].op == Op::TypeInt))
            };
            module.as_pointer(result?)? == (class, module.uses(id).skip(1).try_fold(base, step)?)
        }
        Op::CompositeExtract => rules.part(operand(0)?, 1)? == result?,
        Op::CompositeInsert => operand(1)? == result? && rules.part(result?, 2)? == operand(0)?,
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => rules.fills(result?)?,
        Op::VectorShuffle => {
            let (component, count) = rules.numeric(result?)?;
            let ((first, first_count), (second, second_count)) =
                (rules.numeric(operand(0)?)?, rules.numeric(operand(1)?)?);
            let chosen = || module.operands(id)[2..].iter().filter_map(|operand| operand.as_literal());
            let exists = |index| index < first_count + second_count || index == u32::MAX;
            [first, second] == [component; 2] && chosen().count() == count as usize && chosen().all(exists)
        }
        Op::CopyObject => all_are(result),
        Op::Phi => rules.operands(0).step_by(2).all(|ty| ty == result),
        Op::Select => rules.is_made_of(operand(0)?, Op::TypeBool) && rules.operands(1).all(|ty| ty == result),
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
            rules.is_made_of(result?, Op::TypeFloat) && all_are(result)
        }
        Op::LogicalEqual | Op::LogicalNotEqual | Op::LogicalOr | Op::LogicalAnd | Op::LogicalNot => {
            rules.is_made_of(result?, Op::TypeBool) && all_are(result)
        }
        Op::SNegate
        | Op::IAdd
        | Op::ISub
        | Op::IMul
        | Op::UDiv
        | Op::SDiv
        | Op::UMod
        | Op::SRem
        | Op::SMod
        | Op::BitwiseOr
        | Op::BitwiseXor
        | Op::BitwiseAnd
        | Op::Not => {
            let bits = |ty: Option<Id>| module.literal_at(module.innermost_type(ty?), 0);
            rules.maps(Op::TypeInt, Op::TypeInt)? && rules.operands(0).all(|ty| bits(ty) == bits(result))
        }
        Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical | Op::UConvert | Op::SConvert => {
            rules.maps(Op::TypeInt, Op::TypeInt)?
        }
        Op::ConvertFToU | Op::ConvertFToS => rules.maps(Op::TypeFloat, Op::TypeInt)?,
        Op::ConvertSToF | Op::ConvertUToF => rules.maps(Op::TypeInt, Op::TypeFloat)?,
        Op::FConvert => rules.maps(Op::TypeFloat, Op::TypeFloat)?,
        op if (Op::IEqual..=Op::SLessThanEqual).contains(&op) => rules.maps(Op::TypeInt, Op::TypeBool)?,
        op if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => {
            rules.maps(Op::TypeFloat, Op::TypeBool)? && all_are(operand(0))
        }
        Op::VectorTimesScalar | Op::MatrixTimesScalar => {
            operand(0)? == result? && operand(1)? == module.innermost_type(result?)
        }
        Op::Function => {
            let parameters = function?.parameters.iter().map(|&parameter| module[parameter].ty);
            module.uses(module.id_at(id, 1)?).map(Some).eq([result].into_iter().chain(parameters))
        }
        Op::FunctionCall => {
            let callee = module.id_at(id, 0).filter(|&callee| module[callee].op == Op::Function)?;
            module.uses(module.id_at(callee, 1)?).map(Some).eq([result].into_iter().chain(rules.operands(1)))
        }
        Op::Return => module[module[function?.id].ty?].op == Op::TypeVoid,
        Op::ReturnValue => module[function?.id].ty? == operand(0)?,
        Op::BranchConditional => module[operand(0)?].op == Op::TypeBool,
        Op::Switch => module[operand(0)?].op == Op::TypeInt,
        _ => true,
    })
}

struct Rules<'a> {
    module: &'a Module,
    id: Id,
}

impl Rules<'_> {
    fn operand(&self, index: usize) -> Option<Id> {
        self.module[self.module.id_at(self.id, index)?].ty
    }

    /// The types of the operands that are ids, without the first `skipped`.
    fn operands(&self, skipped: usize) -> impl Iterator<Item = Option<Id>> {
        self.module.uses(self.id).skip(skipped).map(|operand| self.module[operand].ty)
    }

    /// The scalar type and the number of components. Types whose size is not a literal count as one.
    fn numeric(&self, ty: Id) -> Option<(Id, u32)> {
        match self.module[ty].op {
            Op::TypeVector => Some((self.module.id_at(ty, 0)?, self.module.literal_at(ty, 1)?)),
            Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => None,
            _ => Some((self.module.innermost_type(ty), 1)),
        }
    }

    fn is_made_of(&self, ty: Id, scalar: Op) -> bool {
        self.numeric(ty).is_some_and(|(component, _)| self.module[component].op == scalar)
    }

    /// Whether the instruction works component by component, from one kind of scalar to another.
    fn maps(&self, from: Op, to: Op) -> Option<bool> {
        let result = self.module[self.id].ty?;
        let count = |ty| self.numeric(ty).map(|(_, count)| count);
        let fits = |ty: Id| self.is_made_of(ty, from) && count(ty) == count(result);
        Some(self.is_made_of(result, to) && self.operands(0).all(|ty| ty.is_some_and(fits)))
    }

    /// The part of `ty` that the literals from the operand `first` on lead to.
    fn part(&self, ty: Id, first: usize) -> Option<Id> {
        let step = |ty, index: &Operand| {
            let index = index.as_literal().filter(|&index| self.length(ty).is_none_or(|length| index < length))?;
            self.module.part_type(ty, Some(index))
        };
        self.module.operands(self.id)[first..].iter().try_fold(ty, step)
    }

    /// The number of parts of a composite type, if it is fixed.
    fn length(&self, ty: Id) -> Option<u32> {
        match self.module[ty].op {
            Op::TypeVector | Op::TypeMatrix => self.module.literal_at(ty, 1),
            Op::TypeArray => self.module.as_word(self.module.id_at(ty, 1)?),
            Op::TypeStruct => Some(self.module[ty].operands.len() as u32),
            _ => None,
        }
    }

    /// Whether the operands make up a value of type `ty`.
    fn fills(&self, ty: Id) -> Option<bool> {
        let mut count = 0;
        for operand in self.operands(0) {
            let is_vector = matches!(self.module[ty].op, Op::TypeVector | Op::TypeVectorIdEXT);
            let (part, parts) = if is_vector { self.numeric(operand?)? } else { (operand?, 1) };
            (self.module.part_type(ty, Some(count))? == part).then_some(())?;
            count += parts;
        }
        Some(self.length(ty).is_none_or(|length| length == count))
    }
}
