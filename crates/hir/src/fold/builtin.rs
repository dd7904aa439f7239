//! Built-in functions of constants, folded by running their recipes.

use chiaro_base::List;
use chiaro_eval::{Value, evaluate, evaluate_glsl};
use chiaro_spirv::Op;
use smallvec::SmallVec;

use crate::{Argument, ConstantId, Module, Opcode, Operand, Passing, RecipeId, Scalar};

type Values = SmallVec<[Value; 4]>;

impl Module {
    pub(super) fn fold_builtin(&mut self, recipe: RecipeId, arguments: List<Argument>) -> Option<ConstantId> {
        let arguments = &self.arguments[arguments];
        let is_constant =
            |argument: &Argument| argument.passing == Passing::In && self.constant_of(argument.value).is_some();
        if !arguments.iter().all(is_constant) {
            return None;
        }
        let mut results = Values::new();
        for step in &self.steps[self[recipe].steps] {
            let operands = self.operands[step.operands].iter().map(|operand| match *operand {
                Operand::Argument(index) => self.value_of(self.constant_of(arguments.get(index as usize)?.value)?),
                Operand::Step(index) => results.get(index as usize).copied(),
                Operand::Constant(constant) => self.value_of(constant),
                Operand::Literal(number) => Some(Value::scalar(Scalar::U32, number.into())),
                _ => None,
            });
            let (ty, operands) = (step.ty.as_numeric()?, operands.collect::<Option<Values>>()?);
            results.push(match step.opcode {
                Opcode::Core(op) if is_derivative(op) => Value::new(ty, []),
                Opcode::Core(op) => evaluate(op, ty, &operands)?,
                Opcode::Glsl(op) => evaluate_glsl(op, ty, &operands)?,
                Opcode::Extended { .. } => return None,
            });
        }
        Some(self.intern_value(results.last()?))
    }
}

/// GLSL 4.60 §4.3.3: these are zero for a constant argument.
fn is_derivative(op: Op) -> bool {
    (Op::DPdx..=Op::FwidthCoarse).contains(&op)
}
