//! Implicit conversions (GLSL 4.60 §4.1.10, GL_EXT_shader_explicit_arithmetic_types).

use chiaro_base::Span;
use chiaro_hir::{
    Contents, ExpressionId, ExpressionKind, LongVector, Numeric, Precision, Scalar, ScalarKind, Type, TypeId,
};
use chiaro_spirv::ImageFormat;

use crate::availability::{Availability, desktop, extension};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::language::Language;
use crate::type_name::arithmetic_availability;

/// Any of these brings the conversions between all widths, also to ESSL.
pub(crate) const SIZED_CONVERSIONS: Availability = extension(&[
    EXT_shader_explicit_arithmetic_types,
    EXT_shader_explicit_arithmetic_types_int8,
    EXT_shader_explicit_arithmetic_types_int16,
    EXT_shader_explicit_arithmetic_types_int32,
    EXT_shader_explicit_arithmetic_types_int64,
    EXT_shader_explicit_arithmetic_types_float16,
    EXT_shader_explicit_arithmetic_types_float32,
    EXT_shader_explicit_arithmetic_types_float64,
    NV_gpu_shader5,
]);
/// Brings `int` to `uint`, and the ranking of overloads.
pub(crate) const RANKED_CONVERSIONS: Availability =
    desktop(400).or(&[ARB_gpu_shader5, NV_gpu_shader5, EXT_shader_implicit_conversions]);

/// The scalars that a storage extension may provide without their arithmetic.
const STORABLE: Contents = Contents::scalar(Scalar::F16)
    .union(Contents::scalar(Scalar::I16))
    .union(Contents::scalar(Scalar::U16))
    .union(Contents::scalar(Scalar::I8))
    .union(Contents::scalar(Scalar::U8));

impl Language {
    /// Whether `from` converts to `to` implicitly.
    pub fn converts(&self, from: Scalar, to: Scalar) -> bool {
        if from == to {
            return true;
        }
        let widens = match (from.kind(), to.kind()) {
            _ if from == Scalar::UE8M0 => false,
            _ if to.encoding().is_some() => to == Scalar::BF16 && from.is_float() && from.bits() <= 8,
            (ScalarKind::Bool, _)
            | (_, ScalarKind::Bool)
            | (ScalarKind::Float, ScalarKind::Signed | ScalarKind::Unsigned) => false,
            (ScalarKind::Signed, ScalarKind::Unsigned)
            | (ScalarKind::Signed | ScalarKind::Unsigned, ScalarKind::Float) => to.bits() >= from.bits(),
            _ => to.bits() > from.bits(),
        };
        widens
            && match (from, to) {
                (Scalar::I32, Scalar::U32) => self.has(&RANKED_CONVERSIONS),
                _ if self.has(&SIZED_CONVERSIONS) => true,
                _ if self.is_es() => self.is_enabled(EXT_shader_implicit_conversions),
                (Scalar::U32, Scalar::I64) => false,
                _ => self.version >= 120 && !self.only_stores(from),
            }
    }

    pub fn only_stores(&self, scalar: Scalar) -> bool {
        STORABLE.contains(Contents::scalar(scalar)) && !self.has(arithmetic_availability(scalar))
    }

    /// The type that the operands of a binary operator both convert to.
    pub fn common_scalar(&self, left: Scalar, right: Scalar) -> Option<Scalar> {
        if self.converts(right, left) { Some(left) } else { self.converts(left, right).then_some(right) }
    }
}

impl Checker<'_> {
    /// Whether a value of `from` may stand where a `to` is wanted.
    pub fn converts(&self, from: TypeId, to: TypeId) -> bool {
        if from == to {
            return true;
        }
        match (from.as_numeric(), to.as_numeric()) {
            (Some(from), Some(to)) => from.shape == to.shape && self.language.converts(from.scalar, to.scalar),
            _ => match [from, to].map(|ty| self.module.types.as_long_vector(ty).filter(|it| !it.cooperative)) {
                [Some(from), Some(to)] => {
                    from.length == to.length && self.language.converts(from.component, to.component)
                }
                _ => self.same_but_for_format(from, to),
            },
        }
    }

    /// An image's format is a qualifier in GLSL, and no part of its type.
    pub fn same_but_for_format(&self, mut left: TypeId, mut right: TypeId) -> bool {
        loop {
            match (self.module.types.get(left), self.module.types.get(right)) {
                (Type::Array { element, length }, Type::Array { element: other, length: other_length })
                    if length == other_length =>
                {
                    (left, right) = (element, other);
                }
                (Type::Image(mut left), Type::Image(mut right)) => {
                    (left.format, right.format) = (ImageFormat::Unknown, ImageFormat::Unknown);
                    return left == right;
                }
                _ => return left == right,
            }
        }
    }

    /// Converts `value` to `ty` implicitly, or reports that `context` ("initialise", "return", …) cannot.
    pub fn coerce(&mut self, value: ExpressionId, ty: TypeId, context: &str) -> ExpressionId {
        let (found, span) = (self.type_of(value), self.span_of(value));
        if found == ty {
            return value;
        }
        if found == TypeId::ERROR || ty == TypeId::ERROR {
            return self.poison(span);
        }
        if self.converts(found, ty) {
            return self.module.types.component(ty).map_or(value, |scalar| self.convert(value, scalar));
        }
        let (wanted, name) = (self.type_name(ty), self.type_name(found));
        let error =
            self.session.error(Code::TypeMismatch, span, format!("{context} must be `{wanted}`, but this is `{name}`"));
        let constructible = found.as_numeric().zip(ty.as_numeric()).is_some_and(|(from, to)| from.shape == to.shape);
        let reported =
            if constructible { error.help(format!("convert it with `{wanted}(…)`")).emit() } else { error.emit() };
        self.error_expression(reported, span)
    }

    /// Converts each component of a numeric `value` to `scalar`, as a constructor would.
    pub fn convert(&mut self, mut value: ExpressionId, scalar: Scalar) -> ExpressionId {
        let (from, shape) = match self.module.types.get(self.type_of(value)) {
            Type::Numeric(Numeric { scalar, shape }) => (scalar, shape),
            Type::LongVector(vector) if vector.component != scalar => {
                let ty = self.module.types.intern(Type::LongVector(LongVector { component: scalar, ..vector }));
                return self.push_unfolded(ExpressionKind::Convert(value), ty, Precision::None, self.span_of(value));
            }
            _ => return value,
        };
        if from == scalar {
            return value;
        }
        // A type that may only be stored converts to and from the 32-bit type of its kind, and has no constants.
        for stored in [from, scalar] {
            let wide = Scalar::of(stored.kind(), 32).filter(|&wide| wide != from && wide != scalar);
            if let Some(wide) = wide.filter(|_| self.language.only_stores(stored) && from.kind() != scalar.kind()) {
                value = self.convert(value, wide);
                return self.convert(value, scalar);
            }
        }
        let (ty, span) = (TypeId::numeric(scalar, shape), self.span_of(value));
        let precision = self.precision_for(ty, self.module[value].precision);
        if self.language.only_stores(scalar) {
            return self.push_unfolded(ExpressionKind::Convert(value), ty, precision, span);
        }
        self.push(ExpressionKind::Convert(value), ty, precision, span)
    }

    /// Reports `what` if `ty` holds a scalar that the enabled extensions can only store.
    #[inline]
    pub fn require_arithmetic(&mut self, ty: TypeId, span: Span, what: &str) {
        let stored = self.module.types.contents(ty) & STORABLE;
        if !stored.is_empty() {
            self.report_stored(stored, span, what);
        }
    }

    fn report_stored(&mut self, stored: Contents, span: Span, what: &str) {
        let Some(scalar) = stored.scalars().find(|&scalar| self.language.only_stores(scalar)) else { return };
        let (name, (_, help)) =
            (self.type_name(TypeId::scalar(scalar)), self.language.explain(arithmetic_availability(scalar)));
        let message = format!("`{name}` is only enabled for storage, so it cannot be used in {what}");
        self.session.error(Code::StorageOnly, span, message).help(help.unwrap_or_default()).emit();
    }
}
