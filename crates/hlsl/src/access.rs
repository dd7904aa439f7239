//! `.` and `[]`.

use chiaro_hir::ExpressionKind;
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::object::{Kind, Object, Usage};
use crate::place::{Cells, Indirect, Selector, Value};
use crate::record::RecordId;
use crate::scope::Entity;
use crate::syntax::{Name, Path};
use crate::types::{Base, Shape, Type};
use crate::{Checked, Code};

impl<'a> Checker<'a> {
    pub fn member_access(&mut self, base: Value, path: &'a Path) -> Checked<Value> {
        let name = path.last.name;
        let selector = match (base.ty, self.as_object(base.ty).map(|object| object.kind)) {
            (Type::Number(number), _) => match number.shape {
                Shape::Matrix(rows, columns) => cells(self.text(name.symbol), rows, columns).map(Selector::Cells),
                shape => components(self.text(name.symbol), shape.count()).map(Selector::Components),
            },
            (Type::Record(_), _) | (_, Some(Kind::Constants { .. })) => {
                let base = self.contents(base);
                return match self.find_member(base.ty, path)? {
                    Entity::Field(record, index) => self.field(base, record, index),
                    Entity::Value(value) => Ok(Value { expression: self.here(value.expression), ..value }),
                    _ => {
                        self.fail_at(Code::Member, name.span, format!("`{}` is not a variable", self.text(name.symbol)))
                    }
                };
            }
            (_, Some(Kind::Texture(texture)))
                if self.text(name.symbol) == if texture.is_multisampled { "sample" } else { "mips" } =>
            {
                let nothing = self.value(ExpressionKind::Error, Type::Void);
                return Ok(self.indirect(nothing, Indirect::Slice(base, None)));
            }
            _ if self.text(name.symbol) == "Length"
                && let Some(length) = self.as_array(base.ty).and_then(|array| array.length) =>
            {
                return Ok(self.uint(length));
            }
            _ => None,
        };
        match selector {
            Some(selector) => self.select(base, selector),
            None => self.no_member(base.ty, name),
        }
    }

    pub fn no_member<T>(&mut self, ty: Type, name: Name) -> Checked<T> {
        self.fail_at(
            Code::Member,
            name.span,
            format!("`{}` has no member `{}`", self.spell(ty), self.text(name.symbol)),
        )
    }

    /// What `path` names inside the struct `ty`.
    pub fn find_member(&mut self, ty: Type, path: &'a Path) -> Checked<Entity> {
        let (name, scope) = (path.last.name, self.scope_of(Entity::Type(ty.into()), path.last.name.span)?);
        let found = if path.is_qualified() { Some(self.resolve(path)?) } else { self.find_in(scope, name.symbol) };
        match found {
            Some(Entity::Poisoned) => Err(crate::Failed),
            Some(entity) => Ok(entity),
            None => self.no_member(ty, name),
        }
    }

    /// A field of `record`, which is the type of `object` or one of its bases.
    pub fn field(&mut self, object: Value, record: RecordId, index: u32) -> Checked<Value> {
        let object = self.as_base(object, record)?;
        self.select(object, Selector::Field(index))
    }

    pub fn index_access(&mut self, base: Value, index: Value) -> Checked<Value> {
        match (self.as_indirect(base), self.as_object(base.ty).map(|object| object.kind)) {
            (Some(Indirect::Slice(texture, None)), _) => {
                return Ok(self.indirect(base, Indirect::Slice(texture, Some(index))));
            }
            (Some(Indirect::Slice(texture, first)), _) => return self.index_texture(texture, index, first),
            (_, Some(Kind::Texture(_))) => return self.index_texture(base, index, None),
            (_, Some(Kind::Heap { of_samplers })) => {
                let ty = self.object_type(Object::new(Kind::Descriptor { of_samplers }, Type::Void));
                return Ok(Value::temporary(self.convert(index, Type::UINT)?.expression, ty));
            }
            (_, Some(Kind::Structured(Usage::Read | Usage::Write))) => {
                let index = self.convert(index, Type::UINT)?;
                return Ok(self.buffer_element(base, index));
            }
            _ => {}
        }
        let length = match base.ty {
            Type::Record(_) => return self.call_operator("operator[]", &[base, index]),
            Type::Number(number) if let Shape::Vector(length) | Shape::Matrix(length, _) = number.shape => {
                Some(length.into())
            }
            ty if let Some(array) = self.as_array(ty) => array.length,
            ty => return self.fail(Code::Operands, format!("`{}` cannot be indexed", self.spell(ty))),
        };
        let index = match index.ty.as_number().filter(|number| number.base.is_integer()).map(|number| number.base) {
            Some(Base::LiteralInt) => self.convert(index, Type::INT)?,
            Some(base) => self.convert(index, Type::scalar(base))?,
            None => self.convert(index, Type::UINT)?,
        };
        if let Some((known, length)) = self.module.integer_of(index.expression).zip(length)
            && !(0..length.into()).contains(&known)
        {
            let (span, message) =
                (self.span_of(index), format!("index {known} lies outside `{}`", self.spell(base.ty)));
            if base.ty.as_number().is_some() {
                return self.fail_at(Code::Member, span, message);
            }
            self.warn(Code::Member, span, message);
        }
        // SPIR-V forbids a negative constant, even where it is never reached.
        let is_negative = self.module.integer_of(index.expression).is_some_and(|known| known < 0);
        let index = if is_negative { self.uint(u32::MAX) } else { index };
        if matches!(base.ty, Type::Bindings(_)) {
            self.index_bindings(base, index)
        } else {
            self.select(base, Selector::Element(index))
        }
    }
}

/// The components that a swizzle such as `xy` or `rgb` names.
fn components(letters: &str, size: u8) -> Option<SmallVec<[u8; 4]>> {
    let in_set =
        |set: &str| letters.chars().map(|letter| set[..size.into()].find(letter).map(|index| index as u8)).collect();
    ["xyzw", "rgba"].into_iter().find_map(in_set).filter(|_| letters.len() <= 4)
}

/// The components that a swizzle such as `_m00_m11` or `_11_22` names.
fn cells(text: &str, rows: u8, columns: u8) -> Option<Cells> {
    let (prefix, first) = if text.starts_with("_m") { ("_m", b'0') } else { ("_", b'1') };
    let cell = |digits: &str| match *digits.as_bytes() {
        [row, column] => {
            Some((row.checked_sub(first)?, column.checked_sub(first)?)).filter(|cell| cell.0 < rows && cell.1 < columns)
        }
        _ => None,
    };
    text.strip_prefix(prefix)?.split(prefix).map(cell).collect::<Option<Cells>>().filter(|cells| cells.len() <= 4)
}
