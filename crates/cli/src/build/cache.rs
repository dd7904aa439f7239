//! What each output was made from.
//!
//! An entry is voided on disk before its output is touched, and filled in afterwards. So whenever a run is killed, the
//! cache vouches for nothing that is wrong.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::{Result, files};

const FORMAT: u32 = 1;

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A file's length and the time of its last change.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(u64, u128);

impl Stamp {
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self(file.len(), file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos()))
    }
}

/// The files that a compile read or looked for, with the digests of those that it found.
pub type Inputs = Vec<(String, Option<u64>)>;

#[derive(Default, Serialize, Deserialize)]
pub struct Entry {
    /// The digest of the compiler and its options, and the index of the inputs. `None` if the output is out of date.
    pub origin: Option<(u64, usize)>,
    pub stamp: Option<Stamp>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// Many permutations share each.
    pub inputs: Vec<Inputs>,
    pub outputs: BTreeMap<String, Entry>,
}

impl Record {
    fn drop_unused_inputs(&mut self) {
        let (old, mut places) = (std::mem::take(&mut self.inputs), HashMap::new());
        for (_, index) in self.outputs.values_mut().filter_map(|entry| entry.origin.as_mut()) {
            let inputs = &old[*index];
            *index = *places.entry(inputs).or_insert_with(|| {
                self.inputs.push(inputs.clone());
                self.inputs.len() - 1
            });
        }
    }

    fn is_sound(&self) -> bool {
        self.format == FORMAT
            && self.outputs.values().filter_map(|entry| entry.origin).all(|it| it.1 < self.inputs.len())
    }
}

pub struct Cache {
    pub record: Record,
    path: PathBuf,
    /// Keeps other runs out of the folder, until this one ends in any way.
    _lock: File,
}

impl Cache {
    pub fn open(folder: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(folder.join(".chiaro.lock")));
        let lock = lock.and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(|error| format!("cannot use the folder `{}`: {error}", folder.display()))?;
        let path = folder.join(".chiaro.cache");
        let record = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(Self { record: record.filter(Record::is_sound).unwrap_or_default(), path, _lock })
    }

    pub fn save(&mut self) -> Result {
        self.record.format = FORMAT;
        self.record.drop_unused_inputs();
        files::write(
            &self.path.display().to_string(),
            serde_json::to_vec(&self.record).map_err(|error| error.to_string())?,
        )
    }
}
