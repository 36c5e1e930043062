use lanesmith::{Check, Finding};

use super::{Case, gcn, pisa, sass};

#[track_caller]
fn check(case: Case) -> Vec<Finding> {
    case.findings(Check::Uninit, 2, 64)
}

#[track_caller]
fn message(case: Case) -> String {
    check(case)[0].message().replace("an uninitialised value from ", "")
}

#[test]
fn a_value_is_reported_where_it_matters() {
    let read = "iadd.32b %b, %a, 1  !uninit | shl.32b %c, %b, 2";
    check(pisa("iadd.32b %b, %a, 1 | st.shared.32b [@tile + %at], %b | ld.shared.32b %c, [@tile + %at]"));
    assert_eq!(message(pisa(&format!("{read} | st.global.32b [%mine], %c  !uninit"))), "`%a` reaches an output");
    assert_eq!(message(pisa(&format!("{read} | ld.shared.32b %c, [@tile + %c]  !uninit"))), "`%a` reaches an address");
    let branch = format!("{read} | ucmp.lt.32b %p, %c, 9 | goto.cond %p, end  !uninit | end:");
    assert_eq!(message(pisa(&branch)), "`%a` decides a branch");
    assert_eq!(message(gcn("v_cmpx_eq_u32 vcc, v0, v9  !uninit")), "`v9` decides a branch");
    assert_eq!(message(sass("@P3 STG.E [R6.64], R0  !uninit")), "`P3` decides a branch");
}

#[test]
fn it_explains_a_fault() {
    assert_eq!(message(sass("LDG.E R8, [R10.64]  !uninit")), "`R10` reaches an address");
    assert_eq!(message(pisa("udiv.32b %b, 1, %a  !uninit")), "`%a` causes a fault");
}

#[test]
fn each_lane_is_its_own() {
    let body = "ISETP.NE.AND P0, PT, R0, 0x25, PT | @P0 MOV R8, 0x1 | @P0 STG.E [R6.64], R8";
    check(sass(body));
    let found = check(sass(&format!("{body} | STG.E [R6.64], R8  !uninit")));
    assert_eq!((found[0].count(), found[0].sides().next().unwrap().work_item()), (2, [37, 0, 0]));
}

#[test]
fn memory_is_new_to_each_work_group_and_byte() {
    let skip = "ucmp.eq.32b %p, %group, 1 | goto.cond %p, read";
    for (space, at) in [("shared", "[@tile + %at]"), ("private", "[@stack + 8]")] {
        let read = format!("ld.{space}.32b %a, {at}  !uninit | st.global.32b [%mine], %a  !uninit");
        let found = check(pisa(&format!("{skip} | st.{space}.32b {at}, %item | read: | {read}")));
        assert_eq!((found[0].count(), found[0].sides().next().unwrap().group()), (64, [1, 0, 0]));
        let low_byte = format!("mov.8b %byte, 1 | st.{space}.8b {at}, %byte");
        check(pisa(&format!("{low_byte} | ld.{space}.32b %a, {at} | and.32b %a, %a, 255 | st.global.32b [%mine], %a")));
        let found = check(pisa(&format!("{low_byte} | {read}")));
        assert!(found[0].sides().next().unwrap().values().any(|it| it == ("uninitialised bits", "0xffffff00")));
    }
}

#[test]
fn it_keeps_its_origin_through_memory_and_shuffles() {
    check(sass("MOV R8, R20  !uninit | STS [R2], R8 | BAR.SYNC 0x0 | LDS R9, [RZ] | STG.E [R6.64], R9  !uninit"));
    let lane_0 = "ISETP.EQ.AND P0, PT, R0, RZ, PT | @P0 MOV R8, 0x7";
    sass(&format!("{lane_0} | SHFL.IDX PT, R9, R8, RZ, 0x1f | STG.E [R6.64], R9")).findings(Check::Uninit, 1, 32);
    check(sass(&format!("{lane_0} | @P0 SHFL.IDX PT, R9, R8, 0x1, 0x1f  !uninit | @P0 STG.E [R6.64], R9  !uninit")));
    check(sass(&format!("{lane_0} | SHFL.IDX PT, R9, R8, 0x1, 0x1f  !uninit | @P0 STG.E [R6.64], R9  !uninit")));
    check(sass("ATOMS.ADD RZ, [RZ], R0  !uninit | BAR.SYNC 0x0 | LDS R9, [RZ] | STG.E [R6.64], R9  !uninit"));
}

#[test]
fn what_compilers_do_with_unwritten_registers_is_fine() {
    let store = "global_store_dword v1, v2, s[4:5]";
    for body in [
        "v_xor_b32 v2, v9, v9",
        "v_sub_u32 v2, v9, v9",
        "v_mul_lo_u32 v2, v9, 0",
        "v_bfi_b32 v2, -1, v0, v9",
        "v_mov_b32 v2, 0 | v_mad_u64_u32 v[2:3], s[8:9], v0, v0, v[2:3]",
        "v_cmp_eq_u32 vcc, v9, v9 | v_cndmask_b32 v2, v9, v0, vcc",
        "v_writelane_b32 v9, s2, 5 | v_readlane_b32 s8, v9, 5 | v_mov_b32 v2, s8",
        "global_load_short_d16_hi v2, v1, s[4:5] | v_pk_add_f16 v2, v2, v2 | v_lshrrev_b32 v2, 16, v2",
        "v_cmpx_gt_u32 vcc, 9, v0 | s_andn2_b64 s[8:9], s[8:9], exec | v_cndmask_b32 v2, v9, 1, s[8:9] | v_and_b32 v2, 0, v2",
        "v_cmpx_gt_u32 vcc, 9, v0 | s_or_b64 s[8:9], s[8:9], exec | v_cndmask_b32 v2, v9, 1, s[8:9]",
    ] {
        check(gcn(&format!("{body} | {store}")));
    }
    check(sass(
        "PRMT R8, R20, 0x5410, R0 | IMAD.MOV.U32 R8, RZ, RZ, R8 | SHF.R.U32.HI R8, RZ, 0x10, R8 | STG.E [R6.64], R8",
    ));
    check(sass("LOP3.LUT R8, R20, 0xff, R0, 0xb8, !PT | STG.E.U8 [R6.64], R8"));
    check(sass("ISETP.EQ.AND P1, PT, R0, RZ, PT | P2R R8, PR, RZ, 0x7f | R2P PR, R8, 0x7f | @P1 EXIT"));
}

#[test]
fn half_of_a_register_is_not_all_of_it() {
    let found = check(gcn("global_load_short_d16 v2, v1, s[4:5]  !uninit | global_store_short v1, v2, s[4:5]
        v_pk_add_f16 v2, v2, v2 | global_store_dword v1, v2, s[4:5]  !uninit"));
    assert!(found[0].sides().next().unwrap().values().any(|it| it == ("uninitialised bits", "0xffff0000")));
}
