//! Sentence embeddings and reranking, on the CPU or at an OpenAI-compatible endpoint.
//!
//! ```no_run
//! use ctxmem_embed::{Embedder, Hub, ModelSource};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), ctxmem_embed::Error> {
//! // The first use downloads the model.
//! let embedder = Embedder::local(&ModelSource::english(), &Hub::from_env()).await?;
//! let texts = vec!["My sister keeps bees.".into(), "The ferry is late.".into()];
//! let passages = embedder.embed_passages(texts).await?;
//! let query = embedder.embed_query("Who makes honey?").await?;
//!
//! // Vectors have unit length, so their dot product is their cosine.
//! let cosine = |passage: &[f32]| passage.iter().zip(&query).map(|(a, b)| a * b).sum::<f32>();
//! assert!(cosine(&passages[0]) > cosine(&passages[1]));
//! # Ok(())
//! # }
//! ```
//!
//! Without the default feature `local`, only [`Embedder::remote`] is built. The feature `testing`
//! adds tiny models for tests. Calls need a tokio runtime with I/O and timers.

mod embedder;
mod error;
#[cfg(feature = "local")]
mod local;
mod remote;
#[cfg(feature = "testing")]
pub mod testing;

pub use embedder::Embedder;
pub use error::{Error, Result};
#[cfg(feature = "local")]
pub use local::{Hub, ModelSource, Progress, Reranker};
