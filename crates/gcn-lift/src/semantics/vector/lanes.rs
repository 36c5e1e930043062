//! Data that moves between lanes, or between registers that an index picks.

use lanesmith_gcn::{Form, Modifier, Operand, Shuffle, Slot, Traits};
use lanesmith_ir::{Inst, Reg, Value, Wide};

use crate::semantics::{Lifted, Lifter};

impl Lifter<'_> {
    /// Lifts the instruction if it takes no modifiers and does no arithmetic, and says whether it was such a one.
    pub(super) fn across_lanes(&self) -> Lifted<bool> {
        let b = self.b;
        match self.name.stem {
            "nop" | "clrexcp" | "pipeflush" => {}
            "readfirstlane" => self.write(Slot::Dst, b.push(Inst::FirstLane(self.read_every(Slot::Src0)))),
            "readlane" => self.write(Slot::Dst, b.shuffle(self.read_every(Slot::Src0), self.uniform(Slot::Src1)?)),
            "writelane" => {
                let chosen = b.eq(self.lane(), b.and(self.uniform(Slot::Src1)?, self.wave.lanes() - 1));
                let value = b.select(chosen, self.uniform(Slot::Src0)?, self.read_every(Slot::Dst));
                b.push(Inst::WriteEvery(Reg::Vector(self.vector_number(Slot::Dst)?.into()), value));
            }
            "swap" => {
                self.vector_number(Slot::Src0)?;
                let (first, second) = (self.read(Slot::Dst), self.read(Slot::Src0));
                self.write(Slot::Dst, second);
                self.write(Slot::Src0, first);
            }
            "swaprel" => {
                let (from, to) = self.relative_offsets();
                let (from, to) = (from.unwrap_or(Value::ZERO), to.unwrap_or(Value::ZERO));
                let (source, destination) = (self.vector_number(Slot::Src0)?, self.vector_number(Slot::Dst)?);
                let (first, second) = (self.read_relative(destination, to), self.read_relative(source, from));
                self.write_relative(destination, to, second);
                self.write_relative(source, from, first);
            }
            "permlane16" => self.permute_rows(0)?,
            "permlanex16" => self.permute_rows(16)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn vector_number(&self, slot: Slot) -> Lifted<u8> {
        match self.inst[slot] {
            Operand::Vector(regs) => Ok(regs.first),
            _ => Err("an operand must be a vector register"),
        }
    }

    fn uniform(&self, slot: Slot) -> Lifted<Value> {
        if self.inst[slot].is_vector() { Err("an operand must be scalar") } else { Ok(self.word(slot, 0)) }
    }

    /// Reads a word in inactive lanes too.
    fn read_every(&self, slot: Slot) -> Value {
        match self.inst[slot] {
            Operand::Vector(regs) => self.b.push(Inst::ReadEvery(Reg::Vector(regs.first.into()))),
            _ => self.word(slot, 0),
        }
    }

    /// Whether the lane with this number is active.
    pub(in crate::semantics) fn is_active(&self, lane: Value) -> Value {
        let (b, exec) = (self.b, self.exec());
        let half =
            if self.wave.target.wave32 { exec.lo } else { b.select(b.field(lane, 5, 1, true), exec.hi, exec.lo) };
        b.field(b.shr(half, b.and(lane, 31)), 0, 1, true)
    }

    /// Each lane picks one of a row of 16 by four bits of the scalar sources. `op_sel` holds `fi` and `bound_ctrl`.
    fn permute_rows(&self, other_row: u32) -> Lifted {
        let (b, lane) = (self.b, self.lane());
        let has = |bit| self.inst.modifiers.bit(Modifier::OP_SEL, bit);
        let selectors = b.select(b.field(lane, 3, 1, true), self.uniform(Slot::Src2)?, self.uniform(Slot::Src1)?);
        let from = b.merge_bits(15, b.shr(selectors, b.shl(b.and(lane, 7), 2)), b.xor(lane, other_row));
        let valid = if has(0) { Value::TRUE } else { self.is_active(from) };
        let value = b.and(b.shuffle(self.read_every(Slot::Src0), from), valid);
        b.when(if has(1) { Value::TRUE } else { valid }, || self.write(Slot::Dst, value));
        Ok(())
    }

    /// The first source after any move between lanes or registers, and which lanes may write their result.
    pub(super) fn first_source(&self) -> Lifted<(Wide, Value)> {
        let b = self.b;
        let offset = if self.inst.row.is(Traits::RELATIVE) { self.relative_offsets().0 } else { None };
        let relative = match offset {
            Some(offset) => Some(self.read_relative(self.vector_number(Slot::Src0)?, offset)),
            None => None,
        };
        if !matches!(self.inst.form, Form::Dpp | Form::Dpp8) {
            return Ok((relative.map_or_else(|| self.read(Slot::Src0), Wide::from), Value::TRUE));
        }
        if Slot::ALL.into_iter().any(|slot| self.inst[slot].is_vector() && self.width(slot) > 1) {
            return Err("DPP does not apply to 64-bit operands");
        }
        let lane = self.lane();
        let (from, mut valid) = self.dpp_source(lane).ok_or("its DPP control has a reserved value")?;
        if !self.inst.has(Modifier::FI) {
            valid = b.and(valid, self.is_active(from));
        }
        let value = b.and(b.shuffle(relative.unwrap_or_else(|| self.read_every(Slot::Src0)), from), valid);
        if self.inst.form == Form::Dpp8 {
            return Ok((value.into(), Value::TRUE));
        }
        let in_mask = |modifier, first| match self.modifier(modifier) {
            15 => Value::TRUE,
            mask => b.field(b.shr(mask, b.field(lane, first, 2, false)), 0, 1, true),
        };
        let enabled = b.and(in_mask(Modifier::ROW_MASK, 4), in_mask(Modifier::BANK_MASK, 2));
        Ok((value.into(), if self.inst.has(Modifier::BOUND_CTRL) { enabled } else { b.and(enabled, valid) }))
    }

    /// The lane that each lane reads, and whether there is such a lane.
    fn dpp_source(&self, lane: Value) -> Option<(Value, Value)> {
        let b = self.b;
        let always = |from| (from, Value::TRUE);
        let step = |by: i32| b.add(lane, by as u32);
        let within = |size: u32, from| (from, b.below(b.xor(from, lane), size));
        let from_least = |size: u32| (b.sub(b.and(lane, !(size - 1)), 1), b.below(size - 1, lane));
        Some(match self.inst.shuffle(self.generation)? {
            Shuffle::QuadPerm(picks) => always(self.pick_lanes(&picks)),
            Shuffle::Dpp8(picks) => always(self.pick_lanes(&picks)),
            Shuffle::RowShl(by) => within(16, step(by.into())),
            Shuffle::RowShr(by) => within(16, step(-i32::from(by))),
            Shuffle::RowRor(by) => always(b.merge_bits(15, step(-i32::from(by)), lane)),
            Shuffle::WaveShl => within(64, step(1)),
            Shuffle::WaveShr => within(64, step(-1)),
            Shuffle::WaveRol => always(step(1)),
            Shuffle::WaveRor => always(step(-1)),
            Shuffle::RowMirror => always(b.xor(lane, 15)),
            Shuffle::RowHalfMirror => always(b.xor(lane, 7)),
            Shuffle::RowBcast15 => from_least(16),
            Shuffle::RowBcast31 => from_least(32),
            Shuffle::RowShare(column) => always(b.merge_bits(15, u32::from(column), lane)),
            Shuffle::RowXmask(mask) => always(b.xor(lane, u32::from(mask))),
        })
    }

    /// In each group of four or eight lanes, lane `i` picks lane `picks[i]`.
    pub(in crate::semantics) fn pick_lanes(&self, picks: &[u8]) -> Value {
        let (b, lane, last) = (self.b, self.lane(), picks.len() as u32 - 1);
        let nibbles = picks.iter().rfold(0, |nibbles, &pick| nibbles << 4 | u32::from(pick));
        b.merge_bits(last, b.shr(nibbles, b.shl(b.and(lane, last), 2)), lane)
    }
}
