//! Linear algebra.

use chiaro_spirv::Op;

use crate::{Numeric, Shape, Value, binary};

/// The product of a matrix `rows` high and a matrix `inner` high. Each step rounds, in the order of the sum. HLSL's
/// integer matrices work too.
fn multiply(result: Numeric, left: &Value, right: &Value, rows: usize, inner: usize) -> Option<Value> {
    let scalar = result.scalar;
    let (times, plus) = if scalar.is_float() { (Op::FMul, Op::FAdd) } else { (Op::IMul, Op::IAdd) };
    Value::try_from_fn(result, |index| {
        let (column, row) = (index / rows, index % rows);
        let term = |step| binary(times, scalar, left.get(step * rows + row), right.get(column * inner + step));
        (1..inner).try_fold(term(0)?, |sum, step| binary(plus, scalar, sum, term(step)?))
    })
}

/// Of vectors and matrices in any combination. A vector on the left is a row.
pub fn product(result: Numeric, left: &Value, right: &Value) -> Option<Value> {
    let rows = if left.ty().shape.is_matrix() { left.ty().shape.rows() } else { 1 };
    multiply(result, left, right, rows.into(), right.ty().shape.rows().into())
}

pub fn outer_product(result: Numeric, column: &Value, row: &Value) -> Option<Value> {
    multiply(result, column, row, column.components().len(), 1)
}

pub fn transpose(matrix: &Value) -> Value {
    let (columns, rows) = (matrix.ty().shape.columns(), matrix.ty().shape.rows());
    let ty = Numeric { shape: Shape::Matrix { columns: rows, rows: columns }, ..matrix.ty() };
    let (columns, rows) = (usize::from(columns), usize::from(rows));
    Value::from_fn(ty, |index| matrix.get(index % columns * rows + index / columns))
}

/// A square matrix with some columns and rows struck out. Each set holds a bit for each that remains.
#[derive(Clone, Copy)]
struct Minor<'a> {
    matrix: &'a Value,
    columns: u8,
    rows: u8,
}

impl<'a> Minor<'a> {
    fn whole(matrix: &'a Value) -> Self {
        let all = (1 << matrix.ty().shape.rows()) - 1;
        Self { matrix, columns: all, rows: all }
    }

    /// The signed determinant of what is left without `column` and `row`.
    fn cofactor(self, column: usize, row: usize) -> f64 {
        let before = |set: u8, index: usize| (set & ((1 << index) - 1)).count_ones();
        let rest = Self { columns: self.columns & !(1 << column), rows: self.rows & !(1 << row), ..self }.determinant();
        if (before(self.columns, column) + before(self.rows, row)) % 2 == 0 { rest } else { 0.0 - rest }
    }

    fn determinant(self) -> f64 {
        if self.columns == 0 {
            return 1.0;
        }
        let (size, column) = (usize::from(self.matrix.ty().shape.rows()), self.columns.trailing_zeros() as usize);
        let rows = (0..size).filter(|row| self.rows >> row & 1 == 1);
        rows.map(|row| self.matrix.float(column * size + row) * self.cofactor(column, row)).sum()
    }
}

pub fn determinant(matrix: &Value) -> f64 {
    Minor::whole(matrix).determinant()
}

pub fn inverse(matrix: &Value) -> Value {
    let (ty, whole, determinant) = (matrix.ty(), Minor::whole(matrix), determinant(matrix));
    let size = usize::from(ty.shape.rows());
    Value::from_fn(ty, |index| ty.scalar.from_f64(whole.cofactor(index % size, index / size % size) / determinant))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar::F32;

    fn matrix(columns: u8, rows: u8, numbers: &[f64]) -> Value {
        Value::of(F32, Shape::Matrix { columns, rows }, numbers)
    }

    #[test]
    fn products_of_oblong_matrices() {
        let wide = matrix(3, 2, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        let (two, three) = (Value::vector(F32, &[1.0, 10.0]), Value::vector(F32, &[1.0, 10.0, 100.0]));
        assert_eq!(product(two.ty(), &wide, &three), Some(Value::vector(F32, &[531.0, 642.0])));
        assert_eq!(product(three.ty(), &two, &wide), Some(Value::vector(F32, &[21.0, 43.0, 65.0])));
        let square = matrix(2, 2, &[35.0, 44.0, 44.0, 56.0]);
        assert_eq!(product(square.ty(), &wide, &transpose(&wide)), Some(square));
        assert_eq!(outer_product(wide.ty(), &two, &three), Some(matrix(3, 2, &[1.0, 10.0, 10.0, 100.0, 100.0, 1e3])));
    }

    #[test]
    fn an_inverse_undoes_its_matrix() {
        let forth = matrix(3, 3, &[1.0, 0.0, 5.0, 2.0, 1.0, 6.0, 3.0, 4.0, 0.0]);
        assert_eq!(determinant(&forth), 1.0);
        assert_eq!(inverse(&forth), matrix(3, 3, &[-24.0, 20.0, -5.0, 18.0, -15.0, 4.0, 5.0, -4.0, 1.0]));
    }
}
