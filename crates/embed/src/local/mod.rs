//! Models that run on this machine.

mod attention;
mod bert;
mod blocking;
mod centre;
mod cross_encoder;
mod fetch;
mod folder;
mod linear;
mod matrix;
mod runner;
mod sentence_model;
mod settings;
mod tokenizer;
mod unigram;
mod weights;

pub(crate) use cross_encoder::CrossEncoder;
pub(crate) use fetch::{discard, is_cached};
pub(crate) use sentence_model::SentenceModel;
