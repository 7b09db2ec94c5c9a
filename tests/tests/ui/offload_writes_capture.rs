use gpu_runtime::offload;

fn main() {
    let mut counts = vec![0; 4];
    let _ = offload!(&gpu_runtime::Device::cpu(), (0..9).into_par_iter().for_each(|n| counts[n % 4] += 1));
}
