//! Choosing levels and faces, and filtering.

use super::{Filter, Image, Sampler, Texel};
use crate::memory::Memory;

type Vector = [f64; 3];

/// An image as an instruction sees it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub buffer: usize,
    pub image: &'a Image,
    pub sampler: Sampler,
    /// Of a layer or a face.
    pub dimensions: usize,
    pub is_cube: bool,
}

pub struct Lookup {
    pub position: Vector,
    pub layer: f64,
    pub is_unnormalized: bool,
    /// Of the position, along x and along y. Without them, the level is the bias.
    pub gradients: Option<[Vector; 2]>,
    pub bias: f64,
    pub least_level: Option<f64>,
    pub offset: [i64; 3],
    /// What a depth is compared with.
    pub reference: Option<f64>,
}

/// For each face of a cube: the axis and the sign of its s, of its t and of its normal.
const FACES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

fn face_of(direction: Vector) -> usize {
    let axis = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap_or(0);
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn in_face(face: usize, vector: Vector) -> Vector {
    FACES[face].map(|(axis, sign)| sign * vector[axis])
}

/// The face that `direction` meets, and where.
fn project(direction: Vector) -> (usize, Vector) {
    let face = face_of(direction);
    let [s, t, normal] = in_face(face, direction);
    (face, [0.5 * s / normal + 0.5, 0.5 * t / normal + 0.5, 0.0])
}

/// A place in one level of one layer, in texels.
struct Point {
    level: u32,
    layer: i64,
    size: [i64; 3],
    position: Vector,
}

impl View<'_> {
    #[inline]
    pub fn read(&self, memory: &Memory<'_>, start: usize) -> Texel {
        self.image
            .format
            .decode(|offset, size| memory.read(self.buffer, start.saturating_add(offset), size).unwrap_or(0))
    }

    /// The level of detail, before it is clamped to the image's levels.
    fn detail(&self, lookup: &Lookup) -> f64 {
        let scale = |mut gradient: Vector| {
            if self.is_cube {
                let face = face_of(lookup.position);
                let ([s, t, normal], [ds, dt, dn]) = (in_face(face, lookup.position), in_face(face, gradient));
                gradient =
                    [ds * normal - s * dn, dt * normal - t * dn, 0.0].map(|change| 0.5 * change / (normal * normal));
            }
            (0..self.dimensions)
                .map(|axis| gradient[axis] * f64::from(self.image.size[axis]))
                .map(|texels| texels * texels)
                .sum::<f64>()
        };
        let base = lookup.gradients.map_or(0.0, |[x, y]| 0.5 * libm::log2(scale(x).max(scale(y))));
        base + lookup.bias + f64::from(self.sampler.bias)
    }

    fn clamp_detail(&self, detail: f64, lookup: &Lookup) -> f64 {
        let least = lookup.least_level.unwrap_or(f64::NEG_INFINITY).max(self.sampler.least_level.into());
        detail.max(least).min(self.sampler.greatest_level.into())
    }

    /// The level to read, with a fraction if the next one is blended in.
    fn level(&self, detail: f64, mipmap: Filter) -> f64 {
        let level = detail.min(self.image.levels.saturating_sub(1).into()).max(0.0);
        if mipmap == Filter::Nearest { (level + 0.5).ceil() - 1.0 } else { level }
    }

    /// The level that would be read, and the level of detail.
    pub fn levels(&self, lookup: &Lookup) -> Texel {
        let detail = self.detail(lookup);
        Texel::Float([self.level(self.clamp_detail(detail, lookup), self.sampler.mipmap), detail, 0.0, 0.0])
    }

    fn point(&self, lookup: &Lookup, level: u32) -> Point {
        let ((face, position), faces) =
            if self.is_cube { (project(lookup.position), 6) } else { ((0, lookup.position), 1) };
        let layer = (lookup.layer.round_ties_even() as i64).min(i64::from(self.image.layers) / faces - 1).max(0);
        let size = self.image.level_size(level).map(i64::from);
        let scale = |axis: usize| if lookup.is_unnormalized { 1.0 } else { size[axis] as f64 };
        // Far from the image, the wrap matters but not the exact texel.
        let position =
            [0, 1, 2].map(|axis| (position[axis] * scale(axis) + lookup.offset[axis] as f64).clamp(-1e15, 1e15));
        Point { level, layer: layer * faces + face as i64, size, position }
    }

    /// One texel, which may lie past an edge, after any comparison.
    fn fetch(&self, memory: &Memory<'_>, lookup: &Lookup, point: &Point, mut texel: [i64; 3]) -> Texel {
        let (mut layer, size) = (point.layer, point.size);
        if !self.is_cube {
            texel = [0, 1, 2].map(|axis| {
                if axis < self.dimensions { self.sampler.wrap[axis].apply(texel[axis], size[axis]) } else { 0 }
            });
        } else if (0..2).any(|axis| !(0..size[axis]).contains(&texel[axis])) {
            // The texel is on the face that its direction meets.
            let ([s, t], mut direction) =
                ([0, 1].map(|axis| (2.0 * texel[axis] as f64 + 1.0) / size[axis] as f64 - 1.0), [0.0; 3]);
            FACES[layer as usize % 6]
                .iter()
                .zip([s, t, 1.0])
                .for_each(|(&(axis, sign), value)| direction[axis] = sign * value);
            let (face, position) = project(direction);
            layer += face as i64 - layer % 6;
            texel = [0, 1, 2].map(|axis| ((position[axis] * size[axis] as f64) as i64).min(size[axis] - 1));
        }
        let found = self.image.offset(point.level.into(), layer, texel).map(|offset| self.read(memory, offset));
        let found = found.unwrap_or(Texel::Float(self.sampler.border.map(f64::from)));
        let Some(reference) = lookup.reference else { return found };
        let reference = if self.image.format.is_unorm() { reference.clamp(0.0, 1.0) } else { reference };
        Texel::Float([
            f64::from(self.sampler.comparison.holds(reference as f32, found.floats()[0] as f32)),
            0.0,
            0.0,
            1.0,
        ])
    }

    fn filter(&self, memory: &Memory<'_>, lookup: &Lookup, level: u32, filter: Filter) -> Texel {
        let point = self.point(lookup, level);
        if filter == Filter::Nearest {
            let last = |axis: usize| if self.is_cube { point.size[axis] - 1 } else { i64::MAX };
            return self.fetch(
                memory,
                lookup,
                &point,
                [0, 1, 2].map(|axis| (point.position[axis].floor() as i64).min(last(axis))),
            );
        }
        let (first, mut sum) = (point.position.map(|along| (along - 0.5).floor()), [0.0; 4]);
        for corner in 0..1 << self.dimensions {
            let (mut texel, mut weight) = ([0; 3], 1.0);
            for axis in 0..self.dimensions {
                let (is_far, fraction) = (corner >> axis & 1, point.position[axis] - 0.5 - first[axis]);
                texel[axis] = first[axis] as i64 + is_far;
                weight *= if is_far == 1 { fraction } else { 1.0 - fraction };
            }
            if weight != 0.0 {
                let value = self.fetch(memory, lookup, &point, texel).floats();
                sum = std::array::from_fn(|channel| sum[channel] + weight * value[channel]);
            }
        }
        Texel::Float(sum)
    }

    pub fn sample(&self, memory: &Memory<'_>, lookup: &Lookup) -> Texel {
        let (detail, sampler) = (self.clamp_detail(self.detail(lookup), lookup), &self.sampler);
        let (filter, mipmap) = match () {
            () if self.image.format.is_integer() => (Filter::Nearest, Filter::Nearest),
            () if detail > 0.0 => (sampler.minify, sampler.mipmap),
            () => (sampler.magnify, sampler.mipmap),
        };
        let level = self.level(detail, mipmap);
        let (near, fraction) = (self.filter(memory, lookup, level as u32, filter), level.fract());
        if fraction == 0.0 {
            return near;
        }
        let (near, far) = (near.floats(), self.filter(memory, lookup, level as u32 + 1, filter).floats());
        Texel::Float(std::array::from_fn(|channel| near[channel] + fraction * (far[channel] - near[channel])))
    }

    /// One channel of the four texels that a linear filter would blend, or of those at `offsets` from the first.
    pub fn gather(
        &self,
        memory: &Memory<'_>,
        lookup: &Lookup,
        channel: usize,
        offsets: Option<[[i64; 3]; 4]>,
    ) -> Texel {
        let point = self.point(lookup, self.level(lookup.bias, Filter::Nearest) as u32);
        let [x, y, _] = point.position.map(|along| (along - 0.5).floor() as i64);
        let texels = offsets.unwrap_or([[0, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0]]).map(|[right, down, _]| {
            self.fetch(memory, lookup, &point, [x.saturating_add(right), y.saturating_add(down), 0])
        });
        match texels {
            [Texel::Integer(a), Texel::Integer(b), Texel::Integer(c), Texel::Integer(d)] => {
                Texel::Integer([a, b, c, d].map(|texel| texel[channel]))
            }
            _ => Texel::Float(texels.map(|texel| texel.floats()[channel])),
        }
    }
}
