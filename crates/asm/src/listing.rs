//! The expanded source, alone or beside its addresses and bytes. Both need a transcript.

use std::io::{self, Write};

use lanesmith_macros::{Entry, SectionId};

use crate::Assembly;

const BYTES_PER_ROW: usize = 12;

/// A long run of data is cut off after this many rows.
const MOST_ROWS: usize = 4;

impl Assembly {
    /// The source with its macros, loops, conditions and includes expanded. It assembles to the same binary.
    pub fn expanded(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.asm.transcript().entries().for_each(|entry| write_statement(&entry, &mut out));
        out
    }

    /// Each expanded statement after its line number, its offset in its section, and its bytes.
    pub fn listing(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write_listing(&mut out).expect("writing to memory cannot fail");
        out
    }

    fn write_listing(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let (map, mut shown_file) = (self.asm.source_map(), None);
        for entry in self.asm.transcript().entries() {
            let file = map.file_name(entry.site);
            if shown_file.replace(file) != Some(file) {
                writeln!(out, "{file}:")?;
            }
            let bytes = &self.asm.section(entry.section).bytes;
            let bytes = bytes.get(entry.output.start as usize..entry.output.end as usize).unwrap_or_default();
            let mut rows = bytes.chunks(BYTES_PER_ROW).map(hex);
            let has_offset = !entry.output.is_empty() || is_label(&entry) && entry.section != SectionId::ABSOLUTE;
            let offset = if has_offset { format!("{:06x}", entry.output.start) } else { String::new() };
            write!(out, "{:>6}  {offset:6}  {:26}  ", map.line_number(entry.site), rows.next().unwrap_or_default())?;
            write_statement(&entry, out);
            for (row, index) in rows.by_ref().take(MOST_ROWS - 1).zip(1..) {
                writeln!(out, "{:6}  {:06x}  {row}", "", entry.output.start + index * BYTES_PER_ROW as u64)?;
            }
            if rows.next().is_some() {
                writeln!(out, "{:16}... {} bytes in all", "", bytes.len())?;
            }
        }
        if !self.assignments.is_empty() {
            writeln!(out, "register variables, in the order of their declarations:")?;
        }
        self.assignments.iter().try_for_each(|(name, registers)| writeln!(out, "{:8}{name} = {registers}", ""))
    }
}

fn is_label(entry: &Entry) -> bool {
    entry.text.ends_with(b":")
}

fn write_statement(entry: &Entry, out: &mut Vec<u8>) {
    let indent: &[u8] = if is_label(entry) { b"" } else { b"    " };
    [indent, entry.text, b"\n"].iter().for_each(|part| out.extend_from_slice(part));
}

/// Bytes in the order in which they are stored, in groups of four.
fn hex(bytes: &[u8]) -> String {
    let group = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    bytes.chunks(4).map(group).collect::<Vec<_>>().join(" ")
}
