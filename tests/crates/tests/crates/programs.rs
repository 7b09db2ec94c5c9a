//! Programs as users write them, on every back end.

use glam::{Mat3, Quat, UVec2, Vec2, Vec3, Vec3Swizzles, uvec2, vec3};
use num_complex::Complex;

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
struct Boid {
    position: Vec3,
    velocity: Vec3,
}

const GRAVITY: Vec3 = vec3(0.0, -0.1, 0.0);

#[device]
impl Boid {
    fn steered(&self, flock: &[Boid], bounds: &Vec3, dt: f32) -> Boid {
        let (mut centre, mut push, mut count) = (Vec3::ZERO, Vec3::ZERO, 0);
        for other in
            flock.iter().filter(|other| *other != self && other.position.distance(self.position) < 3.0)
        {
            let away = self.position - other.position;
            centre += other.position;
            push += away / away.length_squared().max(1e-3);
            count += 1;
        }
        let pull =
            if count > 0 { (centre / count as f32 - self.position).normalize_or_zero() } else { Vec3::ZERO };
        let mut velocity = (self.velocity + (0.5 * pull + push + GRAVITY) * dt).clamp_length_max(2.0);
        let position = self.position + velocity * dt;
        for axis in 0..3 {
            if position[axis].abs() > bounds[axis] {
                velocity[axis] *= -1.0;
            }
        }
        Boid { position: position.clamp(-bounds, *bounds), velocity }
    }
}

#[derive(Clone, Copy, DeviceCopy)]
struct Sphere {
    centre: Vec3,
    radius: f32,
    colour: Vec3,
}

#[device]
impl Sphere {
    fn hit(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let offset = origin - self.centre;
        let along = offset.dot(direction);
        let square = along * along - offset.length_squared() + self.radius.powi(2);
        (square > 0.0).then(|| -along - square.sqrt()).filter(|&distance| distance > 1e-3)
    }
}

#[device]
fn shade(pixel: UVec2, size: UVec2, camera: Quat, spheres: &[Sphere]) -> Vec3 {
    let Vec2 { x, y } = (pixel.as_vec2() + 0.5) / size.as_vec2() * 2.0 - Vec2::ONE;
    let (mut origin, mut direction) = (Vec3::ZERO, Mat3::from_quat(camera) * vec3(x, y, -1.0).normalize());
    let mut tint = Vec3::ONE;
    for _ in 0..3 {
        let hits = spheres.iter().filter_map(|sphere| Some((sphere.hit(origin, direction)?, sphere)));
        let Some((distance, sphere)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        origin += distance * direction;
        direction = direction.reflect((origin - sphere.centre).normalize());
        tint *= sphere.colour;
    }
    tint * Vec3::ONE.lerp(vec3(0.5, 0.7, 1.0), direction.xz().length())
}

#[device]
fn escape_time(c: Complex<f64>) -> u32 {
    let (mut z, mut steps) = (Complex::new(0.0, 0.0), 0);
    while steps < 50 && z.norm_sqr() < 4.0 {
        z = z * z + c;
        steps += 1;
    }
    steps
}

on_every_backend! {
    fn boids(device: &Device) -> Result<()> {
        #[kernel]
        fn step(flock: &[Boid], bounds: Vec3, dt: f32, next: &mut [Boid]) {
            let i = global_id().x;
            next[i] = flock[i].steered(flock, &bounds, dt);
        }

        let mut source = Source::new(Numbers::Ordinary);
        let flock: Vec<_> = (0..70).map(|_| Boid { position: Draw::draw(&mut source), velocity: Draw::draw(&mut source) }).collect();
        let (bounds, mut next) = (Vec3::splat(2.8), device.zeros::<Boid>(flock.len())?);
        step(&flock, bounds, 0.1, &mut next).launch(device, flock.len())?;
        let expected: Vec<_> = flock.iter().map(|boid| boid.steered(&flock, &bounds, 0.1)).collect();
        assert_eq!(next.to_vec()?, expected);
        Ok(())
    }

    fn pictures(device: &Device) -> Result<()> {
        #[kernel]
        fn render(size: UVec2, camera: Quat, spheres: &[Sphere], image: &mut [(Vec3, u32)]) {
            let pixel = uvec2(global_id().x as u32, global_id().y as u32);
            let colour = shade(pixel, size, camera, spheres);
            let steps = escape_time(Complex { re: colour.x.into(), im: colour.y.into() } - 0.6);
            image[(pixel.y * size.x + pixel.x) as usize] = (colour, steps);
        }

        let spheres = [(-1.0, 1.0), (1.2, 0.9)].map(|(x, radius)| Sphere { centre: vec3(x, 0.0, -3.0), radius, colour: vec3(0.9, radius, 0.4) });
        let (size, camera) = (uvec2(24, 16), Quat::from_rotation_y(0.1));
        let mut image = vec![(Vec3::NAN, 0); 24 * 16];
        render(size, camera, &spheres, &mut image).launch(device, (24, 16))?;
        for (index, &got) in (0..).zip(&image) {
            let colour = shade(uvec2(index % 24, index / 24), size, camera, &spheres);
            assert_eq!(got, (colour, escape_time(Complex::new(colour.x.into(), colour.y.into()) - 0.6)));
        }
        assert!(image.iter().any(|(colour, _)| colour.z < 0.2), "some rays should meet both spheres");
        Ok(())
    }
}
