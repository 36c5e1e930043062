//! Cuts a file into the pieces that each become a statement.

use std::ops::Range;

use lanesmith_formats::anatomy::{Anatomy, Code, Field, Padding};
use lanesmith_gcn::{Inst, Target, decode};

pub(super) struct Piece<'a> {
    pub range: Range<u64>,
    pub kind: Kind<'a>,
    /// The code that it is part of.
    pub code: Option<&'a Code>,
}

pub(super) enum Kind<'a> {
    Field(&'a Field),
    /// It may be empty.
    Padding(&'a Padding),
    Instruction(Inst),
    /// Words among the code that are zero or no instruction.
    Words,
    Bytes,
}

impl Piece<'_> {
    pub fn instruction(&self) -> Option<&Inst> {
        if let Kind::Instruction(inst) = &self.kind { Some(inst) } else { None }
    }
}

/// The pieces of each kernel and function.
pub(super) fn runs<'a, 'p>(pieces: &'p [Piece<'a>]) -> impl Iterator<Item = (&'a Code, &'p [Piece<'a>])> {
    let same = |one: &Piece, next: &Piece| one.code.map(std::ptr::from_ref) == next.code.map(std::ptr::from_ref);
    pieces.chunk_by(same).filter_map(|run| Some((run[0].code?, run)))
}

/// The pieces in order. They cover the file, and do not overlap.
pub(super) fn cut<'a>(anatomy: &'a Anatomy) -> Vec<Piece<'a>> {
    let fields = anatomy.fields.iter().map(|(&at, field)| Piece {
        range: at..at + field.size,
        kind: Kind::Field(field),
        code: None,
    });
    let paddings = anatomy.paddings.iter().map(|(&end, it)| Piece {
        range: end - it.size..end,
        kind: Kind::Padding(it),
        code: None,
    });
    let mut known: Vec<_> = paddings.chain(fields).collect();
    known.sort_by_key(|piece| (piece.range.start, piece.range.end));
    let (mut pieces, mut position) = (Vec::new(), 0);
    for piece in known {
        if piece.range.start >= position {
            fill(anatomy, position..piece.range.start, &mut pieces);
            position = piece.range.end;
            pieces.push(piece);
        }
    }
    fill(anatomy, position..anatomy.bytes.len() as u64, &mut pieces);
    pieces
}

/// Adds the code and data between two numbers or paddings.
fn fill<'a>(anatomy: &'a Anatomy, mut range: Range<u64>, pieces: &mut Vec<Piece<'a>>) {
    while !range.is_empty() {
        let end = anatomy.code.range(range.start + 1..).next().map_or(range.end, |(&next, _)| next.min(range.end));
        if let Some((_, Some(code))) = anatomy.code.range(..=range.start).next_back() {
            range.start = instructions(anatomy, code, range.start..end, pieces);
        }
        if range.start < end {
            pieces.push(Piece { range: range.start..end, kind: Kind::Bytes, code: None });
        }
        range.start = end;
    }
}

/// Adds the whole words of `range`, and gives their end.
fn instructions<'a>(
    anatomy: &Anatomy,
    code: &'a Code,
    Range { mut start, end }: Range<u64>,
    pieces: &mut Vec<Piece<'a>>,
) -> u64 {
    let target = Target::new(anatomy.gpu.generation(), code.wave32);
    while end - start >= 4 {
        let bytes = &anatomy.bytes[start as usize..end as usize];
        let zeros = bytes.chunks_exact(4).take_while(|word| *word == [0; 4]).count();
        let (size, kind) = match decode(bytes, target) {
            Ok((inst, size)) if zeros == 0 => (size, Kind::Instruction(inst)),
            _ => (4 * zeros.max(1), Kind::Words),
        };
        pieces.push(Piece { range: start..start + size as u64, kind, code: Some(code) });
        start += size as u64;
    }
    start
}
