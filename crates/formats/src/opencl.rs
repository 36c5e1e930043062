//! OpenCL's argument types, which Catalyst and OpenCL 2.0 binaries both describe.

use std::fmt;

use crate::bytes::text;
use crate::elf::{Builder, NewSection, SHF_STRINGS, SHT_STRTAB};
use crate::error::{Result, ensure, error};
use crate::{ArgKind, Module};

/// A type of number.
#[derive(Debug, PartialEq, Eq)]
pub struct Scalar {
    name: &'static str,
    /// Its name in Catalyst's metadata.
    pub(crate) catalyst: &'static str,
    /// Its number in OpenCL 2.0's metadata, which does not tell signed from unsigned.
    pub(crate) code: u64,
    pub(crate) size: u64,
}

const fn scalar(name: &'static str, catalyst: &'static str, code: u64, size: u64) -> Scalar {
    Scalar { name, catalyst, code, size }
}

pub(crate) const SCALARS: &[Scalar] = &[
    scalar("char", "i8", 6, 1),
    scalar("short", "i16", 7, 2),
    scalar("int", "i32", 8, 4),
    scalar("long", "i64", 9, 8),
    scalar("uchar", "u8", 6, 1),
    scalar("ushort", "u16", 7, 2),
    scalar("uint", "u32", 8, 4),
    scalar("ulong", "u64", 9, 8),
    scalar("float", "float", 11, 4),
    scalar("double", "double", 12, 8),
];

/// The kinds of image: each one's name in source, and in Catalyst's metadata.
pub(crate) const IMAGES: [(&str, &str); 7] = [
    ("image", "2D"),
    ("image1d", "1D"),
    ("image1d_array", "1DA"),
    ("image1d_buffer", "1DB"),
    ("image2d", "2D"),
    ("image2d_array", "2DA"),
    ("image3d", "3D"),
];

/// The type of an argument, or of what it points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClType {
    /// `void`.
    #[default]
    Void,
    /// A number, or a vector of so many.
    Number(&'static Scalar, u64),
    /// An image, by its name.
    Image(&'static str),
    /// A sampler.
    Sampler,
    /// A structure.
    Structure,
    /// An atomic counter.
    Counter,
    /// A pipe.
    Pipe,
    /// A device queue.
    Queue,
    /// An event.
    Event,
}

/// The types that are no numbers or images: each one's name in source, and in OpenCL C.
const OTHERS: [(ClType, &str, &str); 7] = [
    (ClType::Void, "void", "void"),
    (ClType::Sampler, "sampler", "sampler_t"),
    (ClType::Structure, "structure", "structure"),
    (ClType::Counter, "counter32", "counter32_t"),
    (ClType::Pipe, "pipe", "pipe"),
    (ClType::Queue, "queue", "queue_t"),
    (ClType::Event, "clkevent", "clk_event_t"),
];

impl ClType {
    /// Finds a type by its name in source, such as `float4` or `sampler`.
    pub fn from_name(name: &str) -> Option<Self> {
        let other = OTHERS.iter().find(|row| row.1 == name).map(|row| row.0);
        let image = || IMAGES.iter().find(|row| row.0 == name).map(|row| Self::Image(row.0));
        other.or_else(image).or_else(|| {
            let base = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            let lanes = match &name[base.len()..] {
                "" => 1,
                digits => digits.parse().ok().filter(|&lanes| lanes > 1)?,
            };
            Self::vector(SCALARS.iter().find(|scalar| scalar.name == base)?, lanes).ok()
        })
    }

    /// Finds a type by the name that a compiler gives it.
    pub(crate) fn from_type_name(name: &[u8]) -> Option<Self> {
        match &*text(name) {
            "sampler" | "queue" | "clkevent" | "counter32_t" => None,
            name => OTHERS.iter().find(|row| row.2 == name).map(|row| row.0).or_else(|| Self::from_name(name)),
        }
    }

    pub(crate) fn vector(scalar: &'static Scalar, lanes: u64) -> Result<Self> {
        ensure!(matches!(lanes, 1..=4 | 8 | 16), "no vector has {lanes} elements");
        Ok(Self::Number(scalar, lanes))
    }

    /// Its name in OpenCL C.
    pub fn type_name(self) -> String {
        match self {
            Self::Image("image") => "image2d_t".into(),
            Self::Image(name) => format!("{name}_t"),
            _ => OTHERS.iter().find(|row| row.0 == self).map_or_else(|| self.to_string(), |row| row.2.into()),
        }
    }
}

impl fmt::Display for ClType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Number(scalar, 1) => f.write_str(scalar.name),
            Self::Number(scalar, lanes) => write!(f, "{}{lanes}", scalar.name),
            Self::Image(name) => f.write_str(name),
            _ => OTHERS.iter().filter(|row| row.0 == *self).try_for_each(|row| f.write_str(row.1)),
        }
    }
}

/// A vector of three takes the room of four.
pub(crate) fn padded(lanes: u64) -> u64 {
    if lanes == 3 { 4 } else { lanes }
}

/// Where a pointer points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// LDS.
    Local,
    /// Global memory.
    Global,
    /// Global memory that is only read.
    Constant,
}

impl Space {
    /// Each one with its name in source.
    pub const ALL: [(&str, Self); 3] = [("local", Self::Local), ("global", Self::Global), ("constant", Self::Constant)];
}

/// Whether something is read or written. The discriminants are OpenCL 2.0's numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Neither.
    Unused,
    /// Only read.
    Read,
    /// Only written.
    Write,
    /// Both.
    #[default]
    Both,
}

/// The qualifiers of a pointer, in the order of [`ClArg::qualifiers`].
pub const QUALIFIERS: [&str; 3] = ["const", "restrict", "volatile"];

/// A kernel argument.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClArg {
    /// Its name.
    pub name: String,
    /// Its type as the source of the kernel has it.
    pub type_name: Vec<u8>,
    /// Its type, or that of what it points to.
    pub ty: ClType,
    /// Where it points, if it is a pointer.
    pub pointer: Option<Space>,
    /// Which of [`QUALIFIERS`] it has.
    pub qualifiers: [bool; 3],
    /// What an image is declared for.
    pub access: Access,
    /// What the code does with it.
    pub usage: Access,
    /// The size of a structure.
    pub struct_size: u32,
    /// Catalyst: the size of a constant buffer, or 0.
    pub buffer_size: u32,
    /// The number of its descriptor; `None` for the first that is free.
    pub resource: Option<u32>,
    /// Catalyst, when read: its offset among the arguments.
    pub offset: u32,
}

impl ClArg {
    /// Its type, unless it is a pointer.
    pub fn value_type(&self) -> Option<ClType> {
        self.pointer.is_none().then_some(self.ty)
    }

    /// Its declared access, if it is an image.
    pub fn image_access(&self) -> Option<Access> {
        matches!(self.value_type(), Some(ClType::Image(_))).then_some(self.access)
    }

    pub(crate) fn is_used(&self) -> bool {
        self.usage != Access::Unused
    }

    pub(crate) fn kind(&self) -> ArgKind {
        match (self.pointer, self.ty) {
            (Some(Space::Global), _) => ArgKind::Global,
            (Some(Space::Constant), _) => ArgKind::Constant,
            (Some(Space::Local), ClType::Number(scalar, lanes)) => ArgKind::Local((scalar.size * padded(lanes)) as u32),
            (Some(Space::Local), _) => ArgKind::Local(16),
            (None, ClType::Void | ClType::Number(..) | ClType::Structure) => ArgKind::Value,
            (None, ClType::Image(_)) => ArgKind::Object("image"),
            (None, ty) => ArgKind::Object(OTHERS.iter().find(|row| row.0 == ty).map_or("object", |row| row.1)),
        }
    }
}

/// The descriptors that arguments of one kind are numbered among.
#[derive(Clone, PartialEq)]
pub(crate) struct Pool {
    pub name: &'static str,
    /// The numbers that a source may state.
    pub valid: std::ops::Range<u32>,
    /// The first number that is given out.
    pub first: u32,
    /// A number that several arguments may have.
    pub shared: Option<u32>,
}

impl Pool {
    pub fn new(name: &'static str, size: u32) -> Self {
        Self { name, valid: 0..size, first: 0, shared: None }
    }
}

/// The number of each argument's descriptor, or 0: the stated one, or else the first that is free in its pool.
pub(crate) fn number_resources(args: &[ClArg], pool_of: impl Fn(&ClArg) -> Option<Pool>) -> Result<Vec<u32>> {
    let mut taken = std::collections::HashSet::new();
    for arg in args {
        let Some((pool, number)) = pool_of(arg).zip(arg.resource) else { continue };
        let (name, kind, valid) = (&arg.name, pool.name, &pool.valid);
        ensure!(
            valid.contains(&number),
            "argument `{name}`: {kind} {number} is not from {} to {}",
            valid.start,
            valid.end - 1
        );
        let is_free = taken.insert((kind, number)) || pool.shared == Some(number);
        ensure!(is_free, "argument `{name}`: another argument has {kind} {number}");
    }
    let number = |arg: &ClArg| match (pool_of(arg), arg.resource) {
        (None, _) => Ok(0),
        (Some(_), Some(number)) => Ok(number),
        (Some(pool), None) => (pool.first..pool.valid.end)
            .find(|&number| taken.insert((pool.name, number)) || pool.shared == Some(number))
            .ok_or_else(|| error!("argument `{}`: no {} is left", arg.name, pool.name)),
    };
    args.iter().map(number).collect()
}

/// The outer ELF file of both formats, up to its symbol table.
pub(crate) fn outer_elf<'a>(module: &Module, machine: u16, flags: u32) -> Builder<'a> {
    let mut elf = Builder { wide: module.wide, kind: crate::elf::ET_EXEC, machine, flags, ..Builder::default() };
    elf.section(NewSection::empty(".shstrtab", SHT_STRTAB, SHF_STRINGS, 1));
    elf.section(NewSection::empty(".strtab", SHT_STRTAB, SHF_STRINGS, 1));
    elf.symbol_table(8);
    elf
}

/// A section whose contents are a row of symbols.
pub(crate) struct Heap {
    section: u16,
    pub bytes: Vec<u8>,
}

impl Heap {
    pub fn new(section: u16) -> Self {
        Self { section, bytes: Vec::new() }
    }

    pub fn add(&mut self, symbols: &mut crate::elf::SymbolTable, name: impl Into<String>, kind: u8, bytes: &[u8]) {
        symbols.add(name, kind, self.section, self.bytes.len() as u64, bytes.len() as u64);
        self.bytes.extend(bytes);
    }
}

/// Refuses kernels whose parts overlap, so that the work on a binary stays in proportion to its size.
pub(crate) fn check_apart(binary: &[u8], module: &Module) -> Result<()> {
    let size = |kernel: &crate::Kernel| {
        let notes = kernel.notes.iter().map(|note| note.1.len() + 1);
        kernel.parts.total_size() + notes.sum::<usize>()
    };
    ensure!(module.kernels.iter().map(size).sum::<usize>() <= binary.len(), "the parts of the kernels overlap");
    Ok(())
}
