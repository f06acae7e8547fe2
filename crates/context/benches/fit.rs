//! Fitting a generated chat and a generated agent session: from cold, and for one more turn.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BatchSize, Criterion};
use ctxmem_context::{Fitter, Message, Settings, strategy};
use ctxmem_message::{ToolCall, Transcript};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const BUDGET: usize = 3_000;
const SETS: [&str; 3] = ["chat-en", "chat-zh", "agent-en"];

/// The first conversation of a set in the workspace's `data/generated`.
fn conversation(set: &str) -> Result<Vec<Message>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/generated");
    let lines = std::fs::read_to_string(format!("{folder}/{set}.jsonl"))?;
    let first = lines.lines().next().unwrap_or_default();
    Ok(Transcript::parse(first.as_bytes())?.messages().to_vec())
}

fn fitted(settings: Settings, messages: &[Message]) -> Result<Fitter> {
    let mut fitter = Fitter::new(settings);
    fitter.extend(messages.iter().cloned());
    black_box(fitter.fit()?);
    Ok(fitter)
}

/// One message with `count` calls, their results, and two more turns.
fn parallel_calls(count: usize) -> Vec<Message> {
    let ids = (0..count).map(|number| format!("call_{number}"));
    let calls = ids.clone().map(|id| ToolCall::new(id, "get_order", "{}"));
    let mut messages = vec![
        Message::user("Fetch every order."),
        Message::assistant("").with_tool_calls(calls.collect::<Vec<_>>()),
    ];
    messages.extend(ids.map(|id| Message::tool_result(id, "shipped")));
    messages.extend([Message::assistant("All shipped."), Message::user("Thanks.")]);
    messages
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for set in SETS {
        let messages = conversation(set)?;
        let (earlier, last_turn) = messages.split_at(messages.len() - 2);
        let mut group = criterion.benchmark_group(set);
        for name in ["truncate", "summary", "managed"] {
            let settings = Settings::new(BUDGET).with_strategy(strategy::by_name(name)?);
            // A failure would be quick, and would pass for speed.
            fitted(settings.clone(), &messages)?;
            group.bench_function(format!("{name}/cold"), |b| {
                b.iter(|| fitted(settings.clone(), &messages));
            });
            let next_turn = |fitter: &mut Result<Fitter>| {
                let fitter = fitter.as_mut().ok()?;
                fitter.extend(last_turn.iter().cloned());
                fitter.fit().ok()
            };
            group.bench_function(format!("{name}/next_turn"), |b| {
                let warm = || fitted(settings.clone(), earlier);
                b.iter_batched_ref(warm, next_turn, BatchSize::PerIteration);
            });
        }
    }
    // Tenfold calls should take about ten times as long.
    for count in [2_000, 20_000] {
        let messages = parallel_calls(count);
        fitted(Settings::new(BUDGET), &messages)?;
        criterion.bench_function(&format!("parallel_calls/{count}"), |b| {
            b.iter(|| fitted(Settings::new(BUDGET), &messages));
        });
    }
    criterion.final_summary();
    Ok(())
}
