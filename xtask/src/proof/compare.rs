//! Two runs of one shader, side by side.

use std::collections::VecDeque;

use chiaro_interp::{Inputs, Observer, Outcome, Settings, Shader, SpecConstant, Stop};
use chiaro_ir::Module;

use super::variables::{Moment, Shown, Watcher};
use crate::Result;

/// Only so many halts of a run are compared.
const MOST_HALTS: usize = 20_000;

#[derive(Clone)]
pub struct Dispatch {
    pub groups: [u32; 3],
    pub inputs: Inputs,
    /// By id, as bits.
    pub constants: Vec<(u32, u64)>,
}

impl Dispatch {
    pub fn run(&self, module: &Module, observer: Option<&mut dyn Observer>) -> Result<Outcome> {
        let settings = Settings::default();
        let mut specialize =
            |constant: SpecConstant| self.constants.iter().find(|(id, _)| *id == constant.id).map(|&(_, bits)| bits);
        let shader = Shader::new(
            module,
            module.entry_points.first().ok_or("there is no entry point")?,
            &settings,
            &mut specialize,
        )?;
        let outcome = chiaro_interp::dispatch(&shader, self.groups, self.inputs.clone(), &settings, observer)?;
        outcome.failure.clone().map_or(Ok(outcome), |failure| Err(failure.into()))
    }

    /// Checks that `optimized` does and shows what `plain` does. Returns the number of scalars that it showed.
    ///
    /// Passes move no instruction past another line's, so each halt of the optimised run must be found, in order, among
    /// those of the plain run.
    pub fn compare(&self, plain: &Module, optimized: &Module) -> Result<u64> {
        let (mut watcher, mut halts, mut stale) = (Watcher::new(optimized), VecDeque::<(Moment, Shown)>::new(), None);
        let mut note = |stop: &Stop| {
            let is_new = |moment: &Moment| {
                halts.len() < MOST_HALTS
                    && halts.back().is_none_or(|(last, _)| (&last.calls, last.range) != (&moment.calls, moment.range))
            };
            if let Some(moment) = watcher.step(stop).filter(is_new) {
                match watcher.show(stop) {
                    Ok(shown) => halts.push_back((moment, shown)),
                    Err(error) => _ = stale.get_or_insert(error),
                }
            }
        };
        let after = self.run(optimized, Some(&mut note))?;

        let (mut watcher, mut values, mut mismatch) = (Watcher::new(plain), 0, None);
        let mut seek = |stop: &Stop| {
            let Some(moment) = watcher.step(stop) else { return };
            let Some((_, shown)) = halts.front().filter(|(wanted, _)| *wanted == moment) else { return };
            match watcher.show(stop).and_then(|truth| agreement(shown, &truth)) {
                Ok(count) => (values, mismatch, _) = (values + count, None, halts.pop_front()),
                Err(error) => _ = mismatch.get_or_insert(error),
            }
        };
        let before = self.run(plain, Some(&mut seek))?;
        same_results(&before, &after)?;
        stale.map_or(Ok(()), Err)?;
        let Some((moment, _)) = halts.front() else { return Ok(values) };
        Err(format!("at {moment:?}, {}", mismatch.unwrap_or("only the optimised run halts".into())).into())
    }
}

pub fn same_results(before: &Outcome, after: &Outcome) -> Result {
    if let Some(fault) = after.faults.first().filter(|_| before.faults.is_empty()) {
        return Err(format!("only the optimised run has undefined behaviour: {}", fault.message).into());
    }
    let differing = before.buffers.iter().zip(&after.buffers).position(|(before, after)| before.bytes != after.bytes);
    differing.map_or(Ok(()), |buffer| Err(format!("buffer {buffer} differs").into()))
}

fn agreement(shown: &Shown, truth: &Shown) -> std::result::Result<u64, String> {
    let mut count = 0;
    for (name, values) in shown {
        let real = truth.get(name).map_or(&[][..], Vec::as_slice);
        for (value, real_value) in values.iter().zip(real).filter_map(|(value, real)| value.zip(*real)) {
            if value != real_value {
                return Err(format!("`{}` is shown as {values:?} but is {real:?}", name.name));
            }
            count += 1;
        }
    }
    Ok(count)
}
