//! A kernel never compares field by field where the host's `==` is seen to do otherwise.

use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Tagged {
    key: u32,
    _tag: bool,
}

impl PartialEq for Tagged {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Near(f32);

#[device]
impl PartialEq for Near {
    fn eq(&self, other: &Self) -> bool {
        (self.0 - other.0).abs() < 0.5
    }
}

#[derive(Clone, Copy, DeviceCopy, PartialEq)]
enum Derived {
    Empty,
    Full(Near, f32, [bool; 2]),
    Optional(Option<u8>),
}

#[kernel]
fn compare_tagged(out: &mut [bool]) {
    out[0] = Some(Tagged { key: 1, _tag: true }) == Some(Tagged { key: 1, _tag: false });
}

#[kernel]
fn compare_derived(out: &mut [bool]) {
    out[0] = Derived::Full(Near(1.0), 2.0, [true; 2]) == Derived::Full(Near(1.25), 2.0, [true; 2]);
    out[1] = Derived::Empty == Derived::Optional(None);
}

#[test]
fn refuses_one_without_the_attribute() {
    let error = compare_tagged(&mut [false]).launch(&Device::cpu(), 1).unwrap_err().to_string();
    assert!(error.contains("Tagged` has a `PartialEq` of its own"), "{error}");
    assert!(error.contains("own_equality.rs:37"), "{error}");
}

#[test]
fn accepts_derived_and_marked_ones() {
    let mut out = [false, true];
    compare_derived(&mut out).launch(&Device::cpu(), 1).unwrap();
    assert_eq!(out, [true, false]);
}
