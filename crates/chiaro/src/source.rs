//! Source files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use chiaro_base::limits::SOURCE_BYTES;

/// A file's name and text. Clones share the text.
#[derive(Clone, Debug)]
pub struct Source(pub(crate) Arc<chiaro_base::Source>);

impl Source {
    /// `name` appears in diagnostics and debug information, and quoted includes are looked for beside it.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self(Arc::new(chiaro_base::Source::new(name, text)))
    }

    /// Honours a byte-order mark, and replaces bytes that are not UTF-8.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Self {
        Self(Arc::new(chiaro_base::Source::decode(name, bytes)))
    }

    /// Reads `reader` to its end, unless that lies past the limit on the size of a source.
    pub fn from_reader(name: impl Into<String>, reader: impl Read) -> io::Result<Self> {
        Ok(Self::from_bytes(name, &read_within_limit(reader, 0)?))
    }

    /// Reads a file. Its path becomes its name.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(&path)?;
        let bytes = read_within_limit(&file, file.metadata()?.len())?;
        Ok(Self::from_bytes(path.as_ref().to_string_lossy(), &bytes))
    }

    /// What the source is called.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The decoded text.
    pub fn text(&self) -> &str {
        self.0.text()
    }
}

fn read_within_limit(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = SOURCE_BYTES as u64;
    let mut bytes = Vec::with_capacity(expected.min(limit) as usize + 1);
    if reader.take(limit + 1).read_to_end(&mut bytes)? > SOURCE_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", SOURCE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}
