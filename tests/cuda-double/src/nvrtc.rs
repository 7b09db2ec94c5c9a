//! NVRTC's interface, passed on to the real one. Only the images differ: each gains a [`Note`].

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    ptr,
    sync::LazyLock,
};

use libloading::Library;

use crate::{fatal, image::Note, setting};

type Status = c_int;
type Handle = *mut c_void;

const SUCCESS: Status = 0;

static REAL: LazyLock<Library> = LazyLock::new(|| {
    let path = setting("CUDA_DOUBLE_NVRTC");
    // NVRTC opens its built-ins by name, which in some wheels only works once they are loaded.
    let siblings = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    for builtins in
        siblings.filter(|file| file.file_name().to_string_lossy().starts_with("libnvrtc-builtins.so"))
    {
        // SAFETY: NVIDIA's libraries may be loaded at any time.
        std::mem::forget(unsafe { Library::new(builtins.path()) });
    }
    // SAFETY: as above.
    unsafe { Library::new(&path) }.unwrap_or_else(|error| fatal(format!("{}: {error}", path.display())))
});

/// The real NVRTC's function of that name.
///
/// # Safety
///
/// `F` is its signature.
unsafe fn real<F: Copy>(name: &str) -> F {
    // SAFETY: the caller's promise, and the library is never unloaded.
    *unsafe { REAL.get::<F>(name) }.unwrap_or_else(|error| fatal(format!("{name}: {error}")))
}

/// Calls one of the real NVRTC's functions that return a status.
macro_rules! call {
    ($name:expr, $($argument:expr => $type:ty),*) => {
        real::<unsafe extern "C" fn($($type),*) -> Status>($name)($($argument),*)
    };
}

macro_rules! pass_on {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the signatures and their rules are the same.
            unsafe { real::<unsafe extern "C" fn($($type),*) -> $result>(stringify!($name))($($argument),*) }
        }
    )*};
}

pass_on! {
    nvrtcVersion(major: *mut c_int, minor: *mut c_int) -> Status;
    nvrtcGetErrorString(status: Status) -> *const c_char;
    nvrtcGetNumSupportedArchs(count: *mut c_int) -> Status;
    nvrtcGetSupportedArchs(architectures: *mut c_int) -> Status;
}

struct Program {
    real: Handle,
    source: String,
    log: Vec<u8>,
    ptx: Vec<u8>,
    cubin: Vec<u8>,
}

impl Program {
    /// One of the real program's outputs, which is empty if it has none.
    fn output(&self, name: &str) -> Vec<u8> {
        let mut size = 0;
        // SAFETY: each output has such a pair of functions, and the buffer has the size that NVRTC asked for.
        unsafe {
            call!(&format!("nvrtcGet{name}Size"), self.real => Handle, &mut size => *mut usize);
            let mut bytes = vec![0; size];
            if size > 0 {
                call!(&format!("nvrtcGet{name}"), self.real => Handle, bytes.as_mut_ptr() => *mut u8);
            }
            bytes
        }
    }

    fn collect_outputs(&mut self, options: &[String], succeeded: bool) {
        self.log = self.output("ProgramLog");
        if succeeded {
            let (ptx, cubin) = (self.output("PTX"), self.output("CUBIN"));
            let text = String::from_utf8_lossy;
            // The host's compiler gets no options, so it gets the macros as text.
            let defines = options.iter().filter_map(|option| option.strip_prefix("-D")?.split_once('='));
            let source: String = defines.map(|(name, value)| format!("#define {name} {value}\n")).collect();
            let note = Note::new(source + &self.source, options, &text(&ptx), &text(&self.log));
            self.ptx = note.attach(&ptx);
            self.cubin = if cubin.is_empty() { cubin } else { note.attach(&cubin) };
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcCreateProgram(
    program: *mut *mut Program,
    source: *const c_char,
    name: *const c_char,
    headers: c_int,
    texts: *const *const c_char,
    names: *const *const c_char,
) -> Status {
    let mut real_program = ptr::null_mut();
    // SAFETY: the caller keeps NVRTC's rules.
    unsafe {
        let status = call!(
            "nvrtcCreateProgram", &mut real_program => *mut Handle, source => *const c_char, name => *const c_char,
            headers => c_int, texts => *const *const c_char, names => *const *const c_char
        );
        if status == SUCCESS {
            let source = CStr::from_ptr(source).to_string_lossy().into_owned();
            let new =
                Program { real: real_program, source, log: vec![0], ptx: Vec::new(), cubin: Vec::new() };
            program.write(Box::into_raw(Box::new(new)));
        }
        status
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcCompileProgram(
    program: &mut Program,
    count: c_int,
    options: *const *const c_char,
) -> Status {
    // SAFETY: the caller passes `count` strings.
    let option = |index| unsafe { CStr::from_ptr(*options.add(index)) }.to_string_lossy().into_owned();
    let mut options: Vec<String> = (0..count as usize).map(option).collect();
    options.push("--ptxas-options=-v".into());
    let strings: Vec<CString> = options.iter().map(|option| CString::new(option.as_str()).unwrap()).collect();
    let pointers: Vec<*const c_char> = strings.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the program is live, and the strings outlast the call.
    let status = unsafe {
        call!("nvrtcCompileProgram", program.real => Handle, count + 1 => c_int, pointers.as_ptr() => *const *const c_char)
    };
    program.collect_outputs(&options, status == SUCCESS);
    status
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcDestroyProgram(program: &mut *mut Program) -> Status {
    // SAFETY: it came from `nvrtcCreateProgram`, and the caller gives it up.
    unsafe {
        let mut program = Box::from_raw(std::mem::take(program));
        call!("nvrtcDestroyProgram", &mut program.real => *mut Handle)
    }
}

macro_rules! outputs {
    ($($field:ident: $size:ident, $get:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $size(program: &Program, size: &mut usize) -> Status {
            *size = program.$field.len();
            SUCCESS
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $get(program: &Program, bytes: *mut u8) -> Status {
            // SAFETY: the caller made room for the size given above.
            unsafe { bytes.copy_from(program.$field.as_ptr(), program.$field.len()) };
            SUCCESS
        }
    )*};
}

outputs! {
    log: nvrtcGetProgramLogSize, nvrtcGetProgramLog;
    ptx: nvrtcGetPTXSize, nvrtcGetPTX;
    cubin: nvrtcGetCUBINSize, nvrtcGetCUBIN;
}
