#[kernel]
fn block_sum(x: &[u32], total: &mut u32) {
    let sums = shared::<[u32; 4]>();
    let mut sum = x[global_id().x];
    for step in [16, 8, 4, 2, 1] {
        sum += warp::shuffle_down(sum, step);
    }
    if lane_id() == 0 {
        sums[thread_idx().x / 32] = sum;
    }
    sync_threads();
    if thread_idx().x == 0 {
        atomic_add(total, sums.iter().sum());
    }
}
