//! The pull of all bodies on each, written twice: with structs, operators and an iterator, and with bare floats.

use std::ops::{Add, Mul, Sub};

use super::*;

const SOFTENING: f32 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Body {
    position: Vec3,
    mass: f32,
}

#[device]
impl Add for Vec3 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

#[device]
impl Sub for Vec3 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

#[device]
impl Mul<f32> for Vec3 {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

#[device]
impl Vec3 {
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

const ZERO: Vec3 = Vec3 { x: 0.0, y: 0.0, z: 0.0 };

#[device]
#[inline(always)]
fn pull(at: Vec3, bodies: &[Body]) -> Vec3 {
    bodies.iter().fold(ZERO, |sum, body| {
        let towards = body.position - at;
        let squared = towards.dot(towards) + SOFTENING;
        sum + towards * (body.mass / (squared * squared.sqrt()))
    })
}

#[kernel]
fn nbody(bodies: &[Body], pulls: &mut [Vec3]) {
    let i = global_id().x;
    pulls[i] = pull(bodies[i].position, bodies);
}

#[kernel]
fn nbody_floats(n: usize, bodies: &[f32], pulls: &mut [f32]) {
    let i = global_id().x;
    let (x, y, z) = (bodies[4 * i], bodies[4 * i + 1], bodies[4 * i + 2]);
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for j in 0..n {
        let (dx, dy, dz) = (bodies[4 * j] - x, bodies[4 * j + 1] - y, bodies[4 * j + 2] - z);
        let squared = dx * dx + dy * dy + dz * dz + SOFTENING;
        let strength = bodies[4 * j + 3] / (squared * squared.sqrt());
        ax += dx * strength;
        ay += dy * strength;
        az += dz * strength;
    }
    pulls[3 * i] = ax;
    pulls[3 * i + 1] = ay;
    pulls[3 * i + 2] = az;
}

const OPENCL: &str = "
typedef struct { float x, y, z, mass; } Body;
__kernel void peer(int n, __global const Body* restrict bodies, __global float* restrict pulls) {
    int i = get_global_id(0);
    float x = bodies[i].x, y = bodies[i].y, z = bodies[i].z, ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float dx = bodies[j].x - x, dy = bodies[j].y - y, dz = bodies[j].z - z;
        float squared = dx * dx + dy * dy + dz * dz + 0.01f;
        float strength = bodies[j].mass / (squared * sqrt(squared));
        ax += dx * strength, ay += dy * strength, az += dz * strength;
    }
    pulls[3 * i] = ax, pulls[3 * i + 1] = ay, pulls[3 * i + 2] = az;
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(int n, const float4* __restrict__ bodies, float* __restrict__ pulls) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = bodies[i];
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float4 body = bodies[j];
        float dx = body.x - own.x, dy = body.y - own.y, dz = body.z - own.z;
        float squared = dx * dx + dy * dy + dz * dz + 0.01f;
        float strength = body.w / (squared * sqrtf(squared));
        ax += dx * strength, ay += dy * strength, az += dz * strength;
    }
    pulls[3 * i] = ax, pulls[3 * i + 1] = ay, pulls[3 * i + 2] = az;
}"#;

const PEERS: Peers = Peers { opencl: OPENCL, cuda: CUDA, unit: "MUFU" };

fn bodies(size: Size) -> Input<Body> {
    let position = |rng: &mut Rng| Vec3 { x: rng.f32(), y: rng.f32(), z: rng.f32() };
    random(size.pick(256, 8192), 1, |rng| Body { position: position(rng), mass: rng.f32() })
}

pub fn with_structs(size: Size) -> Workload<Vec3> {
    let bodies = bodies(size);
    let n = bodies.len();
    Workload {
        peers: PEERS,
        threads: Threads::in_blocks(n, 256),
        streamed_bytes: None,
        output: vec![ZERO; n],
        bind: bind!(nbody(; bodies), peer(n as i32)),
        rayon: Box::new(move |pulls| {
            pulls
                .par_iter_mut()
                .zip(&bodies[..])
                .for_each(|(sum, body)| *sum = native!(pull(body.position, &bodies)));
        }),
    }
}

pub fn with_floats(size: Size) -> Workload<f32> {
    let bodies = bodies(size);
    let n = bodies.len();
    let floats = |&Body { position: Vec3 { x, y, z }, mass }: &Body| [x, y, z, mass];
    let floats = input(&bodies.iter().flat_map(floats).collect::<Vec<_>>());
    Workload {
        peers: PEERS,
        threads: Threads::in_blocks(n, 256),
        streamed_bytes: None,
        output: vec![0.0; 3 * n],
        bind: bind!(nbody_floats(n; floats), peer(n as i32)),
        rayon: Box::new(move |pulls| {
            pulls.par_chunks_mut(3).zip(&bodies[..]).for_each(|(sum, body)| {
                let Vec3 { x, y, z } = native!(pull(body.position, &bodies));
                sum.copy_from_slice(&[x, y, z]);
            });
        }),
    }
}

impl Answer for Vec3 {}
