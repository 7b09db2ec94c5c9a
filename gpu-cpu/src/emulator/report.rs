//! The words of the emulator's findings.

use gpu_compiler::{Geometry, Message, Site, ir::WARP};

use super::{Stop, access::Kind};
use crate::{
    launch::Launch,
    position::{ThreadId, line},
};

/// What a report tells of an access.
pub struct Account {
    pub site: Site,
    pub thread: ThreadId,
    pub kind: Kind,
}

fn access(geometry: &Geometry, access: &Account) -> String {
    let verb = match access.kind {
        Kind::READ => "reads it",
        Kind::WRITE => "writes it",
        Kind::UPDATE => "updates it",
        Kind::ATOMIC_READ => "reads it atomically",
        _ => "writes it atomically",
    };
    format!("{} {verb} at {}", access.thread.describe(geometry), line(access.site))
}

pub fn race(launch: &Launch, place: &str, first: &Account, second: &Account) -> String {
    let (kinds, same_block) = ((first.kind, second.kind), first.thread.block() == second.thread.block());
    let same_warp = same_block && first.thread.rank() / WARP == second.thread.rank() / WARP;
    let ordering = if same_warp && launch.program.facts().uses_warps {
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
    let (first, second) = (access(&launch.geometry, first), access(&launch.geometry, second));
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
        let thread = stop.thread.describe(geometry);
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
