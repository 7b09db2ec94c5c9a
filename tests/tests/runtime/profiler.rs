//! The profiler, which sees a whole process, and so is tested in processes of its own.

use std::time::{Duration, Instant};

use gpu_runtime::{ActivityKind, Api, Graph, Profiler, Result, prelude::*};
use gpu_tests::{on_backends, on_every_backend};

use crate::{
    child,
    kernels::{add, churn, double},
    refused,
};

/// The text of a field in one line of a trace.
fn field<'a>(event: &'a str, name: &str) -> &'a str {
    let value =
        event.split_once(&format!("\"{name}\":")).unwrap_or_else(|| panic!("{event} has no {name}")).1;
    value.split([',', '}']).next().unwrap().trim_matches('"')
}

on_every_backend! {
    fn a_span_has_all_its_work_and_no_other(device: &Device) -> Result<()> {
        child::output(&mut child::on(device, "profiler::profiles_a_span"));
        Ok(())
    }

    fn the_environment_asks_for_a_trace(device: &Device) -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace.json");
        child::output(child::on(device, "profiler::works").env("GPU_PROFILE", &path));
        let trace = std::fs::read_to_string(path).unwrap();
        assert!(trace.starts_with("[\n{") && trace.ends_with("}\n]\n"), "{trace}");
        let named = |name| trace.lines().filter(move |line| line.contains(r#""ph":"X""#) && field(line, "name") == name);
        assert_eq!([named("double").count(), named("add").count()], [5, 600]);
        assert_eq!(named("compile add").count(), usize::from(device.info().api != Api::Emulator && device.info().id != "cpu:baseline"));
        assert!(trace.contains(r#""args":{"name":"stream 1"}"#), "{trace}");
        let times = |event| ["ts", "dur"].map(|name| field(event, name).parse::<f64>().unwrap());
        let launches = Vec::from_iter(named("add").map(times));
        assert!(launches.windows(2).all(|pair| pair[0][0] + pair[0][1] <= pair[1][0] + 1e-3));
        assert!(named("double").all(|event| times(event)[0] < launches[599][0]));
        Ok(())
    }
}

on_backends! { [opencl, cuda]
    fn the_environment_asks_for_a_summary(device: &Device) -> Result<()> {
        let errors = |setting| {
            let output = child::on(device, "profiler::works").env("GPU_PROFILE", setting).output().unwrap();
            assert!(output.status.success());
            String::from_utf8(output.stderr).unwrap()
        };
        let summary = errors("summary");
        let has_row = |cells: &[&str]| summary.lines().any(|line| line.split_whitespace().skip(1).take(3).eq(cells.iter().copied()));
        assert!(has_row(&["launch", "add", "600"]) && has_row(&["upload", "double(input)", "5"]), "{summary}");
        assert!(summary.contains("hint: the same 4.0 KiB of host memory") && summary.contains("5 times, first for `double(input)`"), "{summary}");
        assert!(errors("yes").contains("not `summary` or a path"));
        assert!(errors("no/such/folder/trace.json").contains("cannot write no/such/folder/trace.json"));
        Ok(())
    }
}

on_backends! { [cuda]
    fn source_names_rust_lines_on_request(device: &Device) -> Result<()> {
        assert!(!add(1, &mut [0]).cuda_source()?.contains("#line"));
        child::output(child::on(device, "profiler::has_line_directives").env("GPU_LINE_INFO", "1"));
        Ok(())
    }
}

/// Leaves its last launches queued on a stream that it forgets.
#[test]
#[ignore = "run by other tests, in a process of its own"]
fn works() -> Result<()> {
    let device = Device::best()?;
    let (input, mut values, stream) = (vec![1; 1024], device.zeros(1024)?, device.stream()?);
    (0..5).try_for_each(|_| double(&input, &mut values).launch(&device, 1024))?;
    add(1, &mut values).enqueue(&stream, 1)?;
    stream.synchronize()?;
    (1..600).try_for_each(|_| add(1, &mut values).enqueue(&stream, 1))?;
    std::mem::forget(stream);
    Ok(())
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn profiles_a_span() -> Result<()> {
    let device = Device::best()?;
    let (mut values, stream, mut graph) = (device.zeros(4)?, device.stream()?, Graph::new(&device));
    graph.record(|stream| (0..3).try_for_each(|_| add(1, &mut values).enqueue(stream, 4)))?;
    graph.launch()?;
    refused!(Profiler::start_with_trace("no/such/folder/trace.json"), InvalidInput, "no/such/folder");

    let (start, outer) = (Instant::now(), Profiler::start());
    churn(500_000, &mut values).launch(&device, 1)?;
    let inner = Profiler::start();
    graph.enqueue(&stream)?;
    stream.fill(&mut values, 1)?;
    add(1, &mut values).enqueue(&stream, 5)?;
    let (inner, outer, time) = (inner.finish()?, outer.finish()?, start.elapsed());
    refused!(stream.synchronize(), Fault);

    let work = inner.rows().into_iter().filter(|row| row.kind != ActivityKind::Compile);
    let mut rows = Vec::from_iter(work.map(|row| (row.kind, &*row.name, row.calls, row.bytes, &*row.device)));
    rows.sort_unstable();
    let id = &*device.info().id;
    assert_eq!(rows, [(ActivityKind::Launch, "add", 4, 0, id), (ActivityKind::Fill, "", 1, 16, id)]);
    let churning =
        outer.rows().into_iter().find(|row| row.kind == ActivityKind::Launch && row.name == "churn").unwrap();
    // No device does a dependent multiplication in under 0.1 ns.
    assert!(Duration::from_micros(50) < churning.total && churning.total < time, "{outer}");
    assert_eq!(outer.hints(), [""; 0]);
    Ok(())
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn has_line_directives() -> Result<()> {
    const LINE: u32 = line!() + 3;
    #[kernel]
    fn store(values: &mut [u32]) {
        values[0] = 12345;
    }

    let mut values = [0];
    let source = store(&mut values).cuda_source()?;
    let before = source.lines().take_while(|line| !line.contains("12345")).last().map(str::trim);
    assert_eq!(before, Some(&*format!("#line {LINE} \"{}\"", file!().replace('\\', "\\134"))), "{source}");
    store(&mut values).launch(&Device::best()?, 1)?;
    assert_eq!(values, [12345]);
    Ok(())
}
