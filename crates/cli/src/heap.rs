//! The first megabytes of the main thread's heap, in huge pages.
//!
//! A typical compile touches 300 pages once each, and their faults cost an eighth of its time. What does not fit, and
//! other threads, go to the system's allocator. So the pool can never waste more than its own size.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::Once;

const HUGE_PAGE: usize = 2 << 20;
const POOL_BYTES: usize = 4 * HUGE_PAGE;
const LARGEST: usize = 512 << 10;
/// The alignment of every block, and the smallest size.
const GRAIN: usize = 16;

/// With room to start at a huge page.
static mut MEMORY: [u8; POOL_BYTES + HUGE_PAGE] = [0; _];

struct Pool {
    /// The part that has never been handed out, and its length.
    fresh: Cell<(*mut u8, usize)>,
    /// By class. A free block starts with the address of the next.
    free: [Cell<*mut u8>; class_of(LARGEST).0 + 1],
}

thread_local! {
    static POOL: Pool = const { Pool { fresh: Cell::new((null_mut(), 0)), free: [const { Cell::new(null_mut()) }; _] } };
}

/// The index and the size of the smallest class that holds `size`. There are four to each doubling.
const fn class_of(size: usize) -> (usize, usize) {
    let last = size.saturating_sub(1) / GRAIN;
    let shift = (last | 4).ilog2() as usize - 2;
    (4 * shift + (last >> shift), (((last >> shift) + 1) << shift) * GRAIN)
}

fn is_pooled(block: *mut u8) -> bool {
    block.addr().wrapping_sub((&raw const MEMORY).addr()) < POOL_BYTES + HUGE_PAGE
}

/// Gives the pool to the first thread that calls this.
pub fn adopt() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let start = (&raw mut MEMORY).cast::<u8>().map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        // SAFETY: the range lies in `MEMORY`, and this advice changes no contents.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(start.cast(), POOL_BYTES, libc::MADV_HUGEPAGE);
        }
        POOL.with(|pool| pool.fresh.set((start, POOL_BYTES)));
    });
}

impl Pool {
    fn take(&self, size: usize) -> Option<*mut u8> {
        let ((class, size), (fresh, left)) = (class_of(size), self.fresh.get());
        let block = self.free[class].get();
        if block.is_null() {
            self.fresh.set((fresh.wrapping_add(size), left.checked_sub(size)?));
            return Some(fresh);
        }
        // SAFETY: only `dealloc` puts a block on the list, after it has written the link.
        self.free[class].set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }
}

pub struct Heap;

// SAFETY: each byte of `MEMORY` is handed out once by the one thread that has `fresh`. From then on, its block belongs
// either to a caller or to the list of the thread that freed it. A block has the size of its layout's class, and lies at
// a multiple of `GRAIN`. Its address tells it from the system's. `POOL` has no destructor, so it is always there.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let fits = layout.size() <= LARGEST && layout.align() <= GRAIN;
        let pooled = if fits { POOL.with(|pool| pool.take(layout.size())) } else { None };
        pooled.unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_pooled(block) {
            return unsafe { System.dealloc(block, layout) };
        }
        let next = POOL.with(|pool| pool.free[class_of(layout.size()).0].replace(block));
        unsafe { block.cast::<*mut u8>().write(next) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !is_pooled(block) {
            return unsafe { System.realloc(block, layout, size) };
        }
        if size <= LARGEST && class_of(size) == class_of(layout.size()) {
            return block;
        }
        let moved = unsafe { self.alloc(Layout::from_size_align_unchecked(size, layout.align())) };
        if !moved.is_null() {
            unsafe { ptr::copy_nonoverlapping(block, moved, size.min(layout.size())) };
            unsafe { self.dealloc(block, layout) };
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_dense_and_tight() {
        for size in 1..LARGEST {
            let ((class, room), next) = (class_of(size), class_of(size + 1));
            assert!(room >= size && room < size + GRAIN.max(size / 4 + 1) && room % GRAIN == 0, "{size}");
            assert!(if size == room { next.0 == class + 1 } else { next == (class, room) }, "{size}");
        }
    }

    #[test]
    fn contents_survive_growth_and_the_end_of_the_pool() {
        adopt();
        let mut lists = vec![Vec::new(); 64];
        for number in 0..4_000_000u32 {
            lists[number as usize % 64].push(number);
        }
        assert!(
            is_pooled(lists.as_mut_ptr().cast()) && lists.iter_mut().any(|list| !is_pooled(list.as_mut_ptr().cast()))
        );
        assert!(lists.iter().zip(0..).all(|(list, first)| list.iter().copied().eq((first..4_000_000).step_by(64))));
    }
}
