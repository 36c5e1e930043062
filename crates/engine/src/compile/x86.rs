//! Encodes the few x86-64 instruction forms that the compiler uses.
//!
//! It is written here because the small assembler crates lack AVX-512's encoding, and the complete ones take longer to
//! build their tables than a whole launch may.

use super::opcodes::Opcode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gpr(u8);

impl Gpr {
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RDX: Self = Self(2);
    pub const RBX: Self = Self(3);
    pub const RBP: Self = Self(5);
    pub const RSI: Self = Self(6);
    pub const RDI: Self = Self(7);
    pub const R8: Self = Self(8);
    pub const R9: Self = Self(9);
    pub const R10: Self = Self(10);
    pub const R11: Self = Self(11);
    pub const R12: Self = Self(12);
    pub const R13: Self = Self(13);
    pub const R14: Self = Self(14);
    pub const R15: Self = Self(15);

    pub fn number(self) -> u8 {
        self.0
    }
}

/// `[base + index + displacement]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    pub base: Gpr,
    pub index: Option<Gpr>,
    pub displacement: i32,
}

impl Mem {
    pub fn new(base: Gpr, displacement: i32) -> Self {
        Self { base, index: None, displacement }
    }

    #[must_use]
    pub fn plus(self, bytes: i32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }
}

/// The operand that may be in memory. A register is a number in whichever file the instruction uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rm {
    Register(u8),
    Memory(Mem),
}

impl From<Gpr> for Rm {
    fn from(register: Gpr) -> Self {
        Self::Register(register.0)
    }
}

impl From<Mem> for Rm {
    fn from(memory: Mem) -> Self {
        Self::Memory(memory)
    }
}

impl Rm {
    /// The prefix bits that extend the index and the base.
    fn extensions(self) -> (u8, u8) {
        match self {
            Self::Register(number) => (number >> 4 & 1, number >> 3 & 1),
            Self::Memory(Mem { base, index, .. }) => (index.map_or(0, |index| index.0 >> 3), base.0 >> 3),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    /// 32 bits.
    Word,
    Quad,
}

#[derive(Clone, Copy)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    RotateRight = 1,
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

#[derive(Clone, Copy)]
pub enum Condition {
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Above = 7,
    Sign = 8,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
    Greater = 15,
}

#[derive(Clone, Copy)]
pub enum Cache {
    First = 1,
    Second = 2,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(usize);

/// About as much as the code of a short trace.
const USUAL_BYTES: usize = 2048;

pub struct Assembler {
    code: Vec<u8>,
    /// Whether vectors are 512 bits.
    pub wide: bool,
    labels: Vec<usize>,
    /// The end of each jump, and its target.
    jumps: Vec<(usize, Label)>,
}

impl Assembler {
    pub fn new(wide: bool) -> Self {
        Self { code: Vec::with_capacity(USUAL_BYTES), wide, labels: Vec::new(), jumps: Vec::new() }
    }

    pub fn vector_bytes(&self) -> u32 {
        if self.wide { 64 } else { 32 }
    }

    pub fn vector_registers(&self) -> usize {
        if self.wide { 32 } else { 16 }
    }

    pub fn position(&self) -> usize {
        self.code.len()
    }

    pub fn finish(mut self) -> Vec<u8> {
        for (end, Label(label)) in self.jumps {
            let distance = self.labels[label] as i64 - end as i64;
            self.code[end - 4..end].copy_from_slice(&(distance as i32).to_le_bytes());
        }
        self.code
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, Label(label): Label) {
        self.labels[label] = self.code.len();
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn jump(&mut self, to: Label) {
        self.code.extend([0xe9, 0, 0, 0, 0]);
        self.jumps.push((self.code.len(), to));
    }

    pub fn jump_if(&mut self, condition: Condition, to: Label) {
        self.code.extend([0x0f, 0x80 | condition as u8, 0, 0, 0, 0]);
        self.jumps.push((self.code.len(), to));
    }

    pub fn load_label(&mut self, to: Gpr, label: Label) {
        self.code.extend([0x48 | to.0 >> 3 << 2, 0x8d, (to.0 & 7) << 3 | 5, 0, 0, 0, 0]);
        self.jumps.push((self.code.len(), label));
    }

    pub fn byte(&mut self, byte: u8) {
        self.code.push(byte);
    }

    /// The ModRM byte and what follows it. A one-byte displacement counts in units of `scale`.
    fn operands(&mut self, register: u8, rm: Rm, scale: i32) {
        let register = (register & 7) << 3;
        let Mem { base, index, displacement } = match rm {
            Rm::Register(number) => return self.code.push(0xc0 | register | number & 7),
            Rm::Memory(memory) => memory,
        };
        let short = i8::try_from(displacement / scale).ok().filter(|_| displacement % scale == 0);
        let mode = if short.is_some() { 0x40 } else { 0x80 };
        if index.is_some() || base.0 & 7 == 4 {
            self.code.extend([mode | register | 4, index.map_or(4, |index| index.0 & 7) << 3 | base.0 & 7]);
        } else {
            self.code.push(mode | register | base.0 & 7);
        }
        match short {
            Some(short) => self.code.push(short as u8),
            None => self.code.extend(displacement.to_le_bytes()),
        }
    }

    /// An integer instruction. `register` is a register's number, or more of the opcode.
    pub fn integer(&mut self, size: Size, opcode: &[u8], register: u8, rm: impl Into<Rm>) {
        let rm = rm.into();
        let (x, b) = rm.extensions();
        let rex = u8::from(size == Size::Quad) << 3 | register >> 3 << 2 | x << 1 | b;
        self.code.extend((rex != 0).then_some(0x40 | rex));
        self.code.extend(opcode);
        self.operands(register, rm, 1);
    }

    pub fn load(&mut self, size: Size, to: Gpr, from: impl Into<Rm>) {
        self.integer(size, &[0x8b], to.0, from);
    }

    pub fn store(&mut self, to: Mem, from: Gpr) {
        self.integer(Size::Word, &[0x89], from.0, to);
    }

    pub fn load_address(&mut self, to: Gpr, of: Mem) {
        self.integer(Size::Quad, &[0x8d], to.0, of);
    }

    pub fn store_quad(&mut self, to: Mem, from: Gpr) {
        self.integer(Size::Quad, &[0x89], from.0, to);
    }

    /// Reads 1, 2 or else 4 bytes, and extends them with zeros.
    pub fn load_element(&mut self, bytes: u8, to: Gpr, from: Mem) {
        match bytes {
            1 | 2 => self.integer(Size::Word, &[0x0f, 0xb5 + bytes], to.0, from),
            _ => self.load(Size::Word, to, from),
        }
    }

    /// Writes 1 or 2 bytes, from one of the first four registers.
    pub fn store_element(&mut self, bytes: u8, to: Mem, from: Gpr) {
        self.code.extend((bytes == 2).then_some(0x66));
        self.integer(Size::Word, &[if bytes == 1 { 0x88 } else { 0x89 }], from.0, to);
    }

    /// Loads an address that is filled in later, and says where in the code it goes.
    pub fn load_unknown_address(&mut self, to: Gpr) -> usize {
        self.load_immediate(to, u64::MAX);
        self.code.len() - 8
    }

    pub fn count_trailing_zeros(&mut self, to: Gpr, of: Gpr) {
        self.byte(0xf3);
        self.integer(Size::Quad, &[0x0f, 0xbc], to.0, of);
    }

    /// Sets the flags by what is left.
    pub fn clear_lowest_bit(&mut self, register: Gpr) {
        self.code.extend([0xc4, 0xe2 ^ register.0 >> 3 << 5, 0x80 | (!register.0 & 15) << 3, 0xf3]);
        self.operands(1, register.into(), 1);
    }

    pub fn store_immediate(&mut self, to: Mem, word: u32) {
        self.integer(Size::Word, &[0xc7], 0, to);
        self.code.extend(word.to_le_bytes());
    }

    /// It leaves the flags alone.
    pub fn load_immediate(&mut self, to: Gpr, value: u64) {
        let is_long = value > u32::MAX.into();
        self.code.extend((is_long || to.0 > 7).then_some(0x40 | u8::from(is_long) << 3 | to.0 >> 3));
        self.code.push(0xb8 | to.0 & 7);
        self.code.extend(&value.to_le_bytes()[..if is_long { 8 } else { 4 }]);
    }

    pub fn alu(&mut self, size: Size, op: Alu, to: Gpr, from: impl Into<Rm>) {
        self.integer(size, &[(op as u8) << 3 | 3], to.0, from);
    }

    pub fn alu_immediate(&mut self, size: Size, op: Alu, to: impl Into<Rm>, value: i32) {
        let is_short = i8::try_from(value).is_ok();
        self.integer(size, &[if is_short { 0x83 } else { 0x81 }], op as u8, to);
        self.code.extend(&value.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    pub fn multiply(&mut self, size: Size, to: Gpr, by: impl Into<Rm>) {
        self.integer(size, &[0x0f, 0xaf], to.0, by);
    }

    pub fn multiply_immediate(&mut self, register: Gpr, factor: u32) {
        self.integer(Size::Word, &[0x69], register.0, register);
        self.code.extend(factor.to_le_bytes());
    }

    pub fn shift(&mut self, size: Size, shift: Shift, register: Gpr, count: u8) {
        self.integer(size, &[0xc1], shift as u8, register);
        self.code.push(count);
    }

    /// By `cl`.
    pub fn shift_by_register(&mut self, size: Size, shift: Shift, register: Gpr) {
        self.integer(size, &[0xd3], shift as u8, register);
    }

    pub fn move_if(&mut self, condition: Condition, to: Gpr, from: impl Into<Rm>) {
        self.integer(Size::Word, &[0x0f, 0x40 | condition as u8], to.0, from);
    }

    pub fn test(&mut self, a: Gpr, b: Gpr) {
        self.integer(Size::Word, &[0x85], a.0, b);
    }

    pub fn test_immediate(&mut self, register: Gpr, bits: u32) {
        self.integer(Size::Word, &[0xf7], 0, register);
        self.code.extend(bits.to_le_bytes());
    }

    /// An instruction that does nothing, and ends with this word.
    pub fn embed(&mut self, word: u32) {
        self.code.extend([0x0f, 0x1f, 0x80].into_iter().chain(word.to_le_bytes()));
    }

    pub fn push(&mut self, register: Gpr) {
        self.code.extend((register.0 > 7).then_some(0x41).into_iter().chain([0x50 | register.0 & 7]));
    }

    pub fn pop(&mut self, register: Gpr) {
        self.code.extend((register.0 > 7).then_some(0x41).into_iter().chain([0x58 | register.0 & 7]));
    }

    pub fn call(&mut self, target: Gpr) {
        self.integer(Size::Word, &[0xff], 2, target);
    }

    /// It never faults.
    pub fn prefetch(&mut self, cache: Cache, at: Mem) {
        self.integer(Size::Word, &[0x0f, 0x18], cache as u8, at);
    }

    pub fn jump_to(&mut self, target: Gpr) {
        self.integer(Size::Word, &[0xff], 4, target);
    }

    pub fn ret(&mut self) {
        self.code.push(0xc3);
    }

    pub fn vzeroupper(&mut self) {
        self.code.extend([0xc5, 0xf8, 0x77]);
    }

    /// A vector instruction on whole registers. `second` is the operand in the prefix, or 0 if there is none.
    pub fn vector(&mut self, opcode: Opcode, register: u8, second: u8, rm: impl Into<Rm>) {
        if self.wide {
            self.evex(opcode, register, second, rm.into(), 0)
        } else {
            self.vex(opcode, register, second, rm.into(), true)
        }
    }

    /// With `long` the vectors are 256 bits. Instructions on mask registers are encoded this way too.
    pub fn vex(&mut self, opcode: Opcode, register: u8, second: u8, rm: Rm, long: bool) {
        // Long runs are limited by how fast their bytes are fetched. The short prefix cannot name a high `rm`.
        let (second, rm) = match rm {
            Rm::Register(high @ 8..) if opcode.commutes => (high, Rm::Register(second)),
            _ => (second, rm),
        };
        let (x, b) = rm.extensions();
        let extensions = register >> 3 << 7 | x << 6 | b << 5;
        let last = u8::from(opcode.vex_w) << 7 | (!second & 15) << 3 | u8::from(long) << 2 | opcode.prefix;
        if opcode.map == 1 && !opcode.vex_w && x | b == 0 {
            self.code.extend([0xc5, !extensions & 0x80 | last, opcode.byte]);
        } else {
            self.code.extend([0xc4, !extensions & 0xe0 | opcode.map, last, opcode.byte]);
        }
        self.operands(register, rm, 1);
    }

    /// An instruction on 128 bits, which may name any vector register.
    pub fn short_vector(&mut self, opcode: Opcode, register: u8, second: u8, rm: Rm) {
        if register | second < 16 && !matches!(rm, Rm::Register(16..)) {
            self.vex(opcode, register, second, rm, false)
        } else {
            self.evex_with(opcode, register, second, rm, 0)
        }
    }

    /// 512 bits, under a mask register unless `mask` is 0.
    pub fn evex(&mut self, opcode: Opcode, register: u8, second: u8, rm: Rm, mask: u8) {
        let length = opcode.rounding.map_or(0x40, |direction| 0x10 | direction << 5);
        self.evex_with(opcode, register, second, rm, length | mask);
    }

    /// `options` are the bits of the prefix for the length or the rounding, and for the mask.
    fn evex_with(&mut self, opcode: Opcode, register: u8, second: u8, rm: Rm, options: u8) {
        let (x, b) = rm.extensions();
        let extensions = (register >> 3 & 1) << 7 | x << 6 | b << 5 | register >> 4 << 4;
        let middle = u8::from(opcode.evex_w) << 7 | (!second & 15) << 3 | 4 | opcode.prefix;
        let last = options | (!second >> 4 & 1) << 3;
        self.code.extend([0x62, !extensions & 0xf0 | opcode.map, middle, last, opcode.byte]);
        self.operands(register, rm, opcode.memory_bytes.into());
    }
}
