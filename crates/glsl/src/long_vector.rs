//! Operators and constructors of vectors of any length (GL_EXT_long_vector, GL_NV_cooperative_vector).
//!
//! The rules are those of ordinary vectors, so a long vector is checked as an ordinary one that stands in for it.

use chiaro_base::Span;
use chiaro_hir::{ArrayLength, Constructor, ExpressionId, LongVector, Numeric, Scalar, Shape, Type, TypeId};

use crate::checker::Checker;
use crate::constructor::Outcome;

/// The shape that stands for long vectors in one operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StandIn {
    pub vector: LongVector,
    shape: Shape,
}

impl Checker<'_> {
    /// `None` unless some of `types` are long vectors, and all of those have one length and kind.
    pub fn stand_in(&self, types: &[TypeId]) -> Option<StandIn> {
        let mut vectors = types.iter().filter_map(|&ty| self.module.types.as_long_vector(ty));
        let vector = vectors.next()?;
        let is_free = |shape: &Shape| !types.iter().any(|ty| ty.as_numeric().is_some_and(|it| it.shape == *shape));
        // No generic built-in has a result of either of these fixed sizes.
        let shape = [Shape::Vector(3), Shape::Vector(2)].into_iter().find(is_free)?;
        vectors
            .all(|other| LongVector { component: vector.component, ..other } == vector)
            .then_some(StandIn { vector, shape })
    }

    pub fn is_long_vector(&self, value: ExpressionId) -> bool {
        self.module.types.as_long_vector(self.type_of(value)).is_some()
    }

    pub fn shortened(&self, ty: TypeId, stand_in: StandIn) -> TypeId {
        self.module.types.as_long_vector(ty).map_or(ty, |vector| TypeId::numeric(vector.component, stand_in.shape))
    }

    pub fn lengthened(&mut self, ty: TypeId, stand_in: StandIn) -> TypeId {
        let long = match self.module.types.get(ty) {
            Type::Numeric(Numeric { scalar, shape }) if shape == stand_in.shape => {
                Type::LongVector(LongVector { component: scalar, ..stand_in.vector })
            }
            Type::Pair(first, second) => {
                Type::Pair(self.lengthened(first, stand_in), self.lengthened(second, stand_in))
            }
            _ => return ty,
        };
        self.module.types.intern(long)
    }

    /// A constructor that makes a long vector, or takes one.
    pub fn construct_long(&mut self, ty: TypeId, scalar: Scalar, arguments: &[ExpressionId], span: Span) -> Outcome {
        let counts = arguments.iter().map(|&argument| self.component_count(self.type_of(argument)));
        let (counts, wanted) = (counts.collect::<Result<Vec<_>, _>>()?, self.component_count(ty)?);
        let converted = self.convert_arguments(arguments, scalar)?;
        let constructor = match counts[..] {
            [_] if self.type_of(converted[0]) == ty => return Ok(self.copy_of(converted[0], span)),
            [_] if self.type_of(converted[0]).as_scalar().is_some() => Constructor::Splat,
            [only] if only == wanted => Constructor::Flatten,
            _ => {
                let fixed = |length: &ArrayLength| match *length {
                    ArrayLength::Fixed(length) => Ok(length as usize),
                    _ => Err("cannot take apart a vector whose length is a specialisation constant"),
                };
                let counts = counts.iter().map(fixed).collect::<Result<Vec<_>, _>>()?;
                // Arguments for a specialised length are taken on trust.
                crate::constructor::check_count(fixed(&wanted).unwrap_or(counts.iter().sum()), &counts)?;
                Constructor::Flatten
            }
        };
        Ok(self.push_constructor(constructor, ty, &converted, span))
    }

    fn component_count(&self, ty: TypeId) -> Result<ArrayLength, String> {
        match self.module.types.get(ty) {
            Type::Numeric(numeric) => Ok(ArrayLength::Fixed(numeric.shape.components().into())),
            Type::LongVector(vector) => Ok(vector.length),
            _ => Err(format!("cannot take `{}`", self.type_name(ty))),
        }
    }
}
