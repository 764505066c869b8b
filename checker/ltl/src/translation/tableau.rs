//! From a formula to an automaton: the tableau of Couvreur, "On-the-fly Verification of Linear Temporal Logic" (1999),
//! with the dominated transitions removed as by Gastin and Oddoux, "Fast LTL to Büchi Automata Translation" (2001).
//!
//! Invariant: a state is a set of formulas, and accepts the words that satisfy all of them. A move that puts off an
//! `x U y` promises it, and the edges that make no such promise are that formula's acceptance set.

use std::rc::Rc;

use hashbrown::HashMap;

use super::TooLarge;
use super::formula::{Formula, Formulas, View};
use super::graph::{Graph, Transition};
use super::label::{ALLOCATION, Label};
use crate::automaton::{MAX_SETS, Marks, all_marks};

/// With more formulas `G F p` in a state, each edge fulfils just one of them. Edges then do not double with each.
const MAX_JOINT_RECURRENCES: usize = 5;

/// Sorted. With `x R y` it has the parts of `y`, and with a conjunction its parts in its place.
type State = Rc<[Formula]>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Move {
    label: Label,
    next: State,
    promises: Marks,
}

type Moves = Rc<[Move]>;

struct Tableau<'a> {
    formulas: &'a mut Formulas,
    /// The count of steps at which to give up.
    deadline: u64,
    /// What each member of a state adds to its moves.
    members: HashMap<Formula, Moves>,
    promises: HashMap<Formula, Marks>,
}

/// The automaton of a formula, if it takes at most so many steps.
pub fn translate(formulas: &mut Formulas, formula: Formula, allowance: u64) -> Result<Graph, TooLarge> {
    let deadline = formulas.labels.steps().saturating_add(allowance);
    let mut tableau = Tableau { formulas, deadline, members: HashMap::new(), promises: HashMap::new() };
    let initial = tableau.state(formula);
    // Sets of formulas with the same moves are one state.
    let mut found = vec![tableau.moves(&initial)?];
    let mut by_moves: HashMap<Moves, u32> = HashMap::from([(found[0].clone(), 0)]);
    let mut by_formulas: HashMap<State, u32> = HashMap::from([(initial, 0)]);
    let mut states = Vec::new();
    while let Some(moves) = found.get(states.len()).cloned() {
        let mut transitions = Vec::new();
        for Move { label, next, promises } in moves.iter() {
            if !by_formulas.contains_key(next) {
                let target = *by_moves.entry(tableau.moves(next)?).or_insert_with_key(|moves: &Moves| {
                    found.push(moves.clone());
                    found.len() as u32 - 1
                });
                by_formulas.insert(next.clone(), target);
            }
            transitions.push(Transition { label: *label, target: by_formulas[next], marks: !promises });
        }
        states.push(transitions);
    }
    let sets = tableau.promises.len() as u32;
    states.iter_mut().flatten().for_each(|transition| transition.marks &= all_marks(sets));
    Ok(Graph { states, sets })
}

impl Tableau<'_> {
    fn spend(&mut self, steps: usize) -> Result<(), TooLarge> {
        self.formulas.labels.spend(steps)?;
        if self.formulas.labels.steps() > self.deadline { Err(TooLarge::Work) } else { Ok(()) }
    }

    fn state(&self, formula: Formula) -> State {
        let (mut members, mut pending) = (std::collections::BTreeSet::new(), vec![formula]);
        while let Some(formula) = pending.pop() {
            match self.formulas.view(formula) {
                View::And(parts) => pending.extend(parts.iter()),
                _ if formula == Formula::TRUE || !members.insert(formula) => {}
                View::Release(_, held) => pending.push(held),
                _ => {}
            }
        }
        members.into_iter().collect()
    }

    fn step_to(&self, formula: Formula, promises: Marks) -> Move {
        Move { label: self.formulas.labels.all(), next: self.state(formula), promises }
    }

    fn promise(&mut self, until: Formula) -> Result<Marks, TooLarge> {
        let sets = self.promises.len() as u32;
        if sets == MAX_SETS && !self.promises.contains_key(&until) {
            return Err(TooLarge::Sets);
        }
        Ok(*self.promises.entry(until).or_insert_with(|| 1 << sets))
    }

    fn moves(&mut self, state: &[Formula]) -> Result<Moves, TooLarge> {
        let mut recurrences: Vec<(Formula, Label)> = state.iter().filter_map(|&x| self.recurrence(x)).collect();
        if recurrences.len() <= MAX_JOINT_RECURRENCES {
            recurrences.clear();
        }
        let joint = state.iter().filter(|&&member| recurrences.iter().all(|&(eventually, _)| eventually != member));
        let mut factors = joint.map(|&member| self.member(member)).collect::<Result<Vec<_>, _>>()?;
        // What is owed in any case comes first, so that moves which differ only in that fall together early.
        factors.sort_by_key(|moves| moves.len());
        if !recurrences.is_empty() {
            let all = recurrences.iter().try_fold(0, |all, &(eventually, _)| Ok(all | self.promise(eventually)?))?;
            let waiting = self.step_to(Formula::TRUE, all);
            let fulfilling = |&(x, label): &(Formula, Label)| Move {
                label,
                promises: all & !self.promises[&x],
                next: waiting.next.clone(),
            };
            factors.push(recurrences.iter().map(fulfilling).chain([waiting.clone()]).collect());
        }
        let free = Moves::from([self.step_to(Formula::TRUE, 0)]);
        factors.iter().try_fold(free, |moves, factor| self.product(&moves, factor))
    }

    /// `F p` and `p`, if the formula is `G F p`.
    fn recurrence(&self, formula: Formula) -> Option<(Formula, Label)> {
        let View::Release(Formula::FALSE, eventually) = self.formulas.view(formula) else { return None };
        let View::Until(Formula::TRUE, goal) = self.formulas.view(eventually) else { return None };
        let View::Letters(label) = self.formulas.view(goal) else { return None };
        Some((eventually, label))
    }

    fn expand(&mut self, formula: Formula) -> Result<Moves, TooLarge> {
        self.moves(&self.state(formula))
    }

    fn member(&mut self, formula: Formula) -> Result<Moves, TooLarge> {
        if let Some(known) = self.members.get(&formula) {
            return Ok(known.clone());
        }
        let mut moves = Vec::new();
        match self.formulas.view(formula) {
            View::Letters(label) => moves.push(Move { label, ..self.step_to(Formula::TRUE, 0) }),
            View::Next(next) => moves.push(self.step_to(next, 0)),
            View::And(_) => moves.extend_from_slice(&self.expand(formula)?),
            View::Or(cases) => {
                for &case in cases.iter() {
                    moves.extend_from_slice(&self.expand(case)?);
                }
            }
            View::Until(held, goal) => {
                moves.extend_from_slice(&self.expand(goal)?);
                let (held, promise) = (self.expand(held)?, self.promise(formula)?);
                moves.extend_from_slice(&self.product(&held, &[self.step_to(formula, promise)])?);
            }
            // What must hold now is a member of its own.
            View::Release(releasing, _) => {
                moves.extend_from_slice(&self.expand(releasing)?);
                moves.push(self.step_to(formula, 0));
            }
        }
        let moves = self.undominated(moves)?;
        self.members.insert(formula, moves.clone());
        Ok(moves)
    }

    fn product(&mut self, left: &[Move], right: &[Move]) -> Result<Moves, TooLarge> {
        let mut moves = Vec::new();
        for x in left {
            self.spend(right.len())?;
            for y in right {
                let label = self.formulas.labels.and(x.label, y.label);
                if label != Label::NONE {
                    self.spend(ALLOCATION + 4 * (x.next.len() + y.next.len()))?;
                    moves.extend(union(&x.next, &y.next).map(|next| Move {
                        label,
                        next,
                        promises: x.promises | y.promises,
                    }));
                }
            }
        }
        self.undominated(moves)
    }

    /// Takes from each move the letters on which another one owes and promises no more.
    fn undominated(&mut self, mut moves: Vec<Move>) -> Result<Moves, TooLarge> {
        moves.sort_by(|x, y| (x.next.len(), &x.next, x.promises).cmp(&(y.next.len(), &y.next, y.promises)));
        let mut kept: Vec<Move> = Vec::new();
        for same in moves.chunk_by(|x, y| (&x.next, x.promises) == (&y.next, y.promises)) {
            self.spend(4 * kept.len())?;
            let (labels, this) = (&mut self.formulas.labels, &same[0]);
            let label = labels.union(same.iter().map(|same| same.label));
            let better = kept.iter().filter(|x| x.promises & !this.promises == 0 && is_subset(&x.next, &this.next));
            let label = better.fold(label, |label, better| labels.minus(label, better.label));
            if label != Label::NONE {
                kept.push(Move { label, ..this.clone() });
            }
        }
        Ok(kept.into())
    }
}

fn is_subset(small: &[Formula], large: &[Formula]) -> bool {
    let mut large = large.iter();
    small.iter().all(|member| large.find(|&other| other >= member) == Some(member))
}

/// `None` if the union has a formula and its negation, which are neighbours in the order.
fn union(x: &State, y: &State) -> Option<State> {
    if let Some((_, large)) = [(y, x), (x, y)].into_iter().find(|(small, large)| is_subset(small, large)) {
        return Some(large.clone());
    }
    let mut members = [&x[..], &y[..]].concat();
    members.sort_unstable();
    members.dedup();
    members.array_windows().all(|&[x, y]| x != !y).then(|| members.into())
}
