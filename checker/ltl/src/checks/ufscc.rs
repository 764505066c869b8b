//! `ufscc`: Bloemen, Laarman and van de Pol, "Multi-Core On-the-Fly SCC Decomposition" (2016), with the acceptance sets
//! of Bloemen, Duret-Lutz and van de Pol (2017).
//!
//! Threads share partial components, and so work on one large component together. Invariant: each class of the
//! union-find has a cyclic list of its nodes that are not done, and knows the threads that have it on their stack. A node
//! is done when each of its edges leads to a dead class, or to its own and is counted in its marks. So a class whose list
//! is empty is a whole component.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use statebench_sets::registry::{Arguments, Variant};

use super::parts::roots::Roots;
use super::parts::swarm::{Finished, swarm};
use super::parts::union_find::{UnionFind, bits};
use super::parts::walk::DEAD;
use super::{Check, Finding};
use crate::automaton::Marks;
use crate::product::{Dfs, Edge, Node, Product, Result, Stack, Table};

pub(super) const UFSCC: Variant<Check> = Variant {
    name: "ufscc",
    summary: "threads share partial components, and so the work on a large one",
    parameters: &[],
    build: Check { parallel: true, generalised: true, run },
};

// The low half of a node's cell is the next node of its list, xor the node itself. The top bits are these.
const DONE: u64 = 1 << 63;
/// The node's place in its list is being changed, so it must not become done.
const LOCKED: u64 = 1 << 62;
/// The bits in between are the threads of a root's class.
const MOST_THREADS: usize = 30;
const THREADS: u64 = ((1 << MOST_THREADS) - 1) << 32;

struct Classes {
    sets: UnionFind,
    cells: Table<AtomicU64>,
}

fn run(product: &Product, _: &Arguments) -> Result<Finding> {
    let classes = Classes { sets: UnionFind::new(product.budget()), cells: Table::new(product.budget()) };
    let threads = product.threads.min(MOST_THREADS);
    let found = swarm(product, threads, Finished::ByOne, |thread| search(product, &classes, thread))?;
    Ok(Finding::new(found, move |node| bits(&classes.cells, node) != 0 && classes.sets.find(node) != DEAD))
}

fn search(product: &Product, classes: &Classes, thread: usize) -> Result<bool> {
    let Classes { sets, cells } = classes;
    let (mut dfs, mut roots) = (Dfs::new(product, thread), Roots::new(product, true));
    let mut merged = Stack::new(product.budget());
    let (all, me) = (product.acceptor.all_marks(), 1 << (32 + thread));
    let prefetch = |node| {
        sets.prefetch(node);
        cells.prefetch(node);
    };
    loop {
        if let Some(edge) = dfs.next(prefetch)? {
            let class = sets.find(edge.target);
            if class == DEAD {
                continue;
            }
            if bits(cells, class) & me == 0 {
                sets.spread(cells, class, me)?;
                roots.push_transient(dfs.len() as u32)?;
                dfs.push(edge, prefetch)?;
                continue;
            }
            while sets.apart(dfs.entry(roots.top().depth as usize).target, class).is_some() {
                merged.push(roots.pop().depth as usize)?;
            }
            // Each joins the large class at once, which keeps the trees flat. Its nearest frame has the freest lock.
            for &depth in merged.iter() {
                let Edge { target, marks } = dfs.entry(depth);
                if classes.unite(target, dfs.entry(merged[merged.len() - 1] - 1).target, marks)? == all {
                    return Ok(true);
                }
            }
            merged.truncate(0);
            if edge.marks != 0 && sets.mark(class, edge.marks)? == all {
                return Ok(true);
            }
            continue;
        }
        let Some(left) = dfs.pop() else { return Ok(false) };
        classes.finish(left.target)?;
        // The first frame of a class stays until the class is dead, and takes on the nodes that other threads have open.
        if roots.top().depth as usize == dfs.len() {
            match classes.pick(left.target) {
                Some(target) => dfs.push(Edge { target, ..left }, prefetch)?,
                None => {
                    sets.kill(left.target)?;
                    roots.pop();
                }
            }
        }
    }
}

impl Classes {
    /// A node of this one's class that is not done. It unlinks every other done node on its way.
    #[inline(always)]
    fn pick(&self, mut node: Node) -> Option<Node> {
        loop {
            let cell = bits(&self.cells, node);
            let next = node ^ cell as Node;
            if cell & DONE == 0 || next == node {
                return (cell & DONE == 0).then_some(node);
            }
            let next_cell = bits(&self.cells, next);
            if next_cell & DONE == 0 {
                return Some(next);
            }
            // If another thread has changed the cell, this shortcut is not needed.
            let _ = self.cells.get(node)?.compare_exchange(cell, cell ^ u64::from(next_cell as Node), SeqCst, SeqCst);
            node = next ^ next_cell as Node;
        }
    }

    /// Makes a node done, and unlinks the done nodes after it while they are still in the cache.
    #[inline(always)]
    fn finish(&self, node: Node) -> Result<()> {
        let entry = self.cells.entry(node)?;
        loop {
            let cell = entry.load(SeqCst);
            if cell & DONE != 0 {
                return Ok(());
            }
            let next = node ^ cell as Node;
            let done = cell ^ u64::from(next ^ self.pick(next).unwrap_or(next)) ^ DONE;
            if cell & LOCKED == 0 && entry.compare_exchange(cell, done, SeqCst, SeqCst).is_ok() {
                return Ok(());
            }
            std::thread::yield_now();
        }
    }

    /// Locks a node of this one's list, if that can be done at once.
    #[inline(always)]
    fn lock(&self, node: Node) -> Option<Lock<'_>> {
        let node = self.pick(node)?;
        let (cell, locked) = (self.cells.get(node)?, |cell| (cell & (DONE | LOCKED) == 0).then_some(cell | LOCKED));
        let before = cell.try_update(SeqCst, SeqCst, locked).ok()?;
        Some(Lock { cell, next: node ^ before as Node, change: 0 })
    }

    /// Makes two classes one, and gives its marks with these. The locks keep both alive until all is carried over.
    #[inline]
    fn unite(&self, x: Node, y: Node, marks: Marks) -> Result<Marks> {
        while let Some((child, root)) = self.sets.apart(x, y) {
            if let (Some(mut first), Some(mut second)) = (self.lock(x), self.lock(y))
                && let Some(carried) = self.sets.link(child, root)?
            {
                (first.change, second.change) = (first.next ^ second.next, first.next ^ second.next);
                self.sets.spread(&self.cells, root, bits(&self.cells, child) & THREADS)?;
                return self.sets.mark(root, marks | carried);
            }
            std::thread::yield_now();
        }
        self.sets.mark(y, marks)
    }
}

/// Exchanging the successors of two locked nodes splices their lists.
struct Lock<'a> {
    cell: &'a AtomicU64,
    next: Node,
    /// What `next` is xored with as the lock is released.
    change: Node,
}

impl Drop for Lock<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.cell.fetch_xor(LOCKED | u64::from(self.change), SeqCst);
    }
}
