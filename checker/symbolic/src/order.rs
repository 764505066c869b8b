//! Chooses a static order of the variables.
//!
//! Each transition group is a set of variables, and its span is the distance between its first and its last. FORCE
//! (Aloul, Markov and Sakallah, 2003) and then sifting make the sum of the spans small.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use statebench_explore::layout::{Encoding, owners};
use statebench_model::{BinaryOp, Expr, Format, Model, Node, Type, VarId};

/// How the variables are ordered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Force,
    Declared,
}

/// Variables with more bits are interleaved with the others of their kind that they are computed with.
const WIDE: u32 = 9;

/// About how often one run of sifting may look at a group.
const SIFTING_EFFORT: usize = 5_000_000;

/// The blocks of variables, from the root down.
pub(crate) fn blocks(model: &Model, encodings: &[Encoding], order: Order) -> Vec<Vec<VarId>> {
    let leaders = leaders(model, encodings);
    let (mut blocks, mut block_of): (Vec<Vec<VarId>>, _) = (Vec::new(), vec![None; leaders.len()]);
    for (id, &leader) in (0..).map(VarId).zip(&leaders).filter(|(id, _)| encodings[id.index()].bits > 0) {
        let block = *block_of[leader].get_or_insert(blocks.len());
        blocks.resize(blocks.len().max(block + 1), Vec::new());
        blocks[block].push(id);
        block_of[id.index()] = Some(block);
    }
    if order == Order::Declared {
        return blocks;
    }
    // In these languages, authors keep together what belongs together.
    let is_modular = matches!(model.format, Format::Prism | Format::Jani) && model.automata.len() > 2;
    let owners = if is_modular { owners(model) } else { vec![None; encodings.len()] };
    let mut numbers = HashMap::new();
    // A unit is what moves as one: the variables of a module, or else a block.
    let unit = |(at, block): (usize, &Vec<VarId>)| {
        let next = numbers.len();
        *numbers.entry(owners[block[0].index()].filter(|_| block.len() == 1).ok_or(at)).or_insert(next)
    };
    let units: Vec<usize> = blocks.iter().enumerate().map(unit).collect();

    let (mut supports, mut users) = (Vec::new(), vec![BTreeSet::new(); numbers.len()]);
    for group in &model.groups {
        let variables = model.read_set(group).into_iter().chain(model.write_set(group));
        let support: BTreeSet<usize> = variables.filter_map(|id| Some(units[block_of[id.index()]?])).collect();
        support.iter().for_each(|&unit| users[unit].extend(model.edges_of(group).map(|edge| edge.automaton)));
        supports.push(support);
    }
    // A global variable that most modules use would only bend their order. It goes above them.
    let (modules, mut is_hub) = (numbers.keys().filter(|key| key.is_ok()).count(), vec![false; users.len()]);
    for (key, &unit) in &numbers {
        is_hub[unit] = is_modular && key.is_err() && users[unit].len() > (modules / 2).max(2);
    }
    let without_hubs = |support: BTreeSet<usize>| support.into_iter().filter(|&unit| !is_hub[unit]).collect();
    let supports: Vec<Vec<usize>> = supports.into_iter().map(without_hubs).collect();
    let distinct: BTreeSet<Vec<usize>> = supports.iter().filter(|support| support.len() > 1).cloned().collect();
    let order = Supports::new(users.len(), distinct.iter().cloned().collect()).arrange();
    // A synchronisation does the work of all its edges.
    let synchronised = model.groups.iter().zip(&supports).filter(|(group, it)| group.ports.len() > 1 && it.len() > 1);
    let edges = synchronised.flat_map(|(group, support)| model.edges_of(group).map(move |_| support.clone()));
    let positions = positions(&Supports::new(users.len(), edges.chain(distinct).collect()).orient(order));
    let mut blocks: Vec<_> = blocks.into_iter().zip(units).collect();
    blocks.sort_by_key(|&(_, unit)| (!is_hub[unit]).then_some(positions[unit]));
    blocks.into_iter().map(|(block, _)| block).collect()
}

/// For each variable, the first of those that it is interleaved with.
fn leaders(model: &Model, encodings: &[Encoding]) -> Vec<usize> {
    let exprs = &model.exprs;
    let mut leaders: Vec<usize> = (0..encodings.len()).collect();
    if encodings.iter().filter(|encoding| encoding.bits > WIDE).count() < 2 {
        return leaders;
    }
    let is_comparison = |&expr: &Expr| match exprs.node(expr) {
        Node::Binary(op, x, _) => BinaryOp::is_comparison(op) && exprs.ty(x) != Type::Bool,
        _ => false,
    };
    let compared = exprs.all().filter(is_comparison).map(|expr| exprs.variables([expr]));
    let assignments = model.edges.iter().flat_map(|edge| edge.assignments());
    let copied = assignments.map(|it| it.place.variables().chain(exprs.variables([it.value])).collect());
    for related in compared.chain(copied) {
        let wide = related.iter().filter(|variable| encodings[variable.index()].bits > WIDE);
        let joined: Vec<usize> = wide.map(|variable| leaders[variable.index()]).collect();
        if let Some(&first) = joined.iter().min().filter(|&first| joined.iter().any(|other| other != first)) {
            leaders.iter_mut().filter(|leader| joined.contains(leader)).for_each(|leader| *leader = first);
        }
    }
    leaders
}

/// A hypergraph: the blocks of each group, and the groups of each block. A module counts as one block here.
struct Supports {
    groups: Vec<Vec<usize>>,
    users: Vec<Vec<usize>>,
}

/// The position of each item of an order.
fn positions(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, &item)| positions[item] = position);
    positions
}

impl Supports {
    fn new(blocks: usize, groups: Vec<Vec<usize>>) -> Self {
        let mut users = vec![Vec::new(); blocks];
        for (group, blocks) in groups.iter().enumerate() {
            blocks.iter().for_each(|&block| users[block].push(group));
        }
        Self { groups, users }
    }

    /// The first and the last position of each group.
    fn extents(&self, order: &[usize]) -> Vec<[usize; 2]> {
        let positions = positions(order);
        let widen =
            |[first, last]: [usize; 2], &block: &usize| [first.min(positions[block]), last.max(positions[block])];
        self.groups.iter().map(|blocks| blocks.iter().fold([usize::MAX, 0], widen)).collect()
    }

    fn span(&self, order: &[usize]) -> usize {
        self.extents(order).iter().map(|[first, last]| last - first).sum()
    }

    fn arrange(&self) -> Vec<usize> {
        let declared: Vec<usize> = (0..self.users.len()).collect();
        let starts = [self.force(declared.clone()), self.force(self.by_distance()), declared.clone()];
        let best = starts.into_iter().map(|start| self.sift(start)).min_by_key(|order| self.span(order));
        // The author's order knows more than the spans do, so only a clear gain replaces it.
        best.filter(|best| 20 * self.span(best) < 19 * self.span(&declared)).unwrap_or(declared)
    }

    /// An order or its reverse. Saturation gains from groups that start far from the root.
    fn orient(&self, mut order: Vec<usize>) -> Vec<usize> {
        let room =
            |[above, below]: [usize; 2], [first, last]: [usize; 2]| [above + first, below + order.len() - 1 - last];
        let [above, below] = self.extents(&order).into_iter().fold([0; 2], room);
        if above < below {
            order.reverse();
        }
        order
    }

    /// Breadth first from an outlying block, as Cuthill and McKee order a matrix.
    fn by_distance(&self) -> Vec<usize> {
        let search = |start: Option<usize>| {
            let (mut seen, mut used) = (vec![false; self.users.len()], vec![false; self.groups.len()]);
            let (mut order, mut next) = (Vec::new(), 0);
            for root in start.into_iter().chain(0..self.users.len()) {
                order.extend((!std::mem::replace(&mut seen[root], true)).then_some(root));
                while let Some(&block) = order.get(next) {
                    let groups = self.users[block].iter().filter(|&&group| !std::mem::replace(&mut used[group], true));
                    let near = groups.flat_map(|&group| &self.groups[group]);
                    order.extend(near.filter(|&&block| !std::mem::replace(&mut seen[block], true)));
                    next += 1;
                }
            }
            order
        };
        search(search(None).last().copied())
    }

    /// Moves each block to the mean of its groups' centres, again and again.
    fn force(&self, mut order: Vec<usize>) -> Vec<usize> {
        let mean = |items: &[usize], value: &dyn Fn(usize) -> f64| {
            items.iter().map(|&item| value(item)).sum::<f64>() / items.len().max(1) as f64
        };
        let mut best = (self.span(&order), order.clone());
        for _ in 0..10 * order.len().max(1).ilog2() {
            let positions = positions(&order);
            let centres: Vec<f64> = self.groups.iter().map(|it| mean(it, &|block| positions[block] as f64)).collect();
            let targets: Vec<f64> = self.users.iter().map(|groups| mean(groups, &|group| centres[group])).collect();
            order.sort_by(|&x, &y| targets[x].total_cmp(&targets[y]));
            let span = self.span(&order);
            if span < best.0 {
                best = (span, order.clone());
            }
        }
        best.1
    }

    /// Tries each block in every position, until none gains or the effort is spent.
    fn sift(&self, order: Vec<usize>) -> Vec<usize> {
        let mut sifting = Sifting { supports: self, extents: self.extents(&order), order, span: 0, effort: 0 };
        let (blocks, mut before) = (self.users.len(), 1);
        while sifting.span < std::mem::replace(&mut before, sifting.span) {
            for block in (0..blocks).rev() {
                if sifting.effort > SIFTING_EFFORT {
                    break;
                }
                let start = positions(&sifting.order)[block];
                let mut best = (sifting.span, start);
                let down = (start + 1..blocks).map(|to| (to - 1, to));
                for (swapped, to) in down.chain((0..blocks - 1).rev().map(|to| (to, to))) {
                    sifting.swap(swapped);
                    best = if sifting.span < best.0 { (sifting.span, to) } else { best };
                }
                (0..best.1).for_each(|at| sifting.swap(at));
            }
        }
        sifting.order
    }
}

struct Sifting<'a> {
    supports: &'a Supports,
    order: Vec<usize>,
    extents: Vec<[usize; 2]>,
    /// Counted from that at the start.
    span: isize,
    effort: usize,
}

impl Sifting<'_> {
    /// Exchanges a block and the next one.
    fn swap(&mut self, at: usize) {
        for (from, to) in [(at, at + 1), (at + 1, at)] {
            let [own, others] = [from, to].map(|position| &self.supports.users[self.order[position]]);
            self.effort += own.len() + 1;
            for &group in own {
                let ends = &mut self.extents[group];
                if let Some(end) =
                    ends.iter().position(|&end| end == from).filter(|_| others.binary_search(&group).is_err())
                {
                    ends[end] = to;

                    self.span += if (end == 1) == (to > from) { 1 } else { -1 };
                }
            }
        }
        self.order.swap(at, at + 1);
    }
}
