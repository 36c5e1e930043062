//! Flat, global and scratch instructions.

use lanesmith_gcn::{Encoding, Slot};
use lanesmith_ir::{Address, Note, Space};

use super::{LGKM_COUNT, Site, Sites};
use crate::semantics::{Lifted, Lifter};

impl Lifter<'_> {
    /// `flat_scratch` is taken to point where the launch said it should.
    pub(in crate::semantics) fn flat(&self) -> Lifted {
        let b = self.b;
        let (vector, scalar) = (self.read(Slot::ADDRESS), self.read(Slot::BASE));
        let has_base = !self.inst[Slot::BASE].is_none();
        let (space, base) = match self.inst.row.encoding {
            Encoding::Scratch => (Space::Private, if has_base { scalar.lo } else { vector.lo }.into()),
            Encoding::Global if has_base => (Space::Global, b.add_wide(scalar, vector.lo)),
            Encoding::Global => (Space::Global, vector),
            _ => (Space::Generic, vector),
        };
        self.count_vector_memory();
        if space == Space::Generic {
            b.note(Note::IssueIfShared { counter: LGKM_COUNT });
        }
        self.transfer(self.name.tail, &Sites::Whole(Site::new(space, Address::new(base, self.inst.imm))))
    }
}
