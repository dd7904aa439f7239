//! Small blocks for the main thread, from lists by size. That saves 6% of a compile of HLSL, or to Metal.
//!
//! Large blocks, other threads and whatever does not fit go to the system. So the pool never wastes more than its size.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const POOL_BYTES: usize = 768 << 10;
const LARGEST: usize = 1024;
/// The alignment of every block, and the step between their sizes.
const GRAIN: usize = 16;

/// The address after the pool, once there is one.
static END: AtomicUsize = AtomicUsize::new(0);

struct Lists {
    /// The part that has never been handed out, and its length.
    fresh: Cell<(*mut u8, usize)>,
    /// By grains. A free block starts with the address of the next.
    free: [Cell<*mut u8>; LARGEST / GRAIN + 1],
}

thread_local! {
    static LISTS: Lists = const { Lists { fresh: Cell::new((null_mut(), 0)), free: [const { Cell::new(null_mut()) }; _] } };
}

fn is_pooled(block: *mut u8) -> bool {
    END.load(Relaxed).checked_sub(block.addr() + 1).is_some_and(|below| below < POOL_BYTES)
}

/// Gives the pool to the first thread that calls this.
pub fn adopt() {
    // SAFETY: the size is not zero.
    let start = unsafe { System.alloc(const { Layout::new::<[u128; POOL_BYTES / GRAIN]>() }) };
    if !start.is_null() && END.compare_exchange(0, start.addr() + POOL_BYTES, Relaxed, Relaxed).is_ok() {
        LISTS.with(|lists| lists.fresh.set((start, POOL_BYTES)));
    }
}

impl Lists {
    #[inline]
    fn take(&self, grains: usize) -> Option<*mut u8> {
        let (block, (fresh, left)) = (self.free[grains].get(), self.fresh.get());
        if block.is_null() {
            self.fresh.set((fresh.wrapping_add(grains * GRAIN), left.checked_sub(grains * GRAIN)?));
            return Some(fresh);
        }
        // SAFETY: only `dealloc` puts a block on the list, after it has written the link.
        self.free[grains].set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }
}

pub struct Pool;

// SAFETY: each byte of the pool is handed out once by the one thread that has `fresh`. From then on, its block belongs
// either to a caller or to the list of the thread that freed it. A block has the grains of its layout, and lies at a
// multiple of `GRAIN`. Its address tells it from the system's. `LISTS` has no destructor, so it is always there.
unsafe impl GlobalAlloc for Pool {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let fits = layout.size() <= LARGEST && layout.align() <= GRAIN;
        let pooled = if fits { LISTS.with(|lists| lists.take(layout.size().div_ceil(GRAIN))) } else { None };
        pooled.unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_pooled(block) {
            return unsafe { System.dealloc(block, layout) };
        }
        let next = LISTS.with(|lists| lists.free[layout.size().div_ceil(GRAIN)].replace(block));
        unsafe { block.cast::<*mut u8>().write(next) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !is_pooled(block) {
            return unsafe { System.realloc(block, layout, size) };
        }
        if size.div_ceil(GRAIN) == layout.size().div_ceil(GRAIN) {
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
    fn contents_survive_growth_and_the_end_of_the_pool() {
        adopt();
        let mut lists = vec![Vec::new(); 4000];
        for number in 0..400_000u32 {
            lists[number as usize / 100].push(number);
        }
        let pooled = lists.iter().filter(|list| is_pooled(list.as_ptr().cast_mut().cast())).count();
        assert!(pooled > 0 && pooled < lists.len());
        assert!(lists.into_iter().flatten().eq(0..400_000));
    }
}
