//! `eval`, for people and in batches.

use serde_json::{Value, json};

use crate::harness::Folder;

const ADD: &str = ".reg .32b %a, %b; iadd.32b %b, %a, %a;";

fn eval(rest: &str) -> String {
    Folder::new().run(&format!("eval --target pisa '{ADD}' {rest}")).success()
}

#[test]
fn shows_bits_and_numbers() {
    assert_eq!(eval("%a=-3 --show %b:i32"), "%b = 0xfffffffa  i32(-6)\n");
    assert_eq!(
        eval("%a=f16x2:1,2 --show %a:f16 --show %a:u8"),
        "\
%a = 0x40003c00  f16x2(1.0, 2.0)
%a = 0x40003c00  u8x4(0, 60, 0, 64)
"
    );
}

#[test]
fn lanes_are_shown_apart_when_they_differ() {
    let text = eval("%a=u16x2:1,0/1,0/0,1 --show %b:u32");
    assert!(
        text.starts_with("%b:\n  lanes 0-1   = 0x00000002  u32(2)\n  lane 2      = 0x00020000  u32(131072)\n"),
        "{text}"
    );
    let record: Value = serde_json::from_str(&eval("%a=lane --json")).unwrap();
    assert_eq!(record["lanes"]["%b"][31], "0x0000003e");
}

#[test]
fn bad_inputs_are_named() {
    for (input, why) in [("%c=1", "no register called `%c`"), ("%a=0x100000000", "32 bits"), ("%a=1.5", "f32:1.5")] {
        Folder::new().run(&format!("eval -g pisa '{ADD}' {input}")).failure(&[why]);
    }
}

#[test]
fn a_batch_answers_every_request_and_survives_bad_ones() {
    let good = json!({ "target": "pisa", "code": ADD, "in": { "%a": "0x2" }, "out": ["%b"] });
    let endless = json!({ "target": "pisa", "code": "again: goto again;" });
    let requests = format!("\u{feff}{good}\r\n{{\n[]\n{endless}\n\n{good}");
    let wide: Vec<u8> = requests.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [requests.as_bytes(), &wide] {
        let replies = Folder::new().run_with_input("eval --batch --timeout 0.5", input).success();
        let replies: Vec<Value> = replies.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let [first, not_json, no_target, timed_out, last] = &replies[..] else { panic!("{replies:?}") };
        assert_eq!([first, last], [&json!({ "out": { "%b": "0x00000004" } }); 2]);
        for (reply, why) in [(not_json, "not JSON"), (no_target, "`target`"), (timed_out, "timeout")] {
            assert!(reply["error"].as_str().unwrap().contains(why), "{reply}");
        }
    }
}
