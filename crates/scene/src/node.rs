//! A value of a scene that knows its own key.

use std::fmt::Display;

use chiaro_eval::Scalar;
use serde_json::Value;

use crate::{Error, Files, Result};

#[derive(Clone, Copy)]
enum Key<'a> {
    Name(&'a str),
    Index(usize),
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub value: &'a Value,
    parent: Option<(&'a Node<'a>, Key<'a>)>,
}

const SCALARS: &[(&str, Scalar)] = &[
    ("i8", Scalar::I8),
    ("u8", Scalar::U8),
    ("i16", Scalar::I16),
    ("u16", Scalar::U16),
    ("f16", Scalar::F16),
    ("bf16", Scalar::BF16),
    ("i32", Scalar::I32),
    ("u32", Scalar::U32),
    ("f32", Scalar::F32),
    ("i64", Scalar::I64),
    ("u64", Scalar::U64),
    ("f64", Scalar::F64),
];

pub fn quoted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, parent: None }
    }

    pub fn key(&self) -> String {
        match self.parent {
            None => "the scene".into(),
            Some((Node { parent: None, .. }, Key::Name(name))) => name.into(),
            Some((parent, Key::Name(name))) => format!("{}.{name}", parent.key()),
            Some((parent, Key::Index(index))) => format!("{}[{index}]", parent.key()),
        }
    }

    #[cold]
    pub fn error(&self, problem: impl Display) -> Error {
        Error::Key { key: self.key(), problem: problem.to_string() }
    }

    pub fn get(&self, name: &str) -> Option<Node<'_>> {
        let (name, value) = self.value.as_object()?.get_key_value(name)?;
        Some(Node { value, parent: Some((self, Key::Name(name))) })
    }

    pub fn required(&self, name: &str) -> Result<Node<'_>> {
        self.get(name).ok_or_else(|| self.error(format_args!("the key `{name}` is missing")))
    }

    pub fn optional<T>(&self, name: &str, read: impl FnOnce(&Node<'_>) -> Result<T>) -> Result<Option<T>> {
        self.get(name).map(|node| read(&node)).transpose()
    }

    /// Overwrites `setting` if the key is there.
    pub fn update<T>(&self, name: &str, setting: &mut T, read: impl FnOnce(&Node<'_>) -> Result<T>) -> Result {
        self.optional(name, |node| read(node).map(|value| *setting = value)).map(drop)
    }

    pub fn entries(&self) -> Result<impl Iterator<Item = (&str, Node<'_>)>> {
        let table = self.value.as_object().ok_or_else(|| self.error("this must be a table"))?;
        Ok(table
            .iter()
            .map(move |(name, value)| (name.as_str(), Node { value, parent: Some((self, Key::Name(name))) })))
    }

    /// Fails unless this is a table with no other keys.
    pub fn allow(&self, keys: &[&str]) -> Result {
        match self.entries()?.find(|(name, _)| !keys.contains(name)) {
            Some((_, stray)) => {
                Err(stray.error(format_args!("there is no such key; there are {}", quoted(keys.iter().copied()))))
            }
            None => Ok(()),
        }
    }

    pub fn items(&self) -> Result<impl ExactSizeIterator<Item = Node<'_>>> {
        let list = self.value.as_array().ok_or_else(|| self.error("this must be a list"))?;
        Ok(list.iter().enumerate().map(move |(index, value)| Node { value, parent: Some((self, Key::Index(index))) }))
    }

    /// The items of a list, or else the value itself.
    pub fn one_or_many(&self) -> Vec<Node<'_>> {
        self.items().map_or_else(|_| vec![*self], Iterator::collect)
    }

    /// Up to `N` items, which replace the first of `defaults`.
    pub fn tuple<T, const N: usize>(
        &self,
        mut defaults: [T; N],
        read: impl Fn(&Node<'_>) -> Result<T>,
    ) -> Result<[T; N]> {
        for (index, item) in self.one_or_many().iter().enumerate() {
            *defaults.get_mut(index).ok_or_else(|| self.error(format_args!("this takes at most {N} values")))? =
                read(item)?;
        }
        Ok(defaults)
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.error("this must be a string"))
    }

    pub fn truth(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.error("this must be true or false"))
    }

    pub fn count(&self) -> Result<u32> {
        let count = self.value.as_f64().filter(|&count| f64::from(count as u32) == count).map(|count| count as u32);
        count.ok_or_else(|| self.error("this must be a whole number from 0 to 4294967295"))
    }

    pub fn number(&self) -> Result<f64> {
        let special = || self.value.as_str().filter(|text| ["inf", "-inf", "nan"].contains(text))?.parse().ok();
        self.value.as_f64().or_else(special).ok_or_else(|| self.error("this must be a number"))
    }

    pub fn single(&self) -> Result<f32> {
        self.number().map(|number| number as f32)
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(name, _)| Some(*name) == self.value.as_str()).map(|&(_, choice)| choice);
        found.ok_or_else(|| {
            self.error(format_args!("this must be one of {}", quoted(choices.iter().map(|(name, _)| *name))))
        })
    }

    pub fn scalar_type(&self) -> Result<Scalar> {
        self.choice(SCALARS)
    }

    /// A number, a boolean or a bit pattern, as a `scalar`.
    pub fn bits(&self, scalar: Scalar) -> Result<u64> {
        if self.value.is_null() {
            return Err(self.error("this needs a value: `null` is only for `expect`"));
        }
        let width = scalar.bits();
        if let Some(digits) = self.value.as_str().and_then(|text| text.strip_prefix("0x")) {
            let bits = u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= scalar.mask());
            return bits.ok_or_else(|| self.error(format_args!("this is not a pattern of {width} bits")));
        }
        if scalar.is_float() {
            return self.number().map(|number| scalar.from_f64(number));
        }
        let whole = match self.value {
            Value::Bool(truth) => Some(i128::from(*truth)),
            Value::Number(number) => {
                number.as_i128().or(number.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i128))
            }
            _ => None,
        };
        let greatest =
            if scalar == Scalar::Bool { 1 } else { i128::from(scalar.mask() >> u32::from(scalar.is_signed())) };
        let least = if scalar.is_signed() { -greatest - 1 } else { 0 };
        let bits = whole.filter(|whole| (least..=greatest).contains(whole)).map(|whole| scalar.truncate(whole as u64));
        bits.ok_or_else(|| self.error(format_args!("this must be a whole number from {least} to {greatest}")))
    }

    /// The contents of the file that this names.
    pub fn file(&self, files: Files<'_>) -> Result<Vec<u8>> {
        let path = self.text()?;
        files(path).map_err(|error| self.error(format_args!("cannot read `{path}`: {error}")))
    }
}
