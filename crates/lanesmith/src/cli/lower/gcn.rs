//! The sequences for AMD's generations.

use lanesmith_gcn::Generation::{self, *};

use super::sequence::{Request, Sequence, emit};

pub fn lower(request: Request, generation: Generation) -> Sequence {
    let mut writer = Writer { request, generation, sequence: Sequence::new(request, "#", 'v') };
    match request.bits() {
        64 => writer.double_word(),
        32 => {
            emit!(writer.sequence, "{} v0, v2", writer.add("", "v6"));
            writer.extreme("v6", "v4");
        }
        16 if generation >= Gcn1_4 => writer.pair(),
        _ if generation >= Gcn1_2 => writer.sub_word_addressing(),
        _ => writer.shifts(),
    }
    writer.sequence
}

struct Writer {
    request: Request,
    generation: Generation,
    sequence: Sequence,
}

impl Writer {
    /// The start of an add of words, up to its sources.
    fn add(&self, suffix: &str, d: &str) -> String {
        match self.generation {
            Gcn1_0 | Gcn1_1 => format!("v_add_i32{suffix} {d}, vcc,"),
            Gcn1_2 => format!("v_add_u32{suffix} {d}, vcc,"),
            Gcn1_4 | Gcn1_4_1 => format!("v_add_u32{suffix} {d},"),
            Gcn1_5 | Gcn1_5_1 => format!("v_add_nc_u32{suffix} {d},"),
        }
    }

    /// The minimum or maximum of the words `d` and `c`, and any ReLU.
    fn extreme(&mut self, d: &str, c: &str) {
        if self.request.relu && self.request.is_max() {
            return emit!(self.sequence, "v_max3_i32 {d}, {d}, {c}, 0");
        }
        emit!(self.sequence, "v_{}_{}32 {d}, {d}, {c}", self.request.extreme(), self.request.sign());
        if self.request.relu {
            emit!(self.sequence, "v_max_i32 {d}, 0, {d}");
        }
    }

    fn pair(&mut self) {
        emit!(self.sequence, "v_pk_add_u16 v6, v0, v2");
        emit!(self.sequence, "v_pk_{}_{}16 v6, v6, v4", self.request.extreme(), self.request.sign());
        if self.request.relu {
            emit!(self.sequence, "v_pk_max_i16 v6, v6, 0");
        }
    }

    /// SDWA reads an element where it lies, and writes one without touching its neighbours.
    fn sub_word_addressing(&mut self) {
        let Request { relu, .. } = self.request;
        let (extreme, sign) = (self.request.extreme(), self.request.sign());
        let unit = if self.request.bits() == 8 { "BYTE" } else { "WORD" };
        let sources = if self.request.is_signed() { "sext(v8), sext(v4)" } else { "v8, v4" };
        if relu {
            self.sequence.setup.push("v_mov_b32 v9, 0".to_owned());
        }
        for index in 0..self.request.elements() {
            let part = format!("{unit}_{index}");
            let insert = format!("dst_sel:{part} dst_unused:UNUSED_PRESERVE");
            let compared = format!("{sources} src0_sel:{unit}_0 src1_sel:{part}");
            emit!(self.sequence, "{} v0, v2 src0_sel:{part} src1_sel:{part}", self.add("_sdwa", "v8"));
            if relu {
                emit!(self.sequence, "v_{extreme}_i32_sdwa v8, {compared}");
                emit!(self.sequence, "v_max_i32_sdwa v6, v8, v9 {insert}");
            } else {
                let selects = format!("{insert} src0_sel:{unit}_0 src1_sel:{part}");
                emit!(self.sequence, "v_{extreme}_{sign}32_sdwa v6, {sources} {selects}");
            }
        }
    }

    /// Works on each element at the top of a word, the highest first, and shifts it into the result from below.
    fn shifts(&mut self) {
        let bits = self.request.bits();
        for first in (0..self.request.elements()).rev().map(|element| element * bits) {
            // With the lower elements of `a` cleared, no carry reaches this one.
            if first > 0 {
                emit!(self.sequence, "v_and_b32 v8, {:#x}, v0", !0u32 << first);
            }
            emit!(self.sequence, "{} {}, v2", self.add("", "v8"), if first > 0 { "v8" } else { "v0" });
            let rise = 32 - bits - first;
            if rise > 0 {
                emit!(self.sequence, "v_lshlrev_b32 v8, {rise}, v8");
                emit!(self.sequence, "v_lshlrev_b32 v9, {rise}, v4");
            }
            self.extreme("v8", if rise > 0 { "v9" } else { "v4" });
            emit!(self.sequence, "v_alignbit_b32 v6, v6, v8, {}", 32 - bits);
        }
    }

    fn double_word(&mut self) {
        let (low, high) = match self.generation {
            Gcn1_0 | Gcn1_1 => ("v_add_i32", "v_addc_u32"),
            Gcn1_2 => ("v_add_u32", "v_addc_u32"),
            Gcn1_4 | Gcn1_4_1 => ("v_add_co_u32", "v_addc_co_u32"),
            Gcn1_5 | Gcn1_5_1 => ("v_add_co_u32", "v_add_co_ci_u32"),
        };
        let wins = if self.request.is_max() { "gt" } else { "lt" };
        emit!(self.sequence, "{low} v6, vcc, v0, v2");
        emit!(self.sequence, "{high} v7, vcc, v1, v3, vcc");
        emit!(self.sequence, "v_cmp_{wins}_{}64 vcc, v[6:7], v[4:5]", self.request.sign());
        self.select(["v4", "v5"]);
        if self.request.relu {
            emit!(self.sequence, "v_cmp_le_i32 vcc, 0, v7");
            self.select(["0", "0"]);
        }
    }

    /// Keeps the result where `vcc` is set, and otherwise takes these words.
    fn select(&mut self, [low, high]: [&str; 2]) {
        emit!(self.sequence, "v_cndmask_b32 v6, {low}, v6, vcc");
        emit!(self.sequence, "v_cndmask_b32 v7, {high}, v7, vcc");
    }
}
