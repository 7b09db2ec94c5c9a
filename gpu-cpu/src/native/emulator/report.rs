//! The words of the emulator's findings.

use gpu_compiler::{Geometry, Message, Site, ir::WARP};

use super::{Stop, ThreadId, access::Kind};
use crate::native::{Job, rendezvous::Halt};

/// What a report tells of an access.
pub struct Account {
    pub site: Site,
    pub thread: ThreadId,
    pub kind: Kind,
}

/// A thread and its block, with as many coordinates as the launch has.
pub fn thread(geometry: &Geometry, id: ThreadId) -> String {
    let index = |number: usize, [x, y, z]: [usize; 3]| match (y, z) {
        (1, 1) => number.to_string(),
        (_, 1) => format!("({}, {})", number % x, number / x),
        _ => format!("({}, {}, {})", number % x, number / x % y, number / x / y),
    };
    format!("thread {} of block {}", index(id.rank(), geometry.block), index(id.block(), geometry.blocks))
}

fn line(site: Site) -> String {
    format!("{}:{}", site.file(), site.line())
}

fn access(geometry: &Geometry, access: &Account) -> String {
    let verb = match access.kind {
        Kind::READ => "reads it",
        Kind::WRITE => "writes it",
        Kind::UPDATE => "updates it",
        Kind::ATOMIC_READ => "reads it atomically",
        _ => "writes it atomically",
    };
    format!("{} {verb} at {}", thread(geometry, access.thread), line(access.site))
}

pub fn race(job: &Job, place: &str, first: &Account, second: &Account) -> String {
    let (kinds, same_block) = ((first.kind, second.kind), first.thread.block() == second.thread.block());
    let same_warp = same_block && first.thread.rank() / WARP == second.thread.rank() / WARP;
    let ordering = if same_warp && job.program.facts().uses_warps {
        "put `warp::sync()` or `sync_threads()` between the two"
    } else if same_block {
        "put `sync_threads()` between the two"
    } else {
        "order the blocks, by two launches or by an atomic flag with `memory_fence()` on both sides"
    };
    let cure = match kinds {
        _ if kinds.0.is_atomic() || kinds.1.is_atomic() => {
            format!("make both accesses atomic, or {ordering}")
        }
        (Kind::UPDATE, _) if first.site.line() == second.site.line() => {
            "use an atomic such as `atomic_add`, or give each thread an element of its own".into()
        }
        (Kind::WRITE, Kind::WRITE) => format!(
            "give each thread an element of its own, use an atomic such as `atomic_add`, or {ordering}"
        ),
        _ => ordering.into(),
    };
    let (first, second) = (access(&job.geometry, first), access(&job.geometry, second));
    format!("data race on {place}\n  {first}\n  {second}\n  help: {cure}")
}

pub fn unwritten(geometry: &Geometry, place: &str, read: &Account) -> String {
    format!(
        "read of {place}, which no thread of the block has written\n  {}\n  \
         help: shared memory starts with unspecified values; write it first, then call `sync_threads()`",
        access(geometry, read)
    )
}

pub fn divergence(geometry: &Geometry, first: &Stop, second: &Stop) -> String {
    let same_line = matches!((first.barrier, second.barrier), (Some(a), Some(b)) if a.0 == b.0);
    let stop = |stop: &Stop| {
        let thread = thread(geometry, stop.thread);
        match stop.barrier {
            Some((site, _)) => format!("{thread} waits at {}", line(site)),
            None => format!("{thread} has finished"),
        }
    };
    format!(
        "{}\n  {}\n  {}{}\n  help: move the barrier out of what depends on the thread, such as an `if`, \
         a loop's bounds or an early `return`",
        Message::DIVERGENT_BARRIER.text(&[]),
        stop(first),
        stop(second),
        if same_line { ", through a different call or in another pass of a loop" } else { "" }
    )
}

pub fn divergent_warp(geometry: &Geometry, halts: [(ThreadId, Halt); 2]) -> String {
    let same_line = matches!(halts, [(_, Halt::Operation(a, _)), (_, Halt::Operation(b, _))] if a == b);
    let [first, second] = halts.map(|(id, halt)| {
        let thread = thread(geometry, id);
        match halt {
            Halt::Operation(site, _) => format!("{thread} waits at {}", line(site)),
            Halt::Barrier(site) => format!("{thread} waits at the barrier at {}", line(site)),
            Halt::End => format!("{thread} has finished"),
        }
    });
    format!(
        "{}\n  {first}\n  {second}{}\n  help: let every thread make the call, and have those with nothing \
         to add pass a neutral value, such as 0 for a sum",
        Message::DIVERGENT_WARP.text(&[]),
        if same_line { ", through a different call or in another pass of a loop" } else { "" }
    )
}

/// `held` is a thread of the same warp that lock step keeps from making an atomic write.
pub fn deadlock(geometry: &Geometry, waiter: (ThreadId, Site), held: Option<(ThreadId, Site)>) -> String {
    let waits = format!("{} waits at {}", thread(geometry, waiter.0), line(waiter.1));
    match held {
        Some((id, site)) => format!(
            "deadlock on a GPU whose warps run in lock step\n  {waits}\n  \
             {} is of the same warp, and until that loop ends cannot get to {}\n  \
             help: release the lock or set the flag inside the loop that waits, as in \
             `while !done {{ if try_lock() {{ work(); unlock(); done = true; }} }}`, or let one thread of each warp wait",
            thread(geometry, id),
            line(site)
        ),
        None => format!(
            "deadlock: no thread that is running can end this wait\n  {waits}\n  \
             help: a device need not start a later block before this one ends; to wait for all blocks, use two launches"
        ),
    }
}
