//! Memory on devices, and copies to, from and between them.

mod allocation;
mod binding;
mod buffer;
mod conversion;
mod copy;
mod elements;
mod mirror;
mod pinned;
mod view;

pub(crate) use allocation::{Access, Allocation};
pub use binding::{Binding, Bindings};
pub(crate) use binding::{Epilogue, needs_scope};
pub use buffer::Buffer;
pub use conversion::ConversionError;
pub(crate) use copy::{Copying, filling, room_for};
pub use elements::{Elements, ElementsMut};
pub(crate) use elements::{Flat, Sink, Source};
pub use mirror::{Mirror, Side};
pub use pinned::Pinned;
pub use view::{BufferView, BufferViewMut};
