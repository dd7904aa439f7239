//! The commands that say where to stop.

use super::{Call, split_at_word};
use crate::breakpoints::{Breakpoint, HitCondition, Spot, Trigger};
use crate::sources::Line;
use crate::{Error, Result, fail};

impl<'a> Call<'_, 'a> {
    /// `[FILE:]LINE`, or the selected frame's line for no text. `None` for anything else.
    pub(super) fn parse_line(&self, text: &str) -> Result<Option<Line>> {
        let (name, number) = text.rsplit_once(':').map_or((None, text), |(name, number)| (Some(name), number));
        let Ok(number) = number.parse() else { return Ok(text.is_empty().then(|| self.line())) };
        let sources = self.session.target.sources;
        let Some(file) = name.map_or(Some(self.line().file), |name| sources.find(name.trim_matches(['"', '\''])))
        else {
            let names: Vec<_> = sources.files.iter().map(|file| &*file.name).collect();
            fail!("there is no file `{}`; the sources are {}", name.unwrap_or_default(), names.join(", "))
        };
        Ok(Some(Line { file, number }))
    }

    /// Says so if it moves to another line.
    pub(super) fn spot(&mut self, text: &str) -> Result<Spot> {
        let Some(line) = self.parse_line(text)? else { return self.session.target.spot_in(text) };
        let spot = self.session.target.spot_at(line)?;
        if spot.line() != line {
            self.say(format_args!(
                "Line {} has no code; the next that has is line {}.",
                line.number,
                spot.line().number
            ));
        }
        Ok(spot)
    }

    pub(super) fn set_breakpoint(&mut self) -> Result {
        let (rest, condition) = split_at_word(self.rest, "if");
        // A function may be called `hit`.
        let (place, hits) = if rest == "hit" { (rest, None) } else { split_at_word(rest, "hit") };
        let (condition, hits) =
            (condition.map(|text| self.expression(text)).transpose()?, hits.map(str::parse).transpose()?);
        let spot = self.spot(place)?;
        let (place, hit_condition) =
            (self.session.target.sources.describe(spot.line()), hits.unwrap_or(HitCondition::ALWAYS));
        let breakpoint = Breakpoint::new(Trigger::Spot(spot));
        let number = self.session.add(Breakpoint {
            condition,
            hit_condition,
            is_temporary: self.name == "tbreak",
            ..breakpoint
        });
        self.say(format_args!("Breakpoint {number} at {place}"));
        Ok(())
    }

    pub(super) fn watch(&mut self) -> Result {
        let (text, condition) = split_at_word(self.rest, "if");
        let (expression, condition) =
            (self.expression(text)?, condition.map(|text| self.expression(text)).transpose()?);
        let trigger = self.session.watch(expression, self.depth())?;
        let number = self.session.add(Breakpoint { condition, ..Breakpoint::new(trigger) });
        self.say(format_args!("Watchpoint {number}: {text}"));
        Ok(())
    }

    pub(super) fn catch(&mut self) -> Result {
        let (what, is_on) = self.rest.strip_suffix(" off").map_or((self.rest, true), |what| (what.trim(), false));
        let (flag, noun) = match what {
            "nan" => (&mut self.session.catches_nan, "The first NaN"),
            "undefined" => (&mut self.session.catches_undefined, "Undefined behaviour"),
            _ => return Err(self.usage()),
        };
        *flag = is_on;
        self.say(format_args!("{noun} {} the run.", if is_on { "stops" } else { "does not stop" }));
        Ok(())
    }

    fn number(&self, word: &str) -> Result<u32> {
        let number = word.parse().map_err(|_| self.usage())?;
        let exists = self.session.breakpoints.contains_key(&number);
        exists.then_some(number).ok_or_else(|| Error::new(format_args!("there is no breakpoint {number}")))
    }

    fn breakpoint(&mut self, word: &str) -> Result<&mut Breakpoint<'a>> {
        let (number, usage) = (self.number(word)?, self.usage());
        self.session.breakpoints.get_mut(&number).ok_or(usage)
    }

    pub(super) fn condition(&mut self) -> Result {
        let (word, text) = self.rest.split_once(' ').unwrap_or((self.rest, ""));
        let condition = Some(text).filter(|text| !text.is_empty()).map(str::parse).transpose()?;
        let breakpoint = self.breakpoint(word)?;
        breakpoint.condition = condition;
        breakpoint.forget_hits();
        Ok(())
    }

    pub(super) fn ignore(&mut self) -> Result {
        let (word, count) = self.rest.split_once(' ').ok_or_else(|| self.usage())?;
        let (count, current, now) =
            (count.trim().parse::<usize>().map_err(|_| self.usage())?, self.session.current(), self.session.now());
        let breakpoint = self.breakpoint(word)?;
        let hits = current
            .and_then(|current| breakpoint.hits.get(&current))
            .map_or(0, |hits| hits.partition_point(|&hit| hit <= now));
        breakpoint.hit_condition = HitCondition::Between(count.saturating_add(hits + 1), usize::MAX);
        Ok(())
    }

    pub(super) fn change_breakpoints(&mut self) -> Result {
        let numbers: Vec<_> = self.rest.split_whitespace().map(|word| self.number(word)).collect::<Result<_>>()?;
        let name = self.name;
        self.session.breakpoints.retain(|number, breakpoint| {
            let is_meant = numbers.is_empty() || numbers.contains(number);
            breakpoint.is_enabled = if is_meant { name == "enable" } else { breakpoint.is_enabled };
            !is_meant || name != "delete"
        });
        Ok(())
    }

    pub(super) fn list_breakpoints(&self) -> Vec<String> {
        let describe = |(number, breakpoint): (&u32, &Breakpoint<'_>)| {
            let place = |spot: &Spot| self.session.target.sources.describe(spot.line());
            let mut text = match &breakpoint.trigger {
                Trigger::Spot(spot @ Spot::Line(_)) => format!("{number}: break {}", place(spot)),
                Trigger::Spot(spot @ Spot::Function(name, _)) => format!("{number}: break {name} ({})", place(spot)),
                Trigger::Memory(expression, _) | Trigger::Value(expression, _) => {
                    format!("{number}: watch {}", expression.text)
                }
            };
            let hits: usize = breakpoint.hits.values().map(Vec::len).sum();
            text.extend(
                (breakpoint.hit_condition != HitCondition::ALWAYS)
                    .then(|| format!(" hit {}", breakpoint.hit_condition)),
            );
            text.extend(breakpoint.condition.as_ref().map(|condition| format!(" if {}", condition.text)));
            text.extend((hits > 0).then(|| format!(", {hits} hit{}", if hits == 1 { "" } else { "s" })));
            text + if breakpoint.is_enabled { "" } else { ", disabled" }
        };
        self.session.breakpoints.iter().map(describe).collect()
    }
}
