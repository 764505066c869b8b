//! Takes small closed sets out of a set of states, one after the other (Chatterjee and Henzinger, 2011).
//!
//! A round of a fixed point finds only the ends of a chain of small end components. The next ones are at the states
//! that have just lost a choice, where a short search finds them.

use statebench_sets::index::Set;
use statebench_sets::store::StateId;

use super::Slots;
use super::closure::transpose;
use crate::matrix::Matrix;

/// Most fixed points are reached within so many rounds, and never pay for the predecessors.
const PLAIN_ROUNDS: u32 = 2;

/// Removes from `inside` some sets of `states` that no choice leaves, and gives each to `closed`. A choice counts if it
/// is `allowed` and all its targets are `inside`. The more `rounds` a fixed point has taken, the larger the sets.
pub(super) fn peel(
    matrix: &Matrix,
    states: &[StateId],
    rounds: u32,
    (inside, slots): (&mut Set, &mut Slots),
    allowed: impl Fn(StateId, usize) -> bool,
    mut closed: impl FnMut(&[StateId]),
) {
    if rounds < PLAIN_ROUNDS {
        return;
    }
    let (first, predecessors) = transpose(states, slots, |state| matrix.successors(state));
    let allowance = (8usize << rounds.min(24)).min(8 * predecessors.len().isqrt());
    let has_lost = |&slot: &u32| matrix.successors(states[slot as usize]).iter().any(|&it| !inside.contains(it));
    let mut pending: Vec<u32> = (0..states.len() as u32).filter(has_lost).collect();
    let (mut is_pending, mut is_found, mut found) = (vec![false; states.len()], vec![false; states.len()], Vec::new());
    pending.iter().for_each(|&slot| is_pending[slot as usize] = true);
    slots.number(states);
    while let Some(start) = pending.pop() {
        is_pending[start as usize] = false;
        if !inside.contains(states[start as usize]) {
            continue;
        }
        found.push(start);
        is_found[start as usize] = true;
        let (mut next, mut work) = (0, 0);
        let is_closed = 'search: loop {
            let Some(state) = found.get(next).map(|&slot| states[slot as usize]) else { break true };
            next += 1;
            for choice in matrix.choices(state) {
                let support = matrix.support(choice);
                work += support.len();
                if work > allowance {
                    break 'search false;
                }
                if support.iter().all(|&target| inside.contains(target)) && allowed(state, choice) {
                    for &target in support {
                        let Some(slot) = slots.get(target) else { break 'search false };
                        found.extend((!std::mem::replace(&mut is_found[slot as usize], true)).then_some(slot));
                    }
                }
            }
        };
        if is_closed {
            let members: Vec<StateId> = found.iter().map(|&slot| states[slot as usize]).collect();
            members.iter().for_each(|&state| inside.remove(state));
            closed(&members);
            for &slot in &found {
                let sources = &predecessors[first[slot as usize] as usize..first[slot as usize + 1] as usize];
                pending.extend(sources.iter().filter(|&&it| !std::mem::replace(&mut is_pending[it as usize], true)));
            }
        }
        found.drain(..).for_each(|slot| is_found[slot as usize] = false);
    }
    slots.clear(states);
}
