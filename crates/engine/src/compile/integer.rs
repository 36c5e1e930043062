//! Host instructions for integer operations. `None` leaves an operation to the lane library.

use lanesmith_ir::{BitOp, Int, IntOp, Relation, Round};

use super::micro::{Form, Micro, V};
use super::opcodes::{self as host, LEFT, RIGHT, RIGHT_SIGNED, SHIFT_16, SHIFT_32, SHIFT_64};
use super::packing::Width;
use super::run::Run;

/// An index into the tables of opcodes by element size, and whether the type has a sign.
fn layout(int: Int) -> Option<(usize, bool)> {
    let size = match int {
        Int::U8x4 | Int::S8x4 => 0,
        Int::U16x2 | Int::S16x2 => 1,
        Int::U32 | Int::S32 => 2,
        Int::U64 | Int::S64 => return None,
    };
    Some((size, matches!(int, Int::S8x4 | Int::S16x2 | Int::S32)))
}

impl Run {
    pub fn bit_op(&mut self, op: BitOp, args: &[V], first_is_boolean: bool) -> Option<V> {
        Some(match op {
            BitOp::And => self.and(args[0], args[1]),
            BitOp::Or => self.as_funnel(args[0], args[1]).unwrap_or_else(|| self.or(args[0], args[1])),
            BitOp::Xor => self.xor(args[0], args[1]),
            BitOp::Select => {
                // AVX2's blend reads only the top bit anyway.
                let condition = if first_is_boolean || !self.wide {
                    args[0]
                } else {
                    self.shift(SHIFT_32, RIGHT_SIGNED, args[0], 31)
                };
                self.select(condition, args[1], args[2])
            }
            BitOp::FunnelRight => self.funnel(args[0], args[1], args[2]),
            BitOp::Permute => self.permute([args[0], args[1]], self.as_constant(args[2])?),
            BitOp::CountOnes => self.count_ones(args[0]),
            BitOp::LeadingZeros if self.wide => self.op(host::LEADING_ZEROS, args),
            BitOp::LeadingZeros => self.leading_zeros(args[0]),
            BitOp::TrailingZeros => self.trailing_zeros(args[0]),
            BitOp::Reverse => self.reverse(args[0]),
        })
    }

    pub fn int_op(&mut self, op: IntOp, int: Int, args: &[V]) -> Option<V> {
        let (size, signed) = layout(int)?;
        let opcode = match (op, size, signed) {
            (IntOp::Add, ..) => host::ADD[size],
            (IntOp::Sub, ..) => host::SUB[size],
            (IntOp::Min, _, true) => host::MIN_SIGNED[size],
            (IntOp::Min, _, false) => host::MIN_UNSIGNED[size],
            (IntOp::Max, _, true) => host::MAX_SIGNED[size],
            (IntOp::Max, _, false) => host::MAX_UNSIGNED[size],
            (IntOp::Abs, _, true) => host::ABS[size],
            (IntOp::AddSat, ..2, true) => host::ADD_SAT_SIGNED[size],
            (IntOp::AddSat, ..2, false) => host::ADD_SAT_UNSIGNED[size],
            (IntOp::SubSat, ..2, true) => host::SUB_SAT_SIGNED[size],
            (IntOp::SubSat, ..2, false) => host::SUB_SAT_UNSIGNED[size],
            (IntOp::AddSat | IntOp::SubSat, 2, _) => return Some(self.saturating(op, signed, args[0], args[1])),
            (IntOp::Div | IntOp::Rem, 2, _) => return self.divide(op, signed, args[0], args[1]),
            (IntOp::Mul, 1, _) => host::MUL_16,
            (IntOp::Mul, 2, _) => return Some(self.mul(args[0], args[1])),
            (IntOp::MulHigh, 1, true) => host::MUL_HIGH_16_SIGNED,
            (IntOp::MulHigh, 1, false) => host::MUL_HIGH_16_UNSIGNED,
            (IntOp::MulHigh, 2, _) => return Some(self.mul_high(signed, args[0], args[1])),
            (IntOp::Shl | IntOp::Shr, 1.., _) => return self.shift_op(op, size, signed, args[0], args[1]),
            _ => return None,
        };
        Some(self.op(opcode, args))
    }

    fn shift_op(&mut self, op: IntOp, size: usize, signed: bool, value: V, count: V) -> Option<V> {
        let (direction, by_lane) = match (op, signed) {
            (IntOp::Shl, _) => (LEFT, host::SHIFT_LEFT_BY_LANE),
            (_, false) => (RIGHT, host::SHIFT_RIGHT_BY_LANE),
            (_, true) => (RIGHT_SIGNED, host::SHIFT_RIGHT_SIGNED_BY_LANE),
        };
        match (size, self.as_constant(count)) {
            (2, Some(count)) => Some(self.shift(SHIFT_32, direction, value, count)),
            (2, None) => Some(self.op(by_lane, &[value, count])),
            (_, Some(counts)) if counts >> 16 == counts & 0xffff => {
                Some(self.shift(SHIFT_16, direction, value, counts >> 16))
            }
            _ => {
                let counts = [self.with_constant(host::AND, count, 0xffff), self.shift(SHIFT_32, RIGHT, count, 16)];
                let halves = self.raised_halves(value);
                let [low, high] = [0, 1].map(|half| self.op(by_lane, &[halves[half], counts[half]]));
                Some(self.join_raised(low, high))
            }
        }
    }

    /// Each half of a word, at the top of a word of its own.
    fn raised_halves(&mut self, value: V) -> [V; 2] {
        [self.shift(SHIFT_32, LEFT, value, 16), self.with_constant(host::AND, value, 0xffff_0000)]
    }

    fn join_raised(&mut self, low: V, high: V) -> V {
        let halves = [self.shift(SHIFT_32, RIGHT, low, 16), self.with_constant(host::AND, high, 0xffff_0000)];
        self.op(host::OR, &halves)
    }

    fn saturating(&mut self, op: IntOp, signed: bool, a: V, b: V) -> V {
        let adds = op == IntOp::AddSat;
        let opcode = if adds { host::ADD[2] } else { host::SUB[2] };
        if !signed {
            let room = if adds { self.flip(a, !0) } else { a };
            let step = self.op(host::MIN_UNSIGNED[2], &[b, room]);
            return self.op(opcode, &[a, step]);
        }
        let wrapped = self.op(opcode, &[a, b]);
        let changes = [self.xor(a, wrapped), if adds { self.xor(b, wrapped) } else { self.xor(a, b) }];
        let overflow = self.op(host::AND, &changes);
        let [overflowed, negative] = [overflow, a].map(|word| self.shift(SHIFT_32, RIGHT_SIGNED, word, 31));
        let limit = self.flip(negative, u32::MAX >> 1);
        self.select(overflowed, limit, wrapped)
    }

    /// A quotient of words is never so near an integer that a double rounds to it.
    fn divide(&mut self, op: IntOp, signed: bool, a: V, b: V) -> Option<V> {
        let [x, y] = [a, b].map(|word| self.word_to_doubles(signed, word));
        let parts = [0, 1].map(|part| self.sized(Width::Double, host::FLOAT_DIV, &[x[part], y[part]]));
        let (quotient, zero) = (self.doubles_to_word(Round::TowardZero, parts)?, self.constant(0));
        if op == IntOp::Rem {
            let taken = self.op(host::MUL_32, &[quotient, b]);
            return Some(self.op(host::SUB[2], &[a, taken]));
        }
        let by_zero = self.equal(b, zero);
        Some(self.op(host::OR, &[quotient, by_zero]))
    }

    /// A shift and an addition take less time than a product of words.
    fn mul(&mut self, a: V, b: V) -> V {
        let (opcode, power) = match self.as_constant(b) {
            Some(factor) if factor.wrapping_sub(1).is_power_of_two() => (host::ADD[2], factor - 1),
            Some(factor) if factor.wrapping_add(1).is_power_of_two() => (host::SUB[2], factor + 1),
            _ => return self.op(host::MUL_32, &[a, b]),
        };
        let shifted = self.shift(SHIFT_32, LEFT, a, power.ilog2());
        self.op(opcode, &[shifted, a])
    }

    fn mul_high(&mut self, signed: bool, a: V, b: V) -> V {
        let multiply = if signed { host::MUL_EVEN_SIGNED } else { host::MUL_EVEN_UNSIGNED };
        let odd_words = [a, b].map(|value| match self.code[value as usize] {
            Micro::Const(_) | Micro::Splat(_) => value,
            _ => self.shift(SHIFT_64, RIGHT, value, 32),
        });
        let (even, odd) = (self.op(multiply, &[a, b]), self.op(multiply, &odd_words));
        if self.wide {
            let high_words = self.table(|lane| lane % 16 / 2 * 2 + 1 + lane % 2 * 16);
            return self.instruction(host::PERMUTE_FIRST_AND_LAST, Form::Replacing, &[even, high_words, odd], None);
        }
        let lowered = self.shift(SHIFT_64, RIGHT, even, 32);
        self.instruction(host::BLEND_WORDS, Form::Plain, &[lowered, odd], Some(0xaa))
    }

    fn funnel(&mut self, lo: V, hi: V, count: V) -> V {
        let halves = match self.as_constant(count).map(|count| count % 32) {
            Some(count) if lo == hi && self.wide => return self.shift(SHIFT_32, host::ROTATE_RIGHT, lo, count),
            Some(count) if self.wide && host::has_vbmi() => {
                return self.instruction(host::FUNNEL_RIGHT, Form::Plain, &[lo, hi], Some(count as u8));
            }
            Some(count) => [self.shift(SHIFT_32, RIGHT, lo, count), self.shift(SHIFT_32, LEFT, hi, 32 - count)],
            None => {
                let (count, width) = (self.with_constant(host::AND, count, 31), self.constant(32));
                let rest = self.op(host::SUB[2], &[width, count]);
                [self.op(host::SHIFT_RIGHT_BY_LANE, &[lo, count]), self.op(host::SHIFT_LEFT_BY_LANE, &[hi, rest])]
            }
        };
        self.op(host::OR, &halves)
    }

    /// The halves of a funnel shift, joined by one instruction. A 64-bit shift comes so.
    fn as_funnel(&mut self, a: V, b: V) -> Option<V> {
        let shifted = |value: V, way: u8| match self.code[value as usize] {
            Micro::Op { opcode: SHIFT_32, form, args, immediate } if form == Form::Shift(way) => {
                Some((args[0], immediate?))
            }
            _ => None,
        };
        let halves = |right: V, left: V| shifted(right, RIGHT).zip(shifted(left, LEFT));
        let ((lo, count), (hi, rest)) = halves(a, b).or_else(|| halves(b, a))?;
        (self.wide && host::has_vbmi() && count + rest == 32 && count % 32 != 0).then(|| {
            let count = self.constant(count.into());
            self.funnel(lo, hi, count)
        })
    }

    /// One byte shuffle for each vector that supplies bytes: an operand, or the signs of its even or odd bytes.
    fn permute(&mut self, words: [V; 2], selectors: u32) -> V {
        let mut picks: Vec<(V, [u8; 4])> = Vec::new();
        for (place, selector) in selectors.to_le_bytes().into_iter().enumerate().filter(|&(_, selector)| selector < 16)
        {
            let mut source = words[usize::from(selector >> 2 & 1)];
            if selector >= 8 {
                source = if selector % 2 == 0 { self.shift(SHIFT_16, LEFT, source, 8) } else { source };
                source = self.shift(SHIFT_16, RIGHT_SIGNED, source, 15);
            }
            let pick = picks.iter().position(|&(known, _)| known == source).unwrap_or_else(|| {
                picks.push((source, [0x80; 4]));
                picks.len() - 1
            });
            picks[pick].1[place] = selector % 4;
        }
        let mut parts = Vec::new();
        for (source, bytes) in picks {
            let indexes = self.table(|lane| u32::from_le_bytes(bytes) + 0x0404_0404 * (lane % 4));
            parts.push(self.op(host::SHUFFLE_BYTES, &[source, indexes]));
        }
        parts.into_iter().reduce(|a, b| self.op(host::OR, &[a, b])).unwrap_or_else(|| self.constant(0))
    }

    /// Looks up the low half of each byte, and the high half.
    fn by_nibble(&mut self, value: V, entry: impl Fn(u8) -> [u8; 2]) -> [V; 2] {
        let halves = [value, self.shift(SHIFT_16, RIGHT, value, 4)];
        [0, 1].map(|half| {
            let entries =
                self.table(|lane| u32::from_le_bytes([0, 1, 2, 3].map(|at| entry(lane as u8 % 4 * 4 + at)[half])));
            let nibbles = self.with_constant(host::AND, halves[half], 0x0f0f_0f0f);
            self.op(host::SHUFFLE_BYTES, &[entries, nibbles])
        })
    }

    fn reverse(&mut self, value: V) -> V {
        let swapped = self.permute([value; 2], 0x0001_0203);
        let halves = self.by_nibble(swapped, |nibble| [nibble.reverse_bits(), nibble.reverse_bits() >> 4]);
        self.op(host::OR, &halves)
    }

    /// The sign and the exponent of the word as a single.
    fn exponent_of(&mut self, word: V) -> V {
        let single = self.op(host::INT_TO_FLOAT, &[word]);
        self.shift(SHIFT_32, RIGHT, single, 23)
    }

    fn leading_zeros(&mut self, value: V) -> V {
        // A zero after the first one keeps the conversion from rounding up to the next exponent.
        let following = self.shift(SHIFT_32, RIGHT, value, 8);
        let thinned = self.op(host::AND_NOT, &[following, value]);
        let operands = [self.constant(127 + 31), self.exponent_of(thinned)];
        let count = self.op(host::SUB_SAT_UNSIGNED[1], &operands);
        self.with_constant(host::MIN_UNSIGNED[2], count, 32)
    }

    fn trailing_zeros(&mut self, value: V) -> V {
        let less_one = self.with_constant(host::ADD[2], value, !0);
        let lowest = self.op(host::AND_NOT, &[less_one, value]);
        let signed = self.exponent_of(lowest);
        let exponent = self.with_constant(host::AND, signed, 0xff);
        let count = self.with_constant(host::SUB[2], exponent, 127);
        self.with_constant(host::MIN_UNSIGNED[2], count, 32)
    }

    fn count_ones(&mut self, value: V) -> V {
        let by_half = self.by_nibble(value, |nibble| [nibble.count_ones() as u8; 2]);
        let by_byte = self.op(host::ADD[0], &by_half);
        let sums = self.with_constant(host::MUL_32, by_byte, 0x0101_0101);
        self.shift(SHIFT_32, RIGHT, sums, 24)
    }

    pub fn dot4(&mut self, signed: [bool; 2], args: &[V]) -> V {
        let sums = [8, 0].map(|raise| {
            let halves = [0, 1].map(|which| {
                let raised = if raise == 0 { args[which] } else { self.shift(SHIFT_16, LEFT, args[which], raise) };
                self.shift(SHIFT_16, if signed[which] { RIGHT_SIGNED } else { RIGHT }, raised, 8)
            });
            self.op(host::DOT_16, &halves)
        });
        self.op(host::ADD[2], &sums)
    }

    pub fn equal(&mut self, a: V, b: V) -> V {
        match self.code[a as usize] {
            _ if !self.wide => self.op(host::EQUAL, &[a, b]),
            Micro::Op { opcode: host::AND, args, .. } if self.as_constant(b) == Some(0) => {
                self.instruction(host::TEST_NONE_TO_MASK, Form::Comparison, &args, None)
            }
            _ => self.instruction(host::COMPARE_SIGNED, Form::Comparison, &[a, b], Some(0)),
        }
    }

    pub fn compare(&mut self, relation: Relation, int: Int, args: &[V]) -> Option<V> {
        let (size @ 1.., signed) = layout(int)? else { return None };
        if size == 1 {
            let ([a, b], word) =
                ([args[0], args[1]].map(|arg| self.raised_halves(arg)), if signed { Int::S32 } else { Int::U32 });
            let (low, high) =
                (self.compare(relation, word, &[a[0], b[0]])?, self.compare(relation, word, &[a[1], b[1]])?);
            return Some(self.join_raised(low, high));
        }
        let relation = Relation(relation.0 & Relation::ORDERED.0);
        if self.wide {
            // This is the carry of a sum, which is most likely at hand.
            if let Some(addend) = self.inverse(args[0]).filter(|_| relation == Relation::LT && !signed) {
                let sum = self.op(host::ADD[2], &[addend, args[1]]);
                return self.compare(relation, int, &[sum, addend]);
            }
            // For no outcome, LT, EQ, LE, GT, NE, GE and all.
            let predicate = [3, 1, 0, 2, 6, 4, 5, 7][usize::from(relation.0)];
            let opcode = if signed { host::COMPARE_SIGNED } else { host::COMPARE_UNSIGNED };
            return Some(self.instruction(opcode, Form::Comparison, args, Some(predicate)));
        }
        let [a, b] = [args[0], args[1]];
        let (holds, is_opposite) = match relation {
            Relation::EQ | Relation::NE => (self.equal(a, b), relation == Relation::NE),
            Relation::GT | Relation::LE => self.greater(signed, a, b, relation == Relation::LE),
            Relation::LT | Relation::GE => self.greater(signed, b, a, relation == Relation::GE),
            _ => return None,
        };
        Some(if is_opposite { self.flip(holds, !0) } else { holds })
    }

    /// AVX2's nearest to `a > b`, or to its opposite; and whether it is the opposite of what was asked.
    fn greater(&mut self, signed: bool, a: V, b: V, opposite: bool) -> (V, bool) {
        if signed {
            return (self.op(host::GREATER, &[a, b]), opposite);
        }
        if !opposite && [a, b].iter().any(|&arg| self.as_constant(arg).is_some() || self.inverse(arg).is_some()) {
            // One of the two signs is flipped for nothing.
            let [a, b] = [a, b].map(|arg| self.flip(arg, 1 << 31));
            return (self.op(host::GREATER, &[a, b]), false);
        }
        let least = self.op(host::MIN_UNSIGNED[2], &[a, b]);
        (self.equal(least, a), !opposite)
    }
}
