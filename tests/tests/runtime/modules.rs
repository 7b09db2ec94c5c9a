//! Hand-written kernels.

use std::fs;

use gpu_runtime::{Api, Language, Module, Result, prelude::*};
use gpu_tests::{cuda_double, on_backends};

use crate::{another, refused};

/// Both reverse each block's elements through shared memory, and scale them.
const CUDA: &str = r#"
extern "C" __global__ void reverse(unsigned factor, const unsigned *input, unsigned *output) {
    extern __shared__ unsigned tile[];
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = input[i];
    __syncthreads();
    output[i] = factor * tile[blockDim.x - 1 - threadIdx.x] + BIAS;
}"#;

const OPENCL: &str = "
__kernel void reverse(uint factor, __global const uint *input, __global uint *output, __local uint *tile) {
    tile[get_local_id(0)] = input[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    output[get_global_id(0)] = factor * tile[get_local_size(0) - 1 - get_local_id(0)] + BIAS;
}";

const PTX: &str = "
.version 7.0
.target sm_50
.address_size 64
.visible .entry seven(.param .u64 output) {
    .reg .u64 %address;
    ld.param.u64 %address, [output];
    st.u32 [%address], 7;
    ret;
}";

fn source(device: &Device) -> (Language, &'static str, &'static str) {
    match device.info().api {
        Api::Cuda => (Language::CudaC, CUDA, "cu"),
        _ => (Language::OpenClC, OPENCL, "cl"),
    }
}

fn reversed(module: &Module) -> Result<[u32; 4]> {
    let (kernel, mut output) = (module.kernel("reverse")?, [0; 4]);
    let call = kernel.call().value(10u32).input(&[1u32, 2, 3, 4]).output(&mut output).shared::<u32>(2);
    // SAFETY: the arguments match, and have an element for each thread.
    unsafe { call.launch(Grid::new(2, 2)) }.map(|()| output)
}

on_backends! { [opencl, cuda]
    fn text_and_files_compile_with_options(device: &Device) -> Result<()> {
        let (language, text, extension) = source(device);
        assert_eq!(reversed(&Module::compile(device, language, text, &["-DBIAS=1"])?)?, [21, 11, 41, 31]);
        assert_eq!(reversed(&Module::compile(device, language, text, &["-DBIAS=2"])?)?, [22, 12, 42, 32]);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("my kernels").with_extension(extension);
        // SAFETY: none of these is a binary.
        unsafe {
            refused!(Module::from_file(device, &path, &[]), InvalidInput, "my kernels");
            refused!(Module::from_file(device, "kernels.txt", &[]), InvalidInput, "must end in");
            fs::write(&path, text).unwrap();
            assert_eq!(reversed(&Module::from_file(device, &path, &["-DBIAS=0"])?)?, [20, 10, 40, 30]);
        }
        Ok(())
    }

    fn files_load_as_people_save_them(device: &Device) -> Result<()> {
        let ((_, text, extension), root) = (source(device), tempfile::tempdir().unwrap());
        let folder = root.path().join("my kernels");
        fs::create_dir_all(folder.join("inner")).unwrap();
        fs::write(folder.join("bias.h"), b"// Gr\xf6\xdfe\n#include \"inner/seven.h\"\n").unwrap();
        fs::write(folder.join("inner/seven.h"), "#define BIAS 7\n").unwrap();
        let load = |start: &[u8]| {
            let path = folder.join("KERNELS").with_extension(extension.to_uppercase());
            fs::write(&path, [start, text.replace('\n', "\r\n").as_bytes()].concat()).unwrap();
            // SAFETY: it is no binary.
            reversed(&unsafe { Module::from_file(device, path, &[]) }?)
        };
        assert_eq!(load(b"\xef\xbb\xbf # include \"bias.h\" // \xe9")?, [27, 17, 47, 37]);
        assert_eq!(load(b"/* caf\xe9 */\n#define BIAS ((unsigned char)'\xe9' + sizeof \"\xe91\")")?[0], 20 + 0xe9 + 3);
        assert_eq!(load(b"// Old Macs\r#include \"bias.h\"\r")?[0], 27);
        refused!(load(b"#include \"missing.h\""), Compile, "missing.h");
        refused!(load(b"\xff\xfe/\0/\0"), InvalidInput, "UTF-16");
        Ok(())
    }

    fn a_kernel_is_queued_on_views_and_outlives_its_module(device: &Device) -> Result<()> {
        let ((language, text, _), stream) = (source(device), device.stream()?);
        let kernel = Module::compile(device, language, text, &["-DBIAS=1"])?.kernel("reverse")?;
        let mut buffer = device.upload(&(0..1026).collect::<Vec<u32>>())?;
        let (input, mut output) = buffer.split_at_mut(1024)?;
        let call = kernel.call().value(10u32).input(&input).output(&mut output).shared::<u32>(2);
        // SAFETY: the arguments match, and have an element for each thread.
        unsafe { call.enqueue(&stream, Grid::new(1, 2)) }?;
        drop(kernel);
        assert_eq!(output.to_vec()?, [11, 1]);
        Ok(())
    }

    fn mistakes_are_errors(device: &Device) -> Result<()> {
        let (language, text, _) = source(device);
        refused!(Module::compile(device, language, text, &[]), Compile, "BIAS");
        refused!(Module::compile(device, language, text, &["-DBIAS=\0"]), Compile, "NUL");
        let wrong = if language == Language::CudaC { Language::OpenClC } else { Language::Ptx };
        refused!(Module::compile(device, wrong, text, &[]), Unsupported);
        refused!(Module::compile(&Device::cpu(), language, text, &[]), Unsupported, "only #[kernel]");
        let module = Module::compile(device, language, text, &["-DBIAS=1"])?;
        refused!(module.kernel("missing"), InvalidInput, "`missing`");
        refused!(module.kernel("reverse\0"), InvalidInput);
        let (kernel, foreign) = (module.kernel("reverse")?, another(device).zeros::<u32>(1)?);
        // SAFETY: each is refused before it runs.
        unsafe {
            refused!(kernel.call().launch(4.into()), InvalidLaunch, "Grid::cover");
            refused!(kernel.call().launch(Grid::new(1, 1 << 20)), InvalidLaunch, "too large");
            refused!(kernel.call().launch(Grid::new((1, 70_000), 1)), InvalidLaunch, "at most");
            refused!(kernel.call().input(&foreign).launch(Grid::new(1, 1)), WrongDevice, "argument 0");
            refused!(kernel.call().enqueue(&another(device).stream()?, Grid::new(1, 1)), WrongDevice);
            refused!(kernel.call().input(&[1]).enqueue(&device.stream()?, Grid::new(1, 1)), InvalidInput);
        }
        assert_eq!(reversed(&module)?, [21, 11, 41, 31]);
        Ok(())
    }
}

on_backends! { [cuda]
    fn ptx_loads(device: &Device) -> Result<()> {
        refused!(Module::compile(device, Language::Ptx, "nonsense", &[]), Compile);
        let (kernel, mut output) = (Module::compile(device, Language::Ptx, PTX, &[])?.kernel("seven")?, [0u32]);
        // The test double loads PTX, but cannot run it.
        if !cuda_double::is_in_use() {
            // SAFETY: the kernel writes one word.
            unsafe { kernel.call().output(&mut output).launch(Grid::new(1, 1)) }?;
            assert_eq!(output, [7]);
        }
        Ok(())
    }

    fn a_cubin_loads(device: &Device) -> Result<()> {
        crate::child::output(&mut crate::child::on(device, "modules::loads_the_cache_s_cubin"));
        Ok(())
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn loads_the_cache_s_cubin() -> Result<()> {
    let (device, folder) = (Device::best()?, tempfile::tempdir().unwrap());
    gpu_runtime::set_cache_dir(Some(folder.path().into()));
    Module::compile(&device, Language::CudaC, CUDA, &["-DBIAS=3"])?;
    // An entry is a checksum of 16 bytes, and then what NVRTC produced.
    let entry = fs::read(fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path()).unwrap();
    let path = folder.path().join("reverse.cubin");
    fs::write(&path, &entry[16..]).unwrap();
    // SAFETY: it is NVRTC's whole output.
    let modules =
        unsafe { [Module::from_cubin(&device, &entry[16..])?, Module::from_file(&device, path, &[])?] };
    for module in modules {
        assert_eq!(reversed(&module)?, [23, 13, 43, 33]);
    }
    Ok(())
}
