//! AdaGrad on the cross-entropy, regularised by dropout.

use ctxmem_extract::scorer::training::{BUCKETS, Features, Row, encode, softmax};

use crate::augment;
use crate::data::{Class, Example};
use crate::random::Random;

const EPOCHS: u8 = 30;

/// The first learning rate. It falls to 0 in a straight line.
const RATE: f32 = 0.5;

/// Where each sum of squared gradients starts. It keeps a rare feature's first steps small.
const FIRST_SQUARES: f32 = 0.1;

/// Every sentence moves the bias, so it takes smaller steps.
const BIAS_RATE: f32 = 0.01;

/// The percentage of features hidden at each step, so that no sentence is learned by one rare word.
const DROPOUT: usize = 50;

/// What a synthetic negative counts for, beside a labelled sentence.
const SYNTHETIC_WEIGHT: f32 = 0.35;

/// The contents of a weights file for `examples`.
pub(crate) fn fit(examples: &[&Example]) -> Vec<u8> {
    let mut learner = Learner {
        weights: vec![[0.0; 2]; BUCKETS],
        squares: vec![[FIRST_SQUARES; 2]; BUCKETS],
        bias: [0.0; 2],
    };
    let mut random = Random::default();
    for epoch in 0..EPOCHS {
        let rate = RATE * (1.0 - f32::from(epoch) / f32::from(EPOCHS));
        let negatives = augment::negatives(examples, &mut random);
        let labelled = examples.iter().map(|e| (&e.features, e.class, rate));
        let synthetic = negatives
            .iter()
            .map(|(features, class)| (features, *class, rate * SYNTHETIC_WEIGHT));
        let mut steps: Vec<_> = labelled.chain(synthetic).collect();
        steps.sort_by_cached_key(|_| random.below(u32::MAX as usize));
        for (features, class, rate) in steps {
            learner.step(&drop_out(features, &mut random), class, rate);
        }
    }
    encode(&learner.weights, learner.bias)
}

fn drop_out(features: &Features, random: &mut Random) -> Vec<(usize, f32)> {
    let scale = 100.0 / (100 - DROPOUT) as f32;
    let kept = features
        .values
        .iter()
        .filter(|_| random.below(100) >= DROPOUT);
    kept.map(|&(bucket, value)| (bucket, value * scale))
        .collect()
}

struct Learner {
    weights: Vec<Row>,
    /// The sum of each weight's squared gradients.
    squares: Vec<Row>,
    bias: Row,
}

impl Learner {
    fn step(&mut self, values: &[(usize, f32)], class: Class, rate: f32) {
        let chances = softmax([0, 1].map(|k| {
            let terms = values
                .iter()
                .map(|&(bucket, value)| self.weights[bucket][k] * value);
            self.bias[k] + terms.sum::<f32>()
        }));
        for (k, scored) in [Class::Instruction, Class::Lasting].into_iter().enumerate() {
            let error = f32::from(class == scored) - chances[k];
            self.bias[k] += BIAS_RATE * rate * error;
            for &(bucket, value) in values {
                let (gradient, squares) = (error * value, &mut self.squares[bucket][k]);
                *squares += gradient * gradient;
                self.weights[bucket][k] += rate * gradient / squares.sqrt();
            }
        }
    }
}
