//! The states in which a probability is positive, or one (de Alfaro and others, 2000).
//!
//! A state without a step stays where it is. All sets are parts of the reachable states.

use statebench_bdd::Bdd;
use statebench_model::property::Direction;

use crate::bits::Bits;
use crate::encode::Choices;
use crate::graph::Heading::Backward;
use crate::graph::{Graph, Moves};
use crate::recurrent;

/// How many times larger than a region's BDD that of a part may get before another method is tried.
const GROWTH: usize = 8;

/// What a scheduler decides.
#[derive(Debug, Clone, Copy)]
pub enum Freedom {
    /// Nothing: the model is a chain.
    None,
    /// Every step, so that it stands for a path.
    Paths,
    /// Without shortcuts, fixpoints go step by step.
    Choices { all: Menu, shortcuts: Option<Shortcuts> },
}

/// Prepared [`Choices`].
#[derive(Debug, Clone, Copy)]
pub struct Menu {
    sure: Moves,
    branching: Moves,
}

#[derive(Debug, Clone, Copy)]
pub struct Shortcuts {
    /// The choices that an end component may have.
    recurrent: Menu,
    /// The sure steps that may lie on a cycle of such steps.
    cycles: Moves,
}

/// An operator's way to resolve choices.
pub type Scheduler = (Direction, Freedom);

/// The reachable states and their steps.
pub struct Space<'m> {
    pub graph: Box<dyn Graph<'m> + 'm>,
    pub moves: Moves,
    pub states: Bdd<'m>,
    deadlocks: Option<Bdd<'m>>,
    /// For each process that has some, the branching choices that an end component may have.
    draws: Vec<Moves>,
}

impl<'m> Space<'m> {
    pub fn new(graph: Box<dyn Graph<'m> + 'm>, moves: Moves, states: Bdd<'m>) -> Self {
        Self { graph, moves, states, deadlocks: None, draws: Vec::new() }
    }

    pub fn freedom(&mut self, choices: &Choices<'m>, bits: &Bits, with_shortcuts: bool) -> Freedom {
        if choices.branching.is_empty() {
            return Freedom::Paths;
        }
        let shortcuts = with_shortcuts.then(|| {
            let mut recurrent = recurrent::choices(choices, bits);
            recurrent.branching.retain(|choice| !choice.steps.is_false());
            recurrent.branching.sort_by_key(|choice| choice.mover);
            let processes = recurrent.branching.chunk_by(|x, y| x.mover == y.mover);
            self.draws = processes.map(|choices| self.graph.choices(choices)).collect();
            Shortcuts {
                recurrent: self.menu(&recurrent),
                cycles: self.graph.steps(&recurrent::steps(&choices.sure, bits)),
            }
        });
        Freedom::Choices { all: self.menu(choices), shortcuts }
    }

    fn menu(&mut self, Choices { sure, branching }: &Choices<'m>) -> Menu {
        Menu { sure: self.graph.steps(sure), branching: self.graph.choices(branching) }
    }

    pub fn deadlocks(&mut self) -> Bdd<'m> {
        let Self { graph, moves, states, deadlocks, .. } = self;
        let anywhere = states.manager().constant(true);
        deadlocks.get_or_insert_with(|| states.without(&graph.image(*moves, Backward, &anywhere, states))).clone()
    }

    /// The states of `within` that can enter `targets` in a step.
    fn entering(&mut self, targets: &Bdd<'m>, within: &Bdd<'m>) -> Bdd<'m> {
        self.graph.image(self.moves, Backward, targets, within).or(&self.deadlocks().and(targets).and(within))
    }

    /// The states of `within` in which every choice can leave `region`.
    fn leaving(&mut self, freedom: Freedom, region: &Bdd<'m>, within: &Bdd<'m>) -> Bdd<'m> {
        match freedom {
            Freedom::None => self.entering(&self.states.without(region), within),
            Freedom::Paths => within.without(&self.entering(region, within)),
            Freedom::Choices { all: Menu { sure, branching }, .. } => {
                let open = within.without(&self.graph.image(sure, Backward, region, within));
                let open = open.without(&self.deadlocks().and(region));
                open.without(&self.graph.choosing(branching, region, region, &open))
            }
        }
    }

    /// The states of `within` whose next state is in `targets` with a positive probability.
    fn possibly_next(&mut self, (direction, freedom): Scheduler, targets: &Bdd<'m>, within: &Bdd<'m>) -> Bdd<'m> {
        match direction {
            Direction::Max => self.entering(targets, within),
            Direction::Min => self.leaving(freedom, &self.states.without(targets), within),
        }
    }

    /// Where the probability to be in `targets` after one step is one if `certain`, and otherwise positive.
    pub fn next(&mut self, scheduler: Scheduler, certain: bool, targets: &Bdd<'m>, within: &Bdd<'m>) -> Bdd<'m> {
        if !certain {
            return self.possibly_next(scheduler, targets, within);
        }
        within.without(&self.possibly_next(
            (scheduler.0.opposite(), scheduler.1),
            &self.states.without(targets),
            within,
        ))
    }

    /// As [`Self::next`], for reaching `right` through `left` in at most some steps.
    pub fn within_steps(
        &mut self,
        scheduler: Scheduler,
        certain: bool,
        [left, right]: &[Bdd<'m>; 2],
        steps: u64,
    ) -> Bdd<'m> {
        let mut found = right.clone();
        for _ in 0..steps {
            let more = self.next(scheduler, certain, &found, &left.without(&found));
            if more.is_false() {
                break;
            }
            found = found.or(&more);
        }
        found
    }

    /// Where `right` is reached through `left` with a positive probability, and where with probability one. A set that
    /// is not wanted may be wrong.
    pub fn until(
        &mut self,
        scheduler: Scheduler,
        operands @ [left, right]: &[Bdd<'m>; 2],
        wanted: [bool; 2],
    ) -> [Bdd<'m>; 2] {
        let positive = match scheduler {
            (Direction::Max, _) | (_, Freedom::None) => {
                self.graph.closure(self.moves, Backward, right, &left.or(right))
            }
            (_, Freedom::Choices { all, shortcuts: Some(Shortcuts { recurrent, cycles }) }) => {
                // A path that misses the goal ends where `left` fails, or in an end component.
                let missing = self.states.without(right);
                let safe = self
                    .cycling(cycles, missing.clone())
                    .or(&missing.without(left))
                    .or(&self.deadlocks().and(&missing));
                let uncertain = self.uncertain(recurrent, &safe, &missing);
                let mut never = uncertain.clone();
                while wanted[0] && self.avoid(all, &safe, &mut never) {}
                return [never, uncertain].map(|states| self.states.without(&states));
            }
            _ => self.within_steps(scheduler, false, operands, u64::MAX),
        };
        let never = self.states.without(&positive);
        let certain = match scheduler {
            _ if !wanted[1] || never.is_false() => positive.clone(),
            (_, Freedom::Paths) => positive.clone(),
            (Direction::Max, Freedom::Choices { all, .. }) => self.winning(all, |_, _| right.clone(), positive.clone()),
            _ => positive.without(&self.graph.closure(self.moves, Backward, &never, &self.states.without(right))),
        };
        [positive, certain]
    }

    /// The part of a region from which steps can stay in it for ever.
    fn cycling(&mut self, moves: Moves, mut region: Bdd<'m>) -> Bdd<'m> {
        loop {
            let kept = self.graph.image(moves, Backward, &region, &region);
            if kept == region {
                return region;
            }
            region = kept;
        }
    }

    /// One round towards the greatest part of a region in which a scheduler can stay until it is `safe`, which includes
    /// the cycles of sure steps. A round takes a branching step and a whole run of sure ones. False if it removes nothing.
    fn avoid(&mut self, Menu { sure, branching }: Menu, safe: &Bdd<'m>, region: &mut Bdd<'m>) -> bool {
        let staying = self.graph.choosing(branching, region, region, region);
        let kept = self.graph.closure(sure, Backward, &staying.or(safe), region);
        std::mem::replace(region, kept) != *region
    }

    /// The states of a region with a path in it to `safe` or to an end component.
    ///
    /// Rounds of [`Self::avoid`] count how often any process can still draw, which on a ring makes vast BDDs. So once
    /// they grow, this asks for one process after the other where it can draw for ever.
    fn uncertain(&mut self, recurrent: Menu, safe: &Bdd<'m>, region: &Bdd<'m>) -> Bdd<'m> {
        let (mut ends, most_nodes) = (region.clone(), GROWTH * region.diagram().size());
        while self.draws.len() < 2 || ends.diagram().size() <= most_nodes {
            if !self.avoid(recurrent, safe, &mut ends) {
                return self.graph.closure(self.moves, Backward, &ends, region);
            }
        }
        let mut found = self.graph.closure(self.moves, Backward, safe, region);
        for draws in self.draws.clone() {
            let drawing = |space: &mut Self, rest: &Bdd<'m>| space.graph.choosing(draws, rest, rest, rest);
            let ends = self.winning(recurrent, drawing, region.without(&found));
            found = self.graph.closure(self.moves, Backward, &found.or(&ends), region);
        }
        found
    }

    /// The greatest part of a region from which its `goal` can be reached by choices that never leave that part.
    fn winning(
        &mut self,
        Menu { sure, branching }: Menu,
        goal: impl Fn(&mut Self, &Bdd<'m>) -> Bdd<'m>,
        mut region: Bdd<'m>,
    ) -> Bdd<'m> {
        loop {
            let mut more = goal(self, &region);
            let mut found = more.clone();
            while !more.is_false() {
                found = self.graph.closure(sure, Backward, &found.or(&more), &region);
                more = self.graph.choosing(branching, &found, &region, &region.without(&found));
            }
            if found == region {
                return region;
            }
            region = found;
        }
    }
}
