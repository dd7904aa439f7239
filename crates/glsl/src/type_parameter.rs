//! The types that take parameters in angle brackets (GL_KHR_cooperative_matrix, GL_NV_cooperative_matrix2).

use chiaro_base::Span;
use chiaro_hir::{ConstantId, CooperativeMatrix, ExpressionId, Features, Scalar, Type, TypeId};
use chiaro_spirv::Op;

use crate::checker::Checker;
use crate::code::Code;

const MOST_TENSOR_DIMENSIONS: i128 = 5;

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
