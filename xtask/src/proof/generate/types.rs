//! The types of random shaders, and the ways into their parts.

use std::fmt;

use super::{Floats, Generator, Variable, WORDS};

pub const STRUCTS: &str =
    "struct Inner { int n; vec2 f; };\nstruct Outer { uint u; uvec4 v; Inner pair[2]; bool b; uint a[4]; };";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Uint,
    Int,
    Bool,
    Float,
    Uvec2,
    Uvec4,
    Vec2,
    Mat2,
    Array,
    Inner,
    Pair,
    Outer,
}

use Type::*;

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names =
            ["uint", "int", "bool", "float", "uvec2", "uvec4", "vec2", "mat2", "uint[4]", "Inner", "Inner[2]", "Outer"];
        formatter.write_str(names[*self as usize])
    }
}

impl Type {
    /// What a constructor takes.
    pub fn parts(self) -> &'static [Self] {
        match self {
            Uint | Int | Bool | Float => &[],
            Uvec2 => &[Uint; 2],
            Uvec4 | Array => &[Uint; 4],
            Vec2 => &[Float; 2],
            Mat2 => &[Vec2; 2],
            Inner => &[Int, Vec2],
            Pair => &[Inner; 2],
            Outer => &[Uint, Uvec4, Pair, Bool, Array],
        }
    }

    fn members(self) -> &'static [&'static str] {
        match self {
            Inner => &["n", "f"],
            Outer => &["u", "v", "pair", "b", "a"],
            _ => &[],
        }
    }

    pub fn holds(self, wanted: Self) -> bool {
        self == wanted || (self, wanted) == (Uvec4, Uvec2) || self.parts().iter().any(|part| part.holds(wanted))
    }
}

impl Generator {
    pub(super) fn any_type(&mut self) -> Type {
        self.pick(&[
            Uint, Uint, Uint, Uint, Int, Int, Bool, Float, Uvec2, Uvec4, Uvec4, Vec2, Mat2, Array, Inner, Pair, Outer,
        ])
    }

    /// A variable, or a part of one, of type `wanted`.
    pub(super) fn place(&mut self, wanted: Type, is_written: bool, depth: u32) -> Option<String> {
        if wanted == Uint && self.one_in(6) {
            return Some(format!("data[{}]", self.index(WORDS as u32, depth)));
        }
        let fits = |variable: &&Variable| variable.ty.holds(wanted) && (variable.is_writable || !is_written);
        let mut choices: Vec<_> = self.variables.iter().filter(fits).cloned().collect();
        if self.one_in(2) {
            choices.drain(..choices.len().saturating_sub(3));
        }
        let Variable { name, ty, .. } = (!choices.is_empty()).then(|| self.pick(&choices))?;
        Some(self.part(name, ty, wanted, depth))
    }

    /// The way from `text`, a `ty`, to a part of type `wanted`.
    pub(super) fn part(&mut self, mut text: String, mut ty: Type, wanted: Type, depth: u32) -> String {
        while ty != wanted {
            if (ty, wanted) == (Uvec4, Uvec2) {
                return text + self.pick(&[".xy", ".zw", ".wx", ".yx", ".zy"]);
            }
            let choices: Vec<_> = (0..ty.parts().len()).filter(|&at| ty.parts()[at].holds(wanted)).collect();
            let at = self.pick(&choices);
            text += &match ty.members().get(at) {
                Some(member) => format!(".{member}"),
                None => format!("[{}]", self.index(ty.parts().len() as u32, depth)),
            };
            ty = ty.parts()[at];
        }
        text
    }

    fn index(&mut self, length: u32, depth: u32) -> String {
        let counters: Vec<_> =
            self.variables.iter().filter(|variable| variable.name.starts_with('i')).cloned().collect();
        match self.below(6) {
            0 if depth > 0 => format!("{} % {length}u", self.expression(Uint, depth - 1)),
            1 | 2 if !counters.is_empty() => format!("uint({}) % {length}u", self.pick(&counters).name),
            _ => self.below(length).to_string(),
        }
    }

    /// A `uint` that depends on `text`, a `ty` that has no effects.
    pub(super) fn digest(&mut self, text: &str, ty: Type) -> String {
        match (ty, self.floats) {
            (Uint | Int | Bool, _) => format!("uint({text})"),
            (Float, Floats::Exact) => format!("uint(int({text}))"),
            (Float, Floats::Any) => format!("(isnan({text}) ? 1u : floatBitsToUint({text}))"),
            _ => {
                let digest = |(at, &part): (usize, &Type)| {
                    let text =
                        ty.members().get(at).map_or(format!("{text}[{at}]"), |member| format!("{text}.{member}"));
                    format!("{}u * {}", 2 * at + 1, self.digest(&text, part))
                };
                format!("({})", ty.parts().iter().enumerate().map(digest).collect::<Vec<_>>().join(" + "))
            }
        }
    }
}
