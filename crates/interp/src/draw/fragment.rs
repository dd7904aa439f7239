//! The fragment stage. A task has a band of rows to itself and takes the triangles in order.

use std::collections::BTreeMap;
use std::ops::Range;

use chiaro_eval::Scalar;
use chiaro_spirv::{BuiltIn, ExecutionMode};

use super::raster::{self, Sample, Triangle};
use super::vertex::Vertices;
use super::{Channel, Drawing, Geometry};
use crate::machine::{Machine, Pause};
use crate::program::{Interpolation, Program, Varying};
use crate::registers::lanes_of;
use crate::report::Result;
use crate::tasks::Schedule;
use crate::{Event, Invocation};

/// As many as Vulkan's devices have.
const MOST_ATTACHMENTS: u32 = 8;

type Colors = BTreeMap<u32, Vec<[f32; 4]>>;

/// What all bands share.
pub struct Stage {
    vertices: Vertices,
    triangles: Vec<Triangle>,
    /// Without its geometry.
    drawing: Drawing,
    /// Each input, with the channel that feeds it. One that nothing feeds stays zero.
    inputs: Vec<(Varying, usize)>,
    /// The channel of the position's w.
    w: usize,
    tests_early: bool,
    /// For OpenGL's conventions: what is added to a pixel's number, and whether rows count from the bottom.
    centre: f64,
    is_flipped: bool,
}

#[derive(Clone)]
pub struct Band<'a> {
    stage: &'a Stage,
    rows: Range<u32>,
    pub colors: Colors,
    depths: Vec<f32>,
    /// The triangle at hand, and how many quads of its bounding box are done.
    triangle: usize,
    quads: usize,
    /// For each lane, the index of its pixel and its depth.
    fragments: [(usize, f32); 64],
}

impl Schedule for Band<'_> {
    fn turn(&mut self, machine: &mut Machine<'_>, pause: Option<Pause>) -> bool {
        match pause {
            Some(Pause::AtBarrier | Pause::OutOfTime) => return true,
            Some(Pause::Finished) => self.store(machine),
            None => {}
        }
        while let Some(triangle) = self.stage.triangles.get(self.triangle) {
            let pixels = self.next_pixels(triangle, machine.program.shader.lanes as usize);
            if !pixels.is_empty() {
                self.start(machine, triangle, &pixels);
                return true;
            }
            (self.triangle, self.quads) = (self.triangle + 1, 0);
        }
        false
    }
}

impl<'a> Band<'a> {
    pub fn new(program: &Program<'_>, stage: &'a Stage, quad_rows: Range<u64>) -> Self {
        let Drawing { viewport: [width, height], clear_color, clear_depth, .. } = stage.drawing;
        let rows = 2 * quad_rows.start as u32..height.min(2 * quad_rows.end as u32);
        let pixels = rows.len() * width as usize;
        let locations = program.outputs.varyings.iter().map(|output| output.location);
        let locations = locations.filter(|&location| location < MOST_ATTACHMENTS).chain([0]);
        let colors = locations.map(|location| (location, vec![clear_color; pixels])).collect();
        Self { stage, rows, colors, depths: vec![clear_depth; pixels], triangle: 0, quads: 0, fragments: [(0, 0.0); _] }
    }

    /// What it takes of the host's memory.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.depths[..]) * (1 + 4 * self.colors.len())
    }

    /// The next quads that the triangle touches, as many as fit a subgroup.
    fn next_pixels(&mut self, triangle: &Triangle, lanes: usize) -> Vec<[u32; 2]> {
        let span = |axis: usize, limits: Range<u32>| {
            let clamp = |along: i64| along.clamp(limits.start.into(), limits.end.into()) as u32;
            let start = clamp(triangle.bounds[0][axis] & !1);
            (start, clamp(triangle.bounds[1][axis] + 1).saturating_sub(start).div_ceil(2) as usize)
        };
        let ((left, columns), (top, rows)) = (span(0, 0..self.stage.drawing.viewport[0]), span(1, self.rows.clone()));
        let mut pixels = Vec::new();
        while self.quads < columns * rows && pixels.len() < lanes {
            let (x, y) = (left + 2 * (self.quads % columns) as u32, top + 2 * (self.quads / columns) as u32);
            let quad = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
            pixels.extend(quad.iter().any(|&pixel| triangle.covers(pixel)).then_some(quad).into_iter().flatten());
            self.quads += 1;
        }
        pixels
    }

    fn start(&mut self, machine: &mut Machine<'_>, triangle: &Triangle, pixels: &[[u32; 2]]) {
        let (stage, width) = (self.stage, self.stage.drawing.viewport[0]);
        machine.start_unit();
        machine.subgroup.start(machine.program, 0, pixels.iter().copied().map(Invocation::Pixel));
        for (lane, &pixel @ [x, y]) in pixels.iter().enumerate() {
            let sample = triangle.sample(pixel);
            let (index, depth) = ((y - self.rows.start) as usize * width as usize + x as usize, sample.depth as f32);
            let is_inside = sample.is_covered && x < width && y < self.rows.end;
            let is_helper = !is_inside || stage.tests_early && !stage.test_depth(&mut self.depths[index], depth);
            machine.subgroup.helpers |= u64::from(is_helper) << lane;
            self.fragments[lane] = (index, depth);
            stage.feed(machine, triangle, &sample, pixel, lane);
        }
    }

    /// Writes the outputs of the lanes that pass the tests.
    fn store(&mut self, machine: &mut Machine<'_>) {
        let (program, stage, mut stored) = (machine.program, self.stage, 0u64);
        let [depth_output, mask] =
            [BuiltIn::FragDepth, BuiltIn::SampleMask].map(|built_in| program.outputs.built_in(built_in));
        for lane in lanes_of(machine.subgroup.alive & !machine.subgroup.helpers) {
            let (index, depth) = self.fragments[lane];
            let depth = depth_output.map_or(depth, |output| machine.float(output, 0, lane).clamp(0.0, 1.0) as f32);
            let is_masked = mask.is_some_and(|mask| machine.get(mask, 0, lane) & 1 == 0);
            if is_masked || !stage.tests_early && !stage.test_depth(&mut self.depths[index], depth) {
                continue;
            }
            stored |= 1 << lane;
            let written = |location| program.outputs.varyings.iter().filter(move |output| output.location == location);
            for (&location, pixels) in
                self.colors.iter_mut().filter(|(location, _)| written(**location).next().is_some())
            {
                pixels[index] = [0.0, 0.0, 0.0, 1.0];
                written(location).for_each(|output| {
                    pixels[index][output.component as usize] = machine.float(output.register, 0, lane) as f32
                });
            }
        }
        if let Some(trace) = &mut machine.trace {
            trace.events.push(Event::Shaded(lanes_of(stored).map(|lane| machine.subgroup.invocations[lane]).collect()));
        }
    }
}

impl Stage {
    /// Without `vertices`, one triangle covers the viewport.
    pub fn new(program: &Program<'_>, vertices: Option<Vertices>, drawing: &Drawing) -> Result<Self> {
        let indices = drawing.geometry.indices.as_deref().filter(|_| vertices.is_some());
        let vertices =
            vertices.unwrap_or_else(|| Vertices::covering(program.inputs.varyings.iter(), &drawing.geometry));
        let fed = |&input: &Varying| Some((input, vertices.find(Channel::Location(input.location, input.component))?));
        Ok(Self {
            triangles: raster::assemble(&vertices, indices, drawing)?,
            drawing: Drawing { geometry: Geometry::default(), ..*drawing },
            inputs: program.inputs.varyings.iter().filter_map(fed).collect(),
            w: vertices.find(Channel::BuiltIn(BuiltIn::Position, 3)).unwrap_or(0),
            tests_early: program.shader.has_mode(ExecutionMode::EarlyFragmentTests),
            centre: if program.shader.has_mode(ExecutionMode::PixelCenterInteger) { 0.0 } else { 0.5 },
            is_flipped: program.shader.has_mode(ExecutionMode::OriginLowerLeft),
            vertices,
        })
    }

    /// Puts the colours of the bands together. Those that are missing at the end are clear.
    pub fn join(&self, bands: Vec<Colors>) -> Colors {
        let (mut colors, [width, height]) = (Colors::new(), self.drawing.viewport.map(|extent| extent as usize));
        bands.into_iter().flatten().for_each(|(location, pixels)| colors.entry(location).or_default().extend(pixels));
        colors.values_mut().for_each(|pixels| pixels.resize(width * height, self.drawing.clear_color));
        colors
    }

    fn test_depth(&self, stored: &mut f32, depth: f32) -> bool {
        let passes = self.drawing.depth_test.holds(depth, *stored);
        if passes {
            *stored = depth;
        }
        passes
    }

    fn feed(&self, machine: &mut Machine<'_>, triangle: &Triangle, sample: &Sample, [x, y]: [u32; 2], lane: usize) {
        for &(Varying { register, interpolation, .. }, channel) in &self.inputs {
            let term = |index: usize| {
                let vertex = triangle.vertices[index];
                let is_linear = interpolation == Interpolation::Linear;
                let undo_perspective =
                    if is_linear { self.vertices.float(vertex, self.w) * sample.inverse_w } else { 1.0 };
                sample.weights[index] * undo_perspective * self.vertices.float(vertex, channel)
            };
            let bits = match interpolation == Interpolation::Flat || !register.scalar.is_float() {
                true => register.scalar.truncate(self.vertices.bits(triangle.vertices[0], channel)),
                false => register.scalar.from_f64((0..3).map(term).sum()),
            };
            machine.set(register, 0, lane, bits);
        }
        let is_helper = machine.subgroup.helpers >> lane & 1;
        let row = if self.is_flipped { f64::from(self.drawing.viewport[1] - 1) - f64::from(y) } else { y.into() };
        let floats = |values: [f64; 4]| values.map(|value| Scalar::F32.from_f64(value));
        for &(built_in, register) in &machine.program.inputs.built_ins {
            let value = match built_in {
                BuiltIn::FragCoord => {
                    floats([f64::from(x) + self.centre, row + self.centre, sample.depth, sample.inverse_w])
                }
                BuiltIn::SamplePosition => floats([0.5; 4]),
                BuiltIn::FrontFacing => [triangle.faces_front.into(); 4],
                BuiltIn::PrimitiveId => [triangle.primitive.into(); 4],
                BuiltIn::HelperInvocation => [is_helper; 4],
                BuiltIn::SampleMask => [1 - is_helper, 0, 0, 0],
                _ => continue,
            };
            machine.set_all(register, lane, value);
        }
    }
}
