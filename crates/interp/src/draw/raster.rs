//! Triangles: clipping, culling and coverage.

use chiaro_spirv::BuiltIn;

use super::vertex::Vertices;
use super::{Channel, Cull, Drawing};
use crate::Error;
use crate::report::Result;

/// Corners snap to this many steps in a pixel.
const SUBPIXELS: i64 = 256;
/// Clipping to the sides only keeps the numbers small, so it happens this many half viewports from the centre.
const GUARD_BAND: f64 = 16.0;

#[derive(Clone, Copy)]
struct Corner {
    clip: [f64; 4],
    /// Of the original triangle's vertices.
    weights: [f64; 3],
}

/// A triangle on the screen. It may be a piece of one that was clipped.
pub struct Triangle {
    pub vertices: [u32; 3],
    pub primitive: u32,
    pub faces_front: bool,
    /// Clockwise on the screen, in subpixels.
    points: [[i64; 2]; 3],
    corners: [Corner; 3],
    /// The least and the greatest pixel that it may cover.
    pub bounds: [[i64; 2]; 2],
}

/// A triangle at the centre of a pixel, which it need not cover.
pub struct Sample {
    pub is_covered: bool,
    pub depth: f64,
    pub inverse_w: f64,
    /// The weights of the vertices, in perspective.
    pub weights: [f64; 3],
}

fn edge(from: [i64; 2], to: [i64; 2], point: [i64; 2]) -> i64 {
    (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0])
}

/// Sutherland and Hodgman's step: keeps the part of `polygon` whose `distance` is not negative.
fn clip(polygon: &mut Vec<Corner>, distance: impl Fn(&Corner) -> f64) {
    if polygon.iter().all(|corner| distance(corner) >= 0.0) {
        return;
    }
    let old = std::mem::take(polygon);
    for (this, next) in old.iter().zip(old.iter().cycle().skip(1)) {
        let is_inside = distance(this) >= 0.0;
        polygon.extend(is_inside.then_some(this));
        if is_inside != (distance(next) >= 0.0) {
            // Always from the inside, so that neighbours agree on the new corner.
            let (inner, outer) = if is_inside { (this, next) } else { (next, this) };
            let fraction = distance(inner) / (distance(inner) - distance(outer));
            let mix = |from: f64, to: f64| from + fraction * (to - from);
            polygon.push(Corner {
                clip: std::array::from_fn(|axis| mix(inner.clip[axis], outer.clip[axis])),
                weights: std::array::from_fn(|vertex| mix(inner.weights[vertex], outer.weights[vertex])),
            });
        }
    }
}

pub fn assemble(vertices: &Vertices, indices: Option<&[u32]>, drawing: &Drawing) -> Result<Vec<Triangle>> {
    if let Some(index) = indices.and_then(|indices| indices.iter().find(|&&index| index >= vertices.count)) {
        return Err(Error::new(format_args!("an index is {index}, but there are {} vertices", vertices.count)));
    }
    let array =
        |built_in| (0..).map_while(|index| vertices.find(Channel::BuiltIn(built_in, index))).collect::<Vec<_>>();
    let Ok(position) = <[usize; 4]>::try_from(array(BuiltIn::Position)) else {
        return Err(Error::new("the vertex shader writes no position"));
    };
    let (clip_distances, cull_distances) = (array(BuiltIn::ClipDistance), array(BuiltIn::CullDistance));
    let mut triangles = Vec::new();
    for primitive in 0..indices.map_or(vertices.count as usize, <[u32]>::len) / 3 {
        let own =
            [0, 1, 2].map(|corner| 3 * primitive + corner).map(|at| indices.map_or(at as u32, |indices| indices[at]));
        if cull_distances.iter().any(|&channel| own.iter().all(|&vertex| vertices.float(vertex, channel) < 0.0)) {
            continue;
        }
        let corner = |index: usize| Corner {
            clip: position.map(|channel| vertices.float(own[index], channel)),
            weights: std::array::from_fn(|other| f64::from(other == index)),
        };
        let mut polygon: Vec<_> = (0..3).map(corner).collect();
        clip(&mut polygon, |corner| corner.clip[2]);
        clip(&mut polygon, |corner| corner.clip[3] - corner.clip[2]);
        for (axis, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
            clip(&mut polygon, |corner| GUARD_BAND * corner.clip[3] + sign * corner.clip[axis]);
        }
        for &channel in &clip_distances {
            clip(&mut polygon, |corner| {
                (0..3).map(|index| corner.weights[index] * vertices.float(own[index], channel)).sum()
            });
        }
        let fan = (2..polygon.len()).map(|last| [polygon[0], polygon[last - 1], polygon[last]]);
        triangles.extend(fan.filter_map(|corners| Triangle::new(corners, own, primitive as u32, drawing)));
    }
    Ok(triangles)
}

impl Triangle {
    /// `None` if it is culled, or has no area.
    fn new(mut corners: [Corner; 3], vertices: [u32; 3], primitive: u32, drawing: &Drawing) -> Option<Self> {
        corners
            .iter()
            .all(|corner| corner.clip[3] > 0.0 && corner.clip.iter().all(|value| value.is_finite()))
            .then_some(())?;
        let snap = |corner: Corner, axis: usize| {
            let device = (corner.clip[axis] / corner.clip[3]).clamp(-GUARD_BAND, GUARD_BAND);
            ((device + 1.0) * 0.5 * f64::from(drawing.viewport[axis]) * SUBPIXELS as f64).round_ties_even() as i64
        };
        let mut points = corners.map(|corner| [snap(corner, 0), snap(corner, 1)]);
        let area = edge(points[0], points[1], points[2]);
        let faces_front = area < 0;
        if area == 0 || drawing.cull == if faces_front { Cull::Front } else { Cull::Back } {
            return None;
        }
        if faces_front {
            points.swap(1, 2);
            corners.swap(1, 2);
        }
        let extreme = |pick: fn(i64, i64) -> i64| {
            [0, 1].map(|axis| pick(pick(points[0][axis], points[1][axis]), points[2][axis]).div_euclid(SUBPIXELS))
        };
        Some(Self { vertices, primitive, faces_front, points, corners, bounds: [extreme(i64::min), extreme(i64::max)] })
    }

    /// For each corner, twice the area between the pixel's centre and the opposite edge, and whether the centre counts as
    /// inside that edge. One that lies on it does if it is a top or a left edge.
    fn areas(&self, pixel: [u32; 2]) -> [(i64, bool); 3] {
        let centre = pixel.map(|along| i64::from(along) * SUBPIXELS + SUBPIXELS / 2);
        [(1, 2), (2, 0), (0, 1)].map(|(from, to)| {
            let (from, to) = (self.points[from], self.points[to]);
            let area = edge(from, to, centre);
            (area, area > 0 || area == 0 && (to[1] < from[1] || to[1] == from[1] && to[0] > from[0]))
        })
    }

    pub fn covers(&self, pixel: [u32; 2]) -> bool {
        self.areas(pixel).iter().all(|&(_, is_inside)| is_inside)
    }

    pub fn sample(&self, pixel: [u32; 2]) -> Sample {
        let areas = self.areas(pixel);
        let whole = areas.iter().map(|&(area, _)| area).sum::<i64>() as f64;
        let is_covered = areas.iter().all(|&(_, is_inside)| is_inside);
        let mut sample = Sample { is_covered, depth: 0.0, inverse_w: 0.0, weights: [0.0; 3] };
        for (&(area, _), Corner { clip: [_, _, z, w], weights }) in areas.iter().zip(&self.corners) {
            let share = area as f64 / whole;
            sample.depth += share * z / w;
            sample.inverse_w += share / w;
            for (vertex, weight) in weights.iter().enumerate() {
                sample.weights[vertex] += share * weight / w;
            }
        }
        sample.weights = sample.weights.map(|weight| weight / sample.inverse_w);
        sample
    }
}
