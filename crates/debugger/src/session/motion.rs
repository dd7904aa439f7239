//! Stepping and continuing, in both directions.

use chiaro_base::IdMap;
use chiaro_interp::{FaultKind, Interest, Invocation, Replay};
use chiaro_ir::Id;

use super::search::{Found, Watches};
use super::{Focus, Moment, Session};
use crate::breakpoints::Trigger;
use crate::show::Style;
use crate::sites::Arrival;
use crate::timeline::END;
use crate::{Error, Result, fail};

/// How far an interrupted run may go on to reach a line.
const MOST_SETTLING_TICKS: u64 = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Continue,
    /// To another line, into calls.
    Step,
    /// To another line, over calls.
    Next,
    /// Out of the frame at this depth, or else of the innermost.
    Finish(usize),
    Instruction,
}

/// Why the run has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Step,
    /// With the value that the function has returned, if it is known.
    Finish(Option<String>),
    /// With what kept its condition from being evaluated.
    Breakpoint(u32, Option<Error>),
    Watchpoint {
        number: u32,
        old: String,
        new: String,
    },
    Fault(FaultKind, String),
    /// By an interruption or at the step limit.
    Halt(Error),
    /// Going backwards has come to the invocation's first line.
    Beginning,
    End,
}

/// A motion, with what it needs of the moment at which it began.
#[derive(Clone, Copy)]
pub(super) struct Journey {
    pub motion: Motion,
    pub direction: Direction,
    /// The deepest frame in which it may end. Without one, it only ends where the frames have run out.
    depth: Option<usize>,
    current: Option<Invocation>,
    focus: Focus,
}

impl Journey {
    pub fn ends_at(&self, depth: usize, arrival: Arrival) -> bool {
        let (is_within, is_outside) = (Some(depth) <= self.depth, Some(depth) < self.depth);
        let starts_line = matches!(arrival, Arrival::Entry | Arrival::Line);
        match (self.motion, self.direction) {
            (Motion::Continue | Motion::Instruction, _) => false,
            (Motion::Step, Direction::Forward) => arrival != Arrival::Return || is_outside,
            (Motion::Step, Direction::Backward) => true,
            (Motion::Next, Direction::Forward) => is_outside || is_within && starts_line,
            (Motion::Finish(_), Direction::Forward) => is_within,
            (Motion::Next | Motion::Finish(_), Direction::Backward) => is_within && starts_line,
        }
    }

    /// Whose breakpoints count.
    pub fn invocation(&self) -> Option<Invocation> {
        self.current.filter(|_| self.focus != Focus::Any || self.motion != Motion::Continue)
    }

    /// Whether other invocations' faults and messages go unheeded.
    pub fn is_narrow(&self) -> bool {
        matches!(self.focus, Focus::Only(_)) || self.direction == Direction::Backward && self.invocation().is_some()
    }
}

impl<'a> Session<'a> {
    pub(crate) fn go(&mut self, motion: Motion, direction: Direction) -> Result<Reason> {
        match direction {
            Direction::Forward if self.now == self.end() => fail!("the run has ended"),
            Direction::Backward if !self.has_started() => fail!("the run has not started"),
            _ => {}
        }
        let innermost = self.running_view().map_or(0, |view| view.frames.len().saturating_sub(1));
        let at_mark = self
            .replay
            .as_ref()
            .filter(|_| self.is_running())
            .and_then(|replay| self.target.at_mark(replay, self.current).next());
        let is_at_entry = at_mark.is_some_and(|view| view.arrivals().1.contains(&(innermost, Arrival::Entry)));
        let depth = match (motion, direction) {
            (Motion::Finish(depth), _) => depth.min(innermost).checked_sub(1),
            // What comes before a function's first line is its call, and not an earlier call on the same line.
            (Motion::Next, Direction::Backward) if is_at_entry => Some(innermost.saturating_sub(1)),
            _ => Some(innermost),
        };
        self.travel(Journey { motion, direction, depth, current: self.current, focus: self.focus })
    }

    /// Takes up the motion that was interrupted.
    pub(crate) fn resume(&mut self) -> Result<Reason> {
        let Some(journey) = self.unfinished else { fail!("nothing was interrupted") };
        self.travel(journey)
    }

    fn travel(&mut self, journey: Journey) -> Result<Reason> {
        self.unfinished = Some(journey);
        let (from, replay) =
            (self.now, self.replay.clone().filter(|_| journey.direction == Direction::Forward && self.is_running()));
        let found = match journey.direction {
            Direction::Forward => self.search_forward(journey, from, replay)?,
            Direction::Backward => match self.search_backward(journey)? {
                Some(found) => Some((self.timeline.seek(found.moment.task, found.moment.tick)?, found)),
                None => self
                    .first_line(journey.current)?
                    .map(|(replay, found)| (replay, Found { reason: Reason::Beginning, ..found })),
            },
        };
        let reason = match found {
            Some((replay, found)) => self.land(replay, found, journey.focus)?,
            None => {
                (self.now, self.replay, self.current, self.focus) = (self.end(), None, journey.current, journey.focus);
                Reason::End
            }
        };
        self.unfinished.take_if(|_| !matches!(reason, Reason::Halt(_)));
        Ok(reason)
    }

    /// Of an invocation, or of the run.
    pub(super) fn first_line(&mut self, invocation: Option<Invocation>) -> Result<Option<(Replay<'a>, Found)>> {
        let tasks =
            invocation.map_or(Ok(0..self.target.run.tasks()), |own| self.task_of(own).map(|task| task..task + 1))?;
        for task in tasks {
            let (target, mut replay) = (self.target, self.timeline.restore(task, 0)?);
            let interest = Interest { instructions: &|id| target.sites_of(task).marks[id], invocation, extents: &[] };
            let first = |replay: &Replay<'a>, _| target.at_mark(replay, invocation).next()?.invocation();
            if let Some(invocation) = self.timeline.scan(&mut replay, END, &interest, first)? {
                let moment = Moment { depth: 0, ..Moment::of(&replay) };
                return Ok(Some((replay, Found { moment, invocation, reason: Reason::Step })));
            }
        }
        Ok(None)
    }

    pub(super) fn land(
        &mut self,
        replay: Replay<'a>,
        Found { moment, invocation, mut reason }: Found,
        focus: Focus,
    ) -> Result<Reason> {
        if let Reason::Watchpoint { number, old, new } = &mut reason
            && let Some(Trigger::Memory(_, place)) = self.breakpoints.get(number).map(|breakpoint| &breakpoint.trigger)
        {
            let before = self.timeline.seek(moment.task, moment.tick - 1)?;
            [*old, *new] =
                [&before, &replay].map(|replay| self.target.view(replay, 0).reader.show(&place.value, Style::FULL));
        }
        if let Reason::Breakpoint(number, _) = reason {
            self.breakpoints.retain(|&own, breakpoint| own != number || !breakpoint.is_temporary);
        }
        (self.now, self.replay, self.current) = (moment, Some(replay), Some(invocation));
        self.focus = if focus == Focus::Any { Focus::Follow } else { focus };
        Ok(reason)
    }

    /// For each shader, the instructions at which the journey may end.
    fn stations(&self, journey: Journey) -> Vec<IdMap<Id, bool>> {
        let triggers = || {
            self.breakpoints.values().filter(|breakpoint| breakpoint.is_enabled).map(|breakpoint| &breakpoint.trigger)
        };
        let is_everywhere =
            journey.motion != Motion::Continue || triggers().any(|trigger| matches!(trigger, Trigger::Value(..)));
        let of_shader = |sites: &'a crate::sites::Sites<'a>| {
            let mut stations = IdMap::default();
            for site in
                sites.all.iter().filter(|site| journey.motion == Motion::Instruction || sites.marks[site.instruction])
            {
                let is_spot = |trigger: &Trigger<'_>| matches!(trigger, Trigger::Spot(spot) if spot.is_at(sites, site.instruction));
                stations[site.instruction] = is_everywhere || triggers().any(is_spot);
            }
            stations
        };
        self.target.sites.iter().map(of_shader).collect()
    }

    /// The tasks in which the journey may end, in order.
    fn tasks(&self, journey: Journey, watches: &Watches) -> Vec<usize> {
        let run = self.target.run;
        let watches_buffer = watches.extents.iter().any(|extent| extent.buffer.is_some());
        match journey.current.filter(|_| journey.is_narrow() && !watches_buffer) {
            Some(current) => run.task_of(current).into_iter().collect(),
            None => (0..run.tasks()).collect(),
        }
    }

    fn search_forward(
        &mut self,
        journey: Journey,
        from: Moment,
        mut resumed: Option<Replay<'a>>,
    ) -> Result<Option<(Replay<'a>, Found)>> {
        let is_open = (journey.motion, journey.focus) == (Motion::Continue, Focus::Follow);
        let missed = if is_open { self.missed_breakpoints()? } else { Vec::new() };
        let (stations, watches) = (self.stations(journey), self.watches());
        let tasks = self.tasks(journey, &watches);
        let (mut search, timeline) = self.search(journey, watches);
        search.open = missed;
        for task in tasks.into_iter().filter(|&task| task >= from.task) {
            let mut replay =
                resumed.take().filter(|replay| replay.task == task).map_or_else(|| timeline.restore(task, 0), Ok)?;
            let (stations, extents) = (&stations[search.target.run.shader_of(task)], search.watches.extents.clone());
            let interest =
                Interest { instructions: &|id| stations[id], invocation: search.heeded(), extents: &extents };
            // The same tick may hold a deeper moment.
            let found = match search.visit(&replay, Vec::new()) {
                None => timeline.scan(&mut replay, END, &interest, |replay, events| search.visit(replay, events)),
                found => Ok(found),
            };
            let found = found.or_else(|halt| {
                let (until, marks) = (replay.tick() + MOST_SETTLING_TICKS, &search.target.sites_of(task).marks);
                let interest = Interest { instructions: &|id| marks[id], invocation: None, ..interest };
                search.settle(&mut replay, until, &interest, &halt).map(Some).ok_or(halt)
            })?;
            if let Some(found) = found {
                return Ok(Some((replay, found)));
            }
        }
        Ok(None)
    }

    fn search_backward(&mut self, journey: Journey) -> Result<Option<Found>> {
        let (from, stations, watches) = (self.now, self.stations(journey), self.watches());
        let tasks = self.tasks(journey, &watches);
        let (mut search, timeline) = self.search(journey, watches);
        for task in tasks.into_iter().rev().filter(|&task| task <= from.task) {
            let (stations, extents) = (&stations[search.target.run.shader_of(task)], search.watches.extents.clone());
            let interest =
                Interest { instructions: &|id| stations[id], invocation: journey.invocation(), extents: &extents };
            let until = if task == from.task { from.tick } else { END };
            if let found @ Some(_) =
                timeline.scan_back(task, until, &interest, |replay, events| search.visit(replay, events))?
            {
                return Ok(found);
            }
        }
        Ok(None)
    }
}
