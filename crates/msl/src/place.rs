//! Places in memory: variables, and the paths to their parts.

use std::fmt::Write;

use chiaro_ir::Id;
use chiaro_spirv::{Decoration, Op, StorageClass};
use smallvec::SmallVec;

use crate::expression::{Expression, Level};
use crate::layout::Form;
use crate::survey::{Usage, is_transparent};
use crate::value::{Memory, SHARED, THREAD, local_memory};
use crate::writer::Writer;

pub(crate) const COMPONENTS: &str = "xyzw";

/// An address space, with its qualifiers.
pub(crate) type Space = &'static str;

#[derive(Clone)]
pub(crate) struct Place {
    pub text: String,
    /// The text is the place's address.
    pub is_address: bool,
    pub form: Form,
    pub space: Space,
    pub memory: Memory,
    /// The place is this part of what the text names.
    pub part: Option<Part>,
}

/// What has no address of its own.
#[derive(Clone)]
pub(crate) enum Part {
    Component(Index),
    /// Of a matrix that is stored by rows.
    Column(Index),
}

#[derive(Clone)]
pub(crate) enum Index {
    Fixed(u32),
    Computed(String),
}

impl std::fmt::Display for Index {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Fixed(index) => index.fmt(formatter),
            Self::Computed(text) => text.fmt(formatter),
        }
    }
}

impl Place {
    pub fn new(text: String, form: Form, space: Space, memory: Memory) -> Self {
        Self { text, is_address: false, form, space, memory, part: None }
    }

    /// A value, or a variable that no waiting value reads.
    pub fn of_value(text: String, ty: Id) -> Self {
        Self::new(text, Form::Plain(ty), "thread", 0)
    }

    fn dereference(&mut self) {
        if std::mem::take(&mut self.is_address) {
            self.text = format!("(*{})", self.text);
        }
    }

    /// The text that names the place, or the matrix that holds it if it is a column stored by rows.
    pub fn into_reference(mut self) -> String {
        self.dereference();
        let _ = match self.part {
            Some(Part::Component(Index::Fixed(index @ 0..4))) => {
                write!(self.text, ".{}", &COMPONENTS[index as usize..][..1])
            }
            Some(Part::Component(index)) => write!(self.text, "[{index}]"),
            _ => Ok(()),
        };
        self.text
    }

    /// The address, as a pointer to `ty`. MSL §2.2.1 forbids taking that of a component.
    pub fn address_as(mut self, space: &str, ty: &str) -> Expression {
        let part = self.part.take();
        let whole = Expression::new(
            format!("({space} {ty}*){}{}", if self.is_address { "" } else { "&" }, self.text),
            Level::Prefix,
        );
        match part {
            Some(Part::Component(index)) => whole.binary("+", Expression::new(index.to_string(), Level::Conditional)),
            _ => whole,
        }
    }
}

impl Writer<'_> {
    /// The instructions that lead from a variable, a parameter or an address to `id`, and that root.
    pub fn path(&self, mut id: Id) -> (Id, SmallVec<[Id; 4]>) {
        let mut steps = SmallVec::new();
        while is_transparent(self.module, id) {
            steps.insert(0, id);
            id = self.operand(id, 0);
        }
        (id, steps)
    }

    pub fn index(&mut self, id: Id) -> Index {
        match self.module.as_word(id) {
            Some(index) => Index::Fixed(index),
            None => Index::Computed(self.value(id).unsigned().unwrap_or_else(|signed| signed).text),
        }
    }

    pub fn place(&mut self, pointer: Id) -> Place {
        let (root, steps) = self.path(pointer);
        let mut place = self.root_place(root);
        for step in steps {
            let mut indices = self.module.uses(step).skip(1);
            if self.module[step].op == Op::PtrAccessChain {
                place = self.displace(place, step);
                indices.next();
            }
            for index in indices {
                let index = self.index(index);
                self.descend(&mut place, index);
            }
        }
        place
    }

    fn root_place(&mut self, root: Id) -> Place {
        let ty = self.type_of(root);
        let (class, pointee) = self.module.as_pointer(ty).unwrap_or((StorageClass::Generic, ty));
        let plain = |name, space, memory| Place::new(name, Form::Plain(pointee), space, memory);
        match (self.module[root].op, class) {
            (_, StorageClass::PhysicalStorageBuffer) => {
                let text = self.value(root).at(Level::Postfix);
                Place { is_address: true, ..Place::new(text, self.pointee_form(ty), "device", SHARED) }
            }
            (Op::Variable, _) if let Some(table) = self.table(root) => plain(table, "constant", 0),
            (Op::Variable, StorageClass::Function) => plain(self.local_variable(root), "thread", local_memory(root)),
            (Op::Variable, _) => {
                let global = self.global(root);
                plain(global.name.clone(), global.space, global.memory)
            }
            (Op::FunctionParameter, StorageClass::Workgroup) => plain(self.value(root).text, "threadgroup", SHARED),
            (Op::FunctionParameter, _) => plain(self.value(root).text, "thread", THREAD),
            _ => plain(self.fail("variable pointers are not supported for Metal"), "thread", 0),
        }
    }

    /// The first step of an `OpPtrAccessChain`.
    fn displace(&mut self, place: Place, chain: Id) -> Place {
        let Some(stride) = self.notes.of(self.type_of(self.operand(chain, 0)), Decoration::ArrayStride) else {
            self.fail::<()>("variable pointers are not supported for Metal");
            return place;
        };
        let (ty, count) = (self.form_name(&place.form), self.with_sign(self.operand(chain, 1), true));
        let bytes = place.clone().address_as(place.space, "char");
        let text = format!("(({} {ty}*)({bytes} + long({count}) * {stride}))", place.space);
        Place { text, is_address: true, part: None, ..place }
    }

    /// The value of a pointer that an access chain has made from an address.
    pub fn address(&mut self, pointer: Id) -> Expression {
        let ty = self.type_name(self.type_of(pointer));
        self.place(pointer).address_as("device", ty.trim_start_matches("device ").strip_suffix('*').unwrap_or(&ty))
    }

    pub fn descend(&mut self, place: &mut Place, index: Index) {
        if let Some(Part::Column(column)) = place.part.take() {
            self.select(place, index);
            place.part = Some(Part::Component(column));
            return;
        }
        match &place.form {
            Form::Transposed(_) => place.part = Some(Part::Column(index)),
            Form::Strided(strided) if strided.is_row_major => place.part = Some(Part::Column(index)),
            _ => self.select(place, index),
        }
    }

    /// Goes to a part of what is stored, which is a row if the matrix is stored by rows.
    pub fn select(&mut self, place: &mut Place, index: Index) {
        match (place.form.clone(), index) {
            (Form::Plain(ty), Index::Fixed(index)) if self.module[ty].op == Op::TypeStruct => {
                let names = self.member_names(ty);
                let arrow = if std::mem::take(&mut place.is_address) { "->" } else { "." };
                place.text.extend([arrow, names.get(index as usize).map_or("", String::as_str)]);
                place.form = self.member_form(ty, index as usize);
            }
            (Form::Plain(ty), index) if self.module[ty].op != Op::TypeVector => {
                let element = self.operand(ty, 0);
                place.dereference();
                let _ = write!(place.text, "[{index}]");
                place.form = Form::Plain(element);
                // An array of buffers is one of pointers.
                place.is_address = place.space != "thread"
                    && self.is_block(element)
                    && self.notes.of(ty, Decoration::ArrayStride).is_none();
                if self.module[ty].op == Op::TypeRuntimeArray {
                    place.text += ".value";
                }
            }
            (Form::Plain(_) | Form::Vector { .. }, index) => place.part = Some(Part::Component(index)),
            (Form::Transposed(matrix), index) => {
                place.dereference();
                let _ = write!(place.text, "[{index}]");
                place.form =
                    Form::Vector { ty: crate::types::vector(matrix.scalar, matrix.shape.columns()), is_packed: false };
            }
            (Form::Strided(strided), index) => {
                if strided.overhangs {
                    place.text = place.clone().address_as(place.space, &self.slot_name(&strided)).at(Level::Postfix);
                    place.is_address = false;
                }
                place.dereference();
                let _ = write!(place.text, "[{index}]{}", if strided.is_padded { ".value" } else { "" });
                place.form = strided.element.clone();
            }
        }
    }

    pub fn is_block(&self, ty: Id) -> bool {
        self.notes.has(ty, Decoration::Block) || self.notes.has(ty, Decoration::BufferBlock)
    }

    /// The constant that stands in for `variable`, if that is an array which keeps its first value.
    fn table(&mut self, variable: Id) -> Option<String> {
        let initializer = self.module.id_at(variable, 1).filter(|_| self.is_table(variable))?;
        let wanted = self.notes.name(self.module, variable).or_else(|| self.notes.name(self.module, initializer));
        Some(self.named_constant(initializer, wanted))
    }

    fn is_table(&self, variable: Id) -> bool {
        matches!(StorageClass(self.literal(variable, 0)), StorageClass::Function | StorageClass::Private)
            && self.module[self.pointee(variable)].op == Op::TypeArray
            && !self.survey.usage(variable).contains(Usage::WRITTEN)
            && self.module.id_at(variable, 1).is_some_and(|value| self.can_stand_alone(value))
    }

    pub fn initialize(&mut self, variable: Id) {
        if let Some(initializer) = self.module.id_at(variable, 1).filter(|_| !self.is_table(variable)) {
            let value = self.value(initializer);
            self.assign(variable, value);
        }
    }
}
