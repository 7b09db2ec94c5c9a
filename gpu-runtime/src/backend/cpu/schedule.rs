//! Decides whether a launch is worth other threads, and spreads its blocks over them.
//!
//! The number of blocks says little about the work, as one thread may loop for seconds. So a launch
//! starts on the calling thread under a stopwatch, and calls in a pool once it has proved to be long.

use std::{
    cell::Cell,
    ops::Range,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::pool::Pool;

/// About what it costs to wake a sleeping pool and to hear back from it.
const WORTH_SPREADING: Duration = Duration::from_micros(30);
/// Enough pieces to even out blocks of very different cost.
const PIECES_PER_THREAD: usize = 32;
const REMEMBERED: usize = 16;

thread_local! {
    /// The kernels whose last launch from this thread was long, the latest first. They skip the trial, which
    /// would run their first block alone.
    static LONG: Cell<[usize; REMEMBERED]> = const { Cell::new([0; REMEMBERED]) };
}

type Work<'a> = &'a (dyn Fn(Range<usize>) + Sync);

/// Calls `work` on disjoint ranges that cover `0..units`. `kernel` is not 0, and tells kernels apart. Only a
/// long launch asks for its `pool`, so that short ones start no threads.
pub(super) fn run(units: usize, kernel: usize, pool: &dyn Fn() -> Pool, work: Work<'_>) {
    if units == 1 {
        return work(0..1);
    }
    let mut long = LONG.get();
    let known = long.iter().position(|&other| other == kernel);
    let is_long = if known.is_some() {
        spread(0..units, pool(), work) > WORTH_SPREADING
    } else {
        try_alone(units, pool, work)
    };
    match (is_long, known) {
        (true, _) => {
            long[..=known.unwrap_or(REMEMBERED - 1)].rotate_right(1);
            long[0] = kernel;
        }
        (false, Some(index)) => {
            long[index] = 0;
            long[index..].rotate_left(1);
        }
        (false, None) => return,
    }
    LONG.set(long);
}

/// Runs batches of growing size on this thread until the time is up. Returns whether it was.
fn try_alone(units: usize, pool: &dyn Fn() -> Pool, work: Work<'_>) -> bool {
    let start = Instant::now();
    let mut done = 0;
    while done < units {
        let end = units.min(done.saturating_mul(2) + 1);
        work(done..end);
        done = end;
        if start.elapsed() > WORTH_SPREADING {
            spread(done..units, pool(), work);
            return true;
        }
    }
    false
}

/// Runs `units` with the help of a pool. Returns an estimate of the time on one thread.
fn spread(units: Range<usize>, pool: Pool, work: Work<'_>) -> Duration {
    let threads = pool.threads();
    let size = if threads == 1 { units.len() } else { units.len().div_ceil(threads * PIECES_PER_THREAD) };
    let pieces = units.len().div_ceil(size.max(1));
    let (next, sample) = (AtomicUsize::new(0), OnceLock::new());
    pool.share(threads.min(pieces).saturating_sub(1), &|| {
        while let piece = next.fetch_add(1, Relaxed)
            && piece < pieces
        {
            let first = units.start + piece * size;
            let start = (piece == pieces / 2).then(Instant::now);
            work(first..units.end.min(first + size));
            if let Some(start) = start {
                sample.get_or_init(|| start.elapsed());
            }
        }
    });
    sample.into_inner().unwrap_or_default().saturating_mul(pieces as u32)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU8;

    use super::*;

    #[test]
    fn long_kernels_that_take_turns_are_all_remembered() {
        let kernels = Vec::from_iter((1..=REMEMBERED).map(|index| index << 12));
        for &kernel in kernels.iter().chain(&kernels) {
            run(2, kernel, &Pool::of_caller, &|_| std::thread::sleep(2 * WORTH_SPREADING));
        }
        assert!(LONG.get().into_iter().eq(kernels.into_iter().rev()));
    }

    #[test]
    fn every_unit_runs_once_whether_work_is_quick_or_slow() {
        for units in [1, 2, 3, 64, 65, 1009] {
            for pause in [Duration::ZERO, 2 * WORTH_SPREADING, 2 * WORTH_SPREADING, Duration::ZERO] {
                let runs: Vec<AtomicU8> = (0..units).map(|_| AtomicU8::new(0)).collect();
                run(units, 8, &Pool::of_caller, &|range| {
                    std::thread::sleep(pause);
                    range.for_each(|unit| _ = runs[unit].fetch_add(1, Relaxed));
                });
                assert!(runs.iter().all(|count| count.load(Relaxed) == 1), "{units} units");
            }
        }
    }
}
