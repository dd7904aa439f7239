//! Compute shaders: workgroups and their barriers.

use std::collections::VecDeque;
use std::ops::Range;

use chiaro_spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use crate::decode::{Audience, decode};
use crate::machine::{Machine, Pause, Subgroup};
use crate::report::Result;
use crate::tasks::{self, Schedule};
use crate::{Error, FaultKind, Inputs, Invocation, Observer, Outcome, Settings, Shader};

/// Fails before anything runs if the shader has an instruction that the interpreter lacks.
pub fn dispatch(
    shader: &Shader<'_>,
    groups: [u32; 3],
    inputs: Inputs,
    settings: &Settings<'_>,
    observer: Option<&mut dyn Observer>,
) -> Result<Outcome> {
    let count = count_workgroups(shader, groups)?;
    let program = decode(shader, &inputs, settings, Audience::of(&observer))?;
    let mut outcome = Outcome::new(inputs.buffers);
    tasks::run(&program, settings, observer, &mut outcome, count, |range| Workgroups::new(shader, groups, range), drop);
    Ok(outcome)
}

pub fn count_workgroups(shader: &Shader<'_>, groups: [u32; 3]) -> Result<u64> {
    if shader.entry_point.model != ExecutionModel::GLCompute {
        return Err(Error::new("only a compute shader can be dispatched"));
    }
    let count = groups.iter().try_fold(1u64, |product, &count| product.checked_mul(count.into()));
    let ids_fit = groups.iter().zip(shader.local_size).all(|(count, size)| count.checked_mul(size).is_some());
    count.filter(|_| ids_fit).ok_or_else(|| Error::new("there are too many workgroups to number"))
}

/// The number of the workgroup that holds an invocation.
pub fn workgroup_of(shader: &Shader<'_>, groups: [u32; 3], global: [u32; 3]) -> Option<u64> {
    (0..3).rev().try_fold(0, |index, axis| {
        let along = global[axis] / shader.local_size[axis];
        (along < groups[axis]).then(|| index * u64::from(groups[axis]) + u64::from(along))
    })
}

fn unflatten(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|part| part as u32)
}

/// Runs workgroups one after another.
#[derive(Clone)]
pub struct Workgroups<'a> {
    shader: &'a Shader<'a>,
    groups: [u32; 3],
    /// Whether four lanes in a row are two by two invocations.
    is_quads: bool,
    remaining: Range<u64>,
    /// Of the one that runs. The rest are its subgroups.
    id: [u32; 3],
    unstarted: Range<u32>,
    ready: VecDeque<Subgroup>,
    at_barrier: Vec<Subgroup>,
    /// Their registers can be used again.
    spare: Vec<Subgroup>,
}

impl Schedule for Workgroups<'_> {
    fn turn(&mut self, machine: &mut Machine<'_>, pause: Option<Pause>) -> bool {
        let is_last = self.unstarted.is_empty() && self.ready.is_empty() && self.at_barrier.is_empty();
        if is_last && pause.is_none_or(|pause| pause == Pause::Finished) {
            let Some(index) = self.remaining.next() else { return false };
            (self.id, self.unstarted) = (unflatten(index, self.groups), 0..self.subgroups());
            machine.shared.start_workgroup(self.subgroups() as usize, &machine.program.shared.zeroed);
            machine.start_unit();
        }
        let paused = std::mem::take(&mut machine.subgroup);
        match pause {
            None | Some(Pause::Finished) => self.spare.push(paused),
            Some(Pause::AtBarrier) => self.at_barrier.push(paused),
            Some(Pause::OutOfTime) => self.ready.push_back(paused),
        }
        if let Some(index) = self.unstarted.next() {
            machine.subgroup = self.spare.pop().unwrap_or_else(|| Subgroup::new(machine.program));
            self.start(machine, index);
        } else if let Some(subgroup) = self.ready.pop_front() {
            machine.subgroup = subgroup;
        } else {
            self.pass_barrier(machine);
        }
        true
    }
}

impl<'a> Workgroups<'a> {
    pub fn new(shader: &'a Shader<'a>, groups: [u32; 3], remaining: Range<u64>) -> Self {
        let is_quads = shader.has_mode(ExecutionMode::DerivativeGroupQuadsKHR);
        let (id, unstarted, ready, at_barrier, spare) = Default::default();
        Self { shader, groups, is_quads, remaining, id, unstarted, ready, at_barrier, spare }
    }

    /// How many subgroups it holds, beside the machine's.
    pub fn held(&self) -> usize {
        self.ready.len() + self.at_barrier.len() + self.spare.len()
    }

    fn invocations(&self) -> u32 {
        self.shader.local_size.iter().product()
    }

    fn subgroups(&self) -> u32 {
        self.invocations().div_ceil(self.shader.lanes)
    }

    /// All invocations must wait at the same barrier, by way of the same calls.
    fn pass_barrier(&mut self, machine: &mut Machine<'_>) {
        self.at_barrier.sort_by_key(|subgroup| subgroup.index);
        let path = |subgroup: &Subgroup| (subgroup.next_step, subgroup.frames.last().map(|frame| frame.return_step));
        let together = self.at_barrier.iter().filter(|subgroup| path(subgroup) == path(&self.at_barrier[0]));
        let (arrived, all) = (together.map(|subgroup| subgroup.active.count_ones()).sum::<u32>(), self.invocations());
        machine.subgroup = self.at_barrier.remove(0);
        self.ready.extend(self.at_barrier.drain(..));
        if arrived < all {
            machine.fault(FaultKind::DivergentBarrier, machine.subgroup.active.trailing_zeros() as usize, |_| {
                format!("only {arrived} of the workgroup's {all} invocations reach this barrier")
            });
        }
        machine.shared.barrier();
    }

    fn local_id(&self, position: u32) -> [u32; 3] {
        let size @ [width, height, depth] = self.shader.local_size;
        if !self.is_quads || width % 2 == 1 || height % 2 == 1 {
            return unflatten(position.into(), size);
        }
        let [x, y, z] = unflatten((position / 4).into(), [width / 2, height / 2, depth]);
        [2 * x + position % 2, 2 * y + position / 2 % 2, z]
    }

    fn start(&self, machine: &mut Machine<'_>, index: u32) {
        let (program, size, lanes) = (machine.program, self.shader.local_size, self.shader.lanes);
        let origin: [u32; 3] = std::array::from_fn(|axis| self.id[axis] * size[axis]);
        let invocation = |position| {
            let local = self.local_id(position);
            Invocation::Compute(std::array::from_fn(|axis| origin[axis] + local[axis]))
        };
        let positions = index * lanes..self.invocations().min((index + 1) * lanes);
        machine.subgroup.start(program, index, positions.map(invocation));
        for &(built_in, register) in &program.inputs.built_ins {
            for lane in machine.lanes() {
                let Invocation::Compute(global) = machine.subgroup.invocations[lane] else { continue };
                let local @ [x, y, z] = std::array::from_fn(|axis| global[axis] - origin[axis]);
                let value = match built_in {
                    BuiltIn::GlobalInvocationId => global,
                    BuiltIn::LocalInvocationId => local,
                    BuiltIn::LocalInvocationIndex => [(z * size[1] + y) * size[0] + x; 3],
                    BuiltIn::WorkgroupId => self.id,
                    BuiltIn::NumWorkgroups => self.groups,
                    BuiltIn::WorkgroupSize => size,
                    BuiltIn::SubgroupId => [index; 3],
                    BuiltIn::NumSubgroups => [self.subgroups(); 3],
                    _ => continue,
                };
                machine.set_all(register, lane, value.map(u64::from));
            }
        }
    }
}
