//! What the compiler makes of a few kernels, kept in `snapshots` so that a change to it shows in review.
//! `UPDATE_EXPECT=1` records new output.

// Saxpy is spelled out, so that the manual can follow each of its steps.
#![allow(clippy::assign_op_pattern)]

use std::{env, fs, path::Path};

use expect_test::expect_file;
use gpu_runtime::{Launch, Result, prelude::*, warp};
use gpu_tests::Backend;

// Each kernel has a file of its own, since the generated code names its lines.
include!("snapshots/saxpy.rs");
include!("snapshots/block_sum.rs");
include!("snapshots/sparse_product.rs");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap().replace('\r', "")
}

/// Compares both dialects: for any launch, or for this one on `grid`.
fn compare(name: &str, launch: &Launch<'_>, grid: Option<Grid>) -> Result<()> {
    let sources = match grid {
        Some(grid) => [launch.cuda_source_for(grid)?, launch.opencl_source_for(grid)?],
        None => [launch.cuda_source()?, launch.opencl_source()?],
    };
    for (extension, source) in ["cu", "cl"].into_iter().zip(sources) {
        expect_file![format!("{}/tests/snapshots/{name}.{extension}", env!("CARGO_MANIFEST_DIR"))]
            .assert_eq(&source);
    }
    Ok(())
}

#[test]
fn the_generated_c_is_as_recorded() -> Result<()> {
    let (x, mut y) = ([0.0; 1000], [0.0; 1000]);
    compare("saxpy", &saxpy(2.0, &x, &mut y), Some(1000.into()))?;
    compare("saxpy_general", &saxpy(2.0, &x, &mut y), None)?;
    compare("block_sum", &block_sum(&[0; 256], &mut 0), Some(Grid::new(4, 128)))?;
    compare(
        "sparse_product",
        &sparse_product(&[0; 1001], &[0; 50], &[0.0; 50], &x, &mut y),
        Some(1000.into()),
    )
}

#[test]
#[ignore = "another test runs it, with `GPU_DUMP_DIR` set"]
fn print_saxpy() -> Result<()> {
    saxpy(2.0, &[0.0; 1000], &mut [0.0; 1000]).cuda_source_for(1000).map(drop)
}

/// The contents of all files under a folder.
fn contents(folder: &Path) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { contents(&path) } else { vec![read(path)] }).collect()
}

/// Whether the excerpt's lines follow one another in `whole`, but for indentation and comments. A line `…` skips some.
fn is_excerpt(excerpt: &str, whole: &str) -> bool {
    let plain = |text: &str| -> String {
        text.lines().flat_map(|line| [line.split("  ; ").next().unwrap().trim(), "\n"]).collect()
    };
    let (excerpt, whole) = (plain(excerpt), plain(whole));
    excerpt.split("…\n").try_fold(&whole[..], |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

#[test]
fn the_architecture_page_shows_what_the_compiler_makes() {
    let dump = tempfile::tempdir().unwrap();
    let mut child = Backend::child_process();
    assert!(
        child
            .args(["--ignored", "print_saxpy"])
            .env("GPU_DUMP_DIR", dump.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    let (ir, snapshots) = (contents(dump.path()), contents(Path::new("tests/snapshots")));
    let (page, mut count) = (read("../docs/architecture.md"), 0);
    for block in page.split("```").skip(1).step_by(2) {
        let (language, excerpt) = block.split_once('\n').unwrap();
        let sources = match language {
            "ir" => &ir,
            "c" | "rs" => &snapshots,
            _ => continue,
        };
        assert!(sources.iter().any(|whole| is_excerpt(excerpt, whole)), "nothing has this:\n{excerpt}");
        count += 1;
    }
    assert!(count > 0);
}

#[test]
fn the_manual_names_only_paths_that_exist() {
    for page in ["docs/architecture.md", "docs/testing.md", "CONTRIBUTING.md"] {
        let text = read(Path::new("..").join(page));
        for path in text.split('`').filter(|it| it.contains('/') && !it.contains([' ', '*', '<', '\n'])) {
            let is_ours = ["gpu-", "tests/", "xtask/", "bench/"].iter().any(|start| path.starts_with(start));
            assert!(!is_ours || Path::new("..").join(path).exists(), "{page} names {path}");
        }
    }
}
