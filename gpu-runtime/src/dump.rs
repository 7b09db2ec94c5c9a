//! What the compiler makes of a kernel, as files under `GPU_DUMP_DIR`.

use std::{
    fmt::Display,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use gpu_compiler::{Dialect, ir::Function};

/// Tells apart the files of things that have one name.
pub(crate) fn name(stem: impl Display, identity: impl Hash) -> String {
    format!("{stem}-{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(identity))
}

/// Writes a file if `GPU_DUMP_DIR` is set. A failure only goes to the log.
pub(crate) fn write(path: impl AsRef<Path>, contents: impl Display) {
    if is_on() {
        write_bytes(path, contents.to_string().as_bytes());
    }
}

pub(crate) fn is_on() -> bool {
    crate::setting("GPU_DUMP_DIR").is_some()
}

/// Whether source is to name the Rust lines that it came from, for NVIDIA's tools.
pub(crate) fn wants_line_info(dialect: Dialect) -> bool {
    dialect == Dialect::Cuda && crate::setting("GPU_LINE_INFO").is_some()
}

pub(crate) fn write_bytes(path: impl AsRef<Path>, contents: &[u8]) {
    let Some(folder) = crate::setting("GPU_DUMP_DIR") else {
        return;
    };
    let path = Path::new(&folder).join(path);
    let created = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    if let Err(error) = created.and_then(|()| std::fs::write(&path, contents)) {
        log::warn!("cannot write {}: {error}", path.display());
    }
}

/// An observer that writes the IR after each pass to a numbered file in `folder`.
pub(crate) fn passes(folder: PathBuf) -> impl Fn(&str, &Function) + Sync {
    let count = AtomicUsize::new(0);
    move |pass, function| {
        write(
            folder.join(format!("{:02}-{pass}.ir", count.fetch_add(1, Relaxed))),
            format_args!("{function:#}"),
        );
    }
}
