//! The source files of all the shaders of a run.

use std::path::{Component, Path};
use std::sync::Arc;

use chiaro_base::Source;

use crate::Files;

pub struct File {
    /// As the debug information has it.
    pub name: String,
    /// The embedded text, or else that of the file.
    pub text: Option<Arc<Source>>,
    /// Only if the file has that text.
    pub path: Option<String>,
}

impl File {
    pub fn line_count(&self) -> u32 {
        self.text.as_ref().map_or(0, |text| text.line_of(text.text().trim_end().len() as u32))
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        let text = self.text.as_ref()?;
        (1..=text.line_of(u32::MAX)).contains(&number).then(|| text.line_text(number))
    }

    pub fn short_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

/// A line of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub file: usize,
    pub number: u32,
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<File>,
}

impl Sources {
    pub fn add(&mut self, name: &str, embedded: Option<Arc<Source>>, files: &dyn Files) -> usize {
        let has_text = |source: &Source| {
            embedded
                .as_ref()
                .is_none_or(|embedded| embedded.text().trim_end().lines().eq(source.text().trim_end().lines()))
        };
        let is_same = |file: &File| file.name == name && file.text.as_deref().is_none_or(has_text);
        self.files.iter().position(is_same).unwrap_or_else(|| {
            let found = files.find_source(name).filter(has_text);
            let path = found.as_ref().map(|source| source.name().into());
            self.files.push(File { name: name.into(), text: embedded.clone().or(found.map(Arc::new)), path });
            self.files.len() - 1
        })
    }

    /// The file with that path, or else one whose name ends like it or is its end.
    pub fn find(&self, wanted: &str) -> Option<usize> {
        let wanted = components(wanted);
        let is_exact = |file: &File| file.path.iter().chain([&file.name]).any(|own| components(own) == wanted);
        let is_alike = |file: &File| {
            let (name, path) = (components(&file.name), file.path.as_deref().map(components));
            name.ends_with(&wanted) || path.map_or(wanted.ends_with(&name), |path| path.ends_with(&wanted))
        };
        let files = || self.files.iter().filter(|_| !wanted.is_empty());
        files().position(is_exact).or_else(|| files().position(is_alike))
    }

    /// `FILE:LINE`, with the folders only where they tell two files apart.
    pub fn describe(&self, Line { file, number }: Line) -> String {
        let file = &self.files[file];
        let is_unique = self.files.iter().filter(|other| other.short_name() == file.short_name()).count() == 1;
        format!("{}:{number}", if is_unique { file.short_name() } else { &file.name })
    }
}

/// With `.` and `..` worked out. A module may come from a system that has the other kind of slash.
fn components(path: &str) -> Vec<String> {
    let mut names = Vec::new();
    for component in Path::new(&path.replace('\\', "/")).components() {
        match component {
            Component::Normal(name) => names.push(name.to_string_lossy().into_owned()),
            Component::ParentDir => drop(names.pop()),
            _ => {}
        }
    }
    names
}
