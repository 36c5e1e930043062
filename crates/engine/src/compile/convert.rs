//! Host instructions for conversions. `None` leaves one to the lane library.

use lanesmith_ir::{Float, Int, Policy, Relation, Round};
use smallvec::smallvec;

use super::float::{directed, reading};
use super::micro::V;
use super::opcodes::{self as host, Opcode, RIGHT, RIGHT_SIGNED, SHIFT_32};
use super::packing::Parts;
use super::packing::Width::{self, Double, Single};
use super::run::Run;

const TWO_31: f64 = (1u64 << 31) as f64;
/// A double from here up to twice as much has an integer in its low bits.
pub const TWO_52: f64 = (1u64 << 52) as f64;

impl Run {
    /// The parts of the result. Packing them rounds to a format that is narrower than a single.
    pub fn float_to_float(&mut self, from: Float, to: Float, policy: Policy, words: &[V]) -> Option<Parts> {
        if from == to || from == Float::F16x2 || to == Float::F16x2 {
            return None;
        }
        let parts = self.unpack(from, words, policy)?;
        Some(match (from, to) {
            (Float::F64, Float::F32) if policy.round == Round::NearestEven => smallvec![self.single_of(&parts)],
            (Float::F64, _) => return None,
            (_, Float::F64) => self.doubles_of(parts[0]).into(),
            (Float::F16, _) => smallvec![self.never_subnormal(parts[0])],
            (_, Float::F16) => parts,
            // No host instruction has made a NaN quiet.
            _ => smallvec![self.with_number(Single, host::FLOAT_MUL, parts[0], 1.0)],
        })
    }

    fn doubles_of(&mut self, singles: V) -> [V; 2] {
        let gathered = self.gather_pairs(singles);
        self.widen(gathered)
    }

    fn single_of(&mut self, doubles: &[V]) -> V {
        let gathered = self.shorten([doubles[0], doubles[1]]);
        self.scatter_pairs(gathered)
    }

    /// The parts of the result. A word that a single cannot hold is far beyond the halves, so they round once.
    pub fn int_to_float(&mut self, from: Int, to: Float, round: Round, words: &[V]) -> Option<Parts> {
        let signed = matches!(from, Int::S32 | Int::S64);
        Some(match (from, to, round) {
            (Int::U32 | Int::S32, Float::F64, _) => self.word_to_doubles(signed, words[0]).into(),
            (Int::U32 | Int::S32, Float::F32, _) => {
                let single = self.word_to_single(signed, round, words[0])?;
                smallvec![self.never_subnormal(single)]
            }
            (Int::U32 | Int::S32, Float::F16, _) => {
                smallvec![self.word_to_single(signed, Round::NearestEven, words[0])?]
            }
            (Int::U64 | Int::S64, Float::F32 | Float::F64, _) if self.wide => {
                self.long_to_float(signed, to, round, [words[0], words[1]])?
            }
            (Int::U64 | Int::S64, Float::F64, Round::NearestEven) => {
                self.pair_to_doubles(signed, words[0], words[1]).into()
            }
            (Int::U64 | Int::S64, Float::F32, Round::NearestEven) => {
                let lo = self.sticky_low_word(signed, words[0], words[1]);
                let doubles = self.pair_to_doubles(signed, lo, words[1]);
                smallvec![self.single_of(&doubles)]
            }
            _ => return None,
        })
    }

    fn long_to_float(&mut self, signed: bool, to: Float, round: Round, [lo, hi]: [V; 2]) -> Option<Parts> {
        let opcodes = if to == Float::F64 { host::LONG_TO_DOUBLE } else { host::LONG_TO_FLOAT };
        let opcode = directed(opcodes[usize::from(signed)], round)?;
        let parts = self.doubles_of_words(lo, hi).map(|part| self.op(opcode, &[part]));
        if to == Float::F64 {
            return Some(parts.into());
        }
        let gathered = self.join_vectors(parts[0], parts[1]);
        Some(smallvec![self.scatter_pairs(gathered)])
    }

    /// Both halves convert exactly, so the multiply-add is the only rounding.
    fn word_to_single(&mut self, signed: bool, round: Round, word: V) -> Option<V> {
        if self.wide || signed && round == Round::NearestEven {
            let opcode = if signed { host::INT_TO_FLOAT } else { host::UNSIGNED_TO_FLOAT };
            return Some(self.op(directed(opcode, round)?, &[word]));
        }
        let high = self.shift(SHIFT_32, if signed { RIGHT_SIGNED } else { RIGHT }, word, 16);
        let [low, high] =
            [self.with_constant(host::AND, word, 0xffff), high].map(|half| self.op(host::INT_TO_FLOAT, &[half]));
        let scale = self.number(Single, 65536.0);
        let nearest = self.fused(Single, host::FLOAT_FMA, high, scale, low);
        // What the rounding left of the low half is exact too, and shows which way it went.
        let kept = self.fused(Single, host::FLOAT_FNMA, high, scale, nearest);
        let [too_low, too_high] =
            [Relation::LT, Relation::GT].map(|relation| self.float_compare(Single, relation, kept, low));
        self.redirect(round, nearest, too_low, too_high)
    }

    pub fn word_to_doubles(&mut self, signed: bool, word: V) -> [V; 2] {
        let (word, offset) = if signed { (self.with_constant(host::XOR, word, 1 << 31), TWO_31) } else { (word, 0.0) };
        let top = self.constant((TWO_52.to_bits() >> 32) as u32);
        self.doubles_of_words(word, top).map(|part| self.with_number(Double, host::FLOAT_SUB, part, TWO_52 + offset))
    }

    fn pair_to_doubles(&mut self, signed: bool, lo: V, hi: V) -> [V; 2] {
        let (low, high) = (self.word_to_doubles(false, lo), self.word_to_doubles(signed, hi));
        let scale = self.number(Double, 2.0 * TWO_31);
        [0, 1].map(|part| self.fused(Double, host::FLOAT_FMA, high[part], scale, low[part]))
    }

    /// Where a double cannot hold the integer, folds its last eleven bits into the one above them.
    fn sticky_low_word(&mut self, signed: bool, lo: V, hi: V) -> V {
        let size = if signed { self.op(host::ABS[2], &[hi]) } else { hi };
        let (excess, zero) = (self.shift(SHIFT_32, RIGHT, size, 16), self.constant(0));
        let (fits, last) = (self.equal(excess, zero), self.with_constant(host::AND, lo, 0x7ff));
        let carried = self.with_constant(host::ADD[2], last, 0x7ff);
        let marked = self.op(host::OR, &[lo, carried]);
        let folded = self.with_constant(host::AND, marked, !0x7ff);
        self.select(fits, lo, folded)
    }

    pub fn float_to_int(&mut self, from: Float, to: Int, round: Round, flush: bool, words: &[V]) -> Option<Parts> {
        (from != Float::F16x2).then_some(())?;
        // A subnormal number rounds to zero anyway, unless it is up or down.
        let parts = self.unpack(from, words, reading(flush && matches!(round, Round::Up | Round::Down)))?;
        match to {
            Int::U32 | Int::S32 => Some(smallvec![self.float_to_word(from, to, round, &parts)?]),
            Int::U64 | Int::S64 if self.wide => Some(self.float_to_long(to == Int::S64, round, &parts)?.into()),
            _ => None,
        }
    }

    fn float_to_long(&mut self, signed: bool, round: Round, parts: &[V]) -> Option<[V; 2]> {
        let doubles = if let [singles] = *parts { self.doubles_of(singles) } else { [parts[0], parts[1]] };
        let opcode = host::DOUBLE_TO_LONG_TRUNCATED[usize::from(signed)];
        let longs = doubles.map(|part| {
            let whole = if round == Round::TowardZero { part } else { self.round(Double, round, part)? };
            if signed {
                return Some(self.truncate_with(Double, opcode, whole));
            }
            let positive = self.with_number(Double, host::FLOAT_MAX, whole, 0.0);
            Some(self.op(opcode, &[positive]))
        });
        Some(self.words_of_doubles(&[longs[0]?, longs[1]?]))
    }

    fn float_to_word(&mut self, from: Float, to: Int, round: Round, parts: &[V]) -> Option<V> {
        if from == Float::F64 {
            let (least, most) = if to == Int::S32 { (-TWO_31, TWO_31 - 1.0) } else { (0.0, 2.0 * TWO_31 - 1.0) };
            let parts = [parts[0], parts[1]].map(|part| {
                let (is_nan, clamped) = (self.is_nan(Double, part), self.clamp(Double, part, least, most));
                self.op(host::AND_NOT, &[is_nan, clamped])
            });
            return self.doubles_to_word(round, parts);
        }
        let whole = if round == Round::TowardZero { parts[0] } else { self.round(Single, round, parts[0])? };
        Some(if to == Int::S32 { self.truncate(whole) } else { self.truncate_unsigned(whole) })
    }

    /// The low word of each integer, which must be well below 2^51.
    pub fn doubles_to_word(&mut self, round: Round, parts: [V; 2]) -> Option<V> {
        let whole = [self.round(Double, round, parts[0])?, self.round(Double, round, parts[1])?];
        let aligned = whole.map(|part| self.with_number(Double, host::FLOAT_ADD, part, 1.5 * TWO_52));
        Some(self.words_of_doubles(&aligned)[0])
    }

    /// In AVX2, below 2^31 the signed conversion serves. Above, it gives the top bit, and the excess gives the rest.
    fn truncate_unsigned(&mut self, value: V) -> V {
        let positive = self.with_number(Single, host::FLOAT_MAX, value, 0.0);
        if self.wide {
            return self.op(host::FLOAT_TO_UNSIGNED_TRUNCATED, &[positive]);
        }
        let excess = self.with_number(Single, host::FLOAT_SUB, positive, TWO_31);
        let excess = self.with_number(Single, host::FLOAT_MAX, excess, 0.0);
        let parts = [self.op(host::FLOAT_TO_INT_TRUNCATED, &[positive]), self.truncate(excess)];
        self.op(host::OR, &parts)
    }

    fn truncate(&mut self, value: V) -> V {
        self.truncate_with(Single, host::FLOAT_TO_INT_TRUNCATED, value)
    }

    /// To a signed integer of the same size. The host gives the least one for a NaN and for overflow either way.
    fn truncate_with(&mut self, width: Width, opcode: Opcode, value: V) -> V {
        let (converted, limit) =
            (self.op(opcode, &[value]), if width == Single { TWO_31 } else { 2.0 * TWO_31 * TWO_31 });
        let (is_too_large, is_nan) = (self.compare_with(width, Relation::GE, value, limit), self.is_nan(width, value));
        let saturated = self.op(host::XOR, &[converted, is_too_large]);
        self.op(host::AND_NOT, &[is_nan, saturated])
    }
}
