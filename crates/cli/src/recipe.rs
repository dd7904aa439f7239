//! How one shader becomes its files, for `compile` and `build`.

use chiaro::spirv::{self, Ids};
use chiaro::{DebugInfo, Diagnostic, FileIncluder, Optimization, Options, Outcome, dxil};
use clap::{Args, ValueEnum};

use crate::input::Input;
use crate::level::Level;
use crate::metal::{self, Metal};
use crate::printf::Placement;
use crate::{Result, files, formats, reflection, spirv_input};

#[derive(Args)]
pub struct Recipe {
    /// Add full debug information, with the source
    #[arg(short = 'g')]
    debug: bool,
    /// In debug information, write NEW for each path's prefix OLD
    #[arg(long, value_name = "OLD=NEW", value_parser = prefix_pair)]
    prefix_map: Vec<(String, String)>,
    #[command(flatten)]
    level: Level,
    /// Turn each printf into a write to a storage buffer
    #[arg(long)]
    printf: bool,
    /// For DXIL: 6.0 to 6.8 [default: the first that has the stage]
    #[arg(long, value_name = "VERSION", value_parser = crate::dxil::shader_model)]
    shader_model: Option<u32>,
    #[command(flatten)]
    placement: Placement,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub metal: Metal,
}

pub fn prefix_pair(text: &str) -> Result<(String, String)> {
    text.split_once('=')
        .map(|(old, new)| (old.into(), new.into()))
        .ok_or_else(|| format!("expected OLD=NEW, not `{text}`"))
}

/// The paths are those of files.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub file: &'a str,
    pub target: Target,
    pub output: &'a str,
    pub reflection: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    Spirv,
    SpirvText,
    Msl,
    Dxil,
    DxilText,
}

impl Target {
    pub fn extension(self) -> &'static str {
        ["spv", "spvasm", "metal", "dxil", "ll"][self as usize]
    }

    pub fn is_dxil(self) -> bool {
        matches!(self, Self::Dxil | Self::DxilText)
    }
}

/// What compiling one shader gave. Without files, it has failed.
#[derive(Default)]
pub struct Product {
    pub diagnostics: Vec<Diagnostic>,
    pub dependencies: Vec<String>,
    /// By path.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Product {
    /// Keeps what a step had to say.
    fn take<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        self.diagnostics.extend(outcome.diagnostics);
        self.dependencies.extend(outcome.dependencies);
        outcome.output
    }

    /// Reads SPIR-V for a translation, which itself chooses the entry point and describes it.
    fn read_module(&mut self, file: &str, given: &Options) -> Result<Option<Vec<u32>>> {
        let mut options = given.clone();
        (options.entry, options.reflect) = (None, false);
        spirv_input::refuse_flags(file, &options)?;
        self.dependencies.push(file.into());
        if file.ends_with(".spvasm") {
            Ok(self.take(spirv::assemble(&files::read_source(file)?)))
        } else {
            files::read_module(file).map(Some)
        }
    }
}

impl Recipe {
    pub fn options(&self) -> Options {
        let mut options = self.input.options();
        options.debug_info = if self.debug { DebugInfo::Full } else { DebugInfo::Names };
        options.prefix_map = self.prefix_map.clone();
        options.optimization = self.level.optimization();
        options
    }

    /// Fails on a flag that would have no effect on any of `targets`.
    pub fn validate(&self, targets: &[Target], reflects: bool) -> Result {
        let rules = [
            (self.placement.is_given() && !self.printf, "--set, --binding and --shader-id go with --printf"),
            (self.metal != Metal::default() && !targets.contains(&Target::Msl), "the --msl flags go with --target msl"),
            (
                self.shader_model.is_some() && !targets.iter().any(|it| it.is_dxil()),
                "--shader-model goes with --target dxil",
            ),
            (
                reflects && targets.iter().all(|it| it.is_dxil()),
                "--reflect does not describe DXIL: the container holds its own reflection",
            ),
        ];
        rules.iter().find(|rule| rule.0).map_or(Ok(()), |rule| Err(rule.1.into()))
    }

    pub fn make(&self, job: Job<'_>, mut options: Options, includer: &mut FileIncluder) -> Result<Product> {
        options.reflect = job.reflection.is_some();
        if self.is_module(job.file) && !self.prefix_map.is_empty() {
            return Err(format!("`{}`: --prefix-map is not supported with SPIR-V as the input", job.file));
        }
        match job.target {
            Target::Spirv | Target::SpirvText => self.to_spirv(job, &options, includer),
            Target::Msl => self.to_metal(job, &options, includer),
            Target::Dxil | Target::DxilText => self.to_dxil(job, &options, includer),
        }
    }

    pub fn is_module(&self, file: &str) -> bool {
        spirv_input::is_module(file, self.input.lang.as_deref())
    }

    fn module(&self, file: &str, options: &Options, includer: &mut FileIncluder) -> Result<Outcome<Vec<u32>>> {
        if self.is_module(file) {
            return spirv_input::compile(file, options);
        }
        self.input.read_shared(file, includer).map(|source| chiaro::compile(&[source], options, includer))
    }

    fn instrumented(&self, file: &str, words: Vec<u32>) -> Result<Vec<u32>> {
        if self.printf { self.placement.instrument(file, &words) } else { Ok(words) }
    }

    fn to_spirv(&self, job: Job<'_>, options: &Options, includer: &mut FileIncluder) -> Result<Product> {
        let file = job.file;
        let (mut product, mut outcome) = (Product::default(), self.module(file, options, includer)?);
        let reflection = outcome.reflection.take();
        let Some(words) = product.take(outcome) else { return Ok(product) };
        let words = self.instrumented(file, words)?;
        let is_binary = job.target == Target::Spirv;
        let bytes = if is_binary { formats::binary(&words) } else { formats::listing(&words, Ids::Friendly)?.into() };
        product.files.push((job.output.into(), bytes));
        product.files.extend(
            job.reflection.map(String::from).zip(reflection.map(|it| reflection::to_json(Some(&it), None).into())),
        );
        Ok(product)
    }

    fn to_metal(&self, job: Job<'_>, given: &Options, includer: &mut FileIncluder) -> Result<Product> {
        let file = job.file;
        let (mut product, mut options, mut reflection) = (Product::default(), given.clone(), None);
        let translation = self.metal.adjust(&mut options);
        let words = if self.is_module(file) {
            let words = product.read_module(file, given)?;

            match options.optimization {
                Optimization::None => words,
                level => words.and_then(|words| product.take(spirv::optimize(&words, level))),
            }
        } else {
            let mut outcome = self.module(file, &options, includer)?;
            reflection = outcome.reflection.take();
            product.take(outcome)
        };
        product.dependencies.dedup();
        let Some(words) = words.map(|words| self.instrumented(file, words)).transpose()? else { return Ok(product) };
        let Some(shader) = product.take(chiaro::msl::translate(&words, &translation)) else { return Ok(product) };
        let json = |path| (path, reflection::to_json(reflection.as_ref(), Some(metal::reflection(&shader))).into());
        let json = job.reflection.map(String::from).map(json);
        product.files.extend([(job.output.into(), shader.text.into())].into_iter().chain(json));
        product.files.extend(self.metal.msl_module.clone().map(|path| (path, formats::binary(&words))));
        Ok(product)
    }

    fn to_dxil(&self, job: Job<'_>, options: &Options, includer: &mut FileIncluder) -> Result<Product> {
        let file = job.file;
        let (mut product, mut own) = (Product::default(), dxil::Options::default());
        (own.shader_model, own.printf) = (self.shader_model, self.placement.options());
        let outcome = if self.is_module(file) {
            product.read_module(file, options)?.map(|words| dxil::translate(&words, options, &own))
        } else {
            Some(dxil::compile(&self.input.read_shared(file, includer)?, options, &own, includer))
        };
        product.dependencies.dedup();
        let Some(shader) = outcome.and_then(|outcome| product.take(outcome)) else { return Ok(product) };
        let bytes = match job.target {
            Target::DxilText => dxil::disassemble(&shader.container).map_err(|error| error.to_string())?.into(),
            _ => shader.container,
        };
        product.files.push((job.output.into(), bytes));
        Ok(product)
    }
}
