//! Small problems, one to a thread: equations, a puzzle and a parse. These kernels are held out: do not tune the CPU
//! back end on them.

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "elimination" => elimination_case,
    "queens" => queens_case,
    "calculator" => calculator_case,
};

const UNKNOWNS: usize = 6;

/// Solves a system of linear equations by Gaussian elimination, with the largest pivot in each column.
#[kernel]
#[allow(clippy::needless_range_loop)]
fn elimination(systems: &[[[f32; UNKNOWNS + 1]; UNKNOWNS]], solutions: &mut [[f32; UNKNOWNS]]) {
    let mut rows = systems[global_id().x];
    for column in 0..UNKNOWNS {
        let mut best = column;
        for row in column + 1..UNKNOWNS {
            if rows[row][column].abs() > rows[best][column].abs() {
                best = row;
            }
        }
        rows.swap(column, best);
        for row in column + 1..UNKNOWNS {
            let factor = rows[row][column] / rows[column][column];
            for k in column..=UNKNOWNS {
                rows[row][k] -= factor * rows[column][k];
            }
        }
    }
    let mut solution = [0.0; UNKNOWNS];
    for row in (0..UNKNOWNS).rev() {
        let known: f32 = (row + 1..UNKNOWNS).map(|k| rows[row][k] * solution[k]).sum();
        solution[row] = (rows[row][UNKNOWNS] - known) / rows[row][row];
    }
    solutions[global_id().x] = solution;
}

fn elimination_case(data: &mut Data) -> Result<Case<[f32; UNKNOWNS]>> {
    let n = data.pick(128, 1 << 16);
    let systems =
        data.random([n], |rng| std::array::from_fn(|_| std::array::from_fn(|_| rng.f32() - 0.5)))?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |solutions, run| {
        run(elimination(&systems, solutions))
    })
}

const PLACED: usize = 4;

/// Counts the ways to place queens on a board by backtracking. A thread's number gives the first few.
#[kernel]
fn queens(side: usize, counts: &mut [u32]) {
    let (all, mut choices) = ((1u32 << side) - 1, global_id().x);
    let advance = |[columns, left, right]: [u32; 3], queen: u32| {
        [columns | queen, (left | queen) << 1, (right | queen) >> 1]
    };
    let free = |[columns, left, right]: [u32; 3]| all & !(columns | left | right);
    let mut attacked = [0; 3];
    for _ in 0..PLACED {
        let queen = 1 << (choices % side);
        if free(attacked) & queen == 0 {
            return;
        }
        (attacked, choices) = (advance(attacked, queen), choices / side);
    }
    let (mut stack, mut untried) = ([([0; 3], 0); 16], free(attacked));
    let (mut depth, mut count) = (0, 0);
    while untried != 0 || depth > 0 {
        if untried == 0 {
            depth -= 1;
            (attacked, untried) = stack[depth];
            continue;
        }
        let queen = untried & untried.wrapping_neg();
        stack[depth] = (attacked, untried ^ queen);
        depth += 1;
        attacked = advance(attacked, queen);
        untried = free(attacked);
        count += u32::from(attacked[0] == all);
    }
    counts[global_id().x] = count;
}

fn queens_case(data: &mut Data) -> Result<Case<u32>> {
    let side: usize = data.pick(6, 12);
    let n = side.pow(PLACED as u32);
    Case::new(Threads::automatic(n), data.zeros([n])?, move |counts, run| run(queens(side, counts)))
}

const LINE: usize = 32;

#[device]
#[derive(Clone, Copy)]
enum Mistake {
    Unexpected(u8),
    TooLarge,
}

/// The number that starts at `at`, which moves on past it.
#[device]
fn number(line: &[u8], at: &mut usize) -> std::result::Result<i32, Mistake> {
    let (start, mut value) = (*at, 0i32);
    while let Some(&digit @ b'0'..=b'9') = line.get(*at) {
        let tens = value.checked_mul(10).ok_or(Mistake::TooLarge)?;
        value = tens.checked_add((digit - b'0') as i32).ok_or(Mistake::TooLarge)?;
        *at += 1;
    }
    if *at == start { Err(Mistake::Unexpected(line.get(start).copied().unwrap_or(0))) } else { Ok(value) }
}

/// The value of a sum of products, which a space or the line's end follows.
#[device]
fn evaluate(line: &[u8]) -> std::result::Result<i32, Mistake> {
    let (mut at, mut sum) = (0, 0i32);
    let mut term = number(line, &mut at)?;
    loop {
        let sign = line.get(at).copied().unwrap_or(b' ');
        at += 1;
        if sign != b'*' {
            sum = sum.checked_add(term).ok_or(Mistake::TooLarge)?;
        }
        term = match sign {
            b' ' => return Ok(sum),
            b'+' => number(line, &mut at)?,
            b'-' => -number(line, &mut at)?,
            b'*' => term.checked_mul(number(line, &mut at)?).ok_or(Mistake::TooLarge)?,
            other => return Err(Mistake::Unexpected(other)),
        };
    }
}

/// Gives each line's value beside 0, or a code for its mistake beside 1.
#[kernel]
fn calculator(lines: &[[u8; LINE]], results: &mut [[i32; 2]]) {
    results[global_id().x] = match evaluate(&lines[global_id().x]) {
        Ok(value) => [value, 0],
        Err(Mistake::Unexpected(byte)) => [byte as i32, 1],
        Err(Mistake::TooLarge) => [-1, 1],
    };
}

fn calculator_case(data: &mut Data) -> Result<Case<[i32; 2]>> {
    let n = data.pick(256, 1 << 16);
    let lines = data.random([n], |rng| {
        let mut text = rng.u32(..1000).to_string();
        for _ in 0..rng.usize(2..8) {
            let sign = if rng.u8(..100) == 0 { '?' } else { ['+', '-', '*'][rng.usize(..3)] };
            text += &format!("{sign}{}", rng.u32(..1000));
        }
        std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(b' '))
    })?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |results, run| run(calculator(&lines, results)))
}
