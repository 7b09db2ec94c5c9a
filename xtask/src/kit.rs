//! `cargo xtask hardware-kit`: the suites and the benchmark in one folder, with a script that runs them.

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

const LIMIT_MIB: u64 = 50;

pub fn pack(sh: &Shell) -> Result<()> {
    let kit = crate::target().join("hardware-kit");
    sh.remove_path(&kit)?;
    sh.create_dir(&kit)?;
    sh.copy_file("xtask/src/kit.sh", kit.join("run"))?;

    // Optimising the suites would only speed up their CPU code, which is most of their size and build time.
    // The benchmark is built alone, so that it gets none of the features that are for tests.
    let build =
        |targets: &[&str]| cmd!(sh, "cargo build {targets...} --message-format json-render-diagnostics");
    let suites = build(&crate::SUITES).args(crate::TESTED).read()?;
    let messages = [suites, build(&["--release", "--package", "gpu-bench"]).read()?].join("\n");
    let mut bytes = 0;
    for message in messages.lines() {
        let message: Value = serde_json::from_str(message)?;
        if let (Some(executable), Some(name)) =
            (message["executable"].as_str(), message["target"]["name"].as_str())
            && (message["profile"]["test"] == true || name == "gpu-bench")
        {
            let stripped = kit.join(name);
            cmd!(sh, "strip -o {stripped} {executable}").quiet().run()?;
            cmd!(sh, "gzip {stripped}").quiet().run()?;
            bytes += stripped.with_extension("gz").metadata()?.len();
        }
    }
    let mib = bytes.div_ceil(1 << 20);
    ensure!(mib <= LIMIT_MIB, "the kit takes {mib} MiB, and may take {LIMIT_MIB}");
    println!("Copy {} ({mib} MiB) to the machine with the GPU, and start `run` there.", kit.display());
    Ok(())
}
