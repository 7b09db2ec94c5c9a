//! What can be passed for each kind of parameter.

use std::sync::Arc;

use gpu_runtime::{
    ConstantSlice, Result, SharedSlice, View2, View2Mut, View3Mut, atomic_load, atomic_store, memory_fence,
    prelude::*,
};
use gpu_tests::on_every_backend;

use crate::{
    another,
    kernels::{add, double},
    refused,
};

#[kernel]
pub fn transpose(input: View2<i32>, mut output: View2Mut<i32>) {
    let at = global_id();
    output[[at.x, at.y]] = input[[at.y, at.x]];
}

#[kernel]
pub fn label(mut cells: View3Mut<usize>) {
    let at = global_id();
    cells[[at.z, at.y, at.x]] += 1000 * cells.shape()[0] + 100 * at.z + 10 * at.y + at.x;
}

#[kernel]
fn accumulate(amount: &u32, total: &mut u32) {
    atomic_add(total, *amount);
}

#[kernel]
fn look_up(table: ConstantSlice<u16>, output: &mut [u16]) {
    let i = global_id().x;
    output[i] = table[table.len() - 1 - i];
}

#[kernel]
fn exchange(mut bytes: SharedSlice<u8>, mut words: SharedSlice<u64>, output: &mut [u64]) {
    let t = thread_idx().x;
    bytes[t] = t as u8;
    let last = words.len() - 1;
    words[last - t] = 100 * t as u64;
    sync_threads();
    let other = block_dim().x - 1 - t;
    output[t] = bytes[other] as u64 + words[last - other];
}

#[kernel]
fn pick(small: [u8; 3], large: [u64; 1000], output: &mut [u64]) {
    let i = global_id().x;
    output[i] = large[999 - i] + small[i] as u64;
}

#[kernel]
fn publish(data: &mut [u32], flag: &mut [u32]) {
    data[0] = atomic_load(&flag[0]) + 1;
    memory_fence();
    atomic_store(&mut flag[0], 9);
}

on_every_backend! {
    fn every_container_is_a_slice(device: &Device) -> Result<()> {
        let (mut output, mut buffer) = ([0; 2], device.upload(&[1, 2])?);
        let mut check = |launch: &mut dyn FnMut(&mut [u32]) -> Result<()>| {
            output = [0; 2];
            launch(&mut output).map(|()| assert_eq!(output, [2, 4]))
        };
        check(&mut |out| double(&[1, 2], out).launch(device, 2))?;
        check(&mut |out| double(&[0, 1, 2][1..], out).launch(device, 2))?;
        check(&mut |out| double(&mut vec![1, 2], out).launch(device, 2))?;
        check(&mut |out| double(&Box::<[u32]>::from([1, 2]), out).launch(device, 2))?;
        check(&mut |out| double(&Arc::<[u32]>::from([1, 2]), out).launch(device, 2))?;
        check(&mut |out| double(&Arc::new(device.upload(&[1, 2])?), out).launch(device, 2))?;
        check(&mut |out| double(&mut buffer, out).launch(device, 2))?;
        check(&mut |out| double(buffer.as_view_mut(), out).launch(device, 2))
    }

    fn views_keep_a_kernel_to_their_range(device: &Device) -> Result<()> {
        let mut buffer = device.upload(&[1, 2, 3, 4, 5, 6, 7])?;
        let (head, mut tail) = buffer.split_at_mut(3)?;
        double(head.view(1..)?, tail.view_mut(1..3)?).launch(device, 2)?;
        assert_eq!(buffer.to_vec()?, [1, 2, 3, 4, 4, 6, 7]);
        refused!(add(0, buffer.view_mut(1..3)?).launch(device, 3), Fault, "the len is 2 but the index is 2");
        Ok(())
    }

    fn matrices_check_each_axis(device: &Device) -> Result<()> {
        let input: Buffer<i32, 2> = device.upload_array(&[[0, 0, 0], [1, 2, 3], [4, 5, 6]])?;
        let mut output = [[0; 2]; 3];
        transpose(input.view(1..)?, &mut output).launch(device, (3, 2))?;
        assert_eq!(output, [[1, 4], [2, 5], [3, 6]]);
        // The flat index would be in range.
        refused!(transpose(&input, &mut [[0; 9]; 9]).launch(device, (4, 1)), Fault, "3");
        let mut cells = device.zeros_shaped([2, 1, 3])?;
        label(&mut cells).launch(device, (3, 1, 2))?;
        assert_eq!(cells.to_vec()?, [2000, 2001, 2002, 2100, 2101, 2102]);
        Ok(())
    }

    fn single_values_go_by_reference(device: &Device) -> Result<()> {
        let (mut host, mut buffer) = (1, device.upload_value(5)?);
        accumulate(&2, &mut buffer).launch(device, 10)?;
        accumulate(&buffer, &mut host).launch(device, 4)?;
        assert_eq!((buffer.get()?, host), (25, 101));
        Ok(())
    }

    fn constant_memory_takes_slices_up_to_the_limit(device: &Device) -> Result<()> {
        let mut output = [0; 2];
        look_up(&[1, 2, 3], &mut output).launch(device, 2)?;
        assert_eq!(output, [3, 2]);
        look_up(device.upload(&[4, 5, 6, 7])?.view(1..3)?, &mut output).launch(device, 2)?;
        assert_eq!(output, [6, 5]);
        let too_many = vec![0; device.info().constant_memory / 2 + 1];
        refused!(look_up(&too_many, &mut output).launch(device, 2), InvalidLaunch, "look_up", "constant memory");
        Ok(())
    }

    fn shared_memory_is_sized_at_the_launch(device: &Device) -> Result<()> {
        let (mut output, room) = ([0; 3], device.info().shared_memory);
        // On CUDA, the second is past what a kernel gets without asking.
        for words in [3, room.min(100_000) / 8 - 64] {
            exchange(3, words, &mut output).launch(device, Grid::new(1, 3))?;
            assert_eq!(output, [202, 101, 0]);
        }
        refused!(exchange(0, 3, &mut output).launch(device, Grid::new(1, 3)), Fault, "the len is 0");
        for (bytes, words) in [(room, 1), (usize::MAX, usize::MAX)] {
            refused!(exchange(bytes, words, &mut output).launch(device, Grid::new(1, 3)), InvalidLaunch, "shared memory");
        }
        Ok(())
    }

    fn large_values_are_passed_blocking_and_queued(device: &Device) -> Result<()> {
        let (mut output, stream) = (device.zeros(2)?, device.stream()?);
        pick([1, 2, 3], std::array::from_fn(|i| i as u64), &mut output).launch(device, 2)?;
        assert_eq!(output.to_vec()?, [1000, 1000]);
        pick([4, 5, 6], [10; 1000], &mut output).enqueue(&stream, 2)?;
        assert_eq!(output.to_vec()?, [14, 15]);
        Ok(())
    }

    fn atomic_loads_and_stores_go_with_a_fence(device: &Device) -> Result<()> {
        let (mut data, mut flag) = ([0], [4]);
        publish(&mut data, &mut flag).launch(device, 1)?;
        assert_eq!((data, flag), ([5], [9]));
        Ok(())
    }

    fn another_device_s_buffer_is_refused(device: &Device) -> Result<()> {
        let (foreign, mut output) = (another(device).upload(&[1])?, [7]);
        refused!(double(&foreign, &mut output).launch(device, 1), WrongDevice, "`input` of kernel `double`");
        refused!(double(&foreign, &mut device.zeros(1)?).enqueue(&device.stream()?, 1), WrongDevice);
        assert_eq!(output, [7]);
        Ok(())
    }
}
