//! GPT-2, from token ids to the likeliest next one.

use gpu_runtime::{
    Error, Graph, Result, Stream, StridedView, StridedViewMut, View2, View2Mut,
    algorithms::{
        Epilogue,
        enqueue::{self, gemm},
    },
    device_fn,
    prelude::*,
};

/// Attention looks at a whole number of this many places of the cache, so one graph serves so many tokens in a row.
const WINDOW_STEP: usize = 64;

#[derive(Clone, Copy)]
pub struct Config {
    pub vocabulary: usize,
    /// The most tokens in a text.
    pub context: usize,
    pub layers: usize,
    pub heads: usize,
    /// Of a token's vector, which the heads divide among them.
    pub width: usize,
    /// Of the vector inside a layer's perceptron.
    pub hidden: usize,
    pub epsilon: f32,
}

/// A matrix product or a normalisation.
struct Weights<const N: usize> {
    weight: Buffer<f32, N>,
    bias: Buffer<f32>,
}

impl Weights<2> {
    fn epilogue(&self) -> Epilogue<'_, f32, 1> {
        Epilogue::new().bias(&self.bias)
    }
}

struct Layer {
    norms: [Weights<1>; 2],
    /// Makes the queries, keys and values.
    project: Weights<2>,
    merge: Weights<2>,
    expand: Weights<2>,
    contract: Weights<2>,
    /// The keys and the values of the tokens so far: `[2, heads, context, width / heads]`.
    cache: Buffer<f32, 4>,
}

/// The weights, and what the model remembers of one text.
pub struct Model {
    config: Config,
    tokens: Buffer<f32, 2>,
    positions: Buffer<f32, 2>,
    layers: Vec<Layer>,
    norm: Weights<1>,
}

/// One pass through the model, recorded as a graph. What differs between its runs is in buffers.
pub struct Step {
    graph: Graph,
    ids: Buffer<usize>,
    past: Buffer<usize, 0>,
    /// How likely each token is to come next, as of the last run.
    #[allow(dead_code, reason = "the test suite reads it")]
    pub logits: Buffer<f32>,
    next: Buffer<usize, 0>,
    /// The step serves texts of up to this many tokens.
    pub window: usize,
}

impl Step {
    /// Reads the tokens that follow the first `past` ones, and returns the likeliest next one.
    pub fn run(&mut self, ids: &[usize], past: usize) -> Result<usize> {
        self.ids.copy_from(ids)?;
        self.past.fill(past)?;
        self.graph.launch()?;
        self.next.get()
    }
}

impl Model {
    /// `tensor` gets a name and a shape as Hugging Face's files have them, and gives the elements.
    pub fn load<E: From<Error>>(
        device: &Device,
        config: Config,
        tensor: impl Fn(&str, &[usize]) -> Result<Vec<f32>, E>,
    ) -> Result<Self, E> {
        let Config { vocabulary, context, heads, width, hidden, .. } = config;
        let vector = |name: String, len| Ok::<_, E>(device.upload(&tensor(&name, &[len])?)?);
        let matrix = |name: &str, shape: [usize; 2]| {
            Ok::<_, E>(device.upload_shaped(shape, &tensor(&format!("{name}.weight"), &shape)?)?)
        };
        let bias = |name: &str, len| vector(format!("{name}.bias"), len);
        let linear = |name: String, shape| {
            Ok::<_, E>(Weights { weight: matrix(&name, shape)?, bias: bias(&name, shape[1])? })
        };
        let norm = |name: String| {
            Ok::<_, E>(Weights {
                weight: vector(format!("{name}.weight"), width)?,
                bias: bias(&name, width)?,
            })
        };
        let layer = |i| {
            Ok::<_, E>(Layer {
                norms: [norm(format!("h.{i}.ln_1"))?, norm(format!("h.{i}.ln_2"))?],
                project: linear(format!("h.{i}.attn.c_attn"), [width, 3 * width])?,
                merge: linear(format!("h.{i}.attn.c_proj"), [width, width])?,
                expand: linear(format!("h.{i}.mlp.c_fc"), [width, hidden])?,
                contract: linear(format!("h.{i}.mlp.c_proj"), [hidden, width])?,
                cache: device.zeros_shaped([2, heads, context, width / heads])?,
            })
        };
        Ok(Self {
            config,
            tokens: matrix("wte", [vocabulary, width])?,
            positions: matrix("wpe", [context, width])?,
            layers: (0..config.layers).map(layer).collect::<Result<_, E>>()?,
            norm: norm("ln_f".into())?,
        })
    }

    /// Records the step that reads `rows` tokens at once, in a text of at least `len` tokens with them.
    pub fn record(&mut self, rows: usize, len: usize) -> Result<Step> {
        let (device, Config { context, vocabulary, .. }) = (self.tokens.device().clone(), self.config);
        let window = len.next_multiple_of(WINDOW_STEP).min(context);
        let (ids, past) = (device.zeros(rows)?, device.upload_value(0)?);
        let (mut logits, mut next) = (device.zeros(vocabulary)?, device.upload_value(0)?);
        let mut graph = Graph::new(&device);
        graph.record(|stream| {
            self.forward(stream, &ids, &past, window, &mut logits)?;
            enqueue::argmax(stream, &logits, &mut next)
        })?;
        Ok(Step { graph, ids, past, logits, next, window })
    }

    fn forward(
        &mut self,
        stream: &Stream,
        ids: &Buffer<usize>,
        past: &Buffer<usize, 0>,
        window: usize,
        logits: &mut Buffer<f32>,
    ) -> Result<()> {
        let (device, rows, Config { heads, width, hidden, epsilon, .. }) =
            (stream.device(), ids.len(), self.config);
        let head = width / heads;
        // The graph keeps these alive.
        let matrix = |columns| device.zeros_shaped::<f32, 2>([rows, columns]);
        let (mut x, mut normed, mut mixed) = (matrix(width)?, matrix(width)?, matrix(width)?);
        let (mut projected, mut expanded, mut mask) = (matrix(3 * width)?, matrix(hidden)?, matrix(window)?);
        let mut scores = device.zeros_shaped::<f32, 3>([heads, rows, window])?;
        let normalise =
            |x: &Buffer<f32, 2>, Weights { weight, bias }: &Weights<1>, normed: &mut Buffer<f32, 2>| {
                enqueue::layer_norm(stream, x, weight, bias, epsilon, normed)
            };

        embed(ids, past, &self.tokens, &self.positions, &mut x).enqueue(stream, Grid::per_element())?;
        mask_later_tokens(past, &mut mask).enqueue(stream, Grid::per_element())?;
        for Layer { norms, project, merge, expand, contract, cache } in &mut self.layers {
            normalise(&x, &norms[0], &mut normed)?;
            gemm(stream, &normed, &project.weight, &mut projected, project.epilogue())?;

            // The heads are views, so nothing is copied but into the cache.
            let parts = projected.strided().reshape([rows, 3, heads, head])?.permuted_axes([1, 2, 0, 3])?;
            remember(parts.slice_axis(0, 1..)?, past, &mut *cache).enqueue(stream, (head, rows, heads))?;
            let seen = cache.strided().slice_axis(2, ..window)?;
            let (queries, keys, values) =
                (parts.index_axis(0, 0)?, seen.index_axis(0, 0)?, seen.index_axis(0, 1)?);
            let scale_and_mask = Epilogue::new().alpha((head as f32).sqrt().recip()).bias(&mask);
            gemm(stream, queries, keys.permuted_axes([0, 2, 1])?, &mut scores, scale_and_mask)?;
            enqueue::softmax_in_place(stream, &mut scores)?;
            let by_head = mixed.strided_mut().reshape([rows, heads, head])?.permuted_axes([1, 0, 2])?;
            gemm(stream, &scores, values, by_head, Epilogue::new())?;
            gemm(stream, &mixed, &merge.weight, &mut x, merge.epilogue().beta(1.0))?;

            normalise(&x, &norms[1], &mut normed)?;
            let activate = expand.epilogue().then(device_fn!(|x: f32| gelu(x)));
            gemm(stream, &normed, &expand.weight, &mut expanded, activate)?;
            gemm(stream, &expanded, &contract.weight, &mut x, contract.epilogue().beta(1.0))?;
        }
        normalise(&x, &self.norm, &mut normed)?;
        let last = normed.strided().index_axis(0, rows - 1)?;
        gemm(stream, last, self.tokens.t(), logits, Epilogue::new())
    }
}

#[kernel]
fn embed(ids: &[usize], past: &usize, tokens: View2<f32>, positions: View2<f32>, mut x: View2Mut<f32>) {
    let Dim3 { x: column, y: row, .. } = global_id();
    x[[row, column]] = tokens[[ids[row], column]] + positions[[*past + row, column]];
}

/// A token attends to itself and to those before it.
#[kernel]
fn mask_later_tokens(past: &usize, mut mask: View2Mut<f32>) {
    let Dim3 { x: place, y: row, .. } = global_id();
    mask[[row, place]] = if place <= *past + row { 0.0 } else { f32::NEG_INFINITY };
}

/// Appends the new keys and values to the cache.
#[kernel]
fn remember(new: StridedView<f32, 4>, past: &usize, mut cache: StridedViewMut<f32, 4>) {
    let Dim3 { x: column, y: row, z: head } = global_id();
    for part in 0..2 {
        cache[[part, head, *past + row, column]] = new[[part, head, row, column]];
    }
}

#[device]
fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh())
}
