use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Inner {
    a: u32,
    b: u8,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Outer {
    inner: Inner,
}

#[kernel]
fn k(outer: Outer, out: &mut [u32]) {
    out[0] = outer.inner.a;
}

fn main() {}
