//! What a run is given.

use crate::report::Result;
use crate::{Error, Image, Sampler};

/// The memory of a buffer, an image or the push constants.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
    /// How the bytes divide into texels, for an image or a texel buffer.
    pub image: Option<Image>,
}

#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// Within an array of resources.
    pub element: u32,
    /// An index into the buffers. A sampler alone has none.
    pub buffer: Option<usize>,
    pub sampler: Sampler,
}

/// A resource that is not bound reads as zeros, and its use is a fault.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub buffers: Vec<Buffer>,
    pub bindings: Vec<Binding>,
    /// The buffer that holds the push constants.
    pub push: Option<usize>,
}

/// Calls a job once with each number below a count, in any order and on any threads.
pub type Spread<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// Of a subgroup.
    pub lanes: u32,
    /// How many instructions the subgroups of one workgroup, or one subgroup of vertices or pixels, may execute.
    pub most_steps: u64,
    /// Whether the first NaN is a fault.
    pub find_nan: bool,
    /// Without it, all work is done on the calling thread.
    pub spread: Option<Spread<'a>>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self { lanes: 8, most_steps: 200_000_000, find_nan: false, spread: None }
    }
}

impl Settings<'_> {
    pub(crate) fn validate(&self) -> Result {
        let is_valid = self.lanes.is_power_of_two() && (4..=64).contains(&self.lanes);
        is_valid.then_some(()).ok_or_else(|| Error::new("a subgroup has 4, 8, 16, 32 or 64 lanes"))
    }
}
