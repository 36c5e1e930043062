//! Copies, selections, and the elements of vectors.

use lanesmith_ir::{Args, Value};

use super::Lifter;
use crate::model::Slice;
use crate::types::Shape;

pub fn copy(l: &Lifter) {
    l.write(0, &l.read(1));
}

pub fn select(l: &Lifter) {
    select_by(l, l.word(3));
}

pub fn select_by_value(l: &Lifter) {
    let selector = l.wide(3);
    select_by(l, l.b.ne(l.b.or(selector.lo, selector.hi), 0));
}

fn select_by(l: &Lifter, condition: Value) {
    let pairs = l.read(1).into_iter().zip(l.read(2));
    l.write(0, &pairs.map(|(x, y)| l.b.select(condition, x, y)).collect::<Args>());
}

/// The elements of a vector operand that `.index` and `.vec` pick.
fn piece(l: &Lifter, index: usize) -> Slice {
    let vector = l.slice(index);
    Slice { word: vector.word + l.mnemonic.number, shape: Shape { bits: 32, count: l.mnemonic.elements() }, ..vector }
}

pub fn extract(l: &Lifter) {
    l.write(0, &l.read_slice(piece(l, 1)));
}

pub fn insert(l: &Lifter) {
    l.write_slice(piece(l, 0), &l.read(1));
}

/// For each element, whether the last operand names it. Lanes may differ, so every element is visited.
fn chosen(l: &Lifter) -> impl Iterator<Item = Value> {
    let (b, index, elements) = (l.b, l.word(2), l.mnemonic.elements());
    b.require(b.below(index, elements), "the index is out of bounds for the vector");
    (0..elements).map(move |element| b.eq(index, element))
}

pub fn extract_dynamic(l: &Lifter) {
    let elements = chosen(l).zip(l.read(1));
    l.set(elements.fold(Value::ZERO, |found, (is_chosen, element)| l.b.select(is_chosen, element, found)));
}

pub fn insert_dynamic(l: &Lifter) {
    let value = l.word(1);
    let elements = chosen(l).zip(l.read(0));
    l.write(0, &elements.map(|(is_chosen, element)| l.b.select(is_chosen, value, element)).collect::<Args>());
}
