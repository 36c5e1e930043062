//! Branches, calls, barriers and waits.

use lanesmith_gcn::{Counters, Slot};
use lanesmith_ir::{Barrier, Flow, JumpKind, Location, Note, Reg, Target, Value, Wide};

use super::logic;
use crate::mode::Mode;
use crate::registers::{PENDING_JUMP, SCC};
use crate::semantics::bits::count_ones;
use crate::semantics::memory::{EXP_COUNT, LGKM_COUNT, STORE_COUNT, VM_COUNT};
use crate::semantics::{Lifted, Lifter, UNKNOWN};

impl Lifter<'_> {
    /// Lifts the instruction if it is one of these, and says whether it was.
    pub(super) fn control(&self) -> Lifted<bool> {
        let b = self.b;
        let after = Wide::from(self.next.get().address);
        match self.name.stem {
            "endpgm" | "endpgm_saved" | "endpgm_ordered_ps_done" => b.flow(Flow::Exit),
            "branch" => self.branch(Value::TRUE),
            "cbranch_scc0" => self.branch(b.not(b.read(SCC))),
            "cbranch_scc1" => self.branch(b.read(SCC)),
            "cbranch_vccz" => self.branch(self.is_zero(self.vcc())),
            "cbranch_vccnz" => self.branch(b.not(self.is_zero(self.vcc()))),
            "cbranch_execz" => self.branch(self.is_zero(self.exec())),
            "cbranch_execnz" => self.branch(b.not(self.is_zero(self.exec()))),
            // No debugger has set the flags that these test.
            "cbranch_cdbgsys" | "cbranch_cdbguser" | "cbranch_cdbgsys_or_user" | "cbranch_cdbgsys_and_user" => {}
            "getpc" => self.write(Slot::Dst, after),
            "setpc" => self.jump(self.read(Slot::Src0), self.mode.0.into(), JumpKind::Plain),
            "swappc" => self.call(self.read(Slot::Src0), after),
            "call" => self.call(self.label().into(), after),
            "cbranch_i_fork" => self.fork(self.label().into(), after)?,
            "cbranch_g_fork" => self.fork(self.read(Slot::Src1), after)?,
            "cbranch_join" => self.join(after),
            "subvector_loop_begin" | "subvector_loop_end" => self.subvector_loop(after)?,
            "barrier" => b.flow(Flow::Barrier(Barrier::GROUP)),
            "sleep" => b.flow(Flow::Yield),
            "icache_inv" => b.flow(Flow::FlushCode),
            "trap" => b.flow(Flow::Fault(format!("the kernel raised trap {}", self.inst.imm & 0xff))),
            "code_end" => b.flow(Flow::Fault("the code ends without `s_endpgm`".into())),
            "waitcnt" => self.wait(Counters::from_imm(self.inst.imm, self.generation)),
            "wait_idle" => {
                [VM_COUNT, STORE_COUNT, EXP_COUNT, LGKM_COUNT].into_iter().for_each(|it| self.wait_for(it, 0))
            }
            "waitcnt_vmcnt" => self.wait_for(VM_COUNT, self.inst.imm as u8),
            "waitcnt_vscnt" => self.wait_for(STORE_COUNT, self.inst.imm as u8),
            "waitcnt_expcnt" => self.wait_for(EXP_COUNT, self.inst.imm as u8),
            "waitcnt_lgkmcnt" => self.wait_for(LGKM_COUNT, self.inst.imm as u8),
            // Hints about timing, and messages to a profiler.
            "nop" | "setprio" | "wakeup" | "clause" | "inst_prefetch" | "version" => {}
            "waitcnt_decptr" | "waitcnt_depctr" => {}
            "incperflevel" | "decperflevel" | "ttracedata" | "ttracedata_imm" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn label(&self) -> u64 {
        self.address.wrapping_add_signed(self.inst.branch_distance().unwrap_or(0).into())
    }

    fn branch(&self, condition: Value) {
        self.b.guard(condition);
        self.b.jump(Location { address: self.label(), state: self.mode.0 });
    }

    fn call(&self, to: Wide, after: Wide) {
        self.write(Slot::Dst, after);
        self.jump(to, self.mode.0.into(), JumpKind::Call);
    }

    /// An instruction has one flow. So one that has also changed `exec` is visited a second time, for the jump.
    pub(super) fn jump(&self, to: Wide, mode: Value, kind: JumpKind) {
        let b = self.b;
        if self.new_exec.get().is_some() {
            b.write_wide(PENDING_JUMP, to);
            b.write(PENDING_JUMP.offset(2), mode);
            return self.next.set(Location { address: self.address, state: self.mode.0 | Mode::JUMP_PENDING });
        }
        let target = match (to.lo, to.hi, mode) {
            (Value::Const(lo), Value::Const(hi), Value::Const(state)) => {
                Target::Fixed(Location { address: u64::from(hi) << 32 | u64::from(lo & !3), state })
            }
            _ => Target::Computed { address: Wide { lo: b.and(to.lo, !3), ..to }, state: mode },
        };
        b.flow(Flow::Jump(target, kind));
    }

    pub(in crate::semantics) fn finish_jump(&self) {
        self.set_mode(self.mode.with(Mode::JUMP_PENDING, false));
        self.jump(self.b.read_wide(PENDING_JUMP), self.b.read(PENDING_JUMP.offset(2)), JumpKind::Plain);
    }

    /// The four registers of a fork stack's entry, a mask and an address, and the mode that points to it.
    fn stack_entry(&self, step: i32) -> (Reg, u32) {
        let mode = self.mode.0.wrapping_add_signed(step << Mode::STACK_SHIFT);
        (Reg::Scalar(4 * (mode >> Mode::STACK_SHIFT)), mode)
    }

    /// Takes the side with fewer lanes first, which bounds the stack's depth, and pushes the other.
    fn fork(&self, taken: Wide, after: Wide) -> Lifted {
        let b = self.b;
        let (exec, condition) = (self.exec(), self.read(Slot::Src0));
        let pass = logic(b, "and", exec, condition).ok_or(UNKNOWN)?;
        let fail = logic(b, "andn2", exec, condition).ok_or(UNKNOWN)?;
        let splits = b.not(b.or(self.is_zero(pass), self.is_zero(fail)));
        let fail_first = b.select(splits, b.below(count_ones(b, fail), count_ones(b, pass)), b.not(self.is_zero(fail)));
        let (entry, _) = self.stack_entry(0);
        b.when(splits, || {
            b.write_wide(entry, b.select_wide(fail_first, pass, fail));
            b.write_wide(entry.offset(2), b.select_wide(fail_first, taken, after));
        });
        self.new_exec.set(Some(b.select_wide(fail_first, fail, pass)));
        let mode = b.select(splits, self.stack_entry(1).1, self.mode.0);
        self.jump(b.select_wide(fail_first, after, taken), mode, JumpKind::Plain);
        Ok(())
    }

    fn join(&self, after: Wide) {
        let b = self.b;
        let done = b.eq(self.word(Slot::Src0, 0), self.mode.0 >> Mode::STACK_SHIFT);
        let (entry, popped) = self.stack_entry(-1);
        self.new_exec.set(Some(b.select_wide(done, self.exec(), b.read_wide(entry))));
        let to = b.select_wide(done, after, b.read_wide(entry.offset(2)));
        self.jump(to, b.select(done, self.mode.0, popped), JumpKind::Plain);
    }

    /// Runs the loop's body for the low half of the wave and then for the high half. The register keeps the other.
    fn subvector_loop(&self, after: Wide) -> Lifted {
        if self.wave.target.wave32 {
            return Err("a wave of 32 lanes has no halves");
        }
        let b = self.b;
        let (exec, saved) = (self.exec(), self.word(Slot::Dst, 0));
        let (jumps, saved, exec) = if self.name.stem.ends_with("begin") {
            let (empty, has_low) = (self.is_zero(exec), b.ne(exec.lo, 0));
            (empty, b.select(empty, saved, b.and(has_low, exec.hi)), Wide { hi: b.select(has_low, 0, exec.hi), ..exec })
        } else {
            let in_high = b.ne(exec.hi, 0);
            let again = b.and(b.not(in_high), b.ne(saved, 0));
            let restored = Wide { lo: b.select(in_high, saved, exec.lo), ..exec };
            (
                again,
                b.select(again, exec.lo, saved),
                b.select_wide(again, Wide { lo: Value::ZERO, hi: saved }, restored),
            )
        };
        self.write(Slot::Dst, saved);
        self.new_exec.set(Some(exec));
        self.jump(b.select_wide(jumps, self.label().into(), after), self.mode.0.into(), JumpKind::Plain);
        Ok(())
    }

    fn wait(&self, most: Counters) {
        self.wait_for(VM_COUNT, most.vm);
        self.wait_for(EXP_COUNT, most.exp);
        self.wait_for(LGKM_COUNT, most.lgkm);
    }

    fn wait_for(&self, counter: &'static str, most: u8) {
        self.b.note(Note::Await { counter, most: most.into() });
    }
}
