//! `run` and `info`.

use serde_json::{Value, json};

use crate::harness::{Folder, KERNELS};

const ADD: &str = "run k.pisa --kernel add --block 4";

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn arrays_need_no_files() {
    let folder = Folder::new();
    let add = |from| folder.run(&format!("{ADD} --arg in:{from} --arg out:i32:4 --arg i32:-10")).success();
    assert_eq!(add("i32:1,2,3,4"), "to = [-9, -8, -7, -6]\n");
    assert_eq!(add("i32:range=4,start=10,step=5"), "to = [0, 5, 10, 15]\n");
    assert_eq!(add("i32:fill=2x2,value=11"), "to = [1, 1, 1, 1]\n");
    assert_eq!(add("i32:random=4,min=10,max=100,seed=0"), "to = [79, 38, 2, 87]\n");
    assert_eq!(folder.names(), ["k.pisa"]);
}

#[test]
fn saved_arrays_read_back_with_their_shape() {
    let folder = Folder::new();
    folder.run(&format!("{ADD} -a in:u32:range=4 -a out:a.npy:u32:2x2 -a u32:1")).success();
    folder.run(&format!("{ADD} -a in:a.npy -a inout:a.npy:a.npy -a u32:1")).success();
    folder.run(&format!("{ADD} -a in:a.npy -a out:a.bin:u32:4 -a u32:1")).success();
    assert_eq!(folder.read("a.bin"), [3u32, 4, 5, 6].map(u32::to_le_bytes).concat());
    let printed = folder.run(&format!("{ADD} -a in:u32:raw=a.bin -a inout:a.npy -a u32:1")).success();
    assert_eq!(printed, "to = [\n  [4, 5],\n  [6, 7],\n]\n");
}

#[test]
fn a_raw_file_stays_raw() {
    let folder = Folder::new();
    folder.write("a.dat", [9; 16]);
    folder.run(&format!("{ADD} -a in:u32:zeros=4 -a inout:u8:raw=a.dat:a.dat -a u32:0x01010101")).success();
    assert_eq!(folder.read("a.dat"), [1; 16]);
}

#[test]
fn any_number_of_threads_covers_the_grid() {
    let expected: Vec<u32> = (7..4007).collect();
    for threads in [1, 3] {
        let line =
            format!("{ADD} --grid 1000 --threads {threads} -a in:u32:range=4000 -a out:u32:4000 -a u32:7 --json");
        let report = parse(&Folder::new().run(&line).success());
        assert_eq!(report["outputs"][0]["values"], json!(expected));
        assert_eq!(report["grid"], json!([1000, 1, 1]));
        assert!(report["kernel_seconds"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn wrong_arguments_print_the_signature() {
    let signature = "add(from: array, to: array, k: 4-byte value)";
    let cases = [
        ("-a in:i32:zeros=4", "takes 3 arguments, but was given 1"),
        ("-a i32:1 -a out:i32:4 -a i32:1", "argument 1 is a value"),
        ("-a in:i32:zeros=4 -a out:i32:4 -a i64:1", "argument 3 is a value of 8 bytes"),
        ("-a in:i32:zeros=4 -a local:16 -a i32:1", "argument 2 is local memory"),
    ];
    for (args, why) in cases {
        Folder::new().run(&format!("{ADD} {args}")).failure(&[why, signature]);
    }
}

#[test]
fn the_kernel_must_be_named_among_several() {
    Folder::new().run("run k.pisa").failure(&["has 2 kernels", "`add`, `endless`"]);
    Folder::new().run("run k.pisa -k endles").failure(&["no kernel called `endles`", "did you mean `endless`"]);
}

#[test]
fn a_fault_says_where_and_keeps_old_outputs() {
    let folder = Folder::new();
    folder.write("old.npy", "old");
    let line = format!("{ADD} --grid 2 -a inout:i32:zeros=6:new.npy -a out:old.npy:i32:8 -a i32:1 --json");
    let outcome = folder.run(&line).failure(&["out-of-bounds", "k.pisa:12", "ld.global", "(1, 0, 0)", "lane 2"]);
    let fault = &parse(&outcome.stdout)["fault"];
    assert_eq!(
        [&fault["kind"], &fault["line"], &fault["group"]],
        [&json!("out_of_bounds"), &json!(12), &json!([1, 0, 0])]
    );
    assert_eq!(folder.read("old.npy"), b"old");
    assert_eq!(folder.names(), ["k.pisa", "old.npy"]);
}

#[test]
fn a_null_pointer_faults_only_when_used() {
    Folder::new().run(&format!("{ADD} -a null -a out:i32:4 -a i32:1")).failure(&["out-of-bounds", "k.pisa:12"]);
}

#[test]
fn an_endless_kernel_stops_at_its_timeout() {
    Folder::new().run("run k.pisa -k endless -a null --timeout 0.05").failure(&["timeout of 50ms", "k.pisa:23"]);
}

/// Each of these would otherwise never end.
#[test]
fn what_cannot_work_is_refused_before_the_launch() {
    let cases = [
        ("-a null --grid 4000000000,4000000000,4000000000", "too large"),
        ("-a null --grid 3 --max-work-items 64", "--max-work-items"),
        ("-a null --grid 4,0", "no size may be 0"),
        ("-a null --block 64,65", "allows at most 4096"),
        ("-a out:f64:1000000000000000", "too large"),
        ("-a out:f64:4000000000x4000000000x4000000000", "too large"),
        ("-a out:absent/a.npy:u8:1", "cannot write absent/a.npy"),
        ("-a out:.:u8:1", "cannot write ."),
        ("-a in:absent.npy", "cannot read absent.npy"),
        ("-a in:k.pisa", "not a .npy file"),
        ("-a in:u8:raw=/dev/urandom", "may never end"),
        ("-a null /dev/zero", "may never end"),
        ("-a null --target sm_90", "does not run on `sm_90`"),
    ];
    for (flags, why) in cases {
        Folder::new().run(&format!("run k.pisa -k endless {flags}")).failure(&[why]);
    }
    Folder::new().run(&format!("{ADD} -a out:a.npy:i32:4 -a out:./a.npy:i32:4 -a i32:1")).failure(&["two arrays"]);

    let folder = Folder::new();
    let body = ".reg .32b %a; .private @p[1000000000]; ld.private.32b %a, [@p + 900000000];";
    folder.write("big.pisa", format!(".version 0.1; .target 100; .kernel @k() {{ {body} }}"));
    folder.run("run big.pisa").failure(&["private memory", "too many"]);
}

#[test]
fn an_empty_program_is_refused() {
    Folder::new().run("info -").failure(&["<stdin> is empty"]);
}

#[test]
fn info_reads_standard_input() {
    let info = parse(&Folder::new().run_with_input("info - --json", KERNELS.as_bytes()).success());
    assert_eq!(info["target"], "pisa");
    assert_eq!(
        info["kernels"][0]["params"][2],
        json!({ "name": "k", "type": null, "element": null, "kind": "value", "size": 4 })
    );
    assert_eq!(info["kernels"][1]["name"], "endless");
}
