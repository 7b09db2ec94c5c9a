//! glam's matrices and affine transforms.

use glam::*;

use crate::support::*;

like_host! {
    [cpu, emulator] fn three_by_three(a: Mat3, b: Mat3, v: Vec3, s: f32, i: usize) from Extreme, Exact {
        operators: Mat3 = [
            a + b, a - &b, -a, a * b, a * s, s * a, a / s, s / a, changed(a, |a| { *a *= b; a.y_axis.z = s }),
            [a, b].iter().product(), a.mul_mat3(&b), a.add_mat3(&b), a.sub_mat3(&b), a.mul_scalar(s), a.div_scalar(s), a.mul_diagonal_scale(v),
        ];
        made: Mat3 = [
            Mat3::from_cols(v, a.x_axis, Vec3::Z), mat3(v, v, b.y_axis), Mat3::from_rows(v, a.x_axis, Vec3::Z),
            Mat3::from_diagonal(v), Mat3::default(), Mat3::from_cols_array(&a.to_rows_array()),
            Mat3::from_rows_array(&a.to_cols_array()), Mat3::from_cols_array_2d(&a.to_cols_array_2d()),
            Mat3::from_rows_slice(&changed([0.0; 10], |lanes| a.write_cols_to_slice(lanes))),
            Mat3::from_scale(v.xy()), Mat3::from_translation(v.xy()),
        ];
        matrices: Mat3 = [
            a.transpose(), a.inverse(), a.try_inverse().unwrap_or(b), a.inverse_or_zero(), a.recip(), a.abs(),
            changed(a, |a| { *a.col_mut(i % 3) = v; a.set_row(i / 2, -v) }),
        ];
        vectors: Vec3 = [
            a * v, a.mul_vec3(v), a.transpose_mul_vec3(v), a.mul_transpose_vec3(v), a.col(i % 3), a.row(i % 3),
            a.diagonal(), a.transform_point2(v.xy()).extend(a.determinant()), a.transform_vector2(v.xy()).extend(0.0),
        ];
        tests: bool = [a == a, a.is_finite(), a.is_nan(), a.abs_diff_eq(b, 4.0)];
    }

    [cpu, emulator] fn other_sizes(a: DMat4, b: DMat2, v: DVec4, i: usize, j: usize) from Ordinary, Exact {
        four: DMat4 = [a * a, a.inverse(), DMat4::from_rows(v, a.x_axis, v, a.w_axis), a.as_mat4().as_dmat4()];
        three: DMat3 = [DMat3::from_mat4(a), DMat3::from_mat4_minor(a, i, j), DMat3::from_mat2(b)];
        two: DMat2 = [
            b * b, b.inverse(), DMat2::from_cols(v.xy(), v.zw()), DMat2::from_mat3(DMat3::from_mat4(a)),
            DMat2::from_mat3_minor(DMat3::from_mat4(a), i % 3, j % 3),
        ];
        vectors: DVec4 = [a * v, a.transpose_mul_vec4(v), (b * v.xy(), b.mul_vec2(v.zw())).into()];
        points: DVec3 = [a.project_point3(v.xyz()), a.transform_point3(v.xyz()), a.transform_vector3(v.xyz())];
        numbers: f64 = [a.determinant(), b.determinant()];
    }

    [cpu, emulator] fn transforms(a: DAffine3, m: DMat4, q: DQuat, v: DVec3) from Ordinary, Exact {
        affine: DAffine3 = [
            a * a, a.inverse(), DAffine3::from_mat4(m), DAffine3::from_scale(v), DAffine3::from_translation(v),
            DAffine3::from_quat(q), DAffine3::from_scale_rotation_translation(v, q, a.w_axis),
            DAffine3 { translation: v, matrix3: a.matrix3 }, changed(a, |a| { a.y_axis = v; a.translation.z = 1.0 }),
            DAffine3::from_cols_slice(&m.to_cols_array()), a.as_affine3().as_daffine3(),
        ];
        matrices: DMat4 = [
            a.into(), a * m, m * a, DMat4::from_scale_rotation_translation(v, q, a.x_axis),
            DMat4::from_mat3_translation(a.matrix3, v), DMat4::from_mat3(a.matrix3),
        ];
        points: DVec3 = [a.transform_point3(v), a.transform_vector3(v)];
        parts: (DVec3, DQuat, DVec3) = [a.to_scale_rotation_translation(), m.to_scale_rotation_translation()];
    }

    [cpu, emulator] fn turning(a: DAffine2, v: DVec3, s: f64) from Ordinary, Transcendental {
        space: DMat3 = [
            DMat3::from_axis_angle(v, s), DMat3::from_rotation_x(s), DMat3::from_rotation_y(s), DMat3::from_rotation_z(s),
            DMat3::from_angle(s), DMat3::from_scale_angle_translation(v.xy(), s, v.yz()), a.into(),
        ];
        plane: DAffine2 = [
            a * a.inverse(), DAffine2::from_angle_translation(s, v.xy()), DAffine2::from_mat3(DMat3::from_diagonal(v)),
            DAffine2::from_mat2_translation(DMat2::from_scale_angle(v.xy(), s), a.z_axis), a.as_affine2().as_daffine2(),
        ];
        parts: (DVec2, f64, DVec2) = [a.to_scale_angle_translation()];
    }

    [cpu, emulator, opencl, cuda] fn simd_matrices(a: Mat4, b: Mat3A, c: Mat2, d: Affine3A, e: Affine2, v: Vec3A) from Ordinary, Simd {
        vectors: Vec3A = [
            b * v, b.mul_vec3a(v), b.transpose_mul_vec3a(v), (b * v.to_vec3()).into(), a.transform_point3a(v),
            d.transform_vector3a(v), d.translation + d.y_axis, b.diagonal(), Mat3A::from(e).z_axis,
        ];
        two: Mat2 = [changed(c, |c| c.y_axis.x = v.y), Mat2::from_mat3a(b), Mat2::from_mat3a_minor(b, 1, 0), e.matrix2];
        four: Mat4 = [Mat4::from_mat3a(b), d.into(), Mat4::IDENTITY];
        affine: Affine3 = [d.into()];
    }
}
