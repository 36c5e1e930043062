//! Gives a run's values host registers, and emits its instructions.

mod masks;
mod seating;
mod uses;

use lanesmith_lanes::{ROW, Row};
pub use masks::MASK;
use masks::{HELD_MASKS, InMask};
use rustc_hash::FxHashMap;
use uses::Uses;

use super::micro::{Form, Micro, V};
use super::opcodes::{self as host, Opcode};
use super::pair::{is_worth_pairing, paired};
use super::run::Run;
use super::x86::{Alu, Gpr, Mem, Rm, Shift, Size};
use super::{Chunk, Compiler};

/// Each ballot of a run gathers its bits in one of these, from the first on. Its loads take them from the last back.
pub const SPARE_REGISTERS: [Gpr; 8] = [Gpr::RDX, Gpr::RSI, Gpr::RDI, Gpr::R8, Gpr::R9, Gpr::R10, Gpr::R11, Gpr::R15];

impl Compiler {
    /// Emits the run for the wave's first lanes alone. It must have no ballots.
    pub(super) fn finish_first_chunk(&mut self, mut run: Run) {
        Emitter::new(self, &[Chunk::At(0)], &run.take(|_| true)).emit();
    }

    /// Emits the instructions that have been taken out of a run.
    pub(super) fn emit_run(&mut self, code: &[Micro]) {
        let length = code.iter().filter(|micro| !micro.args().is_empty()).count();
        if length == 0 {
            return;
        }
        let ballots =
            code.iter().filter_map(|micro| if let Micro::Ballot { to, .. } = micro { Some(to) } else { None });
        let ballots: Vec<_> = ballots.zip(SPARE_REGISTERS).collect();
        self.copies.clear();
        // The copies of any more would overwrite those still to be stored.
        let has_few_ballots = ballots.len() <= 2;
        let at_once = if is_worth_pairing(code, length, self.asm.wide) { 2 } else { 1 };
        if !self.is_unrolled(at_once, length) {
            ballots.iter().for_each(|&(_, bits)| self.asm.alu(Size::Word, Alu::Xor, bits, bits));
        }
        self.seat_run(code, at_once, self.is_unrolled(at_once, length));
        self.emit_chunks(code, length, at_once);
        for (slots, bits) in ballots {
            for (half, &slot) in slots.iter().enumerate() {
                if half == 1 {
                    self.asm.shift(Size::Quad, Shift::Right, bits, 32);
                }
                self.store_scalar(slot, bits);
                if has_few_ballots {
                    self.copy_stored(slot, bits);
                }
            }
        }
    }

    fn emit_chunks(&mut self, code: &[Micro], length: usize, at_once: u32) {
        let mut guests: Vec<_> =
            code.iter().filter_map(|micro| if let Micro::Guest(guest) = micro { Some(*guest) } else { None }).collect();
        guests.sort_by_key(|guest| guest.pointer.number());
        guests.dedup_by_key(|guest| guest.pointer);
        let lanes = self.chunk_lanes();
        let pairs = (at_once == 2).then(|| paired(code, lanes as usize));
        self.for_each_group(at_once, length, |compiler, first| {
            let chunks = [first, first.after(lanes as usize)];
            Emitter::new(compiler, &chunks[..at_once as usize], pairs.as_deref().unwrap_or(code)).emit();
            guests.iter().for_each(|&guest| compiler.advance(guest, first, lanes * at_once));
        });
    }
}

#[derive(Clone, Copy, Default)]
struct Place {
    register: Option<u8>,
    mask: Option<InMask>,
    /// Memory or a seat that holds the value too, and from which it can be read again for nothing.
    home: Option<Rm>,
    is_spilled: bool,
    /// The seat that it is to be stored to.
    bound_for: Option<u8>,
}

impl Place {
    fn any_register(&self) -> Option<u8> {
        if let (None, Some(Rm::Register(seat))) = (self.register, self.home) { Some(seat) } else { self.register }
    }
}

/// Emits a run for one chunk, or for several whose instructions take turns.
struct Emitter<'c> {
    compiler: &'c mut Compiler,
    chunks: &'c [Chunk],
    code: &'c [Micro],
    places: Vec<Place>,
    uses: Uses,
    /// The value in each vector register that is not free.
    holders: [V; 32],
    /// The free registers, as bits.
    free: u32,
    /// Those that are seats.
    seated: u32,
    mask_holders: [Option<V>; HELD_MASKS],
    /// The registers that the present instruction reads, as bits.
    pinned: u32,
    /// The value that each chunk of a row held before the run.
    row_values: FxHashMap<Rm, V>,
    free_spills: Vec<Rm>,
    spills: u32,
    ballots: usize,
}

impl<'c> Emitter<'c> {
    fn new(compiler: &'c mut Compiler, chunks: &'c [Chunk], code: &'c [Micro]) -> Self {
        let seated = compiler.seated_registers();
        let free = !0 >> (32 - compiler.asm.vector_registers()) & !seated;
        let (row_values, free_spills) = Default::default();
        Self {
            compiler,
            chunks,
            code,
            places: vec![Place::default(); code.len()],
            uses: Uses::of(code),
            holders: [0; 32],
            free,
            seated,
            mask_holders: [None; HELD_MASKS],
            pinned: 0,
            row_values,
            free_spills,
            spills: 0,
            ballots: 0,
        }
    }

    fn emit(mut self) {
        self.find_rows();
        for (at, micro) in (0..).zip(self.code) {
            self.pinned = 0;
            let chunk = self.chunks[at as usize % self.chunks.len()];
            match *micro {
                Micro::Const(word) => {
                    let home = self.compiler.constant(word);
                    self.set_home(at, home);
                }
                Micro::Table(ref words) => {
                    let home = chunk.of(self.compiler.constants(words.clone()));
                    self.set_home(at, home);
                }
                Micro::Guest(guest) => self.set_home(at, chunk.of_guest(guest)),
                Micro::Splat(slot) => {
                    let (to, slot) = (self.take_register(at), self.compiler.scalar(slot));
                    self.compiler.asm.vector(host::BROADCAST, to, 0, slot);
                }
                Micro::OwnHalf(slots) => {
                    let (to, word) = (self.take_register(at), self.part_of_mask(slots, chunk, ROW));
                    self.compiler.asm.vector(host::BROADCAST, to, 0, word);
                }
                Micro::MaskBits(slots) => self.mask_bits(at, slots, chunk),
                Micro::Op { form: Form::ForHalves, ref args, .. } => self.fused_for_halves(at, args),
                Micro::Op { opcode, form: Form::Comparison, ref args, immediate } => {
                    self.comparison(at, opcode, [args[0], args[1]], immediate)
                }
                Micro::Op { opcode, ref args, immediate, .. }
                    if self.with_masks(at, opcode, args, immediate).is_some() => {}
                Micro::Op { opcode, form, ref args, immediate } => self.op(at, opcode, form, args, immediate),
                Micro::Store { row, value } => {
                    let to = self.compiler.chunk_of(row, chunk);
                    self.store(to, value);
                }
                Micro::Ballot { value, .. } => self.ballot(value, chunk),
                Micro::Extract { slot, value } => self.extract(slot, value),
                Micro::Row(_) | Micro::Nothing => {}
            }
        }
    }

    fn set_home(&mut self, value: V, home: impl Into<Rm>) {
        self.places[value as usize].home = Some(home.into());
    }

    fn op(&mut self, at: V, opcode: Opcode, form: Form, args: &[V], immediate: Option<u8>) {
        if opcode.rounding.is_some() {
            args.iter().for_each(|&arg| _ = self.register(arg));
        }
        let (to, second, rm, last) = match (form, args) {
            (Form::Shift(direction), &[a]) => {
                let a = self.register(a);
                let to = self.result_register(at, args);
                (direction, to, Rm::Register(a), immediate)
            }
            (Form::Narrowing, &[a]) => (self.register(a), 0, Rm::Register(self.result_register(at, args)), immediate),
            (Form::Replacing, &[a, b, c]) => {
                let (b, c) = (self.register(b), self.operand(c));
                (self.copy_to_replace(at, a, args), b, c, immediate)
            }
            (Form::Blend, &[a, b, condition]) => {
                let (a, condition, b) = (self.register(a), self.register(condition), self.operand(b));
                (self.result_register(at, args), a, b, Some(condition << 4))
            }
            (_, &[a, b]) => {
                let in_memory = |value: V| self.places[value as usize].any_register().is_none();
                let (a, b) = if opcode.commutes && in_memory(a) && !in_memory(b) { (b, a) } else { (a, b) };
                let (a, b) = (self.register(a), self.operand(b));
                (self.result_register(at, args), a, b, immediate)
            }
            _ => {
                let a = self.operand(args[0]);
                (self.result_register(at, args), 0, a, immediate)
            }
        };
        let asm = &mut self.compiler.asm;
        asm.vector(opcode, to, second, rm);
        last.into_iter().for_each(|byte| asm.byte(byte));
    }

    /// Where the chunk's bits lie, of a mask in two slots that is read in parts of so many `lanes`.
    fn part_of_mask(&mut self, slots: [u32; 2], chunk: Chunk, lanes: usize) -> Mem {
        let slots = slots.map(|slot| self.compiler.scalar(slot));
        let part = |lane: usize| slots[lane / ROW].plus((lane % ROW / lanes * lanes / 8) as i32);
        if let Chunk::At(offset) = chunk {
            return part(offset as usize / 4);
        }
        let by_lane = (0..2 * ROW).map(|lane| part(lane).displacement as u32).collect();
        let displacement = chunk.of(self.compiler.constants(by_lane));
        self.compiler.asm.load(Size::Word, Gpr::RAX, displacement);
        Mem { index: Some(Gpr::RAX), displacement: 0, ..slots[0] }
    }

    fn extract(&mut self, slot: u32, value: V) {
        let register = self.register(value);
        self.compiler.asm.short_vector(host::TO_INTEGER, register, 0, Gpr::RAX.into());
        self.compiler.define_from(slot, Gpr::RAX);
        self.used(&[value]);
    }

    fn fused_for_halves(&mut self, at: V, args: &[V]) {
        let operands = [0, 1, 2].map(|which| self.register(args[which]));
        let [first, second, to] = [(); 3].map(|()| {
            self.take_register(at);
            self.register(at)
        });
        self.compiler.fused_for_halves(to, operands, [first, second]);
        self.free |= 1 << first | 1 << second;
        self.used(args);
    }

    fn store(&mut self, to: Rm, value: V) {
        if self.places[value as usize].home == Some(to) {
            return self.used(&[value]);
        }
        if let Some(old) = self.row_values.remove(&to).filter(|&old| self.uses.has_any(old)) {
            self.own_register(old);
            self.places[old as usize].home = None;
        }
        if let Rm::Register(seat) = to {
            self.copy_into(seat, value);
        } else {
            let register = self.register(value);
            self.compiler.asm.vector(host::STORE, register, 0, to);
        }
        // A run stores to a row only once, so the value stays there.
        self.places[value as usize].home.get_or_insert(to);
        self.used(&[value]);
    }

    fn ballot(&mut self, value: V, chunk: Chunk) {
        let bits = SPARE_REGISTERS[self.ballots / self.chunks.len()];
        self.top_bits(if matches!(chunk, Chunk::At(0)) { bits } else { Gpr::RAX }, value);
        let (size, lanes) =
            (if self.compiler.lanes > 32 { Size::Quad } else { Size::Word }, self.compiler.chunk_lanes());
        let asm = &mut self.compiler.asm;
        match chunk {
            Chunk::At(0) => {}
            Chunk::At(offset) => {
                asm.shift(size, Shift::Left, Gpr::RAX, (offset / 4) as u8);
                asm.alu(size, Alu::Or, bits, Gpr::RAX);
            }
            Chunk::Looped(_) => {
                asm.alu(size, Alu::Or, bits, Gpr::RAX);
                asm.shift(size, Shift::RotateRight, bits, lanes as u8);
            }
        }
        self.ballots += 1;
        self.used(&[value]);
    }

    fn top_bits(&mut self, to: Gpr, value: V) {
        if !self.compiler.asm.wide {
            let register = self.register(value);
            return self.compiler.asm.vector(host::TOP_BITS, to.number(), 0, Rm::Register(register));
        }
        let mask = self.lane_mask(value).unwrap_or_else(|| {
            let register = self.register(value);
            self.compiler.asm.vector(host::VECTOR_TO_MASK, MASK, 0, Rm::Register(register));
            MASK
        });
        self.compiler.asm.vex(host::MASK_TO_INTEGER, to.number(), 0, Rm::Register(mask), false);
    }

    /// The value in a register, which may be a seat. It stays there until the present instruction is emitted.
    fn register(&mut self, value: V) -> u8 {
        match self.places[value as usize] {
            Place { register: None, home: Some(Rm::Register(seat)), .. } => seat,
            _ => self.own_register(value),
        }
    }

    fn own_register(&mut self, value: V) -> u8 {
        let register = self.places[value as usize].register.unwrap_or_else(|| {
            let to = self.copy_of(value);
            self.assign(to, value)
        });
        self.pinned |= 1 << register;
        register
    }

    /// A register that was free, with a copy of the value.
    fn copy_of(&mut self, value: V) -> u8 {
        self.pinned |= self.places[value as usize].register.map_or(0, |register| 1 << register);
        let to = self.free_register();
        self.copy_into(to, value);
        to
    }

    fn copy_into(&mut self, to: u8, value: V) {
        let (opcode, from) = match self.places[value as usize] {
            Place { register: Some(register), .. } => (host::LOAD, Rm::Register(register)),
            Place { mask: Some(mask), .. } => (mask.spread(), Rm::Register(mask.register)),
            _ => (host::LOAD, self.home(value)),
        };
        self.compiler.asm.vector(opcode, to, 0, from);
    }

    fn home(&self, value: V) -> Rm {
        self.places[value as usize].home.expect("a value that is in no register or mask has a home")
    }

    /// The value where it is, unless it is worth a register: it is read again, and one is free.
    fn operand(&mut self, value: V) -> Rm {
        let place = &self.places[value as usize];
        let is_worth_loading = self.uses.has_several(value) && self.free != 0;
        if place.register.is_some() || place.home.is_none() || is_worth_loading {
            Rm::Register(self.register(value))
        } else {
            self.home(value)
        }
    }

    /// Counts one use of each, and frees what then has none left.
    fn used(&mut self, args: &[V]) {
        for &arg in args {
            self.uses.count_one(arg);
            if !self.uses.has_any(arg) {
                let place = &mut self.places[arg as usize];
                self.free |= place.register.take().map_or(0, |register| 1 << register);
                self.free_spills.extend(place.home.filter(|_| place.is_spilled));
                self.drop_mask(arg);
            }
        }
    }

    /// A register for the result of an instruction that reads its operands first.
    fn result_register(&mut self, at: V, args: &[V]) -> u8 {
        if let Some(seat) = self.vacant_seat(at, args) {
            return self.take_seat(at, seat, args);
        }
        // Making room may spill, which must not reuse the memory of an operand that is about to be read.
        let is_dying = |arg: &V| self.places[*arg as usize].register.is_some() && self.uses.end_at(*arg, at);
        if !args.iter().any(is_dying) {
            self.free_register();
        }
        self.used(args);
        self.pinned = 0;
        self.take_register(at)
    }

    /// A register that holds `value`, for the instruction at `at` to overwrite.
    fn copy_to_replace(&mut self, at: V, value: V, args: &[V]) -> u8 {
        if let Some(seat) = self.vacant_seat(at, &[value]) {
            if self.places[value as usize].home != Some(Rm::Register(seat)) {
                self.copy_into(seat, value);
            }
            return self.take_seat(at, seat, args);
        }
        let to = match self.places[value as usize].register {
            Some(register) if self.uses.end_at(value, at) => register,
            _ => self.copy_of(value),
        };
        self.used(args);
        self.assign(to, at)
    }

    fn take_register(&mut self, value: V) -> u8 {
        let register = self.free_register();
        self.assign(register, value)
    }

    fn assign(&mut self, register: u8, value: V) -> u8 {
        self.holders[usize::from(register)] = value;
        self.free &= !(1 << register);
        self.places[value as usize].register = Some(register);
        register
    }

    /// If none is free, the value that is needed latest gives its register up.
    fn free_register(&mut self) -> u8 {
        if self.free != 0 {
            return self.free.trailing_zeros() as u8;
        }
        let held = (0..).zip(self.holders).take(self.compiler.asm.vector_registers());
        let unpinned = held.filter(|(register, _)| (self.pinned | self.seated) >> register & 1 == 0);
        let latest = unpinned.max_by_key(|&(_, value)| self.uses.next(value));
        let (register, victim) = latest.expect("an instruction pins only a few registers");
        if let Place { home: None, mask: None, .. } = self.places[victim as usize] {
            let spill = self.spill_slot();
            self.compiler.asm.vector(host::STORE, register, 0, spill);
            (self.places[victim as usize].home, self.places[victim as usize].is_spilled) = (Some(spill), true);
        }
        self.places[victim as usize].register = None;
        self.free |= 1 << register;
        register
    }

    fn spill_slot(&mut self) -> Rm {
        self.free_spills.pop().unwrap_or_else(|| {
            let (offset, row) = (self.spills * self.compiler.asm.vector_bytes(), size_of::<Row>() as u32);
            self.spills += 1;
            self.compiler.row(self.compiler.first_spill_row + offset / row).plus((offset % row) as i32).into()
        })
    }
}
