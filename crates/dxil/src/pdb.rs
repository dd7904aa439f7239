//! The container inside a `.pdb`, which is a multi-stream file.

use std::borrow::Cow;

use crate::Result;
use crate::bytes::Bytes;

pub(crate) const MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
const CONTAINER_STREAM: usize = 5;
/// The size of a stream that has been deleted.
const ABSENT: usize = u32::MAX as usize;

/// The container that `file` is, or holds.
pub(crate) fn unwrap(file: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !file.starts_with(MAGIC) {
        return Ok(file.into());
    }
    let file = Bytes { bytes: file, origin: 0 };
    let block_size = file.size(32)?.max(1);
    let gather = |numbers: Bytes<'_>, size: usize| {
        file.range(0, size)?;
        let mut stream = Vec::with_capacity(size);
        for number in numbers.table(0, size.div_ceil(block_size), 4)? {
            let start = number.size(0)?.saturating_mul(block_size);
            stream.extend_from_slice(file.range(start, block_size.min(size - stream.len()))?.bytes);
        }
        Ok(stream)
    };
    let directory_map = file.from(file.size(52)?.saturating_mul(block_size))?;
    let directory = gather(directory_map, file.size(44)?)?;
    let directory = Bytes { bytes: &directory, origin: directory_map.origin };
    let sizes = directory.table(4, directory.size(0)?, 4)?.map(|size| size.size(0)).collect::<Result<Vec<_>>>()?;
    let Some(&size) = sizes.get(CONTAINER_STREAM).filter(|&&size| size != ABSENT) else {
        return Err(directory.error(0, "this PDB holds no shader"));
    };
    let earlier = sizes[..CONTAINER_STREAM].iter().filter(|&&size| size != ABSENT);
    let blocks_before: usize = earlier.map(|size| size.div_ceil(block_size)).sum();
    gather(directory.from(4 * (1 + sizes.len() + blocks_before))?, size).map(Cow::Owned)
}
