//! Execution modes, from the attributes of an entry point.

use chiaro_hir::{ConstantId, Mode, Operand};
use chiaro_spirv::ExecutionMode as Execution;

use crate::checker::Checker;
use crate::syntax::Attribute;
use crate::types::Type;
use crate::{Checked, Code, Stage};

const DOMAINS: [(&str, Execution); 3] =
    [("tri", Execution::Triangles), ("quad", Execution::Quads), ("isoline", Execution::Isolines)];

/// Only Direct3D has the last.
const SPACINGS: [(&str, Execution); 4] = [
    ("integer", Execution::SpacingEqual),
    ("fractional_even", Execution::SpacingFractionalEven),
    ("fractional_odd", Execution::SpacingFractionalOdd),
    ("pow2", Execution::SpacingEqual),
];

const WINDINGS: [(&str, Option<Execution>); 4] = [
    ("point", Some(Execution::PointMode)),
    ("line", None),
    ("triangle_cw", Some(Execution::VertexOrderCw)),
    ("triangle_ccw", Some(Execution::VertexOrderCcw)),
];

/// Each with the number of a primitive's vertices.
pub const MESH_TOPOLOGIES: [(&str, (Execution, u8)); 3] = [
    ("point", (Execution::OutputPoints, 1)),
    ("line", (Execution::OutputLinesEXT, 2)),
    ("triangle", (Execution::OutputTrianglesEXT, 3)),
];

const PIXEL_SWITCHES: [(&str, Execution); 10] = [
    ("earlydepthstencil", Execution::EarlyFragmentTests),
    ("vk::post_depth_coverage", Execution::PostDepthCoverage),
    ("vk::early_and_late_tests", Execution::EarlyAndLateFragmentTestsAMD),
    ("vk::depth_unchanged", Execution::DepthUnchanged),
    ("vk::stencil_ref_unchanged_front", Execution::StencilRefUnchangedFrontAMD),
    ("vk::stencil_ref_greater_equal_front", Execution::StencilRefGreaterFrontAMD),
    ("vk::stencil_ref_less_equal_front", Execution::StencilRefLessFrontAMD),
    ("vk::stencil_ref_unchanged_back", Execution::StencilRefUnchangedBackAMD),
    ("vk::stencil_ref_greater_equal_back", Execution::StencilRefGreaterBackAMD),
    ("vk::stencil_ref_less_equal_back", Execution::StencilRefLessBackAMD),
];

pub fn mode(mode: Execution, literals: &[u32]) -> Mode {
    Mode { mode, operands: literals.iter().copied().map(Operand::Literal).collect() }
}

impl<'a> Checker<'a> {
    /// `found` is what the attribute `name` gave, which the stage cannot do without.
    pub(super) fn required<T>(&mut self, found: Option<T>, stage: Stage, name: &str) -> Checked<T> {
        let span = self.stages.entry_span;
        found.map_or_else(
            || self.fail_at(Code::Stage, span, format!("a {} shader needs the attribute `{name}`", stage.name())),
            Ok,
        )
    }

    pub(super) fn required_number(&mut self, attributes: &'a [Attribute], stage: Stage, name: &str) -> Checked<u32> {
        let found = self.attribute_number(attributes, name, 0)?;
        self.required(found, stage, name)
    }

    pub(super) fn required_choice<T: Copy>(
        &mut self,
        attributes: &'a [Attribute],
        stage: Stage,
        name: &str,
        table: &[(&str, T)],
    ) -> Checked<T> {
        let found = self.attribute_choice(attributes, name, table)?;
        self.required(found, stage, name)
    }

    pub(super) fn modes(&mut self, stage: Stage, attributes: &'a [Attribute]) -> Checked<Vec<Mode>> {
        let mut modes = Vec::new();
        match stage {
            Stage::Pixel => {
                let switches: Vec<_> =
                    PIXEL_SWITCHES.iter().filter(|row| self.attribute(attributes, row.0).is_some()).collect();
                if ["_front", "_back"]
                    .iter()
                    .any(|side| switches.iter().filter(|row| row.0.ends_with(side)).count() > 1)
                {
                    return self.fail_at(
                        Code::Stage,
                        self.stages.entry_span,
                        "each face can have only one `vk::stencil_ref` attribute",
                    );
                }
                modes.push(mode(Execution::OriginUpperLeft, &[]));
                modes.extend(switches.into_iter().map(|row| mode(row.1, &[])));
            }
            Stage::Hull | Stage::Domain => {
                modes.push(mode(self.required_choice(attributes, stage, "domain", &DOMAINS)?, &[]));
                if stage == Stage::Hull {
                    modes.extend(
                        self.attribute_choice(
                            attributes,
                            "partitioning",
                            &SPACINGS[..3 + usize::from(self.options.is_for_direct3d)],
                        )?
                        .map(|spacing| mode(spacing, &[])),
                    );
                    modes.extend(
                        self.required_choice(attributes, stage, "outputtopology", &WINDINGS)?
                            .map(|winding| mode(winding, &[])),
                    );
                    modes.push(mode(
                        Execution::OutputVertices,
                        &[self.required_number(attributes, stage, "outputcontrolpoints")?],
                    ));
                }
            }
            Stage::Geometry => {
                modes.push(mode(
                    Execution::OutputVertices,
                    &[self.required_number(attributes, stage, "maxvertexcount")?],
                ));
                modes.push(mode(
                    Execution::Invocations,
                    &[self.attribute_number(attributes, "instance", 0)?.unwrap_or(1)],
                ));
            }
            Stage::Mesh => {
                modes.push(mode(self.required_choice(attributes, stage, "outputtopology", &MESH_TOPOLOGIES)?.0, &[]))
            }
            _ => {}
        }
        let subnormals = |preserves| if preserves { Execution::DenormPreserve } else { Execution::DenormFlushToZero };
        modes.extend(self.options.preserves_subnormals.map(|preserves| mode(subnormals(preserves), &[32])));
        modes.extend(self.options.is_strict.then(|| mode(Execution::SignedZeroInfNanPreserve, &[32])));
        modes.extend(self.options.reconverges_maximally.then(|| mode(Execution::MaximallyReconvergesKHR, &[])));
        Ok(modes)
    }

    pub(super) fn workgroup_size(&mut self, stage: Stage, attributes: &'a [Attribute]) -> Checked<[ConstantId; 3]> {
        let attribute = self.required(self.attribute(attributes, "numthreads"), stage, "numthreads")?;
        let mut extent = |index: usize| {
            let value = self.expression(attribute.arguments[index])?;
            let value = self.convert(value, Type::UINT)?;
            match self.constant_of(value).filter(|&constant| self.module.default_integer(constant) != Some(0)) {
                Some(constant) => Ok(constant),
                None => self.fail_at(
                    Code::NotConstant,
                    self.span_of(value),
                    "a number of threads must be a constant above 0",
                ),
            }
        };
        Ok([extent(0)?, extent(1)?, extent(2)?])
    }
}
