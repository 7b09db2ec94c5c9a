//! Compiled kernels on disk. Each launch here is the first of a new process.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::SystemTime,
};

use gpu_runtime::{Result, prelude::*};
use gpu_tests::on_backends;
use tempfile::tempdir;

use crate::child;

#[device]
fn offset<const N: u32>() -> u32 {
    N
}

#[kernel]
fn edited<const N: u32>(output: &mut [u32]) {
    output[0] = offset::<N>();
}

mod exact {
    use super::*;

    #[kernel]
    pub fn divide(values: &mut [f32]) {
        values[0] /= values[1];
    }
}

mod fast {
    use super::*;

    #[kernel(fast_math)]
    pub fn divide(values: &mut [f32]) {
        values[0] /= values[1];
    }
}

fn launch(device: &Device, folder: &Path, variant: &str) -> Command {
    let mut command = child::on(device, "cache::launches_a_variant");
    command.env("GPU_CACHE_DIR", folder).env("VARIANT", variant).env_remove("GPU_CACHE_MIB");
    command
}

/// Whether the process had to compile its kernel, which it must not do twice.
fn compiles(command: &mut Command) -> bool {
    let text = child::output(command);
    let (compiled, loaded) = (text.matches("log: compiled `").count(), text.matches("log: loaded `").count());
    assert_eq!(compiled + loaded, 1, "{text}");
    compiled == 1
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

on_backends! { [opencl, cuda]
    fn an_edit_or_a_flag_is_a_new_key(device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        let variants = ["one", "two", "exact", "fast", "one", "fast"];
        let compiled = variants.map(|variant| compiles(&mut launch(device, folder.path(), variant)));
        assert_eq!((compiled, files(folder.path()).len()), ([true, true, true, true, false, false], 4));
        Ok(())
    }

    fn launches_of_many_sizes_share_a_text_until_one_may_fault(device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        let mut command = child::on(device, "cache::launches_many_sizes");
        let text = child::output(command.env("GPU_CACHE_DIR", folder.path()));
        let compiled = text.split("may fault").map(|part| part.matches("log: compiled `").count());
        assert_eq!(Vec::from_iter(compiled), [1, 1], "{text}");
        Ok(())
    }

    fn a_damaged_entry_is_compiled_again(device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        let command = &mut launch(device, folder.path(), "one");
        assert!(compiles(command));
        let entry = &files(folder.path())[0];
        let whole = fs::read(entry).unwrap();
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [&whole[..whole.len() / 2], &[], &flipped] {
            fs::write(entry, damaged).unwrap();
            assert!(compiles(command));
        }
        assert!(!compiles(command));
        Ok(())
    }

    fn an_unusable_folder_costs_only_the_compile(device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        let file = folder.path().join("file");
        fs::write(&file, "mine").unwrap();
        // The superuser may write to a read-only folder, but nobody can make one inside a file.
        assert!(compiles(&mut launch(device, &file.join("inside"), "one")));
        assert_eq!(fs::read(&file).unwrap(), b"mine");
        let writable = fs::metadata(&folder).unwrap().permissions();
        let mut read_only = writable.clone();
        read_only.set_readonly(true);
        fs::set_permissions(&folder, read_only).unwrap();
        assert!(compiles(&mut launch(device, folder.path(), "one")));
        fs::set_permissions(&folder, writable).unwrap();
        Ok(())
    }

    fn eight_processes_race_for_one_entry(device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        let command = &mut launch(device, folder.path(), "one");
        for racer in [(); 8].map(|()| command.spawn().unwrap()) {
            child::finish(racer);
        }
        assert_eq!((compiles(command), files(folder.path()).len()), (false, 1));
        Ok(())
    }

    fn the_cache_is_bounded_and_can_be_off(device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        assert!(compiles(launch(device, folder.path(), "one").env("GPU_CACHE_MIB", "0")));
        assert!(compiles(&mut launch(device, folder.path(), "off")));
        assert!(files(folder.path()).is_empty());
        let old = folder.path().join("old.gpu-kernel");
        // Some file systems would give it the same time as the entry that follows.
        fs::File::create(&old).and_then(|file| file.set_len(1 << 20).and(file.set_modified(SystemTime::UNIX_EPOCH))).unwrap();
        assert!(compiles(launch(device, folder.path(), "one").env("GPU_CACHE_MIB", "1")));
        assert_eq!((old.exists(), files(folder.path()).len()), (false, 1));
        Ok(())
    }

    fn a_kernel_compiles_ahead_and_its_text_is_dumped(device: &Device) -> Result<()> {
        let (folder, dump) = (tempdir().unwrap(), tempdir().unwrap());
        let text = child::output(launch(device, folder.path(), "ahead").env("GPU_DUMP_DIR", dump.path()));
        assert_eq!((text.matches("log: compiled").count(), text.find("log: compiled") < text.find("ready")), (1, true));
        let dumped = fs::read_to_string(files(dump.path()).iter().find(|path| path.is_file()).unwrap()).unwrap();
        assert!([edited::<1>(&mut [0]).cuda_source_for(1)?, edited::<1>(&mut [0]).opencl_source_for(1)?].contains(&dumped));
        Ok(())
    }
}

#[kernel]
fn number(first: u32, output: &mut [u32]) {
    output[global_id().x] = first + global_id().x as u32;
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn launches_many_sizes() -> Result<()> {
    child::print_log();
    let device = Device::best()?;
    for len in [1024, 1, 7, 257, 4096, 1009] {
        let mut output = vec![0; len];
        number(len as u32, &mut output).launch(&device, len)?;
        assert!(output.into_iter().eq(len as u32..2 * len as u32));
    }
    println!("may fault");
    for len in [1, 5] {
        assert!(number(0, &mut vec![0; len]).launch(&device, 6).is_err());
    }
    Ok(())
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn launches_a_variant() -> Result<()> {
    child::print_log();
    let (device, variant) = (Device::best()?, std::env::var("VARIANT").unwrap());
    match &*variant {
        "off" => gpu_runtime::set_cache_dir(None),
        "ahead" => edited::<1>(&mut [0]).compile(&device, 1)?,
        _ => {}
    }
    println!("ready");
    for _ in 0..2 {
        let (mut word, mut floats) = ([0], [6.0f32, 2.0]);
        let (launch, expected) = match &*variant {
            "exact" => (exact::divide(&mut floats), (0, 3.0)),
            "fast" => (fast::divide(&mut floats), (0, 3.0)),
            "two" => (edited::<2>(&mut word), (2, 6.0)),
            _ => (edited::<1>(&mut word), (1, 6.0)),
        };
        launch.launch(&device, 1)?;
        // Fast math need not round a quotient correctly, even one that is exact.
        let slack = if variant == "fast" { 1e-3 } else { 0.0 };
        assert!(word[0] == expected.0 && (floats[0] - expected.1).abs() <= slack, "{word:?}, {floats:?}");
    }
    Ok(())
}
