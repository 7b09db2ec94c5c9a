//! The Bessel functions. Those of orders 0 and 1 are fitted, and the others follow by recurrence.

use gpu_macros::library;

use super::polynomial::polynomials;
use crate::{
    Float,
    library::primitive::select,
    semantics::{Prim, register},
};

/// Chebyshev interpolants for the orders `n` of 0 and 1, from the highest power down. The first two are in
/// `x² / 32 - 1`, for an `x` up to 8, and the others in `64 / x²`, from there on.
pub trait Bessel: Float + Prim {
    /// `(J(x) / (x / 2)ⁿ - 1) / x²`
    const FIRST: [&[Self]; 2];
    /// `(Y(x) - 2 / π (J(x) ln x - n / x)) / (x / 2)ⁿ`
    const SECOND: [&[Self]; 2];
    /// Hankel's `P(x)`.
    const IN_PHASE: [&[Self]; 2];
    /// Hankel's `Q(x)`, times `x`.
    const QUADRATURE: [&[Self]; 2];
}

#[rustfmt::skip]
impl Bessel for f32 {
    const FIRST: [&[f32]; 2] = [
        &[
            1.3056174e-06, -1.537976e-05, 0.00014195671, -0.0010315422, 0.0055938964, -0.02145234,
            0.053901628, -0.079154395, 0.058889735, -0.029817823,
        ],
        &[
            1.2573462e-07, -1.6473673e-06, 1.7220025e-05, -0.00014401854, 0.0009225872, -0.004344207,
            0.014255686, -0.030480364, 0.039950155, -0.03488399,
        ],
    ];
    const SECOND: [&[f32]; 2] = [
        &[
            -7.368394e-05, 0.0008208713, -0.0070248516, 0.04635231, -0.21895786, 0.6721835, -1.0775477,
            0.14412516, 1.6470965, -0.82843584, -0.38225067,
        ],
        &[
            -7.274583e-06, 9.066388e-05, -0.00088756206, 0.006843664, -0.039257545, 0.15709631, -0.39279678,
            0.4701441, 0.04673514, -0.48675486, 0.14151971,
        ],
    ];
    const IN_PHASE: [&[f32]; 2] = [
        &[-1.6520737e-06, 2.7079548e-05, -0.0010985748, 1.0],
        &[1.9740214e-06, -3.4859262e-05, 0.0018309883, 1.0],
    ];
    const QUADRATURE: [&[f32]; 2] =
        [&[-4.7406247e-05, 0.0011415688, -0.12499984], &[5.8434467e-05, -0.0015988695, 0.37499982]];
}

#[rustfmt::skip]
impl Bessel for f64 {
    const FIRST: [&[f64]; 2] = [
        &[
            -4.012234977400193e-13, 1.0958916282500283e-11, -2.5826514583740633e-10, 5.244478862217072e-09,
            -9.017421356480444e-08, 1.2924617003249573e-06, -1.5153271721672664e-05, 0.00014196824011033482,
            -0.001031740696722763, 0.005593892214464651, -0.021452268647181826, 0.05390162680792268,
            -0.07915440204760084, 0.05888973695112636, -0.02981782297313082,
        ],
        &[
            -2.5794793747333782e-14, 7.542915737902982e-13, -1.914525324580726e-11, 4.210953007926444e-10,
            -7.900525782278244e-09, 1.2467881260530997e-07, -1.6275381005382814e-06, 1.722094943614127e-05,
            -0.0001440359178481537, 0.0009225868173643976, -0.004344200455667065, 0.014255685726118251,
            -0.03048036480648892, 0.03995015552136807, -0.03488398924724944,
        ],
    ];
    const SECOND: [&[f64]; 2] = [
        &[
            2.6920542955933077e-11, -7.165821502826742e-10, 1.6390898995460987e-08, -3.218450385303195e-07,
            5.321318774428052e-06, -7.279542368640505e-05, 0.000806158605989114, -0.007025741054992014,
            0.046367047681363883, -0.21895747096229637, 0.6721770783431702, -1.077547733821527,
            0.14412632369302453, 1.6470964788745432, -0.8284358903604587, -0.38225065445942497,
        ],
        &[
            1.7516332757468126e-12, -4.9990628696449926e-11, 1.2339389818752004e-09, -2.6306294741984257e-08,
            4.7609860634621207e-07, -7.2020000451701984e-06, 8.9348660254504e-05, -0.0008876346868840367,
            0.006844981479837055, -0.03925751366623422, 0.15709573844485075, -0.39279679719860405,
            0.4701441841333951, 0.04673514344198696, -0.4867548615838623, 0.1415197176423601,
        ],
    ];
    const IN_PHASE: [&[f64]; 2] = [
        &[
            -2.0391504603291065e-10, 1.4750393967466458e-09, -5.095567444423025e-09, 1.1738404575384732e-08,
            -2.220099170349574e-08, 4.2546291790572966e-08, -1.020564570797483e-07, 3.619758767812361e-07,
            -2.1839132224663715e-06, 2.738088336416646e-05, -0.0010986328124932216, 1.0,
        ],
        &[
            2.1732281186744534e-10, -1.5735706702738963e-09, 5.444932988370198e-09, -1.2580302532198723e-08,
            2.3923017346240325e-08, -4.6292540376970764e-08, 1.1281774072269541e-07, -4.102441117732622e-07,
            2.5809891297171923e-06, -3.5203992971025806e-05, 0.0018310546874928113, 1.0,
        ],
    ];
    const QUADRATURE: [&[f64]; 2] = [
        &[
            1.568888565760958e-09, -1.1184786504599909e-08, 3.773489343283679e-08, -8.34850383197435e-08,
            1.4720055161325787e-07, -2.5138935008632303e-07, 5.100309763429601e-07, -1.4526426169610195e-06,
            6.590703805725098e-06, -5.5446286721922284e-05, 0.00114440917963086, -0.1249999999999998,
        ],
        &[
            -1.667789879556041e-09, 1.1899879663888225e-08, -4.020335738019531e-08, 8.916395714788661e-08,
            -1.5791505604237622e-07, 2.718348629873536e-07, -5.587360808416015e-07, 1.6235747565820837e-06,
            -7.604663376505256e-06, 6.776768422389128e-05, -0.0016021728515025649, 0.3749999999999998,
        ],
    ];
}

polynomials! {
    [Bessel, const N: usize]
    first T::FIRST[N];
    second T::SECOND[N];
    in_phase T::IN_PHASE[N];
    quadrature T::QUADRATURE[N];
}

/// J and Y of the order `N`, which is 0 or 1, for an `x` that is not negative.
#[library]
fn both_kinds<T: Bessel, const N: usize>(x: T) -> (T, T) {
    let square = x * x;
    if x < T::from_f32(8.0) {
        let (place, power) =
            (square / T::from_f32(32.0) - T::ONE, select(N == 0, T::ONE, x * T::from_f32(0.5)));
        let j = first::<T, N>(place).mul_add(square, T::ONE) * power;
        let singular = j * x.ln() - select(N == 0, T::ZERO, x.recip());
        let y = singular.mul_add(T::FRAC_1_PI + T::FRAC_1_PI, second::<T, N>(place) * power);
        (j, select(x == T::ZERO, T::NEG_INFINITY, y))
    } else if x == T::INFINITY {
        (T::ZERO, T::ZERO)
    } else {
        let (place, (sin, cos)) = (T::from_f32(64.0) / square, x.sin_cos());
        let (p, q) = (in_phase::<T, N>(place), quadrature::<T, N>(place) / x);
        // Of the phase, x - (2N + 1) π / 4, and times √2.
        let (sin, cos) = if const { N == 0 } { (sin - cos, sin + cos) } else { (-sin - cos, sin - cos) };
        let amplitude = T::FRAC_1_PI.sqrt() / x.sqrt();
        ((p * cos - q * sin) * amplitude, (p * sin + q * cos) * amplitude)
    }
}

/// From the values of the orders 0 and 1 to that of a higher one, unless they overflow on the way.
#[library]
fn ascend<T: Bessel>(mut lower: T, mut upper: T, order: u32, x: T) -> T {
    let mut reached = 1;
    while (reached < order) & upper.is_finite() {
        (lower, upper) = (upper, (T::from_u32(2 * reached) / x).mul_add(upper, -lower));
        reached += 1;
    }
    select(order == 0, lower, upper)
}

#[library]
pub fn first_kind<T: Bessel, const N: usize>(x: T) -> T {
    let j = both_kinds::<T, N>(x.abs()).0;
    select((N == 1) & x.is_sign_negative(), -j, j)
}

#[library]
pub fn second_kind<T: Bessel, const N: usize>(x: T) -> T {
    select(x < T::ZERO, T::NAN, both_kinds::<T, N>(x.abs()).1)
}

/// Ascending is stable only up to the order `x`. The ratios from there on come from a continued fraction.
#[library]
pub fn jn<T: Bessel>(n: i32, x: T) -> T {
    let (order, size) = (n.unsigned_abs(), x.abs());
    let stable = order.min(size.cast());
    let mut value = ascend(first_kind::<T, 0>(size), first_kind::<T, 1>(size), stable, size);
    if stable < order {
        let (mut above, mut ratio) = (order + 16 + 8 * (order as f32).cbrt() as u32, T::ZERO);
        while above > stable {
            ratio = size / (T::from_u32(above) * T::from_f32(2.0) - size * ratio);
            value *= select(above <= order, ratio, T::ONE);
            above -= 1;
        }
    }
    select((n & 1 == 1) & ((n < 0) != x.is_sign_negative()), -value, value)
}

#[library]
pub fn yn<T: Bessel>(n: i32, x: T) -> T {
    let value = ascend(second_kind::<T, 0>(x), second_kind::<T, 1>(x), n.unsigned_abs(), x);
    select((n & 1 == 1) & (n < 0), -value, value)
}
