//! `dijkstra`: the path-based search for components of Dijkstra (1973), as the emptiness check of Couvreur, "On-the-fly
//! Verification of Linear Temporal Logic" (1999).
//!
//! Invariant: the roots cut the live states into the components of the edges that have been taken, each with its marks.
//! So an accepting cycle is found as soon as its last edge is.

use statebench_sets::registry::Variant;

use super::Check;
use super::parts::roots::{Root, Roots, TRANSIENT};
use super::parts::sequential;
use super::parts::walk::{Components, Event, Walk};
use crate::product::{Product, Result};

pub(super) const DIJKSTRA: Variant<Check> = Variant {
    name: "dijkstra",
    summary: "components from a stack of roots",
    parameters: sequential::PARAMETERS,
    build: Check { parallel: false, generalised: true, run: sequential::run::<Dijkstra> },
};

pub(crate) struct Dijkstra;

impl Components for Dijkstra {
    fn search(product: &Product, walk: &mut impl Walk, compressed: bool) -> Result<bool> {
        let (mut roots, all) = (Roots::new(product, compressed), product.acceptor.all_marks());
        loop {
            match walk.advance()? {
                Event::Entered => roots.push_transient(walk.depth() - 1)?,
                Event::Closed { number, mut marks } => {
                    let top = roots.top();
                    if top.low <= number && marks & !top.marks == 0 {
                        continue;
                    }
                    let (depth, low) = loop {
                        let root = roots.pop();
                        let low = if root.low == TRANSIENT { walk.number(root.depth) } else { root.low };
                        marks |= root.marks;
                        if low <= number {
                            break (root.depth, low);
                        }
                        marks = walk.unite(root.depth, number, marks | walk.entry_marks(root.depth))?;
                    };
                    marks = walk.unite(depth, number, marks)?;
                    roots.push(Root { depth, low, marks })?;
                    if marks == all {
                        return Ok(true);
                    }
                }
                Event::Exhausted if walk.depth() == 0 => return Ok(false),
                Event::Exhausted => {
                    let is_root = roots.top().depth + 1 == walk.depth();
                    if is_root {
                        roots.pop();
                    }
                    walk.leave(is_root)?;
                }
            }
        }
    }
}
