//! Walks over tables of small records: weights, a tree's nodes and a border's corners.

use gpu_runtime::View2;

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "q4-matvec" => q4_matvec_case,
    "forest" => forest_case,
    "point-in-polygon" => point_in_polygon_case,
};

/// 32 weights of four bits, with their scale.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Weights {
    scale: f32,
    nibbles: [u8; 16],
}

const TEAM: usize = 8;

/// A quantised matrix times a vector, with a block of eight threads for each row.
#[kernel]
fn q4_matvec(matrix: View2<Weights>, vector: &[f32], product: &mut [f32]) {
    let sums = shared::<[f32; TEAM]>();
    let (t, row) = (thread_idx().x, block_idx().x);
    let mut sum = 0.0;
    for group in (t..matrix.shape()[1]).step_by(TEAM) {
        let weights = matrix[[row, group]];
        let mut part = 0.0;
        for (k, &byte) in weights.nibbles.iter().enumerate() {
            part += ((byte & 15) as i32 - 8) as f32 * vector[32 * group + k];
            part += ((byte >> 4) as i32 - 8) as f32 * vector[32 * group + 16 + k];
        }
        sum += weights.scale * part;
    }
    sums[t] = sum;
    sync_threads();
    if t == 0 {
        product[row] = sums.iter().sum();
    }
}

fn q4_matvec_case(data: &mut Data) -> Result<Case<f32>> {
    let (rows, groups) = data.pick((16, 20), (1024, 128));
    let matrix =
        data.random([rows, groups], |rng| Weights { scale: rng.f32(), nibbles: rng.u128(..).to_le_bytes() })?;
    let vector = data.random([32 * groups], |rng| rng.f32() - 0.5)?;
    Case::new(Threads::in_blocks(rows * TEAM, TEAM), data.zeros([rows])?, move |product, run| {
        run(q4_matvec(&matrix, &vector, product))
    })
}

const FEATURES: usize = 24;
const CLASSES: usize = 10;

/// A test of a feature, whose two children are side by side. A leaf has no children, and has a class.
#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Node {
    threshold: f32,
    children: u16,
    feature: u8,
    class: u8,
}

/// The class for which most of a random forest's trees vote. Tree `k` has its root in node `k`.
#[kernel]
fn forest(trees: usize, nodes: &[Node], samples: View2<f32>, classes: &mut [u8]) {
    let i = global_id().x;
    let mut votes = [0u16; CLASSES];
    for &root in &nodes[..trees] {
        let mut node = root;
        while node.children != 0 {
            let is_above = samples[[i, node.feature as usize]] > node.threshold;
            node = nodes[node.children as usize + is_above as usize];
        }
        votes[node.class as usize] += 1;
    }
    classes[i] = (0..CLASSES).max_by_key(|&class| votes[class]).unwrap() as u8;
}

fn forest_case(data: &mut Data) -> Result<Case<u8>> {
    let (n, trees) = data.pick((256, 8), (1 << 13, 32));
    let mut nodes = vec![Node::default(); trees];
    let mut unfinished: Vec<_> = (0..trees).map(|root| (root, 0)).collect();
    while let Some((node, depth)) = unfinished.pop() {
        let (rng, children) = (&mut data.rng, nodes.len());
        if depth < 3 || depth < 10 && rng.f32() < 0.8 {
            let feature = rng.u8(..FEATURES as u8);
            nodes[node] = Node { threshold: rng.f32(), children: children.try_into()?, feature, class: 0 };
            nodes.extend([Node::default(); 2]);
            unfinished.extend([(children, depth + 1), (children + 1, depth + 1)]);
        } else {
            nodes[node].class = rng.u8(..CLASSES as u8);
        }
    }
    let (nodes, samples) = (data.upload(&nodes)?, data.random([n, FEATURES], Rng::f32)?);
    Case::new(Threads::automatic(n), data.zeros([n])?, move |classes, run| {
        run(forest(trees, &nodes, &samples, classes))
    })
}

/// Whether each place is within a border, by the number of its edges that a ray crosses.
#[kernel]
fn point_in_polygon(border: &[[f64; 2]], places: &[[f64; 2]], within: &mut [bool]) {
    let i = global_id().x;
    let [x, y] = places[i];
    let mut inside = false;
    let mut from = border[border.len() - 1];
    for &to in border {
        if (from[1] > y) != (to[1] > y) && x < from[0] + (to[0] - from[0]) * (y - from[1]) / (to[1] - from[1])
        {
            inside = !inside;
        }
        from = to;
    }
    within[i] = inside;
}

fn point_in_polygon_case(data: &mut Data) -> Result<Case<bool>> {
    let (n, corners) = (data.pick(256, 1 << 16), 200);
    let corner = |k| {
        let (angle, radius) = (std::f64::consts::TAU * k as f64 / corners as f64, 0.7 + 0.3 * data.rng.f64());
        [radius * angle.cos(), radius * angle.sin()]
    };
    let border: Vec<_> = (0..corners).map(corner).collect();
    let border = data.upload(&border)?;
    let places = data.random([n], |rng| [2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0])?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |within, run| {
        run(point_in_polygon(&border, &places, within))
    })
}
