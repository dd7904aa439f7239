//! Loads and stores, with the conversions between what is stored and its value.

use chiaro_eval::{Numeric, Shape};
use chiaro_ir::Id;
use chiaro_spirv::{BuiltIn, Decoration, MemoryAccess, Op, StorageClass};

use crate::expression::{Expression, Level};
use crate::layout::Form;
use crate::place::{Index, Part, Place};
use crate::value::{SHARED, local_memory};
use crate::writer::Writer;

impl Writer<'_> {
    pub fn read(&mut self, mut place: Place) -> Expression {
        match (&place.part, place.form.clone()) {
            (Some(Part::Component(_)), _) | (None, Form::Plain(_) | Form::Vector { is_packed: false, .. }) => {
                place.into_reference().into()
            }
            (Some(Part::Column(column)), _) => {
                let column = format!("[{column}]");
                place.part = None;
                self.read(place).suffix(column)
            }
            (None, Form::Vector { ty, .. }) => Expression::call(self.numeric_name(ty), [place.into_reference()]),
            (None, Form::Transposed(_)) => Expression::call("transpose", [place.into_reference()]),
            (None, Form::Strided(_)) => Expression::call(self.loader(&place), [place.into_reference()]),
        }
    }

    /// The statement that stores `value`.
    pub fn write(&mut self, place: Place, value: Expression) -> String {
        // A store must leave a buffer's padding alone, since another view of the buffer may keep data there.
        let skips_gaps = place.space.ends_with("device") && self.has_gaps(&place.form);
        match (&place.part, &place.form) {
            (Some(Part::Component(_)), _) => value.assigned_to(&place.into_reference()),
            (Some(Part::Column(column)), _) => {
                let column = column.to_string();
                Expression::call(self.column_storer(&place), [place.into_reference(), column, value.text]).text
            }
            (None, form) if skips_gaps && let Some(ty) = self.as_vector(form) => {
                let packed = self.form_name(&Form::Vector { ty, is_packed: true });
                format!("*{} = {value}", place.clone().address_as(place.space, &packed))
            }
            (None, Form::Plain(_)) if !skips_gaps => value.assigned_to(&place.into_reference()),
            (None, Form::Vector { .. }) => format!("{} = {value}", place.into_reference()),
            (None, Form::Transposed(_)) if !skips_gaps => format!("{} = transpose({value})", place.into_reference()),
            (None, _) => Expression::call(self.storer(&place), [place.into_reference(), value.text]).text,
        }
    }

    fn as_vector(&self, form: &Form) -> Option<Numeric> {
        match *form {
            Form::Plain(ty) => self.numeric(ty).filter(|ty| !ty.shape.is_matrix()),
            Form::Vector { ty, .. } => Some(ty),
            _ => None,
        }
    }

    fn has_gaps(&self, form: &Form) -> bool {
        let mut ty = match *form {
            Form::Plain(ty) => ty,
            Form::Vector { ty, is_packed } => return !is_packed && ty.shape.rows() == 3,
            Form::Transposed(matrix) => return matrix.shape.columns() == 3,
            Form::Strided(_) => return true,
        };
        while self.module[ty].op == Op::TypeArray {
            ty = self.operand(ty, 0);
        }
        let is_loose = self.layouts.structs.get(&ty).is_some_and(|layout| layout.has_gaps());
        is_loose || self.numeric(ty).is_some_and(|ty| ty.shape.rows() == 3)
    }

    /// The parameter `stored` of a helper, and its element `i`.
    fn stored_parameter(&mut self, place: &Place) -> (String, Place) {
        let mut element = Place::new("stored".into(), place.form.clone(), place.space, 0);
        self.select(&mut element, Index::Computed("i".into()));
        (format!("{} {}& stored", place.space, self.form_name(&place.form)), element)
    }

    /// The type of the value of an array or a matrix, how many parts are stored, and that value's type by rows if they are.
    fn elements(&mut self, form: &Form) -> (String, String, Option<String>) {
        let (ty, is_row_major) = match form {
            Form::Plain(ty) => (*ty, false),
            Form::Strided(strided) => (strided.ty, strided.is_row_major),
            Form::Transposed(matrix) => {
                return (self.numeric_name(*matrix), matrix.shape.rows().to_string(), Some(self.form_name(form)));
            }
            Form::Vector { .. } => return Default::default(),
        };
        match self.numeric(ty) {
            Some(matrix) if is_row_major => self.elements(&Form::Transposed(matrix)),
            Some(matrix) => (self.type_name(ty), matrix.shape.columns().to_string(), None),
            None => (self.type_name(ty), self.array_length(ty), None),
        }
    }

    fn loader(&mut self, place: &Place) -> String {
        let ((parameter, element), (ty, count, by_rows)) = (self.stored_parameter(place), self.elements(&place.form));
        let (element, value) = (self.read(element), if by_rows.is_some() { "transpose(value)" } else { "value" });
        let (own, constant) =
            (by_rows.as_ref().unwrap_or(&ty), if place.space.starts_with("const") { "" } else { "const " });
        let body = format!("{own} value;\nfor (uint i = 0; i < {count}; i++) value[i] = {element};\nreturn {value};");
        self.particular_helper("load", &ty, &format!("{constant}{parameter}"), &body)
    }

    fn storer(&mut self, place: &Place) -> String {
        let key = (place.form.clone(), place.space);
        if let Some(name) = self.helpers.storers.get(&key) {
            return name.clone();
        }
        let (ty, body) = match place.form {
            Form::Plain(ty) if self.module[ty].op == Op::TypeStruct => {
                let count = self.module[ty].operands.len() as u32;
                let store = |member| {
                    let mut ends = [
                        Place::new("stored".into(), Form::Plain(ty), place.space, 0),
                        Place::of_value("value".into(), ty),
                    ];
                    ends.iter_mut().for_each(|end| self.select(end, Index::Fixed(member)));
                    let [target, source] = ends;
                    let value = self.read(source);
                    self.write(target, value) + ";"
                };
                let stores: Vec<_> = (0..count).map(store).collect();
                (self.type_name(ty), stores.join("\n"))
            }
            _ => {
                let ((_, element), (ty, count, by_rows)) = (self.stored_parameter(place), self.elements(&place.form));
                let value = if by_rows.is_some() { "transpose(value)[i]" } else { "value[i]" };
                (ty, format!("for (uint i = 0; i < {count}; i++) {};", self.write(element, value.to_owned().into())))
            }
        };
        let parameters = format!("{} {}& stored, {ty} value", place.space, self.form_name(&place.form));
        let name = self.particular_helper("store", "void", &parameters, &body);
        self.helpers.storers.insert(key, name.clone());
        name
    }

    fn column_storer(&mut self, place: &Place) -> String {
        let matrix = match &place.form {
            Form::Strided(strided) => self.numeric(strided.ty),
            Form::Transposed(matrix) => Some(*matrix),
            _ => None,
        };
        let Some(matrix) = matrix else { return String::new() };
        let (rows, (parameter, row)) = (matrix.shape.rows(), self.stored_parameter(place));
        let ty = self.numeric_name(Numeric { shape: Shape::Vector(rows), ..matrix });
        let body = format!("for (uint i = 0; i < {rows}; i++) {}[column] = value[i];", row.into_reference());
        self.particular_helper("store_column", "void", &format!("{parameter}, uint column, {ty} value"), &body)
    }

    /// Makes an access happen each time, if the source asks for that and the place holds a scalar.
    fn respect_volatile(&mut self, place: Place, access: Id, mask: u32) -> Place {
        let pointer = self.operand(access, 0);
        let is_volatile = place.memory == SHARED
            && (MemoryAccess(mask).intersects(MemoryAccess::Volatile)
                || self.notes.has(self.path(pointer).0, Decoration::Volatile));
        let ty = self.pointee(pointer);
        let Some(scalar) = self.numeric(ty).filter(|ty| is_volatile && ty.shape == Shape::Scalar) else {
            return place;
        };
        let (space, name) = (place.space, self.numeric_name(scalar));
        self.touch(SHARED, SHARED);
        let text = place.address_as(&format!("volatile {space}"), &name).at(Level::Prefix);
        Place { is_address: true, ..Place::new(text, Form::Plain(ty), space, SHARED) }
    }

    pub fn load_instruction(&mut self, id: Id) {
        let pointer = self.operand(id, 0);
        let value = if self.notes.of(pointer, Decoration::BuiltIn) == Some(BuiltIn::HelperInvocation.0) {
            self.is_helper_thread()
        } else {
            let place = self.place(pointer);
            self.touch(place.memory, 0);
            let place = self.respect_volatile(place, id, self.literal(id, 1));
            self.read(place)
        };
        self.define(id, value);
    }

    pub fn store_instruction(&mut self, id: Id) {
        let (pointer, source) = (self.operand(id, 0), self.operand(id, 1));
        let value = if self.module[id].op == Op::CopyMemory {
            let place = self.place(source);
            self.touch(place.memory, 0);
            self.read(place)
        } else {
            self.value(source)
        };
        if self.module[pointer].op == Op::Variable && self.literal(pointer, 0) == StorageClass::Function.0 {
            self.touch(0, local_memory(pointer));
            return self.assign(pointer, value);
        }
        let place = self.place(pointer);
        self.touch(0, place.memory);
        let place = self.respect_volatile(place, id, self.literal(id, 2));
        let statement = self.write(place, value);
        self.statement(statement);
    }
}
