//! Where branches, calls and returns go.
//!
//! A jump through a pair of registers may go to any address that the code ever puts there. That is known if the pair is
//! written only by calls, and by adding a constant straight after `s_getpc_b64`.

use std::collections::BTreeMap;

use super::flow::Node;
use crate::Slot;

pub(super) struct Targets<'a> {
    nodes: &'a [Node],
    code_len: usize,
    /// By the first unit of a pair, the instructions that it may point to.
    pairs: BTreeMap<u32, Option<Vec<usize>>>,
}

fn is_at(node: &Node, slot: Slot, unit: u32) -> bool {
    node.place(slot).is_some_and(|place| place.units.start == unit)
}

/// The constant that `node` adds to `unit`, if it has one of these names. The second name subtracts.
fn step(node: &Node, unit: u32, names: [&str; 2]) -> Option<i64> {
    let sign = [1, -1][names.iter().position(|name| *name == node.inst.row.name)?];
    let value =
        node.inst.constant(Slot::Src1).filter(|_| is_at(node, Slot::Dst, unit) && is_at(node, Slot::Src0, unit))?;
    Some(sign * i64::from(value as i32))
}

impl<'a> Targets<'a> {
    pub(super) fn new(nodes: &'a [Node], code_len: usize) -> Self {
        Self { nodes, code_len, pairs: BTreeMap::new() }
    }

    /// The instructions, other than the next, that may follow `node`; `None` if that cannot be told.
    pub(super) fn of(&mut self, node: &Node) -> Option<Vec<usize>> {
        match (node.inst.row.name, node.inst.branch_distance()) {
            ("s_cbranch_g_fork" | "s_cbranch_i_fork" | "s_cbranch_join", _) => None,
            ("s_setpc_b64" | "s_swappc_b64", _) => {
                let pair = node.place(Slot::Src0)?.units.start;
                if !self.pairs.contains_key(&pair) {
                    self.pairs.insert(pair, self.addresses_in(pair));
                }
                self.pairs[&pair].clone()
            }
            (_, Some(distance)) => match node.offset.checked_add_signed(distance as isize)? {
                target if target >= self.code_len => Some(Vec::new()),
                target => Some(vec![self.at(target)?]),
            },
            (_, None) => Some(Vec::new()),
        }
    }

    fn at(&self, offset: usize) -> Option<usize> {
        self.nodes.binary_search_by_key(&offset, |node| node.offset).ok()
    }

    fn addresses_in(&self, pair: u32) -> Option<Vec<usize>> {
        let (mut addresses, mut nodes) = (Vec::new(), self.nodes.iter());
        let writes = |node: &&Node| node.places.iter().any(|it| it.is_written() && it.overlaps(&(pair..pair + 2)));
        while let Some(writer) = nodes.find(writes) {
            let distance = match writer.inst.row.name {
                _ if !is_at(writer, Slot::Dst, pair) => return None,
                _ if writer.is_call() => 0,
                "s_getpc_b64" => {
                    let low = step(nodes.next()?, pair, ["s_add_u32", "s_sub_u32"])?;
                    // The high half only takes the carry, for as long as the target is in the same code.
                    step(nodes.next()?, pair + 1, ["s_addc_u32", "s_subb_u32"]).map(|_| low)?
                }
                _ => return None,
            };
            addresses.push(self.at((writer.offset + 4).checked_add_signed(distance as isize)?)?);
        }
        addresses.sort_unstable();
        addresses.dedup();
        (!addresses.is_empty()).then_some(addresses)
    }
}
