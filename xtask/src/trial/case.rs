//! Reads the JSON of a suite's case.

use std::path::Path;
use std::process::Command;

use chiaro_eval::{Scalar, ScalarKind};
use serde_json::Value;

pub fn name_of(case: &Value) -> String {
    case["name"].as_str().unwrap_or_default().into()
}

pub fn drop_in(chiaro: &Path, case: &Value) -> Command {
    let mut command = Command::new(chiaro);
    command.args(case["tool"].as_str());
    command
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn number(value: &Value) -> u32 {
    value.as_u64().unwrap_or(0) as u32
}

pub fn scalar(typed: &Value) -> Scalar {
    let (letter, width) = typed["type"].as_str().unwrap_or("u32").split_at(1);
    let kind = if letter == "f" { ScalarKind::Float } else { ScalarKind::Unsigned };
    width.parse().ok().and_then(|width| Scalar::of(kind, width)).unwrap_or(Scalar::U32)
}

pub fn bits(scalar: Scalar, value: &Value) -> u64 {
    let bits = match value.as_str() {
        Some(pattern) => u64::from_str_radix(pattern.trim_start_matches("0x"), 16).ok(),
        None if scalar.is_float() => value.as_f64().map(|value| scalar.from_f64(value)),
        None => value.as_u64().or(value.as_i64().map(i64::cast_unsigned)),
    };
    scalar.truncate(bits.unwrap_or(0))
}

pub fn bytes(typed: &Value) -> Vec<u8> {
    let scalar = scalar(typed);
    items(&typed["values"])
        .flat_map(|value| bits(scalar, value).to_le_bytes().into_iter().take(scalar.bytes() as usize))
        .collect()
}
