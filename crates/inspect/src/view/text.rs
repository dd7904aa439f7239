//! Text for a terminal. The report keeps to the lines of ddbug 0.6.

use std::fmt::{Arguments, Write};
use std::ops::Range;

use super::{Bits, Shown, Size, member_label, name_or_anonymous};
use crate::diff::Diff;
use crate::frames::Frames;
use crate::model::{Body, Call, Format, Function, Member, Program, Role, Type, Unit, Variable, total};

#[derive(Default)]
struct Printer {
    text: String,
    depth: usize,
    shown: Shown,
    is_shader: bool,
}

/// One line. A second format follows the first after a tab.
macro_rules! line {
    ($printer:expr, $($format:literal);+) => {
        $printer.columns(&[$(format_args!($format)),+])
    };
}

impl Write for Printer {
    /// A name must neither start a line nor talk to the terminal.
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        if text.contains(char::is_control) {
            self.text.extend(text.chars().map(|letter| if letter.is_control() { '\u{fffd}' } else { letter }));
        } else {
            self.text += text;
        }
        Ok(())
    }
}

impl Printer {
    fn columns(&mut self, columns: &[Arguments<'_>]) {
        for (index, &column) in columns.iter().enumerate() {
            self.text.extend(std::iter::repeat_n('\t', if index == 0 { self.depth } else { 1 }));
            _ = self.write_fmt(column);
        }
        self.text.push('\n');
    }

    fn field(&mut self, label: &str, value: Option<impl std::fmt::Display>) {
        value.into_iter().for_each(|value| line!(self, "{label}: {value}"));
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.depth += 1;
        print(self);
        self.depth -= 1;
    }

    fn list<T>(&mut self, label: &str, items: &[T], mut print: impl FnMut(&mut Self, &T)) {
        if !items.is_empty() {
            line!(self, "{label}:");
            self.indented(|this| items.iter().for_each(|item| print(this, item)));
        }
    }

    /// The fields of an entry whose heading has been printed.
    fn entry(&mut self, print: impl FnOnce(&mut Self)) {
        self.indented(print);
        self.text.push('\n');
    }

    fn addresses(&mut self, ranges: &[Range<u64>]) {
        let last = |range: &Range<u64>| range.end.saturating_sub(1);
        match ranges {
            [only] => self.field("address", Some(format_args!("{:#x}-{:#x}", only.start, last(only)))),
            _ => self.list("addresses", ranges, |this, range| {
                let (start, last, size) = (range.start, last(range), range.end.saturating_sub(range.start));
                line!(this, "{start:#x}-{last:#x} ({size})");
            }),
        }
    }

    fn file(&mut self, Program { name, size, sections, .. }: &Program) {
        line!(self, "file {name}");
        self.entry(|this| {
            line!(this, "size: {size}");
            this.list("sections", sections, |this, section| {
                let (name, size) = (&section.name, section.size);
                line!(this, "{name}");
                this.indented(|this| {
                    let range = section.address.filter(|_| this.shown.file_addresses && size > 0);
                    this.addresses(range.map(|start| start..start.saturating_add(size)).as_slice());
                    line!(this, "size: {size}");
                });
            });
        });
    }

    fn unit(&mut self, unit: &Unit) {
        if self.shown.units {
            let name = name_or_anonymous(&unit.name);
            line!(self, "unit {name}");
            self.entry(|this| {
                this.addresses(if this.shown.unit_addresses { &unit.addresses } else { &[] });
                for (label, size) in [("fn size", unit.function_size()), ("var size", unit.variable_size())] {
                    this.field(label, Some(size).filter(|&size| size > 0 && this.shown.unit_sizes));
                }
            });
        }
        unit.types.iter().for_each(|ty| self.ty(ty));
        let Shown { functions, variables, .. } = self.shown;
        unit.functions.iter().filter(|_| functions).for_each(|function| self.function(function));
        unit.variables.iter().filter(|_| variables).for_each(|variable| self.global(variable));
    }

    fn ty(&mut self, ty: &Type) {
        let (keyword, name) = (ty.kind.keyword(), &ty.name);
        match ty.aliased.as_ref().map(|aliased| &aliased.name) {
            Some(aliased) => line!(self, "{keyword} {name} = {aliased}"),
            None => line!(self, "{keyword} {name}"),
        }
        self.entry(|this| {
            this.field("source", ty.source.as_ref().filter(|_| this.shown.source));
            this.field("size", ty.size);
            this.field("encoding", ty.encoding.as_ref());
            this.field("layout", ty.is_laid_out_by_driver.then_some("chosen by the driver"));
            this.list("members", &ty.members, Self::member);
            this.list("enumerators", &ty.enumerators, |this, enumerator| {
                let (name, value) = (&enumerator.name, enumerator.value);
                line!(this, "{name}({value})");
            });
        });
    }

    fn member(&mut self, member: &Member) {
        let (offset, size, label) = (Bits(Some(member.bit_offset)), Bits(member.bit_size), member_label(member));
        if member.role == Role::Variant {
            line!(self, "{label}")
        } else {
            line!(self, "{offset}[{size}]"; "{label}")
        }
        self.indented(|this| member.members.iter().for_each(|inner| this.member(inner)));
    }

    fn global(&mut self, variable: &Variable) {
        let (name, ty) = (name_or_anonymous(&variable.name), &variable.ty.name);
        line!(self, "var {name}: {ty}");
        self.entry(|this| {
            this.field("linkage name", variable.linkage_name.as_ref());
            this.field("source", variable.source.as_ref().filter(|_| this.shown.source));
            this.field("address", variable.address.map(|address| format!("{address:#x}")));
            this.field("size", variable.ty.size);
            this.locations(variable);
        });
    }

    fn locations(&mut self, variable: &Variable) {
        match &variable.locations[..] {
            [only] => line!(self, "location: {only}"),
            several => self.list("locations", several, |this, location| line!(this, "{location}")),
        }
    }

    fn local(&mut self, variable: &Variable) {
        let (size, name, ty) = (Size(variable.ty.size), name_or_anonymous(&variable.name), &variable.ty.name);
        if variable.name.is_empty() {
            line!(self, "[{size}]"; "{ty}")
        } else {
            line!(self, "[{size}]"; "{name}: {ty}")
        }
        if self.shown.locations {
            self.indented(|this| {
                this.field("address", variable.address.map(|address| format!("{address:#x}")));
                this.locations(variable);
            });
        }
    }

    fn function(&mut self, function: &Function) {
        let name = &function.name;
        line!(self, "fn {name}");
        self.entry(|this| {
            this.field("linkage name", function.linkage_name.as_ref());
            this.field("source", function.source.as_ref().filter(|_| this.shown.source));
            this.addresses(&function.addresses);
            this.field(if this.is_shader { "instructions" } else { "size" }, function.size);
            this.field("local memory", function.frame_size.filter(|_| this.is_shader));
            this.field("inline", function.is_inline.then_some("yes"));
            this.list("return type", function.return_type.as_slice(), |this, ty| {
                let (size, name) = (Size(ty.size), &ty.name);
                line!(this, "[{size}]"; "{name}");
            });
            this.list("parameters", &function.body.parameters, Self::local);
            this.list("variables", if this.shown.locals { &function.body.variables } else { &[] }, Self::local);
            this.list("stack frame", if this.shown.stack_frame { &function.stack_frame } else { &[] }, |this, slot| {
                let (offset, size, name) = (slot.offset, Size(slot.size), name_or_anonymous(&slot.name));
                match &slot.ty {
                    Some(ty) => line!(this, "{offset}[{size}]"; "{name}: {ty}"),
                    None => line!(this, "{offset}[{size}]"; "<unknown>"),
                }
            });
            if this.shown.inline_depth > 0 && !function.body.inlined.is_empty() {
                line!(this, "inlined functions:");
                this.indented(|this| this.inlined(&function.body, this.shown.inline_depth));
            }
            this.list("calls", if this.shown.calls { &function.calls } else { &[] }, Self::call);
        });
    }

    fn inlined(&mut self, caller: &Body, levels: usize) {
        for inlined in caller.inlined.iter().filter(|_| levels > 0) {
            let (size, name, body) = (Size(inlined.size), &inlined.name, &inlined.body);
            line!(self, "[{size}]"; "{name}");
            self.indented(|this| {
                this.field("call source", inlined.call_source.as_ref().filter(|_| this.shown.source));
                this.list(
                    "parameters",
                    if this.shown.inlined_parameters { &body.parameters } else { &[] },
                    Self::local,
                );
                this.list("variables", if this.shown.locals { &body.variables } else { &[] }, Self::local);
                this.inlined(body, levels - 1);
            });
        }
    }

    fn call(&mut self, call: &Call) {
        let name = call.name.as_deref().unwrap_or("<unknown>");
        match (call.from, call.to, &call.source) {
            (Some(from), Some(to), _) => line!(self, "{from:#x} -> {to:#x} {name}"),
            (Some(from), None, _) => line!(self, "{from:#x} -> {name}"),
            (None, _, Some(source)) => line!(self, "{source} -> {name}"),
            (None, _, None) => line!(self, "{name}"),
        }
    }
}

pub fn report(program: &Program, shown: Shown) -> String {
    let mut printer = Printer { shown, is_shader: program.format != Format::Native, ..Printer::default() };
    if shown.file {
        printer.file(program);
    }
    program.units.iter().for_each(|unit| printer.unit(unit));
    printer.text
}

/// Only the lines of functions start with a digit.
pub fn frames(frames: &Frames) -> String {
    let mut printer = Printer::default();
    for frame in &frames.frames {
        let (size, name) = (frame.size, &frame.name);
        match (frame.is_recursive, frame.is_dynamic) {
            (false, false) => line!(printer, "{size}"; "{name}"),
            (true, false) => line!(printer, "{size}"; "{name}"; "recursive"),
            (false, true) => line!(printer, "{size}"; "{name}"; "dynamic"),
            (true, true) => line!(printer, "{size}"; "{name}"; "recursive, dynamic"),
        }
    }
    printer.text.push('\n');
    for members in &frames.recursions {
        printer.field("recursion", Some(members.join(", ")));
    }
    let is_bounded = frames.deepest_path.iter().all(|frame| !frame.is_recursive && !frame.is_dynamic);
    let (size, more) = (frames.deepest_size, if is_bounded { "" } else { " or more" });
    printer.list(&format!("deepest call path, {size} bytes{more}"), &frames.deepest_path, |printer, frame| {
        let (size, name) = (frame.size, &frame.name);
        line!(printer, "[{size}]"; "{name}");
    });
    for (kind, is_shared) in [("shared", true), ("private", false)] {
        let globals: Vec<_> = frames.memory.iter().filter(|global| global.is_shared == is_shared).collect();
        let size = total(globals.iter().map(|global| global.size));
        printer.list(&format!("{kind} memory, {size} bytes"), &globals, |printer, global| {
            let (size, name) = (global.size, name_or_anonymous(&global.name));
            line!(printer, "[{size}]"; "{name}");
        });
    }
    printer.text
}

pub fn diff(diff: &Diff) -> String {
    let mut printer = Printer::default();
    for change in &diff.changes {
        let (growth, measure, name) = (change.growth, change.measure.word(), &change.name);
        match (change.old, change.new) {
            (Some(old), Some(new)) => line!(printer, "{growth:+}"; "{measure}"; "{name}"; "{old} -> {new}"),
            (None, _) => line!(printer, "{growth:+}"; "{measure}"; "{name}"; "added"),
            (_, None) => line!(printer, "{growth:+}"; "{measure}"; "{name}"; "removed"),
        }
    }
    printer.text
}
