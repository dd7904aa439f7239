//! Precision qualifiers (GLSL 4.60 §4.7).

use chiaro_base::Span;
use chiaro_hir::{ImageType, Precision, Scalar, Type, TypeId};
use chiaro_spirv::{Dim, ImageFormat};

use crate::checker::Checker;
use crate::code::Code;
use crate::language::Language;
use crate::stage::Stage;

impl Language {
    /// OpenGL's desktop GLSL accepts the qualifiers, but gives them no meaning.
    pub fn has_precision(&self) -> bool {
        self.is_es() || self.is_vulkan()
    }
}

impl Checker<'_> {
    /// `precision`, if a value of `ty` can have one.
    #[inline]
    pub fn precision_for(&mut self, ty: TypeId, precision: Precision) -> Precision {
        if precision != Precision::None && self.precision_class(ty).is_some() { precision } else { Precision::None }
    }

    /// The type that a `precision` statement names to cover `ty`.
    fn precision_class(&mut self, ty: TypeId) -> Option<TypeId> {
        let ty = self.module.types.innermost(ty);
        match self.module.types.get(ty) {
            Type::Numeric(numeric) => match numeric.scalar {
                Scalar::F32 => Some(TypeId::FLOAT),
                Scalar::I32 | Scalar::U32 => Some(TypeId::INT),
                _ => None,
            },
            Type::Image(image) => {
                Some(self.module.types.intern(Type::Image(ImageType { format: ImageFormat::Unknown, ..image })))
            }
            Type::SampledImage(_) | Type::Sampler { .. } | Type::AtomicCounter => Some(ty),
            _ => None,
        }
    }

    /// §4.7.4.
    fn default_precision(&self, class: TypeId) -> Precision {
        if let Some(&(_, precision)) = self.scopes.precisions.iter().rev().find(|(covered, _)| *covered == class) {
            return precision;
        }
        let is_fragment = self.language.stage == Stage::Fragment;
        match self.module.types.get(class) {
            _ if !self.language.is_es() => Precision::High,
            Type::Numeric(_) if is_fragment => {
                if class == TypeId::INT {
                    Precision::Medium
                } else {
                    Precision::None
                }
            }
            Type::Numeric(_) | Type::AtomicCounter => Precision::High,
            Type::Image(ImageType {
                component: Scalar::F32,
                dim: Dim::Dim2D | Dim::Cube,
                arrayed: false,
                multisampled: false,
                storage: false,
                ..
            }) => Precision::Low,
            Type::SampledImage(ImageType {
                component: Scalar::F32,
                dim: Dim::Dim2D | Dim::Cube,
                arrayed: false,
                multisampled: false,
                shadow: false,
                ..
            }) => Precision::Low,
            _ => Precision::None,
        }
    }

    /// The precision of a declaration of `ty` that is qualified with `written`.
    pub fn declared_precision(&mut self, ty: TypeId, written: Precision, span: Span) -> Precision {
        let Some(class) = self.precision_class(ty) else {
            if written != Precision::None && ty != TypeId::ERROR && self.language.has_precision() {
                self.error(Code::Precision, span, format!("`{}` cannot have a precision", self.type_name(ty)));
            }
            return Precision::None;
        };
        if !self.language.has_precision() {
            return Precision::None;
        }
        let precision = if written == Precision::None { self.default_precision(class) } else { written };
        if precision == Precision::None {
            let name = self.type_name(class);
            let error = self.session.error(Code::Precision, span, format!("`{name}` has no default precision here"));
            error.help(format!("add `precision mediump {name};`, or qualify the declaration")).emit();
            if class == TypeId::FLOAT {
                self.scopes.precisions.push((class, Precision::Medium));
            }
        } else if precision != Precision::High && self.module.types.get(class) == Type::AtomicCounter {
            self.error(Code::Precision, span, "an atomic counter can only be `highp`");
        }
        precision
    }

    /// `precision highp float;`
    pub fn set_default_precision(&mut self, ty: TypeId, precision: Precision, span: Span) {
        if self.precision_class(ty) == Some(ty) {
            self.declared_precision(ty, precision, span);
            self.scopes.precisions.push((ty, precision));
        } else if ty != TypeId::ERROR {
            self.error(Code::Precision, span, "a default precision is for `float`, `int` or an opaque type");
        }
    }
}
