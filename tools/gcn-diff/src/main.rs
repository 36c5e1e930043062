//! Compares lanesmith with clrxasm and clrxdisasm, on random operands and modifiers for every row and form of the GCN table.
//!
//! ```sh
//! cargo run -p gcn-diff -- CLRX_FOLDER LLVM_MC [ROUNDS [SEED]]
//! ```
//!
//! Where clrxasm differs, llvm-mc arbitrates, on the whole line or on its `parts`. Where clrxdisasm differs, it is at fault
//! if clrxasm does not turn its text back into the bytes. Each difference goes to standard error, and one that is
//! lanesmith's fault or is unconfirmed fails the run.

mod oracles;
mod parts;
#[path = "../../../crates/gcn/tests/it/random.rs"]
mod random;
mod respell;
mod sample;
mod verdict;

use std::collections::BTreeMap;
use std::io;
use std::process::ExitCode;

use lanesmith_gcn::{Listing, ListingOptions, Target};
use oracles::{Oracles, SLOT};
use sample::Sample;
use verdict::{Answers, Verdict};

/// A verdict that replaces that of the line with this index, and the grounds for it.
type Revision = (usize, Verdict, String);

fn name(Target { generation, wave32 }: Target) -> String {
    format!("{generation}{}", if wave32 { "/wave32" } else { "" })
}

fn listings(oracles: &Oracles, all: &[Answers]) -> io::Result<Vec<Revision>> {
    let code: Vec<u8> = all.iter().flat_map(|answers| oracles::slot(&answers.ours)).collect();
    let options = ListingOptions { code_position: true, ..ListingOptions::default() };
    let mut text = String::new();
    Listing::new(oracles.target, options, 0).write_code(&mut text, &code, 0);
    let (ours, theirs) = (oracles::lines_by_position(&text), oracles.clrxdisasm(&code)?);
    let differs = |&index: &usize| ours.get(&(SLOT * index)) != theirs.get(&(SLOT * index));
    let agreed = (0..all.len()).filter(|&index| all[index].ours.is_some() && all[index].ours == all[index].clrx);
    let disputed: Vec<_> = agreed.filter(differs).collect();
    let lines: Vec<_> =
        disputed.iter().map(|index| theirs.get(&(SLOT * index)).map_or("missing", String::as_str)).collect();
    let revision = |((index, again), line): ((usize, _), &&str)| {
        // CLRX's two tools agree on a default for the mixed instructions that is not LLVM's.
        let is_right = again == all[index].ours && !line.contains("_mix");
        let verdict = if is_right { Verdict::LanesmithAtFault } else { Verdict::ClrxdisasmAtFault };
        (index, verdict, format!("; lanesmith lists {}, clrxdisasm {line}", ours[&(SLOT * index)]))
    };
    Ok(disputed.into_iter().zip(oracles.clrxasm(&lines)?).zip(&lines).map(revision).collect())
}

/// `rows` has a sample of each row and form.
fn compare(oracles: &Oracles, samples: &[Sample], rows: &[Sample]) -> io::Result<BTreeMap<Verdict, usize>> {
    let all = verdict::ask(oracles, samples)?;
    let open: Vec<_> = (0..all.len()).filter(|&index| all[index].verdict == Verdict::Unconfirmed).collect();
    let in_parts = parts::judge(oracles, &open.iter().map(|&at| (samples[at], &all[at])).collect::<Vec<_>>(), rows)?;
    let in_parts = open.into_iter().zip(in_parts).map(|(index, (verdict, grounds))| (index, verdict, grounds));
    let mut verdicts: Vec<_> = all.iter().map(|answers| (answers.verdict, String::new())).collect();
    for (index, verdict, grounds) in in_parts.chain(listings(oracles, &all)?) {
        verdicts[index] = (verdict, grounds);
    }
    let mut counts = BTreeMap::new();
    for (answers, (verdict, grounds)) in all.iter().zip(verdicts) {
        if !matches!(verdict, Verdict::Same | Verdict::AllRefuse) {
            eprintln!("{}\t{verdict:?}\t{}\t{answers}{grounds}", name(oracles.target), answers.line);
        }
        *counts.entry(verdict).or_default() += 1;
    }
    Ok(counts)
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [clrx, llvm_mc, numbers @ ..] = &arguments[..] else {
        return Err("usage: gcn-diff CLRX_FOLDER LLVM_MC [ROUNDS [SEED]]".into());
    };
    let number = |index: usize, default| numbers.get(index).map_or(Ok(default), |text| text.parse::<u64>());
    let (rounds, mut rng) = (number(0, 8)?.max(1), fastrand::Rng::with_seed(number(1, 1)?));
    let mut totals = BTreeMap::<Verdict, usize>::new();
    for target in random::targets() {
        let forms = (0..rounds).flat_map(|round| random::forms(target).map(move |form| (round, form)));
        let samples: Vec<_> =
            forms.map(|(round, (row, form))| Sample::draw(row, form, target, round, &mut rng)).collect();
        let (clrx, folder) = (std::path::absolute(clrx)?, tempfile::tempdir()?);
        let oracles = Oracles { clrx, llvm_mc: llvm_mc.into(), folder, target };
        let counts = compare(&oracles, &samples, &samples[..random::forms(target).count()])?;
        println!("{}: {counts:?}", name(target));
        counts.into_iter().for_each(|(verdict, count)| *totals.entry(verdict).or_default() += count);
    }
    println!("All {} lines: {totals:?}", totals.values().sum::<usize>());
    let has_failed = [Verdict::Unconfirmed, Verdict::LanesmithAtFault].iter().any(|it| totals.contains_key(it));
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
