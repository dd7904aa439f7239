//! Array sizes: explicit, implicit, and set by the stage (GLSL 4.60 §4.1.9).

use chiaro_base::{Span, limits};
use chiaro_hir::{
    ArrayLength, Contents, ExpressionId, ExpressionKind, Flags, Storage, StructId, StructKind, Type, TypeId, VariableId,
};
use chiaro_spirv::StorageClass;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::availability::{Availability, extension, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::resource_limits::Limit;
use crate::stage::Stage;

const ARRAYS_OF_ARRAYS: Availability = since(430, 310);

/// The brackets after a type or a name, outermost first.
pub(crate) type Dimensions = SmallVec<[ArrayLength; 2]>;

/// A declaration whose outermost dimension may be left open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Variable(VariableId),
    Member(StructId, u32),
}

#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    /// One more than the largest constant index.
    least_length: u32,
    dynamic: bool,
}

#[derive(Default)]
pub(crate) struct OpenArrays {
    usage: FxHashMap<Owner, Usage>,
    /// The inputs and outputs with an element for each vertex or primitive, which a layout qualifier sizes.
    per_vertex: Vec<VariableId>,
}

impl Checker<'_> {
    /// The expression between the brackets of a declaration.
    pub fn array_length(&mut self, size: ExpressionId) -> ArrayLength {
        let is_integer =
            self.type_of(size).as_scalar().is_some_and(|scalar| scalar.is_integer() && scalar.bits() <= 32);
        let (code, fault) = match (self.module.constant_of(size).filter(|_| is_integer), self.module.integer_of(size)) {
            (Some(_), Some(length @ 1..=0x7fff_ffff)) => return ArrayLength::Fixed(length as u32),
            (Some(_), Some(_)) => (Code::Array, "positive"),
            (Some(constant), None) => return ArrayLength::Specialized(constant),
            _ if self.is_error(size) => return ArrayLength::Fixed(1),
            _ => (Code::NotConstant, "a constant integer expression"),
        };
        self.error(code, self.span_of(size), format!("an array's size must be {fault}"));
        ArrayLength::Fixed(1)
    }

    pub fn array_of(&mut self, element: TypeId, dimensions: &[ArrayLength], span: Span) -> TypeId {
        if dimensions.is_empty() {
            return element;
        }
        if element == TypeId::VOID {
            self.error(Code::Array, span, "there are no arrays of `void`");
            return TypeId::ERROR;
        }
        if self.module.types.depth(element) + dimensions.len() > limits::TYPE_DEPTH {
            return self.reject_deep_type(span);
        }
        if dimensions.len() > 1 || self.module.types.as_array(element).is_some() {
            self.require(&ARRAYS_OF_ARRAYS, span, "an array of arrays");
        }
        dimensions.iter().rev().fold(element, |element, &length| self.module.types.array(element, length))
    }

    pub fn reject_deep_type(&mut self, span: Span) -> TypeId {
        self.error(Code::Limit, span, format!("structs and arrays may nest at most {} deep", limits::TYPE_DEPTH));
        TypeId::ERROR
    }

    /// `declared`, with the lengths that it leaves open taken from `actual`.
    pub fn adopt_lengths(&mut self, declared: TypeId, actual: TypeId) -> TypeId {
        let types = &self.module.types;
        let (Some((element, length)), Some((actual_element, actual_length))) =
            (types.as_array(declared), types.as_array(actual))
        else {
            return declared;
        };
        let element = self.adopt_lengths(element, actual_element);
        self.module.types.array(element, if length == ArrayLength::Unsized { actual_length } else { length })
    }

    pub fn is_unsized(&self, ty: TypeId) -> bool {
        matches!(self.module.types.as_array(ty), Some((_, ArrayLength::Unsized)))
    }

    /// Reports an open length, other than the outermost if that `may_be_open`. Returns whether the type is sound.
    pub fn check_lengths(&mut self, ty: TypeId, may_be_open: bool, span: Span) -> bool {
        let mut rest = self.module.types.as_array(ty).filter(|_| may_be_open).map_or(ty, |(element, _)| element);
        while let Some((element, length)) = self.module.types.as_array(rest) {
            if length == ArrayLength::Unsized {
                let message = if rest == ty {
                    "this array needs a size"
                } else {
                    "only the outermost size of an array can be left out"
                };
                self.error(Code::Array, span, message);
                return false;
            }
            rest = element;
        }
        true
    }

    pub fn owner_of(&self, array: ExpressionId) -> Option<Owner> {
        match self.module[array].kind {
            ExpressionKind::Variable(id) => Some(Owner::Variable(id)),
            ExpressionKind::Member { base, index } => {
                Some(Owner::Member(self.module.types.as_struct(self.type_of(base))?, index))
            }
            _ => None,
        }
    }

    pub fn owner_type(&mut self, owner: Owner) -> &mut TypeId {
        match owner {
            Owner::Variable(id) => &mut self.module.variables[id].ty,
            Owner::Member(id, index) => &mut self.module.types.structs[id].members[index as usize].ty,
        }
    }

    pub fn owner_name(&self, owner: Owner) -> chiaro_base::Symbol {
        match owner {
            Owner::Variable(id) => self.module[id].name,
            Owner::Member(id, index) => self.module.types.structs[id].members[index as usize].name,
        }
    }

    pub fn owner_qualifiers(&mut self, owner: Owner) -> &mut chiaro_hir::Qualifiers {
        match owner {
            Owner::Variable(id) => &mut self.module.variables[id].qualifiers,
            Owner::Member(id, index) => &mut self.module.types.structs[id].members[index as usize].qualifiers,
        }
    }

    /// Whether `array` is the last member of a block whose size only the host knows.
    pub fn is_runtime_array(&self, array: ExpressionId) -> bool {
        let Some(Owner::Member(block, index)) = self.owner_of(array) else { return false };
        let is_last = index as usize + 1 == self.module.types.structs[block].members.len();
        is_last
            && self
                .place(array)
                .is_some_and(|place| matches!(place.storage, Storage::Global(class) if self.sizes_at_run_time(class)))
    }

    pub fn sizes_at_run_time(&self, class: StorageClass) -> bool {
        use StorageClass as Class;
        matches!(class, Class::StorageBuffer | Class::PhysicalStorageBuffer | Class::ShaderRecordBufferKHR)
            || class == Class::Uniform && self.language.is_enabled(EXT_uniform_buffer_unsized_array)
    }

    /// A built-in with an element for each view is open in its second dimension, and all else in its first.
    fn owner_of_open(&self, array: ExpressionId) -> Option<Owner> {
        self.owner_of(if let ExpressionKind::Index { base, .. } = self.module[array].kind { base } else { array })
    }

    pub fn note_constant_index(&mut self, array: ExpressionId, index: u32, span: Span) {
        let Some(owner) = self.owner_of_open(array) else { return };
        let usage = self.open_arrays.usage.entry(owner).or_default();
        usage.least_length = usage.least_length.max(index.saturating_add(1));
        self.check_builtin_length(owner, index.saturating_add(1), span);
    }

    pub fn note_dynamic_index(&mut self, array: ExpressionId, span: Span) {
        let Some(owner) = self.owner_of_open(array) else { return };
        if self.is_runtime_array(array) || self.owner_qualifiers(owner).flags.contains(Flags::IN_HEAP) {
            self.open_arrays.usage.entry(owner).or_default().dynamic = true;
            return;
        }
        let element = self.module.types.innermost(self.type_of(array));
        let is_resource = matches!(
            self.place(array).map(|place| place.storage),
            Some(Storage::Global(StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer))
        );
        let is_block = self
            .module
            .types
            .as_struct(element)
            .is_some_and(|id| self.module.types.structs[id].kind == StructKind::Block);
        if is_resource && (is_block || self.module.types.contents(element).contains(Contents::HANDLE)) {
            self.require(
                const { &extension(&[EXT_nonuniform_qualifier]) },
                span,
                "a variable index into a resource array without a size",
            );
            self.open_arrays.usage.entry(owner).or_default().dynamic = true;
        } else if !matches!(owner, Owner::Variable(id) if self.module[id].qualifiers.built_in == Some(chiaro_spirv::BuiltIn::SampleMask))
        {
            self.error(Code::Array, span, "an array needs a size before it is indexed by a variable");
        }
    }

    /// Gives an open array the length of a later declaration.
    pub fn close_array(&mut self, owner: Owner, sized: TypeId, span: Span) {
        if let Some((_, ArrayLength::Fixed(length))) = self.module.types.as_array(sized) {
            let least = self.least_length(owner);
            if least > length {
                self.error(
                    Code::Array,
                    span,
                    format!("the size {length} is too small, since index {} has been used", least - 1),
                );
            }
            self.check_builtin_length(owner, length, span);
        }
        *self.owner_type(owner) = sized;
    }

    /// The length that an open array gets from its constant indices so far, unless a variable has indexed it.
    pub fn implicit_length(&self, owner: Owner) -> Option<u32> {
        let usage = self.open_arrays.usage.get(&owner).copied().unwrap_or_default();
        (!usage.dynamic).then_some(usage.least_length.max(1))
    }

    fn least_length(&self, owner: Owner) -> u32 {
        self.open_arrays.usage.get(&owner).map_or(0, |usage| usage.least_length)
    }

    /// Sizes the arrays that are still open by their largest index.
    pub fn size_open_arrays(&mut self) {
        for id in self.module.variables.ids() {
            self.size_by_usage(Owner::Variable(id));
            let variable = &self.module[id];
            let (Storage::Global(class), Some(block)) =
                (variable.storage, self.module.types.as_struct(self.module.types.innermost(variable.ty)))
            else {
                continue;
            };
            let count =
                self.module.types.structs[block].members.len().saturating_sub(self.sizes_at_run_time(class).into());
            (0..count as u32).for_each(|index| self.size_by_usage(Owner::Member(block, index)));
        }
    }

    fn size_by_usage(&mut self, owner: Owner) {
        let (whole, flags) = (*self.owner_type(owner), self.owner_qualifiers(owner).flags);
        let ty = if matches!(owner, Owner::Member(..)) { self.one_view(whole, flags) } else { whole };
        let Type::Array { element, length: ArrayLength::Unsized } = self.module.types.get(ty) else { return };
        if let Some(length) = self.implicit_length(owner) {
            let sized = self.module.types.array(element, ArrayLength::Fixed(length));
            *self.owner_type(owner) =
                if ty == whole { sized } else { self.module.types.array(sized, self.view_count()) };
        }
    }

    /// Whether an input or output has one element for each vertex or primitive (§4.3.4, §4.3.6).
    pub fn is_per_vertex(&self, class: StorageClass, flags: Flags) -> bool {
        match (self.language.stage, class) {
            (Stage::Geometry, StorageClass::Input) | (Stage::Mesh, StorageClass::Output) => true,
            (Stage::TessellationControl, StorageClass::Input | StorageClass::Output)
            | (Stage::TessellationEvaluation, StorageClass::Input) => !flags.contains(Flags::PATCH),
            (Stage::Fragment, StorageClass::Input) => flags.contains(Flags::PER_VERTEX),
            _ => false,
        }
    }

    pub fn add_per_vertex_array(&mut self, variable: VariableId) {
        if !self.open_arrays.per_vertex.contains(&variable) {
            self.open_arrays.per_vertex.push(variable);
        }
        self.size_per_vertex_array(variable, self.module[variable].span);
    }

    /// Applies a layout qualifier at `span` to the arrays declared before it.
    pub fn size_per_vertex_arrays(&mut self, span: Span) {
        for index in 0..self.open_arrays.per_vertex.len() {
            self.size_per_vertex_array(self.open_arrays.per_vertex[index], span);
        }
    }

    fn size_per_vertex_array(&mut self, id: VariableId, span: Span) {
        let variable = &self.module[id];
        let Some((element, length)) = self.module.types.as_array(variable.ty) else { return };
        let is_input = variable.storage == Storage::Global(StorageClass::Input);
        let wanted = match self.language.stage {
            Stage::TessellationControl | Stage::TessellationEvaluation if is_input => {
                Some(self.limit(Limit::MaxPatchVertices) as u32)
            }
            Stage::Fragment => Some(3),
            Stage::Mesh if variable.qualifiers.built_in == Some(chiaro_spirv::BuiltIn::PrimitiveIndicesNV) => {
                self.index_count()
            }
            // The built-in outputs of a mesh shader that stand alone are the indices of its primitives.
            Stage::Mesh
                if variable.qualifiers.flags.contains(Flags::PER_PRIMITIVE)
                    || variable.qualifiers.built_in.is_some() =>
            {
                self.stage_layout.primitive_count()
            }
            _ => self.stage_layout.vertex_count(is_input),
        };
        match (wanted.filter(|&wanted| wanted > 0), length) {
            (Some(wanted), ArrayLength::Unsized) => {
                let sized = self.module.types.array(element, ArrayLength::Fixed(wanted));
                self.close_array(Owner::Variable(id), sized, span);
            }
            (Some(wanted), ArrayLength::Fixed(length))
                if length > wanted || length < wanted && self.language.stage != Stage::Fragment =>
            {
                let message =
                    format!("`{}` has {length} elements, but the stage calls for {wanted}", self.text(variable.name));
                self.session.error(Code::Array, span, message).emit();
                self.module.variables[id].ty = self.module.types.array(element, ArrayLength::Fixed(wanted));
            }
            _ => {}
        }
    }
}
