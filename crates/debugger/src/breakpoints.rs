//! Breakpoints and watchpoints.

use std::str::FromStr;

use chiaro_interp::{Extent, Invocation, Replay};
use chiaro_ir::Id;
use rustc_hash::FxHashMap;

use crate::expression::Expression;
use crate::session::Moment;
use crate::sites::{Arrival, Level, Routine, Site, Sites};
use crate::sources::Line;
use crate::value::Value;
use crate::view::View;
use crate::{Error, Result};

/// Where to stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spot {
    Line(Line),
    /// With the first line of one of the functions that have this name.
    Function(String, Line),
}

impl Spot {
    pub fn line(&self) -> Line {
        let (Self::Line(line) | Self::Function(_, line)) = self;
        *line
    }

    fn holds(&self, sites: &Sites<'_>, level: &Level) -> bool {
        match self {
            Self::Line(line) => level.line == *line,
            Self::Function(name, _) => has_name(sites, level.routine, name),
        }
    }

    /// Whether an invocation may come to the spot at an instruction.
    pub fn is_at(&self, sites: &Sites<'_>, instruction: Id) -> bool {
        let is_here = |site: &Site| site.levels.iter().any(|level| self.holds(sites, level));
        sites.marks[instruction] && sites.get(instruction).is_some_and(is_here)
    }

    /// The frames of a lane that is at a mark, if it comes to the spot there.
    pub fn reached<'v, 'a>(&self, view: View<'v, 'a>) -> Option<View<'v, 'a>> {
        let is_reached =
            |&(depth, arrival): &(usize, Arrival)| self.is_reached(view.sites, view.frames[depth].level, arrival);
        let (depth, _) = view.arrivals().1.into_iter().find(is_reached)?;
        Some(view.at_depth(depth))
    }

    pub fn is_reached(&self, sites: &Sites<'_>, level: &Level, arrival: Arrival) -> bool {
        let counts = if let Self::Line(_) = self { arrival != Arrival::Return } else { arrival == Arrival::Entry };
        counts && self.holds(sites, level)
    }
}

/// A method also goes by its name alone, and an instance of a template by that of the template.
pub fn has_name(sites: &Sites<'_>, routine: Routine, wanted: &str) -> bool {
    let name = sites.name(routine);
    let plain = name.rsplit(['.', ':']).next().and_then(|last| last.split('<').next());
    name == wanted || plain == Some(wanted) || name.replace('.', "::") == wanted
}

/// Which of an invocation's hits stop it. They count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HitCondition {
    Between(usize, usize),
    Every(usize),
}

impl HitCondition {
    pub const ALWAYS: Self = Self::Every(1);

    fn holds(self, hit: usize) -> bool {
        match self {
            Self::Between(first, last) => (first..=last).contains(&hit),
            Self::Every(period) => hit.is_multiple_of(period),
        }
    }
}

impl FromStr for HitCondition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (relation, count) = text.split_at(text.find(|letter: char| letter.is_ascii_digit()).unwrap_or(0));
        Ok(match (relation.trim(), count.trim().parse::<usize>()) {
            ("" | "=" | "==", Ok(count)) => Self::Between(count, count),
            (">=", Ok(count)) => Self::Between(count, usize::MAX),
            (">", Ok(count)) => Self::Between(count.saturating_add(1), usize::MAX),
            ("<=", Ok(count)) => Self::Between(1, count),
            ("<", Ok(count)) => Self::Between(1, count.saturating_sub(1)),
            ("%", Ok(count @ 1..)) => Self::Every(count),
            _ => crate::fail!("a hit count is a number, after one of `>=`, `>`, `<=`, `<` and `%` or alone"),
        })
    }
}

impl std::fmt::Display for HitCondition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Between(first, last) if first == last => write!(formatter, "{first}"),
            Self::Between(first, usize::MAX) => write!(formatter, ">={first}"),
            Self::Between(_, last) => write!(formatter, "<={last}"),
            Self::Every(period) => write!(formatter, "%{period}"),
        }
    }
}

#[derive(Clone)]
pub enum Trigger<'a> {
    Spot(Spot),
    /// A write by any invocation. The expression was evaluated once, to find the place.
    Memory(Expression, Place<'a>),
    /// A new value in the invocation that is followed. An expression with local variables has the depth and the function
    /// of their frame.
    Value(Expression, Option<(usize, Routine)>),
}

/// Something in a buffer, an image or shared memory.
#[derive(Clone)]
pub struct Place<'a> {
    pub value: Value<'a>,
    pub extent: Extent,
    /// For shared memory: the task, and the time at which the workgroup started.
    pub workgroup: Option<(usize, u64)>,
}

impl Place<'_> {
    pub fn is_seen_by(&self, replay: &Replay<'_>) -> bool {
        self.workgroup.is_none_or(|workgroup| workgroup == (replay.task, replay.clock().start))
    }
}

pub struct Breakpoint<'a> {
    pub trigger: Trigger<'a>,
    pub condition: Option<Expression>,
    pub hit_condition: HitCondition,
    pub is_enabled: bool,
    /// It is deleted when it stops the run.
    pub is_temporary: bool,
    /// In order. Since they are moments, going over one again does not count.
    pub hits: FxHashMap<Invocation, Vec<Moment>>,
    /// Whether an invocation was found to hit it after a moment.
    pub outlook: Option<(Invocation, Moment, bool)>,
}

impl<'a> Breakpoint<'a> {
    pub fn new(trigger: Trigger<'a>) -> Self {
        let (hit_condition, hits) = (HitCondition::ALWAYS, FxHashMap::default());
        Self { trigger, condition: None, hit_condition, is_enabled: true, is_temporary: false, hits, outlook: None }
    }

    pub fn forget_hits(&mut self) {
        (self.hits, self.outlook) = Default::default();
    }

    /// Whether a hit stops the run. Only on the way forwards is it known what number a new one has.
    pub fn hit(&mut self, invocation: Invocation, moment: Moment, is_forward: bool) -> bool {
        let hits = self.hits.entry(invocation).or_default();
        match hits.binary_search(&moment) {
            Ok(index) => self.hit_condition.holds(index + 1),
            Err(index) if is_forward => {
                hits.insert(index, moment);
                self.hit_condition.holds(index + 1)
            }
            Err(_) => self.hit_condition == HitCondition::ALWAYS,
        }
    }
}
