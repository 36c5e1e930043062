//! Between a guest's floats, which lie in rows of words, and vectors of the host's singles or doubles.
//!
//! A chunk of doubles, or of pairs of halves, is two host vectors: its *parts*. A run remembers the parts that words
//! were made from, so a chain of operations stays in the host's form.

use lanesmith_ir::{Float, NanRule, Policy, Relation, Round};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::micro::{Form, Micro, V};
use super::opcodes::{self as host, LEFT, Opcode, RIGHT, SHIFT_32, double};
use super::run::Run;

/// One vector or two.
pub type Parts = SmallVec<[V; 2]>;

/// The host's type for a format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Single,
    Double,
}

impl Width {
    pub fn of(format: Float) -> Self {
        if format == Float::F64 { Self::Double } else { Self::Single }
    }

    /// The form of a single-precision instruction for this type.
    pub fn sized(self, opcode: Opcode) -> Opcode {
        match (self, opcode) {
            (Self::Single, _) => opcode,
            (Self::Double, host::FLOAT_ROUND) => host::DOUBLE_ROUND,
            (Self::Double, _) => double(opcode),
        }
    }
}

/// What a run knows about its floats.
#[derive(Default)]
pub struct FloatNotes {
    /// By a value's first and last words.
    packed: FxHashMap<(Float, [V; 2]), Packed>,
    /// Parts with no subnormal number.
    flushed: FxHashSet<(Float, V)>,
}

/// The parts of a value. Those of halves are not widened.
struct Packed {
    exact: Parts,
    /// The same, but that a NaN may be another.
    loose: Parts,
}

impl FloatNotes {
    pub fn clear(&mut self) {
        self.packed.clear();
        self.flushed.clear();
    }
}

fn is_half(format: Float) -> bool {
    matches!(format, Float::F16 | Float::F16x2)
}

/// The host's number for a direction.
pub fn direction(round: Round) -> Option<u8> {
    let known = [Round::NearestEven, Round::Down, Round::Up, Round::TowardZero];
    known.iter().position(|&known| known == round).map(|number| number as u8)
}

impl Run {
    /// An operand as the host computes with it. Under the canonical rule, a NaN may come as another.
    pub fn unpack(&mut self, format: Float, words: &[V], policy: Policy) -> Option<Parts> {
        let mut parts = match self.floats.packed.get(&(format, [words[0], words[words.len() - 1]])) {
            Some(packed) if policy.nan == NanRule::Canonical => packed.loose.clone(),
            Some(packed) => packed.exact.clone(),
            None => self.split(format, words)?,
        };
        for part in &mut parts {
            *part = if policy.flush_inputs { self.flush(format, *part) } else { *part };
            *part = if is_half(format) { self.op(host::HALF_TO_FLOAT, &[*part]) } else { *part };
        }
        Some(parts)
    }

    /// The words of a result, under the policy. A format narrower than the parts' is rounded to here.
    pub fn pack(&mut self, format: Float, parts: &[V], policy: Policy) -> Option<Parts> {
        let (mut exact, mut loose) = (Parts::new(), Parts::new());
        for &part in parts {
            let narrow = self.narrow(format, part, policy)?;
            loose.push(narrow);
            exact.push(match policy.nan {
                NanRule::Propagate => narrow,
                NanRule::Canonical if is_half(format) => {
                    let canonical = self.canonical(Width::Single, part);
                    self.narrow(format, canonical, policy)?
                }
                NanRule::Canonical => self.canonical(Width::of(format), narrow),
            });
        }
        let words = match format {
            Float::F64 => self.words_of_doubles(&exact).into(),
            Float::F16x2 => smallvec![self.join_vectors(exact[0], exact[1])],
            Float::F16 => smallvec![self.op(host::WIDEN_HALVES, &exact)],
            Float::Bf16 | Float::Bf16x2 => return Some(smallvec![self.shift(SHIFT_32, RIGHT, exact[0], 16)]),
            Float::F32 => exact.clone(),
        };
        if policy.flush_result {
            self.floats.flushed.extend(exact.iter().map(|&part| (format, part)));
        }
        self.floats.packed.insert((format, [words[0], words[words.len() - 1]]), Packed { exact, loose });
        Some(words)
    }

    /// The word for the parts of a comparison's result.
    pub fn pack_truth(&mut self, format: Float, parts: &[V]) -> V {
        match *parts {
            [_, _] if format == Float::F64 => self.words_of_doubles(parts)[0],
            [low, high] => {
                // All ones is a NaN, and stays all ones.
                let [low, high] = [low, high].map(|part| self.halves_of(part, 0));
                self.join_vectors(low, high)
            }
            _ => parts[0],
        }
    }

    fn split(&mut self, format: Float, words: &[V]) -> Option<Parts> {
        Some(match format {
            Float::F64 => self.doubles_of_words(words[0], words[1]).into(),
            Float::F32 => words.into(),
            Float::F16x2 => smallvec![words[0], self.upper_vector(words[0])],
            Float::F16 => {
                let picks = self.table(|lane| 0x0504_0100 + 0x0808_0808 * (lane % 2));
                let by_fours = self.op(host::SHUFFLE_BYTES, &[words[0], picks]);
                smallvec![self.gather_pairs(by_fours)]
            }
            Float::Bf16 => smallvec![self.shift(SHIFT_32, LEFT, words[0], 16)],
            Float::Bf16x2 => return None,
        })
    }

    /// Rounds and flushes a part. A `Bf16` stays in the top of its word.
    fn narrow(&mut self, format: Float, part: V, policy: Policy) -> Option<V> {
        let rounded = match format {
            Float::F16 | Float::F16x2 => self.halves_of(part, direction(policy.round)?),
            Float::Bf16 if policy.round == Round::NearestEven => {
                let kept = self.shift(SHIFT_32, RIGHT, part, 16);
                let addends = [self.with_constant(host::AND, kept, 1), self.with_constant(host::ADD[2], part, 0x7fff)];
                let (sum, is_nan) = (self.op(host::ADD[2], &addends), self.is_nan(Width::Single, part));
                let number = self.select(is_nan, part, sum);
                self.with_constant(host::AND, number, 0xffff_0000)
            }
            Float::Bf16 | Float::Bf16x2 => return None,
            Float::F32 | Float::F64 => part,
        };
        Some(if policy.flush_result { self.flush(format, rounded) } else { rounded })
    }

    fn halves_of(&mut self, singles: V, direction: u8) -> V {
        self.instruction(host::FLOAT_TO_HALF, Form::Narrowing, &[singles], Some(direction))
    }

    fn canonical(&mut self, width: Width, part: V) -> V {
        let canonical = self.magnitude_bits(width);
        if self.wide {
            let operands = [canonical, part, self.constant(host::UNLESS_NAN)];
            return self.instruction(width.sized(host::FLOAT_FIX_UP), Form::Replacing, &operands, Some(0));
        }
        let is_nan = self.is_nan(width, part);
        self.select(is_nan, canonical, part)
    }

    /// Notes that a part of singles has no subnormal number.
    pub fn never_subnormal(&mut self, part: V) -> V {
        self.floats.flushed.insert((Float::F32, part));
        part
    }

    fn flush(&mut self, format: Float, part: V) -> V {
        let is_normal = |word: u32| format == Float::F32 && (word & 0x7f80_0000 != 0 || word << 1 == 0);
        if self.as_constant(part).is_some_and(is_normal) || self.floats.flushed.contains(&(format, part)) {
            return part;
        }
        let dropped = match format {
            Float::F16 | Float::F16x2 => {
                let operands = [self.constant(0x03ff_03ff), self.with_constant(host::AND, part, 0x7c00_7c00)];
                self.op(host::SUB_SAT_UNSIGNED[1], &operands)
            }
            Float::F64 => {
                let (size, least) =
                    (self.magnitude(Width::Double, part), self.number(Width::Double, f64::MIN_POSITIVE));
                let is_tiny = self.float_compare(Width::Double, Relation::LT, size, least);
                self.op(host::AND, &[is_tiny, size])
            }
            _ => {
                let (exponent, zero) = (self.with_constant(host::AND, part, 0x7f80_0000), self.constant(0));
                let is_tiny = self.equal(exponent, zero);
                self.with_constant(host::AND, is_tiny, 0x7fff_ffff)
            }
        };
        let flushed = self.op(host::AND_NOT, &[dropped, part]);
        self.floats.flushed.insert((format, flushed));
        flushed
    }

    /// Of every four lanes, the first part has the first two.
    pub fn doubles_of_words(&mut self, lo: V, hi: V) -> [V; 2] {
        if let (Some(lo), Some(hi)) = (self.as_constant(lo), self.as_constant(hi)) {
            return [self.constant_64(u64::from(hi) << 32 | u64::from(lo)); 2];
        }
        // A sign that is changed or cleared between two operations need not part the words.
        if let Micro::Op { opcode: opcode @ (host::XOR | host::AND), ref args, .. } = self.code[hi as usize]
            && let Some(bits) = self.as_constant(args[1])
            && let Some(Packed { exact, .. }) = self.floats.packed.get(&(Float::F64, [lo, args[0]]))
        {
            let (parts, keeps_low) = ([exact[0], exact[1]], if opcode == host::AND { u32::MAX } else { 0 });
            let bits = self.constant_64(u64::from(bits) << 32 | u64::from(keeps_low));
            return parts.map(|part| self.op(opcode, &[part, bits]));
        }
        let second = if self.is_uniform(lo) && self.is_uniform(hi) { host::UNPACK_LOW } else { host::UNPACK_HIGH };
        [host::UNPACK_LOW, second].map(|unpack| self.op(unpack, &[lo, hi]))
    }

    pub fn words_of_doubles(&mut self, parts: &[V]) -> [V; 2] {
        let words = [0x88, 0xdd].map(|picks| self.instruction(host::SHUFFLE_WORDS, Form::Plain, parts, Some(picks)));
        self.floats.packed.insert((Float::F64, words), Packed { exact: parts.into(), loose: parts.into() });
        words
    }

    /// Converts singles to doubles. The first part has the first half of the lanes.
    pub fn widen(&mut self, singles: V) -> [V; 2] {
        [singles, self.upper_vector(singles)].map(|part| self.op(host::FLOAT_TO_DOUBLE, &[part]))
    }

    /// The inverse of [`widen`](Self::widen), to nearest.
    pub fn shorten(&mut self, doubles: [V; 2]) -> V {
        let [low, high] = doubles.map(|part| self.op(host::DOUBLE_TO_FLOAT, &[part]));
        self.join_vectors(low, high)
    }

    /// Brings the first two of every four lanes into the lower half of the vector, and the others into the upper.
    pub fn gather_pairs(&mut self, words: V) -> V {
        let half = self.chunk_lanes() / 2;
        self.permute_lanes(words, |lane| lane % half / 2 * 4 + lane / half * 2 + lane % 2)
    }

    /// The inverse of [`gather_pairs`](Self::gather_pairs).
    pub fn scatter_pairs(&mut self, words: V) -> V {
        let half = self.chunk_lanes() / 2;
        self.permute_lanes(words, |lane| lane % 4 / 2 * half + lane / 4 * 2 + lane % 2)
    }

    fn permute_lanes(&mut self, words: V, source: impl Fn(u32) -> u32) -> V {
        let lanes = self.chunk_lanes();
        let sources = self.table(|lane| source(lane % lanes));
        self.op(host::PERMUTE_WORDS, &[sources, words])
    }

    fn chunk_lanes(&self) -> u32 {
        if self.wide { 16 } else { 8 }
    }

    fn is_uniform(&self, value: V) -> bool {
        matches!(self.code[value as usize], Micro::Const(_) | Micro::Splat(_))
    }

    /// A vector whose lower half is this one's upper half.
    fn upper_vector(&mut self, value: V) -> V {
        if self.is_uniform(value) {
            return value;
        }
        self.instruction(host::EXTRACT_HALF_VECTOR[usize::from(self.wide)], Form::Narrowing, &[value], Some(1))
    }

    /// The lower halves of two vectors.
    pub fn join_vectors(&mut self, low: V, high: V) -> V {
        self.instruction(host::INSERT_HALF_VECTOR[usize::from(self.wide)], Form::Plain, &[low, high], Some(1))
    }

    pub fn constant_64(&mut self, bits: u64) -> V {
        self.table(|lane| (bits >> (lane % 2 * 32)) as u32)
    }

    pub fn number(&mut self, width: Width, number: f64) -> V {
        match width {
            Width::Single => self.constant((number as f32).to_bits()),
            Width::Double => self.constant_64(number.to_bits()),
        }
    }

    /// Every bit but the sign.
    fn magnitude_bits(&mut self, width: Width) -> V {
        if width == Width::Double { self.constant_64(u64::MAX >> 1) } else { self.constant(u32::MAX >> 1) }
    }

    pub fn magnitude(&mut self, width: Width, part: V) -> V {
        let bits = self.magnitude_bits(width);
        self.op(host::AND, &[part, bits])
    }
}
