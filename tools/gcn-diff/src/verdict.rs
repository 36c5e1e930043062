//! What the three assemblers make of a line, and who is right.

use std::{fmt, io};

use lanesmith_gcn::{Target, assemble_line, decode};

use crate::oracles::{Code, Oracles};
use crate::respell;
use crate::sample::Sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// clrxasm's bytes, and the same listing.
    Same,
    /// clrxasm's bytes, where llvm-mc chooses another encoding.
    SameButLlvmDiffers,
    /// clrxasm's bytes, of which clrxdisasm's listing does not assemble to them.
    ClrxdisasmAtFault,
    AllRefuse,
    /// CLRX and lanesmith refuse the line by a rule that llvm-mc does not enforce.
    OnlyLlvm,
    /// lanesmith refuses the line, and clrxasm leaves out a register or a second literal.
    ClrxasmLosesOperand,
    /// clrxasm refuses the line, and llvm-mc confirms our bytes.
    ClrxasmRefuses,
    /// clrxasm gives bytes of another meaning, and llvm-mc confirms ours.
    ClrxasmAtFault,
    /// The oracles confirm the instruction, and each of its operands and modifiers on it.
    ConfirmedInParts,
    /// Likewise, but some operand or modifier only on another instruction of the same layout.
    ConfirmedOnKin,
    Unconfirmed,
    LanesmithAtFault,
}

impl Verdict {
    /// Whether an oracle vouches for our bytes of the whole line.
    pub fn confirms(self) -> bool {
        matches!(self, Self::Same | Self::SameButLlvmDiffers | Self::ClrxasmRefuses | Self::ClrxasmAtFault)
    }
}

pub struct Answers {
    pub line: String,
    pub ours: Code,
    pub clrx: Code,
    pub llvm: Code,
    /// How llvm-mc lists our bytes, if they are not clrxasm's and it writes them back unchanged.
    reading: Option<String>,
    pub verdict: Verdict,
}

pub fn assemble(line: &str, target: Target) -> Code {
    assemble_line(line, target).ok().map(|(parsed, _)| parsed.code.as_bytes().to_vec())
}

/// Judges each sample as a whole.
pub fn ask(oracles: &Oracles, samples: &[Sample]) -> io::Result<Vec<Answers>> {
    let target = oracles.target;
    let lines: Vec<_> = samples.iter().map(|sample| sample.text(target)).collect();
    let clrx = oracles.clrxasm(&lines.iter().map(String::as_str).collect::<Vec<_>>())?;
    let (respelt, literals): (Vec<_>, Vec<_>) = samples.iter().map(|it| respell::for_llvm(it, target)).unzip();
    let llvm = oracles.llvm_assemble(respelt)?.into_iter().zip(literals).map(with_literal);
    let answers = |((line, clrx), llvm): ((String, Code), Code)| Answers {
        ours: assemble(&line, target),
        line,
        clrx,
        llvm,
        reading: None,
        verdict: Verdict::Unconfirmed,
    };
    let mut all: Vec<_> = lines.into_iter().zip(clrx).zip(llvm).map(answers).collect();
    let disputed = all.iter().filter(|it| it.ours != it.clrx).flat_map(|it| [&it.ours, &it.clrx]);
    let mut readings = oracles.llvm_disassemble(&disputed.collect::<Vec<_>>())?.into_iter();
    for answers in &mut all {
        let [ours, theirs] =
            [(); 2].map(|()| (answers.ours != answers.clrx).then(|| readings.next()).flatten().flatten());
        answers.reading = ours.filter(|(_, bytes)| Some(bytes) == answers.ours.as_ref()).map(|(text, _)| text);
        answers.verdict = answers.judge(theirs.map(|(text, _)| text), target);
    }
    Ok(all)
}

fn with_literal((mut code, literal): (Code, Option<u32>)) -> Code {
    if let (Some(word), Some(literal)) = (code.as_mut().and_then(|code| code.last_chunk_mut()), literal) {
        // A `neg` around the placeholder has flipped its sign.
        *word = (u32::from_le_bytes(*word) ^ respell::PLACEHOLDER ^ literal).to_le_bytes();
    }
    code
}

/// Errors that llvm-mc lets through: it inlines a literal where there is no room for one, cuts one to 16 bits, drops a
/// register of a compressed pair, and does not check three rules of AMD's manuals.
const RULES: [&str; 7] = [
    "fit in the 16 bits",
    "no room for a literal",
    "only one literal",
    "with `compr`",
    "`dmask` must",
    "needs the `unorm`",
    "is `m0`",
];

impl Answers {
    /// `their_reading` is how llvm-mc lists clrxasm's bytes.
    fn judge(&self, their_reading: Option<String>, target: Target) -> Verdict {
        let is_refused_for = |rules: &[&str]| {
            assemble_line(&self.line, target).is_err_and(|error| rules.iter().any(|rule| error.message.contains(rule)))
        };
        let loses_operand = |code: &[u8]| {
            let listed = decode(code, target).map(|(inst, _)| inst.display(target));
            is_refused_for(&["cannot be `off`"]) && listed.is_ok_and(|listed| listed != self.line)
                || is_refused_for(&["only one literal"]) && self.llvm.is_none()
        };
        // Two encodings of one meaning are no fault of CLRX's.
        let mean_the_same = self.reading.is_some() && self.reading == their_reading;
        // llvm-mc lists our bytes in a spelling of its own, from which we get them again.
        let reads_back = || self.reading.as_ref().is_some_and(|line| assemble(line, target) == self.ours);
        match (&self.ours, &self.clrx, &self.llvm) {
            (None, None, None) => Verdict::AllRefuse,
            (None, None, Some(_)) if is_refused_for(&RULES) => Verdict::OnlyLlvm,
            (None, Some(code), _) if loses_operand(code) => Verdict::ClrxasmLosesOperand,
            (None, ..) => Verdict::LanesmithAtFault,
            (ours, clrx, llvm) if ours == clrx && (llvm.is_none() || llvm == ours) => Verdict::Same,
            (ours, clrx, _) if ours == clrx => Verdict::SameButLlvmDiffers,
            (_, clrx @ Some(_), llvm) if clrx == llvm || mean_the_same => Verdict::LanesmithAtFault,
            (ours, Some(_), llvm) if ours == llvm => Verdict::ClrxasmAtFault,
            (ours, None, llvm) if ours == llvm || llvm.is_none() && reads_back() => Verdict::ClrxasmRefuses,
            _ => Verdict::Unconfirmed,
        }
    }
}

impl fmt::Display for Answers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [ours, clrx, llvm] = [&self.ours, &self.clrx, &self.llvm].map(|code| match code {
            Some(code) => code.iter().map(|byte| format!("{byte:02x}")).collect(),
            None => "refuses".to_owned(),
        });
        write!(f, "lanesmith {ours}, clrxasm {clrx}, llvm-mc {llvm}")?;
        self.reading.as_ref().map_or(Ok(()), |line| write!(f, ", and reads ours as {line}"))
    }
}
