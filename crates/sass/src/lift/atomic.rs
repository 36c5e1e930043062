//! Atomic operations.

use lanesmith_ir::{
    Access, Address, Args, AtomicOp, BitOp, Float, FloatOp, Int, IntOp, Op, Order, Scope, Space, Value,
};
use smallvec::smallvec;

use super::Lifter;
use super::float::{policy, words_in};
use super::operands::constant_words;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Arithmetic(IntOp, FloatOp),
    Logic(BitOp),
    Increment,
    Decrement,
    Exchange,
    CompareExchange,
    /// A compare-and-exchange that yields whether it stored.
    CompareStore,
    /// Adds one for each lane.
    Count,
}

const OPERATIONS: [(&str, Operation); 12] = [
    ("POPC", Operation::Count),
    ("ADD", Operation::Arithmetic(IntOp::Add, FloatOp::Add)),
    ("MIN", Operation::Arithmetic(IntOp::Min, FloatOp::Min)),
    ("MAX", Operation::Arithmetic(IntOp::Max, FloatOp::Max)),
    ("AND", Operation::Logic(BitOp::And)),
    ("OR", Operation::Logic(BitOp::Or)),
    ("XOR", Operation::Logic(BitOp::Xor)),
    ("INC", Operation::Increment),
    ("DEC", Operation::Decrement),
    ("EXCH", Operation::Exchange),
    ("CAS", Operation::CompareExchange),
    ("CAST", Operation::CompareStore),
];

#[derive(Clone, Copy)]
enum Element {
    Int(Int),
    Float(Float),
}

/// Each type, and the words in an operand of it.
const TYPES: [(&str, (Element, usize)); 17] = [
    ("32", (Element::Int(Int::U32), 1)),
    ("U32", (Element::Int(Int::U32), 1)),
    ("S32", (Element::Int(Int::S32), 1)),
    ("64", (Element::Int(Int::U64), 2)),
    ("U64", (Element::Int(Int::U64), 2)),
    ("S64", (Element::Int(Int::S64), 2)),
    ("128", (Element::Int(Int::U64), 4)),
    ("F32", (Element::Float(Float::F32), 1)),
    ("F32x2", (Element::Float(Float::F32), 2)),
    ("F32x4", (Element::Float(Float::F32), 4)),
    ("F64", (Element::Float(Float::F64), 2)),
    ("F16x2", (Element::Float(Float::F16x2), 1)),
    ("F16x4", (Element::Float(Float::F16x2), 2)),
    ("F16x8", (Element::Float(Float::F16x2), 4)),
    ("BF16x2", (Element::Float(Float::Bf16x2), 1)),
    ("BF16x4", (Element::Float(Float::Bf16x2), 2)),
    ("BF16x8", (Element::Float(Float::Bf16x2), 4)),
];

/// The engine's operation, and how many words it is atomic over.
fn resolve(x: &Lifter, operation: Operation, element: Element, words: usize) -> (AtomicOp, usize) {
    match (operation, element, words) {
        (Operation::Arithmetic(_, op), Element::Float(format), _) => {
            let policy = policy(format, x.rounding(), x.flag("FTZ"));
            (AtomicOp::Apply(Op::Float(op, format, policy)), words_in(format))
        }
        (Operation::Arithmetic(op, _), Element::Int(int), ..=2) => (AtomicOp::Apply(Op::Int(op, int)), words),
        (Operation::Logic(op), Element::Int(_), ..=2) => (AtomicOp::Apply(Op::Bit(op)), 1),
        (Operation::Count, Element::Int(_), 1) => {
            x.expect("INC");
            (AtomicOp::Apply(Op::Int(IntOp::Add, Int::U32)), 1)
        }
        (Operation::Increment, Element::Int(_), 1) => (AtomicOp::IncrementWrap, 1),
        (Operation::Decrement, Element::Int(_), 1) => (AtomicOp::DecrementWrap, 1),
        (Operation::Exchange, Element::Int(_), _) => (AtomicOp::Exchange, words),
        (Operation::CompareExchange | Operation::CompareStore, Element::Int(_), _) => {
            (AtomicOp::CompareExchange, words)
        }
        _ => {
            x.insist(false, "is not an operation on that type");
            (AtomicOp::Exchange, words)
        }
    }
}

/// `yields` is false for a reduction, which has no destination.
pub fn atomic(x: &Lifter, space: Space, yields: bool) {
    let (operation, (element, words)) = (x.required(&OPERATIONS), x.choice(&TYPES).unwrap_or(TYPES[0].1));
    let (op, step) = resolve(x, operation, element, words);
    let tests = operation == Operation::CompareStore;
    x.hints(if tests { &["SPIN"] } else { &[] });
    let done = x.optional_predicate_destination();
    let only_predicate = tests && x.peek(0).is_some_and(|operand| operand.register().is_none());
    let d = (yields && !only_predicate).then(|| x.destination(words));
    let scope = x.coherence(space).unwrap_or(if space == Space::Shared { Scope::Group } else { Scope::Device });
    let address = x.address(space);
    let data: Args = match operation {
        Operation::Count => smallvec![Value::Const(1)],
        _ if op == AtomicOp::CompareExchange => [x.words(words), x.words(words)].into_iter().flatten().collect(),
        _ => x.words(words),
    };
    let access = Access { sync: Some((Order::Relaxed, scope)), ..Access::new(space, 4 * step as u8, 4 * step as u8) };
    let old: Args = match step < words {
        false => x.atomic(access, address, op, &data),
        true => (0..words)
            .flat_map(|at| {
                x.atomic(
                    access,
                    Address { offset: address.offset.wrapping_add(4 * at as i32), ..address },
                    op,
                    &data[at..=at],
                )
            })
            .collect(),
    };
    // Hardware leaves some generic addresses to a fallback in the code, and says so in the predicate. The engine does all.
    let mut succeeded = Value::TRUE;
    if tests {
        let stored = old.iter().zip(&data).fold(Value::TRUE, |all, (&old, &expected)| x.and(all, x.eq(old, expected)));
        let mut answer = constant_words(0, words);
        answer[0] = x.and(stored, 1);
        d.into_iter().for_each(|d| x.set_words(d, &answer));
        succeeded = if only_predicate { stored } else { succeeded };
    } else if let Some(d) = d {
        x.set_words(d, &old);
    }
    x.set(done, succeeded);
}
