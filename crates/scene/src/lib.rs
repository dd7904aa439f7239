//! Internal to chiaro: scenes, which give a run its inputs and say what is expected of it. `docs/running.md` has the
//! format.
//!
//! A scene means nothing without its shaders, whose names and types it uses. It is therefore kept as a tree of values,
//! and [set up](Scene::set_up) against them. Every error names its key. Files come through a callback.

mod buffers;
mod drawing;
mod expect;
mod images;
mod listing;
mod node;
mod picture;
mod selector;
mod setup;
mod values;

pub use listing::{list_vertex_output, list_written, number, numeric_name};
pub use picture::Picture;
pub use setup::Setup;

use serde_json::Value;

use node::Node;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Syntax(String),
    #[error("`{key}`: {problem}")]
    Key { key: String, problem: String },
    #[error(transparent)]
    Run(#[from] chiaro_interp::Error),
}

type Result<T = ()> = std::result::Result<T, Error>;

/// Gives the contents of a file that a scene names.
pub type Files<'a> = &'a dyn Fn(&str) -> std::io::Result<Vec<u8>>;

const KEYS: &[&str] = &[
    "version",
    "entry",
    "groups",
    "constants",
    "push",
    "buffers",
    "images",
    "samplers",
    "viewport",
    "vertices",
    "indices",
    "attributes",
    "clear_color",
    "clear_depth",
    "depth_test",
    "cull",
    "expect",
];

#[derive(Clone, Debug)]
pub struct Scene {
    tree: Value,
    /// Buffers given as bytes, by set and binding.
    pub bound: Vec<(u32, u32, Vec<u8>)>,
}

impl Default for Scene {
    fn default() -> Self {
        Self { tree: Value::Object(Default::default()), bound: Vec::new() }
    }
}

impl Scene {
    pub fn from_json(text: &str) -> Result<Self> {
        Self::new(serde_json::from_str(text).map_err(|error| Error::Syntax(error.to_string()))?)
    }

    pub fn from_toml(text: &str) -> Result<Self> {
        let table = toml::from_str(text).map_err(|error| Error::Syntax(error.to_string().trim_end().into()))?;
        Self::new(json_of(toml::Value::Table(table)))
    }

    fn new(tree: Value) -> Result<Self> {
        let scene = Self { tree, bound: Vec::new() };
        let root = scene.root();
        if let Some(version) = root.get("version").filter(|version| version.value != 1) {
            return Err(version.error("this chiaro reads scenes of version 1"));
        }
        root.allow(KEYS)?;
        root.optional("entry", |entry| entry.text().map(drop))?;
        Ok(scene)
    }

    fn root(&self) -> Node<'_> {
        Node::root(&self.tree)
    }

    pub fn entry(&self) -> Option<&str> {
        self.tree.get("entry")?.as_str()
    }

    pub fn has_expectations(&self) -> bool {
        self.tree.get("expect").is_some()
    }
}

/// JSON has no infinity or NaN, so those become the strings that stand for them there.
fn json_of(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(integer) => integer.into(),
        toml::Value::Float(float) if float.is_finite() => float.into(),
        toml::Value::Float(float) => float.to_string().to_lowercase().into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(json_of).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(key, value)| (key, json_of(value))).collect(),
    }
}
