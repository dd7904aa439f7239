//! What one lane of a halted run looks like in the source: its frames, and what names mean in each.

use std::borrow::Cow;

use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_interp::{Invocation, Stop, Storage};
use chiaro_ir::Id;
use chiaro_ir::debug::{Home, Record, State, VariableId};
use chiaro_spirv::{BuiltIn, Decoration, Op, SourceLanguage};

use crate::sites::{Arrival, Level, Routine, Site, Sites};
use crate::value::{Absence, Data, Form, Reader, Value};
use crate::{Result, fail};

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub level: &'a Level,
    pub site: &'a Site,
}

pub struct Variable<'a> {
    pub name: Cow<'a, str>,
    pub value: Value<'a>,
    pub is_parameter: bool,
}

#[derive(Clone)]
pub struct View<'v, 'a> {
    pub reader: Reader<'v>,
    pub sites: &'a Sites<'a>,
    /// Outermost first, so an index is a *depth*. Names mean what they do in the last.
    pub frames: Vec<Frame<'a>>,
    /// Before the run and after it, there are only buffers and constants.
    is_running: bool,
}

impl<'v, 'a> View<'v, 'a> {
    pub fn new(stop: Stop<'v>, sites: &'a Sites<'a>, lane: usize) -> Self {
        // An instruction that has no line counts as part of the last one. So does one at which the lane only waits.
        let own = |id| sites.get(id).filter(|_| stop.is_active(lane));
        let site = |id| own(id).or_else(|| sites.get(stop.trail(id, lane)[1]?));
        let frames = stop
            .path(lane)
            .into_iter()
            .filter_map(site)
            .flat_map(|site| site.levels.iter().map(move |level| Frame { level, site }));
        Self { reader: Reader { stop, lane }, sites, frames: frames.collect(), is_running: true }
    }

    pub fn idle(stop: Stop<'v>, sites: &'a Sites<'a>) -> Self {
        Self { reader: Reader { stop, lane: 0 }, sites, frames: Vec::new(), is_running: false }
    }

    /// Without the frames that are deeper.
    pub fn at_depth(mut self, depth: usize) -> Self {
        self.frames.truncate(depth.saturating_add(1));
        self
    }

    pub fn invocation(&self) -> Option<Invocation> {
        self.reader.stop.invocations().get(self.reader.lane).copied().filter(|_| self.is_running)
    }

    /// The invocation, and what keeps it from counting.
    pub fn title(&self) -> Option<String> {
        let Reader { stop, lane } = self.reader;
        let state = match (stop.is_active(lane), stop.is_helper(lane)) {
            (true, false) => "",
            (true, true) => " [helper]",
            (false, _) if self.frames.is_empty() => " [ended]",
            (false, false) => " [inactive]",
            (false, true) => " [inactive helper]",
        };
        Some(format!("{}{state}", self.invocation()?))
    }

    /// For a lane that is about to execute a mark: the mark before it, and the arrivals with their depths.
    pub fn arrivals(&self) -> (Option<&'a Site>, Vec<(usize, Arrival)>) {
        let Reader { stop, lane } = self.reader;
        let Some(site) = self.sites.get(stop.instruction()) else { return (None, Vec::new()) };
        let previous = stop.trail(site.instruction, lane)[0].and_then(|id| self.sites.get(id));
        let mut arrivals = self.sites.arrivals(previous, site);
        arrivals.iter_mut().for_each(|(depth, _)| *depth += self.frames.len() - site.levels.len());
        (previous, arrivals)
    }

    fn stored(&self, storage: Option<Storage>, otherwise: Absence) -> Data {
        match storage {
            Some(storage) if storage.is_transient() && !self.is_running => Data::Absent(Absence::NotRunning),
            Some(storage) => Data::Stored(storage),
            None => Data::Absent(otherwise),
        }
    }

    /// A variable or a result of the module.
    pub fn value_of(&self, id: Id, described: Option<chiaro_ir::debug::TypeId>) -> Value<'a> {
        let data = self.stored(self.reader.stop.storage(id), Absence::Unused);
        self.reader.settle(Value::new(self.sites.shader, described, data))
    }

    /// The local variables whose scope the frame is in, innermost scope first.
    fn in_scope(&self, frame: Frame<'a>) -> impl Iterator<Item = VariableId> + use<'a> {
        let sites = self.sites;
        sites.scopes(frame.level.scope).flat_map(|scope| sites.locals.get(&scope)).flatten().copied()
    }

    fn is_parameter(&self, variable: VariableId) -> bool {
        matches!(self.sites.module().debug.variables[variable].home, Home::Local { parameter: Some(_), .. })
    }

    /// On its own line, a variable exists once some code has run after its first record.
    fn is_declared(&self, variable: VariableId, Frame { level, site }: Frame<'_>) -> bool {
        let position = self.sites.module().debug.variables[variable].declaration.position;
        self.is_parameter(variable)
            || position
                .is_none_or(|at| self.sites.files[at.file.index()] != level.line.file || at.line < level.line.number)
            || position.is_some_and(|at| at.line == level.line.number)
                && self.sites.first_records.get(&(variable, level.inlining)).is_some_and(|&first| first < site.order)
    }

    fn local_value(&self, variable: VariableId, frame: Frame<'a>) -> Value<'a> {
        let (debug, inlining) = (&self.sites.module().debug, frame.level.inlining);
        // DXC's optimiser leaves the record of a parameter outside the call.
        let is_of_frame = |record: &Record| {
            record.inlined_at == inlining
                || self.is_parameter(variable)
                    && inlining.is_some_and(|call| debug.inlinings[call].outer == record.inlined_at)
        };
        let mut value =
            Value::new(self.sites.shader, Some(debug.variables[variable].ty), Data::Absent(Absence::OptimizedOut));
        let mut records = self.reader.stop.records(variable, self.reader.lane);
        // Slang keeps a copy in memory up to date, and that also has what is assigned through an index.
        let is_copy = |(record, _): &(&Record, _)| matches!(record.state, State::Memory(_)) && record.path.is_empty();
        if matches!(debug.language, Some((SourceLanguage::Slang, _))) && records.iter().any(is_copy) {
            records.retain(is_copy);
        }
        for (record, storage) in records {
            let data = self.stored(storage.filter(|_| is_of_frame(record)), Absence::OptimizedOut);
            value.assign(&debug.paths[record.path], data);
        }
        self.reader.settle(value)
    }

    /// What a function without debug information has: the parameters and variables that have names.
    fn named_locals(&self, frame: Frame<'a>) -> impl Iterator<Item = Variable<'a>> {
        let (shader, module) = (self.sites.shader, self.sites.module());
        let function = shader.functions.iter().find(move |function| frame.level.routine == Routine::Code(function.id));
        let ids = function
            .into_iter()
            .flat_map(|function| function.parameters.iter().chain(function.blocks[0].variables(module)));
        ids.filter_map(move |&id| {
            let name = shader.name(id, None).filter(|name| *name != "param" && !name.contains('.'))?;
            let is_parameter = module[id].op == Op::FunctionParameter;
            Some(Variable { name: name.into(), value: self.value_of(id, None), is_parameter })
        })
    }

    /// Those of the last frame that have been declared, with the parameters. Of two with one name, the inner one.
    pub fn locals(&self) -> Vec<Variable<'a>> {
        let Some(&frame) = self.frames.last() else { return Vec::new() };
        let variables = &self.sites.module().debug.variables;
        let mut ids: Vec<_> = self.in_scope(frame).filter(|&id| self.is_declared(id, frame)).collect();
        let mut names = rustc_hash::FxHashSet::default();
        ids.retain(|&id| names.insert(&variables[id].declaration.name));
        ids.sort_by_key(|&id| {
            let number = if let Home::Local { parameter, .. } = variables[id].home { parameter } else { None };
            (number.unwrap_or(u32::MAX), variables[id].declaration.position.map(|at| (at.line, at.column)))
        });
        let variable = |id: VariableId| Variable {
            name: (*variables[id].declaration.name).into(),
            value: self.local_value(id, frame),
            is_parameter: self.is_parameter(id),
        };
        ids.into_iter().map(variable).chain(self.named_locals(frame)).collect()
    }

    /// A parameter, a local variable, or a member of `this`.
    pub fn local(&self, name: &str) -> Option<Value<'a>> {
        let (&frame, variables) = (self.frames.last()?, &self.sites.module().debug.variables);
        let find = |name: &str| {
            let id = self
                .in_scope(frame)
                .find(|&id| *variables[id].declaration.name == *name && self.is_declared(id, frame));
            id.map(|id| self.local_value(id, frame))
        };
        let named = || self.named_locals(frame).find(|variable| variable.name == name).map(|variable| variable.value);
        find(name).or_else(named).or_else(|| self.reader.member(&find("this")?, name))
    }

    /// The globals whose names are `is_wanted`. What the debug information leaves out goes by its name in the module.
    fn declared_globals(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Variable<'a>> {
        let (shader, module) = (self.sites.shader, self.sites.module());
        let (mut globals, mut described) = (Vec::new(), rustc_hash::FxHashSet::default());
        let mut add = |name: Cow<'a, str>, value: &dyn Fn() -> Value<'a>| {
            globals.extend(is_wanted(&name).then(|| Variable { name, value: value(), is_parameter: false }));
        };
        for variable in self.sites.described_globals.iter().map(|&id| &module.debug.variables[id]) {
            let Home::Global(id) = variable.home else { continue };
            let absent = || Value::new(shader, Some(variable.ty), Data::Absent(Absence::OptimizedOut));
            described.extend(id);
            add((*variable.declaration.name).into(), &|| {
                id.map_or_else(absent, |id| self.value_of(id, Some(variable.ty)))
            });
        }
        for &id in self.sites.globals.iter().filter(|id| !described.contains(id)) {
            let built_in = || {
                shader
                    .decoration(id, None, Decoration::BuiltIn)
                    .map(|number| format!("gl_{:?}", BuiltIn(number)).into())
            };
            let has_members = || module[id].ty.and_then(|ty| shader.name(module.as_pointer(ty)?.1, Some(0))).is_some();
            let listed = || {
                self.sites.results.iter().find(|&(_, &own)| own == id && !has_members()).map(|(name, _)| name.into())
            };
            let name = shader.name(id, None).map(Cow::from).or_else(built_in).or_else(listed);
            add(name.unwrap_or_default(), &|| self.value_of(id, None));
        }
        globals
    }

    /// A block without a name stands for its members. A name with a dot is the compiler's own.
    pub fn globals(&self) -> Vec<Variable<'a>> {
        let members = |Variable { name, value, is_parameter }: Variable<'a>| match self.reader.form(&value) {
            Form::Struct(count) if name.is_empty() => {
                let member = |index| Variable {
                    name: self.reader.member_name(&value, index),
                    value: self.reader.part(&value, index),
                    is_parameter,
                };
                (0..count).map(member).collect()
            }
            _ => Vec::from_iter((!name.is_empty()).then_some(Variable { name, value, is_parameter })),
        };
        self.declared_globals(|name| !name.contains('.')).into_iter().flat_map(members).collect()
    }

    fn global(&self, name: &str) -> Option<Value<'a>> {
        // HLSL's constant buffers have names, which the source does not use.
        let is_open = |block: &Variable<'_>| {
            let is_cbuffer = |ty: &chiaro_ir::debug::Type| matches!(ty, chiaro_ir::debug::Type::Struct { declaration, .. } if declaration.name.starts_with("type."));
            let is_resource = |storage: &Storage| !storage.is_transient();
            block.name.is_empty()
                || block.value.is_hlsl()
                    && (block.value.debug_type().is_some_and(is_cbuffer)
                        || matches!(&block.value.data, Data::Stored(storage) if is_resource(storage)))
        };
        let member = || {
            self.declared_globals(|_| true)
                .into_iter()
                .filter(is_open)
                .find_map(|block| self.reader.member(&block.value, name))
        };
        self.declared_globals(|own| own == name).pop().map(|variable| variable.value).or_else(member)
    }

    /// What says which invocation this is, whether or not the shader asks.
    fn identity(&self, name: &str) -> Option<Value<'a>> {
        let (invocation, size) = (self.invocation()?, self.sites.shader.local_size);
        let by_axis = |id: [u32; 3], part: fn(u32, u32) -> u32| (0..3).map(|axis| part(id[axis], size[axis])).collect();
        let numbers: Vec<u32> = match (name, invocation) {
            ("$id" | "gl_GlobalInvocationID", Invocation::Compute(id)) => id.into(),
            ("gl_LocalInvocationID", Invocation::Compute(id)) => by_axis(id, |id, size| id % size),
            ("gl_WorkGroupID", Invocation::Compute(id)) => by_axis(id, |id, size| id / size),
            ("gl_WorkGroupSize", Invocation::Compute(_)) => size.into(),
            ("gl_LocalInvocationIndex", Invocation::Compute([x, y, z])) => {
                vec![(z % size[2] * size[1] + y % size[1]) * size[0] + x % size[0]]
            }
            ("$id" | "gl_VertexIndex", Invocation::Vertex(index)) => vec![index],
            ("$id", Invocation::Pixel(pixel)) => pixel.into(),
            ("$lane" | "gl_SubgroupInvocationID", _) => vec![self.reader.lane as u32],
            _ => return None,
        };
        let ty = Numeric { scalar: Scalar::U32, shape: Shape::vector(numbers.len() as u8) };
        Some(Value::computed(self.sites.shader, chiaro_eval::Value::new(ty, numbers.into_iter().map(u64::from))))
    }

    /// Whether a name means the same outside the last frame.
    pub fn is_global(&self, name: &str) -> bool {
        self.local(name).is_none() && self.identity(name).or_else(|| self.global(name)).is_some()
    }

    pub fn look_up(&self, name: &str) -> Result<Value<'a>> {
        let result = || self.sites.results.get(name).map(|&id| self.value_of(id, None));
        let found = self.local(name).or_else(|| self.identity(name)).or_else(result);
        if let Some(value) = found.or_else(|| self.global(name.trim_start_matches('%'))) {
            return Ok(value);
        }
        let (variables, frame) = (&self.sites.module().debug.variables, self.frames.last());
        match frame.and_then(|&frame| self.in_scope(frame).find(|&id| *variables[id].declaration.name == *name)) {
            Some(later) => {
                Ok(Value::new(self.sites.shader, Some(variables[later].ty), Data::Absent(Absence::Undeclared)))
            }
            None if self.is_running => fail!("there is no `{name}` here"),
            None => fail!("there is no global `{name}`, and no invocation is running"),
        }
    }
}
