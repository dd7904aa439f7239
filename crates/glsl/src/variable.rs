//! Declarations of variables and constants (GLSL 4.60 §4.3).

use chiaro_base::{Span, Symbol};
use chiaro_hir::{
    ConstantId, ConstantKind, Contents, ExpressionId, Flags, Qualifiers, Scalar, Statement, StatementId, StatementKind,
    Storage, StructKind, Type, TypeId, Variable, VariableId,
};
use chiaro_spirv::{Op, StorageClass};

use crate::access::PACK_420;
use crate::array::Owner;
use crate::availability::{Availability, desktop, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::initializer::Initializer;
use crate::layout_qualifier::Site;
use crate::qualifier::{Markers, Qualification, StorageQualifier};
use crate::scope::Entity;

const RUN_TIME_INITIALIZERS: Availability = since(0, u16::MAX).or(&[EXT_shader_non_constant_global_initializers]);

/// One name of a declaration, with its whole type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declarator {
    pub name: Symbol,
    pub span: Span,
    pub ty: TypeId,
}

impl Checker<'_> {
    /// A declaration with a type and no name.
    pub fn declare_type_alone(&mut self, qualification: &Qualification, ty: TypeId, span: Span) {
        if self.module.types.get(ty) == Type::AtomicCounter {
            self.set_counter_offset(&qualification.common, span);
        } else if qualification.common.precision != chiaro_hir::Precision::None {
            self.declared_precision(ty, qualification.common.precision, span);
        } else if qualification.has_layout {
            self.warning(Code::Layout, qualification.span, "a layout qualifier means nothing without a variable");
        }
    }

    /// `while (bool name = value)`: returns the declaration, and the assignment that each iteration makes.
    pub fn declare_condition(
        &mut self,
        qualification: &Qualification,
        declarator: Declarator,
        initializer: &Initializer,
    ) -> (StatementId, ExpressionId) {
        let value = self.initial_value(declarator.ty, initializer);
        let statement = self.declare_local(qualification, declarator, None);
        let (target, span) =
            (self.name_expression(declarator.name, declarator.span), declarator.span.to(self.span_of(value)));
        let kind = chiaro_hir::ExpressionKind::Assign { op: None, target, value };
        (statement, self.push_unfolded(kind, declarator.ty, chiaro_hir::Precision::None, span))
    }

    /// Returns the statement of a local's declaration.
    pub fn declare_variable(
        &mut self,
        qualification: &Qualification,
        mut declarator: Declarator,
        initializer: Option<&Initializer>,
    ) -> Option<StatementId> {
        let Declarator { name, span, .. } = declarator;
        if self.text(name).starts_with("gl_") {
            let value = initializer.map(|initializer| self.initial_value(declarator.ty, initializer));
            if self.redeclare_builtin(qualification, declarator)
                || self.redeclare_builtin_constant(qualification, name, value, span)
            {
                return None;
            }
        }
        self.check_not_reserved(name, span);
        self.check_not_builtin_function(name, span);
        if declarator.ty == TypeId::VOID {
            self.error(Code::TypeMismatch, span, "a variable cannot be `void`");
            declarator.ty = TypeId::ERROR;
        }
        if qualification.is_const && self.module.types.contents(declarator.ty).contains(Contents::REFERENCE) {
            self.error(Code::Qualifier, span, "a reference cannot be `const`");
        }
        if initializer.is_some() && self.opaque_op(declarator.ty) == Some(Op::TypeRayQueryKHR) {
            self.error(Code::Initializer, span, "a ray query is initialised by `rayQueryInitializeEXT` alone");
        }
        if self.gather_uniform(qualification, declarator, initializer.is_some()) {
            return None;
        }
        let value = initializer.map(|initializer| self.initial_value(declarator.ty, initializer));
        match value {
            Some(value)
                if self.is_error(value)
                    && self.module.types.contents(declarator.ty).contains(Contents::UNSIZED_ARRAY) =>
            {
                declarator.ty = TypeId::ERROR
            }
            Some(value) => {
                declarator.ty = self.adopt_lengths(declarator.ty, self.type_of(value));
                self.check_whole_value(declarator.ty, span, "an initial value");
                if !qualification.is_const && self.resize_array(qualification, declarator) {
                    return self.initialize_resized(qualification, declarator, value);
                }
            }
            None if qualification.is_const => {
                _ = self.error(Code::Initializer, span, format!("the constant `{}` needs a value", self.text(name)))
            }
            None if self.resize_array(qualification, declarator) => return None,
            None => {}
        }
        if self.scopes.is_global() {
            self.declare_global(qualification, declarator, value, initializer.is_some_and(Initializer::is_null));
            return None;
        }
        Some(self.declare_local(qualification, declarator, value))
    }

    /// §4.1.9: an array without a size may be declared again with one.
    fn resize_array(&mut self, qualification: &Qualification, Declarator { name, span, ty }: Declarator) -> bool {
        let Some(Entity::Variable(id)) = self.scopes.look_up_here(name).map(|binding| binding.entity) else {
            return false;
        };
        let (old, storage) = (self.module[id].ty, self.module[id].storage);
        let is_per_vertex =
            matches!(storage, Storage::Global(class) if self.is_per_vertex(class, qualification.common.flags));
        let is_open =
            self.is_unsized(old) && !self.language.is_es() || is_per_vertex && (old == ty || self.is_unsized(ty));
        let element = |ty| self.module.types.as_array(ty).map(|(element, _)| element);
        if !is_open || element(old).is_none() || element(old) != element(ty) {
            return false;
        }
        if !self.is_unsized(ty) {
            self.close_array(Owner::Variable(id), ty, span);
        }
        if is_per_vertex {
            self.size_per_vertex_arrays(span);
        }
        true
    }

    /// The declaration that gives an array its size may also give it a value.
    fn initialize_resized(
        &mut self,
        qualification: &Qualification,
        Declarator { name, span, ty }: Declarator,
        value: ExpressionId,
    ) -> Option<StatementId> {
        let target = self.name_expression(name, span);
        let (span, owner) = (span.to(self.span_of(value)), self.owner_of(target));
        if let Some(Owner::Variable(id)) = owner.filter(|_| self.scopes.is_global()) {
            let mut variable = self.module[id].clone();
            let late_value = self.initialize_global(&mut variable, qualification, value, false);
            self.module.variables[id] = variable;
            self.initialize_at_start(id, late_value);
            return None;
        }
        let kind = chiaro_hir::ExpressionKind::Assign { op: None, target, value };
        let assignment = self.push_unfolded(kind, ty, chiaro_hir::Precision::None, span);
        Some(self.module.statements.push(Statement { kind: StatementKind::Expression(assignment), span }))
    }

    fn declare_local(
        &mut self,
        qualification: &Qualification,
        declarator: Declarator,
        value: Option<ExpressionId>,
    ) -> StatementId {
        let Declarator { name, span, ty } = declarator;
        let mut variable = Variable {
            name,
            span,
            ty,
            storage: Storage::Local,
            qualifiers: self.resolve_qualifiers(qualification, ty, span),
            value: None,
        };
        if !qualification.is_empty() {
            if qualification.storage.is_some() {
                self.error(Code::Qualifier, qualification.span, "a local variable cannot have a storage qualifier");
            }
            self.allow_only(
                qualification,
                Flags::PRECISE | plain_flags(qualification) | self.memory_flags_for(ty),
                "a local variable",
            );
        }
        self.check_plain_type(declarator);
        if qualification.is_const
            && let Some(value) = value
        {
            variable.qualifiers.flags |= Flags::IMMUTABLE;
            match self.module.constant_of(value) {
                Some(constant) => (variable.storage, variable.value) = (Storage::Constant, Some(constant)),
                None if self.is_error(value) => variable.ty = TypeId::ERROR,
                None => {
                    _ = self.require(
                        &PACK_420,
                        self.span_of(value),
                        "a `const` whose value is not a constant expression",
                    )
                }
            }
        }
        let initializer = value.filter(|_| variable.storage == Storage::Local);
        let variable = self.module.variables.push(variable);
        self.declare_name(name, Entity::Variable(variable), span);
        let span = value.map_or(span, |value| span.to(self.span_of(value)));
        self.module.statements.push(Statement { kind: StatementKind::Declare { variable, initializer }, span })
    }

    /// A local that nothing names is kept for the debugger, unless its type would ask more of the device.
    pub fn drop_costly_locals(&mut self) {
        let module = &mut *self.module;
        for id in module.statements.ids() {
            if let StatementKind::Declare { variable, initializer: None } = module[id].kind
                && module[variable].storage == Storage::Local
                && self.first_uses[variable].is_none()
            {
                let contents = module.types.contents(module[variable].ty);
                if contents.contains(Contents::HANDLE)
                    || contents.scalars().any(|it| it != Scalar::Bool && it.bits() != 32)
                {
                    module.statements[id].kind = StatementKind::Block(Default::default());
                }
            }
        }
    }

    /// The memory qualifiers that a variable or parameter of `ty` can have.
    pub fn memory_flags_for(&self, ty: TypeId) -> Flags {
        let is_reference =
            matches!(self.module.types.get(self.module.types.innermost(ty)), Type::Reference(_) | Type::Error);
        let is_tensor = self.opaque_op(self.module.types.innermost(ty)) == Some(Op::TypeTensorARM);
        if is_reference || is_tensor || self.storage_image(ty).is_some() { Flags::MEMORY } else { Flags::empty() }
    }

    /// The type of a variable that belongs to the invocation itself.
    fn check_plain_type(&mut self, Declarator { span, ty, .. }: Declarator) {
        if ty.as_numeric().is_none() {
            self.check_lengths(ty, !self.language.is_es(), span);
            let is_local_handle = matches!(
                self.opaque_op(self.module.types.innermost(ty)),
                Some(Op::TypeRayQueryKHR | Op::TypeHitObjectEXT | Op::TypeHitObjectNV)
            );
            if self.module.types.contents(ty).contains(Contents::HANDLE)
                && !is_local_handle
                && !self.language.is_enabled(ARB_bindless_texture)
            {
                self.error(
                    Code::Opaque,
                    span,
                    format!("only a uniform or a parameter can be of `{}`", self.type_name(ty)),
                );
            }
        }
        self.require_arithmetic(ty, span, "a variable outside a block");
    }

    fn declare_global(
        &mut self,
        qualification: &Qualification,
        declarator: Declarator,
        value: Option<ExpressionId>,
        is_null: bool,
    ) {
        let Declarator { name, span, mut ty } = declarator;
        let mut class = self.storage_class(qualification);
        if class == StorageClass::Uniform {
            let is_counter = self.module.types.contents(ty).contains(Contents::ATOMIC_COUNTER);
            class = if is_counter { StorageClass::AtomicCounter } else { StorageClass::UniformConstant };
        }
        self.check_layout(qualification, Site::Variable, class, ty, span);
        let mut qualifiers = self.resolve_qualifiers(qualification, ty, span);
        let mut allowed = Flags::PRECISE | Flags::MATRIX_ORDER | self.memory_flags_for(ty);
        match class {
            StorageClass::Input | StorageClass::Output => {
                allowed |= self.interface_flags(class) - Flags::PER_TASK;
                if let Some((element, length)) = self.module.types.as_array(ty) {
                    let element = self.with_view_dimension(element, qualifiers.flags, span);
                    ty = self.module.types.array(element, length);
                }
                self.check_interface_variable(qualification, &mut qualifiers, class, Declarator { ty, ..declarator });
            }
            StorageClass::UniformConstant | StorageClass::AtomicCounter => {
                allowed |= Flags::NON_PRIVATE;
                ty = self.apply_format(ty, qualification, span);
                self.check_loose_uniform(&mut qualifiers, declarator);
            }
            _ if qualification.storage == Some(StorageQualifier::Buffer) => {
                _ = self.error(Code::Block, span, "a buffer variable must be in a block")
            }
            StorageClass::Private | StorageClass::Workgroup => {
                // Older shaders put `centroid` on plain globals, where it means nothing.
                allowed |= if class == StorageClass::Private {
                    plain_flags(qualification) | Flags::CENTROID
                } else {
                    self.check_addressable(ty, span);
                    Flags::MEMORY
                };
                self.check_plain_type(declarator);
            }
            _ => allowed |= Flags::MEMORY,
        }
        self.allow_flags(qualifiers.flags, allowed, qualification.span, "this global");
        self.check_attachment(class, &qualifiers, ty, span);
        if class == StorageClass::UniformConstant && qualification.markers.contains(Markers::TILE_ATTACHMENT) {
            class = StorageClass::TileAttachmentQCOM;
        }
        let mut variable = Variable { name, span, ty, storage: Storage::Global(class), qualifiers, value: None };
        self.place_in_heap(qualification, &mut variable);
        let late_value = value.and_then(|value| self.initialize_global(&mut variable, qualification, value, is_null));
        if qualification.constant_id.is_some() && !qualification.is_const {
            self.error(Code::Layout, span, "`constant_id` belongs on a scalar constant");
        }
        let id = self.add_global(variable);
        self.declare_name(name, Entity::Variable(id), span);
        if let Some(value) = value.filter(|_| self.module[id].storage == Storage::Global(StorageClass::Private)) {
            self.tree_notes.items.push(crate::tree::Item::Initializer(id, value));
        }
        self.initialize_at_start(id, late_value);
    }

    fn initialize_at_start(&mut self, id: VariableId, value: Option<ExpressionId>) {
        if let Some(value) = value {
            let span = self.module[id].span;
            let kind = StatementKind::Declare { variable: id, initializer: Some(value) };
            let statement = self.module.statements.push(Statement { kind, span: span.to(self.span_of(value)) });
            self.module.initializers.push(statement);
        }
    }

    /// Returns `value` if it has to be computed when the shader starts.
    fn initialize_global(
        &mut self,
        variable: &mut Variable,
        qualification: &Qualification,
        value: ExpressionId,
        is_null: bool,
    ) -> Option<ExpressionId> {
        let (constant, span) = (self.module.constant_of(value), self.span_of(value));
        let is_known = constant.is_some_and(|constant| !self.module.constants[constant].specialized);
        variable.value = constant;
        match variable.storage {
            _ if self.is_error(value) => variable.ty = if qualification.is_const { TypeId::ERROR } else { variable.ty },
            _ if qualification.is_const => {
                variable.qualifiers.flags |= Flags::IMMUTABLE;
                if let Some(constant) = constant {
                    variable.storage = Storage::Constant;
                    variable.value =
                        Some(qualification.constant_id.map_or(constant, |id| self.specializable(id, constant, span)));
                } else {
                    self.error(Code::NotConstant, span, "a global constant's value must be a constant expression");
                    variable.ty = TypeId::ERROR;
                }
            }
            Storage::Global(StorageClass::Private) if constant.is_none() => {
                self.require(&RUN_TIME_INITIALIZERS, span, "a global whose initial value is not a constant expression");
                return Some(value);
            }
            Storage::Global(StorageClass::Private) => {}
            Storage::Global(StorageClass::Workgroup) if is_null => {
                variable.value = Some(self.module.constants.intern(variable.ty, ConstantKind::Null, &[]));
            }
            Storage::Global(StorageClass::UniformConstant) if is_known => {
                _ = self.require(const { &desktop(120) }, span, "an initial value for a uniform")
            }
            Storage::Global(StorageClass::UniformConstant) => {
                _ = self.error(Code::NotConstant, span, "a uniform's initial value must be a constant expression")
            }
            _ => {
                _ = self.error(
                    Code::Initializer,
                    span,
                    "a variable with this storage qualifier cannot have an initial value",
                )
            }
        }
        None
    }

    /// GL_KHR_vulkan_glsl: `layout(constant_id = …) const`.
    pub fn specializable(&mut self, id: u32, default: ConstantId, span: Span) -> ConstantId {
        if let Some(first) = self.constant_ids.insert(id, span) {
            self.session
                .error(Code::Overlap, span, format!("the constant id {id} is taken"))
                .label(first, "by this")
                .emit();
        }
        let constant = self.module.constants[default];
        match constant.kind {
            ConstantKind::Scalar(default) => {
                self.module.constants.intern(constant.ty, ConstantKind::Specializable { id: Some(id), default }, &[])
            }
            _ if constant.specialized => {
                self.error(Code::NotConstant, span, "a specialisation constant's default cannot depend on another");
                default
            }
            _ => default,
        }
    }

    /// Adds a global to the module, unless an earlier source of the stage has declared it.
    pub fn add_global(&mut self, variable: Variable) -> VariableId {
        let id = self.merge_global(&variable).unwrap_or_else(|| {
            let id = self.module.variables.push(variable);
            self.module.globals.push(id);
            id
        });
        let Variable { storage, qualifiers: Qualifiers { flags, .. }, .. } = self.module[id];
        if matches!(storage, Storage::Global(class) if self.is_per_vertex(class, flags)) {
            self.add_per_vertex_array(id);
        }
        if self.module.globals.last() == Some(&id) && !self.is_from_earlier_source(id) {
            self.claim_locations(id);
            self.capture_output(id);
        }
        id
    }

    /// The block that `variable` is an instance, or an array of instances, of.
    pub fn block_of(&self, variable: &Variable) -> Option<chiaro_hir::StructId> {
        let types = &self.module.types;
        types.as_struct(types.innermost(variable.ty)).filter(|&id| types.structs[id].kind == StructKind::Block)
    }

    /// `invariant name;` and `precise name;` (§4.8.1, §4.9).
    pub fn requalify(&mut self, qualification: &Qualification, name: Symbol, span: Span) {
        if qualification.markers.contains(Markers::BUFFER_REFERENCE) {
            return self.declare_reference(name, span);
        }
        if self.redeclare_builtin_constant(qualification, name, None, span) {
            return;
        }
        let flags = qualification.common.flags;
        let was_used = self.is_used(name);
        let target = self.name_expression(name, span);
        let Some(place) = self.place(target) else { return };
        if qualification.storage.is_some()
            || qualification.is_const
            || qualification.common.precision != chiaro_hir::Precision::None
        {
            self.error(Code::Qualifier, span, "only `invariant` and `precise` can be added to a variable");
        }
        self.allow_only(qualification, Flags::INVARIANT | Flags::PRECISE, "a variable that is already declared");
        if flags.contains(Flags::INVARIANT) {
            let allowed =
                if let Storage::Global(class) = place.storage { self.interface_flags(class) } else { Flags::empty() };
            self.allow_flags(Flags::INVARIANT, allowed, span, "this variable");
            if !self.scopes.is_global() || was_used {
                self.error(
                    Code::Qualifier,
                    span,
                    "`invariant` must be added at global scope, before the variable is used",
                );
            }
        }
        if !was_used {
            self.forget_use(name);
        }
        if let Some(owner) = self.owner_of(target) {
            self.owner_qualifiers(owner).flags |= flags & (Flags::INVARIANT | Flags::PRECISE);
        }
    }
}

/// A constant is the same in every invocation.
fn plain_flags(qualification: &Qualification) -> Flags {
    if qualification.is_const { Flags::empty() } else { Flags::NON_UNIFORM }
}
