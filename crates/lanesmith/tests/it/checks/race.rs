use lanesmith::{Check, Finding};

use super::{Case, gcn, pisa, sass};

#[track_caller]
fn check(case: Case, groups: u32, items: u32) -> Vec<Finding> {
    case.findings(Check::Race, groups, items)
}

/// With `cure` where the `?` is there is no race. Without it there is the one that the body marks.
#[track_caller]
fn cured_by(isa: fn(&str) -> Case, body: &str, cure: &str, groups: u32, items: u32) -> Vec<Finding> {
    check(isa(&body.replace("  !race", "").replace('?', cure)), groups, items);
    check(isa(&body.replace('?', "")), groups, items)
}

#[test]
fn a_barrier_orders_waves() {
    let body =
        "st.shared.32b [@tile + %at], %item  !race | ? | xor.32b %a, %at, 128 | ld.shared.32b %a, [@tile + %a]  !race";
    let found = cured_by(pisa, body, "barrier.workgroup", 2, 64);
    assert_eq!(found[0].message(), "a race between waves on byte 128 of shared memory");
    let sides: Vec<_> = found[0].sides().map(|side| (side.action(), side.work_item()[0], side.wave())).collect();
    assert_eq!((found.len(), found[0].count(), sides), (1, 128, vec![("writes it", 32, 1), ("read it", 0, 0)]));
    cured_by(gcn, "ds_read_b32 v2, v1 offset:256  !race | ? | ds_write_b32 v1, v0  !race", "s_barrier", 2, 128);
    cured_by(sass, "STG.E [R6.64], R0  !race | ? | LDG.E R8, [R6.64+0x80]  !race", "BAR.SYNC 0x0", 1, 64);
}

#[test]
fn an_earlier_reader_is_not_forgotten_behind_a_later_one() {
    let body = "LDS R8, [RZ]  !race | ? | ISETP.EQ.AND P0, PT, R0, 0x5f, PT | NOP | @P0 STS [RZ], R0  !race";
    cured_by(sass, body, "BAR.SYNC 0x0", 1, 96);
}

#[test]
fn lanes_are_ordered_as_the_instruction_set_promises() {
    check(gcn("ds_write_b32 v1, v0 | ds_read_b32 v2, v1 offset:4"), 1, 64);
    let body = "STS [R2], R0  !race | ? | LDS R8, [R2+0x4]  !race";
    for cure in ["WARPSYNC.ALL", "NOP", "SHFL.IDX PT, R9, R0, RZ, 0x1f"] {
        assert!(cured_by(sass, body, cure, 1, 32)[0].message().contains("between lanes"));
    }
    let body = "st.shared.32b [@tile + %at], %item  !race | ? | ld.shared.32b %a, [@tile]  !race";
    cured_by(pisa, body, "fence.subgroup", 1, 32);
}

#[test]
fn lanes_that_meet_learn_only_of_each_other() {
    let halves = "STS [R2], R0 MARK | ISETP.LT.AND P0, PT, R0, 0x10, PT | @P0 BRA low | WARPSYNC 0xffff0000 | BRA end
        low: | WARPSYNC 0xffff | LOP3.LUT R8, R2, OTHER, RZ, 0x3c, !PT | LDS R8, [R8] MARK | end:";
    check(sass(&halves.replace("OTHER", "0x20").replace("MARK", "")), 1, 32);
    check(sass(&halves.replace("OTHER", "0x40").replace("MARK", " !race")), 1, 32);
}

#[test]
fn neighbouring_bytes_do_not_conflict() {
    check(sass("LDS R8, [R2] | BAR.SYNC 0x0 | STS.U8 [R0], R0 | LDS.U8 R8, [R0]"), 2, 256);
    check(sass("STS.U8 [R0], R0  !race | LDS.U16 R8, [RZ]  !race"), 1, 2);
    check(gcn("v_mul_u32_u24 v2, 12, v0 | global_store_dwordx3 v2, v[0:2], s[4:5] offset:1"), 1, 256);
    check(gcn("v_mul_u32_u24 v2, 11, v0 | global_store_dwordx3 v2, v[0:2], s[4:5]  !race"), 1, 2);
}

#[test]
fn a_whole_row_of_lanes_is_remembered_lane_by_lane() {
    for (store, lane) in
        [("STS.U8 [R0], R0", 41), ("STS [R2], R0", 10), ("STS.64 [R0.X8], R0", 5), ("STS.128 [R0.X16], R4", 2)]
    {
        let found = check(sass(&format!("{store}  !race | LDS.U8 R8, [0x29]  !race")), 1, 64);
        let writer = found[0].sides().find(|side| side.action().starts_with("wr")).unwrap();
        assert_eq!(writer.work_item()[0], lane, "{store}");
    }
    // A row that is not aligned, across the end of a page of stamps.
    check(sass("STG.E [R6.64+0x7e0], R0  !race | LDG.E R8, [R4.64+0x800]  !race"), 1, 32);
    check(sass("STS.64 [R0.X8], R0  !race | LDS R8, [R2]  !race"), 1, 32);
    check(sass("STS [R2], R0 | LDS R8, [R2] | LDS.U8 R8, [R2+0x3]"), 2, 256);
}

#[test]
fn stores_of_one_value_do_not_conflict() {
    check(sass("STG.E [R4.64], RZ | STS [RZ], R1 | LDS R8, [RZ]"), 2, 64);
    check(gcn("v_mov_b32 v2, 0 | ds_write_b32 v2, v0  !race"), 1, 64);
    check(sass("ISETP.LT.AND P0, PT, R0, 0x20, PT | @P0 STS [RZ], R1  !race | LDS R8, [RZ]  !race"), 1, 64);
    check(sass("LDG.E R8, [R4.64]  !race | IADD3 R8, R8, 0x1, RZ | STG.E [R4.64], R8  !race"), 1, 32);
}

#[test]
fn a_barrier_does_not_order_work_groups() {
    let found = check(pisa("barrier.workgroup | st.global.32b [%mine], %group  !race | barrier.workgroup"), 3, 32);
    assert_eq!(found[0].sides().map(|side| side.group()[0]).collect::<Vec<_>>(), [1, 0]);
    assert_eq!(found[0].message(), "a race between work-groups on byte 0 of the buffer of argument 1");
}

#[test]
fn atomics_agree_only_with_atomics_in_their_scope() {
    check(pisa("iatom.global.relaxed.add.32b %a, [%data], %item"), 2, 64);
    check(pisa("iatom.global.acq_rel.workgroup.add.32b %a, [%data], %item"), 1, 64);
    check(pisa("iatom.global.acq_rel.workgroup.add.32b %a, [%data], %item  !race"), 2, 64);
    let body = "v_mov_b32 v2, 0 | v_cmpx_eq_u32 vcc, 0, v0 | ds_write_b32 v2, v2  !race | s_mov_b64 exec, -1 | ?
        ds_add_rtn_u32 v3, v2, v0  !race";
    cured_by(gcn, body, "s_barrier", 1, 128);
}

#[test]
fn a_release_and_an_acquire_pass_a_message() {
    let message = |release: &str, acquire: &str, mark: &str, groups, items| {
        let body = format!(
            "or.32b %a, %item, %group | ucmp.eq.32b %p, %a, 0 | goto.cond %p, send
            wait: | ld.global.relaxed.32b %a, [%data] | ucmp.eq.32b %p, %a, 0 | goto.cond %p, wait
            {acquire} | ld.global.32b %a, [%data + 4]{mark} | return
            send: | mov.32b %a, 7 | st.global.32b [%data + 4], %a{mark} | {release}
            st.global.relaxed.32b [%data], %a | fence.global.release.gpu"
        );
        check(pisa(&body), groups, items);
    };
    let [release, acquire] = ["fence.global.release.gpu", "fence.global.acquire.gpu"];
    message(release, acquire, "", 3, 1);
    message("", acquire, "  !race", 3, 1);
    message(release, "", "  !race", 3, 1);
    message("fence.global.release.workgroup", acquire, "  !race", 3, 1);
}

#[test]
fn the_last_work_group_may_read_what_the_others_released() {
    let body = "IMAD.WIDE R10, R1, 0x4, R4 | ISETP.EQ.AND P0, PT, R0, 0x20, PT | @P0 STG.E [R10.64+0x4], R0  !race
        BAR.SYNC 0x0 | ISETP.NE.AND P0, PT, R0, RZ, PT | @P0 EXIT | ? | MOV R8, 0x1
        ATOMG.E.ADD.STRONG.GPU PT, R8, [R4.64], R8 | ISETP.NE.AND P0, PT, R8, 0x2, PT | @P0 EXIT
        LDG.E R8, [R4.64+0x4]  !race | STG.E [R4.64], RZ";
    cured_by(sass, body, "MEMBAR.SC.GPU", 3, 64);
    let body = "v_mov_b32 v2, s2 | v_lshlrev_b32 v2, 2, v2 | global_store_dword v2, v0, s[4:5] offset:4  !race | ?
        v_mov_b32 v3, 1 | global_atomic_add v3, v1, v3, s[4:5] glc | s_waitcnt vmcnt(0)
        v_cmpx_eq_u32 vcc, 2, v3 | global_load_dword v3, v1, s[4:5] offset:4  !race";
    cured_by(gcn, body, "s_waitcnt vmcnt(0)", 3, 1);
}

#[test]
fn a_flag_that_looks_plain_is_known_by_its_loop() {
    for sender in [0, 64] {
        let body = format!(
            "v_mov_b32 v2, 0 | ds_write_b32 v1, v2 | s_barrier | v_cmp_eq_u32 vcc, {sender}, v0 | s_cbranch_vccnz send
            wait: | v_mov_b32 v3, 0 | ds_read_b32 v3, v3 | v_cmp_eq_u32 vcc, 0, v3 | s_cbranch_vccnz wait
            ds_read_b32 v3, v2 offset:4 | ds_read_b32 v3, v2 offset:8  !race | s_endpgm
            send: | v_mov_b32 v3, 1 | ds_write_b32 v2, v3 offset:4 | ds_write_b32 v2, v3 | ds_write_b32 v2, v3 offset:8  !race"
        );
        check(gcn(&body), 2, 128);
    }
    let counts_to_it = "ISETP.EQ.AND P0, PT, R0, RZ, PT | @P0 STS [RZ], RZ  !race | MOV R9, RZ | NOP
        next: | LDS R8, [RZ]  !race | IADD3 R9, R9, 0x1, RZ | ISETP.LT.AND P0, PT, R9, R8, PT | @P0 BRA next";
    check(sass(counts_to_it), 1, 64);
}

#[test]
fn a_compare_and_swap_may_start_from_a_plain_load() {
    let body = "LDG.E R8, [R4.64] | next: | IADD3 R9, R8, 0x3, RZ | ATOMG.E.CAS.STRONG.GPU PT, R9, [R4], R8, R9
        ISETP.NE.AND P0, PT, R9, R8, PT | MOV R8, R9 | @P0 BRA next";
    check(sass(body), 2, 64);
    check(sass("LDG.E R8, [R4.64]  !race | ATOMG.E.ADD.STRONG.GPU PT, R9, [R4.64], R8  !race"), 2, 1);
}

#[test]
fn a_compare_and_swap_that_only_computes_orders_nothing() {
    let body = "ds_write_b32 v1, v0  !race | v_mov_b32 v4, 0 | v_mov_b32 v5, 0
        next: | v_mov_b32 v3, v4 | v_add_u32 v2, 1, v3 | global_atomic_cmpswap v4, v5, v[2:3], s[4:5] glc
        s_waitcnt vmcnt(0) | v_cmpx_ne_u32 vcc, v4, v3 | s_cbranch_execnz next
        s_mov_b64 exec, -1 | v_and_b32 v1, 255, v1 | ds_read_b32 v2, v1  !race";
    check(gcn(body), 1, 65);
}

#[test]
fn a_named_barrier_orders_only_those_who_use_it() {
    let teams = "STS [R2], R0 MARK | SHF.R.U32.HI R8, RZ, 0x6, R0 | BAR.SYNC R8, 0x40
        LOP3.LUT R8, R2, OTHER, RZ, 0x3c, !PT | LDS R8, [R8] MARK";
    check(sass(&teams.replace("OTHER", "0x80").replace("MARK", "")), 2, 128);
    check(sass(&teams.replace("OTHER", "0x100").replace("MARK", " !race")), 2, 128);
}
