//! `chiaro.toml`, and the permutations that it describes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::{Component, Path};

use chiaro::{FileIncluder, Source};
use clap::Parser;
use serde::Deserialize;

use crate::Result;
use crate::commands::with_equals;
use crate::recipe::{Recipe, Target};

const VERSION: u32 = 1;
const MOST_OUTPUTS: usize = 1_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    version: Option<u32>,
    output: Option<String>,
    #[serde(default)]
    flags: Vec<String>,
    targets: Option<Vec<Target>>,
    #[serde(default, rename = "shader")]
    shaders: Vec<Shader>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Shader {
    file: String,
    name: Option<String>,
    #[serde(default)]
    flags: Vec<String>,
    targets: Option<Vec<Target>>,
    #[serde(default)]
    reflect: bool,
    #[serde(default)]
    defines: BTreeMap<String, Definition>,
    #[serde(default)]
    matrix: BTreeMap<String, Vec<Definition>>,
    #[serde(default)]
    exclude: Vec<BTreeMap<String, Definition>>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(untagged, expecting = "expected a string, an integer, true or false: put a fraction in quotes")]
pub enum Definition {
    Text(String),
    Number(i64),
    /// As 1, or not at all.
    IsDefined(bool),
}

impl fmt::Display for Definition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::IsDefined(is_defined) => u8::from(*is_defined).fmt(formatter),
        }
    }
}

#[derive(Parser)]
#[command(name = "chiaro compile", no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct Flags {
    #[command(flatten)]
    recipe: Recipe,
}

/// What the shaders with the same flags share.
pub struct Group {
    pub flags: Vec<String>,
    pub recipe: Recipe,
    pub includer: FileIncluder,
}

type Defines<'a> = Vec<(&'a str, &'a Definition)>;

/// One permutation for one target.
pub struct Permutation<'a> {
    pub group: usize,
    pub file: &'a str,
    pub defines: Defines<'a>,
    pub target: Target,
    /// The main output, and perhaps its reflection.
    pub outputs: Vec<String>,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub groups: Vec<Group>,
    pub permutations: Vec<Permutation<'a>>,
}

impl Manifest {
    pub fn parse(source: &Source) -> Result<Self> {
        let manifest: Self = toml::from_str(source.text()).map_err(|error| error.to_string().trim_end().to_owned())?;
        match manifest.version {
            None | Some(VERSION) => Ok(manifest),
            Some(other) => Err(format!("this chiaro reads version {VERSION} of the format, not {other}")),
        }
    }

    pub fn folder(&self) -> &Path {
        Path::new(self.output.as_deref().unwrap_or("build"))
    }

    pub fn plan(&self) -> Result<Plan<'_>> {
        let count = |shader: &Shader| {
            shader.matrix.values().map(Vec::len).fold(self.targets(shader).len(), usize::saturating_mul)
        };
        if self.shaders.iter().map(count).fold(0, usize::saturating_add) > MOST_OUTPUTS {
            return Err(format!("there are more permutations than the limit of {MOST_OUTPUTS}"));
        }
        let (mut plan, mut groups) = (Plan::default(), HashMap::new());
        for shader in &self.shaders {
            let group = *groups.entry(&shader.flags).or_insert(plan.groups.len());
            self.add(&mut plan, shader, group).map_err(|message| format!("for `{}`, {message}", shader.file))?;
        }
        let mut paths: HashSet<_> = self.shaders.iter().map(|shader| Path::new(&shader.file)).collect();
        match plan.permutations.iter().flat_map(|it| &it.outputs).find(|&path| !paths.insert(Path::new(path))) {
            Some(path) => Err(format!("`{path}` is a source, or the output of two permutations: give one a `name`")),
            None => Ok(plan),
        }
    }

    fn targets<'a>(&'a self, shader: &'a Shader) -> &'a [Target] {
        shader.targets.as_deref().or(self.targets.as_deref()).unwrap_or(&[Target::Spirv])
    }

    fn add<'a>(&self, plan: &mut Plan<'a>, shader: &'a Shader, group: usize) -> Result {
        if group == plan.groups.len() {
            plan.groups.push(Group::new([&self.flags[..], &shader.flags].concat())?);
        }
        let (recipe, targets) = (&plan.groups[group].recipe, self.targets(shader));
        let everywhere = [targets, self.targets.as_deref().unwrap_or_default()].concat();
        recipe.validate(&everywhere, shader.reflect)?;
        if recipe.is_module(&shader.file) || recipe.metal.msl_module.is_some() {
            return Err("SPIR-V as the input, and --msl-module, are only for `chiaro compile`".into());
        }
        if targets.is_empty() {
            return Err("`targets` is empty".into());
        }
        for mut defines in shader.combinations()? {
            let stem = self.folder().join(shader.name(&defines)?).display().to_string();
            defines.extend(shader.defines.iter().map(|(name, value)| (name.as_str(), value)));
            for &target in targets {
                let output = format!("{stem}.{}", target.extension());
                let reflection = (shader.reflect && !target.is_dxil()).then(|| format!("{output}.json"));
                let (defines, outputs) = (defines.clone(), [output].into_iter().chain(reflection).collect());
                plan.permutations.push(Permutation { group, file: &shader.file, defines, target, outputs });
            }
        }
        Ok(())
    }
}

impl Group {
    fn new(flags: Vec<String>) -> Result<Self> {
        let complaint = |error: clap::Error| {
            error.to_string().lines().take(1).collect::<String>().replace("error: ", "in `flags`: ")
        };
        let Flags { recipe } =
            Flags::try_parse_from(flags.iter().map(|flag| with_equals(flag.into()))).map_err(complaint)?;
        if flags.iter().any(|flag| flag.starts_with("--message-format")) {
            return Err("in `flags`: --message-format belongs on the command line of `chiaro build`".into());
        }
        Ok(Self { flags, includer: FileIncluder::new(&recipe.input.folders), recipe })
    }
}

impl Shader {
    fn combinations<'a>(&'a self) -> Result<Vec<Defines<'a>>> {
        let mut excluded = self.exclude.iter().flatten();
        if let Some((name, value)) =
            excluded.find(|(name, value)| !self.matrix.get(*name).is_some_and(|all| all.contains(value)))
        {
            return Err(format!("`exclude` names {name} = {value}, which is not in the matrix"));
        }
        let mut combinations = vec![Defines::new()];
        for (name, values) in &self.matrix {
            if values.is_empty() || self.defines.contains_key(name) {
                return Err(format!("`{name}` needs values in the matrix, and none in `defines`"));
            }
            let extend =
                |start: Defines<'a>| values.iter().map(move |value| [&start[..], &[(name.as_str(), value)]].concat());
            combinations = combinations.into_iter().flat_map(extend).collect();
        }
        let fits = |defines: &Defines<'_>, rule: &BTreeMap<String, Definition>| {
            rule.iter().all(|(name, value)| defines.contains(&(name, value)))
        };
        combinations.retain(|defines| !self.exclude.iter().any(|rule| fits(defines, rule)));
        Ok(combinations)
    }

    fn name(&self, defines: &Defines<'_>) -> Result<String> {
        let own = || Path::new(&self.file).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = defines.iter().fold(self.name.clone().unwrap_or_else(own), |name, (key, value)| match self.name {
            Some(_) => name.replace(&format!("{{{key}}}"), &value.to_string()),
            None => format!("{name}.{value}"),
        });
        let stays_inside = Path::new(&name).components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside || name.is_empty() || name.contains('{') {
            return Err(format!(
                "`{name}` is no name inside the output folder, or has a `{{KEY}}` that the matrix lacks"
            ));
        }
        Ok(name)
    }
}
