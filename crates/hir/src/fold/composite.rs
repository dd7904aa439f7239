//! Taking constants apart and putting them together.

use chiaro_eval::Value;

use super::Parts;
use crate::{
    ArrayLength, ConstantId, ConstantKind, Constructor, Module, Numeric, Scalar, Shape, Swizzle, Type, TypeId,
};

impl Module {
    /// The constant of type `ty` whose bits are all zero.
    pub fn zero(&mut self, ty: TypeId) -> ConstantId {
        match ty.as_numeric() {
            Some(numeric) => self.intern_value(&Value::new(numeric, [])),
            None => self.constants.intern(ty, ConstantKind::Null, &[]),
        }
    }

    /// The constant of type `ty` that has `number` in every component.
    pub fn filled(&mut self, ty: Numeric, number: f64) -> ConstantId {
        self.intern_value(&Value::new(ty, std::iter::repeat(ty.scalar.from_f64(number))))
    }

    /// A member, element, column or component, if there is one at `index`.
    pub(super) fn part(&mut self, whole: ConstantId, index: usize) -> Option<ConstantId> {
        let constant = self.constants[whole];
        let ty = match (constant.kind, self.types.get(constant.ty)) {
            (_, Type::CooperativeMatrix(_)) => return None,
            (ConstantKind::Null, Type::Struct(id)) => self.types.structs[id].members.get(index)?.ty,
            (ConstantKind::Null, Type::Array { element, length: ArrayLength::Fixed(length) }) => {
                (index < length as usize).then_some(element)?
            }
            _ => return self.constants.parts(whole).get(index).copied().filter(|_| constant.ty.as_scalar().is_none()),
        };
        Some(self.zero(ty))
    }

    /// The scalars of a numeric constant, column by column.
    pub(super) fn components(&self, constant: ConstantId) -> Option<Parts> {
        let parts = self.constants.parts(constant);
        Some(match self.constants[constant].ty.as_numeric()?.shape {
            Shape::Scalar => Parts::from_slice(&[constant]),
            Shape::Vector(_) | Shape::Matrix { rows: 1, .. } => Parts::from_slice(parts),
            Shape::Matrix { .. } => parts.iter().flat_map(|&column| self.constants.parts(column)).copied().collect(),
        })
    }

    /// The numeric constant of type `ty` that the first of `components` fill, if there are enough.
    pub(super) fn assemble(&mut self, ty: TypeId, components: &[ConstantId]) -> Option<ConstantId> {
        let Numeric { scalar, shape } = ty.as_numeric()?;
        let components = components.get(..shape.components().into())?;
        Some(match shape {
            Shape::Scalar => components[0],
            Shape::Vector(_) => self.constants.composite(ty, components),
            Shape::Matrix { rows, .. } => {
                let columns = components.chunks(rows.into());
                let columns = columns.map(|column| self.assemble(TypeId::vector(scalar, rows), column));
                let columns = columns.collect::<Option<Parts>>()?;
                self.constants.composite(ty, &columns)
            }
        })
    }

    /// The value of a numeric constant that does not depend on specialisation.
    pub fn value_of(&self, constant: ConstantId) -> Option<Value> {
        let ty = self.constants[constant].ty.as_numeric().filter(|_| !self.constants[constant].specialized)?;
        Some(Value::new(ty, self.components(constant)?.into_iter().filter_map(|part| self.bits_of(part))))
    }

    pub(super) fn bits_of(&self, constant: ConstantId) -> Option<u64> {
        if let ConstantKind::Scalar(bits) = self.constants[constant].kind { Some(bits) } else { None }
    }

    pub fn intern_value(&mut self, value: &Value) -> ConstantId {
        let ty = value.ty();
        let components: Parts = value.components().iter().map(|&bits| self.constants.scalar(ty.scalar, bits)).collect();
        self.assemble(ty.into(), &components).expect("a value has all the components of its type")
    }

    pub(super) fn fold_swizzle(&mut self, base: ConstantId, swizzle: Swizzle, ty: TypeId) -> Option<ConstantId> {
        let components = self.components(base)?;
        let chosen = swizzle.components().iter().map(|&index| components.get(usize::from(index)).copied());
        self.assemble(ty, &chosen.collect::<Option<Parts>>()?)
    }

    pub(super) fn fold_constructor(
        &mut self,
        constructor: Constructor,
        arguments: &[ConstantId],
        ty: TypeId,
    ) -> Option<ConstantId> {
        let components = match (constructor, self.types.get(ty), arguments) {
            (Constructor::Aggregate, ..) | (Constructor::Splat, Type::CooperativeMatrix(_), _) => {
                return Some(self.constants.composite(ty, arguments));
            }
            (_, Type::LongVector(vector), _) => {
                return self.fold_long_vector(constructor, arguments, ty, vector.length);
            }
            (Constructor::Splat, Type::Numeric(numeric), &[scalar]) => {
                Parts::from_elem(scalar, numeric.shape.components().into())
            }
            (Constructor::Diagonal, Type::Numeric(numeric), &[scalar]) => self.diagonal(numeric, scalar),
            (Constructor::Resize, Type::Numeric(numeric), &[matrix]) => self.resize(numeric, matrix)?,
            (Constructor::Flatten, ..) => {
                let mut components = Parts::new();
                for &argument in arguments {
                    components.extend(self.components(argument)?);
                }
                components
            }
            _ => return None,
        };
        self.assemble(ty, &components)
    }

    fn fold_long_vector(
        &mut self,
        constructor: Constructor,
        arguments: &[ConstantId],
        ty: TypeId,
        length: ArrayLength,
    ) -> Option<ConstantId> {
        let ArrayLength::Fixed(length) = length else { return None };
        let mut components = Vec::new();
        for &argument in arguments {
            components.extend(self.components(argument).unwrap_or_else(|| self.constants.parts(argument).into()));
        }
        if constructor == Constructor::Splat {
            components.resize(length as usize, *components.first()?);
        }
        Some(self.constants.composite(ty, components.get(..length as usize)?))
    }

    pub(super) fn number(&mut self, scalar: Scalar, number: f64) -> ConstantId {
        self.constants.scalar(scalar, scalar.from_f64(number))
    }

    fn diagonal(&mut self, ty: Numeric, value: ConstantId) -> Parts {
        let (zero, rows) = (self.number(ty.scalar, 0.0), ty.shape.rows());
        (0..ty.shape.components()).map(|index| if index / rows == index % rows { value } else { zero }).collect()
    }

    fn resize(&mut self, ty: Numeric, matrix: ConstantId) -> Option<Parts> {
        let one = self.number(ty.scalar, 1.0);
        let mut components = self.diagonal(ty, one);
        let (old, old_rows) = (self.components(matrix)?, self.constants[matrix].ty.as_numeric()?.shape.rows());
        for (column, old_column) in components.chunks_mut(ty.shape.rows().into()).zip(old.chunks(old_rows.into())) {
            column.iter_mut().zip(old_column).for_each(|(component, &old)| *component = old);
        }
        Some(components)
    }
}
