//! The state of the debugger: a moment of the run, an invocation, and the breakpoints.

mod history;
mod motion;
mod picture;
mod search;

use std::collections::BTreeMap;

use chiaro_interp::{FaultKind, Invocation, Replay, Run};
use chiaro_ir::Id;
use chiaro_spirv::ExecutionModel;
use rustc_hash::FxHashMap;

use crate::breakpoints::{Breakpoint, Place, Spot, Trigger, has_name};
use crate::expression::Expression;
use crate::sites::{Level, Sites};
use crate::sources::{Line, Sources};
use crate::timeline::Timeline;
use crate::view::View;
use crate::{Error, Files, Monitor, Result, fail};
pub use history::Switch;
pub use motion::{Direction, Motion, Reason};

/// A point of the run, in the order of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    task: usize,
    tick: u64,
    /// Of the innermost frame that has been entered. A line may start with an inlined call.
    depth: usize,
}

impl Moment {
    const START: Self = Self { task: 0, tick: 0, depth: 0 };

    /// With all its frames.
    fn of(replay: &Replay<'_>) -> Self {
        Self { task: replay.task, tick: replay.tick(), depth: usize::MAX }
    }
}

/// What is being debugged.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub run: &'a Run<'a>,
    /// For each shader.
    pub sites: &'a [Sites<'a>],
    pub sources: &'a Sources,
    /// The number of invocations or pixels along each axis.
    pub extent: [u32; 3],
}

impl<'a> Target<'a> {
    fn sites_of(&self, task: usize) -> &'a Sites<'a> {
        &self.sites[self.run.shader_of(task)]
    }

    fn view<'v>(&self, replay: &'v Replay<'a>, lane: usize) -> View<'v, 'a> {
        View::new(replay.stop(), self.sites_of(replay.task), lane)
    }

    /// The lanes that are about to execute a mark, if they are `wanted`.
    fn at_mark<'v>(
        &self,
        replay: &'v Replay<'a>,
        wanted: Option<Invocation>,
    ) -> impl Iterator<Item = View<'v, 'a>> + use<'v, 'a> {
        let (target, stop) = (*self, replay.stop());
        let is_mark = replay.is_before_instruction() && self.sites_of(replay.task).marks[stop.instruction()];
        let lanes = stop.lanes().take_while(move |_| is_mark);
        let lanes =
            lanes.filter(move |&(lane, own)| !stop.is_helper(lane) && wanted.is_none_or(|wanted| wanted == own));
        lanes.map(move |(lane, _)| target.view(replay, lane))
    }

    fn levels(&self) -> impl Iterator<Item = (&'a Sites<'a>, &'a Level)> + use<'a> {
        let of_shader =
            |sites: &'a Sites<'a>| sites.all.iter().flat_map(|site| &*site.levels).map(move |level| (sites, level));
        self.sites.iter().flat_map(of_shader)
    }

    /// The first line from this one on that has code.
    pub fn spot_at(&self, wanted: Line) -> Result<Spot> {
        let lines =
            self.levels().map(|(_, level)| level.line).filter(|line| line.file == wanted.file && *line >= wanted);
        let missing = || Error::new(format_args!("there is no code at or after {}", self.sources.describe(wanted)));
        lines.min().map(Spot::Line).ok_or_else(missing)
    }

    pub fn spot_in(&self, function: &str) -> Result<Spot> {
        match self.levels().find(|(sites, level)| has_name(sites, level.routine, function)) {
            Some((_, level)) => Ok(Spot::Function(function.into(), level.line)),
            None => fail!("no function `{function}` has code that the entry point reaches"),
        }
    }
}

/// Whose breakpoints stop the run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Focus {
    /// Those of whichever invocation comes first, which is then followed.
    Any,
    /// Those of the current invocation. All others still print, and stop at undefined behaviour and at a breakpoint that
    /// would otherwise never be hit.
    Follow,
    /// The user has chosen this one. Others are only run as far as it needs them.
    Only(Invocation),
}

/// A fault only stops the run where it first happens: a NaN anywhere, and any other kind at each instruction of a shader.
type FirstFaults = FxHashMap<(Option<(usize, Id)>, FaultKind), Moment>;

pub struct Session<'a> {
    pub(crate) target: Target<'a>,
    pub(crate) files: &'a dyn Files,
    monitor: &'a dyn Monitor,
    timeline: Timeline<'a>,
    /// By number.
    pub(crate) breakpoints: BTreeMap<u32, Breakpoint<'a>>,
    last_number: u32,
    pub(crate) catches_undefined: bool,
    pub(crate) catches_nan: bool,
    first_faults: FirstFaults,
    now: Moment,
    /// The state at that moment. Before and after the run, it is only made when it is looked at.
    replay: Option<Replay<'a>>,
    current: Option<Invocation>,
    focus: Focus,
    /// The motion that was interrupted, if that was the last.
    unfinished: Option<motion::Journey>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(target: Target<'a>, files: &'a dyn Files, monitor: &'a dyn Monitor, most_steps: u64) -> Self {
        Self {
            target,
            files,
            monitor,
            timeline: Timeline::new(target.run, monitor, most_steps),
            breakpoints: BTreeMap::new(),
            last_number: 0,
            catches_undefined: true,
            catches_nan: false,
            first_faults: FxHashMap::default(),
            now: Moment::START,
            replay: None,
            current: None,
            focus: Focus::Any,
            unfinished: None,
        }
    }

    fn end(&self) -> Moment {
        Moment { task: self.target.run.tasks(), tick: 0, depth: 1 }
    }

    /// Whether the run has started and not ended.
    pub(crate) fn is_running(&self) -> bool {
        self.now != Moment::START && self.now != self.end()
    }

    pub(crate) fn has_started(&self) -> bool {
        self.now != Moment::START
    }

    pub(crate) fn current(&self) -> Option<Invocation> {
        self.current
    }

    /// The invocation to which the user has limited the breakpoints.
    pub(crate) fn chosen(&self) -> Option<Invocation> {
        if let Focus::Only(chosen) = self.focus { Some(chosen) } else { None }
    }

    pub(crate) fn now(&self) -> Moment {
        self.now
    }

    /// Goes to before the start.
    pub(crate) fn rewind(&mut self) {
        (self.now, self.replay, self.unfinished) = (Moment::START, None, None);
        (self.current, self.focus) = match self.focus {
            Focus::Only(chosen) => (Some(chosen), self.focus),
            _ => (None, Focus::Any),
        };
        self.breakpoints.values_mut().for_each(Breakpoint::forget_hits);
    }

    fn task_of(&self, invocation: Invocation) -> Result<usize> {
        let [x, y, z] = self.target.extent;
        let has = |model| self.target.sites.iter().any(|sites| sites.shader.entry_point.model == model);
        self.target.run.task_of(invocation).ok_or_else(|| {
            let reason = match invocation {
                Invocation::Compute(_) if has(ExecutionModel::GLCompute) => {
                    format!("the scene dispatches {x} by {y} by {z}")
                }
                Invocation::Pixel(_) if has(ExecutionModel::Fragment) => format!("the viewport is {x} by {y}"),
                Invocation::Vertex(_) if has(ExecutionModel::Vertex) => "the scene has fewer vertices".into(),
                Invocation::Compute(_) => "no compute shader runs".into(),
                Invocation::Pixel(_) => "no fragment shader runs".into(),
                Invocation::Vertex(_) => "no vertex shader runs".into(),
            };
            Error::new(format_args!("there is no {invocation}: {reason}"))
        })
    }

    /// The lane of an invocation in the subgroup that is halted.
    pub(crate) fn lane_of(&self, invocation: Invocation) -> Option<usize> {
        let replay = self.replay.as_ref().filter(|_| self.is_running())?;
        replay.stop().invocations().iter().position(|&own| own == invocation)
    }

    /// Any lane of the subgroup that is halted.
    pub(crate) fn view_of(&self, lane: usize) -> Option<View<'_, 'a>> {
        let view = self.target.view(self.replay.as_ref().filter(|_| self.is_running())?, lane);
        Some(if view.reader.stop.is_active(lane) { view.at_depth(self.now.depth) } else { view })
    }

    /// The current invocation, if the run is under way.
    pub(crate) fn running_view(&self) -> Result<View<'_, 'a>> {
        let view = self.current.and_then(|current| self.view_of(self.lane_of(current)?));
        view.ok_or_else(|| Error::new(if self.has_started() { "the run has ended" } else { "the run has not started" }))
    }

    /// The current invocation; or the buffers as they are before or after the run.
    pub(crate) fn view(&mut self) -> Result<View<'_, 'a>> {
        if self.is_running() {
            return self.running_view();
        }
        let task = match self.current {
            Some(current) if !self.has_started() => self.task_of(current)?,
            _ => self.now.task,
        };
        let replay = self.replay.take().map_or_else(|| self.timeline.restore(task, 0), Ok)?;
        Ok(View::idle(self.replay.insert(replay).stop(), self.target.sites_of(task)))
    }

    /// Where `list` and `break` look for a line without a file: where the run is, or else at the start of the last stage
    /// or of the chosen invocation's.
    pub(crate) fn default_line(&self) -> Line {
        let task = self.current.and_then(|current| self.task_of(current).ok()).unwrap_or(self.target.run.tasks());
        let here = self.running_view().ok().and_then(|view| Some(view.frames.last()?.level.line));
        here.or(self.target.sites_of(task).first_line()).unwrap_or(Line { file: 0, number: 1 })
    }

    pub(crate) fn add(&mut self, breakpoint: Breakpoint<'a>) -> u32 {
        self.last_number += 1;
        self.breakpoints.insert(self.last_number, breakpoint);
        self.last_number
    }

    /// `None` unless the expression, in the frame at `depth`, names memory that invocations share.
    fn place(&mut self, expression: &Expression, depth: usize) -> Result<Option<Place<'a>>> {
        let view = self.view()?.at_depth(depth);
        let value = expression.evaluate(&view)?;
        if let Some(absence) = value.absence() {
            return Err(Error::Absent(absence));
        }
        let (extent, replay) = (view.reader.extent(&value), self.replay.as_ref());
        let workgroup = |extent: &chiaro_interp::Extent| {
            replay.filter(|_| extent.buffer.is_none()).map(|replay| (replay.task, replay.clock().start))
        };
        Ok(extent.map(|extent| Place { value, workgroup: workgroup(&extent), extent }))
    }

    /// What watches an expression of the frame at `depth`.
    pub(crate) fn watch(&mut self, expression: Expression, depth: usize) -> Result<Trigger<'a>> {
        match self.place(&expression, depth) {
            Ok(Some(place)) => return Ok(Trigger::Memory(expression, place)),
            Ok(None) | Err(Error::Absent(_)) => {}
            Err(error) => return Err(error),
        }
        let view = self.view()?.at_depth(depth);
        let has_local = expression.names.iter().any(|name| !view.is_global(name));
        let frame = view.frames.last().filter(|_| has_local).map(|frame| (view.frames.len() - 1, frame.level.routine));
        Ok(Trigger::Value(expression, frame))
    }
}
