//! The fragment stage. A task has a band of rows to itself and takes the triangles in order.

use std::collections::BTreeMap;
use std::ops::Range;

use chiaro_eval::Scalar;
use chiaro_spirv::{BuiltIn, ExecutionMode};

use super::raster::{Sample, Triangle};
use super::vertex::Vertices;
use super::{Channel, Drawing};
use crate::machine::Machine;
use crate::program::{Interpolation, Program, Varying};
use crate::registers::lanes_of;
use crate::{Invocation, Observer, Outcome, Settings, tasks};

/// As many as Vulkan's devices have.
const MOST_ATTACHMENTS: u32 = 8;

type Colors = BTreeMap<u32, Vec<[f32; 4]>>;

struct Stage<'a> {
    vertices: &'a Vertices,
    drawing: &'a Drawing,
    /// Each input, with the channel that feeds it. One that nothing feeds stays zero.
    inputs: Vec<(Varying, usize)>,
    /// The channel of the position's w.
    w: usize,
    tests_early: bool,
    /// For OpenGL's conventions: what is added to a pixel's number, and whether rows count from the bottom.
    centre: f64,
    is_flipped: bool,
    most_steps: u64,
}

struct Band {
    rows: Range<u32>,
    colors: Colors,
    depths: Vec<f32>,
}

pub fn shade(
    program: &Program<'_>,
    vertices: &Vertices,
    triangles: &[Triangle],
    drawing: &Drawing,
    settings: &Settings<'_>,
    observer: Option<&mut dyn Observer>,
    outcome: &mut Outcome,
) -> Colors {
    let fed = |&input: &Varying| Some((input, vertices.find(Channel::Location(input.location, input.component))?));
    let stage = Stage {
        vertices,
        drawing,
        inputs: program.inputs.varyings.iter().filter_map(fed).collect(),
        w: vertices.find(Channel::BuiltIn(BuiltIn::Position, 3)).unwrap_or(0),
        tests_early: program.shader.has_mode(ExecutionMode::EarlyFragmentTests),
        centre: if program.shader.has_mode(ExecutionMode::PixelCenterInteger) { 0.0 } else { 0.5 },
        is_flipped: program.shader.has_mode(ExecutionMode::OriginLowerLeft),
        most_steps: settings.most_steps,
    };
    let [width, height] = drawing.viewport;
    let bands = tasks::run(program, settings, observer, outcome, height.div_ceil(2).into(), |machine, quad_rows| {
        let rows = 2 * quad_rows.start as u32..height.min(2 * quad_rows.end as u32);
        let pixels = rows.len() * width as usize;
        let locations = program
            .outputs
            .varyings
            .iter()
            .map(|output| output.location)
            .filter(|&location| location < MOST_ATTACHMENTS);
        let colors = locations.chain([0]).map(|location| (location, vec![drawing.clear_color; pixels])).collect();
        let mut band = Band { rows, colors, depths: vec![drawing.clear_depth; pixels] };
        triangles.iter().all(|triangle| stage.rasterize(machine, &mut band, triangle));
        band.colors
    });
    let mut colors = Colors::new();
    bands.into_iter().flatten().for_each(|(location, pixels)| colors.entry(location).or_default().extend(pixels));
    colors.values_mut().for_each(|pixels| pixels.resize(width as usize * height as usize, drawing.clear_color));
    colors
}

impl Stage<'_> {
    /// `false` if the shader reached the step limit.
    fn rasterize(&self, machine: &mut Machine<'_>, band: &mut Band, triangle: &Triangle) -> bool {
        let span = |axis: usize, limits: Range<u32>| {
            let clamp = |along: i64| along.clamp(limits.start.into(), limits.end.into()) as u32;
            (clamp(triangle.bounds[0][axis] & !1)..clamp(triangle.bounds[1][axis] + 1)).step_by(2)
        };
        let (columns, lanes) = (span(0, 0..self.drawing.viewport[0]), machine.program.shader.lanes as usize);
        let mut pixels = Vec::new();
        for (x, y) in span(1, band.rows.clone()).flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let quad = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
            pixels.extend(quad.iter().any(|&pixel| triangle.covers(pixel)).then_some(quad).into_iter().flatten());
            if pixels.len() == lanes && !self.run(machine, band, triangle, &mut pixels) {
                return false;
            }
        }
        pixels.is_empty() || self.run(machine, band, triangle, &mut pixels)
    }

    /// Shades and removes `pixels`, which are whole quads.
    fn run(&self, machine: &mut Machine<'_>, band: &mut Band, triangle: &Triangle, pixels: &mut Vec<[u32; 2]>) -> bool {
        let (program, width) = (machine.program, self.drawing.viewport[0]);
        machine.subgroup.start(program, 0, pixels.iter().copied().map(Invocation::Pixel));
        let mut fragments = [(0, 0.0); 64];
        for (lane, pixel @ [x, y]) in pixels.drain(..).enumerate() {
            let sample = triangle.sample(pixel);
            let (index, depth) = ((y - band.rows.start) as usize * width as usize + x as usize, sample.depth as f32);
            let is_inside = sample.is_covered && x < width && y < band.rows.end;
            let is_helper = !is_inside || self.tests_early && !self.test_depth(&mut band.depths[index], depth);
            machine.subgroup.helpers |= u64::from(is_helper) << lane;
            fragments[lane] = (index, depth);
            self.feed(machine, triangle, &sample, pixel, lane);
        }
        if !machine.run_alone(self.most_steps) {
            return false;
        }
        let [depth_output, mask] =
            [BuiltIn::FragDepth, BuiltIn::SampleMask].map(|built_in| program.outputs.built_in(built_in));
        for lane in lanes_of(machine.subgroup.alive & !machine.subgroup.helpers) {
            let (index, depth) = fragments[lane];
            let depth = depth_output.map_or(depth, |output| machine.float(output, 0, lane).clamp(0.0, 1.0) as f32);
            let is_masked = mask.is_some_and(|mask| machine.get(mask, 0, lane) & 1 == 0);
            if is_masked || !self.tests_early && !self.test_depth(&mut band.depths[index], depth) {
                continue;
            }
            let written = |location| program.outputs.varyings.iter().filter(move |output| output.location == location);
            for (&location, pixels) in
                band.colors.iter_mut().filter(|(location, _)| written(**location).next().is_some())
            {
                pixels[index] = [0.0, 0.0, 0.0, 1.0];
                written(location).for_each(|output| {
                    pixels[index][output.component as usize] = machine.float(output.register, 0, lane) as f32
                });
            }
        }
        true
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
