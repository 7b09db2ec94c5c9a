//! The library as others get it: from its packages, and from a git repository.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::outside;

pub const CRATES: [&str; 5] = ["gpu-macros", "gpu-compiler", "gpu-intrinsics", "gpu-cpu", "gpu-runtime"];
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The most crates that the default features may add to a user's build, those above included.
const MAX_CRATES: usize = 50;

pub fn run(sh: &Shell, no_skips: bool) -> Result<()> {
    count_crates(sh)?;
    let folder = sh.create_temp_dir()?;
    outside::run_with(sh, &from_packages(sh, folder.path())?, &["dev"], no_skips)?;
    // The sources are the same there, so it is enough that Cargo finds them all.
    outside::run_with(sh, &from_git(sh)?, &[], no_skips)
}

fn count_crates(sh: &Shell) -> Result<()> {
    let tree = cmd!(sh, "cargo tree --package gpu-runtime --edges normal,build --prefix none").read()?;
    let count = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect::<BTreeSet<_>>().len();
    println!("gpu-runtime is {count} crates with its dependencies");
    ensure!(count <= MAX_CRATES, "{count} crates are more than {MAX_CRATES}");
    Ok(())
}

/// Unpacks the packages into `folder`, and gives the dependencies of a crate that takes them for a registry's. That
/// crate also picks a version of cudarc's declarations that is not ours.
fn from_packages(sh: &Shell, folder: &Path) -> Result<String> {
    // The user's crate is about to build them, which is all that verifying would do.
    let selection = CRATES.into_iter().flat_map(|name| ["--package", name]);
    cmd!(sh, "cargo package --quiet --allow-dirty --no-verify {selection...}").run()?;
    let mut dependencies = format!(
        r#"gpu-runtime = {{ version = {VERSION:?}, default-features = false, features = ["algorithms", "cuda", "opencl"] }}
cudarc = {{ version = "0.19", default-features = false, features = ["cuda-13000"] }}

[patch.crates-io]
"#
    );
    let _in_folder = sh.push_dir(folder);
    for name in CRATES {
        let (archive, unpacked) =
            (format!("{name}-{VERSION}.crate"), folder.join(format!("{name}-{VERSION}")));
        // GNU tar would take a Windows drive letter for a host's name.
        sh.copy_file(crate::target().join("package").join(&archive), &archive)?;
        // With the archive's old dates, Cargo would take an earlier run's build for these files'.
        cmd!(sh, "tar -xzmf {archive}").run()?;
        for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
            let is_whole = sh.read_file(unpacked.join(file))? == sh.read_file(crate::root().join(file))?;
            ensure!(is_whole, "{name} has another {file} than the checkout");
        }
        dependencies += &format!("{name} = {{ path = {unpacked:?} }}\n");
    }
    Ok(dependencies)
}

/// Commits the working tree to a repository of its own, and gives the dependencies of a crate that uses it.
fn from_git(sh: &Shell) -> Result<String> {
    let repository = crate::target().join("package/snapshot.git");
    sh.remove_path(&repository)?;
    cmd!(sh, "git init --quiet --bare {repository}").run()?;
    let git = || {
        let settings =
            ["user.name=xtask", "user.email=", "commit.gpgSign=false"].map(|setting| ["-c", setting]);
        cmd!(sh, "git --git-dir {repository} --work-tree .").args(settings.as_flattened())
    };
    git().args(["add", "--all"]).run()?;
    git().args(["commit", "--quiet", "--message", "Snapshot"]).run()?;

    let path = repository.display().to_string().replace('\\', "/");
    let url = format!("file:///{}", path.trim_start_matches('/'));
    Ok(format!("gpu-runtime = {{ git = {url:?} }}"))
}
