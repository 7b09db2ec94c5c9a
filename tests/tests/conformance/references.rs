//! References that differ from thread to thread, into local, shared, global and constant memory.

use std::cell::Cell;

use crate::support::*;

#[device]
fn larger<'a>(a: &'a u32, b: &'a u32) -> &'a u32 {
    if *a > *b { a } else { b }
}

#[device]
fn smallest(data: &mut [u32]) -> &mut u32 {
    let mut best = 0;
    for k in 1..data.len() {
        if data[k] < data[best] {
            best = k;
        }
    }
    &mut data[best]
}

#[device]
fn halves(data: &mut [u32; 4]) -> (&mut [u32], &mut [u32]) {
    data.split_at_mut(2)
}

#[device]
fn locals(a: u32, b: u32) -> [u32; 8] {
    let (mut x, mut y, mut cells) = (a, b, [b, 50, a, 25]);
    let chosen = match a % 3 {
        0 => &mut x,
        1 => &mut y,
        _ => &mut cells[b as usize % 4],
    };
    *chosen += 100;
    let again = &mut *chosen;
    *again += 1;

    *smallest(&mut cells) += 7;
    let (front, back) = halves(&mut cells);
    front[1] += back[0];

    let mut best = &x;
    for k in 0..b as usize % 5 {
        best = larger(best, &cells[k]);
    }
    let twice = &&best;
    let pointers = [&x, &y, &cells[3]];
    let mut moved = &a;
    let handle = &mut moved;
    if a < b {
        *handle = &b;
    }
    let temporary = &mut (a + b);
    *temporary += 1;
    [x, y, cells[0] + cells[1], cells[2] + cells[3], ***twice, *pointers[b as usize % 3], *moved, *temporary]
}

#[device]
struct Counted<'a> {
    calls: &'a Cell<u32>,
    last: Cell<Option<(u8, u32)>>,
}

#[device]
fn cells(a: u32, b: u32) -> [u32; 4] {
    let (calls, mut pair) = (Cell::new(0), [a, b].map(Cell::new));
    let counted = Counted { calls: &calls, last: Cell::new(None) };
    let note = |value: u32| {
        counted.calls.update(|count| count + 1);
        counted.last.replace(Some((1, value))).map_or(0, |(_, last)| last)
    };
    let sum = (0..a % 5).map(&note).sum::<u32>() + note(calls.get());
    pair[a as usize % 2].swap(&pair[b as usize % 2]);
    pair[1].set(pair[0].take() + 1);
    *pair[0].get_mut() += counted.last.into_inner().unwrap().1;
    [sum, calls.get(), pair[0].get(), pair[1].get()]
}

like_rust! {
    into_locals: locals;
    a_cell_changes_through_shared_references: cells;
}

static TABLE: [u32; 4] = [40, 10, 30, 20];

#[device]
fn total(data: &[u32]) -> u32 {
    let mut record = 0;
    for value in data {
        record = mix(record, *value);
    }
    record
}

#[device]
fn transfer(from: &mut u32, to: &mut u32) {
    *to += *from / 2;
    *from /= 3;
}

/// Calls the same helpers with every combination of memories.
#[device]
fn each_memory(input: &[u32; 4], global: &mut [u32; 4], tile: &mut [u32; 4]) -> u32 {
    let mut local = [input[3], input[2], 9, 70];
    *tile = *input;
    *smallest(global) += 1;
    *smallest(tile) += 2;
    *smallest(&mut local) += 3;
    transfer(&mut global[0], &mut tile[1]);
    transfer(&mut tile[2], &mut local[3]);
    transfer(&mut local[0], &mut global[1]);
    total(input) ^ total(global) ^ total(tile) ^ total(&local) ^ total(&TABLE)
}

/// One reference or slice that points into a different memory in each thread.
#[device]
fn any_memory(input: &[u32; 4], global: &mut [u32; 4], tile: &mut [u32; 4]) -> u32 {
    let mut local = [1, 2, 3, input[2]];
    *tile = *input;
    let target = match input[0] % 3 {
        0 => &mut global[1],
        1 => &mut tile[2],
        _ => &mut local[0],
    };
    *target += 1000;
    let source: &[u32] = match input[1] % 4 {
        0 => global,
        1 => &tile[1..],
        2 => &local,
        _ => &TABLE,
    };
    total(source) ^ *larger(&input[3], &local[3])
}

macro_rules! across_memories {
    ($($test:ident: $function:ident;)*) => {
        on_every_backend! {$(
            fn $test(device: &Device) -> Result<()> {
                #[kernel]
                fn run(inputs: &[[u32; 4]], globals: &mut [[u32; 4]], out: &mut [u32]) {
                    let (i, tiles) = (global_rank(), shared::<[[u32; 4]; 35]>());
                    out[i] = $function(&inputs[i], &mut globals[i], &mut tiles[thread_rank()]);
                }

                let numbers = small_numbers(70 * 8);
                let (inputs, before) = numbers.as_chunks::<4>().0.split_at(70);
                let (mut globals, mut out) = (before.to_vec(), [0; 70]);
                run(inputs, &mut globals, &mut out).launch(device, Grid::new(2, (7, 5)))?;
                for i in 0..70 {
                    let mut global = before[i];
                    let expected = $function(&inputs[i], &mut global, &mut [0; 4]);
                    assert_eq!((out[i], globals[i]), (expected, global), "thread {i}");
                }
                Ok(())
            }
        )*}
    };
}

across_memories! {
    one_helper_for_every_memory: each_memory;
    one_reference_into_any_memory: any_memory;
}

#[kernel]
fn route(keys: &[u32], evens: &mut [u32], odds: &mut [u32]) {
    let i = global_id().x;
    let side = if keys[i] % 2 == 0 { evens } else { odds };
    side[i] = keys[i] + side.len() as u32;
}

on_every_backend! {
    fn each_thread_picks_a_buffer(device: &Device) -> Result<()> {
        let keys = small_numbers(50);
        let (mut evens, mut odds) = ([0; 50], [0; 60]);
        route(&keys, &mut evens, &mut odds).launch(device, 50)?;
        for (i, key) in keys.into_iter().enumerate() {
            assert_eq!((evens[i], odds[i]), if key % 2 == 0 { (key + 50, 0) } else { (0, key + 60) });
        }
        Ok(())
    }
}
