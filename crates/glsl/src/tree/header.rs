//! The lines above a tree: the version, the extensions and the stage's layout.

use chiaro_spirv::ExecutionMode as M;

use crate::checker::Checker;
use crate::stage::{Stage, Stages};
use crate::stage_layout::Setting::{self, *};

impl Checker<'_> {
    pub(super) fn tree_header(&self) -> String {
        let mut lines = vec![format!("Shader version: {}", self.language.version)];
        let mut extensions = self.module.source.extensions.clone();
        extensions.sort_unstable();
        lines.extend(extensions.iter().map(|name| format!("Requested {name}")));
        lines.extend(self.feedback.is_used.then(|| "in xfb mode".into()));
        let layout = &self.stage_layout;
        let count = |mode| layout.get(Count(mode)).map_or(-1, i64::from);
        let choice = |setting: Setting| layout.name_of(setting).unwrap_or("none");
        let flag = |mode, text: &str| layout.get(Flag(mode)).map(|_| text.to_owned());
        match self.language.stage {
            Stage::TessellationControl => lines.push(format!("vertices = {}", count(M::OutputVertices))),
            Stage::TessellationEvaluation => {
                let choices =
                    [("input primitive", InputPrimitive), ("vertex spacing", Spacing), ("triangle order", Winding)];
                lines.extend(choices.map(|(label, setting)| format!("{label} = {}", choice(setting))));
                lines.extend(flag(M::PointMode, "using point mode"));
            }
            Stage::Geometry => lines.extend([
                format!("invocations = {}", count(M::Invocations)),
                format!("max_vertices = {}", count(M::OutputVertices)),
                format!("input primitive = {}", choice(InputPrimitive)),
                format!("output primitive = {}", choice(OutputPrimitive)),
            ]),
            Stage::Mesh => lines.extend([
                format!("max_vertices = {}", count(M::OutputVertices)),
                format!("max_primitives = {}", count(M::OutputPrimitivesEXT)),
                format!("output primitive = {}", choice(OutputPrimitive)),
            ]),
            Stage::Fragment => {
                let flags = [
                    (M::PixelCenterInteger, "gl_FragCoord pixel center is integer"),
                    (M::OriginUpperLeft, "gl_FragCoord origin is upper left"),
                    (M::EarlyFragmentTests, "using early_fragment_tests"),
                    (M::PostDepthCoverage, "using post_depth_coverage"),
                ];
                lines.extend(flags.into_iter().filter_map(|(mode, text)| flag(mode, text)));
                lines.extend(layout.name_of(Depth).map(|name| format!("using {name}")));
                lines.extend(layout.name_of(Interlock).map(|name| format!("interlock ordering = {name}")));
            }
            _ => {}
        }
        if self.language.stage.is_in(Stages::WORKGROUP) {
            let [x, y, z] = [0, 1, 2].map(|axis| layout.get(LocalSize(axis)).unwrap_or(1));
            lines.push(format!("local_size = ({x}, {y}, {z})"));
        }
        lines.join("\n") + "\n"
    }
}
