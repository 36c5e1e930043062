//! Statistics for a terminal.

use std::fmt;

use super::{Counts, Line, Stats};
use crate::see::{counted, with_commas};

/// The columns that [`cells`] fills.
pub(super) const COLUMNS: [&str; 4] = ["executions", "lanes", "conflicts", "coalescing"];

/// A cell is empty if the line did nothing of its kind.
pub(super) fn cells(counts: &Counts) -> [String; 4] {
    [
        with_commas(counts.executions),
        if counts.executions > 0 { format!("{:.1}", counts.mean_lanes()) } else { String::new() },
        counts.ways().map(|_| with_commas(counts.bank_conflicts)).unwrap_or_default(),
        counts.coalescing().map(|percent| format!("{percent}%")).unwrap_or_default(),
    ]
}

impl Stats {
    /// The figures for the whole launch: each with its name, and words that explain it.
    pub(super) fn summary(&self) -> [(&'static str, String, String); 5] {
        let total = &self.total;
        let launch = format!("in {} of {}", counted(self.waves, "wave"), counted(self.groups, "work-group"));
        let none = |what: &str| ("none".to_owned(), format!("since nothing used {what} memory"));
        let (conflicts, requests) = total.ways().map_or_else(
            || none("shared"),
            |ways| {
                let requests = counted(total.shared_requests, "request");
                (with_commas(total.bank_conflicts), format!("in {requests} to shared memory, {ways:.2} passes each"))
            },
        );
        let (coalescing, sectors) = total.coalescing().map_or_else(
            || none("global"),
            |percent| {
                let (used, ideal) = (counted(total.sectors, "sector"), with_commas(total.ideal_sectors));
                (format!("{percent}%"), format!("with {used} where {ideal} would do"))
            },
        );
        let approximate = self.mix.iter().filter(|mnemonic| mnemonic.approximate).map(|mnemonic| &*mnemonic.name);
        let names = approximate.collect::<Vec<_>>();
        let (approximate, names) = match names.len() {
            0 => ("none".to_owned(), "of the instructions that ran".to_owned()),
            count => (counted(count as u64, "kind"), format!("for which hardware may differ: {}", names.join(", "))),
        };
        [
            ("instructions", with_commas(total.executions), launch),
            ("active lanes", format!("{:.1}", total.mean_lanes()), format!("of {}, on average", self.lanes)),
            ("bank conflicts", conflicts, requests),
            ("coalescing", coalescing, sectors),
            ("approximate", approximate, names),
        ]
    }

    /// The lines of each file, and then those of code that has none.
    pub(super) fn files(&self) -> impl Iterator<Item = &[Line]> {
        self.lines.chunk_by(|a, b| a.file == b.file)
    }
}

/// Aligns all columns but the last to the right.
fn table(f: &mut fmt::Formatter, rows: &[Vec<String>]) -> fmt::Result {
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len() - 1).map(width).collect();
    for row in rows {
        f.write_str("\n")?;
        row.iter().zip(&widths).try_for_each(|(cell, &width)| write!(f, "{cell:>width$}  "))?;
        f.write_str(&row[widths.len()])?;
    }
    f.write_str("\n")
}

fn marked(text: &str, approximate: bool) -> String {
    if approximate { format!("{text}  (approximate)") } else { text.to_owned() }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.summary().iter().try_for_each(|(name, figure, words)| writeln!(f, "{name:14}  {figure} {words}"))?;
        let mut mix = vec![["executions", "share", "lanes", "instruction"].map(String::from).to_vec()];
        for mnemonic in &self.mix {
            let ([executions, lanes, ..], share) = (cells(&mnemonic.counts), mnemonic.counts.share_of(&self.total));
            mix.push(vec![executions, format!("{share:.1}%"), lanes, marked(&mnemonic.name, mnemonic.approximate)]);
        }
        table(f, &mix)?;
        for lines in self.files() {
            let (key, title) = lines[0].file.as_deref().map_or(("address", "instruction"), |file| ("line", file));
            let mut rows = vec![[key].into_iter().chain(COLUMNS).chain([title]).map(String::from).collect()];
            for line in lines {
                let text = marked(&line.text, line.approximate);
                rows.push([line.key().to_string()].into_iter().chain(cells(&line.counts)).chain([text]).collect());
            }
            table(f, &rows)?;
        }
        Ok(())
    }
}
