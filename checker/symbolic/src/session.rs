//! Runs a check in a session of a BDD package, and again with wider encodings for as long as values do not fit.

use std::time::Instant;

use statebench_bdd::{Bdd, Manager, Settings};
use statebench_explore::layout::{Encoding, narrowest};
use statebench_model::{Model, ModelKind, VarId};

use crate::bits::Bits;
use crate::encode::Encoder;
use crate::formula::Reducer;
use crate::graph::Heading::Forward;
use crate::qualitative::{Freedom, Space};
use crate::reach::{holding, initial_states, overflows, shortest_path};

use crate::{Error, Findings, Method, Questions, Safety, Strategy, cases, order};

/// Recursion over the bits of a longer state could exhaust the stack.
const MOST_BITS: u64 = 100_000;

/// Answers the questions. The model's transients must all be read by assignments.
pub fn check(model: &Model, questions: Questions, method: &Method) -> Result<Findings, Error> {
    let (mut encodings, mut findings) = (narrowest(model), Findings::default());
    loop {
        let start = Instant::now();
        findings.cost.state_bits = encodings.iter().map(|encoding| u64::from(encoding.bits)).sum();
        if findings.cost.state_bits > MOST_BITS {
            return Err(Error::Limit(format!("a state has more than the symbolic engine's limit of {MOST_BITS} bits")));
        }
        let split = cases::split(model, &encodings);
        let bits = Bits::new(encodings.clone(), &order::blocks(&split, &encodings, method.order));
        let memo_memory = if method.strategy == Strategy::Saturation { method.settings.memory / 3 } else { 0 };
        let settings =
            Settings { variables: bits.total(), memory: method.settings.memory - memo_memory, ..method.settings };
        let mut attempt =
            Attempt { model, questions, method, memo_memory, start, findings: &mut findings, is_answered: false };
        let overflows = match method.package.session(&settings, |manager| attempt.run(&split, &bits, manager)) {
            Err(statebench_bdd::Error::Full) if attempt.is_answered => Vec::new(),
            ended => ended??,
        };
        if overflows.is_empty() {
            return Ok(findings);
        }
        widen(model, &mut encodings, &overflows, findings.cost.restarts);
        findings.cost.restarts += 1;
    }
}

fn widen(model: &Model, encodings: &mut [Encoding], overflows: &[(VarId, i64)], restarts: u32) {
    let before = encodings.to_vec();
    for &(id, value) in overflows {
        let encoding = &mut encodings[id.index()];
        if encoding.encode(value).is_none() {
            *encoding = encoding.widened(value, model.variables[id.index()].range);
        }
    }
    // Variables that were guessed alike tend to overflow one after the other, so later restarts widen them together.
    for &(id, value) in overflows.iter().filter(|_| restarts >= 2) {
        for (peer, variable) in model.variables.iter().enumerate() {
            let is_alike = variable.range == model.variables[id.index()].range && before[peer] == before[id.index()];
            if is_alike && encodings[peer] == before[peer] {
                encodings[peer] = before[peer].widened(value, variable.range);
            }
        }
    }
}

struct Attempt<'a> {
    model: &'a Model,
    questions: Questions<'a>,
    method: &'a Method,
    memo_memory: u64,
    start: Instant,
    findings: &'a mut Findings,
    /// Whether only counterexamples are missing.
    is_answered: bool,
}

impl Attempt<'_> {
    /// Fills in the findings, or else gives the values that did not fit.
    fn run<'m>(
        &mut self,
        split: &'m Model,
        bits: &'m Bits,
        manager: &'m Manager<'m>,
    ) -> Result<Vec<(VarId, i64)>, Error> {
        let Self { model, questions, method, .. } = *self;
        let encoder = &mut Encoder::new(split, bits, manager);
        let has_choices = !matches!(model.kind, ModelKind::Dtmc | ModelKind::Ctmc);
        let transitions = encoder.transitions(has_choices && !questions.formulas.is_empty())?;
        let initial = initial_states(encoder)?;
        let mut graph = method.strategy.graph(manager, bits, method.and_exists, self.memo_memory);
        let moves = graph.steps(&transitions.relations);
        self.findings.cost.encoding += self.start.elapsed();

        // The paper's method explores the whole model, whatever is asked.
        let anywhere = manager.constant(true);
        let going = match questions.stop.filter(|_| method.strategy != Strategy::BreadthFirst) {
            Some(stop) => encoder.value(stop).map_or(anywhere.clone(), |stop| stop.holds().or(&stop.fault).not()),
            None => anywhere.clone(),
        };
        let expanded = graph.closure(moves, Forward, &initial.and(&going), &going);
        let troubles = overflows(model, encoder, &transitions.troubles, &expanded)?;
        let (mut states, mut complete) = (expanded.clone(), troubles.is_empty());
        if !going.is_true() {
            states = graph.image(moves, Forward, &expanded, &going.not()).or(&expanded).or(&initial);
            let border = states.without(&going);
            complete &= !transitions.troubles.iter().any(|trouble| trouble.meets(&border))
                && graph.image(moves, Forward, &border, &states.not()).is_false();
        }
        self.findings.complete = complete;

        let mut space = Space::new(graph, moves, states.clone());
        let mut bad = Vec::new();
        for invariant in questions.invariants {
            bad.push(states.without(&holding(encoder, invariant, &states)?));
        }
        if questions.deadlock {
            bad.push(transitions.troubles.iter().fold(space.deadlocks(), |stuck, trouble| stuck.without(trouble)));
        }
        // A violation stands, whatever lies beyond the values that fit.
        let is_refuted = !bad.is_empty() && questions.formulas.is_empty() && !bad.iter().any(Bdd::is_false);
        if !troubles.is_empty() && !is_refuted {
            return Ok(troubles);
        }

        let findings = &mut *self.findings;
        findings.states = bits.count(&states);
        findings.cost.nodes = states.diagram().size() as u64;
        if !questions.formulas.is_empty() {
            let start = Instant::now();
            let freedom = if has_choices {
                transitions.choices.map(|it| space.freedom(&it, bits, method.strategy == Strategy::Saturation))
            } else {
                Some(Freedom::None)
            };
            let mut reducer =
                Reducer { encoder, space: &mut space, initial: &initial, freedom, exprs: model.exprs.clone() };
            findings.conclusions =
                questions.formulas.iter().map(|it| reducer.conclude(it)).collect::<Result<_, _>>()?;
            findings.exprs = Some(reducer.exprs);
            findings.cost.precomputing = start.elapsed();
        }
        findings.safety =
            bad.iter().map(|bad| if bad.is_false() { Safety::Holds } else { Safety::Fails(None) }).collect();
        findings.cost.package = manager.usage();
        self.is_answered = true;
        for (safety, bad) in findings.safety.iter_mut().zip(&bad).filter(|(_, bad)| !bad.is_false()) {
            *safety = Safety::Fails(Some(shortest_path(encoder, &mut space, &initial, bad)));
        }
        Ok(Vec::new())
    }
}
