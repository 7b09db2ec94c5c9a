//! Shuffles as permutations of lanes. The indices of a shuffle by a constant are constants to LLVM, which then
//! keeps only the moves that are needed.

use gpu_compiler::{ir::Shuffle, scalar::Word};
use gpu_intrinsics::__private::{Prim, Seat};
use gpu_macros::flatten;

use super::{
    halves::Halves,
    operation::reinterpret,
    portable::{Baseline, apart},
    register::{Reg, Warp},
    shape::tile,
    simd::Simd,
    vector::{LANES, Narrow, Vector, collect, lane},
};
use crate::native::lanes::retype;

/// Whether the tiles of a block are its warps, and all of them full.
pub fn tiles_are_warps(block: [usize; 3]) -> bool {
    let [columns, rows] = tile(block);
    block[0].is_multiple_of(LANES) || (block[0] == columns && block[1].is_multiple_of(rows))
}

/// For the warp whose first thread is at `first`.
#[flatten]
pub fn seat(seat: Seat, [x, y, z]: [usize; 3], block: [usize; 3], warp: Warp) -> Reg<u32> {
    let number = match seat {
        Seat::Lane => return Reg::of_vector(NUMBERS, warp),
        Seat::Warp => ((z * block[1] + y) * block[0] + x) / LANES,
        Seat::LastWarp => block[0] * block[1] * block[2] / LANES - 1,
        Seat::LastLen => LANES,
    };
    Reg::uniform(number as Word, warp)
}

/// Each lane's own number.
const NUMBERS: Narrow = {
    let (mut numbers, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        numbers[lane] = lane as u32;
        lane += 1;
    }
    Narrow(numbers)
};

#[flatten]
pub fn shuffle<T: Prim>(shuffle: Shuffle, value: Reg<T>, by: Reg<u32>, warp: Warp) -> Reg<T> {
    if const { !T::SCALAR_TYPE.is_float() } && value.shape.is_uniform() {
        return value;
    }
    if matches!(shuffle, Shuffle::Lane) && by.shape.is_uniform() {
        return Reg::uniform(value.lane(by.shape.base as usize % LANES, warp.tile), warp);
    }
    Reg::of_vector(warp.vectors.shuffle::<T>(shuffle, value.vector(warp), by.vector(warp)), warp)
}

#[flatten]
pub fn permuted<I: Simd, T: Prim>(shuffle: Shuffle, vector: Vector<T>, by: Narrow) -> Vector<T> {
    if const { size_of::<T>() == 8 } {
        let [low, high]: Halves = retype(reinterpret::<I, T, u64>(vector));
        reinterpret::<I, u64, T>(retype([
            I::shuffle::<I>(shuffle, low, by),
            I::shuffle::<I>(shuffle, high, by),
        ]))
    } else {
        retype(I::shuffle::<I>(shuffle, retype(vector), by))
    }
}

/// The part of an instruction set that moves values between lanes.
#[flatten]
pub trait Permute {
    /// `I` is the same instruction set.
    fn shuffle<I: Simd>(shuffle: Shuffle, vector: Narrow, by: Narrow) -> Narrow {
        apart::<I, _>(move || {
            collect::<u32>(|own| {
                lane::<u32>(&vector, shuffle.source(own as u32, by.0[own], LANES as u32) % LANES)
            })
        })
    }
}

impl Permute for Baseline {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use gpu_macros::flatten;

    use super::{
        super::{avx2::Avx2, avx512::Avx512, simd::each},
        LANES, NUMBERS, Narrow, Permute, Shuffle, Simd, retype,
    };
    use gpu_compiler::scalar::{Word, op};

    /// [`Shuffle::source`] of every lane.
    #[flatten]
    fn sources<I: Simd>(shuffle: Shuffle, by: Narrow) -> Narrow {
        let sources = match shuffle {
            Shuffle::Lane => return by,
            Shuffle::Xor => return I::binary::<op::BitXor, u32>(NUMBERS, by),
            Shuffle::Up => I::binary::<op::Sub, u32>(NUMBERS, by),
            Shuffle::Down => I::binary::<op::Add, u32>(NUMBERS, by),
        };
        I::select::<u32>(I::compare::<op::Lt, u32>(sources, I::splat::<u32>(LANES as Word)), sources, NUMBERS)
    }

    #[flatten]
    impl Permute for Avx2 {
        fn shuffle<I: Simd>(shuffle: Shuffle, vector: Narrow, by: Narrow) -> Narrow {
            let ([a, b, c, d], from): ([__m256; 4], _) = (retype(vector), sources::<I>(shuffle, by));
            // SAFETY: `Simd` promises the instructions.
            unsafe {
                each!(4, [from] {
                    // The low three bits of a source name a lane of a register, and the next two the register.
                    let odd = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(from));
                    let upper = _mm256_castsi256_ps(_mm256_slli_epi32::<27>(from));
                    _mm256_blendv_ps(
                        _mm256_blendv_ps(_mm256_permutevar8x32_ps(a, from), _mm256_permutevar8x32_ps(b, from), odd),
                        _mm256_blendv_ps(_mm256_permutevar8x32_ps(c, from), _mm256_permutevar8x32_ps(d, from), odd),
                        upper,
                    )
                })
            }
        }
    }

    #[flatten]
    impl Permute for Avx512 {
        fn shuffle<I: Simd>(shuffle: Shuffle, vector: Narrow, by: Narrow) -> Narrow {
            let ([low, high], from): ([__m512; 2], _) = (retype(vector), sources::<I>(shuffle, by));
            // SAFETY: `Simd` promises the instructions.
            unsafe { each!(2, [from] _mm512_permutex2var_ps(low, from, high)) }
        }
    }
}
