//! A CUDA GPU against CUB and cuBLAS, which nvcc builds when the benchmark runs.

use std::{
    ffi::c_int,
    fs,
    process::Command,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use cudarc::driver::{CudaStream, DevicePtr, sys::CUstream};
use gpu_runtime::{
    BufferView, Stream, Widen,
    algorithms::{self, Epilogue, enqueue},
    interop,
    prelude::*,
};
use half::f16;
use libloading::Library;

use super::{Table, whole_floats};
use crate::contest::timed;

/// The calls that are queued at once, so that the wait for them is small beside their time.
const BATCH: u32 = 20;

/// As in `peers.cu`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
enum Algorithm {
    Sum,
    SumToHost,
    Scan,
    Sort,
    Matmul,
    HalfMatmul,
}

type Peer = unsafe extern "C" fn(Algorithm, CUstream, c_int, u64, u64, u64) -> c_int;

pub struct Peers {
    peer: Peer,
    /// One stream, as each side knows it.
    ours: Stream,
    theirs: Arc<CudaStream>,
}

impl Peers {
    pub fn build(device: &Device) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("peers.cu"), include_str!("peers.cu"))?;
        let arguments = "-O3 -arch=native -shared -Xcompiler -fPIC peers.cu -lcublas -o peers.so".split(' ');
        let nvcc =
            Command::new("nvcc").args(arguments).current_dir(&folder).output().context("cannot run nvcc")?;
        ensure!(nvcc.status.success(), "nvcc: {}", String::from_utf8_lossy(&nvcc.stderr));
        // SAFETY: `peers.cu` defines the function so, and the library is never unloaded.
        let peer =
            unsafe { *Box::leak(Box::new(Library::new(folder.path().join("peers.so"))?)).get("peer")? };
        let theirs = interop::cudarc::context(device)?.new_stream()?;
        Ok(Self { peer, ours: interop::cudarc::stream(theirs.clone())?, theirs })
    }

    pub fn print(&self, table: &Table) -> Result<()> {
        table.start(&format!("Algorithms on {} against CUB and cuBLAS", self.ours.device()));
        self.sum(table)?;
        self.scan(table)?;
        self.sort(table)?;
        let side = table.len.isqrt();
        self.gemm::<f32>(table, Algorithm::Matmul, side / 4, 0.75)?;
        self.gemm::<f32>(table, Algorithm::Matmul, side, 0.85)?;
        self.gemm::<f16>(table, Algorithm::HalfMatmul, side, 0.5)
    }

    fn address<T: DeviceCopy, const N: usize>(&self, view: BufferView<'_, T, N>) -> Result<u64> {
        Ok(interop::cudarc::lend(view, &self.theirs, |view| view.device_ptr(&self.theirs).0)?)
    }

    /// A function that runs the peer on `[a, b, c]`. Only `self.ours` and the caller's waits order it.
    ///
    /// # Safety
    /// The addresses must be of buffers that suit the algorithm and `n`, and outlive the work.
    unsafe fn bind(&self, algorithm: Algorithm, n: usize, [a, b, c]: [u64; 3]) -> impl Fn() -> Result<()> {
        move || {
            // SAFETY: the caller's.
            let status = unsafe { (self.peer)(algorithm, self.theirs.cu_stream(), n.try_into()?, a, b, c) };
            ensure!(status == 0, "the peer's {algorithm:?} failed with {status}");
            Ok(())
        }
    }

    /// The time of one of `calls` in a row, by the device's clock.
    fn time(&self, calls: u32, mut call: impl FnMut() -> Result<()>) -> Result<Duration> {
        let start = self.ours.record()?;
        (0..calls).try_for_each(|_| call())?;
        Ok(self.ours.record()?.elapsed_since(&start)? / calls)
    }

    /// Runs the peer, and compares its result with ours.
    fn check<T: DeviceCopy + PartialEq, const N: usize>(
        &self,
        peer: impl Fn() -> Result<()>,
        results: [&Buffer<T, N>; 2],
    ) -> Result<()> {
        self.time(1, peer)?;
        ensure!(results[0].to_vec()? == results[1].to_vec()?, "the results differ");
        Ok(())
    }

    fn sum(&self, table: &Table) -> Result<()> {
        let (stream, device) = (&self.ours, self.ours.device());
        let values = device.upload(&whole_floats(table.len, 1))?;
        let (mut total, expected) = (device.upload_value(0.0)?, device.upload_value(0.0f32)?);
        let addresses = [self.address(values.as_view())?, 0, self.address(expected.as_view())?];
        // SAFETY: `a` has the floats and `c` room for one.
        let [peer, to_host] =
            [Algorithm::Sum, Algorithm::SumToHost].map(|sum| unsafe { self.bind(sum, table.len, addresses) });
        enqueue::sum(stream, &values, &mut total)?;
        self.check(&peer, [&total, &expected]).context("sum")?;
        let mut ours = || self.time(BATCH, || Ok(enqueue::sum(stream, &values, &mut total)?));
        table.row("sum of f32", 0.9, &mut ours, &mut [&mut || self.time(BATCH, &peer)])?;

        let mut peer = || {
            let start = Instant::now();
            to_host().map(|()| start.elapsed())
        };
        table.row(
            "sum, to the host",
            0.9,
            &mut || timed(|| algorithms::sum(&values).map(drop)),
            &mut [&mut peer],
        )
    }

    fn scan(&self, table: &Table) -> Result<()> {
        let (stream, device, integers) = (&self.ours, self.ours.device(), table.integers());
        let (mut values, expected) = (device.upload(&integers)?, device.upload(&integers)?);
        // SAFETY: `c` has the integers.
        let peer =
            unsafe { self.bind(Algorithm::Scan, table.len, [0, 0, self.address(expected.as_view())?]) };
        enqueue::inclusive_sum(stream, &mut values)?;
        self.check(&peer, [&values, &expected]).context("scan")?;
        let mut ours = || self.time(BATCH, || Ok(enqueue::inclusive_sum(stream, &mut values)?));
        table.row("scan of u32", 0.7, &mut ours, &mut [&mut || self.time(BATCH, &peer)])
    }

    fn sort(&self, table: &Table) -> Result<()> {
        let (stream, device) = (&self.ours, self.ours.device());
        let unsorted = device.upload(&table.integers())?;
        let copy = || device.upload_array::<u32, 1>(&unsorted);
        let (mut keys, spare, mut expected) = (copy()?, copy()?, copy()?);
        let addresses = [0, self.address(spare.as_view())?, self.address(expected.as_view())?];
        // SAFETY: `c` has the keys, and `b` room for them.
        let sort = unsafe { self.bind(Algorithm::Sort, table.len, addresses) };
        enqueue::sort(stream, &mut keys)?;
        self.check(&sort, [&keys, &expected]).context("sort")?;
        let mut ours = || {
            stream.copy::<u32, 1, 1>(&unsorted, &mut keys)?;
            self.time(1, || Ok(enqueue::sort(stream, &mut keys)?))
        };
        let mut peer = || {
            stream.copy::<u32, 1, 1>(&unsorted, &mut expected)?;
            self.time(1, &sort)
        };
        table.row("sort of u32", 0.9, &mut ours, &mut [&mut peer])
    }

    /// `T` is the algorithm's element.
    fn gemm<T: Widen<Wide = f32> + PartialEq>(
        &self,
        table: &Table,
        algorithm: Algorithm,
        n: usize,
        target: f64,
    ) -> Result<()> {
        let (stream, device) = (&self.ours, self.ours.device());
        let matrix = |seed| {
            device
                .upload_shaped([n, n], &Vec::from_iter(whole_floats(n * n, seed).into_iter().map(T::narrow)))
        };
        let (a, b, mut product, expected) = (matrix(1)?, matrix(2)?, matrix(3)?, matrix(4)?);
        let addresses =
            [self.address(a.as_view())?, self.address(b.as_view())?, self.address(expected.as_view())?];
        // SAFETY: each is a square matrix of this size, with the algorithm's elements.
        let peer = unsafe { self.bind(algorithm, n, addresses) };
        let multiply = |product: &mut Buffer<T, 2>| enqueue::gemm(stream, &a, &b, product, Epilogue::new());
        let name = format!("f{} product, {n}²", 8 * size_of::<T>());
        multiply(&mut product)?;
        self.check(&peer, [&product, &expected]).context(name.clone())?;
        let mut ours = || self.time(BATCH / 4, || Ok(multiply(&mut product)?));
        table.row(&name, target, &mut ours, &mut [&mut || self.time(BATCH / 4, &peer)])
    }
}
