//! Loads, stores and atomic operations. The modules below work out addresses; the data moves here.

mod buffer;
mod flat;
mod scalar;
mod share;

use lanesmith_gcn::{Encoding, Generation, Modifier, Slot};
use lanesmith_ir::{
    Access, Address, AtomicOp, BitOp, Float, FloatOp, Inst, Int, IntOp, Note, Op, Order, Scope, Space, Value,
};
use lanesmith_lanes::special::gcn::{self, Update};

use super::{Lifted, Lifter, UNKNOWN};
use crate::registers::M0;

pub const VM_COUNT: &str = "vmcnt";
pub const STORE_COUNT: &str = "vscnt";
pub const EXP_COUNT: &str = "expcnt";
pub const LGKM_COUNT: &str = "lgkmcnt";

/// Where one access goes.
#[derive(Clone, Copy)]
struct Site {
    space: Space,
    address: Address,
    /// Where this is false, a load gives zero and a store does nothing.
    in_range: Value,
}

impl Site {
    fn new(space: Space, address: impl Into<Address>) -> Self {
        Self { space, address: address.into(), in_range: Value::TRUE }
    }
}

/// How an instruction reaches its data.
enum Sites<'a> {
    Whole(Site),
    /// Word by word, given the offset in the data and the size, since words are checked and swizzled one at a time.
    Words(&'a dyn Fn(u32, u8) -> Site),
}

impl Sites<'_> {
    /// The offset, the size and the site of each access that `bytes` bytes take.
    fn cover(&self, bytes: u8) -> Vec<(u8, u8, Site)> {
        match self {
            Self::Whole(site) => vec![(0, bytes, *site)],
            Self::Words(site) => {
                (0..bytes).step_by(4).map(|at| (at, bytes.min(4), site(at.into(), bytes.min(4)))).collect()
            }
        }
    }
}

/// The data of a load or a store, as the end of its mnemonic describes it.
#[derive(Clone, Copy)]
struct Element {
    bytes: u8,
    signed: bool,
    /// The first bit of the half of a register that it takes, if it does not take whole ones.
    half: Option<u32>,
}

impl Element {
    fn parse(text: &str) -> Lifted<Self> {
        let (size, half) = match text.split_once("_d16") {
            Some((size, rest)) => (size, Some(if rest.is_empty() { 0 } else { 16 })),
            None => (text, None),
        };
        let bytes = match size {
            "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => 1,
            "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => 2,
            "dword" | "b32" => 4,
            "dwordx2" | "b64" => 8,
            "dwordx3" | "b96" => 12,
            "dwordx4" | "b128" => 16,
            "dwordx8" => 32,
            "dwordx16" => 64,
            _ => return Err(UNKNOWN),
        };
        Ok(Self { bytes, signed: matches!(size, "sbyte" | "sshort" | "i8" | "i16"), half })
    }
}

impl Lifter<'_> {
    /// Carries out `load_...`, `store_...` or `atomic_...`.
    fn transfer(&self, action: &str, sites: &Sites) -> Lifted {
        let (verb, what) = action.split_once('_').ok_or(UNKNOWN)?;
        match verb {
            "load" => self.load_element(Element::parse(what)?, sites),
            "store" => self.store_element(Element::parse(what)?, sites),
            _ => {
                let (name, words) = what.strip_suffix("_x2").map_or((what, 1), |name| (name, 2));
                let site = match sites {
                    Sites::Whole(site) => *site,
                    Sites::Words(site) => site(0, 4 * words),
                };
                let mut data = self.data(Slot::DATA, if name.ends_with("cmpswap") { 2 * words } else { words });
                // The new value comes first here, but second in the data share.
                data.rotate_left(words.into());
                let old = self.atomic(name, words, site, &data)?;
                self.deliver(old);
            }
        }
        Ok(())
    }

    fn data(&self, slot: Slot, words: u8) -> Vec<Value> {
        (0..words).map(|word| self.word(slot, word)).collect()
    }

    /// Writes what was loaded, and after it the status that `tfe` asks for. No page is ever missing.
    fn deliver(&self, mut words: Vec<Value>) {
        if self.inst.has(Modifier::LDS) {
            let place = self.lds_of_lane(self.inst.imm);
            return self.store(&Sites::Whole(Site::new(Space::Shared, place)), 4 * words.len() as u8, &words);
        }
        if self.inst.has(Modifier::TFE) {
            words.push(Value::ZERO);
        }
        self.write_words(Slot::Dst, &words);
    }

    /// Each lane's word in an array in local memory that `m0` points to.
    fn lds_of_lane(&self, offset: i32) -> Address {
        let b = self.b;
        Address::new(b.add(b.and(b.read(M0), 0xffff), b.shl(self.lane(), 2)), offset)
    }

    fn load_element(&self, element: Element, sites: &Sites) {
        let mut words = self.load(sites, element.bytes);
        if element.signed {
            words[0] = self.b.field(words[0], 0, 8 * u32::from(element.bytes), true);
        }
        if let Some(first) = element.half {
            words[0] = self.merge_half(words[0], first, 0);
        }
        self.deliver(words);
    }

    /// Word `word` of the destination, with `half` put at bit `first`.
    fn merge_half(&self, half: Value, first: u32, word: u8) -> Value {
        self.b.merge_bits(0xffff << first, self.b.shl(half, first), self.word(Slot::Dst, word))
    }

    fn store_element(&self, element: Element, sites: &Sites) {
        let mut words = self.data(Slot::DATA, element.bytes.div_ceil(4));
        if let Some(first) = element.half {
            words[0] = self.b.shr(words[0], first);
        }
        self.store(sites, element.bytes, &words);
    }

    fn access(&self, space: Space, bytes: u8) -> Access {
        let coherent = self.inst.has(Modifier::GLC) && space != Space::Shared;
        Access {
            for_wave: self.inst.row.encoding == Encoding::Smem,
            sync: coherent.then_some((Order::Relaxed, Scope::Device)),
            ..Access::new(space, bytes, 1)
        }
    }

    /// Runs `access` where the site is in range, and gives zeros elsewhere.
    fn checked(&self, site: Site, access: impl FnOnce() -> lanesmith_ir::Args) -> Vec<Value> {
        let words = self.b.when(site.in_range, access);
        let check = |word| if site.in_range == Value::TRUE { word } else { self.b.select(site.in_range, word, 0) };
        words.into_iter().map(check).collect()
    }

    fn load(&self, sites: &Sites, bytes: u8) -> Vec<Value> {
        let load = |(_, bytes, site): (u8, u8, Site)| {
            self.checked(site, || self.b.load(self.access(site.space, bytes), site.address))
        };
        sites.cover(bytes).into_iter().flat_map(load).collect()
    }

    fn store(&self, sites: &Sites, bytes: u8, words: &[Value]) {
        for (at, bytes, site) in sites.cover(bytes) {
            let access = self.access(site.space, bytes);
            let words = &words[usize::from(at / 4)..][..access.words()];
            self.b.when(site.in_range, || self.b.store(access, site.address, words));
        }
    }

    /// Applies the operation with this name to `words` words, and gives what they held.
    fn atomic(&self, name: &str, words: u8, site: Site, data: &[Value]) -> Lifted<Vec<Value>> {
        let scope = if site.space == Space::Shared { Scope::Group } else { Scope::Device };
        let access =
            Access { align: 4 * words, sync: Some((Order::Relaxed, scope)), ..self.access(site.space, 4 * words) };
        let op = self.atomic_op(name, words == 2).ok_or(UNKNOWN)?;
        let mut data = data.to_vec();
        if matches!(op, AtomicOp::Apply(Op::Special(..))) {
            data.resize(2 * usize::from(words), Value::ZERO);
        }
        Ok(self.checked(site, || self.b.atomic(access, site.address, op, &data)))
    }

    fn atomic_op(&self, name: &str, wide: bool) -> Option<AtomicOp> {
        let (unsigned, signed, format) =
            if wide { (Int::U64, Int::S64, Float::F64) } else { (Int::U32, Int::S32, Float::F32) };
        let update = |update: Update| Op::Special(if wide { &gcn::UPDATE_64 } else { &gcn::UPDATE_32 }, update as u32);
        let float = |op| Op::Float(op, format, self.mode.policy(format));
        Some(AtomicOp::Apply(match name {
            "swap" => return Some(AtomicOp::Exchange),
            "cmpswap" => return Some(AtomicOp::CompareExchange),
            "inc" => return Some(AtomicOp::IncrementWrap),
            "dec" => return Some(AtomicOp::DecrementWrap),
            "add" => Op::Int(IntOp::Add, unsigned),
            "sub" => Op::Int(IntOp::Sub, unsigned),
            "smin" => Op::Int(IntOp::Min, signed),
            "smax" => Op::Int(IntOp::Max, signed),
            "umin" => Op::Int(IntOp::Min, unsigned),
            "umax" => Op::Int(IntOp::Max, unsigned),
            "and" => Op::Bit(BitOp::And),
            "or" => Op::Bit(BitOp::Or),
            "xor" => Op::Bit(BitOp::Xor),
            "fadd" => float(FloatOp::Add),
            "fmin" => float(FloatOp::Min),
            "fmax" => float(FloatOp::Max),
            "fcmpswap" => update(Update::FloatCompareExchange),
            "rsub" => update(Update::ReverseSubtract),
            "mskor" => update(Update::MaskedOr),
            "wrap" => update(Update::Wrap),
            "condxchg32" => update(Update::ExchangeIfMarked),
            _ => return None,
        }))
    }

    /// From GCN 1.5, what returns nothing has a counter of its own.
    fn count_vector_memory(&self) {
        let returns = !self.inst[Slot::Dst].is_none() || self.inst.has(Modifier::LDS);
        let counter = if returns || self.generation < Generation::Gcn1_5 { VM_COUNT } else { STORE_COUNT };
        self.b.note(Note::Issue { counter, ordered: true });
    }

    /// There are no caches, but flushing one is how a program orders its accesses.
    fn fence(&self, order: Order, scope: Scope) {
        self.b.push(Inst::Fence(order, scope));
    }
}
