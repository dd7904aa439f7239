//! `chiaro run`.

use std::path::Path;
use std::time::Instant;

use chiaro::run::{self, Report, Scene};
use chiaro::{DebugInfo, Environment, FileIncluder, Optimization};
use clap::Args;
use serde_json::json;

use crate::commands::Input;
use crate::level::Level;
use crate::messages::Format;
use crate::{Result, batch, files, spirv_input};

#[derive(Args)]
pub struct Run {
    /// A compute shader; or a vertex shader, a fragment shader or both. Source or SPIR-V
    #[arg(required = true, num_args = 1..=2)]
    files: Vec<String>,
    /// The inputs, and what is expected, as JSON or TOML
    #[arg(long)]
    scene: Option<String>,
    /// Write the rendered picture as a PNG
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<String>,
    /// Write buffer N of the scene's list to FOLDER/N.bin, and any other that was written to FOLDER/NAME.bin
    #[arg(long, value_name = "FOLDER")]
    save: Option<String>,
    /// Report the count of instructions executed
    #[arg(long)]
    stats: bool,
    /// Fail on undefined behaviour
    #[arg(long)]
    strict: bool,
    /// Report the first NaN as undefined behaviour
    #[arg(long)]
    nan: bool,
    /// Put FILE:LINE before each printf message
    #[arg(long)]
    locations: bool,
    /// The lanes of a subgroup
    #[arg(long, value_name = "LANES", default_value = "8", value_parser = ["4", "8", "16", "32", "64"])]
    subgroup_size: String,
    /// Stop a workgroup, or a subgroup of vertices or pixels, after this many instructions
    #[arg(long, value_name = "STEPS", default_value_t = run::Options::default().max_steps)]
    max_steps: u64,
    #[command(flatten)]
    level: Level,
    #[command(flatten)]
    pub input: Input,
}

/// A scene that starts with a brace is JSON, whatever its name.
fn read_scene(path: &str) -> Result<Scene> {
    let source = files::read_source(path)?;
    let is_json = path.ends_with(".json") || source.text().trim_start().starts_with('{');
    let scene = if is_json { Scene::from_json(source.text()) } else { Scene::from_toml(source.text()) };
    scene.map_err(|error| format!("`{path}`: {error}"))
}

impl Run {
    pub fn run(&self) -> Result<bool> {
        let scene = self.scene.as_deref().map(read_scene).transpose()?.unwrap_or_default();
        let modules: Vec<_> = self.files.iter().map(|file| self.module(file, &scene)).collect::<Result<_>>()?;
        let Some(modules) = modules.iter().map(Option::as_deref).collect::<Option<Vec<_>>>() else { return Ok(false) };
        let folder = self.scene.as_deref().and_then(|scene| Path::new(scene).parent()).unwrap_or(Path::new(""));
        let read_file = |name: &str| std::fs::read(folder.join(name));
        let mut options = run::Options::default();
        options.entry = self.input.entry.as_deref();
        options.subgroup_size = self.subgroup_size.parse().unwrap_or(options.subgroup_size);
        (options.max_steps, options.find_nan) = (self.max_steps, self.nan);
        options.files = Some(&read_file);
        options.spread = Some(&|count, job| drop(batch::map(&Vec::from_iter(0..count), |&index| job(index))));
        let started = Instant::now();
        let report = run::run(&modules, &scene, &options).map_err(|error| match error.module() {
            Some(index) => format!("`{}`, {error}", self.files[index]),
            None => error.to_string(),
        })?;
        let seconds = started.elapsed().as_secs_f64();
        let wants_listing = !scene.has_expectations() && self.save.is_none();
        self.tell(&report, wants_listing)?;
        if self.stats {
            files::complain(&format!("{} instructions executed in {seconds:.3} s\n", report.instructions));
        }
        if let Some(reason) = &report.stopped {
            return Err(format!("{reason}; --max-steps raises it"));
        }
        self.save(&report)?;
        Ok(report.unmet_expectations.is_empty() && (!self.strict || report.faults.is_empty()))
    }

    /// `None` after diagnostics. Source is compiled with lines, and for the newest Vulkan unless another is named.
    fn module(&self, file: &str, scene: &Scene) -> Result<Option<Vec<u32>>> {
        let outcome = if !spirv_input::is_module(file, self.input.lang.as_deref()) {
            let mut options = self.input.options();
            (options.debug_info, options.optimization) = (DebugInfo::Full, self.level.optimization());
            options.environment = options.environment.or(Some(Environment::Vulkan1_3));
            options.entry = options.entry.or(scene.entry().map(String::from));
            (options.automatic_bindings, options.automatic_locations) = (true, true);
            chiaro::compile(&[self.input.read(file)?], &options, &mut FileIncluder::new(&self.input.folders))
        } else if self.level.optimization() != Optimization::None {
            let mut options = chiaro::Options::default();
            options.optimization = self.level.optimization();
            spirv_input::compile(file, &options)?
        } else if file.ends_with(".spvasm") {
            chiaro::spirv::assemble(&files::read_source(file)?)
        } else {
            return files::read_module(file).map(Some);
        };
        self.input.message_format.report(file, &outcome.diagnostics).map(|()| outcome.output)
    }

    fn tell(&self, report: &Report, wants_listing: bool) -> Result {
        let line = |message: &run::Message| match &message.place {
            Some(place) if self.locations => format!("{}:{}: {}", place.file, place.line, message.text),
            _ => message.text.clone(),
        };
        let mut text: String = report.messages.iter().map(line).collect();
        if wants_listing && !report.listing.is_empty() {
            text += if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text += &report.listing;
        }
        files::print(text)?;
        if report.dropped_messages > 0 {
            files::complain(&format!(
                "warning: {} messages after the first 64 MiB were dropped\n",
                report.dropped_messages
            ));
        }
        let (format, severity) = (self.input.message_format, if self.strict { "error" } else { "warning" });
        for fault in &report.faults {
            let Format::Json = format else {
                files::complain(&format!("{severity}: {fault}\n"));
                continue;
            };
            let location = fault
                .place
                .as_ref()
                .map(|at| json!({ "file": at.file, "line": at.line, "column": at.column, "length": 0 }));
            let object = json!({
                "input": self.files[0],
                "severity": severity,
                "code": fault.code,
                "message": fault.message,
                "location": location,
                "labels": [],
                "help": null,
            });
            files::print(format!("{object}\n"))?;
        }
        report.unmet_expectations.iter().for_each(|failure| format.report_failure(failure));
        Ok(())
    }

    fn save(&self, report: &Report) -> Result {
        if let Some(folder) = &self.save {
            std::fs::create_dir_all(folder).map_err(|error| format!("cannot make the folder `{folder}`: {error}"))?;
            for buffer in report.buffers.iter().filter(|buffer| buffer.index.is_some() || buffer.is_written) {
                let plain_name = || buffer.name.replace(|letter: char| !letter.is_alphanumeric(), "_");
                let name = buffer.index.map_or_else(plain_name, |index| index.to_string());
                files::write(&Path::new(folder).join(name + ".bin").display().to_string(), &buffer.bytes)?;
            }
        }
        let Some(output) = &self.output else { return Ok(()) };
        let picture =
            report.picture.as_ref().ok_or("there is no picture to write: the run drew nothing and wrote no image")?;
        files::write(output, picture.to_png())
    }
}
