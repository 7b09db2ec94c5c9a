use gpu_runtime::{offload, prelude::*};

fn halve(x: f32) -> f32 {
    x / 2.0
}

fn captures_the_heap(device: &Device, x: &[f32], rows: Vec<Vec<f32>>) {
    let _ = offload!(device, x.par_iter().map(|x| x * rows[0][0]).sum::<f32>());
}

fn calls_the_host(device: &Device, x: &[f32]) {
    let _ = offload!(device, x.par_iter().map(|&x| halve(x)).sum::<f32>());
}

fn elements_on_the_heap(device: &Device, names: &[String]) {
    let _ = offload!(device, names.par_iter().count());
}

fn floats_have_no_order(device: &Device, x: &[f32]) {
    let _ = offload!(device, x.par_iter().copied().max());
}

fn numbered_after_a_filter(device: &Device, x: &[u32]) {
    let _ = offload!(device, x.par_iter().filter(|n| **n > 0).enumerate().count());
}

fn reference_into_a_buffer(device: &Device, x: &Buffer<u32>) {
    let _ = offload!(device, x.par_iter().max());
}

fn mistyped(device: &Device, x: &[f32]) {
    let _ = offload!(device, x.par_iter().map(|x| x.sqroot()).sum::<f32>());
}

fn main() {}
