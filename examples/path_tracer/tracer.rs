//! Shapes, materials and the path of a ray. All of it runs in the kernel, and on the host too.

use gpu_runtime::{prelude::*, random::Philox};

use crate::vec3::Vec3;

const BLACK: Vec3 = Vec3 { x: 0.0, y: 0.0, z: 0.0 };
const WHITE: Vec3 = Vec3 { x: 1.0, y: 1.0, z: 1.0 };
const UP: Vec3 = Vec3 { x: 0.0, y: 1.0, z: 0.0 };
const SKY: Vec3 = Vec3 { x: 0.45, y: 0.62, z: 0.95 };
const SUN: Vec3 = Vec3 { x: -0.64, y: 0.6, z: 0.48 };
const SUNLIGHT: Vec3 = Vec3 { x: 6.0, y: 5.0, z: 3.6 };
const BOUNCES: u32 = 10;
/// A ray starts this far along, so that it does not hit the surface that it leaves.
const NEAR: f32 = 0.002;

#[device]
pub fn unit(v: Vec3) -> Vec3 {
    v * (1.0 / v.dot(v).sqrt())
}

#[device]
fn tint(light: Vec3, colour: Vec3) -> Vec3 {
    Vec3 { x: light.x * colour.x, y: light.y * colour.y, z: light.z * colour.z }
}

#[derive(Clone, Copy, DeviceCopy)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub enum Material {
    Matte(Vec3),
    Metal { colour: Vec3, roughness: f32 },
    Glass { index: f32 },
}

#[device]
impl Material {
    /// Where a ray goes next, and how much of each colour goes with it.
    fn scatter(self, direction: Vec3, outward: Vec3, rng: &mut Philox) -> (Vec3, Vec3) {
        let enters = direction.dot(outward) < 0.0;
        let normal = if enters { outward } else { outward * -1.0 };
        let cos = -direction.dot(normal);
        let mirrored = direction + normal * (2.0 * cos);
        let jitter = unit(Vec3::random(rng));
        match self {
            Material::Matte(colour) => (normal + jitter * 0.999, colour),
            Material::Metal { colour, roughness } => (mirrored + jitter * roughness, colour),
            Material::Glass { index } => {
                let ratio = if enters { 1.0 / index } else { index };
                let cos_squared = 1.0 - ratio * ratio * (1.0 - cos * cos);
                // Schlick's approximation of how much is reflected.
                let (head_on, slant) = ((1.0 - index) / (1.0 + index), 1.0 - cos);
                let (least, squared) = (head_on * head_on, slant * slant);
                if cos_squared < 0.0 || rng.uniform_f32() < least + (1.0 - least) * squared * squared * slant
                {
                    (mirrored, WHITE)
                } else {
                    (direction * ratio + normal * (ratio * cos - cos_squared.sqrt()), WHITE)
                }
            }
        }
    }
}

#[device]
trait Shape {
    /// How far along the ray it is.
    fn distance(&self, ray: Ray) -> Option<f32>;

    /// The outward normal and the material at a point on it.
    fn surface(&self, point: Vec3) -> (Vec3, Material);
}

#[derive(Clone, Copy, DeviceCopy)]
pub struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
    pub material: Material,
}

#[device]
impl Shape for Sphere {
    fn distance(&self, ray: Ray) -> Option<f32> {
        let to_centre = self.centre - ray.origin;
        let middle = to_centre.dot(ray.direction);
        let squared = middle * middle - to_centre.dot(to_centre) + self.radius * self.radius;
        if squared < 0.0 {
            return None;
        }
        let half = squared.sqrt();
        let distance = if middle - half > NEAR { middle - half } else { middle + half };
        (distance > NEAR).then_some(distance)
    }

    fn surface(&self, point: Vec3) -> (Vec3, Material) {
        (unit(point - self.centre), self.material)
    }
}

/// A chequered plane at height 0.
#[derive(Clone, Copy, DeviceCopy)]
struct Floor;

#[device]
impl Shape for Floor {
    fn distance(&self, ray: Ray) -> Option<f32> {
        let distance = -ray.origin.y / ray.direction.y;
        (ray.direction.y < 0.0 && distance > NEAR).then_some(distance)
    }

    fn surface(&self, point: Vec3) -> (Vec3, Material) {
        let is_dark = (point.x.floor() as i32 ^ point.z.floor() as i32) & 1 == 0;
        (UP, Material::Matte(WHITE * if is_dark { 0.4 } else { 0.6 }))
    }
}

/// The light that comes back along a ray.
#[device]
fn radiance(mut ray: Ray, spheres: &[Sphere], rng: &mut Philox) -> Vec3 {
    let mut kept = WHITE;
    for _ in 0..BOUNCES {
        let (mut nearest, mut sphere_hit) = (Floor.distance(ray).unwrap_or(f32::INFINITY), None);
        for (i, sphere) in spheres.iter().enumerate() {
            if let Some(distance) = sphere.distance(ray).filter(|&distance| distance < nearest) {
                (nearest, sphere_hit) = (distance, Some(i));
            }
        }
        if nearest == f32::INFINITY {
            let sky = (WHITE + (SKY - WHITE) * ray.direction.y.abs().sqrt()) * 0.7;
            return tint(if ray.direction.dot(SUN) > 0.92 { SUNLIGHT } else { sky }, kept);
        }
        let point = ray.origin + ray.direction * nearest;
        let (normal, material) = match sphere_hit {
            Some(i) => spheres[i].surface(point),
            None => Floor.surface(point),
        };
        let (direction, colour) = material.scatter(ray.direction, normal, rng);
        (ray, kept) = (Ray { origin: point, direction: unit(direction) }, tint(kept, colour));
    }
    BLACK
}

#[derive(Clone, Copy, DeviceCopy)]
pub struct Camera {
    pub eye: Vec3,
    /// The direction of the picture's top left corner.
    pub corner: Vec3,
    /// What a pixel adds to it.
    pub right: Vec3,
    pub down: Vec3,
}

/// The light along one random path through a pixel.
#[device]
pub fn sample(camera: Camera, spheres: &[Sphere], col: usize, row: usize, pass: u64) -> Vec3 {
    let mut rng = Philox::new(pass, (row as u64) << 32 | col as u64);
    let (x, y) = (col as f32 + rng.uniform_f32(), row as f32 + rng.uniform_f32());
    let direction = unit(camera.corner + camera.right * x + camera.down * y);
    radiance(Ray { origin: camera.eye, direction }, spheres, &mut rng)
}

#[kernel]
pub fn add_sample(camera: Camera, spheres: &[Sphere], pass: u64, sums: &mut [Vec3]) {
    let at = global_id();
    let sum = &mut sums[at.y * global_size().x + at.x];
    *sum = *sum + sample(camera, spheres, at.x, at.y, pass);
}
