//! Buffers, views, copies and fills.

use gpu_runtime::{Result, prelude::*};
use gpu_tests::{on_backends, on_every_backend};

use crate::{another, kernels::add, refused};

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Padded(u8, u64, u16);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(u8)]
enum NeverZero {
    One = 1,
    Two = 2,
}

#[kernel]
fn poke(index: usize, bytes: &mut [u8]) {
    bytes[index] = bytes[index - 1] + 1;
}

#[kernel]
fn pass_on(input: &[NeverZero], output: &mut [NeverZero]) {
    let i = global_id().x;
    output[i] = input[i];
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C, align(4096))]
struct Page {
    number: u32,
}

#[kernel]
fn turn(pages: &mut [Page]) {
    pages[global_id().x].number += 1;
}

on_every_backend! {
    fn elements_may_be_more_aligned_than_a_driver_s_allocations(device: &Device) -> Result<()> {
        let mut pages = device.upload(&[1, 5].map(|number| Page { number }))?;
        turn(&mut pages).launch(device, 2)?;
        assert_eq!(pages.to_vec()?, [2, 6].map(|number| Page { number }));
        Ok(())
    }

    fn buffers_of_every_rank_round_trip(device: &Device) -> Result<()> {
        assert_eq!(device.upload_value(Padded(1, 2, 3))?.get()?, Padded(1, 2, 3));
        assert_eq!(device.upload(&[[1.5f32; 3]; 2])?.to_vec()?, [[1.5; 3]; 2]);
        let matrix = device.upload_shaped([2, 3], &[1, 2, 3, 4, 5, 6])?;
        assert_eq!((matrix.shape(), matrix.len(), matrix.view(1..)?.to_vec()?), ([2, 3], 6, vec![4, 5, 6]));
        let cube: Buffer<u8, 3> = device.upload_array(&vec![[[1, 2], [3, 4], [5, 6]]; 4])?;
        assert_eq!((cube.shape(), cube.view(3..)?.to_vec()?), ([4, 3, 2], vec![1, 2, 3, 4, 5, 6]));
        let like: Buffer<i16, 2> = device.zeros_like(&[[7; 5]; 2])?;
        assert_eq!((like.shape(), like.to_vec()?), ([2, 5], vec![0; 10]));
        assert_eq!(matrix.as_view().reshape([3, 2])?.view(1..2)?.to_vec()?, [3, 4]);
        Ok(())
    }

    fn empty_buffers_do_everything(device: &Device) -> Result<()> {
        let mut empty = device.zeros::<u32>(0)?;
        empty.fill(1)?;
        empty.copy_from(&device.upload::<u32>(&[])?)?;
        add(1, &mut empty).launch(device, 0)?;
        assert!(empty.is_empty() && empty.to_vec()?.is_empty());
        refused!(add(1, &mut empty).launch(device, 1), Fault, "the len is 0 but the index is 0");
        assert_eq!(device.zeros_shaped::<u8, 2>([5, 0])?.view(2..)?.shape(), [3, 0]);
        assert_eq!(device.zeros::<[u8; 0]>(3)?.to_vec()?.len(), 3);
        Ok(())
    }

    fn ranges_are_copied_filled_and_zeroed(device: &Device) -> Result<()> {
        let mut buffer = device.upload(&[9u8; 11])?;
        buffer.view_mut(1..3)?.copy_from(&[1, 2])?;
        buffer.view_mut(3..=7)?.fill(5)?;
        buffer.view_mut(5..6)?.zero()?;
        let (head, mut tail) = buffer.split_at_mut(9)?;
        tail.copy_from(&head.view(1..3)?)?;
        let mut host = [7; 13];
        buffer.copy_to(&mut host[1..12])?;
        assert_eq!(host, [7, 9, 1, 2, 5, 5, 0, 5, 5, 9, 1, 2, 7]);
        Ok(())
    }

    fn any_element_fills_any_length(device: &Device) -> Result<()> {
        for len in [1, 2, 3, 1009, 5000] {
            let mut buffer = device.zeros::<Padded>(len + 1)?;
            buffer.view_mut(..len)?.fill(Padded(1, 2, 3))?;
            assert_eq!(buffer.to_vec()?, [vec![Padded(1, 2, 3); len], vec![Padded(0, 0, 0)]].concat());
        }
        let mut large = device.zeros::<[u8; 99]>(3)?;
        large.fill([4; 99])?;
        assert_eq!(large.to_vec()?, [[4; 99]; 3]);
        Ok(())
    }

    fn a_mismatch_changes_nothing(device: &Device) -> Result<()> {
        let (mut buffer, mut host) = (device.upload(&[1, 2, 3])?, [0; 2]);
        refused!(buffer.copy_from(&[7; 4]), InvalidInput, "cannot copy 4 elements into 3");
        refused!(buffer.copy_to(&mut host), InvalidInput, "cannot copy 3 elements into 2");
        refused!(buffer.view(2..4), InvalidInput, "2..4", "length of 3");
        refused!(buffer.view(..=usize::MAX), InvalidInput);
        refused!(buffer.split_at_mut(4), InvalidInput);
        refused!(buffer.as_view().reshape([2, 2]), InvalidInput);
        refused!(device.upload_shaped([2, 2], &host), InvalidInput, "[2, 2]");
        let mut matrix = device.zeros_shaped::<i32, 2>([2, 3])?;
        refused!(matrix.copy_from(&[[1; 2]; 3]), InvalidInput, "[3, 2]", "[2, 3]");
        assert_eq!((buffer.to_vec()?, host, matrix.to_vec()?), (vec![1, 2, 3], [0; 2], vec![0; 6]));
        Ok(())
    }

    fn copies_cross_between_all_devices(device: &Device) -> Result<()> {
        // Longer than one piece of staging.
        let values: Vec<u32> = (0..(1 << 22) + 9).collect();
        let source = device.upload(&values)?;
        for other in Device::all().into_iter().chain([another(device)]) {
            let mut target = other.zeros::<u32>(values.len())?;
            source.view(1..)?.copy_to(&mut target.view_mut(..values.len() - 1)?)?;
            assert!(target.to_vec()? == [&values[1..], &[0]].concat(), "to {other}");
            assert_eq!(target.device(), &other);
        }
        Ok(())
    }

    fn too_much_memory_is_an_error_and_the_device_goes_on(device: &Device) -> Result<()> {
        for len in [1 << 47, usize::MAX / 8, usize::MAX] {
            refused!(device.zeros::<u64>(len), OutOfMemory, "out of memory");
            refused!(device.pinned(0u64, len), OutOfMemory);
        }
        refused!(device.zeros_shaped::<u8, 3>([1 << 30; 3]), OutOfMemory);
        assert_eq!(device.zeros::<u64>(2)?.to_vec()?, [0, 0]);
        Ok(())
    }

    fn reused_memory_is_zeroed(device: &Device) -> Result<()> {
        drop(device.upload(&[7u8; 12345])?);
        assert_eq!(device.zeros::<u8>(12345)?.to_vec()?, [0; 12345]);
        Ok(())
    }

    fn zeros_are_made_valid(device: &Device) -> Result<()> {
        let (buffer, mut copy) = (device.zeros::<NeverZero>(2)?, [NeverZero::Two; 2]);
        buffer.copy_to(&mut copy)?;
        let mut queued = [NeverZero::One; 2];
        device.stream()?.scope(|scope| scope.download(&buffer, &mut queued))?;
        let (mut written, mut despite_fault) = ([NeverZero::Two; 2], [NeverZero::Two; 2]);
        pass_on(&buffer, &mut written).launch(device, 2)?;
        refused!(pass_on(&buffer, &mut despite_fault).launch(device, 3), Fault);
        for value in [buffer.to_vec()?.as_slice(), &copy, &queued, &written, &despite_fault].into_iter().flatten() {
            // SAFETY: the enum is one byte.
            assert!(matches!(unsafe { std::ptr::from_ref(value).cast::<u8>().read_volatile() }, 1 | 2));
        }
        Ok(())
    }

    fn pinned_memory_is_a_slice(device: &Device) -> Result<()> {
        let mut pinned = device.pinned(5, 3)?;
        pinned[1] = 6;
        add(1, &mut pinned).launch(device, 3)?;
        assert_eq!(another(device).upload(&pinned)?.to_vec()?, [6, 7, 6]);
        assert!(device.pinned(0u8, 0)?.is_empty());
        Ok(())
    }
}

on_backends! { [cpu_baseline, opencl, cuda]
    fn a_huge_buffer_reaches_past_4_gib(device: &Device) -> Result<()> {
        let far = (1 << 32) + 8;
        if device.info().max_buffer_bytes <= far as u64 {
            refused!(device.zeros::<u8>(far + 1), OutOfMemory, "largest buffer");
            return Ok(());
        }
        let mut buffer = device.zeros::<u8>(far + 2)?;
        buffer.view_mut(far - 1..far)?.fill(5)?;
        poke(far, &mut buffer).launch(device, 1)?;
        poke(1, buffer.view_mut(far..)?).launch(device, 1)?;
        assert_eq!((buffer.view(far - 2..)?.to_vec()?, buffer.view(6..10)?.to_vec()?), (vec![0, 5, 6, 7], vec![0; 4]));
        Ok(())
    }
}
