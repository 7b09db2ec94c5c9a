//! Sharing with cudarc.

use gpu_runtime::{Result, interop::cudarc as shared, prelude::*};
use gpu_tests::on_backends;

use crate::{
    kernels::{add, churn, churned, double},
    refused,
};

on_backends! { [cuda]
    fn contexts_and_devices_correspond(device: &Device) -> Result<()> {
        let theirs = cudarc::driver::CudaContext::new(0).unwrap();
        assert_eq!((&shared::device(&theirs)?, shared::context(device)?), (device, theirs.clone()));
        refused!(shared::context(&Device::cpu()), WrongDevice);
        refused!(shared::stream(theirs.per_thread_stream()), Unsupported);
        Ok(())
    }

    fn kernels_run_on_cudarc_s_memory_and_stream(device: &Device) -> Result<()> {
        let theirs = shared::context(device)?.new_stream().unwrap();
        let ours = shared::stream(theirs.clone())?;
        let mut slice = theirs.clone_htod(&[1u32, 2, 3]).unwrap();
        shared::borrow_mut(slice.slice_mut(1..), |view| add(10, view).enqueue(&ours, 2))?;
        let mut doubled = [0; 3];
        shared::borrow(slice.as_view(), |view| double(view, &mut doubled).launch(device, 3))?;
        assert_eq!((theirs.clone_dtoh(&slice).unwrap(), doubled), (vec![1, 12, 13], [2, 24, 26]));
        refused!(shared::borrow_mut(slice.as_view_mut(), |view| add(1, view).enqueue(&ours, 4)), Fault);
        Ok(())
    }

    fn cudarc_works_on_our_memory_and_stream(device: &Device) -> Result<()> {
        let (ours, mut buffer) = (device.stream()?, device.zeros(3)?);
        // SAFETY: it is dropped before `ours`.
        let theirs = unsafe { shared::lend_stream(&ours) }?;
        churn(9, &mut buffer).enqueue(&ours, 3)?;
        shared::lend_mut(buffer.view_mut(2..)?, &theirs, |mut view| theirs.memcpy_htod(&[5], &mut view))?.unwrap();
        let seen = shared::lend(buffer.view(1..)?, &theirs, |view| theirs.clone_dtoh(&view))?.unwrap();
        assert_eq!((seen, buffer.to_vec()?[2]), (vec![churned(9, 0), 5], 5));
        refused!(shared::lend(device.zeros::<bool>(1)?.as_view(), &theirs, |_| ()), Unsupported, "bool");
        refused!(shared::lend(Device::cpu().zeros::<u8>(1)?.as_view(), &theirs, |_| ()), WrongDevice);
        Ok(())
    }
}
