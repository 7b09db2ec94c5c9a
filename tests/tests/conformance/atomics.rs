//! Every atomic, for every type, on global and shared memory.

use gpu_runtime::{atomic_load, atomic_store, memory_fence};

use crate::support::*;

const THREADS: usize = 70;

/// Each row is an atomic on `cell`, and the new value as plain Rust of `old`. Every row is tried
/// on cells that one thread owns, and on cells that all threads contend for.
macro_rules! atomics {
    (
        $test:ident: $t:ty, $values:expr,
        |$cell:ident, $old:ident, $v:ident| { $($atomic:expr => $plain:expr;)* }
    ) => {
        on_every_backend! {
            fn $test(device: &Device) -> Result<()> {
                const N: usize = [$(stringify!($atomic)),*].len();

                #[device]
                fn apply(cells: &mut [$t; N], $v: $t) -> [$t; N] {
                    let mut k = 0;
                    [$({
                        k += 1;
                        let $cell = &mut cells[k - 1];
                        $atomic
                    }),*]
                }

                #[kernel]
                fn run(
                    targets: &[usize],
                    values: &[$t],
                    global: &mut [[$t; N]],
                    copied: &mut [[$t; N]],
                    olds: &mut [[[$t; N]; 2]],
                ) {
                    let (t, tile) = (thread_idx().x, shared::<[[$t; N]; THREADS]>());
                    tile[t] = copied[t];
                    sync_threads();
                    if targets[t] < THREADS {
                        olds[t][0] = apply(&mut global[targets[t]], values[t]);
                        olds[t][1] = apply(&mut tile[targets[t]], values[t]);
                    }
                    sync_threads();
                    copied[t] = tile[t];
                }

                let plain: [fn($t, $t) -> $t; N] = [$(|$old, $v| { let _ = ($old, $v); $plain }),*];
                let pairs = all_pairs::<$t>(&$values);
                let (starts, values): (Vec<$t>, Vec<$t>) = pairs.into_iter().cycle().take(THREADS).unzip();
                for cells in [THREADS, 20, 1] {
                    let target = |t| if t % 11 == 10 { THREADS } else { t % cells };
                    let targets = Vec::from_iter((0..THREADS).map(target));
                    let mut global = Vec::from_iter(starts.iter().map(|&start| [start; N]));
                    let (mut copied, mut olds) = (global.clone(), [[[starts[0]; N]; 2]; THREADS]);
                    run(&targets, &values, &mut global, &mut copied, &mut olds)
                        .launch(device, Grid::new(1, THREADS))?;
                    for (memory, ends) in [global, copied].into_iter().enumerate() {
                        for (cell, k) in (0..THREADS).flat_map(|cell| (0..N).map(move |k| (cell, k))) {
                            let users = (0..THREADS).filter(|&t| targets[t] == cell);
                            let seen = users.map(|t| (olds[t][memory][k], values[t]));
                            let steps = seen.map(|(old, value)| (old, plain[k](old, value)));
                            let what = format!("{}, memory {memory}", [$(stringify!($atomic)),*][k]);
                            assert_serial(starts[cell], steps, ends[cell][k], &what);
                        }
                    }
                }
                Ok(())
            }
        }
    };
}

/// In any serial order, each value that a cell takes is either replaced by one step or is the last.
fn assert_serial<T: std::fmt::Debug>(start: T, steps: impl Iterator<Item = (T, T)>, end: T, what: &str) {
    let (mut taken, mut given_up) = (vec![format!("{start:?}")], vec![format!("{end:?}")]);
    for (old, new) in steps {
        given_up.push(format!("{old:?}"));
        taken.push(format!("{new:?}"));
    }
    taken.sort();
    given_up.sort();
    assert_eq!(taken, given_up, "{what}");
}

macro_rules! integer_atomics {
    ($($test:ident: $t:ty;)*) => {$(
        atomics!($test: $t, [0, 1, 5, !0, !6, <$t>::MAX / 3, <$t>::MAX, <$t>::MAX / 2 + 1], |cell, old, v| {
            atomic_add(cell, v) => old.wrapping_add(v);
            atomic_sub(cell, v) => old.wrapping_sub(v);
            atomic_min(cell, v) => old.min(v);
            atomic_max(cell, v) => old.max(v);
            atomic_exchange(cell, v) => v;
            atomic_and(cell, v) => old & v;
            atomic_or(cell, v) => old | v;
            atomic_xor(cell, v) => old ^ v;
            atomic_compare_exchange(cell, v, !v) => if old == v { !v } else { old };
        });
    )*};
}

macro_rules! float_atomics {
    ($($test:ident: $t:ty;)*) => {$(
        atomics!($test: $t, [0.1, -99.0, -8.0, -3.0, 2.5, 1e20, <$t>::INFINITY, <$t>::NAN], |cell, old, v| {
            atomic_add(cell, v) => old + v;
            atomic_sub(cell, v) => old - v;
            atomic_min(cell, v) => old.min(v);
            atomic_max(cell, v) => old.max(v);
            atomic_exchange(cell, v) => v;
        });
    )*};
}

integer_atomics! {
    on_u32: u32;
    on_i32: i32;
    on_u64: u64;
    on_i64: i64;
}

float_atomics! {
    on_f32: f32;
    on_f64: f64;
}

// CUDA's own addition flushes the subnormal numbers among these, and their sums.
atomics!(on_tiny_f32: f32, [0.0, -0.0, 1e-45, -3e-39, f32::MIN_POSITIVE, -1.5e-38, 3e-31, -4e-31], |cell, old, v| {
    atomic_add(cell, v) => old + v;
    atomic_sub(cell, v) => old - v;
});

atomics!(wrapping_counters: u32, [0, 1, 2, 5, 6, u32::MAX], |cell, old, v| {
    atomic_inc(cell, v) => if old >= v { 0 } else { old + 1 };
    atomic_dec(cell, v) => if old == 0 || old > v { v } else { old - 1 };
});

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Totals {
    largest: f32,
    wide: u64,
    sum: f64,
    tickets: u32,
    product: u32,
}

#[kernel]
fn across_blocks(values: &[f32], totals: &mut Totals, holders: &mut [u32]) {
    let i = global_id().x;
    atomic_max(&mut totals.largest, values[i % values.len()]);
    atomic_add(&mut totals.wide, 1u64 << 32);
    atomic_add(&mut totals.sum, 0.5);
    holders[atomic_add(&mut totals.tickets, 1) as usize] = i as u32;
    let mut seen = atomic_load(&totals.product);
    loop {
        let found = atomic_compare_exchange(&mut totals.product, seen, seen.wrapping_mul(3));
        if found == seen {
            break;
        }
        seen = found;
    }
}

/// The last block to finish adds up what all the blocks wrote.
#[kernel]
fn last_block_sums(parts: &mut [u32], finished: &mut [u32], total: &mut [u32]) {
    if thread_idx().x == 0 {
        parts[block_idx().x] = block_idx().x as u32 + 1;
        memory_fence();
        if atomic_add(&mut finished[0], 1) as usize == grid_dim().x - 1 {
            memory_fence();
            atomic_store(&mut total[0], parts.iter().sum());
        }
    }
}

#[kernel]
fn loads_and_stores(wide: &mut [i64], floats: &mut [f32]) {
    let (t, cell) = (thread_idx().x, shared::<f32>());
    atomic_store(&mut wide[0], -(t as i64 + 1) * 0x1_0000_0001);
    atomic_store(cell, t as f32 + 0.5);
    sync_threads();
    wide[t + 1] = atomic_load(&wide[0]);
    floats[t] = atomic_load(cell);
}

/// Each lane has an address of its own, and neither operation is one instruction on a CPU.
#[kernel]
fn retries(rounds: u32, sums: &mut [f32], differences: &mut [i64]) {
    let cell = global_id().x % sums.len();
    for _ in 0..rounds {
        atomic_add(&mut sums[cell], 1.0);
        atomic_sub(&mut differences[cell], 3);
    }
}

gpu_tests::on_backends! { [cpu_avx2, cpu_avx512, cpu_neon]
    fn updates_that_lose_to_another_core_count_once(device: &Device) -> Result<()> {
        let (mut sums, mut differences) = ([0.0; 4], [0; 4]);
        retries(16, &mut sums, &mut differences).launch(device, 1 << 16)?;
        assert_eq!((sums, differences), ([(1 << 18) as f32; 4], [-3 << 18; 4]));
        Ok(())
    }
}

on_every_backend! {
    fn many_blocks_contend(device: &Device) -> Result<()> {
        let mut totals = Totals { largest: f32::NEG_INFINITY, wide: 0, sum: 0.0, tickets: 0, product: 1 };
        let mut holders = [0; 1024];
        across_blocks(&[-99.0, -8.0, -3.0], &mut totals, &mut holders).launch(device, Grid::new(16, 64))?;
        let product = 3u32.wrapping_pow(1024);
        assert_eq!(totals, Totals { largest: -3.0, wide: 1 << 42, sum: 512.0, tickets: 1024, product });
        holders.sort();
        assert_eq!(holders, std::array::from_fn(|i| i as u32));
        Ok(())
    }

    fn a_fence_hands_data_over(device: &Device) -> Result<()> {
        let mut total = [0];
        last_block_sums(&mut [0; 100], &mut [0], &mut total).launch(device, Grid::new(100, 8))?;
        assert_eq!(total, [5050]);
        Ok(())
    }

    fn one_store_wins_whole(device: &Device) -> Result<()> {
        let (mut wide, mut floats) = ([0; 41], [0.0; 40]);
        loads_and_stores(&mut wide, &mut floats).launch(device, Grid::new(1, 40))?;
        assert!((1..=40).any(|n| wide == [-n * 0x1_0000_0001; 41]), "{wide:?}");
        assert!((0..40).any(|t| floats == [t as f32 + 0.5; 40]), "{floats:?}");
        Ok(())
    }
}
