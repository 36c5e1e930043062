//! Values that are taken to be the same in all lanes, because they nearly always are.
//!
//! A guess rests only on what the frame holds when the trace starts, so the trace checks all of its guesses before it
//! does anything. A wave for which one fails goes on in *wary* traces, which make none.

use lanesmith_ir::{Op, Value};

use super::dag::{Dag, Pure};
use super::facts::Facts;
use super::order;
use super::simplify::OR;

impl Dag {
    pub(super) fn may_guess_from(&self, value: Value) -> bool {
        !self.is_wary && self.is_early(value)
    }

    /// Stands for `op` of `args`, which is `guess` in every lane if `doubt` is zero.
    pub(super) fn guess(&mut self, op: Op, args: [Value; 2], guess: Value, doubt: Value) -> Option<Value> {
        if let Value::Const(doubt) = doubt {
            return (doubt == 0).then_some(guess);
        }
        let facts = Facts::of(&op, &args.map(|arg| self.facts(arg))).uniform_if(true);
        Some(self.intern(Pure::Guess { guess, doubt, of: (op, args) }, facts))
    }

    /// A word that is zero if all the guesses that matter hold.
    pub(super) fn doubts(&mut self) -> Value {
        if !self.has_guesses {
            return Value::ZERO;
        }
        let doubt = |at: usize| match self.pure(Value::Result(at as u32)) {
            Some(&Pure::Guess { doubt, .. }) => Some(doubt),
            _ => None,
        };
        let doubts: Vec<Value> = order::needed(self).into_iter().filter_map(doubt).collect();
        doubts.into_iter().fold(Value::ZERO, |any, doubt| self.binary(OR, any, doubt))
    }
}
