//! The entry point, which declares all global variables before its own code.

use chiaro_ir::{Flow, Function, Id};
use chiaro_spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::Binding;
use crate::body::Kind;
use crate::expression::Expression;
use crate::survey::Usage;
use crate::writer::Writer;

#[derive(Default)]
pub(crate) struct Signature {
    pub parameters: Vec<String>,
    /// Statements, without their semicolons.
    pub prologue: Vec<String>,
    /// The parameter that has each attribute.
    pub built_ins: FxHashMap<&'static str, String>,
}

impl<'a> Writer<'a> {
    /// Writes all functions, with the entry point last.
    pub fn functions(&mut self, entry: &str) -> Vec<Binding> {
        let (module, mut flow) = (self.module, Flow::default());
        let order: Vec<_> = self.survey.order.iter().map(|&index| &module.functions[index]).collect();
        let Some((&main, callees)) = order.split_last() else { return Vec::new() };
        callees.iter().for_each(|function| self.function(function, &mut flow));

        self.start_function();
        let mut signature = Signature::default();
        let outputs: Vec<_> =
            self.entry.interface.iter().copied().filter(|&variable| self.is_output(variable)).collect();
        let (result, epilogue) = self.declare_outputs(&outputs, entry, &mut signature);
        self.entry_body(main, &mut flow, epilogue, if result.is_some() { "return out" } else { "return" });
        self.location = chiaro_ir::debug::LocationId::NONE;

        let used: Vec<_> = self.body.globals.iter().copied().collect();
        let of_class = |class| used.iter().copied().filter(|&id| self.class(id) == class).collect::<Vec<_>>();
        let [inputs, shared, private] =
            [StorageClass::Input, StorageClass::Workgroup, StorageClass::Private].map(of_class);
        let bindings = self.bind_resources(&used, &mut signature);
        self.declare_inputs(&inputs, entry, &mut signature);
        self.declare_shared(&shared, &mut signature);
        for variable in private.into_iter().filter(|&variable| variable != self.prepared.sizes).collect::<Vec<_>>() {
            let declaration = format!("{} {}", self.type_name(self.pointee(variable)), self.global_names[&variable]);
            let value = module.id_at(variable, 1).map(|value| self.value(value).text);
            let value = value.or((variable == self.prepared.is_terminated).then(|| "false".into()));
            signature
                .prologue
                .push(value.into_iter().fold(declaration, |declaration, value| format!("{declaration} = {value}")));
        }
        let head = format!("{} {} {entry}", self.qualifier(), result.as_deref().unwrap_or("void"));
        self.print_function(main, head, &signature.parameters, &signature.prologue);
        bindings
    }

    /// A built-in that is never written would still change what the pipeline does, so it is left out.
    fn is_output(&self, variable: Id) -> bool {
        let is_written = self.survey.usage(variable).intersects(Usage::WRITTEN | Usage::READ)
            || self.module.id_at(variable, 1).is_some();
        self.class(variable) == StorageClass::Output && (is_written || !self.notes.has(variable, Decoration::BuiltIn))
    }

    /// If each return would have to repeat the epilogue, the code becomes a function of its own.
    fn entry_body(&mut self, main: &'a Function, flow: &mut Flow, epilogue: Vec<String>, jump: &str) {
        let returns = main.blocks.iter().filter(|block| self.module[block.terminator()].op == Op::Return).count();
        if epilogue.is_empty() || returns <= 1 {
            (self.body.is_entry_point, self.body.epilogue, self.body.early_return) = (true, epilogue, jump.into());
            return self.write_body(main, flow);
        }
        self.function(main, flow);
        self.start_function();
        let globals = self.summaries[&main.id].globals.clone();
        let arguments: Vec<_> = globals.into_iter().flat_map(|global| self.global(global).arguments()).collect();
        self.statement(Expression::call(self.global_names[&main.id].clone(), arguments).text);
        epilogue.into_iter().for_each(|statement| self.statement(statement));
        self.line(Kind::Jump(jump.into()));
    }

    fn qualifier(&self) -> String {
        match (self.entry.model, self.workgroup_size()) {
            (ExecutionModel::Vertex, _) => "vertex".into(),
            (ExecutionModel::Fragment, _) if self.mode(ExecutionMode::EarlyFragmentTests).is_some() => {
                "[[early_fragment_tests]] fragment".into()
            }
            (ExecutionModel::Fragment, _) => "fragment".into(),
            // Metal may otherwise spend so many registers that the threads of one group do not fit.
            (_, Some(size)) if size.iter().all(|(_, id)| id.is_none()) => {
                let threads = size.iter().fold(1, |threads: u32, &(extent, _)| threads.saturating_mul(extent));
                format!("[[max_total_threads_per_threadgroup({threads})]] kernel")
            }
            _ => "kernel".into(),
        }
    }

    /// Blocks in threadgroup memory all start at the same address.
    fn declare_shared(&mut self, variables: &[Id], signature: &mut Signature) {
        let (mut views, mut sizes, mut zeroed) = (Vec::new(), Vec::new(), Vec::new());
        for &variable in variables {
            let (ty, name) = (self.type_name(self.pointee(variable)), self.global_names[&variable].clone());
            if self.is_block(self.pointee(variable)) {
                views.push(format!("threadgroup {ty}& {name} = *(threadgroup {ty}*)chiaro_shared"));
                let size = sizes.len();
                let larger = if size == 0 {
                    format!("sizeof({ty})")
                } else {
                    format!("chiaro_size{} > sizeof({ty}) ? chiaro_size{0} : sizeof({ty})", size - 1)
                };
                sizes.push(format!("constexpr size_t chiaro_size{size} = {larger}"));
            } else {
                signature.prologue.push(format!("threadgroup {ty} {name}"));
            }
            zeroed.extend(self.module.id_at(variable, 1).map(|_| format!("{name} = {ty}{{}}")));
        }
        if let Some(last) = sizes.len().checked_sub(1) {
            let storage = format!("threadgroup uint4 chiaro_shared[(chiaro_size{last} + 15) / 16]");
            signature.prologue.extend(sizes.into_iter().chain([storage]).chain(views));
        }
        if !zeroed.is_empty() {
            let (index, _) = self.built_in_input(BuiltIn::LocalInvocationIndex, None, signature);
            signature.prologue.extend(zeroed.iter().map(|statement| format!("if ({index} == 0u) {statement}")));
            signature.prologue.push("threadgroup_barrier(mem_flags::mem_threadgroup)".into());
        }
    }

    /// Each extent, with the specialisation constant that replaces it.
    pub fn workgroup_size(&self) -> Option<[(u32, Option<u32>); 3]> {
        let is_size = |&id: &Id| {
            self.module[id].op != Op::Variable
                && self.notes.of(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0)
        };
        let constant =
            self.module.globals.iter().copied().find(is_size).filter(|_| self.entry.model == ExecutionModel::GLCompute);
        let (holder, first) = match (constant, self.mode(ExecutionMode::LocalSizeId)) {
            (Some(constant), _) => (constant, 0),
            (None, Some(mode)) => (mode, 2),
            (None, None) => {
                return self
                    .mode(ExecutionMode::LocalSize)
                    .map(|mode| [2, 3, 4].map(|at| (self.literal(mode, at), None)));
            }
        };
        let extents = [0, 1, 2].map(|axis| self.see_through(self.operand(holder, first + axis)));
        let [x, y, z] =
            extents.map(|extent| Some((self.bits(extent)? as u32, self.notes.of(extent, Decoration::SpecId))));
        Some([x?, y?, z?])
    }
}
