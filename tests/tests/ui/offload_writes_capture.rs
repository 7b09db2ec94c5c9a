use gpu_runtime::{offload, prelude::*};

fn main() {
    let mut counts = vec![0; 4];
    let _ = offload!(&Device::cpu(), (0..9).into_par_iter().for_each(|n| counts[n % 4] += 1));
}
