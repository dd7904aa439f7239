//! Scopes, variables and locations, as PIX and RenderDoc read them (SourceLevelDebuggingHLSL.rst).

use std::rc::Rc;

use chiaro_base::IdMap;
use chiaro_dxil::dwarf::{BIT_PIECE, LANGUAGES};
use chiaro_dxil::metadata::{EXPRESSION, LOCATION};
use chiaro_dxil::{Attribute, Attributes, GlobalId, Metadata, Operation, Type, Value};

use chiaro_ir::debug::{self, FileId, Home, InliningId, LocationId, Position, Scope, ScopeId, VariableId};
use rustc_hash::FxHashMap;

use super::debug_type::{Described, tag};
use super::function::Draft;
use super::llvm::{Node, to};
use super::{PRODUCER, Writer};
use crate::Debugging;
use crate::code::{self, CallId, StepId, Ty};
use crate::program::Function;

const PROTOTYPED: u64 = 1 << 8;

#[derive(Default)]
pub struct Describer {
    pub types: IdMap<debug::TypeId, Option<Rc<Described>>>,
    pub depth: usize,
    /// By scope: its node, and the function that it is or lies in.
    scopes: Vec<(Node, ScopeId)>,
    variables: IdMap<VariableId, Node>,
    inlinings: FxHashMap<(Option<CallId>, InliningId), Node>,
    /// The call that is being written, and the place of each.
    call: Option<CallId>,
    calls: IdMap<CallId, Node>,
    subprograms: Vec<Node>,
    /// The scope of each function that only calls the source's entry point, and the scope of that.
    wrappers: FxHashMap<ScopeId, ScopeId>,
    /// The subprogram of the function being written, and its scope.
    current: (Node, Option<ScopeId>),
    /// Outside calls.
    locations: IdMap<LocationId, Node>,
    intrinsics: [Option<Value>; 2],
}

/// The `shade` of `Light<A::B>::shade<C::D>`.
fn unqualified(name: &str) -> &str {
    let is_outside = |at: &usize| name[..*at].matches('<').count() == name[..*at].matches('>').count();
    name.rmatch_indices("::").map(|(at, _)| at).find(is_outside).map_or(name, |at| &name[at + 2..])
}

impl Writer<'_> {
    fn file(&mut self, name: &str) -> Node {
        let (name, folder) = (self.llvm.text(name), self.llvm.text(""));
        let kind = chiaro_dxil::metadata::KINDS.iter().find(|kind| kind.name == "DIFile")?;
        self.llvm.unique(kind, vec![to(name), to(folder)])
    }

    fn file_of(&mut self, file: FileId) -> Node {
        self.file(&self.program.facts.ir.debug.files[file].name)
    }

    /// The fields for a file and a line.
    pub fn place(&mut self, position: Option<Position>) -> [(&'static str, u64); 2] {
        [("file", to(position.and_then(|at| self.file_of(at.file)))), ("line", position.map_or(0, |at| at.line.into()))]
    }

    fn subprogram(&mut self, name: &str, place: [(&str, u64); 2], ty: Node) -> Node {
        let (own_name, is_optimized) = (unqualified(name), self.program.options.is_optimized.into());
        let fields = [
            ("name", self.llvm.label(own_name)),
            ("linkageName", if own_name == name { 0 } else { self.llvm.label(name) }),
            ("scope", place[0].1),
            ("type", to(ty)),
            ("isDefinition", 1),
            ("flags", PROTOTYPED),
            ("isOptimized", is_optimized),
        ];
        let node = self.llvm.debug("DISubprogram", &[&fields[..], &place].concat());
        self.debug.subprograms.push(node);
        node
    }

    /// Describes all scopes and their variables. An entry point's wrapper passes for the function that it calls.
    fn describe_scopes(&mut self) {
        let (program, info) = (self.program, &self.program.facts.ir.debug);
        let identity = |id: ScopeId| match &info.scopes[id] {
            Scope::Function { declaration, .. } => {
                Some((declaration.position?.file, declaration.position?.line, declaration.position?.column))
            }
            Scope::Block { .. } => None,
        };
        let wrappers: Vec<_> =
            program.shaders.iter().flat_map(|shader| &shader.functions).filter_map(|function| function.scope).collect();
        for &wrapper in &wrappers {
            let wrapped = info
                .scopes
                .ids()
                .find(|&id| !wrappers.contains(&id) && identity(id).is_some() && identity(id) == identity(wrapper));
            self.debug.wrappers.extend(wrapped.map(|wrapped| (wrapper, wrapped)));
        }
        for (id, scope) in info.scopes.iter() {
            let described = match *scope {
                Scope::Function { .. } if self.debug.wrappers.contains_key(&id) => (None, id),
                Scope::Function { ref declaration, ty, body_line } => {
                    let (place, ty) = (self.place(declaration.position), self.describe_type(ty).node);
                    let node = self.subprogram(&declaration.name, place, ty);
                    self.llvm.set(node, &[("scopeLine", body_line.into())]);
                    (node, id)
                }
                Scope::Block { position, parent } => {
                    let ((outer, function), place) = (self.debug.scopes[parent.index()], self.place(position));
                    let fields = [
                        ("scope", to(outer)),
                        place[0],
                        place[1],
                        ("column", position.map_or(0, |at| at.column.min(0xffff).into())),
                    ];
                    (outer.and_then(|_| self.llvm.debug("DILexicalBlock", &fields)), function)
                }
            };
            self.debug.scopes.push(described);
        }
        let mut locals = FxHashMap::<ScopeId, Vec<Node>>::default();
        for (id, variable) in info.variables.iter() {
            if let Home::Local { scope, parameter } = variable.home
                && let (node @ Some(_), function) = self.debug.scopes[scope.index()]
            {
                let kind = tag(if parameter.is_some() { "arg_variable" } else { "auto_variable" });
                let fields = [kind, ("arg", parameter.unwrap_or(0).into()), ("scope", to(node))];
                self.debug.variables[id] = self.variable("DILocalVariable", variable, &fields);
                locals.entry(function).or_default().push(self.debug.variables[id]);
            }
        }
        for (function, list) in info.scopes.ids().filter_map(|id| Some((id, locals.remove(&id)?))) {
            let list = self.llvm.tuple(&list);
            self.llvm.set(self.debug.scopes[function.index()].0, &[("variables", to(list))]);
        }
    }

    fn variable(&mut self, kind: &str, variable: &debug::Variable, fields: &[(&str, u64)]) -> Node {
        let (name, ty) = (self.llvm.label(&variable.declaration.name), self.describe_type(variable.ty).node);
        let place = self.place(variable.declaration.position);
        self.llvm.debug(kind, &[&[("name", name), ("type", to(ty))], &place[..], fields].concat())
    }

    pub fn describe_function(&mut self, function: &Function, id: GlobalId) {
        if self.debug.scopes.is_empty() {
            self.describe_scopes();
        }
        let scope = function.scope.map(|scope| self.debug.wrappers.get(&scope).copied().unwrap_or(scope));
        let node = scope.and_then(|scope| self.debug.scopes[scope.index()].0).or_else(|| {
            let (file, ty) = (
                self.program.facts.ir.debug.files.ids().next().and_then(|file| self.file_of(file)),
                self.function_type(&[None]),
            );
            self.subprogram(&function.name, [("file", to(file)), ("line", 0)], ty)
        });
        let value = self.llvm.value(Value::Global(id));
        self.llvm.set(node, &[("function", to(value))]);
        self.debug.current = (node, scope);
        self.debug.locations.clear();
        self.debug.inlinings.clear();
        for (call, &(source, outer)) in function.code.calls.iter() {
            let ir = self.program.facts.ir;
            let location = ir.debug.locations[ir[source].location];
            self.debug.call = outer;
            let line = location.range.map_or(0, |range| range.start.line);
            self.debug.calls[call] = self.call_site(line, location.scope, location.inlined_at);
        }
        self.debug.call = None;
    }

    /// The node of a scope, and the call that its code stands for.
    fn context(&mut self, scope: Option<ScopeId>, inlined_at: Option<InliningId>) -> (Node, Node) {
        let (own, own_scope) = self.debug.current;
        match scope.map(|scope| self.debug.scopes[scope.index()]) {
            Some((node @ Some(_), function)) if Some(function) == own_scope => (node, None),
            Some((node @ Some(_), _)) if let Some(inlining) = inlined_at => (node, self.inlining(inlining)),
            Some((node @ Some(_), _)) if let Some(call) = self.debug.call => (node, self.debug.calls[call]),
            _ => (own, None),
        }
    }

    fn call_site(&mut self, line: u32, scope: Option<ScopeId>, inlined_at: Option<InliningId>) -> Node {
        let (scope, outer) = self.context(scope, inlined_at);
        self.llvm.debug("DILocation", &[("line", line.into()), ("scope", to(scope)), ("inlinedAt", to(outer))])
    }

    fn inlining(&mut self, id: InliningId) -> Node {
        let (inlinings, call) = (&self.program.facts.ir.debug.inlinings, self.debug.call);
        let chain: Vec<_> = std::iter::successors(Some(id), |&id| inlinings[id].outer)
            .take_while(|&id| !self.debug.inlinings.contains_key(&(call, id)))
            .collect();
        for id in chain.into_iter().rev() {
            let site = self.call_site(inlinings[id].line, Some(inlinings[id].scope), inlinings[id].outer);
            self.debug.inlinings.insert((call, id), site);
        }
        self.debug.inlinings[&(call, id)]
    }

    pub fn location(&mut self, step: &code::Step) -> Node {
        let ir = self.program.facts.ir;
        let (id, location) = (ir[step.source].location, ir.debug.locations[ir[step.source].location]);
        if step.call.is_none() && self.debug.locations[id].is_some() {
            return self.debug.locations[id];
        }
        self.debug.call = step.call;
        let (start, (mut scope, inlined_at)) =
            (location.range?.start, self.context(location.scope, location.inlined_at));
        let file = self.file_of(start.file);
        if self.llvm.module.view(scope).follow("file").id != file {
            scope = self.llvm.debug("DILexicalBlockFile", &[("scope", to(scope)), ("file", to(file))]);
        }
        let fields = vec![start.line.into(), start.column.min(0xffff).into(), to(scope), to(inlined_at)];
        let node = self.llvm.unique(LOCATION, fields);
        self.debug.locations[id] = node.filter(|_| step.call.is_none());
        node
    }

    /// A payload is a global in the IR, and a parameter in the source.
    pub fn describe_payloads(&mut self, draft: &mut Draft<'_>) {
        let (program, scope) = (self.program, self.debug.current.0);
        for variable in program.facts.ir.debug.variables.values() {
            let Some((root, position)) = self.payload(variable).filter(|&(root, _)| draft.roots[root].is_some()) else {
                continue;
            };
            let fields = [tag("arg_variable"), ("arg", u64::from(position) + 1), ("scope", to(scope))];
            let (node, whole) =
                (self.variable("DILocalVariable", variable, &fields), self.llvm.unique(EXPRESSION, Vec::new()));
            let line = variable.declaration.position.map_or(0, |at| at.line);
            draft.location = self.llvm.unique(LOCATION, vec![line.into(), 0, to(scope), to(None)]);
            self.call_intrinsic(draft, code::Value::Root(root), node, whole);
        }
    }

    /// With its place among the parameters of the LLVM function.
    fn payload(&self, variable: &debug::Variable) -> Option<(code::RootId, u8)> {
        let Home::Global(Some(storage)) = variable.home else { return None };
        match self.program.roots.iter().find(|(_, root)| root.variable == storage)? {
            (id, &code::Root { home: code::Home::Parameter(position), .. }) => Some((id, position)),
            (id, root) => (root.home == code::Home::MeshPayload).then_some((id, 0)),
        }
    }

    /// Says where each scalar, or each array, of a variable is from here on.
    pub fn describe_value(&mut self, draft: &mut Draft<'_>, step: StepId) {
        let (ir, code) = (self.program.facts.ir, draft.code);
        let Some(record) = ir.record(code.steps[step].source) else { return };
        let (variable, node) = (&ir.debug.variables[record.variable], self.debug.variables[record.variable]);
        let (Home::Local { scope, .. }, Some(_)) = (variable.home, node) else { return };
        self.debug.call = code.steps[step].call;
        let whole = self.describe_type(variable.ty);
        let descend = |(offset, ty): (u64, &Rc<Described>), &index: &u32| -> Option<(u64, Rc<Described>)> {
            ty.part(index).map(|(own, part)| (offset + own, part.clone()))
        };
        let part = ir.debug.paths[record.path]
            .iter()
            .try_fold((0, whole.clone()), |(offset, ty), index| descend((offset, &ty), index));
        let ((own, inlined_at), line) =
            (self.context(Some(scope), record.inlined_at), variable.declaration.position.map_or(0, |at| at.line));
        let Some((offset, ty)) = part.filter(|(_, ty)| ty.size > 0 && own == self.debug.scopes[scope.index()].0) else {
            return;
        };
        draft.location = self.llvm.unique(LOCATION, vec![line.into(), 0, to(own), to(inlined_at)]);
        let (operands, mut pieces) = (code.operands(step), Vec::new());
        ty.pieces(offset, matches!(operands, [code::Value::Root(_), ..]), operands.len(), &mut pieces);
        let is_payload =
            matches!(*operands, [code::Value::Root(root)] if self.program.roots[root].contents.scalar().is_none());
        let pairs: Vec<_> = match *operands {
            _ if pieces.len() == operands.len() && !operands.is_empty() => {
                operands.iter().copied().zip(pieces).collect()
            }
            [root] if is_payload => vec![(root, (offset, ty.size))],
            _ => vec![(code::UNUSED, (offset, ty.size))],
        };
        for (value, (offset, size)) in pairs {
            let expression = self
                .llvm
                .unique(EXPRESSION, if size == whole.size { Vec::new() } else { vec![BIT_PIECE, offset, size] });
            self.call_intrinsic(draft, value, node, expression);
        }
    }

    fn call_intrinsic(&mut self, draft: &mut Draft<'_>, value: code::Value, variable: Node, expression: Node) {
        let value = match value {
            code::Value::Root(root) if !matches!(draft.roots[root], Some(Value::Local(_))) => code::UNUSED,
            code::Value::Result(ty, step) if draft.code.is_dead[step] => code::Value::Undefined(ty),
            _ => value,
        };
        let (is_memory, value) = (matches!(value, code::Value::Root(_)), self.operand(draft, value));
        let value = if let Value::Local(_) = value {
            Some(self.llvm.module.metadata.push(Metadata::Value(value)))
        } else {
            self.llvm.value(value)
        };
        let mut arguments: Vec<_> = [value, variable, expression].into_iter().flatten().map(Value::Metadata).collect();
        let mut types = vec![self.llvm.intern(Type::Metadata); 3];
        if !is_memory {
            arguments.insert(1, self.llvm.number(Ty::I64, Some(0)));
            types.insert(1, self.llvm.scalar(Ty::I64));
        }
        let function = *self.debug.intrinsics[usize::from(is_memory)].get_or_insert_with(|| {
            let (void, attributes) = (
                self.llvm.scalar(Ty::Void),
                ["nounwind", "readnone"].into_iter().filter_map(Attribute::named).collect(),
            );
            Value::Global(self.llvm.add_function(
                if is_memory { "llvm.dbg.declare" } else { "llvm.dbg.value" },
                void,
                types,
                attributes,
            ))
        });
        arguments.insert(0, function);
        self.add(
            draft,
            Operation::Call { tail: false, convention: 0, attributes: Attributes::default() },
            arguments,
            None,
        );
    }

    /// Comes after the functions.
    pub fn describe_unit(&mut self, debugging: &Debugging) {
        let (program, info) = (self.program, &self.program.facts.ir.debug);
        let main = debugging.sources.first().map_or("", |source| source.name());
        let (file, producer, language) =
            (self.file(main), self.llvm.label(PRODUCER), LANGUAGES.number("DW_LANG_C_plus_plus").unwrap_or(0));
        let fields = [
            ("language", language),
            ("file", to(file)),
            ("producer", producer),
            ("isOptimized", program.options.is_optimized.into()),
            ("emissionKind", 1),
        ];
        let unit = self.llvm.debug("DICompileUnit", &fields);
        for (name, file, line) in &debugging.functions {
            let is_described = |scope: &Scope| matches!(scope, Scope::Function { declaration, .. } if unqualified(&declaration.name) == name);
            if !info.scopes.values().iter().any(is_described) {
                let (file, ty) = (self.file(file), self.function_type(&[]));
                self.subprogram(name, [("file", to(file)), ("line", (*line).into())], ty);
            }
        }
        let mut globals = Vec::new();
        for variable in info
            .variables
            .values()
            .iter()
            .filter(|variable| !variable.declaration.name.is_empty() && variable.declaration.position.is_some())
        {
            if let Home::Global(storage) = variable.home
                && self.payload(variable).is_none()
            {
                let roots: Vec<_> = program.roots.iter().filter(|(_, root)| Some(root.variable) == storage).collect();
                let value = if let [(only, _)] = roots[..] {
                    self.globals[only].and_then(|global| self.llvm.value(global))
                } else {
                    None
                };
                globals.push(self.variable(
                    "DIGlobalVariable",
                    variable,
                    &[("scope", to(unit)), ("isDefinition", 1), ("variable", to(value))],
                ));
            }
        }
        let lists = [("enums", &[][..]), ("subprograms", &self.debug.subprograms), ("globals", &globals)]
            .map(|(name, list)| (name, to(self.llvm.tuple(list))));
        self.llvm.set(unit, &lists);
        let llvm = &mut self.llvm;
        let flags = [("Dwarf Version", 4u32), ("Debug Info Version", 3)]
            .map(|(name, version)| [llvm.word(2u32), llvm.text(name), llvm.word(version)]);
        let lists = [
            ("llvm.dbg.cu", vec![unit]),
            ("llvm.module.flags", flags.iter().map(|flag| llvm.tuple(flag)).collect()),
            (
                "dx.source.contents",
                debugging.sources.iter().map(|source| llvm.texts(&[source.name(), source.text()])).collect(),
            ),
            ("dx.source.defines", vec![llvm.texts(&debugging.defines)]),
            ("dx.source.mainFileName", vec![llvm.texts(&[main])]),
            ("dx.source.args", vec![llvm.texts(&debugging.arguments)]),
        ];
        lists.iter().for_each(|(name, nodes)| llvm.name(name, nodes));
    }
}
