//! Operations across the lanes of a wave.

use lanesmith_lanes::{Op, ROW};

use crate::frame::{Frame, join, lanes_of};

/// Bit `n` of a row's mask, for lane `n`. Looking it up vectorises on hosts that cannot shift by lane.
const BITS: [u32; ROW] = {
    let mut bits = [0; ROW];
    let mut lane = 0;
    while lane < ROW {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// As a truth value.
#[inline(always)]
fn top_bit(word: u32) -> u32 {
    (word as i32 >> 31) as u32
}

impl Frame {
    /// The top bit of each lane of one row.
    #[inline]
    pub fn ballot_row(&self, row: u32) -> u32 {
        self.bits_of_row(row, top_bit)
    }

    /// The top bit of each lane.
    pub fn ballot(&self, row: u32) -> u64 {
        self.bits_of_vector(row, top_bit)
    }

    /// A bit for each lane, from the truth value of its word.
    #[inline(always)]
    fn bits_of_row(&self, row: u32, truth: impl Fn(u32) -> u32) -> u32 {
        self.rows[row as usize].0.iter().zip(BITS).fold(0, |mask, (&word, bit)| mask | truth(word) & bit)
    }

    #[inline(always)]
    fn bits_of_vector(&self, row: u32, truth: impl Fn(u32) -> u32) -> u64 {
        join(self.bits_of_row(row, &truth), if self.lanes > ROW { self.bits_of_row(row + 1, &truth) } else { 0 })
    }

    /// Gives each lane its bit of `mask` as a truth value.
    #[inline]
    pub fn spread(&mut self, to: u32, mask: u64) {
        for half in 0..self.lanes / ROW {
            let word = (mask >> (ROW * half)) as u32;
            self.rows[to as usize + half].0 = BITS.map(|bit| if word & bit == 0 { 0 } else { !0 });
        }
    }

    /// Copies the given lanes only.
    #[inline]
    pub fn blend(&mut self, to: u32, from: u32, lanes: u64) {
        for half in 0..self.lanes / ROW {
            let (word, new) = ((lanes >> (ROW * half)) as u32, self.rows[from as usize + half].0);
            let old = &mut self.rows[to as usize + half].0;
            *old = std::array::from_fn(|lane| if word & BITS[lane] == 0 { old[lane] } else { new[lane] });
        }
    }

    pub fn shuffle(&mut self, to: u32, values: u32, sources: u32) {
        let mut picked = [0; 2 * ROW];
        let (values, sources) = (self.vector(values), self.vector(sources));
        for (pick, &source) in picked.iter_mut().zip(sources) {
            *pick = values[source as usize & (values.len() - 1)];
        }
        self.set_vector(to, &picked);
    }

    pub fn scatter(&mut self, to: u32, values: u32, targets: u32, lanes: u64) {
        let mut received = [0; 2 * ROW];
        let (values, targets) = (self.vector(values), self.vector(targets));
        for lane in lanes_of(lanes) {
            received[targets[lane as usize] as usize % self.lanes] = values[lane as usize];
        }
        self.set_vector(to, &received);
    }

    pub fn reduce(&self, op: &Op, values: u32, lanes: u64) -> u32 {
        let values = self.vector(values);
        lanes_of(lanes).map(|lane| values[lane as usize]).reduce(|a, b| op.combine(a, b)).unwrap_or(0)
    }

    /// Those of `lanes` that hold `word`.
    pub fn lanes_holding(&self, row: u32, word: u32, lanes: u64) -> u64 {
        lanes & self.bits_of_vector(row, |own| u32::from(own == word).wrapping_neg())
    }

    pub fn match_any(&mut self, to: u32, values: u32, lanes: u64) {
        let mut peers = [0; 2 * ROW];
        for (peer, &word) in peers.iter_mut().zip(self.vector(values)) {
            *peer = self.lanes_holding(values, word, lanes) as u32;
        }
        self.set_vector(to, &peers);
    }

    fn set_vector(&mut self, to: u32, words: &[u32; 2 * ROW]) {
        let lanes = self.lanes;
        self.vector_mut(to).copy_from_slice(&words[..lanes]);
    }
}
