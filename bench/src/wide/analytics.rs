//! Prices, graphs and tables. These kernels are held out: do not tune the CPU back end on them.

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "american-put" => american_put_case,
    "bond-yield" => bond_yield_case,
    "page-rank" => page_rank_case,
    "triangle-count" => triangle_count_case,
    "group-by" => group_by_case,
};

const LEAVES: usize = 128;

/// Prices an option in each block, by walking a binomial tree back from its leaves, with two barriers a level.
#[kernel]
fn american_put(growth: f32, spots: &[f32], strikes: &[f32], ups: &[f32], prices: &mut [f32]) {
    let values = shared::<[f32; LEAVES]>();
    let (t, option) = (thread_idx().x, block_idx().x);
    let (strike, up) = (strikes[option], ups[option]);
    let chance = (growth - 1.0 / up) / (up - 1.0 / up);
    let (if_up, if_down) = (chance / growth, (1.0 - chance) / growth);
    let mut spot = spots[option] * up.powi(2 * t as i32 - (LEAVES as i32 - 1));
    values[t] = (strike - spot).max(0.0);
    sync_threads();
    for nodes in (1..LEAVES).rev() {
        let mut held = 0.0;
        if t < nodes {
            held = if_up * values[t + 1] + if_down * values[t];
        }
        sync_threads();
        if t < nodes {
            spot *= up;
            values[t] = held.max(strike - spot);
        }
        sync_threads();
    }
    if t == 0 {
        prices[option] = values[0];
    }
}

fn american_put_case(data: &mut Data) -> Result<Case<f32>> {
    let n = data.pick(4, 1024);
    let price = |rng: &mut Rng| 80.0 + 40.0 * rng.f32();
    let (spots, strikes) = (data.random([n], price)?, data.random([n], price)?);
    let ups = data.random([n], |rng| 1.01 + 0.03 * rng.f32())?;
    Case::new(Threads::in_blocks(n * LEAVES, LEAVES), data.zeros([n])?, move |prices, run| {
        run(american_put(1.0004, &spots, &strikes, &ups, prices))
    })
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Bond {
    price: f64,
    face: f64,
    coupon: f64,
    years: u64,
}

/// The yield to maturity, by Newton's method.
#[kernel]
fn bond_yield(bonds: &[Bond], yields: &mut [f64]) {
    let i = global_id().x;
    let bond = bonds[i];
    let mut rate = bond.coupon / bond.price;
    for _ in 0..50 {
        let (mut value, mut slope, mut discount) = (0.0, 0.0, 1.0);
        for year in 1..=bond.years {
            let payment = if year == bond.years { bond.coupon + bond.face } else { bond.coupon };
            discount /= 1.0 + rate;
            value += payment * discount;
            slope -= year as f64 * payment * discount;
        }
        let step = (value - bond.price) * (1.0 + rate) / slope;
        rate -= step;
        if step.abs() < 1e-12 {
            break;
        }
    }
    yields[i] = rate;
}

fn bond_yield_case(data: &mut Data) -> Result<Case<f64>> {
    let n = data.pick(256, 1 << 16);
    let bonds = data.random([n], |rng| Bond {
        price: 80.0 + 35.0 * rng.f64(),
        face: 100.0,
        coupon: 1.0 + 7.0 * rng.f64(),
        years: rng.u64(1..=30),
    })?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |out, run| run(bond_yield(&bonds, out)))
}

/// A graph in compressed rows, each sorted. A vertex has up to 24 neighbours, among the next `reach` vertices.
fn graph(data: &mut Data, vertices: u32, reach: u32) -> Result<(Buffer<u32>, Buffer<u32>)> {
    let (mut starts, mut neighbours) = (vec![0], Vec::new());
    for vertex in 0..vertices {
        let degree = data.rng.u32(1..=24);
        let mut neighbour = vertex;
        for _ in 0..degree {
            neighbour += data.rng.u32(1..=reach / degree);
            if neighbour < vertices {
                neighbours.push(neighbour);
            }
        }
        starts.push(neighbours.len() as u32);
    }
    Ok((data.upload(&starts)?, data.upload(&neighbours)?))
}

/// One step, in which each page pulls rank from those that link to it.
#[kernel]
fn page_rank(starts: &[u32], sources: &[u32], links: &[u32], ranks: &[f32], next: &mut [f32]) {
    let page = global_id().x;
    let incoming = &sources[starts[page] as usize..starts[page + 1] as usize];
    let pulled: f32 = incoming.iter().map(|&from| ranks[from as usize] / links[from as usize] as f32).sum();
    next[page] = 0.15 / ranks.len() as f32 + 0.85 * pulled;
}

fn page_rank_case(data: &mut Data) -> Result<Case<f32>> {
    let n = data.pick(512, 1 << 17);
    let (starts, sources) = graph(data, n as u32, n as u32 / 4)?;
    let links = data.random([n], |rng| rng.u32(1..=24))?;
    let ranks = data.random([n], |rng| 2.0 * rng.f32() / n as f32)?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |next, run| {
        run(page_rank(&starts, &sources, &links, &ranks, next))
    })
}

/// Counts the triangles whose lowest vertex is this one, by merging sorted lists of neighbours.
#[kernel]
fn triangle_count(starts: &[u32], neighbours: &[u32], counts: &mut [u32]) {
    let vertex = global_id().x;
    let ours = &neighbours[starts[vertex] as usize..starts[vertex + 1] as usize];
    let mut count = 0;
    for &other in ours {
        let theirs = &neighbours[starts[other as usize] as usize..starts[other as usize + 1] as usize];
        let (mut i, mut j) = (0, 0);
        while i < ours.len() && j < theirs.len() {
            if ours[i] < theirs[j] {
                i += 1;
            } else if ours[i] > theirs[j] {
                j += 1;
            } else {
                count += 1;
                i += 1;
                j += 1;
            }
        }
    }
    counts[vertex] = count;
}

fn triangle_count_case(data: &mut Data) -> Result<Case<u32>> {
    let n = data.pick(256, 1 << 12);
    let (starts, neighbours) = graph(data, n as u32, 128)?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |counts, run| {
        run(triangle_count(&starts, &neighbours, counts))
    })
}

const REGIONS: usize = 64;

/// Each region's revenue in cents and its number of sales, over the rows up to a day.
#[kernel]
fn group_by(
    last_day: u16,
    days: &[u16],
    regions: &[u8],
    cents: &[u64],
    discounts: &[u8],
    totals: &mut [u64],
) {
    let revenues = shared::<[u64; REGIONS]>();
    let sales = shared::<[u32; REGIONS]>();
    let t = thread_idx().x;
    if t < REGIONS {
        revenues[t] = 0;
        sales[t] = 0;
    }
    sync_threads();
    for row in (global_id().x..days.len()).step_by(global_size().x) {
        if days[row] <= last_day {
            let region = regions[row] as usize;
            atomic_add(&mut revenues[region], cents[row] * (100 - discounts[row] as u64) / 100);
            atomic_add(&mut sales[region], 1);
        }
    }
    sync_threads();
    if t < REGIONS {
        atomic_add(&mut totals[2 * t], revenues[t]);
        atomic_add(&mut totals[2 * t + 1], sales[t] as u64);
    }
}

fn group_by_case(data: &mut Data) -> Result<Case<u64>> {
    let (rows, threads) = data.pick((3000, 512), (1 << 21, 1 << 17));
    let days = data.random([rows], |rng| rng.u16(..2500))?;
    let regions = data.random([rows], |rng| rng.u8(..REGIONS as u8))?;
    let cents = data.random([rows], |rng| rng.u64(100..10_000_000))?;
    let discounts = data.random([rows], |rng| rng.u8(..=10))?;
    Case::new(Threads::in_blocks(threads, 256), data.zeros([2 * REGIONS])?, move |totals, run| {
        run(group_by(1800, &days, &regions, &cents, &discounts, totals))
    })
}
