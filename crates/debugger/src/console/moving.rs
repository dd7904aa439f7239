//! The commands that go to another moment, invocation or frame, and what they say on arriving.

use chiaro_interp::FaultKind;

use super::Call;
use crate::breakpoints::{Breakpoint, Trigger};
use crate::session::{Direction, Motion, Reason, Switch};
use crate::{Error, Result, fail, parse_invocation};

impl Call<'_, '_> {
    pub(super) fn start(&mut self, motion: Motion) -> Result {
        self.session.rewind();
        self.console.announced = None;
        self.go(motion, Direction::Forward)
    }

    pub(super) fn go(&mut self, motion: Motion, direction: Direction) -> Result {
        let count = self.count()?.unwrap_or(1);
        for left in (0..count).rev() {
            let reason = self.session.go(motion, direction)?;
            let is_as_asked =
                matches!((motion, &reason), (Motion::Continue, Reason::Breakpoint(_, None)) | (_, Reason::Step));
            if left == 0 || !is_as_asked {
                self.explain(reason);
                self.announce(motion == Motion::Instruction);
                break;
            }
        }
        Ok(())
    }

    pub(super) fn finish(&mut self, direction: Direction) -> Result {
        if self.session.running_view()?.at_depth(self.depth()).frames.len() <= 1 {
            fail!("the entry point has no caller");
        }
        self.go(Motion::Finish(self.depth()), direction)
    }

    fn explain(&mut self, reason: Reason) {
        if reason != Reason::Step {
            self.console.announced = None;
        }
        match reason {
            Reason::Step | Reason::Finish(None) => {}
            Reason::Finish(Some(value)) => self.say(format_args!("Returned {value}")),
            Reason::Breakpoint(number, None) => *self.out += &format!("Breakpoint {number}, "),
            Reason::Breakpoint(number, Some(error)) => {
                self.say(format_args!("The condition of breakpoint {number} fails: {error}"));
            }
            Reason::Watchpoint { number, old, new } => {
                let text = match self.session.breakpoints.get(&number).map(|breakpoint| &breakpoint.trigger) {
                    Some(Trigger::Memory(expression, _) | Trigger::Value(expression, _)) => expression.text.clone(),
                    _ => String::new(),
                };
                self.say(format_args!("Watchpoint {number}: {text}\nOld value = {old}\nNew value = {new}"));
            }
            Reason::Fault(FaultKind::Nan, message) => self.say(format_args!("Caught: {message}")),
            Reason::Fault(kind, message) => self.say(format_args!("Undefined behaviour[{}]: {message}", kind.code())),
            Reason::Halt(Error::Interrupted) => self.say("Interrupted."),
            Reason::Halt(limit) => self.say(format_args!("Stopped: {limit}. `continue` runs as many more.")),
            Reason::Beginning => self.say("Nothing comes before the first line."),
            Reason::End => {
                self.say("The run has ended.");
                let is_missed = |breakpoint: &Breakpoint<'_>| {
                    matches!(breakpoint.trigger, Trigger::Spot(_))
                        && breakpoint.is_enabled
                        && breakpoint.hits.is_empty()
                };
                if let Some(chosen) = self.session.chosen().filter(|_| self.session.breakpoints.values().any(is_missed))
                {
                    self.say(format_args!(
                        "A breakpoint was not hit in {chosen}; `invocation any` lets it stop others."
                    ));
                }
            }
        }
    }

    /// Shows the line, after the function and the invocation if those are new.
    fn announce(&mut self, names_instruction: bool) {
        (self.console.depth, self.console.next_line) = (None, None);
        let Ok(view) = self.session.running_view() else { return };
        let (Some(invocation), innermost) = (view.invocation(), view.frames.last().copied()) else { return };
        let here = Some((invocation, view.frames.iter().map(|frame| frame.level.routine).collect()));
        let mut lines = Vec::new();
        if std::mem::replace(&mut self.console.announced, here.clone()) != here {
            let place = innermost.map_or("code without a line".into(), |frame| {
                format!(
                    "{} at {}",
                    view.sites.name(frame.level.routine),
                    self.session.target.sources.describe(frame.level.line)
                )
            });
            lines.push(format!("{place}, {invocation}"));
        }
        lines.extend(innermost.map(|frame| self.source_line(frame.level.line)));
        if names_instruction && view.sites.results.is_empty() {
            lines.push(format!("Next: {:?}", view.sites.module()[view.reader.stop.instruction()].op));
        }
        lines.extend(self.displayed(&view, 0));
        lines.into_iter().for_each(|line| self.say(line));
    }

    pub(super) fn switch(&mut self) -> Result {
        let invocation = match (self.rest, self.session.current()) {
            ("", Some(current)) => {
                self.say(format_args!("Following {current}."));
                return Ok(());
            }
            ("" | "any", _) => None,
            (text, _) => Some(parse_invocation(self.name, text)?),
        };
        match (invocation, self.session.choose(invocation)?) {
            (None, _) => self.say("Breakpoints stop the first invocation that reaches one."),
            (Some(invocation), Switch::Nowhere) => self.say(format_args!("Following {invocation}.")),
            (Some(_), switch) => {
                *self.out += match switch {
                    Switch::LastVisit => "It comes to this line less often. This is the last time.\n",
                    Switch::Beginning => "It never comes to that line. This is its first.\n",
                    _ => "",
                };
                self.console.announced = None;
                self.announce(false);
            }
        }
        Ok(())
    }

    pub(super) fn select_frame(&mut self) -> Result {
        let (view, count) = (self.session.running_view()?, self.count()?);
        let innermost = view.frames.len().saturating_sub(1);
        let selected = self.depth().min(innermost);
        let depth = match self.name {
            "up" => selected.checked_sub(count.unwrap_or(1)),
            "down" => selected.checked_add(count.unwrap_or(1)),
            _ => count.map_or(Some(selected), |number| innermost.checked_sub(number)),
        };
        let Some(depth) = depth.filter(|&depth| depth < view.frames.len()) else { fail!("there is no such frame") };
        let text = format!("{}\n{}", self.frame_line(&view, depth), self.source_line(view.frames[depth].level.line));
        (self.console.depth, self.console.next_line) = (Some(depth), None);
        self.say(text);
        Ok(())
    }
}
