//! Buffers and images as one task of a run sees them.
//!
//! A task reads the inputs in place and copies the pages that it writes. Tasks therefore cannot see one another, and
//! their changes are applied in a fixed order.

use crate::Buffer;

/// The most that a buffer or an image may hold.
pub const MOST_BYTES: usize = 1 << 30;

/// A pointer into a buffer is the number of a region above this many bits of offset.
pub const OFFSET_BITS: u32 = 40;

/// What an index out of bounds gives. Reading through it gives zero, and writing does nothing.
pub const NOWHERE: u64 = u64::MAX;

/// The device address of one of the inputs' buffers.
pub fn address_of(buffer: usize) -> u64 {
    (buffer as u64 + 1) << OFFSET_BITS
}

#[inline]
pub fn split(pointer: u64) -> (usize, usize) {
    ((pointer >> OFFSET_BITS) as usize, usize::try_from(pointer & ((1 << OFFSET_BITS) - 1)).unwrap_or(usize::MAX))
}

#[inline]
pub fn read_scalar(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}

#[inline]
pub fn write_scalar(bytes: &mut [u8], bits: u64) {
    match <&mut [u8; 4]>::try_from(&mut *bytes) {
        Ok(word) => *word = (bits as u32).to_le_bytes(),
        Err(_) => bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new),
    }
}

const PAGE_BYTES: usize = 1024;

#[derive(Clone)]
struct Page {
    bytes: [u8; PAGE_BYTES],
    /// A bit for each byte that has been written.
    written: [u64; PAGE_BYTES / 64],
}

/// What a task has written, by buffer and page.
#[derive(Clone)]
pub struct Changes(Vec<Vec<Option<Box<Page>>>>);

#[derive(Clone)]
pub struct Memory<'a> {
    pub buffers: &'a [Buffer],
    pub changes: Changes,
}

impl<'a> Memory<'a> {
    pub fn new(buffers: &'a [Buffer]) -> Self {
        Self { buffers, changes: Changes(buffers.iter().map(|_| Vec::new()).collect()) }
    }

    /// `None` if the bytes are not all inside the buffer.
    #[inline]
    pub fn read(&self, buffer: usize, offset: usize, size: usize) -> Option<u64> {
        let original = self.buffers[buffer].bytes.get(offset..offset.checked_add(size)?)?;
        let (pages, start) = (&self.changes.0[buffer], offset % PAGE_BYTES);
        match pages.get(offset / PAGE_BYTES) {
            None => Some(read_scalar(original)),
            Some(_) if start + size > PAGE_BYTES => self.read_across_pages(buffer, offset, size),
            Some(page) => Some(read_scalar(page.as_ref().map_or(original, |page| &page.bytes[start..start + size]))),
        }
    }

    #[cold]
    fn read_across_pages(&self, buffer: usize, offset: usize, size: usize) -> Option<u64> {
        (offset..offset + size).rev().try_fold(0, |bits, offset| Some(bits << 8 | self.read(buffer, offset, 1)?))
    }

    /// Writes nothing unless the bytes are all inside the buffer.
    pub fn write(&mut self, buffer: usize, offset: usize, size: usize, bits: u64) -> Option<()> {
        let original = &self.buffers[buffer].bytes;
        original.get(offset..offset.checked_add(size)?)?;
        let start = offset % PAGE_BYTES;
        if start % 64 + size > 64 {
            return (0..size).try_for_each(|index| self.write(buffer, offset + index, 1, bits >> (8 * index)));
        }
        let pages = &mut self.changes.0[buffer];
        if pages.is_empty() {
            pages.resize_with(original.len().div_ceil(PAGE_BYTES), || None);
        }
        let page = pages[offset / PAGE_BYTES].get_or_insert_with(|| {
            let mut page = Box::new(Page { bytes: [0; PAGE_BYTES], written: [0; _] });
            page.bytes.iter_mut().zip(&original[offset - start..]).for_each(|(byte, old)| *byte = *old);
            page
        });
        write_scalar(&mut page.bytes[start..start + size], bits);
        page.written[start / 64] |= ((1 << size) - 1) << (start % 64);
        Some(())
    }
}

impl Changes {
    pub fn bytes(&self) -> usize {
        self.0.iter().flatten().map(|page| size_of_val(page) + page.as_deref().map_or(0, size_of_val)).sum()
    }

    /// `written` has, for each buffer, the end of the last byte that was written.
    pub fn apply(&self, buffers: &mut [Buffer], written: &mut [usize]) {
        for ((pages, buffer), end) in self.0.iter().zip(buffers).zip(written) {
            for (number, page) in pages.iter().enumerate().filter_map(|(number, page)| Some((number, page.as_ref()?))) {
                for index in (0..PAGE_BYTES).filter(|index| page.written[index / 64] >> (index % 64) & 1 == 1) {
                    let offset = number * PAGE_BYTES + index;
                    buffer.bytes[offset] = page.bytes[index];
                    *end = (*end).max(offset + 1);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_that_share_a_page_keep_each_others_bytes() {
        let mut buffers = vec![Buffer { bytes: vec![9; PAGE_BYTES + 4], ..Buffer::default() }];
        let (mut first, mut second) = (Memory::new(&buffers), Memory::new(&buffers));
        first.write(0, PAGE_BYTES - 2, 4, 0x0403_0201).unwrap();
        second.write(0, PAGE_BYTES + 2, 1, 5).unwrap();
        assert_eq!(
            (first.read(0, PAGE_BYTES - 3, 4), second.write(0, PAGE_BYTES + 2, 4, 0)),
            (Some(0x0302_0109), None)
        );
        let mut written = [0];
        for changes in [first.changes, second.changes] {
            changes.apply(&mut buffers, &mut written);
        }
        assert_eq!((&buffers[0].bytes[PAGE_BYTES - 3..], written), (&[9, 1, 2, 3, 4, 5, 9][..], [PAGE_BYTES + 3]));
    }
}
