//! Compute shaders: workgroups and their barriers.

use chiaro_spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use crate::decode::decode;
use crate::machine::{Machine, Pause, Subgroup};
use crate::report::Result;
use crate::{Error, FaultKind, Inputs, Invocation, Observer, Outcome, Settings, Shader, tasks};

/// Subgroups take turns of this many steps, so that one may wait for another in a loop.
const TURN: u64 = 1 << 16;

/// Fails before anything runs if the shader has an instruction that the interpreter lacks.
pub fn dispatch(
    shader: &Shader<'_>,
    groups: [u32; 3],
    inputs: Inputs,
    settings: &Settings<'_>,
    observer: Option<&mut dyn Observer>,
) -> Result<Outcome> {
    if shader.entry_point.model != ExecutionModel::GLCompute {
        return Err(Error::new("only a compute shader can be dispatched"));
    }
    let count = groups.iter().try_fold(1u64, |product, &count| product.checked_mul(count.into()));
    let ids_fit = groups.iter().zip(shader.local_size).all(|(count, size)| count.checked_mul(size).is_some());
    let count = count.filter(|_| ids_fit).ok_or_else(|| Error::new("there are too many workgroups to number"))?;
    let program = decode(shader, &inputs, settings, observer.is_some())?;
    let is_quads = shader.has_mode(ExecutionMode::DerivativeGroupQuadsKHR);
    let (mut outcome, most_steps) = (Outcome::new(inputs.buffers), settings.most_steps);
    tasks::run(&program, settings, observer, &mut outcome, count, |machine, range| {
        let mut spare = vec![std::mem::take(&mut machine.subgroup)];
        let mut workgroups = range.map(|index| Workgroup { shader, groups, id: unflatten(index, groups), is_quads });
        workgroups.all(|workgroup| workgroup.run(machine, &mut spare, most_steps))
    });
    Ok(outcome)
}

fn unflatten(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|part| part as u32)
}

struct Workgroup<'a> {
    shader: &'a Shader<'a>,
    groups: [u32; 3],
    id: [u32; 3],
    /// Whether four lanes in a row are two by two invocations.
    is_quads: bool,
}

impl Workgroup<'_> {
    fn invocations(&self) -> u32 {
        self.shader.local_size.iter().product()
    }

    fn subgroups(&self) -> u32 {
        self.invocations().div_ceil(self.shader.lanes)
    }

    /// `false` if it reached the step limit. `spare` has subgroups whose registers can be used again.
    fn run(&self, machine: &mut Machine<'_>, spare: &mut Vec<Subgroup>, most_steps: u64) -> bool {
        machine.shared.start_workgroup(self.subgroups() as usize, &machine.program.shared.zeroed);
        let deadline = machine.clock.saturating_add(most_steps);
        let (mut unstarted, mut ready, mut at_barrier) =
            (0..self.subgroups(), std::collections::VecDeque::new(), Vec::new());
        loop {
            if let Some(index) = unstarted.next() {
                machine.subgroup = spare.pop().unwrap_or_else(|| Subgroup::new(machine.program));
                self.start(machine, index);
            } else if let Some(subgroup) = ready.pop_front() {
                machine.subgroup = subgroup;
            } else if at_barrier.is_empty() {
                return true;
            } else {
                at_barrier.sort_by_key(|subgroup: &Subgroup| subgroup.index);
                self.check_barrier(machine, &mut at_barrier);
                machine.shared.barrier();
                ready.extend(at_barrier.drain(..));
                continue;
            }
            let pause = machine.resume(deadline.min(machine.clock + TURN));
            if machine.clock > deadline && pause != Pause::Finished {
                machine.give_up(most_steps);
                return false;
            }
            let subgroup = std::mem::take(&mut machine.subgroup);
            match pause {
                Pause::Finished => spare.push(subgroup),
                Pause::AtBarrier => at_barrier.push(subgroup),
                Pause::OutOfTime => ready.push_back(subgroup),
            }
        }
    }

    /// All invocations must wait at the same barrier, by way of the same calls.
    fn check_barrier(&self, machine: &mut Machine<'_>, waiting: &mut [Subgroup]) {
        let path = |subgroup: &Subgroup| (subgroup.next_step, subgroup.frames.last().map(|frame| frame.return_step));
        let together = waiting.iter().filter(|subgroup| path(subgroup) == path(&waiting[0]));
        let (arrived, all) = (together.map(|subgroup| subgroup.active.count_ones()).sum::<u32>(), self.invocations());
        if arrived < all {
            std::mem::swap(&mut machine.subgroup, &mut waiting[0]);
            machine.fault(FaultKind::DivergentBarrier, machine.subgroup.active.trailing_zeros() as usize, |_| {
                format!("only {arrived} of the workgroup's {all} invocations reach this barrier")
            });
            std::mem::swap(&mut machine.subgroup, &mut waiting[0]);
        }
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
