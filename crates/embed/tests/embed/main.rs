//! The crate as its callers see it. Every connection goes to a mock server on 127.0.0.1, except
//! in the ignored tests, which download real models.
#![allow(clippy::unwrap_used, clippy::panic)]

mod default_model;
mod downloads;
mod folders;
mod local;
mod reference;
mod remote;

use std::fs;
use std::path::Path;

use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker, Result, testing};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use tempfile::TempDir;

fn tiny_embedder(seed: u64) -> TempDir {
    let folder = TempDir::new().unwrap();
    testing::write_tiny_embedder(&folder, seed).unwrap();
    folder
}

fn tiny_reranker(seed: u64) -> TempDir {
    let folder = TempDir::new().unwrap();
    testing::write_tiny_reranker(&folder, seed).unwrap();
    folder
}

fn no_hub() -> Hub {
    Hub::new("unused").with_offline(true)
}

async fn embedder(folder: &TempDir) -> Result<Embedder> {
    Embedder::local(&ModelSource::folder(folder.path()), &no_hub()).await
}

async fn reranker(folder: &TempDir) -> Result<Reranker> {
    Reranker::local(&ModelSource::folder(folder.path()), &no_hub()).await
}

/// Sets the fields of `change` in a JSON file, or makes it the whole file.
fn edit(folder: &TempDir, file: &str, change: &Value) {
    let path = folder.path().join(file);
    let mut content = change.clone();
    if let (Ok(before), Some(fields)) = (fs::read(&path), change.as_object()) {
        content = serde_json::from_slice(&before).unwrap();
        content.as_object_mut().unwrap().extend(fields.clone());
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content.to_string()).unwrap();
}

/// Gives each tensor the name, type and bytes that `change` makes of its name and numbers.
fn rewrite_weights(folder: &Path, change: impl Fn(&str, Vec<f32>) -> (String, Dtype, Vec<u8>)) {
    let path = folder.join("model.safetensors");
    let bytes = fs::read(&path).unwrap();
    let changed: Vec<_> = SafeTensors::deserialize(&bytes)
        .unwrap()
        .iter()
        .map(|(name, tensor)| {
            let numbers = tensor.data().as_chunks().0.iter().copied();
            let numbers = numbers.map(f32::from_le_bytes).collect();
            (change(name, numbers), tensor.shape().to_vec())
        })
        .collect();
    let views = changed.iter().map(|((name, kind, data), shape)| {
        (name, TensorView::new(*kind, shape.clone(), data).unwrap())
    });
    fs::write(path, safetensors::serialize(views, None).unwrap()).unwrap();
}

fn bytes_of(numbers: Vec<f32>) -> Vec<u8> {
    numbers.into_iter().flat_map(f32::to_le_bytes).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    let differences = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    differences.max_by(f32::total_cmp).unwrap()
}

#[track_caller]
fn assert_says(error: impl ToString, parts: &[&str]) {
    let error = error.to_string();
    for part in parts {
        assert!(error.contains(part), "{part:?} is not in: {error}");
    }
}
