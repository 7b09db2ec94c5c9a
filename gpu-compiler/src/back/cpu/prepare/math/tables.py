"""Derives tables.rs: `python3 tables.py | rustfmt > tables.rs`. Needs mpmath."""

from mpmath import asin, atan, atanh, cbrt, cos, expm1, log, log1p
from mpmath import lu_solve, matrix, mp, mpf, nstr, pi, polyval, sin, sinh, sqrt

mp.prec = 200


def rounded(x, bits):
    with mp.workprec(bits):
        return +x


def remez(points, terms):
    """The polynomial with the least largest error on `points`, each (x, value, weight)."""
    chosen = [points[(2 * i + 1) * len(points) // (2 * terms + 2)] for i in range(terms + 1)]
    for _ in range(12):
        rows = [[x**k for k in range(terms)] + [(-1) ** i / w] for i, (x, _, w) in enumerate(chosen)]
        fit = list(lu_solve(matrix(rows), matrix([y for _, y, _ in chosen])))[:terms]
        peaks = []
        for point in points:
            error = (polyval(fit[::-1], point[0]) - point[1]) * point[2]
            if not peaks or error * peaks[-1][0] < 0:
                peaks.append((error, point))
            elif abs(error) > abs(peaks[-1][0]):
                peaks[-1] = (error, point)
        while len(peaks) > terms + 1:
            peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
        if len(peaks) <= terms:
            break
        chosen = [point for _, point in peaks]
    return fit


def polynomial(whole, head, factor, low, high, terms, bits, squared):
    """P in whole(x) = head(x) + factor(x) P(x), or P(x * x), with the least relative error."""
    grid = [low + (high - low) * (1 - cos(pi * (i + 0.37) / 400)) / 2 for i in range(400)]
    grid = [sqrt(x * high) for x in grid] if squared else grid
    points = [(x * x if squared else x, (whole(x) - head(x)) / factor(x), abs(factor(x) / whole(x))) for x in grid]
    fit, rest = [], points
    while len(fit) < terms:
        best = [rounded(c, bits) for c in remez(rest, terms - len(fit))]
        # Fitting again after each rounding lets the later terms make up for it, where x keeps its sign.
        fit += best[:1] if squared else best
        rest = [(x, (y - best[0]) / x, w * x) for x, y, w in rest]
    return fit, max(abs(polyval(fit[::-1], x) - y) * w for x, y, w in points)


def parts(x, widths):
    """x as a sum of floats of the given numbers of bits."""
    return [rounded(x, widths[0])] + parts(x - rounded(x, widths[0]), widths[1:]) if widths else []


def literal(x, bits):
    text = next(t for digits in range(1, 18) if rounded(mpf(t := nstr(x, digits)), bits) == x)
    return text.replace("e+", "e")


def power(n):
    return lambda x: x**n


def zero(_):
    return 0


def twice_atanh(s):
    return 2 * atanh(s)


HALF_LN_2, OCTANT = log(2) / 2 * 1.001, pi / 4 * 1.03
F_LOW, F_HIGH, S_HIGH = sqrt(0.5) - 1, sqrt(2) - 1, 3 - sqrt(8)
# name: whole, head, factor, interval, whether P takes x * x, terms for f32 and for f64
POLYNOMIALS = {
    "EXP": (expm1, power(1), power(2), (-HALF_LN_2, HALF_LN_2), False, 5, 10),
    "EXP2": (lambda x: 2**x, power(0), power(1), (-0.501, 0.501), False, 6, 11),
    "SINH": (sinh, power(1), power(3), (0, 1), True, 3, 7),
    "SIN": (sin, power(1), power(3), (0, OCTANT), True, 3, 6),
    "COS": (cos, power(0), power(2), (0, OCTANT), True, 4, 7),
    "ASIN": (asin, power(1), power(3), (0, 0.5), True, 5, 12),
    "ATAN": (atan, power(1), power(3), (0, 1), True, 8, 20),
    "CBRT": (lambda f: cbrt(1 + f), zero, power(0), (F_LOW, F_HIGH), False, 5, 10),
}
# name: whole, head, factor, interval, whether P takes x * x, terms, bits
LOGARITHMS = {
    "LN_F32": (log1p, power(1), power(2), (F_LOW, F_HIGH), False, 8, 24),
    "LN_F64": (twice_atanh, lambda s: 2 * s, power(3), (0, S_HIGH), True, 7, 53),
    "POW_F32": (lambda s: twice_atanh(s) / log(2), zero, power(1), (0, S_HIGH), True, 5, 53),
    "POW_F64": (twice_atanh, lambda s: 2 * s + 2 * s**3 / 3, power(5), (0, S_HIGH), True, 8, 53),
}


def table(values, bits):
    return "[" + ", ".join(literal(x, bits) for x in values) + "]"


def fitted(template, whole, head, factor, interval, squared, terms, bits):
    fit, error = polynomial(whole, head, factor, *map(mpf, interval), terms, bits, squared)
    print(f"// Relative error 2^{float(log(error, 2)):.1f}.\n{template % table(fit, bits)}")


print("""//! Coefficients and constants, as `tables.py` prints them.
//!
//! Each polynomial minimises the largest relative error of its function (Remez exchange in 200-bit
//! arithmetic). The lowest power comes first.

// Fitted terms and leading parts lie near well-known constants without being them.
#![allow(clippy::approx_constant)]

use super::real::Tables;""")
for index, (name, bits) in enumerate([("f32", 24), ("f64", 53)]):
    print(f"\npub const {name.upper()}: Tables = Tables {{")
    for key, (*shape, f32_terms, f64_terms) in POLYNOMIALS.items():
        fitted(f"{key.lower()}: &%s,", *shape, (f32_terms, f64_terms)[index], bits)
    short = bits - (8, 11)[index]
    for key, value in [("LN_2", log(2)), ("LOG10_2", log(2, 10))]:
        print(f"{key.lower()}: {table(parts(value, [short, bits]), bits)},")
    print(f"half_pi: {table(parts(pi / 2, [bits] * 3), bits)},\n}};")
print()
for key, (*shape, bits) in LOGARITHMS.items():
    fitted(f"pub const {key}: &[f64] = &%s;", *shape, bits)
print()
for key, value, widths in [
    ("LOG2_E", 1 / log(2), [53, 53]),
    ("TWO_THIRDS", mpf(2) / 3, [53, 53]),
]:
    print(f"pub const {key}: [f64; {len(widths)}] = {table(parts(value, widths), 53)};")
