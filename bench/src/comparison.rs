//! The timed comparisons: who meets whom, and the table of each meeting.

use anyhow::Result;
use gpu_runtime::{DeviceKind, prelude::*};
use rayon::prelude::*;

use crate::{
    contest::{Contender, best_of_turn, timed},
    kernels::{Group, Kernel},
    stats::{Times, capped, print_means},
};

/// Ours against a peer.
pub struct Comparison {
    pub title: String,
    pub sides: [Contender; 2],
    pub rows: Vec<Row>,
}

pub struct Row {
    pub kernel: &'static Kernel,
    pub streamed_bytes: Option<usize>,
    pub times: Times,
}

impl Comparison {
    pub fn new(title: String, ours: Contender, peer: Contender) -> Self {
        Self { title, sides: [ours, peer], rows: Vec::new() }
    }

    pub fn print(&self) -> Result<()> {
        println!("\n{}", self.title);
        println!("{}    of bandwidth", Times::HEADING);
        let streams = self.rows.iter().any(|row| row.streamed_bytes.is_some());
        let bandwidth = streams.then(|| bandwidth(&self.sides[0].device())).transpose()?;
        for row in &self.rows {
            let share = row
                .streamed_bytes
                .zip(bandwidth)
                .map(|(bytes, most)| bytes as f64 / row.times.best()[0] / most);
            let share = share.map_or(String::new(), |share| format!("{:>3.0}%", 100.0 * share));
            println!("{}{share}", row.times.row(row.kernel.name));
        }
        // Many cores are rightly more than four times as fast as one.
        let counted = |speed| if self.sides[1] == Contender::OneThread { speed } else { capped(speed) };
        let speeds = self.rows.iter().map(|row| (row.kernel, counted(row.times.speed().median)));
        print_means(&speeds.collect::<Vec<_>>());
        for twin in &self.rows {
            if let Some(row) =
                self.rows.iter().find(|row| twin.kernel.group == Group::TwinOf(row.kernel.name))
            {
                println!(
                    "{} takes {:.2} of the time of {}",
                    row.kernel.name,
                    row.times.best()[0] / twin.times.best()[0],
                    twin.kernel.name
                );
            }
        }
        if let Some(bandwidth) = bandwidth {
            println!("memory bandwidth: {:.1} GB/s, read and written", bandwidth / 1e9);
        }
        Ok(())
    }
}

/// The bytes a second that one plain pass over much of the device's memory reads and writes.
fn bandwidth(device: &Device) -> Result<f64> {
    const BYTES: usize = 128 << 20;
    let mut bytes = vec![1_u8; BYTES];
    let time = if device.info().kind == DeviceKind::Gpu {
        let (from, mut to, stream) = (device.upload(&bytes)?, device.upload(&bytes)?, device.stream()?);
        best_of_turn(&mut || Ok(stream.time(|| stream.copy(&from, &mut to))?))?
    } else {
        // In place, since a CPU's copy also reads what it is about to overwrite.
        best_of_turn(&mut || {
            timed(|| {
                bytes.par_chunks_mut(1 << 20).for_each(|chunk| chunk.iter_mut().for_each(|byte| *byte ^= 1));
                Ok(())
            })
        })?
    };
    Ok(2.0 * BYTES as f64 / time.as_secs_f64())
}
