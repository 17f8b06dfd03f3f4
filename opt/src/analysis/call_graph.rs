//! The bottom-up order of a module's functions.
//!
//! Strongly connected components come callees first. Within a component, a function that may be inlined precedes its
//! callers where the cycles allow. The order is then sorted by height, so that neighbors are independent of each other
//! and threads seldom wait.

use mcc_ir::GlobalId;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeFiltered, EdgeRef};

/// The functions of a module, with an edge from each to the functions that its body names.
#[derive(Debug)]
pub(crate) struct CallGraph {
    graph: DiGraph<(), ()>,
}

/// The result of [`CallGraph::sort_bottom_up`].
#[derive(Debug)]
pub(crate) struct BottomUpOrder {
    /// Every node of the graph.
    pub(crate) functions: Vec<GlobalId>,
    /// Whether each node is on a cycle, by the index of its id.
    pub(crate) is_recursive: Vec<bool>,
}

impl CallGraph {
    /// Creates the graph of `node_count` globals with `edges` from caller to callee.
    pub(crate) fn new(node_count: usize, edges: impl IntoIterator<Item = (GlobalId, GlobalId)>) -> CallGraph {
        let mut graph = DiGraph::with_capacity(node_count, 0);
        (0..node_count).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(edges.into_iter().map(|(caller, callee)| (caller.raw(), callee.raw())));
        CallGraph { graph }
    }

    pub(crate) fn sort_bottom_up(&self, may_be_inlined: impl Fn(GlobalId) -> bool) -> BottomUpOrder {
        let (graph, get_id) = (&self.graph, |node: NodeIndex| GlobalId::new(node.index()));
        let inlinable_calls = EdgeFiltered::from_fn(graph, |edge| may_be_inlined(get_id(edge.target())));
        let mut search = DfsPostOrder::empty(&inlinable_calls);
        let (mut order, mut is_recursive) = (Vec::with_capacity(graph.node_count()), vec![false; graph.node_count()]);
        for component in kosaraju_scc(graph) {
            for &root in &component {
                is_recursive[root.index()] = component.len() > 1 || graph.contains_edge(root, root);
                search.move_to(root);
                order.extend(std::iter::from_fn(|| search.next(&inlinable_calls)));
            }
        }
        let mut heights = vec![0_u32; graph.node_count()];
        for &node in &order {
            heights[node.index()] = 1 + graph.neighbors(node).map(|callee| heights[callee.index()]).max().unwrap_or(0);
        }
        order.sort_by_key(|node| heights[node.index()]);
        BottomUpOrder { functions: order.into_iter().map(get_id).collect(), is_recursive }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sort(node_count: usize, edges: &[(usize, usize)], large: &[usize]) -> (Vec<usize>, Vec<bool>) {
        let graph = CallGraph::new(node_count, edges.iter().map(|&(from, to)| (from.into(), to.into())));
        let order = graph.sort_bottom_up(|id| !large.contains(&id.index()));
        (order.functions.iter().map(|id| id.index()).collect(), order.is_recursive)
    }

    #[test]
    fn callees_precede_their_callers() {
        assert_eq!(sort(3, &[(0, 1), (1, 2), (2, 2)], &[1]), (vec![2, 1, 0], vec![false, false, true]));
    }

    #[test]
    fn a_cycle_is_broken_at_a_function_that_is_not_inlined() {
        for large in 0..3 {
            let (order, is_recursive) = sort(3, &[(0, 1), (1, 2), (2, 0)], &[large]);
            assert_eq!((order, is_recursive), (vec![(large + 2) % 3, (large + 1) % 3, large], vec![true; 3]));
        }
    }

    #[test]
    fn a_long_chain_needs_no_recursion() {
        let edges: Vec<_> = (1..200_000).map(|callee| (callee - 1, callee)).collect();
        assert!(sort(200_000, &edges, &[]).0.is_sorted_by(|a, b| a > b));
    }
}
