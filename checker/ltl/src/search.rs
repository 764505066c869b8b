//! The search for a run of a model that an automaton accepts.

use std::time::Duration;

use statebench_explore::{ExploreError, Request, Space};
use statebench_model::property::Located;
use statebench_model::{Model, ModelKind};
use statebench_sets::registry::Arguments;
use statebench_sets::store::Footprint;

use crate::automaton::{Automaton, Strength};
use crate::checks::parts::swarm::race;
use crate::checks::terminal::TERMINAL;
use crate::checks::weak::WEAK;
use crate::probe::probe;
use crate::product::{Acceptor, Graph, Halt, Product};
use crate::{Check, Finding, Lasso, lasso};

/// Which runs of the model count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Fairness {
    #[default]
    None,
    /// Those in which every process moves, or is disabled, infinitely often.
    Weak,
}

/// How the automata of one search are checked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Schedule {
    /// One after the other, each with the chosen check whatever its strength.
    #[default]
    Whole,
    /// One after the other, terminal and weak ones with their own cheaper checks.
    Sequence,
    /// Like `Sequence`, but all at once.
    Parallel,
}

/// How to search.
#[derive(Debug, Clone, Copy)]
pub struct Options<'a> {
    pub check: (&'a Check, &'a Arguments),
    pub fairness: Fairness,
    pub schedule: Schedule,
    /// Reduces all acceptance sets, those of fairness too, to one by a counter in the product. The checks that need
    /// this do it in any case.
    pub degeneralise: bool,
    /// Looks for an easy lasso before any check runs.
    pub probe: bool,
}

impl<'a> Options<'a> {
    /// The cheapest check that the schedule allows. That for weak automata has no use for several threads.
    fn check_for(&self, automaton: &Automaton, threads: usize) -> &'a Check {
        match automaton.strength {
            _ if self.schedule == Schedule::Whole => self.check.0,
            Strength::Terminal => &TERMINAL,
            Strength::Weak if self.fairness == Fairness::None && threads == 1 => &WEAK,
            _ => self.check.0,
        }
    }
}

#[derive(Debug, Clone)]
pub enum Verdict {
    /// No run is accepted.
    Holds,
    /// This run is accepted. It has been replayed on the model and on the automaton.
    Violated(Lasso),
    /// Bit-state hashing found no accepted run, but may have missed one.
    NoneFound,
}

/// What a search cost, over all its automata.
#[derive(Debug, Clone, Copy, Default)]
pub struct Figures {
    /// The product states that were visited, once for each thread that did.
    pub states: u64,
    pub transitions: u64,
    /// The states of the model that were expanded, some of them ahead of need.
    pub model_states: u64,
    /// The peak of the depth-first stacks: those of frames, of live states and of roots.
    pub stack_bytes: u64,
    /// The peak of the stack of roots or lowlinks, which `compressed-stack` compresses.
    pub root_stack_bytes: u64,
    /// The cached steps of the model.
    pub graph_bytes: u64,
    pub store: Footprint,
    /// Finding and replaying the lasso, once a check has found a cycle.
    pub lasso_time: Duration,
}

impl Figures {
    /// `peak` combines what is given back at the end of a check.
    fn with(self, other: Self, peak: fn(u64, u64) -> u64) -> Self {
        let store = |bytes: fn(Footprint) -> u64| peak(bytes(self.store), bytes(other.store));
        Self {
            states: self.states + other.states,
            transitions: self.transitions + other.transitions,
            model_states: self.model_states + other.model_states,
            stack_bytes: peak(self.stack_bytes, other.stack_bytes),
            root_stack_bytes: peak(self.root_stack_bytes, other.root_stack_bytes),
            graph_bytes: self.graph_bytes + other.graph_bytes,
            lasso_time: self.lasso_time + other.lasso_time,
            store: Footprint { allocated: store(|store| store.allocated), used: store(|store| store.used) },
        }
    }
}

#[derive(Debug, Clone)]
pub struct Searched {
    pub verdict: Verdict,
    pub figures: Figures,
}

/// What the space of a [`search`] must be built with. Bit `i` of a label stands for `atoms[i]`.
pub fn request(model: &Model, atoms: Vec<Located>, fairness: Fairness) -> Request {
    Request { atoms, weighted: fairness == Fairness::Weak || model.kind != ModelKind::Lts, ..Request::default() }
}

/// Looks for a run that one of the automata accepts: a single one, or the parts of a decomposition. It uses an
/// indexed store.
pub fn search(space: &Space, automata: &[Automaton], options: &Options) -> Result<Searched, ExploreError> {
    let at_once = if options.schedule == Schedule::Parallel { automata.len().max(1) } else { 1 };
    let threads = if options.check.0.parallel { (space.threads / at_once).max(1) } else { 1 };
    let graph = Graph::new(Space { threads: threads * at_once, ..*space }, options.fairness)?;
    let mut searched = Searched { verdict: Verdict::Holds, figures: Figures::default() };
    for automata in automata.chunks(at_once) {
        let part = |automaton| {
            let check = options.check_for(automaton, threads);
            let degeneralise = options.degeneralise || !check.generalised;
            Ok((check, Product::new(&graph, Acceptor::new(automaton, graph.processes.count, degeneralise)?, threads)))
        };
        let parts: Vec<_> = automata.iter().map(part).collect::<Result<_, ExploreError>>()?;
        if let Err(Halt::Failed(error)) = decide(&parts, options, &mut searched.verdict) {
            return Err(*error);
        }
        let add = |sum: Figures, (_, product): &(_, Product)| sum.with(*product.figures(), u64::saturating_add);
        searched.figures = searched.figures.with(parts.iter().fold(Figures::default(), add), u64::max);
        if matches!(searched.verdict, Verdict::Violated(_)) {
            break;
        }
    }
    graph.report(&mut searched.figures);
    Ok(searched)
}

/// Runs checks at once, until one finds a cycle. The verdict stays as it is if all their products are empty.
fn decide(parts: &[(&Check, Product)], options: &Options, verdict: &mut Verdict) -> Result<(), Halt> {
    for (_, product) in parts.iter().filter(|_| options.probe) {
        if let Some(lasso) = probe(product)? {
            *verdict = Verdict::Violated(lasso);
            return Ok(());
        }
    }
    let stop = || parts.iter().for_each(|(_, product)| product.stop());
    let run = |at: usize| (parts[at].0.run)(&parts[at].1, options.check.1);
    let findings = race(parts.len(), &stop, &run, |finding| matches!(finding, Finding::Cycle(_)))?;
    for ((_, product), finding) in parts.iter().zip(findings) {
        match finding {
            Some(Finding::Cycle(suspects)) => {
                return lasso::find(product, &suspects).map(|lasso| *verdict = Verdict::Violated(lasso));
            }
            Some(Finding::Empty) => {}
            Some(Finding::NoneFound) | None => *verdict = Verdict::NoneFound,
        }
    }
    Ok(())
}
