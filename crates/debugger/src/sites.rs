//! Where instructions stand in the source, and when going from one to another comes to a new line.

use std::sync::Arc;

use chiaro_base::{IdMap, Source};
use chiaro_interp::Shader;
use chiaro_ir::debug::{Home, InliningId, Location, LocationId, Scope, ScopeId, State, Variable, VariableId};
use chiaro_ir::{Function, Id, Module, RECORD, does_work};
use chiaro_spirv::{IdStyle, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::sources::{Line, Sources};
use crate::{Error, Files, Result};

/// How far back the start of a statement of several lines is looked for, in instructions.
const STATEMENT_REACH: usize = 256;

/// A function of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Described(ScopeId),
    /// An `OpFunction` that has no scope.
    Code(Id),
}

/// One frame of the call stack at an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub routine: Routine,
    pub inlining: Option<InliningId>,
    pub scope: Option<ScopeId>,
    pub line: Line,
    /// In bytes from 1, or 0 if it is not known.
    pub column: u32,
}

impl Level {
    fn shares_frame(&self, other: &Self) -> bool {
        (self.routine, self.inlining) == (other.routine, other.inlining)
    }

    fn shares_line(&self, other: &Self) -> bool {
        self.shares_frame(other) && self.line == other.line
    }
}

/// An instruction at which the debugger can stand.
pub struct Site {
    pub instruction: Id,
    /// Its own frame comes last, after those that it is inlined into.
    pub levels: Arc<[Level]>,
    /// Its place among all sites. They follow the order of the code.
    pub order: usize,
    end_line: u32,
}

/// How an invocation comes to a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// It is the first of a call.
    Entry,
    Line,
    /// A loop that has no other line starts over.
    Repeat,
    /// A call on it has ended.
    Return,
}

pub struct Sites<'a> {
    pub shader: &'a Shader<'a>,
    pub all: Vec<Site>,
    orders: IdMap<Id, Option<u32>>,
    /// The sites at which there may be an arrival.
    pub marks: IdMap<Id, bool>,
    /// For each of the module's files, its place among the sources.
    pub files: Vec<usize>,
    /// In the order of the source.
    pub described_globals: Vec<VariableId>,
    /// The module's global variables and named constants.
    pub globals: Vec<Id>,
    /// The latest first. DXC and Slang put the counters of several loops into one scope.
    pub locals: FxHashMap<ScopeId, Vec<VariableId>>,
    /// The order of the site that follows a variable's first record.
    pub first_records: FxHashMap<(VariableId, Option<InliningId>), usize>,
    /// For a module without lines, whose listing stands in for its source: what that calls each result.
    pub results: FxHashMap<String, Id>,
    /// The function that a compiler has wrapped around an HLSL entry point. It is in no source, so it has no frame.
    wrapper: Option<Routine>,
}

impl<'a> Sites<'a> {
    pub fn new(
        shader: &'a Shader<'a>,
        file: &(String, Vec<u32>),
        sources: &mut Sources,
        files: &dyn Files,
    ) -> Result<Self> {
        let debug = &shader.module.debug;
        let files_of_module =
            debug.files.values().iter().map(|file| sources.add(&file.name, file.source.clone(), files));
        let is_named = |&id: &Id| shader.module[id].ty.is_some() && shader.name(id, None).is_some();
        let globals = shader
            .module
            .globals
            .iter()
            .copied()
            .filter(|id| shader.module[*id].op == Op::Variable || is_named(id))
            .collect();
        let (all, orders, marks, locals, first_records, results) = Default::default();
        let mut sites = Self {
            shader,
            all,
            orders,
            marks,
            files: files_of_module.collect(),
            described_globals: Vec::new(),
            globals,
            locals,
            first_records,
            results,
            wrapper: None,
        };
        for (id, variable) in debug.variables.iter() {
            match variable.home {
                Home::Local { scope, .. } => sites.locals.entry(scope).or_default().push(id),
                Home::Global(_) => sites.described_globals.push(id),
            }
        }
        let position =
            |&id: &VariableId| debug.variables[id].declaration.position.map(|at| (at.file.index(), at.line, at.column));
        sites.described_globals.sort_by_key(|id| (position(id).is_none(), position(id)));
        sites.locals.values_mut().for_each(|locals| locals.sort_by_key(|id| std::cmp::Reverse(position(id))));
        sites.wrapper = sites.find_wrapper();
        shader.functions.iter().for_each(|function| sites.add_function(function));
        if sites.all.is_empty() && debug.locations.values().iter().all(|location| location.range.is_none()) {
            sites.add_listing(file, sources, files)?;
        }
        Ok(sites)
    }

    pub fn module(&self) -> &'a Module {
        self.shader.module
    }

    pub fn is_hlsl(&self) -> bool {
        crate::value::is_hlsl(self.shader)
    }

    /// Of the function at which the source starts.
    pub fn first_line(&self) -> Option<Line> {
        let first_of = |function: &Function| {
            function.blocks.iter().flat_map(|block| &block.instructions).find_map(|&id| self.get(id))
        };
        self.shader.functions.iter().rev().find_map(|function| first_of(function)).map(|site| site.levels[0].line)
    }

    pub fn get(&self, instruction: Id) -> Option<&Site> {
        self.orders[instruction].map(|order| &self.all[order as usize])
    }

    pub fn name(&self, routine: Routine) -> &'a str {
        let name = match routine {
            Routine::Described(scope) => match &self.module().debug.scopes[scope] {
                Scope::Function { declaration, .. } => Some(&*declaration.name),
                Scope::Block { .. } => None,
            },
            Routine::Code(id) => {
                let entry = self.shader.entry_point;
                self.shader.name(id, None).or((id == entry.function).then_some(&entry.name))
            }
        };
        // glslang appends the types of the parameters, and DXC marks the function inside its wrapper.
        name.and_then(|name| name.split('(').next()).map_or("??", |name| name.trim_start_matches("src."))
    }

    /// A scope and those around it, up to its function's.
    pub fn scopes(&self, innermost: Option<ScopeId>) -> impl Iterator<Item = ScopeId> + use<'a> {
        let scopes = &self.module().debug.scopes;
        std::iter::successors(innermost, |&scope| match scopes[scope] {
            Scope::Block { parent, .. } => Some(parent),
            Scope::Function { .. } => None,
        })
    }

    /// A wrapper has the name of the function that it calls, or the one that DXC gives it.
    fn find_wrapper(&self) -> Option<Routine> {
        let (entry, scopes) = (self.shader.functions.last()?, &self.module().debug.scopes);
        let routine = entry.scope.map_or(Routine::Code(entry.id), Routine::Described);
        let position = |scope: ScopeId| match &scopes[scope] {
            Scope::Function { declaration, .. } => Some(declaration.position),
            Scope::Block { .. } => None,
        };
        let others: Vec<_> = match entry.scope {
            Some(own) => {
                scopes.ids().filter(|&scope| position(scope) == position(own)).map(Routine::Described).collect()
            }
            None => self.shader.functions.iter().map(|function| Routine::Code(function.id)).collect(),
        };
        let is_namesake = |&other: &Routine| other != routine && self.name(other) == self.name(routine);
        (self.name(routine) == "__dxc_setup" || others.iter().any(is_namesake)).then_some(routine)
    }

    fn levels(&self, function: &Function, location: Location) -> Option<Arc<[Level]>> {
        let (debug, start) = (&self.module().debug, location.range?.start);
        let level = |scope: Option<ScopeId>, inlining, file: chiaro_ir::debug::FileId, number, column| Level {
            routine: self.scopes(scope).last().map_or(Routine::Code(function.id), Routine::Described),
            inlining,
            scope,
            line: Line { file: self.files[file.index()], number },
            column,
        };
        let mut levels = vec![level(location.scope, location.inlined_at, start.file, start.line, start.column)];
        for call in std::iter::successors(location.inlined_at, |&call| debug.inlinings[call].outer) {
            let call = debug.inlinings[call];
            let position = self.scopes(Some(call.scope)).find_map(|scope| match &debug.scopes[scope] {
                Scope::Function { declaration, .. } => declaration.position,
                Scope::Block { position, .. } => *position,
            });
            levels.push(level(Some(call.scope), call.outer, position.unwrap_or(start).file, call.line, 0));
        }
        let levels: Arc<[_]> = levels.into_iter().rev().filter(|level| Some(level.routine) != self.wrapper).collect();
        Some(levels).filter(|levels| !levels.is_empty())
    }

    fn add_function(&mut self, function: &Function) {
        let module = self.module();
        let code = || function.blocks.iter().flat_map(|block| &block.instructions);
        let has_scope =
            |&id: &Id| module[id].op != RECORD && module.debug.locations[module[id].location].scope.is_some();
        // Code outside the scopes of a function that has some is the compiler's own.
        let needs_scope = function.scope.is_some() || code().any(has_scope);
        let mut known: FxHashMap<LocationId, Option<Arc<[Level]>>> = FxHashMap::default();
        for block in &function.blocks {
            let (first, prologue) = (self.all.len(), prologue(module, &block.instructions));
            let code = block.instructions.iter().copied().filter(|id| !prologue.contains(id));
            let assignments: FxHashSet<_> = module.leading_assignments(code).collect();
            for &id in &block.instructions {
                if let Some(record) = module.record(id) {
                    self.first_records.entry((record.variable, record.inlined_at)).or_insert(self.all.len());
                }
                let is_code = !prologue.contains(&id) && does_work(module[id].op) && (!needs_scope || has_scope(&id));
                if !is_code && !assignments.contains(&id) {
                    continue;
                }
                let location = module.debug.locations[module[id].location];
                let levels = known.entry(module[id].location).or_insert_with(|| self.levels(function, location));
                if let (Some(levels), Some(range)) = (levels.clone(), location.range) {
                    self.add_site(id, levels, range.end_line, first);
                }
            }
        }
    }

    /// `first` is the order of the first site of the block.
    fn add_site(&mut self, instruction: Id, levels: Arc<[Level]>, end_line: u32, first: usize) {
        let is_call = |id: Id| self.shader.module[id].op == Op::FunctionCall;
        let goes_on = |last: &Site| {
            let is_same_line = last.levels.len() == levels.len()
                && last.levels.iter().zip(&*levels).all(|(old, new)| old.shares_line(new));
            is_same_line && !is_call(last.instruction) && !is_call(instruction)
        };
        self.marks[instruction] = !self.all[first..].last().is_some_and(goes_on);
        self.orders[instruction] = Some(self.all.len() as u32);
        self.all.push(Site { instruction, levels, order: self.all.len(), end_line });
    }

    /// Makes the listing the source. The reader keeps the order of the code, so the two are walked together.
    fn add_listing(&mut self, (name, words): &(String, Vec<u32>), sources: &mut Sources, files: &dyn Files) -> Result {
        let (module, name) = (self.module(), format!("{name}.spvasm"));
        let text =
            Arc::new(Source::new(&name, chiaro_spirv::disassemble(words, IdStyle::Friendly).map_err(Error::new)?));
        let file = sources.add(&name, Some(text.clone()), files);
        let mut listed = (1..=text.line_of(u32::MAX)).map(|number| {
            let line = text.line_text(number).trim_start();
            let (result, rest) = line.split_once(" = ").filter(|_| line.starts_with('%')).unwrap_or(("", line));
            (number, result, rest.split(' ').next().unwrap_or_default())
        });
        for &id in module.globals.iter().filter(|&&id| module[id].op == Op::Variable) {
            self.results
                .extend(listed.find(|&(.., word)| word == "OpVariable").map(|(_, result, _)| (result.into(), id)));
        }
        for function in &module.functions {
            let is_reached = self.shader.functions.iter().any(|reached| reached.id == function.id);
            let code = function.blocks.iter().flat_map(|block| &block.instructions);
            for &id in
                [function.id].iter().chain(&function.parameters).chain(code).filter(|&&id| module[id].op != RECORD)
            {
                let opcode = format!("{:?}", module[id].op);
                let Some((number, result, _)) = listed.find(|&(.., word)| word == opcode) else { return Ok(()) };
                self.results.extend((!result.is_empty()).then(|| (result.into(), id)));
                if is_reached && does_work(module[id].op) {
                    let (routine, line) = (Routine::Code(function.id), Line { file, number });
                    let level = Level { routine, inlining: None, scope: None, line, column: 0 };
                    self.add_site(id, Arc::new([level]), number, self.all.len());
                }
            }
        }
        Ok(())
    }

    /// What happens at the mark `site` after the mark `previous` of the same call, with the index of each level at which it
    /// does. There are several where a line starts with an inlined call.
    pub fn arrivals(&self, previous: Option<&Site>, site: &Site) -> Vec<(usize, Arrival)> {
        let pairs = || previous.iter().flat_map(|previous| previous.levels.iter()).zip(&*site.levels);
        let frames = pairs().take_while(|(old, new)| old.shares_frame(new)).count();
        let lines = pairs().take_while(|(old, new)| old.shares_line(new)).count();
        let is_new = |&index: &usize| index >= frames || index + 1 < site.levels.len() || !self.resumes_statement(site);
        let kind = |index| (index, if index < frames { Arrival::Line } else { Arrival::Entry });
        let mut arrivals: Vec<_> = (lines..site.levels.len()).filter(is_new).map(kind).collect();
        let (Some(previous), Some(last)) = (previous, frames.checked_sub(1)) else { return arrivals };
        if arrivals.first().is_none_or(|&(index, _)| index > last) {
            let is_on_line =
                |other: &Site| other.levels.get(last).is_some_and(|own| own.shares_line(&site.levels[last]));
            if previous.order >= site.order && self.all[site.order..=previous.order].iter().all(is_on_line) {
                arrivals.insert(0, (last, Arrival::Repeat));
            } else if previous.levels.len() > frames || self.module()[previous.instruction].op == Op::FunctionCall {
                arrivals.insert(0, (last, Arrival::Return));
            }
        }
        arrivals
    }

    /// Whether a site combines what the further lines of its statement have computed, and its own line has been seen.
    fn resumes_statement(&self, site: &Site) -> bool {
        let (index, level) = (site.levels.len() - 1, site.levels[site.levels.len() - 1]);
        let is_inside = |other: &&Level| {
            other.shares_frame(&level) && (level.line.number..=site.end_line).contains(&other.line.number)
        };
        let earlier = self.all[..site.order].iter().rev().take(STATEMENT_REACH);
        let mut inside = earlier.map_while(|other| other.levels.get(index).filter(is_inside));
        site.end_line > level.line.number && inside.any(|other| other.line == level.line)
    }
}

/// The instructions of a block that give parameters their first values, on the lines that declare them. A function is
/// entered after those.
fn prologue(module: &Module, code: &[Id]) -> FxHashSet<Id> {
    let (debug, mut prologue, mut recorded) = (&module.debug, FxHashSet::default(), FxHashSet::default());
    for (index, record) in code.iter().enumerate().filter_map(|(index, &id)| Some((index, module.record(id)?))) {
        let Variable { declaration, home: Home::Local { scope, parameter: Some(_) }, .. } =
            &debug.variables[record.variable]
        else {
            continue;
        };
        let is_on_its_line = |&&id: &&Id| {
            let Location { range, scope: own, inlined_at, .. } = debug.locations[module[id].location];
            (own, inlined_at, range.map(|range| range.start.line))
                == (Some(*scope), record.inlined_at, declaration.position.map(|at| at.line))
        };
        if recorded.insert((
            record.variable,
            record.inlined_at,
            &debug.paths[record.path],
            matches!(record.state, State::Memory(_)),
        )) {
            let store = code.get(index + 1).filter(|&&id| module[id].op == Op::Store).filter(is_on_its_line);
            let before: Vec<_> =
                code[..index].iter().rev().take_while(|id| is_on_its_line(id) && !prologue.contains(*id)).collect();
            prologue.extend(before.into_iter().chain(store).chain(Some(&code[index]).filter(is_on_its_line)).copied());
        }
    }
    prologue
}
