//! Vertex and fragment shaders, with a triangle rasteriser between them.

mod fragment;
mod raster;
mod vertex;

use std::collections::BTreeMap;

use chiaro_eval::Scalar;
use chiaro_spirv::{BuiltIn, ExecutionModel};

use crate::decode::{Audience, decode};
use crate::program::Program;
use crate::report::Result;
use crate::{Comparison, Error, Inputs, Observer, Outcome, Settings, Shader, tasks};
pub use fragment::{Band, Stage};
pub use vertex::{Batches, Vertices};

const MOST_PIXELS: u64 = 1 << 24;
const MOST_EXTENT: u32 = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cull {
    Nothing,
    Front,
    Back,
}

/// A list of triangles.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    pub vertices: u32,
    /// Three for each triangle. Without them, the vertices are taken in order.
    pub indices: Option<Vec<u32>>,
    /// By location, for each vertex. The last value stands for those that are missing. A fragment shader alone takes
    /// its inputs from the first.
    pub attributes: BTreeMap<u32, Vec<[f64; 4]>>,
}

#[derive(Clone, Debug)]
pub struct Drawing {
    pub viewport: [u32; 2],
    pub geometry: Geometry,
    pub clear_color: [f32; 4],
    pub clear_depth: f32,
    pub depth_test: Comparison,
    /// Counter-clockwise triangles face the front.
    pub cull: Cull,
}

impl Default for Drawing {
    fn default() -> Self {
        Self {
            viewport: [256; 2],
            geometry: Geometry { vertices: 3, ..Geometry::default() },
            clear_color: [0.0; 4],
            clear_depth: 1.0,
            depth_test: Comparison::LessOrEqual,
            cull: Cull::Nothing,
        }
    }
}

impl Drawing {
    pub(crate) fn validate(&self, shaders: &[Shader<'_>]) -> Result {
        let [width, height] = self.viewport;
        if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) || width.max(height) > MOST_EXTENT {
            return Err(Error::new(format_args!(
                "a viewport has 1 to {MOST_PIXELS} pixels, and at most {MOST_EXTENT} along a side"
            )));
        }
        let has = |model| usize::from(shaders.iter().any(|shader| shader.entry_point.model == model));
        if shaders.is_empty() || has(ExecutionModel::Vertex) + has(ExecutionModel::Fragment) != shaders.len() {
            return Err(Error::new("a draw takes a vertex shader, a fragment shader, or one of each"));
        }
        Ok(())
    }

    /// The units of the fragment stage.
    pub(crate) fn quad_rows(&self) -> u64 {
        self.viewport[1].div_ceil(2).into()
    }
}

/// One output of a vertex shader.
#[derive(Clone, Debug)]
pub struct VertexOutput {
    pub name: String,
    /// For each vertex, the type and the bits of each component.
    pub values: Vec<Vec<(Scalar, u64)>>,
}

/// What a draw made. Pixels go row by row from the top.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub size: [u32; 2],
    /// By location. Location 0 is always there if a fragment shader ran.
    pub colors: BTreeMap<u32, Vec<[f32; 4]>>,
    /// Only if no fragment shader took them.
    pub vertex_outputs: Vec<VertexOutput>,
}

/// `shaders` are a vertex shader, a fragment shader, or one of each. A fragment shader alone covers the viewport.
pub fn draw(
    shaders: &[Shader<'_>],
    drawing: &Drawing,
    inputs: Inputs,
    settings: &Settings<'_>,
    mut observer: Option<&mut dyn Observer>,
) -> Result<(Outcome, Frame)> {
    drawing.validate(shaders)?;
    let stage = |model| -> Result<Option<Program<'_>>> {
        let shader = shaders.iter().find(|shader| shader.entry_point.model == model);
        shader.map(|shader| decode(shader, &inputs, settings, Audience::of(&observer))).transpose()
    };
    let (vertex, fragment) = (stage(ExecutionModel::Vertex)?, stage(ExecutionModel::Fragment)?);
    let (mut outcome, mut frame) = (Outcome::new(inputs.buffers), Frame { size: drawing.viewport, ..Frame::default() });
    let mut vertices = None;
    if let Some(program) = &vertex {
        let (geometry, observer) = (&drawing.geometry, observer.as_mut().map(|observer| &mut **observer as _));
        let (count, start) = (Batches::count(program, geometry)?, |range| Batches::new(program, geometry, range));
        let parts = tasks::run(program, settings, observer, &mut outcome, count, start, |batches| batches.bits);
        vertices = Some(Vertices::shaded(program, geometry, parts.concat()));
    }
    match (&vertex, vertices, &fragment) {
        _ if outcome.failure.is_some() => {}
        (_, vertices, Some(program)) => {
            let stage = Stage::new(program, vertices, drawing)?;
            let (count, start) = (drawing.quad_rows(), |rows| Band::new(program, &stage, rows));
            frame.colors =
                stage.join(tasks::run(program, settings, observer, &mut outcome, count, start, |band| band.colors));
        }
        (Some(program), Some(vertices), None) => frame.vertex_outputs = vertices.outputs(program),
        _ => {}
    }
    Ok((outcome, frame))
}

/// What a scalar of a vertex is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    BuiltIn(BuiltIn, u32),
    /// With its component.
    Location(u32, u32),
}
