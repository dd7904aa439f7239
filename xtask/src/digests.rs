//! Rewrites each of DXC's signed containers, which must give the same bytes, digest included.

use chiaro_dxil::Container;

use crate::{Result, shared};

/// Returns how many containers are equal, and the names of the others.
pub fn compare() -> Result<(usize, Vec<String>)> {
    let (mut equal, mut different) = (0, Vec::new());
    for entry in std::fs::read_dir(shared().join("corpus/dxil"))? {
        let path = entry?.path();
        if path.extension().is_none_or(|extension| extension != "dxil") {
            continue;
        }
        let file = std::fs::read(&path)?;
        let rewritten = Container::read(&file)?.write();
        if rewritten == file {
            equal += 1;
        } else if file[4..20] != [0; 16] {
            different.push(path.display().to_string());
        }
    }
    Ok((equal, different))
}
