//! Questions that need other parts of the run: another invocation, and the last write.

use chiaro_interp::{Event, Interest, Invocation, Replay};

use super::motion::Reason;
use super::search::Found;
use super::{Focus, Moment, Session};
use crate::breakpoints::{Spot, Trigger};
use crate::expression::Expression;
use crate::show::Style;
use crate::sources::Line;
use crate::timeline::{END, NO_INTEREST};
use crate::view::View;
use crate::{Result, fail};

/// In ticks. An invocation that runs for longer is given the benefit of the doubt.
const MOST_FORESIGHT: u64 = 1 << 26;

/// Where an invocation is found when it is switched to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    /// The run is not under way.
    Nowhere,
    /// At the same line, and as many times round.
    Alike,
    /// It comes to the line less often, so at the last time.
    LastVisit,
    /// It never comes to the line, so at its first.
    Beginning,
}

pub struct Write {
    pub invocation: Invocation,
    pub line: Option<Line>,
    pub value: String,
}

impl<'a> Session<'a> {
    /// Makes breakpoints stop this invocation alone, or else any.
    pub(crate) fn choose(&mut self, invocation: Option<Invocation>) -> Result<Switch> {
        let Some(invocation) = invocation else {
            self.focus = Focus::Any;
            return Ok(Switch::Nowhere);
        };
        self.task_of(invocation)?;
        let (focus, beside) = (Focus::Only(invocation), self.lane_of(invocation).and_then(|lane| self.view_of(lane)));
        let is_here = beside.is_some_and(|view| {
            view.reader.stop.is_active(view.reader.lane) && !view.reader.stop.is_helper(view.reader.lane)
        });
        let switch = if is_here {
            Switch::Alike
        } else if self.is_running() {
            let Some((replay, found, switch)) = self.counterpart(invocation)? else {
                fail!("no shader runs for {invocation}: no triangle covers it, or the early depth test hides it")
            };
            self.land(replay, found, focus).map(|_| switch)?
        } else {
            self.replay.take_if(|_| self.now == Moment::START);
            Switch::Nowhere
        };
        (self.current, self.focus) = (Some(invocation), focus);
        self.first_faults.clear();
        Ok(switch)
    }

    /// Makes another lane of the halted subgroup the current one, wherever it is.
    pub(crate) fn follow(&mut self, invocation: Invocation) -> Result {
        match self.lane_of(invocation).and_then(|lane| self.view_of(lane)) {
            Some(view) if view.reader.stop.is_helper(view.reader.lane) => fail!("{invocation} is only a helper"),
            Some(view) if !view.frames.is_empty() || self.current == Some(invocation) => {}
            _ => fail!("{invocation} is not running"),
        }
        if self.current.replace(invocation) != Some(invocation) && self.focus != Focus::Follow {
            self.focus = Focus::Only(invocation);
        }
        Ok(())
    }

    /// How often an invocation comes to a line up to `until`, but at most `most` times, and the last of those moments.
    fn visits(
        &mut self,
        invocation: Invocation,
        line: Line,
        until: Option<Moment>,
        most: usize,
    ) -> Result<(usize, Option<Moment>)> {
        let (target, task, spot) = (self.target, self.task_of(invocation)?, Spot::Line(line));
        let (sites, mut count, mut last) = (target.sites_of(task), 0, None);
        let interest =
            Interest { instructions: &|id| spot.is_at(sites, id), invocation: Some(invocation), extents: &[] };
        let mut replay = self.timeline.restore(task, 0)?;
        self.timeline.scan(&mut replay, until.map_or(END, |until| until.tick), &interest, |replay, _| {
            let depth = spot.reached(target.at_mark(replay, Some(invocation)).next()?)?.frames.len() - 1;
            (count, last) = (count + 1, Some(Moment { depth, ..Moment::of(replay) }));
            (count >= most).then_some(())
        })?;
        Ok((count, last))
    }

    /// The breakpoints that nothing has hit so far, and that the current invocation is not going to hit either.
    pub(super) fn missed_breakpoints(&mut self) -> Result<Vec<u32>> {
        let (Some(current), Some(present)) = (self.current, self.replay.as_ref()) else { return Ok(Vec::new()) };
        let (target, now, sites, mut missed) = (self.target, self.now, self.target.sites_of(present.task), Vec::new());
        for (&number, breakpoint) in &mut self.breakpoints {
            let (Trigger::Spot(spot), true) =
                (&breakpoint.trigger, breakpoint.is_enabled && breakpoint.hits.is_empty())
            else {
                continue;
            };
            let visit = |replay: &Replay<'a>, _| {
                let holds = |view: View<'_, '_>| {
                    breakpoint.condition.as_ref().is_none_or(|condition| condition.holds(&view) != Ok(false))
                };
                let has_ended =
                    !matches!(current, Invocation::Pixel(_)) && replay.clock().start != present.clock().start;
                let is_hit = target.at_mark(replay, Some(current)).filter_map(|view| spot.reached(view)).any(holds);
                (is_hit || has_ended || replay.is_done()).then_some(is_hit)
            };
            let will_be_hit = match breakpoint.outlook {
                Some((invocation, since, answer)) if invocation == current && since <= now => answer,
                _ => {
                    let interest =
                        Interest { instructions: &|id| spot.is_at(sites, id), invocation: Some(current), extents: &[] };
                    self.timeline
                        .scan(&mut present.clone(), now.tick + MOST_FORESIGHT, &interest, visit)?
                        .unwrap_or(true)
                }
            };
            breakpoint.outlook = Some((current, now, will_be_hit));
            missed.extend((!will_be_hit).then_some(number));
        }
        Ok(missed)
    }

    /// The moment of `invocation` that is most like the present one. `None` if it never runs.
    fn counterpart(&mut self, invocation: Invocation) -> Result<Option<(Replay<'a>, Found, Switch)>> {
        let line = self.running_view()?.frames.last().map(|frame| frame.level.line);
        if let (Some(line), Some(current)) = (line, self.current) {
            let wanted = self.visits(current, line, Some(self.now), usize::MAX)?.0.max(1);
            if let (count, Some(moment)) = self.visits(invocation, line, None, wanted)? {
                let switch = if count == wanted { Switch::Alike } else { Switch::LastVisit };
                let found = Found { moment, invocation, reason: Reason::Step };
                return Ok(Some((self.timeline.seek(moment.task, moment.tick)?, found, switch)));
            }
        }
        Ok(self.first_line(Some(invocation))?.map(|(replay, found)| (replay, found, Switch::Beginning)))
    }

    /// The last write so far to any part of what an expression of the frame at `depth` names.
    pub(crate) fn last_write(&mut self, expression: &Expression, depth: usize) -> Result<Option<Write>> {
        let Some(place) = self.place(expression, depth)? else {
            fail!(
                "`{}` is not in a buffer, an image or shared memory; `watch` and `reverse-continue` find its last change",
                expression.text
            )
        };
        let (target, now) = (self.target, self.now);
        let interest = Interest { extents: std::slice::from_ref(&place.extent), ..NO_INTEREST };
        let visit = |replay: &Replay<'a>, events: Vec<Event>| {
            let lane = events
                .iter()
                .rev()
                .find_map(|event| if let Event::Written { lane, .. } = event { Some(*lane) } else { None })?;
            let view = place.is_seen_by(replay).then(|| target.view(replay, lane))?;
            let (line, value) =
                (view.frames.last().map(|frame| frame.level.line), view.reader.show(&place.value, Style::FULL));
            Some(Write { invocation: view.invocation()?, line, value })
        };
        let tasks = (0..target.run.tasks())
            .rev()
            .filter(|&task| task <= now.task && place.workgroup.is_none_or(|(own, _)| own == task));
        for task in tasks {
            if let write @ Some(_) =
                self.timeline.scan_back(task, if task == now.task { now.tick } else { END }, &interest, visit)?
            {
                return Ok(write);
            }
        }
        Ok(None)
    }
}
