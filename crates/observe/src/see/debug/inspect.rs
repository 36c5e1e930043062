//! The commands that show a stopped launch.

use lanesmith_values::Scalar;

use super::command::{Reply, Words, index};
use super::pass::History;
use super::shown::Shown;
use super::{Cursor, Stop, so_far};
use crate::check::Checker;
use crate::see::listing::printable;
use crate::see::register::{self, Register};
use crate::see::{counted, lanes, place};

const PER_ROW: usize = 8;
/// How many lines `list` shows on each side.
const CONTEXT: usize = 5;
const TOPICS: [&str; 5] = ["registers", "waves", "breakpoints", "findings", "memory"];

/// Rows of a label and values, aligned.
fn table(rows: &[(String, Vec<String>)]) -> String {
    let labels = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let width = rows.iter().flat_map(|(_, values)| values).map(String::len).max().unwrap_or(0);
    let row = |(label, values): &(String, Vec<String>)| {
        values.iter().fold(format!("{label:labels$}"), |row, value| format!("{row}  {value:>width$}"))
    };
    lines(rows.iter().map(row), "")
}

fn lines(lines: impl Iterator<Item = String>, if_none: &str) -> String {
    let text = lines.collect::<Vec<_>>().join("\n");
    if text.is_empty() { if_none.to_owned() } else { text }
}

/// Reads `8f16`, or gdb's `8xh`: a count, a type, and a size for bits.
fn examine_format(suffix: &str) -> Result<(usize, Shown, Option<usize>), String> {
    let (count, format) = suffix.split_at(suffix.find(|it: char| !it.is_ascii_digit()).unwrap_or(suffix.len()));
    let count = if count.is_empty() { Ok(PER_ROW) } else { count.parse().map_err(|_| format!("{count} is too many")) }?;
    let size = |letter| "bhwg".find(letter).map(|power| 1 << power);
    let sized = match format.chars().collect::<Vec<_>>()[..] {
        [a, b] if "xduf".contains(a) => size(b).map(|bytes| (a, bytes)),
        [a, b] if "xduf".contains(b) => size(a).map(|bytes| (b, bytes)),
        _ => None,
    };
    Ok(match sized {
        None => (count, if format.is_empty() { Shown::Auto } else { format.parse()? }, None),
        Some(('x', bytes)) => (count, Shown::Hex, Some(bytes)),
        Some((kind, bytes)) => {
            let scalar: Scalar = format!("{}{}", if kind == 'd' { 'i' } else { kind }, 8 * bytes).parse()?;
            (count, Shown::As(scalar), None)
        }
    })
}

impl Stop<'_> {
    pub(super) fn print(&self, words: Words) -> Reply {
        let shown = words.suffix.map(str::parse).transpose()?;
        if self.names_memory(words.rest) {
            let cursor = self.locate(words.rest, shown.unwrap_or_default())?;
            let value = register::show(&self.read_memory(cursor).unwrap_or_default(), cursor.format());
            return Ok(format!("[{}] = {value}", self.progress.regions.label(cursor.spot)));
        }
        let (name, range) = words.rest.split_once(" lane").map_or((words.rest, None), |(it, rest)| (it, Some(rest)));
        let register = self.register(name.trim())?;
        shown.map_or(Ok(()), |shown| shown.check(&register))?;
        let shown = shown.unwrap_or(self.shown());
        let chosen = range.map(|range| self.lane_range(range.trim_start_matches('s').trim())).transpose()?;
        let values = lanes::each(chosen.unwrap_or(self.live())).map(|lane| (lane, self.value(&register, shown, lane)));
        Ok(match &lanes::runs(values)[..] {
            [(_, value)] => format!("{} = {value}", register.name),
            runs if chosen.is_some() || runs.len() <= PER_ROW / 2 => {
                let run =
                    |(mask, value): &(u64, String)| format!("{:11}  {} = {value}", lanes::label(*mask), register.name);
                lines(runs.iter().map(run), "")
            }
            _ => self.by_lane(&register, shown),
        })
    }

    fn lane_range(&self, text: &str) -> Result<u64, String> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let (first, last) = (index(first, "lane", self.lanes())?, index(last, "lane", self.lanes())?);
        Ok(lanes::first(first.max(last) + 1) & !lanes::first(first.min(last)))
    }

    fn value(&self, register: &Register, shown: Shown, lane: u32) -> String {
        register.show(&register.read(&self.contents(), lane), shown.format(register, self.history()))
    }

    fn by_lane(&self, register: &Register, shown: Shown) -> String {
        let cells = self.cells(register, shown);
        let values: Vec<_> = cells.values.into_iter().map(|(text, _)| text).collect();
        let live = &values[..64 - self.live().leading_zeros() as usize];
        let row = |(row, values): (usize, &[String])| (format!("  lane {:2}:", row * PER_ROW), values.to_vec());
        let title = format!("{}  {}", cells.name, cells.type_name);
        format!("{}\n{}", title.trim_end(), table(&live.chunks(PER_ROW).enumerate().map(row).collect::<Vec<_>>()))
    }

    pub(super) fn examine(&mut self, words: Words) -> Reply {
        let (count, shown, bytes) = examine_format(words.suffix.unwrap_or_default())?;
        let cursor = self.locate(words.rest, shown)?;
        let cursor = Cursor { bytes: bytes.unwrap_or(cursor.bytes), ..cursor };
        self.set_cursor(cursor);
        let row = |first: usize| {
            let cells = self.memory_cells(cursor.advanced(first as i64), PER_ROW.min(count - first));
            let values: Vec<_> = cells.values.into_iter().map(|(text, _)| text).collect();
            (!values.is_empty()).then(|| (format!("{}:", cells.name), values))
        };
        Ok(table(&(0..count).step_by(PER_ROW).map_while(row).collect::<Vec<_>>()))
    }

    pub(super) fn info(&self, words: Words) -> Reply {
        let point = |point: &super::points::Point| format!("{} {}", point.title(), point.words);
        let findings = self.progress.checker.iter().flat_map(Checker::findings);
        Ok(match TOPICS.into_iter().find(|topic| topic.starts_with(words.rest)) {
            Some("registers") => self.info_registers(),
            Some("waves") => lines((0..).zip(&self.progress.waves).map(|(index, it)| self.info_wave(index, it)), ""),
            Some("breakpoints") => lines(self.session.points.all.iter().map(point), "no breakpoints or watchpoints"),
            Some("findings") => lines(findings.map(|it| so_far(it).diagnostic().to_string()), "no findings so far"),
            Some(_) => self.info_memory(),
            None => return Err(format!("the topics are {}, not `{}`", TOPICS.join(", "), words.rest)),
        })
    }

    /// A star marks what has changed since the last stop.
    fn info_registers(&self) -> String {
        let (registers, lane) = (self.listed_registers(), self.lane());
        let width = registers.iter().map(|register| register.name.len()).max().unwrap_or(0);
        let line = |register: &Register| {
            let mark = if self.has_changed(register, lane) { '*' } else { ' ' };
            format!("{mark} {:width$} = {}", register.name, self.value(register, self.shown(), lane))
        };
        lines([self.whereabouts()].into_iter().chain(registers.into_iter().map(line)), "")
    }

    fn info_wave(&self, index: u32, history: &History) -> String {
        let is_current = index == self.now.wave.index;
        let state = match self.progress.latest(index).map(|known| &known.description) {
            None => "has not started".to_owned(),
            Some(_) if history.has_exited => "has exited".to_owned(),
            Some(description) => {
                let word = if is_current && !self.is_after() { "at" } else { "after" };
                format!("{word} {}  {}", place::label(description), printable(&description.text))
            }
        };
        format!("{} wave {index} {state}", if is_current { '*' } else { ' ' })
    }

    fn info_memory(&self) -> String {
        let regions = &self.progress.regions;
        let global = regions.global.iter().map(|region| {
            let scalar = region.scalar.map(|scalar| format!(" of {scalar}")).unwrap_or_default();
            format!("{}: {}{scalar} at {:#x}", region.name, counted(region.bytes, "byte"), region.start)
        });
        let others = [("shared", regions.shared_bytes), ("private", regions.private_bytes)].into_iter();
        let others =
            others.filter(|it| it.1 > 0).map(|(name, bytes)| format!("{name}: {}", counted(bytes.into(), "byte")));
        lines(global.chain(others), "the kernel has no memory")
    }

    pub(super) fn list(&self, _: Words) -> Reply {
        let page = self.source();
        let rows = page.rows.iter().enumerate().skip(page.current.saturating_sub(CONTEXT));
        let rows = rows.take_while(|&(index, _)| index <= page.current + CONTEXT).map(|(index, row)| {
            let line = format!("{} {:>4}  {}", if index == page.current { "=>" } else { "  " }, row.key, row.text);
            line.trim_end().to_owned()
        });
        Ok(lines(rows, ""))
    }

    pub(super) fn backtrace(&self, _: Words) -> Reply {
        let chain = self.description().place.iter().flat_map(|place| &place.chain);
        let links = chain.map(|link| {
            format!(
                "    {}:{}: {}: {}",
                link.place.file,
                link.place.line,
                link.message,
                printable(link.place.text.trim())
            )
        });
        Ok(lines([self.position()].into_iter().chain(links).chain([self.whereabouts()]), ""))
    }

    pub(super) fn choose_lane(&mut self, words: Words) -> Reply {
        self.set_lane(index(words.rest, "lane", self.lanes())?);
        Ok(self.whereabouts())
    }

    pub(super) fn choose_type(&mut self, words: Words) -> Reply {
        self.set_shown(words.rest.parse()?);
        Ok(String::new())
    }
}
