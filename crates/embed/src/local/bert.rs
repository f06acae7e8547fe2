//! The BERT encoder. Texts lie end to end in one matrix, a row to a token, so nothing is padded.
//! A general runtime would pad them, and would load the whole table of the vocabulary.

use std::io;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};
use tokenizers::Encoding;

use super::attention::{Span, attend};
use super::linear::{Linear, Quantized};
use super::matrix::{Matrix, add};
use super::settings::{Pooling, Settings, Shape};
use super::weights::{Table, Weights};
use crate::Result;

const DEFAULT_EPSILON: f32 = 1e-12;

pub(super) struct Bert {
    words: Table,
    positions: Matrix,
    first_position: usize,
    token_types: Matrix,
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

    /// The pooled state of each text. A sum stands for the mean, since it points the same way.
    pub(super) fn run(&self, texts: &[Encoding], pooling: Pooling) -> io::Result<Vec<Vec<f32>>> {
        let mut spans = Vec::with_capacity(texts.len());
        let mut start = 0;
        for text in texts {
            let rows = start..start + text.len();
            start = rows.end;
            spans.push(Span {
                queries: rows.clone(),
                keys: rows,
            });
        }
        let mut states = self.embed(texts)?;
        for (number, layer) in (1..).zip(&self.layers) {
            let all = Quantized::new(&states)?;
            let (keys, values) = (layer.key.apply(&all)?, layer.value.apply(&all)?);
            // When only first tokens are pooled, the last layer need not update the others.
            let updated = if number == self.layers.len() && pooling == Pooling::FirstToken {
                states = keep_first_tokens(&states, &mut spans);
                Quantized::new(&states)?
            } else {
                all
            };
            let queries = layer.query.apply(&updated)?;
            let attended = attend([&queries, &keys, &values], layer.heads, &spans)?;
            layer.update(&mut states, &attended)?;
        }
        let pool = |span: Span| states.sum_of_rows(span.queries);
        Ok(spans.into_iter().map(pool).collect())
    }

    fn embed(&self, texts: &[Encoding]) -> io::Result<Matrix> {
        let mut states = Matrix::new(Vec::new(), self.positions.width);
        for &id in texts.iter().flat_map(Encoding::get_ids) {
            self.words.append(id as usize, 1, &mut states.numbers)?;
        }
        let places = texts
            .iter()
            .flat_map(|text| text.get_type_ids().iter().enumerate());
        for (state, (place, &side)) in states.rows_mut().zip(places) {
            // RoBERTa has one type for both sides of a pair.
            let side = (side as usize).min(self.token_types.height() - 1);
            add(state, self.token_types.row(side));
            add(state, self.positions.row(self.first_position + place));
        }
        self.norm.apply(&mut states);
        Ok(states)
    }
}

fn keep_first_tokens(states: &Matrix, spans: &mut [Span]) -> Matrix {
    let mut numbers = Vec::with_capacity(spans.len() * states.width);
    for (index, span) in spans.iter_mut().enumerate() {
        numbers.extend_from_slice(states.row(span.queries.start));
        span.queries = index..index + 1;
    }
    Matrix::new(numbers, states.width)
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

    /// Adds what the tokens attended to, and then the feed-forward block.
    fn update(&self, states: &mut Matrix, attended: &Matrix) -> io::Result<()> {
        let change = self.attention_output.apply(&Quantized::new(attended)?)?;
        add(&mut states.numbers, &change.numbers);
        self.attention_norm.apply(states);
        let mut inner = self.expand.apply(&Quantized::new(states)?)?;
        Gelu {}.map_mut(&mut inner.numbers);
        let change = self.contract.apply(&Quantized::new(&inner)?)?;
        add(&mut states.numbers, &change.numbers);
        self.output_norm.apply(states);
        Ok(())
    }
}

impl Norm {
    fn load(weights: &Weights<'_>, name: &str, shape: &Shape) -> Result<Self> {
        let vector = |part| weights.vector(&format!("{name}.{part}"), shape.hidden_size);
        Ok(Self {
            weight: vector("weight")?,
            bias: vector("bias")?,
            epsilon: shape.layer_norm_eps.unwrap_or(DEFAULT_EPSILON),
        })
    }

    fn apply(&self, states: &mut Matrix) {
        let count = states.width as f32;
        for row in states.rows_mut() {
            let mean = Sum::new(row).dispatch() / count;
            let variance = SumSquareSub::new(row, mean).dispatch() / count;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + self.epsilon).sqrt(),
                element_scale: Some(&self.weight),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}
