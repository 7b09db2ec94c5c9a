//! Hand-written CUDA C with known answers, so that the test double is itself tested. It passes on a GPU too.

use gpu_runtime::{Device, Error, Grid, Language, Module, Result};

/// Runs the body in one block, on a zeroed `int* out`.
fn run<const N: usize>(device: &Device, threads: usize, body: &str, options: &[&str]) -> Result<[i32; N]> {
    let text = format!(r#"extern "C" __global__ void k(int* out) {{ int t = threadIdx.x; {body} }}"#);
    let kernel = Module::compile(device, Language::CudaC, &text, options)?.kernel("k")?;
    let mut out = [0; N];
    // SAFETY: each body stays within `out`.
    unsafe { kernel.call().output(&mut out).shared::<i32>(threads).launch(Grid::new(1, threads)) }?;
    Ok(out)
}

gpu_tests::on_backends! {
    [cuda]

    fn barriers_order_both_kinds_of_shared_memory(device: &Device) -> Result<()> {
        let body = "__shared__ int fixed[64]; extern __shared__ int sized[];
            fixed[t] = t; sized[t] = 100 * t;
            int odd = __syncthreads_count(t & 1);
            if (t == 0) out[0] = fixed[63] + sized[62], out[1] = odd;";
        assert_eq!(run(device, 64, body, &[])?, [6263, 32]);
        Ok(())
    }

    fn a_spinning_thread_lets_later_ones_run(device: &Device) -> Result<()> {
        let body = "if (t == 0) { for (;;) if (*(volatile int*)out) break; out[1] = 2; }
            if (t == 63) atomicExch(out, 1);";
        assert_eq!(run(device, 64, body, &[])?, [1, 2]);
        Ok(())
    }

    fn compare_and_swap_loops_lose_nothing(device: &Device) -> Result<()> {
        let body = "int old; do old = *(volatile int*)out; while (atomicCAS(out, old, old + t) != old);";
        assert_eq!(run(device, 100, body, &[])?, [4950]);
        Ok(())
    }

    fn lanes_exchange_values(device: &Device) -> Result<()> {
        let body = "int all[] = {__shfl_sync(~0u, t, 9, 8), __shfl_up_sync(~0u, t, 2), __shfl_up_sync(~0u, t, 6, 8),
                __shfl_down_sync(~0u, t, 18), __shfl_down_sync(~0u, t, 19), __shfl_xor_sync(~0u, t, 3),
                (int)__ballot_sync(~0u, t % 32 < 3), __any_sync(~0u, t == 0), __all_sync(~0u, t > 0)};
            if (t == 45) for (int i = 0; i < 9; i++) out[i] = all[i];";
        assert_eq!(run(device, 64, body, &[])?, [41, 43, 45, 63, 45, 46, 7, 0, 1]);
        Ok(())
    }

    fn products_round_unless_they_may_fuse(device: &Device) -> Result<()> {
        let body = "float a = __int_as_float(0x3f800800 + *out); *out = a * a - 1.00048828125f != 0;";
        assert_eq!(run(device, 1, body, &["--fmad=false"])?, [0]);
        assert_eq!(run(device, 1, body, &["--fmad=true"])?, [1]);
        Ok(())
    }

    fn the_real_compiler_sees_the_text(device: &Device) -> Result<()> {
        // A host compiler would take this.
        let refused = run::<1>(device, 1, "__shared__ int big[1 << 20]; big[t] = 1; *out = big[*out];", &[]);
        assert!(matches!(refused, Err(Error::Compile { .. })), "{refused:?}");
        Ok(())
    }
}
