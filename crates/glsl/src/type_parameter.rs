//! The types that take parameters in angle brackets.

use chiaro_base::Span;
use chiaro_hir::{
    ArrayLength, ConstantId, CooperativeMatrix, ExpressionId, Features, LongVector, OpaqueType, Operand, Scalar, Type,
    TypeId,
};
use chiaro_spirv::Op;

use crate::availability::extension;
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;

const MOST_TENSOR_DIMENSIONS: i128 = 5;
/// As many as one instruction can list.
const MOST_COMPONENTS: i128 = 65_532;

impl Checker<'_> {
    /// `coopmat<component, scope, rows, columns, use>`
    pub fn cooperative_matrix(&mut self, component: TypeId, parameters: &[ExpressionId], span: Span) -> TypeId {
        let constants: Option<Vec<_>> =
            parameters.iter().map(|&value| self.type_parameter(value, Scalar::U32)).collect();
        let Some(constants) = constants.filter(|_| component != TypeId::ERROR) else { return TypeId::ERROR };
        let (Some(component), &[scope, rows, columns, usage]) =
            (component.as_scalar().filter(|&it| it != Scalar::Bool), &constants[..])
        else {
            self.error(
                Code::TypeMismatch,
                span,
                "`coopmat` takes a numeric scalar type, a scope, rows, columns and a use",
            );
            return TypeId::ERROR;
        };
        if self.module.constants.as_integer(usage).is_some_and(|usage| usage > 2) {
            self.error(
                Code::TypeMismatch,
                span,
                "a cooperative matrix's use is `gl_MatrixUseA`, `gl_MatrixUseB` or `gl_MatrixUseAccumulator`",
            );
        }
        self.module.features |= Features::VULKAN_MEMORY_MODEL | Features::STORAGE_BUFFER_CLASS;
        self.module.types.intern(Type::CooperativeMatrix(CooperativeMatrix { component, scope, rows, columns, usage }))
    }

    /// `tensorLayoutNV<dimensions, clamp mode>` or `tensorViewNV<dimensions, has dimensions, permutation…>`, in which
    /// all but the first may be left out.
    pub fn tensor_type(&mut self, op: Op, parameters: &[ExpressionId], span: Span) -> TypeId {
        let is_view = op == Op::TypeTensorViewNV;
        let scalar = |index| if is_view && index == 1 { Scalar::Bool } else { Scalar::U32 };
        let constants: Option<Vec<_>> =
            parameters.iter().enumerate().map(|(index, &value)| self.type_parameter(value, scalar(index))).collect();
        let Some(mut constants) = constants else { return TypeId::ERROR };
        let dimensions = constants.first().and_then(|&first| self.module.constants.as_integer(first));
        let count = dimensions
            .filter(|it| (1..=MOST_TENSOR_DIMENSIONS).contains(it))
            .map(|it| 2 + if is_view { it as usize } else { 0 });
        let Some(count) = count.filter(|&count| constants.len() <= count) else {
            self.error(
                Code::TypeMismatch,
                span,
                format!("a tensor has 1 to {MOST_TENSOR_DIMENSIONS} dimensions, and parameters to match"),
            );
            return TypeId::ERROR;
        };
        constants.extend(
            (constants.len()..count)
                .map(|index| self.module.constants.scalar(scalar(index), index.saturating_sub(2) as u64)),
        );
        self.opaque_type(op, &constants)
    }

    /// `vector<component, length>` (GL_EXT_long_vector) or `coopvecNV<component, length>`.
    pub fn long_vector(
        &mut self,
        component: TypeId,
        parameters: &[ExpressionId],
        cooperative: bool,
        span: Span,
    ) -> TypeId {
        let Some((component, length)) = self.component_and_count(component, parameters, "a vector", span) else {
            return TypeId::ERROR;
        };
        if cooperative {
            self.module.features |= Features::VULKAN_MEMORY_MODEL | Features::STORAGE_BUFFER_CLASS;
        }
        let length = match self.module.constants.as_integer(length) {
            _ if cooperative && component == Scalar::Bool => {
                self.error(Code::TypeMismatch, span, "a cooperative vector cannot hold booleans");
                return TypeId::ERROR;
            }
            Some(size @ 2..=4) if !cooperative => return TypeId::vector(component, size as u8),
            Some(length) => ArrayLength::Fixed(length as u32),
            None => ArrayLength::Specialized(length),
        };
        self.module.types.intern(Type::LongVector(LongVector { component, length, cooperative }))
    }

    /// `tensorARM<component, rank>`
    pub fn tensor_resource(&mut self, component: TypeId, parameters: &[ExpressionId], span: Span) -> TypeId {
        let Some((scalar, rank)) = self.component_and_count(component, parameters, "a tensor", span) else {
            return TypeId::ERROR;
        };
        let Some(count) = self.module.constants.as_integer(rank) else {
            self.error(Code::NotConstant, span, "a tensor's rank cannot be a specialisation constant");
            return TypeId::ERROR;
        };
        let needed = match scalar {
            Scalar::BF16 => ARM_tensors_bfloat16,
            Scalar::E4M3 => ARM_tensors_float_e4m3,
            Scalar::E5M2 => ARM_tensors_float_e5m2,
            _ => ARM_tensors,
        };
        let name = format!("tensorARM<{}, {count}>", self.type_name(component));
        self.require(&extension(&[needed]), span, format_args!("`{name}`"));
        self.module.types.add_opaque(OpaqueType {
            name: self.session.symbols.intern(&name),
            op: Op::TypeTensorARM,
            operands: vec![Operand::Type(component), Operand::Constant(rank)],
            requirements: Vec::new(),
            is_handle: true,
        })
    }

    fn component_and_count(
        &mut self,
        component: TypeId,
        parameters: &[ExpressionId],
        what: &str,
        span: Span,
    ) -> Option<(Scalar, ConstantId)> {
        match (component.as_scalar(), parameters) {
            (Some(scalar), &[count])
                if self.module.integer_of(count).is_none_or(|it| (1..=MOST_COMPONENTS).contains(&it)) =>
            {
                return Some((scalar, self.type_parameter(count, Scalar::U32)?));
            }
            _ if component == TypeId::ERROR => {}
            _ => {
                let message = format!("{what} takes a scalar type, and a number from 1 to {MOST_COMPONENTS}");
                self.error(Code::TypeMismatch, span, message);
            }
        }
        None
    }

    fn type_parameter(&mut self, value: ExpressionId, scalar: Scalar) -> Option<ConstantId> {
        let converted =
            self.type_of(value).as_scalar().filter(|it| !it.is_float()).map(|_| self.convert(value, scalar));
        let constant = converted.and_then(|converted| self.module.constant_of(converted));
        if constant.is_none() && !self.is_error(value) {
            self.error(
                Code::NotConstant,
                self.span_of(value),
                "a type's parameter must be a constant integer expression",
            );
        }
        constant
    }
}
