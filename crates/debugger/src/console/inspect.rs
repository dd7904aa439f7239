//! The commands that only look.

use super::{Call, split_at_word};
use crate::expression::Expression;
use crate::show::Style;
use crate::sources::Line;
use crate::view::{Variable, View};
use crate::{Error, Result, fail};

const LISTED_LINES: u32 = 10;

fn shown(expression: &Expression, view: &View<'_, '_>, style: Style) -> Result<String> {
    expression.evaluate(view).map(|value| view.reader.show(&value, style))
}

/// A failure takes the place of the value.
fn shown_anyway(expression: &Expression, view: &View<'_, '_>) -> String {
    shown(expression, view, Style::FULL).unwrap_or_else(|error| format!("<{error}>"))
}

fn assignments<'a>(view: &View<'_, 'a>, variables: impl Iterator<Item = Variable<'a>>, style: Style) -> Vec<String> {
    variables.map(|variable| format!("{} = {}", variable.name, view.reader.show(&variable.value, style))).collect()
}

impl Call<'_, '_> {
    pub(super) fn source_line(&self, line: Line) -> String {
        let text = self.session.target.sources.files[line.file].line(line.number).unwrap_or("(no source)");
        // A terminal would act on control characters.
        let text = text.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}");
        format!("{:<5} {text}", line.number).trim_end().into()
    }

    pub(super) fn frame_line(&self, view: &View<'_, '_>, depth: usize) -> String {
        let (number, level, own) =
            (view.frames.len() - 1 - depth, view.frames[depth].level, view.clone().at_depth(depth));
        let arguments =
            assignments(&own, own.locals().into_iter().filter(|local| local.is_parameter), Style::BRIEF).join(", ");
        let inlined = if depth > 0 && level.inlining.is_some() { " (inlined)" } else { "" };
        let place = self.session.target.sources.describe(level.line);
        format!("#{number}  {}({arguments}) at {place}{inlined}", view.sites.name(level.routine))
    }

    /// The displays from this one on.
    pub(super) fn displayed(&self, view: &View<'_, '_>, first: usize) -> Vec<String> {
        let line = |(index, expression): (usize, &Expression)| {
            shown(expression, view, Style::FULL)
                .ok()
                .map(|value| format!("{}: {} = {value}", index + 1, expression.text))
        };
        self.console.displays.iter().enumerate().skip(first).filter_map(line).collect()
    }

    pub(super) fn print(&mut self) -> Result {
        let (text, is_hexadecimal) =
            self.rest.strip_prefix("/x").map_or((self.rest, false), |rest| (rest.trim(), true));
        if text.starts_with('/') {
            return Err(self.usage());
        }
        let expression = self.expression(text)?;
        let value = shown(&expression, &self.view()?, Style { is_hexadecimal, ..Style::FULL })?;
        self.say(format_args!("{text} = {value}"));
        Ok(())
    }

    pub(super) fn whatis(&mut self) -> Result {
        let (expression, view) = (self.expression(self.rest)?, self.view()?);
        let name = view.reader.type_name(&expression.evaluate(&view)?);
        self.say(name);
        Ok(())
    }

    pub(super) fn display(&mut self) -> Result {
        let expression = self.expression(self.rest)?;
        self.console.displays.push(expression);
        let (view, last) =
            (self.session.running_view().map(|view| view.at_depth(self.depth())), self.console.displays.len() - 1);
        view.map_or(Vec::new(), |view| self.displayed(&view, last)).into_iter().for_each(|line| self.say(line));
        Ok(())
    }

    pub(super) fn undisplay(&mut self) -> Result {
        match self.count()? {
            None => self.console.displays.clear(),
            Some(number) if (1..=self.console.displays.len()).contains(&number) => {
                drop(self.console.displays.remove(number - 1))
            }
            Some(number) => fail!("there is no display {number}"),
        }
        Ok(())
    }

    pub(super) fn info(&mut self) -> Result {
        let topics = ["locals", "args", "globals", "breakpoints", "threads", "watchpoints", "variables"];
        let topic = topics
            .into_iter()
            .find(|topic| topic.starts_with(self.rest) && !self.rest.is_empty())
            .ok_or_else(|| self.usage())?;
        let lines = match topic {
            "breakpoints" | "watchpoints" => self.list_breakpoints(),
            "threads" => self.list_threads()?,
            "globals" | "variables" => {
                self.view().map(|view| assignments(&view, view.globals().into_iter(), Style::BRIEF))?
            }
            _ => {
                let view = self.session.running_view()?.at_depth(self.depth());
                let wanted = view.locals().into_iter().filter(|local| local.is_parameter == (topic == "args"));
                assignments(&view, wanted, Style::FULL)
            }
        };
        self.say(if lines.is_empty() { format!("No {topic}.") } else { lines.join("\n") });
        Ok(())
    }

    fn list_threads(&self) -> Result<Vec<String>> {
        let own = self.session.running_view()?;
        let line = |view: View<'_, '_>| {
            let place = view
                .frames
                .last()
                .map(|frame| format!(" at {}", self.session.target.sources.describe(frame.level.line)));
            let marker = if view.reader.lane == own.reader.lane { '*' } else { ' ' };
            Some(format!("{marker} {}{}", view.title()?, place.unwrap_or_default()))
        };
        Ok((0..own.reader.stop.invocations().len()).filter_map(|lane| line(self.session.view_of(lane)?)).collect())
    }

    pub(super) fn backtrace(&mut self) -> Result {
        let view = self.session.running_view()?;
        let lines: Vec<_> = (0..view.frames.len()).rev().map(|depth| self.frame_line(&view, depth)).collect();
        self.say(lines.join("\n"));
        Ok(())
    }

    pub(super) fn list(&mut self) -> Result {
        let (text, last) =
            self.rest.split_once(',').map_or((self.rest, None), |(text, last)| (text.trim(), Some(last.trim())));
        let line =
            self.parse_line(text)?.map_or_else(|| self.session.target.spot_in(text).map(|spot| spot.line()), Ok)?;
        let first = match (self.console.next_line, last) {
            (Some(next), _) if self.rest.is_empty() => next,
            (_, Some(_)) => Line { number: line.number.max(1), ..line },
            _ => Line { number: line.number.saturating_sub(LISTED_LINES / 2).max(1), ..line },
        };
        let last = last
            .map_or(Ok(first.number.saturating_add(LISTED_LINES - 1)), |last| last.parse().map_err(|_| self.usage()))?;
        let Some(file) = self.session.target.sources.files.get(first.file) else { fail!("there is no source") };
        match file.line_count() {
            0 => fail!("the text of `{}` is neither in the module nor in a file", file.name),
            count if first.number > count => fail!("`{}` has {count} lines", file.short_name()),
            count => {
                (first.number..=last.min(count)).for_each(|number| self.say(self.source_line(Line { number, ..first })))
            }
        }
        self.console.next_line = Some(Line { number: last.saturating_add(1), ..first });
        Ok(())
    }

    /// A lane that is in the same frame has a value, even while it is inactive.
    pub(super) fn lanes(&mut self) -> Result {
        let (expression, own) = (self.expression(self.rest)?, self.session.running_view()?.at_depth(self.depth()));
        if let Err(error @ Error::Other(_)) = expression.evaluate(&own) {
            return Err(error);
        }
        let in_quad = |lane: &usize| self.name != "quad" || lane / 4 == own.reader.lane / 4;
        let row = |view: View<'_, '_>| {
            let (lane, title) = (view.reader.lane, view.title()?);
            let view = view.at_depth(own.frames.len().saturating_sub(1));
            let is_in_frame = view
                .frames
                .iter()
                .map(|frame| frame.level.routine)
                .eq(own.frames.iter().map(|frame| frame.level.routine));
            let value = if is_in_frame { format!(": {}", shown_anyway(&expression, &view)) } else { String::new() };
            Some(format!("{} {title}{value}", if lane == own.reader.lane { '*' } else { ' ' }))
        };
        let lanes = (0..own.reader.stop.invocations().len()).filter(in_quad);
        let rows: Vec<_> = lanes.filter_map(|lane| row(self.session.view_of(lane)?)).collect();
        self.say(rows.join("\n"));
        Ok(())
    }

    pub(super) fn who(&mut self) -> Result {
        let (expression, sources) = (self.expression(self.rest)?, self.session.target.sources);
        match self.session.last_write(&expression, self.depth())? {
            None => self.say(format_args!("Nothing has written to {} so far.", expression.text)),
            Some(write) => {
                let place = write.line.map_or(String::new(), |line| {
                    format!(" at {}\n{}", sources.describe(line), self.source_line(line))
                });
                self.say(format_args!(
                    "{} = {}, last written by {}{place}",
                    expression.text, write.value, write.invocation
                ));
            }
        }
        Ok(())
    }

    pub(super) fn picture(&mut self) -> Result {
        let (path, rest) = self.rest.split_once(".png").ok_or_else(|| self.usage())?;
        let (rest, condition) = split_at_word(rest.trim_start_matches(['"', '\'']).trim(), "if");
        let (path, (text, place)) =
            (format!("{}.png", path.trim_start_matches(['"', '\''])), split_at_word(rest, "at"));
        if place.is_none() {
            self.session.running_view().map_err(|error| Error::new(format_args!("{error}, so `at LINE` is needed")))?;
        }
        let (expression, condition) =
            (self.expression(text)?, condition.map(|text| self.expression(text)).transpose()?);
        let spot = self.spot(place.unwrap_or_default())?;
        let plot = self.session.plot(&expression, &spot, condition.as_ref())?;
        self.session.files.write(&path, &plot.picture.to_png().unwrap_or_default()).map_err(Error::new)?;
        let range = plot.range.map_or(String::new(), |[low, high]| format!(", from {low:?} to {high:?}"));
        self.say(format_args!(
            "Wrote {path}: {} of {} pixels have a value{range}.",
            plot.count,
            plot.picture.pixels.len()
        ));
        if let Some([x, y]) = plot.first_nan {
            self.say(format_args!("NaN (magenta): {}, the first at pixel ({x}, {y}).", plot.nans));
        }
        if plot.infinities > 0 {
            self.say(format_args!("Infinite (cyan): {}.", plot.infinities));
        }
        Ok(())
    }
}
