//! What the first states of a search say about the variables: which belong together, and how many values they take.

use hashbrown::HashMap;

use crate::store::part::{self, locate};
use crate::store::table::hash;
use crate::store::{Field, Shape};

/// A count looks at so many words of the sample, so that planning for long states costs no more than storing them.
const MOST_WORDS: usize = 1 << 19;

/// The first states of a search.
pub(super) struct Sample {
    pub words: usize,
    pub states: Vec<u64>,
    /// For some of the steps between them, the bits that changed.
    pub changes: Vec<u64>,
}

impl Sample {
    /// The fields process by process, with each global beside the process that it most often changes with.
    pub fn arrange(&self, shape: &Shape) -> Vec<Field> {
        let mut votes = vec![HashMap::<u32, u32>::new(); shape.fields.len()];
        let places: Vec<_> = shape.fields.iter().map(locate).collect();
        let (mut globals, mut movers) = (Vec::new(), Vec::new());
        for change in self.changes.chunks_exact(self.words) {
            for (index, _) in places.iter().enumerate().filter(|(_, (word, mask))| change[*word] & mask != 0) {
                match shape.fields[index].process {
                    Some(process) => movers.push(process),
                    None => globals.push(index),
                }
            }
            // A step in which many processes move says little about any of them.
            movers.dedup();
            movers.truncate(4);
            for global in globals.drain(..) {
                movers.iter().for_each(|&process| *votes[global].entry(process).or_default() += 1);
            }
            movers.clear();
        }
        // A global that has not changed yet is most likely a later element of the array before it.
        let mut previous = None;
        let adopt = |(field, votes): (&Field, HashMap<u32, u32>)| {
            let favourite = votes.into_iter().max_by_key(|&(process, votes)| (votes, process));
            previous = favourite.map(|(process, _)| process).or(previous).filter(|_| field.process.is_none());
            Field { process: field.process.or(previous), ..*field }
        };
        part::by_process(shape.fields.iter().zip(votes).map(adopt).collect())
    }

    /// About how many values the fields take together, by linear counting (Whang, Vander-Zanden and Taylor, 1990).
    pub fn values(&self, fields: &[Field]) -> f64 {
        let masks = part::masks(fields);
        let mut seen = vec![false; (2 * self.states.len() / self.words).max(64)];
        for state in self.states.chunks_exact(self.words).step_by(self.states.len().div_ceil(MOST_WORDS).max(1)) {
            let mix = |mixed: u64, &(word, mask): &(usize, u64)| hash(&[mixed ^ state[word] & mask]);
            let bit = (u128::from(masks.iter().fold(0, mix)) * seen.len() as u128) >> 64;
            seen[bit as usize] = true;
        }
        let (all, unseen) = (seen.len() as f64, seen.iter().filter(|&&seen| !seen).count() as f64);
        (all * (all / unseen).ln()).max(1.0)
    }
}
