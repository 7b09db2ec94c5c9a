//! Grids, faults, printing, and launches from many threads.

use gpu_runtime::{Error, FaultKind, Result, prelude::*};
use gpu_tests::{on_backends, on_every_backend};

use crate::{
    child,
    kernels::{add, churn, churned, double, visit},
    leaks, refused,
};

#[kernel]
fn with_barrier(output: &mut [u32]) {
    sync_threads();
    output[global_id().x] = 1;
}

#[kernel]
fn with_too_much_shared(output: &mut [u8]) {
    let bytes = shared::<[u8; 1 << 26]>();
    bytes[output[0] as usize] = 1;
    output[0] = bytes[output[0] as usize];
}

#[kernel]
fn last_block(seen: &mut [usize]) {
    if block_idx().y + 1 == grid_dim().y && block_idx().z + 1 == grid_dim().z {
        seen[0] = global_id().y;
        seen[1] = global_id().z;
    }
}

#[kernel]
fn idle() {}

#[kernel]
fn greet(number: u32) {
    println!("hello {}", number);
    assert!(number != 13);
}

on_every_backend! {
    fn exactly_the_grid_s_threads_run(device: &Device) -> Result<()> {
        for (x, y, z) in [(1, 1, 1), (257, 1, 1), (33, 9, 1), (3, 70, 1), (1, 1, 70), (5, 6, 7)] {
            let mut counts = vec![0; x * y * z];
            visit(&mut counts).launch(device, (x, y, z))?;
            assert_eq!(counts, vec![1; x * y * z]);
        }
        let mut counts = [0; 48];
        visit(&mut counts).launch(device, Grid::cover((7, 5), (4, 3)))?;
        assert_eq!(counts, [1; 48]);
        Ok(())
    }

    fn a_kernel_may_take_no_parameters_at_all(device: &Device) -> Result<()> {
        assert_eq!(idle().launch(device, Grid::new(2, 32)), Ok(()));
        Ok(())
    }

    fn grids_past_the_driver_s_limits_are_split(device: &Device) -> Result<()> {
        let mut seen = [0; 2];
        last_block(&mut seen).launch(device, Grid::new((1, 70_000, 2), 1))?;
        assert_eq!(seen, [69_999, 1]);
        last_block(&mut seen).launch(device, Grid::new((1, 1, 65_536), 1))?;
        assert_eq!(seen, [0, 65_535]);
        Ok(())
    }

    fn no_threads_is_fine_and_a_bad_block_is_not(device: &Device) -> Result<()> {
        let mut output = [7];
        for grid in [0.into(), (5, 0).into(), Grid::new(0, 32), Grid::cover((usize::MAX, 0), 32)] {
            add(1, &mut output).launch(device, grid)?;
        }
        let most = device.info().max_block.threads;
        for (grid, words) in [
            (Grid::new(1, 0), "empty"),
            (Grid::cover(9, (4, 0)), "empty"),
            (Grid::new(0, most + 1), "too large"),
            (Grid::new(1, (most, 2)), "too large"),
            (Grid::new(1, (usize::MAX, usize::MAX)), "too large"),
            (Grid::new(usize::MAX, 32), "at most 2^48"),
            (usize::MAX.into(), "at most 2^48"),
            ((1 << 30, 1 << 30, 1 << 30).into(), "at most 2^48"),
        ] {
            refused!(add(1, &mut output).launch(device, grid), InvalidLaunch, "kernel `add`", words);
        }
        add(1, &mut output).launch(device, 1)?;
        assert_eq!(output, [8]);
        Ok(())
    }

    fn what_a_kernel_needs_is_checked_first(device: &Device) -> Result<()> {
        refused!(with_barrier(&mut [0]).launch(device, 1), InvalidLaunch, "sync_threads", "Grid::cover");
        refused!(with_too_much_shared(&mut [0]).launch(device, Grid::new(1, 1)), InvalidLaunch, "67108864 bytes");
        Ok(())
    }

    fn a_fault_has_its_parts_and_spares_the_inputs(device: &Device) -> Result<()> {
        let (input, mut output) = (device.upload(&[1, 2])?, [0; 3]);
        let Err(Error::Fault(fault)) = double(&input, &mut output).launch(device, 3) else { panic!("no fault") };
        assert_eq!((fault.kernel(), fault.kind()), ("double", FaultKind::OutOfBounds));
        assert!(fault.file().ends_with("kernels.rs"));
        let line = include_str!("kernels.rs").lines().nth(fault.line() as usize - 1);
        assert_eq!(line, Some("    output[i] = 2 * input[i];"));
        double(&input, &mut output).launch(device, 2)?;
        assert_eq!(output[..2], [2, 4]);
        Ok(())
    }

    fn eight_threads_launch_one_kernel_and_keep_their_own_faults(device: &Device) -> Result<()> {
        let input = device.upload(&[21; 100])?;
        let work = |thread: usize| {
            (0..50).try_for_each(|_| {
                let mut output = vec![0; 90 + thread];
                if thread % 2 == 1 {
                    let expected = format!("the len is {}", output.len());
                    refused!(double(&input, &mut output).launch(device, 100), Fault, &expected);
                    return Ok(());
                }
                double(&input, &mut output).launch(device, 90 + thread).map(|()| assert_eq!(output, vec![42; 90 + thread]))
            })
        };
        crate::on_threads(8, work)
    }

    fn long_launches_run_from_inside_a_rayon_pool(device: &Device) -> Result<()> {
        use rayon::prelude::*;

        // Each thread of the global pool waits for a stream, which must not need that pool.
        (0..2 * rayon::current_num_threads()).into_par_iter().try_for_each(|_| {
            let (mut values, stream) = (device.zeros(1000)?, device.stream()?);
            churn(20, &mut values).launch(device, 1000)?;
            churn(30, &mut values).enqueue(&stream, 1000)?;
            values.to_vec().map(|values| assert_eq!(values, [churned(50, 0); 1000]))
        })
    }

    fn kernels_print_in_order(device: &Device) -> Result<()> {
        let text = child::output(&mut child::on(device, "launches::prints"));
        let expected: String = (1..=100).map(|number| format!("hello {number}\n")).collect();
        assert!(text.contains(&format!("hello 0\nlaunched\n{expected}waited\n")), "{text}");
        Ok(())
    }
}

on_backends! { [opencl, cuda]
    /// PoCL 3.1 aborts if such launches overlap.
    fn threads_launch_one_kernel_with_ever_larger_grids(device: &Device) -> Result<()> {
        crate::on_threads(8, |thread| {
            (0..100).map(|step| 8 * step + thread + 1).try_for_each(|blocks| {
                let mut values = device.zeros(blocks * 4)?;
                churn(99, &mut values).launch(device, Grid::new(blocks, 4))?;
                values.to_vec().map(|values| assert_eq!(values, vec![churned(99, 0); blocks * 4]))
            })
        })
    }
}

on_backends! { [cpu]
    fn a_small_launch_allocates_nothing(device: &Device) -> Result<()> {
        let (input, mut output) = (device.upload(&[1; 64])?, [0; 64]);
        double(&input, &mut output).launch(device, 64)?;
        let before = leaks::allocations_on_this_thread();
        double(&input, &mut output).launch(device, 64)?;
        assert_eq!(leaks::allocations_on_this_thread(), before);
        Ok(())
    }

    fn nor_does_taking_a_struct_apart(device: &Device) -> Result<()> {
        #[device]
        struct Ends<'a> {
            from: Option<&'a [u32]>,
            or_else: Option<u32>,
            to: &'a mut [u32],
        }

        #[kernel]
        fn copy(ends: Ends<'_>) {
            ends.to[global_id().x] = ends.from.map(|from| from[0]).or(ends.or_else).unwrap();
        }

        let (input, mut output) = (device.upload(&[1])?, [0; 64]);
        copy(Ends { from: None, or_else: Some(2), to: &mut output }).launch(device, Grid::per_element())?;
        assert_eq!(output, [2; 64]);
        let before = leaks::allocations_on_this_thread();
        copy(gpu_runtime::argument!(Ends { from: Some(&input), or_else: None, to: &mut output })).launch(device, Grid::per_element())?;
        assert_eq!((leaks::allocations_on_this_thread(), output), (before, [1; 64]));
        Ok(())
    }

    fn nor_does_the_search_for_a_race(device: &Device) -> Result<()> {
        #[kernel]
        fn rotate(by: usize, counts: &mut [u32]) {
            counts[(global_id().x + by) % 64] += 1;
        }

        let mut counts = [0; 64];
        rotate(1, &mut counts).launch(device, 64)?;
        let before = leaks::allocations_on_this_thread();
        rotate(1, &mut counts).launch(device, 64)?;
        assert_eq!(leaks::allocations_on_this_thread(), before);
        Ok(())
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn prints() -> Result<()> {
    let device = Device::best()?;
    greet(0).launch(&device, 1)?;
    println!("launched");
    let stream = device.stream()?;
    (1..=100).try_for_each(|number| greet(number).enqueue(&stream, 1))?;
    refused!(stream.synchronize(), Fault, "greet", "number != 13");
    println!("waited");
    Ok(())
}
