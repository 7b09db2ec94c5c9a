//! The CPU device's generated code, as the system and a profiler see it.

use std::fs;

use gpu_runtime::{Isa, Result, algorithms, prelude::*};
use gpu_tests::is_present;

use crate::{
    child,
    kernels::{add, churn, churned},
    refused,
};

fn has_compiler() -> bool {
    is_present(
        "cpu-compiler",
        Isa::ALL[1..].iter().find(|isa| isa.is_available()).map(|_| "this host").ok_or("no SIMD"),
    )
}

fn exercise() -> Result<()> {
    let device = Device::cpu();
    let mut values = device.zeros(4096)?;
    churn(3, &mut values).launch(&device, 4096)?;
    assert_eq!(algorithms::sum(&values)?, churned(3, 0).wrapping_mul(4096));
    refused!(add(1, &mut values).launch(&device, 4097), Fault, "kernels.rs");
    Ok(())
}

#[test]
fn a_host_that_refuses_executable_memory_gets_the_same_answers() {
    // SAFETY: the call only reads a flag of this process.
    let has_policy = unsafe { libc::prctl(libc::PR_GET_MDWE, 0, 0, 0, 0) } >= 0;
    if has_compiler()
        && is_present("no-exec-policy", has_policy.then_some("this host").ok_or("it needs Linux 6.3"))
    {
        let text = child::output(&mut child::plain("machine_code::works_without_executable_memory"));
        assert_eq!(text.matches("there is no executable memory").count(), 1, "{text}");
    }
}

#[test]
#[ignore = "run by another test, in a process of its own"]
fn works_without_executable_memory() -> Result<()> {
    child::print_log();
    // SAFETY: the call only sets a flag of this process, as systemd's `MemoryDenyWriteExecute` does.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_MDWE, libc::PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) }, 0);
    exercise()
}

#[test]
fn code_is_listed_named_and_never_writable() {
    if has_compiler() {
        let (mut command, dump) =
            (child::plain("machine_code::finds_its_own_code"), tempfile::tempdir().unwrap());
        child::output(
            command.env("GPU_PERF_MAP", "1").env("GPU_DUMP_DIR", dump.path()).env_remove("GPU_CPU_ISA"),
        );
        let paths = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let own =
            paths(dump.path().join("ir")).find(|path| path.to_string_lossy().contains("churn-")).unwrap();
        let listing = paths(own).find(|path| path.extension().is_some_and(|it| it == "listing")).unwrap();
        assert!(fs::read_to_string(listing).unwrap().contains("vmul.u32"));
    }
}

#[test]
#[ignore = "run by another test, in a process of its own"]
fn finds_its_own_code() -> Result<()> {
    exercise()?;
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let (names, mappings) =
        (fs::read_to_string(&path).unwrap(), fs::read_to_string("/proc/self/maps").unwrap());
    fs::remove_file(path).unwrap();
    let number = |text: &str| usize::from_str_radix(text.split(' ').next().unwrap(), 16).unwrap();
    let start = number(names.lines().find(|line| line.ends_with(" churn")).unwrap());
    let holds_it = |line: &&str| {
        line.split_once('-').is_some_and(|(low, rest)| (number(low)..number(rest)).contains(&start))
    };
    assert!(mappings.lines().find(holds_it).unwrap().contains(" r-x"), "{mappings}");
    Ok(())
}
