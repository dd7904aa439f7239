//! Where variables are. Only the simple expressions are told apart: a register, an offset from one, and a constant.

use gimli::{Expression, Operation, Register, Result, UnitRef};
use object::Architecture;

use super::reader::{Entry, Reader, Value};
use crate::model::Location;
use crate::native::Slice;

/// In the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Constant(u64),
    Register(Register),
    AtRegister(Register, i64),
    InFrame(i64),
    Address(u64),
    Other,
    /// Nowhere, but the value can be worked out.
    Computed,
}

/// A place, and the first bit and the number of bits of the variable that it holds, unless it holds all.
type Piece = (Option<(u64, u64)>, Place);

impl<'a> Reader<'a> {
    /// The address of a static variable of `size`, or the places that any other is in at some time. That its value
    /// can be worked out is listed only if it is never anywhere.
    pub fn locations(&self, entry: &Entry<'a>, size: Option<u64>) -> Result<(Option<u64>, Vec<Location>)> {
        let (unit, mut pieces) = (self.unit(entry.die().unit)?, Vec::new());
        match entry.own(gimli::DW_AT_location) {
            Some(Value::Exprloc(expression)) => add_pieces(unit, expression, &mut pieces),
            Some(list) if let Some(mut list) = unit.attr_locations(list)? => {
                while let Some(stretch) = list.next()? {
                    add_pieces(unit, stretch.data, &mut pieces);
                }
            }
            _ => {
                let constant = entry.get(gimli::DW_AT_const_value).map(|(_, value)| value);
                let constant =
                    constant.and_then(|value| value.udata_value().or(value.sdata_value().map(|value| value as u64)));
                pieces.extend(constant.map(|constant| (None, Place::Constant(constant))));
            }
        }
        if let [(None, Place::Address(address))] = pieces[..] {
            return Ok((Some(address).filter(|&address| self.is_kept(address)), Vec::new()));
        }
        for (bits, _) in &mut pieces {
            bits.take_if(|bits| Some(*bits) == size.map(|size| (0, size.saturating_mul(8))));
        }
        if pieces.iter().any(|piece| piece.1 != Place::Computed) {
            pieces.retain(|piece| piece.1 != Place::Computed);
        }
        pieces.sort_unstable_by_key(|&(bits, place)| (place, bits));
        let mut locations: Vec<_> = pieces.into_iter().map(|piece| self.location(piece)).collect();
        locations.dedup();
        Ok((None, locations))
    }

    fn location(&self, (bits, place): Piece) -> Location {
        let is_in_memory = matches!(place, Place::AtRegister(..) | Place::InFrame(_));
        let size = bits.filter(|_| is_in_memory).map(|(_, count)| count.div_ceil(8));
        let offset = |base: &str, offset: i64| {
            let size = size.map(|size| format!("[{size}]")).unwrap_or_default();
            format!("{base}{}{:#x}{size}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs())
        };
        let text = match place {
            Place::Constant(value) => format!("{value:#x}"),
            Place::Register(register) => self.register_name(register),
            Place::AtRegister(register, distance) => offset(&self.register_name(register), distance),
            Place::InFrame(distance) => offset("frame", distance),
            Place::Address(address) => format!("at {address:#x}"),
            Place::Other | Place::Computed => "<other>".into(),
        };
        let part = bits.filter(|_| !is_in_memory).map(|(first, count)| match (first | count) % 8 {
            0 => format!("bytes {}..{}", first / 8, first / 8 + count / 8),
            _ => format!("bits {first}..{}", first.saturating_add(count)),
        });
        let frame_offset = if let Place::InFrame(offset) = place { Some(offset) } else { None };
        Location { part, frame_offset, size, ..Location::new(text) }
    }

    fn register_name(&self, register: Register) -> String {
        let name = match self.architecture {
            Architecture::X86_64 | Architecture::X86_64_X32 => gimli::X86_64::register_name(register),
            Architecture::I386 => gimli::X86::register_name(register),
            Architecture::Aarch64 | Architecture::Aarch64_Ilp32 => gimli::AArch64::register_name(register),
            Architecture::Arm => gimli::Arm::register_name(register),
            Architecture::Riscv32 | Architecture::Riscv64 => gimli::RiscV::register_name(register),
            _ => None,
        };
        name.map_or_else(|| format!("r{}", register.0), str::to_owned)
    }
}

fn add_pieces<'a>(unit: UnitRef<'_, Slice<'a>>, expression: Expression<Slice<'a>>, pieces: &mut Vec<Piece>) {
    let (mut operations, mut place, mut first) = (expression.operations(unit.encoding()), None, 0u64);
    // An operation of a vendor that is not known says as little as any other that is not followed here.
    while let Some(operation) = operations.next().inspect_err(|_| place = Some(Place::Other)).unwrap_or(None) {
        place = Some(match (place, operation) {
            (_, Operation::Piece { size_in_bits, .. }) => {
                pieces.extend(place.take().map(|place| (Some((first, size_in_bits)), place)));
                first = first.saturating_add(size_in_bits);
                continue;
            }
            (None, Operation::Register { register }) => Place::Register(register),
            (None, Operation::RegisterOffset { register, offset, .. }) => Place::AtRegister(register, offset),
            (None, Operation::FrameOffset { offset }) => Place::InFrame(offset),
            (None, Operation::Address { address }) => Place::Address(address),
            (None, Operation::AddressIndex { index }) => unit.address(index).map_or(Place::Other, Place::Address),
            (None, Operation::UnsignedConstant { value }) => Place::Constant(value),
            (None, Operation::SignedConstant { value }) => Place::Constant(value as u64),
            (Some(Place::Constant(value) | Place::Address(value)), Operation::StackValue) => Place::Constant(value),
            (_, Operation::StackValue) => Place::Computed,
            (Some(Place::InFrame(offset)), Operation::PlusConstant { value }) => {
                Place::InFrame(offset.wrapping_add_unsigned(value))
            }
            (Some(Place::Address(address)), Operation::PlusConstant { value }) => {
                Place::Address(address.wrapping_add(value))
            }
            _ => Place::Other,
        });
    }
    pieces.extend(place.map(|place| (None, place)));
}
