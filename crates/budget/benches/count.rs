//! Counting and cutting, beside `tiktoken-rs` on the same text.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput};
use ctxmem_budget::Tokenizer;
use tiktoken_rs::{cl100k_base_singleton, o200k_base, o200k_base_singleton};

const ENGLISH: &str = include_str!("../tests/samples/english.txt");
const CODE: &str = include_str!("../tests/samples/code.txt");
const CHINESE: &str = include_str!("../tests/samples/chinese.txt");

fn count(criterion: &mut Criterion) {
    for (tokenizer, reference) in [
        (Tokenizer::o200k(), o200k_base_singleton()),
        (Tokenizer::cl100k(), cl100k_base_singleton()),
    ] {
        for (name, sample) in [("english", ENGLISH), ("code", CODE), ("chinese", CHINESE)] {
            let text = sample.repeat(50);
            let mut group = criterion.benchmark_group(format!("{}/{name}", tokenizer.name()));
            group.throughput(Throughput::Bytes(text.len() as u64));
            group.bench_function("ctxmem", |b| b.iter(|| tokenizer.count(black_box(&text))));
            group.bench_function("tiktoken-rs", |b| {
                b.iter(|| reference.count_ordinary(black_box(&text)));
            });
        }
    }
}

fn make_and_count(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("make_and_count");
    group.bench_function("ctxmem", |b| {
        b.iter(|| Tokenizer::o200k().count(black_box(ENGLISH)));
    });
    group.bench_function("tiktoken-rs", |b| {
        b.iter(|| o200k_base().map(|made| made.count_ordinary(black_box(ENGLISH))));
    });
}

/// Ten times the input should take ten times as long to count, and no longer to cut.
fn scaling(criterion: &mut Criterion) {
    let tokenizer = Tokenizer::o200k();
    let mut group = criterion.benchmark_group("scaling");
    for size in [100_000, 1_000_000] {
        let (run, prose) = ("a".repeat(size), ENGLISH.repeat(size / ENGLISH.len()));
        group.bench_function(format!("equal_letters/{size}"), |b| {
            b.iter(|| tokenizer.count(black_box(&run)));
        });
        group.bench_function(format!("head_1000/{size}"), |b| {
            b.iter(|| tokenizer.head(black_box(&prose), 1_000));
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    count(&mut criterion);
    make_and_count(&mut criterion);
    scaling(&mut criterion);
    criterion.final_summary();
}
