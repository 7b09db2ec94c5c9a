//! Queued work. It runs as late as CUDA allows, and only what is waited for runs, so a missing wait
//! gives stale data every time.

use std::collections::{BTreeMap, BTreeSet};

use super::{Driver, Result, memory::Memory};

/// Past this much queued work, the oldest runs unasked.
const DEPTH: usize = 1024;

/// A piece of work, which may have run already. Later pieces have greater tickets.
pub type Ticket = u64;

type Action = Box<dyn FnOnce(&Memory) -> Result<()> + Send>;

struct Work {
    context: usize,
    after: Vec<Ticket>,
    action: Action,
}

#[derive(Default)]
pub struct Queue {
    waiting: BTreeMap<Ticket, Work>,
    issued: Ticket,
}

impl Queue {
    pub fn is_waiting(&self, ticket: Ticket) -> bool {
        self.waiting.contains_key(&ticket)
    }
}

impl Driver {
    pub fn enqueue(&mut self, context: usize, after: Vec<Ticket>, action: Action) -> Ticket {
        if self.queue.waiting.len() == DEPTH {
            self.finish(self.queue.waiting.keys().take(1).copied().collect());
        }
        self.queue.issued += 1;
        self.queue.waiting.insert(self.queue.issued, Work { context, after, action });
        self.queue.issued
    }

    /// Runs that work, and all that it comes after.
    pub fn finish(&mut self, mut wanted: Vec<Ticket>) {
        let mut due = BTreeSet::new();
        while let Some(ticket) = wanted.pop() {
            if let Some(work) = self.queue.waiting.get(&ticket)
                && due.insert(ticket)
            {
                wanted.extend(&work.after);
            }
        }
        for ticket in due {
            let work = self.queue.waiting.remove(&ticket).unwrap();
            let crash = &mut self.contexts[work.context].crash;
            if crash.is_none() {
                *crash = (work.action)(&self.memory).err();
            }
        }
    }

    pub fn finish_context(&mut self, context: usize) -> Result<()> {
        let work = self.queue.waiting.iter().filter(|(_, work)| work.context == context);
        self.finish(work.map(|(&ticket, _)| ticket).collect());
        self.health(context)
    }
}
