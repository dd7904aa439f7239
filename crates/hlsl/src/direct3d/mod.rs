//! What Direct3D must know of a shader's resources and types, which goes beside the tree.

mod resource;
mod subobject;

use chiaro_base::Symbol;
use chiaro_direct3d::{self as direct3d, Component, FIELD, Interface, ROLE, Role};
use chiaro_hir::{EntryPoint, Operand, Qualifiers, VariableId};
use rustc_hash::FxHashMap;
pub use subobject::{CONSTANTS, is_subobject};

use crate::checker::Checker;
use crate::function::Function;
use crate::object::{Kind, Object};
use crate::record::Field;
use crate::syntax::{Modifiers, Path, TemplateArgument};
use crate::types::{Base, Shape, Type};
use crate::{Checked, Code};

#[derive(Default)]
pub struct Direct3d {
    pub interface: Interface,
    /// The type of each resource's global, and the global of its counter.
    pub objects: FxHashMap<VariableId, Type>,
    pub counters: FxHashMap<VariableId, VariableId>,
    /// That of the hull shader being made.
    pub patch_entry: Option<EntryPoint>,
}

pub fn component_of(base: Base) -> Component {
    match base {
        Base::Bool => Component::Bool,
        Base::Min12Int | Base::Min16Int | Base::Int16 => Component::I16,
        Base::Min16Uint | Base::Uint16 => Component::U16,
        Base::Int => Component::I32,
        Base::Uint => Component::U32,
        Base::LiteralInt | Base::Int64 => Component::I64,
        Base::Uint64 => Component::U64,
        Base::Min10Float | Base::Min16Float | Base::Float16 => Component::F16,
        Base::Half | Base::Float => Component::F32,
        Base::LiteralFloat | Base::Double => Component::F64,
    }
}

impl<'a> Checker<'a> {
    pub fn give_role(&mut self, variable: VariableId, role: Role) {
        let (mut qualifiers, index) = (self.module[variable].qualifiers, self.direct3d.interface.roles.len() as u32);
        self.decorate(&mut qualifiers, ROLE, &[Operand::Literal(index)]);
        self.module.variables[variable].qualifiers = qualifiers;
        self.direct3d.interface.roles.push(role);
    }

    /// Keeps for reflection what the tree's type of a member does not tell.
    pub fn describe_field(&mut self, qualifiers: &mut Qualifiers, ty: Type, modifiers: Modifiers) {
        let Some(number) = self.as_arithmetic(self.innermost(ty)).filter(|_| self.options.is_for_direct3d) else {
            return;
        };
        let (rows, columns) = match number.shape {
            Shape::Scalar => (0, 0),
            Shape::Vector(size) => (0, size.into()),
            Shape::Matrix(rows, columns) => (rows.into(), columns.into()),
        };
        let dimensions = std::iter::successors(self.as_array(ty), |array| self.as_array(array.element)).count() as u32;
        let field = direct3d::Field {
            component: component_of(number.base),
            rows,
            columns,
            is_row_major: modifiers.is_row_major(),
            dimensions,
        };
        self.decorate(qualifiers, FIELD, &field.words().map(Operand::Literal));
    }

    /// Direct3D's reflection names a base after its struct, and leaves the unit of bit-fields unnamed.
    pub fn reflected_name(&self, field: &Field<'_>) -> Symbol {
        match field.ty {
            _ if !self.options.is_for_direct3d => field.name.symbol,
            Type::Record(base) if field.name.symbol == Symbol::EMPTY => self.records[base].name.symbol,
            _ if field.bits.is_some() => Symbol::EMPTY,
            _ => field.name.symbol,
        }
    }

    /// `ty`, which `path` names, with the `snorm` or `unorm` of its texel.
    pub fn with_normal_range(&mut self, ty: Type, path: &'a Path) -> Checked<Type> {
        match (self.as_object(ty), path.last.arguments.as_deref()) {
            (Some(object @ Object { kind: Kind::Texture(_), .. }), Some([TemplateArgument::Type(texel), ..]))
                if self.options.is_for_direct3d =>
            {
                let range =
                    self.resolve_type(texel)?.modifiers & (Modifiers::SIGNED_NORMAL | Modifiers::UNSIGNED_NORMAL);
                Ok(self.object_type(Object {
                    is_signed_normal: (!range.is_empty()).then_some(range == Modifiers::SIGNED_NORMAL),
                    ..object
                }))
            }
            _ => Ok(ty),
        }
    }

    pub fn finish_interface(&mut self) {
        _ = self.describe_resources();
        let is_defined = |function: &&Function<'_>| function.syntax.body.is_some() && function.signature.is_some();
        let functions: Vec<_> =
            self.functions.values().iter().filter(is_defined).map(|function| function.syntax).collect();
        let mut patch_names = Vec::new();
        for function in &functions {
            patch_names.extend(self.attribute_text(&function.attributes, "patchconstantfunc").unwrap_or_default());
            if self.options.stage.is_none()
                && function.result.modifiers.contains(Modifiers::EXPORT)
                && self.attribute(&function.attributes, "shader").is_none()
            {
                _ = self.fail_at::<()>(
                    Code::Unsupported,
                    function.declarator.name().span,
                    "chiaro does not support exported functions that are no shaders",
                );
            }
        }
        let names = functions
            .iter()
            .map(|function| function.declarator.name())
            .map(|name| (self.text(name.symbol).to_owned(), name.span));
        self.direct3d.interface.listed_functions =
            names.filter(|(name, _)| self.options.stage.is_none() || patch_names.contains(name)).collect();
    }
}
