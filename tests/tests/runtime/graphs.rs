//! Recording work, replaying it, and changing it in between.

use gpu_runtime::{Graph, Result, algorithms::enqueue, prelude::*};
use gpu_tests::on_every_backend;

use crate::{
    another, child,
    kernels::{add, churn, churned, double},
    refused,
};

const MARK_LINE: u32 = line!() + 3;
#[kernel]
fn mark(offset: usize, values: &mut [u32]) {
    values[global_id().x + offset] += 1;
}

#[kernel]
fn show(values: &[u32]) {
    println!("value {}", values[0]);
}

on_every_backend! {
    fn a_replay_does_what_was_recorded_on_the_buffers_as_they_are_then(device: &Device) -> Result<()> {
        let (mut input, mut output) = (device.upload(&[1, 2, 3])?, device.zeros(6)?);
        let (mut total, mut wide, mut narrow) = (device.upload_value(0)?, device.zeros(3)?, device.zeros(3)?);
        let (mut graph, stream) = (Graph::new(device), device.stream()?);
        graph.launch()?;
        graph.record(|stream| {
            // The graph alone keeps this one.
            let mut doubled = device.zeros(3)?;
            double(&input, &mut doubled).enqueue(stream, 3)?;
            stream.fill(&mut output, 7)?;
            stream.fill(&mut wide, u64::MAX - 1)?;
            stream.fill(&mut narrow.view_mut(1..)?, 0x0102u16)?;
            stream.copy(&doubled, &mut output.view_mut(..3)?)?;
            stream.zero(&mut output.view_mut(5..)?)?;
            add(1, &mut output).enqueue(stream, 0)?;
            enqueue::sum(stream, &output, &mut total)
        })?;
        assert_eq!(output.to_vec()?, [0; 6]);
        let _squatter = device.upload(&[99u32; 3])?;
        graph.launch()?;
        assert_eq!((output.to_vec()?, total.get()?), (vec![2, 4, 6, 7, 7, 0], 26));
        assert_eq!((wide.to_vec()?, narrow.to_vec()?), (vec![u64::MAX - 1; 3], vec![0, 0x0102, 0x0102]));
        input.copy_from(&[10, 20, 30])?;
        graph.enqueue(&stream)?;
        drop((graph, input, output));
        assert_eq!(total.get()?, 134);
        Ok(())
    }

    fn a_replaced_part_changes_only_later_replays(device: &Device) -> Result<()> {
        let (mut graph, stream) = (Graph::new(device), device.stream()?);
        let (mut values, mut last, mut copies) = (device.zeros(2)?, device.zeros(1)?, device.zeros(5)?);
        graph.record(|stream| churn(1000, &mut values).enqueue(stream, 1))?;
        let (part, mut expected) = (graph.record(|_| Ok(()))?, Vec::new());
        for round in 0..5 {
            graph.replace(part, |stream| {
                add(round, &mut values).enqueue(stream, 2)?;
                stream.fill(&mut last, round)?;
                stream.copy(&values.view(..1)?, &mut copies.view_mut(round as usize..=round as usize)?)
            })?;
            graph.enqueue(&stream)?;
            expected.push(churned(1000, expected.last().copied().unwrap_or(0)).wrapping_add(round));
        }
        assert_eq!((copies.to_vec()?, values.to_vec()?[1], last.to_vec()?), (expected, 10, vec![4]));
        Ok(())
    }

    fn a_new_scalar_gets_the_checks_that_it_needs(device: &Device) -> Result<()> {
        // Large enough for every device to prove the check away while the offset is 0.
        const LEN: usize = 1 << 16;
        let len = if *device == Device::emulator() { 64 } else { LEN };
        let (mut graph, mut values) = (Graph::new(device), device.zeros(len + 1)?);
        let part = graph.record(|_| Ok(()))?;
        for offset in [0, 1, 0] {
            graph.replace(part, |stream| mark(offset, values.view_mut(..len)?).enqueue(stream, len))?;
            match offset {
                0 => graph.launch()?,
                _ => refused!(graph.launch(), Fault, "kernel `mark`", &format!("graphs.rs:{MARK_LINE}")),
            }
        }
        assert_eq!(values.view(len..)?.to_vec()?, [0]);
        Ok(())
    }

    fn each_replay_has_its_own_fault_and_the_first_wins(device: &Device) -> Result<()> {
        let (mut graph, streams) = (Graph::new(device), [device.stream()?, device.stream()?]);
        let (mut a, mut b, mut c) = (device.zeros(2)?, device.zeros(1)?, device.zeros(1)?);
        graph.record(|stream| add(1, &mut a).enqueue(stream, 2))?;
        let part = graph.record(|stream| double(&a, &mut b).enqueue(stream, 2))?;
        for stream in &streams {
            graph.enqueue(stream)?;
            refused!(stream.synchronize(), Fault, "kernel `double`");
        }
        add(1, &mut c).enqueue(&streams[0], 2)?;
        graph.enqueue(&streams[0])?;
        refused!(streams[0].synchronize(), Fault, "kernel `add`");
        graph.replace(part, |stream| double(&a, &mut b).enqueue(stream, 1))?;
        graph.enqueue(&streams[1])?;
        assert_eq!(b.to_vec()?, [8]);
        Ok(())
    }

    fn replays_take_turns_with_other_threads_and_nest(device: &Device) -> Result<()> {
        let (mut inner, mut graph, mut values) = (Graph::new(device), Graph::new(device), device.zeros(64)?);
        inner.record(|stream| add(1, &mut values).enqueue(stream, 64))?;
        graph.record(|stream| inner.enqueue(stream).and_then(|()| inner.enqueue(stream)))?;
        let streams = [device.stream()?, device.stream()?];
        std::thread::scope(|scope| {
            let replays = scope.spawn(|| (0..100).try_for_each(|round| graph.enqueue(&streams[round % 2])));
            for _ in 0..100 {
                add(1000, &mut values).launch(device, 64)?;
                let seen = values.to_vec()?;
                assert!(seen[0] % 2 == 0 && seen == [seen[0]; 64], "{seen:?}");
            }
            replays.join().unwrap()
        })?;
        assert_eq!(values.to_vec()?, [100_200; 64]);
        Ok(())
    }

    fn what_cannot_be_replayed_is_refused_and_changes_nothing(device: &Device) -> Result<()> {
        let (mut graph, mut values, mut host) = (Graph::new(device), device.zeros(1)?, [0]);
        let part = graph.record(|stream| add(1, &mut values).enqueue(stream, 1))?;
        refused!(graph.record(|stream| add(1, &mut host).enqueue(stream, 1)), InvalidInput, "host memory");
        refused!(graph.record(|stream| stream.scope(|scope| scope.upload(&host, &mut values))), InvalidInput, "graph");
        refused!(graph.record(|stream| stream.read(&values).map(drop)), InvalidInput, "graph");
        refused!(graph.record(|stream| stream.record().map(drop)), InvalidInput, "graph");
        refused!(graph.replace(part, |stream| stream.zero(&mut values).and(stream.synchronize())), InvalidInput, "graph");
        refused!(graph.record(|stream| stream.zero(&mut another(device).zeros::<u8>(1)?)), WrongDevice);
        refused!(graph.enqueue(&another(device).stream()?), WrongDevice);
        refused!(Graph::new(device).replace(part, |_| Ok(())), InvalidInput, "another graph");
        graph.launch()?;
        assert_eq!(values.to_vec()?, [1]);
        Ok(())
    }

    fn kernels_in_a_graph_print(device: &Device) -> Result<()> {
        let text = child::output(&mut child::on(device, "graphs::prints"));
        assert!(text.contains("value 1\nvalue 3\n"), "{text}");
        Ok(())
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn prints() -> Result<()> {
    let device = Device::best()?;
    let (mut graph, mut values) = (Graph::new(&device), device.zeros(1)?);
    graph.record(|stream| {
        add(1, &mut values).enqueue(stream, 1)?;
        show(&values).enqueue(stream, 1)?;
        add(1, &mut values).enqueue(stream, 1)
    })?;
    graph.launch().and_then(|()| graph.launch())
}
