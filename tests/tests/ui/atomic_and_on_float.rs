use gpu_runtime::prelude::*;

#[kernel]
fn k(cells: &mut [f32]) {
    atomic_and(&mut cells[0], 1.0);
}

fn main() {}
