//! Expressions on host data, each of which runs in `offload!` and in rayon.

use std::time::Duration;

use anyhow::{Result, ensure};
use gpu_runtime::{offload, prelude::*};
use rayon::prelude::*;

use super::{Agrees, floats, mean_time};
use crate::algorithms::{Side, Table};

/// The targets for what is bound by memory, and for closures with float math or loops.
const STREAMS: f64 = 0.9;
const COMPUTES: f64 = 4.0;
/// The length at which only the cost of a call shows.
const FEW: usize = 100;

#[derive(Clone, Copy, DeviceCopy)]
struct Body {
    position: [f32; 3],
    speed: f32,
    mass: f32,
}

#[device]
fn escape_time(re: f32, im: f32) -> u32 {
    let (mut x, mut y, mut steps) = (0.0, 0.0, 0);
    while steps < 200 && x * x + y * y < 4.0 {
        (x, y, steps) = (x * x - y * y + re, 2.0 * x * y + im, steps + 1);
    }
    steps
}

pub fn print(table: &Table, device: &Device) -> Result<()> {
    // rayon's loops are compiled into this crate, and `native!` cannot reach inside them.
    let is_native = cfg!(any(target_feature = "avx2", not(target_arch = "x86_64")));
    let build = if is_native { "built for this CPU" } else { "NOT built with `-C target-cpu=native`" };
    table.start(&format!("offload! on {device}, {}, against rayon, {build}", device.info().description));
    each_expression(device, table.len, 1, &mut |name, target, ours, peer| {
        table.row(name, target, ours, &mut [peer])
    })?;
    if table.rounds == 0 {
        return Ok(());
    }
    println!(
        "\nThe same at {FEW} elements, with the target of at most 1 µs more\n{:22}ours, µs  peer, µs",
        ""
    );
    each_expression(device, FEW, 200, &mut |name, _, ours, peer| {
        let mut best = [Duration::MAX; 2];
        for _ in 0..table.rounds {
            best = [best[0].min(ours()?), best[1].min(peer()?)];
        }
        let [ours, peer] = best.map(|time| 1e6 * time.as_secs_f64());
        println!("{name:<20}{ours:>10.2}{peer:>10.2}");
        Ok(())
    })
}

type Row<'a> = &'a mut dyn FnMut(&str, f64, Side<'_>, Side<'_>) -> Result<()>;

/// Checks each expression, and gives `row` its two sides, which time so many `calls`.
fn each_expression(device: &Device, len: usize, calls: u32, row: Row<'_>) -> Result<()> {
    /// An expression that writes names its data after `mut`. Each side has a copy, which `reset` runs on first.
    macro_rules! compare {
        ($name:literal, $target:expr, mut $data:ident, $reset:expr, $chain:expr) => {{
            let ours = |$data: &mut Vec<_>| offload!(device, $chain);
            let peer = |$data: &mut Vec<_>| $chain;
            let [mut first, mut second] = [$data.clone(), $data.clone()];
            ensure!(
                ours(&mut first)?.agrees(&peer(&mut second)) && first.agrees(&second),
                "{} differs",
                $name
            );
            let reset = |copy: &mut Vec<_>| {
                if $reset {
                    copy.copy_from_slice(&$data)
                }
            };
            row(
                $name,
                $target,
                &mut || {
                    mean_time(calls, || {
                        reset(&mut first);
                        ours(&mut first)
                    })
                },
                &mut || {
                    mean_time(calls, || {
                        reset(&mut second);
                        Ok(peer(&mut second))
                    })
                },
            )?
        }};
        ($name:literal, $target:expr, $chain:expr) => {{
            let (ours, peer) = (|| offload!(device, $chain), || $chain);
            ensure!(ours()?.agrees(&peer()), "{} differs", $name);
            row($name, $target, &mut || mean_time(calls, ours), &mut || mean_time(calls, || Ok(peer())))?
        }};
    }

    let (x, y, a) = (floats(len, 1), floats(len, 2), std::hint::black_box(0.5f32));
    let numbers: Vec<u32> = x.iter().map(|x| x.to_bits().wrapping_mul(0x9e37_79b9)).collect();
    let bytes: Vec<u8> = numbers.iter().flat_map(|n| [*n as u8, (n >> 8) as u8, (n >> 16) as u8]).collect();
    let body = |run: &[f32]| Body { position: [run[0], run[1], run[2]], speed: run[3], mass: run[4] };
    let bodies: Vec<Body> = x.windows(5).step_by(if len == FEW { 1 } else { 4 }).map(body).collect();
    let wanted = numbers[len / 4 * 3];

    compare!("saxpy", STREAMS, mut y, false, y.par_iter_mut().zip(&x).for_each(|(y, x)| *y += a * x));
    compare!("dot product", STREAMS, x.par_iter().zip(&y).map(|(x, y)| x * y).sum::<f32>());
    compare!(
        "sum over structs",
        STREAMS,
        bodies.par_iter().map(|b| 0.5 * b.mass * b.speed * b.speed).sum::<f32>()
    );
    compare!("reduce in order", STREAMS, numbers.par_iter().copied().reduce(|| 0, |a, b| a ^ b));
    compare!("filter and count", STREAMS, x.par_iter().filter(|&&x| x < a).count());
    compare!("max", STREAMS, numbers.par_iter().copied().max());
    compare!("argmin", STREAMS, x.par_iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)));
    compare!("position_first", STREAMS, numbers.par_iter().position_first(|&n| n == wanted));
    compare!("map and collect", STREAMS, x.par_iter().map(|x| x * a + 1.0).collect::<Vec<_>>());
    compare!("filter and collect", STREAMS, x.par_iter().copied().filter(|&x| x < a).collect::<Vec<_>>());
    compare!("windows", STREAMS, x.par_windows(3).map(|w| w[0] - 2.0 * w[1] + w[2]).collect::<Vec<_>>());
    compare!(
        "chunks of bytes",
        STREAMS,
        bytes.par_chunks_exact(3).map(|p| p[0] / 4 + p[1] / 2 + p[2] / 4).collect::<Vec<_>>()
    );

    // These take long enough on a part of the data.
    let (part, side) =
        (if len == FEW { len } else { len / 16 }, len.isqrt() / if len == FEW { 1 } else { 8 });
    let (x, keys, few) = (&x[..part], numbers[..part].to_vec(), &bodies[..bodies.len().min(side * 4)]);
    let pairs: Vec<(u32, u32)> = keys.iter().copied().zip(0..).collect();
    compare!("sort", STREAMS, mut keys, true, keys.par_sort_unstable());
    compare!(
        "sort by a tuple",
        STREAMS,
        mut pairs,
        true,
        pairs.par_sort_by_key(|&(key, _)| (key % 7, key / 7))
    );
    compare!(
        "sum of exp and sin",
        COMPUTES,
        x.par_iter().map(|x| (-x * x).exp() * (a * x).sin()).sum::<f32>()
    );
    compare!(
        "reduce of powf",
        COMPUTES,
        x.par_iter().map(|x| x.powf(a) * (x + 1.0).ln()).reduce(|| 0.0, f32::max)
    );
    compare!(
        "mandelbrot",
        COMPUTES,
        (0..side * side)
            .into_par_iter()
            .map(|i| escape_time(
                (i % side) as f32 / side as f32 * 2.5 - 2.0,
                (i / side) as f32 / side as f32 * 2.0 - 1.0
            ))
            .collect::<Vec<_>>()
    );
    compare!(
        "potentials",
        COMPUTES,
        few.par_iter()
            .map(|body| {
                let gap = |other: &Body, axis: usize| (other.position[axis] - body.position[axis]).powi(2);
                few.iter()
                    .map(|other| other.mass / (gap(other, 0) + gap(other, 1) + gap(other, 2) + 0.01).sqrt())
                    .sum::<f32>()
            })
            .collect::<Vec<_>>()
    );
    Ok(())
}
