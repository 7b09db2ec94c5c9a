//! Filters and conversions on pixels of 8 and 16 bits.

use gpu_runtime::{View2, View2Mut};

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "sobel" => sobel_case,
    "nv12-to-rgb" => nv12_to_rgb_case,
    "alpha-blend" => alpha_blend_case,
    "median" => median_case,
    "rotate" => rotate_case,
};

/// The strength of the edge at each pixel, with a clamped border.
#[kernel]
fn sobel(image: View2<u8>, mut edges: View2Mut<u8>) {
    let [height, width] = image.shape();
    let (x, y) = (global_id().x as i32, global_id().y as i32);
    let at = |dx: i32, dy: i32| {
        let (col, row) = ((x + dx).clamp(0, width as i32 - 1), (y + dy).clamp(0, height as i32 - 1));
        image[[row as usize, col as usize]] as i32
    };
    let across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    let down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    edges[[y as usize, x as usize]] = ((across.abs() + down.abs()) / 2).min(255) as u8;
}

fn sobel_case(data: &mut Data) -> Result<Case<u8, 2>> {
    let (width, height) = data.pick((64, 24), (4096, 2048));
    let image = data.random([height, width], |rng| rng.u8(..))?;
    let threads = Threads::automatic((width, height));
    Case::new(threads, data.zeros([height, width])?, move |edges, run| run(sobel(&image, edges)))
}

/// A video frame, whose chroma is interleaved and at half the resolution, to packed RGB by BT.601.
#[kernel]
fn nv12_to_rgb(width: u32, luma: &[u8], chroma: &[u8], rgb: &mut [u8]) {
    let i = global_id().x;
    let (x, y) = (i as u32 % width, i as u32 / width);
    let pair = (y / 2 * width + x / 2 * 2) as usize;
    let light = 298 * (i32::from(luma[i]) - 16) + 128;
    let (u, v) = (i32::from(chroma[pair]) - 128, i32::from(chroma[pair + 1]) - 128);
    rgb[3 * i] = ((light + 409 * v) >> 8).clamp(0, 255) as u8;
    rgb[3 * i + 1] = ((light - 100 * u - 208 * v) >> 8).clamp(0, 255) as u8;
    rgb[3 * i + 2] = ((light + 516 * u) >> 8).clamp(0, 255) as u8;
}

fn nv12_to_rgb_case(data: &mut Data) -> Result<Case<u8>> {
    let (width, height) = data.pick((60, 20), (2560, 1440));
    let n = width * height;
    let (luma, chroma) = (data.random([n], |rng| rng.u8(..))?, data.random([n / 2], |rng| rng.u8(..))?);
    Case::new(Threads::automatic(n), data.zeros([3 * n])?, move |rgb, run| {
        run(nv12_to_rgb(width as u32, &luma, &chroma, rgb))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Rgba {
    r: u8,
    g: u8,
    b: u8,
    a: u8,
}

impl Answer for Rgba {}

#[kernel]
fn alpha_blend(front: &[Rgba], back: &[Rgba], blended: &mut [Rgba]) {
    let i = global_id().x;
    let (over, under) = (front[i], back[i]);
    let alpha = over.a as u16;
    let mix = |over: u8, under: u8| ((over as u16 * alpha + under as u16 * (255 - alpha) + 127) / 255) as u8;
    blended[i] = Rgba {
        r: mix(over.r, under.r),
        g: mix(over.g, under.g),
        b: mix(over.b, under.b),
        a: mix(255, under.a),
    };
}

fn alpha_blend_case(data: &mut Data) -> Result<Case<Rgba>> {
    let n = data.pick(1024, 1 << 22);
    let pixel = |rng: &mut Rng| Rgba { r: rng.u8(..), g: rng.u8(..), b: rng.u8(..), a: rng.u8(..) };
    let (front, back) = (data.random([n], pixel)?, data.random([n], pixel)?);
    Case::new(Threads::automatic(n), data.zeros([n])?, move |out, run| run(alpha_blend(&front, &back, out)))
}

/// A 3×3 median of a depth image, by as much of a selection sort as finds the middle.
#[kernel]
fn median(width: usize, height: usize, depths: &[u16], filtered: &mut [u16]) {
    let (x, y) = (global_id().x, global_id().y);
    let rows = [y.saturating_sub(1), y, (y + 1).min(height - 1)];
    let cols = [x.saturating_sub(1), x, (x + 1).min(width - 1)];
    let mut window: [u16; 9] = std::array::from_fn(|k| depths[rows[k / 3] * width + cols[k % 3]]);
    for i in 0..5 {
        for j in i + 1..9 {
            if window[j] < window[i] {
                window.swap(i, j);
            }
        }
    }
    filtered[y * width + x] = window[4];
}

fn median_case(data: &mut Data) -> Result<Case<u16>> {
    let (width, height) = data.pick((64, 16), (2048, 2048));
    let depths = data.random([width * height], |rng| rng.u16(..))?;
    Case::new(Threads::automatic((width, height)), data.zeros([width * height])?, move |filtered, run| {
        run(median(width, height, &depths, filtered))
    })
}

/// Turns a square image about its centre, with bilinear samples. What comes from outside is black.
#[kernel]
fn rotate(n: i32, cos: f32, sin: f32, image: &[f32], turned: &mut [f32]) {
    let (x, y) = (global_id().x as i32, global_id().y as i32);
    let centre = n as f32 / 2.0;
    let (dx, dy) = (x as f32 - centre, y as f32 - centre);
    let (u, v) = (centre + cos * dx - sin * dy, centre + sin * dx + cos * dy);
    let (col, row) = (u.floor() as i32, v.floor() as i32);
    let mut value = 0.0;
    if col >= 0 && row >= 0 && col < n - 1 && row < n - 1 {
        let (s, t, corner) = (u - col as f32, v - row as f32, row * n + col);
        let along = |left: i32| (1.0 - s) * image[left as usize] + s * image[(left + 1) as usize];
        value = (1.0 - t) * along(corner) + t * along(corner + n);
    }
    turned[(y * n + x) as usize] = value;
}

fn rotate_case(data: &mut Data) -> Result<Case<f32>> {
    let n = data.pick(40, 2048);
    let image = data.random([n * n], Rng::f32)?;
    Case::new(Threads::automatic((n, n)), data.zeros([n * n])?, move |turned, run| {
        run(rotate(n as i32, 0.96, 0.28, &image, turned))
    })
}
