//! The methods of structured and byte-address buffers.

use chiaro_hir::BinaryOp::{Add, And, Multiply, ShiftLeft, ShiftRight, Subtract};
use chiaro_hir::layout::{Layouts, Rules};
use chiaro_hir::{Constructor, ExpressionKind, Packing};
use chiaro_spirv::Op;

use super::{Method, atomic, kind_index, number};
use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::object::Usage;
use crate::place::{Access, Value};
use crate::template::Argument;
use crate::types::{Base, Holds, Shape, Type};
use crate::{Checked, Code};

const UINT: Type = Type::UINT;

/// A value of more scalars than this is not loaded or stored in one call.
const MOST_SCALARS: u64 = 1 << 16;

/// A run of bytes in a byte-address buffer.
struct Bytes {
    buffer: Value,
    address: Value,
    /// The word that holds `address`.
    word: Value,
    setup: Setup,
}

/// A part of a value in a byte-address buffer.
#[derive(Clone, Copy)]
struct Piece {
    ty: Type,
    offset: u32,
    is_row_major: bool,
}

impl Checker<'_> {
    fn buffer_length(&mut self, buffer: Value) -> Value {
        let array = self.buffer_array(buffer);
        self.value(ExpressionKind::Length(array.expression), UINT)
    }

    fn give_outputs(&mut self, outputs: &[Value], values: &[Value]) -> Checked<Value> {
        let mut setup = Setup::new();
        self.write_outputs(outputs, values, &mut setup)?;
        Ok(self.effects_of(&setup))
    }

    /// Adds or subtracts one. Gives the lower of the old and the new count.
    fn step_counter(&mut self, buffer: Value, op: Op) -> Checked<Value> {
        let block = self.resource_place(buffer, true);
        let (count, one) = (
            self.member(Value { expression: block, ty: Type::Void, access: Access::Writable }, 0, Type::INT),
            self.integer_constant(Base::Int, 1),
        );
        let old = self.atomic(op, count, &[one])?;
        let lower = if op == Op::AtomicISub { self.arithmetic(Subtract, old, one, Type::INT) } else { old };
        self.cast(lower, UINT)
    }

    pub(super) fn structured_method(
        &mut self,
        Method { receiver, object, name, arguments, .. }: Method<'_>,
        usage: Usage,
    ) -> Checked<Option<Value>> {
        let mut setup = Setup::new();
        let result = match (name, usage, arguments) {
            ("Load", Usage::Read | Usage::Write, &[index]) => {
                let element = self.index_access(receiver, index)?;
                if usage == Usage::Read { element } else { Value { access: Access::Uniform, ..element } }
            }
            ("Load", _, [_, _]) => return self.unsupported("the status of a load from a buffer"),
            ("GetDimensions", _, [_, _]) => {
                let (length, array) = (self.buffer_length(receiver), self.buffer_array(receiver));
                let rules = Rules { packing: self.packing(false), row_major: !object.is_row_major };
                let stride = Layouts::default().extent(&self.module, self.module[array.expression].ty, rules).stride;
                let stride = self.uint(stride as u32);
                self.give_outputs(arguments, &[length, stride])?
            }
            ("IncrementCounter", Usage::Write, []) => self.step_counter(receiver, Op::AtomicIAdd)?,
            ("DecrementCounter", Usage::Write, []) => self.step_counter(receiver, Op::AtomicISub)?,
            ("Append", Usage::Append, &[value]) => {
                let (buffer, value) = (self.pin_resource(receiver, &mut setup)?, self.convert(value, object.element)?);
                let (value, index) = (self.share(value, &mut setup), self.step_counter(buffer, Op::AtomicIAdd)?);
                let slot = self.buffer_element(buffer, index);
                setup.push(self.put(slot, value).expression);
                self.effects_of(&setup)
            }
            ("Consume", Usage::Consume, []) => {
                let buffer = self.pin_resource(receiver, &mut setup)?;
                let index = self.step_counter(buffer, Op::AtomicISub)?;
                let element = self.buffer_element(buffer, index);
                self.after(&setup, element)
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    pub(super) fn bytes_method(
        &mut self,
        Method { receiver, name, given, arguments, .. }: Method<'_>,
        usage: Usage,
    ) -> Checked<Option<Value>> {
        let (verb, size) = name.split_at(name.find(|letter: char| letter.is_ascii_digit()).unwrap_or(name.len()));
        let (ty, is_row_major) = match (size, given) {
            ("", &[Argument::Type(ty, is_row_major)]) => (Some(ty), is_row_major),
            ("", []) => (None, self.options.row_major),
            ("2" | "3" | "4", []) => (Some(Type::vector(Base::Uint, size.as_bytes()[0] - b'0')), false),
            ("64", []) if verb.starts_with("Interlocked") && self.options.is_for_direct3d => {
                (Some(Type::scalar(Base::Uint64)), false)
            }
            ("64", []) if verb.starts_with("Interlocked") => {
                return self.unsupported("64-bit atomic operations on byte-address buffers in SPIR-V");
            }
            _ => return Ok(None),
        };
        let is_row_major = is_row_major || self.options.has_legacy_matrix_order;
        let result = match (verb, usage, arguments) {
            ("GetDimensions", _, [_]) => {
                let words = self.buffer_length(receiver);
                let size = self.with_constant(Multiply, words, 4);
                self.give_outputs(arguments, &[size])?
            }
            ("Load", _, &[address]) => {
                let (mut bytes, ty) = (self.bytes_at(receiver, address, ty.unwrap_or(UINT))?, ty.unwrap_or(UINT));
                let value = self.load_piece(&mut bytes, Piece { ty, offset: 0, is_row_major })?;
                self.after(&bytes.setup, value)
            }
            ("Load", _, [_, _]) => return self.unsupported("the status of a load from a buffer"),
            ("Store", Usage::Write, &[address, value]) => {
                let value = self.contents(value);
                let value = if ty.is_some() { value } else { self.concrete(value)? };
                let ty = ty.unwrap_or(value.ty);
                let (mut bytes, value) = (self.bytes_at(receiver, address, ty)?, self.convert(value, ty)?);
                let value = self.snapshot(value, &mut bytes.setup);
                self.store_piece(&mut bytes, Piece { ty, offset: 0, is_row_major }, value)?;
                self.effects_of(&bytes.setup)
            }
            (_, Usage::Write, [address, rest @ ..])
                if let Some((ops, counts)) = atomic::named(verb)
                    && counts.contains(&rest.len()) =>
            {
                let operand = self.concrete(rest[0])?;
                let (kind, address) = (kind_index(self.number_of(operand)?.base), self.convert(*address, UINT)?);
                let (word, ty) =
                    (self.with_constant(ShiftRight, address, 2), ty.filter(|_| size == "64").unwrap_or(UINT));
                let target = if self.options.is_for_direct3d {
                    self.raw_place(receiver, address, 0, ty)
                } else {
                    self.buffer_element(receiver, word)
                };
                self.interlocked(ops[kind.min(1)], target, rest, if verb.contains("Float") { Type::FLOAT } else { ty })?
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    fn bytes_at(&mut self, buffer: Value, address: Value, ty: Type) -> Checked<Bytes> {
        self.size_of(ty)?;
        if self.leaves(ty) > MOST_SCALARS || !self.holds(ty).contains(Holds::DATA) {
            return self.fail(
                Code::Limit,
                format!("one load or store must move from 1 to the limit of {MOST_SCALARS} scalars"),
            );
        }
        let mut setup = Setup::new();
        let (buffer, address) = (self.pin_resource(buffer, &mut setup)?, self.convert(address, UINT)?);
        let address = self.snapshot(address, &mut setup);
        let word = self.with_constant(ShiftRight, address, 2);
        Ok(Bytes { buffer, address, word: self.share(word, &mut setup), setup })
    }

    /// The members, elements or scalars of `piece`, in the order in which the tree lists them.
    fn pieces(&mut self, piece: Piece) -> Checked<Vec<Piece>> {
        let at = |ty, offset| Piece { ty, offset: piece.offset + offset, ..piece };
        Ok(match piece.ty {
            Type::Record(id) => {
                let (lowered, rules) = (self.lowered(piece.ty), Rules { packing: Packing::Natural, row_major: false });
                let layout = self
                    .module
                    .types
                    .as_struct(lowered)
                    .map(|id| Layouts::default().of_struct(&self.module, id, rules))
                    .ok_or(crate::Failed)?;
                let fields =
                    self.records[id].fields.iter().filter(|field| field.bits.is_none_or(|(offset, _)| offset == 0));
                let of_field = |field: &crate::record::Field<'_>| Piece {
                    is_row_major: field.modifiers.is_row_major() || self.options.has_legacy_matrix_order,
                    ..at(
                        if field.bits.is_some() { Type::scalar(field.unit) } else { field.ty },
                        layout.offsets[field.member as usize] as u32,
                    )
                };
                fields.map(of_field).collect()
            }
            Type::Number(number) => {
                let position = |index: u8| match number.shape {
                    Shape::Matrix(rows, columns) if !piece.is_row_major => index % columns * rows + index / columns,
                    _ => index,
                };
                (0..number.shape.count())
                    .map(|index| at(Type::scalar(number.base), u32::from(position(index)) * number.base.bytes()))
                    .collect()
            }
            ty => {
                let array = self.as_array(ty).ok_or(crate::Failed)?;
                let stride = self.size_of(array.element)?;
                (0..array.length.unwrap_or(0)).map(|index| at(array.element, index * stride)).collect()
            }
        })
    }

    fn scalar_base(&self, ty: Type) -> Option<Base> {
        self.as_arithmetic(ty).filter(|number| number.shape == Shape::Scalar).map(|number| number.base)
    }

    fn word_at(&mut self, bytes: &Bytes, offset: u32) -> Value {
        let index = if offset == 0 { bytes.word } else { self.with_constant(Add, bytes.word, (offset / 4).into()) };
        self.buffer_element(bytes.buffer, index)
    }

    /// The word that holds 16 bits, and how far up in it they lie.
    fn half_at(&mut self, bytes: &Bytes, offset: u32) -> (Value, Value) {
        let address = self.with_constant(Add, bytes.address, offset.into());
        let (index, odd) = (self.with_constant(ShiftRight, address, 2), self.with_constant(And, address, 2));
        (self.buffer_element(bytes.buffer, index), self.with_constant(ShiftLeft, odd, 3))
    }

    /// Direct3D moves a scalar or a vector of any width at once.
    fn direct_place(&mut self, bytes: &Bytes, piece: Piece) -> Option<Value> {
        let number = self
            .as_arithmetic(piece.ty)
            .filter(|number| self.options.is_for_direct3d && !matches!(number.shape, Shape::Matrix(..)))?;
        let ty = number.with(if number.base == Base::Bool { Base::Uint } else { number.base });
        Some(self.raw_place(bytes.buffer, bytes.address, piece.offset, ty))
    }

    fn load_piece(&mut self, bytes: &mut Bytes, piece: Piece) -> Checked<Value> {
        if let Some(place) = self.direct_place(bytes, piece) {
            return self.cast(Value::temporary(place.expression, place.ty), piece.ty);
        }
        let Some(base) = self.scalar_base(piece.ty) else {
            let parts = self
                .pieces(piece)?
                .into_iter()
                .map(|part| self.load_piece(bytes, part))
                .collect::<Checked<Values>>()?;
            return Ok(match piece.ty {
                Type::Number(number) => self.gather(&parts, number),
                ty => self.construct(Constructor::Aggregate, &parts, ty),
            });
        };
        let bits = match base.bytes() {
            2 => {
                let (word, shift) = self.half_at(bytes, piece.offset);
                let lowered = self.arithmetic(ShiftRight, word, shift, UINT);
                self.cast(lowered, Type::scalar(Base::Uint16))?
            }
            4 => self.word_at(bytes, piece.offset),
            _ => {
                let words = [0, 4].map(|half| self.word_at(bytes, piece.offset + half));
                self.gather(&words, number(Type::vector(Base::Uint, 2)))
            }
        };
        let value = if base == Base::Bool { bits } else { self.bit_cast(bits, Type::scalar(base)) };
        self.cast(value, piece.ty)
    }

    fn store_piece(&mut self, bytes: &mut Bytes, piece: Piece, value: Value) -> Checked {
        if let Some(place) = self.direct_place(bytes, piece) {
            let value = self.cast(value, place.ty)?;
            bytes.setup.push(self.put(place, value).expression);
            return Ok(());
        }
        let Some(base) = self.scalar_base(piece.ty) else {
            for (index, part) in (0..).zip(self.pieces(piece)?) {
                let value = match piece.ty {
                    Type::Record(_) => self.member(value, index, part.ty),
                    Type::Number(number) => {
                        let columns = number.shape.as_grid().map_or(4, |grid| grid.1);
                        self.cell(value, (index as u8 / columns, index as u8 % columns))
                    }
                    _ => self.element_at(value, index, part.ty),
                };
                self.store_piece(bytes, part, value)?;
            }
            return Ok(());
        };
        let value = self.cast(value, Type::scalar(if base == Base::Bool { Base::Uint } else { base }))?;
        if base.bytes() == 2 {
            // Another invocation may own the other half of the word.
            let ((word, shift), bits, mask) = (
                self.half_at(bytes, piece.offset),
                self.bit_cast(value, Type::scalar(Base::Uint16)),
                self.uint(0xffff_0000),
            );
            let (bits, kept) = (self.cast(bits, UINT)?, self.arithmetic(ShiftRight, mask, shift, UINT));
            let raised = self.arithmetic(ShiftLeft, bits, shift, UINT);
            for (op, operand) in [(Op::AtomicAnd, kept), (Op::AtomicOr, raised)] {
                bytes.setup.push(self.atomic(op, word, &[operand])?.expression);
            }
            return Ok(());
        }
        let words = self.bit_cast(value, Type::vector(Base::Uint, base.bytes() as u8 / 4));
        for index in 0..base.bytes() / 4 {
            let (target, word) =
                (self.word_at(bytes, piece.offset + 4 * index), self.components(words, &[index as u8]));
            bytes.setup.push(self.put(target, word).expression);
        }
        Ok(())
    }
}
