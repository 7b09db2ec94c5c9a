//! Functions and methods of the user's that are named like those of the crates.

use glam::{Vec2, Vec3};

use crate::support::*;

/// Named like `FloatExt` and a swizzle, neither of which is imported here.
#[device]
trait Shader: Sized {
    fn lerp(self, end: Self, t: f32) -> Self;
    fn saturate(&self) -> Self;
}

#[device]
impl Shader for f32 {
    fn lerp(self, end: f32, t: f32) -> f32 {
        self + end + t
    }

    fn saturate(&self) -> f32 {
        self * 7.0
    }
}

#[device]
trait Flat {
    fn xz(self) -> f32;
}

#[device]
impl Flat for Vec3 {
    fn xz(self) -> f32 {
        self.x * self.z
    }
}

#[derive(Clone, Copy, Debug, DeviceCopy)]
struct Shear(f32);

#[device]
impl std::ops::Mul<Shear> for Vec2 {
    type Output = Vec2;

    fn mul(self, shear: Shear) -> Vec2 {
        self.with_x(self.x + self.y * shear.0)
    }
}

#[device]
impl From<Shear> for Vec2 {
    fn from(shear: Shear) -> Vec2 {
        Vec2::new(shear.0, 1.0)
    }
}

#[device]
fn vec2(x: f32) -> Vec2 {
    Vec2::splat(x)
}

#[device]
fn erff(x: f32) -> f32 {
    x + 1.0
}

like_host! {
    [cpu, emulator] fn marked_ones_are_called(a: Vec3, s: f32) from Ordinary, Exact {
        numbers: f32 = [s.lerp(a.x, a.y), s.saturate(), a.xz(), erff(s), [a.x, s].map(libm::fabsf)[1]];
        vectors: Vec2 = [vec2(s) * Shear(a.y), Shear(s).into(), glam::vec2(s, 1.0).lerp(Vec2::X, s)];
    }
}

#[test]
fn an_unmarked_function_is_refused() {
    fn sinf(x: f32) -> f32 {
        x
    }

    #[kernel]
    fn wave(x: &mut f32) {
        *x = sinf(*x);
    }

    let error = wave(&mut 1.0).launch(&Device::cpu(), 1).expect_err("it is not libm's").to_string();
    assert!(error.contains("sinf`, which is only named like"), "{error}");
}
