use gpu_runtime::offload;

fn main() {
    let _ = offload!(&gpu_runtime::Device::cpu(), (0..9u32).into_par_iter().flat_map(|n| 0..n).sum::<u32>());
}
