//! Type and const parameters on kernels, helpers and structs.

use std::fmt::Debug;
use std::ops::Mul;

use crate::support::*;

#[device]
fn numeric<T: Float>(a: T, b: T) -> [T; 7] {
    let mut sum = T::ZERO;
    for k in 0..3 {
        sum += a * T::from_f64(0.1) + k.cast::<T>();
    }
    [
        sum,
        (a * a + b * b).sqrt() / (b + T::ONE),
        -a.mul_add(T::PI, T::EPSILON).floor(),
        if a > b { T::INFINITY } else { T::MIN },
        a.min(b).clamp(T::ONE, T::from_f64(50.0)) % T::from_f64(7.5),
        T::from_f64((a - b).abs().to_f64() / 3.0),
        if a.total_cmp(&b).is_lt() { a.midpoint(b).next_up() } else { b.next_down() },
    ]
}

#[device]
fn bitwise<T: Int>(a: T, b: T) -> [T; 6] {
    [
        (a & b | !a) ^ T::MAX,
        a.rotate_left(T::BITS - 1).wrapping_mul(b),
        a.checked_div(b).unwrap_or(T::MIN),
        a.count_ones().cast::<T>().saturating_sub(b),
        (a.cast::<f32>() * 3.5).cast::<T>().max(b),
        a.overflowing_pow(3).0.unbounded_shr(b.checked_ilog2().unwrap_or(99)),
    ]
}

fn pairs_of<T: Scalar>() -> Vec<(T, T)> {
    small_pairs().into_iter().map(|(a, b)| (a.cast(), b.cast())).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Matrix<T, const R: usize, const C: usize> {
    cells: [[T; C]; R],
}

#[device]
impl<T: Scalar, const R: usize, const C: usize> Matrix<T, R, C> {
    const CELLS: usize = R * C;

    fn transposed(&self) -> Matrix<T, C, R> {
        Matrix { cells: std::array::from_fn(|c| std::array::from_fn(|r| self.cells[r][c])) }
    }

    fn convert<U: Scalar>(self) -> Matrix<U, R, C> {
        Matrix { cells: self.cells.map(|row| row.map(|cell| cell.cast())) }
    }
}

#[device]
impl<T: Scalar, const R: usize, const K: usize, const C: usize> Mul<Matrix<T, K, C>> for Matrix<T, R, K> {
    type Output = Matrix<T, R, C>;

    fn mul(self, other: Matrix<T, K, C>) -> Self::Output {
        let mut cells = [[T::ZERO; C]; R];
        for r in 0..R {
            for c in 0..C {
                for k in 0..K {
                    cells[r][c] += self.cells[r][k] * other.cells[k][c];
                }
            }
        }
        Matrix { cells }
    }
}

#[device]
fn gram<T: Scalar, const R: usize, const C: usize>(matrix: Matrix<T, R, C>) -> Matrix<f64, R, R> {
    let mut product = (matrix * matrix.transposed()).convert::<f64>();
    product.cells[0][0] += Matrix::<T, R, C>::CELLS as f64;
    product
}

#[kernel]
fn grams<T: Scalar, const R: usize, const C: usize>(
    input: &[Matrix<T, R, C>],
    out: &mut [Matrix<f64, R, R>],
) {
    let i = global_id().x;
    out[i] = gram(input[i]);
}

fn check_grams<T: Scalar + Debug, const R: usize, const C: usize>(device: &Device) -> Result<()> {
    let mut numbers = small_numbers(40 * R * C).into_iter();
    let mut matrix =
        || Matrix { cells: [[(); C]; R].map(|row| row.map(|()| numbers.next().unwrap().cast::<T>())) };
    let input: Vec<_> = (0..40).map(|_| matrix()).collect();
    let mut out = device.zeros::<Matrix<f64, R, R>>(40)?;
    grams(&input, &mut out).launch(device, 40)?;
    assert_same(&out.to_vec()?, &input.into_iter().map(gram).collect::<Vec<_>>());
    Ok(())
}

#[device]
trait Operation {
    fn apply(a: i32, b: i32) -> i32;
}

#[device]
struct Sum;

#[device]
enum Larger {}

#[device]
impl Operation for Sum {
    fn apply(a: i32, b: i32) -> i32 {
        a + b
    }
}

#[device]
impl Operation for Larger {
    fn apply(a: i32, b: i32) -> i32 {
        a.max(b)
    }
}

#[kernel]
fn combine<O, const WITH: i32, const NEGATE: bool>(data: &mut [i32])
where
    O: Operation + 'static,
{
    let value = O::apply(data[global_id().x], WITH);
    data[global_id().x] = if NEGATE { -value } else { value };
}

#[kernel]
fn reverse<T: DeviceCopy>(from: &[T], to: &mut [T]) {
    let i = global_id().x;
    to[i] = from[from.len() - 1 - i];
}

like_rust! {
    float_code_in_f32: numeric, f32 => f32, pairs_of();
    float_code_in_f64: numeric, f64 => f64, pairs_of();
    int_code_in_i8: bitwise, i8 => i8, pairs_of();
    int_code_in_u64: bitwise, u64 => u64, pairs_of();
}

on_every_backend! {
    fn generic_structs(device: &Device) -> Result<()> {
        check_grams::<f32, 2, 3>(device)?;
        check_grams::<u32, 3, 1>(device)
    }

    fn instantiations_with_the_same_signature_stay_apart(device: &Device) -> Result<()> {
        let mut data = [1, 7];
        combine::<Sum, 2, false>(&mut data).launch(device, 2)?;
        combine::<Larger, 5, false>(&mut data).launch(device, 2)?;
        combine::<Sum, -1, true>(&mut data).launch(device, 2)?;
        assert_eq!(data, [-4, -8]);
        Ok(())
    }

    fn any_device_copy_type(device: &Device) -> Result<()> {
        let mut out = [[false; 3]; 2];
        reverse(&[[true, false, false], [false, true, true]], &mut out).launch(device, 2)?;
        assert_eq!(out, [[false, true, true], [true, false, false]]);
        Ok(())
    }
}
