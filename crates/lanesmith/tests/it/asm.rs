//! `lanesmith asm`: its flags, its files, and the languages that it takes.

use std::fs;

use crate::harness::Folder;

const NOP: [u8; 4] = [0x00, 0x00, 0x80, 0xbf];

#[test]
fn takes_attached_values_and_flags_after_the_files() {
    let folder = Folder::new();
    fs::create_dir(folder.path("lib")).unwrap();
    folder.write("lib/put.inc", ".macro put n\n.byte n\n.endm");
    folder.write("a.s", ".include \"lib\\\\put.inc\"\n.purgem put\n.include \"put.inc\"\nput FIRST");
    folder.write("b.s", ".get_gpu gpu\n.get_policy policy\n.byte gpu, policy, ZERO, MINUS");
    folder
        .run("asm a.s b.s -braw -gtonga -gfiji -a -Ilib -DFIRST=0x10 --defsym=ZERO -D MINUS=-2 --policy=200")
        .success();
    assert_eq!(folder.read("a.out"), [0x10, 13, 200, 0, 0xfe]);
}

#[test]
fn reads_standard_input_and_prints_to_standard_output() {
    let folder = Folder::new();
    assert_eq!(folder.run_with_input("asm -b rawcode -o n.bin", b".print \"hello\"\ns_nop 0").success(), "hello\n");
    assert_eq!(folder.read("n.bin"), NOP);
    folder.run_with_input("asm -b rawcode", b"\n  .err").failure(&["<stdin>:2:3: error"]);
}

#[test]
fn a_large_file_is_streamed_and_its_errors_are_still_placed() {
    let folder = Folder::new();
    folder.write("big.s", "s_nop 0\n".repeat(20_000));
    folder.run("asm -b rawcode big.s").success();
    assert_eq!(folder.read("a.out"), NOP.repeat(20_000));
    folder.write("bad.s", ".include \"big.s\"\n.int missing\n.include \"big.s\"");
    folder.run("asm -b rawcode big.s bad.s").failure(&["bad.s:2:6: error: the symbol `missing`"]);
}

#[test]
fn a_failure_changes_no_file() {
    let folder = Folder::new();
    folder.write("good.s", "s_nop 0");
    folder.write("bad.s", "s_nop 0\n.err");
    folder.write("old.bin", "old");
    folder.run("asm -braw bad.s -o old.bin --listing bad.lst").failure(&["bad.s:2"]);
    folder.run("asm -braw good.s -o old.bin --listing nowhere/good.lst").failure(&["cannot write", "nowhere"]);
    folder.run("asm -braw good.s -o ./good.s").failure(&["would be overwritten"]);
    assert_eq!(folder.names(), ["bad.s", "good.s", "k.pisa", "old.bin"]);
    assert_eq!((folder.read("old.bin"), folder.read("good.s")), (b"old".into(), b"s_nop 0".into()));
}

#[test]
fn mistakes_in_flags_are_named() {
    let folder = Folder::new();
    folder.write("a.s", ".byte 256");
    folder.run("asm a.s -g fijj").failure(&["unknown GPU `fijj`", "did you mean `Fiji`?"]);
    folder.run("asm a.s -b elf").failure(&["unknown format `elf`", "amdcl2"]);
    folder.run("asm a.s -D 1x=2").failure(&["cannot define `1x`"]);
    folder.run("asm missing.s").failure(&["cannot read missing.s"]);
    assert!(folder.run("asm -braw a.s").stderr.contains("a.s:1:7: warning"));
    folder.run("asm -braw -w a.s").success();
}

#[test]
fn flags_move_the_limits() {
    let folder = Folder::new();
    folder.write("a.s", ".rept 30\n.rept 1\n.int 0\n.endr\n.endr");
    for limit in ["--max-expansion 99", "--max-output 119", "--max-nesting 1"] {
        folder.run(&format!("asm -braw a.s {limit}")).failure(&[limit.split(' ').next().unwrap()]);
    }
    folder.run("asm -braw a.s --max-expansion 999 --max-output 120 --max-nesting 2").success();
}

#[test]
fn pisa_is_expanded_and_checked() {
    let folder = Folder::new();
    fs::create_dir(folder.path("src")).unwrap();
    folder.write("src/step.inc", ".macro step by\n  iadd.32b %x, %x, \\by;\n.endm\n");
    let kernel =
        ".version 0.1;\n.target 100;\n.include \"step.inc\"\n.kernel @k() {\n.reg .32b %x;\nstep BY\nreturn;\n}\n";
    folder.write("src/m.pisa", kernel);
    assert!(folder.run("asm -E src/m.pisa -DBY=3").success().contains("\niadd.32b %x, %x, 3;\n"));
    assert_eq!(folder.run("asm src/m.pisa -DBY=3").success(), "");
    folder.run("asm src/m.pisa").failure(&["step.inc:2:20: error", "m.pisa:6:1: note: in this macro call"]);
    assert_eq!(folder.names(), ["k.pisa", "src"]);
}

#[cfg(unix)]
#[test]
fn a_link_named_clrxasm_is_the_assembler() {
    let folder = Folder::new();
    folder.write("a.s", "s_nop 0");
    std::os::unix::fs::symlink(crate::harness::LANESMITH, folder.path("clrxasm")).unwrap();
    let mut command = std::process::Command::new(folder.path("clrxasm"));
    assert!(command.args(["-brawcode", "a.s"]).current_dir(folder.path("")).status().unwrap().success());
    assert_eq!(folder.read("a.out"), NOP);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_nothing() {
    let folder = Folder::new();
    folder.write("a.s", ".fill 100000, 4, 1");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "ulimit -f 8; exec \"$0\" asm -braw a.s", crate::harness::LANESMITH]);
    assert_eq!(shell.current_dir(folder.path("")).output().unwrap().status.code(), Some(1));
    assert_eq!(folder.names(), ["a.s", "k.pisa"]);
}
