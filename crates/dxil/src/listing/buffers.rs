//! The layouts of constant and structured buffers, from `dx.typeAnnotations`.

use std::fmt::Write;

use chiaro_base::limits;
use rustc_hash::FxHashMap;

use super::resources::{Class, Resource, of_class};
use super::{flag, one_line};
use crate::metadata::View;
use crate::resource::{COMPONENTS, kind};
use crate::text::type_text;
use crate::{Module, Type, TypeId};

/// The tags of a field's annotation.
const MATRIX: u32 = 2;
const OFFSET: u32 = 3;
const NAME: u32 = 6;
const COMPONENT: u32 = 7;
const VECTOR_SIZE: u32 = 13;
const ROW_MAJOR: u32 = 1;

struct Layouts<'a> {
    text: &'a mut String,
    module: &'a Module,
    /// For each struct: its size, then its fields.
    annotations: FxHashMap<TypeId, View<'a>>,
    has_native_halves: bool,
    /// Only the fields of constant buffers have their offsets annotated.
    is_structured: bool,
    /// Nested structs can unfold to far more fields than the module has.
    fields_left: usize,
}

/// Where a struct or field is shown.
#[derive(Clone, Copy)]
struct Place {
    indent: usize,
    offset: u64,
    size: Option<u32>,
}

pub(super) fn definitions(text: &mut String, module: &Module) {
    let mut annotations = FxHashMap::default();
    for structs in module.named("dx.typeAnnotations").filter(|list| list.at(0).word() == Some(0)) {
        for &[value, fields] in structs.elements().skip(1).collect::<Vec<_>>().as_chunks().0 {
            annotations.extend(value.value().and_then(|value| module.type_of(value, &[])).map(|ty| (ty, fields)));
        }
    }
    text.push_str(";\n; Buffer Definitions:\n;\n");
    let has_native_halves = flag::is_set(module, flag::NATIVE_LOW_PRECISION);
    let mut layouts = Layouts {
        text,
        module,
        annotations,
        has_native_halves,
        is_structured: false,
        fields_left: limits::CONSTANT_SCALARS,
    };
    [Class::Constants, Class::ReadOnly, Class::Writable]
        .into_iter()
        .flat_map(|class| of_class(module, class))
        .for_each(|it| layouts.buffer(it));
}

impl Layouts<'_> {
    fn buffer(&mut self, resource: Resource<'_>) {
        let (title, size) = match resource.kind() {
            None if resource.record.at(7).tagged(0).word() == Some(1) => ("tbuffer", Some(resource.number(6))),
            None => ("cbuffer", Some(resource.number(6))),
            Some(kind::TEXTURE_BUFFER) => ("tbuffer", None),
            Some(kind::STRUCTURED) => ("Resource bind info for", Some(resource.stride())),
            Some(_) => return,
        };
        self.is_structured = resource.kind() == Some(kind::STRUCTURED);
        _ = writeln!(self.text, "; {title} {}\n; {{\n;", resource.name());
        let ty = self.resource_type(resource).filter(|ty| self.annotations.contains_key(ty));
        let size = size.or_else(|| self.annotations[&ty?].at(0).word());
        let place = Place { indent: 3, offset: 0, size };
        match ty.map(|ty| (ty, self.module.types.part(ty, Some(0)))) {
            Some((_, Some(element))) if self.is_structured && self.is_plain_struct(element) => {
                self.structure(element, "$Element;", place)
            }
            Some((ty, Some(element))) if self.is_structured => {
                self.field(element, self.annotations[&ty].at(1), "$Element", place);
                self.text.push_str(";\n");
            }
            Some((ty, _)) => self.structure(ty, &(resource.name() + ";"), place),
            None => _ = writeln!(self.text, ";   [{} x i8] (type annotation not present)\n;", size.unwrap_or(0)),
        }
        self.text.push_str("; }\n;\n");
    }

    /// The struct behind a resource's symbol, which a library's record casts from a handle.
    fn resource_type(&self, resource: Resource<'_>) -> Option<TypeId> {
        let symbol = self.module.type_of(resource.record.at(1).value()?, &[])?;
        Some(self.without_arrays(self.module.types.pointee(symbol)?).0)
    }

    fn without_arrays(&self, mut ty: TypeId) -> (TypeId, Vec<u64>) {
        let mut lengths = Vec::new();
        while let Type::Array { element, length } = self.module.types[ty] {
            lengths.push(length);
            ty = element;
        }
        (ty, lengths)
    }

    fn is_plain_struct(&self, ty: TypeId) -> bool {
        matches!(&self.module.types[ty], Type::Identified { name, .. } if !name.starts_with(b"class.matrix."))
    }

    fn line(&mut self, declaration: &str, Place { indent, offset, size }: Place) {
        let (width, size) =
            (53usize.saturating_sub(indent), size.map_or(String::new(), |size| format!(" Size: {size:5}")));
        _ = writeln!(self.text, ";{:indent$}{declaration:<width$}; Offset:{offset:5}{size}", "");
    }

    fn structure(&mut self, ty: TypeId, declarator: &str, place: Place) {
        let (Type::Identified { name, .. }, Type::Struct { members, .. }) =
            (&self.module.types[ty], self.module.types.resolve(ty))
        else {
            return;
        };
        let (indent, annotation) = (place.indent, self.annotations.get(&ty).copied());
        _ = writeln!(
            self.text,
            ";{0:indent$}struct {1}\n;{0:indent$}{{\n;",
            "",
            one_line(&String::from_utf8_lossy(name))
        );
        let mut next = 0u64;
        for (&member, field) in members.iter().zip(annotation.into_iter().flat_map(|fields| fields.elements().skip(1)))
        {
            if self.fields_left == 0 || indent > 4 * limits::TYPE_DEPTH {
                break;
            }
            self.fields_left -= 1;
            let mut offset = field.tagged(OFFSET).word().unwrap_or(0).into();
            if self.is_structured {
                let (size, alignment) = self.extent(member, 0);
                offset = next.checked_next_multiple_of(alignment).unwrap_or(next);
                next = offset.saturating_add(size);
            }
            let inner = Place { indent: indent + 4, offset: place.offset.saturating_add(offset), size: None };
            self.field(member, field, &one_line(&field.tagged(NAME).text()), inner);
        }
        _ = writeln!(self.text, ";{:indent$}", "");
        self.line(&format!("}} {declarator}"), place);
        self.text.push_str(";\n");
    }

    fn field(&mut self, ty: TypeId, annotation: View<'_>, name: &str, place: Place) {
        let ((element, mut lengths), matrix) = (self.without_arrays(ty), annotation.tagged(MATRIX));
        let component = annotation
            .tagged(COMPONENT)
            .word()
            .and_then(|code| COMPONENTS.get(code as usize))
            .unwrap_or(&COMPONENTS[0]);
        let component = if self.has_native_halves { component.2 } else { component.3 };
        let spelt = match (&self.module.types[element], [0, 1, 2].map(|index| matrix.at(index).word())) {
            (element, [Some(rows), Some(columns), order]) => {
                // In a host's layout, a matrix is an array of vectors.
                matches!(element, Type::Vector { .. }).then(|| lengths.pop());
                Some(format!(
                    "{}_major {component}{rows}x{columns}",
                    if order == Some(ROW_MAJOR) { "row" } else { "column" }
                ))
            }
            (Type::Vector { length, .. }, _) => Some(format!("{component}{length}")),
            (Type::Identified { .. }, _) => None,
            (Type::Integer(_) | Type::Float(_), _) => Some(match annotation.tagged(VECTOR_SIZE).word() {
                Some(size) if lengths.pop().is_some() => format!("{component}{size}"),
                _ => component.into(),
            }),
            _ => Some(type_text(self.module, element)),
        };
        let dimensions: String = lengths.iter().map(|length| format!("[{length}]")).collect();
        match spelt {
            Some(spelt) => self.line(&format!("{spelt} {name}{dimensions};"), place),
            None if dimensions.is_empty() => self.structure(element, &format!("{name};"), place),
            None => self.structure(element, &format!("{name}{dimensions};;"), place),
        }
    }

    /// The size and alignment of `ty` in a structured buffer, where a vector is aligned as its component is.
    fn extent(&mut self, ty: TypeId, depth: usize) -> (u64, u64) {
        self.fields_left = self.fields_left.saturating_sub(1);
        match self.module.types.resolve(ty) {
            _ if depth > limits::TYPE_DEPTH || self.fields_left == 0 => (0, 1),
            Type::Integer(64) | Type::Float(64) => (8, 8),
            Type::Integer(16) | Type::Float(16) if self.has_native_halves => (2, 2),
            &Type::Array { element, length } | &Type::Vector { element, length } => {
                let (size, alignment) = self.extent(element, depth + 1);
                (size.saturating_mul(length), alignment)
            }
            Type::Struct { members, .. } => {
                let round = |size: u64, alignment| size.checked_next_multiple_of(alignment).unwrap_or(size);
                let add = |(size, most): (u64, u64), (more, alignment): (u64, u64)| {
                    (round(size, alignment).saturating_add(more), most.max(alignment))
                };
                let (size, alignment) = members.iter().map(|&member| self.extent(member, depth + 1)).fold((0, 1), add);
                (round(size, alignment), alignment)
            }
            _ => (4, 4),
        }
    }
}
