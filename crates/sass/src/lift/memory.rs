//! Loads, stores and fences.

use lanesmith_ir::{Access, Address, Args, Inst, Order, Scope, Space, Value, Wide};

use super::Lifter;
use super::operands::{constant_words, to_wide};
use crate::error::Span;
use crate::syntax::{Bracket, Kind};
use crate::target::sm;

const SCOPES: [(&str, Scope); 6] = [
    ("CTA", Scope::Group),
    ("SM", Scope::Group),
    ("GPU", Scope::Device),
    ("GL", Scope::Device),
    ("VC", Scope::Device),
    ("SYS", Scope::Device),
];

/// Advice to the caches.
const CACHE_HINTS: [&str; 18] = [
    "EF", "EL", "EN", "EU", "LU", "NA", "LTC64B", "LTC128B", "LTC256B", "ENL2", "EFL2", "ELL2", "CONSTANT", "PRIVATE",
    "CG", "CI", "CS", "WT",
];

/// The size of a transfer, and whether a narrow one is extended with its sign.
#[derive(Clone, Copy)]
struct Size {
    bytes: u8,
    signed: bool,
}

impl Size {
    fn take(x: &Lifter) -> Self {
        const SIZES: [(&str, u8, bool); 8] = [
            ("U8", 1, false),
            ("S8", 1, true),
            ("U16", 2, false),
            ("S16", 2, true),
            ("32", 4, false),
            ("64", 8, false),
            ("128", 16, false),
            ("256", 32, false),
        ];
        let size = x.choice(&SIZES.map(|(name, bytes, signed)| (name, Self { bytes, signed })));
        size.inspect(|size| size.check(x)).unwrap_or(Self { bytes: 4, signed: false })
    }

    fn check(self, x: &Lifter) {
        if self.bytes == 32 {
            x.insist(matches!(x.opcode, "LDG" | "STG"), "does not exist: only global memory moves 256 bits at once");
            x.only_on(sm!(100..), ".256");
        }
    }

    /// How many register operands hold the data, and the words in each. Of two, the upper one is written first.
    fn operands(self) -> (usize, usize) {
        (usize::from(self.bytes).div_ceil(16), usize::from(self.bytes.min(16)).div_ceil(4))
    }

    fn extend(self, x: &Lifter, mut words: Args) -> Args {
        if self.signed {
            words[0] = x.field(words[0], 0, 8 * u32::from(self.bytes), true);
        }
        words
    }
}

impl Lifter<'_> {
    /// Takes the modifiers that say how far an access synchronises, and the ones that only advise the caches.
    pub fn coherence(&self, space: Space) -> Option<Scope> {
        match space {
            Space::Shared => {
                self.hints(&["U"]);
                None
            }
            _ => {
                self.hints(&CACHE_HINTS);
                // Turing prints a scope for plain accesses too.
                let strong = self.choice(&[("STRONG", true), ("MMIO", true), ("CV", true), ("WEAK", false)]);
                let scope = self.choice(&SCOPES).unwrap_or(Scope::Device);
                (strong == Some(true)).then_some(scope)
            }
        }
    }

    pub fn address(&self, space: Space) -> Address {
        let is_long = matches!(space, Space::Global | Space::Generic);
        self.insist(!is_long || self.flag("E"), "needs `.E`: 32-bit global addresses are not implemented");
        let operand = self.take();
        self.check_marks(&operand);
        let Kind::Memory(bracket) = &operand.kind else {
            self.expected(&operand, "an address in brackets");
            return Value::ZERO.into();
        };
        let base = if is_long {
            self.long_base(bracket, &operand.span)
        } else {
            self.short_base(bracket, &operand.span).into()
        };
        Address::new(base, self.offset(bracket))
    }

    fn long_base(&self, bracket: &Bracket, span: &Span) -> Wide {
        let general = bracket.general.map(|(register, suffix)| match suffix {
            "U32" => self.read_register(register, 1, span)[0].into(),
            "" | "64" => to_wide(&self.read_register(register, 2, span)),
            _ => {
                self.refuse(span, format!("a global address cannot be marked `.{suffix}`"));
                Wide::from(0)
            }
        });
        let uniform = bracket.uniform.map(|register| to_wide(&self.read_register(register, 2, span)));
        uniform.into_iter().chain(general).reduce(|a, b| self.add_wide(a, b)).unwrap_or(0.into())
    }

    fn short_base(&self, bracket: &Bracket, span: &Span) -> Value {
        let general = bracket.general.map(|(register, suffix)| {
            let scale = ["", "X4", "X8", "X16"].into_iter().zip([0, 2, 3, 4]).find(|scale| scale.0 == suffix);
            if scale.is_none() {
                self.refuse(span, format!("a 32-bit address cannot be marked `.{suffix}`"));
            }
            self.shl(self.read_register(register, 1, span)[0], scale.map_or(0u32, |scale| scale.1))
        });
        let uniform = bracket.uniform.map(|register| self.read_register(register, 1, span)[0]);
        general.into_iter().chain(uniform).reduce(|a, b| self.add(a, b)).unwrap_or(Value::ZERO)
    }
}

fn access(x: &Lifter, space: Space, size: Size) -> Access {
    Access {
        sync: x.coherence(space).map(|scope| (Order::Relaxed, scope)),
        ..Access::new(space, size.bytes, size.bytes)
    }
}

pub fn load(x: &Lifter, space: Space) {
    let size = Size::take(x);
    let (count, words) = size.operands();
    let destinations: Vec<_> = (0..count).map(|_| x.destination(words)).collect();
    let data = size.extend(x, x.load(access(x, space, size), x.address(space)));
    destinations
        .into_iter()
        .rev()
        .zip(data.chunks(words))
        .for_each(|(destination, words)| x.set_words(destination, words));
}

pub fn store(x: &Lifter, space: Space) {
    let (size, address) = (Size::take(x), x.address(space));
    let (count, words) = size.operands();
    let data: Args = (0..count).flat_map(|_| x.words(words)).collect();
    x.store(access(x, space, size), address, &data);
}

pub fn ldc(x: &Lifter) {
    let size = Size::take(x);
    let words = usize::from(size.bytes).div_ceil(4);
    let (d, operand) = (x.destination(words), x.take());
    x.check_marks(&operand);
    let data = if let Kind::Constant(bank, index) = &operand.kind {
        x.load_constant(bank, index, size.bytes, &operand.span)
    } else {
        x.expected(&operand, "a constant such as `c[0x0][0x210]`");
        constant_words(0, words)
    };
    x.set_words(d, &size.extend(x, data));
}

/// Asks which space a generic address lies in. With no clusters, distributed shared memory is the block's own.
pub fn qspc(x: &Lifter) {
    let space = x.required(&[("G", Space::Global), ("L", Space::Private), ("S", Space::Shared), ("D", Space::Shared)]);
    let (answer, d) = (x.predicate_destination(), x.destination(1));
    x.insist(!d.is_wanted(), "with a register result is not implemented");
    let (Address { base, offset }, environment) = (x.address(Space::Generic), x.site.scope.environment);
    let high = x.add_wide(base, i64::from(offset) as u64).hi;
    let [shared, local] = [environment.shared_window, environment.local_window].map(|at| x.eq(high, Wide::from(at).hi));
    x.set(
        answer,
        match space {
            Space::Shared => shared,
            Space::Private => local,
            _ => x.not(x.or(shared, local)),
        },
    );
}

pub fn membar(x: &Lifter) {
    x.choice(&[("SC", ()), ("ALL", ())]);
    x.push(Inst::Fence(Order::AcquireRelease, x.required(&SCOPES)));
}

/// Prefetches and invalidates. The compiler makes an acquire from `.IVALL` after a strong load.
pub fn cctl(x: &Lifter) {
    if x.flag("IVALL") {
        x.push(Inst::Fence(Order::Acquire, Scope::Device));
    } else {
        x.required(&[("PF1", ()), ("PF2", ()), ("IV", ()), ("WB", ())]);
        x.address(if x.opcode == "CCTLL" { Space::Private } else { Space::Generic });
    }
}
