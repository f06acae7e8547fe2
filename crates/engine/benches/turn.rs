//! One stored turn: a reply and a question are written to disk, and the context is assembled.

#[path = "stored/talk.rs"]
#[expect(dead_code, reason = "no vectors are needed here")]
mod talk;

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::Criterion;
use ctxmem_context::Settings;
use ctxmem_engine::{Agent, Engine};
use ctxmem_llm::Client;
use ctxmem_store::Store;

use crate::talk::Talk;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const BUDGET: usize = 3_000;
/// An odd number, so that the last is the user's.
const MESSAGES: usize = 1_001;

/// Each sample has a conversation of its own, since every turn makes it longer.
async fn time_turns(turns: u64) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(folder.path().join("turn.db")).await?;
    let agent = Agent::new(Engine::new(Client::offline()), store, Settings::new(BUDGET));
    let (mut session, mut talk) = (agent.start("ana", None).await?, Talk::new(1));
    let history: Vec<_> = (0..MESSAGES).map(|_| talk.message()).collect();
    session.append(&history).await?;
    session.context().await?;
    let start = Instant::now();
    for _ in 0..turns {
        session.append(&[talk.message(), talk.message()]).await?;
        black_box(session.context().await?);
    }
    Ok(start.elapsed())
}

fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let mut failure = None;
    criterion.bench_function("stored_turn", |b| {
        b.iter_custom(|turns| {
            runtime.block_on(time_turns(turns)).unwrap_or_else(|error| {
                failure = Some(error);
                Duration::from_secs(turns)
            })
        });
    });
    criterion.final_summary();
    failure.map_or(Ok(()), Err)
}
