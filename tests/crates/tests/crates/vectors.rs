//! glam's vectors and masks.

use std::ops::Mul;

use glam::*;
use gpu_runtime::FaultKind;

use crate::support::*;

like_host! {
    [cpu, emulator] fn float_lanes(a: Vec3, b: Vec3, c: Vec3, s: f32, i: usize) from Extreme, Exact {
        operators: Vec3 = [
            a + b, &a - b, a * &b, &a / &b, a % b, -a, -&a, a + s, a - &s, a * s, a / s, s - a, &s * a, s / &a, 2.0 * a,
            a.mul(b), [a, b].iter().sum(), [a, b, c].into_iter().product(), changed(a, |a| { *a += b; *a *= s; *a -= &c; *a /= 3.0 }), changed(a, |a| a[i % 3] = b.y),
        ];
        made: Vec3 = [
            Vec3::new(s, 1.0, a.z), vec3(1.0, s, 2.0), Vec3 { x: s, ..a }, Vec3::splat(s), Vec3::NEG_Y, Vec3::default(),
            Vec3::from_array(a.to_array()), Vec3::from_slice(&[s, 1.0, 2.0, 3.0]), a.with_x(s).with_z(1.0), a.with_y(s),
            Vec3::from_array(changed([0.0; 3], |lanes| a.write_to_slice(lanes))), a.map(|lane| lane * s),
            Vec3::select(a.cmplt(b), b, c), Vec3::from_homogeneous(a.extend(s)), a.to_homogeneous().truncate(),
        ];
        lanes: Vec3 = [
            a.min(b), a.max(b), a.clamp(b, c), a.abs(), a.signum(), a.copysign(b), a.round(), a.floor(), a.ceil(),
            a.trunc(), a.fract(), a.fract_gl(), a.sqrt(), a.recip(), a.div_euclid(b), a.rem_euclid(b), a.step(b),
            a.saturate(), a.smoothstep(b, c), a.mul_add(b, c), a.lerp(b, s), a.lerp_monotonic(b, s), a.midpoint(b),
        ];
        numbers: f32 = [a[i % 3], a.min_element(), a.max_element(), a.element_sum(), a.element_product()];
        positions: usize = [a.min_position(), a.max_position(), a.is_negative_bitmask() as usize];
        masks: BVec3 = [
            a.cmpeq(b), a.cmpne(b), a.cmple(b), a.cmpgt(b), a.cmpge(b), a.is_negative_mask(), a.is_finite_mask(),
            a.is_nan_mask(),
        ];
        tests: bool = [a == a, a != b, a.is_finite(), a.is_nan(), a.abs_diff_eq(b, 3.0)];
    }

    [cpu, emulator] fn geometry(a: Vec3, b: Vec3, s: f32) from Extreme, Exact {
        vectors: Vec3 = [
            a.cross(b), a.dot_into_vec(b), a.normalize(), a.try_normalize().unwrap_or(b), a.normalize_or(b),
            a.normalize_or_zero(), a.normalize_and_length().0, a.project_onto(b), a.project_onto_normalized(b),
            a.reject_from(b), a.reject_from_normalized(b), a.reflect(b), a.refract(b.normalize(), s),
            a.move_towards(b, s), a.clamp_length(s, 3.5), a.clamp_length_min(s), a.clamp_length_max(s),
            a.any_orthogonal_vector(), a.any_orthonormal_vector(), a.any_orthonormal_pair().0,
        ];
        numbers: f32 = [
            a.dot(b), a.length(), a.length_squared(), a.length_recip(), a.distance(b), a.distance_squared(b),
            a.normalize_and_length().1, a.angle_between(b), a.angle_between(a),
        ];
        tests: bool = [a.is_normalized(), a.normalize().is_normalized()];
    }

    [cpu, emulator] fn other_lengths(a: DVec2, b: DVec2, c: DVec4, d: DVec4) from Extreme, Exact {
        two: DVec2 = [a.perp(), a.rotate(b), c.wx(), a.yx(), a.extend(1.0).truncate(), dvec2(a.y, 2.0)];
        three: DVec3 = [c.project(), c.zwy(), a.xxy(), c.xyz().with_zx(a), DVec3::from((a, c.w))];
        four: DVec4 = [
            c.with_w(1.0).with_z(a.x), a.yxxy(), c.wzyx(), c.with_wxz(d.xyz()), DVec4::new(a.x, 1.0, b.y, 2.0),
            (a, b).into(), (a.x, c.xyz()).into(), DVec4::from([1.0, 2.0, a.x, a.y]), DVec4::from(c.cmplt(d)),
        ];
        numbers: f64 = [a.perp_dot(b), a.min_element(), c.min_element(), c.max_element(), c.dot(d), c.element_sum()];
        positions: usize = [a.min_position(), a.max_position(), c.min_position(), c.max_position()];
        others: (Vec2, I8Vec4, USizeVec2, [f64; 2], (f64, f64)) = [(a.as_vec2(), c.as_i8vec4(), a.as_usizevec2(), a.into(), b.into())];
    }

    [cpu, emulator] fn angles(a: DVec3, b: DVec3, c: DVec2, d: DVec2, s: f64) from Ordinary, Transcendental {
        space: DVec3 = [
            a.exp(), a.exp2(), a.abs().ln(), a.abs().log2(), a.abs().powf(s), a.sin(), a.sin_cos().1, a.rotate_x(s),
            a.rotate_y(s), a.rotate_z(s), a.rotate_axis(b, s), a.rotate_towards(b, s), a.rotate_towards(-a, s),
            a.slerp(b, s), a.slerp(a * 2.0, s), a.slerp(-a, s),
        ];
        plane: DVec2 = [DVec2::from_angle(s), c.rotate_angle(s), c.rotate_towards(d, s)];
        numbers: f64 = [a.angle_between(b), a.angle_to(b, DVec3::Z), c.to_angle(), c.angle_to(d)];
    }

    [cpu, emulator] fn scalars(a: f32, b: f32, c: f32, d: f64) from Extreme, Exact {
        singles: f32 = [
            a.lerp(b, c), a.lerp_monotonic(b, c), a.remap(b, c, 1.0, 3.0), a.smoothstep(b, c), a.fract_gl(), a.step(b),
            (a * b).saturate(), a.move_towards(b, c),
        ];
        doubles: f64 = [d.lerp(2.0, 0.25)];
    }

    [cpu, emulator] fn integers(a: IVec3, b: IVec3, u: UVec3, p: IVec2) from Ordinary, Exact {
        signed: IVec3 = [
            a * b - 2, a / b, 20 % a, a & b | 8, a ^ !b, a << 2u8, a >> u, -a, changed(a, |a| { *a <<= 1; *a |= b }),
            a.abs(), a.signum(), a.div_euclid(b), a.rem_euclid(b), a.cross(b), a.clamp(IVec3::ZERO, b.abs()),
            u.as_ivec3(), IVec3::from(a.as_i8vec3()), IVec3::from(a.is_negative_mask()), p.perp().extend(1),
        ];
        numbers: u32 = [
            a.distance_squared(b) as u32, a.manhattan_distance(b), a.chebyshev_distance(b), a.is_negative_bitmask(),
            uvec3(1, 2, 3).dot(u), u.max_element(),
        ];
        floats: DVec3 = [a.as_dvec3(), u.into(), a.as_vec3a().as_dvec3()];
    }

    [cpu, emulator] fn overflow(a: I8Vec4, b: I8Vec4, u: U8Vec2, v: U8Vec2) from Extreme, Exact {
        total: I8Vec4 = [
            a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_div(b | 1), a.saturating_add(b),
            a.saturating_sub(b), a.saturating_mul(b), a.saturating_div(b | 1), a.wrapping_add_unsigned(u.xyxy()),
            a.wrapping_sub_unsigned(u.xyxy()), a.saturating_add_unsigned(u.xyxy()), a.saturating_sub_unsigned(u.xyxy()),
        ];
        checked: I8Vec4 = [
            a.checked_add(b).unwrap_or(a), a.checked_sub(b).unwrap_or(a), a.checked_mul(b).unwrap_or(a),
            a.checked_div(b).unwrap_or(a), a.checked_add_unsigned(u.xyxy()).unwrap_or(a),
            a.checked_sub_unsigned(u.xyxy()).unwrap_or(a),
        ];
        unsigned: U8Vec2 = [
            u.wrapping_add_signed(a.xy()), u.saturating_add_signed(a.xy()), u.checked_add_signed(a.xy()).unwrap_or(v),
        ];
        distances: u8 = [a.checked_manhattan_distance(b).unwrap_or(77)];
    }

    [cpu, emulator, opencl, cuda] fn masks(a: BVec3, b: BVec3, c: BVec3A, d: BVec4A, i: usize) from Ordinary, Exact {
        plain: BVec3 = [a & b, a | !b, changed(a, |a| { *a ^= b; a.set(i % 3, b.x) }), bvec3(a.z, true, b.y)];
        wide: BVec3A = [!c, c ^ BVec3A::splat(a.x), BVec3A::new(a.x, a.y, true), [a.z, b.x, false].into(), BVec3A::TRUE];
        tests: bool = [a.any(), a.all(), a.test(i % 3), c.any(), (!c).all(), d.test(i), c == BVec3A::FALSE];
        bits: u32 = [a.bitmask(), c.bitmask(), (!d).bitmask(), <[u32; 3]>::from(a)[1], <[bool; 3]>::from(c)[2] as u32];
    }

    [cpu, emulator, opencl, cuda] fn simd_vectors(a: Vec4, b: Vec4, c: Vec3A, d: Vec3A, s: f32) from Ordinary, Simd {
        four: Vec4 = [
            a * s + b, a.normalize(), changed(a, |a| { a.x = c.z; a.w += s; a[1] = 2.0 }), Vec4::W, c.extend(s),
            Vec4::select(a.cmplt(b), a, b), (c, s).into(),
        ];
        three: Vec3A = [
            c.cross(d), c.zxy(), changed(c, |c| c.y = a.w), Vec3A::from_vec4(a), c.to_vec3().to_vec3a(), a.xyz().into(),
            Vec3A::select(c.cmpgt(d), c, d), vec3a(s, 1.0, 2.0), Vec3A::from(c.cmpgt(d)),
        ];
        numbers: f32 = [a.dot(b), c.length(), a.y + c.x];
    }
}

on_backends! {
    [cpu, emulator]
    fn an_index_past_the_lanes_faults(device: &Device) -> Result<()> {
        #[kernel]
        fn pick(vector: Vec3A, index: usize, out: &mut f32) {
            *out = vector[index];
        }

        let result = pick(Vec3A::ONE, 3, &mut 0.0).launch(device, 1);
        let Err(gpu_runtime::Error::Fault(fault)) = result else { panic!("no fault, but {result:?}") };
        assert_eq!((fault.kind(), fault.line()), (FaultKind::OutOfBounds, line!() - 5));
        Ok(())
    }
}
