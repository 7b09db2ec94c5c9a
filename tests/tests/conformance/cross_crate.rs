//! Functions, types, traits and kernels from another crate.

use gpu_tests_helper::{self as helper, Complex, Norm, Place, block_fold, hash as renamed};

use crate::support::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Length(u32);

#[device]
impl Norm for Length {
    fn norm(&self) -> f32 {
        self.0 as f32
    }
}

#[device]
fn borrowed(a: u32, b: u32) -> [u32; 5] {
    let z = Complex::new(a as f32, b as f32);
    let excess = |place| if let Place::Outside(by) = place { by as u32 } else { 0 };
    [
        helper::hash(a) ^ renamed(b),
        (z * z).norm().to_bits(),
        excess(z.place(70.0)),
        excess(Length(a).place(b as f32)),
        (z == Complex::default()) as u32,
    ]
}

like_rust! { helpers_types_and_traits: borrowed; }

#[kernel]
fn block_records(indices: &[usize], data: &[u32], out: &mut [u32]) {
    let i = global_id().x;
    out[i] = block_fold::<u32, 40>(helper::element(data, indices[i]), mix);
}

on_every_backend! {
    fn barriers_and_faults_in_another_crate(device: &Device) -> Result<()> {
        let (data, mut indices, mut out) = (small_numbers(80), Vec::from_iter(0..80), [0; 80]);
        block_records(&indices, &data, &mut out).launch(device, Grid::new(2, 40))?;
        let record = |i: usize| data[i / 40 * 40..][..40].iter().copied().reduce(mix).unwrap();
        assert_eq!(out, std::array::from_fn(record));

        indices[47] = 80;
        let error = failure(block_records(&indices, &data, &mut out).launch(device, Grid::new(2, 40)));
        assert!(error.contains("block_records") && error.contains("helper"), "{error}");
        assert!(error.contains(&format!("lib.rs:{}:", helper::ELEMENT_LINE)), "{error}");
        Ok(())
    }

    fn kernels_from_another_crate(device: &Device) -> Result<()> {
        let mut data = [1, 2, 3];
        helper::scale(5, &mut data).launch(device, 3)?;
        helper::hash_all(&mut data).launch(device, 10)?;
        assert_eq!(data, [5, 10, 15].map(helper::hash));
        Ok(())
    }
}

/// Functions that another crate's macro writes, which hide nothing or are marked.
mod written_by_a_macro {
    use super::*;

    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
    pub struct Level(pub u32);

    /// It is not the type of `std`.
    #[derive(Clone, Copy, DeviceCopy)]
    pub struct Range<T: Float>(pub T);

    #[device]
    pub struct Countdown<T>(pub u32, pub T);

    helper::method!([] Level, max, device);
    helper::method!([] Level, pub getter);
    helper::method!([T] Countdown<T>, pub getter);

    macro_rules! forward {
        ($($name:ident)*) => {
            #[device]
            impl<T> Countdown<T> {
                $(fn $name(self) -> u32 { self.0 + 100 })*
            }
        };
    }

    forward!(last);

    #[device]
    pub fn calls(a: u32, b: u32) -> [u32; 6] {
        let is_inside = Level(a).place(Range(b as f32).0) == Place::Inside;
        let (counted, last) = (Countdown(a % 9, ()).count() as u32, Countdown(b, a).last());
        [Level(a).max(), Level(a).min(Level(b)).0, Level(b).norm() as u32, is_inside as u32, counted, last]
    }
}

#[device]
impl Norm for written_by_a_macro::Level {
    fn norm(&self) -> f32 {
        self.0 as f32
    }
}

#[device]
impl<T> Iterator for written_by_a_macro::Countdown<T> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }
}

like_rust! { beside_functions_of_a_macro: written_by_a_macro::calls; }

#[test]
fn the_host_has_what_a_macro_writes() {
    use written_by_a_macro::{Countdown, Level};
    assert_eq!((Level(1).getter(), Countdown(1, ()).getter()), (7, 7));
}

/// Impls that the source does not show, called from a module that sees more than they do.
mod unread_impls {
    use std::ops::Add;

    use super::*;

    mod elsewhere {
        use super::*;

        #[device]
        pub struct Given(pub u32);

        helper::norm_of_zero!(Given);
        helper::counter!(Given);
        helper::newtype!(Made);

        #[device]
        pub fn beside(a: u32, b: u32) -> u32 {
            Made(a).rank() + Made(a).add(b) + Given(a).add(b as u8)
        }

        cfg_select! {
            false => {}
            _ => {
                #[device]
                pub struct Chosen(pub u32);

                #[device]
                impl Norm for Chosen {
                    fn norm(&self) -> f32 {
                        self.0 as f32
                    }
                }
            }
        }

        /// The host has another type of this name, whose functions are not this one's.
        #[device]
        pub struct Twice(pub u32);

        helper::counter!(Twice);

        #[device]
        impl Norm for Twice {
            fn norm(&self) -> f32 {
                self.0 as f32
            }
        }

        pub mod host {
            pub struct Twice;

            impl Twice {
                pub fn norm(&self) -> u32 {
                    7
                }
            }
        }
    }

    mod caller {
        use super::{elsewhere::*, *};

        #[device]
        pub fn calls(a: u32, b: u32) -> [u32; 5] {
            let made = Made(a % 9);
            [
                beside(a, b),
                Given(a).rank() + Given(a).norm() as u32,
                Given(a % 9).fold(b, mix) ^ made.clone().max().unwrap_or(b),
                Norm::rank(made.clone()) + Add::add(made, b),
                (Twice(a).norm() + Chosen(b).norm()) as u32 + Chosen(a).rank(),
            ]
        }
    }

    like_rust! { from_another_module: caller::calls; }

    #[test]
    fn the_host_has_its_own_type() {
        assert_eq!(elsewhere::host::Twice.norm(), 7);
    }
}
