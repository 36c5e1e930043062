//! `run --trace`.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Folder, Outcome};

const ADD: &str = "run k.pisa -k add --grid 2 --block 64 -a in:i32:range=128 -a out:o.npy:i32:128 -a i32:5";

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// On standard output, the launch's own record comes last.
fn steps(text: &str) -> Vec<Value> {
    let mut steps = objects(text);
    assert!(steps.pop().unwrap()["outputs"].is_array());
    steps
}

fn gcn(code: &str) -> String {
    format!(".rocm\n.gpu gfx803\n.kernel k\n.config\n.dims x\n.vgprsnum 8\n.text\nk:\n.skip 256\n{code}\ns_endpgm\n")
}

#[test]
fn each_vendor_shows_a_result_in_the_type_that_it_used() {
    let folder = Folder::new();
    folder.write("h.sass", ".target sm_90\n.kernel k\nMOV R6, 0x40803a00 ;\nHADD2 R7, R6, R6 ;\nEXIT ;");
    folder.write("h.s", gcn("v_mov_b32 v6, 0x40803a00\nv_pk_add_f16 v7, v6, v6").replace("gfx803", "gfx900"));
    folder.write(
        "h.pisa",
        ".version 0.1;\n.target 100;\n.kernel @k() {\n.reg .v2.16b %a, %b;\nmov.16b %a.x, 0x3a00; mov.16b %a.y, 0x4080;\nfadd.hfx2 %b, %a, %a;\n}",
    );
    for (file, line, register) in [("h.sass", 4, "R7"), ("h.s", 11, "v7"), ("h.pisa", 6, "%b")] {
        let text = folder.run(&format!("run {file} --block 4 --trace-line {line}")).success();
        let lines: Vec<_> = text.lines().collect();
        assert!(lines[0].starts_with(&format!("(0,0,0) wave 0  {file}:{line}  mask 0x0000000")), "{text}");
        assert_eq!(lines[1..], [format!("    lanes 0-3    {register} = 0x44803e00  f16x2(1.5, 4.5)")]);
    }
}

#[test]
fn a_half_in_the_high_bits_is_not_hidden() {
    let folder = Folder::new();
    folder.write("k.s", gcn("v_mov_b32 v1, 0x3c00\nv_add_f16 v2, v1, v1 dst_sel:word1 dst_unused:pad"));
    let write = &steps(&folder.run("run k.s --block 1 --trace-format jsonl").success())[1]["writes"][0];
    assert_eq!((&write["type"], &write["values"]), (&json!("f16x2"), &json!([[0.0, 2.0]])));
}

#[test]
fn filters_narrow_each_other() {
    let folder = Folder::new();
    let count = |flags: &str| steps(&folder.run(&format!("{ADD} --trace-format jsonl {flags}")).success()).len();
    let flags =
        ["", "--trace-group 1", "--trace-wave 1", "--trace-line 9-10,k.pisa:16", "--trace-group 0 --trace-wave 0"];
    assert_eq!(flags.map(count), [36, 18, 18, 12, 9]);

    let flags = "--trace-group 1 --trace-wave 1 --trace-lane 2-4 --trace-line 12,16";
    assert_eq!(
        folder.run(&format!("{ADD} {flags}")).success(),
        "(1,0,0) wave 1  k.pisa:12  mask 0xffffffff  ld.global.32b %x, [%base + %offset];
    lanes 2-4    load 4 bytes at from+392, in steps of 4
    lane 2       %x = 0x00000062  i32(98)
    lane 3       %x = 0x00000063  i32(99)
    lane 4       %x = 0x00000064  i32(100)
(1,0,0) wave 1  k.pisa:16  mask 0xffffffff  st.global.32b [%base + %offset], %x;
    lane 2       [to+392] = 0x00000067  i32(103)
    lane 3       [to+396] = 0x00000068  i32(104)
    lane 4       [to+400] = 0x00000069  i32(105)
"
    );

    let nothing = folder.run(&format!("{ADD} --trace-lane 32-4000000000"));
    assert!(nothing.status == Some(0) && nothing.stdout.is_empty() && nothing.stderr.contains("trace is empty"));
    folder.run(&format!("{ADD} --trace-line 9-3")).failure(&["`9-3` is not a LINE"]);
}

#[test]
fn only_what_was_written_is_shown() {
    let folder = Folder::new();
    let code = "s_mov_b64 exec, 6\ns_mov_b32 m0, 2\nv_movreld_b32 v1, v0\nv_cmpx_eq_u32 vcc, 2, v0\ns_cmov_b32 s1, 5";
    folder.write("k.s", gcn(&format!("s_cmp_eq_u32 0, 1\n{code}\nv_cvt_f64_i32 v[4:5], -3")));
    let steps = steps(&folder.run("run k.s --trace-format jsonl").success());
    let written = |step: &Value| -> Value {
        step["writes"].as_array().unwrap().iter().map(|it| json!([it["register"], it["lanes"], it["bits"]])).collect()
    };
    assert_eq!(written(&steps[1]), json!([["exec", null, ["0x0000000000000006"]]]));
    assert_eq!(written(&steps[3]), json!([["v3", [1, 2], ["0x00000001", "0x00000002"]]]));
    assert_eq!(
        written(&steps[4]),
        json!([["vcc", null, ["0x0000000000000004"]], ["exec", null, ["0x0000000000000004"]]])
    );
    assert_eq!((&steps[6]["mask"], &steps[6]["writes"][0]["values"]), (&json!("0x4"), &json!([-3.0])));
    assert_eq!(steps[6]["writes"][0]["register"], "v[4:5]");
}

#[test]
fn a_file_keeps_the_steps_up_to_a_fault() {
    let folder = Folder::new();
    let short = "run k.pisa -k add --block 3 -a in:i32:1,2 -a out:i32:3 -a i32:5";
    folder.run(&format!("{short} --trace-file t.jsonl")).failure(&["out-of-bounds"]);
    let kept = objects(&String::from_utf8(folder.read("t.jsonl")).unwrap());
    assert_eq!(kept.iter().map(|step| step["fault"] == true).collect::<Vec<_>>(), [false, false, false, true]);

    // With --json, every line of the output is an object.
    let all = objects(&folder.run(&format!("{short} --trace --json")).failure(&[]).stdout);
    assert_eq!((&all[..4], &all[4]["kind"]), (&kept[..], &json!("fault")));
}

#[test]
fn a_trace_replaces_no_other_output() {
    let folder = Folder::new();
    folder.run(&format!("{ADD} --trace-file ./o.npy")).failure(&["two outputs would be saved in"]);
    folder.run(&format!("{ADD} --trace-file nowhere/t.txt")).failure(&["cannot write nowhere/t.txt"]);
    assert_eq!(folder.names(), ["k.pisa"]);
}

#[test]
fn results_are_saved_though_the_reader_leaves() {
    let folder = Folder::new();
    let mut command =
        folder.command("run k.pisa -k add --grid 64 -a in:i32:ones=2048 -a out:o.bin:i32:2048 -a i32:5 --trace");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    Outcome::from(child.wait_with_output().unwrap()).success();
    assert_eq!(folder.read("o.bin"), 6i32.to_le_bytes().repeat(2048));
}
