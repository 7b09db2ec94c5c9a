//! Extents and positions in three dimensions.

/// A position or an extent along x, y and z.
///
/// A `usize` or a pair converts to an extent whose missing axes are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, gpu_macros::DeviceCopy)]
#[device_copy(crate = crate)]
#[repr(C)]
pub struct Dim3 {
    /// The axis along which neighbouring threads lie.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The third axis.
    pub z: usize,
}

impl From<usize> for Dim3 {
    fn from(x: usize) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(usize, usize)> for Dim3 {
    fn from((x, y): (usize, usize)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(usize, usize, usize)> for Dim3 {
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self { x, y, z }
    }
}

impl From<Dim3> for [usize; 3] {
    fn from(Dim3 { x, y, z }: Dim3) -> Self {
        [x, y, z]
    }
}
