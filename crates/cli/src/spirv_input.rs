//! SPIR-V as the input of `chiaro compile`.

use std::path::Path;

use chiaro::{Options, Outcome, spirv};

use crate::{Result, files};

fn extension(path: &str) -> Option<&str> {
    Path::new(path).extension()?.to_str()
}

pub fn is_module(path: &str, language: Option<&str>) -> bool {
    language.map_or(matches!(extension(path), Some("spv" | "spvasm")), |language| language == "spirv")
}

/// Fails if `options` has what only applies to a source.
pub fn refuse_flags(path: &str, options: &Options) -> Result {
    let for_sources = [
        (options.reflect, "--reflect"),
        (options.stage.is_some(), "--stage"),
        (options.entry.is_some(), "--entry"),
        (options.environment.is_some(), "--env or --spirv"),
        (options.automatic_bindings, "--auto-bindings"),
        (options.automatic_locations, "--auto-locations"),
        (options.hlsl.enable_16_bit_types, "--enable-16bit-types"),
    ];
    if let Some((_, flag)) = for_sources.iter().find(|(is_given, _)| *is_given) {
        return Err(format!("`{path}`: {flag} is not supported with SPIR-V as the input"));
    }
    Ok(())
}

pub fn compile(path: &str, options: &Options) -> Result<Outcome<Vec<u32>>> {
    refuse_flags(path, options)?;
    let words = if extension(path) == Some("spvasm") {
        let assembled = spirv::assemble(&files::read_source(path)?);
        let Some(words) = assembled.output.clone() else { return Ok(assembled) };
        words
    } else {
        files::read_module(path)?
    };
    let mut outcome = spirv::optimize(&words, options.optimization);
    outcome.dependencies.push(path.into());
    Ok(outcome)
}
