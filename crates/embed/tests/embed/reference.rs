//! Agreement with sentence-transformers. `tests/reference/make.py` writes the expected values.
//!
//! The reference computes in f32, so the tolerances are those of int8.

use std::sync::LazyLock;

use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker};
use safetensors::Dtype;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    bytes_of, edit, embedder, largest_difference, reranker, rewrite_weights, tiny_embedder,
    tiny_reranker,
};

static CASES: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../reference/cases.json")).unwrap());

fn texts(key: &str) -> Vec<String> {
    let texts: Vec<(String, usize)> = serde_json::from_value(CASES[key].clone()).unwrap();
    texts
        .iter()
        .map(|(text, times)| text.repeat(*times))
        .collect()
}

fn compare(kind: &str, name: &str, rows: Vec<Vec<f32>>, tolerance: f32) {
    let record = (include_str!("../reference/expected.jsonl").lines())
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .find(|record| record["kind"] == kind && record["name"] == name);
    let expected: Vec<Vec<f32>> = serde_json::from_value(record.unwrap()["rows"].take()).unwrap();
    let largest = largest_difference(&rows.concat(), &expected.concat());
    println!("{kind}, {name}: the largest difference is {largest:e}");
    for (index, (found, expected)) in rows.iter().zip(&expected).enumerate() {
        assert!(
            largest_difference(found, expected) < tolerance,
            "{name}, row {index}: {found:?} is not {expected:?}"
        );
    }
}

async fn check_embedder(name: &str, embedder: Embedder, tolerance: f32) {
    let mut vectors = embedder.embed_passages(texts("texts")).await.unwrap();
    for query in texts("queries") {
        vectors.push(embedder.embed_query(&query).await.unwrap());
    }
    let stride = CASES["stride"].as_u64().unwrap() as usize;
    let sample = |vector: Vec<f32>| vector.into_iter().step_by(stride).collect();
    let rows = vectors.into_iter().map(sample).collect();
    compare("embedders", name, rows, tolerance);
}

async fn check_reranker(name: &str, reranker: Reranker, tolerance: f32) {
    let mut rows = Vec::new();
    for query in texts("queries") {
        rows.push(reranker.score(&query, texts("texts")).await.unwrap());
    }
    compare("rerankers", name, rows, tolerance);
}

fn changed(folder: TempDir, case: &Value) -> TempDir {
    if let Some(config) = case.get("config") {
        edit(&folder, "config.json", config);
    }
    for (file, content) in case["files"].as_object().into_iter().flatten() {
        edit(&folder, file, content);
    }
    for pair in case["rename"].as_array().into_iter().flatten() {
        let [old, new] = [0, 1].map(|side| pair[side].as_str().unwrap());
        rewrite_weights(folder.path(), |name, numbers| {
            (name.replace(old, new), Dtype::F32, bytes_of(numbers))
        });
    }
    folder
}

fn tiny_cases(kind: &str) -> impl Iterator<Item = (&String, &Value)> {
    CASES[kind]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, case)| case["hub"].is_null())
}

#[tokio::test]
async fn tiny_embedders_agree() {
    for (name, case) in tiny_cases("embedders") {
        let folder = changed(tiny_embedder(1), case);
        check_embedder(name, embedder(&folder).await.unwrap(), 5e-3).await;
    }
}

#[tokio::test]
async fn tiny_rerankers_agree() {
    for (name, case) in tiny_cases("rerankers") {
        let folder = changed(tiny_reranker(1), case);
        check_reranker(name, reranker(&folder).await.unwrap(), 0.03).await;
    }
}

#[tokio::test]
#[ignore = "downloads models"]
async fn the_english_embedder_agrees() {
    let embedder = Embedder::local(&ModelSource::english(), &Hub::from_env()).await;
    check_embedder("english", embedder.unwrap(), 0.025).await;
}

#[tokio::test]
#[ignore = "downloads models"]
async fn the_multilingual_embedder_agrees() {
    let embedder = Embedder::local(&ModelSource::multilingual(), &Hub::from_env()).await;
    check_embedder("multilingual", embedder.unwrap(), 0.025).await;
}

#[tokio::test]
#[ignore = "downloads models"]
async fn the_reranker_agrees() {
    let reranker = Reranker::local(&ModelSource::reranker(), &Hub::from_env()).await;
    check_reranker("english", reranker.unwrap(), 0.4).await;
}
