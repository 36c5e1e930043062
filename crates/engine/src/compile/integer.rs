//! Host instructions for integer operations. `None` leaves an operation to the lane library.

use lanesmith_ir::{BitOp, Int, IntOp, Relation};

use super::opcodes::{self as host, LEFT, RIGHT, RIGHT_SIGNED, SHIFT_16, SHIFT_32, SHIFT_64};
use super::run::{Form, Run, V};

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
            BitOp::And => self.op(host::AND, args),
            BitOp::Or => self.op(host::OR, args),
            BitOp::Xor => self.op(host::XOR, args),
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
            BitOp::LeadingZeros | BitOp::TrailingZeros | BitOp::Reverse => return None,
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
            (IntOp::Mul, 1, _) => host::MUL_16,
            (IntOp::Mul, 2, _) => host::MUL_32,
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
            _ => None,
        }
    }

    fn mul_high(&mut self, signed: bool, a: V, b: V) -> V {
        let multiply = if signed { host::MUL_EVEN_SIGNED } else { host::MUL_EVEN_UNSIGNED };
        let odd_words =
            [a, b].map(
                |value| if self.as_constant(value).is_some() { value } else { self.shift(SHIFT_64, RIGHT, value, 32) },
            );
        let (even, odd) = (self.op(multiply, &[a, b]), self.op(multiply, &odd_words));
        let odd_lanes = self.table(|lane| (lane % 2).wrapping_neg());
        let halves = [self.shift(SHIFT_64, RIGHT, even, 32), self.op(host::AND, &[odd, odd_lanes])];
        self.op(host::OR, &halves)
    }

    fn funnel(&mut self, lo: V, hi: V, count: V) -> V {
        let halves = match self.as_constant(count).map(|count| count % 32) {
            Some(count) if lo == hi && self.wide => return self.shift(SHIFT_32, host::ROTATE_RIGHT, lo, count),
            Some(count) => [self.shift(SHIFT_32, RIGHT, lo, count), self.shift(SHIFT_32, LEFT, hi, 32 - count)],
            None => {
                let (count, width) = (self.with_constant(host::AND, count, 31), self.constant(32));
                let rest = self.op(host::SUB[2], &[width, count]);
                [self.op(host::SHIFT_RIGHT_BY_LANE, &[lo, count]), self.op(host::SHIFT_LEFT_BY_LANE, &[hi, rest])]
            }
        };
        self.op(host::OR, &halves)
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

    /// Looks each half of each byte up, then adds a word's four bytes.
    fn count_ones(&mut self, value: V) -> V {
        let counts =
            self.table(|lane| u32::from_le_bytes([0, 1, 2, 3].map(|byte| (lane % 4 * 4 + byte).count_ones() as u8)));
        let by_half = [value, self.shift(SHIFT_16, RIGHT, value, 4)].map(|half| {
            let half = self.with_constant(host::AND, half, 0x0f0f_0f0f);
            self.op(host::SHUFFLE_BYTES, &[counts, half])
        });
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
        if self.wide {
            self.instruction(host::COMPARE_SIGNED, Form::Comparison, &[a, b], Some(0))
        } else {
            self.op(host::EQUAL, &[a, b])
        }
    }

    pub fn compare(&mut self, relation: Relation, int: Int, args: &[V]) -> Option<V> {
        let (2, signed) = layout(int)? else { return None };
        let relation = Relation(relation.0 & Relation::ORDERED.0);
        if self.wide {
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
        Some(if is_opposite { self.with_constant(host::XOR, holds, !0) } else { holds })
    }

    /// AVX2's nearest to `a > b`, or to its opposite; and whether it is the opposite of what was asked.
    fn greater(&mut self, signed: bool, a: V, b: V, opposite: bool) -> (V, bool) {
        if signed {
            return (self.op(host::GREATER, &[a, b]), opposite);
        }
        let least = self.op(host::MIN_UNSIGNED[2], &[a, b]);
        (self.equal(least, a), !opposite)
    }
}
