//! Exact listings: unchanged they give the same file, and an edit gives a valid one or a refusal.

use lanesmith_asm::{Disassembly, Settings, disassemble_exactly};
use lanesmith_formats::{Module, Program, ReadOptions};

use crate::formats::{LINKED, UNLINKED, binary, list, messages, run, samples};

fn exact(bytes: &[u8], read: ReadOptions) -> String {
    disassemble_exactly(bytes, &Disassembly { read, ..Disassembly::default() }).unwrap()
}

fn exact_code(code: &str) -> String {
    let read = ReadOptions { gpu: Settings::gpu_named("gfx900").ok(), ..ReadOptions::default() };
    let bytes = binary(&format!(".rawcode; .gpu gfx900\n{code}"));
    disassemble_exactly(&bytes, &Disassembly { raw: true, read, ..Disassembly::default() }).unwrap()
}

/// Adds a line before each that starts with `start`.
fn insert(source: &str, start: &str, line: &str) -> String {
    assert!(source.contains(&format!("\n    {start}")), "no `{start}` in:\n{source}");
    source.replace(&format!("\n    {start}"), &format!("\n{line}\n    {start}"))
}

#[track_caller]
fn assert_refused(source: &str, cause: &str) {
    let assembly = run(source);
    let messages = messages(&assembly);
    assert!(assembly.binary.is_none() && messages.matches(cause).count() == 1, "{messages}");
}

#[test]
fn every_layout_comes_back_unchanged() {
    for sample in samples() {
        for read in [sample.read, ReadOptions::default()] {
            let source = exact(&sample.bytes, read);
            assert!(binary(&source) == sample.bytes && source.contains("s_endpgm"), "{}", sample.name);
        }
    }
}

#[test]
fn a_name_that_ends_with_a_backslash_swallows_no_line() {
    let mut bytes = UNLINKED.to_vec();
    let name = bytes.windows(7).position(|name| name == b".symtab").unwrap();
    bytes[name + 6] = b'\\';
    assert!(binary(&exact(&bytes, ReadOptions::default())) == bytes);
}

#[test]
fn longer_code_moves_kernels_branches_and_relocations() {
    for sample in samples().into_iter().filter(|sample| !sample.name.starts_with("calls")) {
        let edited = binary(&insert(&exact(&sample.bytes, sample.read), "v_mul_f32", ".rept 1100; s_nop 7; .endr"));
        let options = Disassembly { read: sample.read, config: true, data: true, ..Disassembly::default() };
        // All but the new instructions and the positions is as it was.
        let essence = |bytes: &[u8]| {
            let listing = list(bytes, &options).unwrap();
            let moves = |line: &&str| ["s_nop", ".fill", "s_add_u32"].iter().any(|word| line.contains(word));
            let lines = listing.lines().filter(|line| !moves(line) && !line.contains("entry_offset"));
            lines.map(|line| line.rsplit("*/").next().unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(essence(&edited), essence(&sample.bytes), "{}", sample.name);
        assert!(edited.len() >= sample.bytes.len() + 4096, "{}", sample.name);
        let program = Program::load(&edited, &sample.read).unwrap();
        assert!(program.kernels.iter().all(|kernel| kernel.address % 256 == 0), "{}", sample.name);
    }
}

#[test]
fn an_unlinked_object_keeps_track_of_its_local_function() {
    let source = exact(UNLINKED, ReadOptions::default());
    let edited = binary(&insert(&source, "s_endpgm", ".rept 5; s_nop 0; .endr"));
    // The two halves of a relative address have the types 10 and 11.
    let is_called_at_its_symbol = |bytes: &[u8]| {
        let module = Module::read(bytes, &ReadOptions::default()).unwrap();
        let offset = module.symbols.iter().find(|symbol| symbol.name == "twice").unwrap().value;
        let has = |kind: u32, addend: u64| {
            bytes.windows(16).any(|row| row[..4] == kind.to_le_bytes() && row[8..] == addend.to_le_bytes())
        };
        (has(10, offset + 4) && has(11, offset + 12)).then_some(offset)
    };
    assert_eq!(is_called_at_its_symbol(&edited).unwrap(), is_called_at_its_symbol(UNLINKED).unwrap() + 20);
    let parted = source
        .lines()
        .map(|line| format!("{line}\n{}", if line.starts_with("    s_getpc") { "s_nop 0\n" } else { "" }));
    assert_refused(&parted.collect::<String>(), "a relocation counts on");
}

#[test]
fn more_registers_must_be_declared() {
    let source = exact(LINKED, ReadOptions::default());
    let edited = source.replace("\n    global_store_dword", "\nv_mov_b32 v99, 0\n    global_store_dword");
    assert!(run(&edited).binary.is_none());
    let raised = edited.replace("walk.vgprs = ", "walk.vgprs = 100 #").replace("pick.vgprs = ", "pick.vgprs = 101 #");
    let program = Program::load(&binary(&raised), &ReadOptions::default()).unwrap();
    assert_eq!(Vec::from_iter(program.kernels.iter().map(|kernel| kernel.vgprs)), [100, 104]);
}

const FIND_TABLE: &str = "s_getpc_b64 s[0:1]; NOP; s_add_u32 s0, s0, table - counter; s_addc_u32 s1, s1, 0";

#[test]
fn an_address_follows_a_table_in_the_code() {
    let code = |nop| format!("{}; s_endpgm; table: .int 0x7e000280", FIND_TABLE.replace("NOP", nop));
    let source = exact_code(&code("counter:"));
    assert!(!source.contains("v_mov_b32"), "{source}");
    let edited = source.replacen(":\n    s_add_u32", ":\ns_nop 0\n    s_add_u32", 1);
    assert_eq!(binary(&edited), binary(&format!(".rawcode; .gpu gfx900; {}", code("counter: s_nop 0"))));
}

#[test]
fn a_table_between_instructions_is_not_taken_for_a_branch() {
    // The table's second word is `s_branch` back to the start, and its third is `s_endpgm`.
    let code = |nop| {
        let find = FIND_TABLE.replace("NOP", "counter:");
        format!(
            "start: {find}; {nop}; s_branch over; table: .int 0, 0xbf82fff9, 0xbf810000; over: s_cbranch_scc0 start"
        )
    };
    let edited = insert(&exact_code(&code("")), "s_branch", "s_nop 0");
    assert_eq!(binary(&edited), binary(&format!(".rawcode; .gpu gfx900; {}", code("s_nop 0"))));
}

#[test]
fn an_address_whose_high_half_is_fixed_cannot_turn_round() {
    let source = exact_code(&format!("{}; s_endpgm; table: .int 1", FIND_TABLE.replace("NOP", "counter:")));
    assert_refused(&insert(&source.replace(".L14:", ""), "s_getpc_b64", ".L14: s_nop 0"), "has moved past");
}

#[test]
fn code_with_distances_that_are_not_understood_keeps_its_length() {
    for (code, cause) in [
        ("s_getpc_b64 s[0:1]; s_add_u32 s0, s0, s2; s_setpc_b64 s[0:1]", "used in an unknown way"),
        ("s_add_u32 s0, s4, s2; s_setpc_b64 s[0:1]", "jumps by a computed distance"),
        ("s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 8; s_setpc_b64 s[0:1]", "an inline constant"),
    ] {
        let source = exact_code(&format!("{code}; s_mov_b32 s9, 1; s_endpgm"));
        assert_refused(&insert(&source, "s_setpc_b64", "s_nop 0"), cause);
        assert!(run(&source.replace("s9, 1", "s9, 2")).binary.is_some());
    }
}

#[test]
fn a_listing_says_when_it_assumes_the_device() {
    let assumes = |name: &str| {
        let sample = samples().into_iter().find(|sample| sample.name.starts_with(name)).unwrap();
        [ReadOptions::default(), sample.read].map(|read| exact(&sample.bytes, read).contains("another device"))
    };
    assert_eq!(["gallium -gbonaire", "rocm -ggfx906 -DVERSION=3"].map(assumes), [[true, false]; 2]);
    assert_eq!(["gallium -ggfx900", "catalyst", "calls"].map(assumes), [[false; 2]; 3]);
}
