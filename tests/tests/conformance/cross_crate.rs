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
