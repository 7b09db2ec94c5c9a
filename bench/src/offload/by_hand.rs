//! Expressions on buffers, beside what one would write with kernels and `algorithms`.

use anyhow::{Result, ensure};
use gpu_runtime::{
    algorithms::{self, Map, Sum},
    offload,
    prelude::*,
};

use super::{Agrees, floats, mean_time};
use crate::algorithms::Table;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    y[i] += a * x[i];
}

#[kernel]
fn curvature(x: &[f32], out: &mut [f32]) {
    let i = global_id().x;
    out[i] = x[i] - 2.0 * x[i + 1] + x[i + 2];
}

#[kernel]
fn mark_below(limit: f32, x: &[f32], flags: &mut [bool]) {
    flags[global_id().x] = x[global_id().x] < limit;
}

#[derive(Clone, Copy, DeviceCopy)]
struct Gaussian(f32);

#[device]
impl Map<f32> for Gaussian {
    type Output = f32;

    fn apply(&self, x: f32) -> f32 {
        (-self.0 * x * x).exp()
    }
}

pub fn print(table: &Table, device: &Device) -> Result<()> {
    table.start(&format!(
        "offload! on {device}, {}, against kernels and algorithms",
        device.info().description
    ));
    /// Each side may write a buffer of its own, which is named first.
    macro_rules! compare {
        ($name:literal, $out:ident = $start:expr, $ours:expr, $peer:expr) => {{
            let (mut first, mut second) = (device.upload($start)?, device.upload($start)?);
            let ours = |$out: &mut Buffer<f32>| -> gpu_runtime::Result<_> { $ours };
            let peer = |$out: &mut Buffer<f32>| -> gpu_runtime::Result<_> { $peer };
            let is_same = ours(&mut first)?.agrees(&peer(&mut second)?);
            ensure!(is_same && first.to_vec()?.agrees(&second.to_vec()?), "{} differs", $name);
            let mut peer = || mean_time(1, || peer(&mut second));
            table.row($name, 0.95, &mut || mean_time(1, || ours(&mut first)), &mut [&mut peer])?
        }};
    }

    let (len, host, a) = (table.len, floats(table.len, 2), 0.5);
    let (x, y) = (device.upload(&floats(len, 1))?, device.upload(&host)?);
    compare!(
        "saxpy",
        y = &host,
        offload!(device, y.par_iter_mut().zip(&x).for_each(|(y, x)| *y += a * x)),
        saxpy(a, &x, y).launch(device, len)
    );
    compare!(
        "windows",
        out = &host[2..],
        offload!(device, x.par_windows(3).map(|w| w[0] - 2.0 * w[1] + w[2]).collect() => out),
        curvature(&x, out).launch(device, len - 2)
    );
    compare!(
        "dot product",
        _none = &[],
        offload!(device, x.par_iter().zip(&y).map(|(x, y)| x * y).sum::<f32>()),
        algorithms::dot(&x, &y)
    );
    compare!(
        "sum of exp",
        _none = &[],
        offload!(device, x.par_iter().map(|x| (-a * x * x).exp()).sum::<f32>()),
        algorithms::map_reduce(&x, Gaussian(a), Sum)
    );
    compare!(
        "argmin",
        _none = &[],
        Ok(offload!(device, x.par_iter().copied().enumerate().min_by(|a, b| a.1.total_cmp(&b.1)))?
            .map(|(at, _)| at)),
        algorithms::argmin(&x)
    );
    compare!(
        "filter and collect",
        _none = &[],
        Ok(offload!(device, x.par_iter().copied().filter(|&x| x < a).collect::<Buffer<_>>())?.len()),
        {
            let (mut flags, mut kept) = (device.zeros(len)?, device.zeros(len)?);
            mark_below(a, &x, &mut flags).launch(device, len)?;
            algorithms::select(&x, &flags, &mut kept)
        }
    );
    Ok(())
}
