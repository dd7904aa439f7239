//! Little-endian fields of a file, read with their bounds checked.

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a> {
    pub bytes: &'a [u8],
    /// Of the first byte, in the file.
    pub origin: usize,
}

impl<'a> Bytes<'a> {
    pub fn error(self, at: usize, message: impl Into<String>) -> Error {
        Error::at(self.origin.saturating_add(at), message)
    }

    pub fn range(self, start: usize, length: usize) -> Result<Self> {
        let bytes = self.bytes.get(start..).and_then(|rest| rest.get(..length));
        let bytes =
            bytes.ok_or_else(|| self.error(start, format!("{length} bytes are called for, but the data ends")))?;
        Ok(Self { bytes, origin: self.origin + start })
    }

    pub fn from(self, start: usize) -> Result<Self> {
        self.range(start, self.bytes.len().saturating_sub(start))
    }

    pub fn array<const N: usize>(self, at: usize) -> Result<[u8; N]> {
        self.range(at, N).map(|field| std::array::from_fn(|index| field.bytes[index]))
    }

    pub fn byte(self, at: usize) -> Result<u8> {
        self.array(at).map(u8::from_le_bytes)
    }

    pub fn word(self, at: usize) -> Result<u32> {
        self.array(at).map(u32::from_le_bytes)
    }

    /// A word that is an offset, a size or a count.
    pub fn size(self, at: usize) -> Result<usize> {
        self.word(at).map(|word| word as usize)
    }

    /// `count` records of `stride` bytes, all of which are known to be there.
    pub fn table(self, start: usize, count: usize, stride: usize) -> Result<impl Iterator<Item = Self>> {
        let whole = self.range(start, count.saturating_mul(stride.max(1)))?;
        let record = move |(index, bytes)| Self { bytes, origin: whole.origin + index * stride };
        Ok(whole.bytes.chunks(stride.max(1)).enumerate().map(record))
    }

    /// Text that a zero byte ends.
    pub fn text(self, at: usize) -> Result<std::borrow::Cow<'a, str>> {
        Ok(String::from_utf8_lossy(self.from(at)?.bytes.split(|&byte| byte == 0).next().unwrap_or_default()))
    }
}
