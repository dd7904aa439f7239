//! Entry points for Direct3D, where each input and output keeps its semantic.

use chiaro_direct3d::{self as direct3d, Entry, Interpolation, Rate, Role};
use chiaro_hir::{EntryPoint, Flags, StatementId};
use chiaro_spirv::ExecutionModel;

use super::port::{Item, Port, PortId, Side};
use super::semantic::Semantic;
use crate::checker::Checker;
use crate::direct3d::component_of;
use crate::syntax::{Attribute, Modifiers, Name};
use crate::types::{Shape, Type};
use crate::{Checked, Code, Stage};

impl<'a> Checker<'a> {
    pub(super) fn describe_entry(&mut self, attributes: &'a [Attribute]) -> Checked {
        let mut entry = Entry::new(self.stages.entry_span);
        if let Some(attribute) = self.attribute(attributes, "clipplanes") {
            self.span = attribute.name.span;
            return self.unsupported("the attribute `clipplanes` in DXIL");
        }
        if let Some(attribute) = self.attribute(attributes, "maxtessfactor") {
            let factor = self.expression(attribute.arguments[0])?;
            let factor = self.convert(factor, Type::FLOAT)?;
            match self.constant_of(factor).and_then(|constant| self.module.value_of(constant)) {
                Some(known) => entry.most_tessellation = f32::from_bits(known.components()[0] as u32),
                None => return self.fail(Code::NotConstant, "the argument of `maxtessfactor` must be a constant"),
            }
        }
        for index in 0..3 {
            entry.wave_sizes.extend(self.attribute_number(attributes, "wavesize", index)?);
        }
        entry.partitions_by_powers =
            self.attribute_text(attributes, "partitioning")?.is_some_and(|text| text.eq_ignore_ascii_case("pow2"));
        entry.includes_helper_lanes = self.attribute(attributes, "waveopsincludehelperlanes").is_some();
        entry.root_signature = self.attribute_text(attributes, "rootsignature")?.map(|text| (text, self.span));
        self.span = entry.span;
        self.direct3d.interface.entries.push(entry);
        Ok(())
    }

    /// Direct3D calls a patch constant function by itself.
    pub(super) fn add_patch_entry(
        &mut self,
        name: Name,
        body: impl FnOnce(&mut Self) -> Checked<StatementId>,
    ) -> Checked {
        let function = self.new_function(name.symbol, name.span);
        self.module.functions[function].callees = self.stages.initializer_callees.clone();
        let outer = (self.body.function.replace(function), std::mem::replace(&mut self.span, name.span));
        self.module.functions[function].body = Some(body(self)?);
        (self.body.function, self.span) = outer;
        for restriction in self.reached_restrictions(function)? {
            self.meet(restriction, Stage::Hull, None)?;
        }
        let model = ExecutionModel::TessellationControl;
        self.direct3d.patch_entry =
            Some(EntryPoint { name: name.symbol, function, model, modes: Vec::new(), workgroup_size: None });
        self.direct3d.interface.entries.push(Entry { is_patch_function: true, ..Entry::new(name.span) });
        Ok(())
    }

    /// The rows and the columns that an item takes, and the columns of a matrix that lies transposed.
    pub(super) fn rows_of(&self, item: Item<'a>) -> (u32, u32, Option<u32>) {
        let shape = self.as_arithmetic(self.innermost(item.ty)).map_or(Shape::Scalar, |number| number.shape);
        let (columns, transposed) = match shape {
            Shape::Matrix(rows, columns) if !item.modifiers.is_row_major() => (rows, Some(columns.into())),
            Shape::Matrix(_, columns) => (columns, None),
            _ => (shape.count(), None),
        };
        (u32::try_from(self.leaves(item.ty) / u64::from(columns)).unwrap_or(u32::MAX), columns.into(), transposed)
    }

    pub(super) fn direct3d_port(
        &mut self,
        stage: Stage,
        semantic: Semantic,
        item: Item<'a>,
        mut side: Side,
    ) -> Checked<PortId> {
        let Some(number) = self.as_arithmetic(self.innermost(item.ty)) else {
            return self.unsupported(&format!("`{}` as an input or output in DXIL", self.spell(item.ty)));
        };
        let has = |modifiers| item.modifiers.intersects(modifiers);
        if self.stages.interface.keeps_vertices
            && !side.is_output
            && has(Modifiers::FLAT)
            && !semantic.name.to_ascii_uppercase().starts_with("SV_")
        {
            (side.count, side.flags) = (Some(3), Flags::PER_VERTEX);
        }
        if let Some(entry) = self
            .direct3d
            .interface
            .entries
            .last_mut()
            .filter(|_| matches!(stage, Stage::Hull | Stage::Domain) && !side.is_output)
        {
            entry.control_points = entry.control_points.or(side.count);
        }
        let rate = match side.count {
            _ if side.flags.contains(Flags::PER_PRIMITIVE) => Rate::Primitive,
            _ if side.flags.contains(Flags::PATCH) => Rate::Patch,
            Some(_) => Rate::Vertex,
            None => Rate::Invocation,
        };
        let interpolation = match () {
            () if has(Modifiers::FLAT) => Interpolation::Constant,
            () if !has(Modifiers::LINEAR | Modifiers::NO_PERSPECTIVE | Modifiers::CENTROID | Modifiers::SAMPLE) => {
                Interpolation::Undefined
            }
            () => Interpolation::new(!has(Modifiers::NO_PERSPECTIVE), has(Modifiers::CENTROID), has(Modifiers::SAMPLE)),
        };
        let ((rows, columns, transposed), qualifiers) = (self.rows_of(item), self.qualifiers(item.ty, item.modifiers));
        let id = self.port_variable("", item.name.span, item.ty, side, qualifiers);
        self.give_role(id, Role::Port(self.direct3d.interface.ports.len()));
        self.direct3d.interface.ports.push(direct3d::Port {
            semantic: semantic.name,
            index: semantic.index,
            span: item.semantic.unwrap_or(item.name).span,
            entry: self.stages.entry_span,
            is_output: side.is_output,
            rate,
            stream: side.stream.unwrap_or(0),
            interpolation,
            component: component_of(number.base),
            rows,
            columns,
            transposed,
            place: None,
        });
        Ok(self.stages.ports.push(Port::Variable { id, ty: item.ty }))
    }
}
