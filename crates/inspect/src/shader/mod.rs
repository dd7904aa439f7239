//! Shaders. The importers of SPIR-V and DXIL each reduce a module to a [`Shader`], and the rest is the same for both.

mod availability;
pub(crate) mod dxil;
mod source_part;
pub(crate) mod spirv;

use rustc_hash::FxHashMap;

use crate::Query;
use crate::frames::{Graph, Memory, Node};
use crate::model::{Body, Call, DEPTH, Function, Inlined, Location, Program, Source, Unit, Variable};

const OPTIMISED_OUT: &str = "<optimised out>";

/// Everything here is named by its index in one of these lists. What an entry names comes before it.
#[derive(Default)]
struct Shader {
    /// With all types and globals, but no functions.
    unit: Unit,
    /// As they are declared.
    functions: Vec<Function>,
    scopes: Vec<Scope>,
    locals: Vec<Local>,
    /// The places at which calls have been inlined.
    inlinings: Vec<Site>,
    routines: Vec<Routine>,
    memory: Vec<Memory>,
}

#[derive(Clone, Copy)]
struct Scope {
    function: usize,
    parent: Option<usize>,
}

struct Local {
    variable: Variable,
    scope: usize,
    /// Gives the order of parameters.
    parameter: Option<u64>,
}

#[derive(Clone, PartialEq)]
struct Site {
    scope: usize,
    inlining: Option<usize>,
    source: Option<Source>,
}

/// The code of a function.
#[derive(Default)]
struct Routine {
    name: String,
    function: Option<usize>,
    local_memory: u64,
    blocks: Vec<Block>,
    calls: Vec<(usize, Option<Source>)>,
}

#[derive(Default)]
struct Block {
    successors: Vec<usize>,
    steps: Vec<Step>,
}

enum Step {
    Instruction(Option<Site>),
    Record(Record),
}

/// Says where a local, or a part of one, is from here on.
struct Record {
    local: usize,
    inlining: Option<usize>,
    /// Such as `.color` and then `.x`.
    part: Vec<String>,
    place: Option<String>,
}

/// A block, and a step in it.
type Point = (usize, usize);

/// A function where it has code: in a routine of its own, or inlined.
#[derive(Default)]
struct Instance<'a> {
    function: usize,
    inlining: Option<usize>,
    caller: Option<usize>,
    callees: Vec<usize>,
    /// Its instructions and those of its callees, each with the scope and line that it is at meanwhile.
    instructions: Vec<(Point, usize, u64)>,
    records: FxHashMap<usize, Vec<(Point, &'a Record)>>,
}

/// The instances of one routine.
#[derive(Default)]
struct Instances<'a> {
    all: Vec<Instance<'a>>,
    numbers: FxHashMap<(usize, Option<usize>), usize>,
}

impl Routine {
    fn size(&self) -> u64 {
        self.blocks.iter().flat_map(|block| &block.steps).filter(|step| matches!(step, Step::Instruction(_))).count()
            as u64
    }
}

impl<'a> Instances<'a> {
    fn of(shader: &'a Shader, routine: &'a Routine) -> Self {
        let mut this = Self::default();
        routine.function.into_iter().for_each(|function| _ = this.find(shader, function, None, 0));
        for (block, steps) in routine.blocks.iter().map(|block| &block.steps).enumerate() {
            for (position, step) in steps.iter().enumerate() {
                match step {
                    Step::Instruction(None) => {}
                    Step::Instruction(Some(site)) => this.add_instruction(shader, (block, position), site),
                    Step::Record(record) => {
                        let function = shader.scopes[shader.locals[record.local].scope].function;
                        let instance = this.find(shader, function, record.inlining, 0);
                        this.all[instance].records.entry(record.local).or_default().push(((block, position), record));
                    }
                }
            }
        }
        this
    }

    fn find(&mut self, shader: &Shader, function: usize, inlining: Option<usize>, depth: usize) -> usize {
        if let Some(&known) = self.numbers.get(&(function, inlining)) {
            return known;
        }
        let call = inlining.map(|inlining| &shader.inlinings[inlining]).filter(|_| depth < DEPTH);
        let caller = call.map(|call| self.find(shader, shader.scopes[call.scope].function, call.inlining, depth + 1));
        let number = self.all.len();
        caller.into_iter().for_each(|caller| self.all[caller].callees.push(number));
        self.all.push(Instance { function, inlining, caller, ..Instance::default() });
        self.numbers.insert((function, inlining), number);
        number
    }

    fn add_instruction(&mut self, shader: &'a Shader, point: Point, mut site: &'a Site) {
        let mut number = self.find(shader, shader.scopes[site.scope].function, site.inlining, 0);
        for _ in 0..DEPTH {
            let instance = &mut self.all[number];
            instance.instructions.push((point, site.scope, site.source.as_ref().map_or(0, |source| source.line)));
            let Some((caller, inlining)) = instance.caller.zip(instance.inlining) else { return };
            (number, site) = (caller, &shader.inlinings[inlining]);
        }
    }
}

/// Makes the model's functions.
struct Builder<'a> {
    shader: &'a Shader,
    /// The locals of each function, with the parameters first and in order.
    locals: Vec<Vec<usize>>,
}

impl Builder<'_> {
    fn variables(&self, function: usize, mut locations: impl FnMut(usize) -> Vec<Location>) -> Body {
        let mut body = Body::default();
        for &number in &self.locals[function] {
            let Local { variable, parameter, .. } = &self.shader.locals[number];
            let list = if parameter.is_some() { &mut body.parameters } else { &mut body.variables };
            list.push(Variable { locations: locations(number), ..variable.clone() });
        }
        body
    }

    fn body(&self, flow: &availability::Flow<'_>, instances: &[Instance<'_>], number: usize, depth: usize) -> Body {
        let instance = &instances[number];
        let lines = availability::lines_of(instance);
        let mut body = self.variables(instance.function, |local| {
            let found = flow.locations(self.shader, instance, &lines, local);
            if found.is_empty() { vec![Location::new(OPTIMISED_OUT.into())] } else { found }
        });
        for &callee in instance.callees.iter().filter(|_| depth < DEPTH) {
            let Instance { function, inlining, ref instructions, .. } = instances[callee];
            body.inlined.push(Inlined {
                name: self.shader.functions[function].name.clone(),
                size: Some(instructions.len() as u64),
                call_source: inlining.and_then(|inlining| self.shader.inlinings[inlining].source.clone()),
                body: self.body(flow, instances, callee, depth + 1),
            });
        }
        body
    }

    fn functions(&self, query: &Query) -> Vec<Function> {
        let Shader { functions: declared, routines, .. } = self.shader;
        let (mut made, mut is_inlined) = (vec![Vec::new(); declared.len()], vec![false; declared.len()]);
        for routine in routines {
            let (Instances { all, .. }, flow) = (Instances::of(self.shader, routine), availability::Flow(routine));
            for (number, instance) in all.iter().enumerate() {
                let mut function = declared[instance.function].clone();
                is_inlined[instance.function] |= instance.caller.is_some();
                // DXC leaves records behind in functions that it has inlined, and gives its wrapper the entry point's description.
                if instance.caller.is_some()
                    || instance.instructions.is_empty()
                    || !query.filter.allows_path(&function.name)
                {
                    continue;
                }
                (function.body, function.size) =
                    (self.body(&flow, &all, number, 0), Some(instance.instructions.len() as u64));
                if number == 0 {
                    let call = |(callee, source): &(usize, Option<Source>)| Call {
                        from: None,
                        to: None,
                        name: Some(routines[*callee].name.clone()),
                        source: source.clone(),
                    };
                    (function.size, function.frame_size) = (Some(routine.size()), Some(routine.local_memory));
                    function.calls = routine.calls.iter().map(call).collect();
                }
                made[instance.function].push(function);
            }
        }
        for (number, function) in declared.iter().enumerate() {
            if made[number].is_empty() && query.filter.allows_path(&function.name) {
                made[number].push(Function {
                    is_inline: is_inlined[number],
                    body: self.variables(number, |_| Vec::new()),
                    ..function.clone()
                });
            }
        }
        made.into_iter().flatten().filter(|function| query.filter.allows_inline(function.is_inline)).collect()
    }
}

impl Shader {
    /// `lack` says how to get debug information, should there be none.
    fn finish(mut self, mut program: Program, query: &Query, lack: &str) -> Program {
        let (mut unit, filter) = (std::mem::take(&mut self.unit), &query.filter);
        let is_selected = filter.allows_unit(&unit.name);
        for routine in &mut self.routines {
            routine.function.into_iter().for_each(|function| routine.name = self.functions[function].name.clone());
        }
        let node = |routine: &Routine| Node {
            name: routine.name.clone(),
            code_size: routine.size(),
            frame_size: routine.local_memory,
            is_selected: is_selected && filter.allows_path(&routine.name) && filter.allows_inline(false),
            callees: routine.calls.iter().map(|call| call.0).collect(),
            ..Node::default()
        };
        program.graph =
            Graph { nodes: self.routines.iter().map(node).collect(), memory: std::mem::take(&mut self.memory) };
        if self.functions.is_empty() && unit.is_empty() {
            program.lack = Some(lack.into());
            return program;
        }
        if query.functions && is_selected {
            let mut locals = vec![Vec::new(); self.functions.len()];
            self.locals
                .iter()
                .enumerate()
                .for_each(|(number, local)| locals[self.scopes[local.scope].function].push(number));
            locals
                .iter_mut()
                .for_each(|own| own.sort_by_key(|&number| self.locals[number].parameter.unwrap_or(u64::MAX)));
            unit.functions = Builder { shader: &self, locals }.functions(query);
        }
        unit.types.retain(|ty| query.types && filter.allows_path(&ty.name));
        unit.variables.retain(|variable| query.variables && filter.allows_path(&variable.name));
        program.units.extend((is_selected && !(filter.picks_entries() && unit.is_empty())).then_some(unit));
        program
    }
}
