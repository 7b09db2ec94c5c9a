//! The mirrored variable.

use gpu_runtime::{Mirror, Result, Side, prelude::*};
use gpu_tests::on_every_backend;

use crate::{
    kernels::{add, double},
    refused,
};

#[kernel]
fn increment(count: &mut u64) {
    *count += 1;
}

on_every_backend! {
    fn each_side_sees_the_other_s_writes(device: &Device) -> Result<()> {
        let (mut input, mut output) = (Mirror::new(device, [1, 2])?, Mirror::new(device, vec![0; 2])?);
        input.host_mut()?[0] = 5;
        assert_eq!(input.stale(), Some(Side::Device));
        double(input.on_device()?, output.on_device_mut()?).launch(device, 2)?;
        assert_eq!((input.stale(), output.stale()), (None, Some(Side::Host)));
        output.host_mut()?[1] += 100;
        let stream = device.stream()?;
        add(1, output.on_device_mut()?).enqueue(&stream, 2)?;
        assert_eq!(output.host()?, [11, 105]);
        assert_eq!(output.stale(), None);
        Ok(())
    }

    fn an_explicit_copy_never_overwrites_newer_data(device: &Device) -> Result<()> {
        let mut matrix = Mirror::with_shape(device, [2, 2], [1, 2, 3, 4])?;
        matrix.on_device_mut()?.view_mut(1..)?.fill(9)?;
        matrix.upload()?;
        matrix.download()?;
        assert_eq!((matrix.stale(), matrix.host()?), (None, &[1, 2, 9, 9][..]));
        matrix.assign(&[5; 4])?;
        matrix.download()?;
        refused!(matrix.assign(&[6; 3]), InvalidInput);
        matrix.upload()?;
        assert_eq!((matrix.stale(), matrix.on_device()?.to_vec()?), (None, vec![5; 4]));
        Ok(())
    }

    fn a_single_value_is_mirrored(device: &Device) -> Result<()> {
        let mut count = Mirror::from_value(device, 1)?;
        *count.value_mut()? *= 10;
        increment(count.on_device_mut()?).launch(device, 1)?;
        assert_eq!(count.value()?, &11);
        Ok(())
    }
}
