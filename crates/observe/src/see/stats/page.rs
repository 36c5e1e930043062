//! Statistics as one web page. It has no script, and refers to nothing outside itself.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use super::text::{COLUMNS, cells};
use super::{Line, Stats};
use crate::see::listing::printable;
use crate::see::{Key, Listing, Row, with_commas};

const STYLE: &str = include_str!("page.css");
/// Even a mistake in escaping could then run and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const MODEL: &str = "Counts are exact; they are not times. Memory is judged by one model for all vendors: 32 banks \
    of 4 bytes in shared memory, and sectors of 32 bytes in global memory.";
/// How many lines each list of notable ones has.
const NOTABLE: usize = 5;
const LONGEST_UNFOLDED: usize = 12;
/// How many lines stay in view after a fold.
const CONTEXT: usize = 3;

/// Its `Display` form is HTML.
pub struct Page<'a> {
    pub title: &'a str,
    /// The target and the sizes of the launch.
    pub subtitle: &'a str,
    /// Faults and findings.
    pub messages: &'a [String],
    pub stats: &'a Stats,
    pub listing: &'a Listing,
}

/// Text that stays text, in an element or in a quoted attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => fmt::Write::write_char(f, character),
        })
    }
}

impl Page<'_> {
    fn summary(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "<dl>")?;
        for (name, figure, words) in self.stats.summary() {
            writeln!(f, "<div><dt>{name}</dt><dd><b>{figure}</b> {}</dd></div>", Text(&words))?;
        }
        writeln!(f, "</dl>")
    }

    /// Links to the lines that have the most of something.
    fn notable(&self, f: &mut Formatter, title: &str, amount: fn(&Line) -> u64) -> fmt::Result {
        let all = self.stats.files().enumerate().flat_map(|(file, lines)| lines.iter().map(move |line| (file, line)));
        let mut lines: Vec<_> = all.filter(|(_, line)| amount(line) > 0).collect();
        if lines.is_empty() {
            return Ok(());
        }
        lines.sort_by_key(|(_, line)| std::cmp::Reverse(amount(line)));
        writeln!(f, "<h2>{title}</h2><table>")?;
        for (file, line) in lines.into_iter().take(NOTABLE) {
            let (key, text, amount) = (line.key(), Text(&line.text), with_commas(amount(line)));
            writeln!(f, r##"<tr><td class="code"><a href="#f{file}-{key}">{key}</a> {text}<td>{amount}"##)?;
        }
        writeln!(f, "</table>")
    }

    fn mix(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "<h2>Instruction mix</h2><table>")?;
        for mnemonic in &self.stats.mix {
            let (counts, name, mark) = (&mnemonic.counts, Text(&mnemonic.name), mark(mnemonic.approximate));
            let (bar, share) = (counts.share_of(&self.stats.mix[0].counts), counts.share_of(&self.stats.total));
            write!(f, r#"<tr><td class="code bar" style="--bar:{bar:.0}%">{name}{mark}"#)?;
            writeln!(f, "<td>{}<td>{share:.1}%", with_commas(counts.executions))?;
        }
        writeln!(f, "</table>")
    }

    fn source(&self, f: &mut Formatter, index: usize, lines: &[Line]) -> fmt::Result {
        let file = lines[0].file.as_deref();
        writeln!(f, r#"<h2>{}</h2><table class="source">"#, Text(&printable(file.unwrap_or("Disassembly"))))?;
        write!(f, "<thead><tr><th>{}", if file.is_some() { "line" } else { "address" })?;
        COLUMNS.iter().try_for_each(|column| write!(f, "<th>{column}"))?;
        writeln!(f, "<th></thead>")?;
        let by_key: HashMap<Key, &Line> = lines.iter().map(|line| (line.key(), line)).collect();
        let most = self.stats.lines.iter().map(|line| line.counts.executions).max().unwrap_or(0);
        let rows = self.listing.page(file, lines.iter().map(|line| (line.key(), &*line.source)));
        for run in rows.chunk_by(|a, b| !by_key.contains_key(&a.key) && !by_key.contains_key(&b.key)) {
            match by_key.get(&run[0].key) {
                Some(line) => self.code_row(f, index, line, &run[0].text, most)?,
                None => other_rows(f, run)?,
            }
        }
        writeln!(f, "</table>")
    }

    /// `most` is the executions of the hottest line.
    fn code_row(&self, f: &mut Formatter, file: usize, line: &Line, text: &str, most: u64) -> fmt::Result {
        let (key, counts) = (line.key(), &line.counts);
        let class = if counts.executions == 0 { "idle" } else { "ran" };
        let heat = (counts.executions as f64 / most.max(1) as f64).sqrt();
        write!(f, r#"<tr id="f{file}-{key}" class="{class}" style="--heat:{heat:.2}"><th>{key}"#)?;
        let is_sparse = 2 * counts.active_lanes < counts.executions * u64::from(self.stats.lanes);
        let is_scattered = counts.coalescing().is_some_and(|percent| percent <= 50);
        for (cell, is_poor) in cells(counts).iter().zip([false, is_sparse, counts.bank_conflicts > 0, is_scattered]) {
            write!(f, "<td{}>{cell}", if is_poor { r#" class="poor""# } else { "" })?;
        }
        writeln!(f, r#"{}<td class="code">{}"#, mark(line.approximate), Text(text))
    }
}

/// Lines with no code of the kernel's. A long run of them, such as another kernel, is folded away.
fn other_rows(f: &mut Formatter, rows: &[Row]) -> fmt::Result {
    if rows.len() <= LONGEST_UNFOLDED {
        let row = |row: &Row| writeln!(f, r#"<tr><th>{}<td colspan="4"><td class="code">{}"#, row.key, Text(&row.text));
        return rows.iter().try_for_each(row);
    }
    let (folded, last) = rows.split_at(rows.len() - CONTEXT);
    let (first, end) = (folded[0].key, folded[folded.len() - 1].key);
    write!(f, r#"<tr><td colspan="5"><td class="code"><details><summary>lines {first} to {end}</summary>"#)?;
    folded.iter().try_for_each(|row| writeln!(f, "{}", Text(&row.text)))?;
    writeln!(f, "</details></tr>")?;
    other_rows(f, last)
}

fn mark(approximate: bool) -> &'static str {
    if approximate { r#" <mark title="Hardware may give other bits">approximate</mark>"# } else { "" }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (title, subtitle) = (Text(self.title), Text(self.subtitle));
        writeln!(f, r#"<!doctype html><html lang="en"><meta charset="utf-8">"#)?;
        writeln!(f, r#"<meta http-equiv="Content-Security-Policy" content="{POLICY}">"#)?;
        writeln!(f, r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#)?;
        writeln!(f, "<title>{title}: lanesmith</title><style>\n{STYLE}</style>")?;
        writeln!(f, "<header><h1>{title}</h1><p>{subtitle}</p></header>")?;
        self.messages.iter().try_for_each(|message| writeln!(f, "<pre>{}</pre>", Text(message)))?;
        self.summary(f)?;
        writeln!(f, "<main><article>")?;
        self.stats.files().enumerate().try_for_each(|(index, lines)| self.source(f, index, lines))?;
        writeln!(f, "</article><aside>")?;
        self.notable(f, "Most executions", |line| line.counts.executions)?;
        self.notable(f, "Most bank conflicts", |line| line.counts.bank_conflicts)?;
        self.notable(f, "Most wasted sectors", |line| line.counts.sectors - line.counts.ideal_sectors)?;
        self.mix(f)?;
        writeln!(f, "</aside></main><footer>{MODEL}</footer></html>")
    }
}
