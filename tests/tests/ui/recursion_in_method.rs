use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Tree;

#[device]
impl Tree {
    fn depth(n: u32) -> u32 {
        if n == 0 { 0 } else { 1 + Self::depth(n / 2) }
    }
}

fn main() {}
