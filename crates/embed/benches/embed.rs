//! What batching gains, and what an over-long text costs. The first run downloads two models.
#![allow(clippy::unwrap_used, missing_docs)]

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker};
use tokio::runtime::Builder;

const SENTENCE: &str = "The night ferry left late, so we ate soup on the quay. ";

fn models(criterion: &mut Criterion) {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let hub = Hub::from_env();
    let load = || {
        runtime
            .block_on(Embedder::local(&ModelSource::default(), &hub))
            .unwrap()
    };
    let embedder = load();
    let embed = |texts| runtime.block_on(embedder.embed_passages(texts)).unwrap();
    let reranker = runtime
        .block_on(Reranker::local(&ModelSource::reranker(), &hub))
        .unwrap();
    let passages: Vec<_> = (0..64).map(|n| SENTENCE.repeat(1 + n % 4)).collect();

    let mut group = criterion.benchmark_group("default");
    group.sample_size(10);
    group.bench_function("load", |bench| bench.iter(load));
    group.bench_function("a query", |bench| {
        bench.iter(|| runtime.block_on(embedder.embed_query(SENTENCE)).unwrap());
    });
    group.bench_function("64 passages, one at a time", |bench| {
        bench.iter(|| Vec::from_iter(passages.iter().map(|text| embed(vec![text.clone()]))));
    });
    for (name, texts) in [
        ("64 passages, together", passages.clone()),
        ("a text at the limit", vec![SENTENCE.repeat(40)]),
        ("a text of 10 MB", vec![SENTENCE.repeat(182_000)]),
    ] {
        group.bench_function(name, |bench| {
            bench.iter_batched(|| texts.clone(), embed, BatchSize::PerIteration);
        });
    }
    group.bench_function("64 passages, reranked", |bench| {
        bench.iter(|| {
            runtime
                .block_on(reranker.score("Why soup?", passages.clone()))
                .unwrap()
        });
    });
    group.finish();
}

criterion_group!(benches, models);
criterion_main!(benches);
