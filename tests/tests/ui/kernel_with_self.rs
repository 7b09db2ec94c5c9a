use gpu_runtime::prelude::*;

struct Filter;

impl Filter {
    #[kernel]
    fn run(&self, out: &mut [u32]) {
        out[0] = 1;
    }
}

fn main() {}
