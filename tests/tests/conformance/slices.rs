//! The methods of slices and arrays, on a part whose start and length differ in each thread.

use std::array;

use crate::support::*;

#[device]
fn record(data: &[u32]) -> u32 {
    let mut record = 0;
    for k in 0..data.len() {
        record = mix(record, data[k]);
    }
    record
}

#[device]
fn reading(data: &mut [u32], n: usize) -> [u32; 14] {
    let data = &*data;
    let cut = n.min(data.len());
    let (front, back) = data.split_at(cut);
    let (mut chunks, mut windows) = (0, 0);
    for chunk in data.chunks_exact(n % 3 + 1) {
        chunks = mix(chunks, record(chunk));
    }
    for chunk in data.chunks(3) {
        chunks = mix(chunks, record(chunk));
    }
    for window in data.windows(n % 3 + 1) {
        windows = mix(windows, record(window));
    }
    [
        data.len() as u32 * 2 + data.is_empty() as u32,
        record(&data[..cut]) ^ record(&data[cut..]),
        record(&data[cut / 2..cut][..]),
        if cut > 0 { record(&data[..=cut - 1]) ^ record(&data[cut / 2..=cut - 1]) } else { 0 },
        data.get(n).copied().unwrap_or(777),
        data.get(1..n).map_or(777, record),
        *data.first().unwrap_or(&777),
        data.last().map_or(777, |last| *last),
        // SAFETY: the index was just checked.
        if n < data.len() { unsafe { *data.get_unchecked(n) } } else { 0 },
        mix(record(front), record(back)),
        chunks,
        windows,
        data.split_first().map_or(0, |(head, tail)| head + tail.len() as u32),
        data.contains(&(n as u32)) as u32 + 2 * (front == back) as u32,
    ]
}

#[device]
fn writing(data: &mut [u32], n: usize) -> [u32; 6] {
    let (len, mut steps) = (data.len(), [0; 6]);
    if n < len {
        data.swap(n, len / 2);
        // SAFETY: the index was just checked.
        unsafe { *data.get_unchecked_mut(n) += 1 };
    }
    steps[0] = record(data);
    if let Some(cell) = data.get_mut(n) {
        *cell += 100;
    }
    if let Some(first) = data.first_mut() {
        *first += 200;
    }
    if let Some(last) = data.last_mut() {
        *last += 300;
    }
    steps[1] = record(data);
    data.reverse();
    steps[2] = record(data);
    for chunk in data.chunks_exact_mut(2) {
        chunk[0] += chunk[1];
    }
    steps[3] = record(data);
    let (front, back) = data.split_at_mut(len / 2);
    back[..len / 2].copy_from_slice(front);
    front[..n.min(len / 2)].fill(n as u32);
    steps[4] = record(data);
    let mut own = [9; 8];
    own[..len].copy_from_slice(data);
    steps[5] = record(&own);
    steps
}

/// Runs a `fn(&mut [u32], usize) -> [u32; N]` on a buffer's row and on a local copy of it.
macro_rules! on_rows {
    ($($test:ident: $function:ident, $count:literal;)*) => {
        on_every_backend! {$(
            fn $test(device: &Device) -> Result<()> {
                #[kernel]
                fn run(rows: &mut [[u32; 8]], out: &mut [[u32; $count]], local_out: &mut [[u32; $count]]) {
                    let i = global_id().x;
                    let (start, end, n) = (i % 2, (i / 2 % 9).max(i % 2), i / 18);
                    let mut local = rows[i];
                    local_out[i] = $function(&mut local[start..end], n);
                    out[i] = $function(&mut rows[i][start..end], n);
                }

                let mut rows = small_numbers(180 * 8).as_chunks::<8>().0.to_vec();
                rows.iter_mut().step_by(3).for_each(|row| *row = row.map(|value| value % 3));
                let (mut changed, [mut out, mut local_out]) = (rows.clone(), [[[0; $count]; 180]; 2]);
                run(&mut changed, &mut out, &mut local_out).launch(device, 180)?;
                let threads: Vec<usize> = (0..180).collect();
                let on_host = |&i: &usize| $function(&mut rows[i][i % 2..(i / 2 % 9).max(i % 2)], i / 18);
                let expected: Vec<_> = threads.iter().map(on_host).collect();
                assert_rows(&threads, out.as_flattened(), &expected);
                assert_rows(&threads, local_out.as_flattened(), &expected);
                assert_same(&changed, &rows);
                Ok(())
            }
        )*}
    };
}

pub(crate) use on_rows;

on_rows! {
    reading_methods: reading, 14;
    writing_methods: writing, 6;
}

#[device]
fn arrays(a: u32, b: u32) -> [u32; 6] {
    let mut calls = 0;
    let mut made: [u32; 5] = array::from_fn(|k| {
        calls = mix(calls, k as u32);
        a * k as u32 + b
    });
    let halves = made.map(|n| (n as f32 / 2.0, n % 2 == 0));
    made.swap(0, a as usize % 5);
    made.as_mut_slice()[1] += 1;
    let mut rows = [[a; 2]; 3];
    rows[b as usize % 3].fill(b);
    let (half, even) = halves[b as usize % 5];
    [
        calls,
        record(made.as_slice()),
        half as u32 + even as u32,
        record(&core::array::from_fn::<_, 3, _>(|k| rows[k][1])),
        made.get(a as usize).copied().unwrap_or(0),
        rows[1..].len() as u32 + rows[1..][a as usize % 2][0],
    ]
}

like_rust! { from_fn_and_map: arrays; }
