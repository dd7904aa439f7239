//! Printing functions and their instructions.

use std::fmt::Write;

use super::print::{Printer, alignment, attributes, linkage, list, when};
use super::spelling;
use crate::instruction::*;
use crate::{Attribute, Attributes, Body, Global, GlobalId, GlobalKind, Type, Value};

/// Where a block's comment starts.
const COMMENT_COLUMN: usize = 50;

impl<'a> Printer<'a> {
    pub fn function(&mut self, text: &mut String, id: GlobalId, global: &'a Global) {
        let (GlobalKind::Function { convention, attributes: all, body }, Some((result, parameters, variadic))) =
            (&global.kind, self.module.signature(global.ty))
        else {
            return;
        };
        body.iter().for_each(|body| self.name_locals(body, parameters.len()));
        let known =
            attributes(all.at(Attributes::FUNCTION).iter().filter(|it| matches!(it, Attribute::Known { .. })), false);
        let parameter = |(index, &ty)| {
            let name = body.as_ref().filter(|body| !body.locals[index as usize].name.is_empty());
            let name = name.map(|_| format!(" {}", self.value(Value::Local(index))));
            self.ty(ty) + &spaced(all.at(index + 1)) + &name.unwrap_or_default()
        };
        _ = write!(
            text,
            "\n{}{} {}{}{} {}({}){}{}{}",
            when(!known.is_empty(), &format!("; Function Attrs: {known}\n")),
            if body.is_some() { "define" } else { "declare" },
            linkage(global.linkage),
            call_prefix(*convention, all),
            self.ty(result),
            self.value(Value::Global(id)),
            list((0..).zip(parameters).map(parameter).chain(variadic.then(|| "...".into()))),
            when(global.unnamed_address, " unnamed_addr"),
            self.group_number(all),
            alignment(global.alignment).trim_start_matches(','),
        );
        body.iter().for_each(|body| self.body(text, body));
        text.push('\n');
    }

    /// What has no name gets the next number, in the order of the text.
    fn name_locals(&mut self, body: &'a Body, parameters: usize) {
        let mut numbers = 0..;
        let mut spell =
            |name: &[u8]| if name.is_empty() { numbers.next().unwrap_or(0).to_string() } else { spelling::name(name) };
        (self.locals, self.block_names) = (&body.locals, Vec::new());
        self.local_names = body.locals[..parameters].iter().map(|local| spell(&local.name)).collect();
        self.local_names.resize(body.locals.len(), String::new());
        for block in &body.blocks {
            self.block_names.push(spell(&block.name));
            for index in block.instructions.iter().filter_map(|instruction| instruction.result) {
                self.local_names[index as usize] = spell(&body.locals[index as usize].name);
            }
        }
    }

    fn group_number(&self, attributes: &Attributes) -> String {
        let number =
            self.numbering.attribute_groups.iter().position(|&group| group == attributes.at(Attributes::FUNCTION));
        number.map_or(String::new(), |number| format!(" #{number}"))
    }

    fn body(&self, text: &mut String, body: &Body) {
        text.push_str(" {");
        for ((block, name), (index, predecessors)) in
            body.blocks.iter().zip(&self.block_names).zip(predecessors(body).iter().enumerate())
        {
            let label = match (block.name.is_empty(), predecessors.is_empty()) {
                (false, _) => format!("\n{name}:"),
                (true, false) => format!("\n; <label>:{name}"),
                (true, true) => String::new(),
            };
            let padding = COMMENT_COLUMN.saturating_sub(label.len().saturating_sub(1)).max(1);
            let names = list(predecessors.iter().map(|&from| self.value(Value::Block(from))));
            _ = match index {
                0 => writeln!(text, "{label}"),
                _ if predecessors.is_empty() => writeln!(text, "{label}{:padding$}; No predecessors!", ""),
                _ => writeln!(text, "{label}{:padding$}; preds = {names}", ""),
            };
            block.instructions.iter().for_each(|instruction| self.instruction(text, instruction));
        }
        text.push('}');
    }

    fn instruction(&self, text: &mut String, instruction: &Instruction) {
        let result = instruction.result.map_or(String::new(), |index| self.value(Value::Local(index)) + " = ");
        let (head, tail) = self.operation(&instruction.operation, &instruction.operands);
        _ = write!(text, "  {result}{head}{}{tail}", when(!tail.is_empty(), " "));
        let attached =
            instruction.attachments.iter().map(|&(kind, id)| (&self.module.attachment_kinds[kind as usize][..], id));
        for (kind, id) in instruction.location.map(|id| (&b"dbg"[..], id)).into_iter().chain(attached) {
            _ = write!(text, ", !{} {}", spelling::metadata_name(kind), self.metadata(Some(id)));
        }
        _ = writeln!(text, "{}", self.comment(instruction));
    }

    pub fn constant_expression(&self, operation: &Operation, operands: &[Value]) -> String {
        let (head, tail) = self.operation(operation, operands);
        let is_pair = matches!(operation, Operation::Binary { .. } | Operation::Compare { .. });
        format!("{head} ({})", if is_pair { self.typed_list(operands) } else { tail })
    }

    /// The words that say what is done, and the operands.
    fn operation(&self, operation: &Operation, operands: &[Value]) -> (String, String) {
        let ty = |index: usize| self.module.type_of(*operands.get(index)?, self.locals);
        let on_floats = ty(0).is_some_and(|ty| matches!(self.module.types.scalar(ty), Type::Float(_)));
        let name = operation.name(on_floats).unwrap_or_default();
        let all = || self.typed_list(operands);
        let pair = || format!("{}, {}", self.typed(operands[0]), self.value(operands[1]));
        let pointee = || ty(0).and_then(|ty| self.module.types.pointee(ty)).map_or(String::new(), |ty| self.ty(ty));
        let pairs = |from: usize| operands[from..].as_chunks::<2>().0.iter();
        let (words, tail) = match operation {
            Operation::Binary { flags, .. } => (flag_words(flag_names(name), *flags), pair()),
            &Operation::Compare { predicate, flags } => {
                let predicate = name_in(FLOAT_PREDICATES, predicate)
                    .or_else(|| name_in(INTEGER_PREDICATES, predicate - FIRST_INTEGER_PREDICATE));
                (format!("{} {}", flag_words(flag_names(name), flags), predicate.unwrap_or_default()), pair())
            }
            Operation::Cast { to, .. } => (String::new(), format!("{} to {}", all(), self.ty(*to))),
            Operation::ElementPointer { in_bounds } => {
                (when(*in_bounds, " inbounds").into(), format!("{}, {}", pointee(), all()))
            }
            Operation::ExtractValue(path) | Operation::InsertValue(path) => {
                (String::new(), list([all()].into_iter().chain(path.iter().map(u64::to_string))))
            }
            Operation::Phi(ty) => {
                let incoming =
                    pairs(0).map(|&[value, block]| format!("[ {}, {} ]", self.value(value), self.value(block)));
                (String::new(), format!("{} {}", self.ty(*ty), list(incoming)))
            }
            Operation::Allocate { ty, alignment: bytes } => {
                let count = when(self.module.integer(operands[0]) != Some(1), &format!(", {}", all())).to_owned();
                (String::new(), self.ty(*ty) + &count + &alignment(*bytes))
            }
            Operation::Load(access) => {
                (access_words(access), format!("{}, {}{}", pointee(), all(), access_suffix(access)))
            }
            Operation::Store(access) => (access_words(access), all() + &access_suffix(access)),
            Operation::Fence(atomicity) => (ordering(atomicity), String::new()),
            Operation::CompareExchange { weak, volatile, success, failure } => (
                [when(*weak, " weak"), when(*volatile, " volatile")].concat(),
                format!("{}{} {}", all(), ordering(success), ORDERINGS[usize::from(*failure)]),
            ),
            Operation::ReadModifyWrite { code, volatile, atomicity } => (
                format!("{} {}", when(*volatile, " volatile"), UPDATES[usize::from(*code)]),
                all() + &ordering(atomicity),
            ),
            Operation::Call { tail, convention, attributes } => {
                return (
                    when(*tail, "tail ").to_owned() + name,
                    call_prefix(*convention, attributes) + &self.call(operands, attributes),
                );
            }
            Operation::Return if operands.is_empty() => (String::new(), "void".into()),
            Operation::Switch => {
                let cases: String = pairs(2).map(|case| format!("\n    {}", self.typed_list(case))).collect();
                (String::new(), format!("{} [{cases}\n  ]", self.typed_list(&operands[..2])))
            }
            _ => (String::new(), all()),
        };
        (name.to_owned() + &words, tail)
    }

    fn call(&self, operands: &[Value], attributes: &Attributes) -> String {
        let pointer = self.module.type_of(operands[0], self.locals);
        // Only a variadic function's type does not follow from the arguments.
        let shown = match pointer.and_then(|ty| self.module.signature(ty)) {
            Some((result, _, false)) => Some(result),
            _ => pointer.and_then(|ty| self.module.types.pointee(ty)),
        };
        let argument = |(position, &value)| {
            format!("{}{} {}", self.type_of(value), spaced(attributes.at(position)), self.value(value))
        };
        let (shown, arguments) =
            (shown.map_or(String::new(), |ty| self.ty(ty)), list((1..).zip(&operands[1..]).map(argument)));
        format!("{shown} {}({arguments}){}", self.value(operands[0]), self.group_number(attributes))
    }
}

/// For each block, those that branch to it: the last first, unless the bitcode gave an order.
fn predecessors(body: &Body) -> Vec<Vec<u32>> {
    let mut all = vec![Vec::new(); body.blocks.len()];
    for (from, block) in body.blocks.iter().enumerate().rev() {
        for operand in block.instructions.last().into_iter().flat_map(|last| &last.operands) {
            if let Value::Block(to) = *operand {
                all[to as usize].push(from as u32);
            }
        }
    }
    for (found, block) in all.iter_mut().zip(&body.blocks).filter(|(found, block)| found.len() == block.use_order.len())
    {
        let mut ranked: Vec<_> = block.use_order.iter().zip(found.iter().copied()).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        *found = ranked.into_iter().map(|(_, from)| from).collect();
    }
    all
}

/// With a space before them, if there are any.
fn spaced(group: &[Attribute]) -> String {
    if group.is_empty() { String::new() } else { format!(" {}", attributes(group, false)) }
}

/// What stands before the result's type.
fn call_prefix(convention: u32, all: &Attributes) -> String {
    let convention = match CONVENTIONS.iter().find(|known| known.0 == convention) {
        _ if convention == 0 => String::new(),
        Some((_, name)) => format!("{name} "),
        None => format!("cc{convention} "),
    };
    convention + &attributes(all.at(0), false) + when(!all.at(0).is_empty(), " ")
}

fn flag_words(names: Names, flags: u8) -> String {
    let flags = if names == FAST_MATH && flags & 1 != 0 { 1 } else { flags };
    (0..).zip(names).filter(|(bit, _)| flags >> bit & 1 != 0).map(|(_, name)| format!(" {name}")).collect()
}

fn ordering(atomicity: &Atomicity) -> String {
    format!("{} {}", when(atomicity.single_thread, " singlethread"), ORDERINGS[usize::from(atomicity.ordering)])
}

fn access_words(access: &Access) -> String {
    [when(access.atomicity.is_some(), " atomic"), when(access.volatile, " volatile")].concat()
}

fn access_suffix(access: &Access) -> String {
    access.atomicity.as_ref().map_or(String::new(), ordering) + &alignment(access.alignment)
}
