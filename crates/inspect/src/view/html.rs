//! One page that needs nothing else, with frames and layouts drawn to scale.

use std::fmt::{Display, Formatter, Write};

use super::{Bits, Shown, Size, member_label, name_or_anonymous};
use crate::diff::Diff;
use crate::frames::{Frame, Frames};
use crate::model::{Body, Format, Function, Member, Program, Role, Type, Variable};

/// Hides the entries whose names lack what is typed.
const SEARCH: &str = r#"<input type="search" placeholder="Filter by name" aria-label="Filter by name">
<script>document.querySelector("input").oninput = event => {
  for (const entry of document.querySelectorAll("[data-name]")) entry.hidden = !entry.dataset.name.includes(event.target.value);
};</script>"#;

/// What is written as text, between tags or in a quoted attribute.
struct Text<T>(T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> std::fmt::Result {
        self.0.to_string().chars().try_for_each(|letter| match letter {
            '&' | '<' | '>' | '"' | '\'' => write!(formatter, "&#{};", u32::from(letter)),
            _ if letter.is_control() => formatter.write_char('\u{fffd}'),
            _ => formatter.write_char(letter),
        })
    }
}

/// A stretch of a bar.
struct Piece {
    start: u64,
    length: u64,
    label: String,
    class: &'static str,
}

struct Page(String);

macro_rules! put {
    ($page:expr, $($format:tt)+) => {
        _ = writeln!($page.0, $($format)+)
    };
}

fn percent(part: u64, whole: u64) -> f64 {
    (100.0 * part as f64 / whole.max(1) as f64).min(100.0)
}

impl Page {
    fn new(title: &str) -> Self {
        let (title, style) = (Text(title), include_str!("page.css"));
        Self(format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n{SEARCH}\n"
        ))
    }

    /// A bar of `length`, where the page's width is `scale`.
    fn bar(&mut self, length: u64, scale: u64, pieces: impl IntoIterator<Item = Piece>) {
        _ = write!(self.0, r#"<div class="bar" style="width:{:.3}%">"#, percent(length, scale));
        for Piece { start, length: own, label, class } in pieces {
            let (left, title) = (percent(start, length), Text(&label));
            let (width, text) =
                (percent(own, length).min(100.0 - left), Text(if class == "gap" { "" } else { &label }));
            _ = write!(
                self.0,
                r#"<span class="{class}" style="left:{left:.3}%;width:{width:.3}%" title="{title}">{text}</span>"#
            );
        }
        put!(self, "</div>");
    }

    /// Opens an entry and its summary.
    fn open(&mut self, keyword: &str, name: &str, remark: &str) {
        let (name, remark) = (Text(name), Text(remark));
        put!(self, r#"<details data-name="{name}"><summary>{keyword} {name} <small>{remark}</small>"#);
    }

    fn fact(&mut self, label: &str, value: Option<impl Display>) {
        value.into_iter().for_each(|value| put!(self, "<p>{label}: {}</p>", Text(value)));
    }

    fn table(&mut self, heading: &str, rows: impl Iterator<Item = (String, String, String)>) {
        let mut rows = rows.peekable();
        if rows.peek().is_some() {
            put!(self, "<h3>{heading}</h3><table>");
            for (number, first, second) in rows {
                put!(self, r#"<tr><td class="number">{}<td>{}<td>{}"#, Text(number), Text(first), Text(second));
            }
            put!(self, "</table>");
        }
    }

    fn ty(&mut self, ty: &Type) {
        self.open(ty.kind.keyword(), &ty.name, &ty.size.map(|size| format!("{size} bytes")).unwrap_or_default());
        let (bits, mut rows) = (ty.size.unwrap_or(0).saturating_mul(8), Vec::new());
        self.layout(&ty.members, bits, 0, &mut rows);
        put!(self, "</summary>");
        self.fact("source", ty.source.as_ref());
        self.fact("stands for", ty.aliased.as_ref().map(|aliased| &aliased.name));
        self.fact("encoding", ty.encoding.as_ref());
        self.fact("layout", ty.is_laid_out_by_driver.then_some("chosen by the driver"));
        self.table("Members", rows.into_iter());
        self.table(
            "Enumerators",
            ty.enumerators.iter().map(|one| (one.value.to_string(), one.name.clone(), String::new())),
        );
        put!(self, "</details>");
    }

    /// Members that overlap, as variants do and those of a union, go to bars of their own.
    fn layout(&mut self, members: &[Member], bits: u64, depth: usize, rows: &mut Vec<(String, String, String)>) {
        let piece = |member: &Member| Piece {
            start: member.bit_offset,
            length: member.bit_size.unwrap_or(0),
            label: member_label(member),
            class: if member.role == Role::Padding { "gap" } else { "" },
        };
        let plain: Vec<_> =
            members.iter().filter(|member| !matches!(member.role, Role::Variants | Role::Variant)).collect();
        for run in plain.chunk_by(|first, second| first.end().unwrap_or(0) <= second.bit_offset) {
            self.bar(bits, bits, run.iter().copied().map(piece));
        }
        for member in members {
            let extent = format!("{}[{}]", Bits(Some(member.bit_offset)), Bits(member.bit_size));
            let label = "\u{2003}".repeat(depth) + &member_label(member);
            rows.push((if member.role == Role::Variant { String::new() } else { extent }, label, String::new()));
            if member.role != Role::Field {
                self.layout(&member.members, bits, depth + 1, rows);
            }
        }
    }

    fn variables(&mut self, heading: &str, variables: &[Variable]) {
        let row = |variable: &Variable| {
            let address = variable.address.map(|address| format!("{address:#x}"));
            let places: Vec<_> = variable.locations.iter().map(ToString::to_string).chain(address).collect();
            let label = format!("{}: {}", name_or_anonymous(&variable.name), variable.ty.name);
            (format!("[{}]", Size(variable.ty.size)), label, places.join("; "))
        };
        self.table(heading, variables.iter().map(row));
    }

    /// `scale` is the largest frame of the page.
    fn function(&mut self, function: &Function, scale: u64, is_shader: bool) {
        let (code, frame) = if is_shader { ("instructions", "local memory") } else { ("bytes of code", "frame") };
        let sizes = [
            function.size.map(|size| format!("{size} {code}")),
            function.frame_size.map(|size| format!("{size} bytes of {frame}")),
        ];
        self.open("fn", &function.name, &sizes.into_iter().flatten().collect::<Vec<_>>().join(", "));
        let label = |slot: &crate::model::Slot| {
            slot.ty.as_ref().map_or("<unknown>".into(), |ty| format!("{}: {ty}", slot.name))
        };
        if let Some(size) = function.frame_size.filter(|&size| size > 0) {
            // Offsets count up from the stack pointer, or down from the top of the frame.
            let lowest = function.stack_frame.first().map_or(0, |slot| slot.offset);
            let length = if lowest < 0 { size.max(lowest.unsigned_abs()) } else { size };
            let piece = |slot: &crate::model::Slot| Piece {
                start: if lowest < 0 { length } else { 0 }.saturating_add_signed(slot.offset),
                length: slot.size.unwrap_or(0),
                label: label(slot),
                class: if slot.ty.is_some() { "" } else { "gap" },
            };
            self.bar(length, scale, function.stack_frame.iter().map(piece));
        }
        put!(self, "</summary>");
        self.fact("linkage name", function.linkage_name.as_ref());
        self.fact("source", function.source.as_ref());
        self.fact("address", function.addresses.first().map(|range| format!("{:#x}", range.start)));
        self.fact("return type", function.return_type.as_ref().map(|ty| &ty.name));
        let slots = function.stack_frame.iter();
        self.table(
            "Stack frame",
            slots.map(|slot| (format!("{}[{}]", slot.offset, Size(slot.size)), label(slot), String::new())),
        );
        self.body(&function.body);
        let call = |call: &crate::model::Call| {
            let place = call.from.map(|from| format!("{from:#x}")).or(call.source.as_ref().map(ToString::to_string));
            (place.unwrap_or_default(), call.name.clone().unwrap_or("<unknown>".into()), String::new())
        };
        self.table("Calls", function.calls.iter().map(call));
        put!(self, "</details>");
    }

    fn body(&mut self, body: &Body) {
        self.variables("Parameters", &body.parameters);
        self.variables("Variables", &body.variables);
        for inlined in &body.inlined {
            put!(
                self,
                "<details><summary>inlined {} <small>[{}]</small></summary>",
                Text(&inlined.name),
                Size(inlined.size)
            );
            self.fact("call source", inlined.call_source.as_ref());
            self.body(&inlined.body);
            put!(self, "</details>");
        }
    }

    /// Rows of a number, a bar as long as the size beside it, a name and a remark. A bar that warns is red.
    fn chart(&mut self, heading: &str, rows: &[Row<'_>]) {
        let Some(scale) = rows.iter().map(|row| row.size).max() else { return };
        put!(self, r#"<h2>{}</h2><table class="wide">"#, Text(heading));
        for Row { number, size, name, remark, warns } in rows {
            put!(self, r#"<tr data-name="{}"><td class="number">{number}<td class="scale">"#, Text(name));
            self.bar(
                *size,
                scale,
                [Piece { start: 0, length: *size, label: String::new(), class: if *warns { "warn" } else { "" } }],
            );
            put!(self, "<td>{} <small>{}</small>", Text(name), Text(remark));
        }
        put!(self, "</table>");
    }
}

struct Row<'a> {
    number: String,
    size: u64,
    name: &'a str,
    remark: String,
    warns: bool,
}

pub fn report(program: &Program, shown: Shown) -> String {
    let mut page = Page::new(&program.name);
    let functions = program.units.iter().flat_map(|unit| &unit.functions);
    let scale = functions.filter_map(|function| function.frame_size).max().unwrap_or(0);
    for unit in program.units.iter().filter(|unit| !unit.is_empty()) {
        put!(page, "<h2>{}</h2>", Text(name_or_anonymous(&unit.name)));
        for function in unit.functions.iter().filter(|_| shown.functions) {
            page.function(function, scale, program.format != Format::Native);
        }
        unit.types.iter().for_each(|ty| page.ty(ty));
        page.variables("Globals", if shown.variables { &unit.variables } else { &[] });
    }
    page.0
}

pub fn frames(title: &str, frames: &Frames) -> String {
    fn row(Frame { size, name, is_recursive, is_dynamic, .. }: &Frame) -> Row<'_> {
        let remarks = [is_recursive.then_some("recursive"), is_dynamic.then_some("dynamic")];
        let remark = remarks.into_iter().flatten().collect::<Vec<_>>().join(", ");
        Row { number: size.to_string(), size: *size, name, warns: !remark.is_empty(), remark }
    }
    let mut page = Page::new(title);
    let path: Vec<_> = frames.deepest_path.iter().map(row).collect();
    page.chart(&format!("Deepest call path: {} bytes", frames.deepest_size), &path);
    let memory = frames.memory.iter().map(|global| Row {
        number: global.size.to_string(),
        size: global.size,
        name: name_or_anonymous(&global.name),
        remark: if global.is_shared { "shared" } else { "private" }.into(),
        warns: false,
    });
    page.chart("Memory", &memory.collect::<Vec<_>>());
    page.chart("Frames", &frames.frames.iter().map(row).collect::<Vec<_>>());
    page.table(
        "Recursions",
        frames.recursions.iter().map(|members| (members.len().to_string(), members.join(", "), String::new())),
    );
    page.0
}

pub fn diff(diff: &Diff) -> String {
    let mut page = Page::new(&format!("From {} to {}", diff.old, diff.new));
    let side = |size: Option<u64>| size.map_or("absent".into(), |size| size.to_string());
    let rows = diff.changes.iter().map(|change| Row {
        number: format!("{:+}", change.growth),
        size: change.growth.unsigned_abs() as u64,
        name: &change.name,
        remark: format!("{}, {} \u{2192} {}", change.measure.word(), side(change.old), side(change.new)),
        warns: change.growth > 0,
    });
    page.chart("Changes in size", &rows.collect::<Vec<_>>());
    page.0
}
