//! What each call costs as the data grows, and what the bounded searches still find.
//!
//! The text is generated, and no model is involved.

#[path = "../tests/store/corpus.rs"]
mod corpus;

use std::error::Error;
use std::time::{Duration, Instant};

use ctxmem_message::{Message, Timestamp};
use ctxmem_recall::Searchable;
use ctxmem_recall::{Hit, Index, Query};
use ctxmem_store::{Conversation, Filter, Forgetting, Kind, Memories, Memory, Order, Store};

use corpus::{COMMONEST, Corpus, word};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const SIZES: [usize; 3] = [1_000, 10_000, 100_000];
const ROUNDS: usize = 200;
const TOP: usize = 10;

struct Filled {
    store: Store,
    messages: Vec<Message>,
    talk: Conversation,
    facts: Vec<String>,
    memories: Memories,
}

async fn fill(store: Store, size: usize) -> Result<Filled> {
    let (mut corpus, user) = (Corpus::new(1), store.user("ada")?);
    let messages = corpus.chat(size);
    let facts: Vec<_> = (0..size).map(|_| corpus.sentence(8)).collect();
    let memory = |(at, text): (usize, &String)| {
        let mut memory = Memory::new(
            text,
            [Kind::Fact, Kind::Preference, Kind::Rule, Kind::Decision][at % 4],
            Timestamp::now(),
        );
        (memory.subject, memory.pinned) = (Some(word(at % 100)), at < 10);
        memory
    };
    let started = Instant::now();
    let talk = user.import(None, messages.clone()).await?;
    let for_messages = started.elapsed();
    let memories = user.memories();
    memories
        .import(facts.iter().enumerate().map(memory).collect())
        .await?;
    println!(
        "{size}: messages imported in {for_messages:.2?} and memories in {:.2?}; {} MB",
        started.elapsed() - for_messages,
        store.stats().await?.bytes / 1_000_000
    );
    Ok(Filled {
        store,
        messages,
        talk,
        facts,
        memories,
    })
}

/// Prints the median time at each size. The sizes take turns, so that they share any noise.
async fn time(
    name: &str,
    all: &[Filled],
    call: impl AsyncFn(&Filled, &mut Corpus) -> Result,
) -> Result {
    let mut times = SIZES.map(|_| Vec::new());
    for round in 0..ROUNDS {
        for (filled, times) in all.iter().zip(&mut times) {
            let started = Instant::now();
            call(filled, &mut Corpus::new(1000 + round as u64)).await?;
            times.push(started.elapsed());
        }
    }
    let [small, middle, large]: [Duration; 3] =
        times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    let ratios = (
        middle.div_duration_f64(small),
        large.div_duration_f64(middle),
    );
    println!(
        "{name:<28}{small:>10.2?}{middle:>10.2?}{large:>10.2?}   x{:.2} x{:.2}",
        ratios.0, ratios.1
    );
    Ok(())
}

async fn time_calls(all: &[Filled]) -> Result {
    let now = Filter::at(Timestamp::now()).visible_from(None, None);
    time("recall", all, async |filled, corpus| {
        let (text, context) = (corpus.sentence(8), corpus.sentence(40));
        filled
            .talk
            .recall(&Query::new(&text).context(&context).limit(600), usize::MAX)
            .await?;
        Ok(())
    })
    .await?;
    time("memory search", all, async |filled, corpus| {
        filled
            .memories
            .search(&corpus.sentence(8), &now, TOP)
            .await?;
        Ok(())
    })
    .await?;
    time("memory search, common words", all, async |filled, _| {
        let words = Vec::from_iter((COMMONEST..COMMONEST + 8).map(word));
        filled.memories.search(&words.join(" "), &now, TOP).await?;
        Ok(())
    })
    .await?;
    time("memory search, scan", all, async |filled, _| {
        filled.memories.search("who am I", &now, TOP).await?;
        Ok(())
    })
    .await?;
    time("six lists of memories", all, async |filled, _| {
        for filter in [
            now.clone().kind(Kind::Rule),
            now.clone().pinned(true),
            now.clone(),
        ] {
            for order in [Order::Newest, Order::MostImportant] {
                filled.memories.list(&filter, order, 0, TOP).await?;
            }
        }
        Ok(())
    })
    .await
}

/// Asks for a text with `known` of its words and `others` that it lacks.
fn question(text: &str, known: usize, others: usize, corpus: &mut Corpus) -> String {
    let words = corpus
        .0
        .choose_multiple(text.trim_end_matches('.').split(' '), known);
    format!("{} {}", words.join(" "), corpus.sentence(others))
}

async fn count_found(filled: &Filled) -> Result {
    let (mut index, mut corpus) = (Index::default(), Corpus::new(2));
    for message in &filled.messages {
        index.push(Searchable::of(message).document());
    }
    println!(
        "\nIn the top {TOP}, of {ROUNDS} sought among {}:",
        index.len()
    );
    for (known, others) in [(4, 0), (3, 3), (2, 0), (2, 4)] {
        let mut found = [0; 3];
        for _ in 0..ROUNDS {
            let target = corpus.0.usize(..index.len() / 2) * 2;
            let has_target =
                |hits: Vec<Hit>| usize::from(hits.iter().any(|hit| hit.turn == target));
            let text = question(filled.messages[target].text(), known, others, &mut corpus);
            let query = Query::new(&text).limit(TOP);
            found[0] += has_target(filled.talk.recall(&query, index.len()).await?);
            found[1] += has_target(index.search(&query));

            let text = question(&filled.facts[target], known, others, &mut corpus);
            let best = filled
                .memories
                .search(&text, &Filter::at(Timestamp::now()), TOP)
                .await?;
            found[2] += usize::from(
                best.iter()
                    .any(|found| found.memory.text == filled.facts[target]),
            );
        }
        let [stored, whole, memory] = found;
        println!(
            "{known} of its words, {others} others: store {stored}, whole index {whole}; memories {memory}"
        );
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result {
    // `cargo test --all-targets` runs this too.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let (folder, mut all) = (tempfile::tempdir()?, Vec::new());
    for size in SIZES {
        all.push(
            fill(
                Store::open(folder.path().join(size.to_string())).await?,
                size,
            )
            .await?,
        );
    }
    time_calls(&all).await?;
    time("append two messages", &all, async |filled, corpus| {
        filled.talk.append(None, &corpus.chat(2)).await?;
        Ok(())
    })
    .await?;
    count_found(&all[SIZES.len() - 1]).await?;
    for filled in &all {
        let (started, megabytes) = (
            Instant::now(),
            filled.store.stats().await?.bytes / 1_000_000,
        );
        let forgetting = Forgetting::new([], Timestamp::now()).messages(|_, _, _| None);
        filled.memories.forget(forgetting).await?;
        println!("forgetting in {megabytes} MB: {:.2?}", started.elapsed());
    }
    Ok(())
}
