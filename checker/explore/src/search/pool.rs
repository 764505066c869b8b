//! Runs workers that share a frontier until none has work left.
//!
//! A worker alternates between a short exchange under the lock and a piece of work outside it. The search is over when
//! every worker has found nothing to take. Threads start only once there is work to share.

use std::panic::resume_unwind;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, Scope};

use statebench_model::STACK_BYTES;

use crate::ExploreError;

/// One thread's part in a search.
pub trait Worker {
    type Shared: Send;

    /// Hands in what the last piece of work found, and takes the next piece. `hungry` says that others wait for work.
    fn exchange(&mut self, shared: &mut Self::Shared, hungry: bool) -> Result<Taken, ExploreError>;

    fn work(&mut self) -> Result<(), ExploreError>;
}

/// What an exchange gave a worker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Taken {
    /// Work. With `surplus`, enough is left to wake another worker for.
    Work { surplus: bool },
    /// Nothing for now; the worker holds nothing back.
    Nothing,
    /// The search has its answer, and all workers stop.
    Finished,
}

struct Pool<'a, W: Worker> {
    state: Mutex<State<W::Shared>>,
    wake: Condvar,
    new_worker: &'a (dyn Fn() -> W + Sync),
}

struct State<S> {
    shared: S,
    unstarted: usize,
    /// The workers that have started and are not waiting.
    busy: usize,
    waiting: usize,
    end: Option<Result<(), ExploreError>>,
}

/// Runs up to `threads` workers, one of them on this thread, and returns what they share.
pub fn run<W: Worker>(
    threads: usize,
    shared: W::Shared,
    new_worker: &(dyn Fn() -> W + Sync),
) -> Result<W::Shared, ExploreError> {
    let state = Mutex::new(State { shared, unstarted: threads.saturating_sub(1), busy: 1, waiting: 0, end: None });
    let pool = Pool { state, wake: Condvar::new(), new_worker };
    std::thread::scope(|scope| pool.serve(scope));
    let State { shared, end, .. } = pool.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    end.unwrap_or(Ok(())).map(|()| shared)
}

impl<W: Worker> Pool<'_, W> {
    fn lock(&self) -> MutexGuard<'_, State<W::Shared>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the search for everyone however this worker ends, so that a panic leaves nobody waiting.
    fn serve<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut end = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.work(scope)));
        self.lock().end.get_or_insert(end.as_mut().map_or(Ok(()), |end| std::mem::replace(end, Ok(()))));
        self.wake.notify_all();
        if let Err(panic) = end {
            resume_unwind(panic);
        }
    }

    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) -> Result<(), ExploreError> {
        let mut worker = (self.new_worker)();
        let mut state = self.lock();
        while state.end.is_none() {
            let hungry = state.waiting + state.unstarted > 0;
            match worker.exchange(&mut state.shared, hungry)? {
                Taken::Finished => break,
                Taken::Nothing if state.busy == 1 => break,
                Taken::Nothing => {
                    (state.busy, state.waiting) = (state.busy - 1, state.waiting + 1);
                    state = self.wake.wait(state).unwrap_or_else(PoisonError::into_inner);
                    (state.busy, state.waiting) = (state.busy + 1, state.waiting - 1);
                }
                Taken::Work { surplus } => {
                    if surplus && state.waiting > 0 {
                        self.wake.notify_one();
                    } else if surplus && state.unstarted > 0 {
                        let thread = Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || self.serve(scope));
                        thread.map_err(|error| ExploreError::Limit(format!("cannot start a thread: {error}")))?;
                        (state.busy, state.unstarted) = (state.busy + 1, state.unstarted - 1);
                    }
                    drop(state);
                    worker.work()?;
                    state = self.lock();
                }
            }
        }
        Ok(())
    }
}
