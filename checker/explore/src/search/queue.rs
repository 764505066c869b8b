//! The states that wait to be expanded, in chunks. Each worker has a first-in, first-out lane, and takes from the
//! others only when its own is empty. So neighbouring states stay with one core, and in its caches.

use std::collections::VecDeque;

use statebench_memory::{Budget, OutOfMemory, Reservation};

use super::pool::Taken;

/// The states in a chunk.
const CHUNK: usize = 1024;
const MAX_SPARE: usize = 16;
/// Fewer states are expanded sooner than another thread wakes.
const LEAST_SHARED: usize = 256;

/// States of `words` items each.
#[derive(Debug)]
pub struct Queue<T> {
    words: usize,
    lanes: Vec<VecDeque<Vec<T>>>,
    joined: usize,
    /// In all lanes.
    chunks: usize,
    /// Used chunks, so that a steady search allocates nothing.
    spare: Vec<Vec<T>>,
    reservation: Reservation,
    peak_bytes: u64,
}

/// A worker's place in a [`Queue`], which it gets with its first exchange.
#[derive(Debug, Default)]
pub struct Lane(Option<usize>);

impl<T: Copy> Queue<T> {
    pub fn new(words: usize, states: &[T], budget: &Budget) -> Result<Self, OutOfMemory> {
        let (lanes, reservation) = (vec![VecDeque::new()], budget.reserve(0)?);
        let mut queue = Self { words, lanes, joined: 0, chunks: 0, spare: Vec::new(), reservation, peak_bytes: 0 };
        queue.push(0, states).map(|()| queue)
    }

    pub fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }

    /// Takes in the states that a worker has `found`, and replaces its `sources`. With `share`, it leaves some behind.
    pub fn exchange(
        &mut self,
        lane: &mut Lane,
        found: &mut Vec<T>,
        sources: &mut Vec<T>,
        share: bool,
    ) -> Result<Taken, OutOfMemory> {
        let lane = *lane.0.get_or_insert_with(|| {
            self.joined += 1;
            self.lanes.resize_with(self.joined, VecDeque::new);
            self.joined - 1
        });
        self.push(lane, found)?;
        found.clear();
        if self.lanes[lane].is_empty() {
            let longest = self.lanes.iter_mut().max_by_key(|lane| lane.len()).expect("there is a lane");
            self.lanes[lane] = longest.split_off(longest.len() / 2);
        }
        self.pop(lane, sources, share);
        Ok(if sources.is_empty() { Taken::Nothing } else { Taken::Work { surplus: self.chunks > 0 } })
    }

    fn push(&mut self, lane: usize, mut states: &[T]) -> Result<(), OutOfMemory> {
        let (capacity, lane) = (CHUNK * self.words, &mut self.lanes[lane]);
        while !states.is_empty() {
            if lane.back().is_none_or(|last| last.len() == capacity) {
                self.reservation.resize(((self.chunks + 1) * capacity * size_of::<T>()) as u64)?;
                self.peak_bytes = self.peak_bytes.max(self.reservation.bytes());
                lane.push_back(self.spare.pop().unwrap_or_else(|| Vec::with_capacity(capacity)));
                self.chunks += 1;
            }
            let last = lane.back_mut().expect("a chunk with room was just made sure of");
            let (now, later) = states.split_at(states.len().min(capacity - last.len()));
            last.extend_from_slice(now);
            states = later;
        }
        Ok(())
    }

    /// Replaces `states` by the lane's oldest chunk, or by half of it if that is all there is to `share`.
    fn pop(&mut self, lane: usize, states: &mut Vec<T>, share: bool) {
        states.clear();
        match self.lanes[lane].front_mut() {
            Some(chunk) if share && self.chunks == 1 && chunk.len() >= 2 * LEAST_SHARED * self.words => {
                states.extend(chunk.drain(..chunk.len() / self.words / 2 * self.words));
            }
            Some(chunk) => {
                states.reserve_exact(CHUNK * self.words);
                std::mem::swap(states, chunk);
                self.spare.extend(self.lanes[lane].pop_front().filter(|_| self.spare.len() < MAX_SPARE));
                self.chunks -= 1;
            }
            None => {}
        }
    }
}
