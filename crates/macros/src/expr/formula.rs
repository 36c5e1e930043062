//! Expressions that are evaluated afresh at each use: `.eqv`, and the conditions of loops.

use rustc_hash::FxHashMap;

use super::Op;
use super::parse::push_folded;
use crate::error::{Location, quote};
use crate::symbols::{State, SymbolId};
use crate::{Assembler, Error, Result, SectionId, Value};

impl Assembler {
    /// Makes `id` an `.eqv`.
    pub(crate) fn set_formula(&mut self, id: SymbolId, formula: std::rc::Rc<[Op]>) -> Result<()> {
        if let [Op::Known(number, section)] = formula[..] {
            self.set(id, Value { number, section });
            return Ok(());
        }
        self.symbols[id].state = State::Formula(self.symbols.formulas.len() as u32);
        self.symbols.formulas.push(formula);
        if self.first_use(id).is_some() {
            let meaning = self.snapshot(id)?;
            self.answer_waiters(id, meaning);
        }
        Ok(())
    }

    /// The value of a formula at this point.
    pub(crate) fn evaluate_formula(&mut self, formula: &[Op]) -> Result<Value> {
        self.spend_steps(1 + formula.len() as u64 / 4)?;
        let mut ops = std::mem::take(&mut self.scratch.ops);
        ops.clear();
        for &op in formula {
            let Op::Symbol(id) = op else {
                push_folded(&mut ops, op);
                continue;
            };
            let is_formula = matches!(self.symbols[id].state, State::Formula(_));
            match if is_formula { self.snapshot(id)? } else { self.current_meaning(id)? } {
                known @ Op::Known(..) => ops.push(known),
                _ => return Err(self.no_value_yet(id)),
            }
        }
        let value = match ops[..] {
            [Op::Known(number, SectionId::ABSOLUTE)] => Ok(Value::absolute(number)),
            _ => self.evaluate(&ops, Location::Statement).map_err(Error::from),
        };
        self.scratch.ops = ops;
        value
    }

    /// What the `.eqv` `root` stands for at this point: a value, or the result of a pending expression.
    ///
    /// Each `.eqv` that it uses is worked out once, before those that use it.
    pub(super) fn snapshot(&mut self, root: SymbolId) -> Result<Op> {
        // `None` marks a symbol that is on the path from the root.
        let mut meanings: FxHashMap<SymbolId, Option<Op>> = FxHashMap::from_iter([(root, None)]);
        let mut path = vec![(root, 0, Vec::new())];
        while let Some((id, next, mut ops)) = path.pop() {
            let State::Formula(index) = self.symbols[id].state else { break };
            let formula = self.symbols.formulas[index as usize].clone();
            let mut needed = None;
            for (at, &op) in formula.iter().enumerate().skip(next) {
                self.spend_steps(1)?;
                let op = match op {
                    Op::Symbol(used) if matches!(self.symbols[used].state, State::Formula(_)) => {
                        match meanings.get(&used) {
                            Some(&meaning) => meaning.ok_or_else(|| self.circular(used))?,
                            None => {
                                needed = Some((used, at));
                                break;
                            }
                        }
                    }
                    Op::Symbol(used) => self.current_meaning(used)?,
                    _ => op,
                };
                push_folded(&mut ops, op);
            }
            self.spend_steps(2)?;
            match needed {
                Some((used, at)) => {
                    meanings.insert(used, None);
                    path.extend([(id, at, ops), (used, 0, Vec::new())]);
                }
                None => drop(meanings.insert(id, Some(self.reduce_to_operand(&ops)?))),
            }
        }
        meanings[&root].ok_or_else(|| self.circular(root))
    }

    #[cold]
    pub(super) fn circular(&self, id: SymbolId) -> Error {
        Error::new(format!("the symbol {} is defined in terms of itself", quote(self.symbols.name(id))))
    }
}
