//! Looks for an easy lasso before a check runs, since one depth-first search can stay for ever in the wrong corner.

use statebench_explore::ExploreError;

use crate::checks::dijkstra::Dijkstra;
use crate::checks::parts::walk::{Components, Stacked, is_live};
use crate::product::{Dfs, Halt, Order, Product, Result, Table};
use crate::{Figures, Lasso, lasso};

/// What each attempt may visit.
const NODES: usize = 1 << 14;
const DIVES: [Order; 4] = [Order::Shuffled(1), Order::Reversed, Order::Shuffled(2), Order::Shuffled(3)];

/// Searches the nodes nearest to the start, and then dives in a few orders other than the check's.
pub(crate) fn probe(product: &Product) -> Result<Option<Lasso>> {
    if let Some(lasso) = lasso::near(product, NODES)? {
        return Ok(Some(lasso));
    }
    for order in DIVES {
        let (numbers, dfs) = (Table::new(product.budget()), Dfs::diving(product, order, NODES as u64));
        let end = Dijkstra::search(product, &mut Stacked::new(dfs, &numbers), true);
        if matches!(end, Ok(true)) {
            return lasso::find(product, &|node| is_live(&numbers, node)).map(Some);
        }
        *product.figures() = Figures::default();
        match end {
            Ok(_) => break,
            // A fault counts only if the check gets there.
            Err(Halt::Failed(error)) if !matches!(*error, ExploreError::Fault(_)) => return Err(Halt::Failed(error)),
            Err(_) => {}
        }
    }
    Ok(None)
}
