//! What a module must satisfy to be printed and written. Bitcode leaves types out where they follow from these rules.

use crate::error::Fault;
use crate::metadata::Field;
use crate::types::Weight;
use crate::{
    Body, ConstantId, ConstantKind, GlobalKind, Instruction, Local, Metadata, Module, Operation, Type, TypeId, Value,
};

impl Module {
    /// Checks all but the bodies of functions.
    pub(crate) fn check_globals(&self) -> Result<(), Fault> {
        self.weigh_constants()?;
        for (_, constant) in self.constants.iter() {
            self.constant_fits(constant.ty, &constant.kind).ok_or("a constant does not fit its type")?;
        }
        for (_, global) in self.globals.iter() {
            if let GlobalKind::Variable { initializer: Some(value), .. } = global.kind
                && self.type_of(value, &[]) != self.types.pointee(global.ty)
            {
                return Err("a variable's initial value does not have its type");
            }
        }
        self.check_metadata().ok_or("metadata refers to something that is missing, or of the wrong kind")
    }

    /// A constant may name a later one, so each is visited after its parts, and a cycle is too deep.
    fn weigh_constants(&self) -> Result<(), Fault> {
        let mut weights = vec![None; self.constants.len()];
        self.constants.ids().try_for_each(|id| self.weigh(id, &mut weights, 0).map(drop))
    }

    fn weigh(&self, id: ConstantId, weights: &mut [Option<Weight>], depth: usize) -> Result<Weight, Fault> {
        if let Some(known) = *weights.get(id.index()).ok_or("a constant is used, but never defined")? {
            return Ok(known);
        }
        if depth > chiaro_base::limits::TYPE_DEPTH {
            return Err("constants are nested deeper than the limit of 255");
        }
        let weigh_part = |part: &Value| match *part {
            Value::Constant(part) => self.weigh(part, weights, depth + 1),
            _ => Ok(Weight::default()),
        };
        let parts = self.constants[id].kind.operands().iter().map(weigh_part).collect::<Result<Vec<_>, _>>()?;
        Ok(*weights[id.index()].insert(Weight::around(parts.into_iter())?))
    }

    fn constant_fits(&self, ty: TypeId, kind: &ConstantKind) -> Option<()> {
        let is_scalar = |ty| matches!(self.types[ty], Type::Integer(_) | Type::Float(_));
        let length = match self.types.resolve(ty) {
            Type::Array { length, .. } | Type::Vector { length, .. } => Some(*length),
            Type::Struct { members, .. } => Some(members.len() as u64),
            _ => None,
        };
        let fits = match kind {
            ConstantKind::Null | ConstantKind::Undefined => true,
            ConstantKind::Bits(_) => is_scalar(ty),
            ConstantKind::Data(parts) => is_scalar(self.types.part(ty, None)?) && length? == parts.len() as u64,
            ConstantKind::Aggregate(parts) => {
                let fits = |(index, &part)| {
                    self.type_of(part, &[]).is_some_and(|it| Some(it) == self.types.part(ty, Some(index)))
                };
                length? == parts.len() as u64 && (0..).zip(parts).all(fits)
            }
            ConstantKind::Expression(operation, operands) => self.operands_fit(operation, operands, &[])?,
        };
        fits.then_some(())
    }

    fn check_metadata(&self) -> Option<()> {
        let all = self.metadata.values();
        for metadata in all {
            match metadata {
                Metadata::Value(Value::Local(_)) | Metadata::Text(_) => {}
                Metadata::Value(value) => _ = self.type_of(*value, &[])?,
                Metadata::Node(node) => {
                    for (field, reference) in node.references() {
                        match all.get(reference.index())? {
                            Metadata::Value(Value::Local(_)) => return None,
                            Metadata::Value(_) | Metadata::Node(_) if field == Field::Text => return None,
                            _ => {}
                        }
                    }
                }
            }
        }
        self.named_metadata.iter().flat_map(|named| &named.1).all(|&id| self.is_node(id)).then_some(())
    }

    fn is_node(&self, id: crate::MetadataId) -> bool {
        matches!(self.metadata.values().get(id.index()), Some(Metadata::Node(_)))
    }

    pub(crate) fn check_instruction(&self, instruction: &Instruction, body: &Body) -> Result<(), Fault> {
        let exists = |&operand: &Value| match operand {
            Value::Block(index) => (index as usize) < body.blocks.len(),
            Value::Metadata(id) => match self.metadata.values().get(id.index()) {
                Some(&Metadata::Value(value)) => self.type_of(value, &body.locals).is_some(),
                other => other.is_some(),
            },
            _ => self.type_of(operand, &body.locals).is_some(),
        };
        if !instruction.operands.iter().all(exists) || !instruction.attachments.iter().all(|&(_, id)| self.is_node(id))
        {
            return Err("an instruction uses something that is never defined");
        }
        if instruction.location.is_some_and(|id| !self.is_node(id) || self.view(Some(id)).kind() != "DILocation") {
            return Err("`!dbg` needs a `DILocation`");
        }
        let fits = self.operands_fit(&instruction.operation, &instruction.operands, &body.locals);
        (fits == Some(true)).then_some(()).ok_or("an instruction's operands do not fit it")
    }

    fn operands_fit(&self, operation: &Operation, operands: &[Value], locals: &[Local]) -> Option<bool> {
        let ty = |index: usize| self.type_of(*operands.get(index)?, locals);
        let pointee = || self.types.pointee(ty(0)?);
        let is_block = |value: &Value| matches!(value, Value::Block(_));
        let typed = |count| operands.len() == count && (0..count).all(|index| ty(index).is_some());
        operation.name(ty(0).is_some_and(|ty| matches!(self.types.scalar(ty), Type::Float(_))))?;
        Some(match operation {
            Operation::Binary { .. } | Operation::Compare { .. } => typed(2) && ty(0) == ty(1),
            Operation::Cast { .. } | Operation::ExtractValue(_) | Operation::Allocate { .. } => typed(1),
            Operation::ElementPointer { .. } => typed(operands.len()) && pointee().is_some(),
            Operation::Select => typed(3) && ty(1) == ty(2),
            Operation::ExtractElement | Operation::InsertValue(_) => typed(2),
            Operation::InsertElement => typed(3) && self.types.part(ty(0)?, None) == ty(1),
            Operation::Shuffle => typed(3) && ty(0) == ty(1),
            Operation::Phi(result) => (0..operands.len())
                .step_by(2)
                .all(|at| ty(at) == Some(*result) && operands.get(at + 1).is_some_and(is_block)),
            Operation::Load(_) => typed(1) && pointee().is_some(),
            Operation::Store(_) => typed(2) && self.types.pointee(ty(1)?) == ty(0),
            Operation::CompareExchange { .. } => typed(3) && pointee() == ty(1) && ty(1) == ty(2),
            Operation::ReadModifyWrite { .. } => typed(2) && pointee() == ty(1),
            Operation::Call { .. } => {
                let (_, parameters, variadic) = self.signature(ty(0)?)?;
                let fits = |at: usize| match (parameters.get(at - 1), operands[at]) {
                    (Some(&wanted), Value::Metadata(_)) => self.types[wanted] == Type::Metadata,
                    (Some(&wanted), _) => ty(at) == Some(wanted),
                    (None, _) => variadic && ty(at).is_some(),
                };
                operands.len() > parameters.len() && (1..operands.len()).all(fits)
            }
            Operation::Return => typed(0) || typed(1),
            Operation::Branch => match operands {
                [target] => is_block(target),
                [_, accept, reject] => self.types[ty(0)?] == Type::Integer(1) && is_block(accept) && is_block(reject),
                _ => false,
            },
            Operation::Switch => {
                let is_case = |at| ty(at) == ty(0) && (at == 0 || self.integer(operands[at]).is_some());
                ty(0).is_some()
                    && (0..operands.len())
                        .step_by(2)
                        .all(|at| is_case(at) && operands.get(at + 1).is_some_and(is_block))
            }
            Operation::Fence(_) | Operation::Unreachable => typed(0),
        })
    }
}
