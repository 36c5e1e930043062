//! Cycles in directed graphs, found without recursion.

/// The strongly connected components that `roots` reach, each before those that it leads to. A component's first
/// node is the one by which the search entered it, and of a node's successors the last is placed soonest.
pub fn components(successors: &[Vec<usize>], roots: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    const UNSEEN: usize = usize::MAX;
    const PLACED: usize = usize::MAX - 1;
    // Tarjan's algorithm. While a node is on `open`, `low` holds the lowest position there that it is known to reach.
    let mut low = vec![UNSEEN; successors.len()];
    let (mut open, mut found) = (Vec::new(), Vec::new());
    let mut path = Vec::new();
    for root in roots {
        let mut entering = (low[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                low[node] = open.len();
                path.push((node, open.len(), 0));
                open.push(node);
            }
            let Some((node, position, edge)) = path.last_mut() else { break };
            match successors[*node].get(*edge) {
                Some(&next) if low[next] == UNSEEN => entering = Some(next),
                Some(&next) => {
                    low[*node] = low[*node].min(low[next]);
                    *edge += 1;
                }
                None => {
                    if low[*node] == *position {
                        let component = open.split_off(*position);
                        component.iter().for_each(|&member| low[member] = PLACED);
                        found.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    found.reverse();
    found
}

pub fn is_cycle(component: &[usize], successors: &[Vec<usize>]) -> bool {
    component.len() > 1 || successors[component[0]].contains(&component[0])
}
