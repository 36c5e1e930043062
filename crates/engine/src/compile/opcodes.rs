//! The vector instructions that the compiler uses. Unless a row says otherwise, AVX2 and AVX-512 share its opcode.

use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    /// 0 for none, 1 for 66, 2 for F3, 3 for F2.
    pub prefix: u8,
    /// 1 for 0F, 2 for 0F 38, 3 for 0F 3A.
    pub map: u8,
    pub byte: u8,
    pub vex_w: bool,
    pub evex_w: bool,
    /// The size of a memory operand in AVX-512.
    pub memory_bytes: u8,
    pub commutes: bool,
    /// The direction, if it has one of its own. Only AVX-512 allows that, and only with all operands in registers.
    pub rounding: Option<u8>,
}

impl Hash for Opcode {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u8(self.byte);
    }
}

const fn op(prefix: u8, map: u8, byte: u8) -> Opcode {
    Opcode { prefix, map, byte, vex_w: false, evex_w: false, memory_bytes: 64, commutes: false, rounding: None }
}

/// An integer operation whose operands may change places.
const fn both_ways(map: u8, byte: u8) -> Opcode {
    Opcode { commutes: true, ..op(1, map, byte) }
}

/// The form for 64-bit elements.
const fn quad(opcode: Opcode) -> Opcode {
    Opcode { evex_w: true, ..opcode }
}

/// The double-precision form of a single-precision operation.
pub const fn double(opcode: Opcode) -> Opcode {
    Opcode { prefix: 1, vex_w: opcode.map == 2, ..quad(opcode) }
}

/// An operation whose operand in memory is half a vector.
const fn from_half(opcode: Opcode) -> Opcode {
    Opcode { memory_bytes: 32, ..opcode }
}

/// Most hosts with AVX-512 have both of these extensions, but not the first.
pub fn has_vbmi() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512vbmi") && is_x86_feature_detected!("avx512vbmi2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

pub const LOAD: Opcode = op(0, 1, 0x10);
pub const STORE: Opcode = op(0, 1, 0x11);
pub const BROADCAST: Opcode = Opcode { memory_bytes: 4, ..op(1, 2, 0x58) };
pub const BROADCAST_BYTE: Opcode = Opcode { memory_bytes: 1, ..op(1, 2, 0x78) };
pub const BROADCAST_HALF: Opcode = Opcode { memory_bytes: 2, ..op(1, 2, 0x79) };
/// These two extend with zeros to words.
pub const WIDEN_BYTES: Opcode = Opcode { memory_bytes: 16, ..op(1, 2, 0x31) };
pub const WIDEN_HALVES: Opcode = from_half(op(1, 2, 0x33));
pub const PERMUTE_WORDS: Opcode = op(1, 2, 0x36);
pub const SHUFFLE_BYTES: Opcode = op(1, 2, 0x00);
/// In that shuffle, it gives zero.
pub const NO_BYTE: u8 = 0x80;
pub const SHUFFLE_WORDS: Opcode = op(0, 1, 0xc6);
pub const UNPACK_LOW: Opcode = op(1, 1, 0x62);
pub const UNPACK_HIGH: Opcode = op(1, 1, 0x6a);

// For AVX2 and for AVX-512.
pub const EXTRACT_HALF_VECTOR: [Opcode; 2] = [EXTRACT_128, from_half(op(1, 3, 0x3b))];
pub const INSERT_HALF_VECTOR: [Opcode; 2] = [INSERT_128, from_half(op(1, 3, 0x3a))];

pub const AND: Opcode = both_ways(1, 0xdb);
pub const OR: Opcode = both_ways(1, 0xeb);
pub const XOR: Opcode = both_ways(1, 0xef);
/// `!a & b`.
pub const AND_NOT: Opcode = op(1, 1, 0xdf);

// For elements of 8, 16 and 32 bits.
pub const ADD: [Opcode; 3] = [both_ways(1, 0xfc), both_ways(1, 0xfd), both_ways(1, 0xfe)];
pub const SUB: [Opcode; 3] = [op(1, 1, 0xf8), op(1, 1, 0xf9), op(1, 1, 0xfa)];
pub const MIN_SIGNED: [Opcode; 3] = [both_ways(2, 0x38), both_ways(1, 0xea), both_ways(2, 0x39)];
pub const MIN_UNSIGNED: [Opcode; 3] = [both_ways(1, 0xda), both_ways(2, 0x3a), both_ways(2, 0x3b)];
pub const MAX_SIGNED: [Opcode; 3] = [both_ways(2, 0x3c), both_ways(1, 0xee), both_ways(2, 0x3d)];
pub const MAX_UNSIGNED: [Opcode; 3] = [both_ways(1, 0xde), both_ways(2, 0x3e), both_ways(2, 0x3f)];
pub const ABS: [Opcode; 3] = [op(1, 2, 0x1c), op(1, 2, 0x1d), op(1, 2, 0x1e)];

// For elements of 8 and 16 bits.
pub const ADD_SAT_SIGNED: [Opcode; 2] = [both_ways(1, 0xec), both_ways(1, 0xed)];
pub const ADD_SAT_UNSIGNED: [Opcode; 2] = [both_ways(1, 0xdc), both_ways(1, 0xdd)];
pub const SUB_SAT_SIGNED: [Opcode; 2] = [op(1, 1, 0xe8), op(1, 1, 0xe9)];
pub const SUB_SAT_UNSIGNED: [Opcode; 2] = [op(1, 1, 0xd8), op(1, 1, 0xd9)];

pub const ADD_64: Opcode = quad(both_ways(1, 0xd4));

pub const MUL_16: Opcode = both_ways(1, 0xd5);
pub const MUL_32: Opcode = both_ways(2, 0x40);
pub const MUL_HIGH_16_SIGNED: Opcode = both_ways(1, 0xe5);
pub const MUL_HIGH_16_UNSIGNED: Opcode = both_ways(1, 0xe4);
/// The 64-bit products of the even words.
pub const MUL_EVEN_SIGNED: Opcode = quad(both_ways(2, 0x28));
pub const MUL_EVEN_UNSIGNED: Opcode = quad(both_ways(1, 0xf4));
/// The sum of the products of each word's two signed halves.
pub const DOT_16: Opcode = both_ways(1, 0xf5);

// Shifts by an immediate, and the numbers that choose their direction.
pub const SHIFT_16: Opcode = op(1, 1, 0x71);
pub const SHIFT_32: Opcode = op(1, 1, 0x72);
pub const SHIFT_64: Opcode = quad(op(1, 1, 0x73));
pub const LEFT: u8 = 6;
pub const RIGHT: u8 = 2;
pub const RIGHT_SIGNED: u8 = 4;
/// AVX-512 only.
pub const ROTATE_RIGHT: u8 = 0;

pub const SHIFT_LEFT_BY_LANE: Opcode = op(1, 2, 0x47);
pub const SHIFT_RIGHT_BY_LANE: Opcode = op(1, 2, 0x45);
pub const SHIFT_RIGHT_SIGNED_BY_LANE: Opcode = op(1, 2, 0x46);

// The order of a float operation's operands picks its NaN, so none of these commutes.
pub const FLOAT_ADD: Opcode = op(0, 1, 0x58);
pub const FLOAT_MUL: Opcode = op(0, 1, 0x59);
pub const FLOAT_SUB: Opcode = op(0, 1, 0x5c);
pub const FLOAT_DIV: Opcode = op(0, 1, 0x5e);
pub const FLOAT_SQRT: Opcode = op(0, 1, 0x51);
/// These two give the second operand unless the first is strictly beyond it.
pub const FLOAT_MIN: Opcode = op(0, 1, 0x5d);
pub const FLOAT_MAX: Opcode = op(0, 1, 0x5f);
/// `a = b * c + a`.
pub const FLOAT_FMA: Opcode = op(1, 2, 0xb8);
/// `a = b * c - a`.
pub const FLOAT_FMS: Opcode = op(1, 2, 0xba);
/// `a = a - b * c`.
pub const FLOAT_FNMA: Opcode = op(1, 2, 0xbc);
pub const FLOAT_ROUND: Opcode = op(1, 3, 0x08);
pub const DOUBLE_ROUND: Opcode = quad(op(1, 3, 0x09));
pub const FLOAT_COMPARE: Opcode = op(0, 1, 0xc2);
pub const INT_TO_FLOAT: Opcode = op(0, 1, 0x5b);
pub const FLOAT_TO_INT_TRUNCATED: Opcode = op(2, 1, 0x5b);
/// These two are AVX-512's. The second gives all ones for a number that is too large.
pub const UNSIGNED_TO_FLOAT: Opcode = op(3, 1, 0x7a);
pub const FLOAT_TO_UNSIGNED_TRUNCATED: Opcode = op(0, 1, 0x78);

// AVX-512's, for 64-bit integers without and with a sign. They overflow as those for words do.
pub const LONG_TO_FLOAT: [Opcode; 2] = [quad(UNSIGNED_TO_FLOAT), quad(INT_TO_FLOAT)];
pub const LONG_TO_DOUBLE: [Opcode; 2] = [quad(op(2, 1, 0x7a)), quad(op(2, 1, 0xe6))];
pub const DOUBLE_TO_LONG_TRUNCATED: [Opcode; 2] = [quad(op(1, 1, 0x78)), quad(op(1, 1, 0x7a))];

// The narrower numbers lie in the low half of a vector.
pub const HALF_TO_FLOAT: Opcode = from_half(op(1, 2, 0x13));
pub const FLOAT_TO_HALF: Opcode = from_half(op(1, 3, 0x1d));
pub const FLOAT_TO_DOUBLE: Opcode = from_half(op(0, 1, 0x5a));
pub const DOUBLE_TO_FLOAT: Opcode = quad(op(1, 1, 0x5a));

// AVX2 only.
pub const EQUAL: Opcode = both_ways(1, 0x76);
pub const GREATER: Opcode = op(1, 1, 0x66);
pub const BLEND: Opcode = op(1, 3, 0x4a);
pub const TOP_BITS: Opcode = op(0, 1, 0x50);
pub const TEST: Opcode = op(1, 2, 0x17);
pub const PERMUTE_128S: Opcode = op(1, 3, 0x46);
pub const MASKED_STORE: Opcode = op(1, 2, 0x8e);

// In AVX2's encoding on every host.
pub const FROM_INTEGER: Opcode = op(1, 1, 0x6e);
pub const TO_INTEGER: Opcode = op(1, 1, 0x7e);
pub const BROADCAST_PAIR: Opcode = op(1, 2, 0x59);
pub const BLEND_WORDS: Opcode = op(1, 3, 0x02);
pub const STORE_LOW_PAIR: Opcode = op(0, 1, 0x13);
pub const STORE_HIGH_PAIR: Opcode = op(0, 1, 0x17);
pub const EXTRACT_128: Opcode = op(1, 3, 0x39);
/// For elements of 8, 16 and 32 bits.
pub const INSERT: [Opcode; 3] = [op(1, 3, 0x20), op(1, 1, 0xc4), op(1, 3, 0x22)];
pub const INSERT_128: Opcode = op(1, 3, 0x38);

// AVX-512 only.
pub const BROADCAST_INTEGER: Opcode = op(1, 2, 0x7c);
pub const LOGIC3: Opcode = op(1, 3, 0x25);
/// Stores the low byte, or the low half, of each word.
pub const TRUNCATE: [Opcode; 2] = [Opcode { memory_bytes: 16, ..op(2, 2, 0x31) }, from_half(op(2, 2, 0x33))];
/// Its mask has a bit for each byte.
pub const STORE_BYTES: Opcode = op(3, 1, 0x7f);
/// These three need [`has_vbmi`]. The second has its indexes in the middle.
pub const PERMUTE_BYTES: Opcode = op(1, 2, 0x8d);
pub const PERMUTE_BYTES_OF_TWO: Opcode = op(1, 2, 0x7d);
/// `(low, high)`, by an immediate.
pub const FUNNEL_RIGHT: Opcode = op(1, 3, 0x73);
/// `(first, number, table)`: for each class of number, the table says what the result is.
pub const FLOAT_FIX_UP: Opcode = op(1, 3, 0x54);
/// The table that gives the first operand for a NaN, and else the number.
pub const UNLESS_NAN: u32 = 0x1111_1100;
pub const LEADING_ZEROS: Opcode = op(1, 2, 0x44);
pub const SHUFFLE_128S: Opcode = op(1, 3, 0x43);
/// The table of [`LOGIC3`] for `(if_false, if_true, condition)`.
pub const SELECT_BY_LAST: u8 = 0xd8;
/// Replaces each index in the first operand with that word of the other two.
pub const PERMUTE_TWO: Opcode = op(1, 2, 0x76);
/// The same, with the indexes in the middle.
pub const PERMUTE_FIRST_AND_LAST: Opcode = op(1, 2, 0x7e);
pub const COMPARE_SIGNED: Opcode = op(1, 3, 0x1f);
pub const COMPARE_UNSIGNED: Opcode = op(1, 3, 0x1e);
/// A predicate of those two.
pub const NOT_LESS: u8 = 5;
pub const TEST_TO_MASK: Opcode = op(1, 2, 0x27);
pub const TEST_BYTES_TO_MASK: Opcode = op(1, 2, 0x26);
pub const TEST_NONE_TO_MASK: Opcode = op(2, 2, 0x27);
pub const MASK_TO_VECTOR: Opcode = op(2, 2, 0x38);
pub const BLEND_BY_MASK: Opcode = op(1, 2, 0x64);
pub const VECTOR_TO_MASK: Opcode = op(2, 2, 0x39);

// On mask registers, in AVX2's encoding.
pub const MASK_AND: Opcode = op(0, 1, 0x41);
pub const MASK_AND_NOT: Opcode = op(0, 1, 0x42);
pub const MASK_NOT: Opcode = op(0, 1, 0x44);
pub const MASK_OR: Opcode = op(0, 1, 0x45);
pub const MASK_XOR: Opcode = op(0, 1, 0x47);
pub const MASK_LOAD: Opcode = op(0, 1, 0x90);
/// All 64 bits.
pub const LONG_MASK_LOAD: Opcode = Opcode { vex_w: true, ..MASK_LOAD };
pub const MASK_TO_INTEGER: Opcode = op(0, 1, 0x93);
pub const MASK_TEST: Opcode = op(0, 1, 0x98);
