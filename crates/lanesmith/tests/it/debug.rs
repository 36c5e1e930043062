//! `lanesmith debug`, driven by scripts.

use std::fs;

use crate::harness::{Folder, Outcome, repository};

const MIRROR: &str = "c.pisa --grid 2 --block 64 -a out:o.bin:u32:64";
const SUM: &str = "wave_sum.s --grid 2 -a in:f32:range=100 -a out:f32:2 -a u32:100";
const MIN_PLUS: &str = "min_plus.sass --grid 3 --block 3 -a in:i32:0,1,9,9,0,2,4,9,0 -a out:i32:3x3 -a u32:3";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("c.pisa", include_str!("kernels/calls.pisa"));
    for name in ["wave_sum.s", "min_plus.sass"] {
        folder.write(name, fs::read(repository().join("examples").join(name)).unwrap());
    }
    folder
}

/// Commands are separated by `;`.
fn debug(folder: &Folder, launch: &str, commands: &str) -> Outcome {
    folder.run_with_input(&format!("debug {launch}"), commands.replace("; ", "\n").as_bytes())
}

/// What each command printed.
fn replies(transcript: &str) -> Vec<&str> {
    transcript.split("(lanesmith) ").skip(1).map(|part| part.split_once('\n').unwrap().1.trim_end()).collect()
}

/// The wave and the place of each stop after the first.
fn stops(transcript: &str) -> Vec<String> {
    let positions = transcript.lines().filter(|line| line.starts_with("at (") || line.starts_with("after ("));
    positions.skip(1).map(|line| line.split("  mask").next().unwrap().replace("  ", " ")).collect()
}

#[test]
fn stepping_back_restores_every_state() {
    let folder = folder();
    for (launch, memory, count) in [(MIRROR, "x/64 shared", 12), (SUM, "x totals", 25), (MIN_PLUS, "x/9 paths", 41)] {
        let look = format!("where; info registers; {memory}; ");
        let commands = [format!("{look}step; ").repeat(count), format!("reverse-step; {look}").repeat(count)].concat();
        // A star marks a change since the last stop, which depends on the direction.
        let transcript = debug(&folder, launch, &commands).success().replace("\n* ", "\n  ");
        let replies = replies(&transcript);
        let (forward, back) = replies.split_at(4 * count);
        let forward: Vec<_> = forward.chunks(4).map(|replies| &replies[..3]).collect();
        assert_eq!(forward, back.chunks(4).rev().map(|replies| &replies[1..]).collect::<Vec<_>>());
        assert!(forward.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn arrays_are_restored_too() {
    let folder = Folder::new();
    let launch = "k.pisa -k add --block 1 -a in:i32:1 -a inout:i32:7 -a i32:5";
    let transcript = debug(&folder, launch, "continue; print to[0]; back 2; print to[0]; run").success();
    let replies = replies(&transcript);
    assert_eq!([replies[1], replies[3]], ["[to+0] = 0x00000006  i32(6)", "[to+0] = 0x00000007  i32(7)"]);
    assert!(transcript.ends_with("to = [6]\n"));
}

#[test]
fn calls_are_entered_left_and_stepped_over() {
    let folder = folder();
    let transcript = debug(&folder, MIRROR, "step; print %x lane 3; finish; start; next").success();
    assert_eq!(replies(&transcript)[1], "%x = 0x00000003");
    assert_eq!(stops(&transcript), [5, 14, 14, 15].map(|line| format!("at (0,0,0) wave 0 c.pisa:{line}")));

    let call = "s_getpc_b64 s[2:3]\ns_add_u32 s2, s2, 16\ns_swappc_b64 s[4:5], s[2:3]\ns_nop 0\ns_endpgm";
    let kernel = format!(".rocm\n.gpu gfx900\n.kernel k\n.config\n.dims x\n.text\nk:\n.skip 256\n{call}");
    folder.write("k.s", format!("{kernel}\ns_nop 1\ns_setpc_b64 s[4:5]\n"));
    let transcript = debug(&folder, "k.s", "step 2; next; back; back 2; step; finish; break 15; run").success();
    assert_eq!(stops(&transcript), [11, 12, 15, 11, 14, 12, 15].map(|line| format!("at (0,0,0) wave 0 k.s:{line}")));
}

#[test]
fn a_step_follows_its_wave_through_a_barrier() {
    let commands = "until 18; step; info waves; wave 1; print %value lane 1; group 1; wave 1; wave 0; group 0";
    let transcript = debug(&folder(), MIRROR, commands).success();
    let replies = replies(&transcript);
    assert!(replies[2].ends_with("  wave 1 after c.pisa:18  barrier.workgroup;"), "{transcript}");
    assert_eq!(replies[4], "%value = 0x00000042");
    let expected = [(0, 0, 18), (0, 0, 20), (0, 1, 20), (1, 0, 14), (1, 1, 14), (1, 0, 20), (0, 0, 14)];
    assert_eq!(stops(&transcript), expected.map(|(x, wave, line)| format!("at ({x},0,0) wave {wave} c.pisa:{line}")));
}

#[test]
fn breakpoints_have_conditions_and_work_in_both_directions() {
    let folder = folder();
    let commands = "break 19 if group == 1 && %value >= 120; continue; lane 0; delete 1; break 16; rc; rc; rc; rc; rc";
    let transcript = debug(&folder, MIRROR, commands).success();
    let said = replies(&transcript);
    assert_eq!(said[0], "breakpoint 1 at c.pisa:20 if group == 1 && %value >= 120");
    assert!(said[1].starts_with("breakpoint 1, in lanes 28-31\n") && said[9].starts_with("this is the start"));
    let expected = [(1, 1, 20), (1, 1, 16), (1, 0, 16), (0, 1, 16), (0, 0, 16), (0, 0, 14)];
    assert_eq!(stops(&transcript), expected.map(|(x, wave, line)| format!("at ({x},0,0) wave {wave} c.pisa:{line}")));

    // A macro that a loop calls four times stops four times. `v2` holds floats, so it is compared as one.
    let transcript =
        debug(&folder, SUM, "break 46; continue 4; where; delete; break 51 if v2 > 2900; continue").success();
    assert!(replies(&transcript)[2].contains("in pass 4 of this loop"), "{transcript}");
    assert!(replies(&transcript)[5].starts_with("breakpoint 2, in lanes 35-63\nat (1,0,0)"), "{transcript}");
}

#[test]
fn a_watchpoint_names_the_lane_that_made_the_change() {
    let folder = folder();
    let transcript = debug(&folder, MIRROR, "watch/u32 shared[40]; watch out[1]; c; c; rc; print %at lane 8").success();
    let said = replies(&transcript);
    assert!(said[2].starts_with("watchpoint 1 on shared+160, changed by lane 8\n"), "{transcript}");
    assert!(said[2].contains("    new = 0x00000050  u32(80)\nafter (0,0,0) wave 1  c.pisa:16"));
    assert!(said[3].starts_with("watchpoint 2 on out+4, changed by lane 1\n"));
    assert_eq!((said[4], said[5]), (said[2], "%at = 0x000000a0"));

    let transcript = debug(&folder, SUM, "watch exec; continue").success();
    assert!(transcript.contains("new = 0x8000000000000000\nafter (0,0,0) wave 0  wave_sum.s:51"), "{transcript}");
}

#[test]
fn a_fault_stops_before_its_instruction_at_its_lane() {
    let folder = Folder::new();
    let launch = "k.pisa -k add --block 4 -a in:i32:1,2 -a out:o.npy:i32:4 -a i32:5";
    let outcome =
        debug(&folder, launch, "continue; info registers; back; step; step; step").failure(&["cannot go past"]);
    let replies = replies(&outcome.stdout);
    assert!(replies[0].starts_with("k.pisa:12:5: error: out-of-bounds") && replies[4] == replies[0]);
    assert!(replies[1].contains("lane 2,") && replies[1].contains("%offset = 0x0000000000000008  u64(8)"));
    assert_eq!(folder.names(), ["k.pisa"]);
    debug(&folder, launch, "continue").failure(&["the kernel has a fault"]);
}

#[test]
fn a_finding_stops_the_kernel_once_and_fails_the_session() {
    let folder = folder();
    let launch = "c.pisa -D RACE --block 64 -a out:o.bin:u32:64 --check race";
    let outcome = debug(&folder, launch, "continue; continue; reverse-continue").failure(&["the checks found 1 error"]);
    let replies = replies(&outcome.stdout);
    assert!(replies[0].contains("error: ") && replies[0].contains("\nafter (0,0,0) wave 1  c.pisa:16"), "{outcome:#?}");
    assert!(replies[1].starts_with("the kernel has finished") && replies[2] == replies[0], "{outcome:#?}");
}

#[test]
fn outputs_are_saved_only_at_the_end() {
    let folder = folder();
    debug(&folder, MIRROR, "continue; reverse-step").success();
    assert!(!folder.path("o.bin").exists());
    debug(&folder, MIRROR, "continue; quit; no command").success();
    assert_eq!(folder.read("o.bin"), (0..64u32).flat_map(|item| (2 * (63 - item)).to_le_bytes()).collect::<Vec<_>>());
}

#[test]
fn a_timeout_stops_where_the_kernel_is() {
    let outcome = debug(&Folder::new(), "k.pisa -k endless -a null --timeout 0.05", "continue; back 7");
    assert_eq!(stops(&outcome.failure(&["timeout"]).stdout), ["at (0,0,0) wave 0 k.pisa:23"; 2]);
}

#[test]
fn a_binary_is_listed_by_address() {
    let folder = folder();
    folder.run("asm wave_sum.s -o sum.hsaco").success();
    let launch = SUM.replace("wave_sum.s", "sum.hsaco");
    let transcript = debug(&folder, &launch, "step 2; list").success();
    let current = transcript.lines().find_map(|line| line.strip_prefix("=> ")).unwrap();
    let (address, text) = current.split_once("  ").unwrap();
    assert_eq!(text, "v_lshl_add_u32 v0, s2, 6, v0");
    let transcript = debug(&folder, &launch, &format!("break *{address}; continue 2")).success();
    assert_eq!(stops(&transcript), [format!("at (1,0,0) wave 0 {address}")]);
    debug(&folder, &launch, "break 12").failure(&["no source lines"]);
}

#[test]
fn a_listing_loses_its_lines_of_bits() {
    let folder = Folder::new();
    folder.write("k.sass", ".target sm_90\n.kernel k\nNOP ;\n  /* 0x000fc00000000000 */\n/* kept */\nEXIT ;\n");
    let transcript = debug(&folder, "k.sass", "list").success();
    assert!(transcript.ends_with("=>    3  NOP ;\n      5  /* kept */\n      6  EXIT ;\n"), "{transcript}");
}

#[test]
fn a_bad_command_ends_a_script_with_its_line() {
    let folder = folder();
    for (command, why) in [
        ("contnue", "did you mean `continue`?"),
        ("print", "the form is `print"),
        ("print R200", "no register `R200`"),
        ("print UR60", "no register `UR60`"),
        ("print/f64 R2", "32 bits"),
        ("print R2 lane 32", "no lane `32`"),
        ("step 0", "not a count"),
        ("next 2", "the form is `next`"),
        ("back", "first instruction"),
        ("finish", "not in a call"),
        ("break 900", "no code at or after min_plus.sass:900"),
        ("break 20 if R2", "not a comparison"),
        ("watch paths[9]", "out of bounds"),
        ("x shared", "out of bounds"),
        ("x/4q7 paths", "q7"),
        ("x nothing", "not an array"),
        ("group 3", "no work-group `3`"),
        ("wave 1", "no wave `1`"),
        ("delete 1", "no breakpoint"),
        ("info nothing", "the topics are"),
    ] {
        folder.write("script", format!("# A comment.\r\n\r\n{command}\r\nstep\r\n"));
        let outcome = folder.run(&format!("debug {MIN_PLUS} --script script")).failure(&["script:3:1: error: ", why]);
        assert!(!outcome.stdout.contains("(lanesmith) step\n"));
    }
}
