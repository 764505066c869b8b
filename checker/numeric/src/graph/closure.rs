//! Least fixed points over a few states of a graph, without a transpose of the whole.

use std::collections::VecDeque;

use statebench_memory::prefetch;
use statebench_sets::store::StateId;

use crate::matrix::BATCH;

/// Predecessors are found after so many sweeps that each settled less than a quarter of the states.
const MOST_SLOW_SWEEPS: usize = 3;

/// So few states are always swept.
const FEW: usize = 16;

/// Local numbers for a few states at a time. It takes memory only from its first use.
pub(crate) struct Slots {
    states: usize,
    /// One more than the number, or 0.
    slots: Vec<u32>,
}

impl Slots {
    pub fn new(states: usize) -> Self {
        Self { states, slots: Vec::new() }
    }

    #[inline]
    pub fn set(&mut self, state: StateId, slot: usize) {
        if self.slots.is_empty() {
            self.slots = vec![0; self.states];
        }
        self.slots[state as usize] = slot as u32 + 1;
    }

    /// Gives each state its position.
    pub fn number(&mut self, states: &[StateId]) {
        states.iter().enumerate().for_each(|(slot, &state)| self.set(state, slot));
    }

    pub fn clear(&mut self, states: &[StateId]) {
        states.iter().for_each(|&state| self.slots[state as usize] = 0);
    }

    #[inline]
    pub fn prefetch(&self, state: StateId) {
        if !self.slots.is_empty() {
            prefetch(&self.slots, state as usize);
        }
    }

    #[inline]
    pub fn get(&self, state: StateId) -> Option<u32> {
        self.slots[state as usize].checked_sub(1)
    }
}

/// Takes states out of `pending` until `settle` accepts none of those left, which keep their order.
///
/// `settle` records the states that it accepts, and may change its mind about a state only after it has accepted a
/// successor. A few sweeps suffice as a rule if successors come first; after those, a work list keeps the time linear.
pub(crate) fn close<'a>(
    pending: &mut Vec<StateId>,
    slots: &mut Slots,
    successors: impl Fn(StateId) -> &'a [StateId],
    mut settle: impl FnMut(StateId) -> bool,
) {
    let mut slow_sweeps = 0;
    while slow_sweeps < MOST_SLOW_SWEEPS || pending.len() <= FEW {
        let before = pending.len();
        let mut kept = 0;
        for start in (0..before).step_by(BATCH) {
            let batch = start..before.min(start + BATCH);
            pending[batch.clone()].iter().for_each(|&state| prefetch(successors(state), 0));
            for index in batch {
                pending[kept] = pending[index];
                kept += usize::from(!settle(pending[index]));
            }
        }
        pending.truncate(kept);
        if pending.len() == before {
            return;
        }
        slow_sweeps += usize::from(4 * kept > 3 * before);
    }
    let (first, predecessors) = transpose(pending, slots, &successors);
    let mut marks = vec![Mark::Queued; pending.len()];
    let mut queue: VecDeque<u32> = (0..pending.len() as u32).collect();
    let mut batch = Vec::with_capacity(BATCH);
    while !queue.is_empty() {
        batch.extend(queue.drain(..queue.len().min(BATCH)).map(|slot| slot as usize));
        for &slot in &batch {
            prefetch(successors(pending[slot]), 0);
            prefetch(&predecessors, first[slot] as usize);
        }
        for slot in batch.drain(..) {
            marks[slot] = if settle(pending[slot]) { Mark::Settled } else { Mark::Waiting };
            if marks[slot] == Mark::Settled {
                for &source in &predecessors[first[slot] as usize..first[slot + 1] as usize] {
                    if marks[source as usize] == Mark::Waiting {
                        marks[source as usize] = Mark::Queued;
                        queue.push_back(source);
                    }
                }
            }
        }
    }
    let mut marks = marks.into_iter();
    pending.retain(|_| marks.next() != Some(Mark::Settled));
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Waiting,
    Queued,
    Settled,
}

/// Where the predecessors of each state begin, and the predecessors, all as positions in `states`.
pub(super) fn transpose<'a>(
    states: &[StateId],
    slots: &mut Slots,
    successors: impl Fn(StateId) -> &'a [StateId],
) -> (Vec<u32>, Vec<u32>) {
    slots.number(states);
    let inside = |state| successors(state).iter().filter_map(|&target| slots.get(target));
    let mut first = vec![0u32; states.len() + 1];
    states.iter().flat_map(|&state| inside(state)).for_each(|target| first[target as usize] += 1);
    let mut edges = 0;
    for end in &mut first {
        edges += *end;
        *end = edges;
    }
    let mut predecessors = vec![0; edges as usize];
    for (source, &state) in states.iter().enumerate() {
        for target in inside(state) {
            first[target as usize] -= 1;
            predecessors[first[target as usize] as usize] = source as u32;
        }
    }
    slots.clear(states);
    (first, predecessors)
}
