//! Variables, scopes, parameters, linking, and files as editors save them.

use lanesmith_diag::Source;
use lanesmith_ir::{Arg, Launch, Module, ParamKind};

use crate::harness::{HEADER, assert_computes, kernel, launch, link, one_group, run};

#[test]
fn initialisers_hold_integers_zeros_and_addresses() {
    let items = r#".const .align 8 @pointers = { .64b @"the bytes"+4, .64b @"the bytes"-8 };
        .global .section(".data") @"the bytes"[8] = { .8b 300, .8b -1, .zero 2, .16b 0x1234, .16b -2 };"#;
    assert_computes(items, "ld.const.64b %d, [@pointers]; ld.global.32b %r, [%d];", |_| 0xfffe_1234);
    assert_computes(items, "ld.const.64b %d, [@pointers + 8]; ld.global.32b %r, [%d + 8];", |_| 0xff2c);
}

#[test]
fn a_declaration_covers_its_scope_and_hides_outer_ones() {
    let body = "mov.32b %t, 1; { mov.32b %t, 20; .reg .32b %t; { iadd.32b %r, %r, %t; } }
        { .reg .16b %t; .const @k = { .16b 300 }; ld.const.16b %t, [@k]; umad.full.16b %r, %t, 1, %r; }
        iadd.32b %r, %r, %t;";
    assert_computes("", body, |_| 321);
}

#[test]
fn a_whole_name_wins_over_a_swizzle() {
    let body = ".reg .v2.32b %v; .reg .32b %v.x; mov.64b %d, 0x500000007; mov.64b %v.xy, %d; mov.32b %v.x, 100;
        mov.64b %d, %v.xy; trunc.32b.64b %r, %d; iadd.32b %r, %r, %v.x; iadd.32b %r, %r, %v.y;";
    assert_computes("", body, |_| 112);
}

#[test]
fn special_registers_describe_the_launch() {
    let shape = Launch { grid: [1, 3, 1], block: [2, 5, 1], args: vec![Arg::Buffer(8)], ..one_group(1) };
    let sizes = [
        ("%groupcount.y", 3),
        ("%localsize.y", 5),
        ("%enqueuedlocalsize.x", 2),
        ("%workdim", 2),
        ("%subgroupsize", 32),
    ];
    let narrow = sizes.map(|(name, value)| (format!("mov.32b %r, {name};"), value));
    let wide = [("%globalsize.y", 15), ("%globaloffset.z", 0)]
        .map(|(name, value)| (format!("trunc.32b.64b %r, {name};"), value));
    for (body, value) in narrow.into_iter().chain(wide) {
        assert_eq!(launch(&link(&[&kernel(&body)]).unwrap(), &shape).unwrap(), [value; 2], "{body}");
    }
}

#[test]
fn parameters_are_structures_pointers_or_shared_memory() {
    let text = ".kernel .reqd_work_group_size(2, 1, 1) .vec_type_hint(int2) @k(.param[8] .addrspace(global) %out,
            .param[12] .align(4) %fields, .param[4] .addrspace(shared) .ptr_align(64) %scratch) {
        .shared @own[4]; .reg .32b %at, %x, %s; .reg .16b %h; .reg .64b %d;
        st.shared.32b [@own], %localid.x; umul.32b %at, %localid.x, 4;
        ld.param.32b %x, [%fields + %at]; ld.param.16b %h, [%fields + 10]; ld.param.32b %s, [%scratch];
        st.shared.32b [%s + %at], %x; ld.shared.32b %x, [%s + %at]; umad.full.16b %x, %h, 256, %x; iadd.32b %x, %x, %s;
        ld.param.64b %d, [%out]; st.global.32b [%d + %at], %x; }";
    let module = link(&[text]).unwrap();
    let info = &module.kernels()[0];
    let kinds: Vec<ParamKind> = info.params.iter().flatten().map(|param| param.kind).collect();
    assert_eq!(kinds, [ParamKind::Buffer, ParamKind::Value, ParamKind::Local]);
    assert_eq!(info.required_block, Some([2, 1, 1]));
    let args = vec![Arg::Buffer(8), Arg::Value(vec![1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 3, 0]), Arg::Local(8)];
    assert_eq!(launch(&module, &Launch { args, ..one_group(2) }).unwrap(), [0x341, 0x342]);
}

const LIBRARY: &str = ".export .global .align 4 @bias[4] = { .32b 100 };
    .function .32b @helper(.reg .32b %x) { iadd.32b %x, %x, 1; return %x; }
    .export .function .32b @next(.reg .32b %x) { call %x, @helper(%x); return %x; }";

#[test]
fn imports_find_exports_and_internal_names_stay_apart() {
    let main = format!(
        ".import .global .align 4 @bias[4]; .import .function .32b @next(.reg .32b); .import .function void @unused();
        .const .align 8 @pointer = {{ .64b @next }};
        .function .32b @helper(.reg .32b %x) {{ iadd.32b %x, %x, %x; return %x; }} {}",
        kernel(
            "call %r, @helper(%i); call %r, @next(%r); ld.const.64b %d, [@pointer]; call %r, %d(%r);
            ld.global.32b %t, [@bias]; iadd.32b %r, %r, %t;"
        )
    );
    let expected: Vec<u32> = (0..40).map(|i| 2 * i + 102).collect();
    assert_eq!(run(&[&main, LIBRARY]).unwrap(), expected);
    assert_eq!(run(&[LIBRARY, &main]).unwrap(), expected);
}

#[test]
fn modules_that_disagree_do_not_link() {
    let cases = [
        (".export .global @bias[4];", "`@bias` is defined by two modules"),
        (".import .global @bias[8];", "imported with size 8, but defined with size 4"),
        (".import .const @bias[4];", "imported as a `.const` variable, but defined as a `.global` variable"),
        (".import .function .32b @next(.reg .64b);", "imported with other parameters"),
    ];
    for (module, message) in cases {
        let errors = link(&[LIBRARY, module]).unwrap_err();
        assert!(errors.starts_with("m1.pisa:1") && errors.contains(message) && errors.contains("m0.pisa"), "{errors}");
    }
}

#[test]
fn a_launch_needs_the_imports_that_it_can_reach() {
    let main = format!(".import .function .32b @helper(.reg .32b); {}", kernel("call %r, @helper(%i);"));
    let error = link(&[&main, LIBRARY]).unwrap().prepare(0, &one_group(1)).err().unwrap();
    assert_eq!(error.message, "`@helper` is imported, but no module exports it");
}

#[test]
fn memory_beyond_the_limits_is_refused() {
    for space in ["shared", "private"] {
        let module = link(&[&kernel(&format!(".{space} @huge[4000000000]; addrof.32b %r, @huge;"))]).unwrap();
        let error = module.prepare(0, &one_group(1)).err().unwrap();
        assert!(error.message.contains(&format!("4000000000 bytes of {space} memory")), "{error}");
    }
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let body = "goto next; // naïve\nnext:\n\tumul.32b %r, %i, 3;";
    let text = format!("{HEADER}\n{}\n", kernel(body));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let files =
        [text.clone().into_bytes(), windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    for bytes in files {
        let module = lanesmith_pisa::load(vec![Source::decode("k.pisa", bytes).unwrap()]).unwrap();
        assert_eq!(launch(&module, &one_group(3)).unwrap(), [0, 3, 6]);
    }
}
