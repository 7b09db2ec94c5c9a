use gpu_runtime::{offload, prelude::*};

fn main() {
    let _ = offload!(&Device::cpu(), (0..9u32).into_par_iter().flat_map(|n| 0..n).sum::<u32>());
}
