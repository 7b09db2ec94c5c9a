//! Steps of simulations, in `f32` and `f64`.

use gpu_runtime::{View2, View3, View3Mut};

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "lattice-boltzmann" => lattice_boltzmann_case,
    "poisson" => poisson_case,
    "particles" => particles_case,
    "lennard-jones" => lennard_jones_case,
    "kepler" => kepler_case,
};

const VELOCITIES: [[i32; 2]; 9] =
    [[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
const WEIGHTS: [f32; 9] =
    [4.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0];

/// Streams and collides a D2Q9 fluid on a torus, with a plane for each direction. Solid cells reflect.
#[kernel]
fn lattice_boltzmann(width: i32, height: i32, omega: f32, solid: &[bool], old: &[f32], new: &mut [f32]) {
    let cell = global_id().x;
    let (x, y, cells) = (cell as i32 % width, cell as i32 / width, solid.len());
    let mut f = [0.0; 9];
    let (mut density, mut ux, mut uy) = (0.0, 0.0, 0.0);
    for (q, &[cx, cy]) in VELOCITIES.iter().enumerate() {
        let from = (y - cy + height) % height * width + (x - cx + width) % width;
        f[q] = old[q * cells + from as usize];
        density += f[q];
        ux += cx as f32 * f[q];
        uy += cy as f32 * f[q];
    }
    if solid[cell] {
        for q in 0..9 {
            new[q * cells + cell] = f[OPPOSITE[q]];
        }
        return;
    }
    ux /= density;
    uy /= density;
    for (q, &[cx, cy]) in VELOCITIES.iter().enumerate() {
        let along = cx as f32 * ux + cy as f32 * uy;
        let expansion = 1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy);
        new[q * cells + cell] = f[q] + omega * (WEIGHTS[q] * density * expansion - f[q]);
    }
}

fn lattice_boltzmann_case(data: &mut Data) -> Result<Case<f32>> {
    let (width, height) = data.pick((40, 12), (1200, 640));
    let n = width * height;
    let solid = data.random([n], |rng| rng.u8(..100) == 0)?;
    let old = data.random([9 * n], |rng| 0.1 + 0.02 * rng.f32())?;
    Case::new(Threads::automatic(n), data.zeros([9 * n])?, move |new, run| {
        run(lattice_boltzmann(width as i32, height as i32, 1.7, &solid, &old, new))
    })
}

/// One of Jacobi's sweeps for Poisson's equation in a box, whose walls stay as they are.
#[kernel]
fn poisson(spacing: f64, source: View3<f64>, old: View3<f64>, mut new: View3Mut<f64>) {
    let Dim3 { x, y, z } = global_id();
    let [depth, height, width] = old.shape();
    if x == 0 || y == 0 || z == 0 || x == width - 1 || y == height - 1 || z == depth - 1 {
        new[[z, y, x]] = old[[z, y, x]];
    } else {
        let in_plane = old[[z, y, x - 1]] + old[[z, y, x + 1]] + old[[z, y - 1, x]] + old[[z, y + 1, x]];
        let around = in_plane + old[[z - 1, y, x]] + old[[z + 1, y, x]];
        new[[z, y, x]] = (around - spacing * spacing * source[[z, y, x]]) / 6.0;
    }
}

fn poisson_case(data: &mut Data) -> Result<Case<f64, 3>> {
    let shape @ [depth, height, width] = data.pick([5, 8, 32], [128, 120, 256]);
    let (source, old) = (data.random(shape, Rng::f64)?, data.random(shape, Rng::f64)?);
    Case::new(Threads::automatic((width, height, depth)), data.zeros(shape)?, move |new, run| {
        run(poisson(0.01, &source, &old, new))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    bounces: u32,
}

impl Answer for Particle {
    fn matches(self, expected: Self) -> bool {
        [self.position, self.velocity].matches([expected.position, expected.velocity])
            && self.bounces == expected.bounces
    }
}

/// Moves particles under gravity and drag, inside the unit cube.
#[kernel]
fn particles(dt: f32, gravity: [f32; 3], old: &[Particle], new: &mut [Particle]) {
    let i = global_id().x;
    let mut particle = old[i];
    let speed = particle.velocity.iter().map(|v| v * v).sum::<f32>().sqrt();
    for (axis, pull) in gravity.into_iter().enumerate() {
        particle.velocity[axis] += dt * (pull - 0.1 * speed * particle.velocity[axis]);
        particle.position[axis] += dt * particle.velocity[axis];
        if !(0.0..=1.0).contains(&particle.position[axis]) {
            particle.position[axis] = particle.position[axis].clamp(0.0, 1.0);
            particle.velocity[axis] *= -0.8;
            particle.bounces += 1;
        }
    }
    new[i] = particle;
}

fn particles_case(data: &mut Data) -> Result<Case<Particle>> {
    let n = data.pick(512, 1 << 20);
    let old = data.random([n], |rng| Particle {
        position: [rng.f32(), rng.f32(), rng.f32()],
        velocity: [rng.f32() - 0.5, rng.f32() - 0.5, rng.f32() - 0.5],
        bounces: 0,
    })?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |new, run| {
        run(particles(0.05, [0.0, -9.8, 0.0], &old, new))
    })
}

/// The force on each atom of a periodic box. Row `k` of the list has each atom's `k`th neighbour.
#[kernel]
fn lennard_jones(side: f64, cutoff: f64, list: View2<u32>, atoms: &[[f64; 3]], forces: &mut [[f64; 3]]) {
    let i = global_id().x;
    let (own, mut force) = (atoms[i], [0.0; 3]);
    for k in 0..list.shape()[0] {
        let other = atoms[list[[k, i]] as usize];
        let apart = [own[0] - other[0], own[1] - other[1], own[2] - other[2]];
        let [dx, dy, dz] = apart.map(|d| d - side * (d / side).round());
        let squared = dx * dx + dy * dy + dz * dz;
        if squared > 0.0 && squared < cutoff * cutoff {
            let inverse = squared.recip();
            let sixth = inverse.powi(3);
            let strength = 24.0 * inverse * sixth * (2.0 * sixth - 1.0);
            force[0] += strength * dx;
            force[1] += strength * dy;
            force[2] += strength * dz;
        }
    }
    forces[i] = force;
}

fn lennard_jones_case(data: &mut Data) -> Result<Case<[f64; 3]>> {
    let (n, neighbours, side) = (data.pick(128, 1 << 15), data.pick(8, 80), 5.0);
    let list = data.random([neighbours, n], |rng| rng.u32(..n as u32))?;
    let atoms = data.random([n], |rng| std::array::from_fn(|_| side * rng.f64()))?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |forces, run| {
        run(lennard_jones(side, 2.5, &list, &atoms, forces))
    })
}

/// The true anomaly of each orbit, from Kepler's equation by Newton's method.
#[kernel]
fn kepler(eccentricities: &[f64], mean_anomalies: &[f64], true_anomalies: &mut [f64]) {
    let i = global_id().x;
    let (e, mean) = (eccentricities[i], mean_anomalies[i]);
    let mut eccentric = if e < 0.8 { mean } else { std::f64::consts::PI };
    for _ in 0..30 {
        let step = (eccentric - e * eccentric.sin() - mean) / (1.0 - e * eccentric.cos());
        eccentric -= step;
        if step.abs() < 1e-12 {
            break;
        }
    }
    let (sin, cos) = (eccentric / 2.0).sin_cos();
    true_anomalies[i] = 2.0 * ((1.0 + e).sqrt() * sin).atan2((1.0 - e).sqrt() * cos);
}

fn kepler_case(data: &mut Data) -> Result<Case<f64>> {
    let n = data.pick(256, 1 << 18);
    let (e, mean) = (data.random([n], |rng| 0.95 * rng.f64())?, data.random([n], |rng| 6.0 * rng.f64())?);
    Case::within(1e-11, Threads::automatic(n), data.zeros([n])?, move |out, run| run(kepler(&e, &mean, out)))
}
