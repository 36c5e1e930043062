//! The host's float mode, which other code in the process may have changed.

#![allow(unsafe_code)]

/// Runs `f` with the host rounding to nearest and keeping subnormals, and then puts the thread's mode back.
///
/// Rust assumes that mode, and so does every operation here. But a thread that comes from another language may be in
/// another: libraries built with `-ffast-math`, and `torch.set_flush_denormal`, leave it flushing.
pub fn with_ieee_mode<R>(f: impl FnOnce() -> R) -> R {
    with_mode(host::IEEE, f)
}

fn with_mode<R>(mode: host::Mode, f: impl FnOnce() -> R) -> R {
    struct Restore(host::Mode);

    impl Drop for Restore {
        fn drop(&mut self) {
            host::swap(self.0);
        }
    }

    /// A call keeps the compiler from moving arithmetic across the change of mode.
    #[inline(never)]
    fn call<R>(f: impl FnOnce() -> R) -> R {
        std::hint::black_box(std::hint::black_box(f)())
    }

    let _restore = Restore(host::swap(mode));
    call(f)
}

#[cfg(target_arch = "x86_64")]
mod host {
    /// MXCSR.
    pub type Mode = u32;

    pub const IEEE: Mode = 0x1f80;

    pub fn swap(mode: Mode) -> Mode {
        let mut old = 0;
        // SAFETY: both pointers are to live words, and the mode is the one that Rust assumes or the one that the
        // caller came with.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &mode, options(nostack)) };
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod host {
    /// FPCR.
    pub type Mode = u64;

    pub const IEEE: Mode = 0;

    pub fn swap(mode: Mode) -> Mode {
        let old;
        // SAFETY: the mode is the one that Rust assumes or the one that the caller came with.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) mode, options(nostack)) };
        old
    }
}

/// Other hosts are left in the mode that they are in.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod host {
    pub type Mode = u8;

    pub const IEEE: Mode = 0;

    pub fn swap(mode: Mode) -> Mode {
        mode
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;
    use crate::{Float, FloatOp, Op, Policy};

    #[test]
    fn a_flushing_thread_keeps_subnormals_inside_and_its_mode_outside() {
        const FLUSHING: host::Mode = host::IEEE | 0x8040;
        let sum = || Op::Float(FloatOp::Add, Float::F32, Policy::default()).eval(std::hint::black_box(&[1, 2]))[0];
        assert_eq!(with_mode(FLUSHING, || [sum(), with_ieee_mode(sum), sum()]), [0, 3, 0]);
    }
}
