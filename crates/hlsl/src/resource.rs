//! Resources: their globals, and the pointers that stand for them as values.
//!
//! A buffer that may have a counter is a pair of pointers. A global struct of resources is a list of separate globals.

use chiaro_base::{Interner, Span, Symbol};
use chiaro_hir::{
    self as hir, ArrayLength, Constructor, ExpressionId, ExpressionKind as Node, Flags, ImageType, Member, OpaqueType,
    Operand, Packing, Qualifiers, Scalar, Slot, Storage, Struct, StructKind, TypeId, VariableId,
};
use chiaro_spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::binding::{Binding, Counter};
use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::constant_buffer::Block;
use crate::object::{Kind, Object, Texture, Usage};
use crate::place::{Access, Value};
use crate::stage::Need;
use crate::syntax::{Modifiers, Name};
use crate::types::{Base, Holds, Type};
use crate::variable::Declared;
use crate::{Checked, Code, Layout};

#[derive(Default)]
pub struct Resources {
    /// Whether the source can touch the counter of a `RWStructuredBuffer` at all.
    mentions_counters: bool,
    bound_types: FxHashMap<Object, TypeId>,
    pairs: FxHashMap<(TypeId, TypeId), TypeId>,
    counter_block: Option<TypeId>,
    pub bindings: Vec<Binding>,
    /// Whether a global struct holds resources. In DXC, each array then takes a binding for each element.
    pub has_structs: bool,
    /// The `cbuffer` or `tbuffer` whose members are being declared.
    pub open_buffer: Option<Block>,
    pub globals: Option<Block>,
    pub push_constants: Option<Span>,
    /// The block that each type of buffer pointer points to.
    pub pointees: Vec<(Object, hir::StructId)>,
    /// The array that stands for a heap, for each type of resource.
    pub heap_views: FxHashMap<Type, Value>,
    /// The variables of the heaps of resources, samplers and counters.
    pub heaps: [Vec<VariableId>; 3],
}

impl Resources {
    pub fn new(symbols: &Interner) -> Self {
        let mentions_counters =
            ["IncrementCounter", "DecrementCounter", "counter_binding"].iter().any(|name| symbols.find(name).is_some());
        Self { mentions_counters, ..Self::default() }
    }
}

/// The formats of one, two and four components that a texel's type implies.
fn implied_formats(base: Base) -> [ImageFormat; 3] {
    use ImageFormat as Format;
    match base {
        Base::Float => [Format::R32f, Format::Rg32f, Format::Rgba32f],
        Base::Int => [Format::R32i, Format::Rg32i, Format::Rgba32i],
        Base::Uint | Base::Bool => [Format::R32ui, Format::Rg32ui, Format::Rgba32ui],
        Base::Half | Base::Float16 | Base::Min16Float | Base::Min10Float => {
            [Format::R16f, Format::Rg16f, Format::Rgba16f]
        }
        Base::Int16 | Base::Min16Int | Base::Min12Int => [Format::R16i, Format::Rg16i, Format::Rgba16i],
        Base::Uint16 | Base::Min16Uint => [Format::R16ui, Format::Rg16ui, Format::Rgba16ui],
        Base::Int64 => [Format::R64i, Format::Unknown, Format::Unknown],
        Base::Uint64 => [Format::R64ui, Format::Unknown, Format::Unknown],
        _ => [Format::Unknown; 3],
    }
}

/// The format that `[[vk::image_format]]` calls `name`, and the type of its components.
fn format_named(name: &str) -> Option<(ImageFormat, Base)> {
    let name = name.to_ascii_lowercase().replace("r11g11b10f", "r11fg11fb10f");
    let is_named = |format: &ImageFormat| format!("{format:?}").eq_ignore_ascii_case(&name);
    let suffixes = [("64ui", Base::Uint64), ("64i", Base::Int64), ("ui", Base::Uint), ("i", Base::Int)];
    let base = suffixes.into_iter().find(|row| name.ends_with(row.0)).map_or(Base::Float, |row| row.1);
    (0..=ImageFormat::R64i.0).map(ImageFormat).find(is_named).zip(Some(base))
}

impl<'a> Checker<'a> {
    pub fn packing(&self, is_constant: bool) -> Packing {
        match (self.options.layout, is_constant) {
            (Layout::Relaxed, true) => Packing::RelaxedStd140,
            (Layout::Relaxed, false) => Packing::RelaxedStd430,
            (Layout::OpenGl, true) => Packing::Std140,
            (Layout::OpenGl, false) => Packing::Std430,
            (Layout::DirectX, true) => Packing::Registers,
            (Layout::DirectX | Layout::Scalar, _) => Packing::Natural,
        }
    }

    /// `tbuffer`s are storage buffers, but Direct3D packs them like constant buffers.
    pub fn constants_packing(&self, is_texture: bool) -> Packing {
        self.packing(!is_texture || self.options.layout == Layout::DirectX)
    }

    pub fn block_definition(&mut self, name: &str, span: Span, packing: Packing, members: Vec<Member>) -> Struct {
        let mut qualifiers = Qualifiers::default();
        qualifiers.packing = Some(packing);
        Struct { name: self.symbol(&format!("type.{name}")), span, kind: StructKind::Block, qualifiers, members }
    }

    /// The type of the components that a texture's instructions give. Vulkan has no narrow ones.
    pub fn sampled_base(&self, element: Type) -> Base {
        match self.texel_number(element).map_or(Base::Float, |texel| texel.0) {
            base @ (Base::Int64 | Base::Uint64) => base,
            base if base.is_float() => Base::Float,
            base if base.scalar().is_signed() => Base::Int,
            _ => Base::Uint,
        }
    }

    pub fn image_type(&self, object: Object, texture: Texture) -> ImageType {
        let (base, count) = self.texel_number(object.element).unwrap_or((Base::Float, 4));
        let has_format = (texture.is_writable || texture.dim == Dim::Buffer) && count != 3;
        let implied = if has_format { implied_formats(base)[usize::from(count / 2)] } else { ImageFormat::Unknown };
        ImageType {
            component: self.sampled_base(object.element).scalar(),
            dim: texture.dim,
            arrayed: texture.is_arrayed,
            multisampled: texture.is_multisampled,
            shadow: false,
            storage: texture.is_writable || texture.dim == Dim::SubpassData,
            format: object.format.unwrap_or(implied),
        }
    }

    fn opaque(&mut self, name: &str, op: Op) -> TypeId {
        let name = self.symbol(name);
        self.module.types.add_opaque(OpaqueType {
            name,
            op,
            operands: Vec::new(),
            requirements: Vec::new(),
            is_handle: true,
        })
    }

    /// The members of the block that holds a struct's fields.
    pub fn members_of(&mut self, record: Type) -> Vec<Member> {
        let lowered = self.lowered(record);
        self.module.types.as_struct(lowered).map(|id| self.module.types.structs[id].members.clone()).unwrap_or_default()
    }

    fn new_bound_type(&mut self, object: Object, name: &str) -> TypeId {
        let (mut members, packing) = match object.kind {
            Kind::Texture(texture) => {
                let image = self.image_type(object, texture);
                return self.module.types.intern(if texture.is_combined {
                    hir::Type::SampledImage(image)
                } else {
                    hir::Type::Image(image)
                });
            }
            Kind::Sampler { .. } => return self.module.types.intern(hir::Type::Sampler { shadow: false }),
            Kind::Constants { is_texture } => (self.members_of(object.element), self.constants_packing(is_texture)),
            Kind::Structured(_) | Kind::Bytes(_) => {
                let element = if object.element == Type::Void { Type::UINT } else { object.element };
                let order = if object.is_row_major { Modifiers::ROW_MAJOR } else { Modifiers::empty() };
                let elements = Type::Array(self.array_of(element, None));
                (
                    vec![self.new_member(Name { symbol: Symbol::EMPTY, span: Span::NONE }, elements, order)],
                    self.packing(false),
                )
            }
            _ => return self.opaque(name, Op::TypeAccelerationStructureKHR),
        };
        if object.kind.letter() == 't' {
            members.iter_mut().for_each(|member| member.qualifiers.flags |= Flags::READ_ONLY);
        }
        let definition = self.block_definition(name, self.span, packing, members);
        self.module.types.add_struct(definition)
    }

    /// The type of the global that holds a resource or an array of them, or that holds their counters.
    pub fn bound_type(&mut self, ty: Type, of_counter: bool) -> TypeId {
        if let Some(array) = self.as_array(ty) {
            let element = self.bound_type(array.element, of_counter);
            return self.module.types.array(element, array.length.map_or(ArrayLength::Unsized, ArrayLength::Fixed));
        }
        let Some(object) = self.as_object(ty) else { return TypeId::ERROR };
        if let Some(known) =
            if of_counter { self.resources.counter_block } else { self.resources.bound_types.get(&object).copied() }
        {
            return known;
        }
        if of_counter {
            let name = Name { symbol: self.symbol("counter"), span: Span::NONE };
            let member = self.new_member(name, Type::INT, Modifiers::empty());
            let definition = self.block_definition("ACSBuffer.counter", self.span, Packing::Std430, vec![member]);
            return *self.resources.counter_block.insert(self.module.types.add_struct(definition));
        }
        let made = self.new_bound_type(object, &self.spell(ty));
        *self.resources.bound_types.entry(object).or_insert(made)
    }

    fn kind_of(&self, ty: Type) -> Option<Kind> {
        self.as_object(self.innermost(ty)).map(|object| object.kind)
    }

    fn class_of(&self, ty: Type) -> StorageClass {
        match self.kind_of(ty) {
            Some(Kind::Constants { is_texture: false }) => StorageClass::Uniform,
            Some(Kind::Constants { .. } | Kind::Structured(_) | Kind::Bytes(_)) => StorageClass::StorageBuffer,
            _ => StorageClass::UniformConstant,
        }
    }

    fn has_counter(&self, ty: Type) -> bool {
        match self.kind_of(ty) {
            Some(Kind::Structured(Usage::Write)) => self.resources.mentions_counters,
            kind => matches!(kind, Some(Kind::Structured(Usage::Append | Usage::Consume))),
        }
    }

    fn pointer_type(&mut self, ty: Type, of_counter: bool) -> TypeId {
        let pointer = hir::Type::Pointer { class: self.class_of(ty), pointee: self.bound_type(ty, of_counter) };
        self.module.types.intern(pointer)
    }

    /// A struct of two members, such as some instructions give.
    pub fn pair_type(&mut self, first: TypeId, second: TypeId) -> TypeId {
        *self.resources.pairs.entry((first, second)).or_insert_with(|| {
            let (name, span, qualifiers) = (Symbol::EMPTY, self.span, Qualifiers::default());
            let members = [first, second].map(|ty| Member { name, span, ty, qualifiers }).into();
            self.module.types.add_struct(Struct { name, span, kind: StructKind::Plain, qualifiers, members })
        })
    }

    pub fn lowered_object(&mut self, ty: Type) -> TypeId {
        match self.as_object(ty) {
            Some(object) if let Some(array) = object.as_array() => {
                let array = self.array_of(array.element, array.length);
                self.lowered(Type::Array(array))
            }
            Some(Object { kind: Kind::RayQuery, .. }) => self.opaque("RayQuery", Op::TypeRayQueryKHR),
            Some(Object { kind: Kind::Inline { ty, .. }, .. }) => ty,
            Some(object @ Object { kind: Kind::Pointer, .. }) => self.lowered_pointer(object),
            Some(object) if !object.is_resource() => TypeId::scalar(Scalar::U32),
            _ if self.has_counter(ty) => {
                let (buffer, counter) = (self.pointer_type(ty, false), self.pointer_type(ty, true));
                self.pair_type(buffer, counter)
            }
            _ => self.pointer_type(ty, false),
        }
    }

    /// The resource of type `ty` that lies at `place`.
    fn resource_at(&mut self, ty: Type, place: ExpressionId, counter: Option<ExpressionId>) -> Value {
        let mut pointers = Values::new();
        for (place, of_counter) in [(Some(place), false), (counter, true)] {
            if let Some(place) = place {
                let pointer = self.pointer_type(ty, of_counter);
                pointers.push(Value::temporary(self.node(Node::Address(place), pointer), ty));
            }
        }
        let value = if counter.is_some() { self.construct(Constructor::Aggregate, &pointers, ty) } else { pointers[0] };
        Value { access: Access::Uniform, ..value }
    }

    /// Where a resource lies, or its counter.
    pub fn resource_place(&mut self, resource: Value, of_counter: bool) -> ExpressionId {
        if self.as_object(resource.ty).is_some_and(|object| object.is_ordered) {
            self.restrict("a rasterizer-ordered view", Need::Order);
        }
        let pointer = match self.module[resource.expression].kind {
            _ if !self.has_counter(resource.ty) => resource.expression,
            Node::Construct { arguments, .. } => self.module.expression_lists[arguments][usize::from(of_counter)],
            // A counter that is named takes a binding, so the other half is left out here too.
            Node::Comma { left, right } if let Node::Construct { arguments, .. } = self.module[right].kind => {
                let right = self.module.expression_lists[arguments][usize::from(of_counter)];
                self.node(Node::Comma { left, right }, self.module[right].ty)
            }
            _ => {
                let ty = self.pointer_type(resource.ty, of_counter);
                self.node(Node::Member { base: resource.expression, index: of_counter.into() }, ty)
            }
        };
        let Node::Address(place) = self.module[pointer].kind else {
            let ty = self.bound_type(resource.ty, of_counter);
            return self.node(Node::Dereference(pointer), ty);
        };
        self.here(place)
    }

    /// A resource that can be used any number of times.
    pub fn pin_resource(&mut self, resource: Value, setup: &mut Setup) -> Checked<Value> {
        if !matches!(self.module[resource.expression].kind, Node::Address(_) | Node::Construct { .. }) {
            return Ok(self.share(resource, setup));
        }
        let place = Value { expression: self.resource_place(resource, false), ..resource };
        let place = self.pin(Value { access: Access::Uniform, ..place }, setup)?.expression;
        let counter = self.has_counter(resource.ty).then(|| self.resource_place(resource, true));
        let counter = counter.map(|counter| self.with_indices_of(counter, place));
        Ok(self.resource_at(resource.ty, place, counter))
    }

    /// The element of an array of counters that belongs to the buffer at `buffer`.
    fn with_indices_of(&mut self, counter: ExpressionId, buffer: ExpressionId) -> ExpressionId {
        match (self.module[counter].kind, self.module[buffer].kind) {
            (Node::Index { base, .. }, Node::Index { index, .. }) => {
                self.node(Node::Index { base, index }, self.module[counter].ty)
            }
            _ => counter,
        }
    }

    pub fn index_bindings(&mut self, bindings: Value, index: Value) -> Checked<Value> {
        let ty = match self.as_array(bindings.ty).map_or(Type::Void, |array| array.element) {
            Type::Array(inner) => Type::Bindings(inner),
            element => element,
        };
        let element = |this: &mut Self, of_counter, index| {
            let (base, ty) = (this.resource_place(bindings, of_counter), this.bound_type(ty, of_counter));
            this.node(Node::Index { base, index }, ty)
        };
        if !self.has_counter(ty) {
            let place = element(self, false, index.expression);
            return Ok(self.resource_at(ty, place, None));
        }
        // Whichever half is used alone must evaluate the index, so only an index with effects is held.
        let mut setup = Setup::new();
        let index =
            if self.has_effects(index.expression) { self.hold(index.expression, &mut setup) } else { index.expression };
        let (place, counter) = (element(self, false, index), element(self, true, index));
        let resource = self.resource_at(ty, place, Some(counter));
        Ok(if setup.is_empty() { resource } else { self.after(&setup, resource) })
    }

    /// Between types that the source spells alike.
    pub fn convert_resource(&mut self, value: Value, to: Type) -> Checked<Value> {
        match (self.as_array(value.ty), self.as_array(to)) {
            _ if self.lowered(value.ty) == self.lowered(to) => Ok(Value { ty: to, ..value }),
            (Some(from), Some(array))
                if from.length.is_some() && from.length == array.length && matches!(to, Type::Array(_)) =>
            {
                let elements = self
                    .parts(value)?
                    .into_iter()
                    .map(|element| self.cast(element, array.element))
                    .collect::<Checked<Values>>()?;
                Ok(self.construct(Constructor::Aggregate, &elements, to))
            }
            (Some(_), _) => self.unsupported("copying an unbounded array of resources, or assigning to one"),
            // Only the format differs. Legalisation gives each use the type of the global that it leads back to.
            _ => Ok(self.core(Op::Bitcast, to, &[value.into()])),
        }
    }

    /// The struct in a `ConstantBuffer` or `TextureBuffer`. Any other value stays as it is.
    pub fn contents(&mut self, value: Value) -> Value {
        match self.as_object(value.ty) {
            Some(Object { kind: Kind::Constants { .. }, element, .. }) => {
                Value { expression: self.resource_place(value, false), ty: element, access: Access::Uniform }
            }
            _ => value,
        }
    }

    /// A block is not the struct that it holds, so that is put together from its members.
    pub fn whole(&mut self, value: Value) -> Value {
        let (Type::Record(_), Access::Uniform) = (value.ty, value.access) else { return value };
        if self.lowered(value.ty) == self.module[value.expression].ty {
            return value;
        }
        let (mut setup, members) = (Setup::new(), self.members_of(value.ty));
        let base = self.pin(value, &mut setup).unwrap_or(value).expression;
        let read = |(index, member): (u32, Member)| {
            Value::temporary(self.node(Node::Member { base, index }, member.ty), Type::Void)
        };
        let members: Values = (0..).zip(members).map(read).collect();
        let record = self.construct(Constructor::Aggregate, &members, value.ty);
        self.after(&setup, record)
    }

    /// The run-time array of a structured or byte-address buffer.
    pub fn buffer_array(&mut self, buffer: Value) -> Value {
        let (object, base) = (self.as_object(buffer.ty), self.resource_place(buffer, false));
        let element =
            object.map(|object| object.element).filter(|&element| element != Type::Void).unwrap_or(Type::UINT);
        let access =
            if object.is_some_and(|object| object.kind.is_writable()) { Access::Writable } else { Access::Uniform };
        let ty = Type::Array(self.array_of(element, None));
        Value { access, ..self.value(Node::Member { base, index: 0 }, ty) }
    }

    pub fn buffer_element(&mut self, buffer: Value, index: Value) -> Value {
        let array = self.buffer_array(buffer);
        self.element(array, index, self.as_array(array.ty).map_or(Type::UINT, |array| array.element))
    }

    pub fn require_storable(&mut self, holds: Holds) -> Checked {
        if holds.contains(Holds::UNSTORABLE_MATRIX) {
            self.unsupported("column-major matrices of integers or booleans in buffers: use `row_major`")
        } else if holds.contains(Holds::OPAQUE) {
            self.unsupported("inline SPIR-V types in buffers, other than pointers and scalars of their natural size")
        } else {
            Ok(())
        }
    }

    /// The globals of one resource or one array of them: its own and its counter's. `span` is none if they are to be
    /// declared only when used.
    pub fn new_resource(
        &mut self,
        name: &str,
        span: Span,
        ty: Type,
        mut qualifiers: Qualifiers,
    ) -> Checked<(Value, VariableId, Option<VariableId>)> {
        if let Some(object) =
            self.as_object(self.innermost(ty)).filter(|object| !matches!(object.kind, Kind::Texture(_)))
        {
            self.require_storable(self.holds_as_member(
                object.element,
                if object.is_row_major { Modifiers::ROW_MAJOR } else { Modifiers::empty() },
            ))?;
        } else if self
            .as_object(self.innermost(ty))
            .and_then(|object| self.texel_number(object.element))
            .is_some_and(|texel| texel.0 == Base::Double)
        {
            return self.unsupported("textures of doubles");
        }
        let (ty, class) = (if let Type::Array(array) = ty { Type::Bindings(array) } else { ty }, self.class_of(ty));
        let mut declare = |this: &mut Self, name: &str, span, of_counter| {
            let (name, bound) = (this.symbol(name), this.bound_type(ty, of_counter));
            let id = this.new_variable(name, span, bound, Storage::Global(class), std::mem::take(&mut qualifiers));
            (id, this.node(Node::Variable(id), bound))
        };
        let (variable, place) = declare(self, name, span, false);
        self.direct3d.objects.insert(variable, ty);
        let counter_span = if self.kind_of(ty) == Some(Kind::Structured(Usage::Write)) { Span::NONE } else { span };
        let counter = self.has_counter(ty).then(|| declare(self, &format!("counter.var.{name}"), counter_span, true));
        self.direct3d.counters.extend(counter.map(|counter| (variable, counter.0)));
        Ok((self.resource_at(ty, place, counter.map(|counter| counter.1)), variable, counter.map(|counter| counter.0)))
    }

    /// A global resource, or an array or struct of them. `data` has the other members of such structs.
    pub fn global_resource(&mut self, declared: Declared<'a>, data: Option<Value>) -> Checked<Value> {
        if declared.declarator.initializer.is_some() {
            return self.fail(Code::Resource, "a resource can have an initialiser only if it is `static`");
        }
        let ty = match self.attribute_text(declared.attributes, "vk::image_format")? {
            Some(name) => self.with_format(declared.ty, &name, declared.name.span)?,
            None => declared.ty,
        };
        let mut binding =
            self.new_binding(declared.name, declared.attributes, declared.declarator.annotations.register)?;
        let name = self.text(declared.name.symbol).to_owned();
        let value = self.bind_parts(&name, (ty, data), declared, &mut binding, false)?;
        self.resources.bindings.push(binding);
        Ok(value)
    }

    fn bind_parts(
        &mut self,
        name: &str,
        (ty, data): (Type, Option<Value>),
        declared: Declared<'a>,
        binding: &mut Binding,
        is_member: bool,
    ) -> Checked<Value> {
        const MOST_BINDINGS: usize = 1 << 16;
        self.span = declared.name.span;
        let (array, object) = (self.as_array(ty), self.as_object(self.innermost(ty)));
        let parts: Vec<_> = match (ty, array.map(|array| (array.element, array.length))) {
            _ if binding.variables.len() > MOST_BINDINGS => {
                return self.fail(Code::Limit, format!("this needs more bindings than the limit of {MOST_BINDINGS}"));
            }
            _ if let Some(data) = data.filter(|data| data.ty == ty) => return Ok(data),
            (Type::Record(id), _) => self.records[id]
                .fields
                .iter()
                .map(|field| (format!("{name}.{}", self.text(field.name.symbol)), field.ty))
                .collect(),
            (_, Some((element, Some(length))))
                if object.is_none()
                    || self.options.flattens_resource_arrays
                    || is_member && matches!(element, Type::Array(_)) =>
            {
                (0..length.min(MOST_BINDINGS as u32 + 2)).map(|index| (format!("{name}[{index}]"), element)).collect()
            }
            (_, Some((Type::Array(_), _))) if !self.options.is_for_direct3d => {
                return self.fail(
                    Code::Resource,
                    "Vulkan has no arrays of arrays of resources: use `-fspv-flatten-resource-arrays`",
                );
            }
            _ if let Some(object) = object => {
                let value = self.bind_one(name, ty, object, declared, binding)?;
                self.resources.has_structs |= is_member;
                // In a struct, an array is a list of its elements.
                return Ok(if is_member { Value { access: Access::Uniform, ..self.cast(value, ty)? } } else { value });
            }
            _ => return self.fail(
                Code::Resource,
                "in SPIR-V, a global struct can hold resources or data, but not both, and an array of structs that hold resources needs a length",
            ),
        };
        let mut data = data.map(|data| self.parts(data)).transpose()?.unwrap_or_default().into_iter();
        let bind = |(name, ty): &(String, Type)| {
            let own = self.holds(*ty).contains(Holds::DATA).then(|| data.next()).flatten();
            self.bind_parts(name, (*ty, own), declared, binding, true)
        };
        let parts = parts.iter().map(bind).collect::<Checked<Values>>()?;
        if let Type::Record(id) = ty {
            return Ok(Value { access: Access::Uniform, ..self.record_from(id, &parts)? });
        }
        let ty =
            array.zip(parts.first()).map_or(ty, |(array, first)| Type::Array(self.array_of(first.ty, array.length)));
        Ok(Value { access: Access::Uniform, ..self.construct(Constructor::Aggregate, &parts, ty) })
    }

    fn bind_one(
        &mut self,
        name: &str,
        ty: Type,
        object: Object,
        declared: Declared<'a>,
        binding: &mut Binding,
    ) -> Checked<Value> {
        let mut qualifiers = Qualifiers::default();
        // The interlock orders accesses, but makes only coherent ones visible.
        if declared.modifiers.contains(Modifiers::COHERENT) || object.is_ordered {
            self.decorate(&mut qualifiers, Decoration::Coherent, &[]);
        }
        if self.options.reflects {
            let kind = self.symbol(&self.spell(self.innermost(ty)).to_ascii_lowercase().replacen('<', ":<", 1));
            self.decorate(&mut qualifiers, Decoration::UserTypeGOOGLE, &[Operand::String(kind)]);
        }
        self.decorate_inline(&mut qualifiers, declared.attributes)?;
        let attachment = self.attribute_number(declared.attributes, "vk::input_attachment_index", 0)?;
        match (attachment, matches!(object.kind, Kind::Texture(texture) if texture.dim == Dim::SubpassData)) {
            (Some(index), true) => qualifiers.set(Slot::InputAttachmentIndex, index),
            (None, _) => {}
            _ => {
                return self.fail_at(
                    Code::Attribute,
                    declared.name.span,
                    "only a subpass input can have `vk::input_attachment_index`",
                );
            }
        }
        let explicit = self.attribute_number(declared.attributes, "vk::counter_binding", 0)?;
        self.span = declared.name.span;
        if explicit.is_some() && !matches!(object.kind, Kind::Structured(Usage::Write | Usage::Append | Usage::Consume))
        {
            return self.fail(Code::Attribute, "only a writable structured buffer can have `vk::counter_binding`");
        }
        let (value, variable, counter) = self.new_resource(name, declared.name.span, ty, qualifiers)?;
        binding.letter = object.kind.letter();
        binding.variables.push(variable);
        let is_deferred = object.kind == Kind::Structured(Usage::Write);
        binding.counters.extend(counter.map(|counter| Counter {
            variable: counter,
            buffer: variable,
            explicit,
            is_deferred,
        }));
        Ok(value)
    }

    fn with_format(&mut self, ty: Type, name: &str, span: Span) -> Checked<Type> {
        if let Some(array) = self.as_array(ty) {
            let element = self.with_format(array.element, name, span)?;
            return Ok(Type::Array(self.array_of(element, array.length)));
        }
        let Some((format, base)) = format_named(name) else {
            return self.fail(Code::Attribute, format!("`{name}` is not an image format"));
        };
        match self.as_object(ty) {
            Some(object @ Object { kind: Kind::Texture(_), .. })
                if format == ImageFormat::Unknown || base == self.sampled_base(object.element) =>
            {
                Ok(self.object_type(Object { format: Some(format), ..object }))
            }
            _ => self.fail_at(Code::Attribute, span, format!("the format `{name}` does not fit `{}`", self.spell(ty))),
        }
    }
}
