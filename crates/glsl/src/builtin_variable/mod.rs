//! Built-in variables and constants. Each is declared when the source first names it, so start-up costs nothing.

mod redeclaration;
mod table;

use chiaro_base::{List, Span, Symbol};
use chiaro_hir::{
    Argument, ArrayLength, ConstantId, ExpressionId, ExpressionKind, Flags, Member, Opcode, Operand, Passing,
    Precision, Qualifiers, Recipe, Requirement, Scalar, Step, Storage, Struct, StructKind, Swizzle, TypeId, Variable,
    VariableId,
};
use chiaro_spirv::{BuiltIn, Capability, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use self::table::{BLOCKS, BlockRow, CONSTANTS, Home, Length, Row, VARIABLES, View};
use crate::array::Owner;
use crate::availability::{ALWAYS, Availability, extension, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension;
use crate::mesh::NV_MESH;
use crate::resource_limits::Limit;
use crate::scope::Entity;
use crate::stage::{Stage, Stages};

const OPACITY_MICROMAPS: &str = "gl_EnableOpacityMicromapEXT";
const MICROMAP_MODE: Availability = extension(&[Extension::EXT_opacity_micromap_ray_query_mode]);

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    VARIABLES.iter().map(|row| row.name)
}

#[derive(Default)]
pub(crate) struct BuiltinVariables {
    /// Those outside blocks, and the blocks by their instance names.
    declared: FxHashMap<Symbol, VariableId>,
    /// In this source.
    used: FxHashSet<Symbol>,
    /// In this source, by name or, for a block, by instance name.
    redeclared: FxHashSet<Symbol>,
    used_in_earlier_sources: FxHashSet<Symbol>,
}

impl BuiltinVariables {
    pub fn start_source(&mut self) {
        self.used_in_earlier_sources.extend(self.used.drain());
        self.redeclared.clear();
    }
}

impl Checker<'_> {
    /// `None` if no version has a built-in of this name.
    pub fn builtin_variable(&mut self, name: Symbol, span: Span) -> Option<ExpressionId> {
        if !self.text(name).starts_with("gl_") {
            return None;
        }
        let name = self.relaxed_variable(name);
        if let Some(block) = self.block_row(self.text(name)) {
            let availability = match block.0 {
                instance if instance.ends_with("NV") => NV_MESH,
                instance if instance.ends_with("EXT") => extension(&[Extension::EXT_mesh_shader]),
                _ => ALWAYS,
            };
            if !self.require_named(&availability.only_in(block.4), name, span) {
                return Some(self.poison(span));
            }
            self.builtin_variables.used.insert(name);
            let variable = self.builtin_block(block);
            return Some(self.entity_expression(Entity::Variable(variable), span));
        }
        let Some(row) = self.variable_row(name) else { return self.builtin_constant(name, span) };
        if !self.require_named(&row.availability, name, span) && !self.language.could_have(&row.availability) {
            return Some(self.poison(span));
        }
        self.builtin_variables.used.insert(name);
        let Some(entity) = self.builtin_entity(row, name) else {
            return Some(self.reject(
                Code::Undeclared,
                span,
                format!("`{}` is not a member of this stage's own `gl_PerVertex`", row.name),
            ));
        };
        let whole = self.entity_expression(entity, span);
        Some(self.view(row, whole, name, span))
    }

    fn require_named(&mut self, availability: &Availability, name: Symbol, span: Span) -> bool {
        let is_plain = self.language.has(availability) && !self.language.warns_of(availability);
        is_plain || self.require(availability, span, format!("`{}`", self.text(name)))
    }

    fn variable_row(&self, name: Symbol) -> Option<&'static Row> {
        let text = self.text(name);
        let mut rows = VARIABLES.iter().filter(|row| row.name == text);
        rows.clone().find(|row| self.language.stage.is_in(row.availability.stages())).or_else(|| rows.next())
    }

    fn block_row(&self, instance: &str) -> Option<&'static BlockRow> {
        BLOCKS.iter().find(|block| block.0 == instance)
    }

    /// `None` for a member that a block in this stage lacks, or that is only reached through an instance name.
    fn builtin_entity(&mut self, row: &Row, name: Symbol) -> Option<Entity> {
        let Home::Alone(class) = row.home else {
            let block = self.block_row("").filter(|block| row.home == block.3 && self.language.stage.is_in(block.4))?;
            let block = self.builtin_block(block);
            let members = &self.module.types.structs[self.block_of(&self.module[block])?].members;
            let index = members.iter().position(|member| member.name == name)? as u32;
            self.builtin_variables.used.extend(self.builtin_variables.used.contains(&name).then_some(Symbol::EMPTY));
            return Some(Entity::Member { block, index });
        };
        if let Some(&variable) = self.builtin_variables.declared.get(&name) {
            return Some(Entity::Variable(variable));
        }
        // SPIR-V wants each built-in once, whatever names it goes by.
        let is_alias = |id: &&VariableId| {
            row.built_in.is_some()
                && (self.module[**id].storage, self.module[**id].qualifiers.built_in)
                    == (Storage::Global(class), row.built_in)
        };
        let variable = self.module.globals.iter().find(is_alias).copied().unwrap_or_else(|| {
            let Member { ty, qualifiers, .. } = self.builtin_member(row, class);
            self.add_builtin(Variable {
                name,
                span: Span::NONE,
                ty,
                storage: Storage::Global(class),
                qualifiers,
                value: None,
            })
        });
        self.builtin_variables.declared.insert(name, variable);
        Some(Entity::Variable(variable))
    }

    fn add_builtin(&mut self, variable: Variable) -> VariableId {
        let is_per_vertex =
            matches!(variable.storage, Storage::Global(class) if self.is_per_vertex(class, variable.qualifiers.flags));
        let id = self.module.variables.push(variable);
        self.module.globals.push(id);
        if is_per_vertex {
            self.add_per_vertex_array(id);
        }
        id
    }

    fn builtin_member(&mut self, row: &Row, class: StorageClass) -> Member {
        let element = row.fields.map_or(row.element, |&(name, fields)| self.builtin_struct(name, fields));
        let ty = match row.length {
            Length::None => element,
            Length::Fixed(length) => self.module.types.array(element, ArrayLength::Fixed(length)),
            Length::Limit(limit) => {
                self.module.types.array(element, ArrayLength::Fixed(self.limit(limit).max(1) as u32))
            }
            Length::SampleWords if self.language.is_es() => self
                .module
                .types
                .array(element, ArrayLength::Fixed((self.limit(Limit::MaxSamples).max(1) as u32).div_ceil(32))),
            Length::Open | Length::Capped(_) | Length::SampleWords => {
                self.module.types.array(element, ArrayLength::Unsized)
            }
        };
        let ty = if row.flags.contains(Flags::PER_VIEW) { self.module.types.array(ty, self.view_count()) } else { ty };
        let mut qualifiers = Qualifiers::default();
        (qualifiers.built_in, qualifiers.flags) = (row.built_in, row.flags);
        if self.language.has_precision() {
            qualifiers.precision =
                self.precision_for(ty, if self.language.is_es() { row.precision } else { Precision::High });
        }
        // The fixed-function colour outputs are the first attachments.
        if row.built_in.is_none() && class == StorageClass::Output && self.language.stage == Stage::Fragment {
            qualifiers.set(chiaro_hir::Slot::Location, 0);
        }
        let is_integer = element.as_numeric().is_some_and(|numeric| numeric.scalar.is_integer());
        if is_integer && class == StorageClass::Input && self.language.stage == Stage::Fragment {
            qualifiers.flags |= Flags::FLAT;
        }
        if class == StorageClass::Output {
            self.inherit_output_defaults(&mut qualifiers);
        }
        Member { name: self.session.symbols.intern(row.name), span: Span::NONE, ty, qualifiers }
    }

    fn builtin_struct(&mut self, name: &str, fields: &[(&str, TypeId)]) -> TypeId {
        let (name, span, qualifiers) = (self.session.symbols.intern(name), Span::NONE, Qualifiers::default());
        let known = self.module.types.structs.iter().find(|(_, definition)| definition.name == name).map(|(id, _)| id);
        if let Some(id) = known {
            return self.module.types.intern(chiaro_hir::Type::Struct(id));
        }
        let members = fields
            .iter()
            .map(|&(name, ty)| Member { name: self.session.symbols.intern(name), span, ty, qualifiers })
            .collect();
        self.module.types.add_struct(Struct { name, span, kind: StructKind::Plain, qualifiers, members })
    }

    /// The struct types of built-in uniforms have names that a shader may use.
    pub fn builtin_type(&mut self, name: Symbol) -> Option<TypeId> {
        let text = Some(self.text(name)).filter(|text| text.starts_with("gl_") && text.ends_with('s'))?;
        let usable = VARIABLES.iter().filter(|row| row.fields.is_some() && self.language.has(&row.availability));
        let &(name, fields) = usable.filter_map(|row| row.fields).find(|fields| fields.0 == text)?;
        Some(self.builtin_struct(name, fields))
    }

    fn block_members(&mut self, &(_, _, class, home, _): &BlockRow) -> Vec<Member> {
        let is_member = |row: &&Row| {
            let is_viewport_mask = row.name.contains("ViewportMask");
            row.home == home
                && !(is_viewport_mask && class == StorageClass::Input)
                && (self.language.has(&row.availability)
                    || row.built_in == Some(BuiltIn::PointSize) && self.language.could_have(&row.availability))
        };
        VARIABLES
            .iter()
            .filter(is_member)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|row| self.builtin_member(row, class))
            .collect()
    }

    fn builtin_block(&mut self, block: &BlockRow) -> VariableId {
        let instance = self.session.symbols.intern(block.0);
        if let Some(&variable) = self.builtin_variables.declared.get(&instance) {
            return variable;
        }
        let (name, members, mut qualifiers) =
            (self.session.symbols.intern(block.1), self.block_members(block), Qualifiers::default());
        qualifiers.flags.set(Flags::PER_PRIMITIVE, block.3 == Home::Primitive);
        if block.2 == StorageClass::Output {
            qualifiers.inherit(&self.defaults.output, &[chiaro_hir::Slot::Stream]);
        }
        let mut ty = self.module.types.add_struct(Struct {
            name,
            span: Span::NONE,
            kind: StructKind::Block,
            qualifiers,
            members,
        });
        if instance != Symbol::EMPTY {
            ty = self.module.types.array(ty, ArrayLength::Unsized);
        }
        let variable = self.add_builtin(Variable {
            name: instance,
            span: Span::NONE,
            ty,
            storage: Storage::Global(block.2),
            qualifiers,
            value: None,
        });
        self.builtin_variables.declared.insert(instance, variable);
        variable
    }

    fn view(&mut self, row: &Row, whole: ExpressionId, name: Symbol, span: Span) -> ExpressionId {
        let (op, value, ty) = match (row.view, Swizzle::new(&[0, 1])) {
            (View::Transposed, _) => (Op::Transpose, whole, TypeId::matrix(Scalar::F32, 3, 4)),
            (View::LowWords, Some(swizzle)) => {
                let words = self.push(
                    ExpressionKind::Swizzle { base: whole, swizzle },
                    TypeId::vector(Scalar::U32, 2),
                    Precision::None,
                    span,
                );
                (Op::Bitcast, words, table::MASK)
            }
            _ => return whole,
        };
        let module = &mut *self.module;
        let steps = module.steps.push([Step {
            opcode: Opcode::Core(op),
            ty,
            operands: module.operands.push([Operand::Argument(0)]),
        }]);
        let recipe = module.recipes.push(Recipe { name, steps, requirements: List::EMPTY });
        let arguments = module.arguments.push([Argument { value, passing: Passing::In, ty: module[value].ty }]);
        self.push_unfolded(ExpressionKind::Builtin { recipe, arguments }, ty, Precision::None, span)
    }

    fn builtin_constant(&mut self, name: Symbol, span: Span) -> Option<ExpressionId> {
        const COMPUTE: Availability = since(420, 310);
        let text = self.text(name);
        let (availability, constant) = match text {
            "gl_WorkGroupSize" => (&const { ALWAYS.only_in(Stages::WORKGROUP) }, self.declared_workgroup_size(span)),
            OPACITY_MICROMAPS => {
                let constants = &mut self.module.constants;
                (&MICROMAP_MODE, *self.stage_layout.opacity_micromaps.get_or_insert_with(|| constants.bool(false)))
            }
            "gl_MaxComputeWorkGroupCount"
            | "gl_MaxComputeWorkGroupSize"
            | "gl_MaxMeshWorkGroupSizeNV"
            | "gl_MaxTaskWorkGroupSizeNV" => {
                let (stem, vendor, availability) =
                    text[3..].strip_suffix("NV").map_or((&text[3..], "", &COMPUTE), |stem| (stem, "_NV", &NV_MESH));
                let limits = ["X", "Y", "Z"].map(|axis| {
                    Limit::from_name(&format!("{stem}{axis}{vendor}")).map_or(0, |limit| self.limit(limit))
                });
                let parts = limits.map(|limit| self.module.constants.int(limit));
                (availability, self.module.constants.composite(TypeId::vector(Scalar::I32, 3), &parts))
            }
            _ => match Limit::from_name(&text[3..]).filter(|_| text.starts_with("gl_M")) {
                Some(limit) => (limit.constant(), self.module.constants.int(self.limit(limit))),
                None => {
                    let (availability, ty, value) = named_number(text)?;
                    // A flag is a mere number in SPIR-V, so nothing else tells that this one is used.
                    if text == "gl_RayFlagsForceOpacityMicromap2StateEXT" {
                        self.module
                            .requirements
                            .push(Requirement::Capability(Capability::RayTracingOpacityMicromapEXT));
                    }
                    (availability, self.module.constants.scalar(ty.as_scalar()?, value.into()))
                }
            },
        };
        self.require_named(availability, name, span);
        Some(self.constant(constant, span))
    }

    fn declared_workgroup_size(&mut self, span: Span) -> ConstantId {
        if !self.stage_layout.has_workgroup_size() && self.language.stage.is_in(Stages::WORKGROUP) {
            self.error(Code::Layout, span, "`gl_WorkGroupSize` cannot be read before the workgroup's size is declared");
        }
        let size = self.workgroup_size();
        self.module.constants.composite(TypeId::vector(Scalar::U32, 3), &size)
    }

    /// A block has `gl_PointSize` even where an extension must allow its use.
    pub fn check_builtin_member(&mut self, name: Symbol, span: Span) {
        if let Some(row) = self.variable_row(name).filter(|row| row.home == Home::Vertex) {
            self.require_named(&row.availability, name, span);
        }
    }

    /// §7.1: some built-in arrays can be no longer than a limit.
    pub fn check_builtin_length(&mut self, owner: Owner, length: u32, span: Span) {
        let name = self.owner_name(owner);
        let row = self.text(name).starts_with("gl_").then(|| self.variable_row(name)).flatten();
        if let Some(&Row { name, length: Length::Capped(limit), .. }) = row
            && i64::from(length) > self.limit(limit).into()
        {
            self.error(
                Code::Array,
                span,
                format!("`{name}` can have at most `gl_{limit:?}` ({}) elements", self.limit(limit)),
            );
        }
    }

    /// Whether this source has used the variable `name` so far.
    pub fn is_used(&self, name: Symbol) -> bool {
        match self.scopes.look_up(name).map(|binding| binding.entity) {
            Some(Entity::Variable(id)) => self.first_uses[id].is_some(),
            Some(_) => false,
            None => self.builtin_variables.used.contains(&name),
        }
    }

    /// Undoes the mention of `name` in a declaration.
    pub fn forget_use(&mut self, name: Symbol) {
        match self.scopes.look_up(name).map(|binding| binding.entity) {
            Some(Entity::Variable(id)) => self.first_uses[id] = None,
            _ => _ = self.builtin_variables.used.remove(&name),
        }
    }

    /// Whether any source of the stage uses the built-in `name`.
    pub fn uses_builtin(&self, name: &str) -> bool {
        let BuiltinVariables { used, used_in_earlier_sources, .. } = &self.builtin_variables;
        self.session
            .symbols
            .find(name)
            .is_some_and(|name| used.contains(&name) || used_in_earlier_sources.contains(&name))
    }
}

fn named_number(text: &str) -> Option<(&'static Availability, TypeId, u32)> {
    CONSTANTS.iter().find_map(|(prefix, suffix, ty, availability, members)| {
        let name = text.strip_prefix(prefix)?.strip_suffix(suffix)?;
        members.iter().find(|member| member.0 == name).map(|member| (availability, *ty, member.1))
    })
}
