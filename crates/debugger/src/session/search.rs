//! The test that each point of a journey is put to.

use std::collections::BTreeMap;

use chiaro_interp::{Event, Extent, FaultKind, Interest, Invocation, Replay};
use chiaro_ir::Id;
use chiaro_spirv::Op;
use rustc_hash::FxHashMap;

use super::motion::{Direction, Journey, Motion, Reason};
use super::{FirstFaults, Moment, Session, Target};
use crate::breakpoints::{Breakpoint, Trigger};
use crate::expression::Expression;
use crate::show::Style;
use crate::sites::{Arrival, Routine, Site};
use crate::timeline::Timeline;
use crate::value::Absence;
use crate::view::View;
use crate::{Error, Monitor};

/// How much of a watched value is compared.
const WATCHED: Style = Style { most_scalars: 1 << 12, ..Style::FULL };

/// A place to stop.
pub struct Found {
    pub moment: Moment,
    pub invocation: Invocation,
    pub reason: Reason,
}

/// The watchpoints, as a journey begins.
#[derive(Default)]
pub struct Watches {
    pub extents: Vec<Extent>,
    /// The watchpoint of each extent.
    numbers: Vec<u32>,
    /// By watchpoint. The journey ends where a value is another, which needs no memory of the way.
    values: FxHashMap<u32, Option<String>>,
}

pub struct Search<'s, 'a> {
    pub target: Target<'a>,
    pub watches: Watches,
    /// The breakpoints that stop other invocations than the journey's.
    pub open: Vec<u32>,
    journey: Journey,
    from: Moment,
    monitor: &'a dyn Monitor,
    breakpoints: &'s mut BTreeMap<u32, Breakpoint<'a>>,
    first_faults: &'s mut FirstFaults,
    catches_undefined: bool,
    catches_nan: bool,
}

/// `None` where the expression has no value. Going backwards, the time before a variable's first value counts as one.
fn watched_value(
    expression: &Expression,
    frame: Option<(usize, Routine)>,
    view: &View<'_, '_>,
    is_forward: bool,
) -> Option<String> {
    let mut view = view.clone();
    match frame {
        Some((depth, routine)) if view.frames.get(depth)?.level.routine != routine => return None,
        _ => view.frames.truncate(frame.map_or(0, |(depth, _)| depth + 1)),
    }
    let value = expression
        .evaluate(&view)
        .ok()
        .filter(|value| value.absence().is_none_or(|absence| absence == Absence::Undeclared && !is_forward))?;
    Some(view.reader.show(&value, WATCHED))
}

impl<'a> Session<'a> {
    pub(super) fn watches(&self) -> Watches {
        let (mut watches, view) = (Watches::default(), self.running_view().ok());
        for (&number, breakpoint) in self.breakpoints.iter().filter(|(_, breakpoint)| breakpoint.is_enabled) {
            match &breakpoint.trigger {
                Trigger::Spot(_) => {}
                Trigger::Memory(_, place) => {
                    watches.extents.push(place.extent.clone());
                    watches.numbers.push(number);
                }
                Trigger::Value(expression, frame) => {
                    watches
                        .values
                        .insert(number, view.as_ref().and_then(|view| watched_value(expression, *frame, view, true)));
                }
            }
        }
        watches
    }

    pub(super) fn search(&mut self, journey: Journey, watches: Watches) -> (Search<'_, 'a>, &mut Timeline<'a>) {
        let Self { target, monitor, now: from, catches_undefined, catches_nan, .. } = *self;
        let (breakpoints, first_faults) = (&mut self.breakpoints, &mut self.first_faults);
        let search = Search {
            target,
            watches,
            open: Vec::new(),
            journey,
            from,
            monitor,
            breakpoints,
            first_faults,
            catches_undefined,
            catches_nan,
        };
        (search, &mut self.timeline)
    }
}

impl<'a> Search<'_, 'a> {
    fn is_forward(&self) -> bool {
        self.journey.direction == Direction::Forward
    }

    /// The only invocation whose lines matter, if there is one.
    pub fn heeded(&self) -> Option<Invocation> {
        self.journey.invocation().filter(|_| self.open.is_empty())
    }

    fn is_on_the_way(&self, moment: Moment) -> bool {
        if self.is_forward() { moment > self.from } else { moment < self.from }
    }

    /// Of the stops at this tick, the nearest to where the journey began.
    pub fn visit(&mut self, replay: &Replay<'a>, events: Vec<Event>) -> Option<Found> {
        let mut stops = Vec::new();
        if self.is_on_the_way(Moment::of(replay)) {
            stops.extend(events.into_iter().filter_map(|event| self.meet(replay, event)));
            stops.extend(self.instruction(replay));
        }
        for view in self.target.at_mark(replay, self.heeded()) {
            let (previous, arrivals) = view.arrivals();
            for (depth, arrival) in arrivals {
                let moment = Moment { depth, ..Moment::of(replay) };
                if let (true, Some(invocation)) = (self.is_on_the_way(moment), view.invocation()) {
                    let reason = self.arrive(&view.clone().at_depth(depth), invocation, moment, arrival, previous);
                    stops.extend(reason.map(|reason| Found { moment, invocation, reason }));
                }
            }
        }
        // Of equals, the journey's own invocation, and then the first lane.
        let distance =
            |found: &Found| if self.is_forward() { found.moment.depth } else { usize::MAX - found.moment.depth };
        stops.into_iter().min_by_key(|found| (distance(found), Some(found.invocation) != self.journey.invocation()))
    }

    /// After an interruption, goes on to a mark of any invocation, or to a stop that comes before that.
    pub fn settle(
        &mut self,
        replay: &mut Replay<'a>,
        until: u64,
        interest: &Interest<'_>,
        halt: &Error,
    ) -> Option<Found> {
        while !replay.is_done() && replay.tick() < until {
            let events = replay.advance(until, interest);
            let lane = |wanted| self.target.at_mark(replay, wanted).next();
            let halted = lane(self.journey.invocation()).or_else(|| lane(None)).and_then(|view| {
                let moment = Moment { depth: view.frames.len() - 1, ..Moment::of(replay) };
                Some(Found { moment, invocation: view.invocation()?, reason: Reason::Halt(halt.clone()) })
            });
            if let found @ Some(_) = self.visit(replay, events).or(halted) {
                return found;
            }
        }
        None
    }

    fn instruction(&self, replay: &Replay<'a>) -> Option<Found> {
        let (stop, moment) = (replay.stop(), Moment::of(replay));
        let has_moved = (moment.task, moment.tick) != (self.from.task, self.from.tick);
        (self.journey.motion == Motion::Instruction && has_moved && replay.is_before_instruction()).then_some(())?;
        self.target.sites_of(replay.task).get(stop.instruction())?;
        let is_wanted = |&(lane, own): &(usize, Invocation)| {
            !stop.is_helper(lane) && self.journey.invocation().is_none_or(|wanted| wanted == own)
        };
        let (lane, invocation) = stop.lanes().find(is_wanted)?;
        let depth = self.target.view(replay, lane).frames.len() - 1;
        Some(Found { moment: Moment { depth, ..moment }, invocation, reason: Reason::Step })
    }

    fn meet(&mut self, replay: &Replay<'a>, event: Event) -> Option<Found> {
        let (stop, moment) = (replay.stop(), Moment::of(replay));
        let is_heeded = |invocation| !self.journey.is_narrow() || self.journey.invocation() == Some(invocation);
        let (lane, reason) = match event {
            Event::Printed(message) => {
                (self.is_forward() && is_heeded(message.invocation)).then(|| self.monitor.print(&message));
                return None;
            }
            Event::Fault { kind, lane, message } => {
                let is_caught = if kind == FaultKind::Nan { self.catches_nan } else { self.catches_undefined };
                (is_caught && is_heeded(stop.invocations()[lane])).then_some(())?;
                let place =
                    (kind != FaultKind::Nan).then(|| (self.target.run.shader_of(replay.task), stop.instruction()));
                let first = self.first_faults.entry((place, kind)).or_insert(moment);
                *first = moment.min(*first);
                (lane, (*first == moment).then_some(Reason::Fault(kind, message))?)
            }
            Event::Written { extent, lane, is_change: true } => {
                let (number, is_forward) = (self.watches.numbers[extent], self.is_forward());
                let breakpoint = self.breakpoints.get_mut(&number)?;
                let Trigger::Memory(_, place) = &breakpoint.trigger else { return None };
                let holds = |condition: &Expression| condition.holds(&self.target.view(replay, lane)).unwrap_or(true);
                let is_hit = place.is_seen_by(replay) && breakpoint.condition.as_ref().is_none_or(holds);
                (is_hit && breakpoint.hit(stop.invocations()[lane], moment, is_forward)).then_some(())?;
                (lane, Reason::Watchpoint { number, old: String::new(), new: String::new() })
            }
            Event::Written { .. } | Event::Shaded(_) => return None,
        };
        Some(Found { moment, invocation: stop.invocations()[lane], reason })
    }

    fn arrive(
        &mut self,
        view: &View<'_, 'a>,
        invocation: Invocation,
        moment: Moment,
        arrival: Arrival,
        previous: Option<&Site>,
    ) -> Option<Reason> {
        let (level, is_forward, mut reason) = (view.frames.last()?.level, self.is_forward(), None);
        let is_own = self.journey.invocation().is_none_or(|own| own == invocation);
        for (&number, breakpoint) in self.breakpoints.iter_mut() {
            if !breakpoint.is_enabled || !is_own && !self.open.contains(&number) {
                continue;
            }
            let own = match (&breakpoint.trigger, self.watches.values.get_mut(&number)) {
                (Trigger::Spot(spot), _) if spot.is_reached(view.sites, level, arrival) => {
                    Reason::Breakpoint(number, None)
                }
                (Trigger::Value(expression, frame), Some(known)) => {
                    let Some(value) = watched_value(expression, *frame, view, is_forward)
                        .filter(|value| known.as_ref() != Some(value))
                    else {
                        continue;
                    };
                    // Going backwards, the stretches come out of order.
                    let other = if is_forward { known.replace(value.clone()) } else { known.clone() };
                    let other = other.unwrap_or_else(|| "<no value>".into());
                    let (old, new) = if is_forward { (other, value) } else { (value, other) };
                    Reason::Watchpoint { number, old, new }
                }
                _ => continue,
            };
            match breakpoint.condition.as_ref().map_or(Ok(true), |condition| condition.holds(view)) {
                Ok(holds) if holds && breakpoint.hit(invocation, moment, is_forward) => reason = reason.or(Some(own)),
                Ok(_) => {}
                Err(error) => reason = reason.or(Some(Reason::Breakpoint(number, Some(error)))),
            }
        }
        reason.or_else(|| {
            let call =
                previous.map(|site| site.instruction).filter(|&id| view.sites.module()[id].op == Op::FunctionCall);
            let is_void =
                |id: &Id| view.sites.module()[*id].ty.is_none_or(|ty| view.sites.module()[ty].op == Op::TypeVoid);
            let result =
                || call.filter(|id| !is_void(id)).map(|id| view.reader.show(&view.value_of(id, None), Style::FULL));
            let is_finish = matches!(self.journey.motion, Motion::Finish(_)) && is_forward;
            self.journey
                .ends_at(moment.depth, arrival)
                .then(|| if is_finish { Reason::Finish(result()) } else { Reason::Step })
        })
    }
}
