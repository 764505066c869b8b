//! A breadth-first search of the product on all its threads.

use statebench_explore::ExploreError;
use statebench_explore::search::pool::{self, Taken, Worker};
use statebench_explore::search::queue::{Lane, Queue};

use super::{Edge, Halt, Node, Product, Result, Walker};

/// The edges whose targets are prefetched together.
const GATHERED: usize = 128;
/// How many nodes before its turn a node's steps are prefetched.
const LOOKAHEAD: usize = 8;

/// What becomes of the target of an edge.
pub enum Flow {
    Skip,
    Expand,
    /// The search ends.
    Goal,
}

/// What a search has done.
#[derive(Default)]
pub struct Flooded {
    pub nodes: u64,
    pub goal: Option<Node>,
}

struct Flooder<'a, P, V> {
    walker: Walker<'a>,
    prefetch: &'a P,
    visit: &'a V,
    lane: Lane,
    sources: Vec<Node>,
    edges: Vec<(Node, Edge)>,
    next: Vec<Node>,
    goal: Option<Node>,
    transitions: u64,
}

/// Expands the seeds, and then the targets that `visit` asks for. It gets each edge with its source.
pub fn flood<'a>(
    product: &'a Product<'a>,
    seeds: &[Node],
    prefetch: impl Fn(Node) + Sync,
    visit: impl Fn(Node, Edge) -> Result<Flow> + Sync,
) -> Result<Flooded> {
    let queue = Queue::new(1, seeds, product.budget())?;
    let (prefetch, visit) = (&prefetch, &visit);
    let (_, flooded) = pool::run(product.threads, (queue, Flooded::default()), &|| {
        let (lane, sources, edges, next, goal, transitions) = Default::default();
        Flooder { walker: product.walker(), prefetch, visit, lane, sources, edges, next, goal, transitions }
    })?;
    product.go_on().map(|()| flooded)
}

impl<P: Fn(Node), V: Fn(Node, Edge) -> Result<Flow>> Flooder<'_, P, V> {
    fn expand(&mut self) -> Result<()> {
        let product = self.walker.product;
        let model = |&node: &Node| product.parts(node).0;
        self.walker.scout.prepare(product, &mut self.walker.reader, &self.sources)?;
        for (at, &source) in self.sources.iter().enumerate() {
            if let Some(later) = self.sources.get(at + LOOKAHEAD) {
                product.graph.prefetch_steps(model(later));
            }
            self.walker.edges(source, |edge, _| {
                (self.prefetch)(edge.target);
                self.edges.push((source, edge));
                Ok(())
            })?;
            if self.edges.len() >= GATHERED || at + 1 == self.sources.len() {
                self.transitions += self.edges.len() as u64;
                for (source, edge) in self.edges.drain(..) {
                    match (self.visit)(source, edge)? {
                        Flow::Skip => {}
                        Flow::Expand => self.next.push(edge.target),
                        Flow::Goal => self.goal = self.goal.or(Some(edge.target)),
                    }
                }
            }
        }
        Ok(())
    }
}

impl<P: Fn(Node), V: Fn(Node, Edge) -> Result<Flow>> Worker for Flooder<'_, P, V> {
    type Shared = (Queue<Node>, Flooded);

    fn exchange(&mut self, (queue, flooded): &mut Self::Shared, hungry: bool) -> Result<Taken, ExploreError> {
        self.walker.product.figures().transitions += std::mem::take(&mut self.transitions);
        flooded.nodes += self.sources.drain(..).len() as u64;
        flooded.goal = flooded.goal.or(self.goal);
        if flooded.goal.is_some() || self.walker.product.go_on().is_err() {
            return Ok(Taken::Finished);
        }
        Ok(queue.exchange(&mut self.lane, &mut self.next, &mut self.sources, hungry)?)
    }

    fn work(&mut self) -> Result<(), ExploreError> {
        match self.expand() {
            Ok(()) | Err(Halt::Stopped) => Ok(()),
            Err(Halt::Failed(error)) => Err(*error),
        }
    }
}
