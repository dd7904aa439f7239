//! The functions of `vk` that work on addresses.

use super::Operation::Generic;
use super::Parameter::{Of, Raw};
use super::{Intrinsic, fixed};
use crate::checker::Checker;
use crate::place::Value;
use crate::template::Argument;
use crate::types::{Base, Type};
use crate::{Checked, Code};

const ADDRESS: Type = Type::scalar(Base::Uint64);

pub const ROWS: &[Intrinsic] = &[
    fixed("vk::RawBufferLoad", &[Of(ADDRESS), Raw], Type::Void, Generic(load)).optional(1),
    fixed("vk::RawBufferStore", &[Of(ADDRESS), Raw, Raw], Type::Void, Generic(store)).optional(1),
    fixed("vk::reinterpret_pointer_cast", &[Raw], Type::Void, Generic(reinterpret)),
    fixed("vk::static_pointer_cast", &[Raw], Type::Void, Generic(to_base)),
];

/// The place at `address` of the type that is `given`, or else of `default`.
fn place(
    this: &mut Checker<'_>,
    given: &[Argument],
    default: Type,
    address: Value,
    alignment: Option<&Value>,
) -> Checked<Value> {
    let element = match *given {
        [] => Argument::Type(default, this.options.row_major),
        [element] => element,
        _ => return this.fail(Code::Template, "this takes one template argument, a type"),
    };
    let alignment = alignment.map_or(Ok(4), |&alignment| this.known(alignment, "an alignment"))?;
    let ty = this.buffer_pointer(&[element, Argument::Value(alignment)])?;
    let (pointer, object) = (this.repoint(address, ty), this.as_pointer(ty).ok_or(crate::Failed)?);
    this.follow(pointer, object)
}

fn load(this: &mut Checker<'_>, given: &[Argument], arguments: &[Value]) -> Checked<Value> {
    let place = place(this, given, Type::UINT, arguments[0], arguments.get(1))?;
    Ok(Value::temporary(place.expression, place.ty))
}

fn store(this: &mut Checker<'_>, given: &[Argument], arguments: &[Value]) -> Checked<Value> {
    let place = place(this, given, this.deduced_type(arguments[1]), arguments[0], arguments.get(2))?;
    let value = this.convert(arguments[1], place.ty)?;
    let stored = this.assign(place, value)?;
    Ok(this.effects_of(&[stored.expression]))
}

fn reinterpret(this: &mut Checker<'_>, given: &[Argument], arguments: &[Value]) -> Checked<Value> {
    let ty = this.buffer_pointer(given)?;
    match this.as_pointer(arguments[0].ty).zip(this.as_pointer(ty)) {
        None => this.fail(Code::Call, "only a buffer pointer can be cast to another"),
        Some((from, to)) if from.count != 0 && to.count > from.count => {
            this.fail(Code::Conversion, "a cast cannot raise the alignment of a pointer")
        }
        Some(_) => Ok(this.repoint(arguments[0], ty)),
    }
}

/// Only a chain of first bases lies at the start of a struct.
fn to_base(this: &mut Checker<'_>, given: &[Argument], arguments: &[Value]) -> Checked<Value> {
    let cast = reinterpret(this, given, arguments)?;
    let path = match [arguments[0].ty, cast.ty].map(|ty| this.as_pointer(ty).map(|pointer| pointer.element)) {
        [from, to] if from == to => Some(Vec::new()),
        [Some(Type::Record(derived)), Some(Type::Record(base))] => this.path_to_base(derived, base),
        _ => None,
    };
    match path {
        Some(path) if path.iter().all(|&field| field == 0) => Ok(cast),
        Some(_) => this.unsupported("casting a pointer to a base that is not the first"),
        None => this.fail(Code::Conversion, "`vk::static_pointer_cast` only leads from a struct to its base"),
    }
}
