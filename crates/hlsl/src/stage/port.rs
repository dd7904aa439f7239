//! Ports: the global variables through which a parameter or result enters or leaves a stage.

use chiaro_base::{Span, define_id};
use chiaro_hir::{BinaryOp, Constructor, Flags, Operand, Qualifiers, Slot, Storage, VariableId};
use chiaro_preprocess::TokenKind;
use chiaro_spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use super::semantic::{self, Form, Semantic, SystemValue};
use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::place::{Access, Indirect, Selector, Value};
use crate::syntax::{Attribute, Modifiers, Name};
use crate::types::{Array, Base, Holds, Number, Type};
use crate::{Checked, Code, Stage};

define_id! { pub struct PortId; }

#[derive(Clone)]
pub enum Port {
    /// A variable whose type, for one vertex, is `ty`. That need not be the type that the source declares.
    Variable { id: VariableId, ty: Type },
    /// Elements of a built-in array of `ty`, from `offset` on.
    Elements { id: VariableId, ty: Type, offset: u32 },
    /// The flat array that holds the indices of all primitives.
    Corners { indices: Value, corners: u8 },
    /// A port for each field, or for each element.
    Record(Vec<PortId>),
}

/// A parameter, result or field.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub name: Name,
    pub ty: Type,
    pub modifiers: Modifiers,
    pub semantic: Option<Name>,
    pub attributes: &'a [Attribute],
}

/// Where an item stands in the interface.
#[derive(Clone, Copy, Default)]
pub struct Side {
    pub is_output: bool,
    /// The number of vertices or primitives, if the variables are arrays of them.
    pub count: Option<u32>,
    /// `PATCH` or `PER_PRIMITIVE`.
    pub flags: Flags,
    pub stream: Option<u32>,
}

/// A variable that needs a location.
pub struct Varying {
    pub variable: VariableId,
    pub semantic: Semantic,
    pub is_output: bool,
    pub location: Option<u32>,
    pub size: u32,
}

/// A part of the clip or cull distances, which are not yet laid end to end.
struct Distance {
    port: PortId,
    built_in: BuiltIn,
    side: Side,
    index: u32,
    size: u32,
}

/// The inputs and outputs of one entry point.
#[derive(Default)]
pub struct Interface {
    pub varyings: Vec<Varying>,
    pub modes: Vec<ExecutionMode>,
    /// The `nointerpolation` inputs are arrays of three. A plain read gives the first.
    pub keeps_vertices: bool,
    outputs: Vec<(BuiltIn, VariableId)>,
    distances: Vec<Distance>,
}

/// No signature has more.
const MOST_ELEMENTS: u32 = 128;
/// Generous, since system values take no room.
const MOST_SCALARS: u64 = 1024;

const INTERPOLATION: [(Modifiers, Flags); 4] = [
    (Modifiers::FLAT, Flags::FLAT),
    (Modifiers::NO_PERSPECTIVE, Flags::NO_PERSPECTIVE),
    (Modifiers::CENTROID, Flags::CENTROID),
    (Modifiers::SAMPLE, Flags::SAMPLE),
];

impl<'a> Checker<'a> {
    /// `inherited` is the semantic of an enclosing item, which overrides those inside.
    pub(super) fn port(
        &mut self,
        stage: Stage,
        item: Item<'a>,
        side: Side,
        mut inherited: Option<&mut Semantic>,
    ) -> Checked<PortId> {
        self.span = item.name.span;
        if self.options.is_for_direct3d && self.leaves(item.ty) > MOST_SCALARS {
            return self.fail(Code::Semantic, "this has more scalars than a signature holds");
        }
        if item.modifiers.contains(Modifiers::GROUP_SHARED) {
            return self.fail(Code::Semantic, "an input or output cannot be `groupshared`");
        }
        let mut own = item.semantic.map(|name| Semantic::parse(self.text(name.symbol)));
        if let Type::Record(id) = item.ty {
            let mut inherited = inherited.or(own.as_mut());
            let mut location = self.attribute_number(item.attributes, "vk::location", 0)?;
            let mut ports = Vec::new();
            for field in self.records[id].fields.clone() {
                let (modifiers, first) = (field.modifiers | item.modifiers, self.stages.interface.varyings.len());
                let field = Item {
                    name: field.name,
                    ty: field.ty,
                    modifiers,
                    semantic: field.semantic,
                    attributes: field.attributes,
                };
                ports.push(self.port(stage, field, side, inherited.as_deref_mut())?);
                for varying in &mut self.stages.interface.varyings[first..] {
                    varying.location = location.or(varying.location);
                    location = location.map(|location| location.saturating_add(varying.size));
                }
            }
            return Ok(self.stages.ports.push(Port::Record(ports)));
        }
        if let Some(Array { element, length: Some(length @ ..=MOST_ELEMENTS) }) = self.as_array(item.ty)
            && self.options.is_for_direct3d
            && self.leaves(element) > 0
            && let Some(semantic) = inherited.as_deref_mut().or(own.as_mut())
            && matches!(self.innermost(element), Type::Record(_))
        {
            // A row of a signature holds no struct.
            let ports = (0..length).map(|_| self.port(stage, Item { ty: element, ..item }, side, Some(semantic)));
            let ports = ports.collect::<Checked<_>>()?;
            return Ok(self.stages.ports.push(Port::Record(ports)));
        }
        let vulkan_name = self.attribute_text(item.attributes, "vk::builtin")?;
        let direction = if side.is_output { "output" } else { "input" };
        if let Some(name) = vulkan_name {
            let Some(value) = semantic::vulkan_built_in(&name, stage, side.is_output) else {
                return self.fail(
                    Code::Semantic,
                    format!("`{name}` is no {direction} that chiaro has for a {} shader", stage.name()),
                );
            };
            return self.system_port(stage, value, item, side, 0);
        }
        let rows = if self.options.is_for_direct3d { self.rows_of(item).0 } else { 1 };
        let Some(semantic) = inherited.map(|inherited| inherited.take(rows)).or(own) else {
            return self.fail(Code::Semantic, format!("this {direction} needs a semantic"));
        };
        if self.options.is_for_direct3d {
            return self.direct3d_port(stage, semantic, item, side);
        }
        match semantic::system_value(&semantic, stage, side.is_output) {
            _ if self.holds(item.ty).intersects(Holds::RESOURCES | Holds::STATE) => {
                self.fail(Code::Semantic, format!("a resource cannot be an {direction}"))
            }
            Some(value) => self.system_port(stage, value, item, side, semantic.index),
            None if semantic::can_have_location(&semantic, stage, side.is_output) => {
                self.varying_port(stage, semantic, item, side)
            }
            None => {
                let span = item.semantic.map_or(self.span, |name| name.span);
                self.fail_at(
                    Code::Semantic,
                    span,
                    format!("`{}` is no {direction} of a {} shader", semantic.text, stage.name()),
                )
            }
        }
    }

    fn location_count(&self, ty: Type) -> u32 {
        match (ty, self.as_array(ty)) {
            (_, Some(array)) => self.location_count(array.element).saturating_mul(array.length.unwrap_or(1)),
            (Type::Record(id), _) => {
                self.records[id].fields.iter().fold(0, |sum, field| sum.saturating_add(self.location_count(field.ty)))
            }
            (Type::Number(Number { base, shape }), _) => {
                let (rows, columns) = shape.as_grid().unwrap_or((1, shape.count()));
                u32::from(rows) * (u32::from(columns) * base.bytes()).div_ceil(16)
            }
            _ => 1,
        }
    }

    fn arrayed(&mut self, ty: Type, side: Side) -> chiaro_hir::TypeId {
        let whole = side.count.map_or(ty, |count| Type::Array(self.array_of(ty, Some(count))));
        self.lowered(whole)
    }

    pub(super) fn port_variable(
        &mut self,
        name: &str,
        span: Span,
        ty: Type,
        side: Side,
        mut qualifiers: Qualifiers,
    ) -> VariableId {
        let (name, lowered, class) = (
            self.symbol(name),
            self.arrayed(ty, side),
            if side.is_output { StorageClass::Output } else { StorageClass::Input },
        );
        (qualifiers.flags, qualifiers.precision) = (qualifiers.flags | side.flags, self.precision(ty));
        side.stream.into_iter().for_each(|stream| qualifiers.set(Slot::Stream, stream));
        self.new_variable(name, span, lowered, Storage::Global(class), qualifiers)
    }

    /// `ty` with `uint` for `bool`.
    fn without_booleans(&mut self, ty: Type) -> Type {
        match (ty, self.as_array(ty)) {
            (_, Some(array)) => {
                let element = self.without_booleans(array.element);
                Type::Array(self.array_of(element, array.length))
            }
            (Type::Number(number), _) if number.base == Base::Bool => number.with(Base::Uint),
            _ => ty,
        }
    }

    fn varying_port(&mut self, stage: Stage, semantic: Semantic, item: Item<'a>, mut side: Side) -> Checked<PortId> {
        let ty = self.without_booleans(item.ty);
        let lowered = self.lowered(ty);
        if self.module.types.contents(lowered).contains(chiaro_hir::Contents::scalar(chiaro_hir::Scalar::Bool)) {
            return self.unsupported("booleans in an array of structs that is an input or output");
        }
        let (index, location) = (
            self.attribute_number(item.attributes, "vk::index", 0)?,
            self.attribute_number(item.attributes, "vk::location", 0)?,
        );
        let is_same = |other: &&Varying| {
            other.is_output == side.is_output
                && other.semantic.is(&semantic.name)
                && other.semantic.index == semantic.index
                && self.module[other.variable].qualifiers.get(Slot::Stream) == side.stream
                && self.module[other.variable].qualifiers.flags.contains(side.flags)
        };
        if let Some(id) = self.stages.interface.varyings.iter().find(is_same).map(|earlier| earlier.variable) {
            // A hull shader and its patch constant function read the same control points.
            if stage != Stage::Hull || side.is_output || self.arrayed(ty, side) != self.module[id].ty {
                return Err(self.report(
                    Code::Semantic,
                    item.name.span,
                    format!("the semantic `{}` is used twice", semantic.text),
                    (self.module[id].span, "first here"),
                ));
            }
            return Ok(self.stages.ports.push(Port::Variable { id, ty }));
        }
        let mut qualifiers = self.qualifiers(ty, item.modifiers);
        if stage != if side.is_output { Stage::Pixel } else { Stage::Vertex }
            && (stage == Stage::Pixel || side.is_output)
        {
            qualifiers.flags |= interpolation(item.modifiers);
        }
        let is_integer = self
            .as_arithmetic(self.innermost(ty))
            .is_some_and(|number| !number.base.is_float() || number.base == Base::Double);
        // On a vertex shader's result `Flat` means nothing to Vulkan, but DXC writes it.
        let is_vertex_result = stage == Stage::Vertex
            && side.is_output
            && !item.modifiers.contains(Modifiers::OUT)
            && self.as_array(ty).is_none();
        if is_integer && (is_vertex_result || stage == Stage::Pixel && !side.is_output) {
            if item
                .modifiers
                .intersects(Modifiers::LINEAR | Modifiers::NO_PERSPECTIVE | Modifiers::CENTROID | Modifiers::SAMPLE)
            {
                return self.fail_at(Code::Semantic, item.name.span, "an integer cannot be interpolated");
            }
            qualifiers.flags |= Flags::FLAT;
        }
        if self.stages.interface.keeps_vertices && !side.is_output && item.modifiers.contains(Modifiers::FLAT) {
            (side.count, side.flags) = (Some(3), Flags::PER_VERTEX);
        }
        if index.is_some_and(|index| index > 1 || index == 1 && location.is_some_and(|location| location > 0)) {
            return self.fail_at(
                Code::Attribute,
                item.name.span,
                "dual-source blending has only index 0 and 1, at location 0",
            );
        }
        index.into_iter().for_each(|index| qualifiers.set(Slot::Index, index));
        if self.options.reflects {
            let text = self.symbol(&semantic.text);
            self.decorate(&mut qualifiers, Decoration::UserSemantic, &[Operand::String(text)]);
        }
        self.decorate_inline(&mut qualifiers, item.attributes)?;
        let location = qualifiers.get(Slot::Location).or(location);
        let name = format!("{}.var.{}", if side.is_output { "out" } else { "in" }, semantic.text);
        let (id, size) = (self.port_variable(&name, item.name.span, ty, side, qualifiers), self.location_count(ty));
        if qualifiers.built_in.is_none() {
            self.stages.interface.varyings.push(Varying {
                variable: id,
                semantic,
                is_output: side.is_output,
                location,
                size,
            });
        }
        Ok(self.stages.ports.push(Port::Variable { id, ty }))
    }

    fn system_port(
        &mut self,
        stage: Stage,
        value: SystemValue,
        item: Item<'a>,
        mut side: Side,
        index: u32,
    ) -> Checked<PortId> {
        let (mut built_in, size) = (value.built_in, self.leaves(item.ty));
        let base = self.as_arithmetic(self.innermost(item.ty)).map(|number| number.base);
        let (ty, fits) = match value.form {
            Form::Vector(Base::Float, 4) => (
                Type::vector(Base::Float, 4),
                base.is_some_and(Base::is_float) && (size == 4 || size < 4 && !side.is_output),
            ),
            Form::Vector(base, count) => (Type::vector(base, count), size <= count.into()),
            Form::Array(base, length) => {
                (Type::Array(self.array_of(Type::scalar(base), Some(length))), size <= length.into())
            }
            Form::Distances => (Type::FLOAT, base.is_some_and(Base::is_float) && size <= 8),
        };
        if !fits || base.is_none() || matches!(value.form, Form::Vector(..)) && self.as_array(item.ty).is_some() {
            return self.fail_at(
                Code::Semantic,
                item.name.span,
                format!("`{}` cannot be a `{}`", value.name, self.spell(item.ty)),
            );
        }
        if let Form::Distances = value.form {
            let port = self.stages.ports.push(Port::Record(Vec::new()));
            self.stages.interface.distances.push(Distance { port, built_in, side, index, size: size as u32 });
            return Ok(port);
        }
        let mut flags = Flags::empty();
        match value.name {
            "SV_Barycentrics" => {
                built_in = if item.modifiers.contains(Modifiers::NO_PERSPECTIVE) {
                    BuiltIn::BaryCoordNoPerspKHR
                } else {
                    built_in
                };
                flags = interpolation(item.modifiers) & (Flags::CENTROID | Flags::SAMPLE);
            }
            "SV_Position" if stage == Stage::Pixel => {
                flags = interpolation(item.modifiers) & (Flags::CENTROID | Flags::SAMPLE)
            }
            "SV_Position" if side.is_output && item.modifiers.contains(Modifiers::PRECISE) => {
                flags = Flags::INVARIANT | Flags::PRECISE
            }
            "SV_Depth" => self.stages.interface.modes.push(ExecutionMode::DepthReplacing),
            "SV_DepthGreaterEqual" => {
                self.stages.interface.modes.extend([ExecutionMode::DepthReplacing, ExecutionMode::DepthGreater])
            }
            "SV_DepthLessEqual" => {
                self.stages.interface.modes.extend([ExecutionMode::DepthReplacing, ExecutionMode::DepthLess])
            }
            "SV_StencilRef" => self.stages.interface.modes.push(ExecutionMode::StencilRefReplacingEXT),
            "SV_TessFactor" | "SV_InsideTessFactor" | "SV_Position" | "PointSize" => {}
            _ if !side.is_output => side = Side::default(),
            _ => {}
        }
        let id = self.built_in_variable(built_in, ty, side, item.name.span);
        self.module.variables[id].qualifiers.flags |= flags;
        Ok(self.stages.ports.push(if let Form::Array(..) = value.form {
            Port::Elements { id, ty, offset: 0 }
        } else {
            Port::Variable { id, ty }
        }))
    }

    /// One that has no `span` is declared only if it is used.
    pub(super) fn built_in_variable(&mut self, built_in: BuiltIn, ty: Type, side: Side, span: Span) -> VariableId {
        let (lowered, known) =
            (self.arrayed(ty, side), if side.is_output { &self.stages.interface.outputs } else { &self.stages.inputs });
        if let Some(&(_, id)) = known.iter().find(|&&(other, id)| other == built_in && self.module[id].ty == lowered) {
            return id;
        }
        let mut qualifiers = Qualifiers::default();
        qualifiers.built_in = Some(built_in);
        let is_integer = self.innermost(ty).as_number().is_some_and(|number| number.base.is_integer());
        qualifiers.flags.set(Flags::FLAT, is_integer && !side.is_output && self.options.stage == Some(Stage::Pixel));
        let id = self.port_variable(&format!("gl_{built_in:?}"), span, ty, Side { stream: None, ..side }, qualifiers);
        if side.is_output { &mut self.stages.interface.outputs } else { &mut self.stages.inputs }.push((built_in, id));
        id
    }

    pub fn read_built_in(&mut self, built_in: BuiltIn, ty: Type) -> Value {
        let id = self.built_in_variable(built_in, ty, Side::default(), Span::NONE);
        self.variable(id, ty, Access::Temporary)
    }

    /// Lays the clip and cull distances so far end to end, in the order of their semantics' indices.
    pub(super) fn join_distances(&mut self) {
        let mut parts = std::mem::take(&mut self.stages.interface.distances);
        let array_of = |part: &Distance| (part.built_in.0, part.side.is_output, part.side.stream);
        parts.sort_by_key(|part| (array_of(part), part.index));
        for parts in parts.chunk_by(|first, second| array_of(first) == array_of(second)) {
            let ty = Type::Array(self.array_of(Type::FLOAT, Some(parts.iter().map(|part| part.size).sum())));
            let (id, mut offset) = (self.built_in_variable(parts[0].built_in, ty, parts[0].side, self.span), 0);
            for part in parts {
                self.stages.ports[part.port] = Port::Elements { id, ty, offset };
                offset += part.size;
            }
        }
    }

    fn port_place(&mut self, id: VariableId, ty: Type, vertex: Option<Value>) -> Value {
        let variable = self.variable(id, ty, Access::Writable);
        vertex.map_or(variable, |vertex| self.element(variable, vertex, ty))
    }

    /// The value of type `wanted` that a port holds for one vertex.
    pub(super) fn read_port(&mut self, port: PortId, vertex: Option<Value>, wanted: Type) -> Checked<Value> {
        match (self.stages.ports[port].clone(), wanted) {
            (Port::Variable { id, ty }, _) => {
                let is_arrayed = self.lowered(ty) != self.module[id].ty;
                let vertex = is_arrayed.then(|| vertex.unwrap_or_else(|| self.uint(0)));
                let value = self.port_place(id, ty, vertex);
                let value = self.as_direct3d_has_it(self.module[id].qualifiers.built_in, value);
                self.cast(value, wanted)
            }
            (Port::Elements { id, ty, offset }, _) => {
                let (array, element) = (self.port_place(id, ty, vertex), self.innermost(ty));
                let elements: Values = (0..self.leaves(wanted) as u32)
                    .map(|index| self.element_at(array, offset + index, element))
                    .collect();
                self.fill_exactly(&elements, wanted, false)
            }
            (Port::Record(ports), Type::Record(id)) => {
                let fields = ports
                    .into_iter()
                    .enumerate()
                    .map(|(index, port)| self.read_port(port, vertex, self.records[id].fields[index].ty));
                let fields = fields.collect::<Checked<Values>>()?;
                self.record_from(id, &fields)
            }
            (Port::Record(ports), _) if let Some(array) = self.as_array(wanted) => {
                let elements = ports.into_iter().map(|port| self.read_port(port, vertex, array.element));
                let elements = elements.collect::<Checked<Values>>()?;
                Ok(self.construct(Constructor::Aggregate, &elements, wanted))
            }
            _ => Err(crate::Failed),
        }
    }

    /// An array of `ty` with the values of all vertices.
    pub(super) fn read_vertices(&mut self, port: PortId, ty: Type) -> Checked<Value> {
        let array = self.as_array(ty).ok_or(crate::Failed)?;
        let read = |index| {
            let index = self.uint(index);
            self.read_port(port, Some(index), array.element)
        };
        let vertices = (0..array.length.unwrap_or(0)).map(read).collect::<Checked<Values>>()?;
        Ok(self.construct(Constructor::Aggregate, &vertices, ty))
    }

    /// Applies the options that make a built-in mean what it does in Direct3D.
    fn as_direct3d_has_it(&mut self, built_in: Option<BuiltIn>, value: Value) -> Value {
        let base = match built_in {
            Some(BuiltIn::VertexIndex) if self.options.subtracts_base_vertex => BuiltIn::BaseVertex,
            Some(BuiltIn::InstanceIndex) if self.options.subtracts_base_instance => BuiltIn::BaseInstance,
            Some(BuiltIn::FragCoord) if self.options.inverts_position_w => {
                let (one, w) = (
                    self.filled(Number { base: Base::Float, shape: crate::types::Shape::Scalar }, 1.0),
                    self.components(value, &[3]),
                );
                let parts = [self.leading(value, 3), self.arithmetic(BinaryOp::Divide, one, w, Type::FLOAT)];
                return self.construct(Constructor::Flatten, &parts, value.ty);
            }
            _ => return value,
        };
        let base = self.read_built_in(base, value.ty);
        self.arithmetic(BinaryOp::Subtract, value, base, value.ty)
    }

    /// Has `setup` write the shared `value` to a port, for one vertex.
    pub fn write_port(&mut self, port: PortId, vertex: Option<Value>, value: Value, setup: &mut Setup) -> Checked {
        match self.stages.ports[port].clone() {
            Port::Variable { id, ty } => {
                let (target, mut value) = (self.port_place(id, ty, vertex), self.cast(value, ty)?);
                if self.is_flipped(id) {
                    let mut parts = self.parts(value)?;
                    parts[1] = self.unary(TokenKind::Minus, parts[1])?;
                    value = self.construct(Constructor::Flatten, &parts, ty);
                }
                setup.push(self.put(target, value).expression);
            }
            Port::Elements { id, ty, offset } => {
                let (array, element, count) =
                    (self.port_place(id, ty, vertex), self.innermost(ty), self.leaves(value.ty) as u32);
                let flat = Type::Array(self.array_of(element, Some(count)));
                let flat = self.cast(value, flat)?;
                let flat = self.share(flat, setup);
                for index in 0..count {
                    let (target, value) =
                        (self.element_at(array, offset + index, element), self.element_at(flat, index, element));
                    setup.push(self.put(target, value).expression);
                }
            }
            Port::Corners { corners, .. } => {
                for corner in 0..corners {
                    let index = self.components(value, &[corner]);
                    self.write_component(port, vertex.ok_or(crate::Failed)?, corner, index, setup)?;
                }
            }
            Port::Record(ports) => {
                for (port, field) in ports.into_iter().zip(self.parts(value)?) {
                    self.write_port(port, vertex, field, setup)?;
                }
            }
        }
        Ok(())
    }

    /// Whether `id` holds a mesh's positions, which cannot be read back, so that `y` is inverted as it is written.
    fn is_flipped(&self, id: VariableId) -> bool {
        self.options.inverts_mesh_y && self.module[id].qualifiers.built_in == Some(BuiltIn::Position)
    }

    /// Has `setup` write one component of a mesh shader's output.
    pub fn write_component(
        &mut self,
        port: PortId,
        vertex: Value,
        component: u8,
        mut value: Value,
        setup: &mut Setup,
    ) -> Checked {
        let target = match self.stages.ports[port] {
            Port::Variable { id, ty } => {
                if component == 1 && self.is_flipped(id) {
                    value = self.unary(TokenKind::Minus, value)?;
                }
                let vector = self.port_place(id, ty, Some(vertex));
                self.components(vector, &[component])
            }
            Port::Elements { id, ty, offset } => {
                let array = self.port_place(id, ty, Some(vertex));
                self.element_at(array, offset + u32::from(component), self.innermost(ty))
            }
            Port::Corners { indices, corners } => self.corner(indices, corners, vertex, component)?,
            Port::Record(_) => return self.unsupported("writing only this part of a mesh shader's output"),
        };
        let value = self.cast(value, target.ty)?;
        setup.push(self.put(target, value).expression);
        Ok(())
    }

    /// A part of the outputs of a mesh shader. It is a plain place once it lies within one variable.
    pub fn select_output(
        &mut self,
        whole: Value,
        port: PortId,
        vertex: Option<Value>,
        selector: Selector,
    ) -> Checked<Value> {
        let (port, vertex, ty) = match (&selector, vertex, &self.stages.ports[port]) {
            (&Selector::Element(index), None, _) => {
                (port, index, self.as_array(whole.ty).map_or(whole.ty, |array| array.element))
            }
            (&Selector::Field(field), Some(vertex), Port::Record(ports)) => {
                (ports[field as usize], vertex, self.field_of(whole.ty, field).ty)
            }
            (&Selector::Element(index), Some(_), &Port::Elements { id, ty, offset })
                if self.leaves(whole.ty) > 1 || self.as_array(whole.ty).is_some() =>
            {
                let (array, index) = (self.port_place(id, ty, vertex), self.convert(index, Type::UINT)?);
                let index = self.with_constant(BinaryOp::Add, index, offset.into());
                return Ok(self.element(array, index, self.innermost(ty)));
            }
            (&Selector::Element(index), Some(_), _)
                if let Some(known) = self.module.integer_of(index.expression)
                    && whole.ty.as_number().is_some_and(|number| number.shape.as_grid().is_none()) =>
            {
                return self.select_output(whole, port, vertex, Selector::Components([known as u8][..].into()));
            }
            (Selector::Components(chosen), Some(_), _) if let Some(number) = whole.ty.as_number() => {
                let nothing =
                    self.value(chiaro_hir::ExpressionKind::Error, Type::vector(number.base, chosen.len() as u8));
                return Ok(self.indirect(nothing, Indirect::Part(whole, selector)));
            }
            _ => return self.unsupported("writing only this part of a mesh shader's output"),
        };
        match self.stages.ports[port].clone() {
            Port::Variable { id, ty: own } if self.lowered(own) == self.lowered(ty) && !self.is_flipped(id) => {
                Ok(self.port_place(id, ty, Some(vertex)))
            }
            _ => {
                let nothing = self.value(chiaro_hir::ExpressionKind::Error, ty);
                Ok(self.indirect(nothing, Indirect::Output(port, Some(vertex))))
            }
        }
    }

    /// Locations follow the order of declaration. Between hull and domain shaders, which declare their control points
    /// and patch constants in different orders, they follow the alphabet.
    pub(super) fn assign_locations(&mut self, stage: Stage, mut varyings: Vec<Varying>, is_output: bool) -> Checked {
        let is_explicit = |varying: &Varying| varying.location.is_some();
        if let Some(other) =
            varyings.iter().find(|varying| !is_explicit(varying)).filter(|_| varyings.iter().any(is_explicit))
        {
            return self.fail_at(
                Code::Semantic,
                self.module[other.variable].span,
                "this needs `vk::location`, since another has it",
            );
        }
        if self.options.sorts_locations_by_name || stage == if is_output { Stage::Hull } else { Stage::Domain } {
            varyings.sort_by(|first, second| first.semantic.text.cmp(&second.semantic.text));
        }
        let (mut next, mut taken) = (0u32, Vec::<(std::ops::Range<u32>, u32, Span)>::new());
        for varying in varyings {
            let first = varying.location.unwrap_or(if varying.semantic.is("SV_Target") {
                varying.semantic.index
            } else {
                next
            });
            let variable = &mut self.module.variables[varying.variable];
            let (index, span) = (variable.qualifiers.get(Slot::Index).unwrap_or(0), variable.span);
            variable.qualifiers.set(Slot::Location, first);
            next = first.saturating_add(varying.size);
            if let Some(other) =
                taken.iter().find(|other| other.1 == index && other.0.start < next && first < other.0.end)
            {
                return Err(self.report(
                    Code::Semantic,
                    span,
                    format!("location {} is taken", first.max(other.0.start)),
                    (other.2, "by this"),
                ));
            }
            taken.push((first..next, index, span));
        }
        Ok(())
    }
}

fn interpolation(modifiers: Modifiers) -> Flags {
    INTERPOLATION.iter().filter(|row| modifiers.contains(row.0)).fold(Flags::empty(), |flags, row| flags | row.1)
}
