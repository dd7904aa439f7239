//! Values and their types as text.

use std::fmt::Write;

use chiaro_eval::{Numeric, Scalar, ScalarKind, Shape};
use chiaro_interp::types::Kind;
use chiaro_ir::debug::Type;

use crate::value::{Cell, Data, Form, Reader, Value};

/// What is nested deeper is left out.
const MOST_DEPTH: u32 = 32;

#[derive(Clone, Copy)]
pub struct Style {
    /// After this many scalars, the rest are only counted.
    pub most_scalars: usize,
    /// Shows the bits of each scalar.
    pub is_hexadecimal: bool,
}

impl Style {
    pub const BRIEF: Self = Self { most_scalars: 16, is_hexadecimal: false };
    pub const FULL: Self = Self { most_scalars: 200, ..Self::BRIEF };
}

pub fn numeric_name(ty: Numeric, is_hlsl: bool) -> String {
    let scalar = chiaro_scene::numeric_name(Numeric { shape: Shape::Scalar, ..ty });
    match ty.shape {
        Shape::Vector(size) if is_hlsl => format!("{scalar}{size}"),
        Shape::Matrix { columns, rows } if is_hlsl => format!("{scalar}{columns}x{rows}"),
        _ => chiaro_scene::numeric_name(ty),
    }
}

struct Writer<'v> {
    reader: Reader<'v>,
    style: Style,
    text: String,
    scalars: usize,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value<'_>, depth: u32) {
        let (reader, form) = (self.reader, self.reader.form(value));
        let brackets = match (value.absence(), form) {
            (Some(absence), _) => return self.cell(Scalar::U32, Err(absence), false),
            (_, Form::Numeric(Numeric { scalar, shape: Shape::Scalar })) => {
                return self.cell(scalar, reader.cell(value), self.style.is_hexadecimal);
            }
            (_, Form::Pointer) => return self.cell(Scalar::U64, reader.cell(value), true),
            (_, Form::Image(_) | Form::Opaque) => {
                self.scalars += 1;
                return self.text += &reader.resource(value);
            }
            (_, Form::Numeric(Numeric { shape: Shape::Vector(_), .. })) => ['(', ')'],
            (_, Form::Numeric(_) | Form::Array(_)) => ['[', ']'],
            (_, Form::Struct(_)) => ['{', '}'],
        };
        let start = self.text.len();
        self.text.push(brackets[0]);
        for index in 0..form.count() {
            self.text += if index > 0 { ", " } else { "" };
            if depth > MOST_DEPTH || self.scalars >= self.style.most_scalars && brackets[0] != '(' {
                _ = write!(self.text, "... {} more", form.count() - index);
                break;
            }
            let name = matches!(form, Form::Struct(_)).then(|| reader.member_name(value, index));
            self.text.extend(name.filter(|name| !name.is_empty()).map(|name| format!("{name} = ")));
            self.value(&reader.part(value, index), depth + 1);
        }
        self.text.push(brackets[1]);
        self.scalars += usize::from(form.count() == 0);
        // Say once that a vector or a matrix is absent, not for each of its scalars.
        if let (Form::Numeric(_), cells @ [Err(absence), ..]) = (form, &reader.cells_if_numeric(value)[..])
            && cells.iter().all(|cell| *cell == Err(*absence))
        {
            self.text.replace_range(start.., &format!("<{absence}>"));
        }
    }

    fn cell(&mut self, scalar: Scalar, cell: Cell, is_hexadecimal: bool) {
        self.scalars += 1;
        self.text += &match cell {
            Err(absence) => format!("<{absence}>"),
            Ok(bits) if is_hexadecimal && scalar.kind() != ScalarKind::Bool => format!("{bits:#x}"),
            Ok(bits) => chiaro_scene::number(scalar, bits),
        };
    }
}

impl Reader<'_> {
    pub fn show(self, value: &Value<'_>, style: Style) -> String {
        let mut writer = Writer { reader: self, style, text: String::new(), scalars: 0 };
        writer.value(value, 0);
        writer.text
    }

    fn cells_if_numeric(self, value: &Value<'_>) -> Vec<Cell> {
        if let Form::Numeric(_) = self.form(value) { self.cells(value) } else { Vec::new() }
    }

    fn resource(self, value: &Value<'_>) -> String {
        let bound = match (self.form(value), &value.data) {
            (Form::Image(_), &Data::Stored(handle)) => self.stop.image(handle, self.lane),
            _ => None,
        };
        let Some(image) = bound.and_then(|(_, buffer)| buffer.image.as_ref()) else {
            return format!("<{}>", self.type_name(value));
        };
        let [width, height, depth] = image.size;
        let more = [(depth, "slices"), (image.layers, "layers"), (image.levels, "levels")];
        let more: String =
            more.iter().filter(|(count, _)| *count > 1).map(|(count, noun)| format!(", {count} {noun}")).collect();
        format!("<image of {width} by {height} texels{more}>")
    }

    /// As the source's language spells it.
    pub fn type_name(self, value: &Value<'_>) -> String {
        let (mut value, mut sizes) = (value.clone(), String::new());
        for _ in 0..MOST_DEPTH {
            let Form::Array(count) = self.form(&value) else { break };
            _ = write!(sizes, "[{count}]");
            value = self.part(&value, 0);
        }
        let stored = if let Data::Stored(storage) = value.data { Some(storage.layout.ty) } else { None };
        let kind = stored.and_then(|ty| value.shader.ty(ty).ok()).map(|ty| &ty.kind);
        let name = match (self.form(&value), value.debug_type(), kind) {
            (Form::Numeric(numeric), ..) => return numeric_name(numeric, value.is_hlsl()) + &sizes,
            (_, _, Some(&Kind::Pointer { pointee, .. })) => value.shader.name(pointee, None).unwrap_or("pointer"),
            (_, Some(Type::Struct { declaration, .. }), _) => &declaration.name,
            (Form::Struct(_), ..) => stored.and_then(|ty| value.shader.name(ty, None)).unwrap_or("struct"),
            (_, Some(Type::Opaque { name }), _) if !name.starts_with("type.") => name,
            (Form::Image(_), ..) => "image",
            (_, _, Some(Kind::Sampler)) => "sampler",
            _ => "unknown",
        };
        name.trim_start_matches("type.").to_owned() + &sizes
    }
}
