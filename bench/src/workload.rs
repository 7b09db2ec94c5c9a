//! What each kernel's file supplies.

use std::fmt::Debug;

use gpu_runtime::{Launch, RawLaunch, Result, prelude::*};

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    /// Enough to check the answers, and to time a debug build.
    Small,
    Full,
}

impl Size {
    pub fn pick<T>(self, small: T, full: T) -> T {
        if self == Self::Small { small } else { full }
    }
}

/// One problem, whose answer is a slice of `T`.
pub struct Workload<T> {
    pub peers: Peers,
    pub threads: Threads,
    /// The bytes that have to cross the memory bus, if those bound its speed.
    pub streamed_bytes: Option<usize>,
    /// What the output holds beforehand.
    pub output: Vec<T>,
    pub bind: Bind<T>,
    /// The loop that a rayon user would write, which also gives the right answer.
    pub rayon: Plain<T>,
}

type Bind<T> = Box<dyn Fn(&Device) -> Result<Box<dyn Inputs<T>>> + Sync>;
type Plain<T> = Box<dyn Fn(&mut [T]) + Sync>;

/// The same algorithm by hand, each as a kernel named `peer`.
pub struct Peers {
    pub opencl: &'static str,
    /// If it names `ELEMENTS`, each thread takes so many along x, and the better of 1 and 4 counts.
    pub cuda: &'static str,
    /// An sm_90 opcode that comes a fixed number of times for each step of the work, however it is unrolled.
    pub unit: &'static str,
}

impl Peers {
    /// Each CUDA source, with the elements that a thread takes in it.
    pub fn cuda_texts(&self) -> impl Iterator<Item = (usize, String)> {
        let choices = if self.cuda.contains("ELEMENTS") { &[1, 4][..] } else { &[1] };
        choices.iter().map(|&elements| (elements, format!("#define ELEMENTS {elements}\n{}", self.cuda)))
    }
}

#[derive(Clone, Copy)]
pub struct Threads {
    all: Dim3,
    block: Option<Dim3>,
}

impl Threads {
    /// The runtime picks our block, and a peer takes the fastest of several.
    pub fn automatic(all: impl Into<Dim3>) -> Self {
        Self { all: all.into(), block: None }
    }

    pub fn in_blocks(all: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self { all: all.into(), block: Some(block.into()) }
    }

    /// The threads that do the same work if each takes so many elements along x.
    pub fn taking(self, elements: usize) -> Self {
        Self { all: Dim3 { x: self.all.x / elements, ..self.all }, ..self }
    }

    pub fn ours(self) -> Grid {
        self.block.map_or(self.all.into(), |block| Grid::cover(self.all, block))
    }

    pub fn for_peers(self, device: &Device) -> Vec<Grid> {
        if self.block.is_some() {
            return vec![self.ours()];
        }
        let fits = |&(x, y): &(usize, usize)| {
            x * y <= device.info().max_block.threads
                && self.all.x.is_multiple_of(x)
                && self.all.y.is_multiple_of(y)
        };
        let blocks = [(32, 8), (64, 4), (64, 1), (128, 1), (256, 1), (1024, 1), (4096, 1)];
        blocks.into_iter().filter(fits).map(|block| Grid::cover(self.all, block)).collect()
    }
}

/// An element of an output.
pub trait Answer: DeviceCopy + Debug + PartialEq {
    fn matches(self, expected: Self) -> bool {
        self == expected
    }
}

macro_rules! answers {
    ($($exact:ty),*; $($float:ty),*) => {
        $(impl Answer for $exact {})*
        $(impl Answer for $float {
            /// The bits must be the same. A NaN matches nothing, as it would hide the rest of a calculation.
            fn matches(self, expected: Self) -> bool {
                self.to_bits() == expected.to_bits() && !self.is_nan()
            }
        })*
    };
}

answers!(bool, u8, i8, u16, i16, u32, i32, u64, i64; f32, f64);

impl<T: Answer, const N: usize> Answer for [T; N] {
    fn matches(self, expected: Self) -> bool {
        self.into_iter().zip(expected).all(|(actual, expected)| actual.matches(expected))
    }
}

/// A workload's inputs, on one device.
pub trait Inputs<T>: Send + Sync {
    fn generated<'a>(&'a self, output: &'a mut Buffer<T>) -> Launch<'a>;
    /// Adds all the arguments but the last, which is the output.
    fn peer<'a>(&'a self, call: RawLaunch<'a>) -> RawLaunch<'a>;
}

pub fn inputs<B: Send + Sync + 'static, T>(
    buffers: B,
    generated: impl for<'a> Fn(&'a B, &'a mut Buffer<T>) -> Launch<'a> + Send + Sync + 'static,
    peer: impl for<'a> Fn(&'a B, RawLaunch<'a>) -> RawLaunch<'a> + Send + Sync + 'static,
) -> Box<dyn Inputs<T>> {
    struct Parts<B, G, P>(B, G, P);

    impl<B: Send + Sync, T, G, P> Inputs<T> for Parts<B, G, P>
    where
        G: for<'a> Fn(&'a B, &'a mut Buffer<T>) -> Launch<'a> + Send + Sync,
        P: for<'a> Fn(&'a B, RawLaunch<'a>) -> RawLaunch<'a> + Send + Sync,
    {
        fn generated<'a>(&'a self, output: &'a mut Buffer<T>) -> Launch<'a> {
            self.1(&self.0, output)
        }

        fn peer<'a>(&'a self, call: RawLaunch<'a>) -> RawLaunch<'a> {
            self.2(&self.0, call)
        }
    }

    Box::new(Parts(buffers, generated, peer))
}

/// `bind!(kernel(values; slices), peer(values))`. Both take their values, then the slices, then the output.
macro_rules! bind {
    ($kernel:ident($($value:expr),*; $($slice:ident),*), peer($($peer_value:expr),*)) => {{
        $(let $slice = $slice.clone();)*
        Box::new(move |_device| {
            Ok($crate::workload::inputs(
                ($(_device.upload(&$slice)?,)*),
                move |($($slice,)*), output| $kernel($($value,)* $($slice,)* output),
                move |($($slice,)*), call| call$(.value($peer_value))*$(.input($slice))*,
            ))
        })
    }};
}
pub(crate) use bind;
