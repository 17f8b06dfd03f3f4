//! The dominator tree, by the Semi-NCA algorithm.
//!
//! Each node has a skew-binary jump pointer beside its parent, so a search among its ancestors takes logarithmic time.
//! That removes the algorithm's quadratic worst case.

use oxc_index::IndexVec;

use super::{ReversePostOrder, refill};
use crate::{Block, Function};

/// A block's place in the tree.
#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: Block,
    jump: Block,
    depth: u32,
    /// Its subtree is `start..start + size` in the tree order.
    start: u32,
    size: u32,
}

const UNREACHED: TreeNode = TreeNode { parent: Block::NONE, jump: Block::NONE, depth: 0, start: u32::MAX, size: 0 };

/// The state of the search for semidominators. Blocks are named by their place in the depth-first preorder.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    semidominator: u32,
    ancestor: u32,
    /// The least semidominator on the path up to `ancestor`.
    least: u32,
}

/// Which blocks lie on every path from the entry to another.
#[derive(Default, Debug)]
pub struct Dominators {
    nodes: IndexVec<Block, TreeNode>,
    tree_order: Vec<Block>,
    /// First each block's place in the preorder, then the next free place in its subtree.
    scratch: IndexVec<Block, u32>,
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

impl Dominators {
    /// Builds the tree.
    pub fn compute(&mut self, function: &Function, order: &ReversePostOrder) {
        self.find_semidominators(function, order);
        self.link_tree(function, order);
        self.number_tree(order);
    }

    fn find_semidominators(&mut self, function: &Function, order: &ReversePostOrder) {
        refill(&mut self.scratch, function.block_count(), u32::MAX);
        self.vertices.clear();
        for (place, &(block, parent)) in order.preorder.iter().enumerate() {
            self.scratch[block] = place as u32;
            self.vertices.push(Vertex { semidominator: parent, ancestor: parent, least: parent });
        }
        for (place, &(block, parent)) in order.preorder.iter().enumerate().skip(1).rev() {
            let mut least = parent;
            for &edge in function.predecessors(block) {
                match self.scratch[function[edge].from] {
                    u32::MAX => {}
                    from if from <= place as u32 => least = least.min(from),
                    from => least = least.min(self.least_above(from, place as u32)),
                }
            }
            (self.vertices[place].semidominator, self.vertices[place].least) = (least, least);
        }
    }

    /// The least semidominator of `vertex` and of its ancestors after `current`, compressing that path.
    fn least_above(&mut self, mut vertex: u32, current: u32) -> u32 {
        while self.vertices[vertex as usize].ancestor > current {
            self.path.push(vertex);
            vertex = self.vertices[vertex as usize].ancestor;
        }
        let Vertex { ancestor, mut least, .. } = self.vertices[vertex as usize];
        while let Some(below) = self.path.pop() {
            let below = &mut self.vertices[below as usize];
            least = least.min(below.least);
            (below.ancestor, below.least) = (ancestor, least);
        }
        least
    }

    /// A block's parent is the nearest dominator of the block that the walk came from that is not after its
    /// semidominator.
    fn link_tree(&mut self, function: &Function, order: &ReversePostOrder) {
        refill(&mut self.nodes, function.block_count(), UNREACHED);
        self.nodes[Block::ENTRY] = TreeNode { parent: Block::NONE, jump: Block::ENTRY, depth: 0, start: 0, size: 1 };
        for (&(block, came_from), vertex) in order.preorder.iter().zip(&self.vertices).skip(1) {
            let parent = self.climb(order.preorder[came_from as usize].0, |b| self.scratch[b] <= vertex.semidominator);
            let above = self.nodes[parent];
            let far = self.nodes[above.jump];
            let jump =
                if above.depth - far.depth == far.depth - self.nodes[far.jump].depth { far.jump } else { parent };
            self.nodes[block] = TreeNode { parent, jump, depth: above.depth + 1, start: 0, size: 1 };
        }
    }

    fn number_tree(&mut self, order: &ReversePostOrder) {
        for &block in order.blocks()[1..].iter().rev() {
            let TreeNode { parent, size, .. } = self.nodes[block];
            self.nodes[parent].size += size;
        }
        self.tree_order.clear();
        self.tree_order.resize(order.blocks().len(), Block::ENTRY);
        self.scratch[Block::ENTRY] = 1;
        for &block in &order.blocks()[1..] {
            let node = &mut self.nodes[block];
            node.start = self.scratch[node.parent];
            self.scratch[node.parent] += node.size;
            self.scratch[block] = node.start + 1;
            self.tree_order[node.start as usize] = block;
        }
    }

    /// The nearest dominator of `block`, itself included, that is `high_enough`. That must hold of the entry, and of
    /// every dominator of a block that it holds of. The time is logarithmic.
    #[inline]
    fn climb(&self, mut block: Block, high_enough: impl Fn(Block) -> bool) -> Block {
        while !high_enough(block) {
            let node = &self.nodes[block];
            block = if high_enough(node.jump) { node.parent } else { node.jump };
        }
        block
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn idom(&self, block: Block) -> Option<Block> {
        Some(self.nodes[block].parent).filter(|&parent| parent != Block::NONE)
    }

    /// Whether every path to `below` passes `above`. A block dominates itself; an unreachable one is neither above nor
    /// below any.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = &self.nodes[above];
        self.nodes[below].start.wrapping_sub(above.start) < above.size
    }

    /// The number of strict dominators of a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// The reachable blocks in a preorder of the tree, with siblings in reverse post-order. So here too, only an edge
    /// that closes a cycle leads backwards in a reducible graph.
    #[inline]
    pub fn tree_order(&self) -> &[Block] {
        &self.tree_order
    }
}
