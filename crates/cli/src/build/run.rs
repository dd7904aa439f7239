//! Brings the outputs of a plan up to date.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use chiaro::Prelude;
use indicatif::ProgressBar;

use super::cache::{Cache, Entry, Inputs, Record, Stamp, digest};
use super::manifest::{Definition, Permutation, Plan};
use super::report::Report;
use crate::messages::Format;
use crate::recipe::Job;
use crate::{Result, batch, files};

#[derive(Default)]
pub struct Tally {
    pub compiled: usize,
    pub failed: usize,
}

/// By group and path. They are of the very text that the group's compiles see, whatever becomes of the file meanwhile.
#[derive(Default)]
struct Digests(HashMap<(usize, String), Option<u64>>);

impl Digests {
    fn of(&mut self, plan: &Plan<'_>, group: usize, path: &str) -> Option<u64> {
        let read = || plan.groups[group].includer.read(path).ok().map(|source| digest(source.text()));
        *self.0.entry((group, path.into())).or_insert_with(read)
    }
}

#[derive(Default)]
struct Shared {
    digests: Digests,
    report: Report,
    /// Each with the number that it has been given.
    inputs: HashMap<Inputs, usize>,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adds to `watched` each path that has a bearing on the outcome.
pub fn update(
    plan: &Plan<'_>,
    folder: &Path,
    cache: &mut Cache,
    format: Format,
    watched: &mut BTreeSet<String>,
) -> Result<Tally> {
    let compiler = (env!("CARGO_PKG_VERSION"), std::env::current_exe().ok().and_then(Stamp::of));
    let key = |it: &Permutation<'_>| digest((compiler, &plan.groups[it.group].flags, it.file, &it.defines));
    let mut shared = Shared::default();
    let stale = find_stale(plan, &cache.record, key, &mut shared.digests);
    watched.extend(shared.digests.0.keys().map(|(_, path)| path.clone()));
    if !remove_unplanned(plan, folder, &mut cache.record) && stale.is_empty() {
        return Ok(Tally::default());
    }
    prepare(&stale, folder, cache)?;

    let (shared, progress) = (Mutex::new(shared), ProgressBar::new(stale.len() as u64));
    let numbered: Vec<_> = stale.iter().enumerate().collect();
    let results = batch::map(&numbered, |&(number, permutation)| {
        let inputs = compile(plan, number, permutation, &shared);
        progress.inc(1);
        inputs
    });
    progress.finish_and_clear();

    let (Shared { report, inputs, .. }, record) = (std::mem::take(&mut *lock(&shared)), &mut cache.record);
    let (first, mut inputs) = (record.inputs.len(), Vec::from_iter(inputs));
    inputs.sort_by_key(|&(_, number)| number);
    watched.extend(inputs.iter().flat_map(|(inputs, _)| inputs).map(|(path, _)| path.clone()));
    record.inputs.extend(inputs.into_iter().map(|(inputs, _)| inputs));
    let made: Vec<_> =
        stale.iter().zip(results).filter_map(|(permutation, inputs)| Some((permutation, inputs?))).collect();
    for &(permutation, inputs) in &made {
        let entry = |path: &String| Entry { origin: Some((key(permutation), first + inputs)), stamp: Stamp::of(path) };
        record.outputs.extend(permutation.outputs.iter().map(|path| (path.clone(), entry(path))));
    }
    cache.save()?;
    report.print(format, &stale).map(|()| Tally { compiled: made.len(), failed: stale.len() - made.len() })
}

fn find_stale<'p, 'a>(
    plan: &'p Plan<'a>,
    record: &Record,
    key: impl Fn(&Permutation<'_>) -> u64,
    digests: &mut Digests,
) -> Vec<&'p Permutation<'a>> {
    let mut verdicts = HashMap::new();
    let mut is_current = |permutation: &Permutation<'_>, path: &String| {
        let Some(&Entry { origin: Some((made_with, inputs)), stamp }) = record.outputs.get(path) else { return false };
        let is_unchanged = |(path, then): &(String, Option<u64>)| digests.of(plan, permutation.group, path) == *then;
        made_with == key(permutation)
            && *verdicts
                .entry((permutation.group, inputs))
                .or_insert_with(|| record.inputs[inputs].iter().all(is_unchanged))
            && stamp == Stamp::of(path)
    };
    plan.permutations.iter().filter(|it| !it.outputs.iter().all(|path| is_current(it, path))).collect()
}

/// Returns whether there were any. A file that somebody else has changed stays.
fn remove_unplanned(plan: &Plan<'_>, folder: &Path, record: &mut Record) -> bool {
    let planned: HashSet<_> = plan.permutations.iter().flat_map(|permutation| &permutation.outputs).collect();
    let unplanned: Vec<_> = record.outputs.extract_if(.., |path, _| !planned.contains(path)).collect();
    let is_ours =
        |(path, entry): &&(String, Entry)| Path::new(path).starts_with(folder) && entry.stamp == Stamp::of(path);
    unplanned.iter().filter(is_ours).for_each(|(path, _)| _ = fs::remove_file(path));
    !unplanned.is_empty()
}

/// Voids the entries of `stale`, and makes their folders, without what a killed run has left there.
fn prepare(stale: &[&Permutation<'_>], root: &Path, cache: &mut Cache) -> Result {
    let outputs = || stale.iter().flat_map(|permutation| &permutation.outputs);
    for folder in outputs().filter_map(|path| Path::new(path).parent()).chain([root]).collect::<BTreeSet<_>>() {
        let entries = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder));
        let entries = entries.map_err(|error| format!("cannot use the folder `{}`: {error}", folder.display()))?;
        entries
            .flatten()
            .filter(|entry| files::is_temporary(&entry.file_name()))
            .for_each(|entry| _ = fs::remove_file(entry.path()));
    }
    outputs().for_each(|path| cache.record.outputs.entry(path.clone()).or_default().origin = None);
    cache.save()
}

/// On success, returns the number of its inputs among the shared ones.
fn compile(plan: &Plan<'_>, number: usize, permutation: &Permutation<'_>, shared: &Mutex<Shared>) -> Option<usize> {
    let Permutation { group, file, target, ref defines, ref outputs } = *permutation;
    let (recipe, mut includer) = (&plan.groups[group].recipe, plan.groups[group].includer.clone());
    let mut options = recipe.options();
    options.prelude = with_defines(options.prelude, defines);
    let job = Job { file, target, output: &outputs[0], reflection: outputs.get(1).map(String::as_str) };
    let (product, failure) = match recipe.make(job, options, &mut includer) {
        Ok(product) => {
            let written = product.files.iter().try_for_each(|(path, bytes)| files::write(path, bytes));
            (product, written.err())
        }
        Err(message) => (Default::default(), Some(message)),
    };
    let (is_success, mut shared) = (failure.is_none() && !product.files.is_empty(), lock(shared));
    let found = product.dependencies.iter().map(String::as_str).filter(|&path| path != file).chain([file]);
    let mut inputs: Inputs = found.map(|path| (path.into(), shared.digests.of(plan, group, path))).collect();
    inputs.extend(includer.absent_paths().map(|path| (path.display().to_string(), None)));
    shared.report.add(number, file, product.diagnostics, failure);
    let next = shared.inputs.len();
    Some(*shared.inputs.entry(inputs).or_insert(next)).filter(|_| is_success)
}

/// Of a macro's definitions the last counts: the project's flags come first, then the shader's, then `defines`.
fn with_defines(mut prelude: Vec<Prelude>, defines: &[(&str, &Definition)]) -> Vec<Prelude> {
    prelude.extend(defines.iter().map(|&(name, value)| match value {
        Definition::IsDefined(false) => Prelude::Undefine(name.into()),
        _ => Prelude::Define(name.into(), value.to_string()),
    }));
    let mut named = HashSet::new();
    let counts = |line: &Prelude| match line {
        Prelude::Define(name, _) => named.insert(name.clone()),
        Prelude::Undefine(name) => {
            named.insert(name.clone());
            false
        }
        _ => true,
    };
    prelude = prelude.into_iter().rev().filter(counts).collect();
    prelude.reverse();
    prelude
}
