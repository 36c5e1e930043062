//! The memory that one access of compiled code may touch without asking.

use lanesmith_ir::Space;
use lanesmith_lanes::{ROW, Row};

use super::map::Area;
use super::{Memory, Site};
use crate::frame::Frame;

/// The most that a vector of the host holds, and so the most that one reads beyond what a lane asked for.
pub const OVERSHOOT: usize = 64;

/// A lane's *offset* is the low word of its base address plus [`bias`](Self::bias). It is aligned if the access is.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Window {
    pub bias: u32,
    /// The high word of the base address, where the space has one.
    pub high: u32,
    /// A lane may make its access at any offset below this, which fits in a word.
    pub count: u64,
    /// Below this, it is harmless to read a vector in place of each element.
    pub roomy: u64,
    /// The host's address for offset 0.
    pub host: u64,
    /// All ones if that counts from the start of the wave's private memory.
    pub private: u64,
    /// These only guide prefetching: the host's address at the last access, and the offset of its buffer's
    /// cursor among a thread's [`CURSORS`](Self::CURSORS).
    pub last: u64,
    pub cursor: u64,
}

impl Window {
    pub const CURSORS: usize = 64;
}

impl Site {
    /// How many bytes a lane reaches from its first address.
    fn reach(&self) -> u64 {
        let furthest = self.words.iter().map(|&(distance, _)| distance).max().unwrap_or(0);
        u64::from(furthest) + u64::from(self.access.bytes.min(4))
    }

    /// A window onto the memory that `lane` points into, and how many rows of private memory it shows.
    pub fn window_for(&self, frame: &Frame, memory: &Memory, lane: u32) -> Option<(Window, usize)> {
        ((lane as usize) < frame.lanes).then_some(())?;
        let address = self.address(frame, lane, self.first_offset);
        let (area, start) = memory.map.area(self.access.space, address, &self.hint)?;
        // Only whole words of private memory are shown, and only those that the wave has or is about to get.
        let private = |per_word: usize| {
            let reached = address.wrapping_sub(start).saturating_add(self.reach()).div_ceil(per_word as u64);
            let held = (frame.private.len() * ROW).saturating_sub(ROW) / frame.lanes;
            let words = reached.max(held as u64).min(u64::from(memory.map.private_bytes / 4)) as usize;
            let rows = words * frame.lanes / ROW;
            (rows * size_of::<Row>() < 1 << 31 && reached <= words as u64).then_some((0, words * per_word, rows))
        };
        let (host, length, private_rows) = match area {
            Area::Region(region) if region.buffer.is_writable() || !self.writes() => {
                (region.buffer.host_address(), region.buffer.len(), 0)
            }
            Area::Shared => (memory.shared.host_address(), memory.shared.len(), 0),
            Area::Scratch => private(4 * frame.lanes)?,
            Area::Private if self.access.space == Space::Private => private(4)?,
            _ => return None,
        };
        let slack = if matches!(area, Area::Region(_)) { 0 } else { OVERSHOOT };
        let mut window = self.window_onto(start, length, slack, frame.get(self.hi, lane));
        window.host = window.host.wrapping_add(host);
        window.private = if private_rows > 0 { !0 } else { 0 };
        // Buffers start at multiples of one of these two.
        window.cursor = (start >> 32 ^ start >> 20) % Window::CURSORS as u64 * size_of::<u64>() as u64;
        Some((window, private_rows))
    }

    /// For `length` bytes at the guest's address `start` and the host's address 0, with `slack` harmless bytes after.
    fn window_onto(&self, start: u64, length: usize, slack: usize, high: u32) -> Window {
        let (origin, align) = (i128::from(start) - i128::from(self.first_offset), i128::from(self.access.align));
        // A narrow address wraps as the offset does. A wide one must keep its high word.
        let is_wide = self.access.space.address_mask() == u64::MAX;
        let page = if is_wide { i128::from(high) << 32 } else { origin };
        let misalignment = (page.max(origin) + i128::from(self.first_offset)).rem_euclid(align);
        let first = page.max(origin) + (align - misalignment) % align;
        let last = origin + length as i128 - i128::from(self.reach());
        let below = |last: i128, span: usize| {
            (last.min(page + i128::from(u32::MAX)) - span as i128 + 1 - first).clamp(0, u32::MAX.into()) as u32
        };
        Window {
            bias: (first as u32).wrapping_neg(),
            high,
            count: below(last, 0).into(),
            roomy: below(last + slack as i128, OVERSHOOT).into(),
            host: (first - origin) as u64,
            ..Window::default()
        }
    }
}
