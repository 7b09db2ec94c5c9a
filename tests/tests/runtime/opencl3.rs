//! Sharing with opencl3.

use gpu_runtime::{Result, interop::opencl3 as shared, prelude::*};
use gpu_tests::on_backends;
use opencl3::{
    command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue},
    context::Context,
    device::Device as ClDevice,
    memory::{Buffer as ClBuffer, CL_MEM_READ_WRITE},
    types::CL_BLOCKING,
};

use crate::{
    kernels::{add, churn, churned, double},
    refused,
};

fn read<const N: usize>(queue: &CommandQueue, buffer: &ClBuffer<u32>) -> [u32; N] {
    let mut values = [0; N];
    // SAFETY: the read blocks, and the driver checks its range.
    unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[]) }.unwrap();
    values
}

on_backends! { [opencl]
    fn kernels_run_in_a_foreign_context(device: &Device) -> Result<()> {
        let hardware = ClDevice::new(shared::context(device)?.default_device());
        let context = Context::from_device(&hardware).unwrap();
        let queue = CommandQueue::create_default(&context, 0).unwrap();
        let (foreign, stream) = (shared::device(&context, hardware)?, shared::stream(&queue)?);
        assert!(stream.device() == &foreign && &foreign != device);
        // SAFETY: there is no host pointer, and the write blocks.
        let mut theirs = unsafe {
            let mut theirs = ClBuffer::create(&context, CL_MEM_READ_WRITE, 3, std::ptr::null_mut()).unwrap();
            queue.enqueue_write_buffer(&mut theirs, CL_BLOCKING, 0, &[1u32, 2, 3], &[]).unwrap();
            theirs
        };
        shared::borrow_mut(&foreign, &mut theirs, |mut view| add(10, view.view_mut(1..)?).enqueue(&stream, 2))?;
        let mut doubled = [0; 3];
        shared::borrow(&foreign, &theirs, |view| double(view, &mut doubled).launch(&foreign, 3))?;
        assert_eq!((read(&queue, &theirs), doubled), ([1, 12, 13], [2, 24, 26]));
        refused!(shared::borrow(device, &theirs, |_| Ok(())), WrongDevice, "another context");
        if let Ok(unordered) = CommandQueue::create_default(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
            refused!(shared::stream(&unordered), Unsupported);
        }
        Ok(())
    }

    fn opencl3_works_on_our_memory_and_queue(device: &Device) -> Result<()> {
        let (stream, mut buffer) = (device.stream()?, device.zeros(2)?);
        let queue = shared::queue(&device.stream()?)?;
        assert_eq!(shared::stream(&queue)?.device(), device);
        churn(9, &mut buffer).enqueue(&stream, 2)?;
        // SAFETY: the range is the first element.
        shared::lend_mut(&mut buffer, &queue, |theirs| unsafe { queue.enqueue_fill_buffer(theirs, &[5], 0, 4, &[]) })?.unwrap();
        assert_eq!(buffer.to_vec()?, [5, churned(9, 0)]);
        assert_eq!(shared::lend(&buffer, &queue, |theirs| read(&queue, theirs))?, [5]);
        refused!(shared::lend(&device.zeros::<u8>(0)?, &queue, |_| ()), InvalidInput);
        refused!(shared::queue(&Device::cpu().stream()?), WrongDevice);
        Ok(())
    }
}
