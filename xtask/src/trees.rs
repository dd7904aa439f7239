//! Compares the typed tree of each shader in `tests/tree` with glslang's, white space aside.

use std::path::Path;
use std::process::Command;

use crate::{Result, workspace};

/// Returns how many trees are equal, and the first difference of each that is not.
pub fn compare(chiaro: &Path) -> Result<(usize, Vec<String>)> {
    let (mut equal, mut differences) = (0, Vec::new());
    for entry in std::fs::read_dir(workspace().join("tests/tree"))? {
        let shader = entry?.path();
        let ours = tree(Command::new(chiaro).arg("glslang"), &shader)?;
        let theirs = tree(&mut Command::new("glslang"), &shader)?;
        match (0..ours.len().max(theirs.len())).find(|&line| ours.get(line) != theirs.get(line)) {
            None => equal += 1,
            Some(line) => {
                differences.push(format!("{}: {:?} is not {:?}", shader.display(), ours.get(line), theirs.get(line)))
            }
        }
    }
    Ok((equal, differences))
}

fn tree(compiler: &mut Command, shader: &Path) -> Result<Vec<String>> {
    let output = compiler.args(["-i", "-l"]).arg(shader).output().map_err(|error| format!("{compiler:?}: {error}"))?;
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(format!("{compiler:?} failed:\n{text}").into());
    }
    Ok(text.lines().map(|line| line.split_whitespace().collect::<String>()).filter(|line| !line.is_empty()).collect())
}
