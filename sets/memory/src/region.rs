//! Zeroed arrays of atomics for large shared tables: on huge pages, counted, and reserved from a budget.

use std::alloc::{GlobalAlloc, Layout};
use std::ops::{Deref, Range};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::pages::{self, Pages};
use crate::{Budget, OutOfMemory, Reservation, tally};

const CACHE_LINE: usize = 64;

/// What a [`Region`] holds.
///
/// # Safety
/// Every bit pattern is a value, which may change under a shared reference and needs no drop.
pub unsafe trait Atomic: Send + Sync {}
// SAFETY: an atomic integer is all that.
unsafe impl Atomic for AtomicU32 {}
// SAFETY: an atomic integer is all that.
unsafe impl Atomic for AtomicU64 {}

/// An array that starts as zeros, at a cache line. If it is large it starts at a huge page, and a page takes memory only
/// from its first use.
#[derive(Debug)]
pub struct Region<T: Atomic> {
    start: NonNull<T>,
    len: usize,
    /// The bytes that this region answers for, in the budget and in [`usage`](crate::usage).
    charged: Reservation,
}

// SAFETY: a region owns its elements, which are `Send`.
unsafe impl<T: Atomic> Send for Region<T> {}
// SAFETY: a shared region only gives out shared references to its elements, which are `Sync`.
unsafe impl<T: Atomic> Sync for Region<T> {}

impl<T: Atomic> Region<T> {
    pub fn zeroed(len: usize, budget: &Budget) -> Result<Self, OutOfMemory> {
        Self::allocate(len, &mut budget.reserve(0)?)
    }

    /// A zeroed region that takes this one's place in the budget and the figures. It is for a caller who fills it from
    /// front to back, and meanwhile [`discard`](Self::discard)s this one, so that the two never take memory together.
    pub fn successor(&mut self, len: usize) -> Result<Self, OutOfMemory> {
        Self::allocate(len, &mut self.charged)
    }

    /// Makes the region at least `len` long and keeps its content. Large regions are not copied.
    pub fn grow(&mut self, len: usize) -> Result<(), OutOfMemory> {
        if len > self.len {
            let (old, block) = (Self::layout(self.len).expect("it was allocated"), self.start.as_ptr().cast::<u8>());
            // SAFETY: the block is ours, with this layout. A mapping grows by zeros, as its end was never written; any
            // other new part is zeroed here, within the new size.
            self.start = Self::charge(len, &mut self.charged, |new| unsafe {
                let moved = Pages.realloc(block, old, new.size());
                if !moved.is_null() && new.size() < pages::HUGE_PAGE {
                    ptr::write_bytes(moved.add(old.size()), 0, new.size() - old.size());
                }
                moved
            })?;
            self.len = len;
        }
        Ok(())
    }

    /// Gives the memory of these elements back to the system, as far as they fill huge pages. Each of them then reads
    /// as zero or as before.
    pub fn discard(&self, range: Range<usize>) {
        let elements = &self[range];
        // SAFETY: the elements are in our block, and atomics may change under a shared reference.
        unsafe { pages::discard(elements.as_ptr().cast_mut().cast(), size_of_val(elements)) }
    }

    fn layout(len: usize) -> Option<Layout> {
        Layout::array::<T>(len.max(1)).ok()?.align_to(CACHE_LINE).ok()
    }

    fn allocate(len: usize, charged: &mut Reservation) -> Result<Self, OutOfMemory> {
        // SAFETY: no layout of a region is empty.
        let start = Self::charge(len, charged, |layout| unsafe { Pages.alloc_zeroed(layout) })?;
        Ok(Self { start, len, charged: charged.take() })
    }

    /// Gets a block for `len` elements and makes `charged` answer for it, or changes nothing.
    fn charge(
        len: usize,
        charged: &mut Reservation,
        allocate: impl FnOnce(Layout) -> *mut u8,
    ) -> Result<NonNull<T>, OutOfMemory> {
        let (before, after) = (charged.bytes(), len.saturating_mul(size_of::<T>()) as u64);
        charged.resize(after)?;
        let Some(start) = Self::layout(len).and_then(|layout| NonNull::new(allocate(layout))) else {
            charged.resize(before.min(after))?;
            tally::record(before as usize, charged.bytes() as usize);
            return Err(OutOfMemory { wanted: after - charged.bytes(), reserved: charged.budget().reserved() });
        };
        tally::record(before as usize, after as usize);
        Ok(start.cast())
    }
}

impl<T: Atomic> Deref for Region<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the block holds `len` initialised elements for as long as the region lives.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Atomic> Drop for Region<T> {
    fn drop(&mut self) {
        tally::record(self.charged.bytes() as usize, 0);
        // SAFETY: the block is ours, with this layout.
        unsafe { Pages.dealloc(self.start.as_ptr().cast(), Self::layout(self.len).expect("it was allocated")) }
    }
}

/// Asks for the cache line of `slice[index]`, without waiting for it. An index out of range is harmless.
#[inline(always)]
pub fn prefetch<T>(slice: &[T], index: usize) {
    let address = slice.as_ptr().wrapping_add(index);
    cfg_select! {
        target_arch = "x86_64" => {
            // SAFETY: a prefetch is a hint that never faults, and SSE is part of x86-64.
            unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast()) }
        }
        target_arch = "aarch64" => {
            // SAFETY: a prefetch is a hint that never faults.
            unsafe { std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) }
        }
        _ => _ = address,
    }
}

/// As [`prefetch`], but also takes the line from other cores, which an atomic write would otherwise have to wait for.
#[inline(always)]
pub fn prefetch_to_write<T>(slice: &[T], index: usize) {
    cfg_select! {
        target_arch = "x86_64" => {
            let address = slice.as_ptr().wrapping_add(index);
            // SAFETY: a prefetch is a hint that never faults.
            unsafe { std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) }
        }
        _ => prefetch(slice, index),
    }
}
