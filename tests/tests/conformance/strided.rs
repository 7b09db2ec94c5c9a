//! The methods of strided views, in kernels.

use gpu_runtime::{StridedView, StridedViewMut, View2};

use crate::support::*;

/// Takes views of a private array apart in every way, with axes and bounds that only the thread knows.
#[device]
fn cuts(a: u32, b: u32) -> [u32; 12] {
    let mut cells: [u32; 24] = std::array::from_fn(|i| i as u32 * 100 + a);
    let (axis, at) = (a as usize % 3, b as usize % 2);
    let volume = StridedView::new(&cells, [2, 3, 4]);
    let stepped = volume.slice_axis(2, at..).step_axis(2, 2);
    let picked = volume.index_axis(axis, at);
    let windows = StridedView::with_strides(&cells[at..], [20, 3], [1, 1]);
    let read = [
        volume.t()[[3, 2, at]],
        volume.permuted_axes([axis, (axis + 2) % 3, (axis + 1) % 3])[[1, at, 1]],
        stepped[[1, 2, 1]] + stepped.len() as u32 + stepped.strides()[2] as u32,
        picked[[1, at]] + picked.as_slice().map_or(7, |dense| dense[5]),
        volume.slice_axis(1, ..=1).reshape([2, 4, 2])[[1, 3, at]],
        picked.index_axis(0, 1).slice_axis(0, at..at + 1).broadcast([5, 6])[[4, 5]],
        volume.split_at(axis, 1).1[[0, at, 0]] + volume.slice_axis(axis, at..1).is_empty() as u32,
        // SAFETY: the shape is [20, 3].
        *unsafe { windows.uget([19, 2]) } + View2::new(&cells, [4, 6]).strided().t()[[5, at]],
    ];
    let (left, mut right) = StridedViewMut::new(&mut cells, [6, 4]).split_at(1, 2);
    let mut column = left.index_axis(1, at);
    column[2] += right[[2, at]];
    right.as_view_mut().t()[[at, 2]] = column[5];
    right.index_axis(0, 2).as_mut_slice().unwrap()[1] += b;
    std::array::from_fn(|i| if i < 8 { read[i] } else { cells[i] })
}

like_rust! { views_are_cut_as_on_the_host: cuts; }

#[kernel]
fn misuse(how: u32, mut matrix: StridedViewMut<u32, 2>) {
    let mut pair = [0; 2];
    matrix[[0, 0]] = match how {
        0 => matrix[[0, 2]],
        1 => matrix.as_view().slice_axis(0, 1..=3).len() as u32,
        2 => matrix.as_view().index_axis(how as usize, 0)[0],
        3 => matrix.as_view().reshape([6])[0],
        _ => StridedViewMut::with_strides(&mut pair, [2, 2], [0, 1])[[1, 1]],
    };
}

on_every_backend! {
    fn misused_views_fault(device: &Device) -> Result<()> {
        let mut cells = device.zeros_shaped([3, 4])?;
        let causes = ["the len is 2 but the index is 2 on axis 1", "1..4", "no axis 2", "without a copy", "overlap"];
        for (how, cause) in (0..).zip(causes) {
            let text = failure(misuse(how, cells.strided_mut().slice_axis(1, ..2)?).launch(device, 1));
            assert!(text.contains(cause) && text.contains(file!()), "{text}");
        }
        Ok(())
    }
}

#[kernel]
fn double(input: StridedView<u32, 1>, output: &mut [u32]) {
    output[global_id().x] = 2 * input[global_id().x];
}

on_backends! { [cpu_avx2, cpu_neon, opencl]
    fn code_for_a_stride_of_one_serves_no_other(device: &Device) -> Result<()> {
        let (input, mut output) = (device.upload(&Vec::from_iter(0..1 << 17))?, device.zeros(1 << 16)?);
        let mut products = Vec::new();
        for step in [1, 2] {
            let launch = double(input.strided().step_axis(0, step)?, &mut output);
            products.push(launch.cuda_source_for(1 << 16)?.matches(" * ").count());
            launch.launch(device, 1 << 16)?;
            assert!(output.to_vec()?.into_iter().eq((0..1 << 16).map(|i| 2 * i * step as u32)));
        }
        assert!(products[0] < products[1], "{products:?}");
        Ok(())
    }
}

#[test]
fn a_launch_proves_the_checks_of_each_axis_away() -> Result<()> {
    #[kernel]
    fn add_planes(volume: StridedView<f32, 3>, mut sums: StridedViewMut<f32, 2>) {
        let Dim3 { x, y, .. } = global_id();
        let line = volume.index_axis(2, x).t().index_axis(0, y).slice_axis(0, 1..);
        sums[[y, x]] = (0..line.len()).map(|plane| line[plane]).sum();
    }

    let (volume, mut sums) = (Device::cpu().zeros_shaped([7, 8, 9])?, Device::cpu().zeros_shaped([8, 7])?);
    let launch = add_planes(volume.t(), &mut sums);
    assert!(!launch.cuda_source_for(Grid::per_element())?.contains("fault"));
    assert!(launch.cuda_source_for((8, 8))?.contains("fault"));
    Ok(())
}
