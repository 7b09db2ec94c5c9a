//! Memory on devices, and copies to, from and between them.

mod allocation;
mod binding;
mod buffer;
mod conversion;
mod copy;
mod elements;
mod mirror;
mod packing;
mod pinned;
mod strided;
mod view;

pub(crate) use allocation::{Access, Allocation};
pub use binding::{Binding, Bindings};
pub(crate) use binding::{Epilogue, needs_scope};
pub use buffer::Buffer;
pub use conversion::ConversionError;
pub(crate) use copy::{Copying, filling, room_for};
pub use elements::{Elements, ElementsMut};
pub(crate) use elements::{Flat, Sink, Source, Strided};
pub use mirror::{Mirror, Side};
pub use pinned::Pinned;
pub(crate) use strided::Irregular;
pub use strided::{StridedBufferView, StridedBufferViewMut};
pub use view::{BufferView, BufferViewMut};
