//! Where included files come from.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use chiaro_preprocess::IncludeRequest;

use crate::Source;

/// One `#include`.
#[derive(Clone, Copy, Debug)]
pub struct Include<'a>(IncludeRequest<'a>);

impl<'a> Include<'a> {
    /// The text between the quotes or angle brackets, with backslashes turned into slashes.
    pub fn path(&self) -> &'a str {
        self.0.path
    }

    /// Whether the path stands in angle brackets.
    pub fn is_system(&self) -> bool {
        self.0.system
    }

    /// The name of the file that holds the directive, then of the file that included that one, and so on.
    pub fn includers(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.includers.iter().rev().map(|source| source.name())
    }
}

/// Finds included files. Two results with the same name count as the same file.
///
/// ```
/// use chiaro::{Include, Includer, Options, Source};
///
/// struct Memory;
///
/// impl Includer for Memory {
///     fn include(&mut self, include: Include<'_>) -> std::io::Result<Source> {
///         match include.path() {
///             "size.h" => Ok(Source::new("size.h", "layout(local_size_x = 64) in;")),
///             _ => Err(std::io::ErrorKind::NotFound.into()),
///         }
///     }
/// }
///
/// let mut options = Options::default();
/// (options.always_include, options.reflect) = (true, true);
/// let source = Source::new("a.comp", "#version 450\n#include <size.h>\nvoid main() {}");
/// let thread = std::thread::spawn(move || chiaro::compile(&[source], &options, &mut Memory));
/// let reflection = thread.join().unwrap().reflection.unwrap();
/// assert_eq!(reflection.entry_points[0].workgroup_size, Some([64, 1, 1]));
/// ```
pub trait Includer {
    /// The file, or an error that becomes part of the diagnostic.
    fn include(&mut self, include: Include<'_>) -> io::Result<Source>;
}

/// Includes from the file system.
///
/// A quoted path is looked for beside the file that names it, and then in the folders; one in angle brackets, in the
/// folders alone. Each file is read once by an includer and all its clones, so make a new one to see edits.
#[derive(Clone, Debug, Default)]
pub struct FileIncluder {
    folders: Vec<PathBuf>,
    searches_outer_files: bool,
    cache: Arc<Mutex<HashMap<PathBuf, Source>>>,
    /// What this clone has handed out, by length, to recognise a file that is reached by a second path.
    returned: HashMap<usize, Vec<Source>>,
    absent: Vec<PathBuf>,
}

impl FileIncluder {
    /// Searches `folders` in order, as `-I` does.
    pub fn new(folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { folders: folders.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Also looks for a quoted path beside the files further out, before the folders, as glslang does.
    pub fn searching_outer_files(self) -> Self {
        Self { searches_outer_files: true, ..self }
    }

    /// The paths at which this includer has looked in vain. A new file there could change a compile's result.
    pub fn absent_paths(&self) -> impl Iterator<Item = &Path> {
        self.absent.iter().map(PathBuf::as_path)
    }

    /// A file as this includer and its clones see it, even if it has changed since.
    pub fn read(&self, path: impl AsRef<Path>) -> io::Result<Source> {
        let (path, cache) = (path.as_ref(), || self.cache.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(source) = cache().get(path) {
            return Ok(source.clone());
        }
        let source = Source::read(path)?;
        Ok(cache().entry(path.into()).or_insert(source).clone())
    }

    /// `source` under the name by which it was first included, which `#pragma once` relies on.
    fn first_spelling(&mut self, source: Source) -> Source {
        let real_path = |source: &Source| std::fs::canonicalize(source.name()).ok();
        let is_same_file = |other: &&Source| {
            other.name() == source.name() || other.text() == source.text() && real_path(other) == real_path(&source)
        };
        let same_length = self.returned.entry(source.text().len()).or_default();
        same_length.iter().find(is_same_file).cloned().unwrap_or_else(|| {
            same_length.push(source.clone());
            source
        })
    }
}

impl Includer for FileIncluder {
    fn include(&mut self, include: Include<'_>) -> io::Result<Source> {
        let neighbours = match (include.is_system(), self.searches_outer_files) {
            (true, _) => 0,
            (false, false) => 1,
            (false, true) => usize::MAX,
        };
        let beside = include.includers().take(neighbours).filter_map(|name| Path::new(name).parent());
        let root = Path::new(include.path()).is_absolute().then_some(Path::new(""));
        let mut tried = Vec::new();
        for folder in root.into_iter().chain(beside).chain(self.folders.iter().map(PathBuf::as_path)) {
            // Sources from Windows separate folders with backslashes.
            let path: PathBuf = folder
                .join(include.path().replace('\\', "/"))
                .components()
                .filter(|&part| part != Component::CurDir)
                .collect();
            match self.read(&path) {
                Ok(source) => return Ok(self.first_spelling(source)),
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory
                    ) =>
                {
                    tried.push(format!("`{}`", path.display()));
                    self.absent.extend((!self.absent.contains(&path)).then_some(path));
                }
                Err(error) => return Err(io::Error::new(error.kind(), format!("`{}`: {error}", path.display()))),
            }
        }
        tried.dedup();
        let message = match tried.is_empty() {
            true => "no include folder is given".into(),
            false => format!("there is no file {}", tried.join(" or ")),
        };
        Err(io::Error::new(ErrorKind::NotFound, message))
    }
}

/// Presents an [`Includer`] to the preprocessor.
pub(crate) struct Adapter<'a>(pub &'a mut dyn Includer);

impl chiaro_preprocess::Includer for Adapter<'_> {
    fn include(&mut self, request: IncludeRequest<'_>) -> Result<Arc<chiaro_base::Source>, String> {
        self.0.include(Include(request)).map(|source| source.0).map_err(|error| error.to_string())
    }
}
