//! What vectorising needs to know of a prepared function.

mod neighbours;
mod shape;
mod structure;
mod width;

pub use neighbours::{Neighbour, Neighbours};
pub use shape::{Divisor, Guard, Lanes, Pattern, Shape, Shapes, is_always_readable, needs_host};
pub use structure::Structure;
pub use width::Widths;
