//! `run --stats` and `run --report`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Folder, repository};

fn stats(folder: &Folder, line: &str) -> Value {
    serde_json::from_str::<Value>(&folder.run(&format!("{line} --stats --json")).success()).unwrap()["stats"].take()
}

/// The counts of the first line that starts so.
fn counts<'a>(stats: &'a Value, start: &str) -> &'a Value {
    let starts = |line: &&Value| line["text"].as_str().unwrap().starts_with(start);
    &stats["lines"].as_array().unwrap().iter().find(starts).unwrap()["counts"]
}

#[test]
fn padding_a_tile_removes_its_conflicts() {
    let folder = Folder::new();
    folder.write("t.sass", fs::read(repository().join("examples/transpose.sass")).unwrap());
    for (pitch, conflicts) in [(32, 32 * 31), (33, 0), (34, 32)] {
        let arguments = "-a in:f32:range=1024 -a out:t.npy:f32:1024 -a u32:32";
        let stats = stats(&folder, &format!("run t.sass --block 32,8 {arguments} -D PITCH={pitch}"));
        assert_eq!(
            (&counts(&stats, "LDS")["bank_conflicts"], &stats["total"]["bank_conflicts"]),
            (&conflicts.into(), &conflicts.into())
        );
        assert_eq!((&stats["total"]["sectors"], &stats["total"]["ideal_sectors"]), (&json!(256), &json!(256)));
    }
}

const STRIDED: &str = r#".rocm
.gpu gfx900
.kernel k
.config
.dims x
.use_kernarg_segment_ptr
.arg data, "float*", 8, 8, globalbuf, f32, global, default
.text
k:
.skip 256
s_load_dwordx2 s[0:1], s[0:1], 0    # <script>alert("&")</script>
v_lshlrev_b32 v1, 4, v0
s_waitcnt lgkmcnt(0)
global_load_dword v2, v1, s[0:1]
v_cmpx_gt_u32 vcc, 16, v0
s_waitcnt vmcnt(0)
v_rcp_f32 v2, v2
s_cbranch_execnz done
v_sqrt_f32 v2, v2
done:
s_endpgm
"#;

#[test]
fn a_binary_has_the_counts_of_its_source() {
    let folder = Folder::new();
    folder.write("k.s", STRIDED);
    folder.run("asm k.s -o k.hsaco").success();
    for file in ["k.s", "k.hsaco"] {
        let stats = stats(&folder, &format!("run {file} --grid 2 -a in:f32:ones=256"));
        let load = counts(&stats, "global_load_dword");
        assert_eq!([&load["executions"], &load["sectors"], &load["ideal_sectors"]], [2, 64, 16]);
        assert_eq!([&counts(&stats, "v_rcp")["active_lanes"], &counts(&stats, "v_sqrt")["executions"]], [32, 0]);
        assert_eq!([&stats["total"]["executions"], &stats["total"]["sectors"]], [18, 64]);
        let approximate = stats["mix"].as_array().unwrap().iter().filter(|mnemonic| mnemonic["approximate"] == true);
        assert_eq!(approximate.map(|mnemonic| &mnemonic["name"]).collect::<Vec<_>>(), ["v_rcp_f32"]);
        assert_eq!(stats["lines"][0]["line"].is_null(), file == "k.hsaco");
    }
}

#[test]
fn a_call_counts_once() {
    let folder = Folder::new();
    folder.write("c.pisa", include_str!("kernels/calls.pisa"));
    let stats = stats(&folder, "run c.pisa --block 64 -a out:o.npy:u32:64");
    assert_eq!([&counts(&stats, "call")["executions"], &counts(&stats, "iadd")["executions"]], [2, 2]);
    assert_eq!(counts(&stats, "ld.shared")["shared_requests"], 2);
}

#[test]
fn the_report_stands_alone_and_keeps_source_as_text() {
    let folder = Folder::new();
    let name = if cfg!(unix) { "<b>.s" } else { "b.s" };
    folder.write(name, STRIDED);
    assert_eq!(folder.run(&format!("run {name} -a in:f32:ones=256 --report r.html")).success(), "");
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    assert!(page.contains("# &lt;script&gt;alert(&quot;&amp;&quot;)&lt;/script&gt;") && page.contains(".gpu gfx900"));
    for absent in ["<script", "<b>.s", "src=", "url(", "@import", "://"] {
        assert!(!page.contains(absent), "{absent}");
    }
    assert!(page.contains(r#"<tr id="f0-19" class="idle""#) && page.contains(r#"<td class="poor">25%"#));
}

#[test]
fn a_fault_leaves_the_figures_so_far() {
    let folder = Folder::new();
    folder.write("k.s", STRIDED);
    let outcome = folder.run("run k.s -a in:f32:ones=8 --stats --report r.html").failure(&["out-of-bounds"]);
    assert!(outcome.stdout.starts_with("instructions    3 in 1 wave of 1 work-group\n"), "{outcome:#?}");
    assert!(String::from_utf8(folder.read("r.html")).unwrap().contains("<pre>k.s:14:1: error: out-of-bounds"));
}
