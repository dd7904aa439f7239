//! What the caller chooses, and its translation for the front end.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use chiaro_glsl::{self as glsl, Profile};
use chiaro_spirv::{Client, Target};

/// How to compile. Start from [`Options::default`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `None` leaves it to the first source's name.
    pub language: Option<Language>,
    /// What only HLSL has to choose.
    #[cfg(feature = "hlsl")]
    pub hlsl: crate::hlsl::Options,
    /// `None` leaves it to `#pragma shader_stage`, or else to the first source's name.
    pub stage: Option<Stage>,
    /// With `None`, [`compile`](crate::compile) takes Vulkan 1.0, and [`check`](crate::check) and
    /// [`preprocess`](crate::preprocess) read the source as an OpenGL driver does, with no SPIR-V in view.
    pub environment: Option<Environment>,
    /// `None` takes the newest version that the environment must accept.
    pub spirv_version: Option<SpirvVersion>,
    /// The function at which execution starts. `None` is `main`.
    pub entry: Option<String>,
    /// What the output calls the entry point. `None` keeps the function's name.
    pub exported_entry: Option<String>,
    /// Macros and text, in order.
    pub prelude: Vec<Prelude>,
    /// Allows `#include` without an `#extension`.
    pub always_include: bool,
    /// Overrides `#version`.
    pub forced_version: Option<GlslVersion>,
    /// Takes a source without `#version` for ESSL 1.00 rather than GLSL 1.10.
    pub default_to_es: bool,
    /// Makes [`check`](crate::check) take the sources for a whole program. Each stage must have an entry point and
    /// the body of every function that it calls, and the stages' interfaces must match.
    pub link: bool,
    /// Prints the typed tree into [`Outcome::tree`](crate::Outcome::tree).
    pub tree: bool,
    /// Makes [`compile`](crate::compile) describe the module in [`Outcome::reflection`](crate::Outcome::reflection).
    pub reflect: bool,
    /// Gives a binding to each resource that has none.
    pub automatic_bindings: bool,
    /// Gives a location to each input and output that has none.
    pub automatic_locations: bool,
    /// Amounts to add to bindings.
    pub binding_shifts: Vec<BindingShift>,
    /// Accepts OpenGL's loose uniforms and atomic counters for Vulkan (GL_EXT_vulkan_glsl_relaxed).
    pub relaxed_vulkan: bool,
    /// The `gl_Max*` constants.
    pub limits: Limits,
    /// What the output says of its source.
    pub debug_info: DebugInfo,
    /// In debug information, a path that starts with the first of a pair starts with the second instead. The last pair
    /// that fits counts.
    pub prefix_map: Vec<(String, String)>,
    /// What the output is tuned for.
    pub optimization: Optimization,
    /// Negates the `y` of `gl_Position` as a vertex, tessellation evaluation or geometry shader hands it on.
    pub invert_y: bool,
    /// Makes `min`, `max` and `clamp` prefer the operand that is not NaN.
    pub nan_clamp: bool,
    /// Makes every warning an error.
    pub deny_warnings: bool,
    /// Checks the module's form before writing it, at some cost in time. A debug build always does.
    pub verify: bool,
}

/// A source language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Language {
    Glsl,
    Hlsl,
}

impl Language {
    /// HLSL for a name that ends in `.hlsl` or `.hlsli`, and otherwise GLSL.
    pub fn from_path(path: impl AsRef<Path>) -> Self {
        let is_hlsl = path
            .as_ref()
            .extension()
            .is_some_and(|suffix| suffix.eq_ignore_ascii_case("hlsl") || suffix.eq_ignore_ascii_case("hlsli"));
        if is_hlsl { Self::Hlsl } else { Self::Glsl }
    }
}

/// What a module says of its source. The executable code is the same with each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugInfo {
    /// Nothing.
    None,
    /// The names of functions, variables, types and members.
    #[default]
    Names,
    /// Names, `OpLine` and the source text.
    Lines,
    /// [`Full`](Self::Full) without the source text.
    WithoutSource,
    /// `NonSemantic.Shader.DebugInfo.100`, with the source text.
    Full,
}

/// What the output is tuned for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Optimization {
    /// The code follows the source.
    #[default]
    None,
    /// Fast code.
    Speed,
    /// Small code.
    Size,
}

/// Something that comes before the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prelude {
    /// A macro's name, with any parameters, and its body.
    Define(String, String),
    /// The name of a macro to undefine.
    Undefine(String),
    /// Source text, read just after `#version`.
    Text(String),
}

/// Text that does not spell a value of an option.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub(crate) String);

/// Keeps the public stages apart from the front end's, which may change.
macro_rules! stages {
    ($($name:ident)+) => {
        /// A pipeline stage. It parses from its suffix (`frag`) or its name in `#pragma shader_stage` (`fragment`).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Stage {
            $($name,)+
        }

        impl Stage {
            const ALL: &[Self] = &[$(Self::$name,)+];

            pub(crate) fn from_internal(stage: glsl::Stage) -> Self {
                match stage {
                    $(glsl::Stage::$name => Self::$name,)+
                }
            }

            fn internal(self) -> glsl::Stage {
                [$(glsl::Stage::$name,)+][self as usize]
            }
        }
    };
}

stages! {
    Vertex TessellationControl TessellationEvaluation Geometry Task Mesh Fragment Compute
    RayGeneration Intersection AnyHit ClosestHit Miss Callable
}

impl Stage {
    /// The stage of a file named like `a.frag`, `a.frag.glsl` or `a.frag.hlsl`.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        let name = path.as_ref().file_name()?.to_string_lossy().to_ascii_lowercase();
        let (_, suffix) =
            name.strip_suffix(".glsl").or(name.strip_suffix(".hlsl")).unwrap_or(&name).rsplit_once('.')?;
        Self::ALL.iter().copied().find(|stage| stage.suffix() == suffix)
    }

    /// The suffix of the stage's files, such as `frag`.
    pub fn suffix(self) -> &'static str {
        self.internal().suffix()
    }
}

/// As it reads in "a … shader".
impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.internal().prose())
    }
}

impl FromStr for Stage {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        let stages = || Self::ALL.iter().copied();
        stages().find(|stage| Some(stage.internal()) == glsl::Stage::from_name(name)).ok_or_else(|| {
            let names: Vec<_> = stages().map(Self::suffix).collect();
            ParseError(format!("`{name}` is not a stage: use one of {}", names.join(", ")))
        })
    }
}

/// A kind of resource whose bindings can be shifted apart from the others'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// Samplers alone.
    Sampler,
    /// Textures, with or without a sampler.
    Texture,
    /// Storage images.
    Image,
    /// Uniform blocks.
    UniformBuffer,
    /// Buffer blocks.
    StorageBuffer,
}

/// An amount that is added to the bindings of one kind of resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindingShift {
    /// Which resources move.
    pub kind: ResourceKind,
    /// How far they move.
    pub amount: u32,
    /// `None` for all stages.
    pub stage: Option<Stage>,
    /// `None` for all descriptor sets that have no shift of their own.
    pub set: Option<u32>,
}

impl BindingShift {
    /// A shift in all stages and sets.
    pub fn new(kind: ResourceKind, amount: u32) -> Self {
        Self { kind, amount, stage: None, set: None }
    }

    fn internal(&self) -> glsl::BindingShift {
        let kind = match self.kind {
            ResourceKind::Sampler => glsl::ResourceKind::Sampler,
            ResourceKind::Texture => glsl::ResourceKind::Texture,
            ResourceKind::Image => glsl::ResourceKind::Image,
            ResourceKind::UniformBuffer => glsl::ResourceKind::UniformBuffer,
            ResourceKind::StorageBuffer => glsl::ResourceKind::StorageBuffer,
        };
        glsl::BindingShift { kind, amount: self.amount, stage: self.stage.map(Stage::internal), set: self.set }
    }
}

/// The API that consumes the SPIR-V. It parses from `vulkan1.0` to `vulkan1.4`, and `opengl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Environment {
    Vulkan1_0,
    Vulkan1_1,
    Vulkan1_2,
    Vulkan1_3,
    Vulkan1_4,
    OpenGl,
}

impl Environment {
    fn client(self) -> Client {
        if self == Self::OpenGl { Client::OpenGl } else { Client::Vulkan { minor: self as u8 } }
    }
}

impl FromStr for Environment {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        Ok(match name {
            "vulkan" | "vulkan1.0" => Self::Vulkan1_0,
            "vulkan1.1" => Self::Vulkan1_1,
            "vulkan1.2" => Self::Vulkan1_2,
            "vulkan1.3" => Self::Vulkan1_3,
            "vulkan1.4" => Self::Vulkan1_4,
            "opengl" | "opengl4.5" => Self::OpenGl,
            _ => {
                return Err(ParseError(format!(
                    "`{name}` is not an environment: use vulkan1.0 to vulkan1.4, or opengl"
                )));
            }
        })
    }
}

/// A version of SPIR-V. It parses from `1.0` to `1.6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpirvVersion(chiaro_spirv::Version);

impl FromStr for SpirvVersion {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        let version =
            name.strip_prefix("1.").and_then(|minor| Some(chiaro_spirv::Version { minor: minor.parse().ok()? }));
        let known = version.filter(|&version| version <= chiaro_spirv::Version::V1_6);
        known.map(Self).ok_or_else(|| ParseError(format!("`{name}` is not a version of SPIR-V: use 1.0 to 1.6")))
    }
}

/// A version of GLSL or ESSL, and perhaps a profile. It parses from `450`, `450core`, `150compatibility` or `310es`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlslVersion(u16, Option<Profile>);

impl FromStr for GlslVersion {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        let fault = || ParseError(format!("`{name}` is not a version of GLSL, such as 450, 450core or 310es"));
        let (digits, suffix) = name.split_at_checked(3).ok_or_else(fault)?;
        let number = digits.parse().map_err(|_| fault())?;
        let profile = match suffix {
            "" | "es" if glsl::ES_VERSIONS.contains(&number) => Some(Profile::Es),
            _ if !glsl::DESKTOP_VERSIONS.contains(&number) => return Err(fault()),
            "" => None,
            "core" => Some(Profile::Core),
            "compatibility" => Some(Profile::Compatibility),
            _ => return Err(fault()),
        };
        Ok(Self(number, profile))
    }
}

/// The implementation's limits. It displays as one of glslang's `.conf` files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits(glsl::ResourceLimits);

impl Limits {
    /// Applies settings such as `MaxDrawBuffers 8 MaxLights 16`.
    pub fn configure(&mut self, settings: &str) -> Result<(), ParseError> {
        self.0.configure(settings).map_err(ParseError)
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Options {
    pub(crate) fn target(&self, environment: Environment) -> Target {
        let target = Target::new(environment.client());
        Target { version: self.spirv_version.map_or(target.version, |version| version.0), ..target }
    }

    pub(crate) fn is_hlsl(&self, source: &crate::Source) -> bool {
        self.language.unwrap_or_else(|| Language::from_path(source.name())) == Language::Hlsl
    }

    pub(crate) fn mapped_path(&self, path: &str) -> String {
        let mapped = |(old, new): &(String, String)| path.strip_prefix(old).map(|rest| format!("{new}{rest}"));
        self.prefix_map.iter().rev().find_map(mapped).unwrap_or_else(|| path.into())
    }

    pub(crate) fn map_paths(&self, module: &mut chiaro_ir::Module) {
        module.debug.files.values_mut().iter_mut().for_each(|file| file.name = self.mapped_path(&file.name));
    }

    pub(crate) fn internal_prelude(&self) -> Vec<chiaro_preprocess::Prelude> {
        let prelude = self.prelude.iter().cloned().map(|item| match item {
            Prelude::Define(name, value) => chiaro_preprocess::Prelude::Define { name, value },
            Prelude::Undefine(name) => chiaro_preprocess::Prelude::Undefine { name },
            Prelude::Text(text) => chiaro_preprocess::Prelude::Text(text),
        });
        prelude.collect()
    }

    pub(crate) fn front_end(&self, first_name: &str) -> glsl::Options {
        let entry = self.entry.as_deref().unwrap_or("main");
        glsl::Options {
            stage: self.stage.or_else(|| Stage::from_path(first_name)).map(Stage::internal),
            stage_is_guess: self.stage.is_none(),
            target: self.environment.map(|environment| self.target(environment)),
            default_version: if self.default_to_es { 100 } else { 110 },
            forced_version: self.forced_version.map(|GlslVersion(number, profile)| (number, profile)),
            prelude: self.internal_prelude(),
            always_include: self.always_include,
            source_entry: entry.into(),
            entry: self.exported_entry.as_deref().unwrap_or(entry).into(),
            link: self.link,
            automatic_bindings: self.automatic_bindings,
            automatic_locations: self.automatic_locations,
            binding_shifts: self.binding_shifts.iter().map(BindingShift::internal).collect(),
            relaxed_vulkan: self.relaxed_vulkan,
            limits: self.limits.0.clone(),
            tree: self.tree,
            interface: false,
        }
    }
}
