//! The common memory accesses, eight lanes at a time.
//!
//! The area is looked up once for the wave. Lanes at adjacent words or at one address move as a vector. Nothing here
//! reports a fault: at the first doubt, the lanes that remain go to the exact path.

use lanesmith_ir::AtomicOp;
use lanesmith_lanes::{Level, ROW, Row};

use super::map::Area;
use super::span::Chunk;
use super::{Buffer, Memory, Site, SiteKind, atomic};
use crate::frame::{Frame, Source, join, lanes_of};

const CHUNK: usize = 8;

impl Site {
    /// Gives the lanes that are still to do.
    #[inline(always)]
    pub(super) fn run_quickly(&self, frame: &mut Frame, memory: &mut Memory, lanes: u64) -> u64 {
        macro_rules! run {
            ($loop:ty) => {
                self.level.dispatch(
                    #[inline(always)]
                    |level| <$loop>::run(level, self, frame, memory, lanes),
                )
            };
        }
        match (&self.kind, self.access.bytes) {
            (SiteKind::Load, 4..) => run!(Move<false, 4>),
            (SiteKind::Store, 4..) => run!(Move<true, 4>),
            (SiteKind::Load, 2) => run!(Move<false, 2>),
            (SiteKind::Store, 2) => run!(Move<true, 2>),
            (SiteKind::Load, _) => run!(Move<false, 1>),
            (SiteKind::Store, _) => run!(Move<true, 1>),
            (SiteKind::UniformLoad, 4..) => self.load_uniform(frame, memory).map_or(lanes, |()| 0),
            (SiteKind::Atomic(op, data), 4) => self.update_words(op, data, frame, memory, lanes),
            _ => lanes,
        }
    }

    /// The area that `lane` points into, as the whole wave sees it.
    #[inline(always)]
    fn window<'m>(
        &self,
        frame: &'m mut Frame,
        memory: &'m mut Memory,
        lane: u32,
    ) -> Option<(Window<'m>, Operands<'m>)> {
        let (map, hi) = (memory.map, frame.get(self.hi, lane));
        let (area, start) = map.area(self.access.space, self.address(frame, lane, self.first_offset), &self.hint)?;
        let Frame { rows, scalars, private, lanes, .. } = frame;
        let buffer = match area {
            Area::Region(region) => region.buffer,
            Area::Shared => memory.shared,
            Area::Private | Area::Scratch => {
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(private);
                let whole_words = bytes.len().min(map.private_bytes as usize / 4 * 4 * *lanes);
                Buffer::writable(&mut bytes[..whole_words])
            }
        };
        let window = Window {
            buffer,
            start,
            hi,
            bias: join(0, hi).wrapping_add_signed(self.first_offset.into()),
            address_mask: self.access.space.address_mask(),
            misaligned: u64::from(self.access.align) - 1,
            interleaved: matches!(area, Area::Private).then_some(*lanes as u64),
            alone: map.alone || !matches!(area, Area::Region(_)),
        };
        Some((window, Operands { rows, scalars }))
    }

    fn load_uniform(&self, frame: &mut Frame, memory: &mut Memory) -> Option<()> {
        let lo = self.low_word(frame, 0);
        let (window, operands) = self.window(frame, memory, 0).filter(|(window, _)| window.interleaved.is_none())?;
        let offset = window.offset(lo)?;
        for &(distance, slot) in &self.words {
            operands.scalars[slot as usize] = window.buffer.load::<4>(offset + u64::from(distance))?;
        }
        Some(())
    }

    /// 32-bit atomics.
    fn update_words(&self, op: &AtomicOp, data: &[u32], frame: &mut Frame, memory: &mut Memory, lanes: u64) -> u64 {
        let found = self.window(frame, memory, lanes.trailing_zeros());
        let usable = |(window, _): &(Window, _)| window.interleaved.is_none() && window.buffer.is_writable();
        let (Some((window, mut operands)), &([first] | [first, _])) = (found.filter(usable), data) else {
            return lanes;
        };
        let (last, result) = (data[data.len() - 1], self.words[0].1);
        let mut update = |lane: usize| {
            let lo = operands.get(self.lo, lane).wrapping_add(self.stride.of(lane as u32));
            let offset = window.offset(lo).filter(|_| operands.get(self.hi, lane) == window.hi)?;
            let words = [first, last].map(|row| *operands.word(row, lane));
            let change = |old: u32| atomic::apply_to_word(op, old, &words[..data.len()]);
            *operands.word(result, lane) = if window.alone {
                let old = window.buffer.load::<4>(offset)?;
                window.buffer.store::<4>(offset, change(old))?;
                old
            } else {
                window.buffer.update(offset, 4, |old| Some(change(old as u32).into()))? as u32
            };
            Some(())
        };
        lanes_of(lanes).find(|&lane| update(lane as usize).is_none()).map_or(0, |lane| lanes >> lane << lane)
    }
}

/// An area of memory, and how to get from the low word of an address to an offset into it.
#[derive(Clone, Copy)]
struct Window<'m> {
    buffer: Buffer<'m>,
    start: u64,
    /// The high word that the other fields hold for.
    hi: u32,
    bias: u64,
    address_mask: u64,
    /// The bits that an aligned address lacks.
    misaligned: u64,
    /// The wave's size, if this is private memory.
    interleaved: Option<u64>,
    /// Whether no other thread uses it.
    alone: bool,
}

impl Window<'_> {
    /// Not checked against the buffer's end, but so far below 2^64 that sums with it cannot wrap back into bounds.
    #[inline(always)]
    fn offset(&self, lo: u32) -> Option<u64> {
        let address = self.bias.wrapping_add(lo.into()) & self.address_mask;
        let offset = address.wrapping_sub(self.start);
        (address & self.misaligned | offset >> 48 == 0).then_some(offset)
    }

    /// Where one lane's `BYTES` bytes at `offset` lie in the buffer.
    #[inline(always)]
    fn place<const BYTES: usize>(&self, offset: u64, lane: usize) -> Option<u64> {
        let Some(lanes) = self.interleaved else { return Some(offset) };
        (offset % 4 + BYTES as u64 <= 4).then(|| (offset / 4 * lanes + lane as u64) * 4 + offset % 4)
    }
}

/// A frame without its private memory.
struct Operands<'m> {
    rows: &'m mut [Row],
    scalars: &'m mut [u32],
}

impl Operands<'_> {
    #[inline(always)]
    fn word(&mut self, row: u32, lane: usize) -> &mut u32 {
        &mut bytemuck::cast_slice_mut(self.rows)[row as usize * ROW + lane]
    }

    #[inline(always)]
    fn get(&mut self, source: Source, lane: usize) -> u32 {
        match source {
            Source::Const(word) => word,
            Source::Scalar(slot) => self.scalars[slot as usize],
            Source::Row(row) => *self.word(row, lane),
        }
    }

    /// The eight lanes from `first` on.
    #[inline(always)]
    fn chunk(&mut self, row: u32, first: usize) -> &mut Chunk {
        &mut bytemuck::cast_slice_mut(self.rows)[(row as usize * ROW + first) / CHUNK]
    }
}

/// A load or a store of elements of `BYTES` bytes.
struct Move<const STORE: bool, const BYTES: usize>;

impl<const STORE: bool, const BYTES: usize> Move<STORE, BYTES> {
    #[inline(always)]
    fn run(level: Level, site: &Site, frame: &mut Frame, memory: &mut Memory, lanes: u64) -> u64 {
        let Some((window, mut operands)) = site.window(frame, memory, lanes.trailing_zeros()) else { return lanes };
        let mut rest = lanes;
        while rest != 0 {
            let first = rest.trailing_zeros() as usize / CHUNK * CHUNK;
            if Self::chunk(level, site, &window, &mut operands, first, (rest >> first) as u8).is_none() {
                break;
            }
            rest &= !(0xff << first);
        }
        rest
    }

    /// Moves the `active` ones of the eight lanes from `first` on.
    #[inline(always)]
    fn chunk(
        level: Level,
        site: &Site,
        window: &Window,
        operands: &mut Operands,
        first: usize,
        active: u8,
    ) -> Option<()> {
        if let Source::Row(row) = site.hi {
            let hi = *operands.chunk(row, first);
            let same = hi.iter().fold(0, |differs, word| differs | word ^ window.hi) == 0;
            (same || lanes_of(active.into()).all(|lane| hi[lane as usize] == window.hi)).then_some(())?;
        }
        let lo = if let Source::Row(row) = site.lo {
            *operands.chunk(row, first)
        } else {
            let base = operands.get(site.lo, 0);
            std::array::from_fn(|lane| base.wrapping_add(site.stride.of((first + lane) as u32)))
        };
        if active == 0xff {
            // Private memory is interleaved, so there it is lanes at one address that touch adjacent words.
            let step = if window.interleaved.is_some() { 0 } else { 4 };
            // Lanes that store over each other must go in order.
            let overlap = STORE && step != 0 && site.words.len() > 1;
            if BYTES == 4 && !overlap && steps_by(&lo, step) && lo[0] <= lo[CHUNK - 1] && window.misaligned < 4 {
                return Self::adjacent(level, site, window, operands, first, window.offset(lo[0])?);
            }
            if !STORE && window.interleaved.is_none() && steps_by(&lo, 0) {
                return Self::broadcast(site, window, operands, first, window.offset(lo[0])?);
            }
        }
        Self::scattered(site, window, operands, first, active, &lo)
    }

    #[inline(always)]
    fn adjacent(
        level: Level,
        site: &Site,
        window: &Window,
        operands: &mut Operands,
        first: usize,
        offset: u64,
    ) -> Option<()> {
        for &(distance, row) in &site.words {
            let place = window.place::<4>(offset + u64::from(distance), first)?;
            if STORE {
                window.buffer.store_chunk(level, place, *operands.chunk(row, first))?;
            } else {
                *operands.chunk(row, first) = window.buffer.load_chunk(level, place)?;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn broadcast(site: &Site, window: &Window, operands: &mut Operands, first: usize, offset: u64) -> Option<()> {
        for &(distance, row) in &site.words {
            *operands.chunk(row, first) = [window.buffer.load::<BYTES>(offset + u64::from(distance))?; CHUNK];
        }
        Some(())
    }

    #[inline(always)]
    fn scattered(
        site: &Site,
        window: &Window,
        operands: &mut Operands,
        first: usize,
        active: u8,
        lo: &Chunk,
    ) -> Option<()> {
        for lane in lanes_of(active.into()).map(|lane| lane as usize % CHUNK) {
            let offset = window.offset(lo[lane])?;
            for &(distance, row) in &site.words {
                let place = window.place::<BYTES>(offset + u64::from(distance), first + lane)?;
                let word = operands.word(row, first + lane);
                if STORE {
                    window.buffer.store::<BYTES>(place, *word)?;
                } else {
                    *word = window.buffer.load::<BYTES>(place)?;
                }
            }
        }
        Some(())
    }
}

/// Whether `words` counts up by `step`.
#[inline(always)]
fn steps_by(words: &Chunk, step: u32) -> bool {
    (0..CHUNK).fold(0, |differs, lane| differs | words[lane] ^ words[0].wrapping_add(step * lane as u32)) == 0
}
