//! The standard traits of the public types. A change to a private field could take `Send` or `Sync` away.

use std::{fmt::Debug, hash::Hash};

use gpu_runtime::{
    algorithms::{Max, Min, Sum},
    random::Philox,
    *,
};

const fn crosses_threads<T: Debug + Send + Sync>() {}
const fn is_sent<T: Debug + Send>() {}
const fn is_a_key<T: Clone + Debug + Eq + Hash + Send + Sync>() {}

const _: () = {
    crosses_threads::<(Buffer<u8>, BufferView<u8>, BufferViewMut<u8>, Mirror<u8>, Pinned<u8>)>();
    crosses_threads::<(Stream, Scope, Event, Module, RawKernel, Error)>();
    crosses_threads::<(Graph, GraphPart, Readback<u8>, Profiler, Profile)>();
    is_sent::<(Launch, RawLaunch)>();
    is_a_key::<(Device, DeviceInfo, ApiStatus, BlockLimits, EmulatorOptions, Grid, Philox, Sum, Min, Max)>();
};

#[test]
fn generators_at_one_position_are_equal_however_they_got_there() {
    let mut drawn = Philox::new(1, 2);
    for position in 0..9 {
        let mut sought = Philox::new(1, 2);
        sought.next_u32();
        sought.seek(position);
        assert_eq!(sought, drawn);
        drawn.next_u32();
        assert_ne!(sought, drawn);
    }
}
