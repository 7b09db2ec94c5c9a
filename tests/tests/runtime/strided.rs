//! Strided views as arguments: of buffers, of host memory and of ndarray's arrays.

use gpu_runtime::{Result, StridedView, StridedViewMut, View2, argument, prelude::*};
use gpu_tests::{on_backends, on_every_backend};
use ndarray::{Array, Array2, Axis, Slice, s};

use crate::{kernels::add, on_threads, refused};

#[kernel]
pub fn exchange<T: DeviceCopy>(mut a: StridedViewMut<T, 2>, mut b: StridedViewMut<T, 2>) {
    let Dim3 { x, y, .. } = global_id();
    std::mem::swap(&mut a[[y, x]], &mut b[[y, x]]);
}

#[device]
struct Addition<'a> {
    terms: Option<StridedView<'a, u32, 4>>,
    sums: StridedViewMut<'a, u32, 4>,
}

#[kernel]
fn add_to(mut addition: Addition<'_>) {
    let (Dim3 { x, y, z }, planes) = (global_id(), addition.sums.shape()[1]);
    let index = [z / planes, z % planes, y, x];
    addition.sums[index] += addition.terms.map_or(1, |terms| terms[index]);
}

fn numbers(len: u32) -> Vec<u32> {
    (0..len).collect()
}

on_every_backend! {
    fn interleaved_views_are_both_written(device: &Device) -> Result<()> {
        let expected = [2, 3, 0, 1, 4, 7, 8, 5, 6, 9];
        let mut buffer = device.upload_shaped([2, 5], &numbers(10))?;
        let (left, right) = buffer.strided_mut().slice_axis(1, ..4)?.split_at(1, 2)?;
        exchange(left, right).launch(device, Grid::per_element())?;
        assert_eq!(buffer.to_vec()?, expected);

        let mut host = numbers(10);
        let (mut left, right) = StridedViewMut::new(&mut host, [2, 5]).slice_axis(1, ..4).t().split_at(0, 2);
        device.stream()?.scope(|scope| scope.enqueue(exchange(&mut left, right), Grid::per_element()))?;
        assert_eq!(host, expected);

        let mut array = Array::from_shape_vec((2, 5), numbers(10)).unwrap();
        let (mut left, mut right) = array.multi_slice_mut((s![.., ..2], s![.., 2..4]));
        exchange(&mut left, &mut right).launch(device, Grid::per_element())?;
        assert_eq!(array.as_slice().unwrap(), expected);
        Ok(())
    }

    fn threads_write_interleaved_host_memory_at_once(device: &Device) -> Result<()> {
        let mut host = vec![0; 4000];
        let halves = <[_; 2]>::from(StridedViewMut::new(&mut host, [1, 1, 2000, 2]).split_at(3, 1)).map(std::sync::Mutex::new);
        on_threads(2, |half| {
            let mut sums = halves[half].lock().unwrap();
            (0..20).try_for_each(|_| add_to(Addition { terms: None, sums: sums.as_view_mut() }).launch(device, Grid::per_element()))
        })?;
        assert_eq!(host, [20; 4000]);
        Ok(())
    }

    fn any_view_has_the_elements_of_ndarray_s(device: &Device) -> Result<()> {
        let (rng, shape, host) = (&mut fastrand::Rng::with_seed(1), [3, 4, 2, 5], numbers(120));
        let (array, buffer) = (Array::from_shape_vec(shape, host.clone()).unwrap(), device.upload_shaped(shape, &host)?);
        for _ in 0..20 {
            let (mut theirs, mut on_host, mut on_device) = (array.view(), StridedView::new(&host, shape), buffer.strided());
            let mut order = [0, 1, 2, 3];
            for _ in 0..2 {
                rng.shuffle(&mut order);
                let (axis, step) = (rng.usize(..4), rng.usize(1..4));
                let start = rng.usize(..=theirs.shape()[order[axis]] / 2);
                theirs = theirs.permuted_axes(order).slice_axis_move(Axis(axis), Slice::from(start..).step_by(step as isize));
                on_host = on_host.permuted_axes(order).slice_axis(axis, start..).step_axis(axis, step);
                on_device = on_device.permuted_axes(order)?.slice_axis(axis, start..)?.step_axis(axis, step)?;
            }
            let (expected, mut sums) = (Vec::from_iter(theirs.iter().map(|&term| 3 * term)), device.zeros_shaped(on_host.shape())?);
            add_to(argument!(Addition { terms: Some(&theirs), sums: &mut sums })).launch(device, Grid::per_element())?;
            add_to(argument!(Addition { terms: Some(&on_host), sums: &mut sums })).launch(device, Grid::per_element())?;
            add_to(argument!(Addition { terms: Some(&on_device), sums: &mut sums })).launch(device, Grid::per_element())?;
            assert_eq!(sums.to_vec()?, expected, "{on_host:?}");
            assert_eq!(on_device.to_vec()?, on_host.to_vec());
        }
        let (column, mut sums) = (StridedView::new(&host, [60, 2]).slice_axis(1, 1..), device.zeros_shaped([1, 2, 60, 3])?);
        add_to(argument!(Addition { terms: Some(&column.broadcast([1, 2, 60, 3])), sums: &mut sums })).launch(device, Grid::per_element())?;
        assert_eq!(sums.to_vec()?, Vec::from_iter((0..360).map(|i| i / 3 % 60 * 2 + 1)));
        Ok(())
    }

    fn negative_strides_go_through_a_copy(device: &Device) -> Result<()> {
        let (mut a, mut b) = (Array::from_shape_vec((2, 2), numbers(4)).unwrap(), Array2::zeros((2, 2)));
        exchange(&mut a.slice_mut(s![..;-1, ..]), &mut b).launch(device, Grid::per_element())?;
        assert_eq!((a.sum(), b.as_slice().unwrap()), (0, &[2, 3, 0, 1][..]));
        Ok(())
    }

    fn dense_parameters_take_dense_views_and_host_views(device: &Device) -> Result<()> {
        let mut buffer = device.zeros_shaped([2, 3])?;
        add(1, buffer.strided_mut().index_axis(0, 1)?).launch(device, 3)?;
        refused!(add(1, buffer.strided_mut().index_axis(1, 1)?).launch(device, 2), InvalidInput, "must be dense");
        let mut host = buffer.to_vec()?;
        add(5, StridedViewMut::new(&mut host, [2, 3]).index_axis(1, 1)).launch(device, 2)?;
        assert_eq!(device.upload_array(&View2::new(&host, [2, 3]).strided().t())?.to_vec()?, [0, 1, 5, 6, 0, 1]);
        Ok(())
    }
}

on_backends! { [cpu, opencl]
    fn converted_elements_leave_the_gaps_alone(device: &Device) -> Result<()> {
        let mut host = [Some(true), None, Some(false), None, Some(true), Some(true)];
        let (left, right) = StridedViewMut::new(&mut host, [2, 3]).step_axis(1, 2).split_at(1, 1);
        exchange(left, right).launch(device, Grid::per_element())?;
        assert_eq!(host, [Some(false), None, Some(true), Some(true), Some(true), None]);
        Ok(())
    }
}

#[test]
fn closures_capture_views() -> Result<()> {
    let (device, host) = (Device::cpu(), numbers(6));
    let buffer = device.upload_shaped([2, 3], &host)?;
    let (turned, column) = (buffer.t(), StridedView::new(&host, [3, 2]).index_axis(1, 1));
    let sum = gpu_runtime::offload!(
        &device,
        (0..3usize).into_par_iter().map(|i| turned[[i, 1]] * column[i]).sum::<u32>()
    )?;
    assert_eq!(sum, 3 + 4 * 3 + 5 * 5);
    Ok(())
}

#[test]
fn reshaping_splits_any_axis_and_merges_only_neighbours() -> Result<()> {
    let buffer = Device::cpu().upload_shaped([2, 3, 8], &numbers(48))?;
    let view = buffer.strided().slice_axis(2, 2..6)?;
    for shape in [[6, 2, 2, 1], [1, 3, 2, 4], [2, 3, 1, 4]] {
        assert_eq!(view.reshape(shape)?.to_vec()?, view.to_vec()?);
    }
    refused!(view.reshape([2, 12]), InvalidInput, "without a copy");
    refused!(view.t().reshape([4, 6]), InvalidInput, "without a copy");
    refused!(view.reshape([5, 5]), InvalidInput, "24 elements");
    assert_eq!(view.slice_axis(1, 3..)?.reshape([7, 0])?.to_vec()?, []);
    Ok(())
}

#[test]
fn wrong_cuts_are_errors() -> Result<()> {
    let buffer = Device::cpu().zeros_shaped::<u8, 2>([2, 3])?;
    let view = buffer.strided();
    refused!(view.slice_axis(1, 2..4), InvalidInput, "2..4", "axis 1");
    refused!(view.slice_axis(0, ..=usize::MAX), InvalidInput, "not within");
    refused!(view.step_axis(2, 1), InvalidInput, "no axis 2");
    refused!(view.step_axis(0, 0), InvalidInput, "step");
    refused!(view.index_axis(0, 2), InvalidInput, "index 2");
    refused!(view.permuted_axes([1, 1]), InvalidInput, "each axis once");
    refused!(view.broadcast([4, 3]), InvalidInput, "broadcast");
    refused!(view.broadcast([usize::MAX, 2, 3]), InvalidInput, "broadcast");
    assert_eq!(view.step_axis(0, usize::MAX)?.slice_axis(0, 1..)?.to_vec()?, []);

    let is_accepted = |shape, strides| {
        std::panic::catch_unwind(|| _ = StridedViewMut::with_strides(&mut [0; 9], shape, strides)).is_ok()
    };
    assert!(is_accepted([3, 2], [1, 6]) && is_accepted([1, 9], [0, 1]) && is_accepted([0, 99], [7, 7]));
    assert!(
        !is_accepted([3, 2], [1, 7]) && !is_accepted([3, 2], [1, 2]) && !is_accepted([3, 3], [1 << 63, 1])
    );
    Ok(())
}
