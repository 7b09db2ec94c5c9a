//! Buffers as slices, in other shapes and of other types, and the grid that follows an output.

use gpu_runtime::{Result, View2Mut, prelude::*};
use gpu_tests::{on_backends, on_every_backend};

use crate::refused;

#[kernel]
fn double(from: &[u32], to: &mut [u32]) {
    to[global_id().x] = 2 * from[global_id().x];
}

on_every_backend! {
    fn a_buffer_of_any_rank_is_a_slice(device: &Device) -> Result<()> {
        let (volume, mut matrix) = (device.upload_shaped([2, 1, 2], &[1, 2, 3, 4])?, device.zeros_shaped([2, 2])?);
        double(&volume, &mut matrix).launch(device, Grid::per_element())?;
        assert_eq!(matrix.to_vec()?, [2, 4, 6, 8]);
        double(volume.view(..1)?, matrix.view_mut(1..)?).launch(device, Grid::per_element())?;
        let mut single = device.upload_value(0)?;
        double(matrix.view(1..)?, &mut single).launch(device, Grid::per_element())?;
        assert_eq!((matrix.to_vec()?, single.get()?), (vec![2, 4, 2, 4], 4));
        Ok(())
    }

    fn clones_reshapes_and_casts(device: &Device) -> Result<()> {
        let original = device.upload(&[1u8, 0, 0, 0, 2, 1, 0, 0])?;
        let mut words = original.try_clone()?.reshape([2, 4])?.cast::<u32>()?;
        assert_eq!((words.shape(), words.to_vec()?), ([2, 1], vec![1, 258]));
        double(original.view(4..)?.cast()?, words.view_mut(..1)?).launch(device, 1)?;
        words.view_mut(1..)?.cast::<[u16; 2]>()?.fill([0, 1])?;
        assert_eq!(words.to_vec()?, [516, 65536]);
        assert_eq!(original.view(..2)?.try_clone()?.to_vec()?, [1, 0]);

        refused!(original.view(..3)?.cast::<u16>(), InvalidInput, "3 bytes");
        refused!(original.view(1..5)?.cast::<u32>(), InvalidInput, "multiple of 4");
        refused!(original.as_view().cast::<bool>(), InvalidInput, "`bool` is not made of numbers");
        refused!(original.as_view().cast::<(u8, u16)>(), InvalidInput, "padding");
        refused!(original.as_view().cast::<()>(), InvalidInput);
        let error = original.reshape([3, 3]).unwrap_err();
        assert_eq!(error.to_string(), "8 elements do not have the shape [3, 3]");
        assert_eq!(error.into_buffer().to_vec()?, [1, 0, 0, 0, 2, 1, 0, 0]);
        Ok(())
    }
}

on_backends! {
    [emulator]

    fn a_grid_follows_the_outputs(device: &Device) -> Result<()> {
        #[kernel]
        fn number(mut matrix: View2Mut<usize>, _other: Option<&mut [u8]>, count: &mut u32) {
            let Dim3 { x, y, .. } = global_id();
            matrix[[y, x]] = 10 * y + x;
            atomic_add(count, 1);
        }

        #[kernel]
        fn read(_values: &[u32]) {}

        let (mut matrix, mut count) = ([[0; 3]; 2], 0);
        number(&mut matrix, None, &mut count).launch(device, Grid::per_element())?;
        assert_eq!((matrix, count), ([[0, 1, 2], [10, 11, 12]], 6));
        double(&[], &mut []).launch(device, Grid::per_element())?;

        let two = number(&mut matrix, Some(&mut [0; 6]), &mut count).launch(device, Grid::per_element());
        refused!(two, InvalidLaunch, "`matrix` has the shape [2, 3] and `_other.Some.0` has [6]");
        refused!(read(&[1]).launch(device, Grid::per_element()), InvalidLaunch, "`read`", "writes no slice");
        Ok(())
    }
}
