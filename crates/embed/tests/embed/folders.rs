//! Broken and unsupported models.

use std::fs;

use safetensors::Dtype;
use serde_json::json;
use tempfile::TempDir;

use crate::{
    assert_says, bytes_of, edit, embedder, reranker, rewrite_weights, tiny_embedder, tiny_reranker,
};

const REQUIRED: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

#[tokio::test]
async fn a_missing_empty_or_cut_file_is_named() {
    for file in REQUIRED {
        let folder = tiny_embedder(1);
        let path = folder.path().join(file);
        let whole = fs::read(&path).unwrap();
        for length in [0, 20, whole.len() - 1] {
            fs::write(&path, &whole[..length]).unwrap();
            assert_says(embedder(&folder).await.unwrap_err(), &[file, "it is"]);
        }
        fs::remove_file(path).unwrap();
        assert_says(embedder(&folder).await.unwrap_err(), &[file, "missing"]);
        fs::remove_dir_all(&folder).unwrap();
        assert_says(embedder(&folder).await.unwrap_err(), &["no such folder"]);
    }
}

#[tokio::test]
async fn a_config_that_cannot_be_run_says_why() {
    for (change, cause) in [
        (json!({"model_type": "mpnet"}), "\"mpnet\" is not supported"),
        (json!({"hidden_act": "relu"}), "\"relu\" is not supported"),
        (json!({"position_embedding_type": "alibi"}), "alibi"),
        (json!({"num_attention_heads": 0}), "does not divide"),
        (json!({"num_attention_heads": 5}), "does not divide"),
        (json!({"hidden_size": -1}), "malformed"),
        (json!({"hidden_size": 1_u64 << 40}), "does not fit"),
        (json!({"max_position_embeddings": 512}), "does not fit"),
        (json!({"max_position_embeddings": 1}), "fewer than 8"),
        (json!({"num_hidden_layers": u64::MAX}), "layer.2.attention"),
        (json!([]), "not supported"),
    ] {
        let folder = tiny_embedder(1);
        edit(&folder, "config.json", &change);
        assert_says(embedder(&folder).await.unwrap_err(), &[cause]);
    }
}

#[tokio::test]
async fn steps_that_would_change_the_vector_are_refused() {
    let pooling = "1_Pooling/config.json";
    let dense = json!([{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]);
    for (file, change, cause) in [
        ("modules.json", dense, "2_Dense"),
        (pooling, json!({"pooling_mode_max_tokens": true}), "max"),
        (pooling, json!({"pooling_mode": ["mean", "cls"]}), "cls"),
        (pooling, json!({"include_prompt": false}), "prompt"),
    ] {
        let folder = tiny_embedder(1);
        let prompts = json!({"prompts": {"query": "ask: "}});
        edit(&folder, "config_sentence_transformers.json", &prompts);
        edit(&folder, file, &change);
        let error = embedder(&folder).await.unwrap_err();
        assert_says(error, &[file, cause, "not supported"]);
    }
}

#[tokio::test]
async fn pooling_is_not_guessed_when_its_file_was_left_behind() {
    let folder = tiny_embedder(1);
    let modules = json!([{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]);
    edit(&folder, "modules.json", &modules);
    let error = embedder(&folder).await.unwrap_err();
    assert_says(error, &["1_Pooling/config.json", "missing"]);
}

#[tokio::test]
async fn each_kind_of_model_is_refused_as_the_other() {
    let error = embedder(&tiny_reranker(1)).await.unwrap_err();
    assert_says(error, &["not an embedder"]);
    let error = reranker(&tiny_embedder(1)).await.unwrap_err();
    assert_says(error, &["must be a cross-encoder"]);
}

#[tokio::test]
async fn integer_weights_are_refused() {
    let folder = tiny_embedder(1);
    rewrite_weights(folder.path(), |name, numbers| {
        (name.into(), Dtype::I32, bytes_of(numbers))
    });
    assert_says(embedder(&folder).await.unwrap_err(), &["is I32"]);
}

/// An embedder and a reranker with NaN in each row of the tensors whose name holds `part`.
fn with_nan(part: &str) -> [TempDir; 2] {
    let folders = [tiny_embedder(1), tiny_reranker(1)];
    for folder in &folders {
        rewrite_weights(folder.path(), |name, mut numbers| {
            if name.contains(part) {
                numbers.iter_mut().step_by(32).for_each(|n| *n = f32::NAN);
            }
            (name.into(), Dtype::F32, bytes_of(numbers))
        });
    }
    folders
}

#[tokio::test]
async fn weights_that_are_not_numbers_give_an_error_and_no_result() {
    let folders = with_nan("value.weight");
    let cause = ["value.weight", "not finite"];
    assert_says(embedder(&folders[0]).await.unwrap_err(), &cause);
    assert_says(reranker(&folders[1]).await.unwrap_err(), &cause);

    // These rows are only read when a text needs them.
    let folders = with_nan("word_embeddings");
    let vector = embedder(&folders[0]).await.unwrap().embed_query("a").await;
    assert_says(vector.unwrap_err(), &["not finite"]);
    let reranker = reranker(&folders[1]).await.unwrap();
    let scores = reranker.score("a", vec!["b".into()]).await;
    assert_says(scores.unwrap_err(), &["not finite"]);
}

#[tokio::test]
async fn a_tokenizer_that_does_not_fit_the_weights_gives_an_error() {
    let foreign = json!({"type": "BertProcessing", "cls": ["[CLS]", 9000], "sep": ["[SEP]", 3]});
    for (processor, cause) in [(foreign, "id 9000"), (json!(null), "no special tokens")] {
        let folder = tiny_embedder(1);
        let change = json!({"post_processor": processor});
        edit(&folder, "tokenizer.json", &change);
        let vector = embedder(&folder).await.unwrap().embed_query("").await;
        assert_says(vector.unwrap_err(), &[cause]);
    }
}
