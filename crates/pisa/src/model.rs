//! Modules that have passed validation: every name is resolved, and every instruction has its form.

use lanesmith_diag::{Place, Source};
use lanesmith_ir::{Float, Reg};

use crate::forms::{Field, Mnemonic, Role};
use crate::problem::Span;
use crate::types::{Shape, Space};

/// An index into [`Image::symbols`].
pub type SymbolId = usize;

/// Any number of modules.
#[derive(Debug, Default)]
pub struct Image {
    pub sources: Vec<Source>,
    pub symbols: Vec<Symbol>,
}

impl Image {
    /// The symbol that `id` stands for once imports are linked.
    pub fn definition(&self, id: SymbolId) -> SymbolId {
        if let Linkage::Import(Some(definition)) = self.symbols[id].linkage { definition } else { id }
    }

    /// The function that `id` is known to be.
    pub fn function(&self, id: SymbolId) -> &Function {
        self.symbols[id].function().expect("validation admits only functions here")
    }

    /// Where `span` lies in the module that declares `id`.
    pub fn place(&self, id: SymbolId, span: Span) -> Place {
        self.sources[self.symbols[id].source].place(span.range())
    }

    /// Where `id` is declared.
    pub fn declaration(&self, id: SymbolId) -> Place {
        self.place(id, self.symbols[id].span)
    }
}

/// Something with an `@` name.
#[derive(Debug)]
pub struct Symbol {
    /// Without the `@`.
    pub name: String,
    pub source: usize,
    pub span: Span,
    pub linkage: Linkage,
    pub item: Item,
}

impl Symbol {
    pub fn function(&self) -> Option<&Function> {
        if let Item::Function(function) = &self.item { Some(function) } else { None }
    }

    pub fn variable(&self) -> Option<&Variable> {
        if let Item::Variable(variable) = &self.item { Some(variable) } else { None }
    }

    pub fn kernel(&self) -> Option<&Kernel> {
        self.function()?.kernel.as_ref()
    }

    /// "a `.shared` variable".
    pub fn described(&self) -> String {
        match &self.item {
            Item::Variable(variable) => format!("a `.{}` variable", variable.space.name()),
            Item::Function(Function { kernel: Some(_), .. }) => "a kernel".to_owned(),
            Item::Function(_) => "a function".to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    Export,
    /// With its definition, if linking found one.
    Import(Option<SymbolId>),
}

#[derive(Debug)]
pub enum Item {
    Variable(Variable),
    Function(Function),
}

#[derive(Debug)]
pub struct Variable {
    pub space: Space,
    pub bytes: u32,
    pub align: u32,
    /// What the initialiser stores, apart from zeros.
    pub contents: Vec<Datum>,
}

/// `bytes` bytes at `at`: `value`, plus the address of `symbol`.
#[derive(Debug)]
pub struct Datum {
    pub at: usize,
    pub bytes: usize,
    pub value: u64,
    pub symbol: Option<SymbolId>,
}

/// A function or a kernel.
#[derive(Debug, Default)]
pub struct Function {
    pub signature: Signature,
    pub kernel: Option<Kernel>,
    pub body: Body,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub result: Option<Shape>,
    pub params: Vec<Shape>,
}

#[derive(Debug, Default)]
pub struct Kernel {
    pub params: Vec<KernelParam>,
    pub required_block: Option<[u32; 3]>,
}

#[derive(Debug)]
pub struct KernelParam {
    pub name: String,
    pub bytes: u32,
    pub points_to: Option<Space>,
    pub pointee_align: u32,
}

#[derive(Debug, Default)]
pub struct Body {
    /// The registers that are used, in the order of their words. A function's parameters come first.
    pub registers: Vec<Register>,
    /// Control never runs past the last.
    pub instructions: Vec<Instruction>,
    /// The variables that it declares.
    pub variables: Vec<SymbolId>,
}

impl Body {
    /// How many words hold its registers.
    pub fn words(&self) -> u32 {
        self.registers.last().map_or(0, |last| last.word + last.shape.words())
    }

    /// The register that `word` is a part of.
    pub fn register_at(&self, word: u32) -> Option<&Register> {
        let after = self.registers.partition_point(|register| register.word <= word);
        self.registers[..after].last().filter(|register| word < register.word + register.shape.words())
    }

    /// The instructions that may run after the one at `index`: the target of a jump first.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let instruction = &self.instructions[index];
        let target = if let Some(&Operand::Label(target)) = instruction.operands.last() { Some(target) } else { None };
        target.into_iter().chain(instruction.mnemonic.falls_through().then_some(index + 1))
    }
}

#[derive(Debug)]
pub struct Register {
    /// With the `%`.
    pub name: String,
    pub shape: Shape,
    pub word: u32,
}

impl Register {
    /// A name for one of its words: `%w`, `%v.y`, `%v[9]`, `%d[63:32]`.
    pub fn word_name(&self, word: u32) -> String {
        let name = &self.name;
        match (self.shape.words(), self.shape.bits, ["x", "y", "z", "w"].get(word as usize)) {
            (1, ..) => name.clone(),
            (_, 32, Some(swizzle)) => format!("{name}.{swizzle}"),
            (_, 32, None) => format!("{name}[{word}]"),
            _ => format!("{name}[{}:{}]", (32 * word + 32).min(self.shape.total_bits()) - 1, 32 * word),
        }
    }
}

#[derive(Debug)]
pub struct Instruction {
    pub mnemonic: Mnemonic,
    /// One for each operand of the form.
    pub operands: Vec<Operand>,
    pub span: Span,
}

impl Instruction {
    pub fn roles(&self) -> impl Iterator<Item = (Role, &Operand)> {
        self.mnemonic.form.operands.iter().copied().zip(&self.operands)
    }

    /// The operands after the predicate of a `.cond` form.
    pub fn after_condition(&self) -> &[Operand] {
        &self.operands[usize::from(self.mnemonic.has(Field::Cond))..]
    }

    pub fn call(&self) -> Option<&Call> {
        if let Some(Operand::Call(call)) = self.operands.last() { Some(call) } else { None }
    }

    /// The register that gets the result of this call.
    pub fn receiver(&self) -> Option<Slice> {
        if let [Operand::Register(receiver), Operand::Call(_)] = self.after_condition() {
            Some(*receiver)
        } else {
            None
        }
    }

    /// The symbols that it names, apart from a function that it calls.
    pub fn addresses(&self) -> impl Iterator<Item = SymbolId> {
        self.operands.iter().filter_map(|operand| match *operand {
            Operand::Symbol(id) | Operand::Memory(Base::Symbol(id), _) => Some(id),
            _ => None,
        })
    }
}

#[derive(Clone, Debug)]
pub enum Operand {
    Register(Slice),
    /// A negated predicate.
    Not(Slice),
    Special(Special),
    /// Bits, and how many.
    Immediate(u128, u32),
    /// A decimal literal, and the format to round it to.
    Decimal(f64, Float),
    Symbol(SymbolId),
    /// The index of an instruction.
    Label(usize),
    Memory(Base, Offset),
    /// The index of a kernel's parameter.
    Param(usize, Offset),
    Call(Call),
    Void,
}

/// A register, or the elements of one that a swizzle picks.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    /// Counted from the function's first.
    pub word: u32,
    pub shape: Shape,
    /// The first bit, if it shares its word with other elements.
    pub within_word: Option<u32>,
}

impl Slice {
    /// Its words, given the register of the function's first word.
    pub fn regs(self, base: Reg) -> impl Iterator<Item = Reg> {
        (0..self.shape.words()).map(move |word| base.offset(self.word + word))
    }
}

/// A scalar that is no immediate.
#[derive(Clone, Copy, Debug)]
pub enum Held {
    Register(Slice),
    Special(Special),
}

#[derive(Clone, Copy, Debug)]
pub enum Base {
    Held(Held),
    Symbol(SymbolId),
}

#[derive(Clone, Copy, Debug)]
pub enum Offset {
    Held(Held),
    Fixed(i64),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// A function, or a register with the address of one.
    pub target: Base,
    pub args: Vec<Held>,
}

/// A special register, with its axis if it has three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    ActiveMask,
    GlobalOffset,
    GlobalSize(u8),
    GroupCount(u8),
    GroupId(u8),
    LaneId,
    LocalId(u8),
    LocalSize(u8),
    PrintfBuffer,
    SubgroupSize,
    WorkDim,
}

impl Held {
    pub fn shape(self) -> Shape {
        match self {
            Self::Register(slice) => slice.shape,
            Self::Special(Special::GlobalOffset | Special::GlobalSize(_) | Special::PrintfBuffer) => Shape::scalar(64),
            Self::Special(_) => Shape::scalar(32),
        }
    }
}

impl From<Held> for Operand {
    fn from(held: Held) -> Self {
        match held {
            Held::Register(slice) => Self::Register(slice),
            Held::Special(special) => Self::Special(special),
        }
    }
}
