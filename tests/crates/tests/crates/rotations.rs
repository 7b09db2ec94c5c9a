//! glam's quaternions and Euler angles.

use glam::*;

use crate::support::*;

const ORDERS: [EulerRot; 24] = {
    use EulerRot::*;
    [
        XYZ, XZY, YXZ, YZX, ZXY, ZYX, XYX, XZX, YXY, YZY, ZXZ, ZYZ, XYZEx, XZYEx, YXZEx, YZXEx, ZXYEx, ZYXEx,
        XYXEx, XZXEx, YXYEx, YZYEx, ZXZEx, ZYZEx,
    ]
};

#[device]
fn order(angles: DVec3) -> EulerRot {
    ORDERS[(angles.length() * 1000.0) as usize % 24]
}

like_host! {
    [cpu, emulator] fn quaternions(a: DQuat, b: DQuat, v: DVec3, m: DMat4, s: f64) from Extreme, Exact {
        operators: DQuat = [a + b, a - b, a * b, a * s, a / s, -a, changed(a, |a| *a *= b), a.mul_quat(b)];
        made: DQuat = [
            DQuat::from_xyzw(s, 1.0, 2.0, v.x), dquat(s, 1.0, 2.0, v.x), DQuat::from_array(a.to_array()),
            DQuat::from_vec4(b.into()), DQuat::from_slice(&changed([0.0; 4], |lanes| a.write_to_slice(lanes))),
            DQuat::from_mat4(&m), DQuat::from_rotation_axes(v, a.xyz(), b.xyz()), DQuat::default(),
            DQuat::from_affine3(&DAffine3::from_mat4(m)), DQuat::from_rotation_arc_2d(v.xy() * 0.5, v.yz()),
        ];
        results: DQuat = [a.conjugate(), a.inverse(), a.normalize(), a.lerp(b, s), a.as_quat().as_dquat()];
        vectors: DVec3 = [a * v, a.mul_vec3(v)];
        numbers: f64 = [a.dot(b), a.length(), a.length_squared(), a.length_recip()];
        tests: bool = [a.is_finite(), a.is_nan(), a.is_normalized(), a.is_near_identity(), a.abs_diff_eq(b, 3.0), a == a];
    }

    [cpu, emulator] fn arcs(a: DQuat, b: DQuat, u: DVec3, v: DVec3, s: f64) from Ordinary, Transcendental {
        made: DQuat = [
            DQuat::from_axis_angle(u, s), DQuat::from_scaled_axis(u), DQuat::from_scaled_axis(u * 0.0),
            DQuat::from_rotation_x(s), DQuat::from_rotation_y(s), DQuat::from_rotation_z(s),
            DQuat::from_rotation_arc(u * 0.5, v), DQuat::from_rotation_arc_colinear(u * 0.5, v),
        ];
        between: DQuat = [(a * 0.3).slerp(b, s), (a * 0.3).slerp_long(b, s), a.normalize().rotate_towards(b.normalize(), s)];
        axes: (DVec3, f64) = [a.to_axis_angle(), DQuat::IDENTITY.to_axis_angle(), (a.to_scaled_axis(), (a * 0.3).angle_between(b))];
    }

    [cpu, emulator] fn euler_angles(q: DQuat, v: DVec3) from Ordinary, Transcendental {
        quaternions: DQuat = [DQuat::from_euler(order(v), v.x, v.y, v.z), DQuat::from_euler(EulerRot::YXZ, v.x, v.y, 0.0)];
        matrices: DMat4 = [DMat4::from_euler(order(v), v.x, v.y, v.z)];
        angles: (f64, f64, f64) = [q.to_euler(order(v)), DMat3::from_diagonal(v).to_euler(order(v))];
    }

    [cpu, emulator, opencl, cuda] fn simd_quaternions(a: Quat, b: Quat, v: Vec3A, m: Mat3A) from Ordinary, Simd {
        quaternions: Quat = [a * b, changed(a, |a| a.w = b.x), Quat::from_mat3a(&m), quat(v.x, 1.0, 2.0, 3.0)];
        vectors: Vec3A = [a * v, a.mul_vec3a(v), (a * v.to_vec3()).into()];
    }
}
