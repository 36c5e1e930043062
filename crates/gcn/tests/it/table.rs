use std::collections::HashMap;

use lanesmith_gcn::{Generation, Gpu, Inst, Target, Traits, decode, rows};

use crate::random;

#[test]
fn no_generation_has_two_rows_with_one_name_or_one_opcode() {
    for generation in Generation::ALL {
        let (mut names, mut opcodes) = (HashMap::new(), HashMap::new());
        for (row, opcode) in rows().filter_map(|row| Some((row, row.opcode(generation)?))) {
            assert_eq!(names.insert(row.name, opcode), None, "{} on {generation}", row.name);
            if !row.is(Traits::PHANTOM) {
                assert_eq!(opcodes.insert((row.encoding, opcode), row.name), None, "{} on {generation}", row.name);
            }
        }
    }
}

#[test]
fn every_form_of_every_row_decodes_as_itself() {
    for target in random::targets() {
        for (row, form) in random::forms(target) {
            let inst = random::instruction(row, form, target, &mut fastrand::Rng::with_seed(0));
            let code = inst.encode(target.generation);
            let (decoded, len) = decode(code.as_bytes(), target).unwrap();
            assert_eq!((decoded.row, decoded.form, len), (row, form, code.as_bytes().len()), "{target:?}");
        }
    }
}

#[test]
fn devices_are_found_by_name_and_alias_and_keep_their_numbers() {
    assert_eq!(Gpu::all().count(), 33);
    for gpu in Gpu::all() {
        for name in gpu.aliases().iter().chain([&gpu.name()]) {
            assert_eq!(Gpu::from_name(&name.to_uppercase()), Some(gpu));
        }
    }
    assert_eq!([Gpu::Hainan, Gpu::Fiji, Gpu::Gfx1011].map(|gpu| gpu as u32), [8, 13, 32]);
    assert_eq!(Generation::from_name("vi").map(Generation::first_gpu), Some(Gpu::Iceland));
    assert_eq!(Gpu::from_name("gfx1030"), None);
    assert!(!Target::new(Generation::Gcn1_4, true).wave32);
}

#[test]
fn an_instruction_stays_small() {
    assert!(size_of::<Inst>() <= 96);
}
