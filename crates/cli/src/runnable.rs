//! The shaders and the scene, for the commands that run them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use chiaro::{DebugInfo, Diagnostic, Environment, FileIncluder, Optimization, Outcome, Stage};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::input::Input;
use crate::level::Level;
use crate::{Result, files, spirv_input};

#[derive(Args)]
pub struct Runnable {
    /// A compute shader; or a vertex shader, a fragment shader or both. Source or SPIR-V
    #[arg(required = true, num_args = 1..=2)]
    pub files: Vec<String>,
    /// The inputs, and what is expected, as JSON or TOML
    #[arg(long)]
    scene: Option<String>,
    /// The lanes of a subgroup
    #[arg(long, value_name = "LANES", default_value = "8")]
    #[arg(value_parser = PossibleValuesParser::new(["4", "8", "16", "32", "64"]).try_map(|lanes| lanes.parse::<u32>()))]
    pub subgroup_size: u32,
    /// Stop a workgroup, or a subgroup of vertices or pixels, after this many instructions
    #[arg(long, value_name = "STEPS", default_value_t = chiaro::run::Options::default().max_steps)]
    pub max_steps: u64,
    #[command(flatten)]
    level: Level,
    #[command(flatten)]
    pub input: Input,
}

/// Takes the diagnostics of a file.
pub type Report<'a> = &'a mut dyn FnMut(&str, &[Diagnostic]) -> Result;

type Parser<Scene, Error> = fn(&str) -> std::result::Result<Scene, Error>;

impl Runnable {
    /// A scene that starts with a brace is JSON, whatever its name.
    pub fn scene<Scene: Default, Error: Display>(
        &self,
        json: Parser<Scene, Error>,
        toml: Parser<Scene, Error>,
    ) -> Result<Scene> {
        let Some(path) = &self.scene else { return Ok(Scene::default()) };
        let source = files::read_source(path)?;
        let is_json = path.ends_with(".json") || source.text().trim_start().starts_with('{');
        (if is_json { json } else { toml })(source.text()).map_err(|error| format!("`{path}`: {error}"))
    }

    /// Where the files that the scene names are found from.
    pub fn scene_folder(&self) -> PathBuf {
        self.scene.as_deref().and_then(|scene| Path::new(scene).parent()).map_or_else(PathBuf::new, PathBuf::from)
    }

    /// `None` after errors. `entry` is the scene's, and `stage` is for HLSL that does not say its own.
    pub fn modules(
        &self,
        entry: Option<&str>,
        stage: Option<Stage>,
        report: Report<'_>,
    ) -> Result<Option<Vec<Vec<u32>>>> {
        let module = |file: &String| {
            let outcome = if !spirv_input::is_module(file, self.input.lang.as_deref()) {
                self.compile(file, entry, stage)?
            } else if self.level.optimization() != Optimization::None {
                let mut options = chiaro::Options::default();
                options.optimization = self.level.optimization();
                spirv_input::compile(file, &options)?
            } else if file.ends_with(".spvasm") {
                chiaro::spirv::assemble(&files::read_source(file)?)
            } else {
                return files::read_module(file).map(Some);
            };
            report(file, &outcome.diagnostics).map(|()| outcome.output)
        };
        Ok(self.files.iter().map(module).collect::<Result<Vec<_>>>()?.into_iter().collect())
    }

    /// With debug information, and for the newest Vulkan unless another is named.
    fn compile(&self, file: &str, entry: Option<&str>, stage: Option<Stage>) -> Result<Outcome<Vec<u32>>> {
        let (mut options, source) = (self.input.options(), [self.input.read(file)?]);
        (options.debug_info, options.optimization) = (DebugInfo::Full, self.level.optimization());
        options.environment = options.environment.or(Some(Environment::Vulkan1_3));
        options.entry = options.entry.or(entry.map(String::from));
        (options.automatic_bindings, options.automatic_locations) = (true, true);
        let compile =
            |options: &chiaro::Options| chiaro::compile(&source, options, &mut FileIncluder::new(&self.input.folders));
        let outcome = compile(&options);
        if !outcome.diagnostics.iter().any(|diagnostic| diagnostic.code == "hlsl-stage") || options.stage.is_some() {
            return Ok(outcome);
        }
        options.stage =
            stage.or(source[0].text().to_ascii_lowercase().contains("sv_target").then_some(Stage::Fragment));
        Ok(compile(&options))
    }
}
