//! The local and the global data share, and the lane permutations that borrow their crossbar.

use lanesmith_gcn::{Generation, Modifier, Slot, Traits};
use lanesmith_ir::{Access, Address, AtomicOp, BitOp, Inst, Int, IntOp, Note, Op, Order, Scope, Space, Value};

use super::{Element, LGKM_COUNT, Site, Sites};
use crate::registers::M0;
use crate::semantics::{Lifted, Lifter, UNKNOWN, bits};

impl Lifter<'_> {
    pub(in crate::semantics) fn data_share(&self) -> Lifted {
        let (b, name, offset) = (self.b, self.name, self.inst.imm);
        b.note(Note::Issue { counter: LGKM_COUNT, ordered: true });
        let address = Address::new(self.word(Slot::ADDRESS, 0), offset);
        let whole = |address, element: Element| Sites::Whole(self.share_site(address, element.bytes));
        match (name.stem, name.tail.split_once('_')) {
            ("nop", _) => {}
            ("swizzle", _) => self.gather(self.word(Slot::ADDRESS, 0), self.swizzled_lane(offset as u32)),
            ("bpermute", _) => self.gather(self.word(Slot::DATA, 0), self.addressed_lane(address)),
            ("permute", _) => {
                let scatter = Inst::Scatter { value: self.word(Slot::DATA, 0), lane: self.addressed_lane(address) };
                self.write(Slot::Dst, b.push(scatter));
            }
            ("append", _) => self.count_lanes(IntOp::Add),
            ("consume", _) => self.count_lanes(IntOp::Sub),
            ("read_addtid" | "write_addtid", _) => {
                let action = if name.stem.starts_with("read") { "load_dword" } else { "store_dword" };
                self.transfer(action, &Sites::Whole(self.share_site(self.lds_of_lane(offset), 4)))?;
            }
            _ if self.inst.row.is(Traits::TWO_OFFSETS) => self.two_places(address.base.lo)?,
            (stem, _) if stem.ends_with("_src2") => self.memory_to_memory(address.base.lo)?,
            (_, Some(("read", what))) => Element::parse(what).map(|it| self.load_element(it, &whole(address, it)))?,
            (_, Some(("write", what))) => Element::parse(what).map(|it| self.store_element(it, &whole(address, it)))?,
            ("condxchg32_rtn", _) => {
                let site = self.share_site(address, 8);
                let exchange = |word: u8| {
                    let address = Address { offset: site.address.offset + 4 * i32::from(word), ..site.address };
                    self.atomic("condxchg32", 1, Site { address, ..site }, &[self.word(Slot::DATA, word)])
                };
                self.write_words(Slot::Dst, &[exchange(0)?, exchange(1)?].concat());
            }
            _ => {
                let data = [Slot::DATA, Slot::DATA1].map(|slot| self.data(slot, self.width(slot))).concat();
                let old = self.share_atomic(address, &data)?;
                self.write_words(Slot::Dst, &old);
            }
        }
        Ok(())
    }

    /// Before GCN 1.4, an address is rounded down to the data's size, and `m0` bounds local memory.
    ///
    /// Beyond `m0` hardware reads zeros, which no program wants; so that is a fault like any other overrun.
    fn share_site(&self, mut address: Address, bytes: u8) -> Site {
        let b = self.b;
        let is_old = self.generation < Generation::Gcn1_4;
        let mut byte = b.add(address.base.lo, address.offset as u32);
        if is_old {
            byte = b.and(byte, !(u32::from(bytes).next_power_of_two() - 1));
            address = byte.into();
        }
        if self.inst.has(Modifier::GDS) {
            let m0 = b.read(M0);
            b.require(
                b.below(byte, b.and(m0, 0xffff)),
                "the address is beyond the size of GDS in the low half of `m0`",
            );
            return Site::new(Space::Global, b.add_wide(self.wave.gds, b.add(b.shr(m0, 16), byte)));
        }
        if is_old {
            b.require(
                b.below(byte, b.read(M0)),
                "the address is beyond the LDS limit in `m0`, which is usually set to -1",
            );
        }
        Site::new(Space::Shared, address)
    }

    fn share_words(&self) -> u8 {
        (self.name.bits() / 32) as u8
    }

    fn share_atomic(&self, address: Address, data: &[Value]) -> Lifted<Vec<Value>> {
        let operation = self.name.stem.split('_').next().unwrap_or_default();
        let name = match (operation, self.name.suffix.chars().next()) {
            ("min" | "max", Some('i')) => format!("s{operation}"),
            ("min" | "max", Some('u')) => format!("u{operation}"),
            ("min" | "max" | "add", Some('f')) => format!("f{operation}"),
            ("cmpst", Some('f')) => "fcmpswap".into(),
            ("cmpst", _) => "cmpswap".into(),
            ("write" | "wrxchg" | "wrxchg2" | "wrxchg2st64", _) => "swap".into(),
            _ => operation.into(),
        };
        let words = self.share_words();
        self.atomic(&name, words, self.share_site(address, 4 * words), data)
    }

    /// The two offsets count elements, or blocks of 64 of them.
    fn two_places(&self, base: Value) -> Lifted {
        let (stem, words) = (self.name.stem, self.share_words());
        let bytes = 4 * words;
        let step = i32::from(bytes) * if stem.contains("st64") { 64 } else { 1 };
        let mut results = Vec::new();
        for (offset, slot) in [(self.inst.imm & 0xff, Slot::DATA), (self.inst.imm >> 8 & 0xff, Slot::DATA1)] {
            let address = Address::new(base, offset * step);
            let sites = || Sites::Whole(self.share_site(address, bytes));
            match stem.split_once('2').ok_or(UNKNOWN)?.0 {
                "read" => results.extend(self.load(&sites(), bytes)),
                "write" => self.store(&sites(), bytes, &self.data(slot, words)),
                _ => results.extend(self.share_atomic(address, &self.data(slot, words))?),
            }
        }
        self.write_words(Slot::Dst, &results);
        Ok(())
    }

    /// The operand lies a signed number of words away, which the offset or the address's high bits give.
    fn memory_to_memory(&self, address: Value) -> Lifted {
        let (b, offset, bytes) = (self.b, self.inst.imm as u32, 4 * self.share_words());
        let (first, distance) = if offset & 0x8000 == 0 {
            (address, b.field(offset.into(), 0, 15, true))
        } else {
            (b.and(address, 0x1_ffff), b.sar(address, 17))
        };
        let source = self.share_site(b.add(first, b.shl(distance, 2)).into(), bytes);
        self.share_atomic(first.into(), &self.load(&Sites::Whole(source), bytes)).map(drop)
    }

    /// Adds or subtracts the number of active lanes, once for the wave.
    fn count_lanes(&self, op: IntOp) {
        let b = self.b;
        let count = bits::count_ones(b, self.exec());
        let offset = Value::Const(self.inst.imm as u32);
        let (site, scope) = if self.inst.has(Modifier::GDS) {
            (self.share_site(offset.into(), 4), Scope::Device)
        } else {
            (Site::new(Space::Shared, b.add(b.and(b.read(M0), 0xffff), offset)), Scope::Group)
        };
        let access = Access { for_wave: true, sync: Some((Order::Relaxed, scope)), ..Access::new(site.space, 4, 4) };
        self.write(Slot::Dst, b.atomic(access, site.address, AtomicOp::Apply(Op::Int(op, Int::U32)), &[count])[0]);
    }

    /// Reads `value` from another lane, or zero from an inactive one.
    fn gather(&self, value: Value, lane: Value) {
        self.write(Slot::Dst, self.b.and(self.b.shuffle(value, lane), self.is_active(lane)));
    }

    /// From GCN 1.5, a lane reaches only its own half of a wave of 64.
    fn addressed_lane(&self, address: Address) -> Value {
        let b = self.b;
        let lane = b.shr(b.add(address.base.lo, address.offset as u32), 2);
        if self.generation >= Generation::Gcn1_5 { b.merge_bits(31, lane, self.lane()) } else { lane }
    }

    fn swizzled_lane(&self, pattern: u32) -> Value {
        let (b, lane) = (self.b, self.lane());
        let [low, middle, high] = [0, 5, 10].map(|first| pattern >> first & 31);
        let is_new = self.generation >= Generation::Gcn1_4;
        let in_half = match pattern {
            0xe000.. if is_new => {
                b.or(b.shr(bits::unary(b, BitOp::Reverse, lane), 27 + low.count_ones()), b.and(lane, low))
            }
            0xc000.. if is_new => {
                b.merge_bits(low, lane, b.add(lane, if high & 1 == 0 { middle } else { 32 - middle }))
            }
            0x8000.. => self.pick_lanes(&[0, 2, 4, 6].map(|first| (pattern >> first & 3) as u8)),
            _ => b.xor(b.or(b.and(lane, low), middle), high),
        };
        b.merge_bits(31, in_half, lane)
    }
}
