//! The rules of debug information.

use chiaro_base::Arena;
use chiaro_spirv::Op;

use crate::debug::{DebugInfo, Home, Length, Position, Range, Scope, State, Type};
use crate::{Id, Module};

type Checked<T = ()> = Result<T, &'static str>;

fn ensure(holds: bool, problem: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(problem) }
}

fn exists<I: chiaro_base::Id, T>(arena: &Arena<I, T>, id: impl Into<Option<I>>) -> Checked {
    ensure(id.into().is_none_or(|id| id.index() < arena.len()), "debug information names what does not exist")
}

pub(super) fn check_arenas(module: &Module, is_global: impl Fn(Id) -> bool) -> Checked {
    let debug = &module.debug;
    ensure(debug.format.is_none() || !debug.files.is_empty(), "debug information has no file")?;
    for location in debug.locations.values() {
        exists(&debug.scopes, location.scope)?;
        exists(&debug.inlinings, location.inlined_at)?;
        check_position(debug, location.made_for)?;
        if let Some(Range { start, end_line, end_column }) = location.range {
            check_position(debug, Some(start))?;
            check_position(debug, Some(Position { line: end_line, column: end_column, ..start }))?;
            ensure((start.line, start.column) <= (end_line, end_column), "a source range ends before it starts")?;
        }
    }
    for ty in debug.types.values() {
        ty.parts().try_for_each(|part| exists(&debug.types, part))?;
        match ty {
            Type::Array { length: Length::Specialized(length), .. } => {
                ensure(is_global(*length), "the length of a debug type is not a constant")?;
            }
            Type::Struct { declaration, bytes, members, .. } => {
                check_position(debug, declaration.position)?;
                for member in members {
                    check_position(debug, member.declaration.position)?;
                    ensure(member.offset.saturating_add(member.bytes) <= *bytes, "a member lies outside its struct")?;
                }
            }
            _ => {}
        }
    }
    for (id, scope) in debug.scopes.iter() {
        match scope {
            Scope::Function { declaration, ty, .. } => {
                check_position(debug, declaration.position).and(exists(&debug.types, *ty))?
            }
            Scope::Block { position, parent } => {
                check_position(debug, *position).and(ensure(*parent < id, "a scope comes before its parent"))?
            }
        }
    }
    for variable in debug.variables.values() {
        check_position(debug, variable.declaration.position)?;
        exists(&debug.types, variable.ty)?;
        match variable.home {
            Home::Global(storage) => ensure(storage.is_none_or(&is_global), "a global's storage is not global")?,
            Home::Local { scope, .. } => exists(&debug.scopes, scope)?,
        }
    }
    debug.inlinings.iter().try_for_each(|(id, inlining)| {
        exists(&debug.scopes, inlining.scope)?;
        ensure(inlining.outer.is_none_or(|outer| outer < id), "an inlining site comes before the one around it")
    })
}

/// A position may be one past the end of its line.
fn check_position(debug: &DebugInfo, position: Option<Position>) -> Checked {
    let Some(Position { file, line, column }) = position else { return Ok(()) };
    exists(&debug.files, file)?;
    ensure(line > 0, "a position has line 0")?;
    let Some(source) = &debug.files[file].source else { return Ok(()) };
    let is_inside = line <= source.line_of(u32::MAX) && column as usize <= source.line_text(line).len() + 1;
    ensure(is_inside, "a position lies outside the embedded source")
}

/// Returns the value that the record names.
pub(super) fn check_record(module: &Module, id: Id) -> Checked<Option<Id>> {
    let (debug, record) = (&module.debug, module.record(id).ok_or("a record does not exist")?);
    exists(&debug.variables, record.variable)?;
    ensure(matches!(debug.variables[record.variable].home, Home::Local { .. }), "a record names a global")?;
    let location = debug.locations[module[id].location];
    ensure(location.scope.is_some() && location.inlined_at == record.inlined_at, "a record stands outside its frame")?;
    match record.state {
        State::Memory(pointer) => {
            let is_declaration = matches!(module[pointer].op, Op::Variable | Op::FunctionParameter);
            ensure(is_declaration, "a record's memory is not a variable or parameter").map(|()| Some(pointer))
        }
        State::Value(value) => ensure(module[value].ty.is_some(), "a record's value has no type").map(|()| Some(value)),
        State::Unavailable => Ok(None),
    }
}
