//! Compares what a shader wrote with what its case expects.

use chiaro_eval::Scalar;
use serde_json::Value;

use crate::Result;
use crate::trial::case::{bits, items, scalar};

/// By the rules of `execute`.
pub fn compare(expected: &Value, bytes: &[u8]) -> Result {
    let ty = scalar(expected);
    let found = bytes
        .chunks(ty.bytes() as usize)
        .map(|bytes| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)));
    for (index, (value, got)) in
        items(&expected["values"]).zip(found).enumerate().filter(|(_, (value, _))| !value.is_null())
    {
        let wanted = bits(ty, value);
        let margin = expected["abs"].get(index).unwrap_or(&expected["abs"]).as_f64();
        if got != wanted && !(ty.is_float() && is_close(ty, [got, wanted], expected["ulp"].as_u64(), margin)) {
            let got = if ty.is_float() {
                ty.to_f64(got).to_string()
            } else {
                ty.widen(got, value.as_i64() < Some(0)).to_string()
            };
            return Err(format!("buffer {} value {index} is {got}, expected {value}", expected["buffer"]).into());
        }
    }
    Ok(())
}

fn is_close(ty: Scalar, bits: [u64; 2], ulps: Option<u64>, margin: Option<f64>) -> bool {
    let ([got, wanted], sign) = (bits.map(|bits| ty.to_f64(bits)), 1i128 << (ty.bits() - 1));
    let [first, second] = bits.map(i128::from).map(|bits| if bits & sign == 0 { bits } else { sign - bits });
    let is_flushed = got == 0.0 && ty == Scalar::F32 && wanted.abs() < f32::MIN_POSITIVE.into();
    got.is_nan() && wanted.is_nan()
        || (ulps.is_some() || margin.is_some())
            && got.is_finite()
            && wanted.is_finite()
            && (first.abs_diff(second) <= ulps.unwrap_or(0).into()
                || (got - wanted).abs() <= margin.unwrap_or(0.0)
                || is_flushed)
}
