//! ndarray's arrays as arguments.

use gpu_runtime::{Result, prelude::*};
use gpu_tests::on_every_backend;
use ndarray::{Array2, Array3, ShapeBuilder, arr1, array, s};

use crate::arguments::{label, transpose};

on_every_backend! {
    fn any_strides_are_read(device: &Device) -> Result<()> {
        let (whole, row) = (Array2::from_shape_fn((4, 6), |(y, x)| (10 * y + x) as i32), arr1(&[1, 2, 3]));
        for input in [whole.view(), whole.t(), whole.slice(s![..;-1, 1..;2]), row.broadcast((2, 3)).unwrap()] {
            let (rows, columns) = input.dim();
            let mut output = Array2::zeros((columns, rows));
            transpose(&input, &mut output).launch(device, (columns, rows))?;
            assert_eq!(output, input.t());
        }
        Ok(())
    }

    fn any_strides_are_written_and_the_gaps_are_not(device: &Device) -> Result<()> {
        let mut output = Array2::from_elem((3, 4), -1);
        transpose(&array![[1, 2], [3, 4]], &mut output.slice_mut(s![..;2, ..;-3])).launch(device, (2, 2))?;
        assert_eq!(output, array![[3, -1, -1, 1], [-1, -1, -1, -1], [4, -1, -1, 2]]);
        let mut cells = Array3::from_elem((2, 3, 4).f(), 5);
        device.stream()?.scope(|scope| scope.enqueue(label(&mut cells), (4, 3, 2)))?;
        assert_eq!(cells, Array3::from_shape_fn((2, 3, 4), |(z, y, x)| 2005 + 100 * z + 10 * y + x));
        Ok(())
    }

    fn arrays_are_uploaded_and_downloaded(device: &Device) -> Result<()> {
        let input = array![[1, 2, 3], [4, 5, 6]];
        let (buffer, mut output) = (device.upload_array(&input.t())?, Array2::zeros((3, 2).f()));
        buffer.copy_to(&mut output)?;
        assert_eq!((buffer.to_vec()?, output.t()), (vec![1, 4, 2, 5, 3, 6], input.view()));
        assert_eq!(device.zeros_like(&input)?.shape(), [2, 3]);
        Ok(())
    }
}
