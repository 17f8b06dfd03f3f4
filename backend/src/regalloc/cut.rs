//! A minimum cut, which decides where a value stays in a register and where its slot is brought up to date.
//!
//! Nodes are divided into an *inside* and an *outside* at the least total cost. Of equally cheap answers it finds the
//! one with the smallest inside. The search pushes flow from the nodes that gain from being inside to those that lose.
//! It seldom goes far, so the graph can be built as it goes.

use std::cmp::Reverse;

use super::flow::{Fuel, NONE};

/// A cost, in fixed point so that sums are exact.
pub type Cost = i64;

/// A cost that no gain outweighs.
pub const PROHIBITIVE: Cost = 1 << 61;

/// A node counts as stuck with its excess when a search leaves this many times more than it drains. Going on for the
/// last drops would make the cut exact, for many more searches.
const STUCK: Cost = 2;

/// What an instruction costs even if it never runs.
const SIZE_COST: Cost = 32;

/// The cost of an instruction that runs this often.
#[inline]
pub fn cost(frequency: f32) -> Cost {
    (frequency * 65536.0) as Cost + SIZE_COST
}

/// No search enters a node that is inside.
const INSIDE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    key: u32,
    /// What being inside gains, less the flow that has left.
    excess: Cost,
    first_arc: u32,
    /// The first arc that the last search has not used up.
    next_arc: u32,
    last_search: u32,
    /// Searches up to this one may not enter the node: one is still there, or could not pass on all that it brought.
    blocked_until: u32,
}

/// Arcs come in pairs, at indices that differ in the lowest bit.
#[derive(Clone, Copy)]
struct Arc {
    to: u32,
    next: u32,
    capacity: Cost,
}

/// A node on the path of the depth-first search.
#[derive(Clone, Copy)]
struct Step {
    node: u32,
    offered: Cost,
    left: Cost,
    /// The number of dead ends that the search had met when it came here.
    dead_ends: u32,
}

/// A graph and the memory to cut it.
#[derive(Default)]
pub struct Cut {
    nodes: Vec<Node>,
    arcs: Vec<Arc>,
    /// The node of each key, valid if that node has the key.
    by_key: Vec<u32>,
    path: Vec<Step>,
    roots: Vec<u32>,
    claimed: Vec<u32>,
    search: u32,
}

impl Cut {
    /// Starts a graph whose nodes have keys below `key_count`.
    pub fn reset(&mut self, key_count: usize) {
        self.nodes.clear();
        self.arcs.clear();
        self.search = 0;
        self.by_key.resize(key_count.max(self.by_key.len()), 0);
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn find(&self, key: u32) -> Option<u32> {
        let node = self.by_key[key as usize];
        self.nodes.get(node as usize).is_some_and(|node| node.key == key).then_some(node)
    }

    /// The node with a key, which is made on first use.
    #[inline]
    pub fn node(&mut self, key: u32) -> u32 {
        self.find(key).unwrap_or_else(|| {
            self.by_key[key as usize] = self.nodes.len() as u32;
            self.nodes.push(Node { key, excess: 0, first_arc: NONE, next_arc: NONE, last_search: 0, blocked_until: 0 });
            self.nodes.len() as u32 - 1
        })
    }

    pub fn charge_if_outside(&mut self, node: u32, cost: Cost) {
        let excess = &mut self.nodes[node as usize].excess;
        *excess = excess.saturating_add(cost);
    }

    pub fn charge_if_inside(&mut self, node: u32, cost: Cost) {
        self.charge_if_outside(node, -cost);
    }

    /// Charges `leaving` if only `from` is inside, and `entering` if only `to` is.
    #[inline]
    pub fn link(&mut self, from: u32, to: u32, leaving: Cost, entering: Cost) {
        for (from, to, capacity) in [(from, to, leaving), (to, from, entering)] {
            let next = std::mem::replace(&mut self.nodes[from as usize].first_arc, self.arcs.len() as u32);
            self.arcs.push(Arc { to, next, capacity });
        }
    }

    pub fn is_inside(&self, node: u32) -> bool {
        self.nodes[node as usize].blocked_until == INSIDE
    }

    /// Whether the search has been at a node, so that its arcs are complete.
    pub fn is_expanded(&self, node: u32) -> bool {
        self.nodes[node as usize].last_search != 0
    }

    /// Finds the cut. `expand` is called with a key just before the search first enters that node; it may add nodes,
    /// arcs and charges for being inside. If the fuel runs out, the undecided nodes stay outside.
    pub fn solve(&mut self, fuel: &mut Fuel, mut expand: impl FnMut(&mut Cut, u32)) {
        // The node that gains most claims most, which leaves little for the others to search.
        self.roots.clear();
        self.roots.extend((0..self.nodes.len() as u32).filter(|&node| self.nodes[node as usize].excess > 0));
        self.roots.sort_unstable_by_key(|&node| (Reverse(self.nodes[node as usize].excess), node));
        for index in 0..self.roots.len() {
            let root = self.roots[index];
            while !self.is_inside(root) && self.nodes[root as usize].excess > 0 && !fuel.is_spent() {
                self.search += 1;
                let (drained, is_exact) = self.drain(root, fuel, &mut expand);
                let node = &mut self.nodes[root as usize];
                node.excess -= drained;
                if node.excess > if is_exact { 0 } else { STUCK * drained } {
                    self.claim(root);
                }
            }
        }
    }

    /// Sends as much of the root's excess to nodes with a deficit as one depth-first search can. Also tells whether
    /// another search is sure to find no way: a dead end may only have seemed one, if it lay below a node that was not.
    fn drain(&mut self, root: u32, fuel: &mut Fuel, expand: &mut impl FnMut(&mut Cut, u32)) -> (Cost, bool) {
        let mut step = self.enter(root, 0, expand);
        step.offered = self.nodes[root as usize].excess.max(0);
        step.left = step.offered;
        let (mut dead_ends, mut is_exact) = (0, true);
        loop {
            if step.left > 0
                && !fuel.is_spent()
                && let Some(arc) = self.next_open_arc(step.node)
            {
                fuel.spend(2);
                self.path.push(step);
                step = Step { dead_ends, ..self.enter(arc.to, step.left.min(arc.capacity), expand) };
                continue;
            }
            if step.left > 0 {
                dead_ends += 1;
            } else {
                self.nodes[step.node as usize].blocked_until = 0;
                is_exact &= step.dead_ends == dead_ends;
            }
            let sent = step.offered - step.left;
            let Some(parent) = self.path.pop() else { return (sent, is_exact) };
            let arc = self.nodes[parent.node as usize].next_arc as usize;
            self.arcs[arc].capacity -= sent;
            self.arcs[arc ^ 1].capacity += sent;
            step = Step { left: parent.left - sent, ..parent };
        }
    }

    #[inline(always)]
    fn next_open_arc(&mut self, node: u32) -> Option<Arc> {
        let mut next = self.nodes[node as usize].next_arc;
        let found = loop {
            let Some(&arc) = self.arcs.get(next as usize) else { break None };
            if (arc.capacity > 0) & (self.nodes[arc.to as usize].blocked_until < self.search) {
                break Some(arc);
            }
            next = arc.next;
        };
        self.nodes[node as usize].next_arc = next;
        found
    }

    #[inline(always)]
    fn enter(&mut self, node: u32, offered: Cost, expand: &mut impl FnMut(&mut Cut, u32)) -> Step {
        if !self.is_expanded(node) {
            expand(self, self.nodes[node as usize].key);
        }
        let data = &mut self.nodes[node as usize];
        if std::mem::replace(&mut data.last_search, self.search) != self.search {
            data.next_arc = data.first_arc;
        }
        data.blocked_until = self.search;
        let absorbed = data.excess.saturating_neg().clamp(0, offered);
        data.excess += absorbed;
        Step { node, offered, left: offered - absorbed, dead_ends: 0 }
    }

    /// Moves inside what the root reaches among the nodes where the last search got stuck.
    fn claim(&mut self, root: u32) {
        self.nodes[root as usize].blocked_until = INSIDE;
        self.claimed.push(root);
        while let Some(node) = self.claimed.pop() {
            let mut next = self.nodes[node as usize].first_arc;
            while let Some(arc) = self.arcs.get(next as usize) {
                let target = &mut self.nodes[arc.to as usize];
                if arc.capacity > 0 && target.blocked_until == self.search {
                    target.blocked_until = INSIDE;
                    self.claimed.push(arc.to);
                }
                next = arc.next;
            }
        }
    }
}
