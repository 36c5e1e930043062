use lanesmith::{Arg, Check, ErrorKind, FindingKind, Launch, Module};
use serde_json::{Value, json};

use super::sass;
use crate::harness::Folder;

/// The store is on line 11, at address 0x60, and the load is on the next line.
const RACE: &str = "MOV R8, R0 | STG.E [R6.64], R8 | LDG.E R9, [R4.64]";
const RUN: &str = "run k.sass --block 64 --arg out:result.npy:u32:64";

fn folder(body: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.sass", sass(body).source);
    folder
}

#[test]
fn a_finding_fails_the_command_once_the_outputs_are_saved() {
    let folder = folder(RACE);
    let outcome = folder.run(&format!("{RUN} --check uninit,race --json")).failure(&["k.sass:12", "k.sass:11", "race"]);
    assert!(folder.path("result.npy").exists());
    let record: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let (finding, store) = (&record["findings"][0], &record["findings"][0]["sides"][1]);
    assert_eq!(
        json!([finding["kind"], finding["count"], record["outputs"][0]["file"]]),
        json!(["race", 63, "result.npy"])
    );
    assert_eq!(
        json!([store["line"], store["address"], store["lane"], store["values"]]),
        json!([11, 0x60, 0, {"value": "0x00000000"}])
    );
    folder.run(&format!("{RUN} --check uninit,wait,nan")).success();
}

#[test]
fn a_finding_is_silenced_by_either_side() {
    let folder = folder(RACE);
    let run = |place: &str| folder.run(&format!("{RUN} --check all --silence {place}"));
    for place in ["11", "k.sass:12", "0x60", "race@k.sass:11"] {
        run(place).success();
    }
    for place in ["10", "other.sass:11", "sass:11", "uninit@11"] {
        run(place).failure(&["a race between"]);
    }
    run("races@11").failure(&["the checks are"]);
    run("k.sass").failure(&["FILE:LINE"]);
}

#[test]
fn an_unrolled_loop_gives_one_finding_and_a_macro_call_is_a_place() {
    let folder = Folder::new();
    let body = ".macro put\n.rept 3\nSTG.E [R6.64], R20 ;\n.endr\n.endm\nput\nEXIT ;\n";
    folder.write("k.sass", sass("").source.replace("EXIT ;\n", body));
    let outcome = folder.run(&format!("{RUN} --check all")).failure(&["the first of 192 times"]);
    assert_eq!(outcome.stderr.matches("error:").count(), 1);
    folder.run(&format!("{RUN} --check all --silence 15")).success();
}

#[test]
fn a_warning_does_not_fail_the_command() {
    let outcome = folder("MOV R8, 0x800000 | FMUL R8, R8, R8").run(&format!("{RUN} --check nan"));
    assert!(outcome.status == Some(0) && outcome.stderr.contains("warning: f32 underflow to zero"), "{outcome:#?}");
}

#[test]
fn the_library_fails_with_the_findings() {
    let kernel = Module::from_bytes(sass(RACE).source).unwrap().only_kernel().unwrap();
    let (launch, mut words) = (Launch::new([1; 3], [64, 1, 1]).check(Check::All), [0u32; 64]);
    let error = kernel.launch(&launch, [Arg::array_mut(&mut words)]).unwrap_err();
    assert_eq!((error.kind(), error.findings()[0].kind(), words[63]), (ErrorKind::Check, FindingKind::Race, 63));
    kernel.launch(&launch.silence("race@12".parse().unwrap()), [Arg::array_mut(&mut words)]).unwrap();
}
