//! Interface blocks, and the defaults that they inherit (GLSL 4.60 §4.3.9, §4.4.5; GL_EXT_buffer_reference).

use chiaro_base::{Span, Symbol};
use chiaro_hir::layout::Rules;
use chiaro_hir::{
    Contents, Flags, Member, Packing, Precision, Qualifiers, Slot, Storage, Struct, StructId, StructKind, Type, TypeId,
    Variable,
};
use chiaro_spirv::{StorageClass, Version};

use crate::array::Dimensions;
use crate::availability::{ALWAYS, Availability, extension, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::layout_qualifier::{ENHANCED_LAYOUTS, Site};
use crate::qualifier::Qualification;
use crate::scope::Entity;
use crate::stage::Stage;
use crate::stage_layout::Subject;
use crate::structure::MemberDeclaration;

const IO_BLOCKS: Availability =
    since(150, 320).or(&[EXT_shader_io_blocks, OES_shader_io_blocks, ARB_separate_shader_objects]);
const UNIFORM_BLOCKS: Availability = since(140, 300).or(&[ARB_uniform_buffer_object]);

/// What `layout(…) uniform;` and its like have set so far in this source.
#[derive(Default)]
pub(crate) struct Defaults {
    uniform: Qualifiers,
    buffer: Qualifiers,
    shared: Qualifiers,
    pub output: Qualifiers,
    /// The blocks so far. Each storage class has names of its own.
    block_names: rustc_hash::FxHashMap<(StorageClass, Symbol), Span>,
}

impl Defaults {
    fn of(&mut self, class: StorageClass) -> Option<&mut Qualifiers> {
        match class {
            StorageClass::Uniform => Some(&mut self.uniform),
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => Some(&mut self.buffer),
            StorageClass::Workgroup => Some(&mut self.shared),
            StorageClass::Output => Some(&mut self.output),
            _ => None,
        }
    }
}

pub(crate) struct BlockDeclaration<'a> {
    pub qualification: &'a Qualification,
    pub name: Symbol,
    pub span: Span,
    pub members: Vec<MemberDeclaration>,
    pub instance: Option<Instance>,
}

pub(crate) struct Instance {
    pub name: Symbol,
    pub span: Span,
    pub dimensions: Dimensions,
}

impl Checker<'_> {
    pub fn start_defaults(&mut self) {
        self.defaults.output.set(Slot::XfbBuffer, 0);
        if self.language.stage == Stage::Geometry {
            self.defaults.output.set(Slot::Stream, 0);
        }
    }

    /// A declaration that is qualifiers alone.
    pub fn declare_defaults(&mut self, qualification: &Qualification) {
        let (span, mut written) = (qualification.span, qualification.common);
        if !self.scopes.is_global() {
            self.error(Code::Layout, span, "a default layout belongs at global scope");
            return;
        }
        let class = self.storage_class(qualification);
        self.allow_flags(written.flags, Flags::MATRIX_ORDER, span, "a default layout");
        if written.precision != Precision::None
            || qualification.storage.is_none() != qualification.settings.iter().any(|it| it.stands_alone())
        {
            self.error(
                Code::Qualifier,
                span,
                "qualifiers without a declaration must be a layout with `uniform`, `buffer`, `in` or `out`",
            );
            return;
        }
        self.check_layout(qualification, Site::Default, class, TypeId::VOID, span);
        self.apply_settings(&qualification.settings, Subject::of(class));
        let Some(defaults) = self.defaults.of(class) else { return };
        written.inherit(defaults, &[Slot::XfbBuffer, Slot::Stream]);
        inherit_layout(&mut written, defaults);
        *defaults = written;
        self.set_feedback_stride(&written, span);
    }

    /// Makes `name` a reference type, whose block may come later or be the one that is being read.
    pub fn declare_reference(&mut self, name: Symbol, span: Span) {
        if self.undefined_reference(name).is_none() {
            let definition =
                Struct { name, span, kind: StructKind::Block, qualifiers: Qualifiers::default(), members: Vec::new() };
            let block = self.module.types.structs.push(definition);
            let ty = self.module.types.intern(Type::Reference(block));
            self.declare_name(name, Entity::Type(ty), span);
        }
    }

    fn undefined_reference(&self, name: Symbol) -> Option<StructId> {
        let Entity::Type(ty) = self.scopes.look_up_here(name)?.entity else { return None };
        let Type::Reference(block) = self.module.types.get(ty) else { return None };
        self.module.types.structs[block].members.is_empty().then_some(block)
    }

    /// GL_EXT_buffer_reference2: a block's size, rounded up to its references' alignment.
    pub fn reference_stride(&mut self, block: StructId, span: Span) -> u64 {
        let definition = &self.module.types.structs[block];
        let alignment = definition.qualifiers.get(Slot::ReferenceAlign).unwrap_or(16).into();
        let (Some(last), Some(rules)) = (
            definition.members.last().filter(|last| !self.is_unsized(last.ty)).cloned(),
            Rules::of_block(self.module, block),
        ) else {
            self.error(Code::Operands, span, "arithmetic on a reference needs its block to have a known size");
            return alignment;
        };
        let start = self.layouts.of_struct(self.module, block, rules).offsets.last().copied().unwrap_or(0);
        let end = start.saturating_add(self.layouts.extent(self.module, last.ty, rules.inside(&last)).size);
        end.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
    }

    pub fn declare_block(&mut self, declaration: BlockDeclaration<'_>) {
        let BlockDeclaration { qualification, name, span, .. } = declaration;
        if !self.scopes.is_global() {
            self.error(Code::Block, span, "a block belongs at global scope");
        }
        let class = self.storage_class(qualification);
        self.check_block_storage(qualification, class, span);
        self.check_layout(qualification, Site::Block, class, TypeId::VOID, span);
        let mut qualifiers = self.block_qualifiers(qualification, class, span);
        let mut members = Vec::new();
        for MemberDeclaration { qualification: own, declarators } in &declaration.members {
            for &declarator in declarators {
                let member = self.member(own, declarator);
                members.push(self.block_member(member, own, &qualifiers, class));
            }
        }
        self.check_member_names(&members);
        if self.text(name).starts_with("gl_") && self.redeclare_builtin_block(&declaration, class, qualifiers, &members)
        {
            return;
        }
        for (index, member) in members.iter().enumerate() {
            self.check_not_reserved(member.name, member.span);
            let is_runtime = index + 1 == members.len() && self.sizes_at_run_time(class);
            self.check_lengths(member.ty, is_runtime || !self.language.is_es(), member.span);
        }
        self.check_not_reserved(name, span);
        self.spread_location(&mut qualifiers, &mut members, class, span);
        let definition = Struct { name, span, kind: StructKind::Block, qualifiers, members };
        let block = match self.undefined_reference(name).filter(|_| class == StorageClass::PhysicalStorageBuffer) {
            Some(block) => {
                self.module.types.structs[block] = definition;
                block
            }
            None => self.module.types.structs.push(definition),
        };
        self.tree_notes.packed_blocks.extend(qualification.common.packing.map(|_| block));
        self.check_offsets(block);
        self.spread_feedback_offset(block, &mut qualifiers);
        if class != StorageClass::PhysicalStorageBuffer {
            self.declare_block_name(class, name, span);
            self.declare_instance(&declaration, block, class, qualifiers);
        } else if declaration.instance.is_some() {
            // The instance of a reference block is an ordinary buffer of the same shape.
            let copy = self.module.types.structs.push(self.module.types.structs[block].clone());
            qualifiers.clear(Slot::ReferenceAlign);
            self.declare_instance(&declaration, copy, StorageClass::StorageBuffer, qualifiers);
        }
    }

    fn check_block_storage(&mut self, qualification: &Qualification, class: StorageClass, span: Span) {
        let availability = match (class, self.language.stage) {
            (StorageClass::Private, _) => {
                self.error(Code::Block, span, "a block needs `uniform`, `buffer`, `in` or `out`");
                return;
            }
            (StorageClass::Input, Stage::Vertex) | (StorageClass::Output, Stage::Fragment) => {
                self.error(Code::Block, span, "vertex inputs and fragment outputs cannot be in a block");
                return;
            }
            (StorageClass::Output, Stage::Mesh) => &ALWAYS,
            (StorageClass::Output, Stage::Task) | (StorageClass::Input, Stage::Mesh)
                if qualification.common.flags.contains(Flags::PER_TASK) =>
            {
                &ALWAYS
            }
            (StorageClass::Input | StorageClass::Output, _) if self.check_stage_has(class, span) => &IO_BLOCKS,
            (StorageClass::Workgroup, _)
                if self.language.target.is_some() && !self.language.spirv_at_least(Version::V1_4) =>
            {
                self.error(Code::Unavailable, span, "a `shared` block needs SPIR-V 1.4 or later");
                return;
            }
            (StorageClass::Workgroup, _) => const { &extension(&[EXT_shared_memory_block]) },
            (StorageClass::Uniform, _) => &UNIFORM_BLOCKS,
            _ => &ALWAYS,
        };
        self.require(availability, span, "this kind of block");
        // Interpolation and invariance are for the members to say.
        let of_members =
            (Flags::INTERPOLATION - Flags::PER_VERTEX) | Flags::CENTROID | Flags::SAMPLE | Flags::INVARIANT;
        self.allow_flags(qualification.common.flags, self.member_flags(class) - of_members, span, "this block");
        if qualification.common.precision != Precision::None {
            self.error(Code::Precision, span, "a block cannot have a precision");
        }
    }

    fn member_flags(&self, class: StorageClass) -> Flags {
        let own = match class {
            StorageClass::Input | StorageClass::Output => self.interface_flags(class) - Flags::NON_UNIFORM,
            StorageClass::Uniform | StorageClass::PushConstant if self.language.target.is_none() => Flags::NON_PRIVATE,
            _ => Flags::MEMORY,
        };
        own | Flags::PRECISE | Flags::MATRIX_ORDER
    }

    fn block_qualifiers(&mut self, qualification: &Qualification, class: StorageClass, span: Span) -> Qualifiers {
        use StorageClass as Class;
        let mut qualifiers = self.resolve_qualifiers(qualification, TypeId::ERROR, span);
        let packing = match class {
            _ if qualifiers.flags.contains(Flags::PER_TASK) => Packing::Std430,
            Class::Output => {
                self.inherit_output_defaults(&mut qualifiers);
                return qualifiers;
            }
            Class::Uniform | Class::StorageBuffer if self.language.target.is_none() => Packing::Shared,
            Class::Uniform => Packing::Std140,
            Class::StorageBuffer
            | Class::PhysicalStorageBuffer
            | Class::PushConstant
            | Class::ShaderRecordBufferKHR
            | Class::Workgroup => Packing::Std430,
            _ => return qualifiers,
        };
        if let Some(defaults) = self.defaults.of(class) {
            inherit_layout(&mut qualifiers, defaults);
        }
        qualifiers.packing.get_or_insert(packing);
        if !qualifiers.flags.intersects(Flags::MATRIX_ORDER | Flags::PER_TASK) {
            qualifiers.flags |= Flags::COLUMN_MAJOR;
        }
        qualifiers
    }

    fn block_member(
        &mut self,
        mut member: Member,
        own: &Qualification,
        block: &Qualifiers,
        class: StorageClass,
    ) -> Member {
        let Member { span, ty, .. } = member;
        if own.is_const || own.storage.is_some() && !self.names_class(own, class) {
            self.error(Code::Block, span, "a member's storage qualifier must be its block's");
        }
        self.check_layout(own, Site::Member, class, ty, span);
        let qualifiers = &mut member.qualifiers;
        let of_handle =
            if self.language.is_enabled(ARB_bindless_texture) { self.memory_flags_for(ty) } else { Flags::empty() };
        self.allow_flags(qualifiers.flags, self.member_flags(class) | of_handle, span, "a member of this block");
        for (slot, name) in [(Slot::Stream, "stream"), (Slot::XfbBuffer, "xfb_buffer")] {
            if qualifiers.has(slot) && qualifiers.get(slot) != block.get(slot) {
                self.error(Code::Layout, span, format!("a member's `{name}` must be its block's"));
            }
        }
        if qualifiers.has(Slot::Offset) && self.language.target.is_none() {
            self.require(&ENHANCED_LAYOUTS, span, "`offset` on a block's member");
        }
        inherit_layout(qualifiers, block);
        qualifiers.inherit(block, &[Slot::Align, Slot::Stream]);
        qualifiers.flags |= block.flags - Flags::MATRIX_ORDER;
        member.ty = self.with_view_dimension(ty, qualifiers.flags, span);
        if matches!(class, StorageClass::Input | StorageClass::Output) && !qualifiers.flags.contains(Flags::PER_TASK) {
            if !self.text(member.name).starts_with("gl_") {
                self.check_interface_type(class, qualifiers.flags, ty, span);
            }
            self.check_component(qualifiers, ty, span);
        } else if self.module.types.contents(ty).intersects(Contents::HANDLE | Contents::COOPERATIVE)
            && !self.language.is_enabled(ARB_bindless_texture)
        {
            self.error(Code::Opaque, span, format!("a block cannot hold `{}`", self.type_name(ty)));
        } else {
            self.check_addressable(ty, span);
        }
        member
    }

    /// A float of less than a byte has no address, so other invocations cannot share it.
    pub fn check_addressable(&mut self, ty: TypeId, span: Span) {
        if let Some(scalar) = self.module.types.contents(ty).scalars().find(|it| it.is_float() && it.bits() < 8) {
            let name = self.type_name(TypeId::scalar(scalar));
            self.error(Code::Interface, span, format!("a block or a `shared` variable cannot hold `{name}`"));
        }
    }

    /// Whether a member's storage qualifier is the one that a block in `class` has.
    fn names_class(&mut self, own: &Qualification, class: StorageClass) -> bool {
        use StorageClass as Class;
        let named = self.storage_class(own);
        named == class
            || matches!(
                (named, class),
                (Class::Uniform, Class::PushConstant)
                    | (Class::StorageBuffer, Class::PhysicalStorageBuffer | Class::ShaderRecordBufferKHR)
            )
    }

    /// §4.4.1: once a member has a location, each has its own, and the block none.
    fn spread_location(&mut self, block: &mut Qualifiers, members: &mut [Member], class: StorageClass, span: Span) {
        let has_location = |member: &Member| member.qualifiers.has(Slot::Location);
        if !block.has(Slot::Location)
            && let Some(member) = members.iter().find(|it| it.qualifiers.has(Slot::Component) && !has_location(it))
        {
            self.error(Code::Layout, member.span, "`component` needs a location");
        }
        if !members.iter().any(has_location) {
            return;
        }
        if !block.has(Slot::Location) && !members.iter().all(has_location) {
            self.error(Code::Layout, span, "either the block needs a location, or all or none of its members");
            return;
        }
        let mut next = block.get(Slot::Location).unwrap_or(0);
        block.clear(Slot::Location);
        for member in members {
            let location = member.qualifiers.get(Slot::Location).unwrap_or(next);
            member.qualifiers.set(Slot::Location, location);
            next =
                location.saturating_add(self.location_count(self.one_view(member.ty, member.qualifiers.flags), class));
        }
    }

    /// §4.4.5. Vulkan allows offsets in any order, so long as no members overlap.
    fn check_offsets(&mut self, block: StructId) {
        let members = &self.module.types.structs[block].members;
        let is_explicit = |member: &&Member| member.qualifiers.has(Slot::Offset) || member.qualifiers.has(Slot::Align);
        let (Some(rules), Some(first)) = (Rules::of_block(self.module, block), members.iter().find(is_explicit)) else {
            return;
        };
        if matches!(rules.packing, Packing::Shared | Packing::Packed) {
            self.error(
                Code::Layout,
                first.span,
                "`offset` and `align` need the block to be `std140`, `std430` or `scalar`",
            );
            return;
        }
        let (members, layout) = (members.clone(), self.layouts.of_struct(self.module, block, rules));
        let mut placed = Vec::new();
        for (member, &start) in members.iter().zip(&layout.offsets) {
            let extent = self.layouts.extent(self.module, member.ty, rules.inside(member));
            let alignment = self.least_alignment(member.ty, start, extent);
            if member.qualifiers.get(Slot::Offset).is_some_and(|offset| u64::from(offset) % alignment != 0) {
                self.error(
                    Code::Layout,
                    member.span,
                    format!("this member's offset must be a multiple of {alignment}"),
                );
            }
            placed.push((start, start.saturating_add(extent.size), member.span));
        }
        if self.language.is_vulkan() {
            placed.sort_by_key(|&(start, ..)| start);
        }
        for &[(_, end, before), (start, _, span)] in placed.array_windows() {
            if start < end {
                self.session
                    .error(Code::Overlap, span, format!("the offset {start} lies within, or before, another member"))
                    .label(before, "this one")
                    .emit();
            }
        }
    }

    /// Vulkan's relaxed block layout lets a vector start at any component, unless it would straddle 16 bytes.
    fn least_alignment(&self, ty: TypeId, start: u64, extent: chiaro_hir::layout::Extent) -> u64 {
        match ty.as_numeric() {
            Some(numeric)
                if self.language.is_vulkan()
                    && !numeric.shape.is_matrix()
                    && start % 16 + extent.size <= 16
                    && self.language.spirv_at_least(Version::V1_3) =>
            {
                numeric.scalar.bytes().into()
            }
            _ => extent.alignment,
        }
    }

    fn declare_block_name(&mut self, class: StorageClass, name: Symbol, span: Span) {
        if let Some(first) = self.defaults.block_names.insert((class, name), span) {
            let message = format!("there is already such a block named `{}`", self.text(name));
            self.session.error(Code::Redeclared, span, message).label(first, "first declared here").emit();
        }
        self.declare_name(name, Entity::Block, span);
    }

    fn declare_instance(
        &mut self,
        declaration: &BlockDeclaration<'_>,
        block: StructId,
        class: StorageClass,
        qualifiers: Qualifiers,
    ) {
        let (name, span) =
            declaration.instance.as_ref().map_or((Symbol::EMPTY, declaration.span), |it| (it.name, it.span));
        let element = self.module.types.intern(Type::Struct(block));
        let ty = self.array_of(element, declaration.instance.as_ref().map_or(&[], |it| &it.dimensions), span);
        let per_vertex = self.vertex_element(class, qualifiers.flags, ty, span);
        self.check_lengths(
            ty,
            per_vertex != ty || !self.language.is_es() || self.language.is_enabled(EXT_nonuniform_qualifier),
            span,
        );
        if ty != element && matches!(class, StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR) {
            self.error(Code::Block, span, "there can be no array of this block");
        } else if self.language.is_es() && self.module.types.depth(per_vertex) > self.module.types.depth(element) + 1 {
            self.error(Code::Block, span, "ESSL has no arrays of arrays of blocks");
        } else if per_vertex != element
            && self.module.types.structs[block].members.iter().any(|member| member.qualifiers.has(Slot::Location))
        {
            self.error(Code::Layout, span, "the members of an array of blocks cannot have locations");
        }
        let (storage, qualifiers) = (Storage::Global(class), instance_qualifiers(qualifiers));
        let mut variable = Variable { name, span, ty, storage, qualifiers, value: None };
        self.place_in_heap(declaration.qualification, &mut variable);
        let variable = self.add_global(variable);
        if name != Symbol::EMPTY {
            self.check_not_reserved(name, span);
            self.declare_name(name, Entity::Variable(variable), span);
            return;
        }
        for index in 0..self.module.types.structs[block].members.len() {
            let Member { name, span, .. } = self.module.types.structs[block].members[index];
            self.declare_name(name, Entity::Member { block: variable, index: index as u32 }, span);
        }
    }
}

/// The members have taken over the rest.
pub(crate) fn instance_qualifiers(mut block: Qualifiers) -> Qualifiers {
    block.flags &= Flags::PATCH | Flags::MESH_RATE | Flags::PER_VERTEX;
    block.clear(Slot::Align);
    block
}

/// Takes the packing and the matrix order from `outer`, where `inner` names none.
fn inherit_layout(inner: &mut Qualifiers, outer: &Qualifiers) {
    inner.packing = inner.packing.or(outer.packing);
    if !inner.flags.intersects(Flags::MATRIX_ORDER) {
        inner.flags |= outer.flags & Flags::MATRIX_ORDER;
    }
}
