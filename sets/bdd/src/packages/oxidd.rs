//! OxiDD, as plain BDDs and with complement edges.
//!
//! Its node table cannot grow. So the table gets all the address space that the memory limit allows, and the adapter
//! collects garbage whenever the part in use reaches a size that doubles as needed. The session holds the manager's
//! exclusive lock throughout, and so calls only operations on edges, which take no lock.

use std::cell::{Cell, RefCell};
use std::mem::transmute_copy;
use std::ops::Range;

use oxidd::bcdd::{self, BCDDFunction};
use oxidd::bdd::{self, BDDFunction};
use oxidd::{
    BooleanFunctionQuant, BooleanOperator, FunctionSubst, HasLevel, HasWorkers, Manager, ManagerRef, Subst,
    Substitution, WorkerPool,
};
use oxidd_cache::direct::DMApplyCache;
use oxidd_core::function::{EdgeOfFunc, INodeOfFunc, OwnEdgeOfFunc};
use oxidd_core::util::{AllocResult, Own, Ref};
use oxidd_core::{DiagramRules, HasApplyCache};

use crate::engine::{Engine, Full, Made, Node, Op};
use crate::package::{Body, addressable};
use crate::{Error, Features, Package, Settings, Usage, Var};

const FEATURES: Features = Features { and_exists: true, shared_tables: true, workers: true };

pub(super) static PLAIN: Package = Package {
    name: "oxidd-bdd",
    summary: "OxiDD, without complement edges",
    features: FEATURES,
    load: || Ok(None),
    run: |settings, body| {
        // SAFETY: the manager tells its cache of every collection, as `with_capacity` demands.
        run::<BDDFunction>(settings, body, bdd::new_manager, |manager, entries| unsafe {
            *manager.apply_cache_mut() = DMApplyCache::with_capacity(entries)
        })
    },
};

pub(super) static COMPLEMENTED: Package = Package {
    name: "oxidd-bcdd",
    summary: "OxiDD, with complement edges",
    features: FEATURES,
    load: || Ok(None),
    run: |settings, body| {
        // SAFETY: as above.
        run::<BCDDFunction>(settings, body, bcdd::new_manager, |manager, entries| unsafe {
            *manager.apply_cache_mut() = DMApplyCache::with_capacity(entries)
        })
    },
};

/// A node and its share of a unique table.
const NODE_BYTES: u64 = 32;
const CACHE_ENTRY_BYTES: u64 = 20;
/// A collection also empties every cache. So unless a size was asked for, the table doubles each time in this range.
const EAGER_NODES: Range<usize> = 1 << 24..1 << 26;
const FIRST_CACHE: usize = 1 << 16;

type ReplaceCache<F> = for<'id> fn(&mut <F as oxidd::Function>::Manager<'id>, usize);

fn run<F>(
    settings: &Settings,
    body: &mut Body,
    start: fn(usize, usize, u32) -> F::ManagerRef,
    replace_cache: ReplaceCache<F>,
) -> Result<(), Error>
where
    F: BooleanFunctionQuant + FunctionSubst,
    F::ManagerRef: HasWorkers,
    for<'id> INodeOfFunc<'id, F>: HasLevel,
{
    // A cache that grows by itself has up to one entry for each node.
    let (fixed, each) = match settings.cache {
        Some(entries) => (entries.next_power_of_two() as u64 * CACHE_ENTRY_BYTES, NODE_BYTES),
        None => (0, NODE_BYTES + CACHE_ENTRY_BYTES),
    };
    let capacity = (addressable(settings.memory).checked_sub(fixed).ok_or(Full)? / each).min(1 << 30) as usize;
    let cache = settings.cache.unwrap_or(FIRST_CACHE.min(capacity / 4)).next_power_of_two();
    let handle = start(capacity, cache, settings.workers as u32);
    let mut work = || {
        handle.with_manager_exclusive(|manager| {
            manager.add_vars(settings.variables);
            body(&Oxidd::<F> {
                manager,
                capacity,
                collect_at: Cell::new(settings.nodes.unwrap_or(EAGER_NODES.start).min(capacity)),
                is_eager: settings.nodes.is_none(),
                cache: Cell::new(cache),
                replace_cache: settings.cache.is_none().then_some(replace_cache),
                unchecked: Cell::new(0),
                most_nodes: Cell::new(0),
                collections: Cell::new(0),
                renamings: RefCell::default(),
            });
        })
    };
    if settings.workers > 1 {
        handle.workers().install(work)
    } else {
        work()
    }
    Ok(())
}

struct Oxidd<'id, F: oxidd::Function> {
    manager: *mut F::Manager<'id>,
    capacity: usize,
    collect_at: Cell<usize>,
    is_eager: bool,
    cache: Cell<usize>,
    /// Absent if the cache has a size that was asked for.
    replace_cache: Option<ReplaceCache<F>>,
    /// Operations since the table was last looked at.
    unchecked: Cell<u32>,
    most_nodes: Cell<usize>,
    collections: Cell<u64>,
    renamings: RefCell<Vec<Subst<Node>>>,
}

impl<'id, F: oxidd::Function> Oxidd<'id, F> {
    #[inline]
    fn manager(&self) -> &F::Manager<'id> {
        // SAFETY: the session has the only reference, and `tidy` changes the manager only between operations.
        unsafe { &*self.manager }
    }

    #[inline]
    fn edge(&self, f: Node) -> Ref<'_, EdgeOfFunc<'id, F>> {
        const { assert!(size_of::<EdgeOfFunc<'id, F>>() == size_of::<u32>()) };
        // SAFETY: an edge of the index-based manager is a transparent `u32`, and callers pass only live ones.
        unsafe { Ref::from_raw(transmute_copy(&(f.0 as u32))) }
    }

    #[inline]
    fn name(edge: EdgeOfFunc<'id, F>) -> Node {
        // SAFETY: as in `edge`.
        Node(unsafe { transmute_copy::<_, u32>(&edge) }.into())
    }

    /// Runs an operation, and once more after a collection if the table was full.
    #[inline]
    fn make(&self, operation: impl Fn(&F::Manager<'id>) -> AllocResult<OwnEdgeOfFunc<'id, F>>) -> Made {
        self.unchecked.set(self.unchecked.get() + 1);
        if self.unchecked.get() >= 32 {
            self.tidy()?;
        }
        let retry = |_| self.collect().and_then(|()| operation(self.manager()).map_err(|_| Full));
        operation(self.manager()).or_else(retry).map(|edge| Self::name(edge.into_raw()))
    }

    fn tidy(&self) -> Result<(), Full> {
        self.unchecked.set(0);
        let nodes = self.manager().approx_num_inner_nodes();
        if let Some(replace) = self.replace_cache.filter(|_| nodes >= 2 * self.cache.get()) {
            self.cache.set(1 << nodes.ilog2());
            // SAFETY: no operation is under way, so nothing else refers to the manager.
            replace(unsafe { &mut *self.manager }, self.cache.get());
        }
        if nodes > self.collect_at.get() { self.collect() } else { Ok(()) }
    }

    #[cold]
    fn collect(&self) -> Result<(), Full> {
        let manager = self.manager();
        self.most_nodes.set(self.most_nodes.get().max(manager.num_inner_nodes()));
        manager.gc();
        self.collections.set(self.collections.get() + 1);
        let live = manager.num_inner_nodes();
        // The manager's own count of nodes can lag behind a collection.
        let counted = live.max(manager.approx_num_inner_nodes());
        let size = self.collect_at.get();
        let least = if self.is_eager && EAGER_NODES.contains(&size) { 2 * size } else { size };
        self.collect_at.set(least.max(2 * counted).min(self.capacity));
        // With a table that is nearly full, all time would go into collections.
        if live > self.capacity / 10 * 9 { Err(Full) } else { Ok(()) }
    }
}

impl<'id, F> Engine for Oxidd<'id, F>
where
    F: BooleanFunctionQuant + FunctionSubst,
    INodeOfFunc<'id, F>: HasLevel,
{
    fn constant(&self, value: bool) -> Node {
        Self::name(if value { F::t_edge(self.manager()) } else { F::f_edge(self.manager()) }.into_raw())
    }

    fn keep(&self, f: Node) {
        std::mem::forget(self.manager().clone_edge(self.edge(f)));
    }

    fn release(&self, f: Node) {
        // SAFETY: the caller gives up a reference.
        self.manager().drop_edge(unsafe { Own::from_raw(self.edge(f).raw()) });
    }

    fn split(&self, f: Node) -> (Var, [Node; 2]) {
        let edge = self.edge(f);
        let node = self.manager().get_node(edge).unwrap_inner();
        let cofactor = |child| Self::name(<F::Manager<'id> as Manager>::Rules::cofactor(edge.tag(), node, child).raw());
        (node.level(), [cofactor(1), cofactor(0)])
    }

    fn join(&self, var: Var, [low, high]: [Node; 2]) -> Made {
        self.make(|manager| {
            let children = [manager.clone_edge(self.edge(high)), manager.clone_edge(self.edge(low))];
            <F::Manager<'id> as Manager>::Rules::reduce(manager, var, children).then_insert(manager, var)
        })
    }

    fn not(&self, f: Node) -> Made {
        self.make(|manager| F::not_edge(manager, self.edge(f)))
    }

    fn apply(&self, op: Op, f: Node, g: Node) -> Made {
        let (f, g) = (self.edge(f), self.edge(g));
        self.make(|manager| match op {
            Op::And => F::and_edge(manager, f, g),
            Op::Or => F::or_edge(manager, f, g),
            Op::Xor => F::xor_edge(manager, f, g),
            Op::Without => F::imp_strict_edge(manager, g, f),
        })
    }

    fn ite(&self, condition: Node, then: Node, otherwise: Node) -> Made {
        self.make(|manager| F::ite_edge(manager, self.edge(condition), self.edge(then), self.edge(otherwise)))
    }

    fn exists(&self, f: Node, cube: Node) -> Made {
        self.make(|manager| F::exists_edge(manager, self.edge(f), self.edge(cube)))
    }

    fn and_exists(&self, f: Node, g: Node, cube: Node) -> Option<Made> {
        let [f, g, cube] = [f, g, cube].map(|node| self.edge(node));
        Some(self.make(|manager| F::apply_exists_edge(manager, BooleanOperator::And, f, g, cube)))
    }

    fn renaming(&self, pairs: &[(Var, Var)]) -> Result<usize, Full> {
        let targets = pairs.iter().map(|pair| self.make(|manager| F::var_edge(manager, pair.1)));
        let renaming = Subst::new(pairs.iter().map(|pair| pair.0).collect(), targets.collect::<Result<_, _>>()?);
        let mut renamings = self.renamings.borrow_mut();
        renamings.push(renaming);
        Ok(renamings.len() - 1)
    }

    fn rename(&self, f: Node, renaming: usize) -> Made {
        let renaming = &self.renamings.borrow()[renaming];
        self.make(|manager| {
            let edges = Substitution::map(&renaming, |(var, &target): (Var, &Node)| (var, self.edge(target)));
            F::substitute_edge(manager, self.edge(f), edges)
        })
    }

    fn collections(&self) -> Option<&Cell<u64>> {
        Some(&self.collections)
    }

    fn usage(&self) -> Usage {
        let nodes = self.manager().num_inner_nodes();
        let most = nodes.max(self.most_nodes.get()) as u64;
        Usage { nodes: nodes as u64, bytes: most * NODE_BYTES + self.cache.get() as u64 * CACHE_ENTRY_BYTES }
    }
}
