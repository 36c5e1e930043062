//! Seeded nests of branches and loops, in enough work-groups for their compiled traces to be linked to each other.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const GROUPS: u32 = 130;
const DEEPEST: u32 = 3;
const SUM: Reg = Reg::Vector(0);

/// Each has the depth of its construct. A label is an index into the program's addresses.
#[derive(Clone, Copy)]
enum Line {
    Work(u32),
    /// Notes the active lanes, and starts the depth's counter and pointer.
    Open(u32),
    Close(u32),
    /// Some lanes go on, and the others go to the label.
    Part(usize),
    /// Goes back to the label, in a number of rounds that differs by lane.
    Repeat(u32, usize),
    /// Where the mask is data, and has some lanes or none.
    JumpIf {
        any: bool,
        label: usize,
    },
    Jump(usize),
    Label(usize),
    Finish,
}

struct Nest {
    rng: Rng,
    by_lane: bool,
    lines: Vec<Line>,
    /// Branches that lie after the rest, so that only a convergence barrier waits for them.
    outlying: Vec<Line>,
    labels: usize,
}

impl Nest {
    fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    fn block(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..3) {
            self.lines.push(Line::Work(depth));
            if depth < DEEPEST && self.rng.u32(..4) >= depth {
                self.construct(depth + 1);
            }
        }
    }

    fn construct(&mut self, depth: u32) {
        let (start, end, is_loop) = (self.label(), self.label(), self.rng.bool());
        self.lines.extend([Line::Open(depth), Line::Label(start)]);
        for _ in 0..self.rng.u32(u32::from(!is_loop)..3) {
            let label = if self.by_lane && self.rng.u8(..4) == 0 { self.outlying_branch(depth, end) } else { end };
            self.lines.push(Line::Part(label));
            self.lines.extend((!self.by_lane && self.rng.bool()).then_some(Line::JumpIf { any: false, label }));
            self.block(depth);
        }
        if self.by_lane && self.rng.bool() {
            self.arms(depth, end);
        }
        if is_loop {
            self.lines.extend([Line::Work(depth), Line::Repeat(depth, start)]);
            self.lines.extend((!self.by_lane).then_some(Line::JumpIf { any: true, label: start }));
        }
        self.lines.extend([Line::Label(end), Line::Close(depth), Line::Work(depth)]);
    }

    /// A `switch`, whose tests come in any order. An arm may fall into the next, or leave for a later one.
    fn arms(&mut self, depth: u32, end: usize) {
        let labels: Vec<usize> = (0..self.rng.u32(2..12 - 3 * depth)).map(|_| self.label()).chain([end]).collect();
        let mut tests = labels.clone();
        self.rng.shuffle(&mut tests);
        self.lines.extend(tests.into_iter().flat_map(|label| [Line::Part(label), Line::Work(depth)]));
        for at in 0..labels.len() - 1 {
            let later = pick(&mut self.rng, &labels[at..]);
            self.lines.extend([Line::Jump(end), Line::Jump(later), Line::Part(later)].get(self.rng.usize(..4)));
            self.lines.extend([Line::Label(labels[at]), Line::Work(depth)]);
        }
    }

    fn outlying_branch(&mut self, depth: u32, end: usize) -> usize {
        let label = self.label();
        self.outlying.extend([Line::Label(label), Line::Work(depth), Line::Jump(end)]);
        label
    }

    fn address(&self, label: usize) -> u64 {
        self.lines.iter().position(|line| matches!(*line, Line::Label(other) if other == label)).unwrap() as u64
    }

    /// Only the lanes where the condition holds go on.
    fn keep(&self, b: &Builder, condition: Value, label: usize) {
        if self.by_lane {
            b.guard(b.not(condition));
            b.jump(self.address(label));
        } else {
            b.flow(Flow::SetMask(b.ballot(condition)));
        }
    }

    fn lift(&self, at: u64, b: &Builder, setup: &Setup) {
        let (counter, pointer, barrier) = (|depth| v(1 + depth), |depth| v(5 + depth), |depth| v(9 + depth));
        let (sum, saved) = (b.read(SUM), |depth| Reg::Scalar(2 * depth));
        let first = b.add(b.mul(b.builtin(Builtin::GroupId(0)), 64), b.mul(b.builtin(Builtin::WaveId), setup.lanes));
        let slot = b.add(first, b.builtin(Builtin::LaneId));
        match self.lines[at as usize] {
            Line::Work(depth) => {
                let loaded = b.load(word(Space::Global), element(b, INPUT, b.read(pointer(depth))))[0];
                let terms = [slot, b.active_mask().lo, b.read(counter(depth)), loaded];
                b.write(SUM, terms.into_iter().fold(sum, |sum, term| b.add(b.mul(sum, 0x0101_0123), term)));
            }
            Line::Open(depth) => {
                b.write(counter(depth), 0);
                b.write(pointer(depth), b.add(item(b), b.mul(b.builtin(Builtin::LocalId(1)), 40)));
                if self.by_lane {
                    b.write(barrier(depth), b.active_mask().lo)
                } else {
                    b.write_wide(saved(depth), b.active_mask())
                }
            }
            Line::Close(depth) if self.by_lane => b.flow(Flow::Rejoin(barrier(depth))),
            Line::Close(depth) => b.flow(Flow::SetMask(b.read_wide(saved(depth)))),
            Line::Part(label) => self.keep(b, b.below(sum, 0xc000_0000), label),
            Line::Repeat(depth, label) => {
                let round = b.add(b.read(counter(depth)), 1);
                b.write(counter(depth), round);
                b.write(pointer(depth), b.add(b.read(pointer(depth)), 1));
                let goes_on = b.below(round, b.shr(sum, 30));
                self.keep(b, if self.by_lane { b.not(goes_on) } else { goes_on }, label);
            }
            Line::JumpIf { any, label } => {
                let is_empty = b.eq(b.or(b.active_mask().lo, b.active_mask().hi), 0);
                b.guard(if any { b.not(is_empty) } else { is_empty });
                b.jump(self.address(label));
            }
            Line::Jump(label) => b.jump(self.address(label)),
            Line::Label(_) => {}
            Line::Finish => {
                b.store(word(Space::Global), element(b, OUTPUT, slot), &[sum]);
                b.flow(Flow::Exit);
            }
        }
    }
}

#[test]
fn nests_give_the_same_results_on_every_tier() {
    for seed in seeds(12) {
        let mut rng = Rng::with_seed(seed);
        let (lanes, by_lane) = [(32, true), (32, true), (32, false), (64, false)][seed as usize % 4];
        let (block, input) = (
            pick(&mut rng, &[[lanes, 1, 1], [lanes - 3, 1, 1], [8, lanes / 8, 1]]),
            (0..400).map(|_| rng.u32(..)).collect(),
        );
        let mut nest = Nest { rng, by_lane, lines: Vec::new(), outlying: Vec::new(), labels: 0 };
        nest.lines.push(Line::Work(0));
        nest.construct(1);
        // A wave may end under another mask than it started with.
        nest.lines.extend([Line::Part(0), Line::Label(0), Line::Finish]);
        nest.lines.append(&mut nest.outlying);
        let divergence = if by_lane { Divergence::Lanes } else { Divergence::Mask };
        let setup = Setup {
            lanes,
            divergence,
            grid: [GROUPS, 1, 1],
            block,
            input,
            output_words: 64 * GROUPS as usize,
            ..Setup::group_of(1)
        };
        let output = setup.agreed_on_threads(&format!("seed {seed}"), &|at, b| nest.lift(at, b, &setup));
        assert!(output.iter().any(|&word| word != 0), "seed {seed} stored nothing");
    }
}
