//! Running clrxasm, clrxdisasm and llvm-mc on many instructions at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use lanesmith_gcn::{NOP, Target, decode};

/// Each instruction gets a slot of this many bytes, padded with no-ops, so that one that differs displaces no other.
pub const SLOT: usize = 32;

/// An instruction's bytes, unless it was refused.
pub type Code = Option<Vec<u8>>;

/// An instruction as llvm-mc shows it: its text and its bytes.
pub type Shown = (String, Vec<u8>);

pub fn slot(code: &Code) -> impl Iterator<Item = u8> {
    code.iter().flatten().copied().chain(NOP.to_le_bytes().into_iter().cycle()).take(SLOT)
}

/// By position, the lines of a listing, with their white space folded.
pub fn lines_by_position(listing: &str) -> BTreeMap<usize, String> {
    let entry = |line: &str| {
        let (position, text) = line.strip_prefix("/*")?.split_once("*/")?;
        Some((usize::from_str_radix(position, 16).ok()?, text.split_whitespace().collect::<Vec<_>>().join(" ")))
    };
    listing.lines().filter_map(entry).collect()
}

pub struct Oracles {
    pub clrx: PathBuf,
    pub llvm_mc: PathBuf,
    pub folder: tempfile::TempDir,
    pub target: Target,
}

impl Oracles {
    /// Runs `program` on a file that holds `input`, and returns its standard output and standard error.
    fn run(&self, program: &Path, flags: &str, input: &[u8]) -> io::Result<[String; 2]> {
        fs::write(self.folder.path().join("in"), input)?;
        let output = Command::new(program).args(flags.split_whitespace()).arg("in").current_dir(&self.folder).output();
        let output = output.map_err(|cause| io::Error::other(format!("cannot run {}: {cause}", program.display())))?;
        Ok([output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into()))
    }

    fn clrx(&self, program: &str, flags: &str, input: &[u8]) -> io::Result<[String; 2]> {
        let wave = if self.target.wave32 { "--wave32" } else { "" };
        self.run(&self.clrx.join(program), &format!("{flags} -A {} {wave}", self.target.generation), input)
    }

    pub fn clrxasm(&self, lines: &[&str]) -> io::Result<Vec<Code>> {
        let mut refused = BTreeSet::new();
        // Undefined symbols are reported only once nothing else is wrong.
        loop {
            let line = |index| if refused.contains(&index) { "s_nop 0" } else { lines[index] };
            let source: String = (0..lines.len()).map(|index| format!("{}; .align {SLOT}\n", line(index))).collect();
            let [_, errors] = self.clrx("clrxasm", "-w -b rawcode -o out", format!("{source}s_nop 0\n").as_bytes())?;
            let before = refused.len();
            refused.extend(
                errors.lines().filter_map(|line| line.split(':').nth(1)?.parse::<usize>().ok()?.checked_sub(1)),
            );
            if refused.len() == before {
                break;
            }
        }
        let out = self.folder.path().join("out");
        let bytes = fs::read(&out)?;
        fs::remove_file(out)?;
        let code = |slot: &[u8]| slot[..decode(slot, self.target).map_or(SLOT, |(_, len)| len)].to_vec();
        Ok(bytes
            .chunks_exact(SLOT)
            .enumerate()
            .map(|(index, slot)| (!refused.contains(&index)).then(|| code(slot)))
            .collect())
    }

    pub fn clrxdisasm(&self, code: &[u8]) -> io::Result<BTreeMap<usize, String>> {
        self.clrx("clrxdisasm", "-r", code).map(|[listing, _]| lines_by_position(&listing))
    }

    /// What llvm-mc shows for each input, if that is one instruction. `marker` is [`MARKER`] as an input.
    fn llvm(&self, flags: &str, inputs: impl Iterator<Item = String>, marker: &str) -> io::Result<Vec<Option<Shown>>> {
        let cpu =
            ["tahiti", "bonaire", "fiji", "gfx900", "gfx906", "gfx1010", "gfx1011"][self.target.generation as usize];
        let wave = if self.target.wave32 { "" } else { "-mattr=+wavefrontsize64" };
        let input: String = inputs.map(|input| format!("{input}\n{marker}\n")).collect();
        let flags = format!("-triple=amdgcn -mcpu={cpu} {wave} -show-encoding {flags}");
        let [output, _] = self.run(&self.llvm_mc, &flags, input.as_bytes())?;
        let entry = |line: &str| {
            let (text, list) = line.split_once("; encoding: [")?;
            let bytes = list.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(byte.get(2..)?, 16).ok());
            Some((text.trim().to_owned(), bytes.collect::<Option<Vec<u8>>>().unwrap_or_default()))
        };
        let entries: Vec<_> = output.lines().filter_map(entry).collect();
        let runs = entries.split_inclusive(|(_, bytes)| *bytes == MARKER);
        Ok(runs.map(|run| if let [only, _] = run { Some(only.clone()) } else { None }).collect())
    }

    pub fn llvm_assemble(&self, lines: Vec<String>) -> io::Result<Vec<Code>> {
        let count = lines.len();
        let results = self.llvm("", lines.into_iter(), "s_sleep 0x5a5a")?;
        counted(results.into_iter().map(|result| Some(result?.1)).collect(), count)
    }

    /// Each instruction that llvm-mc reads without complaint, with the bytes that it writes for that. It reads none before GCN 1.2.
    pub fn llvm_disassemble(&self, codes: &[&Code]) -> io::Result<Vec<Option<Shown>>> {
        if self.target.generation < lanesmith_gcn::Generation::Gcn1_2 {
            return Ok(vec![None; codes.len()]);
        }
        let list = |bytes: &[u8]| format!("[{}]", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(","));
        let inputs = codes.iter().map(|code| list(code.as_deref().unwrap_or(&NOP.to_le_bytes())));
        let results = counted(self.llvm("-disassemble", inputs, &list(&MARKER))?, codes.len())?;
        let text =
            |(result, code): (Option<Shown>, &&Code)| result.filter(|(text, _)| code.is_some() && !text.contains("/*"));
        Ok(results.into_iter().zip(codes).map(text).collect())
    }
}

/// `s_sleep 0x5a5a`, which ends the output for each input.
const MARKER: [u8; 4] = [0x5a, 0x5a, 0x8e, 0xbf];

fn counted<T>(results: Vec<T>, count: usize) -> io::Result<Vec<T>> {
    if results.len() == count {
        return Ok(results);
    }
    Err(io::Error::other(format!("llvm-mc answered for {} of {count} instructions", results.len())))
}
