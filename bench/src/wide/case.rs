//! What each kernel supplies, and how two devices meet on it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use gpu_runtime::{Launch, prelude::*};

use crate::{
    contest::{best_of_turn, check, fastest, timed},
    stats::Times,
    workload::{Answer, Size, Threads},
};

/// Makes a case's buffers on one device. Each device gets the same numbers.
pub struct Data {
    pub device: Device,
    pub rng: Rng,
    size: Size,
}

impl Data {
    /// Random elements repeat after so many, which keeps the set-up short. It is a prime, so that rows differ, and
    /// is more than a branch predictor learns.
    const PERIOD: usize = 65_521;

    pub fn pick<T>(&self, small: T, full: T) -> T {
        self.size.pick(small, full)
    }

    pub fn random<T: DeviceCopy, const N: usize>(
        &mut self,
        shape: [usize; N],
        draw: impl Fn(&mut Rng) -> T,
    ) -> Result<Buffer<T, N>> {
        let len: usize = shape.iter().product();
        let period: Vec<T> = (0..len.min(Self::PERIOD)).map(|_| draw(&mut self.rng)).collect();
        Ok(self.device.upload_shaped(shape, &period.repeat(len.div_ceil(Self::PERIOD))[..len])?)
    }

    pub fn upload<T: DeviceCopy>(&self, elements: &[T]) -> Result<Buffer<T>> {
        Ok(self.device.upload(elements)?)
    }

    pub fn zeros<T: DeviceCopy, const N: usize>(&self, shape: [usize; N]) -> Result<Buffer<T, N>> {
        Ok(self.device.zeros_shaped(shape)?)
    }
}

/// Launches a kernel that has been given its arguments.
type Run<'a> = &'a dyn Fn(Launch<'_>) -> gpu_runtime::Result<()>;
type Call<T, const N: usize> = Box<dyn Fn(&mut Buffer<T, N>, Run<'_>) -> gpu_runtime::Result<()>>;

/// A kernel with its inputs and its output, on one device.
pub struct Case<T, const N: usize = 1> {
    threads: Threads,
    output: Buffer<T, N>,
    call: Call<T, N>,
    agree: Box<dyn Fn(T, T) -> bool>,
}

impl<T: Answer, const N: usize> Case<T, N> {
    /// A case whose output has the same bits on every device. `call` gives the kernel its arguments, and runs it.
    pub fn new(
        threads: Threads,
        output: Buffer<T, N>,
        call: impl Fn(&mut Buffer<T, N>, Run<'_>) -> gpu_runtime::Result<()> + 'static,
    ) -> Result<Self> {
        Ok(Self { threads, output, call: Box::new(call), agree: Box::new(T::matches) })
    }

    /// A case with transcendental functions or float atomics. The bound is relative, but absolute below 1.
    pub fn within(
        bound: f64,
        threads: Threads,
        output: Buffer<T, N>,
        call: impl Fn(&mut Buffer<T, N>, Run<'_>) -> gpu_runtime::Result<()> + 'static,
    ) -> Result<Self>
    where
        T: Into<f64>,
    {
        let agree = move |a: T, b: T| (a.into() - b.into()).abs() <= bound * b.into().abs().max(1.0);
        Ok(Self { agree: Box::new(agree), ..Self::new(threads, output, call)? })
    }

    fn time(&mut self, grid: Grid) -> Result<Duration> {
        let device = self.output.device().clone();
        timed(|| (self.call)(&mut self.output, &|launch| launch.launch(&device, grid)))
    }

    fn answer(&mut self, before: &[T], grid: Grid) -> Result<Vec<T>> {
        self.output.copy_from::<1>(before)?;
        self.time(grid)?;
        Ok(self.output.to_vec()?)
    }
}

/// The CPU device and a driver.
pub struct Meeting {
    pub devices: [Device; 2],
    pub size: Size,
    pub rounds: usize,
}

impl Meeting {
    /// Finds the driver its best block, checks that the answers agree, and lets the devices take turns.
    pub fn run<T: Answer, const N: usize>(&self, case: fn(&mut Data) -> Result<Case<T, N>>) -> Result<Times> {
        let on = |device: &Device| {
            case(&mut Data { device: device.clone(), rng: Rng::with_seed(1), size: self.size })
        };
        let [cpu, driver] = &self.devices;
        let (mut ours, mut peer) = (on(cpu)?, on(driver)?);
        let (before, grid) = (ours.output.to_vec()?, ours.threads.ours());

        let mut grids = peer.threads.for_peers(driver);
        if !grids.contains(&grid) {
            grids.insert(0, grid);
        }
        let peer_grid = fastest(grids, self.rounds, |&grid| peer.time(grid)).context("on the driver")?;

        let expected = peer.answer(&before, peer_grid).context("on the driver")?;
        ensure!(expected != before, "the kernel changes nothing");
        check(&ours.answer(&before, grid)?, &expected, &ours.agree)?;

        let mut times = Times::default();
        for _ in 0..self.rounds {
            times.ours.push(best_of_turn(&mut || ours.time(grid))?);
            times.peer.push(best_of_turn(&mut || peer.time(peer_grid))?);
        }
        Ok(times)
    }
}
