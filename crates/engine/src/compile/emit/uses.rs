//! Which of a run's instructions are still to read each value.

use crate::compile::micro::{Micro, V};

/// One reading of a value.
#[derive(Clone, Copy)]
struct Use {
    at: V,
    /// The index of the value's next use.
    next: u32,
}

/// For each value, a list through one array.
pub struct Uses {
    /// Index 0 ends a list.
    all: Vec<Use>,
    first: Vec<u32>,
}

impl Uses {
    pub fn of(code: &[Micro]) -> Self {
        let (mut all, mut first) = (Vec::with_capacity(2 * code.len() + 1), vec![0; code.len()]);
        all.push(Use { at: V::MAX, next: 0 });
        for (at, micro) in code.iter().enumerate().rev() {
            for &arg in micro.args() {
                let next = std::mem::replace(&mut first[arg as usize], all.len() as u32);
                all.push(Use { at: at as V, next });
            }
        }
        Self { all, first }
    }

    fn head(&self, value: V) -> Use {
        self.all[self.first[value as usize] as usize]
    }

    /// The next instruction to read the value, or else [`V::MAX`].
    pub fn next(&self, value: V) -> V {
        self.head(value).at
    }

    pub fn has_any(&self, value: V) -> bool {
        self.first[value as usize] != 0
    }

    pub fn has_several(&self, value: V) -> bool {
        self.head(value).next != 0
    }

    /// Whether no instruction after the present one, which reads the value, does so.
    pub fn end_at(&self, value: V, present: V) -> bool {
        let mut head = self.head(value);
        while head.at == present {
            head = self.all[head.next as usize];
        }
        head.at == V::MAX
    }

    pub fn count_one(&mut self, value: V) {
        self.first[value as usize] = self.head(value).next;
    }
}
