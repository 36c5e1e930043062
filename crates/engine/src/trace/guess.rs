//! Takes it that the high words of addresses are the usual ones, and that a wave is not at the grid's edge.
//!
//! A guess rests only on what the frame holds when the trace starts, so the trace checks all of its guesses before it
//! does anything. A wave for which one fails goes on in *wary* traces, which make none.

use lanesmith_ir::Value;

use super::dag::Dag;
use super::simplify::{ADD, BELOW, OR, SUB};

/// An index is scaled by at most 16, and a pointer takes steps of less than 2 to this power.
const ADDRESS_BITS: u32 = 28;
/// The lanes of a wave that differ by more than this are not likely to hold indexes.
const WIDEST_SPAN: u32 = 1 << 24;

/// A bound is at the edge of an index's range if it cuts off no more than one part in so many.
const EDGE: u32 = 16;

/// What a trace may guess.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guesses {
    None,
    Addresses,
    AddressesAndEdges,
}

impl Dag {
    /// A word that compares with the bound as all the ramp's lanes do, if that is so in nearly every wave.
    pub(super) fn guess_side(&mut self, ramp: Value, bound: Value) -> Option<Value> {
        let (facts, bound) = (self.facts(ramp), bound.constant()?);
        let is_open = facts.is_non_negative() && (facts.min..=facts.max).contains(&bound);
        (self.guesses == Guesses::AddressesAndEdges && is_open).then_some(())?;
        let edge = ((facts.max - facts.min) / EDGE).checked_sub(self.as_ramp(ramp)?.1.extent()?.1 + 1)?;
        let (low, high) = match (bound - facts.min <= edge, facts.max - bound <= edge) {
            (true, _) => (bound + 1, facts.max),
            (_, true) => (facts.min, bound - 1),
            _ => return None,
        };
        self.guess_within(ramp, low, high.into()).then_some(low.into())
    }

    /// An index adds nothing to the high word of an address.
    pub(super) fn guess_high_bits(&mut self, ramp: Value, count: u32) -> Option<Value> {
        (count >= ADDRESS_BITS).then_some(())?;
        self.guess_within(ramp, 0, ((1 << count.min(30)) - 1).into()).then_some(Value::ZERO)
    }

    /// The carry of `ramp + !room`. A pointer that steps on has none, and one that steps back has one.
    pub(super) fn guess_carry(&mut self, room: Value, ramp: Value) -> Option<Value> {
        match room.constant() {
            // With an odd stride, it is more likely to be the test of an index.
            Some(room) if room >> ADDRESS_BITS == 0 && self.as_ramp(ramp)?.1.bits() % 2 == 0 => {
                self.guess_within(ramp, room + 1, Value::TRUE).then_some(Value::TRUE)
            }
            Some(room) if !room >> ADDRESS_BITS != 0 => None,
            _ => self.guess_within(ramp, 0, room).then_some(Value::FALSE),
        }
    }

    /// Takes it that every lane of the ramp is from `low` to `high`, unless that cannot be checked or cannot be so.
    fn guess_within(&mut self, ramp: Value, low: u32, high: Value) -> bool {
        let Some((base, stride)) = self.as_ramp(ramp) else { return false };
        let Some((least, span)) = stride.extent().filter(|&(_, span)| span < WIDEST_SPAN) else { return false };
        if self.guesses == Guesses::None || !self.is_early(base) || !self.is_early(high) {
            return false;
        }
        let (above_low, width) =
            (self.binary(ADD, base, (least as u32).wrapping_sub(low)), self.binary(SUB, high, low));
        let (is_narrow, latest) = (self.binary(BELOW, width, span), self.binary(SUB, width, span));
        let is_late = self.binary(BELOW, latest, above_low);
        let doubt = self.binary(OR, is_narrow, is_late);
        if doubt != Value::TRUE && !self.doubted.contains(&doubt) {
            self.doubted.push(doubt);
        }
        doubt != Value::TRUE
    }

    /// Whether some guess fails.
    pub(super) fn doubts(&mut self) -> Value {
        std::mem::take(&mut self.doubted).into_iter().fold(Value::FALSE, |any, doubt| self.binary(OR, any, doubt))
    }
}
