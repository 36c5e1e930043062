//! Every opcode: the targets that have it, and the function that lifts it.

use std::sync::OnceLock;

use lanesmith_ir::FloatOp::{Add, Fma, Mul};
use lanesmith_ir::IntOp;
use lanesmith_ir::Space::{Generic, Global, Private, Shared};
use rustc_hash::FxHashMap;

use super::{Lifter, atomic, bits, convert, dpx, exchange, float, flow, half, integer, legacy, memory, tokens, warp};
use crate::error::{Error, Result, Span};
use crate::register::File;
use crate::syntax::Statement;
use crate::target::{ALL, LEGACY, MODERN, Target, Targets, sm};

pub struct Row {
    name: &'static str,
    targets: Targets,
    /// Whether it works on uniform registers and predicates alone.
    pub uniform: bool,
    pub lift: fn(&Lifter),
}

const fn row(name: &'static str, targets: Targets, lift: fn(&Lifter)) -> Row {
    Row { name, targets, uniform: false, lift }
}

const fn uniform(name: &'static str, targets: Targets, lift: fn(&Lifter)) -> Row {
    Row { name, targets, uniform: true, lift }
}

const FUSED_DPX: Targets = sm!(90..103);
const DPX: Targets = sm!(90..107, 120..);
const BLACKWELL: Targets = sm!(100..);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    // Half precision
    row("HADD2", ALL, |x| half::arithmetic(x, Add)),
    row("HMUL2", ALL, |x| half::arithmetic(x, Mul)),
    row("HFMA2", ALL, |x| half::arithmetic(x, Fma)),
    row("HADD2_32I", LEGACY, |x| half::arithmetic(x, Add)),
    row("HMUL2_32I", LEGACY, |x| half::arithmetic(x, Mul)),
    row("HFMA2_32I", LEGACY, |x| half::arithmetic(x, Fma)),
    row("HSET2", ALL, half::hset2),
    row("HSETP2", ALL, half::hsetp2),
    row("HMNMX2", sm!(80..), |x| half::extreme(x, 2)),
    row("VHMNMX", sm!(90..110), |x| half::extreme(x, 3)),
    // DPX
    row("VIADD", DPX, dpx::viadd),
    row("VIMNMX", DPX, dpx::vimnmx),
    row("VIMNMX3", FUSED_DPX, dpx::vimnmx3),
    row("VIADDMNMX", FUSED_DPX, dpx::viaddmnmx),
    row("VISET", sm!(107..107), dpx::viset),
    // Integers
    row("IADD", sm!(53..61, 100..), integer::iadd),
    row("IADD3", ALL, integer::iadd3),
    row("IMAD", MODERN, integer::imad),
    row("LEA", ALL, integer::lea),
    row("ISETP", ALL, integer::isetp),
    row("IMNMX", ALL, integer::imnmx),
    row("IABS", MODERN, integer::iabs),
    row("VABSDIFF", MODERN, integer::vabsdiff),
    row("VABSDIFF4", MODERN, integer::vabsdiff4),
    row("IDP", sm!(61..), integer::idp),
    row("IADD32I", LEGACY, integer::iadd),
    row("ISCADD", LEGACY, legacy::iscadd),
    row("ISCADD32I", LEGACY, legacy::iscadd),
    row("ISET", LEGACY, integer::iset),
    row("ICMP", LEGACY, legacy::icmp),
    row("XMAD", LEGACY, legacy::xmad),
    // Bits
    row("MOV", ALL, bits::mov),
    row("SEL", ALL, bits::sel),
    row("LOP3", ALL, bits::lop3),
    row("PLOP3", MODERN, bits::plop3),
    row("SHF", ALL, bits::shf),
    row("PRMT", ALL, bits::prmt),
    row("POPC", ALL, bits::popc),
    row("BREV", MODERN, bits::brev),
    row("FLO", ALL, bits::flo),
    row("BMSK", MODERN, bits::bmsk),
    row("SGXT", MODERN, bits::sgxt),
    row("P2R", MODERN, bits::p2r),
    row("R2P", MODERN, bits::r2p),
    row("MOV32I", LEGACY, bits::mov),
    row("LOP", LEGACY, legacy::lop),
    row("LOP32I", LEGACY, legacy::lop),
    row("PSETP", LEGACY, legacy::psetp),
    row("BFE", LEGACY, legacy::bfe),
    row("BFI", LEGACY, legacy::bfi),
    row("SHL", LEGACY, |x| legacy::shift(x, IntOp::Shl)),
    row("SHR", LEGACY, |x| legacy::shift(x, IntOp::Shr)),
    // Single and double precision
    row("FADD", ALL, |x| float::single(x, Add)),
    row("FMUL", ALL, |x| float::single(x, Mul)),
    row("FFMA", ALL, |x| float::single(x, Fma)),
    row("FADD32I", LEGACY, |x| float::single(x, Add)),
    row("FMUL32I", LEGACY, |x| float::single(x, Mul)),
    row("FFMA32I", LEGACY, |x| float::single(x, Fma)),
    row("FADD2", BLACKWELL, |x| float::pair(x, Add)),
    row("FMUL2", BLACKWELL, |x| float::pair(x, Mul)),
    row("FFMA2", BLACKWELL, |x| float::pair(x, Fma)),
    row("FHADD", BLACKWELL, |x| float::mixed(x, Add)),
    row("FHFMA", BLACKWELL, |x| float::mixed(x, Fma)),
    row("FMNMX", ALL, |x| float::extreme(x, 2)),
    row("FMNMX3", BLACKWELL, |x| float::extreme(x, 3)),
    row("FSEL", MODERN, float::fsel),
    row("FSET", ALL, float::fset),
    row("FSETP", ALL, float::fsetp),
    row("FCHK", MODERN, float::fchk),
    row("MUFU", ALL, float::mufu),
    row("RRO", LEGACY, legacy::rro),
    row("DADD", ALL, |x| float::double(x, Add)),
    row("DMUL", ALL, |x| float::double(x, Mul)),
    row("DFMA", ALL, |x| float::double(x, Fma)),
    row("DSETP", ALL, float::dsetp),
    // Conversions
    row("I2F", ALL, convert::i2f),
    row("I2FP", sm!(86..), convert::i2f),
    row("F2I", ALL, convert::f2i),
    row("F2F", ALL, convert::f2f),
    row("F2FP", MODERN, convert::f2fp),
    row("F2IP", sm!(86..), convert::f2ip),
    row("FRND", MODERN, convert::frnd),
    row("I2I", ALL, convert::i2i),
    row("I2IP", MODERN, convert::i2ip),
    // Memory
    row("LD", MODERN, |x| memory::load(x, Generic)),
    row("LDG", ALL, |x| memory::load(x, Global)),
    row("LDS", ALL, |x| memory::load(x, Shared)),
    row("LDL", ALL, |x| memory::load(x, Private)),
    row("LDC", ALL, memory::ldc),
    row("ST", MODERN, |x| memory::store(x, Generic)),
    row("STG", ALL, |x| memory::store(x, Global)),
    row("STS", ALL, |x| memory::store(x, Shared)),
    row("STL", ALL, |x| memory::store(x, Private)),
    row("ATOM", MODERN, |x| atomic::atomic(x, Generic, true)),
    row("ATOMG", MODERN, |x| atomic::atomic(x, Global, true)),
    row("ATOMS", MODERN, |x| atomic::atomic(x, Shared, true)),
    row("RED", sm!(75..89), |x| atomic::atomic(x, Global, false)),
    row("REDG", sm!(90..), |x| atomic::atomic(x, Global, false)),
    row("QSPC", MODERN, memory::qspc),
    row("MEMBAR", ALL, memory::membar),
    row("CCTL", MODERN, memory::cctl),
    row("CCTLL", MODERN, memory::cctl),
    // The warp
    row("S2R", ALL, |x| warp::s2r(x, 1)),
    row("CS2R", MODERN, warp::cs2r),
    row("R2UR", MODERN, warp::r2ur),
    row("SHFL", ALL, exchange::shfl),
    row("VOTE", ALL, |x| exchange::vote(x, [File::General, File::Predicate])),
    row("VOTEU", MODERN, |x| exchange::vote(x, [File::Uniform, File::UniformPredicate])),
    row("MATCH", MODERN, exchange::match_lanes),
    row("REDUX", sm!(80..), exchange::redux),
    row("CREDUX", BLACKWELL, exchange::redux),
    row("ELECT", sm!(90..), warp::elect),
    // Control
    row("BRA", ALL, flow::bra),
    row("BRX", MODERN, flow::brx),
    row("BRXU", MODERN, flow::brx),
    row("CALL", MODERN, flow::call),
    row("RET", MODERN, flow::ret),
    row("LEPC", MODERN, flow::lepc),
    row("RPCMOV", MODERN, flow::rpcmov),
    row("EXIT", ALL, flow::exit),
    row("BPT", ALL, flow::trap),
    row("BSSY", MODERN, flow::bssy),
    row("BSYNC", MODERN, flow::bsync),
    row("BREAK", MODERN, flow::leave),
    row("BMOV", MODERN, flow::bmov),
    row("WARPSYNC", MODERN, exchange::warpsync),
    row("ENDCOLLECTIVE", sm!(90..), exchange::endcollective),
    row("SSY", LEGACY, tokens::push),
    row("SYNC", LEGACY, |x| tokens::pop(x, "SSY")),
    row("PBK", LEGACY, tokens::push),
    row("BRK", LEGACY, |x| tokens::pop(x, "PBK")),
    row("BAR", ALL, flow::bar),
    row("B2R", ALL, flow::b2r),
    row("YIELD", MODERN, flow::yield_turn),
    row("NANOSLEEP", MODERN, flow::nanosleep),
    row("DEPBAR", ALL, flow::depbar),
    // It is all that is left of a `__syncwarp()` where the compiler knows the warp to be together.
    row("NOP", ALL, |x| x.note(lanesmith_ir::Note::Meet)),
    // It only counts, for a profiler.
    row("PMTRIG", ALL, |x| _ = x.word()),
    row("ERRBAR", MODERN, |_| {}),
    row("CGAERRBAR", sm!(90..), |_| {}),
    // These order one launch after another, and launches never overlap here.
    row("ACQBULK", sm!(90..), |_| {}),
    row("PREEXIT", sm!(90..), |_| {}),
    // The uniform datapath
    uniform("UMOV", MODERN, bits::mov),
    uniform("USEL", MODERN, bits::sel),
    uniform("UIADD3", MODERN, integer::iadd3),
    uniform("UIMAD", MODERN, integer::imad),
    uniform("ULEA", MODERN, integer::lea),
    uniform("UISETP", MODERN, integer::isetp),
    uniform("ULOP3", MODERN, bits::lop3),
    uniform("UPLOP3", MODERN, bits::plop3),
    uniform("USHF", MODERN, bits::shf),
    uniform("UPRMT", MODERN, bits::prmt),
    uniform("UPOPC", MODERN, bits::popc),
    uniform("UBREV", MODERN, bits::brev),
    uniform("UFLO", MODERN, bits::flo),
    uniform("UBMSK", MODERN, bits::bmsk),
    uniform("USGXT", MODERN, bits::sgxt),
    uniform("UP2UR", MODERN, bits::p2r),
    uniform("UR2UP", MODERN, bits::r2p),
    uniform("ULEPC", sm!(90..), flow::lepc),
    uniform("S2UR", MODERN, |x| warp::s2r(x, 1)),
    uniform("CS2UR", BLACKWELL, warp::cs2r),
    uniform("ULDC", sm!(75..90), memory::ldc),
    uniform("LDCU", BLACKWELL, memory::ldc),
    uniform("UIMNMX", BLACKWELL, integer::imnmx),
    uniform("UIABS", BLACKWELL, integer::iabs),
    uniform("UVIADD", BLACKWELL, dpx::viadd),
    uniform("UVIMNMX", BLACKWELL, dpx::vimnmx),
    uniform("UFADD", BLACKWELL, |x| float::single(x, Add)),
    uniform("UFMUL", BLACKWELL, |x| float::single(x, Mul)),
    uniform("UFFMA", BLACKWELL, |x| float::single(x, Fma)),
    uniform("UFHADD", BLACKWELL, |x| float::mixed(x, Add)),
    uniform("UFHFMA", BLACKWELL, |x| float::mixed(x, Fma)),
    uniform("UFMNMX", BLACKWELL, |x| float::extreme(x, 2)),
    uniform("UFSEL", BLACKWELL, float::fsel),
    uniform("UFSET", BLACKWELL, float::fset),
    uniform("UFSETP", BLACKWELL, float::fsetp),
    uniform("UI2F", BLACKWELL, convert::i2f),
    uniform("UI2FP", BLACKWELL, convert::i2f),
    uniform("UF2I", BLACKWELL, convert::f2i),
    uniform("UF2IP", BLACKWELL, convert::f2ip),
    uniform("UF2F", BLACKWELL, convert::f2f),
    uniform("UF2FP", MODERN, convert::f2fp),
    uniform("UFRND", BLACKWELL, convert::frnd),
    uniform("UI2I", BLACKWELL, convert::i2i),
    uniform("UI2IP", BLACKWELL, convert::i2ip),
];

/// The families that are not implemented, by how their opcodes start.
const UNIMPLEMENTED: [(&str, &str); 4] = [
    (
        "tensor core instructions",
        "HMMA IMMA DMMA BMMA QMMA OMMA HGMMA IGMMA QGMMA BGMMA WARPGROUP UTC LDTM STTM LDSM STSM MOVM",
    ),
    ("texture and surface instructions", "TEX TLD TXD TXQ TMML SULD SUST SUATOM SURED SUQUERY"),
    ("asynchronous copies and their barriers", "LDGSTS LDGDEPBAR ARRIVES UBLK UTMA SYNCS FENCE STAS REDAS"),
    ("clusters", "UCGABAR CGABAR UGETNEXTWORKID"),
];

pub fn not_on_target(span: Span, what: &str, target: Target, targets: Targets) -> Error {
    Error::new(span, format!("{what} is not available on {target}, only on {targets}"))
}

pub fn find(statement: &Statement, target: Target) -> Result<&'static Row> {
    static INDEX: OnceLock<FxHashMap<&str, &Row>> = OnceLock::new();
    let index = INDEX.get_or_init(|| ROWS.iter().map(|row| (row.name, row)).collect());
    let (opcode, span) = (statement.opcode, statement.mnemonic.clone());
    match index.get(opcode) {
        Some(row) if target.is_in(row.targets) => Ok(row),
        // Old chips have many of these in some form.
        Some(row) if target.is_in(LEGACY) && row.targets.0 == MODERN.0 && !row.uniform => {
            Err(Error::new(span, format!("`{opcode}` is not implemented on {target}, only on {MODERN}")))
        }
        Some(row) => Err(not_on_target(span, &format!("`{opcode}`"), target, row.targets)),
        None => Err(unknown(opcode, span)),
    }
}

fn unknown(opcode: &str, span: Span) -> Error {
    let family = UNIMPLEMENTED.iter().find(|(_, starts)| starts.split(' ').any(|start| opcode.starts_with(start)));
    if let Some((family, _)) = family {
        return Error::new(span, format!("`{opcode}` cannot run: {family} are not implemented"));
    }
    let error = Error::new(span, format!("`{opcode}` is not an instruction, or is not implemented"));
    match lanesmith_diag::did_you_mean(&opcode.to_ascii_uppercase(), ROWS.iter().map(|row| row.name)) {
        Some(help) => error.help(help),
        None => error,
    }
}
