//! Values, and writing to those that are places.

use chiaro_base::define_id;
use chiaro_hir::{BinaryOp, Expression, ExpressionId, ExpressionKind as Kind};
use smallvec::SmallVec;

use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::stage::PortId;
use crate::types::{Base, Number, Shape, Type};
use crate::{Checked, Code};

define_id! { pub struct IndirectId; }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// No place at all.
    Temporary,
    Const,
    /// It belongs to the host program: a member of a constant buffer, a read-only buffer, or a global resource.
    Uniform,
    Writable,
    Indirect(IndirectId),
}

/// A checked expression.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// What reads it. Unless the access is indirect, this is also the place, if it is one.
    pub expression: ExpressionId,
    pub ty: Type,
    pub access: Access,
}

impl Value {
    pub fn temporary(expression: ExpressionId, ty: Type) -> Self {
        Self { expression, ty, access: Access::Temporary }
    }
}

/// Up to four components of a matrix, by row and column.
pub type Cells = SmallVec<[(u8, u8); 4]>;

/// A step from a whole to a part.
#[derive(Clone)]
pub enum Selector {
    /// By its place among the record's fields.
    Field(u32),
    Element(Value),
    Components(SmallVec<[u8; 4]>),
    Cells(Cells),
}

/// What can be assigned to, but is no place in the tree.
#[derive(Clone)]
pub enum Indirect {
    /// `texture` is the place of an image.
    Texel { texture: Value, coordinate: Value, sample: Option<Value> },
    /// A part of what is itself indirect, a bit-field, or several components of a matrix.
    Part(Value, Selector),
    /// What `++` or `--` stands before. It is stepped once it has been pinned.
    Stepped(chiaro_preprocess::TokenKind, Value),
    /// `mips` or `sample` of a texture, and perhaps the first index after it. It has no value.
    Slice(Value, Option<Value>),
    /// Outputs of a mesh shader, and the vertex or primitive that has been chosen. They cannot be read.
    Output(PortId, Option<Value>),
}

impl Checker<'_> {
    pub fn indirect(&mut self, value: Value, indirect: Indirect) -> Value {
        Value { access: Access::Indirect(self.indirects.push(indirect)), ..value }
    }

    pub fn as_indirect(&self, value: Value) -> Option<Indirect> {
        if let Access::Indirect(id) = value.access { Some(self.indirects[id].clone()) } else { None }
    }

    pub fn require_readable(&mut self, value: Value) -> Checked {
        let Access::Indirect(id) = value.access else { return Ok(()) };
        match self.indirects[id] {
            Indirect::Output(..) => {
                self.fail_at(Code::Stage, self.span_of(value), "the outputs of a mesh shader cannot be read")
            }
            Indirect::Slice(..) => self.fail_at(Code::Operands, self.span_of(value), "this needs two indices"),
            Indirect::Part(whole, _) => self.require_readable(whole),
            Indirect::Texel { .. } | Indirect::Stepped(..) => Ok(()),
        }
    }

    pub fn require_writable(&mut self, value: Value) -> Checked {
        let reason = match value.access {
            Access::Writable | Access::Indirect(_) if value.ty != Type::Void => return Ok(()),
            Access::Const => "it is constant",
            Access::Uniform => "it is read-only, and belongs to the host program",
            _ => "it is not a variable, or repeats a component",
        };
        let span = self.span_of(value);
        let text = self.session.sources.text(span);
        let subject = if text.len() <= 40 && !text.is_empty() { format!("`{text}`") } else { "this".into() };
        self.fail_at(Code::ReadOnly, span, format!("cannot write to {subject}: {reason}"))
    }

    /// The same place, with whatever chooses it evaluated once, by `setup`.
    pub fn pin(&mut self, place: Value, setup: &mut Setup) -> Checked<Value> {
        match self.as_indirect(place) {
            None => Ok(Value { expression: self.pin_expression(place.expression, setup), ..place }),
            Some(Indirect::Texel { texture, coordinate, sample }) => {
                let (texture, coordinate) = (self.pin(texture, setup)?, self.snapshot(coordinate, setup));
                let sample = sample.map(|sample| self.snapshot(sample, setup));
                self.texel(texture, coordinate, sample)
            }
            Some(Indirect::Part(whole, selector)) => {
                let whole = self.pin(whole, setup)?;
                let selector = match selector {
                    Selector::Element(index) => Selector::Element(self.snapshot(index, setup)),
                    fixed => fixed,
                };
                self.select(whole, selector)
            }
            Some(Indirect::Output(port, index)) => {
                let index = index.map(|index| self.snapshot(index, setup));
                Ok(self.indirect(place, Indirect::Output(port, index)))
            }
            Some(Indirect::Stepped(operator, target)) => {
                let target = self.pin(target, setup)?;
                setup.push(self.increment(operator, target, true)?.expression);
                Ok(target)
            }
            Some(Indirect::Slice(..)) => Ok(place),
        }
    }

    fn pin_expression(&mut self, place: ExpressionId, setup: &mut Setup) -> ExpressionId {
        let (mut steps, mut root) = (SmallVec::<[Expression; 4]>::new(), place);
        while let Kind::Member { base, .. } | Kind::Index { base, .. } | Kind::Swizzle { base, .. } =
            self.module[root].kind
        {
            steps.push(self.module[root]);
            root = base;
        }
        let first = self.module[root];
        root = match first.kind {
            Kind::Variable(_) => root,
            Kind::Dereference(pointer) => {
                let kind = Kind::Dereference(self.hold(pointer, setup));
                self.module.expressions.push(Expression { kind, ..first })
            }
            _ => self.hold(root, setup),
        };
        for mut step in steps.into_iter().rev() {
            match &mut step.kind {
                Kind::Index { base, index } => (*base, *index) = (root, self.hold(*index, setup)),
                Kind::Member { base, .. } | Kind::Swizzle { base, .. } => *base = root,
                _ => {}
            }
            root = self.module.expressions.push(step);
        }
        root
    }

    /// What `expression` gives when `setup` runs.
    pub fn hold(&mut self, expression: ExpressionId, setup: &mut Setup) -> ExpressionId {
        let Expression { kind, ty, span, .. } = self.module[expression];
        match kind {
            Kind::Constant(_) => expression,
            Kind::NonUniform(inner) => {
                let held = self.hold(inner, setup);
                self.node(Kind::NonUniform(held), ty)
            }
            _ => {
                let variable = self.new_variable(
                    chiaro_base::Symbol::EMPTY,
                    span,
                    ty,
                    chiaro_hir::Storage::Local,
                    Default::default(),
                );
                let target = self.node(Kind::Variable(variable), ty);
                setup.push(self.node(Kind::Assign { op: None, target, value: expression }, ty));
                target
            }
        }
    }

    /// Stores `value`, which has the type of the writable `target`, and gives it.
    pub fn assign(&mut self, target: Value, value: Value) -> Checked<Value> {
        self.effects += 1;
        if target.access == Access::Writable {
            return Ok(self.put(target, value));
        }
        let mut setup = Setup::new();
        let (value, target) = (self.snapshot(value, &mut setup), self.pin(target, &mut setup)?);
        self.store(target, value, &mut setup)?;
        Ok(self.after(&setup, value))
    }

    /// Has `setup` store a shared `value` to a pinned `target`.
    pub fn store(&mut self, target: Value, value: Value, setup: &mut Setup) -> Checked {
        match self.as_indirect(target) {
            None => setup.push(self.put(target, value).expression),
            Some(Indirect::Texel { texture, coordinate, sample }) => {
                setup.push(self.write_texel(texture, coordinate, sample, value)?)
            }
            Some(Indirect::Output(port, Some(index))) => self.write_port(port, Some(index), value, setup)?,
            Some(Indirect::Output(..) | Indirect::Slice(..)) => {
                return self.fail(Code::ReadOnly, "this needs an index");
            }
            Some(Indirect::Part(whole, Selector::Components(chosen)))
                if let Some(Indirect::Output(port, Some(vertex))) = self.as_indirect(whole) =>
            {
                for (index, component) in (0..).zip(chosen) {
                    let value = self.components(value, &[index]);
                    self.write_component(port, vertex, component, value, setup)?;
                }
            }
            Some(Indirect::Part(whole, selector)) if whole.access != Access::Writable => {
                let copy = self.copy(whole, setup);
                let part = self.select(copy, selector)?;
                self.store(part, value, setup)?;
                self.store(whole, copy, setup)?;
            }
            Some(Indirect::Part(matrix, Selector::Cells(cells))) => {
                for (index, cell) in (0..).zip(cells) {
                    let (cell, component) = (self.cell(matrix, cell), self.components(value, &[index]));
                    setup.push(self.put(cell, component).expression);
                }
            }
            Some(Indirect::Part(record, Selector::Field(field))) => setup.push(self.write_bits(record, field, value)?),
            Some(Indirect::Part(..) | Indirect::Stepped(..)) => return self.unsupported("assigning to this part"),
        }
        Ok(())
    }

    /// The part of `whole` that `selector`, which fits its type, chooses.
    pub fn select(&mut self, whole: Value, selector: Selector) -> Checked<Value> {
        if let Some(Indirect::Output(port, index)) = self.as_indirect(whole) {
            return self.select_output(whole, port, index, selector);
        }
        let (part, is_direct) = match (&selector, whole.ty) {
            (&Selector::Field(field), _) => self.read_field(whole, field)?,
            (Selector::Components(chosen), _) => {
                let is_repeated = (1..chosen.len()).any(|index| chosen[..index].contains(&chosen[index]));
                let part = self.components(whole, chosen);
                if part.expression == whole.expression {
                    return Ok(part);
                }
                if is_repeated {
                    return Ok(Value::temporary(part.expression, part.ty));
                }
                (part, true)
            }
            (Selector::Cells(cells), _) if cells.len() == 1 => (self.cell(whole, cells[0]), true),
            (Selector::Cells(cells), ty) => {
                let mut setup = Setup::new();
                let matrix = self.share(whole, &mut setup);
                let parts: Values = cells.iter().map(|&cell| self.cell(matrix, cell)).collect();
                let base = ty.as_number().map_or(Base::Float, |number| number.base);
                let vector = self.gather(&parts, Number { base, shape: Shape::Vector(parts.len() as u8) });
                let vector = self.after(&setup, vector);
                if (1..cells.len()).any(|index| cells[..index].contains(&cells[index])) {
                    return Ok(vector);
                }
                (vector, false)
            }
            (&Selector::Element(index), Type::Number(Number { base, shape })) => {
                let (count, ty) = match shape {
                    Shape::Matrix(rows, columns) => (rows, Type::new(base, Shape::Vector(columns))),
                    _ => (shape.count(), Type::scalar(base)),
                };
                // The tree has no dimension of length 1, and its index can only be 0.
                (
                    if count == 1 {
                        self.after_index(index, Value { ty, ..whole })
                    } else {
                        self.element(whole, index, ty)
                    },
                    true,
                )
            }
            (&Selector::Element(index), ty) => {
                let element = self.as_array(ty).map_or(ty, |array| array.element);
                (self.element(whole, index, element), true)
            }
        };
        Ok(match whole.access {
            Access::Indirect(_) => self.indirect(part, Indirect::Part(whole, selector)),
            Access::Writable if !is_direct => self.indirect(part, Indirect::Part(whole, selector)),
            _ if is_direct => part,
            _ => Value::temporary(part.expression, part.ty),
        })
    }

    /// `value`, after any effects that the needless `index` has.
    fn after_index(&mut self, index: Value, value: Value) -> Value {
        if self.has_effects(index.expression) { self.after(&[index.expression], value) } else { value }
    }

    /// Whether evaluating `expression` may do more than read.
    pub fn has_effects(&self, expression: ExpressionId) -> bool {
        let mut pending = SmallVec::<[_; 8]>::from_slice(&[expression]);
        while let Some(expression) = pending.pop() {
            match self.module[expression].kind {
                Kind::Constant(_) | Kind::Variable(_) => {}
                Kind::Member { base: only, .. }
                | Kind::Swizzle { base: only, .. }
                | Kind::Unary { operand: only, .. }
                | Kind::Convert(only)
                | Kind::NonUniform(only)
                | Kind::Dereference(only)
                | Kind::Address(only) => pending.push(only),
                Kind::Index { base: left, index: right } | Kind::Binary { left, right, .. } => {
                    pending.extend([left, right])
                }
                _ => return true,
            }
        }
        false
    }

    /// One component of a matrix.
    pub fn cell(&mut self, matrix: Value, (row, column): (u8, u8)) -> Value {
        match matrix.ty.as_number().and_then(|number| Some((number.base, number.shape.as_grid()?))) {
            Some((base, (_, columns))) => {
                let row = self.element_at(matrix, row.into(), Type::vector(base, columns));
                self.components(row, &[column])
            }
            None => self.components(matrix, &[row + column]),
        }
    }

    /// A field's value, and whether it is a member in the tree.
    fn read_field(&mut self, record: Value, index: u32) -> Checked<(Value, bool)> {
        let field = self.field_of(record.ty, index);
        let Some((offset, width)) = field.bits else { return Ok((self.member(record, field.member, field.ty), true)) };
        let base = self.as_arithmetic(field.ty).map_or(Base::Uint, |number| number.base);
        let (unit, bits) = (self.member(record, field.member, Type::scalar(field.unit)), base.bytes() * 8);
        let unit = self.convert(unit, Type::scalar(if base == Base::Bool { Base::Uint } else { base }))?;
        let raised = self.with_constant(BinaryOp::ShiftLeft, unit, (bits - offset - width).into());
        let lowered = self.with_constant(BinaryOp::ShiftRight, raised, (bits - width).into());
        Ok((self.cast(lowered, field.ty)?, false))
    }

    fn write_bits(&mut self, record: Value, index: u32, value: Value) -> Checked<ExpressionId> {
        let field = self.field_of(record.ty, index);
        let ((offset, width), ty) = (field.bits.unwrap_or_default(), Type::scalar(field.unit));
        let (unit, value, mask) =
            (self.member(record, field.member, ty), self.cast(value, ty)?, ((1 << width) - 1) << offset);
        let raised = self.with_constant(BinaryOp::ShiftLeft, value, offset.into());
        let (kept, new) =
            (self.with_constant(BinaryOp::And, unit, !mask), self.with_constant(BinaryOp::And, raised, mask));
        let joined = self.arithmetic(BinaryOp::Or, kept, new, ty);
        Ok(self.put(unit, joined).expression)
    }
}
