use std::path::Path;

use chiaro::{FileIncluder, Optimization, Options, Source};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.optimization = Optimization::Speed;
    let outcome = chiaro::compile(&[Source::read("shaders/tint.frag")?], &options, &mut FileIncluder::default());
    outcome.dependencies.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    outcome.diagnostics.iter().for_each(|diagnostic| eprintln!("{diagnostic}"));
    let words = outcome.output.ok_or("the shader has errors")?;
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("tint.rs"), format!("&{words:?}"))?)
}
