//! What only a kernel can do.

mod atomic;
mod block;
mod position;
mod view;

pub use atomic::*;
pub use block::*;
pub use position::*;
pub use view::*;
