//! `lanesmith lower`: what `add_min` or `add_max` becomes on a target.

mod gcn;
mod pisa;
mod sass;
mod sequence;

use std::io::{self, Write};

use lanesmith_diag::Diagnostic;
use lanesmith_gcn::{Generation, Gpu};

use self::sequence::{Request, Sequence};
use super::output;
use crate::Result;

/// Columns that do not fit in this many characters start another band.
const PAGE_WIDTH: usize = 120;
const GUTTER: &str = " | ";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanesmith lower add_max --type i16 --target sm_90 --relu
  lanesmith lower add_min --type u32")]
pub struct Args {
    #[command(flatten)]
    request: Request,

    /// `sm_90`, `pisa`, or a GCN device or generation such as `gfx906` [default: all, side by side]
    #[arg(long, short)]
    target: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let request = args.request;
    if request.relu && !request.is_signed() {
        let message = format!("--relu needs a signed type, not `{}`", request.type_name());
        return Err(Diagnostic::error(message)
            .help("an unsigned result is never negative, so leave --relu out")
            .into());
    }
    let Some(target) = &args.target else {
        let columns = columns(request)?;
        return output::stdout(|out| write_side_by_side(out, request, &columns));
    };
    let sequence = lower(request, target)?;
    output::stdout(|out| {
        writeln!(out, "{} {request} on {target}", sequence.comment)?;
        sequence.lines().iter().try_for_each(|line| writeln!(out, "{line}"))
    })
}

fn lower(request: Request, target: &str) -> Result<Sequence> {
    if target == "pisa" {
        return Ok(pisa::lower(request));
    }
    if let Some(generation) = Gpu::from_name(target).map(Gpu::generation).or_else(|| Generation::from_name(target)) {
        return Ok(gcn::lower(request, generation));
    }
    sass::lower(request, target).ok_or_else(|| {
        let known = targets().collect::<Vec<_>>().join(", ");
        let help = format!("the targets are {known}, and GCN devices such as gfx906");
        Diagnostic::error(format!("unknown target `{target}`")).help(help).into()
    })
}

fn targets() -> impl Iterator<Item = String> {
    let others = Generation::ALL.into_iter().map(Generation::name).chain(["pisa"]);
    sass::targets().chain(others.map(str::to_owned))
}

/// The lines of one sequence, and the targets that share it.
struct Column {
    targets: Vec<String>,
    lines: Vec<String>,
}

impl Column {
    fn width(&self) -> usize {
        self.lines.iter().map(String::len).fold(self.heading().len(), usize::max)
    }

    fn heading(&self) -> String {
        self.targets.join(" ")
    }
}

fn columns(request: Request) -> Result<Vec<Column>> {
    let mut columns: Vec<Column> = Vec::new();
    for target in targets() {
        let lines = lower(request, &target)?.lines();
        match columns.iter_mut().find(|column| column.lines == lines) {
            Some(column) => column.targets.push(target),
            None => columns.push(Column { targets: vec![target], lines }),
        }
    }
    Ok(columns)
}

fn write_side_by_side(out: &mut dyn Write, request: Request, mut columns: &[Column]) -> io::Result<()> {
    writeln!(out, "{request}")?;
    while !columns.is_empty() {
        let mut used = 0;
        let fitting = columns.iter().take_while(|column| {
            used += column.width() + GUTTER.len();
            used <= PAGE_WIDTH + GUTTER.len()
        });
        let (band, rest) = columns.split_at(fitting.count().max(1));
        writeln!(out)?;
        write_row(out, band, Column::heading)?;
        write_row(out, band, |column| "-".repeat(column.width()))?;
        for row in 0..band.iter().map(|column| column.lines.len()).max().unwrap_or(0) {
            write_row(out, band, |column| column.lines.get(row).cloned().unwrap_or_default())?;
        }
        columns = rest;
    }
    Ok(())
}

fn write_row(out: &mut dyn Write, band: &[Column], cell: impl Fn(&Column) -> String) -> io::Result<()> {
    let cells: Vec<String> = band.iter().map(|column| format!("{:1$}", cell(column), column.width())).collect();
    writeln!(out, "{}", cells.join(GUTTER).trim_end())
}
