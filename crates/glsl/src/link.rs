//! What spans the sources of a stage: shared globals, the call graph and the entry point (GLSL 4.60 §4.2, §6.1).

use chiaro_base::{Span, Symbol};
use chiaro_hir::{
    ArrayLength, EntryPoint, Features, Flags, FunctionId, Member, Qualifiers, Requirement, Slot, Storage, Struct, Type,
    TypeId, Variable, VariableId,
};
use chiaro_spirv::{Capability, ExecutionMode, SourceLanguage, StorageClass};

use crate::Extension;
use crate::array::Owner;
use crate::checker::Checker;
use crate::code::Code;
use crate::language::Pragmas;
use crate::stage::{Stage, Stages};
use crate::stage_layout::Setting;

/// How much of the module the sources before this one made.
#[derive(Clone, Copy, Default)]
pub(crate) struct Earlier {
    pub variables: usize,
    pub globals: usize,
    pub structs: usize,
}

impl Checker<'_> {
    /// A fault of the stage as a whole has no line of its own, but may point at several.
    pub fn link_error(&mut self, message: String, places: &[(Span, &str)]) {
        let error = self.session.error(Code::Link, Span::NONE, message);
        places.iter().fold(error, |error, &(span, label)| error.label(span, label)).emit();
    }

    pub fn is_from_earlier_source(&self, variable: VariableId) -> bool {
        variable.index() < self.earlier.variables
    }

    /// The name by which other sources and the host know a global.
    pub fn global_name(&self, id: VariableId) -> &str {
        self.text(self.link_name(&self.module[id]).0)
    }

    /// Blocks are matched by the block's name, within their storage class.
    fn link_name(&self, variable: &Variable) -> (Symbol, Option<Storage>) {
        self.block_of(variable)
            .map_or((variable.name, None), |block| (self.module.types.structs[block].name, Some(variable.storage)))
    }

    /// A struct of an earlier source is the same type if it has the same name and members.
    pub fn merge_struct(&mut self, new: &Struct) -> Option<TypeId> {
        let earlier = self.module.types.structs.iter().take(self.earlier.structs);
        let same = |old: &Struct| {
            (old.name, old.kind) == (new.name, new.kind)
                && old.members.iter().map(|it| (it.name, it.ty)).eq(new.members.iter().map(|it| (it.name, it.ty)))
        };
        let id = earlier.filter(|(_, old)| same(old)).map(|(id, _)| id).next()?;
        Some(self.module.types.intern(Type::Struct(id)))
    }

    /// The global of an earlier source that `new` declares again, if they match.
    pub fn merge_global(&mut self, new: &Variable) -> Option<VariableId> {
        let earlier = &self.module.globals[..self.earlier.globals.min(self.module.globals.len())];
        let id = *earlier.iter().find(|&&id| self.link_name(&self.module[id]) == self.link_name(new))?;
        let old = self.module[id].clone();
        // §4.3.9: matching uniform and buffer blocks must all have an instance name, or none.
        let is_interface = matches!(old.storage, Storage::Global(StorageClass::Input | StorageClass::Output));
        let names_differ = !is_interface && (old.name == Symbol::EMPTY) != (new.name == Symbol::EMPTY);
        let fault = if old.storage != new.storage {
            "storage"
        } else if !self.types_link(old.ty, new.ty) || names_differ {
            "types"
        } else if !qualifiers_link(&old.qualifiers, &new.qualifiers) {
            "qualifiers"
        } else if old.value.zip(new.value).is_some_and(|(old, new)| old != new) {
            "initial values"
        } else {
            self.merge_lengths(id, new);
            let merged = &mut self.module.variables[id];
            merged.value = old.value.or(new.value);
            merged.qualifiers.inherit(&new.qualifiers, &[Slot::Location, Slot::Binding, Slot::Set]);
            return Some(id);
        };
        let message = format!("the declarations of `{}` differ in their {fault}", self.global_name(id));
        self.link_error(message, &[(old.span, "declared here"), (new.span, "and here")]);
        None
    }

    fn merge_lengths(&mut self, id: VariableId, new: &Variable) {
        if let (true, Some((_, length))) = (self.is_unsized(self.module[id].ty), self.module.types.as_array(new.ty)) {
            let element = self.module.types.element(self.module[id].ty).unwrap_or(TypeId::ERROR);
            let sized = self.module.types.array(element, length);
            self.close_array(Owner::Variable(id), sized, new.span);
        }
        let (Some(old), Some(new)) = (self.block_of(&self.module[id]), self.block_of(new)) else { return };
        for (index, member) in (0..).zip(self.module.types.structs[new].members.clone()) {
            if self.is_unsized(self.module.types.structs[old].members[index as usize].ty) {
                self.close_array(Owner::Member(old, index), member.ty, member.span);
            }
        }
    }

    /// Whether two sources mean one type. Blocks are declared apart, and an array may lack its size in one.
    fn types_link(&self, old: TypeId, new: TypeId) -> bool {
        let types = &self.module.types;
        let members_link = |(old, new): (&Member, &Member)| {
            old.name == new.name && self.types_link(old.ty, new.ty) && qualifiers_link(&old.qualifiers, &new.qualifiers)
        };
        old == new
            || match (types.get(old), types.get(new)) {
                (Type::Array { element, length }, Type::Array { element: other, length: other_length }) => {
                    (length == other_length || [length, other_length].contains(&ArrayLength::Unsized))
                        && self.types_link(element, other)
                }
                (Type::Struct(old), Type::Struct(new)) => {
                    let (old, new) = (&types.structs[old], &types.structs[new]);
                    let is_block = old.kind == chiaro_hir::StructKind::Block;
                    is_block
                        && old.members.len() == new.members.len()
                        && old.members.iter().zip(&new.members).all(members_link)
                }
                (Type::Reference(old), Type::Reference(new)) => types.structs[old].name == types.structs[new].name,
                _ => false,
            }
    }

    /// Records what a source's directives ask of the module.
    pub fn finish_source(&mut self) {
        let (language, module) = (&self.language, &mut *self.module);
        module.source.language = if language.is_es() { SourceLanguage::ESSL } else { SourceLanguage::GLSL };
        module.source.version = module.source.version.max(language.version.into());
        let new: Vec<_> = language
            .requested
            .iter()
            .map(|it| it.name())
            .filter(|name| !module.source.extensions.contains(name))
            .collect();
        module.source.extensions.extend(new);
        for (pragma, feature) in [
            (Pragmas::STORAGE_BUFFER, Features::STORAGE_BUFFER_CLASS),
            (Pragmas::VULKAN_MEMORY_MODEL, Features::VULKAN_MEMORY_MODEL),
        ] {
            module.features |= if language.pragmas.contains(pragma) { feature } else { Features::empty() };
        }
        // The stages and built-in variables are the same as Khronos's, so nothing else tells the two apart.
        let is_nvidia =
            language.is_enabled(Extension::NV_ray_tracing) && !language.is_enabled(Extension::EXT_ray_tracing);
        if is_nvidia && language.stage.is_in(Stages::RAY_TRACING) {
            module.requirements.push(Requirement::Capability(Capability::RayTracingNV));
        }
        if language.is_enabled(Extension::EXT_opacity_micromap_ray_query_mode) {
            self.stage_layout.opacity_micromaps.get_or_insert_with(|| module.constants.bool(false));
        }
        if language.is_nvidia_mesh() && self.flags_in_use.contains(Flags::PER_PRIMITIVE) {
            module.requirements.push(Requirement::Capability(Capability::MeshShadingNV));
        }
        if language.pragmas.contains(Pragmas::WIDE_INDEXING) {
            self.stage_layout.set_flag(ExecutionMode::Shader64BitIndexingEXT);
        }
        if language.pragmas.contains(Pragmas::VARIABLE_POINTERS) {
            module.requirements.push(Requirement::Capability(Capability::VariablePointers));
        }
    }

    /// Checks the stage as a whole, and makes the module fit to lower.
    pub fn link(&mut self) {
        self.check_recursion();
        self.check_minimal_forms();
        self.size_open_arrays();
        self.check_primitive_indices();
        if self.language.is_vulkan() {
            self.check_vulkan_environment();
        }
        if self.options.link || self.stage_layout.has_workgroup_size() {
            self.check_derivative_group();
        }
        if !self.options.link {
            return;
        }
        let stage = self.language.stage;
        if self.functions.entry_point.is_none() {
            self.link_error(
                format!("the {} shader has no entry point `{}`", stage.prose(), self.options.source_entry),
                &[],
            );
        }
        self.check_bodies();
        for missing in self.complete_stage_layout() {
            self.link_error(format!("a {} shader must declare {missing}", stage.prose()), &[]);
        }
        self.check_globals();
        let strides = self.feedback_strides();
        if self.language.target.is_some() {
            self.assign_locations();
            self.assign_bindings();
            self.decorate_outputs(&strides);
            self.place_rate_flags();
            self.drop_costly_locals();
        }
        self.module.entry_point = self.functions.entry_point.map(|function| self.entry_point(function));
    }

    fn entry_point(&mut self, function: FunctionId) -> EntryPoint {
        let stage = self.language.stage;
        if stage == Stage::Fragment {
            let is_upper = self.language.is_vulkan()
                || self.stage_layout.get(Setting::Flag(ExecutionMode::OriginUpperLeft)).is_some();
            self.stage_layout.set_flag(if is_upper {
                ExecutionMode::OriginUpperLeft
            } else {
                ExecutionMode::OriginLowerLeft
            });
        }
        for (name, mode) in [
            ("gl_FragDepth", ExecutionMode::DepthReplacing),
            ("gl_FragStencilRefARB", ExecutionMode::StencilRefReplacingEXT),
        ] {
            if self.uses_builtin(name) {
                self.stage_layout.set_flag(mode);
            }
        }
        let mut file = self.session.sources.file_of(self.module[function].span.start);
        while let Some(includer) =
            file.and_then(|file| self.session.sources.file_of(self.session.sources.included_at(file).start))
        {
            file = Some(includer);
        }
        self.module.source.file = file;
        let has_size = stage.is_in(Stages::WORKGROUP) && self.stage_layout.tile_shading_rate().is_none();
        let workgroup_size = has_size.then(|| self.workgroup_size());
        let name = self.session.symbols.intern(&self.options.entry);
        EntryPoint { name, function, model: self.language.model(), modes: self.stage_layout.modes(), workgroup_size }
    }

    fn check_globals(&mut self) {
        use StorageClass as Class;
        const AT_MOST_ONE: [(StorageClass, &str); 5] = [
            (Class::PushConstant, "push constant block"),
            (Class::ShaderRecordBufferKHR, "shader record block"),
            (Class::IncomingCallableDataKHR, "incoming callable data"),
            (Class::HitAttributeKHR, "hit attribute"),
            (Class::TaskPayloadWorkgroupEXT, "task payload"),
        ];
        for (class, what) in AT_MOST_ONE {
            if let [first, second, ..] = self.globals_in(class).map(|variable| variable.span).collect::<Vec<_>>()[..] {
                self.link_error(
                    format!("a stage can have only one {what}"),
                    &[(first, "one is here"), (second, "and another here")],
                );
            }
        }
        let shared = |in_block: bool| {
            self.globals_in(Class::Workgroup).find(|it| self.block_of(it).is_some() == in_block).map(|it| it.span)
        };
        if let (Some(block), Some(loose)) = (shared(true), shared(false)) {
            self.link_error(
                "shared variables must be all in blocks, or none".into(),
                &[(block, "a block"), (loose, "not a block")],
            );
        }
        let has_own_output = self.module.globals.iter().any(|&id| {
            self.module[id].storage == Storage::Global(Class::Output)
                && !self.module[id].span.is_none()
                && self.first_uses[id].is_some()
        });
        let colors = [self.uses_builtin("gl_FragColor"), self.uses_builtin("gl_FragData"), has_own_output];
        if colors.iter().filter(|&&is_used| is_used).count() > 1 {
            self.link_error(
                "a shader can write only one of `gl_FragColor`, `gl_FragData` and outputs of its own".into(),
                &[],
            );
        }
        if self.uses_builtin("gl_ClipVertex")
            && (self.uses_builtin("gl_ClipDistance") || self.uses_builtin("gl_CullDistance"))
        {
            self.link_error(
                "a shader cannot use `gl_ClipVertex` together with `gl_ClipDistance` or `gl_CullDistance`".into(),
                &[],
            );
        }
        if self.language.stage == Stage::Fragment {
            self.check_fragment_outputs();
            self.match_tile_images();
        }
    }

    pub fn globals_in(&self, class: StorageClass) -> impl Iterator<Item = &Variable> {
        self.module
            .globals
            .iter()
            .map(|&id| &self.module[id])
            .filter(move |variable| variable.storage == Storage::Global(class))
    }
}

fn qualifiers_link(old: &Qualifiers, new: &Qualifiers) -> bool {
    use Slot::*;
    let agree = |slot| old.get(slot).zip(new.get(slot)).is_none_or(|(old, new)| old == new);
    (old.flags, old.packing, old.precision) == (new.flags, new.packing, new.precision)
        && [Location, Component, Index, Set, Binding, Offset].into_iter().all(agree)
}
