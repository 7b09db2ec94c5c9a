//! Runs one workload in each of the ways asked for: checks every answer, and then lets them take turns.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use gpu_runtime::{Api, DeviceKind, Language, Module, RawKernel, Stream, prelude::*};
use rayon::ThreadPoolBuilder;

use crate::{
    host,
    workload::{Answer, Inputs, Peers, Workload},
};

/// How long a contender keeps running in one round. Its best run counts.
const TURN: Duration = Duration::from_millis(30);
/// Lets the last contender's workers stop spinning.
const PAUSE: Duration = Duration::from_millis(5);
/// The launches that a GPU is given at once, so that the wait for them is small beside their time.
const BATCH: u32 = 20;

/// One way to run a workload.
#[derive(Clone, Debug, PartialEq)]
pub enum Contender {
    Generated(Device),
    HandWritten(Device),
    /// The CPU device, in a pool of one thread.
    OneThread,
    Rayon,
}

impl Contender {
    pub fn device(&self) -> Device {
        match self {
            Self::Generated(device) | Self::HandWritten(device) => device.clone(),
            Self::OneThread | Self::Rayon => Device::cpu(),
        }
    }
}

/// A [`Workload`] of any type.
pub trait Contest {
    /// For each contender, its time in each round.
    fn run(&self, contenders: &[Contender], rounds: usize) -> Result<Vec<Vec<Duration>>>;
    fn cuda_source(&self) -> Result<String>;
    fn peers(&self) -> &Peers;
    fn streamed_bytes(&self) -> Option<usize>;
}

/// Runs a contender once, and says how long that took.
type Run<'a> = Box<dyn FnMut() -> Result<Duration> + 'a>;

impl<T: Answer> Contest for Workload<T> {
    fn run(&self, contenders: &[Contender], rounds: usize) -> Result<Vec<Vec<Duration>>> {
        let mut expected = self.output.clone();
        (self.rayon)(&mut expected);
        let ready =
            |contender| self.ready(contender, &expected, rounds).with_context(|| format!("{contender:?}"));
        let mut runs = contenders.iter().map(ready).collect::<Result<Vec<_>>>()?;
        let mut times = vec![Vec::new(); runs.len()];
        for _ in 0..rounds {
            for (run, times) in runs.iter_mut().zip(&mut times) {
                times.push(best_of_turn(run)?);
            }
        }
        Ok(times)
    }

    fn cuda_source(&self) -> Result<String> {
        let cpu = Device::cpu();
        Ok((self.bind)(&cpu)?
            .generated(&mut cpu.upload(&self.output)?)
            .cuda_source_for(self.threads.ours())?)
    }

    fn peers(&self) -> &Peers {
        &self.peers
    }

    fn streamed_bytes(&self) -> Option<usize> {
        self.streamed_bytes
    }
}

impl<T: Answer> Workload<T> {
    /// Compiles, uploads, and checks the answer.
    fn ready(&self, contender: &Contender, expected: &[T], rounds: usize) -> Result<Run<'_>> {
        if *contender == Contender::Rayon {
            let mut output = host::copy(expected);
            return Ok(Box::new(move || {
                timed(|| {
                    (self.rayon)(&mut output);
                    Ok(())
                })
            }));
        }
        let device = contender.device();
        let mut ways = Vec::new();
        if let Contender::HandWritten(_) = contender {
            for (elements, peer) in self.peers.compile(&device)? {
                let grids = self.threads.taking(elements).for_peers(&device);
                let tried = grids.into_iter().take(if rounds == 0 { 1 } else { usize::MAX });
                ways.extend(tried.map(|grid| Way { peer: Some(peer.clone()), grid }));
            }
        } else {
            ways.push(Way { peer: None, grid: self.threads.ours() });
        }
        let (inputs, output) = ((self.bind)(&device)?, device.upload(&self.output)?);
        let mut entry = Entry { inputs, output, stream: None, device };
        for way in &ways {
            entry.output.copy_from(&self.output)?;
            entry.launch(way)?;
            check(&entry.output.to_vec()?, expected, T::matches)?;
        }

        if entry.device.info().kind == DeviceKind::Gpu {
            entry.stream = Some(Arc::new(entry.device.stream()?));
        }
        let way = fastest(ways, rounds, |way| entry.time(way))?;
        if *contender == Contender::OneThread {
            let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
            return Ok(Box::new(move || pool.install(|| entry.time(&way))));
        }
        Ok(Box::new(move || entry.time(&way)))
    }
}

impl Peers {
    /// Compiles each text under the float rules of a `#[kernel]`, and gives the elements that its threads take.
    fn compile(&self, device: &Device) -> Result<Vec<(usize, RawKernel)>> {
        let compile = |language, text: &str, options: &[&str]| {
            Module::compile(device, language, text, options)?.kernel("peer")
        };
        if device.info().api == Api::Cuda {
            let texts = self.cuda_texts();
            return texts
                .map(|(elements, text)| Ok((elements, compile(Language::CudaC, &text, &["--fmad=false"])?)))
                .collect();
        }
        let text = format!("#pragma OPENCL FP_CONTRACT OFF\n{}", self.opencl);
        let exact = device.info().exact_division.then_some("-cl-fp32-correctly-rounded-divide-sqrt");
        Ok(vec![(1, compile(Language::OpenClC, &text, exact.as_slice())?)])
    }
}

/// One of the launches that a contender may choose from.
struct Way {
    /// The hand-written kernel, if it is not ours that runs.
    peer: Option<RawKernel>,
    grid: Grid,
}

/// A kernel's arguments on a device.
struct Entry<T> {
    device: Device,
    inputs: Box<dyn Inputs<T>>,
    output: Buffer<T>,
    /// Where to queue launches, if they are not to block.
    stream: Option<Arc<Stream>>,
}

impl<T: Answer> Entry<T> {
    fn launch(&mut self, way: &Way) -> gpu_runtime::Result<()> {
        let Some(peer) = &way.peer else {
            let launch = self.inputs.generated(&mut self.output);
            return match &self.stream {
                Some(stream) => launch.enqueue(stream, way.grid),
                None => launch.launch(&self.device, way.grid),
            };
        };
        let call = self.inputs.peer(peer.call()).output(&mut self.output);
        // SAFETY: each peer takes the arguments that its `bind!` lists, and the grid matches their size.
        unsafe {
            match &self.stream {
                Some(stream) => call.enqueue(stream, way.grid),
                None => call.launch(way.grid),
            }
        }
    }

    fn time(&mut self, way: &Way) -> Result<Duration> {
        match self.stream.clone() {
            Some(stream) => Ok(stream.time(|| (0..BATCH).try_for_each(|_| self.launch(way)))? / BATCH),
            None => timed(|| self.launch(way)),
        }
    }
}

/// The choice with the shortest time in so many passes. With no passes, or no other choice, it is the first.
pub fn fastest<C>(choices: Vec<C>, passes: usize, mut time: impl FnMut(&C) -> Result<Duration>) -> Result<C> {
    let mut field: Vec<_> = choices.into_iter().map(|choice| (Duration::MAX, choice)).collect();
    for pass in 0..passes {
        if field.len() < 2 {
            break;
        }
        for (best, choice) in &mut field {
            // A first launch may compile.
            for _ in 0..if pass == 0 { 2 } else { 1 } {
                *best = time(choice)?.min(*best);
            }
        }
        field.sort_by_key(|&(best, _)| best);
        // A choice that is far behind is not worth the wait, unless it may only have been disturbed once.
        let limit = 2 * field[0].0;
        field.retain(|&(best, _)| pass == 0 || best <= limit);
    }
    field.into_iter().map(|(_, choice)| choice).next().context("no block fits")
}

pub fn check<T: Answer>(actual: &[T], expected: &[T], agree: impl Fn(T, T) -> bool) -> Result<()> {
    match actual.iter().zip(expected).position(|(&actual, &expected)| !agree(actual, expected)) {
        Some(i) => bail!("element {i} is {:?}, and should be {:?}", actual[i], expected[i]),
        None => Ok(()),
    }
}

pub fn timed(work: impl FnOnce() -> gpu_runtime::Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

pub fn best_of_turn(run: &mut dyn FnMut() -> Result<Duration>) -> Result<Duration> {
    thread::sleep(PAUSE);
    let start = Instant::now();
    let mut best = run()?;
    while start.elapsed() < TURN {
        best = best.min(run()?);
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fastest_choice_survives_a_bad_start_and_a_slow_one_is_dropped() -> Result<()> {
        let mut times = [vec![9, 5, 5, 5, 5], vec![90, 30, 4, 4, 4], vec![20, 20, 20]].map(Vec::into_iter);
        let time =
            |&choice: &usize| times[choice].next().map(Duration::from_millis).context("one run too many");
        assert_eq!(fastest(vec![0, 1, 2], 4, time)?, 1);
        Ok(())
    }

    #[test]
    fn floats_must_have_the_same_bits_and_be_numbers() {
        let agree = |a: f32, b: f32| check(&[[1.0, a]], &[[1.0, b]], Answer::matches).is_ok();
        assert!(agree(0.1, 0.1));
        assert!(!agree(0.1, 0.1_f32.next_up()) && !agree(0.0, -0.0) && !agree(f32::NAN, f32::NAN));
    }
}
