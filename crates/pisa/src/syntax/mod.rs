//! The shape of a module's text. Names and numbers are kept as written.

mod body;
mod literal;
mod module;
mod parser;
mod token;

pub use body::parse_statements;
pub use literal::Literal;
pub use module::parse_module;
pub use token::Token;

use crate::model::Linkage;
use crate::problem::Span;
use crate::types::{Shape, Space};

#[derive(Debug)]
pub enum Item<'a> {
    Variable(Variable<'a>),
    Function(Function<'a>),
}

#[derive(Debug)]
pub struct Variable<'a> {
    pub name: Token<'a>,
    pub linkage: Linkage,
    pub space: Space,
    pub align: u32,
    pub bytes: Option<u32>,
    pub initialiser: Option<Vec<Element<'a>>>,
}

/// One element of an initialiser.
#[derive(Debug)]
pub enum Element<'a> {
    Zeros(u32),
    /// A size in bytes, and a value to truncate to it.
    Integer(usize, u64),
    /// A symbol, and an offset from it.
    Address(Token<'a>, u64),
}

/// A function or a kernel.
#[derive(Debug)]
pub struct Function<'a> {
    pub name: Token<'a>,
    pub linkage: Linkage,
    pub header: Header<'a>,
    pub body: Option<Body<'a>>,
}

#[derive(Debug)]
pub enum Header<'a> {
    Kernel { params: Vec<KernelParam<'a>>, required_block: Option<[u32; 3]> },
    Function { params: Vec<(Shape, Option<Token<'a>>)>, result: Option<Shape> },
}

#[derive(Debug)]
pub struct KernelParam<'a> {
    pub name: Token<'a>,
    pub bytes: u32,
    pub points_to: Option<Space>,
    pub pointee_align: u32,
}

/// Statements in a flat list, so that no depth of nesting needs a deep stack.
#[derive(Debug, Default)]
pub struct Body<'a> {
    /// The declarations of each scope, in the order in which the scopes open. The first is the body's own.
    pub scopes: Vec<Vec<Declaration<'a>>>,
    pub statements: Vec<Statement<'a>>,
    /// The closing brace.
    pub end: Span,
}

#[derive(Debug)]
pub enum Declaration<'a> {
    /// With no shape if its type was wrong, so that its uses raise no more errors.
    Register {
        name: Token<'a>,
        shape: Option<Shape>,
        range: Option<std::ops::Range<u32>>,
    },
    Variable(Variable<'a>),
}

#[derive(Debug)]
pub enum Statement<'a> {
    /// With an index into [`Body::scopes`].
    Open(usize),
    Close,
    Label(Token<'a>),
    Instruction(Instruction<'a>),
}

#[derive(Debug)]
pub struct Instruction<'a> {
    pub mnemonic: Token<'a>,
    /// `None` if they were malformed.
    pub operands: Option<Vec<Operand<'a>>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Operand<'a> {
    pub kind: OperandKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum OperandKind<'a> {
    Plain(Atom<'a>),
    Not(Token<'a>),
    /// `[base]` or `[base + offset]`.
    Address(Atom<'a>, Option<Atom<'a>>),
    /// `target(args)`.
    Call(Atom<'a>, Vec<Atom<'a>>),
}

#[derive(Clone, Copy, Debug)]
pub enum Atom<'a> {
    Register(Token<'a>),
    Symbol(Token<'a>),
    /// A label, or `void`.
    Word(Token<'a>),
    Number(Literal<'a>),
}

impl Atom<'_> {
    pub fn span(&self) -> Span {
        match self {
            Self::Register(token) | Self::Symbol(token) | Self::Word(token) => token.span,
            Self::Number(literal) => literal.span,
        }
    }
}
