//! Kernels that `macro_rules!` writes, `#[cfg]`, and the standard macros.

use crate::support::*;

macro_rules! grouped {
    ($name:ident, $v:ident, $t:ty, $e:expr, $p:pat, $statement:stmt, $block:block, $l:literal) => {
        #[device]
        fn $name($v: u32, b: u32) -> [u32; 6] {
            $statement;
            [3 * $e, $e.pow(2), !$e, ($v * b) as $t as u32, matches!(b, $p) as u32, $block + $l.abs() as u32]
        }
    };
}

grouped!(fragments, v, i8, v & 6, 1 | 2 | 50.., let v = v + 1, { v * 2 }, -5i32);

#[derive(Clone, Copy, DeviceCopy)]
struct Settings {
    #[cfg(any())]
    absent: String,
    present: u32,
}

#[device]
fn configured(a: u32, #[cfg(any())] absent: String, b: u32) -> [u32; 4] {
    #[cfg(test)]
    let x = a + 1;
    #[cfg(not(test))]
    let x = Vec::new();
    let mut y = b;
    #[cfg(any())]
    {
        y = no_such_function(y);
    }
    #[cfg(test)]
    {
        y += 2;
    }
    #[allow(unused_variables)]
    let unused = 1;
    let settings = Settings {
        #[cfg(any())]
        absent: String::new(),
        present: if cfg!(test) { a } else { b },
    };
    let arm = match a % 2 {
        #[cfg(any())]
        0 => 5,
        #[cfg(test)]
        1 => 6,
        _ => 7,
    };
    [
        x,
        #[cfg(any())]
        0,
        y,
        settings.present,
        arm,
    ]
}

#[device]
fn assertions(a: u32, b: u32) -> [u32; 2] {
    let mut evaluated = 0;
    assert!(a < 100);
    assert!(b < 100, "b is {b}");
    assert_eq!(
        {
            evaluated += 1;
            a + b
        },
        b + a
    );
    assert_ne!(a as f32, -1.0, "a is {}", a);
    debug_assert!(a < 100);
    debug_assert_eq!(a / 100, 0);
    debug_assert_ne!(a, 100);
    core::assert!(std::matches!(a, 0..100));
    let parity = match a % 2 {
        0 => 10,
        1 => 11,
        _ => unreachable!(),
    };
    [evaluated, parity]
}

like_rust! {
    fragments_keep_their_grouping: fragments;
    cfg_inside_a_body: configured;
    assertions_that_hold: assertions;
}

macro_rules! elementwise {
    ($($name:ident($($input:ident),*) = $value:expr;)*) => {$(
        #[kernel]
        fn $name($($input: &[i32],)* out: &mut [i32]) {
            let i = global_id().x;
            $(let $input = $input[i];)*
            out[i] = 2 * $value;
        }
    )*};
}

elementwise! {
    twice_the_sum(i, out) = i + out;
}

on_every_backend! {
    fn a_kernel_from_a_macro(device: &Device) -> Result<()> {
        let mut out = [0; 2];
        twice_the_sum(&[1, 2], &[10, 20], &mut out).launch(device, 2)?;
        assert_eq!(out, [22, 44]);
        Ok(())
    }
}
