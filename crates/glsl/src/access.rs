//! Members, swizzles, indices and `length()` (GLSL 4.60 §5.5 to §5.7).

use chiaro_base::{Span, Symbol};
use chiaro_hir::{
    ArrayLength, ExpressionId, ExpressionKind, Flags, LongVector, Numeric, Precision, Scalar, Shape, Storage,
    StructKind, Swizzle, Type, TypeId,
};
use chiaro_preprocess::TokenKind;
use chiaro_spirv::{BuiltIn, StorageClass};

use crate::availability::{Availability, NEVER, desktop, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::language::Pragmas;
use crate::operator::Operator;
use crate::scope::nearest;
use crate::stage::Stage;

pub(crate) const PACK_420: Availability = desktop(420).or(&[ARB_shading_language_420pack]);
const DYNAMIC_RESOURCE_INDEX: Availability =
    since(400, 320).or(&[ARB_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5, NV_gpu_shader5]);
const SWIZZLE_SETS: [&str; 3] = ["xyzw", "rgba", "stpq"];

impl Checker<'_> {
    /// An array whose length is a specialisation constant itself must be valid with that constant's default.
    fn is_past_default(&self, index: i128, length: chiaro_hir::ConstantId) -> bool {
        matches!(self.module.constants[length].kind, chiaro_hir::ConstantKind::Specializable { default, .. } if index >= default.into())
    }

    /// `base.name`
    pub fn field(&mut self, mut base: ExpressionId, name: Symbol, name_span: Span) -> ExpressionId {
        let span = self.span_of(base).to(name_span);
        let id = match self.module.types.get(self.type_of(base)) {
            Type::Error => return self.poison(span),
            Type::Numeric(numeric) if !numeric.shape.is_matrix() => {
                return self.swizzle(base, numeric, name, name_span);
            }
            Type::Struct(id) => id,
            Type::Reference(id) if !self.module.types.structs[id].members.is_empty() => {
                self.read(base);
                let block = self.module.types.intern(Type::Struct(id));
                base =
                    self.push_unfolded(ExpressionKind::Dereference(base), block, Precision::None, self.span_of(base));
                id
            }
            _ => {
                return self.reject(
                    Code::Member,
                    name_span,
                    format!("`{}` has no members", self.type_name(self.type_of(base))),
                );
            }
        };
        let members = &self.module.types.structs[id].members;
        let Some(index) = members.iter().position(|member| member.name == name) else {
            let near = nearest(self.text(name), members.iter().map(|member| self.text(member.name)));
            let help = near.map(|near| format!("did you mean `{near}`?"));
            let message = format!("`{}` has no member `{}`", self.type_name(self.type_of(base)), self.text(name));
            let error = self.session.error(Code::Member, name_span, message);
            let reported = if let Some(help) = help { error.help(help).emit() } else { error.emit() };
            return self.error_expression(reported, span);
        };
        if members[index].qualifiers.built_in.is_some() {
            self.check_builtin_member(name, name_span);
        }
        self.select_member(base, index as u32, span)
    }

    pub fn select_member(&mut self, base: ExpressionId, index: u32, span: Span) -> ExpressionId {
        let Some(member) = self.member_of(base, index) else { return self.poison(span) };
        self.push(ExpressionKind::Member { base, index }, member.ty, member.qualifiers.precision, span)
    }

    fn swizzle(
        &mut self,
        base: ExpressionId,
        Numeric { scalar, shape }: Numeric,
        name: Symbol,
        name_span: Span,
    ) -> ExpressionId {
        let text = self.text(name);
        let in_set =
            |set: &str| text.bytes().map(|letter| set.bytes().position(|it| it == letter).map(|at| at as u8)).collect();
        let components: Option<smallvec::SmallVec<[u8; 8]>> = SWIZZLE_SETS.into_iter().find_map(in_set);
        let fault = match components.as_deref().map(Swizzle::new) {
            None => "must take all its letters from one of `xyzw`, `rgba` and `stpq`".into(),
            Some(None) => "has more than four components".into(),
            Some(Some(swizzle)) if swizzle.components().iter().any(|&component| component >= shape.rows()) => {
                format!("names a component that `{}` lacks", self.type_name(self.type_of(base)))
            }
            Some(Some(swizzle)) => {
                let (size, span) = (swizzle.components().len() as u8, self.span_of(base).to(name_span));
                if shape == Shape::Scalar {
                    self.require(&PACK_420, name_span, "a swizzle of a scalar");
                }
                if size > 1 {
                    self.require_arithmetic(self.type_of(base), span, "a swizzle");
                }
                return self.push(
                    ExpressionKind::Swizzle { base, swizzle },
                    TypeId::vector(scalar, size),
                    self.module[base].precision,
                    span,
                );
            }
        };
        self.reject(Code::Swizzle, name_span, format!("the swizzle `{text}` {fault}"))
    }

    /// `base[index]`
    pub fn index(&mut self, base: ExpressionId, index: ExpressionId, span: Span) -> ExpressionId {
        let (ty, index_type, index_span) = (self.type_of(base), self.read(index), self.span_of(index));
        if ty == TypeId::ERROR || index_type == TypeId::ERROR {
            return self.poison(span);
        }
        if matches!(self.module.types.get(ty), Type::Reference(_)) {
            return self.binary(Operator { token: TokenKind::Plus, span }, base, index);
        }
        let Some(element) = self.module.types.element(ty) else {
            return self.reject(Code::Index, span, format!("`{}` cannot be indexed", self.type_name(ty)));
        };
        if !index_type.as_scalar().is_some_and(|scalar| scalar.is_integer() && scalar.bits() <= self.index_bits()) {
            return self.reject(
                Code::Index,
                index_span,
                format!("an index must be an integer, but this is `{}`", self.type_name(index_type)),
            );
        }
        if ty.as_numeric().is_some() {
            self.require_arithmetic(ty, span, "a vector that is indexed");
        }
        let length = match self.module.types.get(ty) {
            Type::Array { length, .. } | Type::LongVector(LongVector { length, .. }) => Some(length),
            Type::Numeric(numeric) => Some(ArrayLength::Fixed(indexed_length(numeric.shape).into())),
            _ => None,
        };
        match (self.module.integer_of(index), length) {
            (Some(value @ ..0), _) => {
                return self.reject(Code::Index, index_span, format!("the index {value} is negative"));
            }
            (Some(value), Some(ArrayLength::Fixed(length))) if value >= length.into() => {
                return self.reject(
                    Code::Index,
                    index_span,
                    format!("the index {value} is past the end of `{}`", self.type_name(ty)),
                );
            }
            (Some(value), Some(ArrayLength::Specialized(length)))
                if !self.is_long_vector(base) && self.is_past_default(value, length) =>
            {
                return self.reject(
                    Code::Index,
                    index_span,
                    format!("the index {value} is past the end of the array's default length"),
                );
            }
            (Some(value), Some(ArrayLength::Unsized)) => self.note_constant_index(base, value as u32, index_span),
            (None, Some(ArrayLength::Unsized)) => self.note_dynamic_index(base, index_span),
            _ => {}
        }
        if self.module.constant_of(index).is_none() && ty.as_numeric().is_none() {
            self.check_dynamic_index(base, element, index_span);
        }
        let index = match index_type.as_scalar() {
            // SPIR-V reads every index as signed, so a narrow unsigned one would turn negative.
            Some(scalar) if scalar.bits() < 32 => {
                self.convert(index, if scalar.is_signed() { Scalar::I32 } else { Scalar::U32 })
            }
            Some(Scalar::U32) if self.language.pragmas.contains(Pragmas::PROMOTE_INDICES) => {
                self.convert(index, Scalar::U64)
            }
            _ => index,
        };
        self.push(ExpressionKind::Index { base, index }, element, self.module[base].precision, span)
    }

    fn index_bits(&self) -> u32 {
        if self.language.is_enabled(EXT_shader_64bit_indexing) { 64 } else { 32 }
    }

    /// The type of a parameter that is an offset into a buffer, for an argument of type `given`.
    pub fn offset_type(&self, given: TypeId) -> TypeId {
        let is_wide = given.as_scalar().is_some_and(|scalar| scalar.bits() == 64) && self.index_bits() == 64;
        TypeId::scalar(if is_wide { Scalar::U64 } else { Scalar::U32 })
    }

    /// GLSL 4.60 §4.1.7, §4.3.9; ESSL 3.20 §4.3.6.
    fn check_dynamic_index(&mut self, base: ExpressionId, element: TypeId, span: Span) {
        if self.language.at_least(400, NEVER) {
            return;
        }
        let Some(place) = self.place(base) else { return };
        let element = self.module.types.get(self.module.types.innermost(element));
        let is_block = matches!(element, Type::Struct(id) if self.module.types.structs[id].kind == StructKind::Block);
        let is_sample_mask =
            place.variable.is_some_and(|id| self.module[id].qualifiers.built_in == Some(BuiltIn::SampleMask));
        let (availability, what) = match (element, place.storage) {
            (Type::SampledImage(_) | Type::Image(_), _) if self.language.at_least(130, 300) => {
                (&DYNAMIC_RESOURCE_INDEX, "samplers or images")
            }
            (_, Storage::Global(StorageClass::Uniform)) if is_block => (&DYNAMIC_RESOURCE_INDEX, "uniform blocks"),
            _ if !self.language.is_es() => return,
            (_, Storage::Global(StorageClass::StorageBuffer)) if is_block => (const { &desktop(0) }, "buffer blocks"),
            (_, Storage::Global(StorageClass::Output))
                if self.language.stage == Stage::Fragment && self.language.version >= 300 && !is_sample_mask =>
            {
                (const { &desktop(0) }, "fragment outputs")
            }
            _ => return,
        };
        self.require(availability, span, format_args!("an index that is not constant, into an array of {what},"));
    }

    /// `base.length()` or `base.length64()`, which gives a `result`.
    pub fn length(&mut self, base: ExpressionId, result: Scalar, span: Span) -> ExpressionId {
        let ty = self.type_of(base);
        let length = match self.module.types.get(ty) {
            Type::Error => return self.poison(span),
            Type::Array { length, .. } => {
                self.require(const { &since(120, 300) }, span, "`length()`");
                length
            }
            Type::Numeric(Numeric { shape, .. }) if shape != Shape::Scalar => {
                self.require(&PACK_420, span, "`length()` of a vector or matrix");
                ArrayLength::Fixed(indexed_length(shape).into())
            }
            Type::LongVector(vector) => vector.length,
            Type::CooperativeMatrix(_) => {
                return self.push_unfolded(ExpressionKind::Length(base), TypeId::scalar(result), Precision::None, span);
            }
            _ => return self.reject(Code::Member, span, format!("`{}` has no `length()`", self.type_name(ty))),
        };
        let constant = match length {
            ArrayLength::Fixed(length) => self.module.constants.int(length as i32),
            ArrayLength::Specialized(length) => length,
            ArrayLength::Unsized if self.is_runtime_array(base) => {
                if self.place(base).is_some_and(|place| place.variable.is_none()) {
                    return self.reject(
                        Code::Array,
                        span,
                        "a buffer reference has no size, so this array has no `length()`",
                    );
                }
                return self.push_unfolded(ExpressionKind::Length(base), TypeId::scalar(result), Precision::None, span);
            }
            ArrayLength::Unsized => {
                return self.reject(Code::Array, span, "`length()` needs the array to have been given a size");
            }
        };
        let length = self.constant(constant, span);
        self.convert(length, result)
    }

    /// `nonuniformEXT(value)`
    pub fn non_uniform(&mut self, value: ExpressionId, span: Span) -> ExpressionId {
        self.push_unfolded(ExpressionKind::NonUniform(value), self.type_of(value), self.module[value].precision, span)
    }

    /// Notes that the value of `expression` is used, and returns its type.
    #[inline]
    pub fn read(&mut self, expression: ExpressionId) -> TypeId {
        if self.flags_in_use.intersects(Flags::WRITE_ONLY | Flags::EXPLICIT_INTERPOLATION) {
            self.check_readable(expression);
        }
        if self.language.stage == Stage::Mesh {
            self.check_mesh_read(expression);
        }
        self.type_of(expression)
    }
}

/// The columns of a matrix, or the components of a vector.
fn indexed_length(shape: Shape) -> u8 {
    if shape.is_matrix() { shape.columns() } else { shape.rows() }
}
