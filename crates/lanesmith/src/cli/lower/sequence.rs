//! What is asked for, and the instructions that answer it.

use std::fmt;

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Function {
    /// min(a + b, c)
    #[value(alias = "add-min")]
    AddMin,
    /// max(a + b, c)
    #[value(alias = "add-max")]
    AddMax,
}

#[derive(Clone, Copy, ValueEnum)]
enum Element {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Request {
    /// The function of `lanesmith::simd`
    function: Function,

    /// The type of each element
    #[arg(long = "type", value_name = "TYPE", default_value = "i32")]
    element: Element,

    /// Then take the maximum with 0, as `min_relu(a + b, c)` and `max_relu(a + b, c)` do
    #[arg(long)]
    pub relu: bool,
}

impl Request {
    pub fn is_max(self) -> bool {
        self.function == Function::AddMax
    }

    /// `min` or `max`.
    pub fn extreme(self) -> &'static str {
        if self.is_max() { "max" } else { "min" }
    }

    pub fn is_signed(self) -> bool {
        matches!(self.element, Element::I8 | Element::I16 | Element::I32 | Element::I64)
    }

    /// The width of an element.
    pub fn bits(self) -> u32 {
        match self.element {
            Element::I8 | Element::U8 => 8,
            Element::I16 | Element::U16 => 16,
            Element::I32 | Element::U32 => 32,
            Element::I64 | Element::U64 => 64,
        }
    }

    /// How many elements a sequence computes: as many as a 32-bit register holds, or one.
    pub fn elements(self) -> u32 {
        32u32.div_ceil(self.bits())
    }

    /// `i` or `u`.
    pub fn sign(self) -> char {
        if self.is_signed() { 'i' } else { 'u' }
    }

    pub fn type_name(self) -> String {
        format!("{}{}", self.sign(), self.bits())
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (extreme, element) = (self.extreme(), self.type_name());
        if self.relu {
            write!(f, "{extreme}_relu(a + b, c) of {element}")
        } else {
            write!(f, "add_{extreme}(a, b, c) of {element}")
        }
    }
}

/// Statements in one target's syntax.
pub struct Sequence {
    /// What starts a comment.
    pub comment: &'static str,
    /// Where `a`, `b`, `c` and the result are.
    pub registers: [String; 4],
    /// Declarations and constants. A loop needs them only once, so they are not counted.
    pub setup: Vec<String>,
    pub instructions: Vec<String>,
    pub elements: u32,
}

impl Sequence {
    /// An empty sequence on the numbered registers whose names start with `prefix`. A pair is named low word first.
    pub fn new(request: Request, comment: &'static str, prefix: char) -> Self {
        let name =
            |n| if request.bits() == 64 { format!("{prefix}{n}:{prefix}{}", n + 1) } else { format!("{prefix}{n}") };
        let registers = [0, 2, 4, 6].map(name);
        Self { comment, registers, setup: Vec::new(), instructions: Vec::new(), elements: request.elements() }
    }

    /// The statements, between comments that give the registers and the count.
    pub fn lines(&self) -> Vec<String> {
        let Self { comment, registers: [a, b, c, result], elements, .. } = self;
        let count = self.instructions.len();
        let (noun, each) = (if count == 1 { "instruction" } else { "instructions" }, count as f32 / *elements as f32);
        let mut lines = vec![format!("{comment} a={a} b={b} c={c} result={result}")];
        lines.extend(self.setup.iter().map(|statement| format!("{statement} {comment} once")));
        lines.extend_from_slice(&self.instructions);
        lines.push(format!("{comment} {count} {noun}, {each} per element"));
        lines
    }
}

/// Appends a formatted instruction to a sequence.
macro_rules! emit {
    ($sequence:expr, $($format:tt)*) => {
        $sequence.instructions.push(format!($($format)*))
    };
}

pub(super) use emit;
