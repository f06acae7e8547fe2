use ctxmem_embed::{Error, ModelSource};
use half::{bf16, f16};
use safetensors::Dtype;
use serde_json::json;

use crate::{
    edit, embedder, largest_difference, reranker, rewrite_weights, tiny_embedder, tiny_reranker,
};

#[tokio::test]
async fn many_texts_come_back_in_order_as_each_would_alone() {
    for pooling in ["mean", "cls"] {
        check_batching(pooling).await;
    }
}

async fn check_batching(pooling: &str) {
    let folder = tiny_embedder(1);
    let pooling = json!({"pooling_mode": pooling});
    edit(&folder, "1_Pooling/config.json", &pooling);
    let embedder = embedder(&folder).await.unwrap();
    let texts: Vec<_> = (0..600)
        .map(|n| format!("{n} {}", "ab ".repeat(n % 37)))
        .collect();
    let vectors = embedder.embed_passages(texts.clone()).await.unwrap();
    assert_eq!(vectors.len(), texts.len());
    for (text, vector) in texts.iter().zip(&vectors) {
        let alone = embedder.embed_query(text).await.unwrap();
        assert_eq!(vector, &alone, "{text}");
        assert!((vector.iter().map(|n| n * n).sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

#[tokio::test]
async fn no_texts_give_no_results_also_from_another_task() {
    let folders = (tiny_embedder(1), tiny_reranker(1));
    let task = tokio::spawn(async move {
        let vectors = embedder(&folders.0).await?.embed_passages(vec![]).await?;
        let scores = reranker(&folders.1).await?.score("bees", vec![]).await?;
        Ok::<_, Error>((vectors.len(), scores.len()))
    });
    assert_eq!(task.await.unwrap(), Ok((0, 0)));
}

#[tokio::test]
async fn a_text_is_read_past_long_gaps_but_not_for_ever() {
    let folder = tiny_embedder(1);
    let embedder = embedder(&folder).await.unwrap();
    let embed = async |text: &str| embedder.embed_query(text).await.unwrap();
    let with_gap = |spaces| format!("a{}b", " ".repeat(spaces));
    assert_eq!(embed(&with_gap(10_000)).await, embed("a b").await);
    assert_eq!(embed(&with_gap(10_000_000)).await, embed("a").await);
    assert_eq!(
        embed(&"蜂 a ".repeat(2_000_000)).await,
        embed(&"蜂 a ".repeat(31)).await
    );
}

#[tokio::test]
async fn the_name_of_a_special_token_is_only_text() {
    let folder = tiny_embedder(1);
    let embedder = embedder(&folder).await.unwrap();
    assert_eq!(
        embedder.embed_query("[SEP]").await.unwrap(),
        embedder.embed_query("[ sep ]").await.unwrap()
    );
}

#[tokio::test]
async fn a_name_follows_the_files_and_not_their_place() {
    let name = async |folder| embedder(&folder).await.unwrap().name().to_owned();
    // Stored vectors carry this name, so it changes only when the vectors do.
    let first = name(tiny_embedder(1)).await;
    assert_eq!(first, "folder@d90a1f994f3ef6fb+int8");
    assert_ne!(name(tiny_embedder(2)).await, first);
    let pooled = tiny_embedder(1);
    let pooling = json!({"pooling_mode": "cls"});
    edit(&pooled, "1_Pooling/config.json", &pooling);
    assert_ne!(name(pooled).await, first);
}

#[tokio::test]
async fn half_precision_weights_give_nearly_the_same_vector() {
    let embed = async |folder| embedder(&folder).await?.embed_query("bees").await;
    let exact = embed(tiny_embedder(1)).await.unwrap();
    for kind in [Dtype::F16, Dtype::BF16] {
        let folder = tiny_embedder(1);
        let narrow = |number| match kind {
            Dtype::F16 => f16::from_f32(number).to_le_bytes(),
            _ => bf16::from_f32(number).to_le_bytes(),
        };
        rewrite_weights(folder.path(), |name, numbers| {
            let bytes = numbers.into_iter().flat_map(narrow).collect();
            (name.into(), kind, bytes)
        });
        let vector = embed(folder).await.unwrap();
        assert!(largest_difference(&vector, &exact) < 5e-3, "{kind}");
    }
}

#[test]
fn a_source_is_a_short_name_a_folder_or_a_name_on_the_hub() {
    for (text, expected) in [
        ("default", ModelSource::default()),
        ("english", ModelSource::english()),
        ("multilingual", ModelSource::multilingual()),
        (
            "cross-encoder/ms-marco-MiniLM-L6-v2",
            ModelSource::reranker(),
        ),
        ("tests/reference", ModelSource::folder("tests/reference")),
    ] {
        assert_eq!(text.parse(), Ok(expected));
    }
    let long = format!("a/{}", "b".repeat(97));
    for text in [
        "", "french", "../gone", "gone/..", "/gone", "a/", "a/b/c", "a/b?c", "a/b\\c", "c:/gone",
        "a/%2e", "a/b c", &long,
    ] {
        let unknown = Error::UnknownModel(text.into());
        assert_eq!(text.parse::<ModelSource>(), Err(unknown));
    }
}
