//! Functions, calls and returns, and the choice of who writes each instruction.

use chiaro_ir::debug::{LocationId, Scope};
use chiaro_ir::{Block, Flow, Function, Id, RECORD, read_string};
use chiaro_spirv::{Op, StorageClass};

use crate::body::{Body, Kind};
use crate::expression::{Expression, list};
use crate::flow::Walk;
use crate::print::MOST_BRACES;
use crate::survey::{is_handle, is_transparent};
use crate::swizzle::SWIZZLED_STORE;
use crate::value::{Effects, NEIGHBOURS, SHARED, THREAD};
use crate::writer::Writer;

/// A signature that is longer has each parameter on a line of its own.
const LONGEST_SIGNATURE: usize = 100;

/// What the callers of a function must know.
#[derive(Clone, Default)]
pub(crate) struct Summary {
    pub globals: Vec<Id>,
    effects: Effects,
    /// It may end the invocation.
    terminates: bool,
}

impl<'a> Writer<'a> {
    /// Makes `id` the place of the lines and failures that follow, if it has a line.
    pub fn locate(&mut self, id: Id) {
        let location = self.module[id].location;
        if self.module.debug.locations[location].range.is_some() {
            self.location = location;
        }
    }

    /// Fills `self.body`, which may already have an epilogue.
    pub fn write_body(&mut self, function: &'a Function, flow: &mut Flow) {
        flow.analyze(self.module, function);
        self.count_uses(function, |label| flow.position(label));
        Walk::run(self, function, flow);
    }

    pub fn start_function(&mut self) {
        (self.body, self.location) = (Body::new(), LocationId::NONE);
        self.names.start_function();
    }

    pub fn function(&mut self, function: &'a Function, flow: &mut Flow) {
        self.start_function();
        let mut parameters: Vec<_> = function.parameters.iter().flat_map(|&id| self.parameter(id)).collect();
        let returns_nothing = self.module[self.type_of(function.id)].op == Op::TypeVoid;
        self.body.early_return = if returns_nothing { "return" } else { "return {}" }.into();
        self.write_body(function, flow);
        let result = self.type_name(self.type_of(function.id));
        let globals: Vec<_> = self.body.globals.iter().copied().collect();
        parameters.extend(globals.iter().flat_map(|global| self.globals[global].parameters()));
        let mut effects = self.body.effects;
        [&mut effects.reads, &mut effects.writes]
            .into_iter()
            .for_each(|memory| *memory &= SHARED | NEIGHBOURS | THREAD);
        self.summaries.insert(function.id, Summary { globals, effects, terminates: self.body.terminates });
        let head = format!("static {result} {}", self.global_names[&function.id]);
        self.print_function(function, head, &parameters, &[]);
    }

    pub fn print_function(&mut self, function: &Function, head: String, parameters: &[String], prologue: &[String]) {
        let declared = function.scope.and_then(|scope| match &self.module.debug.scopes[scope] {
            Scope::Function { declaration, .. } => declaration.position,
            Scope::Block { .. } => None,
        });
        let (place, printer) = (declared.map(|position| (position.file, position.line)), &mut self.printer);
        if head.len() + parameters.iter().map(|text| text.len() + 2).sum::<usize>() <= LONGEST_SIGNATURE {
            printer.line_at(place, &[&list(head, '(', parameters, ')'), " {"]);
        } else {
            printer.line_at(place, &[&head, "("]);
            for (index, parameter) in parameters.iter().enumerate() {
                printer.line_at(None, &["    ", parameter, if index + 1 < parameters.len() { "," } else { "" }]);
            }
            printer.line_at(None, &[") {"]);
        }
        printer.open();
        prologue.iter().for_each(|statement| printer.line_at(place, &[statement, ";"]));
        if self.failure.is_some() {
            return;
        }
        if let Err(location) = printer.statements(&self.body.lines) {
            self.location = location;
            return self.fail(format_args!(
                "loops and switches are nested too deeply for Metal's {MOST_BRACES} levels of brackets"
            ));
        }
        printer.close(&["}"]);
        printer.line_at(None, &[]);
    }

    /// A texture with a sampler takes two.
    fn parameter(&mut self, id: Id) -> Vec<String> {
        let name = match self.notes.name(self.module, id) {
            Some(wanted) => self.names.local(&wanted),
            None => self.names.temporary(),
        };
        self.body.alias(id, name.clone());
        if is_handle(self.module, id) {
            let (ty, sampler) = self.handle_types(id);
            let sampler = sampler.map(|ty| {
                let name = self.names.local(&format!("{name}_sampler"));
                self.body.samplers.insert(id, name.clone());
                format!("{ty} {name}")
            });
            return [format!("{ty} {name}")].into_iter().chain(sampler).collect();
        }
        vec![match self.module.as_pointer(self.type_of(id)) {
            Some((StorageClass::Function | StorageClass::Private, ty)) => {
                format!("thread {}& {name}", self.type_name(ty))
            }
            Some((StorageClass::Workgroup, ty)) => format!("threadgroup {}& {name}", self.type_name(ty)),
            _ => format!("{} {name}", self.type_name(self.type_of(id))),
        }]
    }

    fn call(&mut self, id: Id) {
        let (callee, mut arguments, mut referents) = (self.operand(id, 0), Vec::new(), 0);
        for argument in self.module.uses(id).skip(1) {
            if is_handle(self.module, argument) {
                let (texture, sampler) = self.handle(argument);
                arguments.extend([texture].into_iter().chain(sampler));
            } else if self
                .module
                .as_pointer(self.type_of(argument))
                .is_some_and(|(class, _)| class != StorageClass::PhysicalStorageBuffer)
            {
                let place = self.place(argument);
                referents |= place.memory;
                arguments.push(place.into_reference());
            } else {
                arguments.push(self.value(argument).text);
            }
        }
        let Summary { globals, effects, terminates } = self.summaries.get(&callee).cloned().unwrap_or_default();
        globals.into_iter().for_each(|global| arguments.extend(self.global(global).arguments()));
        let with_referents = |memory| if memory & THREAD == 0 { memory } else { memory | referents };
        self.touch(with_referents(effects.reads), with_referents(effects.writes));
        let call = Expression::call(self.global_names[&callee].clone(), arguments);
        if self.values.uses[id].count == 0 {
            self.statement(call.text);
        } else {
            self.define(id, call);
        }
        if terminates {
            self.spill(id);
            self.body.terminates = true;
            let flag = self.global(self.prepared.is_terminated).name.clone();
            self.jump_if(flag, self.body.early_return.clone());
        }
    }

    /// An instruction that ends a block and goes to no other. The last of a function `is_outermost`.
    pub fn leave(&mut self, id: Id, is_outermost: bool) {
        let value = self.module.id_at(id, 0).map(|value| self.value(value));
        self.flush();
        match self.module[id].op {
            Op::ReturnValue => {
                self.line(Kind::Jump(format!("return {}", value.unwrap_or_default())));
                return;
            }
            Op::Return => self.body.epilogue.clone().into_iter().for_each(|statement| self.statement(statement)),
            Op::Unreachable if !is_outermost => return,
            Op::Unreachable => {}
            // MSL §6.11.1.3: the thread goes on after it has been discarded.
            Op::Kill | Op::TerminateInvocation => {
                self.discard();
                if !self.body.is_entry_point {
                    let flag = self.global(self.prepared.is_terminated).name.clone();
                    self.statement(format!("{flag} = true"));
                    self.body.terminates = true;
                }
            }
            op => self.lacks(format_args!("form for {op:?}")),
        }
        if !is_outermost || self.body.early_return != "return" {
            self.line(Kind::Jump(self.body.early_return.clone()));
        }
    }

    fn discard(&mut self) {
        self.touch(0, SHARED | NEIGHBOURS);
        self.statement("discard_fragment()".into());
    }

    pub fn instruction(&mut self, id: Id, block: &Block) {
        let op = self.module[id].op;
        if op == RECORD || is_transparent(self.module, id) {
            return;
        }
        self.locate(id);
        self.values.effects = Effects::default();
        match op {
            Op::Variable => self.initialize(id),
            Op::Load => self.load_instruction(id),
            Op::Store | Op::CopyMemory => self.store_instruction(id),
            SWIZZLED_STORE => self.swizzled_store(id),
            Op::FunctionCall => self.call(id),
            Op::CompositeInsert | Op::VectorInsertDynamic => self.insert(id),
            Op::DemoteToHelperInvocation => self.discard(),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(id, block),
            Op::ImageWrite => self.write_texel(id),
            // The resources are put in a raster order group instead.
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {}
            Op::Nop | Op::AssumeTrueKHR => {}
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if Some(self.operand(id, 0)) != self.glsl => {
                let set = read_string(self.module.operands(self.operand(id, 0)));
                if !set.starts_with("NonSemantic.") {
                    self.lacks(format_args!("form for the instructions of {set:?}"))
                }
            }
            _ if crate::atomic::is_atomic(op) => self.atomic(id),
            _ => {
                let expression = self.computation(id, op);
                self.define(id, expression);
            }
        }
    }

    /// The value of `id`, as if its opcode were `op`.
    pub fn computation(&mut self, id: Id, op: Op) -> Expression {
        let expression = (self.arithmetic(id, op))
            .or_else(|| self.composite(id, op))
            .or_else(|| self.math(id, op))
            .or_else(|| self.texture(id, op))
            .or_else(|| self.subgroup(id, op));
        expression.unwrap_or_else(|| {
            // A type that Metal lacks says more than the name of an instruction.
            for value in [id].into_iter().chain(self.module.uses(id)).filter(|&value| !is_handle(self.module, value)) {
                self.module[value].ty.into_iter().for_each(|_| _ = self.type_name(self.pointee(value)));
            }
            self.lacks(format_args!("form for {op:?}"))
        })
    }
}
