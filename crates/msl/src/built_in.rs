//! SPIR-V's built-in variables as Metal's attributes (MSL §5.2.3).

use chiaro_eval::{Numeric, Scalar};
use chiaro_spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use crate::entry::Signature;
use crate::expression::Expression;
use crate::subgroup::PERMUTATIONS;
use crate::types::{UINT, vector};
use crate::writer::{Since, Writer};

const ALWAYS: Since = [21; 2];
const VERTEX: ExecutionModel = ExecutionModel::Vertex;
const FRAGMENT: ExecutionModel = ExecutionModel::Fragment;
const COMPUTE: ExecutionModel = ExecutionModel::GLCompute;

#[derive(Clone, Copy)]
pub(crate) struct Attribute {
    pub text: &'static str,
    pub ty: Numeric,
    since: Since,
}

fn attribute(text: &'static str, scalar: Scalar, count: u8, since: Since) -> Option<Attribute> {
    Some(Attribute { text, ty: vector(scalar, count), since })
}

fn input(model: ExecutionModel, built_in: BuiltIn) -> Option<Attribute> {
    use Scalar::{Bool, F32, U32};
    match (model, built_in) {
        (VERTEX, BuiltIn::VertexIndex | BuiltIn::VertexId) => attribute("vertex_id", U32, 1, ALWAYS),
        (VERTEX, BuiltIn::InstanceIndex) => attribute("instance_id", U32, 1, ALWAYS),
        (VERTEX, BuiltIn::BaseVertex) => attribute("base_vertex", U32, 1, ALWAYS),
        (VERTEX, BuiltIn::BaseInstance) => attribute("base_instance", U32, 1, ALWAYS),
        (VERTEX | FRAGMENT, BuiltIn::ViewIndex) => attribute("amplification_id", U32, 1, [23, 22]),
        (FRAGMENT, BuiltIn::FragCoord) => attribute("position", F32, 4, ALWAYS),
        (FRAGMENT, BuiltIn::FrontFacing) => attribute("front_facing", Bool, 1, ALWAYS),
        (FRAGMENT, BuiltIn::PointCoord) => attribute("point_coord", F32, 2, ALWAYS),
        (FRAGMENT, BuiltIn::SampleId) => attribute("sample_id", U32, 1, ALWAYS),
        (FRAGMENT, BuiltIn::SampleMask) => attribute("sample_mask", U32, 1, ALWAYS),
        (FRAGMENT, BuiltIn::Layer) => attribute("render_target_array_index", U32, 1, ALWAYS),
        (FRAGMENT, BuiltIn::ViewportIndex) => attribute("viewport_array_index", U32, 1, ALWAYS),
        (FRAGMENT, BuiltIn::PrimitiveId) => attribute("primitive_id", U32, 1, [22, 23]),
        (FRAGMENT, BuiltIn::BaryCoordKHR) => attribute("barycentric_coord, center_perspective", F32, 3, [22, 23]),
        (FRAGMENT, BuiltIn::BaryCoordNoPerspKHR) => {
            attribute("barycentric_coord, center_no_perspective", F32, 3, [22, 23])
        }
        (FRAGMENT, BuiltIn::SubgroupLocalInvocationId) => attribute("thread_index_in_simdgroup", U32, 1, [22; 2]),
        (FRAGMENT, BuiltIn::SubgroupSize) => attribute("threads_per_simdgroup", U32, 1, [22; 2]),
        (COMPUTE, BuiltIn::GlobalInvocationId) => attribute("thread_position_in_grid", U32, 3, ALWAYS),
        (COMPUTE, BuiltIn::LocalInvocationId) => attribute("thread_position_in_threadgroup", U32, 3, ALWAYS),
        (COMPUTE, BuiltIn::LocalInvocationIndex) => attribute("thread_index_in_threadgroup", U32, 1, ALWAYS),
        (COMPUTE, BuiltIn::WorkgroupId) => attribute("threadgroup_position_in_grid", U32, 3, ALWAYS),
        (COMPUTE, BuiltIn::NumWorkgroups) => attribute("threadgroups_per_grid", U32, 3, ALWAYS),
        (COMPUTE, BuiltIn::WorkgroupSize) => attribute("threads_per_threadgroup", U32, 3, ALWAYS),
        (COMPUTE, BuiltIn::SubgroupLocalInvocationId) => attribute("thread_index_in_simdgroup", U32, 1, PERMUTATIONS),
        (COMPUTE, BuiltIn::SubgroupSize) => attribute("threads_per_simdgroup", U32, 1, PERMUTATIONS),
        (COMPUTE, BuiltIn::SubgroupId) => attribute("simdgroup_index_in_threadgroup", U32, 1, PERMUTATIONS),
        (COMPUTE, BuiltIn::NumSubgroups) => attribute("simdgroups_per_threadgroup", U32, 1, PERMUTATIONS),
        _ => None,
    }
}

impl Writer<'_> {
    fn checked(&mut self, attribute: Option<Attribute>, built_in: BuiltIn) -> Attribute {
        let Some(attribute) = attribute else {
            self.lacks::<()>(format_args!("built-in {built_in:?} in a {:?} shader", self.entry.model));
            return Attribute { text: "", ty: UINT, since: ALWAYS };
        };
        self.require(attribute.since, format_args!("built-in {built_in:?}"));
        attribute
    }

    pub fn output_attribute(&mut self, built_in: BuiltIn) -> Attribute {
        let depth = match [ExecutionMode::DepthGreater, ExecutionMode::DepthLess].map(|mode| self.mode(mode)) {
            [Some(_), _] => "depth(greater)",
            [_, Some(_)] => "depth(less)",
            _ => "depth(any)",
        };
        let found = match (self.entry.model, built_in) {
            (VERTEX, BuiltIn::Position) => attribute("position", Scalar::F32, 4, ALWAYS),
            (VERTEX, BuiltIn::PointSize) => attribute("point_size", Scalar::F32, 1, ALWAYS),
            (VERTEX, BuiltIn::Layer) => attribute("render_target_array_index", Scalar::U32, 1, ALWAYS),
            (VERTEX, BuiltIn::ViewportIndex) => attribute("viewport_array_index", Scalar::U32, 1, ALWAYS),
            (FRAGMENT, BuiltIn::FragDepth) => attribute(depth, Scalar::F32, 1, ALWAYS),
            (FRAGMENT, BuiltIn::SampleMask) => attribute("sample_mask", Scalar::U32, 1, ALWAYS),
            (FRAGMENT, BuiltIn::FragStencilRefEXT) => attribute("stencil", Scalar::U32, 1, ALWAYS),
            _ => None,
        };
        self.checked(found, built_in)
    }

    /// Fails, at the line that first uses it, if Metal lacks the input `built_in`.
    pub fn check_input(&mut self, built_in: BuiltIn) {
        if built_in != BuiltIn::ClipDistance {
            self.built_in_input(built_in, None, &mut Signature::default());
        }
    }

    /// The value and type of an input. A parameter that it adds gets the name that is `wanted`, if it has that type.
    pub fn built_in_input(
        &mut self,
        built_in: BuiltIn,
        wanted: Option<(&str, Numeric)>,
        signature: &mut Signature,
    ) -> (Expression, Numeric) {
        let mut other = |writer: &mut Self, built_in| writer.built_in_input(built_in, None, signature).0;
        let mask = match built_in {
            BuiltIn::SamplePosition => {
                return (
                    Expression::call("get_sample_position", [other(self, BuiltIn::SampleId)]),
                    vector(Scalar::F32, 2),
                );
            }
            BuiltIn::InstanceId => {
                return (other(self, BuiltIn::InstanceIndex).binary("-", other(self, BuiltIn::BaseInstance)), UINT);
            }
            BuiltIn::DeviceIndex => return (String::from("0u").into(), UINT),
            BuiltIn::SubgroupEqMask => "1ul << LANE",
            BuiltIn::SubgroupLtMask => "(1ul << LANE) - 1ul",
            BuiltIn::SubgroupLeMask => "(2ul << LANE) - 1ul",
            BuiltIn::SubgroupGtMask => "(~1ul << LANE) & (~0ul >> (64u - COUNT))",
            BuiltIn::SubgroupGeMask => "(~0ul << LANE) & (~0ul >> (64u - COUNT))",
            _ => return self.attribute_parameter(built_in, wanted, signature),
        };
        let [lane, count] =
            [BuiltIn::SubgroupLocalInvocationId, BuiltIn::SubgroupSize].map(|built_in| other(self, built_in).text);
        let mask: Vec<_> = mask.split("LANE").map(|part| part.replace("COUNT", &count)).collect();
        (self.mask_vector(mask.join(&lane)), vector(Scalar::U32, 4))
    }

    fn attribute_parameter(
        &mut self,
        built_in: BuiltIn,
        wanted: Option<(&str, Numeric)>,
        signature: &mut Signature,
    ) -> (Expression, Numeric) {
        let Attribute { mut text, ty, .. } = self.checked(input(self.entry.model, built_in), built_in);
        let has = |mode| self.mode(mode).is_some();
        match built_in {
            BuiltIn::SampleMask if has(ExecutionMode::PostDepthCoverage) => text = "sample_mask, post_depth_coverage",
            BuiltIn::FragCoord if has(ExecutionMode::OriginLowerLeft) || has(ExecutionMode::PixelCenterInteger) => {
                self.lacks("fragment positions with OpenGL's origin or centres")
            }
            _ => {}
        }
        let name = signature.built_ins.entry(text).or_insert_with(|| {
            let name = match wanted {
                Some((name, wanted)) if wanted == ty => name.into(),
                _ => format!("chiaro_{}", text.replace(", ", "_")),
            };
            signature.parameters.push(format!("{} {name} [[{text}]]", self.numeric_name(ty)));
            name
        });
        (name.clone().into(), ty)
    }
}
