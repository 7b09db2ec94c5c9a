//! Finding the `#[device]` function that a call names.

use std::panic;

use crate::support::*;

mod outer {
    use gpu_runtime::prelude::*;

    const SECRET: u32 = 17;

    #[device]
    fn hidden(a: u32) -> u32 {
        a + SECRET
    }

    #[device]
    pub fn scale(a: u32) -> u32 {
        hidden(a) * 2
    }

    pub mod inner {
        use gpu_runtime::prelude::*;

        #[device]
        pub(crate) fn scale(a: u32) -> u32 {
            super::scale(a) + 1
        }

        #[device]
        pub const fn square(a: u32) -> u32 {
            a * a
        }
    }

    pub use inner::square as exported;
}

use outer::inner::scale as renamed;

const NINE: u32 = outer::inner::square(3);

#[device]
#[inline]
#[must_use]
fn attributed(mut a: u32, _: u32) -> (u32, [u32; 2]) {
    a += 1;
    (a, [a * 2, a * 3])
}

/// # Safety
///
/// `at` is in range.
#[device]
unsafe fn unchecked(data: &[u32], at: usize) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { *data.get_unchecked(at) }
}

#[device]
fn nothing() {}

#[device]
fn paths(a: u32, b: u32) -> [u32; 8] {
    use outer::scale as local;

    fn before(n: u32) -> u32 {
        after(n) + 1
    }

    nothing();
    let (one, [two, three]) = attributed(a, b);
    let inner = before(a);

    fn after(n: u32) -> u32 {
        n * NINE
    }

    [
        outer::scale(a),
        crate::functions::outer::inner::scale(a),
        renamed(b),
        outer::exported(a),
        local(b),
        inner,
        one + two + three + a,
        // SAFETY: the index is 0 or 1.
        unsafe { unchecked(&[a, b], b as usize % 2) },
    ]
}

like_rust! { modules_renames_and_inner_functions: paths; }

#[device]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[device]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

const CLOSING_CALL: u32 = line!() - 3;

#[kernel]
fn parity(n: u32, out: &mut [bool]) {
    out[0] = is_even(n);
}

on_every_backend! {
    fn mutual_recursion_is_an_error(device: &Device) -> Result<()> {
        let error = failure(parity(4, &mut [false]).launch(device, 1));
        for part in ["recursion", "parity", &format!("{}:{CLOSING_CALL}:", file!())] {
            assert!(error.contains(part), "{error}");
        }
        Ok(())
    }
}

#[test]
fn mutual_recursion_has_no_source_but_runs_on_the_host() {
    assert!(parity(4, &mut [false]).cuda_source().is_err());
    assert!(parity(4, &mut [false]).opencl_source().is_err());
    assert!(is_even(4));
}

#[test]
fn intrinsics_panic_outside_a_kernel() {
    let intrinsics: [(&str, fn()); 4] = [
        ("global_id", || _ = global_id()),
        ("thread_idx", || _ = thread_rank()),
        ("sync_threads", || sync_threads()),
        ("shared", || _ = shared::<u32>()),
    ];
    for (name, call) in intrinsics {
        let payload = panic::catch_unwind(call).expect_err(name);
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap();
        assert!(text.contains(name) && text.contains("kernel"), "{text}");
    }
}
