//! GL_EXT_spirv_intrinsics: instructions, types, decorations and modes that the source spells out.

use chiaro_base::{Span, Symbol};
use chiaro_hir::{
    Annotation, ConstantKind, ExpressionId, ExpressionKind, FunctionId, Mode, OpaqueType, Opcode, Operand, Recipe,
    Requirement, Step, TypeId, VariableId,
};
use chiaro_spirv::{Decoration, ExecutionMode, Op, StorageClass};
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::code::Code;
use crate::keyword::Intrinsic;
use crate::overload::Parameter;
use crate::qualifier::{Markers, Qualification, StorageQualifier};

/// What stands between the brackets of any of the extension's keywords.
#[derive(Default)]
pub(crate) struct IntrinsicArguments {
    pub requirements: Vec<Requirement>,
    pub set: Option<Symbol>,
    pub id: Option<u32>,
    pub values: Vec<IntrinsicValue>,
}

#[derive(Clone, Copy)]
pub(crate) enum IntrinsicValue {
    Plain(ExpressionId),
    /// After `spirv_id`.
    Id(ExpressionId),
    Type(TypeId),
}

/// What a call of a `spirv_instruction` function becomes.
#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    opcode: Opcode,
    requirements: Vec<Requirement>,
    /// For each parameter, whether it is `spirv_literal`.
    literals: Vec<bool>,
}

impl Instruction {
    pub fn with_parameters(self, parameters: &[(VariableId, Markers)]) -> Self {
        Self { literals: parameters.iter().map(|(_, markers)| markers.contains(Markers::LITERAL)).collect(), ..self }
    }
}

impl Checker<'_> {
    pub fn intrinsic_number(&mut self, value: ExpressionId) -> Option<u32> {
        let number = self.module.integer_of(value).and_then(|number| u32::try_from(number).ok());
        if number.is_none() && !self.is_error(value) {
            self.error(Code::NotConstant, self.span_of(value), "this must be a constant integer that is not negative");
        }
        number
    }

    pub fn add_intrinsic(
        &mut self,
        qualification: &mut Qualification,
        intrinsic: Intrinsic,
        arguments: IntrinsicArguments,
        span: Span,
    ) {
        if intrinsic == Intrinsic::Instruction {
            qualification.instruction = self.intrinsic_opcode(&arguments, span).map(|opcode| Instruction {
                opcode,
                requirements: arguments.requirements,
                literals: Vec::new(),
            });
            return;
        }
        let [IntrinsicValue::Plain(first), ref rest @ ..] = arguments.values[..] else {
            self.error(Code::Syntax, span, "expected the number of a SPIR-V enumerant");
            return;
        };
        let Some(number) = self.intrinsic_number(first) else { return };
        self.module.requirements.extend(arguments.requirements);
        match intrinsic {
            Intrinsic::ExecutionMode(op) => {
                let operands = self.intrinsic_operands(rest, op == Op::ExecutionModeId);
                self.stage_layout.further_modes.push(Mode { mode: ExecutionMode(number), operands });
            }
            Intrinsic::Decorate(op) => {
                let operands = self.intrinsic_operands(rest, op == Op::DecorateId);
                qualification.annotations.push(Annotation { decoration: Decoration(number), operands });
            }
            _ => self.add_storage(qualification, StorageQualifier::Class(StorageClass(number)), span),
        }
    }

    fn intrinsic_opcode(&mut self, arguments: &IntrinsicArguments, span: Span) -> Option<Opcode> {
        let opcode = arguments.id.and_then(|number| match arguments.set.filter(|&set| set != Symbol::EMPTY) {
            Some(set) => Some(Opcode::Extended { set, number }),
            None => Some(Opcode::Core(Op(number.try_into().ok()?))),
        });
        if opcode.is_none() {
            self.error(Code::Syntax, span, "expected `id = OPCODE`");
        }
        opcode
    }

    fn intrinsic_operands(&mut self, values: &[IntrinsicValue], as_ids: bool) -> Vec<Operand> {
        let mut operands = Vec::new();
        for &value in values {
            match value {
                IntrinsicValue::Type(ty) => operands.push(Operand::Type(ty)),
                IntrinsicValue::Plain(value) if !as_ids => operands.extend(self.literal_operands(value)),
                IntrinsicValue::Plain(value) | IntrinsicValue::Id(value) => match self.module[value].kind {
                    ExpressionKind::Constant(constant) => operands.push(Operand::Constant(constant)),
                    ExpressionKind::Variable(variable) => operands.push(Operand::Variable(variable)),
                    ExpressionKind::Error => {}
                    _ => _ = self.error(Code::NotConstant, self.span_of(value), "this must be a constant expression"),
                },
            }
        }
        operands
    }

    fn literal_operands(&mut self, value: ExpressionId) -> SmallVec<[Operand; 2]> {
        let constant = self.module.constant_of(value).map(|constant| self.module.constants[constant].kind);
        match (self.module[value].kind, constant, self.type_of(value).as_scalar()) {
            (ExpressionKind::String(text), ..) => [Operand::String(text)].into_iter().collect(),
            (_, Some(ConstantKind::Scalar(bits)), Some(scalar)) => {
                (0..scalar.bits().div_ceil(32)).map(|word| Operand::Literal((bits >> (32 * word)) as u32)).collect()
            }
            (ExpressionKind::Error, ..) => SmallVec::new(),
            _ => {
                self.error(Code::NotConstant, self.span_of(value), "a SPIR-V literal must be a constant scalar");
                SmallVec::new()
            }
        }
    }

    pub fn intrinsic_type(&mut self, arguments: IntrinsicArguments, span: Span) -> TypeId {
        let op = match self.intrinsic_opcode(&arguments, span) {
            Some(Opcode::Core(op)) => op,
            Some(_) => {
                self.error(Code::Unsupported, span, "a `spirv_type` from an extended instruction set is not supported");
                return TypeId::ERROR;
            }
            None => return TypeId::ERROR,
        };
        let (name, operands) =
            (self.session.symbols.intern("spirv_type"), self.intrinsic_operands(&arguments.values, false));
        self.module.types.add_opaque(OpaqueType {
            name,
            op,
            operands,
            requirements: arguments.requirements,
            is_handle: false,
        })
    }

    pub fn call_instruction(&mut self, function: FunctionId, values: &[ExpressionId], span: Span) -> ExpressionId {
        let Some(Instruction { opcode, requirements, literals }) = self.functions.instruction(function).cloned() else {
            return self.poison(span);
        };
        let parameters = SmallVec::<[Parameter; 8]>::from(self.functions.parameters(function));
        let arguments = self.pass_arguments(&parameters, values);
        let mut operands = Vec::new();
        for (index, is_literal) in literals.into_iter().enumerate() {
            let value = self.module.arguments[arguments][index].value;
            if is_literal {
                operands.extend(self.literal_operands(value))
            } else {
                operands.push(Operand::Argument(index as u32))
            }
        }
        let module = &mut *self.module;
        let (name, ty, precision) =
            (module[function].name, module[function].result, module[function].result_qualifiers.precision);
        let steps = module.steps.push([Step { opcode, ty, operands: module.operands.push(operands) }]);
        let recipe =
            module.recipes.push(Recipe { name, steps, requirements: module.requirement_lists.push(requirements) });
        self.push_unfolded(ExpressionKind::Builtin { recipe, arguments }, ty, precision, span)
    }
}
