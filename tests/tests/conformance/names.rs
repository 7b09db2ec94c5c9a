//! Scopes, and names that mean something else in C.

#![allow(non_snake_case, non_camel_case_types)]

use crate::support::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct float4 {
    kernel: u32,
    local: u32,
    half: u32,
    new: u32,
    or: u32,
    M_PI: u32,
    r#type: u32,
    größe: u32,
}

#[device]
fn barrier(int: u32) -> u32 {
    int + 1
}

#[device]
fn printf(unsigned: u32) -> u32 {
    barrier(unsigned) * 2
}

#[device]
fn c_words(a: u32, b: u32) -> [u32; 5] {
    let (kernel, local, half, new, or, min, M_PI, r#type, größe) = (a, b, 3, 4, 5, 6, 7, 8, 9);
    let all = float4 { kernel, local, half, new, or, M_PI, r#type, größe };
    let (threadIdx, get_global_id, NULL, __global, _Bool, this) = (a, b, a + 1, b + 1, a + 2, b + 2);
    let (grosse, gr__e, größé, uint, main, linux) = (10, 11, 12, a, b, 13);
    [
        all.kernel + all.local * 100 + all.half * all.new * all.or + all.M_PI * all.r#type * all.größe,
        min.min(a) + a.max(min),
        threadIdx * get_global_id + NULL * __global + _Bool * this,
        mix(mix(mix(größe, grosse), gr__e), größé) ^ (uint + main * linux),
        printf(a),
    ]
}

#[device]
fn scopes(a: u32, b: u32) -> [u32; 8] {
    let x = 3;
    let x = x + 1;
    let x_1 = x + a;
    let inner = {
        let x = x * b;
        let x = x as f32 / 2.0;
        x as u32
    };
    let mut a = a;
    for a in 0..a % 3 {
        let b = a + b;
        let _ = b;
    }
    if let Some(a) = a.checked_sub(b) {
        let _unused = a;
    } else {
        a += 1;
    }
    let late;
    if a > b {
        late = a;
    } else {
        late = b;
    }
    // Locals that hide a function and an intrinsic, and names that a translator might take for its own.
    let (mix, shared) = (a + 1, b + 1);
    let (t0, t1, v0, w0, mask, cx, report, tag) = (1, 2, 3, 4, 5, 6, 7, 8);
    [x, x_1, inner, a, b, late, mix * shared, t0 + t1 * v0 + w0 * mask + cx * report + tag]
}

macro_rules! with_two_xs {
    ($x:ident) => {
        #[device]
        fn hygiene(a: u32, b: u32) -> [u32; 2] {
            let $x = a;
            let x = b;
            [$x, x]
        }
    };
}

with_two_xs!(x);

mod own {
    use gpu_runtime::prelude::device;

    #[device]
    pub fn sync_threads() -> u32 {
        5
    }

    #[device]
    pub fn shared(a: u32) -> u32 {
        a + 6
    }

    #[device]
    pub fn swap(a: u32, b: u32) -> u32 {
        a * b
    }

    #[device]
    pub fn namesakes(a: u32, b: u32) -> [u32; 3] {
        [if a > b { sync_threads() } else { 0 }, shared(a), swap(a, b)]
    }
}

like_rust! {
    reserved_words: c_words;
    shadowing: scopes;
    macro_hygiene: hygiene;
    functions_named_like_intrinsics: own::namesakes;
}

macro_rules! kernels_named {
    ($($name:ident),*) => {
        mod kernels {
            $(
                #[gpu_runtime::prelude::kernel]
                pub fn $name(global: u32, constant: &mut [u32]) {
                    constant[0] += global;
                }
            )*
        }

        on_every_backend! {
            fn kernels_with_reserved_names(device: &Device) -> Result<()> {
                let mut total = [0];
                $(kernels::$name(1, &mut total).launch(device, 1)?;)*
                assert_eq!(total, [[$(stringify!($name)),*].len() as u32]);
                Ok(())
            }
        }
    };
}

kernels_named!(kernel, local, half, new, or, min, M_PI, r#type, größe);

mod blur {
    #[gpu_runtime::prelude::kernel]
    pub fn blur(out: &mut [u32]) {
        out[0] = 1;
    }
}

use blur::blur;

on_every_backend! {
    fn a_kernel_shares_its_name_with_a_module(device: &Device) -> Result<()> {
        let mut out = [0];
        blur(&mut out).launch(device, 1)?;
        assert_eq!(out, [1]);
        Ok(())
    }
}
