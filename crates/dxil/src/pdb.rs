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

/// A PDB that holds `container`, and is known by the shader's `hash`.
pub fn wrap(container: &[u8], hash: [u8; 16]) -> Vec<u8> {
    const FORMAT_VERSION: usize = 20_000_404;
    /// Blocks 1 and 2 of each run of this many hold the map of free blocks.
    const BLOCK: usize = 4096;
    let words = |words: &[usize]| words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect::<Vec<_>>();
    let mut file = vec![0; 3 * BLOCK];
    let mut store = |stream: &[u8]| {
        let store_block = |block: &[u8]| {
            file.resize(file.len() + if file.len() / BLOCK % BLOCK == 1 { 2 * BLOCK } else { 0 }, 0);
            file.extend(block);
            file.resize(file.len().next_multiple_of(BLOCK), 0);
            file.len() / BLOCK - 1
        };
        stream.chunks(BLOCK).map(store_block).collect::<Vec<_>>()
    };
    // The version, a time, an age and the hash, then an empty table of named streams.
    let header = [&words(&[FORMAT_VERSION, 0, 1])[..], &hash, &words(&[0, 0, 1, 0, 0, 0])].concat();
    let sizes = [CONTAINER_STREAM + 1, 0, header.len(), 0, 0, 0, container.len()];
    let directory = words(&[&sizes[..], &store(&header), &store(container)].concat());
    let directory_blocks = store(&directory);
    let map = store(&words(&directory_blocks))[0];
    let start = [MAGIC, &words(&[BLOCK, 1, file.len() / BLOCK, directory.len(), 0, map])].concat();
    file[..start.len()].copy_from_slice(&start);
    file
}
