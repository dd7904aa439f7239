//! The flags of all commands that read shaders.

use chiaro::{Environment, FileIncluder, Language, Options, Prelude, Source, SpirvVersion, Stage};
use clap::Args;

use crate::messages::Format;
use crate::{Result, files};

/// How sources are read.
#[derive(Args)]
pub struct Input {
    /// The source language
    #[arg(long, value_parser = ["spirv", "glsl", "hlsl"])]
    pub lang: Option<String>,
    /// vert, frag, comp, ... [default: from `#pragma shader_stage` or the file's name]
    #[arg(long)]
    stage: Option<Stage>,
    /// The function at which execution starts [default: main]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// vulkan1.0 to vulkan1.4, or opengl [default: vulkan1.0; for `check`, GLSL as an OpenGL driver reads it]
    #[arg(long)]
    env: Option<Environment>,
    /// The version of SPIR-V, 1.0 to 1.6 [default: the newest that the environment must accept]
    #[arg(long, value_name = "VERSION")]
    spirv: Option<SpirvVersion>,
    /// Define a macro, as 1 if it has no value
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for included files in this folder
    #[arg(short = 'I', value_name = "FOLDER")]
    pub folders: Vec<String>,
    /// Give a binding to each resource that has none
    #[arg(long)]
    auto_bindings: bool,
    /// Give a location to each input and output that has none
    #[arg(long)]
    auto_locations: bool,
    /// In HLSL, make `half` 16 bits wide, and allow `float16_t`, `int16_t` and `uint16_t`
    #[arg(long)]
    enable_16bit_types: bool,
    /// Make every warning an error
    #[arg(long)]
    deny_warnings: bool,
    /// How to print diagnostics
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub message_format: Format,
}

impl Input {
    pub fn options(&self) -> Options {
        let define = |text: &String| {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            Prelude::Define(name.into(), value.into())
        };
        let mut options = Options::default();
        options.language =
            self.lang.as_deref().map(|name| if name == "hlsl" { Language::Hlsl } else { Language::Glsl });
        options.stage = self.stage;
        options.entry = self.entry.clone();
        options.environment = self.env.or(self.spirv.map(|_| Environment::Vulkan1_0));
        options.spirv_version = self.spirv;
        options.prelude = self.defines.iter().map(define).collect();
        options.always_include = true;
        options.automatic_bindings = self.auto_bindings;
        options.automatic_locations = self.auto_locations;
        options.hlsl.enable_16_bit_types = self.enable_16bit_types;
        options.deny_warnings = self.deny_warnings;
        options
    }

    pub fn read(&self, path: &str) -> Result<Source> {
        if self.lang.is_some() || Language::from_path(path) == Language::Hlsl {
            files::read_source(path)
        } else {
            files::read_glsl(path)
        }
    }

    /// Reads a file only once, for all who share `includer`. What that cannot read is standard input, or an error.
    pub fn read_shared(&self, path: &str, includer: &FileIncluder) -> Result<Source> {
        Some(path)
            .filter(|&path| path != files::STANDARD)
            .and_then(|path| includer.read(path).ok())
            .map_or_else(|| self.read(path), Ok)
    }
}
