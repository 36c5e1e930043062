//! Buffer instructions, which reach memory through a descriptor in four scalar registers.

use lanesmith_gcn::{Encoding, Generation, Modifier, Slot};
use lanesmith_ir::{Address, Int, IntOp, Op, Order, Scope, Space, Value, Wide};
use lanesmith_lanes::special::gcn_buffer as formats;

use super::{Site, Sites};
use crate::semantics::bits::{ones, pack};
use crate::semantics::{Lifted, Lifter, UNKNOWN};

/// Selects red, green, blue and alpha, in that order.
const IDENTITY: u32 = 0xfac;

pub(super) struct Descriptor {
    pub base: Wide,
    pub stride: Value,
    pub records: Value,
    swizzles: Value,
    /// The last word: component selection, format, swizzle sizes and the manner of the range check.
    flags: Value,
}

/// What the lanes ask of a buffer.
struct Request {
    descriptor: Descriptor,
    index: Value,
    offset: Value,
    /// Outside both the swizzle and, from GCN 1.4, the range check.
    scalar_offset: Value,
    adds_lane: Value,
}

impl Lifter<'_> {
    pub(in crate::semantics) fn buffer(&self) -> Lifted {
        let b = self.b;
        self.count_vector_memory();
        let action = self.name.tail;
        if action.contains("inv") {
            self.fence(Order::Acquire, if action == "gl0_inv" { Scope::Group } else { Scope::Device });
            return Ok(());
        }
        let request = self.request();
        let address64 = self.inst.has(Modifier::ADDR64).then(|| {
            let vector = Wide { lo: self.word(Slot::ADDRESS, 0), hi: self.word(Slot::ADDRESS, 1) };
            b.add_wide(b.add_wide(request.descriptor.base, request.scalar_offset), vector)
        });
        let site = |at: u32, bytes: u8| {
            let mut site = match address64 {
                Some(base) => Site::new(Space::Global, Address::new(base, self.inst.imm + at as i32)),
                None => self.buffer_site(&request, at, bytes),
            };
            if self.generation == Generation::Gcn1_0 {
                let address = b.add_wide(site.address.base, site.address.offset as u64);
                site.address = Wide { lo: b.and(address.lo, !(u32::from(bytes.min(4)) - 1)), ..address }.into();
            }
            site
        };
        if let Some((verb, components)) = action.split_once("_format_") {
            return self.formatted(verb == "load", components, request.descriptor.flags, &site);
        }
        if action == "store_lds_dword" {
            let word = self.load(&Sites::Whole(Site::new(Space::Shared, self.lds_of_lane(self.inst.imm))), 4);
            self.store(&Sites::Words(&site), 4, &word);
            return Ok(());
        }
        self.transfer(
            action,
            &if address64.is_some() && self.generation > Generation::Gcn1_0 {
                Sites::Whole(site(0, 4))
            } else {
                Sites::Words(&site)
            },
        )
    }

    pub(super) fn descriptor(&self) -> Descriptor {
        let b = self.b;
        let [low, high, records, flags] = [0, 1, 2, 3].map(|word| self.word(Slot::BASE, word));
        let (stride, swizzles) = (b.field(high, 16, 14, false), b.sar(high, 31));
        Descriptor { base: Wide { lo: low, hi: b.and(high, 0xffff) }, stride, records, swizzles, flags }
    }

    fn request(&self) -> Request {
        let (b, descriptor) = (self.b, self.descriptor());
        let part = |modifier, word| if self.inst.has(modifier) { self.word(Slot::ADDRESS, word) } else { Value::ZERO };
        let adds_lane = b.field(descriptor.flags, 23, 1, true);
        Request {
            index: b.add(part(Modifier::IDXEN, 0), b.and(adds_lane, self.lane())),
            offset: b.add(part(Modifier::OFFEN, self.inst.has(Modifier::IDXEN).into()), self.inst.imm as u32),
            scalar_offset: self.word(Slot::OFFSET, 0),
            adds_lane,
            descriptor,
        }
    }

    fn buffer_site(&self, request: &Request, at: u32, bytes: u8) -> Site {
        let (b, Descriptor { base, stride, swizzles, flags, .. }) = (self.b, &request.descriptor);
        let (index, offset) = (request.index, b.add(request.offset, at));
        // Swizzled, one element of each of a block of records lie side by side.
        let element_bits =
            if self.generation >= Generation::Gcn1_4 { 2.into() } else { b.add(b.field(*flags, 19, 2, false), 1) };
        let block_bits = b.add(b.field(*flags, 21, 2, false), 3);
        let (in_element, in_block) = (b.and(offset, ones(b, element_bits)), b.and(index, ones(b, block_bits)));
        let rows = b.add(b.mul(b.shr(index, block_bits), *stride), b.sub(offset, in_element));
        let swizzled = b.add(b.shl(rows, block_bits), b.add(b.shl(in_block, element_bits), in_element));
        let linear = b.add(b.mul(index, *stride), offset);
        let address = b.add_wide(b.add_wide(*base, request.scalar_offset), b.select(*swizzles, swizzled, linear));
        Site { in_range: self.in_range(request, offset, linear, bytes), ..Site::new(Space::Global, address) }
    }

    fn in_range(&self, request: &Request, offset: Value, linear: Value, bytes: u8) -> Value {
        let (b, Descriptor { stride, records, swizzles, flags, .. }) = (self.b, &request.descriptor);
        let fits = |start: Value, limit: Value| {
            b.and(b.below(start, limit), b.below(u32::from(bytes) - 1, b.sub(limit, start)))
        };
        let has_record = b.below(request.index, *records);
        let in_record = b.and(has_record, b.below(offset, *stride));
        let has_stride = b.ne(*stride, 0);
        if self.generation >= Generation::Gcn1_5 {
            let raw = b.select(b.and(*swizzles, has_stride), in_record, fits(offset, *records));
            let [low, high] = [28, 29].map(|bit| b.field(*flags, bit, 1, true));
            return b.select(high, b.select(low, raw, b.ne(*records, 0)), b.select(low, has_record, in_record));
        }
        let skipped = if self.generation >= Generation::Gcn1_4 { Value::ZERO } else { request.scalar_offset };
        let limit = b.int(IntOp::SubSat, Int::U32, *records, skipped);
        // GCN 1.2 counts bytes, not records, unless it swizzles.
        let counts_records =
            if self.generation == Generation::Gcn1_2 { b.and(has_stride, *swizzles) } else { has_stride };
        let (indexed, private) = match self.inst.has(Modifier::IDXEN) {
            true => (in_record, Value::FALSE),
            false => (has_record, request.adds_lane),
        };
        b.or(private, b.select(counts_records, indexed, fits(linear, limit)))
    }

    /// `components` is the end of the mnemonic, such as `xyz` or `d16_hi_x`.
    fn formatted(&self, loads: bool, components: &str, flags: Value, site: &dyn Fn(u32, u8) -> Site) -> Lifted {
        let b = self.b;
        let count = components.rsplit('_').next().ok_or(UNKNOWN)?.len();
        let is_half = components.starts_with("d16");
        let format = match self.inst.row.encoding {
            Encoding::Mtbuf if self.generation >= Generation::Gcn1_5 => {
                (self.modifier(Modifier::FORMAT) << 12 | IDENTITY).into()
            }
            Encoding::Mtbuf => {
                let both = self.modifier(Modifier::FORMAT);
                ((both & 15) << 15 | (both >> 4) << 12 | IDENTITY).into()
            }
            _ => flags,
        };
        let manner = formats::parameter(self.generation >= Generation::Gcn1_5, is_half);
        let convert = |special, words: &[Value]| b.op_words(Op::Special(special, manner), &[&[format], words].concat());
        let size = convert(&formats::SIZE, &[])[0];
        b.require(b.ne(size, 0), "the buffer's format is not valid");
        // The size is only known as the kernel runs, so every piece that an element can have is tried.
        let pieces = [(0, 1), (0, 2), (0, 4), (4, 4), (8, 4), (12, 4)].map(|(at, bytes): (u32, u8)| {
            let wanted = if bytes < 4 { b.eq(size, u32::from(bytes)) } else { b.below(at + 3, size) };
            let site = site(at, bytes);
            (at as usize / 4, bytes, Sites::Whole(Site { in_range: b.and(site.in_range, wanted), ..site }))
        });
        let (packed, high) = (is_half && self.generation >= Generation::Gcn1_4, components.contains("_hi_"));
        if loads {
            let mut element = [Value::ZERO; 4];
            for (word, bytes, sites) in &pieces {
                element[*word] = b.or(element[*word], self.load(sites, *bytes)[0]);
            }
            let values = convert(&formats::DECODE, &element);
            let pair = |(word, halves): (u8, &[Value])| match *halves {
                [low, high] => pack(b, low, high),
                _ => self.merge_half(halves[0], 16 * u32::from(high), word),
            };
            let values = &values[..count];
            self.deliver(if packed { (0..).zip(values.chunks(2)).map(pair).collect() } else { values.to_vec() });
        } else {
            let component = |index: u8| match index {
                _ if usize::from(index) >= count => Value::ZERO,
                _ if packed => b.shr(self.word(Slot::DATA, index / 2), 16 * u32::from(high || index % 2 == 1)),
                _ => self.word(Slot::DATA, index),
            };
            let element = convert(&formats::ENCODE, &[0, 1, 2, 3].map(component));
            pieces.iter().for_each(|(word, bytes, sites)| self.store(sites, *bytes, &[element[*word]]));
        }
        Ok(())
    }
}
