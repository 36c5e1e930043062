//! How a value differs from lane to lane, when that is known in advance.

/// What each lane adds to a base: a weight for each bit that is set in the lane's number. Sums wrap.
///
/// That covers `step * lane`, and also the rows and columns of a tile whose sides are powers of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stride([u32; 6]);

impl Stride {
    pub const NONE: Self = Self([0; 6]);

    /// The stride that agrees with `added` in the lanes whose numbers are powers of two.
    pub fn new(lanes: u32, added: impl Fn(u32) -> u32) -> Self {
        Self(std::array::from_fn(|bit| if 1 << bit < lanes { added(1 << bit) } else { 0 }))
    }

    pub fn linear(lanes: u32, step: u32) -> Self {
        Self::new(lanes, |lane| step.wrapping_mul(lane))
    }

    #[inline(always)]
    pub fn of(&self, lane: u32) -> u32 {
        (0..6).fold(0, |sum, bit| sum.wrapping_add(self.0[bit] & (lane >> bit & 1).wrapping_neg()))
    }

    pub fn weights(&self) -> impl Iterator<Item = u32> {
        self.0.into_iter()
    }

    /// `change` must leave zero as it is.
    #[must_use]
    pub fn map(self, change: impl Fn(u32) -> u32) -> Self {
        Self(self.0.map(change))
    }

    #[must_use]
    pub fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self(std::array::from_fn(|bit| combine(self.0[bit], other.0[bit])))
    }

    /// After how many lanes it repeats.
    pub fn period(&self) -> u32 {
        self.0.iter().rposition(|&weight| weight != 0).map_or(1, |bit| 2 << bit)
    }

    /// The bits that any weight has.
    pub fn bits(&self) -> u32 {
        self.weights().fold(0, |bits, weight| bits | weight)
    }

    /// The least that a lane adds, with the weights taken as signed, and how much more the most is. `None` if that
    /// is half the range of a word or more.
    pub fn extent(&self) -> Option<(i32, u32)> {
        let span = self.weights().map(|weight| u64::from((weight as i32).unsigned_abs())).sum::<u64>();
        let least = || self.weights().map(|weight| (weight as i32).min(0)).sum();
        (span < 1 << 31).then(|| (least(), span as u32))
    }

    /// Whether it is plain that any two lanes differ by at least the `gap`.
    pub fn keeps_apart(&self, lanes: u32, gap: u32) -> bool {
        let mut weights = self.0.map(|weight| (weight as i32).unsigned_abs());
        let weights = &mut weights[..lanes.ilog2() as usize];
        weights.sort_unstable();
        let is_clear =
            |bit: usize| weights[bit].checked_sub(weights[..bit].iter().sum()).is_some_and(|rest| rest >= gap);
        self.extent().is_some() && (0..weights.len()).all(is_clear)
    }

    /// The difference between neighbours within each group of `lanes` lanes, if it is always the same.
    pub fn step_within(&self, lanes: u32) -> Option<u32> {
        let step = self.0[0];
        (0..lanes.ilog2()).all(|bit| self.0[bit as usize] == step << bit).then_some(step)
    }
}
