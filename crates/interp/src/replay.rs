//! A run for a debugger: the same tasks as those of [`dispatch`](crate::dispatch) and [`draw`](crate::draw), each of
//! which can be started by itself, halted after any step, and copied.

use std::cell::OnceCell;
use std::ops::Range;

use chiaro_base::IdMap;
use chiaro_ir::Id;
use chiaro_spirv::ExecutionModel;

use crate::compute::{Workgroups, count_workgroups, workgroup_of};
use crate::decode::{Audience, decode};
use crate::draw::{self, Band, Batches, Vertices};
use crate::machine::{Machine, Pause};
use crate::memory::Changes;
use crate::program::Program;
use crate::registers::{Mask, Registers};
use crate::report::Result;
use crate::tasks::{Division, Schedule, TURN};
use crate::trace::Trace;
use crate::{Buffer, Drawing, Event, Extent, Inputs, Invocation, Settings, Shader, Stop};

#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// With the numbers of workgroups.
    Dispatch([u32; 3]),
    Draw(&'a Drawing),
}

struct Stage<'a> {
    /// Its place among the shaders that the run was given.
    shader: usize,
    program: Program<'a>,
    division: Division,
    tasks: Range<usize>,
    /// The buffers, once the stage has ended.
    results: OnceCell<Vec<Buffer>>,
}

/// Tasks are numbered in the order in which their writes are applied. One more stands for the end of the run: it has no
/// steps, and sees the results.
pub struct Run<'a> {
    work: Work<'a>,
    buffers: Vec<Buffer>,
    stages: Vec<Stage<'a>>,
    /// Of each task that has been replayed to its end: what it wrote, and the outputs of its vertices.
    finished: Vec<OnceCell<(Changes, Vec<u64>)>>,
    rasterizer: OnceCell<Result<draw::Stage>>,
}

impl<'a> Run<'a> {
    /// For each shader, `marks` are the instructions that make up [trails](Stop::trail).
    pub fn new(
        shaders: &'a [Shader<'a>],
        marks: &[&'a IdMap<Id, bool>],
        work: Work<'a>,
        inputs: Inputs,
        settings: &Settings<'_>,
    ) -> Result<Self> {
        if let Work::Draw(drawing) = work {
            drawing.validate(shaders)?;
        }
        let mut order: Vec<_> = shaders.iter().zip(marks).enumerate().collect();
        order.sort_by_key(|(_, (shader, _))| shader.entry_point.model == ExecutionModel::Fragment);
        let (mut stages, mut count) = (Vec::new(), 0);
        for (index, (shader, marks)) in order {
            let program =
                decode(shader, &inputs, &Settings { find_nan: true, ..*settings }, Audience::Debugger(marks))?;
            let units = match (work, shader.entry_point.model) {
                (Work::Dispatch(groups), _) => count_workgroups(shader, groups)?,
                (Work::Draw(drawing), ExecutionModel::Vertex) => Batches::count(&program, &drawing.geometry)?,
                (Work::Draw(drawing), _) => drawing.quad_rows(),
            };
            let division = Division::new(&program, units);
            let tasks = count..count + division.tasks();
            count = tasks.end;
            stages.push(Stage { shader: index, program, division, tasks, results: OnceCell::new() });
        }
        let finished = (0..count).map(|_| OnceCell::new()).collect();
        Ok(Self { work, buffers: inputs.buffers, stages, finished, rasterizer: OnceCell::new() })
    }

    /// Also the number of the task that stands for the end.
    pub fn tasks(&self) -> usize {
        self.finished.len()
    }

    fn stage_of(&self, task: usize) -> usize {
        self.stages.iter().position(|stage| task < stage.tasks.end).unwrap_or(self.stages.len() - 1)
    }

    /// The index of the shader that a task runs.
    pub fn shader_of(&self, task: usize) -> usize {
        self.stages[self.stage_of(task)].shader
    }

    /// `None` if the run has no such invocation.
    pub fn task_of(&self, invocation: Invocation) -> Option<usize> {
        self.stages.iter().find_map(|stage| {
            let shader = stage.program.shader;
            let unit = match (self.work, shader.entry_point.model, invocation) {
                (Work::Dispatch(groups), _, Invocation::Compute(id)) => workgroup_of(shader, groups, id)?,
                (Work::Draw(drawing), ExecutionModel::Vertex, Invocation::Vertex(index)) => {
                    (index < drawing.geometry.vertices).then_some(index / shader.lanes)?.into()
                }
                (Work::Draw(drawing), ExecutionModel::Fragment, Invocation::Pixel([x, y])) => {
                    (x < drawing.viewport[0] && y < drawing.viewport[1]).then_some(y / 2)?.into()
                }
                _ => return None,
            };
            Some(stage.tasks.start + stage.division.task_of(unit))
        })
    }

    /// A task that must be replayed to its end before `task` can start.
    pub fn prerequisite(&self, task: usize) -> Option<usize> {
        let first = if task < self.tasks() { self.stages[self.stage_of(task)].tasks.start } else { task };
        (0..first).find(|&earlier| self.finished[earlier].get().is_none())
    }

    fn outputs(&self, stage: &Stage<'_>) -> impl Iterator<Item = &(Changes, Vec<u64>)> {
        self.finished[stage.tasks.clone()].iter().filter_map(OnceCell::get)
    }

    /// As the first stages have left them.
    fn buffers_after(&self, stages: usize) -> &[Buffer] {
        let Some(last) = self.stages[..stages].last() else { return &self.buffers };
        last.results.get_or_init(|| {
            let mut buffers = self.buffers_after(stages - 1).to_vec();
            let mut written = vec![0; buffers.len()];
            self.outputs(last).for_each(|(changes, _)| changes.apply(&mut buffers, &mut written));
            buffers
        })
    }

    /// The task must have no [prerequisite](Self::prerequisite) left.
    pub fn start(&self, task: usize) -> Result<Replay<'_>> {
        let (index, is_end) = (self.stage_of(task), task >= self.tasks());
        let Stage { program, division, tasks, .. } = &self.stages[index];
        let units = division.units_of(task - tasks.start);
        let plan = match (self.work, program.shader.entry_point.model) {
            _ if is_end => Plan::Done,
            (Work::Dispatch(groups), _) => Plan::Workgroups(Workgroups::new(program.shader, groups, units)),
            (Work::Draw(drawing), ExecutionModel::Vertex) => {
                Plan::Vertices(Batches::new(program, &drawing.geometry, units))
            }
            (Work::Draw(drawing), _) => {
                let shaded = |stage: &Stage<'_>| {
                    let bits = self.outputs(stage).flat_map(|(_, bits)| bits).copied().collect();
                    Vertices::shaded(&stage.program, &drawing.geometry, bits)
                };
                let set_up = || draw::Stage::new(program, self.stages[..index].last().map(shaded), drawing);
                let stage = self.rasterizer.get_or_init(set_up).as_ref().map_err(Clone::clone)?;
                Plan::Pixels(Box::new(Band::new(program, stage, units)))
            }
        };
        let mut machine = Machine::new(program, self.buffers_after(index + usize::from(is_end)));
        machine.trace = Some(Trace::default());
        Ok(Replay { run: self, task, machine, plan, turn: Turn::Over(None) })
    }
}

#[derive(Clone)]
enum Plan<'a> {
    Workgroups(Workgroups<'a>),
    Vertices(Batches<'a>),
    Pixels(Box<Band<'a>>),
    Done,
}

#[derive(Clone, Copy)]
enum Turn {
    /// Until the clock passes this.
    Running(u64),
    Over(Option<Pause>),
}

/// Where a replay is to halt, beside wherever there is an [`Event`].
#[derive(Clone, Copy)]
pub struct Interest<'a> {
    /// Before these instructions,
    pub instructions: &'a dyn Fn(Id) -> bool,
    /// when this invocation executes them, or any if there is none. A helper does not count.
    pub invocation: Option<Invocation>,
    pub extents: &'a [Extent],
}

/// A task under way. Its time is counted in ticks, and the same tick always finds it in the same state.
#[derive(Clone)]
pub struct Replay<'a> {
    run: &'a Run<'a>,
    pub task: usize,
    machine: Machine<'a>,
    plan: Plan<'a>,
    turn: Turn,
}

impl<'a> Replay<'a> {
    pub fn tick(&self) -> u64 {
        self.machine.ticks()
    }

    pub fn is_done(&self) -> bool {
        matches!(self.plan, Plan::Done)
    }

    /// What the step limit counts, from the start of the workgroup or the subgroup of vertices or pixels until now.
    pub fn clock(&self) -> Range<u64> {
        self.machine.started..self.machine.clock
    }

    /// Its subgroup means something only after a halt for an instruction, a fault or a write.
    pub fn stop(&self) -> Stop<'_> {
        Stop { machine: &self.machine }
    }

    /// About what a copy takes.
    pub fn bytes(&self) -> usize {
        let (subgroups, more) = match &self.plan {
            Plan::Workgroups(workgroups) => (1 + workgroups.held(), 0),
            Plan::Vertices(batches) => (1, size_of_val(&batches.bits[..])),
            Plan::Pixels(band) => (1, band.bytes()),
            Plan::Done => (1, 0),
        };
        let Machine { program, shared, memory, .. } = &self.machine;
        let registers = program.slots as usize * Registers::bytes_per_slot(program.shader.lanes) as usize;
        subgroups * registers + shared.bytes() + memory.changes.bytes() + more
    }

    /// Whether the last step only came to its instruction, which is yet to be executed.
    pub fn is_before_instruction(&self) -> bool {
        let step = self.machine.subgroup.next_step.checked_sub(1).map(|step| &self.machine.program.steps[step]);
        matches!((step, self.turn), (Some(crate::program::Step::Observe), Turn::Running(_)))
    }

    /// Goes on for at least one tick: to the next point of interest, the tick `until` or the end of the task.
    pub fn advance(&mut self, until: u64, interest: &Interest<'_>) -> Vec<Event> {
        if self.trace().watched != interest.extents {
            self.trace().watched = interest.extents.to_vec();
        }
        while !self.is_done() {
            match self.turn {
                Turn::Running(deadline) => match self.run_turn(deadline, until, interest) {
                    Some(pause) => self.turn = Turn::Over(Some(pause)),
                    None => break,
                },
                Turn::Over(pause) => {
                    self.take_turn(pause);
                    let trace = self.trace();
                    trace.ticks += 1;
                    if trace.ticks >= until || !trace.events.is_empty() {
                        break;
                    }
                }
            }
        }
        std::mem::take(&mut self.trace().events)
    }

    fn trace(&mut self) -> &mut Trace {
        self.machine.trace.get_or_insert_default()
    }

    fn run_turn(&mut self, deadline: u64, until: u64, interest: &Interest<'_>) -> Option<Pause> {
        let lane = |wanted| self.machine.subgroup.invocations.iter().position(|&own| own == wanted);
        let lanes = interest.invocation.map_or(Mask::MAX, |wanted| lane(wanted).map_or(0, |lane| 1 << lane));
        self.machine.resume(deadline, |machine, is_before| {
            let Machine { trace: Some(trace), subgroup, program, .. } = machine else { return true };
            trace.ticks += 1;
            let is_wanted = || (interest.instructions)(program.sources[subgroup.next_step - 1]);
            trace.ticks >= until
                || !trace.events.is_empty()
                || is_before && subgroup.active & !subgroup.helpers & lanes != 0 && is_wanted()
        })
    }

    fn take_turn(&mut self, pause: Option<Pause>) {
        let machine = &mut self.machine;
        let goes_on = match &mut self.plan {
            Plan::Workgroups(workgroups) => workgroups.turn(machine, pause),
            Plan::Vertices(batches) => batches.turn(machine, pause),
            Plan::Pixels(band) => band.turn(machine, pause),
            Plan::Done => false,
        };
        self.turn = if goes_on { Turn::Running(machine.clock + TURN) } else { Turn::Over(None) };
        if !goes_on {
            let plan = std::mem::replace(&mut self.plan, Plan::Done);
            let bits = if let Plan::Vertices(batches) = plan { batches.bits } else { Vec::new() };
            self.run.finished[self.task].get_or_init(|| (machine.memory.changes.clone(), bits));
        }
    }
}
