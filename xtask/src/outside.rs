//! The programs in `tests/programs`, built as a user would: in a crate of their own.

use std::env::consts::EXE_SUFFIX;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tally;

/// What `GPU_DEVICE` is set to in turn.
pub const DEVICES: [&str; 4] = ["cpu", "emulator", "opencl", "cuda"];

/// With the checkout as the one dependency.
pub fn run(sh: &Shell, no_skips: bool) -> Result<()> {
    let dependency = format!("gpu-runtime = {{ path = {:?} }}", crate::root().join("gpu-runtime"));
    run_with(sh, &dependency, &["release"], no_skips)
}

/// `dependencies` is that table of the manifest, and may go on to other tables.
pub fn run_with(sh: &Shell, dependencies: &str, profiles: &[&str], no_skips: bool) -> Result<()> {
    let (sh, home) = (sh.clone(), sh.create_temp_dir()?);
    let programs = sh.read_dir("tests/programs")?;
    for program in &programs {
        sh.copy_file(program, sh.create_dir(home.path().join("src/bin"))?)?;
    }
    // The same versions and the same target folder save building the dependencies again.
    sh.copy_file("Cargo.lock", home.path())?;
    sh.set_var("CARGO_TARGET_DIR", crate::target());
    sh.change_dir(home.path());
    sh.write_file("Cargo.toml", format!("{MANIFEST}{dependencies}\n"))?;

    cmd!(sh, "cargo tree --quiet").ignore_stdout().run()?;

    for &profile in profiles {
        cmd!(sh, "cargo build --quiet --profile {profile}").run()?;
        let folder = crate::target().join(if profile == "dev" { "debug" } else { profile });
        for program in &programs {
            let program = folder.join(format!("{}{EXE_SUFFIX}", program.file_stem().unwrap().display()));
            for device in DEVICES {
                let output = cmd!(sh, "{program}").env("GPU_DEVICE", device).ignore_status().output()?;
                let (printed, errors) =
                    (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
                let ran_on = printed.trim().strip_prefix("all correct on ");
                let may_skip = errors.contains("NoDevice") && !no_skips;
                ensure!(
                    ran_on.is_some() || may_skip,
                    "{} on {device}: {}\n{errors}",
                    program.display(),
                    output.status
                );
                tally::record(&sh, device, ran_on)?;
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

const MANIFEST: &str = r#"[package]
name = "outside"
edition = "2024"

[profile.dev]
debug = false

[profile.release]
panic = "abort"

[workspace]

[dependencies]
"#;
