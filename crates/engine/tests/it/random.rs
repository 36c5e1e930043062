//! Seeded random programs whose results the IR defines.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;

pub const INPUT_WORDS: u32 = 1024;
/// Registers that only the generator's own bookkeeping uses.
const FUEL: [Reg; 2] = [Reg::Vector(VECTORS - 1), Reg::Scalar(SCALARS - 1)];
const CONVERGENCE: Reg = Reg::Vector(VECTORS - 2);

const EDGES: [u32; 38] = [
    0,
    1,
    2,
    3,
    4,
    8,
    16,
    31,
    32,
    33,
    64,
    0xff,
    0x7fff,
    0x8000,
    0xffff,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    0xffff_ffff,
    0x007f_ffff,
    0x0080_0000,
    0x3f80_0000,
    0x4f00_0000,
    0x4f7f_ffff,
    0x4f80_0000,
    0x7f80_0000,
    0xff80_0000,
    0x7f80_0001,
    0xffc0_1234,
    0x7ff0_0000,
    0xfff0_0000,
    0x000f_ffff,
    0x0010_0000,
    0x41df_ffff,
    0xc1e0_0000,
    0x41ef_ffff,
    0x477f_f000,
    0x7f7f_ffff,
];

const HALF_EDGES: [u32; 9] = [0, 1, 0x03ff, 0x0400, 0x3c00, 0x7bff, 0x7c00, 0x7c01, 0x7e34];

pub fn word_atomics() -> Vec<AtomicOp> {
    let ints =
        [IntOp::Add, IntOp::Sub, IntOp::Min, IntOp::Max].map(|op| [Op::Int(op, Int::U32), Op::Int(op, Int::S32)]);
    let sums = [false, true].map(|flush| Policy { flush_inputs: flush, flush_result: flush, ..Policy::default() });
    let ops = ints.into_iter().flatten().chain([BitOp::And, BitOp::Or, BitOp::Xor].map(Op::Bit));
    let ops = ops.chain(sums.map(|policy| Op::Float(FloatOp::Add, Float::F32, policy)));
    ops.map(AtomicOp::Apply).chain([AtomicOp::Exchange, AtomicOp::CompareExchange]).collect()
}

pub fn atomic_operands(op: AtomicOp) -> usize {
    1 + usize::from(op == AtomicOp::CompareExchange)
}

pub fn any_word(rng: &mut Rng) -> u32 {
    match rng.u8(..10) {
        0..3 => pick(rng, &EDGES),
        3 => (rng.f32() * 8.0 - 4.0).to_bits(),
        4 => any_half(rng) << 16 | any_half(rng),
        5 => sparse_float(rng, 32, 23, 40),
        6 => sparse_float(rng, 32, 20, 70),
        7 => (rng.i32(..) >> rng.u32(..32)) as u32,
        _ => rng.u32(..),
    }
}

pub fn any_half(rng: &mut Rng) -> u32 {
    match rng.u8(..6) {
        0 => pick(rng, &HALF_EDGES) | rng.u32(..2) << 15,
        1 => rng.u32(..1 << 16),
        _ => sparse_float(rng, 16, 10, 15),
    }
}

/// The top word of a float whose exponent is within `reach` of 0. It has few ones or few zeros, so results often tie.
fn sparse_float(rng: &mut Rng, width: u32, fraction: u32, reach: u32) -> u32 {
    let bias = (1 << (width - fraction - 2)) - 1;
    let bits = rng.u32(..) & rng.u32(..) & rng.u32(..) ^ pick(rng, &[0, 0, !0]);
    rng.u32(..2) << (width - 1) | rng.u32(bias - reach..=bias + reach) << fraction | bits >> (32 - fraction)
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// The approximate functions that have host code of their own.
pub const FUNCTIONS: [FloatOp; 5] =
    [FloatOp::Rsqrt, FloatOp::Exp2, FloatOp::Log2, FloatOp::SinTurns, FloatOp::CosTurns];

pub fn any_op(rng: &mut Rng) -> Op {
    use {BitOp::*, FloatOp as F, IntOp::*};
    let any_int = pick(rng, &[Int::U8x4, Int::S8x4, Int::U16x2, Int::S16x2, Int::U64, Int::S64]);
    let int = pick(rng, &[Int::U32, Int::S32, any_int]);
    let formats = [Float::F32, Float::F32, Float::F32, Float::F64, Float::F64, Float::F16, Float::F16x2, Float::Bf16];
    let format = pick(rng, &formats);
    let round = if rng.u8(..4) > 0 {
        Round::NearestEven
    } else {
        pick(rng, &[Round::TowardZero, Round::Up, Round::Down, Round::NearestAway])
    };
    let (flush, nan) = (rng.u8(..4) == 0, pick(rng, &[NanRule::Propagate, NanRule::Canonical]));
    let policy = Policy { round, flush_inputs: flush, flush_result: flush ^ (rng.u8(..8) == 0), nan };
    let word = pick(rng, &[Int::U32, Int::S32]);
    match rng.u8(..24) {
        0..5 => Op::Bit(pick(
            rng,
            &[
                And,
                And,
                Or,
                Or,
                Xor,
                Xor,
                Select,
                FunnelRight,
                Permute,
                CountOnes,
                LeadingZeros,
                TrailingZeros,
                Reverse,
            ],
        )),
        5..8 => Op::Int(pick(rng, &[Add, Sub, Mul, Shl, Shr]), word),
        8..11 => Op::Int(pick(rng, &[Add, Sub, Mul, MulHigh, AddSat, SubSat, Min, Max, Abs, Shl, Shr, Div, Rem]), int),
        11..13 => Op::Compare(Relation(rng.u8(..8)), int),
        13..15 => Op::Float(pick(rng, &[F::Add, F::Sub, F::Mul, F::Fma]), format, policy),
        15 | 16 => Op::Float(
            pick(rng, &[F::Div, F::Sqrt, F::Min, F::Max, F::RoundToIntegral, F::Saturate, F::Canonicalize, F::Rcp]),
            format,
            policy,
        ),
        17 => Op::FloatCompare { relation: Relation(rng.u8(..16)), format, flush },
        18 => Op::IntToFloat { from: pick(rng, &[word, word, Int::U64, Int::S64]), to: format, round },
        19 => Op::FloatToInt { from: format, to: pick(rng, &[word, word, Int::U64, Int::S64]), round, flush },
        20 => Op::FloatToFloat { from: format, to: pick(rng, &formats), policy },
        21 => Op::Float(pick(rng, &[F::Scale, F::Scale, F::MinOrNan, F::MaxOrNan]), format, policy),
        22 => Op::Float(pick(rng, &FUNCTIONS), format, policy),
        _ => Op::Dot4 { a_signed: rng.bool(), b_signed: rng.bool() },
    }
}

/// A program, which is a function of its seed.
pub struct RandomProgram {
    seed: u64,
    length: u64,
    /// How many vector registers it uses: few give long chains, many give spills.
    vectors: u32,
    has_branches: bool,
    has_computed_jumps: bool,
    pub setup: Setup,
}

impl RandomProgram {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, divergence) = pick(rng, &[(32, Divergence::Lanes), (32, Divergence::Mask), (64, Divergence::Mask)]);
        let block =
            pick(rng, &[[lanes, 1, 1], [2 * lanes, 1, 1], [lanes, 2, 1], [lanes + 9, 1, 1], [8, 4, 2], [12, 5, 2]]);
        let (grid, vectors) = ([rng.u32(1..3), 1, 1], pick(rng, &[4, 10, VECTORS - 2]));
        let input = (0..INPUT_WORDS).map(|_| any_word(rng)).collect();
        let setup = Setup {
            lanes,
            divergence,
            grid,
            block,
            input,
            output_words: (256 * (vectors + SCALARS)) as usize,
            ..Setup::group_of(1)
        };
        Self {
            seed,
            length: rng.u64(8..70),
            vectors,
            has_branches: rng.u8(..4) > 0,
            has_computed_jumps: rng.bool(),
            setup,
        }
    }

    pub fn lift(&self, at: u64, b: &Builder) {
        let rng = Rng::with_seed(self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(at << 32));
        let mut writer = Writer { program: self, b, rng, by_lane: self.setup.divergence == Divergence::Lanes };
        match at.checked_sub(self.length) {
            None if at == 0 => writer.start(),
            None => writer.instruction(at),
            Some(0) => writer.reconverge(),
            Some(_) => writer.finish(),
        }
    }
}

struct Writer<'a> {
    program: &'a RandomProgram,
    b: &'a Builder,
    rng: Rng,
    by_lane: bool,
}

impl Writer<'_> {
    fn vector(&mut self) -> Reg {
        v(self.rng.u32(..self.program.vectors))
    }

    fn scalar(&mut self) -> Reg {
        Reg::Scalar(self.rng.u32(..SCALARS - 1))
    }

    fn lane(&self) -> Value {
        self.b.builtin(Builtin::LaneId)
    }

    /// A number below 256 that no other lane of the launch has.
    fn slot(&self) -> Value {
        let b = self.b;
        let first = b.add(
            b.mul(b.builtin(Builtin::GroupId(0)), 128),
            b.mul(b.builtin(Builtin::WaveId), self.program.setup.lanes),
        );
        b.add(first, self.lane())
    }

    fn start(&mut self) {
        let b = self.b;
        // Registers start as zero only for the code that can be found without running it.
        if self.program.has_computed_jumps {
            (0..self.program.vectors).for_each(|number| _ = b.push(Inst::WriteEvery(v(number), Value::ZERO)));
            (0..SCALARS).for_each(|number| b.write(Reg::Scalar(number), 0));
        }
        for number in 0..self.program.vectors.min(self.rng.u32(2..40)) {
            let index = b.add(self.slot(), self.rng.u32(..700));
            b.write(v(number), b.load(word(Space::Global), element(b, INPUT, index))[0]);
        }
        for number in 0..SCALARS - 3 {
            let access = Access { for_wave: true, ..word(Space::Global) };
            b.write(Reg::Scalar(number), b.load(access, element(b, INPUT, self.rng.u32(..INPUT_WORDS)))[0]);
        }
        b.write(FUEL[0], b.and(self.lane(), 7));
        b.write(FUEL[1], 6);
        b.write(CONVERGENCE, b.active_mask().lo);
    }

    fn reconverge(&mut self) {
        let lanes = self.program.setup.lanes;
        self.b.flow(if self.by_lane { Flow::Rejoin(CONVERGENCE) } else { Flow::SetMask((!0 >> (64 - lanes)).into()) });
    }

    /// Stores most registers. The others are dead.
    fn finish(&mut self) {
        let b = self.b;
        let registers = (0..self.program.vectors).map(v).chain((0..SCALARS).map(Reg::Scalar));
        for (row, reg) in (0..).zip(registers) {
            if self.rng.u8(..4) > 0 {
                b.store(word(Space::Global), element(b, OUTPUT, b.add(self.slot(), 256 * row)), &[b.read(reg)]);
            }
        }
        b.flow(Flow::Exit);
    }

    fn operand(&mut self, uniform: bool, depth: u32) -> Value {
        let b = self.b;
        match self.rng.u8(..16) {
            0..3 => any_word(&mut self.rng).into(),
            3 => self.rng.u32(..40).into(),
            4..7 if depth > 0 => self.operation(uniform, depth - 1)[0],
            7 => b.builtin(pick(&mut self.rng, &[Builtin::GroupId(0), Builtin::WaveId])),
            8 => b.read(self.scalar()),
            _ if uniform => b.read(self.scalar()),
            9 => b.builtin(Builtin::LocalId(self.rng.u8(..3))),
            10 => self.slot(),
            11 => b.shl(self.operand(true, 0), self.rng.u32(4..9)),
            12 => b.not(b.mul(self.slot(), 4)),
            _ => b.read(self.vector()),
        }
    }

    fn operation(&mut self, uniform: bool, depth: u32) -> Args {
        let op = any_op(&mut self.rng);
        let mut args: Vec<Value> = (0..op.inputs()).map(|_| self.operand(uniform, depth)).collect();
        match op {
            Op::Bit(BitOp::Permute) => args[2] = (self.rng.u32(..) & 0x0f17_0f07).into(),
            Op::Bit(BitOp::FunnelRight) if self.rng.bool() => args[1] = args[0],
            _ => {}
        }
        self.b.op_words(op, &args)
    }

    fn condition(&mut self, uniform: bool) -> Value {
        let (a, b) = (self.operand(uniform, 1), self.operand(uniform, 0));
        self.b.compare(Relation(self.rng.u8(1..7)), pick(&mut self.rng, &[Int::U32, Int::S32]), a, b)
    }

    fn instruction(&mut self, at: u64) {
        let kind = self.rng.u8(..20);
        if kind < 3 && self.program.has_branches {
            return self.branch(at);
        }
        if self.rng.u8(..5) == 0 {
            let uniform = self.rng.bool();
            self.b.guard(self.condition(uniform));
        }
        match kind {
            3..6 => self.memory(),
            6 | 7 => self.across_lanes(),
            // Lanes that have diverged share the scalar registers, in an order that the IR leaves open.
            8..11 if !self.by_lane => self.b.write(self.scalar(), self.operation(true, 2)[0]),
            11 => self.b.write(self.vector(), self.operand(false, 0)),
            _ => self.operation(false, 2).into_iter().for_each(|result| self.b.write(self.vector(), result)),
        }
    }

    fn branch(&mut self, at: u64) {
        let (b, length) = (self.b, self.program.length);
        match self.rng.u8(..6) {
            0 => {
                let fuel = FUEL[usize::from(!self.by_lane)];
                b.guard(b.ne(b.read(fuel), 0));
                b.write(fuel, b.sub(b.read(fuel), 1));
                b.jump(self.rng.u64(1..=at));
            }
            1..4 if !self.by_lane => {
                let (ballot, all) =
                    (b.ballot(self.condition(false)), Wide::from(!0 >> (64 - self.program.setup.lanes)));
                let complement = Wide { lo: b.xor(ballot.lo, all.lo), hi: b.xor(ballot.hi, all.hi) };
                let saved = b.read_wide(Reg::Scalar(self.rng.u32(..SCALARS - 2)));
                let widened = Wide { lo: b.or(saved.lo, ballot.lo), hi: b.or(saved.hi, ballot.hi) };
                b.flow(Flow::SetMask(pick(&mut self.rng, &[ballot, ballot, complement, widened, all])));
            }
            4 if self.program.has_computed_jumps && at + 2 < length => {
                let address = b.sub(at as u32 + 1, self.condition(!self.by_lane)).into();
                b.flow(Flow::Jump(Target::Computed { address, state: Value::ZERO }, JumpKind::Plain));
            }
            _ => {
                b.guard(self.condition(!self.by_lane));
                b.jump(length.min(at + self.rng.u64(1..8)));
            }
        }
    }

    fn across_lanes(&mut self) {
        let (b, value) = (self.b, self.operand(false, 1));
        let result = match self.rng.u8(..7) {
            0 => b.ballot(self.condition(false)).lo,
            1 => {
                let (first, second) = (b.ballot(self.condition(false)), b.ballot(self.condition(false)));
                let op = Op::Bit(pick(&mut self.rng, &[BitOp::And, BitOp::Or, BitOp::Xor]));
                let other = Wide { lo: second.lo, hi: pick(&mut self.rng, &[second.hi, second.hi, first.lo]) };
                let joined = Wide { lo: b.op(op, &[first.lo, other.lo]), hi: b.op(op, &[first.hi, other.hi]) };
                b.lane_bit(pick(&mut self.rng, &[first, joined]))
            }
            2 => b.lane_bit(Wide { lo: self.operand(true, 1), hi: self.operand(true, 1) }),
            3 => b.push(Inst::Reduce(Op::Int(IntOp::Add, Int::U32), value)),
            4 if !self.by_lane => {
                let uniform = self.rng.bool();
                b.shuffle(b.push(Inst::ReadEvery(self.vector())), self.operand(uniform, 1))
            }
            5 if !self.by_lane => {
                let (reg, chosen) = (self.vector(), b.eq(self.lane(), self.rng.u32(..32)));
                let value = b.select(chosen, self.operand(true, 1), b.push(Inst::ReadEvery(reg)));
                b.push(Inst::WriteEvery(reg, value));
                return;
            }
            _ => b.push(Inst::FirstLane(value)),
        };
        b.write(self.vector(), result);
    }

    /// A byte offset below `limit`, in one of the patterns that the engine tells apart.
    fn offset(&mut self, limit: u32, align: u32, bytes: u8) -> Value {
        let (b, lane) = (self.b, self.lane());
        // The optimiser cannot see through this, so the pattern is found only as the code runs.
        let hidden = b.op(Op::Bit(BitOp::Reverse), &[b.op(Op::Bit(BitOp::Reverse), &[lane])]);
        let lane = pick(&mut self.rng, &[lane, hidden]);
        let offset = match self.rng.u8(..6) {
            5 => b.mul(b.xor(lane, self.rng.u32(..32)), u32::from(bytes)),
            0 => self.operand(true, 0),
            1 => self.operand(false, 0),
            2 => b.mul(b.shr(lane, self.rng.u32(1..5)), 4),
            _ => b.mul(lane, pick(&mut self.rng, &[4, 4, align, bytes.into()])),
        };
        b.and(offset, (limit - 1) & !(align - 1))
    }

    fn memory(&mut self) {
        let b = self.b;
        let bytes = pick(&mut self.rng, &[1, 2, 4, 4, 4, 4, 8, 16]);
        let align = bytes.min(pick(&mut self.rng, &[1, 4, 16]));
        // Each wave keeps to its own part of shared memory. Private memory starts undefined, so it is stored first.
        let own = b.mul(b.builtin(Builtin::WaveId), 1024);
        let (space, base, limit) = match self.rng.u8(..5) {
            0 => (Space::Global, Wide::from(INPUT), 2048),
            1 => (Space::Generic, b.add_wide(SHARED_WINDOW, own), 512),
            2 => (Space::Private, Wide::from(0), 16),
            _ => (Space::Shared, own.into(), 512),
        };
        let (access, base) =
            (Access::new(space, bytes, align), b.add_wide(base, self.offset(limit, align.into(), bytes)));
        let address = Address::new(base, self.rng.i32(0..2) * 16);
        if space == Space::Private || space != Space::Global && self.rng.bool() {
            b.store(access, address, &(0..access.words()).map(|_| self.operand(false, 0)).collect::<Vec<_>>());
        }
        if space == Space::Shared && bytes == 4 && align == 4 && self.rng.u8(..4) == 0 {
            let op = pick(&mut self.rng, &word_atomics());
            let data = [(); 2].map(|()| self.operand(false, 0));
            b.write(self.vector(), b.atomic(access, address, op, &data[..atomic_operands(op)])[0]);
        }
        let again = (space != Space::Private && self.rng.bool()).then(|| b.load(access, Address::new(base, 48)));
        b.load(access, address)
            .into_iter()
            .chain(again.unwrap_or_default())
            .for_each(|word| b.write(self.vector(), word));
    }
}
