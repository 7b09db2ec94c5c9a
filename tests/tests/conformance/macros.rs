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

#[device]
fn with_local_macros(a: u32, b: u32) -> [u32; 4] {
    let (mut state, t) = ([a, b, 7, 9], a + 1);
    macro_rules! quarter {
        ($x:expr, $y:expr, $by:literal) => {
            let t = state[$x].wrapping_add(state[$y]);
            state[$y] = (state[$y] ^ t).rotate_left($by);
        };
    }
    macro_rules! rounds {
        () => {};
        ($first:literal $($rest:literal)*) => {
            quarter!(t as usize % 4, $first, 5);
            rounds!($($rest)*);
        };
    }
    rounds!(0 1 2 3);
    for i in 0..b % 5 {
        macro_rules! skip_if {
            ($test:expr) => {
                if $test == i {
                    continue;
                }
            };
        }
        macro_rules! two {
            () => {
                2
            };
        }
        skip_if!(a % 3);
        state[two!()] += [t; two!()].len() as u32;
    }
    state
}

#[derive(Clone, Copy, DeviceCopy)]
struct Reader {
    bits: u32,
}

#[device]
impl Reader {
    fn fields(&mut self, width: u32) -> [u32; 2] {
        macro_rules! take {
            () => {{
                let field = self.bits & ((1 << width) - 1);
                self.bits >>= width;
                field
            }};
        }
        [take!(), take!()]
    }
}

#[device]
fn read_fields(a: u32, b: u32) -> [u32; 2] {
    Reader { bits: a * 1001 }.fields(b % 8)
}

like_rust! {
    a_local_macro_sees_the_variables_before_it: with_local_macros;
    a_local_macro_sees_self: read_fields;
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
    /// The host's copy of a marked function has the same expansions, so only a number can judge them.
    fn local_macros_are_hygienic(device: &Device) -> Result<()> {
        #[kernel]
        fn rotate(x: &mut [u32]) {
            let mut t = x[0];
            macro_rules! exchange {
                ($place:expr) => {
                    let t = $place;
                    $place = x[1];
                    x[1] = t;
                };
            }
            exchange!(t);
            x[2] = t;
        }

        let mut x = [1, 2, 3];
        rotate(&mut x).launch(device, 1)?;
        assert_eq!(x, [1, 1, 2]);
        Ok(())
    }

    fn a_kernel_from_a_macro(device: &Device) -> Result<()> {
        let mut out = [0; 2];
        twice_the_sum(&[1, 2], &[10, 20], &mut out).launch(device, 2)?;
        assert_eq!(out, [22, 44]);
        Ok(())
    }
}
