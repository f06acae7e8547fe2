//! Asking for embeddings, and checking what comes back.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::Remote;
use super::response::body_text;
use crate::wire::retry::Failure;
use crate::wire::server_error;
use crate::{Error, Result};

/// About 500 vectors of 4,096 numbers, written out as indented JSON.
const MAX_BYTES: usize = 64 * 1024 * 1024;

#[derive(Deserialize)]
struct List<'a> {
    #[serde(borrow)]
    data: Vec<Item<'a>>,
}

#[derive(Deserialize)]
struct Item<'a> {
    index: Option<usize>,
    #[serde(borrow)]
    embedding: &'a RawValue,
}

impl Remote {
    pub(crate) async fn embed(&self, model: &str, inputs: &[String]) -> Result<Vec<Vec<f32>>> {
        let body = json!({"model": model, "input": inputs}).to_string();
        let mut retries = 0;
        loop {
            match self.attempt_embeddings(body.clone(), inputs.len()).await {
                Ok(vectors) => return Ok(vectors),
                Err(failure) => self.back_off(failure, retries).await?,
            }
            retries += 1;
        }
    }

    async fn attempt_embeddings(
        &self,
        body: String,
        count: usize,
    ) -> Result<Vec<Vec<f32>>, Failure> {
        let mut reader = self.post(&self.url.embeddings, body, false).await?;
        let body = reader.whole(MAX_BYTES).await?;
        let text = &*body_text(&body);
        let vectors = serde_json::from_str(text)
            .map_err(|error| format!("{error}: {text}"))
            .and_then(|list| in_order(list, count));
        vectors.map_err(|cause| match serde_json::from_str(text) {
            Ok(json) if server_error::is_error(&json) => server_error::from_payload(&json),
            _ => Error::MalformedEmbeddings(cause).into(),
        })
    }
}

fn in_order(list: List<'_>, count: usize) -> Result<Vec<Vec<f32>>, String> {
    if list.data.len() != count {
        let found = list.data.len();
        return Err(format!("it has {found} vectors for {count} inputs"));
    }
    let mut vectors = vec![Vec::new(); count];
    let mut length = None;
    for (place, item) in list.data.into_iter().enumerate() {
        let index = item.index.unwrap_or(place);
        let slot = vectors
            .get_mut(index)
            .filter(|slot| slot.is_empty())
            .ok_or_else(|| format!("the index {index} is repeated or out of range"))?;
        *slot = numbers(item.embedding)
            .filter(|vector| !vector.is_empty() && vector.iter().all(|n| n.is_finite()))
            .ok_or_else(|| format!("vector {index} is not a list of finite numbers"))?;
        let (first, this) = (*length.get_or_insert(slot.len()), slot.len());
        if first != this {
            return Err(format!("it mixes vectors of {first} and {this} numbers"));
        }
    }
    Ok(vectors)
}

/// Reads a JSON array, or little-endian `f32`s in base64.
fn numbers(embedding: &RawValue) -> Option<Vec<f32>> {
    let Ok(encoded) = serde_json::from_str::<String>(embedding.get()) else {
        return serde_json::from_str(embedding.get()).ok();
    };
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let (numbers, rest) = bytes.as_chunks();
    rest.is_empty()
        .then(|| numbers.iter().copied().map(f32::from_le_bytes).collect())
}
