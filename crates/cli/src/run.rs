//! `chiaro run`.

use std::path::Path;
use std::time::Instant;

use chiaro::run::{self, Report, Scene};
use clap::Args;
use serde_json::json;

use crate::messages::Format;
use crate::runnable::Runnable;
use crate::{Result, batch, files};

#[derive(Args)]
pub struct Run {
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
    #[command(flatten)]
    pub runnable: Runnable,
}

impl Run {
    pub fn run(&self) -> Result<bool> {
        let (runnable, format) = (&self.runnable, self.runnable.input.message_format);
        let scene = runnable.scene(Scene::from_json, Scene::from_toml)?;
        let Some(modules) = runnable.modules(scene.entry(), None, &mut |file, found| format.report(file, found))?
        else {
            return Ok(false);
        };
        let (modules, folder) = (Vec::from_iter(modules.iter().map(Vec::as_slice)), runnable.scene_folder());
        let read_file = |name: &str| std::fs::read(folder.join(name));
        let mut options = run::Options::default();
        (options.entry, options.subgroup_size) = (runnable.input.entry.as_deref(), runnable.subgroup_size);
        (options.max_steps, options.find_nan) = (runnable.max_steps, self.nan);
        options.files = Some(&read_file);
        options.spread = Some(&|count, job| drop(batch::map(&Vec::from_iter(0..count), |&index| job(index))));
        let started = Instant::now();
        let report = run::run(&modules, &scene, &options).map_err(|error| match error.module() {
            Some(index) => format!("`{}`, {error}", self.runnable.files[index]),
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
        let (format, severity) = (self.runnable.input.message_format, if self.strict { "error" } else { "warning" });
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
                "input": self.runnable.files[0],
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
