//! Sets of lanes, as bits.

use lanesmith_engine::Event;
use lanesmith_ir::{Divergence, Flow, Value};

/// The lanes of a mask, from the lowest.
pub fn each(mask: u64) -> impl Iterator<Item = u32> + Clone {
    let without_lowest = |&rest: &u64| Some(rest & rest.wrapping_sub(1));
    std::iter::successors(Some(mask), without_lowest).take_while(|&rest| rest != 0).map(u64::trailing_zeros)
}

/// The lowest `count` lanes.
pub fn first(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// Such as `lane 3` or `lanes 0-3,8`.
pub fn label(mask: u64) -> String {
    let lanes: Vec<u32> = each(mask).collect();
    let ranges = lanes.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    match lanes.len() {
        0 => "no lanes".to_owned(),
        1 => format!("lane {}", lanes[0]),
        _ => format!("lanes {}", ranges.collect::<Vec<_>>().join(",")),
    }
}

/// With a digit for every four lanes of the wave.
pub fn hex(mask: u64, lanes: u32) -> String {
    format!("0x{mask:0digits$x}", digits = lanes as usize / 4)
}

/// Joins neighbours that have the same value, and gives each value with its lanes.
pub fn runs<T: PartialEq>(values: impl IntoIterator<Item = (u32, T)>) -> Vec<(u64, T)> {
    let mut runs: Vec<(u64, T)> = Vec::new();
    for (lane, value) in values {
        match runs.last_mut() {
            Some((mask, last)) if *last == value => *mask |= 1 << lane,
            _ => runs.push((1 << lane, value)),
        }
    }
    runs
}

/// The lanes that ran an instruction. A predicate leaves lanes out, unless it only decides where they go next.
pub fn active(event: &Event) -> u64 {
    let decides = matches!(event.wave.instruction().flow, Flow::Jump(..) | Flow::Exit);
    if decides || event.wave.machine().divergence == Divergence::Mask { event.wave.mask() } else { passing(event) }
}

/// The lanes that pass the instruction's last guard.
fn passing(event: &Event) -> u64 {
    last_step(event).map_or(event.wave.mask(), |step| event.lanes(step))
}

fn last_step(event: &Event) -> Option<usize> {
    event.wave.instruction().steps.len().checked_sub(1)
}

/// Whether any lane takes the instruction's flow.
pub fn takes_flow(event: &Event) -> bool {
    match event.wave.machine().divergence {
        Divergence::Mask => last_step(event).is_none_or(|step| event.for_wave(step)),
        Divergence::Lanes => passing(event) != 0,
    }
}

/// Whether the wave's last lanes exit with this instruction.
pub fn ends_wave(event: &Event) -> bool {
    let is_whole = || event.wave.machine().divergence == Divergence::Mask || passing(event) == event.wave.live();
    event.wave.instruction().flow == Flow::Exit && takes_flow(event) && is_whole()
}

/// The mask that the instruction leaves. Observers are told of it before the engine has put that in place.
pub fn mask_after(event: &Event) -> u64 {
    let Flow::SetMask(mask) = event.wave.instruction().flow else { return event.wave.mask() };
    if !takes_flow(event) {
        return event.wave.mask();
    }
    let lane = passing(event).trailing_zeros() as usize % 64;
    let word = |value: Value| u64::from(value.constant().unwrap_or_else(|| event.words(value)[lane]));
    word(mask.lo) | if event.wave.machine().lanes > 32 { word(mask.hi) << 32 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::{first, label, runs};

    #[test]
    fn masks_read_as_ranges() {
        assert_eq!(
            [0, 1 << 63, 0b1_0000_1111, first(64)].map(label),
            ["no lanes", "lane 63", "lanes 0-3,8", "lanes 0-63"]
        );
        assert_eq!(runs([(0, 'a'), (2, 'a'), (3, 'b'), (4, 'a')]), [(0b101, 'a'), (0b1000, 'b'), (0b1_0000, 'a')]);
    }
}
