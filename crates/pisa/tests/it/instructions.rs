//! Single instructions on chosen values, and those that work across a sub-group.

use crate::harness::{LANES, Subgroup, assert_computes, tiers};

const DECLARATIONS: &str = ".reg .8b %b<0~4>; .reg .16b %h<0~4>; .reg .32b %w<0~5>; .reg .64b %d<0~4>; \
    .reg .128b %q<0~4>; .pred %p<0~3>; .reg .v4.8b %v4b<0~2>; .reg .v2.16b %v2h<0~3>; .reg .v4.16b %v4h<0~2>; \
    .reg .v2.32b %v2w<0~2>; .reg .v4.32b %v4w<0~2>; .shared .align 16 @S[32]; .private .align 8 @P[8];";

fn assignments(text: &str) -> impl Iterator<Item = (&str, u128)> {
    text.split_whitespace().map(|pair| {
        let (name, value) = pair.split_once('=').unwrap();
        (name, u128::from_str_radix(value, 16).unwrap())
    })
}

#[test]
fn the_listed_cases_hold() {
    let cases = include_str!("../data/instructions.txt").lines();
    for case in cases.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (code, values) = case.split_once('|').unwrap();
        let (before, after) = values.split_once("->").unwrap();
        for options in tiers() {
            Subgroup::with(&format!("{DECLARATIONS} {code}"), &options, |subgroup| {
                for (name, value) in assignments(before) {
                    (0..LANES).for_each(|lane| subgroup.set(name, lane, value));
                }
                subgroup.run().unwrap_or_else(|fault| panic!("{case}: {fault}"));
                for (name, value) in assignments(after) {
                    let found = subgroup.get(name, 0);
                    assert!(found == value, "{case}: {name}={found:x} on {:?}", options.tier);
                }
            });
        }
    }
}

#[test]
fn bit_fields_agree_with_a_model_at_every_offset_and_width() {
    const SOURCE: u32 = 0x9abc_def1;
    for width in [0, 1, 7, 31, 32, 33, 63, 64, 65] {
        let kept = |offset: u32| (width % 64).min(32 - offset % 32);
        let mask = |offset| ((1_u64 << kept(offset)) - 1) as u32;
        let field = |offset: u32| SOURCE >> (offset % 32) & mask(offset);
        let sign = |offset| field(offset) & !(mask(offset) >> 1);
        assert_computes("", &format!("ubfe.32b %r, {SOURCE}, {width}, %i;"), field);
        assert_computes("", &format!("sbfe.32b %r, {SOURCE}, {width}, %i;"), |i| {
            (field(i) ^ sign(i)).wrapping_sub(sign(i))
        });
        assert_computes("", &format!("bfi.32b %r, {SOURCE}, 0, {width}, %i;"), |i| SOURCE & !(mask(i) << (i % 32)));
    }
}

#[test]
fn funnel_shifts_use_five_bits() {
    let joined = 0x1234_5678_9abc_def0_u64;
    assert_computes("", "shf.l.32b %r, 0x12345678, 0x9abcdef0, %i;", |i| (joined << (i % 32) >> 32) as u32);
    assert_computes("", "shf.r.32b %r, 0x12345678, 0x9abcdef0, %i;", |i| (joined >> (i % 32)) as u32);
}

#[test]
fn each_truth_table_computes_itself() {
    let code: String = (1..0xff).map(|table| format!("bfn.{table:#04x}.32b %t{table}, 0xaa, 0xcc, 0xf0;")).collect();
    Subgroup::with(&format!(".reg .32b %t<1~255>; {code}"), &tiers().next().unwrap(), |subgroup| {
        subgroup.run().unwrap();
        (1..0xff).for_each(|table| assert_eq!(subgroup.get(&format!("%t{table}"), 0) & 0xff, table));
    });
}

#[test]
fn shuffles_fall_back_on_the_own_value() {
    assert_computes("", "shfl.up.32b %r, %i, 3, -1;", |i| if i % 32 >= 3 { i - 3 } else { i });
    assert_computes("", "shfl.dn.32b %r, %i, 3, -1;", |i| if i < 29 || (32..37).contains(&i) { i + 3 } else { i });
    assert_computes("", "shfl.dn.sg.32b %r, %i, 0x00181f02, -1;", |i| if i % 8 < 6 { i + 2 } else { i });
    assert_computes("", "shfl.idx.sg.32b %r, %i, 0x001c1f01, -1;", |i| i / 4 * 4 + 1);
    assert_computes("", "shfl.xor.32b %r, %i, 1, 0x7;", |i| [i + 1, i.wrapping_sub(1), i, 0][(i as usize % 32).min(3)]);
}

#[test]
fn reductions_leave_out_masked_and_inactive_work_items() {
    assert_computes("", "ired.sum.32b %r, %i, -1;", |i| if i < 32 { (0..32).sum() } else { (32..40).sum() });
    assert_computes("", "ired.umax.32b %r, %i, 0xf0;", |i| if (4..8).contains(&(i % 32)) { i | 7 } else { 0 });
    assert_computes("", "isub.32b %t, 30, %i; ired.absmax.32b %r, %t, -1;", |i| if i < 32 { 30 } else { 9 });
    assert_computes("", "i2f.f.u32 %t, %i; fred.min.f %t, %t, -1; f2i.u32.f %r, %t;", |i| i & 32);
    assert_computes("", "redfirstidx.32b %r, 0x80000040;", |_| 6);
    assert_computes("", "mov.32b %r, %activemask;", |i| if i < 32 { !0 } else { 0xff });
}

#[test]
fn dynamic_indexes_may_differ_by_work_item() {
    let body = ".reg .v4.32b %v; mov.32b %v.x, 10; mov.32b %v.y, 11; mov.32b %v.z, 12; mov.32b %v.w, 13;
        and.32b %t, %i, 3; insert.dynamic.v4.32b %v, %i, %t;
        shr.32b %t, %i, 2; and.32b %t, %t, 3; extract.dynamic.v4.32b %r, %v, %t;";
    assert_computes("", body, |i| if i % 4 == i / 4 % 4 { i } else { 10 + i / 4 % 4 });
}
