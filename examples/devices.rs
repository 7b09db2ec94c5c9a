//! Lists this machine's devices, and why any back end was passed over.

use clap::Parser;
use gpu_runtime::{Device, Dim3, Result};

/// Lists the devices that kernels can run on, and why any back end was passed over.
#[derive(Parser)]
struct Options {}

fn main() -> anyhow::Result<()> {
    Options::parse();
    let devices = Device::all();
    for device in &devices {
        describe(device, &devices)?;
    }
    for status in Device::report() {
        for problem in &status.problems {
            println!("{} is passed over: {problem}", status.api);
        }
    }
    println!("The best is {}.", Device::best()?);
    Ok(())
}

fn describe(device: &Device, all: &[Device]) -> Result<()> {
    let info = device.info();
    let size = |bytes: u64| match bytes {
        ..0x100_0000 => format!("{} KiB", bytes >> 10),
        _ => format!("{} MiB", bytes >> 20),
    };
    let Dim3 { x, y, z } = info.max_block.extent;
    let features = [
        (info.supports_f64, "f64"),
        (info.supports_atomic64, "64-bit atomics"),
        (info.exact_division, "exact division"),
        (info.subnormals, "subnormals"),
    ];
    let features: Vec<_> = features.into_iter().filter_map(|(has, name)| has.then_some(name)).collect();
    let twins = all.iter().filter(|&other| other != device && other.is_same_hardware(device));
    let twins: Vec<_> = twins.map(|other| other.info().id.as_str()).collect();

    println!("{device}");
    for (label, value) in [
        ("kind", Some(format!("{}; {}", info.kind, info.description))),
        ("same hardware", (!twins.is_empty()).then(|| twins.join(", "))),
        ("memory", info.total_memory.map(size)),
        ("free memory", device.free_memory()?.map(size)),
        ("compute units", Some(info.compute_units.to_string())),
        ("largest block", Some(format!("{} threads, within {x} × {y} × {z}", info.max_block.threads))),
        ("shared memory", Some(size(info.shared_memory as u64))),
        ("constant memory", Some(size(info.constant_memory as u64))),
        ("warp size", info.warp_size.map(|size| size.to_string())),
        ("features", Some(features.join(", "))),
    ] {
        if let Some(value) = value {
            println!("  {label:<17}{value}");
        }
    }
    println!();
    Ok(())
}
