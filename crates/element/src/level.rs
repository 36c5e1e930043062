//! The host's vector instructions, chosen at run time.

#![allow(unsafe_code)]

use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

/// A set of vector instructions. Holding one proves that this host can run them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level(Tier);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Tier {
    Baseline,
    Avx2,
    Avx512,
}

const TIERS: [Tier; 3] = [Tier::Baseline, Tier::Avx2, Tier::Avx512];

/// Declares a module that compiles code with the given x86-64 features. One list serves for detection and for
/// compilation, so the two cannot disagree.
macro_rules! tier {
    ($module:ident, $tier:ident: $($feature:tt)*) => {
        mod $module {
            use super::{Level, Tier, copy_of};

            #[inline]
            pub fn is_present() -> bool {
                #[cfg(all(target_arch = "x86_64", feature = "std"))]
                return true $(&& std::arch::is_x86_feature_detected!($feature))*;
                #[cfg(not(all(target_arch = "x86_64", feature = "std")))]
                return cfg!(all($(target_arch = "x86_64", target_feature = $feature),*));
            }

            /// # Safety
            /// The tier must be present.
            $(#[cfg_attr(target_arch = "x86_64", target_feature(enable = $feature))])*
            pub unsafe fn call<R>(f: impl FnOnce(Level) -> R) -> R {
                f(Level(Tier::$tier))
            }

            /// # Safety
            /// The tier must be present, and a value of `F` must have existed.
            $(#[cfg_attr(target_arch = "x86_64", target_feature(enable = $feature))])*
            pub unsafe fn entry<A, B, C: ?Sized, F: Fn(Level, &A, &B, &mut C) + Copy>(a: &A, b: &B, c: &mut C) {
                // SAFETY: the caller vouches that a value existed.
                let f = unsafe { copy_of::<F>() };
                f(Level(Tier::$tier), a, b, c);
            }
        }
    };
}

tier!(baseline, Baseline:);
tier!(avx2, Avx2: "avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt");
tier!(avx512, Avx512: "avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"
    "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");

/// Another copy of a function that captures nothing.
///
/// # Safety
/// A value of `F` must have existed.
#[inline(always)]
unsafe fn copy_of<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "the function must capture nothing") };
    // SAFETY: `F` has no bytes and is `Copy`, so this equals a copy of the value that existed.
    unsafe { core::mem::zeroed() }
}

impl Level {
    /// What the build itself assumes: SSE2 on x86-64, NEON on AArch64.
    pub const BASELINE: Self = Self(Tier::Baseline);

    /// The best that this host can run.
    #[inline]
    pub fn detect() -> Self {
        // Asking after a dozen features takes as long as a short loop does.
        static BEST: AtomicU8 = AtomicU8::new(u8::MAX);
        #[cold]
        fn ask() -> Level {
            let best = Level::available().last().unwrap_or(Level::BASELINE);
            BEST.store(best.0 as u8, Relaxed);
            best
        }
        let known = BEST.load(Relaxed);
        TIERS.into_iter().find(|&tier| tier as u8 == known).map_or_else(ask, Self)
    }

    /// All that this host can run, the best last.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        TIERS.into_iter().map(Self).filter(|level| match level.0 {
            Tier::Baseline => baseline::is_present(),
            Tier::Avx2 => avx2::is_present(),
            Tier::Avx512 => avx512::is_present(),
        })
    }

    /// AVX2, with FMA, F16C, BMI1, BMI2, LZCNT and POPCNT.
    #[inline(always)]
    pub const fn has_avx2(self) -> bool {
        cfg!(target_arch = "x86_64") && !matches!(self.0, Tier::Baseline)
    }

    /// AVX-512 F, BW, CD, DQ and VL, on top of [`has_avx2`](Self::has_avx2).
    #[inline(always)]
    pub const fn has_avx512(self) -> bool {
        cfg!(target_arch = "x86_64") && matches!(self.0, Tier::Avx512)
    }

    pub const fn name(self) -> &'static str {
        match self.0 {
            Tier::Baseline => "baseline",
            Tier::Avx2 => "avx2",
            Tier::Avx512 => "avx512",
        }
    }

    /// Runs `f` compiled for this level, and passes it the level as a constant. Only code that is inlined benefits:
    /// mark the closure, and what it calls, `#[inline(always)]`.
    #[inline(always)]
    pub fn dispatch<R>(self, f: impl FnOnce(Self) -> R) -> R {
        // SAFETY: a level exists only if its tier is present.
        unsafe {
            if self.has_avx512() {
                avx512::call(f)
            } else if self.has_avx2() {
                avx2::call(f)
            } else {
                baseline::call(f)
            }
        }
    }

    /// Like [`dispatch`](Self::dispatch), but chooses now and runs later. `f` must capture nothing.
    pub fn compile<A, B, C: ?Sized, F: Fn(Self, &A, &B, &mut C) + Copy>(self, _f: F) -> Routine<A, B, C> {
        Routine(if self.has_avx512() {
            avx512::entry::<A, B, C, F>
        } else if self.has_avx2() {
            avx2::entry::<A, B, C, F>
        } else {
            baseline::entry::<A, B, C, F>
        })
    }
}

/// A pointer to a function that was compiled for a [`Level`].
#[derive(Debug)]
pub struct Routine<A, B, C: ?Sized>(unsafe fn(&A, &B, &mut C));

impl<A, B, C: ?Sized> Routine<A, B, C> {
    #[inline(always)]
    pub fn call(self, a: &A, b: &B, c: &mut C) {
        // SAFETY: `Level::compile` made this from a level that is present and a value of the function's type.
        unsafe { (self.0)(a, b, c) }
    }
}

impl<A, B, C: ?Sized> Clone for Routine<A, B, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, B, C: ?Sized> Copy for Routine<A, B, C> {}
