//! SASS's registers, and where the engine keeps them.

use std::fmt;

use lanesmith_ir::{Binding, Reg};

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    General,
    Uniform,
    Predicate,
    UniformPredicate,
    /// Convergence barriers.
    Barrier,
}

/// Each file's prefix, its size, and the letter of its constant member (`RZ`, `PT`).
const FILES: [(File, &str, u32, Option<&str>); 5] = [
    (File::General, "R", GENERAL, Some("Z")),
    (File::Uniform, "UR", GENERAL, Some("Z")),
    (File::Predicate, "P", PREDICATES, Some("T")),
    (File::UniformPredicate, "UP", PREDICATES, Some("T")),
    (File::Barrier, "B", BARRIERS, None),
];

pub const GENERAL: u32 = 255;
pub const PREDICATES: u32 = 7;
const BARRIERS: u32 = 16;

impl File {
    pub fn is_predicate(self) -> bool {
        matches!(self, Self::Predicate | Self::UniformPredicate)
    }

    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Uniform | Self::UniformPredicate)
    }

    pub fn size(self) -> u32 {
        FILES[self as usize].2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub file: File,
    /// `None` for the register that reads as zero, or as true, and ignores writes.
    pub number: Option<u32>,
}

impl Register {
    pub const RZ: Self = Self { file: File::General, number: None };
    pub const PT: Self = Self { file: File::Predicate, number: None };

    pub fn new(file: File, number: u32) -> Self {
        Self { file, number: Some(number) }
    }

    /// Reads a name. The number may lie beyond the file.
    pub fn named(name: &str) -> Option<Self> {
        let (file, prefix, _, constant) = FILES[match name.as_bytes() {
            [b'R', ..] => File::General,
            [b'U', b'R', ..] => File::Uniform,
            [b'P', ..] => File::Predicate,
            [b'U', b'P', ..] => File::UniformPredicate,
            [b'B', ..] => File::Barrier,
            _ => return None,
        } as usize];
        match &name[prefix.len()..] {
            rest if rest.bytes().all(|byte| byte.is_ascii_digit()) => Some(Self::new(file, rest.parse().ok()?)),
            rest => (Some(rest) == constant).then_some(Self { file, number: None }),
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (_, prefix, _, constant) = FILES[self.file as usize];
        match self.number {
            Some(number) => write!(f, "{prefix}{number}"),
            None => write!(f, "{prefix}{}", constant.unwrap_or_default()),
        }
    }
}

/// State of each lane that no operand names.
#[derive(Clone, Copy, Debug)]
pub enum Hidden {
    /// The flags of sm_53 to sm_61.
    Carry,
    Zero,
    /// The counts from the last `BAR.RED`, and whether it asked for all votes or for any.
    Votes,
    VotesNeedAll,
    /// The mask of the last `WARPSYNC.COLLECTIVE`.
    Collective,
    /// What the lane brings to the exchange after that.
    PostedLow,
    PostedHigh,
    /// `Rpc`, which the compiler uses as scratch space.
    ReturnLow,
    ReturnHigh,
}

/// Gives the registers the engine's numbers. The rarer ones come last, so that most kernels get a small file.
#[derive(Clone, Copy, Debug)]
pub struct Numbering {
    /// How many general registers there are.
    pub general: u32,
}

impl Numbering {
    pub const FULL: Self = Self { general: GENERAL };
    pub const FULL_VECTORS: u32 = GENERAL + PREDICATES + BARRIERS + Hidden::ReturnHigh as u32 + 1;
    pub const FULL_SCALARS: u32 = PREDICATES + GENERAL;

    fn first(self, file: File) -> Reg {
        match file {
            File::General => Reg::Vector(0),
            File::Predicate => Reg::Vector(self.general),
            File::Barrier => Reg::Vector(self.general + PREDICATES),
            File::UniformPredicate => Reg::Scalar(0),
            File::Uniform => Reg::Scalar(PREDICATES),
        }
    }

    pub fn locate(self, register: Register) -> Option<Reg> {
        Some(self.first(register.file).offset(register.number?))
    }

    /// The register that [`FULL`](Self::FULL) numbers as `reg`.
    pub fn renumber(self, reg: Reg) -> Reg {
        match reg {
            Reg::Vector(number @ GENERAL..) => Reg::Vector(number - GENERAL + self.general),
            _ => reg,
        }
    }

    pub fn hidden(self, state: Hidden) -> Reg {
        self.first(File::Barrier).offset(BARRIERS + state as u32)
    }

    /// `R2.64` is the pair `R2` and `R3`.
    pub fn binding(self, name: &str) -> Option<Binding> {
        let (name, words) = name.strip_suffix(".64").map_or((name, 1), |name| (name, 2));
        let register =
            Register::named(name).filter(|it| words == 1 || matches!(it.file, File::General | File::Uniform))?;
        let Some(number) = register.number else { return Some(Binding::Constant(register.file.is_predicate().into())) };
        let size = if register.file == File::General { self.general } else { register.file.size() };
        let first = (number.checked_add(words)? <= size).then(|| self.locate(register))??;
        Some(match register.file.is_predicate() {
            true => Binding::Flag(first),
            false => Binding::Bits((0..words).map(|word| (first.offset(word), 32)).collect()),
        })
    }

    pub fn identify(self, reg: Reg) -> Option<Register> {
        FILES.iter().find_map(|&(file, _, size, _)| {
            let size = if file == File::General { self.general } else { size };
            let ((Reg::Vector(first), Reg::Vector(at)) | (Reg::Scalar(first), Reg::Scalar(at))) =
                (self.first(file), reg)
            else {
                return None;
            };
            at.checked_sub(first).filter(|&number| number < size).map(|number| Register::new(file, number))
        })
    }
}
