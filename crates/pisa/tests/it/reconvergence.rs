//! Work-items rejoin where their paths meet, however the blocks are arranged in the text.
//!
//! Random structured programs fold `%activemask` into a hash. A model runs the structure with masks; the kernel gets
//! the same program as blocks in random order.

use std::fmt::Write;

use fastrand::Rng;

use crate::harness::{assert_computes, kernel, launch, link, one_group};

enum Statement {
    Record,
    /// Each condition is a bit of the work-item's hash.
    If(u32, Vec<Statement>, Vec<Statement>),
    /// Runs its body two or three times, by work-item.
    Loop(Vec<Statement>),
    Break(u32),
    Continue(u32),
}

fn random_block(rng: &mut Rng, depth: u32, in_loop: bool) -> Vec<Statement> {
    let statement = |rng: &mut Rng| match (rng.u32(..6), rng.u32(8..24)) {
        (0 | 1, bit) if depth > 0 => {
            Statement::If(bit, random_block(rng, depth - 1, in_loop), random_block(rng, depth - 1, in_loop))
        }
        (2, _) if depth > 0 => Statement::Loop(random_block(rng, depth - 1, true)),
        (3, bit) if in_loop => Statement::Break(bit),
        (4, bit) if in_loop => Statement::Continue(bit),
        _ => Statement::Record,
    };
    (0..rng.u32(1..4)).map(|_| statement(rng)).collect()
}

struct Model {
    hashes: [u32; 32],
}

/// The lanes that have left the innermost loop, and those that wait for its next iteration.
#[derive(Default)]
struct Exits {
    broke: u32,
    continued: u32,
}

impl Model {
    fn having(&self, bit: u32, mask: u32) -> u32 {
        (0..32).fold(0, |lanes, lane| lanes | (self.hashes[lane] >> bit & 1) << lane) & mask
    }

    fn record(&mut self, mask: u32) {
        for (_, hash) in self.hashes.iter_mut().enumerate().filter(|(lane, _)| mask >> lane & 1 == 1) {
            *hash = hash.rotate_right(7).wrapping_mul(0x9e37_79b1).wrapping_add(mask);
        }
    }

    /// Gives the lanes that reach the end of `block`.
    fn run(&mut self, block: &[Statement], mut mask: u32, exits: &mut Exits) -> u32 {
        for statement in block {
            match statement {
                Statement::Record => self.record(mask),
                Statement::If(bit, then, otherwise) => {
                    let taken = self.having(*bit, mask);
                    mask = self.run(then, taken, exits) | self.run(otherwise, mask & !taken, exits);
                }
                Statement::Loop(body) => {
                    let mut looping = mask;
                    for goes_on in [!0, !0, 0xaaaa_aaaa] {
                        let mut exits = Exits::default();
                        looping = self.run(body, looping & goes_on, &mut exits) | exits.continued;
                    }
                }
                Statement::Break(bit) => exits.broke |= self.having(*bit, mask),
                Statement::Continue(bit) => exits.continued |= self.having(*bit, mask),
            }
            mask &= !(exits.broke | exits.continued);
        }
        mask
    }
}

/// Blocks of text, each of which ends in a jump.
struct Blocks(Vec<String>);

impl Blocks {
    fn fresh(&mut self) -> usize {
        self.0.push(format!("L{}:\n", self.0.len()));
        self.0.len() - 1
    }

    fn branch(&mut self, from: usize, bit: u32, taken: usize) -> usize {
        let next = self.fresh();
        let test = format!("and.32b %t, %r, {}; ucmp.ne.32b %p, %t, 0;", 1 << bit);
        writeln!(self.0[from], "{test} goto.cond %p, L{taken}; goto L{next};").unwrap();
        next
    }

    /// Writes `block` from `at` on, and then jumps to `to`. `targets` are those of `continue` and `break`.
    fn write(&mut self, block: &[Statement], mut at: usize, to: usize, targets: [usize; 2]) {
        for statement in block {
            match statement {
                Statement::Record => self.0[at] += "shf.r.32b %r, %r, %r, 7; umad.32b %r, %r, 0x9e3779b1, %activemask;",
                Statement::If(bit, then, otherwise) => {
                    let (taken, join) = (self.fresh(), self.fresh());
                    let not_taken = self.branch(at, *bit, taken);
                    self.write(then, taken, join, targets);
                    self.write(otherwise, not_taken, join, targets);
                    at = join;
                }
                Statement::Loop(body) => {
                    let (header, after) = (self.fresh(), self.fresh());
                    let left = format!("%left{header}");
                    writeln!(self.0[at], ".reg .32b {left}; and.32b {left}, %i, 1; goto L{header};").unwrap();
                    let test = format!("isub.32b {left}, {left}, 1; scmp.lt.32b %p, {left}, -2;");
                    write!(self.0[header], "{test} goto.cond %p, L{after};").unwrap();
                    self.write(body, header, header, [header, after]);
                    at = after;
                }
                Statement::Continue(bit) => at = self.branch(at, *bit, targets[0]),
                Statement::Break(bit) => at = self.branch(at, *bit, targets[1]),
            }
        }
        writeln!(self.0[at], "goto L{to};").unwrap();
    }
}

#[test]
fn the_order_of_blocks_does_not_change_who_is_active() {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let program = [Statement::Loop(random_block(&mut rng, 3, true)), Statement::Record];
        let mut model = Model { hashes: std::array::from_fn(|lane| (lane as u32).wrapping_mul(0x85eb_ca6b)) };
        model.run(&program, !0, &mut Exits::default());

        let mut blocks = Blocks(Vec::new());
        let (start, end) = (blocks.fresh(), blocks.fresh());
        blocks.write(&program, start, end, [end; 2]);
        blocks.0[end] += "goto done;\n";
        rng.shuffle(&mut blocks.0);
        let text = kernel(&format!("umul.32b %r, %i, 0x85ebca6b; goto L0;\n{}done:\n", blocks.0.concat()));
        assert_eq!(launch(&link(&[&text]).unwrap(), &one_group(32)).unwrap(), model.hashes, "seed {seed}:\n{text}");
    }
}

#[test]
fn a_sub_group_may_spin_on_a_flag_that_a_later_one_sets() {
    let body = ".shared @flag[4]; st.shared.32b [@flag], %r; barrier.workgroup;
        ucmp.lt.32b %p, %i, 32; goto.cond %p, spin;
        mov.32b %t, 7; st.shared.release.workgroup.32b [@flag], %t;
        spin:
        ld.shared.acquire.workgroup.32b %r, [@flag]; ucmp.eq.32b %p, %r, 0; goto.cond %p, spin;";
    assert_computes("", body, |_| 7);
}
