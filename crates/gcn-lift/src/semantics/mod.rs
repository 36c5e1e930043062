//! What each instruction does.
//!
//! The tables here match a mnemonic's *stem*, which is what is left without its unit and its types: `add` for both
//! `v_add_f16` and `v_add_f64`. Widths come from the row, and modifiers are applied by rule around the table.

mod bits;
mod memory;
mod operands;
mod scalar;
mod vector;

use std::cell::{Cell, OnceCell};

use lanesmith_gcn::{Encoding, Generation, Gpu, Inst, Modifier, Row, Target, Traits};
use lanesmith_ir::{Builder, Flow, Int, Location, Wide};

use crate::mode::Mode;

/// The flat address of local memory. Hardware tells only the top 16 bits of an aperture.
pub const SHARED_APERTURE: u64 = 1 << 48;
/// The flat address of scratch memory.
pub const PRIVATE_APERTURE: u64 = 2 << 48;

/// What instructions need to know of the launch.
#[derive(Clone, Copy, Debug)]
pub struct Wave {
    pub gpu: Gpu,
    pub target: Target,
    /// How many vector registers an index can reach.
    pub vgprs: u32,
    /// The global address of the global data share.
    pub gds: u64,
}

impl Wave {
    pub fn lanes(&self) -> u32 {
        32 * u32::from(self.target.mask_width())
    }
}

/// Why an instruction is never executed, or `None` if it is.
pub fn refusal(row: &Row) -> Option<&'static str> {
    refusal_of(row, Mnemonic::new(row.name))
}

fn refusal_of(row: &Row, name: Mnemonic) -> Option<&'static str> {
    Some(match (row.encoding, name.stem) {
        (Encoding::Mimg, _) => "images are not supported",
        (Encoding::Exp, _) => "only graphics shaders export",
        _ if row.name.starts_with("v_interp_") => "only pixel shaders interpolate",
        (_, "rfe" | "rfe_restore" | "sendmsg" | "sendmsghalt" | "sethalt" | "setkill") => {
            "it needs a trap handler or a host to answer"
        }
        (_, stem) if row.is(Traits::GDS_ONLY) || stem == "ordered_count" => "it needs the hardware's wave scheduler",
        (_, "mov_fed" | "mov_prsv" | "mov_regrd" | "getreg_regrd" | "readlane_regrd" | "writelane_regwr") => {
            "it tests the hardware, and is not documented"
        }
        _ if row.name == "ds_condxchg32_rtn_b128" => "its operands are not documented",
        _ => return None,
    })
}

/// Lifts `inst`, which lies at `at` and has `length` bytes, and says where the next instruction is.
pub fn lift(inst: &Inst, length: usize, at: Location, wave: &Wave, b: &Builder) -> Result<Location, String> {
    let lifter = Lifter {
        b,
        inst,
        wave,
        generation: wave.target.generation,
        name: Mnemonic::new(inst.row.name),
        mode: Mode(at.state),
        address: at.address,
        next: Cell::new(Location { address: at.address.wrapping_add(length as u64), ..at }),
        exec: OnceCell::new(),
        new_exec: Cell::new(None),
    };
    lifter.lift().map_err(|reason| format!("`{}` cannot be executed: {reason}", inst.row.name))?;
    if let Some(mask) = lifter.new_exec.get() {
        b.flow(Flow::SetMask(mask));
    }
    Ok(lifter.next.get())
}

/// The error is why the instruction cannot be executed.
type Lifted<T = ()> = Result<T, &'static str>;

const UNKNOWN: &str = "it is not implemented";

/// A mnemonic, taken apart.
#[derive(Clone, Copy)]
struct Mnemonic {
    /// All but the unit: `mul_hi_i32_i24`.
    tail: &'static str,
    /// That without the types at its end: `mul_hi`.
    stem: &'static str,
    /// The last of those types: `i24`.
    suffix: &'static str,
}

impl Mnemonic {
    fn new(name: &'static str) -> Self {
        let split = |text: &'static str| {
            let digits = text.bytes().rev().take_while(u8::is_ascii_digit).count();
            let at = text.len().checked_sub(digits + 2).filter(|_| digits > 0)?;
            matches!(text.as_bytes()[at..], [b'_', b'b' | b'i' | b'u' | b'f', ..])
                .then(|| (&text[..at], &text[at + 1..]))
        };
        let tail = name.bytes().position(|byte| byte == b'_').map_or(name, |at| &name[at + 1..]);
        let (rest, suffix) = split(tail).unwrap_or((tail, ""));
        Self { tail, stem: split(rest).map_or(rest, |(stem, _)| stem), suffix }
    }

    fn signed(self) -> bool {
        self.suffix.starts_with('i')
    }

    /// The width of the last type.
    fn bits(self) -> u32 {
        self.suffix.get(1..).and_then(|digits| digits.parse().ok()).unwrap_or(32)
    }

    /// A word with the sign of the last type.
    fn int(self) -> Int {
        if self.signed() { Int::S32 } else { Int::U32 }
    }
}

/// One instruction on its way into the builder.
struct Lifter<'a> {
    b: &'a Builder,
    inst: &'a Inst,
    wave: &'a Wave,
    generation: Generation,
    name: Mnemonic,
    mode: Mode,
    address: u64,
    next: Cell<Location>,
    /// `exec` as the instruction found it.
    exec: OnceCell<Wide>,
    new_exec: Cell<Option<Wide>>,
}

impl Lifter<'_> {
    fn lift(&self) -> Lifted {
        use Encoding::*;
        if let Some(reason) = refusal_of(self.inst.row, self.name) {
            return Err(reason);
        }
        self.check_operands()?;
        match self.inst.row.encoding {
            _ if self.mode.has(Mode::JUMP_PENDING) => self.finish_jump(),
            Sop1 | Sop2 | Sopk | Sopc | Sopp => self.scalar()?,
            Smem => self.scalar_memory()?,
            _ if self.mode.has(Mode::VSKIP) => {}
            Vop1 | Vop2 | Vop3 | Vop3p | Vopc => self.vector()?,
            Ds => self.data_share()?,
            Mubuf | Mtbuf => self.buffer()?,
            Flat | Global | Scratch => self.flat()?,
            Vintrp | Mimg | Exp => return Err(UNKNOWN),
        }
        Ok(())
    }

    fn modifier(&self, modifier: Modifier) -> u32 {
        self.inst.modifiers.get(modifier)
    }
}
