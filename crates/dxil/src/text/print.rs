//! Printing a module's types, globals and constants.

use std::fmt::Write;

use super::numbering::Numbering;
use super::spelling::{self, quoted};
use crate::module::{EXTERNAL, LINKAGES};
use crate::{
    Attribute, Constant, ConstantKind, Global, GlobalId, GlobalKind, Local, Module, Type, TypeId, Value, attribute,
};

/// The module's text, from its data layout on.
pub fn print(module: &Module) -> String {
    let mut printer = Printer::new(module, Numbering::of(module));
    let mut text = String::new();
    for (what, value) in [("datalayout", &module.data_layout), ("triple", &module.triple)] {
        if !value.is_empty() {
            _ = writeln!(text, "target {what} = {}", quoted(value));
        }
    }
    paragraph(&mut text, printer.numbering.structs.iter().map(|&id| printer.struct_definition(id)));
    paragraph(&mut text, module.variables().map(|(id, variable)| printer.variable(id, variable)));
    module.functions().for_each(|(id, function)| printer.function(&mut text, id, function));
    let groups = printer.numbering.attribute_groups.iter().enumerate();
    paragraph(
        &mut text,
        groups.map(|(number, group)| format!("attributes #{number} = {{ {} }}", attributes(*group, true))),
    );
    paragraph(&mut text, module.named_metadata.iter().map(|(name, nodes)| printer.named_metadata(name, nodes)));
    paragraph(&mut text, printer.numbering.nodes.iter().map(|&id| printer.node_definition(id)));
    text
}

pub fn type_text(module: &Module, ty: TypeId) -> String {
    Printer::new(module, Numbering::default()).ty(ty)
}

/// An empty line and then `lines`, if there are any.
fn paragraph(text: &mut String, lines: impl Iterator<Item = String>) {
    for (index, line) in lines.enumerate() {
        _ = writeln!(text, "{}{line}", if index == 0 { "\n" } else { "" });
    }
}

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// `text` if `condition` holds.
pub(super) fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

pub(super) fn alignment(bytes: u32) -> String {
    if bytes == 0 { String::new() } else { format!(", align {bytes}") }
}

/// With a space after it, or empty if it is the default.
pub(super) fn linkage(code: u8) -> String {
    LINKAGES
        .iter()
        .find(|known| known.0 == code && code != EXTERNAL)
        .map_or(String::new(), |known| format!("{} ", known.1))
}

pub(super) fn attributes<'a>(group: impl IntoIterator<Item = &'a Attribute>, in_definition: bool) -> String {
    let spell = |attribute: &Attribute| match attribute {
        Attribute::Text { key, value } if value.is_empty() => quoted(key),
        Attribute::Text { key, value } => format!("{}={}", quoted(key), quoted(value)),
        &Attribute::Known { code, number } => match (attribute::NAMES[usize::from(code)], number) {
            (name, None) => name.into(),
            (name, Some(number)) if in_definition => format!("{name}={number}"),
            (name, Some(number)) if code == attribute::ALIGN => format!("{name} {number}"),
            (name, Some(number)) => format!("{name}({number})"),
        },
    };
    group.into_iter().map(spell).collect::<Vec<_>>().join(" ")
}

pub(super) struct Printer<'a> {
    pub module: &'a Module,
    pub numbering: Numbering<'a>,
    /// Of the function that is being printed.
    pub locals: &'a [Local],
    pub local_names: Vec<String>,
    pub block_names: Vec<String>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, numbering: Numbering<'a>) -> Self {
        Self { module, numbering, locals: &[], local_names: Vec::new(), block_names: Vec::new() }
    }

    pub fn ty(&self, id: TypeId) -> String {
        let types = |types: &[TypeId]| types.iter().map(|&ty| self.ty(ty)).collect::<Vec<_>>();
        match &self.module.types[id] {
            Type::Void => "void".into(),
            Type::Label => "label".into(),
            Type::Metadata => "metadata".into(),
            Type::Float(16) => "half".into(),
            Type::Float(32) => "float".into(),
            Type::Float(_) => "double".into(),
            Type::Integer(bits) => format!("i{bits}"),
            Type::Pointer { pointee, space: 0 } => self.ty(*pointee) + "*",
            Type::Pointer { pointee, space } => format!("{} addrspace({space})*", self.ty(*pointee)),
            Type::Array { element, length } => format!("[{length} x {}]", self.ty(*element)),
            Type::Vector { element, length } => format!("<{length} x {}>", self.ty(*element)),
            Type::Function { result, parameters, variadic } => {
                format!(
                    "{} ({})",
                    self.ty(*result),
                    list(types(parameters).into_iter().chain(variadic.then(|| "...".into())))
                )
            }
            Type::Struct { members, packed } => braces(&list(types(members)), *packed),
            Type::Identified { name, .. } if name.is_empty() => {
                format!("%{}", self.numbering.structs.iter().position(|&it| it == id).unwrap_or_default())
            }
            Type::Identified { name, .. } => format!("%{}", spelling::name(name)),
        }
    }

    fn struct_definition(&self, id: TypeId) -> String {
        let body = if let Type::Identified { body: Some(body), .. } = self.module.types[id] {
            self.ty(body)
        } else {
            "opaque".into()
        };
        format!("{} = type {body}", self.ty(id))
    }

    fn variable(&self, id: GlobalId, global: &Global) -> String {
        let (&GlobalKind::Variable { is_constant, initializer }, &Type::Pointer { pointee, space }) =
            (&global.kind, &self.module.types[global.ty])
        else {
            return String::new();
        };
        let external = when(initializer.is_none() && global.linkage == EXTERNAL, "external ");
        format!(
            "{} = {external}{}{}{}{} {}{}{}",
            self.value(Value::Global(id)),
            linkage(global.linkage),
            when(global.unnamed_address, "unnamed_addr "),
            when(space != 0, &format!("addrspace({space}) ")),
            if is_constant { "constant" } else { "global" },
            self.ty(pointee),
            initializer.map_or(String::new(), |value| format!(" {}", self.value(value))),
            alignment(global.alignment),
        )
    }

    pub fn type_of(&self, value: Value) -> String {
        match self.module.type_of(value, self.locals) {
            Some(ty) => self.ty(ty),
            None if matches!(value, Value::Block(_)) => "label".into(),
            None => "metadata".into(),
        }
    }

    pub fn typed(&self, value: Value) -> String {
        format!("{} {}", self.type_of(value), self.value(value))
    }

    pub fn typed_list(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.typed(value)))
    }

    pub fn value(&self, value: Value) -> String {
        match value {
            Value::Global(id) => match self.numbering.unnamed_globals.iter().position(|&it| it == id) {
                Some(number) => format!("@{number}"),
                None => format!("@{}", spelling::name(&self.module.globals[id].name)),
            },
            Value::Constant(id) => self.constant(&self.module.constants[id]),
            Value::Local(index) => format!("%{}", self.local_names[index as usize]),
            Value::Block(index) => format!("%{}", self.block_names[index as usize]),
            Value::Metadata(id) => self.metadata(Some(id)),
        }
    }

    fn scalar(&self, ty: TypeId, bits: u64) -> String {
        match self.module.types[ty] {
            Type::Float(width) => spelling::float(width, bits),
            Type::Integer(1) => (bits & 1 != 0).to_string(),
            Type::Integer(width) => ((bits << (64 - width)) as i64 >> (64 - width)).to_string(),
            Type::Pointer { .. } => "null".into(),
            _ => "zeroinitializer".into(),
        }
    }

    fn constant(&self, &Constant { ty, ref kind }: &Constant) -> String {
        let (whole, element) = (self.module.types.resolve(ty), self.module.types.part(ty, None).unwrap_or(ty));
        let parts = match kind {
            ConstantKind::Undefined => return "undef".into(),
            ConstantKind::Null => return self.scalar(ty, 0),
            ConstantKind::Bits(bits) => return self.scalar(ty, *bits),
            ConstantKind::Expression(operation, operands) => return self.constant_expression(operation, operands),
            ConstantKind::Data(parts)
                if matches!((whole, &self.module.types[element]), (Type::Array { .. }, Type::Integer(8))) =>
            {
                return format!("c{}", quoted(&parts.iter().map(|&part| part as u8).collect::<Vec<_>>()));
            }
            ConstantKind::Data(parts) => {
                list(parts.iter().map(|&bits| format!("{} {}", self.ty(element), self.scalar(element, bits))))
            }
            ConstantKind::Aggregate(parts) => self.typed_list(parts),
        };
        match whole {
            Type::Struct { packed, .. } => braces(&parts, *packed),
            Type::Vector { .. } => format!("<{parts}>"),
            _ => format!("[{parts}]"),
        }
    }
}

fn braces(parts: &str, packed: bool) -> String {
    let space = when(!parts.is_empty(), " ");
    format!("{}{{{space}{parts}{space}}}{}", when(packed, "<"), when(packed, ">"))
}
