//! The CPU time of translating a suite's modules, beside that of spirv-cross.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::suite::Suite;
use crate::Result;

const ROUNDS: usize = 3;
const EMPTY: &str = "#version 450\nvoid main() {}\n";

/// What the children that have ended have used, user and system. Linux counts it in hundredths of a second.
fn spent() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(fields.skip(13).take(2).map(str::parse::<f64>).sum::<std::result::Result<f64, _>>()? / 100.0)
}

fn accepts(mut command: Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

pub fn run(suite: &Suite, chiaro: &Path) -> Result {
    let command = |program: &Path, flags: &str, module: &Path| {
        let mut command = Command::new(program);
        command.args(flags.split(' ')).arg(module);
        command
    };
    let ours = |module: &Path| command(chiaro, "compile --target msl -o -", module);
    let peer = |module: &Path| command(Path::new("spirv-cross"), "--msl --msl-version 30100", module);
    let folder = tempfile::tempdir()?;
    let mut modules = Vec::<PathBuf>::new();
    for (index, case) in suite.cases.iter().enumerate() {
        let module = folder.path().join(format!("{index}.spv"));
        suite.compile(case, &module)?;
        modules.extend((accepts(peer(&module)) && accepts(ours(&module))).then_some(module));
    }
    let (source, empty) = (folder.path().join("empty.comp"), folder.path().join("empty.comp.spv"));
    std::fs::write(&source, EMPTY)?;
    accepts(command(chiaro, "compile", &source)).then_some(()).ok_or("the empty shader does not compile")?;

    let contenders: [&dyn Fn(&Path) -> Command; 5] =
        [&ours, &peer, &|_| Command::new("true"), &|_| ours(&empty), &|_| peer(&empty)];
    let mut seconds = [0.0; 5];
    for (contender, index) in (0..ROUNDS).flat_map(|_| contenders.iter().zip(0..)) {
        let before = spent()?;
        modules.iter().all(|module| accepts(contender(module))).then_some(()).ok_or("a run has failed")?;
        seconds[index] += (spent()? - before) / ROUNDS as f64;
    }
    let [ours, peer, nothing, our_start, peer_start] = seconds;
    println!("{} of {} modules: chiaro {ours:.2} s, spirv-cross {peer:.2} s", modules.len(), suite.cases.len());
    println!(
        "less as many empty processes, {nothing:.2} s: {:.3} of the peer's time",
        (ours - nothing) / (peer - nothing)
    );
    let share = (ours - our_start) / (peer - peer_start);
    println!("less each program's own time on an empty shader, {our_start:.2} s and {peer_start:.2} s: {share:.3}");
    Ok(())
}
