//! The next turn on a history that has been fitted, beside the first.

use anyhow::{Context, Result};
use comfy_table::Table;
use ctxmem_context::{Fitter, Message, Settings};
use ctxmem_engine::{Agent, Engine};
use ctxmem_llm::Client;
use ctxmem_message::{Dialect, Role};
use ctxmem_proxy::{Caller, Relay};
use ctxmem_store::Store;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::texts::{self, BUDGET};
use super::timing::{medians, ratio, timed};

const ROUNDS: usize = 7;
/// Enough turns that compactions and snapshots are in the mean.
const TURNS: usize = 32;

pub(super) fn measure(history: &[Message], table: &mut Table) -> Result<()> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let turns = later_turns(history);
    let times: [f64; 6] = medians(ROUNDS, || {
        let [a, b] = in_memory(history, &turns)?;
        let [c, d] = stored(&runtime, history, &turns)?;
        let [e, f] = relayed(&runtime, history, &turns)?;
        Ok([a, b, c, d, e, f])
    })?;
    let ways = ["in memory", "stored", "in the proxy"];
    for (way, [first, next]) in ways.into_iter().zip(times.as_chunks().0) {
        table.add_row(ratio(
            &format!("the next turn, {way}"),
            *next,
            "its first",
            *first,
        ));
    }
    Ok(())
}

/// Replies and questions from all over the history, said again at its end.
fn later_turns(history: &[Message]) -> Vec<[Message; 2]> {
    let said = |role: Role| {
        let all: Vec<&Message> = history.iter().filter(|m| m.role() == role).collect();
        let text = move |turn: usize| all.get(turn * all.len() / TURNS).map(|m| m.text());
        (0..TURNS).map(move |turn| text(turn).unwrap_or("Go on."))
    };
    let pairs = said(Role::Assistant).zip(said(Role::User));
    let turn = |(reply, question)| [Message::assistant(reply), Message::user(question)];
    pairs.map(turn).collect()
}

pub(super) fn fit_cold(settings: &Settings, history: &[Message]) -> Result<(Fitter, f64)> {
    // A message may remember its hash, so each round reads them anew.
    let messages = texts::read(&texts::as_json(history))?;
    let (fitter, seconds) = timed(|| {
        let mut fitter = Fitter::new(settings.clone());
        fitter.extend(messages);
        fitter.fit().map(|_| fitter)
    });
    Ok((fitter?, seconds))
}

fn in_memory(history: &[Message], turns: &[[Message; 2]]) -> Result<[f64; 2]> {
    let (mut fitter, first) = fit_cold(&Settings::new(BUDGET), history)?;
    let (done, later) = timed(|| {
        turns.iter().try_for_each(|turn| {
            fitter.extend(turn.clone());
            fitter.fit().map(drop)
        })
    });
    done?;
    Ok([first, later / TURNS as f64])
}

fn agent(runtime: &Runtime, folder: &tempfile::TempDir) -> Result<Agent> {
    let store = runtime.block_on(Store::open(folder.path().join("bench.db")))?;
    let engine = Engine::new(Client::offline());
    Ok(Agent::new(engine, store, Settings::new(BUDGET)))
}

/// Storing what is new in SQLite, synced to disk, and assembling the context.
fn stored(runtime: &Runtime, history: &[Message], turns: &[[Message; 2]]) -> Result<[f64; 2]> {
    let folder = tempfile::tempdir()?;
    let mut session = runtime.block_on(agent(runtime, &folder)?.start("ana", None))?;
    let mut take = |messages: &[Message]| -> Result<f64> {
        let turn = async {
            session.append(messages).await?;
            session.context().await
        };
        let (context, seconds) = timed(|| runtime.block_on(turn));
        context?;
        Ok(seconds)
    };
    let first = take(history)?;
    let later: f64 = turns.iter().map(|turn| take(turn)).sum::<Result<_>>()?;
    Ok([first, later / TURNS as f64])
}

/// From the bytes of a request with the whole history to those that go upstream, without HTTP.
fn relayed(runtime: &Runtime, history: &[Message], turns: &[[Message; 2]]) -> Result<[f64; 2]> {
    let folder = tempfile::tempdir()?;
    let (relay, caller) = (Relay::new(agent(runtime, &folder)?), Caller::unnamed("ana"));
    let mut sent = Vec::new();
    let mut take = |messages: &[Message]| -> Result<f64> {
        sent.extend_from_slice(messages);
        let body = json!({"model": "gpt-5", "messages": texts::as_json(&sent)}).to_string();
        let (outgoing, seconds) = timed(|| {
            let fitted = runtime.block_on(relay.fit(body.as_bytes(), Dialect::OpenAiChat, &caller));
            fitted.map(|relayed| relayed?.outgoing().body)
        });
        outgoing?.context("the request was not fitted")?;
        Ok(seconds)
    };
    let first = take(history)?;
    let later: f64 = turns.iter().map(|turn| take(turn)).sum::<Result<_>>()?;
    Ok([first, later / TURNS as f64])
}
