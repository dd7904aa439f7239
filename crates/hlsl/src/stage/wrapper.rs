//! The function that Vulkan calls: it reads the inputs, calls the source's entry point, and writes the outputs.

use chiaro_base::Span;
use chiaro_direct3d::Role;
use chiaro_hir::{self as hir, BinaryOp, Flags, Mode, Passing, StatementKind, Storage};
use chiaro_spirv::{BuiltIn, ExecutionMode, Op, Scope, StorageClass};

use super::mode::{MESH_TOPOLOGIES, mode};
use super::port::{Item, Port, PortId, Side};
use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::function::{FunctionId, Parameter};
use crate::object::{Kind, Object};
use crate::place::{Access, Indirect, Value};
use crate::scope::Entity;
use crate::syntax::{self, Modifiers, Name};
use crate::types::{Base, Type};
use crate::{Checked, Code, Stage};

/// Each with the number of its vertices.
const PRIMITIVES: [(Modifiers, ExecutionMode, u32); 5] = [
    (Modifiers::POINT, ExecutionMode::InputPoints, 1),
    (Modifiers::LINE, ExecutionMode::InputLines, 2),
    (Modifiers::TRIANGLE, ExecutionMode::Triangles, 3),
    (Modifiers::LINE_ADJACENCY, ExecutionMode::InputLinesAdjacency, 4),
    (Modifiers::TRIANGLE_ADJACENCY, ExecutionMode::InputTrianglesAdjacency, 6),
];

const MESH_OUTPUTS: Modifiers = Modifiers::VERTICES.union(Modifiers::PRIMITIVES).union(Modifiers::INDICES);

/// Where the value of a parameter comes from.
#[derive(Clone, Copy)]
enum Origin {
    Nothing,
    Port(PortId),
    Vertices(PortId),
    Stream(u32),
}

/// The call of an entry point or a patch constant function, with its ports.
struct Plan {
    function: FunctionId,
    parameters: Vec<Planned>,
    result: Option<PortId>,
}

#[derive(Clone, Copy)]
struct Planned {
    name: Name,
    ty: Type,
    origin: Origin,
    output: Option<PortId>,
}

fn item<'a>(written: &'a syntax::Parameter, parameter: &Parameter) -> Item<'a> {
    let declarator = &written.declarator;
    Item {
        name: declarator.name(),
        ty: parameter.ty,
        modifiers: parameter.modifiers,
        semantic: declarator.annotations.semantic,
        attributes: &written.attributes,
    }
}

/// Whether the parameter of an entry point is a name for globals, rather than a copy of them.
fn is_bound(stage: Stage, parameter: &Parameter) -> bool {
    stage.traces_rays() || stage == Stage::Mesh && parameter.modifiers.intersects(MESH_OUTPUTS | Modifiers::PAYLOAD)
}

impl<'a> Checker<'a> {
    /// What a parameter stands for if it is shared with other invocations, or must outlive a sudden end.
    pub fn bound_parameter(
        &mut self,
        function: FunctionId,
        written: &'a syntax::Parameter,
        parameter: &Parameter,
    ) -> Checked<Option<Value>> {
        let Some(stage) = self.stage_of(function)?.filter(|&stage| is_bound(stage, parameter)) else { return Ok(None) };
        let item = item(written, parameter);
        self.span = item.name.span;
        self.stages.entry_span = self.functions[function].syntax.declarator.name().span;
        let (class, access) = match (stage, parameter.modifiers.contains(Modifiers::OUT)) {
            (Stage::Mesh, true) if !parameter.modifiers.intersects(Modifiers::IN | Modifiers::PAYLOAD) => {
                self.stages.interface = self.stages.interfaces.remove(&function).unwrap_or_default();
                let outputs = self.mesh_outputs(function, item);
                self.stages.interfaces.insert(function, std::mem::take(&mut self.stages.interface));
                return outputs.map(Some);
            }
            _ if !matches!(item.ty, Type::Record(_)) && !item.modifiers.intersects(MESH_OUTPUTS) => {
                return self.fail(Code::Stage, "this parameter must be a struct");
            }
            (Stage::Mesh, false) if !item.modifiers.intersects(MESH_OUTPUTS) => {
                if self.options.has_older_meshes() {
                    let payload = self.older_payload(item.ty);
                    return Ok(Some(Value { access: Access::Const, ..self.local_copy(item.name, payload) }));
                }
                (StorageClass::TaskPayloadWorkgroupEXT, Access::Uniform)
            }
            (Stage::Callable, true) => (StorageClass::IncomingCallableDataKHR, Access::Writable),
            (Stage::AnyHit | Stage::ClosestHit | Stage::Miss, true) => {
                (StorageClass::IncomingRayPayloadKHR, Access::Writable)
            }
            (Stage::AnyHit | Stage::ClosestHit, false) => (StorageClass::HitAttributeKHR, Access::Uniform),
            _ => {
                return self.fail(
                    Code::Stage,
                    format!("a {} shader cannot have a parameter with these modifiers", stage.name()),
                );
            }
        };
        let lowered = self.lowered(item.ty);
        let id =
            self.new_variable(item.name.symbol, item.name.span, lowered, Storage::Global(class), Default::default());
        let global = self.variable(id, item.ty, access);
        if self.options.is_for_direct3d && stage.traces_rays() {
            self.give_role(
                id,
                Role::Parameter {
                    entry: self.stages.entry_span,
                    position: (class == StorageClass::HitAttributeKHR).into(),
                },
            );
        }
        if class != StorageClass::HitAttributeKHR {
            // Like a function's parameter, it is declared even if it is not used.
            let mention = self.evaluation(global.expression);
            self.body.statements.push(mention);
            return Ok(Some(global));
        }
        // The shader may change its own copy of the attributes.
        Ok(Some(self.local_copy(item.name, global)))
    }

    fn local_copy(&mut self, name: Name, value: Value) -> Value {
        let lowered = self.lowered(value.ty);
        let variable = self.new_variable(name.symbol, name.span, lowered, Storage::Local, Default::default());
        let statement =
            self.new_statement(StatementKind::Declare { variable, initializer: Some(value.expression) }, name.span);
        self.body.statements.push(statement);
        self.variable(variable, value.ty, Access::Writable)
    }

    fn mesh_outputs(&mut self, function: FunctionId, item: Item<'a>) -> Checked<Value> {
        let Some(array) = self.as_array(item.ty) else {
            return self.fail(Code::Stage, "an output of a mesh shader must be an array");
        };
        let flags = if item.modifiers.contains(Modifiers::PRIMITIVES) { Flags::PER_PRIMITIVE } else { Flags::empty() };
        let side = Side { is_output: true, count: array.length, flags, stream: None };
        let port = if item.modifiers.contains(Modifiers::INDICES) {
            let (_, corners) = self.required_choice(
                &self.functions[function].syntax.attributes,
                Stage::Mesh,
                "outputtopology",
                &MESH_TOPOLOGIES,
            )?;
            let ty = Type::vector(Base::Uint, corners);
            if array.element != ty {
                return self.fail_at(
                    Code::Stage,
                    item.name.span,
                    format!("with this topology, the indices must be `{}`", self.spell(ty)),
                );
            }
            let built_ins = [
                BuiltIn::PrimitivePointIndicesEXT,
                BuiltIn::PrimitiveLineIndicesEXT,
                BuiltIn::PrimitiveTriangleIndicesEXT,
            ];
            if self.options.has_older_meshes() {
                self.older_indices(array.length.unwrap_or(1), corners)
            } else {
                let id = self.built_in_variable(built_ins[usize::from(corners) - 1], ty, side, item.name.span);
                self.stages.ports.push(Port::Variable { id, ty })
            }
        } else {
            self.port(Stage::Mesh, Item { ty: array.element, ..item }, side, None)?
        };
        self.join_distances();
        let nothing = self.value(hir::ExpressionKind::Error, item.ty);
        Ok(self.indirect(nothing, Indirect::Output(port, None)))
    }

    /// The type that stands for `argument`, if that is a whole array of a mesh shader's outputs.
    pub fn as_mesh_outputs(&mut self, argument: Value, declared: Type) -> Option<Type> {
        let Some(Indirect::Output(port, None)) = self.as_indirect(argument).filter(|_| argument.ty == declared) else {
            return None;
        };
        Some(self.object_type(Object::new(Kind::Outputs(port), declared)))
    }

    /// The outputs that the type `ty` stands for, if it stands for any.
    pub fn mesh_outputs_of(&mut self, ty: Type, declared: Type) -> Option<Value> {
        let Kind::Outputs(port) = self.as_object(ty)?.kind else { return None };
        let nothing = self.value(hir::ExpressionKind::Error, declared);
        Some(self.indirect(nothing, Indirect::Output(port, None)))
    }

    fn mesh_modes(&mut self, function: FunctionId, modes: &mut Vec<Mode>) -> Checked {
        let (signature, syntax) = (self.signature_of(function), self.functions[function].syntax);
        let mut lengths = [None; 4];
        for (written, parameter) in syntax.parameters.iter().zip(&signature.parameters) {
            let kinds = [Modifiers::VERTICES, Modifiers::INDICES, Modifiers::PRIMITIVES, Modifiers::PAYLOAD];
            let length = self.as_array(parameter.ty).and_then(|array| array.length).unwrap_or(0);
            if let Some(kind) = kinds.iter().position(|&kind| parameter.modifiers.contains(kind))
                && lengths[kind].replace(length).is_some()
            {
                return self.fail_at(
                    Code::Stage,
                    written.declarator.name().span,
                    "a mesh shader can have only one parameter of this kind",
                );
            }
        }
        match lengths {
            [Some(vertices), Some(indices), primitives, _]
                if primitives.is_none_or(|primitives| primitives == indices) =>
            {
                modes.extend([
                    mode(ExecutionMode::OutputVertices, &[vertices]),
                    mode(ExecutionMode::OutputPrimitivesEXT, &[indices]),
                ]);
                Ok(())
            }
            _ => self.fail_at(
                Code::Stage,
                self.stages.entry_span,
                "a mesh shader needs `vertices` and `indices`, and as many `primitives` as `indices`",
            ),
        }
    }

    /// Makes the ports of `function`. `control_points` are what a hull shader has written, for its patch constant function.
    fn plan(
        &mut self,
        stage: Stage,
        function: FunctionId,
        result_side: Side,
        control_points: Option<(PortId, Type)>,
        modes: &mut Vec<Mode>,
    ) -> Checked<Plan> {
        let (signature, syntax) = (self.signature_of(function), self.functions[function].syntax);
        let pairs =
            || syntax.parameters.iter().zip(&signature.parameters).filter(|(_, parameter)| !is_bound(stage, parameter));
        let mut parameters = Vec::new();
        for (written, parameter) in pairs() {
            let origin = self.origin(stage, item(written, parameter), parameter.passing, control_points, modes)?;
            parameters.push(Planned { name: written.declarator.name(), ty: parameter.ty, origin, output: None });
        }
        let mut result = None;
        if signature.result != Type::Void {
            let (name, semantic) = (syntax.declarator.name(), syntax.declarator.annotations.semantic);
            if stage.has_workgroups() || stage.traces_rays() || stage == Stage::Geometry {
                return self.fail_at(Code::Stage, name.span, format!("a {} shader must return `void`", stage.name()));
            }
            let item = Item {
                name,
                ty: signature.result,
                modifiers: syntax.result.modifiers,
                semantic,
                attributes: &syntax.attributes,
            };
            result = Some(self.port(stage, item, result_side, None)?);
        }
        for ((written, parameter), planned) in
            pairs().zip(&mut parameters).filter(|((_, parameter), _)| parameter.passing.copies_out())
        {
            planned.output = Some(self.port(stage, item(written, parameter), result_side, None)?);
        }
        self.join_distances();
        Ok(Plan { function, parameters, result })
    }

    fn origin(
        &mut self,
        stage: Stage,
        item: Item<'a>,
        passing: Passing,
        control_points: Option<(PortId, Type)>,
        modes: &mut Vec<Mode>,
    ) -> Checked<Origin> {
        self.span = item.name.span;
        let (object, array) = (self.as_object(item.ty), self.as_array(item.ty));
        if item.modifiers.contains(Modifiers::UNIFORM) {
            self.warn(
                Code::Ignored,
                self.span,
                "`uniform` is ignored on a parameter, which is an input like the others".into(),
            );
        }
        let primitive = PRIMITIVES.iter().find(|row| item.modifiers.contains(row.0));
        let vertices = match (stage, object.map(|object| object.kind), primitive) {
            (Stage::Geometry, Some(Kind::Stream(topology)), _) => {
                let (element, stream) =
                    (object.map_or(item.ty, |object| object.element), self.stages.streams.len() as u32);
                let port = self.port(
                    stage,
                    Item { ty: element, ..item },
                    Side { is_output: true, stream: Some(stream), ..Side::default() },
                    None,
                )?;
                self.stages.streams.push((element, port));
                modes.push(mode(topology, &[]));
                return Ok(Origin::Stream(stream));
            }
            (Stage::Hull, Some(Kind::Patch { is_output: true }), _) => {
                return match control_points.filter(|&(_, ty)| self.as_array(ty) == array) {
                    Some((port, _)) => Ok(Origin::Vertices(port)),
                    None => self.fail(Code::Stage, "only the patch constant function can take an `OutputPatch`, of the hull shader's result and `outputcontrolpoints`"),
                };
            }
            (Stage::Hull, Some(Kind::Patch { is_output: false }), _)
            | (Stage::Domain, Some(Kind::Patch { is_output: true }), _) => array,
            (Stage::Geometry, _, Some(&(_, input, count))) => {
                let other =
                    modes.iter().any(|other| other.mode != input && PRIMITIVES.iter().any(|row| row.1 == other.mode));
                if other || array.is_none_or(|array| array.length != Some(count) && self.leaves(array.element) > 0) {
                    return self.fail(
                        Code::Stage,
                        format!("this must be an array of {count} vertices, of the same primitive as all other inputs"),
                    );
                }
                modes.push(mode(input, &[]));
                array
            }
            (Stage::Mesh, ..) if passing.copies_out() => {
                return self
                    .fail(Code::Stage, "an output of a mesh shader must be `vertices`, `primitives` or `indices`");
            }
            _ if passing == Passing::Out => return Ok(Origin::Nothing),
            _ => None,
        };
        match vertices {
            Some(array) => self
                .port(stage, Item { ty: array.element, ..item }, Side { count: array.length, ..Side::default() }, None)
                .map(Origin::Vertices),
            None => {
                let flags = if stage == Stage::Domain { Flags::PATCH } else { Flags::empty() };
                self.port(stage, item, Side { flags, ..Side::default() }, None).map(Origin::Port)
            }
        }
    }

    /// The statements that carry out `plan`. Its outputs go to `vertex`, if they are arrays.
    fn carry_out(&mut self, plan: &Plan, vertex: Option<Value>) -> Checked<hir::StatementId> {
        let (mut statements, mut arguments, mut passed, mut setup) =
            (Vec::new(), Values::new(), Vec::new(), Setup::new());
        for &Planned { name, ty, origin, output } in &plan.parameters {
            let value = match origin {
                Origin::Nothing => None,
                Origin::Port(port) => Some(self.read_port(port, None, ty)?),
                Origin::Vertices(port) => Some(self.read_vertices(port, ty)?),
                Origin::Stream(stream) => Some(Value { ty, ..self.uint(stream) }),
            };
            let (lowered, mut qualifiers) = (self.lowered(ty), hir::Qualifiers::default());
            qualifiers.flags.set(Flags::ASSEMBLED, output.is_none());
            let variable = self.new_variable(name.symbol, name.span, lowered, Storage::Local, qualifiers);
            statements.push(self.new_statement(
                StatementKind::Declare { variable, initializer: value.map(|value| value.expression) },
                self.span,
            ));
            let (argument, passing) = (
                self.variable(variable, ty, Access::Writable),
                if output.is_some() { Passing::InOut } else { Passing::In },
            );
            passed.push(hir::Argument { value: argument.expression, passing, ty: lowered });
            arguments.push(argument);
        }
        let instance = self.main_instance(plan.function);
        let result = self.call_instance(instance, &passed, self.signature_of(plan.function).result);
        match plan.result {
            Some(port) => {
                let result = self.copy(result, &mut setup);
                self.write_port(port, vertex, result, &mut setup)?;
            }
            None => setup.push(result.expression),
        }
        for (&Planned { output, .. }, argument) in plan.parameters.iter().zip(arguments) {
            output.map(|port| self.write_port(port, vertex, argument, &mut setup)).transpose()?;
        }
        statements.extend(setup.into_iter().map(|effect| self.evaluation(effect)));
        Ok(self.new_block(statements, self.span))
    }

    /// The body of the function that Vulkan calls.
    pub(super) fn wrapper(
        &mut self,
        stage: Stage,
        function: FunctionId,
        modes: &mut Vec<Mode>,
    ) -> Checked<hir::StatementId> {
        let (span, attributes) = (self.stages.entry_span, &self.functions[function].syntax.attributes);
        let count = (stage == Stage::Hull)
            .then(|| self.required_number(attributes, stage, "outputcontrolpoints"))
            .transpose()?;
        let plan = self.plan(stage, function, Side { is_output: true, count, ..Side::default() }, None, modes)?;
        self.span = span;
        match stage {
            Stage::Hull => return self.hull_wrapper(&plan, count, modes),
            Stage::Mesh => self.mesh_modes(function, modes)?,
            Stage::Geometry => {
                if self.stages.streams.is_empty()
                    || !PRIMITIVES.iter().any(|row| modes.iter().any(|mode| mode.mode == row.1))
                {
                    return self.fail(Code::Stage, "a geometry shader needs an input primitive and an output stream");
                }
                self.define_emitters()?;
            }
            _ => {}
        }
        self.carry_out(&plan, None)
    }

    /// Each invocation writes its control point. Once all have, the first runs the patch constant function.
    fn hull_wrapper(&mut self, plan: &Plan, count: Option<u32>, modes: &mut Vec<Mode>) -> Checked<hir::StatementId> {
        let (span, function) = (self.span, &self.functions[plan.function]);
        let (scope, name) = (function.scope, self.attribute_text(&function.syntax.attributes, "patchconstantfunc")?);
        let name = self.required(name, Stage::Hull, "patchconstantfunc")?;
        let symbol = self.symbol(&name);
        let candidates = if let Some(Entity::Functions(all)) = self.within(scope, |this| this.find(symbol)) {
            &self.overloads[all][..]
        } else {
            &[]
        };
        let is_defined =
            |&id: &FunctionId| self.functions[id].signature.is_some() && self.functions[id].syntax.body.is_some();
        let Some(constants) = candidates.iter().copied().rfind(is_defined) else {
            return self.fail(Code::Stage, format!("the patch constant function `{name}` is not defined"));
        };
        let points = Type::Array(self.array_of(self.signature_of(plan.function).result, count));
        let patch_of = |function| {
            let is_patch =
                |ty: &Type| self.as_object(*ty).is_some_and(|object| object.kind == Kind::Patch { is_output: false });
            self.signature_of(function)
                .parameters
                .iter()
                .map(|parameter| parameter.ty)
                .find(is_patch)
                .and_then(|ty| self.as_array(ty)?.length)
        };
        if patch_of(constants).zip(patch_of(plan.function)).is_some_and(|(first, second)| first != second) {
            let span = self.functions[constants].syntax.declarator.name().span;
            return self.fail_at(Code::Stage, span, "this `InputPatch` must have as many points as the hull shader's");
        }
        let side = Side { is_output: true, flags: Flags::PATCH, ..Side::default() };
        let constants = self.plan(Stage::Hull, constants, side, plan.result.zip(Some(points)), modes)?;
        self.span = span;
        if self.options.is_for_direct3d {
            let name = self.functions[constants.function].syntax.declarator.name();
            self.add_patch_entry(name, |this| this.carry_out(&constants, None))?;
            // Direct3D knows which control point a result is for.
            let any = self.uint(0);
            return self.carry_out(plan, Some(any));
        }
        let (invocation, zero) = (self.read_built_in(BuiltIn::InvocationId, Type::UINT), self.uint(0));
        let operands = [Scope::Workgroup.0, Scope::Invocation.0, 0].map(|word| self.word(word));
        let (barrier, is_first) = (
            self.core(Op::ControlBarrier, Type::Void, &operands),
            self.arithmetic(BinaryOp::Equal, invocation, zero, Type::BOOL),
        );
        let (own, constants) = (self.carry_out(plan, Some(invocation))?, self.carry_out(&constants, None)?);
        let statements = [own, self.evaluation(barrier.expression), self.guarded(is_first, constants)];
        Ok(self.new_block(statements, span))
    }

    /// A stream's value is its number. Its ports are made only after the functions that use it, so its methods are calls.
    pub fn stream_method(
        &mut self,
        stream: Value,
        object: Object,
        name: &str,
        arguments: &[Value],
    ) -> Checked<Option<Value>> {
        let vertex = match (name, arguments) {
            ("Append", &[vertex]) => Some(self.convert(vertex, object.element)?),
            ("RestartStrip", []) => None,
            _ => return Ok(None),
        };
        self.restrict("a stream", super::Need::Stages(&[Stage::Geometry]));
        let ty = vertex.map(|vertex| vertex.ty);
        let emitter =
            self.stages.emitters.iter().find(|known| known.0 == ty).map(|known| known.1).unwrap_or_else(|| {
                let name = self.symbol(name);
                let emitter = self.new_function(name, self.span);
                self.stages.emitters.push((ty, emitter));
                emitter
            });
        let pass = |value: Value| hir::Argument {
            value: value.expression,
            passing: Passing::In,
            ty: self.module[value.expression].ty,
        };
        let passed: Vec<_> = [stream].into_iter().chain(vertex).map(pass).collect();
        Ok(Some(self.call_instance(emitter, &passed, Type::Void)))
    }

    fn define_emitters(&mut self) -> Checked {
        let (streams, outer) = (std::mem::take(&mut self.stages.streams), self.span);
        for (ty, emitter) in self.stages.emitters.clone() {
            if self.module[emitter].body.is_some() {
                return self.unsupported("several geometry shaders in one library");
            }
            self.span = self.module[emitter].span;
            let mut parameter = |name: &str, ty| {
                let (name, lowered) = (self.symbol(name), self.lowered(ty));
                let id =
                    self.new_variable(name, self.span, lowered, Storage::Parameter(Passing::In), Default::default());
                self.module.functions[emitter].parameters.push(id);
                self.variable(id, ty, Access::Const)
            };
            let (chosen, vertex, mut statements) =
                (parameter("stream", Type::UINT), ty.map(|ty| parameter("vertex", ty)), Vec::new());
            for (number, &(_, port)) in (0..).zip(&streams).filter(|(_, stream)| ty.is_none_or(|ty| ty == stream.0)) {
                let (mut setup, number) = (Setup::new(), self.uint(number));
                vertex.map(|vertex| self.write_port(port, None, vertex, &mut setup)).transpose()?;
                let ops = if ty.is_some() {
                    [Op::EmitVertex, Op::EmitStreamVertex]
                } else {
                    [Op::EndPrimitive, Op::EndStreamPrimitive]
                };
                let is_one_of_many = usize::from(streams.len() > 1);
                let emit = self.core(ops[is_one_of_many], Type::Void, &[number.into()][..is_one_of_many]);
                let (emit, is_chosen) =
                    (self.after(&setup, emit), self.arithmetic(BinaryOp::Equal, chosen, number, Type::BOOL));
                let statement = self.evaluation(emit.expression);
                statements.push(if streams.len() > 1 { self.guarded(is_chosen, statement) } else { statement });
            }
            self.module.functions[emitter].body = Some(self.new_block(statements, Span::NONE));
        }
        self.span = outer;
        Ok(())
    }
}
