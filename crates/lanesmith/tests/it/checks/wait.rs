use lanesmith::Check;

use super::gcn;

/// The `s_waitcnt` that each finding asks for.
#[track_caller]
fn advice(body: &str) -> Vec<String> {
    let findings = gcn(body).findings(Check::Wait, 2, 128);
    findings.iter().map(|finding| finding.help().unwrap().split('`').nth(1).unwrap().to_owned()).collect()
}

#[test]
fn the_advice_is_the_weakest_wait_that_does() {
    let loads = "global_load_dword v2, v1, s[4:5] | global_load_dword v3, v1, s[4:5]  !wait
        global_load_dword v4, v1, s[4:5] | global_store_dword v1, v0, s[4:5]";
    let body = format!("{loads} | s_waitcnt vmcnt(3) | v_mov_b32 v5, v2 | v_mov_b32 v5, v3  !wait | v_mov_b32 v5, v3");
    assert_eq!(advice(&body), ["s_waitcnt vmcnt(2)"]);
    let both = "global_load_dword v2, v1, s[4:5]  !wait | ds_read_b32 v3, v1 | v_add_u32 v2, v2, v3  !wait";
    assert_eq!(advice(both), ["s_waitcnt vmcnt(0) & lgkmcnt(0)"]);
}

#[test]
fn scalar_loads_complete_in_any_order() {
    let body = "s_load_dword s8, s[4:5], 0  !wait | ds_read_b32 v2, v1 | ds_read_b32 v3, v1 | s_waitcnt lgkmcnt(1)
        v_mov_b32 v4, v2 | s_mov_b32 s9, s8  !wait";
    assert_eq!(advice(body), ["s_waitcnt lgkmcnt(0)"]);
    advice("ds_read_b32 v2, v1  !wait | s_load_dword s8, s[4:5], 0 | s_waitcnt lgkmcnt(1) | v_mov_b32 v3, v2  !wait");
}

#[test]
fn a_write_must_wait_unless_it_is_a_later_load_in_the_same_queue() {
    advice("global_load_dword v2, v1, s[4:5]  !wait | v_mov_b32 v2, 0  !wait");
    advice("global_load_dword v2, v1, s[4:5]  !wait | ds_read_b32 v2, v1  !wait");
    advice("global_load_short_d16 v2, v1, s[4:5] | global_load_short_d16_hi v2, v1, s[4:5]");
    advice("v_mov_b32 v2, 0 | global_load_dword v2, v2, s[4:5]  !wait | global_load_dword v2, v2, s[4:5]  !wait");
}

#[test]
fn only_the_lanes_that_load_must_wait() {
    advice("s_mov_b64 exec, 1 | global_load_dword v2, v1, s[4:5] | s_not_b64 exec, exec | v_mov_b32 v2, 0");
}

#[test]
fn a_flat_load_of_shared_memory_has_the_other_counter() {
    let body = "s_mov_b64 s[8:9], src_shared_base | v_mov_b32 v2, s9 | flat_load_dword v3, v[1:2]  !wait
        s_waitcnt vmcnt(0) | v_mov_b32 v4, v3  !wait";
    assert_eq!(advice(body), ["s_waitcnt lgkmcnt(0)"]);
}
