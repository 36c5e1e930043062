//! The names that are visible in a body, and what a register operand refers to.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use lanesmith_diag::did_you_mean;
use rustc_hash::FxHashMap;

use crate::model::{Held, Register, Slice, Special, SymbolId};
use crate::problem::{Problem, Span, count};
use crate::syntax::Token;
use crate::types::Shape;

const SCALAR_SPECIALS: [(&str, Special); 5] = [
    ("%activemask", Special::ActiveMask),
    ("%laneid", Special::LaneId),
    ("%printfbuffer", Special::PrintfBuffer),
    ("%subgroupsize", Special::SubgroupSize),
    ("%workdim", Special::WorkDim),
];

type AlongAxis = fn(u8) -> Special;

/// Every work-group of a launch is whole, so the size that was asked for is the size.
const VECTOR_SPECIALS: [(&str, AlongAxis); 7] = [
    ("%enqueuedlocalsize", Special::LocalSize),
    ("%globaloffset", |_| Special::GlobalOffset),
    ("%globalsize", Special::GlobalSize),
    ("%groupcount", Special::GroupCount),
    ("%groupid", Special::GroupId),
    ("%localid", Special::LocalId),
    ("%localsize", Special::LocalSize),
];

/// Each swizzle, its first element and how many it picks.
const SWIZZLES: [(&str, u32, u32); 7] =
    [("x", 0, 1), ("y", 1, 1), ("z", 2, 1), ("w", 3, 1), ("xy", 0, 2), ("zw", 2, 2), ("xyzw", 0, 4)];

fn special_names() -> impl Iterator<Item = &'static str> {
    SCALAR_SPECIALS.iter().map(|special| special.0).chain(VECTOR_SPECIALS.iter().map(|special| special.0))
}

/// What a name that starts with `%` was declared as.
#[derive(Clone, Copy)]
pub enum Declared {
    /// It gets its words when it is first used, so an unused register costs a launch nothing.
    Register {
        shape: Shape,
        word: Option<u32>,
    },
    KernelParam(usize),
    /// Its declaration has been reported.
    Faulty,
}

/// What an operand that starts with `%` refers to.
#[derive(Clone, Copy)]
pub enum Named {
    Held { held: Held, swizzled: bool },
    KernelParam(usize),
    Faulty,
}

#[derive(Default)]
struct Scope<'a> {
    registers: FxHashMap<Cow<'a, str>, (Declared, Span)>,
    variables: FxHashMap<&'a str, (SymbolId, Span)>,
}

#[derive(Default)]
pub struct Names<'a> {
    scopes: Vec<Scope<'a>>,
    /// The registers that have words.
    pub registers: Vec<Register>,
}

impl<'a> Names<'a> {
    pub fn open(&mut self) {
        self.scopes.push(Scope::default());
    }

    pub fn close(&mut self) {
        self.scopes.pop();
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("a body opens its scope first")
    }

    pub fn declare(&mut self, name: Cow<'a, str>, span: Span, declared: Declared) -> Result<(), Problem> {
        if special_names().any(|special| special == name) {
            return Err(Problem::new(span, format!("`{name}` is a special register, so it cannot be declared")));
        }
        match self.innermost().registers.entry(name) {
            Entry::Occupied(first) => Err(Problem::repeated(first.key(), span, first.get().1)),
            Entry::Vacant(entry) => {
                entry.insert((declared, span));
                Ok(())
            }
        }
    }

    pub fn declare_variable(&mut self, name: Token<'a>, id: SymbolId) -> Result<(), Problem> {
        let (first, span) = *self.innermost().variables.entry(name.symbol_name()).or_insert((id, name.span));
        if first == id { Ok(()) } else { Err(Problem::repeated(name.text, name.span, span)) }
    }

    pub fn variable(&self, name: Token) -> Option<SymbolId> {
        self.scopes.iter().rev().find_map(|scope| scope.variables.get(name.symbol_name())).map(|found| found.0)
    }

    /// Gives a register its words now, and says which is the first.
    pub fn allocate(registers: &mut Vec<Register>, name: &str, shape: Shape) -> u32 {
        let word = registers.last().map_or(0, |last| last.word + last.shape.words());
        registers.push(Register { name: name.to_owned(), shape, word });
        word
    }

    /// Names may hold dots, so the whole of `name` is tried before a name and a swizzle.
    pub fn register(&mut self, name: Token) -> Result<Named, Problem> {
        if let Some(named) = self.whole(name.text) {
            return Ok(named);
        }
        let (stem, swizzle) = name.text.rsplit_once('.').unwrap_or((name.text, ""));
        if let Some((_, along)) = VECTOR_SPECIALS.iter().find(|special| special.0 == stem) {
            let axis = ["x", "y", "z"].iter().position(|&axis| axis == swizzle);
            let problem =
                || Problem::new(name.span, format!("`{stem}` is read one element at a time: `.x`, `.y` or `.z`"));
            return axis
                .map(|axis| Named::Held { held: Held::Special(along(axis as u8)), swizzled: true })
                .ok_or_else(problem);
        }
        match self.whole(stem) {
            Some(Named::Held { held: Held::Register(vector), .. }) if vector.shape.count > 1 => {
                let slice = pick(vector, swizzle)
                    .map_err(|reason| Problem::new(name.span, format!("in `{}`, {reason}", name.text)))?;
                Ok(Named::Held { held: Held::Register(slice), swizzled: true })
            }
            Some(Named::Faulty) => Ok(Named::Faulty),
            Some(_) => Err(Problem::new(name.span, format!("`{stem}` is not a vector, so it has no `.{swizzle}`"))),
            None => Err(self.undeclared(name)),
        }
    }

    /// What `name` is, taken as having no swizzle.
    pub fn whole(&mut self, name: &str) -> Option<Named> {
        let Some((declared, _)) = self.scopes.iter_mut().rev().find_map(|scope| scope.registers.get_mut(name)) else {
            let &(_, special) = SCALAR_SPECIALS.iter().find(|special| special.0 == name)?;
            return Some(Named::Held { held: Held::Special(special), swizzled: false });
        };
        Some(match declared {
            Declared::Register { shape, word } => {
                let word = *word.get_or_insert_with(|| Self::allocate(&mut self.registers, name, *shape));
                Named::Held { held: Held::Register(Slice { word, shape: *shape, within_word: None }), swizzled: false }
            }
            Declared::KernelParam(index) => Named::KernelParam(*index),
            Declared::Faulty => Named::Faulty,
        })
    }

    fn undeclared(&self, name: Token) -> Problem {
        // Enough for any function that a person wrote, and few enough to compare for each of many errors.
        let declared = self.scopes.iter().flat_map(|scope| scope.registers.keys()).take(2000).map(|name| &**name);
        let mut known: Vec<&str> = declared.collect();
        special_names().for_each(|special| known.push(special));
        known.sort_unstable();
        Problem::new(name.span, format!("register `{}` is not declared", name.text))
            .help(did_you_mean(name.text, known))
    }
}

/// The elements of `vector` that `swizzle` picks, or why it picks none.
fn pick(vector: Slice, swizzle: &str) -> Result<Slice, String> {
    let Some(&(_, first, picked)) = SWIZZLES.iter().find(|known| known.0 == swizzle) else {
        return Err(format!("`.{swizzle}` is no swizzle: they are `.x`, `.y`, `.z`, `.w`, `.xy`, `.zw` and `.xyzw`"));
    };
    if first + picked > vector.shape.count {
        return Err(format!("`.{swizzle}` reaches past the register's {}", count(vector.shape.count, "element")));
    }
    let (shape, first_bit) = (Shape { count: picked, ..vector.shape }, first * vector.shape.bits);
    let within_word = (shape.total_bits() < 32).then_some(first_bit % 32);
    Ok(Slice { word: vector.word + first_bit / 32, shape, within_word })
}
