//! What the caller chooses.

use chiaro_preprocess::Prelude;
use chiaro_spirv::Target;

use crate::{Profile, ResourceLimits, Stage};

/// The kinds of resource whose bindings can be shifted apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Sampler,
    /// Textures, with or without a sampler.
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
}

/// An amount that is added to the bindings of one kind of resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingShift {
    pub kind: ResourceKind,
    pub amount: u32,
    /// `None` for all stages.
    pub stage: Option<Stage>,
    /// `None` for all sets that have no shift of their own.
    pub set: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// `None` leaves it to `#pragma shader_stage`.
    pub stage: Option<Stage>,
    /// Whether `#pragma shader_stage` wins over `stage`, as it does over a file's name.
    pub stage_is_guess: bool,
    /// `None` checks GLSL as an OpenGL driver takes it; such a module cannot be lowered.
    pub target: Option<Target>,
    /// The version of a source without `#version`: 100 or 110.
    pub default_version: u16,
    /// Wins over `#version`. Without a profile, the source's own stands.
    pub forced_version: Option<(u16, Option<Profile>)>,
    pub prelude: Vec<Prelude>,
    /// `#include` needs no `#extension`.
    pub always_include: bool,
    /// The function in the source at which execution starts.
    pub source_entry: String,
    /// What the output calls the entry point.
    pub entry: String,
    /// Whether the sources are a whole stage, which must have an entry point, its layouts and all function bodies.
    /// Only then is the module fit to lower.
    pub link: bool,
    pub automatic_bindings: bool,
    pub automatic_locations: bool,
    pub binding_shifts: Vec<BindingShift>,
    /// GL_EXT_vulkan_glsl_relaxed: OpenGL's loose uniforms and atomic counters are gathered into blocks.
    pub relaxed_vulkan: bool,
    pub limits: ResourceLimits,
    /// Whether to print the typed tree.
    pub tree: bool,
    /// Whether to describe the interface, for matching with other stages.
    pub interface: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stage: None,
            stage_is_guess: false,
            target: None,
            default_version: 110,
            forced_version: None,
            prelude: Vec::new(),
            always_include: false,
            source_entry: "main".into(),
            entry: "main".into(),
            link: false,
            automatic_bindings: false,
            automatic_locations: false,
            binding_shifts: Vec::new(),
            relaxed_vulkan: false,
            limits: ResourceLimits::default(),
            tree: false,
            interface: false,
        }
    }
}
