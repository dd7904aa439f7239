//! Inline SPIR-V (hlsl-specs, proposal 0011): instructions, types, decorations, built-ins and modes that the source
//! gives by number.

use chiaro_base::Span;
use chiaro_hir::{
    self as hir, ArrayLength, Flags, Mode, OpaqueType, Opcode, Operand, Passing, Qualifiers, Requirement, Scalar,
    ScalarKind, Slot, Storage, TypeId, VariableId,
};
use chiaro_spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::binding::Binding;
use crate::build::Input;
use crate::checker::Checker;
use crate::function::FunctionId;
use crate::object::{Kind, Object};
use crate::place::{Access, Value};
use crate::stage::Need;
use crate::syntax::{Attribute, Modifiers, NodeId, NodeKind};
use crate::template::Argument;
use crate::types::{Base, Holds, Shape, Type};
use crate::variable::Declared;
use crate::{Checked, Code, Stage};

#[derive(Default)]
pub struct InlineSpirv {
    /// What the aliases and members of a type ask for. It is declared only if the type is used.
    requirements: FxHashMap<Type, Vec<Requirement>>,
    /// Those that [`Need::Mode`] stands for.
    pub modes: Vec<Mode>,
    built_ins: Vec<(BuiltIn, VariableId)>,
}

/// The templates in `vk` that make types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Template {
    Sized,
    Opaque,
    Constant,
    Literal,
    /// The result of an instruction, which is a value like any other.
    Result,
    Pointer,
}

const TEMPLATES: [(&str, Template); 6] = [
    ("SpirvType", Template::Sized),
    ("SpirvOpaqueType", Template::Opaque),
    ("integral_constant", Template::Constant),
    ("Literal", Template::Literal),
    ("ext_result_id", Template::Result),
    ("BufferPointer", Template::Pointer),
];

impl Template {
    pub fn named(name: &str) -> Option<Self> {
        TEMPLATES.iter().find(|row| row.0 == name).map(|row| row.1)
    }
}

/// The types that only a descriptor can hold.
const HANDLES: [Op; 4] = [Op::TypeImage, Op::TypeSampler, Op::TypeSampledImage, Op::TypeAccelerationStructureKHR];

impl<'a> Checker<'a> {
    pub fn instantiate_vulkan(&mut self, template: Template, arguments: &[Argument]) -> Checked<Type> {
        use Argument::{Type as Of, Value as Number};
        let kind_of = |ty| self.as_object(ty).map(|object| object.kind);
        let object = match (template, arguments) {
            (Template::Pointer, _) => return self.buffer_pointer(arguments),
            (Template::Result, &[Of(ty, _)]) => return Ok(ty),
            (Template::Constant, &[Of(ty, _), Number(value)])
                if let Some(number) = self.as_arithmetic(ty)
                    && number.shape == Shape::Scalar
                    && !number.base.is_float() =>
            {
                let constant = self.module.constants.scalar(number.base.scalar(), value as u64);
                Object::new(Kind::Operand(Operand::Constant(constant)), ty)
            }
            (Template::Literal, &[Of(ty, _)]) if let Some(Kind::Operand(Operand::Constant(constant))) = kind_of(ty) => {
                let word = self.module.constants.as_integer(constant).unwrap_or(0) as u32;
                Object::new(Kind::Operand(Operand::Literal(word)), ty)
            }
            (Template::Opaque, &[Number(op @ 0..=0xffff), ref operands @ ..]) => {
                self.inline_type(Op(op as u16), operands, None)?
            }
            (Template::Sized, &[Number(op @ 0..=0xffff), Number(size), Number(alignment), ref operands @ ..]) => {
                let extent = (size, self.alignment(alignment)?);
                self.inline_type(Op(op as u16), operands, Some(extent))?
            }
            _ => {
                let name = TEMPLATES[template as usize].0;
                return self.fail(Code::Template, format!("`vk::{name}` cannot take these template arguments"));
            }
        };
        Ok(self.object_type(object))
    }

    /// `extent` is the size and alignment that the source states.
    fn inline_type(&mut self, op: Op, arguments: &[Argument], extent: Option<(i128, u32)>) -> Checked<Object> {
        let operands = arguments.iter().map(|&argument| self.type_operand(argument)).collect::<Checked<Vec<_>>>()?;
        let ty = self.known_type(op, arguments, &operands).unwrap_or_else(|| {
            let name = self.symbol(op.entry().map_or("SpirvType", |entry| entry.name()));
            self.module.types.add_opaque(OpaqueType { name, op, operands, requirements: Vec::new(), is_handle: false })
        });
        let natural = ty.as_scalar().map(|scalar| (scalar.bytes().into(), scalar.bytes()));
        let is_pointer = matches!(self.module.types.get(ty), hir::Type::Reference(_));
        let has_layout = is_pointer || natural.is_some() && natural == extent;
        let element = if is_pointer && let Argument::Type(pointee, _) = arguments[1] { pointee } else { Type::Void };
        Ok(Object::new(Kind::Inline { ty, has_layout }, element))
    }

    fn type_operand(&mut self, argument: Argument) -> Checked<Operand> {
        let Argument::Type(ty, _) = argument else {
            return self.fail(Code::Template, "a number must stand in `vk::integral_constant` here");
        };
        Ok(match self.as_object(ty) {
            Some(Object { kind: Kind::Operand(operand), .. }) => operand,
            Some(object) if object.is_resource() => Operand::Type(self.bound_type(ty, false)),
            _ if ty == Type::Void => Operand::Type(TypeId::VOID),
            _ => self.complete(ty, self.span).map(|()| Operand::Type(self.lowered(ty)))?,
        })
    }

    /// The tree's own form of a type, where it has one, so that its layout and its constants are known.
    fn known_type(&mut self, op: Op, arguments: &[Argument], operands: &[Operand]) -> Option<TypeId> {
        use Operand::{Constant, Literal, Type as Of};
        Some(match (op, operands) {
            (Op::TypeInt, &[Literal(bits), Literal(sign)]) => {
                TypeId::scalar(Scalar::of(if sign == 0 { ScalarKind::Unsigned } else { ScalarKind::Signed }, bits)?)
            }
            (Op::TypeFloat, &[Literal(bits @ 16..)]) => TypeId::scalar(Scalar::of(ScalarKind::Float, bits)?),
            (Op::TypeVector, &[Of(part), Literal(size @ 2..=4)]) => TypeId::vector(part.as_scalar()?, size as u8),
            (Op::TypeArray, &[Of(element), Constant(length)]) => {
                let length = u32::try_from(self.module.constants.as_integer(length)?).ok()?;
                self.module.types.array(element, ArrayLength::Fixed(length))
            }
            (Op::TypeRuntimeArray, &[Of(element)]) => self.module.types.array(element, ArrayLength::Unsized),
            (Op::TypePointer, &[Literal(class), Of(_)]) if class == StorageClass::PhysicalStorageBuffer.0 => {
                let pointer = self.buffer_pointer(&arguments[1..]).ok()?;
                self.lowered(pointer)
            }
            _ => return None,
        })
    }

    fn constant_word(&mut self, node: NodeId) -> Checked<u32> {
        let value = self.expression(node)?;
        self.literal_word(value)
    }

    fn literal_word(&mut self, value: Value) -> Checked<u32> {
        let is_float = value.ty.as_number().is_some_and(|number| number.base.is_float());
        let value = if is_float { self.convert(value, Type::FLOAT)? } else { value };
        match self.constant_of(value).and_then(|constant| self.module.value_of(constant)) {
            Some(known) if let [bits] = *known.components() => Ok(bits as u32),
            _ => self.fail_at(Code::NotConstant, self.span_of(value), "a SPIR-V literal must be a constant scalar"),
        }
    }

    fn constant_operand(&mut self, value: Value) -> Checked<Operand> {
        let value = self.concrete(value)?;
        match self.constant_of(value) {
            Some(constant) => Ok(Operand::Constant(constant)),
            None => self.fail_at(Code::NotConstant, self.span_of(value), "this operand must be a constant"),
        }
    }

    fn string_operand(&mut self, node: NodeId) -> Checked<chiaro_base::Symbol> {
        match self.tree.nodes[node].kind {
            NodeKind::String(text) => Ok(text),
            _ => self.fail_at(Code::Attribute, self.tree.nodes[node].span, "this must be a string"),
        }
    }

    fn requirements_in(&mut self, attributes: &'a [Attribute]) -> Checked<Vec<Requirement>> {
        let (span, mut found) = (self.span, Vec::new());
        for Attribute { name, arguments } in attributes {
            match (self.text(name.symbol), &arguments[..]) {
                ("vk::ext_capability", &[node]) => {
                    found.push(Requirement::Capability(Capability(self.constant_word(node)?)))
                }
                ("vk::ext_extension", &[node]) => found.push(Requirement::Extension(self.string_operand(node)?)),
                _ => {}
            }
        }
        self.span = span;
        Ok(found)
    }

    /// Has the module declare what `attributes` ask for, if an entry point reaches the current function.
    pub fn require_attributes(&mut self, attributes: &'a [Attribute]) -> Checked {
        for requirement in self.requirements_in(attributes)? {
            self.restrict("inline SPIR-V", Need::Declared(requirement));
        }
        Ok(())
    }

    /// The same, once `ty` is used.
    pub fn require_with_type(&mut self, ty: Type, attributes: &'a [Attribute]) -> Checked {
        let found = self.requirements_in(attributes)?;
        if !found.is_empty() {
            self.inline_spirv.requirements.entry(ty).or_default().extend(found);
        }
        Ok(())
    }

    /// The capability of Vulkan's memory model brings the model with it.
    pub fn declare_requirement(&mut self, requirement: Requirement, span: Span) -> Checked {
        if requirement == Requirement::Capability(Capability::VulkanMemoryModel) {
            let mut notes = self
                .module
                .globals
                .iter()
                .flat_map(|&id| &self.module.annotations[self.module[id].qualifiers.annotations]);
            if notes.any(|note| note.decoration == Decoration::Coherent) {
                self.span = span;
                return self.unsupported("Vulkan's memory model together with coherent resources");
            }
            self.module.features |= hir::Features::VULKAN_MEMORY_MODEL;
        }
        self.module.requirements.push(requirement);
        Ok(())
    }

    pub fn note_use_of(&mut self, ty: Type) {
        for requirement in self.inline_spirv.requirements.get(&ty).cloned().unwrap_or_default() {
            self.restrict("inline SPIR-V", Need::Declared(requirement));
        }
    }

    /// Adds the decorations that `attributes` give by number. Those that the tree has fields for go there.
    pub fn decorate_inline(&mut self, qualifiers: &mut Qualifiers, attributes: &'a [Attribute]) -> Checked {
        let span = self.span;
        for Attribute { name, arguments } in attributes {
            let Some(form) = self.text(name.symbol).strip_prefix("vk::ext_decorate").map(str::to_owned) else {
                continue;
            };
            let decoration = Decoration(self.constant_word(arguments[0])?);
            let operand = |&node: &NodeId| match form.as_str() {
                "_string" => self.string_operand(node).map(Operand::String),
                "_id" => self.expression(node).and_then(|value| self.constant_operand(value)),
                _ => self.constant_word(node).map(Operand::Literal),
            };
            let operands = arguments[1..].iter().map(operand).collect::<Checked<Vec<_>>>()?;
            match (decoration, &operands[..]) {
                (Decoration::Offset, &[Operand::Literal(offset)]) => qualifiers.set(Slot::Offset, offset),
                (Decoration::Location, &[Operand::Literal(location)]) => qualifiers.set(Slot::Location, location),
                (Decoration::BuiltIn, &[Operand::Literal(number)]) => qualifiers.built_in = Some(BuiltIn(number)),
                _ => self.decorate(qualifiers, decoration, &operands),
            }
        }
        self.span = span;
        Ok(())
    }

    /// The modes that `vk::spvexecutionmode` gives an entry point.
    pub fn inline_modes(&mut self, attributes: &'a [Attribute]) -> Checked<Vec<Mode>> {
        let mut modes = Vec::new();
        for Attribute { name, arguments } in attributes {
            if self.text(name.symbol) == "vk::spvexecutionmode" {
                modes.push(Mode { mode: ExecutionMode(self.constant_word(arguments[0])?), operands: Vec::new() });
            }
        }
        Ok(modes)
    }

    /// `vk::ext_execution_mode`, and with `takes_ids`, `vk::ext_execution_mode_id`.
    pub fn ask_for_mode(&mut self, arguments: &[Value], takes_ids: bool) -> Checked<Value> {
        let mode = ExecutionMode(self.literal_word(arguments[0])?);
        let operand = |&value: &Value| {
            if takes_ids { self.constant_operand(value) } else { self.literal_word(value).map(Operand::Literal) }
        };
        let operands = arguments[1..].iter().map(operand).collect::<Checked<_>>()?;
        self.restrict("inline SPIR-V", Need::Mode(self.inline_spirv.modes.len()));
        self.inline_spirv.modes.push(Mode { mode, operands });
        Ok(self.effects_of(&[]))
    }

    /// The call of a function that has `vk::ext_instruction`, with one argument for each parameter.
    pub fn inline_instruction(&mut self, function: FunctionId, arguments: &[Value]) -> Checked<Value> {
        let (span, syntax, signature) = (self.span, self.functions[function].syntax, self.signature_of(function));
        let opcode = self.within(self.functions[function].scope, |this| this.opcode_in(&syntax.attributes))?;
        let (mut inputs, mut values) = (Vec::new(), Vec::new());
        for ((written, parameter), &argument) in syntax.parameters.iter().zip(&signature.parameters).zip(arguments) {
            let has = |name| self.attribute(&written.attributes, name).is_some();
            let is_literal = has("vk::ext_literal");
            let is_place = has("vk::ext_reference") || parameter.passing != Passing::In;
            let value = if is_place { argument } else { self.convert(argument, parameter.ty)? };
            values.push(value);
            inputs.push(match self.module[value.expression].kind {
                hir::ExpressionKind::String(text) if is_literal => Input::Fixed(Operand::String(text)),
                _ if is_literal => self.literal_word(value)?.into(),
                _ => self.instruction_operand(value, is_place)?,
            });
        }
        self.span = span;
        if signature.result != Type::Void {
            self.complete(signature.result, span)?;
        }
        self.effects += 1;
        let scalar = self.lowered(signature.result).as_scalar().filter(|scalar| scalar.bits() <= 32);
        let pointer = values.first().and_then(|first| self.inline_pointer(first.ty));
        match (opcode, &inputs[..], scalar, pointer) {
            (Opcode::Core(Op::Constant), &[Input::Fixed(Operand::Literal(bits))], Some(scalar), _) => {
                let constant = self.module.constants.scalar(scalar, bits.into());
                Ok(self.constant(constant, signature.result))
            }
            // The pointee has a layout, which values lack.
            (Opcode::Core(Op::Load), [Input::Value(_), ..], _, Some(pointer)) => {
                let place = self.follow(values[0], pointer)?;
                self.convert(Value::temporary(place.expression, place.ty), signature.result)
            }
            (Opcode::Core(Op::Store), [Input::Value(_), _, ..], _, Some(pointer)) => {
                let place = self.follow(values[0], pointer)?;
                let value = self.convert(values[1], place.ty)?;
                self.assign(place, value).map(|stored| self.effects_of(&[stored.expression]))
            }
            _ => Ok(self.apply(opcode, signature.result, &inputs)),
        }
    }

    fn inline_pointer(&self, ty: Type) -> Option<Object> {
        let object = self.as_object(ty)?;
        match object.kind {
            Kind::Inline { .. } if object.element != Type::Void => Some(Object::new(Kind::Pointer, object.element)),
            _ => self.as_pointer(ty),
        }
    }

    fn opcode_in(&mut self, attributes: &'a [Attribute]) -> Checked<Opcode> {
        self.require_attributes(attributes)?;
        let arguments = &self.attribute(attributes, "vk::ext_instruction").ok_or(crate::Failed)?.arguments;
        let number = self.constant_word(arguments[0])?;
        let set = arguments.get(1).map(|&node| self.string_operand(node)).transpose()?;
        match (set.filter(|&set| !self.text(set).is_empty()), u16::try_from(number)) {
            (Some(set), _) => Ok(Opcode::Extended { set, number }),
            (None, Ok(op)) if op < u16::MAX => Ok(Opcode::Core(Op(op))),
            _ => self.fail(Code::Attribute, format!("{number} is not an opcode")),
        }
    }

    fn instruction_operand(&mut self, value: Value, is_place: bool) -> Checked<Input> {
        let is_resource = self.as_object(value.ty).is_some_and(|object| object.is_resource());
        let expression = if is_resource { self.resource_place(value, false) } else { value.expression };
        let is_stored = matches!(value.access, Access::Writable | Access::Const | Access::Uniform);
        match is_place {
            false => Ok(Input::Value(expression)),
            true if is_resource || is_stored && self.constant_of(value).is_none() => Ok(Input::Place(expression)),
            true => self.fail_at(Code::Call, self.span_of(value), "the instruction needs the address of a variable"),
        }
    }

    /// A variable whose built-in or storage class the source gives by number, or that holds a handle of an inline type.
    pub fn inline_variable(&mut self, declared: Declared<'a>, is_bound: bool) -> Checked<Option<Value>> {
        let Declared { name, ty, attributes, modifiers, .. } = declared;
        let mut qualifiers = self.qualifiers(ty, modifiers);
        let class = match self.attribute_number(attributes, "vk::ext_storage_class", 0)? {
            Some(class) => StorageClass(class),
            None if let Some(class) = self.inline_built_in(declared, &mut qualifiers)? => class,
            None if is_bound && self.is_inline_handle(ty) => StorageClass::UniformConstant,
            None => return Ok(None),
        };
        if declared.declarator.initializer.is_some() || self.holds(ty).intersects(Holds::RESOURCES) {
            return self.fail_at(Code::Attribute, name.span, "this can be no resource, and can have no initialiser");
        }
        self.decorate_inline(&mut qualifiers, attributes)?;
        let is_input = matches!(class, StorageClass::Input | StorageClass::UniformConstant);
        let is_integer =
            self.innermost(ty).as_number().is_some_and(|one| !one.base.is_float() && one.base != Base::Bool);
        let is_flat = class == StorageClass::Input && is_integer && self.options.stage == Some(Stage::Pixel);
        qualifiers.flags.set(Flags::FLAT, is_flat);
        // Like the other built-ins, it is declared only if it is used.
        let span = if qualifiers.built_in.is_some() { Span::NONE } else { name.span };
        let lowered = self.lowered(ty);
        let variable = self.new_variable(name.symbol, span, lowered, Storage::Global(class), qualifiers);
        self.inline_spirv.built_ins.extend(qualifiers.built_in.map(|built_in| (built_in, variable)));
        if let Some(built_in) = qualifiers.built_in.filter(|_| is_input) {
            self.stages.inputs.push((built_in, variable));
        }
        if class == StorageClass::UniformConstant {
            let binding = self.new_binding(name, attributes, declared.declarator.annotations.register)?;
            self.resources.bindings.push(Binding { variables: vec![variable], ..binding });
        }
        Ok(Some(self.variable(variable, ty, if is_input { Access::Const } else { Access::Writable })))
    }

    fn is_inline_handle(&mut self, ty: Type) -> bool {
        let Some(Object { kind: Kind::Inline { ty, .. }, .. }) = self.as_object(self.innermost(ty)) else {
            return false;
        };
        match self.module.types.get(self.module.types.innermost(ty)) {
            hir::Type::Opaque(id) => HANDLES.contains(&self.module.types.opaque(id).op),
            _ => self.module.types.contents(ty).contains(hir::Contents::HANDLE),
        }
    }

    fn inline_built_in(
        &mut self,
        declared: Declared<'a>,
        qualifiers: &mut Qualifiers,
    ) -> Checked<Option<StorageClass>> {
        const OUTPUT: &str = "vk::ext_builtin_output";
        let input = self.attribute_number(declared.attributes, "vk::ext_builtin_input", 0)?;
        let (number, class, modifiers) = match (input, self.attribute_number(declared.attributes, OUTPUT, 0)?) {
            (None, None) => return Ok(None),
            (Some(number), None) => (number, StorageClass::Input, Modifiers::STATIC | Modifiers::CONST),
            (None, Some(number)) => (number, StorageClass::Output, Modifiers::STATIC),
            _ => return self.fail(Code::Attribute, "a built-in cannot be both an input and an output"),
        };
        let is_opposite = |&(other, variable): &(BuiltIn, VariableId)| {
            other.0 == number && self.module[variable].storage != Storage::Global(class)
        };
        if self.inline_spirv.built_ins.iter().any(is_opposite) {
            return self.fail(Code::Attribute, "a built-in cannot be both an input and an output");
        }
        if declared.modifiers & (Modifiers::STATIC | Modifiers::CONST) != modifiers {
            let message = "a built-in input must be `static const`, and an output `static`";
            return self.fail_at(Code::Attribute, declared.name.span, message);
        }
        qualifiers.built_in = Some(BuiltIn(number));
        Ok(Some(class))
    }
}
