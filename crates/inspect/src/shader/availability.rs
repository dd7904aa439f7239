//! Over which lines each record of a variable holds.
//!
//! A record holds until the next one about any of the same part. Where paths meet, it holds only if all agree.

use std::collections::BTreeSet;

use super::{Instance, Point, Record, Routine, Shader};
use crate::model::{DEPTH, Location};

/// What is known of a part of a variable.
#[derive(Clone, Copy, PartialEq)]
enum State<'a> {
    /// No path has been seen to lead here.
    Unreached,
    Nowhere,
    At(&'a str),
}

impl State<'_> {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreached, only) | (only, Self::Unreached) => only,
            _ if self == other => self,
            _ => Self::Nowhere,
        }
    }
}

pub(super) struct Flow<'a>(pub &'a Routine);

/// The lines at which an instance has code, in order.
pub(super) fn lines_of(instance: &Instance<'_>) -> Vec<u64> {
    instance.instructions.iter().map(|&(_, _, line)| line).collect::<BTreeSet<_>>().into_iter().collect()
}

impl<'a> Flow<'a> {
    pub fn locations(&self, shader: &Shader, instance: &Instance<'a>, lines: &[u64], local: usize) -> Vec<Location> {
        let Some(records) = instance.records.get(&local) else { return Vec::new() };
        let outwards =
            |scope| std::iter::successors(Some(scope), |&scope: &usize| shader.scopes[scope].parent).take(DEPTH);
        let in_scope =
            instance.instructions.iter().filter(|one| outwards(one.1).any(|scope| scope == shader.locals[local].scope));
        let instructions: Vec<_> = in_scope.map(|&(point, _, line)| (point, line)).collect();
        let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
        for part in records.iter().map(|(_, record)| &record.part).filter(|&part| seen.insert(part)) {
            let change = |&(point, record): &(Point, &'a Record)| {
                let place = record.place.as_deref().filter(|_| record.part == *part);
                (part.starts_with(&record.part) || record.part.starts_with(part))
                    .then_some((point, place.map_or(State::Nowhere, State::At)))
            };
            for (place, own) in self.places(&records.iter().filter_map(change).collect::<Vec<_>>(), &instructions) {
                let part = Some(part.concat()).filter(|part| !part.is_empty());
                found.push(Location { part, lines: stretches(&own, lines), ..Location::new(place.into()) });
            }
        }
        found
    }

    /// The places that `changes` give, each with the lines of the `instructions` during which it holds.
    fn places(&self, changes: &[(Point, State<'a>)], instructions: &[(Point, u64)]) -> Vec<(&'a str, BTreeSet<u64>)> {
        let Some((first, last)) = changes.first().zip(instructions.last()).map(|(first, last)| (first.0.0, last.0.0))
        else {
            return Vec::new();
        };
        let blocks = first..last.max(changes[changes.len() - 1].0.0) + 1;
        let entries = self.entries(blocks.clone(), changes);
        let (mut found, mut next) = (Vec::<(&str, BTreeSet<u64>)>::new(), 0);
        for &(point, line) in instructions.iter().filter(|(point, _)| blocks.contains(&point.0)) {
            next += changes[next..].iter().take_while(|change| change.0 < point).count();
            let earlier = changes[..next].last().filter(|change| change.0.0 == point.0);
            if let State::At(place) = earlier.map_or(entries[point.0 - first], |change| change.1) {
                match found.iter_mut().rfind(|known| known.0 == place) {
                    Some(known) => drop(known.1.insert(line)),
                    None => found.push((place, [line].into())),
                }
            }
        }
        found
    }

    /// The state at the start of each of `blocks`. Nothing is known on the paths that enter them from outside.
    fn entries(&self, blocks: std::ops::Range<usize>, changes: &[(Point, State<'a>)]) -> Vec<State<'a>> {
        let mut states = vec![State::Unreached; blocks.len()];
        states[0] = State::Nowhere;
        let outside = self.0.blocks[..blocks.start].iter().chain(&self.0.blocks[blocks.end..]);
        for &entered in outside.flat_map(|block| &block.successors).filter(|next| blocks.contains(next)) {
            states[entered - blocks.start] = State::Nowhere;
        }
        let mut pending: Vec<_> =
            blocks.clone().rev().filter(|block| states[block - blocks.start] == State::Nowhere).collect();
        while let Some(block) = pending.pop() {
            let own = changes[..changes.partition_point(|change| change.0.0 <= block)]
                .last()
                .filter(|change| change.0.0 == block);
            let exit = own.map_or(states[block - blocks.start], |change| change.1);
            for &next in self.0.blocks[block].successors.iter().filter(|next| blocks.contains(next)) {
                let state = &mut states[next - blocks.start];
                if std::mem::replace(state, state.meet(exit)) != *state {
                    pending.push(next);
                }
            }
        }
        states
    }
}

/// `own` as runs. A run passes over lines that have no code, which are those not in `all`.
fn stretches(own: &BTreeSet<u64>, all: &[u64]) -> Vec<[u64; 2]> {
    let mut runs = Vec::<[u64; 2]>::new();
    for &line in own.iter().filter(|&&line| line > 0) {
        let before = all[..all.partition_point(|&other| other < line)].last();
        match runs.last_mut() {
            Some([_, last]) if before == Some(last) => *last = line,
            _ => runs.push([line; 2]),
        }
    }
    runs
}
