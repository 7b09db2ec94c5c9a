//! Freed allocations, kept for the next request of the same size.
//!
//! A driver's allocator is slow, and CUDA's waits for the whole device when it frees. Loops ask for the
//! same sizes again and again, above all for the copies of host slices.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use crate::{Error, Result, backend::Memory, lock};

const MAX_ALLOCATIONS: usize = 64;
const MAX_BYTES: u64 = 1 << 30;

pub(super) struct Pool {
    /// Oldest first, each with its size.
    kept: Mutex<VecDeque<(usize, Memory)>>,
    max_bytes: usize,
}

impl Pool {
    pub fn new(max_bytes: u64) -> Arc<Self> {
        let max_bytes = max_bytes.min(MAX_BYTES) as usize;
        Arc::new(Self { kept: Mutex::default(), max_bytes })
    }

    /// Memory that returns to the pool on drop, by when the device must be done with it.
    pub fn take(self: &Arc<Self>, bytes: usize, allocate: impl Fn() -> Result<Memory>) -> Result<Memory> {
        let reused = {
            let mut kept = lock(&self.kept);
            kept.iter().rposition(|&(size, _)| size == bytes).and_then(|index| kept.remove(index))
        };
        let memory = reused.map_or_else(|| self.making_room(allocate), |(_, memory)| Ok(memory))?;
        Ok(Memory::new(memory.start.handle, Loan { pool: self.clone(), lent: Some((bytes, memory)) }))
    }

    /// Makes a call that needs memory, and if there is none, again without what is kept here.
    pub fn making_room<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(Error::OutOfMemory(_)) => {
                self.clear();
                attempt()
            }
            outcome => outcome,
        }
    }

    pub fn clear(&self) {
        let kept = std::mem::take(&mut *lock(&self.kept));
        drop(kept);
    }
}

struct Loan {
    pool: Arc<Pool>,
    lent: Option<(usize, Memory)>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        let Some(lent) = self.lent.take_if(|(bytes, _)| *bytes <= self.pool.max_bytes) else {
            return;
        };
        // Declared first, so that the driver frees them after the lock is released.
        let mut evicted = Vec::new();
        let mut kept = lock(&self.pool.kept);
        kept.push_back(lent);
        while kept.len() > MAX_ALLOCATIONS
            || kept.iter().map(|&(bytes, _)| bytes).sum::<usize>() > self.pool.max_bytes
        {
            evicted.extend(kept.pop_front());
        }
    }
}
