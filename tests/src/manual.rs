//! The manual's Rust blocks, as tests.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../", $path))]
            struct $name;
        )*

        #[cfg(test)]
        const PAGES: &[&str] = &[$($path),*];
    };
}

pages! {
    Readme "README.md"
    Algorithms "docs/algorithms.md"
    Debugging "docs/debugging.md"
    Language "docs/language.md"
    Offload "docs/offload.md"
    Profiling "docs/profiling.md"
    Runtime "docs/runtime.md"
    Testing "docs/testing.md"
    Tutorial "docs/tutorial.md"
    Views "docs/views.md"
    Warps "docs/warps.md"
}

#[test]
fn no_block_is_left_out() -> std::io::Result<()> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    for entry in root.read_dir()?.chain(root.join("docs").read_dir()?) {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "md") {
            let text = std::fs::read_to_string(&path)?;
            // That page needs features, and `tests/crates` has them.
            let is_listed = PAGES.iter().chain(&["docs/crates.md"]).any(|page| root.join(page) == path);
            assert!(is_listed || !text.contains("```rust"), "add {} to `pages!`", path.display());
            assert!(!text.contains("```rust,ignore"), "{} has an ignored block", path.display());
        }
    }
    Ok(())
}
