//! The stack of a depth-first search of the product.
//!
//! Invariant: `window` is the top end of the edges that all frames have left. The rest is dropped, and made again when
//! the search comes back, so that a deep stack takes no memory for its edges.

use super::{EDGES_PER_NODE, Edge, Halt, Node, Product, Result, Stack, Walker};
use crate::automaton::Marks;

/// How many edges the window holds before it is halved, unless a node has nearly as many.
const WINDOW: usize = 1 << 13;

#[derive(Clone, Copy)]
struct Frame {
    node: Node,
    /// How many of its edges are yet to be taken.
    left: u32,
    /// Those of the edge into it.
    marks: Marks,
}

/// In which order the edges out of a node are taken.
#[derive(Clone, Copy)]
pub enum Order {
    /// That of the automaton and the model.
    Given,
    Reversed,
    /// By this seed and the node.
    Shuffled(u32),
}

pub struct Dfs<'a> {
    walker: Walker<'a>,
    frames: Stack<Frame>,
    window: Stack<Edge>,
    room: usize,
    order: Order,
    /// How many states it may enter.
    allowance: Option<u64>,
    roots: usize,
    /// What to start from in place of the initial nodes.
    start: Option<Node>,
    states: u64,
    transitions: u64,
}

impl<'a> Dfs<'a> {
    /// Each thread has an order of its own.
    pub fn new(product: &'a Product<'a>, thread: usize) -> Self {
        Self::with(product, if thread == 0 { Order::Given } else { Order::Shuffled(thread as u32) }, None)
    }

    /// A search that is stopped after so many states, and expands none ahead of need.
    pub fn diving(product: &'a Product<'a>, order: Order, states: u64) -> Self {
        Self::with(product, order, Some(states))
    }

    fn with(product: &'a Product<'a>, order: Order, allowance: Option<u64>) -> Self {
        let (walker, frames, window) = (product.walker(), Stack::new(product.budget()), Stack::new(product.budget()));
        let (roots, start, states, transitions) = Default::default();
        Self { walker, frames, window, room: WINDOW, order, allowance, roots, start, states, transitions }
    }

    pub fn starting_at(mut self, node: Node) -> Self {
        self.start = Some(node);
        self
    }

    #[inline(always)]
    pub fn product(&self) -> &'a Product<'a> {
        self.walker.product
    }

    /// The edge into the top node.
    #[inline(always)]
    pub fn top(&self) -> Edge {
        self.frames.last().map_or_else(Edge::default, |top| Edge { target: top.node, marks: top.marks })
    }

    /// Leaves the node last entered out of the count of states, if it is one of an inner search.
    #[inline(always)]
    pub fn discount(&mut self, is_inner: bool) {
        self.states -= u64::from(is_inner);
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// The edge by which the search came to a depth.
    #[inline(always)]
    pub fn entry(&self, depth: usize) -> Edge {
        Edge { target: self.frames[depth].node, marks: self.frames[depth].marks }
    }

    /// Enters the target of an edge. `prefetch` gets all its successors, before the first is taken.
    #[inline(always)]
    pub fn push(&mut self, edge: Edge, prefetch: impl Fn(Node)) -> Result<()> {
        self.walker.product.go_on()?;
        match self.allowance {
            None => self.walker.scout.earn(),
            Some(allowance) if self.states.max(self.transitions / EDGES_PER_NODE as u64) >= allowance => {
                return Err(Halt::Stopped);
            }
            Some(_) => {}
        }
        if self.window.len() > self.room {
            self.halve();
        }
        let left = self.generate(edge.target, prefetch)?;
        self.room = self.room.max(4 * left);
        self.states += 1;
        self.transitions += left as u64;
        self.frames.push(Frame { node: edge.target, left: left as u32, marks: edge.marks })
    }

    /// The next edge of the top node or, if the stack is empty, an edge to the next initial node.
    #[inline(always)]
    pub fn next(&mut self, prefetch: impl Fn(Node)) -> Result<Option<Edge>> {
        match self.frames.last_mut() {
            None => self.next_root(),
            Some(Frame { left: 0, .. }) => Ok(None),
            Some(top) => {
                top.left -= 1;
                self.window.pop().map_or_else(|| self.resume(&prefetch), |edge| Ok(Some(edge)))
            }
        }
    }

    /// Leaves the top node, with any edges that it has left, and gives the edge into it.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Edge> {
        let top = self.frames.pop()?;
        self.window.truncate(self.window.len().saturating_sub(top.left as usize));
        Some(Edge { target: top.node, marks: top.marks })
    }

    #[inline(always)]
    fn generate(&mut self, node: Node, prefetch: impl Fn(Node)) -> Result<usize> {
        let (start, graph) = (self.window.len(), self.walker.product.graph);
        self.walker.edges(
            node,
            #[inline(always)]
            |edge, model| {
                prefetch(edge.target);
                graph.prefetch_header(model);
                self.window.push(edge)
            },
        )?;
        let edges = &mut self.window[start..];
        // The window is a stack.
        match self.order {
            Order::Given => edges.reverse(),
            Order::Reversed => {}
            Order::Shuffled(seed) => {
                let mut rng = fastrand::Rng::with_seed(u64::from(seed) << 32 | u64::from(node));
                for at in 1..edges.len() {
                    edges.swap(at, (((rng.u64(..) >> 32) * (at as u64 + 1)) >> 32) as usize);
                }
            }
        }
        Ok(edges.len())
    }

    #[cold]
    fn next_root(&mut self) -> Result<Option<Edge>> {
        self.roots += 1;
        let root = match self.start {
            Some(start) => (self.roots == 1).then_some(start),
            None => self.walker.product.initial(self.roots - 1)?,
        };
        Ok(root.map(|target| Edge { target, marks: 0 }))
    }

    #[inline(never)]
    fn resume(&mut self, prefetch: &impl Fn(Node)) -> Result<Option<Edge>> {
        const FAR: usize = 16;
        let (product, top) = (self.walker.product, self.frames.len() - 1);
        // The frames below are next, and their records have left the cache.
        let below = |by: usize| product.parts(self.frames[top.saturating_sub(by)].node).0;
        product.graph.prefetch_header(below(FAR));
        product.graph.prefetch_steps(below(FAR / 2));
        let Frame { node, left, .. } = self.frames[top];
        self.generate(node, prefetch)?;
        self.window.truncate(left as usize + 1);
        Ok(self.window.pop())
    }

    #[cold]
    fn halve(&mut self) {
        let (len, kept) = (self.window.len(), self.room / 2);
        self.window.copy_within(len - kept.., 0);
        self.window.truncate(kept);
    }
}

impl Drop for Dfs<'_> {
    fn drop(&mut self) {
        let mut figures = self.walker.product.figures();
        figures.states += self.states;
        figures.transitions += self.transitions;
        figures.stack_bytes += self.frames.peak_bytes() + self.window.peak_bytes();
    }
}
