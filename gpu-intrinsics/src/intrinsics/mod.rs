//! What kernels have besides `std`.

mod atomic;
pub mod block;
pub mod mma;
mod position;
mod sharing;
pub(crate) mod strided;
mod view;
pub mod warp;
mod widen;

pub use atomic::*;
pub use position::*;
pub use sharing::*;
pub use strided::{StridedView, StridedViewMut};
pub use view::*;
pub use widen::Widen;
