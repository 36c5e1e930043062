//! The macro layer in front of PISA and SASS. The rest of this crate is tested with GCN, in `lanesmith-asm`.

use lanesmith_diag::Source;
use lanesmith_macros::{Guest, Options, expand};

fn expanded(text: &str, guest: Guest) -> Source {
    let expansion = expand(Source::new("test", text), guest, &Options::default());
    expansion.source.unwrap_or_else(|| panic!("{:?}", expansion.messages))
}

fn lines(text: &str, guest: Guest) -> Vec<String> {
    expanded(text, guest).text().lines().map(str::to_owned).collect()
}

#[test]
fn text_without_macros_is_untouched() {
    let pisa = ".version 0.1; // it's plain\n.section \"a\" .align 4 .global .32b @x = 1;\n";
    assert_eq!(expanded(pisa, Guest::Pisa).text(), pisa);
    let listing = "arch = sm_90\ncode version = [1,7]\n  /*0000*/ EXIT ; /* 0x000000000000794d */\n";
    assert_eq!(expanded(listing, Guest::Sass).text(), listing);
}

#[test]
fn a_language_keeps_its_directives_labels_and_semicolons() {
    let source = "
        .macro load op, to, from // a comment's quote
            \\op.32b \\to, \\from;
        .endm
        .align 4 .global .32b @x;
        top: load ld.global, %a, [%base + 4]; goto top;
        .irp pair, {%a, %b}, %c; use \\pair; .endr;";
    let expected = [
        ".align 4 .global .32b @x;",
        "top:",
        "ld.global.32b %a, [%base + 4];",
        "goto top;",
        "use {%a, %b};",
        "use %c;",
    ];
    assert_eq!(lines(source, Guest::Pisa), expected);
}

#[test]
fn symbols_become_immediates() {
    let source = ".set N, 6\nop.N %N, @N, \"N\", N, 2*(N+1), -N, 1.5, [%a + N*4], [%a - N + 1], [N + %a];";
    assert_eq!(lines(source, Guest::Pisa), ["op.N %N, @N, \"N\", 6, 14, -6, 1.5, [%a + 24], [%a - 5], [6 + %a];"]);
    let source = "N = 8\n.for i = 0, i < 2, i+1\n@P0 OP R1, -N, c[0x0][0x210+i*N], [R2.64-N], N > i ? 1 : 2 ;\n.endr";
    let expected =
        ["@P0 OP R1, -0x8, c[0x0][0x210], [R2.64+-0x8], 0x1 ;", "@P0 OP R1, -0x8, c[0x0][0x218], [R2.64+-0x8], 0x1 ;"];
    assert_eq!(lines(source, Guest::Sass), expected);
}

#[test]
fn arithmetic_on_arguments_is_worked_out() {
    let source = ".irp i, -3\nop [%a + \\i*4], (\\i), -\\i, 1<<4, 0x10, 1e-3, %r<0~3>;\n.endr";
    assert_eq!(lines(source, Guest::Pisa), ["op [%a - 12], -3, 3, 16, 0x10, 1e-3, %r<0~3>;"]);
}

#[test]
fn the_parentheses_of_a_call_stay() {
    let source = "N = 2\n.kernel .max_work_group_size(N) @k()\ncall void, @f(N); call void, %g (N+1); op (N);";
    let expected = [".kernel .max_work_group_size(2) @k()", "call void, @f(2);", "call void, %g (3);", "op 2;"];
    assert_eq!(lines(source, Guest::Pisa), expected);
}

#[test]
fn sass_registers_take_an_index() {
    let source = "R = 4\n@P[R-3] FADD R[R], -R[ 2*R+1 ].reuse, UR[7], R[UR4], R ;";
    assert_eq!(lines(source, Guest::Sass), ["@P1 FADD R4, -R9.reuse, UR7, R[UR4], 0x4 ;"]);
}

#[test]
fn each_numbered_label_gets_its_own_name() {
    let source = ".rept 2\n1: BRA 1b ; BRA 1f ;\n.endr\n1:";
    let expected = ["_L1_1: BRA _L1_1 ;", "BRA _L1_2 ;", "_L1_2: BRA _L1_2 ;", "BRA _L1_3 ;", "_L1_3:"];
    assert_eq!(lines(source, Guest::Sass), expected);
}

#[test]
fn definitions_from_outside_count_as_symbols() {
    let mut options = Options::default();
    options.define("TILE", Some("0x10")).unwrap();
    let source = expand(Source::new("test", "mov.32b %x, TILE;"), Guest::Pisa, &options).source.unwrap();
    assert_eq!(source.text(), "mov.32b %x, 16;\n");
    assert!(options.define("2x", None).is_err() && options.define("x", Some("1 2")).is_err());
}

#[test]
fn a_listing_keeps_its_addresses_and_encodings() {
    let line = "/*0010*/ EXIT ; /* 0x000000000000794d */";
    assert_eq!(lines(&format!(".if 1\n{line}\n.endif /* 1234 */"), Guest::Sass), [line]);
}

#[test]
fn places_point_into_the_original() {
    let source = expanded(".macro step r\n  iadd.32b \\r, %typo;\n.endm\n\nstep %long_name", Guest::Pisa);
    let start = source.text().find("%typo").unwrap();
    let place = source.place(start..start + 5);
    assert_eq!((place.line, place.column, place.width, place.text.as_str()), (2, 16, 5, "  iadd.32b \\r, %typo;"));
    assert_eq!(place.chain[0].place.line, 5);
}

#[test]
fn a_fault_in_the_macro_layer_gives_no_text() {
    let expansion = expand(Source::new("test", "EXIT ;\n.ifgpu fiji\n.endif"), Guest::Sass, &Options::default());
    assert!(expansion.source.is_none());
    assert!(expansion.messages.diagnostics[0].to_string().starts_with("test:2:1: error: this kind of condition"));
}
