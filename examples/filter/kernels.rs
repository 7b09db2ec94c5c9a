//! The filters, and the one kernel that applies any of them.

use gpu_runtime::prelude::*;

/// Red, green, blue and alpha, from 0 to 1.
pub type Pixel = [f32; 4];

pub const MAX_RADIUS: usize = 63;

#[device]
pub struct Image<'a> {
    pub pixels: &'a [Pixel],
    pub width: usize,
    pub height: usize,
}

#[device]
impl Image<'_> {
    /// Past the border, the nearest pixel repeats.
    fn at(&self, col: i32, row: i32) -> Pixel {
        let (col, row) = (col.clamp(0, self.width as i32 - 1), row.clamp(0, self.height as i32 - 1));
        self.pixels[row as usize * self.width + col as usize]
    }
}

#[device]
pub trait Filter: DeviceCopy {
    fn pixel(&self, image: &Image, col: i32, row: i32) -> Pixel;
}

#[kernel]
pub fn apply<F: Filter>(filter: F, pixels: &[Pixel], out: &mut [Pixel]) {
    let (at, size) = (global_id(), global_size());
    let image = Image { pixels, width: size.x, height: size.y };
    out[at.y * size.x + at.x] = filter.pixel(&image, at.x as i32, at.y as i32);
}

/// A Gaussian blur along one axis.
#[derive(Clone, Copy, DeviceCopy)]
pub struct Blur {
    step: [i32; 2],
    radius: i32,
    weights: [f32; MAX_RADIUS + 1],
}

impl Blur {
    /// The radius is three standard deviations.
    pub fn new(radius: usize, step: [i32; 2]) -> Self {
        let weights =
            std::array::from_fn(|distance| (-4.5 * (distance as f32 / radius as f32).powi(2)).exp());
        Self { step, radius: radius as i32, weights }
    }
}

#[device]
impl Filter for Blur {
    fn pixel(&self, image: &Image, col: i32, row: i32) -> Pixel {
        let (mut red, mut green, mut blue, mut alpha, mut total) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for offset in -self.radius..=self.radius {
            let [r, g, b, a] = image.at(col + offset * self.step[0], row + offset * self.step[1]);
            let weight = self.weights[offset.unsigned_abs() as usize];
            // Colours count by their alpha, or that of invisible pixels would bleed into the rest.
            let share = weight * a;
            (red, green, blue) = (red + r * share, green + g * share, blue + b * share);
            (alpha, total) = (alpha + share, total + weight);
        }
        if alpha == 0.0 { [0.0; 4] } else { [red / alpha, green / alpha, blue / alpha, alpha / total] }
    }
}

/// The length of Sobel's gradient, in each colour.
#[derive(Clone, Copy, DeviceCopy)]
pub struct Edges;

#[device]
impl Filter for Edges {
    fn pixel(&self, image: &Image, col: i32, row: i32) -> Pixel {
        let (mut across, mut down) = ([0.0_f32; 3], [0.0_f32; 3]);
        for y in -1..2_i32 {
            for x in -1..2_i32 {
                let pixel = image.at(col + x, row + y);
                for c in 0..3 {
                    across[c] += (x * (2 - y.abs())) as f32 * pixel[c] * pixel[3];
                    down[c] += (y * (2 - x.abs())) as f32 * pixel[c] * pixel[3];
                }
            }
        }
        let length = |c: usize| (across[c] * across[c] + down[c] * down[c]).sqrt().min(1.0);
        [length(0), length(1), length(2), image.at(col, row)[3]]
    }
}
