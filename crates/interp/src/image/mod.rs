//! Images: how texels lie in memory, and how they are sampled (Vulkan, "Image Operations").

mod format;
mod sample;
mod sampler;

pub use format::{Format, Texel};
pub(crate) use sample::{Lookup, View};
pub use sampler::{Comparison, Filter, Sampler, Wrap};

/// Texels lie without gaps: by level, layer, depth, row and column. A cube has six layers.
#[derive(Clone, Debug)]
pub struct Image {
    pub format: Format,
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
}

impl Image {
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|extent| extent.checked_shr(level).unwrap_or(0).max(extent.min(1)))
    }

    /// The number of levels down to a single texel.
    pub fn most_levels(&self) -> u32 {
        self.size.iter().map(|extent| extent.checked_ilog2().unwrap_or(0)).max().unwrap_or(0) + 1
    }

    /// The bytes of the levels before `level`. It saturates.
    pub fn bytes_before(&self, level: u32) -> usize {
        let layer = self.format.bytes().saturating_mul(self.layers as usize);
        let bytes =
            |level| self.level_size(level).iter().fold(layer, |bytes, &extent| bytes.saturating_mul(extent as usize));
        (0..level).map(bytes).fold(0, usize::saturating_add)
    }

    /// Of a texel, in bytes. `None` if there is no such texel.
    pub fn offset(&self, level: i64, layer: i64, position: [i64; 3]) -> Option<usize> {
        let inside = |value: i64, count: u32| usize::try_from(value).ok().filter(|&value| value < count as usize);
        let level = inside(level, self.levels)? as u32;
        let mut index = inside(layer, self.layers)?;
        for (value, extent) in position.into_iter().zip(self.level_size(level)).rev() {
            index = index.checked_mul(extent as usize)?.checked_add(inside(value, extent)?)?;
        }
        self.bytes_before(level).checked_add(index.checked_mul(self.format.bytes())?)
    }
}
