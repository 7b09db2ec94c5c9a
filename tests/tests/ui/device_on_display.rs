use std::fmt;

use gpu_runtime::prelude::*;

#[device]
struct Metres(f32);

#[device]
impl fmt::Display for Metres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} m", self.0)
    }
}

fn main() {}
