//! The real packages, with a mock for the model.

use super::*;

const WITH_MODEL: [&str; 3] = ["langchain/summary", "llamaindex/facts", "langmem/summary"];
const REMEMBERED: &str = "The locker is number 4471.";

fn model() -> MockServer {
    let reply = format!("<facts><fact>{REMEMBERED}</fact></facts>");
    MockServer::start_with(move |_| MockResponse::chat(&reply, "stop")).unwrap()
}

/// Thirty turns between named speakers, every third with a tool.
fn conversation() -> Vec<Message> {
    let mut messages = vec![Message::system("Be brief.")];
    for turn in 0..30 {
        let text = format!("Step {turn}: what does the 仓库 report say about the late deliveries?");
        messages.push(Message::user(text).with_name("Ada"));
        if turn % 3 == 0 {
            let call = ToolCall::new(format!("c{turn}"), "read", format!("{{\"page\":{turn}}}"));
            messages.push(Message::assistant("").with_tool_calls(vec![call]));
            messages.push(Message::tool_result(
                format!("c{turn}"),
                "late, ".repeat(20),
            ));
        }
        messages.push(Message::assistant(format!(
            "Answer {turn}: they were held at the port."
        )));
    }
    messages
}

async fn after_conversation(name: &str, server: &MockServer) -> Peer {
    let mut peer = Peer::start(&adapter(name), parts(client(server))).await;
    for message in conversation() {
        peer.push(&message).await.unwrap();
    }
    peer
}

#[tokio::test]
#[ignore = "needs the peers' packages"]
async fn every_peer_keeps_the_budget_and_passes_the_newest_messages_on_as_they_were() {
    for name in WITH_MODEL
        .into_iter()
        .chain(["langchain/trim", "llamaindex/queue"])
    {
        let (server, messages) = (model(), conversation());
        let mut peer = Peer::start(&adapter(name), parts(client(&server))).await;
        let mut largest = 0;
        for (place, message) in messages.iter().enumerate() {
            peer.push(message).await.unwrap();
            if message.role() != Role::User {
                continue;
            }
            let seen = peer.context().await.unwrap().messages;
            largest = largest.max(Counter::default().request(&seen, &[]));
            let kept = Vec::from_iter(
                seen[1..]
                    .iter()
                    .skip_while(|each| !messages.contains(each))
                    .cloned(),
            );
            assert_eq!(seen[0], messages[0], "{name}");
            assert!(
                !kept.is_empty() && messages[..=place].ends_with(&kept),
                "{name}: {seen:?}"
            );
        }
        // The mock's one fact leaves most of the facts' half empty.
        let least = if name == "llamaindex/facts" {
            BUDGET / 2
        } else {
            BUDGET * 9 / 10
        };
        assert!((least..=BUDGET).contains(&largest), "{name}: {largest}");
    }
}

#[tokio::test]
#[ignore = "needs the peers' packages"]
async fn what_leaves_the_context_reaches_the_model_whose_reply_reaches_the_context() {
    for name in WITH_MODEL {
        let server = model();
        let mut peer = after_conversation(name, &server).await;
        let seen = format!("{:?}", peer.context().await.unwrap().messages);
        let sent =
            Vec::from_iter(server.requests().iter().map(|each| each.json().to_string())).concat();
        assert!(
            seen.contains(REMEMBERED) && !seen.contains("Step 0:"),
            "{name}: {seen}"
        );
        for turn in 0..30 {
            let step = format!("Step {turn}:");
            assert!(
                seen.contains(&step) || sent.contains(&step),
                "{name} lost {step}"
            );
        }
        assert!(
            sent.contains("page") && sent.contains("late, late"),
            "{name}"
        );
    }
}

#[tokio::test]
#[ignore = "needs the peers' packages"]
async fn a_peer_makes_the_same_calls_whether_or_not_the_conversation_is_replayed() {
    let mut sent = Vec::new();
    for replay in [true, false] {
        let (server, experiment) = (
            model(),
            with_arms("{ peer = 'langchain/summary' }").unwrap(),
        );
        let experiment = experiment.with_sessions(1).with_replay(replay);
        Harness::new(client(&server))
            .run(&experiment)
            .await
            .unwrap();
        sent.push(Vec::from_iter(
            server.requests().iter().map(|each| each.json()),
        ));
    }
    assert!(sent[0][0].to_string().contains("Messages to summarize"));
    assert_eq!(sent[0], sent[1]);
}

#[tokio::test]
#[ignore = "needs the peers' packages"]
async fn a_question_that_forces_a_compression_leaves_no_trace() {
    for name in WITH_MODEL {
        let mut calls = 0;
        let server = MockServer::start_with(move |_| {
            calls += 1;
            MockResponse::chat(format!("<fact>Reply {calls}.</fact>"), "stop")
        })
        .unwrap();
        let mut peer = after_conversation(name, &server).await;
        let before = peer.context().await.unwrap().messages;
        let (calls, question) = (server.requests().len(), "Why? ".repeat(300));
        let asked = peer.context_for(&question).await.unwrap().messages;
        assert!(server.requests().len() > calls, "{name}");
        assert_eq!(asked.last(), Some(&Message::user(question)), "{name}");
        assert_eq!(peer.context().await.unwrap().messages, before, "{name}");
    }
}

#[tokio::test]
#[ignore = "needs the peers' packages"]
async fn trim_messages_agrees_with_truncate_and_its_version_is_recorded() {
    let experiment = Experiment::built_in("peers").unwrap();
    let experiment = experiment
        .only_arms(&["truncate", "langchain/trim"])
        .unwrap();
    let experiment = experiment
        .with_sessions(2)
        .with_turns(30)
        .with_budgets([BUDGET]);
    // They differ on a turn that is larger than the budget, which only tools make.
    let experiment = experiment.with_tool_share(0.0);
    let run = Harness::new(Client::offline())
        .run(&experiment)
        .await
        .unwrap();
    let [own, trim] = ["truncate", "langchain/trim"].map(|arm| run.row(arm, BUDGET).unwrap());
    assert_eq!((&trim.skipped, trim.errors), (&None, 0));
    assert_eq!(trim.sizes, own.sizes);
    assert!(own.figures["evidence"].mean > 0.0);
    for key in ["fact", "evidence", "context"] {
        assert_eq!(trim.figures[key].mean, own.figures[key].mean, "{key}");
    }
    assert!(run.settings["packages"]["langchain-core"].is_string());
}
