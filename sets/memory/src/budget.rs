//! A limit on memory that the large structures of one job share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Structures reserve from it before they grow, so that a job ends with an error and is not killed. Clones share it.
#[derive(Debug, Clone)]
pub struct Budget(Arc<Account>);

#[derive(Debug)]
struct Account {
    limit: u64,
    reserved: AtomicU64,
}

/// A structure could not grow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("out of memory: {wanted} more bytes are needed, and {reserved} are in use")]
pub struct OutOfMemory {
    pub wanted: u64,
    pub reserved: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self(Arc::new(Account { limit, reserved: AtomicU64::new(0) }))
    }

    pub fn unlimited() -> Self {
        Self::new(u64::MAX)
    }

    /// The bytes that can still be reserved.
    pub fn available(&self) -> u64 {
        self.0.limit - self.reserved()
    }

    pub fn reserved(&self) -> u64 {
        self.0.reserved.load(Relaxed)
    }

    /// Takes bytes from the budget until the reservation is dropped.
    pub fn reserve(&self, bytes: u64) -> Result<Reservation, OutOfMemory> {
        let mut reservation = Reservation { budget: self.clone(), bytes: 0 };
        reservation.resize(bytes)?;
        Ok(reservation)
    }
}

/// Bytes taken from a [`Budget`].
#[derive(Debug)]
pub struct Reservation {
    budget: Budget,
    bytes: u64,
}

impl Reservation {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Moves the bytes to a new reservation, and leaves this one empty.
    pub(crate) fn take(&mut self) -> Self {
        Self { budget: self.budget.clone(), bytes: std::mem::take(&mut self.bytes) }
    }

    /// Makes the reservation `bytes` large. Shrinking always succeeds.
    pub fn resize(&mut self, bytes: u64) -> Result<(), OutOfMemory> {
        let account = &self.budget.0;
        let resized = |reserved: u64| (reserved - self.bytes).checked_add(bytes).filter(|&sum| sum <= account.limit);
        let update = account.reserved.try_update(Relaxed, Relaxed, resized);
        update.map_err(|reserved| OutOfMemory { wanted: bytes - self.bytes, reserved })?;
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.0.reserved.fetch_sub(self.bytes, Relaxed);
    }
}
