//! Compares lanesmith with clrxasm and clrxdisasm, on random operands and modifiers for every row and form of the GCN table.
//!
//! ```sh
//! cargo run -p gcn-diff -- CLRX_FOLDER LLVM_MC [ROUNDS [SEED]]
//! ```
//!
//! Where clrxasm differs, llvm-mc arbitrates. Where clrxdisasm differs, it is at fault if clrxasm does not turn its text
//! back into the bytes. Each difference goes to standard error, and one that is lanesmith's fault fails the run.

mod oracles;
#[path = "../../../crates/gcn/tests/it/random.rs"]
mod random;

use std::collections::BTreeMap;
use std::io;
use std::process::ExitCode;

use lanesmith_gcn::{
    Encoding, Form, Inst, Listing, ListingOptions, Modifier, Operand, Slot, Target, Traits, Type, assemble_line,
};
use oracles::{Code, Oracles, SLOT};

/// A literal that is replaced by a float in the text.
const STAND_IN: u32 = 0x7654_3210;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// The same bytes and the same listing.
    Same,
    /// The same bytes, where llvm-mc chooses another encoding.
    SameButLlvmDiffers,
    AllRefuse,
    /// CLRX and lanesmith refuse the line by a rule that llvm-mc does not enforce.
    OnlyLlvm,
    /// clrxasm refuses the line or gives other bytes, and llvm-mc confirms ours.
    ClrxasmAtFault,
    ClrxdisasmAtFault,
    /// Neither oracle takes the line. lanesmith does, so that every listing assembles.
    OnlyLanesmith,
    /// lanesmith refuses the line or gives other bytes than clrxasm, and llvm-mc confirms neither.
    Undecided,
    LanesmithAtFault,
}

fn assemble(line: &str, target: Target) -> Code {
    assemble_line(line, target).ok().map(|(parsed, _)| parsed.code.as_bytes().to_vec())
}

/// Whether the error is one that llvm-mc lets through: it inlines or folds a literal where there is no room for one,
/// drops the second register of a compressed pair, and does not check three rules of AMD's manuals.
fn is_refused_by_rule(line: &str, target: Target) -> bool {
    const RULES: [&str; 6] = [
        "no room for a literal",
        "only one literal",
        "`dmask` must",
        "needs the `unorm`",
        "is `m0`",
        "the same register",
    ];
    assemble_line(line, target).is_err_and(|error| RULES.iter().any(|rule| error.message.contains(rule)))
}

/// Makes the modifiers likelier to be legal, mostly by dropping those that mean nothing for the operands' types.
fn tidy(inst: &mut Inst) {
    let row = inst.row;
    if row.encoding == Encoding::Mimg && row.ty(Slot::DATA) != Type::Void {
        inst.modifiers.set(Modifier::UNORM, 1);
    }
    if row.encoding == Encoding::Mimg && !inst.has(Modifier::DMASK) {
        inst.modifiers.set(Modifier::DMASK, 1);
    }
    let floats = (0..3).filter(|&index| row.ty(Slot::SOURCES[index]).is_float()).map(|index| 1 << index).sum::<u32>();
    let has_halves = row.types.iter().any(|ty| ty.is_half()) && inst.form == Form::Plain;
    let if_so = |condition: bool| if condition { u32::MAX } else { 0 };
    let kept = [
        (Modifier::NEG, floats),
        (Modifier::ABS, floats),
        (Modifier::NEG_HI, floats),
        (Modifier::SEXT, !floats),
        (Modifier::OMOD, if_so(row.ty(Slot::Dst).is_float())),
        (Modifier::CLAMP, if_so(floats != 0)),
        (Modifier::OP_SEL, if_so(has_halves || row.is(Traits::MIXED))),
    ];
    for (modifier, mask) in kept {
        inst.modifiers.set(modifier, inst.modifiers.get(modifier) & mask);
    }
}

struct Comparison<'a> {
    oracles: &'a Oracles,
    lines: Vec<&'a str>,
    ours: Vec<Code>,
    verdicts: Vec<Verdict>,
}

impl Comparison<'_> {
    fn report(&mut self, index: usize, verdict: Verdict, detail: &str) {
        let Target { generation, wave32 } = self.oracles.target;
        self.verdicts[index] = verdict;
        eprintln!("{generation}{}\t{verdict:?}\t{}\t{detail}", if wave32 { "/wave32" } else { "" }, self.lines[index]);
    }

    /// llvm-mc confirms bytes if it assembles the line to them. Where it refuses CLRX's spelling, it confirms ours if it
    /// disassembles them to a spelling of its own, from which we get the same bytes again.
    fn bytes(&mut self) -> io::Result<()> {
        let theirs = self.oracles.clrxasm(&self.lines)?;
        let assembled = self.oracles.llvm_assemble(&self.lines)?;
        let is_disputed = |&index: &usize| {
            self.ours[index] != theirs[index] || assembled[index].is_some() && self.ours[index] != assembled[index]
        };
        let disputed: Vec<_> = (0..self.lines.len()).filter(is_disputed).collect();
        let respelt =
            self.oracles.llvm_disassemble(&disputed.iter().map(|&index| &self.ours[index]).collect::<Vec<_>>())?;
        for (index, respelt) in disputed.into_iter().zip(respelt) {
            let llvm = &assembled[index];
            let (ours, theirs) = (&self.ours[index], &theirs[index]);
            let again = respelt.as_ref().and_then(|line| assemble(line, self.oracles.target));
            let verdict = match (llvm, theirs) {
                (Some(_), None) if is_refused_by_rule(self.lines[index], self.oracles.target) => Verdict::OnlyLlvm,
                (Some(_), _) if ours.is_none() => Verdict::LanesmithAtFault,
                _ if ours == theirs => Verdict::SameButLlvmDiffers,
                (Some(_), _) if llvm == ours => Verdict::ClrxasmAtFault,
                (Some(_), _) if llvm == theirs => Verdict::LanesmithAtFault,
                _ if again.is_some() && again == *ours => Verdict::ClrxasmAtFault,
                (None, None) => Verdict::OnlyLanesmith,
                _ => Verdict::Undecided,
            };
            let [ours, theirs, llvm] = [ours, theirs, llvm].map(|code| match code {
                Some(code) => code.iter().map(|byte| format!("{byte:02x}")).collect(),
                None => "refuses".to_owned(),
            });
            let respelt = respelt.map(|line| format!(", and reads ours as {line}")).unwrap_or_default();
            self.report(index, verdict, &format!("lanesmith {ours}, clrxasm {theirs}, llvm-mc {llvm}{respelt}"));
        }
        Ok(())
    }

    fn listings(&mut self) -> io::Result<()> {
        let code: Vec<u8> = self.ours.iter().flat_map(oracles::slot).collect();
        let options = ListingOptions { code_position: true, ..ListingOptions::default() };
        let mut text = String::new();
        Listing::new(self.oracles.target, options, 0).write_code(&mut text, &code, 0);
        let (ours, theirs) = (oracles::lines_by_position(&text), self.oracles.clrxdisasm(&code)?);
        let differs = |&index: &usize| ours.get(&(SLOT * index)) != theirs.get(&(SLOT * index));
        let disputed: Vec<_> =
            (0..self.lines.len()).filter(|&index| self.verdicts[index] == Verdict::Same).filter(differs).collect();
        let lines: Vec<_> =
            disputed.iter().map(|index| theirs.get(&(SLOT * index)).map_or("missing", String::as_str)).collect();
        for ((index, again), line) in disputed.into_iter().zip(self.oracles.clrxasm(&lines)?).zip(lines) {
            // CLRX's two tools agree on a default for the mixed instructions that is not LLVM's.
            let is_right = again == self.ours[index] && !line.contains("_mix");
            let verdict = if is_right { Verdict::LanesmithAtFault } else { Verdict::ClrxdisasmAtFault };
            self.report(index, verdict, &format!("lanesmith lists {}, clrxdisasm {line}", ours[&(SLOT * index)]));
        }
        Ok(())
    }
}

fn compare(oracles: &Oracles, lines: &[String]) -> io::Result<BTreeMap<Verdict, usize>> {
    let ours: Vec<Code> = lines.iter().map(|line| assemble(line, oracles.target)).collect();
    let verdicts = ours.iter().map(|code| if code.is_some() { Verdict::Same } else { Verdict::AllRefuse }).collect();
    let mut comparison = Comparison { oracles, lines: lines.iter().map(String::as_str).collect(), ours, verdicts };
    comparison.bytes()?;
    comparison.listings()?;
    let mut counts = BTreeMap::new();
    comparison.verdicts.into_iter().for_each(|verdict| *counts.entry(verdict).or_default() += 1);
    Ok(counts)
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [clrx, llvm_mc, numbers @ ..] = &arguments[..] else {
        return Err("usage: gcn-diff CLRX_FOLDER LLVM_MC [ROUNDS [SEED]]".into());
    };
    let number = |index: usize, default| numbers.get(index).map_or(Ok(default), |text| text.parse::<u64>());
    let (rounds, mut rng) = (number(0, 8)?, fastrand::Rng::with_seed(number(1, 1)?));
    let mut totals = BTreeMap::<Verdict, usize>::new();
    for target in random::targets() {
        let mut lines = Vec::new();
        for round in 0..rounds {
            for (row, form) in random::forms(target) {
                let mut inst = random::instruction(row, form, target, &mut rng);
                if round % 4 != 3 {
                    tidy(&mut inst);
                }
                // A float has other bits at each width, so every fourth round has one in the first source.
                let has_float = round % 4 == 2 && row.encoding.is_valu() && row.ty(Slot::Src0).is_float();
                if has_float && matches!(form, Form::Plain | Form::Vop3) {
                    (inst[Slot::Src0], inst.literal) = (Operand::Literal, STAND_IN);
                }
                let float = ["1.5", "0.1", "3e2", "0x1.8p-3", "2.5s", "1.0", "0.0", "0.15915494"][rng.usize(..8)];
                lines.push(inst.display(target).replace(&format!("{STAND_IN:#x}"), float));
            }
        }
        let (clrx, folder) = (std::path::absolute(clrx)?, tempfile::tempdir()?);
        let counts = compare(&Oracles { clrx, llvm_mc: llvm_mc.into(), folder, target }, &lines)?;
        println!("{}{}: {counts:?}", target.generation, if target.wave32 { " wave32" } else { "" });
        counts.into_iter().for_each(|(verdict, count)| *totals.entry(verdict).or_default() += count);
    }
    println!("All {} lines: {totals:?}", totals.values().sum::<usize>());
    Ok(if totals.contains_key(&Verdict::LanesmithAtFault) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
