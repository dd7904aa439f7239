//! From lines to text: indentation, `else if`, `#line`, and Metal's limit on nesting.

use std::fmt::Write;

use chiaro_ir::debug::{DebugInfo, FileId, LocationId};

use crate::body::{Kind, Line};
use crate::expression::{Expression, Level};

/// Clang's default, which Metal's compiler keeps. A few levels are left for the braces of values.
pub(crate) const MOST_BRACES: usize = 256;
const BRACES_OF_VALUES: usize = 8;
/// From this depth on, an `if` becomes a flag that guards each of its statements, and opens no brace.
const FLAT_DEPTH: usize = 128;
/// Indentation stops here, so that it does not grow with the square of the nesting.
const DEEPEST_INDENT: usize = 16;

/// What an `End` closes.
enum Open {
    Braces,
    /// An `else if`, which shares the brace of the `if` before it.
    Link,
    /// With the flag of the other arm.
    Flat {
        guard: String,
        otherwise: String,
    },
}

pub(crate) struct Printer<'a> {
    pub text: String,
    debug: &'a DebugInfo,
    has_lines: bool,
    /// Where the Metal compiler will take the next line to be from.
    presumed: Option<(FileId, u32)>,
    depth: usize,
    flags: usize,
}

impl<'a> Printer<'a> {
    pub fn new(debug: &'a DebugInfo, has_lines: bool) -> Self {
        Self { text: String::new(), debug, has_lines, presumed: None, depth: 0, flags: 0 }
    }

    /// Writes one line. Without a place of its own, it counts as the last one's.
    pub fn line(&mut self, location: LocationId, parts: &[&str]) {
        let own = self.debug.locations[location].range.map(|range| (range.start.file, range.start.line));
        self.line_at(own, parts);
    }

    pub fn line_at(&mut self, place: Option<(FileId, u32)>, parts: &[&str]) {
        if let Some((file, line)) = place.filter(|&(_, line)| self.has_lines && line > 0 && place != self.presumed) {
            let _ = write!(self.text, "#line {}", line.min(i32::MAX as u32));
            if self.presumed.is_none_or(|(last, _)| last != file) {
                let _ = write!(self.text, " \"{}\"", escape(&self.debug.files[file].name));
            }
            self.text.push('\n');
            self.presumed = place;
        }
        (0..self.depth.min(DEEPEST_INDENT)).for_each(|_| self.text += "    ");
        self.text.extend(parts.iter().copied().chain(["\n"]));
        self.presumed = self.presumed.map(|(file, line)| (file, line.saturating_add(1)));
    }

    pub fn open(&mut self) {
        self.depth += 1;
    }

    pub fn close(&mut self, parts: &[&str]) {
        self.depth -= 1;
        self.line(LocationId::NONE, parts);
    }

    /// Fails with the place of a loop or switch that is nested too deeply.
    pub fn statements(&mut self, lines: &[Line]) -> Result<(), LocationId> {
        let (mut open, mut ranges, mut previous) = (Vec::new(), Vec::from_iter(Some(0..lines.len())), String::new());
        while let Some(range) = ranges.last_mut() {
            let Some(index) = range.next() else {
                ranges.pop();
                continue;
            };
            let Line { kind, location, hoisted } = &lines[index];
            let at = *location;
            hoisted.iter().filter(|text| !text.is_empty()).for_each(|text| self.line(LocationId::NONE, &[text, ";"]));
            let guard = match open.last() {
                Some(Open::Flat { guard, .. }) => format!("if ({guard}) "),
                _ => String::new(),
            };
            let next = lines.get(index + 1).map(|line| &line.kind);
            match kind {
                Kind::Nothing => {}
                Kind::Skip(to) => range.start = *to,
                Kind::Detour(detour) => ranges.push(detour.clone()),
                Kind::Statement(text) | Kind::Jump(text) => self.line(at, &[&guard, text, ";"]),
                Kind::Declaration { ty, name, value: Some(value) }
                    if matches!(next, Some(Kind::For { takes_previous: true, .. })) =>
                {
                    previous = ty.iter().fold(format!("{name} = {value}"), |rest, ty| format!("{ty} {rest}"));
                }
                Kind::Declaration { ty, name, value } => {
                    self.declaration(at, &guard, ty.as_deref(), name, value.as_deref())
                }
                Kind::If { condition, wanted, .. } => {
                    open.push(self.selection(at, test(condition, *wanted), open.last()))
                }
                Kind::Else => match (open.last_mut(), next) {
                    (Some(Open::Flat { guard, otherwise }), _) => *guard = std::mem::take(otherwise),
                    (_, Some(Kind::If { condition, wanted, end }))
                        if lines[index + 1].hoisted.is_empty() && matches!(lines[end + 1].kind, Kind::End) =>
                    {
                        range.next();
                        self.reopen(lines[index + 1].location, &["} else if (", &test(condition, *wanted).text, ") {"]);
                        open.push(Open::Link);
                    }
                    _ => self.reopen(LocationId::NONE, &["} else {"]),
                },
                Kind::End if matches!(open.pop(), Some(Open::Braces)) => self.close(&["}"]),
                Kind::End => {}
                Kind::EndDo(condition) => {
                    open.pop();
                    self.depth -= 1;
                    self.line(at, &["} while (", condition, ");"]);
                }
                Kind::For { .. } | Kind::Do | Kind::Switch(_) | Kind::Case(_) => {
                    self.line(at, &[&guard, &heading(kind, &previous), "{"]);
                    self.open();
                    open.push(Open::Braces);
                    if self.depth > MOST_BRACES - BRACES_OF_VALUES {
                        return Err(at);
                    }
                }
            }
        }
        Ok(())
    }

    fn reopen(&mut self, at: LocationId, parts: &[&str]) {
        self.depth -= 1;
        self.line(at, parts);
        self.open();
    }

    fn declaration(&mut self, at: LocationId, guard: &str, ty: Option<&str>, name: &str, value: Option<&str>) {
        if let (Some(ty), Some(value), "") = (ty, value, guard) {
            return self.line(at, &[ty, " ", name, " = ", value, ";"]);
        }
        ty.into_iter().for_each(|ty| self.line(at, &[ty, " ", name, ";"]));
        value.into_iter().for_each(|value| self.line(at, &[guard, name, " = ", value, ";"]));
    }

    fn selection(&mut self, at: LocationId, condition: Expression, around: Option<&Open>) -> Open {
        if self.depth < FLAT_DEPTH {
            self.line(at, &["if (", &condition.text, ") {"]);
            self.open();
            return Open::Braces;
        }
        self.flags += 1;
        let (guard, otherwise) = (format!("chiaro_if{}", self.flags), format!("chiaro_else{}", self.flags));
        let outer = match around {
            Some(Open::Flat { guard, .. }) => format!("{guard} && "),
            _ => String::new(),
        };
        let condition = condition.at(Level::Comparison);
        self.line(at, &["bool ", &guard, " = ", &outer, &condition, ", ", &otherwise, " = ", &outer, "!", &guard, ";"]);
        Open::Flat { guard, otherwise }
    }
}

fn test(condition: &Expression, wanted: bool) -> Expression {
    if wanted { condition.clone() } else { condition.clone().prefix('!') }
}

fn heading(kind: &Kind, previous: &str) -> String {
    match kind {
        Kind::For { takes_previous: false, initializer, condition, step }
            if initializer.is_empty() && step.is_empty() =>
        {
            format!("while ({}) ", if condition.is_empty() { "true" } else { condition })
        }
        Kind::For { takes_previous, initializer, condition, step } => {
            format!("for ({}; {condition}; {step}) ", if *takes_previous { previous } else { initializer })
        }
        Kind::Switch(selector) => format!("switch ({selector}) "),
        Kind::Case(labels) => labels.clone(),
        _ => "do ".into(),
    }
}

/// The inside of a string literal. A question mark could start a trigraph.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '"' | '\\' | '?' => escaped.extend(['\\', character]),
            _ if character.is_ascii_control() => _ = write!(escaped, "\\{:03o}", character as u8),
            _ => escaped.push(character),
        }
    }
    escaped
}
