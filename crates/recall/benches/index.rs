//! Indexing and search, at two sizes and on awkward text.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ctxmem_recall::{Document, Index, Query, Source};

/// Seeded draws in which small numbers are common and large ones rare, as words are.
struct Zipf(u64);

impl Zipf {
    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        f64::from(limit).powf((self.0 >> 40) as f64 / f64::from(1 << 24)) as u32
    }

    fn english_word(&mut self) -> String {
        let syllables = [
            "ba", "ri", "ton", "mel", "su", "dor", "ka", "pi", "ne", "lo", "gar",
        ];
        let number = self.below(20_000) as usize;
        let places =
            (0..=number.ilog(11)).map(|place| syllables[number / 11_usize.pow(place) % 11]);
        places
            .chain([[" ", "s ", "ed ", "ing "][number % 4]])
            .collect()
    }

    fn chinese_character(&mut self) -> String {
        char::from_u32(0x4E00 + self.below(3000))
            .into_iter()
            .collect()
    }
}

/// Short user turns and long replies in turn, of about 200 words on average.
fn chat(turns: usize, word: fn(&mut Zipf) -> String, stop: &str) -> Vec<String> {
    let mut random = Zipf(1);
    let mut sentence = || (0..14).map(|_| word(&mut random)).collect::<String>() + stop;
    (0..turns)
        .map(|turn| (0..[3, 25][turn % 2]).map(|_| sentence()).collect())
        .collect()
}

fn index(chat: &[String]) -> Index {
    let mut index = Index::default();
    for (text, source) in chat
        .iter()
        .zip([Source::User, Source::Assistant].iter().cycle())
    {
        index.push(Document::new(text, *source));
    }
    index
}

fn benchmarks(c: &mut Criterion) {
    let english = |turns| chat(turns, Zipf::english_word, "end. ");
    let mut group = c.benchmark_group("push");
    group.sample_size(10);
    for (name, chat) in [
        ("english, 500 turns", english(500)),
        ("english, 5000 turns", english(5000)),
        (
            "chinese, 500 turns",
            chat(500, Zipf::chinese_character, "。"),
        ),
        ("one letter", vec!["a".repeat(1_000_000)]),
        ("base64", vec!["q3Zp+Lk9/xT0bWc".repeat(70_000)]),
    ] {
        group.throughput(Throughput::Bytes(
            chat.iter().map(|text| text.len() as u64).sum(),
        ));
        group.bench_function(name, |b| b.iter(|| index(black_box(&chat))));
    }
    group.finish();

    for turns in [500, 5000] {
        let chat = english(turns);
        let (index, query) = (index(&chat), Query::new(&chat[0]));
        c.bench_function(&format!("search/{turns} turns"), |b| {
            b.iter(|| index.search(black_box(&query)))
        });
    }
}

criterion_group!(benches, benchmarks);
criterion_main!(benches);
