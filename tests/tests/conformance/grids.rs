//! Exactly the threads that were asked for run, and each knows where it is.

use crate::support::*;

#[device]
fn flatten(at: Dim3, size: Dim3) -> usize {
    (at.z * size.y + at.y) * size.x + at.x
}

#[device]
fn axes(Dim3 { x, y, z }: Dim3) -> [usize; 3] {
    [x, y, z]
}

#[kernel]
fn visit(size: [usize; 3], visits: &mut [u32]) {
    assert!(axes(global_size()) == size);
    visits[flatten(global_id(), global_size())] += 1;
}

#[kernel]
fn positions(out: &mut [[[usize; 3]; 6]]) {
    let all = [thread_idx(), block_idx(), block_dim(), grid_dim(), global_id(), global_size()];
    out[flatten(global_id(), global_size())] = all.map(axes);
}

#[kernel]
fn warp_lanes(out: &mut [[usize; 2]]) {
    out[global_rank()] = [lane_id(), warp_size()];
}

#[kernel]
fn lengths(a: &[u64], b: &mut [u8], out: &mut [usize]) {
    out[0] = a.len() + b.len() + a.iter().count() + b.get(0).is_some() as usize;
}

#[kernel]
fn far_threads(out: &mut [u64]) {
    let i = global_id().x;
    if i >= 1 << 32 {
        // PoCL makes a plain store a masked one in all threads, which takes a minute at addresses that are not mapped.
        atomic_add(&mut out[i - (1 << 32)], i as u64);
    }
}

#[kernel]
fn needs_barrier() {
    sync_threads();
}

#[kernel]
fn needs_shared(out: &mut [u32]) {
    let cells = shared::<[u32; 1024]>();
    cells[thread_rank()] = 1;
    out[global_id().x] = cells[thread_rank()];
}

fn check_visits(device: &Device, (x, y, z): (usize, usize, usize)) -> Result<()> {
    let mut visits = vec![0; x * y * z];
    visit([x, y, z], &mut visits).launch(device, (x, y, z))?;
    assert!(visits.iter().all(|&count| count == 1), "{x} by {y} by {z}");
    Ok(())
}

fn check_positions(
    device: &Device,
    blocks: (usize, usize, usize),
    block: (usize, usize, usize),
) -> Result<()> {
    let mut out = vec![[[0; 3]; 6]; volume(blocks) * volume(block)];
    positions(&mut out).launch(device, Grid::new(blocks, block))?;
    let (blocks, block) = (<[usize; 3]>::from(blocks), <[usize; 3]>::from(block));
    let size = [0, 1, 2].map(|axis| blocks[axis] * block[axis]);
    for (i, got) in out.into_iter().enumerate() {
        let id = [i % size[0], i / size[0] % size[1], i / size[0] / size[1]];
        let (thread, of) = ([0, 1, 2].map(|k| id[k] % block[k]), [0, 1, 2].map(|k| id[k] / block[k]));
        assert_eq!(got, [thread, of, block, blocks, id, size]);
    }
    Ok(())
}

on_every_backend! {
    fn wide_grids_run_each_thread_once(device: &Device) -> Result<()> {
        check_visits(device, (9001, 1, 1))?;
        check_visits(device, (4400, 9, 1))
    }

    fn exact_grids_run_each_thread_once(device: &Device) -> Result<()> {
        for threads in [0, 1, 7, 32, 257, 1009] {
            check_visits(device, (threads, 1, 1))?;
        }
        for size in [(1, 70, 1), (37, 19, 1), (300, 3, 1), (5, 0, 1), (5, 6, 7), (1, 1, 100), (33, 2, 9)] {
            check_visits(device, size)?;
        }
        Ok(())
    }

    fn indices_in_every_block_shape(device: &Device) -> Result<()> {
        BLOCKS.into_iter().try_for_each(|block| check_positions(device, (3, 2, 2), block))
    }

    fn huge_grids_with_more_blocks_than_cuda_takes_along_y_or_z(device: &Device) -> Result<()> {
        check_positions(device, (1, 70_000, 1), (1, 1, 1))?;
        check_positions(device, (1, 1, 70_000), (1, 1, 1))
    }

    fn cover_rounds_up_to_whole_blocks(device: &Device) -> Result<()> {
        let mut visits = [0; 14 * 10];
        visit([14, 10, 1], &mut visits).launch(device, Grid::cover((8, 10), (7, 5)))?;
        assert_eq!(visits, [1; 140]);
        Ok(())
    }

    fn lanes_count_through_a_block(device: &Device) -> Result<()> {
        for block in BLOCKS {
            let mut out = vec![[0; 2]; 2 * volume(block)];
            warp_lanes(&mut out).launch(device, Grid::new(2, block))?;
            let width = out[0][1];
            assert!(width.is_power_of_two());
            assert_same(&out, &Vec::from_iter((0..out.len()).map(|i| [i % volume(block) % width, width])));
        }
        Ok(())
    }

    fn empty_slices(device: &Device) -> Result<()> {
        let mut out = [9];
        lengths(&[0; 0], &mut device.zeros::<u8>(0)?, &mut out).launch(device, 1)?;
        assert_eq!(out, [0]);
        Ok(())
    }

    fn cooperating_threads_need_whole_blocks(device: &Device) -> Result<()> {
        for result in [
            needs_barrier().launch(device, 64),
            needs_shared(&mut [0; 64]).launch(device, 64),
            positions(&mut [[[0; 3]; 6]]).launch(device, 1),
        ] {
            let error = failure(result);
            assert!(error.contains("Grid::cover"), "{error}");
        }
        needs_barrier().launch(device, Grid::cover(64, 32))
    }
}

// Back ends that run one thread at a time would take minutes.
on_backends! {
    [cpu_avx2, cpu_avx512, cpu_neon, opencl]
    fn huge_grids_with_more_threads_than_32_bits_count(device: &Device) -> Result<()> {
        let mut out = [0; 8];
        far_threads(&mut out).launch(device, (1usize << 32) + 8)?;
        assert_eq!(out, std::array::from_fn(|i| (1 << 32) + i as u64));
        Ok(())
    }
}
