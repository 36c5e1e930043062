//! `lanesmith dis` and `lanesmith links`.

use std::fs;

use lanesmith::{Arg, Assembler, Disassembler, Launch, Module};

use crate::harness::{Folder, repository};

const END: [u8; 4] = [0x00, 0x00, 0x81, 0xbf];

fn compiled() -> Vec<u8> {
    fs::read(repository().join("crates/asm/tests/formats/calls.hsaco")).unwrap()
}

#[test]
fn takes_clustered_flags_attached_values_and_standard_input() {
    let folder = Folder::new();
    // v_add_f32 v0, 1.25, v0 on GCN 1.2
    let code = [0xff, 0x00, 0x00, 0x02, 0x00, 0x00, 0xa0, 0x3f];
    folder.write("a.bin", code);
    let listing = folder.run("dis a.bin -rfh -gfiji").success();
    assert!(listing.contains("020000ff 3fa00000*/ v_add_f32") && listing.contains("/* 1.25f */"), "{listing}");
    let piped = folder.run_with_input("dis --raw --floats --hexcode --gpuType=FIJI -", &code).success();
    assert_eq!(piped.replace("<stdin>", "a.bin"), listing);
    assert!(folder.run("dis -r -AGFX9 a.bin").success().contains(".gpu GFX900"));
}

#[test]
fn a_bad_file_does_not_stop_the_others() {
    let folder = Folder::new();
    folder.write("cut.hsaco", &compiled()[..900]);
    folder.write("raw.bin", END);
    folder.write("good.hsaco", compiled());
    let causes = ["cut.hsaco: the section header table", "raw.bin is not a binary", "--raw", "cannot read absent"];
    assert!(folder.run("dis cut.hsaco raw.bin absent good.hsaco").failure(&causes).stdout.contains(".kernel walk"));
    folder.run("dis cut.hsaco good.hsaco -o out.s").failure(&["cut.hsaco"]);
    folder.run("dis good.hsaco -o good.hsaco").failure(&["would be overwritten"]);
    folder.run("dis --exact good.hsaco good.hsaco").failure(&["of one file"]);
    assert_eq!(folder.names(), ["cut.hsaco", "good.hsaco", "k.pisa", "raw.bin"]);
}

#[test]
fn an_exact_listing_needs_no_flags_to_assemble() {
    let folder = Folder::new();
    folder.write("calls.hsaco", compiled());
    folder.run("dis --exact calls.hsaco -o calls.s").success();
    folder.run("asm calls.s").success();
    assert!(folder.read("a.out") == compiled());
}

#[test]
fn compiler_output_still_runs_after_all_of_it_has_moved() {
    let source = Disassembler::new().exact().disassemble("calls.hsaco", compiled()).unwrap();
    let edited = source
        .replace("\n    s_", "\ns_nop 0\n    s_")
        .replace("\n    s_setpc_b64", "\n.rept 700; s_nop 0; .endr\n    s_setpc_b64")
        .replace("\n    s_waitcnt       vmcnt(0) & expcnt(0) & lgkmcnt(0)", "");
    let binary = Assembler::new().assemble("calls.s", edited).unwrap();
    assert!(binary.bytes().len() > compiled().len() + 4096);

    let (module, mut out) = (Module::from_bytes(binary.bytes()).unwrap(), [0u32; 4]);
    let launch = Launch::new([1, 1, 1], [4, 1, 1]);
    module.kernel("walk").unwrap().launch(&launch, [Arg::array_mut(&mut out)]).unwrap();
    let step = |x: u32| 3 * x + 11 * (x % 4 + 1);
    assert_eq!(out, [step(0), step(step(1)), step(2), step(step(3))].map(|sum| sum + 6));
    out[0] = 2;
    module.kernel("pick").unwrap().launch(&Launch::new([1; 3], [1; 3]), [Arg::array_mut(&mut out)]).unwrap();
    assert_eq!(out[0], 33);
}

#[cfg(unix)]
#[test]
fn links_stand_in_for_both_tools_and_replace_nothing() {
    let folder = Folder::new();
    assert_eq!(folder.run("links bin").success(), "bin/clrxasm\nbin/clrxdisasm\n");
    folder.run("links bin").success();
    let script = "echo s_endpgm | bin/clrxasm -brawcode && bin/clrxdisasm -r a.out";
    let output = std::process::Command::new("sh").args(["-c", script]).current_dir(folder.path("")).output().unwrap();
    assert!(crate::harness::Outcome::from(output).success().ends_with("s_endpgm\n"));

    folder.write("clrxdisasm", "another program");
    folder.run("links .").failure(&["clrxdisasm exists already"]);
    assert!(!folder.path("clrxasm").exists());
}
