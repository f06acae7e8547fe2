//! Embedding at an endpoint, in requests that it will take.

use std::sync::OnceLock;

use ctxmem_llm::Client;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

const MAX_BATCH_TEXTS: usize = 64;
const MAX_BATCH_BYTES: usize = 128 * 1024;
/// A token is at least a byte, so this much always fits the common limit of 8,192 tokens.
const MAX_TEXT_BYTES: usize = 8000;
/// Any model takes a text this short, so refusing one has some other cause.
const MIN_TEXT_BYTES: usize = 128;
/// Servers that have no code for an input over their limit say so in these words.
const TOO_LARGE: [&str; 5] = [
    "too large",
    "too long",
    "context length",
    "batch size",
    "max context size",
];

pub(crate) struct Remote {
    client: Client,
    model: String,
    name: String,
    dimensions: OnceLock<usize>,
}

impl Remote {
    pub(crate) fn new(client: Client, model: String) -> Self {
        let endpoint = client.endpoint();
        let host = endpoint.split('/').nth(2).unwrap_or(endpoint);
        // The path tells deployments apart, but some gateways put a key in it.
        let name = format!("{model}@{host}/{:08x}", xxh3_64(endpoint.as_bytes()) >> 32);
        Self {
            client,
            model,
            name,
            dimensions: OnceLock::new(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) async fn embed(&self, mut texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        for text in &mut texts {
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
            // OpenAI refuses the empty string.
            if text.is_empty() {
                text.push(' ');
            }
        }
        let mut vectors = Vec::with_capacity(texts.len());
        let mut batch_size = MAX_BATCH_TEXTS;
        while vectors.len() < texts.len() {
            let batch = next_batch(&mut texts[vectors.len()..], batch_size);
            match self.client.embed(&self.model, batch).await {
                Ok(more) => {
                    self.check_dimensions(&more)?;
                    vectors.extend(more);
                    batch_size = (batch_size + batch_size.div_ceil(4)).min(MAX_BATCH_TEXTS);
                }
                // Only a text that is refused alone is cut, so no vector depends on its batch.
                Err(error) if is_too_large(&error) => match batch {
                    [text] if text.len() <= MIN_TEXT_BYTES => return Err(error.into()),
                    [text] => text.truncate(text.floor_char_boundary(text.len() * 2 / 3)),
                    several => batch_size = several.len() / 2,
                },
                Err(error) => return Err(error.into()),
            }
        }
        Ok(vectors)
    }

    fn check_dimensions(&self, vectors: &[Vec<f32>]) -> Result<()> {
        let now = vectors.first().map_or(0, Vec::len);
        let before = *self.dimensions.get_or_init(|| now);
        if now != before {
            let cause = format!("its vectors changed from {before} to {now} numbers");
            return Err(Error::run(&self.name, cause));
        }
        Ok(())
    }
}

fn next_batch(texts: &mut [String], batch_size: usize) -> &mut [String] {
    let mut bytes = 0;
    let fitting = texts.iter().take(batch_size).take_while(|text| {
        bytes += text.len();
        bytes <= MAX_BATCH_BYTES
    });
    let count = fitting.count();
    &mut texts[..count]
}

fn is_too_large(error: &ctxmem_llm::Error) -> bool {
    use ctxmem_llm::Error::{Api, ContextTooLong};
    match error {
        ContextTooLong { .. } => true,
        Api {
            status, message, ..
        } => {
            let message = message.to_lowercase();
            *status == Some(413) || TOO_LARGE.iter().any(|words| message.contains(words))
        }
        _ => false,
    }
}
