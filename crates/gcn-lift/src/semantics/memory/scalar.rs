//! Scalar memory instructions.

use lanesmith_gcn::{Operand, Slot};
use lanesmith_ir::{Address, Builtin, Int, Note, Order, Scope, Space, Value, Wide};

use super::{LGKM_COUNT, Site, Sites};
use crate::semantics::{Lifted, Lifter, bits};

impl Lifter<'_> {
    pub(in crate::semantics) fn scalar_memory(&self) -> Lifted {
        let b = self.b;
        b.note(Note::Issue { counter: LGKM_COUNT, ordered: false });
        match self.name.tail {
            "memtime" | "memrealtime" => {
                self.write_words(Slot::Dst, &[0, 1].map(|word| b.builtin(Builtin::Clock(word))))
            }
            "get_waveid_in_workgroup" => self.write(Slot::Dst, b.builtin(Builtin::WaveId)),
            "dcache_inv" | "dcache_inv_vol" | "gl1_inv" => self.fence(Order::Acquire, Scope::Device),
            "dcache_wb" | "dcache_wb_vol" => self.fence(Order::Release, Scope::Device),
            "atc_probe" | "atc_probe_buffer" | "dcache_discard" | "dcache_discard_x2" => {}
            action => return self.scalar_transfer(action),
        }
        Ok(())
    }

    /// The low two bits of every part of the address are ignored.
    fn scalar_transfer(&self, action: &str) -> Lifted {
        let b = self.b;
        let constant = self.inst.byte_offset(self.generation) & !3;
        let register = match self.inst[Slot::OFFSET] {
            Operand::Literal => Value::ZERO,
            _ => self.word(Slot::OFFSET, 0),
        };
        let aligned = |address: Wide| Wide { lo: b.and(address.lo, !3), ..address };
        if let Some(action) = action.strip_prefix("buffer_") {
            let descriptor = self.descriptor();
            let size = b.mul_full(descriptor.records, bits::max(b, Int::U32, descriptor.stride, 1), false);
            let size = b.or(size.lo, b.ne(size.hi, 0));
            let start = b.add(b.and(register, !3), constant as u32);
            let base = b.add_wide(aligned(descriptor.base), start);
            let site = |at: u32, _| Site {
                in_range: b.below(b.add(start, at), size),
                ..Site::new(Space::Global, Address::new(base, at as i32))
            };
            return self.transfer(action, &Sites::Words(&site));
        }
        // Scratch offsets count bytes of one lane.
        let (action, register) =
            action.strip_prefix("scratch_").map_or((action, register), |rest| (rest, b.shl(register, 6)));
        let base = b.add_wide(aligned(self.read(Slot::BASE)), b.and(register, !3));
        let address = match i32::try_from(constant) {
            Ok(offset) => Address::new(base, offset),
            Err(_) => b.add_wide(base, constant as u64).into(),
        };
        self.transfer(action, &Sites::Whole(Site::new(Space::Global, address)))
    }
}
