//! CUDA C to a shared library, by way of `cuda.h` and g++.

use std::{
    env, fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use regex_lite::{Captures, Regex};

use crate::{fatal, image::Note, setting};

const HEADER: &str = include_str!("cuda.h");
const WMMA_HEADER: &str = include_str!("wmma.h");

/// The path of a library that exports the entry point as `__double_kernel`.
pub fn library(note: &Note, entry: &str) -> PathBuf {
    let wmma = if note.source.contains("\"wmma.") { WMMA_HEADER } else { "" };
    let source = format!(
        "{HEADER}{wmma}\n#line 1 \"{entry}.cu\"\n{}\n__DOUBLE_EXPORT({entry})\n",
        adapt(&note.source)
    );
    let flags = flags(note.fuses);
    let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((&source, &flags));
    let path = setting("CUDA_DOUBLE_CACHE").join(format!("{key:016x}.so"));
    if !path.exists() {
        compile(&source, &flags, &path)
            .unwrap_or_else(|error| fatal(format!("compiling `{entry}`: {error}")));
    }
    path
}

/// Rewrites the declarations and the matrix instructions that no macro can turn into C++, and keeps the line numbers.
fn adapt(source: &str) -> String {
    static DYNAMIC: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"extern +__shared__([^;]*);").unwrap());
    let source = DYNAMIC.replace_all(source, r#"extern${1} __asm__("__double_dynamic_shared");"#);
    static WMMA: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"asm volatile\(("wmma\.[^"]*") : ([^:]*) : ([^:\n]*?)( : "memory")?\);"#).unwrap()
    });
    static TF32: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"asm\("cvt.rna.tf32.f32 %0, %1;" : "=r"(\(\w+\)) : "r"(\(\w+\))\);"#).unwrap()
    });
    let source = WMMA.replace_all(&source, |found: &Captures| {
        let results = found[2].replace(r#""=r""#, "&");
        let operands = found[3].replace(r#""r""#, "(__double::u64)").replace(r#""l""#, "(__double::u64)");
        format!("__double::wmma({}, {{{results}}}, {{{operands}}});", &found[1])
    });
    TF32.replace_all(&source, "$1 = __double::to_tf32$2;").replace("static __shared__", "__shared__")
}

fn flags(fuses: bool) -> Vec<&'static str> {
    let mut flags =
        vec!["-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-exceptions", "-pipe", "-w"];
    flags.extend(["-nostdlib", "-fno-threadsafe-statics", "-fno-math-errno", "-O1"]);
    // Fusing wherever NVRTC may, as it would, shows when a kernel lacks `--fmad=false`.
    if fuses {
        flags.extend(["-march=native", "-ffp-contract=fast", "-fexpensive-optimizations"]);
    } else {
        flags.push("-ffp-contract=off");
    }
    if env::var_os("CUDA_DOUBLE_SANITIZE").is_some() {
        flags.extend([
            "-g1",
            "-fsanitize=address,undefined,float-cast-overflow",
            "-fno-sanitize-recover=all",
        ]);
        flags.extend(["-Wl,--no-as-needed", "-lubsan"]);
    }
    flags
}

fn compile(source: &str, flags: &[&str], path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap();
    fs::create_dir_all(folder)?;
    // Other processes may be compiling the same kernel.
    let scratch = tempfile::tempdir_in(folder)?;
    let (input, output) = (scratch.path().join("kernel.cpp"), scratch.path().join("kernel.so"));
    fs::write(&input, source)?;
    let mut compiler = Command::new("g++");
    compiler
        .env_remove("LD_PRELOAD")
        .arg(&input)
        .args(flags)
        .args(["-lm", "-lc", "-lgcc", "-o"])
        .arg(&output);
    let result = compiler.output()?;
    if !result.status.success() {
        let log = String::from_utf8_lossy(&result.stderr);
        return Err(io::Error::other(format!("g++ failed on {}:\n{log}", scratch.keep().display())));
    }
    fs::rename(output, path)
}
