//! Memory on devices, and copies to, from and between them.

mod allocation;
mod binding;
mod buffer;
mod copy;
mod elements;
mod mirror;
mod pinned;
mod view;

pub(crate) use allocation::{Access, Allocation};
pub use binding::Binding;
pub(crate) use binding::{Bindings, Epilogue, needs_scope};
pub use buffer::Buffer;
pub(crate) use copy::{Copying, filling};
pub use elements::{Elements, ElementsMut};
pub(crate) use elements::{Sink, Source};
pub use mirror::{Mirror, Side};
pub use pinned::Pinned;
pub use view::{BufferView, BufferViewMut};
