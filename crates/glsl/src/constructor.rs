//! Constructors (GLSL 4.60 §5.4).

use chiaro_base::{Span, limits};
use chiaro_hir::{
    ArrayLength, Constructor, Contents, CooperativeMatrix, ExpressionId, ExpressionKind, ImageType, Numeric, Precision,
    Scalar, Shape, StructId, Type, TypeId,
};
use chiaro_spirv::{CooperativeMatrixUse, Dim, Op};
use smallvec::SmallVec;

use crate::availability::{extension, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;

pub(crate) type Arguments = SmallVec<[ExpressionId; 8]>;
/// The error is the rest of a sentence that starts with the constructor.
pub(crate) type Outcome = Result<ExpressionId, String>;

const ADDRESS: TypeId = TypeId::scalar(Scalar::U64);
const ADDRESS_HALVES: TypeId = TypeId::vector(Scalar::U32, 2);

/// §5.4.2: arguments with these `counts` of components must fill the value, and each must be needed for that.
pub(crate) fn check_count(wanted: usize, counts: &[usize]) -> Result<(), String> {
    match counts.iter().sum::<usize>() {
        given if given < wanted => Err(format!("needs {wanted} components, but is given {given}")),
        given if given - counts.last().unwrap_or(&0) >= wanted => {
            Err(format!("needs {wanted} components, so its last argument is unused"))
        }
        _ => Ok(()),
    }
}

impl Checker<'_> {
    pub fn construct(&mut self, ty: TypeId, arguments: &[ExpressionId], span: Span) -> ExpressionId {
        arguments.iter().for_each(|&argument| _ = self.read(argument));
        if ty == TypeId::ERROR || arguments.iter().any(|&argument| self.is_error(argument)) {
            return self.poison(span);
        }
        let first = arguments.first().map(|&first| self.module.types.get(self.type_of(first)));
        let outcome = match (self.module.types.get(ty), arguments) {
            (_, []) => Err("needs an argument".into()),
            (Type::Numeric(_), &[reference]) if matches!(first, Some(Type::Reference(_))) => {
                self.convert_address(ty, reference, span)
            }
            (Type::Reference(_), &[address]) => self.convert_address(ty, address, span),
            (Type::Opaque(_), &[address]) if self.opaque_op(ty) == Some(Op::TypeAccelerationStructureKHR) => {
                self.convert_address(ty, address, span)
            }
            (_, &[value]) if self.is_bindless_conversion(ty, self.type_of(value)) => {
                Ok(self.push_unfolded(ExpressionKind::Convert(value), ty, Precision::None, span))
            }
            (Type::LongVector(vector), _) => self.construct_long(ty, vector.component, arguments, span),
            (Type::Numeric(numeric), _) if arguments.iter().any(|&it| self.is_long_vector(it)) => {
                self.construct_long(ty, numeric.scalar, arguments, span)
            }
            (Type::Numeric(numeric), _) => self.construct_numeric(numeric, arguments, span),
            (Type::SampledImage(image), &[texture, sampler]) => self.combine(ty, image, [texture, sampler], span),
            (Type::CooperativeMatrix(matrix), &[value]) => self.construct_cooperative(ty, matrix, value, span),
            _ if self.module.types.contents(ty).contains(Contents::HANDLE) => {
                Err("cannot make an opaque value from these arguments".into())
            }
            (Type::Array { .. }, _) => {
                self.require(const { &since(120, 300) }, span, "an array constructor");
                self.construct_array(ty, arguments, span)
            }
            (Type::Struct(id), _) => self.construct_struct(ty, id, arguments, span),
            _ => Err("cannot take these arguments".into()),
        };
        outcome.unwrap_or_else(|fault| {
            self.reject(Code::Constructor, span, format!("the constructor of `{}` {fault}", self.type_name(ty)))
        })
    }

    pub fn push_constructor(
        &mut self,
        constructor: Constructor,
        ty: TypeId,
        arguments: &[ExpressionId],
        span: Span,
    ) -> ExpressionId {
        let precision = self.precision_for(ty, self.highest_precision(arguments));
        if self.module.types.leaves(ty) > limits::CONSTANT_SCALARS as u64 {
            return self.reject(
                Code::Limit,
                span,
                format!("a constructed value may hold at most {} scalars", limits::CONSTANT_SCALARS),
            );
        }
        let arguments = self.module.expression_lists.push(arguments.iter().copied());
        self.push(ExpressionKind::Construct { constructor, arguments }, ty, precision, span)
    }

    fn construct_numeric(&mut self, numeric: Numeric, arguments: &[ExpressionId], span: Span) -> Outcome {
        let shape_of = |&argument: &ExpressionId| {
            let ty = self.type_of(argument);
            ty.as_numeric().map(|it| it.shape).ok_or_else(|| format!("cannot take `{}`", self.type_name(ty)))
        };
        let shapes = arguments.iter().map(shape_of).collect::<Result<SmallVec<[Shape; 8]>, _>>()?;
        let (wanted, ty) = (usize::from(numeric.shape.components()), numeric.into());
        let constructor = match shapes[..] {
            [shape] if shape == numeric.shape => None,
            [Shape::Scalar] if numeric.shape.is_matrix() => Some(Constructor::Diagonal),
            [Shape::Scalar] => Some(Constructor::Splat),
            [Shape::Matrix { .. }] if numeric.shape.is_matrix() => Some(Constructor::Resize),
            _ if numeric.shape.is_matrix() && shapes.iter().any(|shape| shape.is_matrix()) => {
                return Err("takes a matrix only as its sole argument".into());
            }
            _ => {
                let counts: SmallVec<[usize; 8]> = shapes.iter().map(|shape| shape.components().into()).collect();
                check_count(wanted, &counts)?;
                Some(Constructor::Flatten)
            }
        };
        if numeric.shape.is_matrix() && shapes[0].is_matrix() {
            self.require(const { &since(120, 100) }, span, "making a matrix from a matrix");
        }
        if constructor.is_some() {
            self.require_arithmetic(ty, span, "a constructor that changes the shape");
        }
        let converted = self.convert_arguments(arguments, numeric.scalar)?;
        Ok(match constructor {
            Some(constructor) => self.push_constructor(constructor, ty, &converted, span),
            None if converted[0] == arguments[0] => self.copy_of(arguments[0], span),
            None => self.respan(converted[0], span),
        })
    }

    /// The floats other than IEEE 754's have fewer conversions.
    pub fn convert_arguments(&mut self, arguments: &[ExpressionId], to: Scalar) -> Result<Arguments, String> {
        let is_microscaled = matches!(to, Scalar::E2M1 | Scalar::E2M3 | Scalar::E3M2 | Scalar::UE8M0 | Scalar::MxInt8);
        let convert = |&argument: &ExpressionId| {
            let from = self.module.types.component(self.type_of(argument)).unwrap_or(to);
            let is_known = self.module.constant_of(argument).is_some_and(|it| !self.module.constants[it].specialized);
            if [from, to].contains(&Scalar::Bool) && from.encoding().or(to.encoding()).is_some() {
                Err(format!("cannot take `{}`", self.type_name(self.type_of(argument))))
            } else if is_microscaled && from != to && !is_known {
                Err("can only convert a constant".into())
            } else {
                Ok(self.convert(argument, to))
            }
        };
        arguments.iter().map(convert).collect()
    }

    /// The address in a reference that is made from constants alone.
    fn constant_address(&self, mut reference: ExpressionId) -> Option<u64> {
        let mut offset = 0u64;
        loop {
            reference = match self.module[reference].kind {
                ExpressionKind::Convert(inner) => inner,
                ExpressionKind::Conditional { condition, accept, reject } => {
                    if self.module.integer_of(condition)? != 0 { accept } else { reject }
                }
                ExpressionKind::Binary { op, left, right } => {
                    let bytes = self.module.integer_of(right)? as u64;
                    offset = if op == chiaro_hir::BinaryOp::Add {
                        offset.wrapping_add(bytes)
                    } else {
                        offset.wrapping_sub(bytes)
                    };
                    left
                }
                _ => return self.module.integer_of(reference).map(|address| offset.wrapping_add(address as u64)),
            };
            if self.type_of(reference) == ADDRESS && self.module.constant_of(reference).is_none() {
                return None;
            }
        }
    }

    /// The value of `expression`, which is no longer a place.
    pub fn copy_of(&mut self, expression: ExpressionId, span: Span) -> ExpressionId {
        if self.place(expression).is_none() {
            return self.respan(expression, span);
        }
        self.push_unfolded(
            ExpressionKind::Convert(expression),
            self.type_of(expression),
            self.module[expression].precision,
            span,
        )
    }

    /// Widens the span of `expression` over the brackets or constructor around it.
    pub fn respan(&mut self, expression: ExpressionId, span: Span) -> ExpressionId {
        self.module.expressions[expression].span = span;
        expression
    }

    /// Also makes the value of an initialiser list. Lengths that `ty` leaves open come from the elements.
    pub fn construct_array(&mut self, ty: TypeId, elements: &[ExpressionId], span: Span) -> Outcome {
        let (Some((element, length)), Some(&first)) = (self.module.types.as_array(ty), elements.first()) else {
            return Err("needs an element".into());
        };
        let count = ArrayLength::Fixed(elements.len() as u32);
        match length {
            ArrayLength::Specialized(_) => {
                return Err("cannot make an array whose length is a specialisation constant".into());
            }
            ArrayLength::Fixed(length) if length as usize != elements.len() => {
                return Err(format!("needs {length} elements, but is given {}", elements.len()));
            }
            _ => {}
        }
        let element = self.adopt_lengths(element, self.type_of(first));
        let ty = self.module.types.array(element, count);
        let converted: Arguments = elements.iter().map(|&value| self.coerce(value, element, "the element")).collect();
        Ok(self.aggregate(ty, &converted, span))
    }

    pub fn construct_struct(&mut self, ty: TypeId, id: StructId, values: &[ExpressionId], span: Span) -> Outcome {
        let count = self.module.types.structs[id].members.len();
        if count != values.len() {
            return Err(format!("needs {count} members, but is given {}", values.len()));
        }
        let convert = |(index, &value): (usize, &ExpressionId)| {
            self.coerce(value, self.module.types.structs[id].members[index].ty, "the member")
        };
        let converted: Arguments = values.iter().enumerate().map(convert).collect();
        Ok(self.aggregate(ty, &converted, span))
    }

    fn aggregate(&mut self, ty: TypeId, parts: &[ExpressionId], span: Span) -> ExpressionId {
        if parts.iter().any(|&part| self.is_error(part)) {
            return self.poison(span);
        }
        self.require_arithmetic(ty, span, "the constructor of a struct or array");
        self.push_constructor(Constructor::Aggregate, ty, parts, span)
    }

    /// GL_KHR_vulkan_glsl: `sampler2D(texture, sampler)`.
    fn combine(&mut self, ty: TypeId, image: ImageType, arguments: [ExpressionId; 2], span: Span) -> Outcome {
        let [texture, sampler] = arguments.map(|argument| self.module.types.get(self.type_of(argument)));
        if texture != Type::Image(ImageType { shadow: false, ..image }) || !matches!(sampler, Type::Sampler { .. }) {
            return Err("needs a texture of its own kind, and a sampler".into());
        }
        if image.dim == Dim::Buffer && self.language.spirv_at_least(chiaro_spirv::Version::V1_6) {
            return Ok(arguments[0]);
        }
        let (precision, arguments) =
            (self.module[arguments[0]].precision, self.module.expression_lists.push(arguments));
        Ok(self.push_unfolded(
            ExpressionKind::Construct { constructor: Constructor::Combine, arguments },
            ty,
            precision,
            span,
        ))
    }

    /// GL_EXT_buffer_reference, GL_EXT_buffer_reference_uvec2 and GL_EXT_ray_tracing: addresses to and from numbers.
    fn convert_address(&mut self, ty: TypeId, value: ExpressionId, span: Span) -> Outcome {
        let types = [ty, self.type_of(value)];
        let is_reference = |ty| matches!(self.module.types.get(ty), Type::Reference(_));
        let has_reference = types.into_iter().any(is_reference);
        if !types.into_iter().all(is_reference) && !types.contains(&ADDRESS) && !types.contains(&ADDRESS_HALVES) {
            return Err(format!("cannot take `{}`", self.type_name(types[1])));
        }
        if has_reference && types.contains(&ADDRESS_HALVES) {
            self.require(
                const { &extension(&[EXT_buffer_reference_uvec2]) },
                span,
                "converting between a reference and `uvec2`",
            );
        }
        if let Some(address) = self.constant_address(value).filter(|_| ty == ADDRESS) {
            let address = self.module.constants.scalar(Scalar::U64, address);
            return Ok(self.constant(address, span));
        }
        Ok(self.push_unfolded(ExpressionKind::Convert(value), ty, Precision::None, span))
    }

    /// GL_ARB_bindless_texture: a sampler or image to or from its handle.
    fn is_bindless_conversion(&self, to: TypeId, from: TypeId) -> bool {
        let is_texture = |ty| matches!(self.module.types.get(ty), Type::Image(_) | Type::SampledImage(_));
        self.language.is_enabled(ARB_bindless_texture)
            && [(to, from), (from, to)]
                .into_iter()
                .any(|(texture, handle)| is_texture(texture) && handle == ADDRESS_HALVES)
    }

    fn construct_cooperative(&mut self, ty: TypeId, to: CooperativeMatrix, value: ExpressionId, span: Span) -> Outcome {
        let from = match self.module.types.get(self.type_of(value)) {
            Type::CooperativeMatrix(from) => from,
            Type::Numeric(Numeric { shape: Shape::Scalar, .. }) => {
                let component = self.convert(value, to.component);
                return Ok(self.push_constructor(Constructor::Splat, ty, &[component], span));
            }
            _ => return Err("takes a scalar or a cooperative matrix".into()),
        };
        if (from.scope, from.rows, from.columns) != (to.scope, to.rows, to.columns) {
            return Err("needs a matrix of the same scope, rows and columns".into());
        }
        if from.usage != to.usage {
            let accumulator = CooperativeMatrixUse::MatrixAccumulatorKHR.0.into();
            if self.module.constants.as_integer(from.usage).is_some_and(|usage| usage != accumulator) {
                return Err("can only change the use of an accumulator".into());
            }
            self.require(const { &extension(&[NV_cooperative_matrix2]) }, span, "changing a cooperative matrix's use");
        }
        Ok(if from == to {
            self.copy_of(value, span)
        } else {
            self.push_unfolded(ExpressionKind::Convert(value), ty, Precision::None, span)
        })
    }
}
