//! Counterexamples: a short accepting lasso of the product, replayed as a run of the model.

mod ball;
mod replay;

use std::time::Instant;

use statebench_explore::search::{Path, PathStep};

use crate::product::{Node, Product, Result};

/// An infinite run of the model.
#[derive(Debug, Clone)]
pub struct Lasso {
    pub prefix: Path,
    /// Leads from the last state of the prefix back to it. Empty if that state is a deadlock, which repeats for ever.
    pub cycle: Vec<PathStep>,
}

/// A lasso among the nodes nearest to the start.
pub(crate) fn near(product: &Product, nodes: usize) -> Result<Option<Lasso>> {
    let found = ball::lasso(product, nodes, &|_| false)?;
    Ok(found.map(|(nodes, start)| replay::replay(product, &nodes, start)).transpose()?)
}

/// `suspects` are those of a check that has found a cycle.
pub(crate) fn find(product: &Product, suspects: &dyn Fn(Node) -> bool) -> Result<Lasso> {
    let began = Instant::now();
    let absent = || replay::broken("the product has no accepting cycle where the check found one");
    let (nodes, start) = ball::lasso(product, ball::allowance(product), suspects)?.ok_or_else(absent)?;
    let lasso = replay::replay(product, &nodes, start)?;
    product.figures().lasso_time = began.elapsed();
    Ok(lasso)
}
