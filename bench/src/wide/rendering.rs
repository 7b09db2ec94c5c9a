//! A large kernel, of many small functions on structs and enums.

use super::*;
use crate::kernels::nbody::Vec3;

pub const KERNELS: &[Kernel] = kernels! {
    "ray-march" => ray_march_case,
};

#[device]
fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3 { x, y, z }
}

#[device]
impl Vec3 {
    fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    fn unit(self) -> Self {
        self * self.length().recip()
    }

    fn map(self, change: impl Fn(f32) -> f32) -> Self {
        vec3(change(self.x), change(self.y), change(self.z))
    }
}

#[device]
#[derive(Clone, Copy)]
enum Material {
    Floor,
    Clay(Vec3),
    Mirror,
}

#[device]
fn rounded_box(p: Vec3, half: Vec3, radius: f32) -> f32 {
    let q = p.map(f32::abs) - half;
    q.map(|part| part.max(0.0)).length() + q.x.max(q.y).max(q.z).min(0.0) - radius
}

#[device]
fn torus(p: Vec3, major: f32, minor: f32) -> f32 {
    vec3(vec3(p.x, 0.0, p.z).length() - major, p.y, 0.0).length() - minor
}

#[device]
fn smooth_min(a: f32, b: f32, width: f32) -> f32 {
    let overlap = (width - (a - b).abs()).max(0.0) / width;
    a.min(b) - 0.25 * width * overlap * overlap
}

/// How far the nearest surface is, and what it is made of.
#[device]
fn scene(p: Vec3) -> (f32, Material) {
    let block = rounded_box(p - vec3(1.3, 0.5, 0.4), vec3(0.4, 0.4, 0.4), 0.1);
    let ring = torus(p - vec3(1.0, 0.25, -0.3), 0.6, 0.2);
    let clay = smooth_min(block, ring, 0.3);
    let ball = (p - vec3(-0.8, 0.8, 0.5)).length() - 0.8;
    if p.y < clay.min(ball) {
        (p.y, Material::Floor)
    } else if clay < ball {
        (clay, Material::Clay(vec3(0.9, 0.3 + 0.4 * p.y, 0.2)))
    } else {
        (ball, Material::Mirror)
    }
}

#[device]
fn march(origin: Vec3, direction: Vec3) -> Option<(Vec3, Material)> {
    let mut travelled = 0.02;
    for _ in 0..64 {
        let p = origin + direction * travelled;
        let (distance, material) = scene(p);
        if distance < 0.001 * travelled {
            return Some((p, material));
        }
        travelled += distance;
        if travelled > 20.0 {
            break;
        }
    }
    None
}

#[device]
fn normal_at(p: Vec3) -> Vec3 {
    let slope = |step: Vec3| scene(p + step).0 - scene(p - step).0;
    vec3(slope(vec3(0.001, 0.0, 0.0)), slope(vec3(0.0, 0.001, 0.0)), slope(vec3(0.0, 0.0, 0.001))).unit()
}

/// The share of the sun that a point sees, which is less the nearer its ray passes to a surface.
#[device]
fn sunlight(p: Vec3, sun: Vec3) -> f32 {
    let (mut share, mut travelled) = (1.0_f32, 0.05);
    while travelled < 6.0 && share > 0.01 {
        let distance = scene(p + sun * travelled).0;
        share = share.min(8.0 * distance / travelled);
        travelled += distance.max(0.05);
    }
    share.max(0.0)
}

/// Renders a field of signed distances, with reflections, soft shadows and ambient occlusion.
#[kernel]
fn ray_march(width: u32, height: u32, sun: Vec3, pixels: &mut [[u8; 4]]) {
    let (x, y) = (global_id().x as u32, global_id().y as u32);
    let (u, v) = ((x as f32 - 0.5 * width as f32) / height as f32, 0.25 - y as f32 / height as f32);
    let (mut origin, mut direction) = (vec3(0.0, 1.6, -3.5), vec3(u, v, 1.0).unit());
    let (mut colour, mut strength) = (vec3(0.0, 0.0, 0.0), 1.0);
    for _ in 0..3 {
        let Some((p, material)) = march(origin, direction) else {
            colour = (vec3(0.6, 0.75, 0.95) - vec3(0.5, 0.4, 0.1) * direction.y) * strength;
            break;
        };
        let normal = normal_at(p);
        let albedo = match material {
            Material::Floor if (p.x.floor() + p.z.floor()) as i32 % 2 == 0 => vec3(0.8, 0.8, 0.8),
            Material::Floor => vec3(0.2, 0.25, 0.3),
            Material::Clay(albedo) => albedo,
            Material::Mirror => {
                (origin, direction) = (p, direction - normal * (2.0 * direction.dot(normal)));
                strength *= 0.8;
                continue;
            }
        };
        let openness: f32 = (1..=4).map(|k| scene(p + normal * (0.1 * k as f32)).0).sum();
        colour = albedo * (strength * (0.25 * openness + normal.dot(sun).max(0.0) * sunlight(p, sun)));
        break;
    }
    let shown = colour.map(|channel| 255.0 * channel.clamp(0.0, 1.0).sqrt());
    pixels[(y * width + x) as usize] = [shown.x as u8, shown.y as u8, shown.z as u8, 255];
}

fn ray_march_case(data: &mut Data) -> Result<Case<[u8; 4]>> {
    let (width, height) = data.pick((24, 16), (512, 320));
    let sun = vec3(-0.5, 0.8, -0.4).unit();
    Case::new(Threads::automatic((width, height)), data.zeros([width * height])?, move |pixels, run| {
        run(ray_march(width as u32, height as u32, sun, pixels))
    })
}
