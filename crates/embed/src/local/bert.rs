//! The BERT encoder. Texts lie end to end in one matrix, a row to a token, so nothing is padded.
//! A general runtime would pad them, and would load the whole table of the vocabulary.

use std::io;
use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayRef2, ArrayView2, s};
use tokenizers::Encoding;

use super::kernels;
use super::settings::{Settings, Shape};
use super::weights::{Table, Weights};
use crate::Result;

const DEFAULT_EPSILON: f32 = 1e-12;

pub(super) struct Bert {
    words: Table,
    positions: Array2<f32>,
    first_position: usize,
    token_types: Array2<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    expand: Linear,
    contract: Linear,
    output_norm: Norm,
}

pub(super) struct Linear {
    /// Outputs by inputs, as it is stored.
    weight: Array2<f32>,
    bias: Array1<f32>,
}

struct Norm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Bert {
    pub(super) fn load(weights: &Weights<'_>, settings: &Settings) -> Result<Self> {
        let shape = &settings.shape;
        let width = shape.hidden_size;
        let table = |name| format!("embeddings.{name}_embeddings.weight");
        let positions = Some(shape.max_position_embeddings);
        Ok(Self {
            words: weights.table(&table("word"), width)?,
            positions: weights.matrix(&table("position"), positions, width)?,
            first_position: settings.first_position,
            token_types: weights.matrix(&table("token_type"), None, width)?,
            norm: Norm::load(weights, "embeddings.LayerNorm", shape)?,
            layers: (0..shape.num_hidden_layers)
                .map(|number| Layer::load(weights, number, shape))
                .collect::<Result<_>>()?,
        })
    }

    /// Hands the last states of each text's tokens to `finish`.
    pub(super) fn run<T>(
        &self,
        texts: &[Encoding],
        finish: impl Fn(ArrayView2<'_, f32>) -> T,
    ) -> io::Result<Vec<T>> {
        let mut end = 0;
        let spans: Vec<_> = texts
            .iter()
            .map(|text| {
                end += text.len();
                end - text.len()..end
            })
            .collect();
        let mut states = self.embed(texts, end)?;
        for layer in &self.layers {
            layer.apply(&mut states, &spans);
        }
        let of_text = |span| finish(states.slice(s![span, ..]));
        Ok(spans.into_iter().map(of_text).collect())
    }

    fn embed(&self, texts: &[Encoding], tokens: usize) -> io::Result<Array2<f32>> {
        let width = self.positions.ncols();
        let mut words = Vec::with_capacity(tokens * width);
        for &id in texts.iter().flat_map(Encoding::get_ids) {
            self.words.append(id as usize, 1, &mut words)?;
        }
        let mut states =
            Array2::from_shape_vec((tokens, width), words).map_err(io::Error::other)?;
        let places = texts
            .iter()
            .flat_map(|text| text.get_type_ids().iter().enumerate());
        for (mut state, (place, &side)) in states.rows_mut().into_iter().zip(places) {
            // RoBERTa has one type for both sides of a pair.
            let side = (side as usize).min(self.token_types.nrows() - 1);
            state += &self.token_types.row(side);
            state += &self.positions.row(self.first_position + place);
        }
        self.norm.apply(&mut states);
        Ok(states)
    }
}

impl Layer {
    fn load(weights: &Weights<'_>, number: usize, shape: &Shape) -> Result<Self> {
        let (width, inner) = (shape.hidden_size, shape.intermediate_size);
        let path = |name: &str| format!("encoder.layer.{number}.{name}");
        let linear = |name, inputs, outputs| Linear::load(weights, &path(name), inputs, outputs);
        Ok(Self {
            heads: shape.num_attention_heads,
            query: linear("attention.self.query", width, width)?,
            key: linear("attention.self.key", width, width)?,
            value: linear("attention.self.value", width, width)?,
            attention_output: linear("attention.output.dense", width, width)?,
            attention_norm: Norm::load(weights, &path("attention.output.LayerNorm"), shape)?,
            expand: linear("intermediate.dense", width, inner)?,
            contract: linear("output.dense", inner, width)?,
            output_norm: Norm::load(weights, &path("output.LayerNorm"), shape)?,
        })
    }

    fn apply(&self, states: &mut Array2<f32>, spans: &[Range<usize>]) {
        let attended = self.attend(states, spans);
        self.attention_output.add_to(states, &attended);
        self.attention_norm.apply(states);
        let mut inner = self.expand.apply(states);
        each_row(&mut inner, kernels::gelu);
        self.contract.add_to(states, &inner);
        self.output_norm.apply(states);
    }

    fn attend(&self, states: &Array2<f32>, spans: &[Range<usize>]) -> Array2<f32> {
        let [queries, keys, values] =
            [&self.query, &self.key, &self.value].map(|linear| linear.apply(states));
        let head_width = states.ncols() / self.heads;
        let scale = 1.0 / (head_width as f32).sqrt();
        let mut attended = Array2::zeros(states.dim());
        for span in spans {
            let mut shares = Array2::zeros((span.len(), span.len()));
            for head in 0..self.heads {
                let part = s![span.clone(), head * head_width..(head + 1) * head_width];
                let (queries, keys) = (queries.slice(part), keys.slice(part));
                general_mat_mul(scale, &queries, &keys.t(), 0.0, &mut shares);
                each_row(&mut shares, kernels::softmax);
                let mut output = attended.slice_mut(part);
                general_mat_mul(1.0, &shares, &values.slice(part), 0.0, &mut output);
            }
        }
        attended
    }
}

impl Linear {
    pub(super) fn load(
        weights: &Weights<'_>,
        name: &str,
        inputs: usize,
        outputs: usize,
    ) -> Result<Self> {
        Ok(Self {
            weight: weights.matrix(&format!("{name}.weight"), Some(outputs), inputs)?,
            bias: weights.vector(&format!("{name}.bias"), outputs)?,
        })
    }

    pub(super) fn apply(&self, input: &ArrayRef2<f32>) -> Array2<f32> {
        let mut output = Array2::zeros((input.nrows(), self.bias.len()));
        self.add_to(&mut output, input);
        output
    }

    fn add_to(&self, output: &mut Array2<f32>, input: &ArrayRef2<f32>) {
        *output += &self.bias;
        general_mat_mul(1.0, input, &self.weight.t(), 1.0, output);
    }
}

impl Norm {
    fn load(weights: &Weights<'_>, name: &str, shape: &Shape) -> Result<Self> {
        let vector = |part| weights.vector(&format!("{name}.{part}"), shape.hidden_size);
        Ok(Self {
            weight: vector("weight")?.to_vec(),
            bias: vector("bias")?.to_vec(),
            epsilon: shape.layer_norm_eps.unwrap_or(DEFAULT_EPSILON),
        })
    }

    fn apply(&self, states: &mut Array2<f32>) {
        each_row(states, |row| {
            kernels::layer_norm(row, &self.weight, &self.bias, self.epsilon);
        });
    }
}

/// Every matrix here is made row by row, so each row is a slice.
fn each_row(matrix: &mut Array2<f32>, apply: impl Fn(&mut [f32])) {
    let rows = matrix.rows_mut().into_iter();
    rows.filter_map(|row| row.into_slice()).for_each(apply);
}
