//! Ignored tests need Python, and those in `packages` need `peers/requirements.txt` as well.

mod packages;
mod protocol;

use std::time::Duration;

use ctxmem_context::Settings;
use ctxmem_engine::Engine;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_message::ToolCall;

use super::*;
use crate::{Experiment, Harness};

const BUDGET: usize = 700;

fn adapter(name: &str) -> Adapter {
    Adapter::try_from(name.to_owned()).unwrap()
}

fn parts(client: Client) -> Parts {
    Parts {
        settings: Settings::new(BUDGET),
        engine: Engine::new(client),
    }
}

fn client(server: &MockServer) -> Client {
    Client::new(server.config()).unwrap()
}

fn with_arms(arms: &str) -> Result<Experiment, Error> {
    let rest = "question = '?'\nbudgets = [700]\nmetrics = ['fact']\ndata = { turns = 30 }";
    Experiment::parse("test", &format!("{rest}\narm = [{arms}]"))
}

#[test]
fn a_definition_is_refused_for_an_unknown_peer_or_a_setting_that_it_would_ignore() {
    let refusal = |arms| with_arms(arms).err().unwrap().to_string();
    assert!(refusal("{ peer = 'nobody' }").contains("`nobody`: choose langchain/trim, "));
    assert!(refusal("{ peer = 'langchain/trim', strategy = 'mask' }").contains("only a `name`"));
    let named = with_arms("{ peer = 'a/b.py' }, { peer = 'a/b.py', name = 'c' }").unwrap();
    assert_eq!([named.arms[0].name(), named.arms[1].name()], ["b.py", "c"]);
}

#[tokio::test]
async fn a_missing_python_is_reported_with_the_packages_to_install_and_no_path() {
    let folder = tempfile::tempdir().unwrap();
    let python = Python {
        chosen: Some(folder.path().join("absent").into()),
        time_limit: Duration::from_secs(60),
    };
    let why = python
        .start(&adapter("langmem/summary"))
        .await
        .err()
        .unwrap();
    assert!(
        why.contains("`\"$CTXMEM_PYTHON\" -m pip install langchain-core=="),
        "{why}"
    );
    assert!(why.contains(" langmem==") && !why.contains("llama") && !why.contains("absent"));
}

#[tokio::test]
async fn a_peer_that_needs_a_model_is_skipped_offline() {
    let experiment = with_arms("{ strategy = 'truncate' }, { peer = 'langmem/summary' }").unwrap();
    let run = Harness::new(Client::offline())
        .run(&experiment)
        .await
        .unwrap();
    let skipped = Vec::from_iter(run.rows.iter().map(|row| row.skipped.as_deref()));
    assert_eq!(skipped, [None, Some(NEEDS_MODEL)]);
}

#[tokio::test]
async fn an_estimate_takes_a_peer_for_the_most_similar_arm() {
    let server = MockServer::start([]).unwrap();
    let harness = Harness::new(client(&server));
    let estimate = async |arm| harness.estimate(&with_arms(arm).unwrap()).await.unwrap();
    let summary = estimate("{ strategy = 'summary', prompt = 'keep-list' }").await;
    let truncate = estimate("{ strategy = 'truncate' }").await;
    assert!(summary.prompt_tokens > truncate.prompt_tokens);
    assert_eq!(estimate("{ peer = 'langmem/summary' }").await, summary);
    assert_eq!(estimate("{ peer = 'absent.py' }").await, summary);
    assert_eq!(estimate("{ peer = 'langchain/trim' }").await, truncate);
}

#[test]
fn a_message_is_the_original_only_if_it_comes_back_unchanged() {
    let call = Message::assistant("Looking.")
        .with_name("Ada")
        .with_tool_calls(vec![ToolCall::new("c", "read", "{ }")]);
    let heard = [call
        .clone()
        .with_timestamp("2024-01-02T03:04:05Z".parse().unwrap())];
    let back = |message: &Message| WireMessage::new(0, message).into_message(&heard);
    assert_eq!(back(&call), heard[0]);
    for changed in [
        call.with_text("Done."),
        Message::assistant("Looking."),
        Message::tool_result("c", "A file."),
    ] {
        assert_eq!(back(&changed).fingerprint(), changed.fingerprint());
    }
}
