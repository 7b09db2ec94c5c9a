use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [bool]) {
    out[0] = std::task::ready!(std::task::Poll::Ready(true));
}

fn main() {}
