//! Host data, and buffers of any rank.

use gpu_runtime::{
    Error, Result,
    algorithms::{self, enqueue},
    prelude::*,
};

gpu_tests::on_every_backend! {
    fn host_data_goes_where_the_buffers_are(device: &Device) -> Result<()> {
        let matrix = device.upload_shaped([2, 2], &[Some(1u8), None, Some(3), Some(4)])?;
        let (mut out, mut on_host) = ([Some(9); 3], vec![None; 3]);
        algorithms::gather(&matrix, &vec![3u32, 1, 0], &mut out)?;
        algorithms::gather(&out, &[2u32, 2, 1], &mut on_host[..])?;
        assert_eq!((out, on_host), ([Some(4), None, Some(1)], vec![Some(1), Some(1), None]));

        assert!(matches!(algorithms::gather(&matrix, &[0u32], &mut out), Err(Error::InvalidInput(_))));
        assert_eq!(out, [Some(4), None, Some(1)]);
        algorithms::gather(&matrix, &[0u32; 0], &mut [])?;

        let (stream, indices, mut buffer) = (device.stream()?, device.upload(&[2u32])?, device.zeros(1)?);
        enqueue::gather(&stream, &matrix, &indices, &mut buffer)?;
        assert_eq!(buffer.to_vec()?, [Some(3)]);
        let error = enqueue::gather(&stream, &matrix, &[2u32], &mut buffer).unwrap_err();
        assert!(error.to_string().starts_with("`indices` is host memory"), "{error}");
        Ok(())
    }
}
