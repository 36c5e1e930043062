//! Walks the whole table, so that no row can name a qualifier or an operand that its semantics do not handle.

use std::collections::BTreeSet;

use lanesmith_diag::Source;
use lanesmith_engine::{Evaluator, FaultKind, Options, Tier};
use lanesmith_ir::Snippet;

use super::{FORMS, Field, Form, Mnemonic, Of, Role, Slot, Values};
use crate::problem::Span;
use crate::types::{Shape, Space};

/// Every way of filling a slot, or two of them where the choice changes no semantics.
fn fillings(slot: &Slot) -> Vec<String> {
    let names = match slot.values {
        Values::Names(names) => names,
        Values::Index => "0 5 48",
        Values::TruthTable => "0x01 0xfe",
    };
    let most = if matches!(slot.field, Field::Cache | Field::Memscope | Field::Rndmode) { 1 } else { usize::MAX };
    names.split(' ').take(most).map(|name| format!(".{name}")).chain(slot.optional.then(String::new)).collect()
}

/// The mnemonics of `form` that keep to its restrictions.
fn mnemonics(form: &'static Form) -> impl Iterator<Item = (String, Mnemonic)> {
    let extend = |stems: Vec<String>, slot| {
        stems
            .iter()
            .flat_map(|stem| fillings(slot).into_iter().map(move |filling| format!("{stem}{filling}")))
            .collect()
    };
    form.slots.iter().fold(vec![form.opcode.to_owned()], extend).into_iter().filter_map(move |text| {
        let readings = Mnemonic::parse(&text, Span::default()).ok()?;
        Some((text, readings.into_iter().find(|reading| std::ptr::eq(reading.form, form))?))
    })
}

/// A register for an operand, unless it needs a module around it.
fn operand_shape(mnemonic: &Mnemonic, role: Role) -> Option<Shape> {
    let address = |field| Shape::scalar(mnemonic.space(field).unwrap_or(Space::Generic).address_bits());
    match role {
        Role::Update(Of::Container) | Role::Reg(Of::Container) => Some(Shape { bits: 32, count: 64 }),
        Role::Dst(of) | Role::Update(of) | Role::Src(of) | Role::Reg(of) => Some(of.resolve(mnemonic).shape),
        Role::Condition if mnemonic.form.opcode == "sel" => Some(Shape::PREDICATE),
        Role::Address => Some(address(Field::Addrspace)),
        Role::Pointer => Some(address(Field::From)),
        _ => None,
    }
}

fn statement(text: &str, mnemonic: &Mnemonic) -> Option<String> {
    let (mut declarations, mut operands) = (String::new(), Vec::new());
    for (index, &role) in mnemonic.form.operands.iter().enumerate() {
        declarations += &match operand_shape(mnemonic, role)? {
            Shape::PREDICATE => format!(".pred %r{index};"),
            shape => format!(".reg {shape} %r{index};"),
        };
        operands.push(if role == Role::Address { format!("[%r{index}]") } else { format!("%r{index}") });
    }
    (mnemonic.number + mnemonic.elements() <= 64).then(|| format!("{declarations} {text} {};", operands.join(", ")))
}

#[test]
fn every_legal_mnemonic_runs() {
    let options = Options { tier: Tier::Stepper, ..Options::default() };
    for (text, mnemonic) in FORMS.iter().flat_map(mnemonics) {
        let Some(code) = statement(&text, &mnemonic) else { continue };
        let program =
            crate::snippet(Source::new("form", &code)).unwrap_or_else(|errors| panic!("{code}: {}", errors[0]));
        let outcome = Evaluator::with(&program, &program.layout(), &options, |evaluator| {
            let mut registers = evaluator.initial_registers()?;
            evaluator.run(&mut registers)
        });
        // Every register holds 0, which is no address, no divisor and no mask.
        let expected = match mnemonic.form.opcode {
            _ if mnemonic.form.operands.contains(&Role::Address) => Some(FaultKind::OutOfBounds),
            "sdiv" | "udiv" | "redfirstidx" => Some(FaultKind::Instruction),
            _ => None,
        };
        assert_eq!(outcome.err().map(|fault| fault.kind), expected, "{code}");
    }
}

#[test]
fn the_table_has_the_whole_instruction_set() {
    let integer_forms = FORMS.iter().take_while(|form| form.opcode != "fabs");
    assert_eq!(integer_forms.flat_map(mnemonics).count(), 92);

    // The specification counts `extract.dynamic`, `insert.dynamic` and `ld.param` apart, and lacks two of LLVM's.
    let opcodes: BTreeSet<&str> = FORMS.iter().map(|form| form.opcode).collect();
    assert_eq!(opcodes.len(), 86 - 3 + 2);
    assert!(FORMS.iter().all(|form| mnemonics(form).next().is_some()));
}
