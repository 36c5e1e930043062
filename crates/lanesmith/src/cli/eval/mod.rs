//! `lanesmith eval`: run a few instructions on given registers.

mod batch;
mod show;

use std::time::Duration;

use lanesmith_diag::Source;
use lanesmith_values::{Format, Scalar, parse_bits};

use self::show::Shown;
use super::program::read_stdin;
use super::run::parse_seconds;
use super::{json, output};
use crate::snippet::Register;
use crate::{Error, Result, Snippet};

#[derive(clap::Args)]
#[command(after_help = r#"A VALUE is one of:
  0x3c004000, -5    bits, or a whole number
  f16x2:1,2         a type and its elements, the lowest first
  1/2/3             values for the lanes in turn, repeated to fill the wave
  lane              each lane's own number

Examples:
  lanesmith eval --target sm_90 'HADD2 R0, R1.H1_H1, R2' R1=0x3c004000 R2=f16x2:1,2
  lanesmith eval --target gfx906 'v_lshlrev_b32 v0, 2, v1' v1=lane --show v0:u32
  echo '{"target":"gfx906","code":"s_not_b32 s0, s1","in":{"s1":"0x1"},"out":["s0"]}' | lanesmith eval --batch"#)]
pub struct Args {
    /// pisa, sm_53 to sm_120, or a GCN device such as gfx906
    #[arg(long, short = 'g', required_unless_present = "batch")]
    target: Option<String>,

    /// Statements in the target's own syntax; `-` reads them from standard input
    #[arg(required_unless_present = "batch")]
    code: Option<String>,

    /// A register's starting value; the others start as zero
    #[arg(value_name = "NAME=VALUE")]
    inputs: Vec<String>,

    /// Show this register, and in this type, in place of those that the code writes
    #[arg(long, value_name = "NAME[:TYPE]")]
    show: Vec<String>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Answer requests on standard input, one JSON object a line
    #[arg(long, conflicts_with_all = ["target", "code", "show"])]
    batch: bool,

    /// Give up on code that runs for this long [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

pub fn run(args: &Args) -> Result<()> {
    let timeout = args.timeout.unwrap_or(Snippet::DEFAULT_TIMEOUT);
    let (Some(target), Some(code)) = (&args.target, &args.code) else { return batch::serve(timeout) };
    let shown = json::report_error(args.json, evaluate(args, target, code, timeout))?;
    output::stdout(|out| if args.json { writeln!(out, "{}", show::json(&shown)) } else { show::text(&shown, out) })
}

fn evaluate(args: &Args, target: &str, code: &str, timeout: Duration) -> Result<Vec<Shown>> {
    let code = Source::decode("<stdin>", if code == "-" { read_stdin()? } else { code.into() })?;
    let snippet = Snippet::new(target, code.text())?.timeout(timeout);
    let inputs = args.inputs.iter().map(|input| {
        let (name, value) = input.split_once('=').ok_or_else(|| {
            Error::new(format!("`{input}` is not NAME=VALUE; the code goes in quotes, as one argument"))
        })?;
        parse_input(&snippet, name, value)
    });
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let mut shown = choose(&snippet, &args.show)?;
    let outputs = shown.iter_mut().map(|shown| (shown.register.clone(), &mut shown.values[..]));
    run_wave(&snippet, &inputs, outputs.collect())?;
    Ok(shown)
}

/// A register, and its values for the first lanes.
fn parse_input(snippet: &Snippet, name: &str, text: &str) -> Result<(Register, Vec<u8>)> {
    let register = snippet.register(name)?;
    let refuse = |why: &str| Error::new(format!("cannot set `{name}`: {why}"));
    let texts: Vec<String> = match text {
        "lane" => (0..snippet.lanes()).map(|lane| lane.to_string()).collect(),
        _ => text.split('/').map(str::to_owned).collect(),
    };
    if texts.len() > if register.is_uniform() { 1 } else { snippet.lanes() } {
        return Err(refuse("there are more values than it has lanes"));
    }
    // A type holds for the values after it too, as in `f32:1/2/3`.
    let mut format = "";
    let mut values = Vec::new();
    for text in &texts {
        let (own_format, elements) = text.split_at(text.find(':').map_or(0, |colon| colon + 1));
        format = if own_format.is_empty() { format } else { own_format };
        values.extend(parse_bits(&format!("{format}{elements}"), register.bits()).map_err(|why| refuse(&why))?);
    }
    Ok((register, values))
}

/// The registers that `--show` names, or else those that the code writes.
fn choose(snippet: &Snippet, requests: &[String]) -> Result<Vec<Shown>> {
    let writes = snippet.writes();
    let written = snippet.written();
    let choose = |request: &String| {
        // GCN's register ranges have colons of their own.
        let typed = request.rsplit_once(':').filter(|(_, format)| !format.ends_with(']'));
        let name = typed.map_or(&**request, |(name, _)| name);
        let register = snippet.register(name)?;
        let write = writes.iter().find(|write| write.name == name);
        let format = match typed {
            Some((_, format)) => Some(fill(format.parse().map_err(Error::new)?, &register)),
            None => write.and_then(|write| Format::of(write.shown_as?)).map(|format| fit(format, &register)),
        };
        let values = vec![0; register.bytes() * snippet.lanes()];
        Ok(Shown { register, format, remark: write.and_then(|write| write.remark.clone()), values })
    };
    if requests.is_empty() { &written } else { requests }.iter().map(choose).collect()
}

/// A bare type covers the whole register, so `R0:f16` shows both halves.
fn fill(format: Format, register: &Register) -> Format {
    let count = (register.bytes() / format.scalar.bytes()).clamp(1, u8::MAX.into()) as u8;
    if format.count == 1 { Format { count, ..format } } else { format }
}

/// An operation works on whole words, but a register may be narrower or wider than that.
fn fit(format: Format, register: &Register) -> Format {
    let size = register.bytes();
    if size >= format.scalar.bytes() {
        let whole = fill(Format { count: 1, ..format }, register);
        return if size == 4 { format } else { whole };
    }
    let signed = format.scalar.is_signed_integer();
    let narrow = Scalar::ALL.into_iter().find(|scalar| scalar.bytes() == size && scalar.is_signed_integer() == signed);
    Format { scalar: narrow.unwrap_or(Scalar::U8), count: 1 }
}

/// Runs one full wave. Each output has room for every lane.
fn run_wave(snippet: &Snippet, inputs: &[(Register, Vec<u8>)], mut outputs: Vec<(Register, &mut [u8])>) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().map(|(register, values)| (register.clone(), &values[..])).collect();
    snippet.run_waves(snippet.lanes(), snippet.lanes(), &inputs, &mut outputs)
}
