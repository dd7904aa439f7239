//! The `SRCI` part, in which DXC's PDBs keep the sources. Its records are those of `DxilContainer.h`.

use object::{CompressedData, CompressionFormat};

use crate::model::Embedded;
use crate::{Error, Result};

pub(super) const NAME: [u8; 4] = *b"SRCI";

const CONTENTS: usize = 0;
const NAMES: usize = 1;

/// zlib cannot do better.
const MOST_COMPRESSION: usize = 1032;

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// So many records, of which each starts with its size.
fn records(mut bytes: &[u8], count: usize) -> Option<Vec<&[u8]>> {
    (0..count).map(|_| bytes.split_off(..word(bytes, 0).filter(|&size| size >= 8)?)).collect()
}

/// The text at `start` of a record, whose length is at `length` and may count a terminator.
fn text(record: &[u8], length: usize, start: usize) -> Option<String> {
    let bytes = record.get(start..)?.get(..word(record, length)?)?;
    Some(String::from_utf8_lossy(bytes.strip_suffix(b"\0").unwrap_or(bytes)).into())
}

fn files(part: &[u8]) -> Option<Vec<Embedded>> {
    let sections = records(part.get(8..)?, word(part, 4)? >> 16)?;
    let section =
        |kind| sections.iter().find(|section| word(section, 4).is_some_and(|word| word >> 16 == kind))?.get(8..);
    let (names, contents) = (section(NAMES)?, section(CONTENTS)?);
    let (data, size) = (contents.get(20..)?.get(..word(contents, 8)?)?, word(contents, 12)?);
    let format = if word(contents, 4)? >> 16 == 0 { CompressionFormat::None } else { CompressionFormat::Zlib };
    (size / MOST_COMPRESSION <= data.len()).then_some(())?;
    let texts = CompressedData { format, data, uncompressed_size: size as u64 }.decompress().ok()?;
    let pairs = records(names.get(10..)?, word(names, 4)?)?.into_iter().zip(records(&texts, word(contents, 16)?)?);
    pairs.map(|(name, content)| Some(Embedded { name: text(name, 8, 16)?, text: text(content, 8, 12)? })).collect()
}

/// `offset` is that of the part in its container.
pub(super) fn read(part: &[u8], offset: usize) -> Result<Vec<Embedded>> {
    files(part).ok_or_else(|| Error(format!("at byte {offset} of the container: the sources are cut short or corrupt")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_meet_their_texts_and_no_cut_passes() {
        let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        let names = [words(&[40, 1 << 16, 0, 1]), vec![20, 0], words(&[20, 0, 4, 4]), b"a.h\0\0\0".into()].concat();
        let contents = [words(&[44, 0, 36, 0, 16, 16, 1, 16, 0, 4]), b"int\0".into()].concat();
        let part = [words(&[92, 2 << 16]), names, contents].concat();
        let found = read(&part, 0).unwrap();
        assert_eq!((found.len(), &*found[0].name, &*found[0].text), (1, "a.h", "int"));
        assert!((0..part.len()).all(|length| read(&part[..length], 0).is_err()));
    }
}
