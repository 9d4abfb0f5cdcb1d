//! Boykov and Kolmogorov's maximum flow, on a grid: neighbours are found by adding an offset, and a
//! node with all its arcs fills half a cache line.

use std::collections::VecDeque;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::ops::cutout::coarse::DIRECTIONS;

const FREE: u8 = 0;
const SOURCE: u8 = 1;
const SINK: u8 = 2;
/// A node's parent is a direction, or one of these.
const TERMINAL: u8 = 8;
const ORPHAN: u8 = 9;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Node {
    /// What can still flow towards each neighbour.
    residual: [i16; 8],
    /// What can still come from the source, or if negative go to the sink.
    unary: i32,
    /// When `depth` was last known to be right.
    stamp: u32,
    depth: u32,
    tree: u8,
    parent: u8,
    is_queued: bool,
}

/// A grid with a border of unlinked nodes, so that every real node has eight neighbours.
pub struct Graph {
    nodes: Vec<Node>,
    stride: usize,
    offsets: [isize; 8],
    active: VecDeque<u32>,
    orphans: VecDeque<u32>,
    time: u32,
}

impl Graph {
    pub fn new(width: usize, height: usize) -> Self {
        let stride = width + 2;
        Self {
            nodes: vec![Node::default(); stride * (height + 2)],
            stride,
            offsets: DIRECTIONS.map(|[across, down]| down as isize * stride as isize + across as isize),
            active: VecDeque::new(),
            orphans: VecDeque::new(),
            time: 0,
        }
    }

    pub fn clear(&mut self) {
        self.nodes.fill(Node::default());
    }

    #[inline(always)]
    pub fn node(&self, x: usize, y: usize) -> usize {
        (y + 1) * self.stride + x + 1
    }

    /// Links two neighbours both ways. Twice `capacity` must fit its type.
    #[inline(always)]
    pub fn link(&mut self, node: usize, direction: usize, capacity: i16) {
        let other = self.next(node, direction);
        self.nodes[node].residual[direction] = capacity;
        self.nodes[other].residual[direction ^ 4] = capacity;
    }

    /// Draws a node towards the source, or if negative the sink. The flow so far stays valid.
    #[inline(always)]
    pub fn add_unary(&mut self, node: usize, unary: i32) {
        self.nodes[node].unary += unary;
    }

    /// Whether the source still reached this node when `solve` ended.
    #[inline(always)]
    pub fn is_with_source(&self, node: usize) -> bool {
        self.nodes[node].tree == SOURCE
    }

    /// Sends all the flow that can go along straight lines. Weak unary terms between strong links would
    /// otherwise take a long path each, and this moves most of them at once.
    pub fn drain_lines(&mut self) {
        let mut offers = vec![0i16; self.nodes.len()];
        for direction in [2, 0, 1, 3] {
            let step = self.offsets[direction] as usize;
            // What the line so far can give to each node, or if negative take from it.
            for node in step..self.nodes.len() {
                let (before, back) = (&self.nodes[node - step], self.nodes[node].residual[direction ^ 4]);
                let offer = before.unary + i32::from(offers[node - step]);
                offers[node] = offer.min(before.residual[direction].into()).max((-back).into()) as i16;
            }
            for node in (step..self.nodes.len()).rev() {
                let (offer, wanted) = (i32::from(offers[node]), -self.nodes[node].unary);
                let amount = wanted.min(offer.max(0)).max(offer.min(0));
                self.send(node - step, direction, amount as i16);
                self.nodes[node].unary += amount;
                self.nodes[node - step].unary -= amount;
            }
            offers.fill(0);
        }
    }

    pub fn solve(&mut self, cancel: &Cancel) -> Result<()> {
        self.plant_trees();
        while let Some(node) = self.active.pop_front() {
            cancel.check()?;
            let node = node as usize;
            while let Some((from, direction)) = self.grow(node) {
                self.time += 1;
                self.augment(from, direction);
                while let Some(orphan) = self.orphans.pop_front() {
                    self.adopt(orphan as usize);
                }
            }
            self.nodes[node].is_queued = false;
        }
        Ok(())
    }

    #[inline(always)]
    fn next(&self, node: usize, direction: usize) -> usize {
        node.wrapping_add_signed(self.offsets[direction & 7])
    }

    /// The residual capacity on the arc by which `tree` would reach from `node` to its neighbour.
    #[inline(always)]
    fn residual_outwards(&self, tree: u8, node: usize, direction: usize) -> i16 {
        match tree {
            SOURCE => self.nodes[node].residual[direction & 7],
            _ => self.nodes[self.next(node, direction)].residual[(direction ^ 4) & 7],
        }
    }

    #[inline(always)]
    fn activate(&mut self, node: usize) {
        if !std::mem::replace(&mut self.nodes[node].is_queued, true) {
            self.active.push_back(node as u32);
        }
    }

    fn plant_trees(&mut self) {
        self.time = 0;
        for node in &mut self.nodes {
            node.tree = if node.unary > 0 { SOURCE } else { SINK * u8::from(node.unary < 0) };
            (node.parent, node.stamp, node.depth) = (TERMINAL, 0, 1);
        }
        for node in 0..self.nodes.len() {
            let tree = self.nodes[node].tree;
            if tree != FREE && (0..8).any(|direction| self.nodes[self.next(node, direction)].tree != tree) {
                self.activate(node);
            }
        }
    }

    /// Takes free neighbours into the node's tree, until an arc to the other tree turns up.
    fn grow(&mut self, node: usize) -> Option<(usize, usize)> {
        let Node { tree, stamp, depth, .. } = self.nodes[node];
        if tree == FREE {
            return None;
        }
        for direction in 0..8 {
            if self.residual_outwards(tree, node, direction) == 0 {
                continue;
            }
            let index = self.next(node, direction);
            let other = &mut self.nodes[index];
            if other.tree == FREE {
                (other.tree, other.parent, other.stamp, other.depth) = (tree, direction as u8 ^ 4, stamp, depth + 1);
                self.activate(index);
            } else if other.tree != tree {
                return Some(if tree == SOURCE { (node, direction) } else { (index, direction ^ 4) });
            } else if other.stamp <= stamp && other.depth > depth + 1 {
                (other.parent, other.stamp, other.depth) = (direction as u8 ^ 4, stamp, depth + 1);
            }
        }
        None
    }

    /// Sends all that fits from the source, over the arc from `from`, to the sink.
    fn augment(&mut self, from: usize, direction: usize) {
        let ends = [(SOURCE, from), (SINK, self.next(from, direction))];
        let mut amount = i32::from(self.nodes[from].residual[direction]);
        for (tree, mut node) in ends {
            while let up @ 0..8 = usize::from(self.nodes[node].parent) {
                node = self.next(node, up);
                amount = amount.min(self.residual_outwards(tree, node, up ^ 4).into());
            }
            amount = amount.min(self.nodes[node].unary.abs());
        }
        self.send(from, direction, amount as i16);
        for (tree, mut node) in ends {
            while let up @ 0..8 = usize::from(self.nodes[node].parent) {
                let parent = self.next(node, up);
                let (tail, direction) = if tree == SOURCE { (parent, up ^ 4) } else { (node, up) };
                if self.send(tail, direction, amount as i16) == 0 {
                    self.orphan_first(node);
                }
                node = parent;
            }
            self.nodes[node].unary -= if tree == SOURCE { amount } else { -amount };
            if self.nodes[node].unary == 0 {
                self.orphan_first(node);
            }
        }
    }

    /// Gives the residual capacity that is left.
    #[inline(always)]
    fn send(&mut self, node: usize, direction: usize, amount: i16) -> i16 {
        let other = self.next(node, direction);
        self.nodes[other].residual[(direction ^ 4) & 7] += amount;
        self.nodes[node].residual[direction & 7] -= amount;
        self.nodes[node].residual[direction & 7]
    }

    fn orphan_first(&mut self, node: usize) {
        self.nodes[node].parent = ORPHAN;
        self.orphans.push_front(node as u32);
    }

    /// Finds an orphan the parent nearest to a terminal, or frees it and orphans its children.
    fn adopt(&mut self, node: usize) {
        let tree = self.nodes[node].tree;
        let (mut parent, mut least) = (ORPHAN, u32::MAX);
        for direction in 0..8 {
            let other = self.next(node, direction);
            if self.nodes[other].tree == tree
                && self.residual_outwards(tree, other, direction ^ 4) > 0
                && let Some(depth) = self.rooted_depth(other).filter(|&depth| depth < least)
            {
                (parent, least) = (direction as u8, depth);
            }
        }
        if parent != ORPHAN {
            let adopted = &mut self.nodes[node];
            (adopted.parent, adopted.stamp, adopted.depth) = (parent, self.time, least + 1);
            return;
        }
        self.nodes[node].tree = FREE;
        for direction in 0..8 {
            let other = self.next(node, direction);
            if self.nodes[other].tree != tree {
                continue;
            }
            if self.residual_outwards(tree, other, direction ^ 4) > 0 {
                self.activate(other);
            }
            if usize::from(self.nodes[other].parent) == direction ^ 4 {
                self.nodes[other].parent = ORPHAN;
                self.orphans.push_back(other as u32);
            }
        }
    }

    /// How far a node is from its terminal, if it still hangs from one. Stamps the way there.
    #[inline(always)]
    fn rooted_depth(&mut self, start: usize) -> Option<u32> {
        let (mut node, mut steps) = (start, 0);
        let depth = loop {
            match self.nodes[node] {
                Node { parent: ORPHAN, .. } => return None,
                Node { parent: TERMINAL, .. } => break steps + 1,
                Node { stamp, depth, .. } if stamp == self.time => break steps + depth,
                Node { parent, .. } => (node, steps) = (self.next(node, parent.into()), steps + 1),
            }
        };
        self.nodes[node].stamp = self.time;
        node = start;
        for step in 0..steps {
            (self.nodes[node].stamp, self.nodes[node].depth) = (self.time, depth - step);
            node = self.next(node, self.nodes[node].parent.into());
        }
        Some(depth)
    }
}
