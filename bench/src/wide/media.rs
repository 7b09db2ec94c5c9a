//! Sound, compression and meshes. These kernels are held out: do not tune the CPU back end on them.

use gpu_runtime::{View2, View2Mut};

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "adpcm" => adpcm_case,
    "move-to-front" => move_to_front_case,
    "bc1" => bc1_case,
    "skinning" => skinning_case,
};

const PACKET: usize = 64;
const INDEX_CHANGES: [i32; 8] = [-1, -1, -1, -1, 2, 4, 6, 8];

/// Decodes a packet of sound a thread. It has a first sample, an index into the steps, and then four bits a sample.
#[kernel]
fn adpcm(steps: &[u16], packets: &[u8], samples: &mut [i16]) {
    let i = global_id().x;
    let packet = &packets[i * (4 + PACKET / 2)..(i + 1) * (4 + PACKET / 2)];
    let last = steps.len() as i32 - 1;
    let mut sample = i16::from_le_bytes([packet[0], packet[1]]) as i32;
    let mut index = (packet[2] as i32).min(last);
    for k in 0..PACKET {
        let byte = packet[4 + k / 2];
        let code = if k % 2 == 0 { byte & 15 } else { byte >> 4 };
        let change = (2 * (code & 7) as i32 + 1) * steps[index as usize] as i32 / 8;
        sample = if code & 8 == 0 { sample + change } else { sample - change }.clamp(-32768, 32767);
        index = (index + INDEX_CHANGES[(code & 7) as usize]).clamp(0, last);
        samples[i * PACKET + k] = sample as i16;
    }
}

fn adpcm_case(data: &mut Data) -> Result<Case<i16>> {
    let n = data.pick(128, 1 << 16);
    let steps = data.upload(&(0..89).map(|k| (7.45 * 1.1f64.powi(k)) as u16).collect::<Vec<_>>())?;
    // Most codes are small, as in real sound, so that the step does not stay at its greatest.
    let packets = data.random([n * (4 + PACKET / 2)], |rng| rng.u8(..) & (rng.u8(..) | 0xbb))?;
    Case::new(Threads::automatic(n), data.zeros([n * PACKET])?, move |samples, run| {
        run(adpcm(&steps, &packets, samples))
    })
}

const CHUNK: usize = 128;
const SYMBOLS: usize = 64;

/// Replaces each symbol of a chunk by its place in a list of the most recently seen.
#[kernel]
fn move_to_front(text: &[u8], places: &mut [u8]) {
    let first = global_id().x * CHUNK;
    let mut recent: [u8; SYMBOLS] = std::array::from_fn(|k| k as u8);
    for i in first..first + CHUNK {
        let symbol = text[i];
        let place = recent.iter().position(|&seen| seen == symbol).unwrap();
        for k in (0..place).rev() {
            recent[k + 1] = recent[k];
        }
        recent[0] = symbol;
        places[i] = place as u8;
    }
}

fn move_to_front_case(data: &mut Data) -> Result<Case<u8>> {
    let n = data.pick(64, 1 << 9);
    let text = data.random([n * CHUNK], |rng| (rng.f32().powi(4) * SYMBOLS as f32) as u8)?;
    Case::new(Threads::automatic(n), data.zeros([n * CHUNK])?, move |out, run| run(move_to_front(&text, out)))
}

#[device]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[device]
fn minus(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[device]
fn to_565(colour: [f32; 3]) -> u16 {
    let level = |value: f32, most: f32| (value.clamp(0.0, 255.0) * most / 255.0).round() as u16;
    (level(colour[0], 31.0) << 11) | (level(colour[1], 63.0) << 5) | level(colour[2], 31.0)
}

#[device]
fn from_565(packed: u16) -> [f32; 3] {
    let (r, g, b) = (packed >> 11, (packed >> 5) & 63, packed & 31);
    [((r << 3) | (r >> 2)) as f32, ((g << 2) | (g >> 4)) as f32, ((b << 3) | (b >> 2)) as f32]
}

/// The share of the first end in each of a tile's four colours.
const SHARES: [f32; 4] = [1.0, 0.0, 2.0 / 3.0, 1.0 / 3.0];

/// Each texel's nearest colour between the ends, in two bits, and the squared error of them all.
#[device]
fn choose_colours(texels: &[[f32; 3]; 16], first: u16, second: u16) -> (u32, f32) {
    let (a, b) = (from_565(first), from_565(second));
    let mut palette = [[0.0f32; 3]; 4];
    for (colour, share) in palette.iter_mut().zip(SHARES) {
        *colour = std::array::from_fn(|c| share * a[c] + (1.0 - share) * b[c]);
    }
    let (mut choices, mut error) = (0u32, 0.0);
    for (k, &texel) in texels.iter().enumerate() {
        let (mut nearest, mut least) = (0, f32::MAX);
        for (choice, &colour) in palette.iter().enumerate() {
            let apart = minus(texel, colour);
            let distance = dot(apart, apart);
            if distance < least {
                (nearest, least) = (choice as u32, distance);
            }
        }
        choices |= nearest << (2 * k);
        error += least;
    }
    (choices, error)
}

/// Compresses a texture to 64 bits for each tile of 4×4: two colours, and a point between them for each texel.
#[kernel]
fn bc1(image: View2<[u8; 4]>, mut tiles: View2Mut<u64>) {
    let (x, y) = (global_id().x, global_id().y);
    let mut texels = [[0.0f32; 3]; 16];
    let mut mean = [0.0f32; 3];
    for (k, texel) in texels.iter_mut().enumerate() {
        let pixel = image[[4 * y + k / 4, 4 * x + k % 4]];
        for c in 0..3 {
            texel[c] = pixel[c] as f32;
            mean[c] += texel[c] / 16.0;
        }
    }

    // The colours vary most along the covariance's first eigenvector, which power iteration finds.
    let mut covariance = [[0.0f32; 3]; 3];
    for &texel in &texels {
        let apart = minus(texel, mean);
        for row in 0..3 {
            for col in 0..3 {
                covariance[row][col] += apart[row] * apart[col];
            }
        }
    }
    let mut axis = [0.299, 0.587, 0.114];
    for _ in 0..4 {
        let next = covariance.map(|row| dot(row, axis));
        let length = dot(next, next).sqrt();
        if length < 1e-3 {
            break;
        }
        axis = next.map(|part| part / length);
    }

    // The first guess at the ends is the two texels that lie farthest along it.
    let (mut lowest, mut highest) = (0, 0);
    let (mut low, mut high) = (f32::MAX, f32::MIN);
    for (k, &texel) in texels.iter().enumerate() {
        let along = dot(texel, axis);
        if along < low {
            (lowest, low) = (k, along);
        }
        if along > high {
            (highest, high) = (k, along);
        }
    }
    let (mut first, mut second) = (to_565(texels[highest]), to_565(texels[lowest]));
    let (mut choices, mut error) = choose_colours(&texels, first, second);

    // Least squares then fits the ends to the choices, for as long as that helps.
    for _ in 0..3 {
        let (mut aa, mut ab, mut bb) = (0.0f32, 0.0f32, 0.0f32);
        let (mut toward_a, mut toward_b) = ([0.0f32; 3], [0.0f32; 3]);
        for (k, texel) in texels.iter().enumerate() {
            let a = SHARES[(choices >> (2 * k)) as usize & 3];
            let b = 1.0 - a;
            aa += a * a;
            ab += a * b;
            bb += b * b;
            for c in 0..3 {
                toward_a[c] += a * texel[c];
                toward_b[c] += b * texel[c];
            }
        }
        let determinant = aa * bb - ab * ab;
        if determinant < 1e-3 {
            break;
        }
        let a = to_565(std::array::from_fn(|c| (toward_a[c] * bb - toward_b[c] * ab) / determinant));
        let b = to_565(std::array::from_fn(|c| (toward_b[c] * aa - toward_a[c] * ab) / determinant));
        let (new_choices, new_error) = choose_colours(&texels, a, b);
        if new_error >= error {
            break;
        }
        (first, second, choices, error) = (a, b, new_choices, new_error);
    }

    // A decoder gives four colours only if the first end is the greater.
    if first < second {
        std::mem::swap(&mut first, &mut second);
        choices ^= 0x5555_5555;
    } else if first == second {
        choices = 0;
    }
    tiles[[y, x]] = first as u64 | ((second as u64) << 16) | ((choices as u64) << 32);
}

fn bc1_case(data: &mut Data) -> Result<Case<u64, 2>> {
    let (across, down) = data.pick((32, 8), (256, 128));
    let image = data.random([4 * down, 4 * across], |rng| {
        let light = rng.u8(..192);
        [light + rng.u8(..64), light + rng.u8(..32), light / 2 + rng.u8(..64), 255]
    })?;
    let threads = Threads::automatic((across, down));
    Case::new(threads, data.zeros([down, across])?, move |tiles, run| run(bc1(&image, tiles)))
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    bones: [u8; 4],
    weights: [u16; 4],
}

/// Moves each vertex of a mesh by a blend of its four bones' matrices.
#[kernel]
fn skinning(bones: &[[[f32; 4]; 3]], vertices: &[Vertex], moved: &mut [[f32; 3]]) {
    let i = global_id().x;
    let vertex = vertices[i];
    let [x, y, z] = vertex.position;
    let mut sum = [0.0f32; 3];
    for (bone, weight) in vertex.bones.into_iter().zip(vertex.weights) {
        for (part, row) in sum.iter_mut().zip(&bones[bone as usize]) {
            *part += weight as f32 / 65535.0 * (row[0] * x + row[1] * y + row[2] * z + row[3]);
        }
    }
    moved[i] = sum;
}

fn skinning_case(data: &mut Data) -> Result<Case<[f32; 3]>> {
    let n = data.pick(512, 1 << 18);
    let bones = data.random([96], |rng| [(); 3].map(|()| [(); 4].map(|()| 2.0 * rng.f32() - 1.0)))?;
    let vertices = data.random([n], |rng| {
        let [a, b, c] = [(); 3].map(|()| rng.u16(..u16::MAX / 3));
        Vertex {
            position: [(); 3].map(|()| rng.f32()),
            bones: [(); 4].map(|()| rng.u8(..96)),
            weights: [u16::MAX - a - b - c, a, b, c],
        }
    })?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |moved, run| {
        run(skinning(&bones, &vertices, moved))
    })
}
