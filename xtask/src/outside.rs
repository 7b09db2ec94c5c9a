//! The programs in `tests/programs`, built as a user would: in a crate of their own, with one dependency.

use std::{env::consts::EXE_SUFFIX, fs::OpenOptions, io::Write};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// Cargo's profiles, and their folders.
const PROFILES: [(&str, &str); 3] = [("dev", "debug"), ("release", "release"), ("abort", "abort")];

pub fn run(sh: &Shell, no_skips: bool) -> Result<()> {
    let home = sh.create_temp_dir()?;
    let programs = sh.read_dir("tests/programs")?;
    for program in &programs {
        sh.copy_file(program, sh.create_dir(home.path().join("src/bin"))?)?;
    }
    // The same versions and the same target folder save building the dependencies again.
    sh.copy_file("Cargo.lock", home.path())?;
    sh.set_var("CARGO_TARGET_DIR", crate::target());
    sh.change_dir(home.path());
    sh.write_file("Cargo.toml", manifest())?;

    let mut record = OpenOptions::new().append(true).open(sh.var("GPU_TESTS_RECORD")?)?;
    for (profile, folder) in PROFILES {
        cmd!(sh, "cargo build --quiet --profile {profile}").run()?;
        for program in &programs {
            let name = format!("{}{EXE_SUFFIX}", program.file_stem().unwrap().display());
            let program = crate::target().join(folder).join(name);
            for device in ["cpu", "emulator", "opencl", "cuda"] {
                let output = cmd!(sh, "{program}").env("GPU_DEVICE", device).ignore_status().output()?;
                let (printed, errors) =
                    (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
                if let Some(device_name) = printed.trim().strip_prefix("all correct on ") {
                    writeln!(record, "{device}\tran\t{device_name}")?;
                } else {
                    let is_missing = errors.contains("NoDevice") && !no_skips;
                    ensure!(is_missing, "{} on {device}: {}\n{errors}", program.display(), output.status);
                    writeln!(record, "{device}\tskipped\tno such device")?;
                }
            }
            // Where there is no driver, looking for one must neither panic nor print.
            let bare =
                cmd!(sh, "{program}").ignore_stdout().env_remove("LD_LIBRARY_PATH").env_remove("GPU_NVRTC");
            let errors = bare.env_remove("GPU_DEVICE").env("OCL_ICD_VENDORS", home.path()).read_stderr()?;
            ensure!(errors.is_empty(), "{} printed: {errors}", program.display());
        }
    }
    Ok(())
}

fn manifest() -> String {
    let runtime = crate::root().join("gpu-runtime");
    format!(
        r#"[package]
name = "outside"
edition = "2024"

[dependencies]
gpu-runtime = {{ path = {runtime:?} }}

[profile.dev]
debug = "line-tables-only"

[profile.abort]
inherits = "dev"
panic = "abort"

[workspace]
"#
    )
}
