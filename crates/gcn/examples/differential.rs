//! Compares this crate with clrxasm, clrxdisasm and llvm-mc, on random operands and modifiers for every row and form.
//!
//! ```sh
//! cargo run -p lanesmith-gcn --example differential -- CLRX_DIRECTORY LLVM_MC [ROUNDS [SEED]]
//! ```
//!
//! Where clrxasm differs, llvm-mc arbitrates: it confirms bytes by reading them and writing them back unchanged, or, since
//! it cannot disassemble GCN 1.0 and 1.1, by assembling the text to them. Where clrxdisasm differs, it is at fault if clrxasm
//! does not turn its text back into the bytes. Each difference goes to standard error, and one of ours fails the run.

#[path = "../tests/it/random.rs"]
mod random;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use lanesmith_gcn::{Generation, Listing, ListingOptions, Target, assemble_line, decode};

/// Each instruction gets a slot of this many bytes, padded with no-ops, so that one that differs displaces no other.
const SLOT: usize = 32;

/// A line, and its bytes if it assembles.
struct Sample {
    text: String,
    code: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Same,
    ClrxAtFault,
    /// llvm-mc confirms neither side, as with reserved values and forms that only lanesmith takes.
    Undecided,
    LanesmithAtFault,
}

struct Oracles {
    clrx: PathBuf,
    llvm_mc: PathBuf,
    folder: tempfile::TempDir,
    target: Target,
}

fn slot(code: &[u8]) -> Vec<u8> {
    code.iter().copied().chain(lanesmith_gcn::NOP.to_le_bytes().into_iter().cycle()).take(SLOT).collect()
}

impl Oracles {
    /// Runs `program` on a file that holds `input`, and returns its standard output and standard error.
    fn run(&self, program: &Path, flags: &str, input: &[u8]) -> io::Result<(String, String)> {
        std::fs::write(self.folder.path().join("in"), input)?;
        let output =
            Command::new(program).args(flags.split_whitespace()).arg("in").current_dir(&self.folder).output()?;
        Ok((String::from_utf8_lossy(&output.stdout).into(), String::from_utf8_lossy(&output.stderr).into()))
    }

    fn clrx_flags(&self, others: &str) -> String {
        format!("{others} -A {} {}", self.target.generation, if self.target.wave32 { "--wave32" } else { "" })
    }

    /// What clrxasm makes of each line.
    fn clrxasm(&self, lines: &[&str]) -> io::Result<Vec<Sample>> {
        let assemble = |refused: &BTreeSet<usize>| {
            let line = |(index, line): (usize, &&str)| {
                format!("{}; .align {SLOT}\n", if refused.contains(&index) { "s_nop 0" } else { line })
            };
            let source: String = lines.iter().enumerate().map(line).collect();
            self.run(
                &self.clrx.join("clrxasm"),
                &self.clrx_flags("-w -b rawcode -o out"),
                format!("{source}s_nop 0\n").as_bytes(),
            )
        };
        let mut refused = BTreeSet::new();
        // Undefined symbols are reported only once nothing else is wrong.
        for _ in 0..3 {
            let errors = assemble(&refused)?.1;
            refused.extend(
                errors.lines().filter_map(|line| line.split(':').nth(1)?.parse::<usize>().ok()?.checked_sub(1)),
            );
        }
        let code = std::fs::read(self.folder.path().join("out"))?;
        std::fs::remove_file(self.folder.path().join("out"))?;
        let sample = |(index, (text, slot)): (usize, (&&str, &[u8]))| {
            let len = decode(slot, self.target).map_or(SLOT, |(_, len)| len);
            Sample { text: text.to_string(), code: (!refused.contains(&index)).then(|| slot[..len].to_vec()) }
        };
        Ok(lines.iter().zip(code.chunks(SLOT)).enumerate().map(sample).collect())
    }

    /// By position, the lines of clrxdisasm's listing and of ours.
    fn listings(&self, code: &[u8]) -> io::Result<[BTreeMap<usize, String>; 2]> {
        let mut listing =
            Listing::new(self.target, ListingOptions { code_position: true, ..ListingOptions::default() }, 0);
        let mut ours = String::new();
        listing.write_code(&mut ours, code, 0);
        let theirs = self.run(&self.clrx.join("clrxdisasm"), &self.clrx_flags("-r"), code)?.0;
        let entry = |line: &str| {
            let (position, text) = line.strip_prefix("/*")?.split_once("*/")?;
            Some((usize::from_str_radix(position, 16).ok()?, text.split_whitespace().collect::<Vec<_>>().join(" ")))
        };
        Ok([theirs, ours].map(|listing| listing.lines().filter_map(entry).collect()))
    }

    /// For each sample, whether llvm-mc confirms its bytes.
    fn llvm(&self, samples: &[&Sample]) -> io::Result<Vec<bool>> {
        let cpu =
            ["tahiti", "bonaire", "fiji", "gfx900", "gfx906", "gfx1010", "gfx1011"][self.target.generation as usize];
        let width = if self.target.wave32 { "" } else { "-mattr=+wavefrontsize64" };
        let reads_bytes = self.target.generation >= Generation::Gcn1_2;
        let flags = format!(
            "-arch=amdgcn -mcpu={cpu} {width} -show-encoding {}",
            if reads_bytes { "-disassemble" } else { "" }
        );
        let list = |sample: &Sample| {
            format!(
                "[{}]",
                sample.code.iter().flatten().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(",")
            )
        };
        let input: String =
            samples.iter().map(|it| if reads_bytes { list(it) } else { it.text.replace(" vop3", "") } + "\n").collect();
        let output = self.run(&self.llvm_mc, &flags, input.as_bytes())?.0;
        let valid = output.lines().filter(|line| !line.contains("/*"));
        let confirmed: BTreeSet<_> = valid.filter_map(|line| Some(line.split_once("; encoding: ")?.1)).collect();
        Ok(samples.iter().map(|it| confirmed.contains(&*list(it))).collect())
    }
}

/// Judges each sample's bytes, and then its listing.
fn compare(oracles: &Oracles, ours: &[Sample]) -> io::Result<Vec<Verdict>> {
    let Target { generation, wave32 } = oracles.target;
    let report = |verdict, how, text: &str| {
        eprintln!("{generation}{}\t{verdict:?}\t{how}\t{text}", if wave32 { "/wave32" } else { "" })
    };
    let mut verdicts = vec![Verdict::Same; ours.len()];

    let theirs = oracles.clrxasm(&ours.iter().map(|sample| &*sample.text).collect::<Vec<_>>())?;
    let disputed: Vec<_> = (0..ours.len()).filter(|index| ours[*index].code != theirs[*index].code).collect();
    let [for_us, for_them] =
        [ours, &theirs].map(|side| oracles.llvm(&disputed.iter().map(|index| &side[*index]).collect::<Vec<_>>()));
    for (&index, confirmed) in disputed.iter().zip(for_us?.into_iter().zip(for_them?)) {
        verdicts[index] = match confirmed {
            (true, _) => Verdict::ClrxAtFault,
            (false, true) => Verdict::LanesmithAtFault,
            (false, false) => Verdict::Undecided,
        };
        let how = match (&ours[index].code, &theirs[index].code) {
            (None, _) => "lanesmith refuses",
            (_, None) => "clrxasm refuses",
            _ => "other bytes",
        };
        report(verdicts[index], how, &ours[index].text);
    }

    let code: Vec<_> = ours.iter().flat_map(|sample| slot(sample.code.as_deref().unwrap_or_default())).collect();
    let [their_lines, our_lines] = oracles.listings(&code)?;
    let differs = |index: &usize| {
        verdicts[*index] == Verdict::Same && their_lines.get(&(SLOT * index)) != our_lines.get(&(SLOT * index))
    };
    let disputed: Vec<_> = (0..ours.len()).filter(differs).collect();
    let lines: Vec<_> =
        disputed.iter().map(|index| their_lines.get(&(SLOT * index)).map_or("missing", String::as_str)).collect();
    for (&index, again) in disputed.iter().zip(oracles.clrxasm(&lines)?) {
        // CLRX's two tools agree on a default for the mixed instructions that is not LLVM's.
        verdicts[index] = if again.code == ours[index].code && !again.text.contains("_mix") {
            Verdict::LanesmithAtFault
        } else {
            Verdict::ClrxAtFault
        };
        report(verdicts[index], "other listing", &format!("{} | {}", our_lines[&(SLOT * index)], again.text));
    }
    Ok(verdicts)
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [clrx, llvm_mc, numbers @ ..] = &arguments[..] else {
        return Err("usage: differential CLRX_DIRECTORY LLVM_MC [ROUNDS [SEED]]".into());
    };
    let number = |index: usize, default| numbers.get(index).map_or(Ok(default), |text| text.parse::<u64>());
    let (rounds, mut rng, mut failed) = (number(0, 8)?, fastrand::Rng::with_seed(number(1, 1)?), false);
    for target in random::targets() {
        let sample = |(row, form)| {
            let text = random::instruction(row, form, target, &mut rng).display(target);
            let code = assemble_line(&text, target).ok().map(|(parsed, _)| parsed.code.as_bytes().to_vec());
            Sample { text, code }
        };
        let samples: Vec<_> = (0..rounds).flat_map(|_| random::forms(target)).map(sample).collect();
        let oracles =
            Oracles { clrx: std::path::absolute(clrx)?, llvm_mc: llvm_mc.into(), folder: tempfile::tempdir()?, target };
        let mut counts = BTreeMap::new();
        compare(&oracles, &samples)?.into_iter().for_each(|verdict| *counts.entry(verdict).or_insert(0) += 1);
        let refused = samples.iter().filter(|sample| sample.code.is_none()).count();
        println!("{target:?}: {} lines, {refused} of them refused: {counts:?}", samples.len());
        failed |= counts.contains_key(&Verdict::LanesmithAtFault);
    }
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
