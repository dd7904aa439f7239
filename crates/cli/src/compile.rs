//! `chiaro compile`.

use std::collections::HashSet;
use std::path::Path;

use chiaro::FileIncluder;
use clap::Args;

use crate::commands::{succeeded, usage_error};
use crate::recipe::{Job, Product, Recipe, Target};
use crate::{Result, batch, files, formats};

#[derive(Args)]
pub struct Compile {
    /// The shaders, or - for standard input
    #[arg(required = true)]
    files: Vec<String>,
    /// Where to write; a folder if there are several shaders [default: FILE and the target's extension]
    #[arg(short, long, value_name = "OUT")]
    output: Option<String>,
    /// What to write
    #[arg(long, value_enum, default_value = "spirv")]
    target: Target,
    /// Write the files that were read as a rule for Make or Ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<String>,
    /// Describe the shader's resources, inputs and outputs as JSON
    #[arg(long, value_name = "FILE")]
    reflect: Option<String>,
    #[command(flatten)]
    pub recipe: Recipe,
}

impl Compile {
    pub fn run(&self) -> Result<bool> {
        self.recipe.validate(&[self.target], self.reflect.is_some()).unwrap_or_else(|message| usage_error(message));
        if self.reflect.is_some() && self.files.len() > 1 {
            usage_error("--reflect describes one shader at a time".into());
        }
        if self.recipe.metal.msl_module.is_some() && self.files.len() > 1 {
            usage_error("--msl-module takes one shader at a time".into());
        }
        let jobs: Vec<_> = self.files.iter().map(|file| (file, self.output_of(file))).collect();
        let mut outputs = HashSet::new();
        if let Some((_, output)) =
            jobs.iter().find(|(file, output)| !outputs.insert(output) || *file == output && output != files::STANDARD)
        {
            usage_error(format!("`{output}` would be overwritten: it is an input, or the output of two shaders"));
        }
        if let (Some(folder), 2..) = (&self.output, jobs.len()) {
            std::fs::create_dir_all(folder).map_err(|error| format!("cannot make the folder `{folder}`: {error}"))?;
        }
        let includer = FileIncluder::new(&self.recipe.input.folders);
        let products = batch::map(&jobs, |(file, output)| {
            let job = Job { file, target: self.target, output, reflection: self.reflect.as_deref() };
            self.recipe.make(job, self.recipe.options(), &mut includer.clone())
        });
        let (mut rules, mut is_success) = (String::new(), true);
        for ((file, output), product) in jobs.iter().zip(products) {
            let written = product.and_then(|product| self.finish(file, output, product, &mut rules));
            is_success &= succeeded(self.recipe.input.message_format, written);
        }
        if let (Some(depfile), true) = (&self.depfile, is_success) {
            files::write(depfile, rules)?;
        }
        Ok(is_success)
    }

    fn output_of(&self, file: &str) -> String {
        let named = format!("{file}.{}", self.target.extension());
        match &self.output {
            Some(output) if self.files.len() == 1 => output.clone(),
            Some(folder) => {
                Path::new(folder).join(Path::new(&named).file_name().unwrap_or_default()).display().to_string()
            }
            None if file == files::STANDARD => files::STANDARD.into(),
            None => named,
        }
    }

    fn finish(&self, file: &str, output: &str, product: Product, rules: &mut String) -> Result<bool> {
        self.recipe.input.message_format.report(file, &product.diagnostics)?;
        product.files.iter().try_for_each(|(path, bytes)| files::write(path, bytes))?;
        *rules += &formats::dependency_rule(&formats::escape_for_make(output), &product.dependencies);
        Ok(!product.files.is_empty())
    }
}
