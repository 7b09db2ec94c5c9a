//! A proxy for speed on a GPU that needs none: what the CUDA source compiles to for sm_90.

mod path;

use std::{
    env,
    ffi::{CString, c_char, c_int, c_void},
    fs,
    process::Command,
    ptr::{null, null_mut},
};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use path::Path;

use crate::{kernels::Kernel, stats::print_means};

pub struct Tools {
    nvrtc: Library,
    nvdisasm: std::ffi::OsString,
}

pub struct Code {
    hot_path: Option<Path>,
    spills: usize,
    pub listing: String,
}

impl Code {
    /// The instructions for a unit of work on the hot path.
    pub fn cost(&self) -> f64 {
        self.hot_path.map_or(f64::NAN, Path::cost)
    }
}

impl Tools {
    pub fn find() -> Result<Self> {
        let path = |name| env::var_os(name).with_context(|| format!("{name} is not set"));
        // SAFETY: the variable names NVRTC, which may be loaded at any time.
        Ok(Self { nvrtc: unsafe { Library::new(&path("GPU_NVRTC")?) }?, nvdisasm: path("NVDISASM")? })
    }

    pub fn inspect(&self, source: &str, unit: &str) -> Result<Code> {
        let cubin = tempfile::NamedTempFile::new()?;
        fs::write(&cubin, self.compile(source)?)?;
        let output = Command::new(&self.nvdisasm).arg("--print-code").arg(cubin.path()).output()?;
        ensure!(output.status.success(), "nvdisasm: {}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout)?;
        let listing = path::Listing::parse(&text);
        Ok(Code { hot_path: listing.hot_path(unit), spills: listing.spills(), listing: text })
    }

    fn compile(&self, source: &str) -> Result<Vec<u8>> {
        macro_rules! call {
            ($name:literal, $($argument:expr => $type:ty),*) => {
                let status = self.nvrtc.get::<unsafe extern "C" fn($($type),*) -> c_int>($name)?($($argument),*);
                ensure!(status == 0, "{} failed with {status}", $name);
            };
        }
        type Program = *mut c_void;
        type Text = *const c_char;
        let source = CString::new(source)?;
        let options =
            [c"--gpu-architecture=sm_90", c"--fmad=false", c"--std=c++17"].map(|option| option.as_ptr());
        let (mut program, mut size) = (null_mut(), 0);
        // SAFETY: the types are those of nvrtc.h, and the buffer has the size that NVRTC asked for.
        unsafe {
            call!("nvrtcCreateProgram", &mut program => *mut Program, source.as_ptr() => Text, null() => Text,
                0 => c_int, null() => *const Text, null() => *const Text);
            call!("nvrtcCompileProgram", program => Program, options.len() as c_int => c_int, options.as_ptr() => *const Text);
            call!("nvrtcGetCUBINSize", program => Program, &mut size => *mut usize);
            let mut cubin = vec![0; size];
            call!("nvrtcGetCUBIN", program => Program, cubin.as_mut_ptr() => *mut u8);
            call!("nvrtcDestroyProgram", &mut program => *mut Program);
            Ok(cubin)
        }
    }
}

/// Ours and the peer's code, for each kernel.
pub fn print(rows: &[(&Kernel, [Code; 2])]) {
    println!(
        "\nGenerated against hand-written CUDA C for sm_90. A proxy, not a time: instructions on the hot path"
    );
    println!("{:<20}{:>20}{:>20}{:>7}  local memory accesses", "", "ours", "peer", "cost");
    let describe = |code: &Code| match code.hot_path {
        Some(path) => {
            format!("{} {}/{}", if path.is_loop { "loop" } else { "all" }, path.instructions, path.units)
        }
        None => "not found".into(),
    };
    let mut costs = Vec::new();
    for (kernel, [ours, peer]) in rows {
        let cost = ours.cost() / peer.cost();
        let (name, spills) = (kernel.name, format!("{} against {}", ours.spills, peer.spills));
        println!("{name:<20}{:>20}{:>20}{cost:>7.2}  {spills}", describe(ours), describe(peer));
        costs.push((*kernel, cost));
    }
    print_means(&costs);
    println!(
        "`loop 20/4` is a loop of 20 instructions for 4 units of work, and `all` the whole kernel. Lower is better."
    );
}
