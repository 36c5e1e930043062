//! What the top nine bits of an instruction's first word tell: its encoding, and most often its length.

use std::sync::OnceLock;

use crate::Generation::{self, *};
use crate::{Encoding, Operand, Row, Slot, Type, layout, table};

/// No encoding has a longer prefix.
const BITS: u32 = 9;

/// The high half of `s_waitcnt` in every generation. It is the commonest of its encoding, and no branch.
const WAIT: u32 = 0xbf8c;

#[derive(Clone, Copy)]
struct Start {
    encoding: Option<Encoding>,
    /// In bytes, with no literal and no extension.
    length: u8,
    /// A word in which all of these bits are set may be something else than `length` says.
    doubt: u16,
    /// The bits of a first source that may announce another word.
    source: u16,
}

/// One generation's table.
pub(crate) struct Starts([Start; 1 << BITS]);

impl Starts {
    #[inline]
    pub(crate) fn of(generation: Generation) -> &'static Self {
        static TABLES: [OnceLock<Starts>; 7] = [const { OnceLock::new() }; 7];
        TABLES[generation as usize]
            .get_or_init(|| Self(std::array::from_fn(|top| start((top as u32) << (32 - BITS), generation))))
    }

    /// Scratch and global instructions count as flat ones here.
    #[inline]
    pub(crate) fn encoding(&self, word: u32) -> Option<Encoding> {
        self.0[(word >> (32 - BITS)) as usize].encoding
    }

    /// The length of the instruction that starts with `word`, if that is plain to see and it is no branch.
    #[inline]
    pub(crate) fn plain_length(&self, word: u32) -> Option<usize> {
        let Start { length, doubt, source, .. } = self.0[(word >> (32 - BITS)) as usize];
        let first = word as u16 & source;
        let may_extend = [layout::DPP8, layout::DPP8_FI, layout::SDWA, layout::DPP].contains(&first.into());
        let is_plain = !may_extend & (word as u16 & doubt != doubt) | (word >> 16 == WAIT);
        is_plain.then_some(usize::from(length) + 4 * usize::from(first == Operand::LITERAL))
    }
}

fn start(word: u32, generation: Generation) -> Start {
    use Encoding::*;
    let Some(encoding) = encoding_of(word, generation) else {
        return Start { encoding: None, length: 4, doubt: 0, source: 0 };
    };
    let header = layout::header(encoding, generation);
    let is_special = |row: &Row| {
        row.fixed_literal().is_some() || row.ty(Slot::Src1) == Type::Uniform || row.types.contains(&Type::Label)
    };
    let doubt = match encoding {
        Sopp => 0,
        Sopk if table::by_opcode(generation, Sopk, (word >> header.opcode_at) as u16 & 31).is_some_and(is_special) => 0,
        Vop2 if table::by_opcode(generation, Vop2, (word >> header.opcode_at) as u16).is_some_and(is_special) => 0,
        Vop3 | Vop3p | Mimg if generation >= Gcn1_5 => 0,
        // A literal as the second source, and the segment that no flat instruction has.
        Sop2 | Sopc => 0xff00,
        Flat => 0xc000,
        Smem if generation == Gcn1_1 => 0xff,
        _ => u16::MAX,
    };
    let source = match encoding {
        Vop1 | Vop2 | Vopc => 0x1ff,
        Sop1 | Sop2 | Sopc => 0xff,
        _ => 0,
    };
    Start { encoding: Some(encoding), length: 4 * header.words as u8, doubt, source }
}

fn encoding_of(word: u32, generation: Generation) -> Option<Encoding> {
    use Encoding::*;
    // A longer prefix comes before any that it begins with.
    const ORDER: [Encoding; 18] =
        [Vopc, Vop1, Vop2, Sopp, Sopc, Sop1, Sopk, Sop2, Vop3p, Vop3, Smem, Ds, Flat, Mubuf, Mtbuf, Mimg, Exp, Vintrp];
    ORDER.into_iter().find(|&encoding| {
        let header = layout::header(encoding, generation);
        let exists = (encoding != Vop3p || generation >= Gcn1_4) && (encoding != Flat || generation > Gcn1_0);
        exists && (word ^ header.prefix) >> (32 - header.prefix_bits) == 0
    })
}

#[cfg(test)]
mod tests {
    use super::Starts;
    use crate::decode::decode_any;
    use crate::{Generation, Target};

    #[test]
    fn a_plain_length_is_the_decoded_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        for generation in Generation::ALL {
            for _ in 0..30_000 {
                // Runs of ones are what announces literals.
                let word = |rng: &mut fastrand::Rng| rng.u32(..) | [0, 0xff, 0x1ff, 0xff00, 0x1fe00][rng.usize(..5)];
                let mut words: [u32; 5] = std::array::from_fn(|_| word(&mut rng));
                if rng.u8(..50) == 0 {
                    words[0] = words[0] & 0xffff | super::WAIT << 16;
                }
                let Some(length) = Starts::of(generation).plain_length(words[0]) else { continue };
                let decoded = decode_any(words.map(u32::to_le_bytes).as_flattened(), Target::new(generation, false));
                let seen = decoded.map(|decoded| (decoded.len, decoded.inst.branch_distance()));
                assert_eq!(seen, Ok((length, None)), "{words:08x?} on {generation}");
            }
        }
    }
}
