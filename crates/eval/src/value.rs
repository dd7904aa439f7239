//! Scalars, vectors and matrices as values.

use crate::{Numeric, Scalar, Shape};

const MOST_COMPONENTS: usize = 16;

/// The components are stored column by column, and those past the last are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    ty: Numeric,
    components: [u64; MOST_COMPONENTS],
}

impl Value {
    /// Surplus components are dropped, and missing ones are zero.
    pub fn new(ty: Numeric, components: impl IntoIterator<Item = u64>) -> Self {
        let mut value = Self { ty, components: [0; MOST_COMPONENTS] };
        for (slot, bits) in value.components.iter_mut().take(ty.shape.components().into()).zip(components) {
            *slot = ty.scalar.truncate(bits);
        }
        value
    }

    pub fn scalar(scalar: Scalar, bits: u64) -> Self {
        Self::new(Numeric { scalar, shape: Shape::Scalar }, [bits])
    }

    pub(crate) fn from_fn(ty: Numeric, component: impl FnMut(usize) -> u64) -> Self {
        Self::new(ty, (0..ty.shape.components().into()).map(component))
    }

    pub(crate) fn try_from_fn(ty: Numeric, component: impl FnMut(usize) -> Option<u64>) -> Option<Self> {
        let mut count = 0;
        let value = Self::new(ty, (0..ty.shape.components().into()).map_while(component).inspect(|_| count += 1));
        (count == ty.shape.components()).then_some(value)
    }

    pub fn ty(&self) -> Numeric {
        self.ty
    }

    pub fn components(&self) -> &[u64] {
        &self.components[..self.ty.shape.components().into()]
    }

    /// A scalar stands for a vector or matrix that it fills.
    #[inline]
    pub fn get(&self, index: usize) -> u64 {
        self.components.get(if self.ty.shape == Shape::Scalar { 0 } else { index }).copied().unwrap_or(0)
    }

    pub(crate) fn float(&self, index: usize) -> f64 {
        self.ty.scalar.to_f64(self.get(index))
    }

    pub(crate) fn integer(&self, index: usize, signed: bool) -> i128 {
        self.ty.scalar.widen(self.get(index), signed)
    }

    /// A column of a matrix, or a component of a vector.
    pub fn element(&self, index: usize) -> Option<Self> {
        let size = if self.ty.shape.is_matrix() { self.ty.shape.rows() } else { 1 };
        let element = self.components().chunks(size.into()).nth(index)?;
        Some(Self::new(Numeric { shape: Shape::vector(size), ..self.ty }, element.iter().copied()))
    }

    /// The same bits as a `ty`. Earlier components hold the lower bits.
    pub fn bitcast(&self, ty: Numeric) -> Option<Self> {
        let (from, to) = (self.ty.scalar.bits() as usize, ty.scalar.bits() as usize);
        if from * self.components().len() != to * usize::from(ty.shape.components()) {
            return None;
        }
        Some(Self::from_fn(ty, |index| {
            let (start, end) = (index * to, (index + 1) * to);
            (start / from..end.div_ceil(from)).fold(0, |bits, source| {
                let (part, place) = (self.components[source], source * from);
                bits | if place >= start { part << (place - start) } else { part >> (start - place) }
            })
        }))
    }
}

#[cfg(test)]
impl Value {
    pub(crate) fn of(scalar: Scalar, shape: Shape, numbers: &[f64]) -> Self {
        Self::new(Numeric { scalar, shape }, numbers.iter().map(|&number| scalar.from_f64(number)))
    }

    pub(crate) fn vector(scalar: Scalar, numbers: &[f64]) -> Self {
        Self::of(scalar, Shape::vector(numbers.len() as u8), numbers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bit_cast_puts_the_first_component_lowest() {
        let bytes = Value::vector(Scalar::I8, &[1.0, 2.0, 3.0, -1.0]);
        let word = Value::scalar(Scalar::U32, 0xff03_0201);
        assert_eq!(bytes.bitcast(word.ty()), Some(word));
        assert_eq!(word.bitcast(bytes.ty()), Some(bytes));
        assert_eq!(word.bitcast(Value::scalar(Scalar::F64, 0).ty()), None);
    }
}
