//! What a debugger would show of one invocation's local variables.

use std::collections::{HashMap, HashSet};

use chiaro_interp::{Invocation, Stop};
use chiaro_ir::debug::{Home, InliningId, Length, Record, Scope, ScopeId, State, Type, TypeId, VariableId};
use chiaro_ir::{Id, Module};
use chiaro_spirv::{DebugBaseTypeAttributeEncoding as Encoding, Op, StorageClass};

/// Larger variables are not followed.
const MOST_SCALARS: usize = 4096;

/// A moment of a run, in terms that two compiles of one source share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moment {
    /// The lines of the calls under way, be they inlined or not, outermost first.
    pub calls: Vec<u32>,
    /// The line and column at which the instruction's source starts, and those at which it ends.
    pub range: [u32; 4],
    /// The stores to shared memory so far, which no pass may add or remove.
    pub stores: u64,
}

/// A variable of one frame.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub name: Box<str>,
    declared: (u32, u32),
    depth: usize,
}

/// `None` is a scalar that is optimised out or not initialised.
pub type Shown = HashMap<Name, Vec<Option<u64>>>;

/// Where a scalar is: the state of its latest record, its place among the scalars of that, and what it was then.
#[derive(Clone, Copy)]
struct Source(State, usize, Option<u64>);

/// A call under way, or at the end the instruction at hand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Level {
    line: u32,
    scope: Option<ScopeId>,
    /// Tells apart two inlined calls on one line.
    site: Option<InliningId>,
}

pub struct Watcher<'a> {
    module: &'a Module,
    stores: u64,
    /// The records at which a debugger halts, and the one at the last stop, which has yet to take effect.
    leading: HashSet<Id>,
    pending: Option<(Vec<Level>, Record)>,
    frames: HashMap<Vec<Level>, HashMap<VariableId, Vec<Source>>>,
    /// For each scalar of a type, its width if it is a float.
    scalars: HashMap<TypeId, Option<Vec<Option<u32>>>>,
}

impl<'a> Watcher<'a> {
    pub fn new(module: &'a Module) -> Self {
        let blocks = module.functions.iter().flat_map(|function| &function.blocks);
        let leading = blocks.flat_map(|block| module.leading_assignments(block.instructions.iter().copied())).collect();
        Self { module, leading, pending: None, stores: 0, frames: HashMap::new(), scalars: HashMap::new() }
    }

    fn lane(stop: &Stop) -> Option<usize> {
        stop.lanes().find(|&(_, invocation)| invocation == Invocation::Compute([0; 3])).map(|(lane, _)| lane)
    }

    /// Takes note of each stop of a run. Returns the moment, if a debugger could halt the first invocation there.
    pub fn step(&mut self, stop: &Stop) -> Option<Moment> {
        let (module, id, lane) = (self.module, stop.instruction(), Self::lane(stop)?);
        let mut calls = self.levels(stop);
        calls.pop();
        if let Some((calls, record)) = self.pending.take() {
            self.follow(stop, lane, calls, record);
        }
        if let Some(&record) = module.record(id) {
            if !self.leading.contains(&id) {
                self.follow(stop, lane, calls, record);
                return None;
            }
            self.pending = Some((calls.clone(), record));
        }
        let stores = self.stores;
        let class = || module.as_pointer(module[module.id_at(id, 0)?].ty?).map(|(class, _)| class);
        self.stores += u64::from(
            module[id].op == Op::Store && !matches!(class(), Some(StorageClass::Function | StorageClass::Private)),
        );
        let can_halt = !matches!(module[id].op, Op::Phi | Op::Variable | Op::SelectionMerge | Op::LoopMerge);
        let range = module.debug.locations[module[id].location].range.filter(|_| can_halt)?;
        let calls = calls.iter().map(|level| level.line).collect();
        Some(Moment { calls, range: [range.start.line, range.start.column, range.end_line, range.end_column], stores })
    }

    fn levels(&self, stop: &Stop) -> Vec<Level> {
        let debug = &self.module.debug;
        let of_instruction = |id: Id| {
            let location = debug.locations[self.module[id].location];
            let sites = std::iter::successors(location.inlined_at, |&site: &InliningId| debug.inlinings[site].outer);
            let sites = sites.map(|site| Level {
                line: debug.inlinings[site].line,
                scope: Some(debug.inlinings[site].scope),
                site: Some(site),
            });
            let own =
                Level { line: location.range.map_or(0, |range| range.start.line), scope: location.scope, site: None };
            [own].into_iter().chain(sites).collect::<Vec<_>>().into_iter().rev()
        };
        stop.calls().chain([stop.instruction()]).flat_map(of_instruction).collect()
    }

    fn follow(&mut self, stop: &Stop, lane: usize, calls: Vec<Level>, record: Record) -> Option<()> {
        let debug = &self.module.debug;
        let (mut ty, mut first) = (debug.variables[record.variable].ty, 0);
        let whole = self.scalars(ty)?.len();
        for &index in &debug.paths[record.path] {
            let parts = self.parts(ty)?;
            first += parts[..index as usize]
                .iter()
                .map(|&part| self.scalars(part).map_or(0, |scalars| scalars.len()))
                .sum::<usize>();
            ty = parts[index as usize];
        }
        let (count, now) = (self.scalars(ty)?.len(), read(stop, lane, record.state));
        let sources = self.frames.entry(calls).or_default().entry(record.variable).or_default();
        sources.resize(whole, Source(State::Unavailable, 0, None));
        for at in 0..count {
            sources[first + at] = Source(record.state, at, now.get(at).copied().flatten());
        }
        Some(())
    }

    fn parts(&self, ty: TypeId) -> Option<Vec<TypeId>> {
        match &self.module.debug.types[ty] {
            &(Type::Vector { component: part, count }
            | Type::Matrix { vector: part, count, .. }
            | Type::Array { element: part, length: Length::Fixed(count) }) => {
                (count as usize <= MOST_SCALARS).then(|| vec![part; count as usize])
            }
            Type::Struct { members, .. } => Some(members.iter().map(|member| member.ty).collect()),
            _ => None,
        }
    }

    fn scalars(&mut self, ty: TypeId) -> Option<Vec<Option<u32>>> {
        if !self.scalars.contains_key(&ty) {
            let scalars = match self.module.debug.types[ty] {
                Type::Basic { bits, encoding, .. } => Some(vec![vec![(encoding == Encoding::Float).then_some(bits)]]),
                _ => self.parts(ty).and_then(|parts| parts.into_iter().map(|part| self.scalars(part)).collect()),
            };
            self.scalars
                .insert(ty, scalars.map(|parts| parts.concat()).filter(|scalars| scalars.len() <= MOST_SCALARS));
        }
        self.scalars[&ty].clone()
    }

    /// The variables in scope in all frames that are declared on earlier lines. Some debuggers copy a value when they
    /// pass its record and others read it when they are asked, so it is an error if the two differ.
    pub fn show(&self, stop: &Stop) -> Result<Shown, String> {
        let (debug, levels, lane) = (&self.module.debug, self.levels(stop), Self::lane(stop).unwrap_or(0));
        let mut shown = Shown::new();
        for (depth, level) in levels.iter().enumerate() {
            let parent = |&scope: &ScopeId| {
                if let Scope::Block { parent, .. } = debug.scopes[scope] { Some(parent) } else { None }
            };
            let scopes: Vec<_> = std::iter::successors(level.scope, parent).collect();
            for (&id, sources) in self.frames.get(&levels[..depth]).into_iter().flatten() {
                let variable = &debug.variables[id];
                let is_in_scope = matches!(variable.home, Home::Local { scope, .. } if scopes.contains(&scope));
                let Some(position) = variable.declaration.position.filter(|at| is_in_scope && at.line < level.line)
                else {
                    continue;
                };
                let name =
                    Name { name: variable.declaration.name.clone(), declared: (position.line, position.column), depth };
                let (mut values, mut latest) = (Vec::new(), (State::Unavailable, Vec::new()));
                for (&Source(state, at, then), &float) in
                    sources.iter().zip(self.scalars[&variable.ty].iter().flatten())
                {
                    if latest.0 != state {
                        latest = (state, read(stop, lane, state));
                    }
                    let now = latest.1.get(at).copied().flatten();
                    if matches!(state, State::Value(_)) && now != then {
                        return Err(format!(
                            "at line {}, the value of `{}` has been computed anew since its record",
                            level.line, name.name
                        ));
                    }
                    values.push(now.map(|bits| if is_nan(bits, float) { u64::MAX } else { bits }));
                }
                shown.insert(name, values);
            }
        }
        Ok(shown)
    }
}

fn read(stop: &Stop, lane: usize, state: State) -> Vec<Option<u64>> {
    let scalars = match state {
        State::Memory(pointer) => stop.pointee(pointer, lane),
        State::Value(value) => stop.value(value, lane),
        State::Unavailable => None,
    };
    scalars.unwrap_or_default()
}

/// Which NaN an operation gives is up to the device.
fn is_nan(bits: u64, width: Option<u32>) -> bool {
    let scalar = width.and_then(|width| chiaro_eval::Scalar::of(chiaro_eval::ScalarKind::Float, width));
    scalar.is_some_and(|scalar| scalar.to_f64(bits).is_nan())
}
