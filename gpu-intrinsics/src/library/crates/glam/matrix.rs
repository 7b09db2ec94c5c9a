//! The matrices, and what affine transforms share with them as lists of columns.

use glam::{DMat2, DMat3, DMat4, Mat2, Mat3, Mat3A, Mat4, Vec3A};
use gpu_compiler::scalar::op;
use gpu_macros::{inline_all, library};

use super::{
    family::{Columns, Len, Matrix, Only, Parts, Real, Vector},
    lanes::{at, count, each_lane, four, inside, part, resize, resize_columns, tabulate, three, two, zip},
    transform::transform_point,
    vector::{from_slice, write_to_slice},
};
use crate::{
    library::{
        crates::operator::apply,
        primitive::{recast, select},
    },
    semantics::{Machine, Val, Value, ops::Rules},
};

/// `*` with a vector or with other columns. Between a matrix and an affine transform, both count as matrices.
#[inline_all]
pub fn multiply<M: Machine, A: Columns, B: Rules, Out: Value>(
    a: Val<M, A>,
    b: Val<M, B>,
    m: &mut M,
) -> Val<M, Out> {
    // SAFETY: the number of its lanes tells what the right operand is, and so what the product is.
    unsafe {
        if const { count::<A::Scalar, B>() == <A::Part>::LEN } {
            apply(weigh_columns::in_kernel::<M, A, A::Part, _, _, _, _>, a, b, m)
        } else if const { count::<A::Scalar, B>() == count::<A::Scalar, A>() } {
            apply(compose::in_kernel::<M, A, _, _, _, _>, a, b, m)
        } else {
            let a = resize_columns::<M, A::Scalar, A, A::Square>(a, A::LEN, m);
            let b = resize_columns::<M, A::Scalar, B, A::Square>(b, A::LEN, m);
            apply(compose::in_kernel::<M, A::Square, _, _, _, _>, a, b, m)
        }
    }
}

/// The sum of as many columns as there are weights, each times its weight.
#[library]
pub fn weigh_columns<A: Columns, W: Vector<Part = <A::Part as Parts>::Part>>(
    columns: A,
    weights: W,
) -> A::Part {
    let term = |index| part(&columns, index) * part(&weights, index);
    if const { W::LEN == 2 } {
        term(0) + term(1)
    } else if const { W::LEN == 3 } {
        term(0) + term(1) + term(2)
    } else {
        term(0) + term(1) + term(2) + term(3)
    }
}

#[library]
fn compose<A: Columns>(a: A, b: A) -> A {
    let mut product = tabulate(|index| weigh_columns(a, part(&b, index)));
    if const { A::LEN > <A::Part>::LEN } {
        *at(&mut product, A::LEN - 1) = transform_point(a, part(&b, A::LEN - 1));
    }
    product
}

#[library]
pub fn entry<A: Columns>(columns: &A, column: usize, row: usize) -> <A::Part as Parts>::Part {
    part(at(columns, column), row)
}

/// The matrix without one column and one row.
#[library]
fn minor<T: Real, A: Matrix<Part: Vector<Part = T>>, B: Matrix<Part: Vector<Part = T>>>(
    matrix: &A,
    column: usize,
    row: usize,
) -> B {
    let (column, row) = (inside::<A>(column), inside::<A>(row));
    tabulate(|i| tabulate(|j| entry(matrix, i + (i >= column) as usize, j + (j >= row) as usize)))
}

/// The determinant of a minor of a 4 by 4 matrix, along its first column, with its sign in the expansion.
#[library]
fn cofactor<T: Real>(matrix: &T::Mat4, column: usize, row: usize) -> T {
    let ((ax, ay, az), (bx, by, bz), (cx, cy, cz)) =
        recast::<T::Mat3, ((T, T, T), (T, T, T), (T, T, T))>(minor(matrix, column, row));
    let determinant = ax * (by * cz - bz * cy) - ay * (bx * cz - bz * cx) + az * (bx * cy - by * cx);
    select((column + row) & 1 == 0, determinant, -determinant)
}

/// The inverse times the determinant.
#[library]
fn adjugate<T: Real, A: Matrix<Part: Vector<Part = T>>>(matrix: A) -> A {
    if const { A::LEN == 2 } {
        let (a, b, c, d) = recast::<A, (T, T, T, T)>(matrix);
        recast((d, -b, -c, a))
    } else if const { A::LEN == 3 } {
        let (x, y, z) = three::<T::Mat3>(recast(matrix));
        recast::<_, A>((y.cross(z), z.cross(x), x.cross(y))).transpose()
    } else {
        tabulate(|column| tabulate(|row| cofactor::<T>(recast(&matrix), row, column)))
    }
}

#[library(extension = AnyColumns)]
impl<T: Real, V: Vector<Part = T>, A: Columns<Part = V>> A {
    fn from_cols_array(lanes: &A::Flat) -> A {
        recast(*lanes)
    }
    fn from_cols_array_2d(columns: &A::Nested) -> A {
        recast(*columns)
    }
    fn to_cols_array(&self) -> A::Flat {
        recast(*self)
    }
    fn to_cols_array_2d(&self) -> A::Nested {
        recast(*self)
    }

    fn from_cols_slice(slice: &[T]) -> A {
        let lanes = &slice[..A::LEN * V::LEN];
        tabulate(|index| from_slice(&lanes[index * V::LEN..]))
    }

    fn write_cols_to_slice(&self, slice: &mut [T]) {
        let lanes = &mut slice[..A::LEN * V::LEN];
        for index in 0..A::LEN {
            write_to_slice(part(self, index), &mut lanes[index * V::LEN..]);
        }
    }

    fn is_finite(&self) -> bool {
        all_columns::<A, _>(|index| part(self, index).is_finite())
    }
    fn is_nan(&self) -> bool {
        !all_columns::<A, _>(|index| !part(self, index).is_nan())
    }
    fn abs_diff_eq(&self, other: A, tolerance: T) -> bool {
        all_columns::<A, _>(|index| part(self, index).abs_diff_eq(part(&other, index), tolerance))
    }
}

#[library]
fn all_columns<A: Columns, F: Fn(usize) -> bool>(test: F) -> bool {
    let mut all = test(0) & test(1);
    if const { A::LEN > 2 } {
        all &= test(2);
    }
    if const { A::LEN > 3 } {
        all &= test(3);
    }
    all
}

#[library(extension = MatrixMethods)]
impl<T: Real, V: Vector<Part = T>, A: Matrix<Part = V>> A {
    fn from_rows_array(lanes: &A::Flat) -> A {
        A::from_cols_array(lanes).transpose()
    }
    fn from_rows_slice(slice: &[T]) -> A {
        A::from_cols_slice(slice).transpose()
    }
    fn to_rows_array(&self) -> A::Flat {
        recast(self.transpose())
    }
    fn from_diagonal(diagonal: V::With<T>) -> A {
        tabulate(|column| tabulate(|row| select(row == column, part(&diagonal, row), T::ZERO)))
    }
    fn diagonal(&self) -> V {
        tabulate(|index| entry(self, index, index))
    }
    fn transpose(&self) -> A {
        tabulate(|index| self.row(index))
    }

    fn col(&self, index: usize) -> V {
        part(self, inside::<A>(index))
    }
    fn col_mut(&mut self, index: usize) -> &mut V {
        at(self, inside::<A>(index))
    }

    fn row(&self, index: usize) -> V {
        let index = inside::<A>(index);
        tabulate(|column| entry(self, column, index))
    }

    fn set_row(&mut self, index: usize, row: V) {
        let index = inside::<A>(index);
        for column in 0..A::LEN {
            *at(at(self, column), index) = part(&row, column);
        }
    }

    fn determinant(&self) -> T {
        if const { A::LEN == 2 } {
            let (x, y) = two::<T::Mat2>(recast(*self));
            x.perp_dot(y)
        } else if const { A::LEN == 3 } {
            let (x, y, z) = three::<T::Mat3>(recast(*self));
            x.dot(y.cross(z))
        } else {
            let matrix: T::Mat4 = recast(*self);
            four(matrix).0.dot(tabulate(|row| cofactor::<T>(&matrix, 0, row)))
        }
    }

    fn inverse(&self) -> A {
        adjugate(*self).mul_scalar(self.determinant().recip())
    }

    fn try_inverse(&self) -> Option<A> {
        let inverse = self.inverse();
        inverse.is_finite().then_some(inverse)
    }

    fn inverse_or_zero(&self) -> A {
        self.try_inverse().unwrap_or(tabulate(|_| tabulate(|_| T::ZERO)))
    }
    fn mul_scalar(&self, factor: T) -> A {
        tabulate(|index| part(self, index) * factor)
    }
    fn div_scalar(&self, divisor: T) -> A {
        tabulate(|index| part(self, index) / divisor)
    }
    fn mul_diagonal_scale(&self, scale: V::With<T>) -> A {
        zip(*self, scale, |column, factor| column * factor)
    }
    fn recip(&self) -> A {
        tabulate(|index| part(self, index).recip())
    }
    fn abs(&self) -> A {
        each_lane::<op::Abs, A>(*self)
    }
}

#[library]
fn dot_columns<A: Matrix, W: Vector>(matrix: &A, vector: W) -> W {
    recast(tabulate::<A::Part, _>(|index| part(matrix, index).dot(recast(vector))))
}

/// The methods that have the matrix's size in their names, before the others of that size.
macro_rules! sized {
    (
        $name:ident $len:literal, $vector:ident($($row:ident)*):
        $mul_vec:ident $transpose_mul:ident $mul_transpose:ident $mul:ident $add:ident $sub:ident,
        $to_single:ident $single:ident, $to_double:ident $double:ident;
        $($rest:tt)*
    ) => {
        #[library(extension = $name)]
        impl<T: Real, V: Vector<Part = T>, A: Matrix<Part = V> + Len<$len>> A {
            fn from_rows($($row: V),*) -> A {
                recast::<_, A>(($($row),*)).transpose()
            }
            fn $mul_vec(&self, vector: T::$vector) -> T::$vector {
                recast(weigh_columns(*self, vector))
            }
            fn $transpose_mul(&self, vector: T::$vector) -> T::$vector {
                dot_columns(self, vector)
            }
            fn $mul_transpose(&self, vector: T::$vector) -> T::$vector {
                dot_columns(self, vector)
            }
            fn $mul(&self, other: &A) -> A {
                *self * *other
            }
            fn $add(&self, other: &A) -> A {
                *self + *other
            }
            fn $sub(&self, other: &A) -> A {
                *self - *other
            }
            fn $to_single(&self) -> $single where T: Only<f64> {
                resize(*self)
            }
            fn $to_double(&self) -> $double where T: Only<f32> {
                resize(*self)
            }
            $($rest)*
        }
    };
}

sized! {
    Matrix2 2, Vec2(x y): mul_vec2 transpose_mul_vec2 mul_transpose_vec2 mul_mat2 add_mat2 sub_mat2,
    as_mat2 Mat2, as_dmat2 DMat2;

    fn from_cols(x_axis: V, y_axis: V) -> A {
        recast((x_axis, y_axis))
    }

    fn from_angle(angle: T) -> A {
        let x_axis = <T::Vec2>::from_angle(angle);
        recast((x_axis, x_axis.perp()))
    }

    fn from_scale_angle(scale: T::Vec2, angle: T) -> A {
        zip(A::from_angle(angle), scale, |column, factor| column * factor)
    }
    fn from_mat3(matrix: T::Mat3) -> A {
        resize(matrix)
    }
    fn from_mat3_minor(matrix: T::Mat3, column: usize, row: usize) -> A {
        minor(&matrix, column, row)
    }
    fn from_mat3a(matrix: Mat3A) -> A where T: Only<f32> {
        resize(matrix)
    }
    fn from_mat3a_minor(matrix: Mat3A, column: usize, row: usize) -> A where T: Only<f32> {
        A::from_mat3_minor(recast(matrix), column, row)
    }
}

sized! {
    Matrix3 3, Vec3(x y z): mul_vec3 transpose_mul_vec3 mul_transpose_vec3 mul_mat3 add_mat3 sub_mat3,
    as_mat3 Mat3, as_dmat3 DMat3;

    fn from_mat4(matrix: T::Mat4) -> A {
        resize(matrix)
    }
    fn from_mat4_minor(matrix: T::Mat4, column: usize, row: usize) -> A {
        minor(&matrix, column, row)
    }
    fn mul_vec3a(&self, vector: Vec3A) -> Vec3A where T: Only<f32> {
        recast(self.mul_vec3(recast(vector)))
    }
    fn transpose_mul_vec3a(&self, vector: Vec3A) -> Vec3A where A: Only<Mat3A> {
        dot_columns(self, vector)
    }
    fn mul_transpose_vec3a(&self, vector: Vec3A) -> Vec3A where A: Only<Mat3A> {
        dot_columns(self, vector)
    }
}

sized! {
    Matrix4 4, Vec4(x y z w): mul_vec4 transpose_mul_vec4 mul_transpose_vec4 mul_mat4 add_mat4 sub_mat4,
    as_mat4 Mat4, as_dmat4 DMat4;

    fn from_mat3a(matrix: Mat3A) -> A where T: Only<f32> {
        resize(matrix)
    }
    fn project_point3(&self, point: T::Vec3) -> T::Vec3 {
        recast::<V, T::Vec4>(transform_point(*self, point)).project()
    }
    fn project_point3a(&self, point: Vec3A) -> Vec3A where T: Only<f32> {
        recast(self.project_point3(recast(point)))
    }
}
