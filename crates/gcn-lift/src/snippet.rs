//! A few instructions, for `eval`.

use lanesmith_diag::Diagnostic;
use lanesmith_gcn::{self as gcn, Gpu, Operand, Slot, Target, Traits, decode, sreg};
use lanesmith_ir::{
    AddressWidth, Binding, Builder, CodeReader, Description, Float, Flow, Inst, Int, Layout, Location, Machine,
    Program, Reg, Snippet, Type, Written,
};

use crate::code::{Code, Places};
use crate::launch::{add_gds, add_scratch};
use crate::mode::Mode;
use crate::registers;
use crate::semantics::{self, Wave};

/// The assembler's default: round to nearest, and flush only the subnormals of singles.
const FLOAT_MODE: u8 = 0xc0;
const LDS_BYTES: u32 = 64 << 10;
const SCRATCH_BYTES: u32 = 64 << 10;

/// Raw code that one wave runs, with local, global-share and scratch memory but no buffers.
pub struct GcnSnippet {
    code: Code,
    places: Option<Places>,
    layout: Layout,
    written: Vec<Written>,
}

impl GcnSnippet {
    /// # Errors
    /// If the code does not fit in memory.
    pub fn new(gpu: Gpu, wave32: bool, bytes: Vec<u8>, places: Option<Places>) -> Result<Self, Diagnostic> {
        let target = Target::new(gpu.generation(), wave32);
        let mut layout = Layout::new(AddressWidth::Bits64);
        layout.shared_bytes = LDS_BYTES;
        let wave = Wave { gpu, target, vgprs: registers::VECTOR_COUNT, gds: add_gds(&mut layout)? };
        add_scratch(&mut layout, SCRATCH_BYTES, wave.lanes())?;
        let (written, size) = (written(&bytes, &wave), bytes.len() as u64);
        let start = layout.add_segment("the code", bytes, false)?;
        Ok(Self { code: Code { wave, image: start..start + size }, places, layout, written })
    }
}

fn mode() -> Mode {
    Mode::new(FLOAT_MODE, true, false)
}

impl Program for GcnSnippet {
    fn machine(&self) -> Machine {
        self.code.machine()
    }

    fn prologue(&self, _: &Builder) -> Location {
        Location { address: self.code.image.start, state: mode().0 }
    }

    fn lift(&self, at: Location, memory: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        if at.address == self.code.image.end {
            b.flow(Flow::Exit);
            return Ok(at);
        }
        self.code.lift(at, memory, b)
    }

    fn describe(&self, at: Location, memory: &dyn CodeReader) -> Description {
        self.code.describe(at, memory, self.places.as_ref())
    }

    fn register_name(&self, reg: Reg) -> Option<String> {
        self.code.register_name(reg)
    }
}

impl Snippet for GcnSnippet {
    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    fn binding(&self, name: &str) -> Option<Binding> {
        registers::binding(name, self.code.wave.target)
    }

    fn written(&self) -> Vec<Written> {
        self.written.clone()
    }
}

/// What the instructions write, as far as can be told without running them.
fn written(mut bytes: &[u8], wave: &Wave) -> Vec<Written> {
    let mut all: Vec<Written> = Vec::new();
    while let Ok((inst, length)) = decode(bytes, wave.target) {
        for (name, shown_as) in results(&inst, length, wave) {
            match all.iter_mut().find(|known| known.name == name) {
                Some(known) => known.shown_as = shown_as,
                None => all.push(Written { name, shown_as, remark: None }),
            }
        }
        bytes = &bytes[length..];
    }
    all
}

pub(crate) fn results(inst: &gcn::Inst, length: usize, wave: &Wave) -> Vec<(String, Option<Type>)> {
    let name = |reg| registers::name(reg, wave.target.generation);
    let mut results = Vec::new();
    for slot in [Slot::Dst, Slot::Sdst].into_iter().chain(inst.row.is(Traits::SWAPS).then_some(Slot::Src0)) {
        let (first, count, file) = match inst[slot] {
            Operand::Vector(regs) => (Reg::Vector(regs.first.into()), regs.count, "v"),
            Operand::Scalar(regs) if regs.first < sreg::EXEC => (Reg::Scalar(regs.first.into()), regs.count, "s"),
            _ => continue,
        };
        let (shown_as, number) = (shown_as(inst.row.ty(slot)), inst[slot].code() & 0xff);
        match name(first) {
            Some(low) if count == 2 && low.ends_with("_lo") => results.push((low.replace("_lo", ""), shown_as)),
            Some(low) if count == 2 && low.starts_with(file) => {
                results.push((format!("{file}[{number}:{}]", number + 1), shown_as))
            }
            _ => results.extend(
                (0..count).filter_map(|word| Some((name(first.offset(word.into()))?, shown_as.filter(|_| count == 1)))),
            ),
        }
    }
    let b = Builder::default();
    let Ok(next) = semantics::lift(inst, length, Location { address: 0, state: mode().0 }, wave, &b) else {
        return results;
    };
    let lifted = b.finish(next);
    for (reg, shown_as) in [(registers::SCC, Some(Type::Bool)), (registers::M0, None)] {
        if lifted.steps.iter().any(|step| matches!(step, Inst::Write(to, _) if *to == reg)) {
            results.extend(name(reg).map(|name| (name, shown_as)));
        }
    }
    if matches!(lifted.flow, Flow::SetMask(_)) {
        results.push(("exec".into(), None));
    }
    results
}

fn shown_as(ty: gcn::Type) -> Option<Type> {
    use gcn::Type::*;
    Some(match ty {
        F16 => Type::Float(Float::F16),
        F16x2 => Type::Float(Float::F16x2),
        F32 => Type::Float(Float::F32),
        F64 => Type::Float(Float::F64),
        I16 | I16x2 => Type::Int(Int::S16x2),
        U16 | U16x2 => Type::Int(Int::U16x2),
        I32 => Type::Int(Int::S32),
        U32 => Type::Int(Int::U32),
        I64 => Type::Int(Int::S64),
        U64 => Type::Int(Int::U64),
        _ => return None,
    })
}
