//! `chiaro build`.

mod cache;
mod manifest;
mod report;
mod run;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::Args;

use crate::commands::succeeded;
use crate::messages::Format;
use crate::{Result, files};
use cache::{Cache, Stamp};
use manifest::Manifest;

const MANIFEST: &str = "chiaro.toml";
const POLL: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Build {
    /// The project's description, or the folder that has it. Paths in it, and in messages, start from that folder
    #[arg(default_value = MANIFEST)]
    manifest: PathBuf,
    /// Build again whenever a file changes
    #[arg(long)]
    watch: bool,
    /// Say how much was compiled
    #[arg(short, long)]
    verbose: bool,
    /// How to print diagnostics
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub message_format: Format,
}

impl Build {
    pub fn run(mut self) -> Result<bool> {
        if self.manifest.is_dir() {
            self.manifest.push(MANIFEST);
        }
        let folder = Path::new(".").join(self.manifest.parent().unwrap_or(Path::new("")));
        // So that no output depends on where the project is, or on where the command was given.
        std::env::set_current_dir(folder)
            .map_err(|error| format!("cannot read `{}`: {error}", self.manifest.display()))?;
        let name = self.manifest.file_name().unwrap_or_default().to_string_lossy();
        loop {
            let (started, mut watched) = (SystemTime::now(), BTreeSet::from([name.to_string()]));
            let is_success = succeeded(self.message_format, self.build(&name, &mut watched));
            if !self.watch {
                return Ok(is_success);
            }
            wait_for_change(&watched, started);
        }
    }

    fn build(&self, name: &str, watched: &mut BTreeSet<String>) -> Result<bool> {
        let in_manifest = |message| format!("`{}`: {message}", self.manifest.display());
        let manifest = Manifest::parse(&files::read_source(name)?).map_err(in_manifest)?;
        let plan = manifest.plan().map_err(in_manifest)?;
        let mut cache = Cache::open(manifest.folder())?;
        let run::Tally { compiled, failed } =
            run::update(&plan, manifest.folder(), &mut cache, self.message_format, watched)?;
        if self.verbose || self.watch {
            let current = plan.permutations.len() - compiled - failed;
            files::complain(&format!("{compiled} compiled, {failed} failed, {current} up to date\n"));
        }
        Ok(failed == 0)
    }
}

/// A change made while the build ran counts too.
fn wait_for_change(paths: &BTreeSet<String>, since: SystemTime) {
    let stamps = || paths.iter().map(Stamp::of).collect::<Vec<_>>();
    // File systems take their times from a coarser clock.
    let (before, recently) = (stamps(), since - POLL / 10..=SystemTime::now());
    let is_recent =
        |path| std::fs::metadata(path).and_then(|file| file.modified()).is_ok_and(|it| recently.contains(&it));
    let has_changed = paths.iter().any(is_recent);
    std::thread::sleep(POLL);
    while !has_changed && stamps() == before {
        std::thread::sleep(POLL);
    }
}
