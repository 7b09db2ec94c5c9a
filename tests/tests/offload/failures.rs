//! What is an `Err`.

use super::support::*;

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, parts: &[&str]) {
    let text = outcome.err().expect("it fails").to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

on_every_backend! {
    fn a_panic_names_its_line(device: &Device) -> Result<()> {
        let (numbers, table): (Vec<usize>, _) = ((0..100).collect(), vec![1u32; 99]);
        let (outcome, line) = (offload!(device, numbers.par_iter().map(|&n| table[n]).sum::<u32>()), line!());
        assert!(matches!(outcome, Err(Error::Fault(_))));
        assert_fails(outcome, &[&format!("failures.rs:{line}"), "the len is 99 but the index is 99"]);
        Ok(())
    }
}

on_backends! { [emulator]
    fn an_assertion_is_shown_as_written(device: &Device) -> Result<()> {
        let body = Body { mass: 1.0, id: 2 };
        assert_fails(offload!(device, (0..3).into_par_iter().for_each(|n| assert!(n < body.id))), &["failed: n < body.id"]);
        Ok(())
    }

    fn arguments_at_which_rayon_panics(device: &Device) -> Result<()> {
        let (mut x, zero) = ([1, 2], 0);
        let (outcome, line) = (offload!(device, x.par_chunks(zero).count()), line!());
        assert_fails(outcome, &[&format!("failures.rs:{line}"), "must not be zero"]);
        assert_fails(offload!(device, x.par_iter().step_by(0).count()), &["must not be zero"]);
        assert_fails(offload!(device, (0..=u64::MAX).into_par_iter().count()), &["2^63"]);
        assert_fails(offload!(device, x.par_iter_mut().map(|n| *n = 0).skip(1).count()), &["before the `map`"]);
        assert_eq!(x, [1, 2]);
        Ok(())
    }

    fn memory_in_the_wrong_place(device: &Device) -> Result<()> {
        let (stream, mut host, mut short) = (device.stream()?, [2, 1], device.zeros(1)?);
        assert_fails(offload!(&stream, host.par_iter_mut().for_each(|n| *n = 0)), &["host memory"]);
        assert_fails(offload!(device, host.par_iter().copied().collect() => &mut short), &["2 items into 1"]);
        assert!(matches!(offload!(Device::cpu(), short.par_iter().count()), Err(Error::WrongDevice(_))));
        assert_eq!(host, [2, 1]);
        Ok(())
    }
}
