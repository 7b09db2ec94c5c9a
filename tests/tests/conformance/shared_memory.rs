//! One allocation a block for each place in the source and each instantiation.

use crate::support::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Entry {
    flag: bool,
    value: f64,
}

#[device]
fn scratch<T: Scalar, const N: usize>() -> &'static mut [T; N] {
    shared::<[T; N]>()
}

#[kernel]
fn allocations(out: &mut [[u64; 8]]) {
    let (t, base) = (thread_idx().x, global_id().x as u64 * 10);
    let bytes = shared::<[u8; 35]>();
    let (first, second) = (shared::<[u64; 35]>(), shared::<[u64; 35]>());
    let entries: &mut [Entry; 35] = shared();
    bytes[t] = t as u8;
    first[t] = base + 1;
    second[t] = base + 2;
    entries[t] = Entry { flag: t % 2 == 0, value: base as f64 };
    scratch::<u32, 35>()[t] = base as u32 + 3;
    scratch::<i32, 35>()[t] = base as i32 + 4;
    scratch::<u32, 36>()[t] = base as u32 + 5;
    sync_threads();
    let other = 34 - t;
    out[global_id().x] = [
        bytes[other] as u64,
        first[other],
        second[other],
        entries[other].value as u64,
        entries[other].flag as u64,
        scratch::<u32, 35>()[other] as u64,
        scratch::<i32, 35>()[other] as u64,
        scratch::<u32, 36>()[other] as u64,
    ];
}

#[kernel]
fn one_thread_overrides(chosen: usize, out: &mut [u32]) {
    let (cell, pair) = (shared::<u32>(), shared::<[u32; 2]>());
    (*cell, pair[1]) = (1, 2);
    sync_threads();
    if thread_idx().x == chosen {
        (*cell, pair[1]) = (10, 20);
    }
    sync_threads();
    out[global_id().x] = *cell + pair[1];
}

#[kernel]
fn transpose(width: usize, height: usize, input: &[u32], out: &mut [u32]) {
    let tile = shared::<[[u32; 17]; 16]>();
    let (t, corner) = (thread_idx(), (block_idx().x * 16, block_idx().y * 16));
    if corner.0 + t.x < width && corner.1 + t.y < height {
        tile[t.y][t.x] = input[(corner.1 + t.y) * width + corner.0 + t.x];
    }
    sync_threads();
    if corner.1 + t.x < height && corner.0 + t.y < width {
        out[(corner.0 + t.y) * height + corner.1 + t.x] = tile[t.x][t.y];
    }
}

#[kernel]
fn fill_and_sum<const N: usize>(out: &mut [usize]) {
    let cells = shared::<[u32; N]>();
    for k in (thread_idx().x..N).step_by(block_dim().x) {
        cells[k] = (k + block_idx().x) as u32;
    }
    sync_threads();
    if thread_idx().x == block_dim().x - 1 {
        out[block_idx().x] = cells.iter().map(|&cell| cell as usize).sum();
    }
}

fn check_size<const N: usize>(device: &Device, threads: usize) -> Result<()> {
    let mut out = [0; 3];
    fill_and_sum::<N>(&mut out).launch(device, Grid::new(3, threads))?;
    assert_eq!(out, [0, 1, 2].map(|block| N * (N - 1) / 2 + N * block));
    Ok(())
}

on_every_backend! {
    fn allocations_and_blocks_stay_apart(device: &Device) -> Result<()> {
        let mut out = vec![[0; 8]; 35 * 20];
        allocations(&mut out).launch(device, Grid::new(20, 35))?;
        for (i, got) in out.into_iter().enumerate() {
            let other = 34 - i as u64 % 35;
            let base = (i as u64 / 35 * 35 + other) * 10;
            assert_eq!(got, [other, base + 1, base + 2, base, 1 - other % 2, base + 3, base + 4, base + 5]);
        }
        Ok(())
    }

    fn a_variable_that_every_thread_initialises_is_still_shared(device: &Device) -> Result<()> {
        let mut out = [0; 128];
        one_thread_overrides(40, &mut out).launch(device, Grid::new(2, 64))?;
        assert_eq!(out, [30; 128]);
        Ok(())
    }

    fn a_tiled_transpose(device: &Device) -> Result<()> {
        let (input, mut out) = (small_numbers(37 * 21), [0; 37 * 21]);
        transpose(37, 21, &input, &mut out).launch(device, Grid::cover((37, 21), (16, 16)))?;
        assert_eq!(out, std::array::from_fn(|i| input[i % 21 * 37 + i / 21]));
        Ok(())
    }

    fn too_much_is_an_error(device: &Device) -> Result<()> {
        let error = failure(check_size::<{ 1 << 24 }>(device, 32));
        assert!(error.contains("shared memory"), "{error}");
        Ok(())
    }
}

on_backends! {
    [cpu, emulator]
    fn the_cpu_takes_1024_threads_and_64_kib(device: &Device) -> Result<()> {
        check_size::<{ 16 << 10 }>(device, 1024)
    }
}

/// Takes all that CUDA lets a kernel declare. The loop's bound comes from memory, so the block votes on faults.
#[kernel]
fn fills_it_and_votes(passes: &[u32], out: &mut [f32]) {
    let (t, tile) = (thread_idx().x, shared::<[f32; 12288]>());
    for _ in 0..passes[0] {
        tile[12287 - t] = out[t + passes[1] as usize] + 1.0;
        sync_threads();
        out[t] = tile[12287 - (t ^ 1)];
        sync_threads();
    }
}

#[kernel]
fn fills_it_with_warps(passes: &[u32], out: &mut [f32]) {
    let (t, tile) = (thread_idx().x, shared::<[f32; 12288]>());
    for _ in 0..passes[0] {
        tile[t] = gpu_runtime::warp::shuffle(out[t + passes[1] as usize], 0);
        sync_threads();
    }
    out[t] = tile[t];
}

on_every_backend! {
    fn a_vote_leaves_room_for_48_kib(device: &Device) -> Result<()> {
        let mut out = [0.0, 10.0];
        match fills_it_and_votes(&[1, 0], &mut out).launch(device, Grid::new(1, 2)) {
            Err(error) if device.info().shared_memory <= 48 << 10 => assert!(error.to_string().contains("shared")),
            outcome => assert_eq!(outcome.map(|()| out)?, [11.0, 1.0]),
        }
        Ok(())
    }
}

on_backends! {
    [cuda]
    fn a_vote_that_takes_shared_memory_is_counted(device: &Device) -> Result<()> {
        let text = failure(fills_it_with_warps(&[1, 0], &mut [0.0; 2]).launch(device, Grid::new(1, 2)));
        assert!(text.contains("49156 bytes of `shared` allocations"), "{text}");
        Ok(())
    }
}
