//! `chiaro debug`.

use std::cell::Cell;
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use chiaro::Stage;
use chiaro_base::Source;
use chiaro_debugger::{Console, Files, Invocation, Launch, Message, Monitor, Session, parse_invocation};
use chiaro_scene::Scene;
use clap::Args;
use rustyline::error::ReadlineError;

use crate::runnable::{Report, Runnable};
use crate::{Result, files};

const PROMPT: &str = "(chiaro) ";

#[derive(Args)]
pub struct Debug {
    /// Debug this invocation of a compute shader, by its global id [default: the first to reach a breakpoint]
    #[arg(long, value_name = "X,Y,Z", group = "who", value_parser = |text: &str| parse_invocation("invocation", text))]
    invocation: Option<Invocation>,
    /// Debug this pixel, counted from the top left
    #[arg(long, value_name = "X,Y", group = "who", value_parser = |text: &str| parse_invocation("pixel", text))]
    pixel: Option<Invocation>,
    /// Debug this vertex
    #[arg(long, value_name = "N", group = "who", value_parser = |text: &str| parse_invocation("vertex", text))]
    vertex: Option<Invocation>,
    /// Write a transcript of a script: each command with its answer or its error
    #[arg(long)]
    echo: bool,
    #[command(flatten)]
    pub runnable: Runnable,
}

struct Folders {
    scene: PathBuf,
    /// Those of the shaders.
    programs: Vec<PathBuf>,
}

impl Files for Folders {
    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        std::fs::read(self.scene.join(name))
    }

    /// From the working folder, or else from that of a module.
    fn find_source(&self, name: &str) -> Option<Source> {
        let mut paths = [PathBuf::from(name)].into_iter().chain(self.programs.iter().map(|folder| folder.join(name)));
        let path = std::path::absolute(paths.find(|path| path.is_file())?).ok()?.display().to_string();
        Some(Source::new(&path, files::read_source(&path).ok()?.text()))
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result {
        files::write(path, bytes)
    }
}

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Terminal {
    /// Whether the shader has printed part of a line.
    is_in_line: Cell<bool>,
}

impl Monitor for Terminal {
    fn is_interrupted(&self) -> bool {
        IS_INTERRUPTED.load(Ordering::Relaxed)
    }

    fn print(&self, message: &Message) {
        self.is_in_line.set(message.text.chars().last().map_or(self.is_in_line.get(), |last| last != '\n'));
        _ = files::print(&message.text);
    }
}

impl Debug {
    /// `None` after errors.
    pub fn launch(&self, report: Report<'_>) -> Result<Option<Launch>> {
        let (runnable, invocation) = (&self.runnable, self.invocation.or(self.pixel).or(self.vertex));
        let scene = runnable.scene(Scene::from_json, Scene::from_toml)?;
        let stage = invocation.map(|invocation| match invocation {
            Invocation::Compute(_) => Stage::Compute,
            Invocation::Vertex(_) => Stage::Vertex,
            Invocation::Pixel(_) => Stage::Fragment,
        });
        let programs = runnable.files.iter().filter_map(|file| Path::new(file).parent()).map(PathBuf::from).collect();
        Ok(runnable.modules(scene.entry(), stage, report)?.map(|modules| Launch {
            modules: runnable.files.iter().cloned().zip(modules).collect(),
            scene,
            entry: runnable.input.entry.clone(),
            lanes: runnable.subgroup_size,
            most_steps: runnable.max_steps,
            invocation,
            files: Box::new(Folders { scene: runnable.scene_folder(), programs }),
        }))
    }

    pub fn run(&self) -> Result<bool> {
        if self.runnable.files.iter().any(|file| file == files::STANDARD) {
            return Err("standard input is for the commands, so the shader must be a file".into());
        }
        let format = self.runnable.input.message_format;
        let Some(launch) = self.launch(&mut |file, diagnostics| format.report(file, diagnostics))? else {
            return Ok(false);
        };
        ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed)).map_err(|error| error.to_string())?;
        let terminal = Terminal::default();
        let converse = |session: &mut Session<'_>| {
            let mut dialogue =
                Dialogue { session, console: Console::default(), terminal: &terminal, echoes: self.echo };
            if io::stdin().is_terminal() { dialogue.prompt() } else { dialogue.read_script() }
        };
        launch.open(&terminal, converse).map_err(|error| error.to_string())?.map(|()| true)
    }
}

struct Dialogue<'s, 'a> {
    session: &'s mut Session<'a>,
    console: Console,
    terminal: &'s Terminal,
    echoes: bool,
}

impl Dialogue<'_, '_> {
    fn execute(&mut self, line: &str) -> Result {
        IS_INTERRUPTED.store(false, Ordering::Relaxed);
        let mut answer = String::new();
        let outcome = self.console.execute(self.session, line, &mut answer);
        files::print(if self.terminal.is_in_line.take() { format!("\n{answer}") } else { answer })?;
        match outcome {
            Err(error) if self.echoes => return files::print(format!("error: {error}\n")),
            Err(error) => files::complain(&format!("error: {error}\n")),
            Ok(()) => {}
        }
        Ok(())
    }

    fn read_script(&mut self) -> Result {
        for bytes in io::stdin().lock().split(b'\n') {
            let lines = Source::decode("", &bytes.map_err(|error| format!("cannot read the commands: {error}"))?);
            for line in lines.text().trim_end().split('\r') {
                if self.echoes {
                    files::print(format!("{PROMPT}{}\n", line.trim()))?;
                }
                self.execute(line)?;
                if self.console.has_quit {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn prompt(&mut self) -> Result {
        let failure = |error: ReadlineError| format!("cannot read from the terminal: {error}");
        let mut editor = rustyline::DefaultEditor::new().map_err(failure)?;
        files::print("`start` stops at the first line, and `help` lists the commands.\n")?;
        while !self.console.has_quit {
            let line = match editor.readline(PROMPT) {
                Ok(line) if line.trim().is_empty() => self.console.repeated().into(),
                Ok(line) => editor.add_history_entry(&line).map(|_| line).map_err(failure)?,
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => break,
                Err(error) => return Err(failure(error)),
            };
            self.execute(&line)?;
        }
        Ok(())
    }
}
