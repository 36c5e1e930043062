//! Where the engine keeps GCN's registers. Vector and scalar registers have the numbers that instructions give them.

use lanesmith_gcn::{Generation, Target, sreg};
use lanesmith_ir::{Binding, Reg};

pub const VECTOR_COUNT: u32 = 256;
pub const SCALAR_COUNT: u32 = 138;

pub const VCC: Reg = Reg::Scalar(sreg::VCC as u32);
pub const M0: Reg = Reg::Scalar(sreg::M0 as u32);
/// A truth value.
pub const SCC: Reg = Reg::Scalar(128);
/// The address and the mode of a jump that waits for a change of `exec`.
pub const PENDING_JUMP: Reg = Reg::Scalar(129);
/// GCN 1.5's `flat_scratch`, which is a pair of hardware registers.
pub const FLAT_SCRATCH: Reg = Reg::Scalar(132);
/// Up to four words: the base of a run of scalar loads, as the first found it.
pub const HELD_BASE: Reg = Reg::Scalar(134);

/// Whether the scalar register is a part of the engine's mask. In a wave of 32, `exec_hi` is a plain register.
pub fn is_mask(number: u8, target: Target) -> bool {
    (sreg::EXEC..sreg::EXEC + target.mask_width()).contains(&number)
}

pub fn name(reg: Reg, generation: Generation) -> Option<String> {
    let number = match reg {
        Reg::Vector(number) => return Some(format!("v{number}")),
        SCC => return Some("scc".into()),
        M0 => return Some("m0".into()),
        Reg::Scalar(number) => u8::try_from(number).ok()?,
    };
    if let Some((pair, _)) = sreg::pairs(generation).find(|&(_, first)| first == number & !1) {
        return Some(format!("{pair}_{}", if number & 1 == 0 { "lo" } else { "hi" }));
    }
    let ttmp = sreg::ttmp(generation);
    match number {
        _ if number < generation.sgprs() => Some(format!("s{number}")),
        _ if (ttmp..sreg::M0).contains(&number) => Some(format!("ttmp{}", number - ttmp)),
        _ => None,
    }
}

/// Understands a register's own name, a pair such as `vcc`, and a range such as `v[2:3]`.
pub fn binding(text: &str, target: Target) -> Option<Binding> {
    let text = text.to_ascii_lowercase();
    let words = |first: Reg, count: u32| Binding::Bits((0..count).map(|i| (first.offset(i), 32)).collect());
    match text.as_str() {
        "scc" => return Some(Binding::Flag(SCC)),
        "exec" => return Some(Binding::Mask { first: 0, bits: 32 * u32::from(target.mask_width()) }),
        "exec_lo" => return Some(Binding::Mask { first: 0, bits: 32 }),
        "exec_hi" if !target.wave32 => return Some(Binding::Mask { first: 32, bits: 32 }),
        _ => {}
    }
    let find = |wanted: &str| {
        // A trace looks up every result, so the register with the name's own number is tried first.
        let number = wanted.get(1..).and_then(|digits| digits.parse().ok()).filter(|&number| number < VECTOR_COUNT);
        let likely = number.into_iter().flat_map(|number| [Reg::Vector(number), Reg::Scalar(number)]);
        let mut all = likely.chain((0..SCALAR_COUNT).rev().map(Reg::Scalar));
        all.find(|&reg| name(reg, target.generation).is_some_and(|known| known == wanted))
    };
    if let Some((file, range)) = text.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (first, last): (u32, u32) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        find(&format!("{file}{last}"))?;
        return Some(words(find(&format!("{file}{first}"))?, last.checked_sub(first)? + 1));
    }
    find(&text).map(|reg| words(reg, 1)).or_else(|| Some(words(find(&format!("{text}_lo"))?, 2)))
}
