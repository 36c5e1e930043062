//! Memory that other threads may write at any time.
//!
//! A data race in the guest must not be one in the host, so every access here is atomic. Rust has no atomic vector or
//! unaligned access; inline assembly supplies them on x86-64, where it counts as atomic byte by byte.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use lanesmith_lanes::Level;

/// Eight adjacent words.
pub type Chunk = [u32; 8];

/// The caller's memory for one argument of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a> {
    start: *mut u8,
    len: usize,
    writable: bool,
    borrow: PhantomData<&'a [AtomicU8]>,
}

// SAFETY: a buffer behaves as a `&[AtomicU8]`: all access through it is atomic.
unsafe impl Send for Buffer<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer<'_> {}

impl<'a> Buffer<'a> {
    /// Memory that the kernel may read and write.
    #[inline]
    pub fn writable(bytes: &'a mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), len: bytes.len(), writable: true, borrow: PhantomData }
    }

    /// Memory that it is a fault for the kernel to write.
    pub fn read_only(bytes: &'a [u8]) -> Self {
        Self { start: bytes.as_ptr().cast_mut(), len: bytes.len(), writable: false, borrow: PhantomData }
    }

    /// Memory that may overlap other buffers. It is a fault for the kernel to write it, unless `writable`.
    pub fn atomic(bytes: &'a [AtomicU8], writable: bool) -> Self {
        Self { start: bytes.as_ptr().cast_mut().cast(), len: bytes.len(), writable, borrow: PhantomData }
    }

    pub(crate) fn truncated(self, len: usize) -> Self {
        Self { len: len.min(self.len), ..self }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// For compiled code, whose accesses are atomic in the same way as the assembly here.
    pub(crate) fn host_address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    /// A pointer to `bytes` bytes that are in bounds.
    #[inline(always)]
    fn readable_at(&self, offset: u64, bytes: usize) -> Option<*mut u8> {
        let fits = offset <= self.len.checked_sub(bytes)? as u64;
        fits.then(|| self.start.wrapping_add(offset as usize))
    }

    #[inline(always)]
    fn writable_at(&self, offset: u64, bytes: usize) -> Option<*mut u8> {
        self.readable_at(offset, bytes).filter(|_| self.writable)
    }

    /// Reads `BYTES` (1, 2 or 4) bytes. Like every access here, it gives `None` out of bounds.
    #[inline(always)]
    pub(crate) fn load<const BYTES: usize>(&self, offset: u64) -> Option<u32> {
        // SAFETY: the bytes are in bounds.
        self.readable_at(offset, BYTES).map(|at| unsafe { host::load::<BYTES>(at) })
    }

    #[inline(always)]
    pub(crate) fn store<const BYTES: usize>(&self, offset: u64, word: u32) -> Option<()> {
        // SAFETY: the bytes are in bounds and writable.
        self.writable_at(offset, BYTES).map(|at| unsafe { host::store::<BYTES>(at, word) })
    }

    #[inline(always)]
    pub(crate) fn load_chunk(&self, level: Level, offset: u64) -> Option<Chunk> {
        let at = self.readable_at(offset, size_of::<Chunk>())?;
        #[cfg(target_arch = "x86_64")]
        if level.has_avx2() {
            // SAFETY: the bytes are in bounds, and a `Level` names only instructions that the host has.
            return Some(unsafe { host::load_chunk(at) });
        }
        let _ = level;
        // SAFETY: each word is in bounds.
        Some(std::array::from_fn(|word| unsafe { host::load::<4>(at.add(4 * word)) }))
    }

    #[inline(always)]
    pub(crate) fn store_chunk(&self, level: Level, offset: u64, words: Chunk) -> Option<()> {
        let at = self.writable_at(offset, size_of::<Chunk>())?;
        #[cfg(target_arch = "x86_64")]
        if level.has_avx2() {
            // SAFETY: the bytes are in bounds and writable, and a `Level` names only instructions that the host has.
            unsafe { host::store_chunk(at, words) };
            return Some(());
        }
        let _ = level;
        for (index, word) in words.into_iter().enumerate() {
            // SAFETY: each word is in bounds and writable.
            unsafe { host::store::<4>(at.add(4 * index), word) };
        }
        Some(())
    }

    /// Fills `bytes` from `offset` on. Aligned words are read whole.
    pub(crate) fn read(&self, offset: u64, bytes: &mut [u8]) -> Option<()> {
        self.readable_at(offset, bytes.len())?;
        let (words, rest) = bytes.as_chunks_mut::<4>();
        for (word, at) in words.iter_mut().zip((offset..).step_by(4)) {
            *word = self.load::<4>(at)?.to_le_bytes();
        }
        for (byte, at) in rest.iter_mut().zip(offset + 4 * words.len() as u64..) {
            *byte = self.load::<1>(at)? as u8;
        }
        Some(())
    }

    pub(crate) fn write(&self, offset: u64, bytes: &[u8]) -> Option<()> {
        self.writable_at(offset, bytes.len())?;
        let (words, rest) = bytes.as_chunks::<4>();
        for (word, at) in words.iter().zip((offset..).step_by(4)) {
            self.store::<4>(at, u32::from_le_bytes(*word))?;
        }
        (rest.iter().zip(offset + 4 * words.len() as u64..))
            .try_for_each(|(&byte, at)| self.store::<1>(at, byte.into()))
    }

    /// Replaces up to 16 bytes by a function of them as one indivisible step, and gives the old contents. Where the
    /// function gives `None` nothing is written, which serves as an atomic load.
    pub(crate) fn update(&self, offset: u64, bytes: usize, change: impl Fn(u128) -> Option<u128>) -> Option<u128> {
        let at = self.readable_at(offset, bytes)?;
        let order = Ordering::SeqCst;
        // The host's own atomics serve only where they are aligned, and only on memory that it may write.
        let native = self.writable && at.addr().is_multiple_of(bytes) && cfg!(target_endian = "little");
        match bytes {
            4 if native => {
                // SAFETY: the word is in bounds, aligned and writable, and all other access to it is atomic.
                let word = unsafe { AtomicU32::from_ptr(at.cast()) };
                let old = word.fetch_update(order, order, |old| change(old.into()).map(|new| new as u32));
                Some(old.unwrap_or_else(|old| old).into())
            }
            8 if native => {
                // SAFETY: as above.
                let word = unsafe { AtomicU64::from_ptr(at.cast()) };
                let old = word.fetch_update(order, order, |old| change(old.into()).map(|new| new as u64));
                Some(old.unwrap_or_else(|old| old).into())
            }
            _ => {
                static OTHER_SIZES: Mutex<()> = Mutex::new(());
                let _held = OTHER_SIZES.lock().unwrap_or_else(PoisonError::into_inner);
                self.update_alone(offset, bytes, change)
            }
        }
    }

    /// As [`update`](Self::update), for memory that no other thread uses.
    #[inline]
    pub(crate) fn update_alone(
        &self,
        offset: u64,
        bytes: usize,
        change: impl Fn(u128) -> Option<u128>,
    ) -> Option<u128> {
        let mut contents = [0; 16];
        self.read(offset, &mut contents[..bytes])?;
        let old = u128::from_le_bytes(contents);
        if let Some(new) = change(old) {
            self.write(offset, &new.to_le_bytes()[..bytes])?;
        }
        Some(old)
    }
}

/// Every function here needs its bytes to be in bounds, and writable if it writes them.
#[cfg(target_arch = "x86_64")]
mod host {
    use std::arch::asm;
    use std::arch::x86_64::__m256i;

    use super::Chunk;

    #[inline(always)]
    pub unsafe fn load<const BYTES: usize>(at: *const u8) -> u32 {
        let word;
        // SAFETY: the caller vouches for the bytes.
        unsafe {
            match BYTES {
                1 => asm!("movzx {:e}, byte ptr [{}]", lateout(reg) word, in(reg) at, options(nostack, readonly)),
                2 => asm!("movzx {:e}, word ptr [{}]", lateout(reg) word, in(reg) at, options(nostack, readonly)),
                _ => asm!("mov {:e}, [{}]", lateout(reg) word, in(reg) at, options(nostack, readonly)),
            }
        }
        word
    }

    #[inline(always)]
    pub unsafe fn store<const BYTES: usize>(at: *mut u8, word: u32) {
        // SAFETY: the caller vouches for the bytes.
        unsafe {
            match BYTES {
                1 => asm!("mov [{}], {:l}", in(reg) at, in(reg) word, options(nostack)),
                2 => asm!("mov [{}], {:x}", in(reg) at, in(reg) word, options(nostack)),
                _ => asm!("mov [{}], {:e}", in(reg) at, in(reg) word, options(nostack)),
            }
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn load_chunk(at: *const u8) -> Chunk {
        let words: __m256i;
        // SAFETY: the caller vouches for the bytes.
        unsafe { asm!("vmovdqu {}, [{}]", lateout(ymm_reg) words, in(reg) at, options(nostack, readonly)) };
        bytemuck::cast(words)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn store_chunk(at: *mut u8, words: Chunk) {
        let words: __m256i = bytemuck::cast(words);
        // SAFETY: the caller vouches for the bytes.
        unsafe { asm!("vmovdqu [{}], {}", in(reg) at, in(ymm_reg) words, options(nostack)) };
    }
}

/// Every function here needs its bytes to be in bounds, and writable if it writes them.
#[cfg(not(target_arch = "x86_64"))]
mod host {
    use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

    #[inline(always)]
    pub unsafe fn load<const BYTES: usize>(at: *const u8) -> u32 {
        if BYTES == 4 && at.addr().is_multiple_of(4) {
            // SAFETY: the word is aligned, and the caller vouches for its bytes.
            return u32::from_le(unsafe { AtomicU32::from_ptr(at.cast_mut().cast()) }.load(Relaxed));
        }
        // SAFETY: the caller vouches for the bytes.
        let byte = |index| unsafe { AtomicU8::from_ptr(at.add(index).cast_mut()) }.load(Relaxed);
        (0..BYTES).fold(0, |word, index| word | u32::from(byte(index)) << (8 * index))
    }

    #[inline(always)]
    pub unsafe fn store<const BYTES: usize>(at: *mut u8, word: u32) {
        if BYTES == 4 && at.addr().is_multiple_of(4) {
            // SAFETY: the word is aligned, and the caller vouches for its bytes.
            return unsafe { AtomicU32::from_ptr(at.cast()) }.store(word.to_le(), Relaxed);
        }
        for index in 0..BYTES {
            // SAFETY: the caller vouches for the bytes.
            unsafe { AtomicU8::from_ptr(at.add(index)) }.store((word >> (8 * index)) as u8, Relaxed);
        }
    }
}
