//! Models that run on this machine.

mod bert;
mod blocking;
mod cross_encoder;
mod fetch;
mod folder;
mod kernels;
mod runner;
mod sentence_model;
mod settings;
mod tokenizer;
mod weights;

pub(crate) use cross_encoder::CrossEncoder;
pub(crate) use fetch::{discard, is_cached};
pub(crate) use sentence_model::SentenceModel;
