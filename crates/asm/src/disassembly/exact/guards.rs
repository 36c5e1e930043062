//! The checks that end an exact listing, and refuse the edits that it could not follow.

use lanesmith_formats::anatomy::Mark;
use lanesmith_formats::escape;

use super::super::writer::Writer;
use super::labels::Labels;
use super::pieces::{Piece, runs};
use super::references::{Distance, Hold, References};

pub(super) struct Guards<'a> {
    /// In the order of their reasons.
    held: Vec<(Hold, Distance)>,
    rigid: &'a str,
}

fn extent(run: &[Piece]) -> Distance {
    let (start, end) = (run[0].range.start, run[run.len() - 1].range.end);
    Distance { from: Mark::start(start), to: Mark::end(end), value: (end - start).cast_signed() }
}

impl<'a> Guards<'a> {
    pub fn new(pieces: &[Piece], references: &'a References) -> Self {
        let mut held = references.held.clone();
        if references.rigid.is_some() {
            held.extend(runs(pieces).map(|(_, run)| (Hold::Length, extent(run))));
        }
        held.sort_by_key(|guard| guard.0);
        Self { held, rigid: references.rigid.as_deref().unwrap_or_default() }
    }

    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.held.iter().flat_map(|(_, distance)| [distance.from, distance.to])
    }

    fn message(&self, hold: Hold) -> String {
        match hold {
            Hold::Inline => "an inline constant after s_getpc_b64 holds this distance; use these labels there".into(),
            Hold::Relocated => "a relocation counts on its distance from s_getpc_b64; add nothing between them".into(),
            Hold::Sign => "a place has moved past the s_getpc_b64 that finds it; correct the high half there".into(),
            Hold::Length => format!("the code cannot change its length: {}", self.rigid),
        }
    }

    /// One check for each reason, so that an edit draws each message once.
    pub fn write(&self, labels: &Labels, out: &mut Writer) {
        let is_broken = |&(hold, Distance { from, to, value }): &(Hold, Distance)| {
            let distance = labels.distance(from, to, value);
            match hold {
                Hold::Sign => format!("({distance}) {} 0", if value < 0 { ">=" } else { "<" }),
                _ => format!("({distance}) != {value}"),
            }
        };
        for group in self.held.chunk_by(|one, next| one.0 == next.0) {
            let condition = group.iter().map(is_broken).collect::<Vec<_>>().join(" \\\n || ");
            let message = escape(self.message(group[0].0).as_bytes());
            out.line(0, format_args!("\n.if {condition}\n    .error \"{message}\"\n.endif"));
        }
    }
}
