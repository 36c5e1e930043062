//! Which registers a recursive function must keep across its calls.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::forms::{Field, Role};
use crate::model::{Base, Body, Held, Instruction, Offset, Operand, Slice};

/// For each of `calls`, the words that may be read after it before they are written.
pub fn live_across(body: &Body, calls: impl Iterator<Item = usize>) -> FxHashMap<usize, Vec<u32>> {
    let mut live: FxHashMap<usize, Vec<u32>> = calls.map(|call| (call, Vec::new())).collect();
    let mut predecessors = vec![Vec::new(); body.instructions.len()];
    let mut readers = vec![Vec::new(); body.words() as usize];
    for (index, instruction) in body.instructions.iter().enumerate() {
        body.successors(index).for_each(|next| predecessors[next].push(index));
        read(instruction).flat_map(words).for_each(|word| readers[word as usize].push(index));
    }
    // Walks back from each word's readers to its writers, and marks the instructions that it is live after.
    let mut marked_for = vec![u32::MAX; body.instructions.len()];
    for (word, mut live_before) in (0..).zip(readers) {
        while let Some(index) = live_before.pop() {
            for &earlier in &predecessors[index] {
                if std::mem::replace(&mut marked_for[earlier], word) != word
                    && !overwritten(&body.instructions[earlier]).any(|slice| words(slice).contains(&word))
                {
                    live.entry(earlier).and_modify(|words| words.push(word));
                    live_before.push(earlier);
                }
            }
        }
    }
    live
}

fn words(slice: Slice) -> Range<u32> {
    slice.word..slice.word + slice.shape.words()
}

/// The registers of which nothing is left afterwards.
fn overwritten(instruction: &Instruction) -> impl Iterator<Item = Slice> {
    let always = !instruction.mnemonic.has(Field::Cond);
    instruction.roles().filter_map(move |operand| match operand {
        (Role::Dst(_) | Role::Receiver, &Operand::Register(slice)) if always && slice.within_word.is_none() => {
            Some(slice)
        }
        _ => None,
    })
}

fn read(instruction: &Instruction) -> impl Iterator<Item = Slice> {
    let mut read = Vec::new();
    for (_, operand) in instruction.roles().filter(|(role, _)| !role.is_written()) {
        if let Operand::Register(slice) | Operand::Not(slice) = operand {
            read.push(Held::Register(*slice));
        }
        if let Operand::Memory(_, Offset::Held(offset)) | Operand::Param(_, Offset::Held(offset)) = operand {
            read.push(*offset);
        }
        if let Operand::Memory(Base::Held(base), _) = operand {
            read.push(*base);
        }
        if let Operand::Call(call) = operand {
            read.extend(&call.args);
            read.extend(if let Base::Held(target) = call.target { Some(target) } else { None });
        }
    }
    read.into_iter().filter_map(|held| if let Held::Register(slice) = held { Some(slice) } else { None })
}
