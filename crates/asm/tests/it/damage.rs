//! A damaged binary gives a listing or a message: never a panic, and never a result out of proportion to its size.
//!
//! `LANESMITH_FUZZ_ROUNDS` and `LANESMITH_FUZZ_SEED` make a longer or a different run.

use std::panic::catch_unwind;

use fastrand::Rng;
use lanesmith_asm::{Disassembly, disassemble_exactly};
use lanesmith_formats::{Program, ReadOptions};

use crate::formats::{LINKED, list, listings, samples};
use crate::fuzz::setting;

/// Damages what is not padding, since that is where the fields are.
fn damage(rng: &mut Rng, bytes: &mut [u8]) {
    let filled = |at: &usize| bytes[*at..].iter().take(4).any(|&byte| byte != 0);
    let at = std::iter::repeat_with(|| rng.usize(..bytes.len())).find(filled).unwrap();
    let size = [1, 1, 2, 4, 4, 8][rng.usize(..6)];
    let (start, length) = (at - at % size, bytes.len() as u64);
    let old = bytes[start..].iter().take(size).rfold(0, |all, &byte| all << 8 | u64::from(byte));
    let near = rng.u64(..9).wrapping_sub(4);
    let value = match rng.u8(..8) {
        0 => 0,
        1 => near,
        2 => old.wrapping_add(near),
        3 => old ^ 1 << rng.usize(..8 * size),
        4 => rng.u64(..length),
        5 => length.wrapping_add(near),
        6 => 1 << (8 * size - 1),
        _ => rng.u64(..),
    };
    bytes[start..].iter_mut().zip(value.to_le_bytes()).take(size).for_each(|(byte, new)| *byte = new);
}

/// Returns whether it could be listed.
fn read(bytes: &[u8], read: ReadOptions, choice: usize) -> bool {
    let most = 200 * bytes.len();
    if let Ok(program) = Program::load(bytes, &read) {
        assert!(program.segments.iter().map(|segment| segment.bytes.len()).sum::<usize>() <= most);
    }
    let listing = match listings(read).get(choice) {
        Some(options) => list(bytes, options),
        None => disassemble_exactly(bytes, &Disassembly { read, ..Disassembly::default() }),
    };
    match &listing {
        Ok(listing) => assert!(listing.len() <= most),
        Err(error) => assert!(!error.message.contains("no listing was found"), "{error}"),
    }
    listing.is_ok()
}

#[test]
fn damaged_binaries() {
    let (samples, mut rng) = (samples(), Rng::with_seed(setting("LANESMITH_FUZZ_SEED", 1)));
    let (rounds, mut listed) = (setting("LANESMITH_FUZZ_ROUNDS", 600), 0);
    for round in 0..rounds {
        let sample = &samples[rng.usize(..samples.len())];
        let mut bytes = sample.bytes.clone();
        (0..rng.u32(1..12)).for_each(|_| damage(&mut rng, &mut bytes));
        let (options, choice) = (if rng.bool() { sample.read } else { ReadOptions::default() }, rng.usize(..4));
        let outcome = catch_unwind(|| read(&bytes, options, choice));
        listed += u64::from(outcome.unwrap_or_else(|_| panic!("round {round}, on {}", sample.name)));
    }
    assert!(listed > rounds / 10 && listed < rounds, "{listed} of {rounds} were listed");
}

#[test]
fn a_binary_that_is_cut_short_is_refused() {
    for sample in samples() {
        for length in (0..sample.bytes.len()).step_by(211).chain([sample.bytes.len() - 1]) {
            assert!(!read(&sample.bytes[..length], sample.read, 1), "{length} bytes of {}", sample.name);
        }
    }
}

#[test]
fn the_part_at_fault_is_named() {
    let message = |bytes: &[u8]| list(bytes, &Disassembly::default()).unwrap_err().message;
    assert!(message(&LINKED[..40]).starts_with("the ELF header"));
    assert!(message(&LINKED[..LINKED.len() - 1]).starts_with("the section header table"));
    // The first byte of the metadata comes to announce a map of four billion entries.
    let mut bytes = LINKED.to_vec();
    let metadata = bytes.windows(8).position(|name| name == b"AMDGPU\0\0").unwrap() + 8;
    bytes[metadata..][..2].copy_from_slice(&[0xdf, 0xff]);
    assert!(message(&bytes).starts_with("the metadata"));
}
