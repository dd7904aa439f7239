//! Expressions. They lean towards the constants and shapes that folding has rules for.

use super::types::Type::{self, *};
use super::{BUDGET, Floats, Function, Generator};

/// In a form, a letter in braces stands for an operand: `T` for the form's own type, `x` for the same operand each time.
const INTEGER_FORMS: &[&str] = &[
    "({T} + {T})",
    "({T} + {T})",
    "({T} - {T})",
    "({T} * {T})",
    "({T} & {T})",
    "({T} | {T})",
    "({T} ^ {T})",
    "(~{T})",
    "(-{T})",
    "(-(-{T}))",
    "(~(~{T}))",
    "({T} << ({u} & 31u))",
    "({T} >> ({u} & 31u))",
    "({T} >> 0)",
    "min({T}, {T})",
    "max({T}, {T})",
    "({x} - {x})",
    "({x} ^ {x})",
    "({x} & {x})",
    "(({T} + {x}) - {x})",
    "(({T} - {x}) + {x})",
    "(({T} + {L}) + {L})",
    "(({L} * {T}) * {L})",
    "(({T} & {L}) & {L})",
    "({L} - {T})",
];
const BOOLEAN_FORMS: &[&str] = &[
    "({u} < {u})",
    "({u} <= {u})",
    "({u} == {u})",
    "({u} != {u})",
    "({u} >= {u})",
    "({i} < {i})",
    "({i} > {i})",
    "({i} >= {i})",
    "({f} < {f})",
    "({f} >= {f})",
    "({f} == {f})",
    "({f} != {f})",
    "(!({f} > {f}))",
    "(!({f} <= {f}))",
    "(!({i} <= {i}))",
    "(!{b})",
    "(!{b})",
    "({b} && {b})",
    "({b} && {b})",
    "({b} || {b})",
    "({b} || {b})",
    "({b} ^^ {b})",
    "({b} == {b})",
    "bool({u} & 1u)",
    "bool({u} & 2u)",
    "bool(uint({b}))",
    "any(lessThan({v}, {v}))",
    "({w} == {w})",
    "({x} == {x})",
];
const EXACT_FORMS: &[&str] =
    &["min({T}, {T})", "max({T}, {T})", "abs({T})", "(-{T})", "(-(-{T}))", "({T} * 1.0)", "({T} + 0.0)", "({T} * 0.0)"];
const INEXACT_FORMS: &[&str] = &[
    "({T} + {T})",
    "({T} - {T})",
    "({T} * {T})",
    "({T} / {T})",
    "({T} - 0.0)",
    "(0.0 - {T})",
    "({T} + -0.0)",
    "({T} / 1.0)",
    "({x} - {x})",
    "({x} / {x})",
    "floor({T})",
];

fn own_forms(ty: Type) -> &'static [&'static str] {
    match ty {
        Uint => &[
            "uint({i})",
            "uint({b})",
            "({u} / ({u} | 1u))",
            "({u} % ({u} | 1u))",
            "({u} / 1u)",
            "({u} % 1u)",
            "uint(bitCount({u}))",
        ],
        Int => &[
            "int({u})",
            "int({b})",
            "(({i} & 0xffff) / (({i} & 255) + 1))",
            "(({i} & 0xffff) % (({i} & 255) + 1))",
            "findMSB({u})",
        ],
        Bool => BOOLEAN_FORMS,
        Float => &["float({u} & 63u)", "float({i} >> 26)", "(float({u} & 7u) * float({u} & 7u) - 9.0)", "float({b})"],
        Uvec2 => &["{v}.wy", "{v}.xx", "{w}.yx", "uvec2({u})", "uvec2({v})"],
        Uvec4 => &[
            "uvec4({w}, {w})",
            "uvec4({u}, {w}, {u})",
            "{v}.wzyx",
            "{v}.xyzw",
            "{w}.xyyx",
            "uvec4({x}.xy, {u}, {x}.w)",
            "uvec4({u})",
        ],
        Vec2 => &["vec2({w} & 63u)", "vec2({f})", "{T}.yx"],
        Mat2 => &["transpose({T})", "mat2({f})", "({T} * 1.0)"],
        _ => &[],
    }
}

impl Generator {
    pub(super) fn literal(&mut self, ty: Type) -> String {
        match ty {
            Uint => format!("{}u", self.pick(&[0, 0, 1, 1, 2, 3, 4, 7, 255, 0x8000_0000, u32::MAX])),
            Int => format!("({})", self.pick(&[0, 0, 1, 1, -1, 2, 3, -7, 100, i32::MAX])),
            Bool => self.pick(&["true", "false"]).into(),
            Float if self.floats == Floats::Exact => self.pick(&["0.0", "1.0", "2.0", "(-3.0)"]).into(),
            Float => self.pick(&["0.0", "(-0.0)", "1.0", "(-1.0)", "0.1", "3e38", "1e-40"]).into(),
            _ => self.construct(ty, Self::literal),
        }
    }

    fn construct(&mut self, ty: Type, mut part: impl FnMut(&mut Self, Type) -> String) -> String {
        format!("{ty}({})", ty.parts().iter().map(|&ty| part(self, ty)).collect::<Vec<_>>().join(", "))
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.operand(ty) };
        let is_float = matches!(ty, Float | Vec2);
        let forms = match self.below(12) {
            0 | 1 => return self.place(ty, false, depth + 1).unwrap_or_else(|| self.literal(ty)),
            2 => &["({b} ? {T} : {T})"],
            3 | 4 if let Some(call) = self.call(Some(ty), depth) => return call,
            5 if let whole = self.any_type()
                && whole.holds(ty) =>
            {
                let text = self.expression(whole, depth);
                return self.part(text, whole, ty, depth);
            }
            3..=5 if !ty.parts().is_empty() => return self.construct(ty, |this, part| this.expression(part, depth)),
            6..=10 if matches!(ty, Uint | Int | Uvec2 | Uvec4) => INTEGER_FORMS,
            6..=8 if is_float && self.floats == Floats::Any => INEXACT_FORMS,
            6..=9 if is_float => EXACT_FORMS,
            _ => own_forms(ty),
        };
        if forms.is_empty() {
            return self.operand(ty);
        }
        let form = self.pick(forms);
        self.fill(form, ty, depth)
    }

    fn operand(&mut self, ty: Type) -> String {
        let place = if self.one_in(4) { None } else { self.place(ty, false, 0) };
        place.unwrap_or_else(|| self.literal(ty))
    }

    fn fill(&mut self, form: &str, ty: Type, depth: u32) -> String {
        let same = if ty == Bool { self.pick(&[Uint, Float, Bool]) } else { ty };
        let same = self.operand(same);
        let mut pieces = form.split('{');
        let mut text = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            text += &match &piece[..1] {
                "x" => same.clone(),
                "L" => self.literal(ty),
                letter => {
                    let types = [("u", Uint), ("i", Int), ("b", Bool), ("f", Float), ("w", Uvec2), ("v", Uvec4)];
                    self.expression(types.iter().find(|(name, _)| *name == letter).map_or(ty, |&(_, ty)| ty), depth)
                }
            };
            text += &piece[2..];
        }
        text
    }

    /// A call of a function that returns `result`, or of any.
    pub(super) fn call(&mut self, result: Option<Type>, depth: u32) -> Option<String> {
        let fits = |function: &&Function| {
            result.is_none_or(|ty| function.result == Some(ty))
                && self.cost + self.context.weight * function.cost <= BUDGET
        };
        let choices: Vec<_> = self.functions.iter().filter(fits).cloned().collect();
        let function = (!choices.is_empty()).then(|| self.pick(&choices))?;
        self.cost += self.context.weight * function.cost;
        let argument = |&(qualifier, ty): &(&str, Type)| {
            if qualifier == "in" { Some(self.expression(ty, depth)) } else { self.place(ty, true, depth) }
        };
        let arguments: Vec<_> = function.parameters.iter().map(argument).collect::<Option<_>>()?;
        Some(format!("{}({})", function.name, arguments.join(", ")))
    }
}
