//! The default model, which these tests download.

use ctxmem_embed::{Embedder, Hub, ModelSource};

use crate::dot;

async fn default_model() -> Embedder {
    let embedder = Embedder::local(&ModelSource::default(), &Hub::from_env()).await;
    embedder.unwrap()
}

#[tokio::test]
#[ignore = "downloads models"]
async fn the_centre_is_the_mean_of_its_texts() {
    let texts = include_str!("../../src/local/centre/texts.txt").lines();
    let texts = texts.map(String::from).collect();
    let vectors = default_model().await.embed_passages(texts).await.unwrap();
    let mean = |at: usize| vectors.iter().map(|each| each[at]).sum::<f32>() / vectors.len() as f32;
    let mean: Vec<_> = (0..384).map(mean).collect();
    // It is 0.73 without centring.
    assert!(dot(&mean, &mean).sqrt() < 0.03);
}

#[tokio::test]
#[ignore = "downloads models"]
async fn a_question_is_near_its_answer_in_any_language_and_far_from_other_texts() {
    let embedder = default_model().await;
    let query = embedder.embed_query("Who keeps bees?").await.unwrap();
    let cosine = async |text: &str| {
        let vectors = embedder.embed_passages(vec![text.into()]).await.unwrap();
        dot(&vectors[0], &query)
    };
    for text in [
        "My sister has two hives on her roof.",
        "我姐姐在楼顶养蜜蜂。",
        "Meine Schwester hält Bienen.",
    ] {
        assert!(cosine(text).await > 0.3, "{text}");
    }
    for text in ["The night ferry left late.", "夜班渡轮晚点了。"] {
        assert!(cosine(text).await < 0.15, "{text}");
    }
}
