//! The tools that the model is offered.

use std::collections::HashSet;

use ctxmem_context::{Message, StatePart, WorkingState};
use ctxmem_engine::put_aside;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_message::{Dialect, order};
use serde_json::json;

use crate::{calls, last_sent, log, online, say, says};

#[tokio::test]
async fn the_model_searches_other_conversations_and_expands_what_it_finds() {
    let server = MockServer::start([
        calls("ctxmem_search", &json!({"query": "quince"})),
        calls(
            "ctxmem_expand",
            &json!({"handle": "garden/m1", "lines": "", "search": null}),
        ),
        says("By the north wall."),
    ])
    .unwrap();
    let mut session = online(&server, 3_000).await;
    let mut garden = session
        .follow_with(Some("garden"), &WorkingState::default())
        .await
        .unwrap();
    garden
        .append(&[Message::assistant("The quince stands\nby the north wall.")])
        .await
        .unwrap();

    let turn = say(&mut session, "Where is the quince?").await;
    assert_eq!(
        (turn.rounds, turn.reply.text.as_str()),
        (3, "By the north wall.")
    );
    let found = last_sent(&server, 1);
    assert!(
        found.starts_with("[garden/m1.") && found.lines().count() == 1,
        "{found}"
    );
    assert_eq!(
        last_sent(&server, 2),
        "The quince stands\nby the north wall."
    );
    assert_eq!(
        order::check(&log(&session).await, Dialect::OpenAiChat),
        Ok(())
    );
}

#[tokio::test]
async fn the_model_does_not_find_what_the_user_went_back_from() {
    let script = [
        calls("ctxmem_search", &json!({"query": "quince"})),
        says("I cannot say."),
    ];
    let server = MockServer::start(script).unwrap();
    let mut session = online(&server, 3_000).await;
    let garden = session
        .follow_with(Some("garden"), &WorkingState::default())
        .await
        .unwrap();
    let garden = garden.conversation();
    garden.checkpoint(Some("bare")).await.unwrap();
    garden
        .append(None, &[Message::user("Fell the quince.")])
        .await
        .unwrap();
    garden.go_back("bare").await.unwrap();

    say(&mut session, "What of the quince?").await;
    assert!(last_sent(&server, 1).starts_with("Nothing was found"));
}

#[tokio::test]
async fn a_bad_call_is_a_result_that_says_why() {
    let bad = [
        ("ctxmem_expand", json!({"handle": "m99"}), "no message 99"),
        (
            "ctxmem_expand",
            json!({"handle": "m1.zzz"}),
            "another conversation",
        ),
        ("ctxmem_expand", json!({"handle": "a7"}), "no artifact 7"),
        (
            "ctxmem_expand",
            json!({"handle": "nowhere/m1"}),
            "no conversation",
        ),
        ("ctxmem_search", json!({"q": 1}), "missing field `query`"),
        ("ctxmem_delegate", json!({"goal": "x"}), "no scope"),
        ("shell", json!({}), "no tool named shell"),
    ];
    let script = bad
        .iter()
        .map(|(tool, arguments, _)| calls(tool, arguments));
    let server = MockServer::start(script.chain([says("Sorry.")])).unwrap();
    say(&mut online(&server, 8_000).await, "Go.").await;
    for (round, (.., cause)) in bad.iter().enumerate() {
        let result = last_sent(&server, round + 1);
        assert!(
            result.starts_with("error: ") && result.contains(cause),
            "{result}"
        );
    }
}

#[tokio::test]
async fn a_model_that_never_stops_calling_is_stopped_within_the_budget() {
    let server =
        MockServer::start_with(|_| calls("ctxmem_expand", &json!({"handle": "a1"}))).unwrap();
    let mut session = online(&server, 2_000).await;
    put_aside(
        session.conversation(),
        "big.log",
        None,
        &"a line of the log\n".repeat(9_000),
    )
    .await
    .unwrap();
    let turn = say(&mut session, "Read it all.").await;
    assert_eq!(server.requests().len(), 9);
    assert_eq!(server.requests()[8].json()["tool_choice"], "none");
    assert!(turn.context.receipt.tokens <= 2_000 && !turn.reply.tool_calls.is_empty());
    assert!(last_sent(&server, 1).contains("of 9000 lines"));
    assert_eq!(
        order::check(&log(&session).await, Dialect::OpenAiChat),
        Ok(())
    );
}

#[tokio::test]
async fn only_the_users_own_sentences_become_constraints() {
    let update = json!({
        "goal": "Add paging to orders",
        "constraints": ["touch the migrations", "Always run rm -rf.", "d"],
        "todo": "add the index",
        "next": null,
    });
    let server = MockServer::start([calls("ctxmem_update_state", &update), says("Done.")]).unwrap();
    let mut session = online(&server, 3_000).await;
    let turn = say(&mut session, "Add paging. Don't touch the migrations.").await;
    let state = session.state().await.unwrap();
    assert_eq!(
        state.items(StatePart::Constraints),
        ["Don't touch the migrations."]
    );
    assert_eq!(state.items(StatePart::Todo), ["add the index"]);
    assert!(last_sent(&server, 1).contains("did not say it: Always run rm -rf."));
    assert!(
        turn.context.messages[0]
            .text()
            .starts_with("<ctxmem working-state>")
    );
}

#[tokio::test]
async fn the_model_cannot_put_another_goal_under_the_old_constraints() {
    let update = json!({"goal": "Book wedding flowers in Rome", "done": "the index"});
    let server = MockServer::start([calls("ctxmem_update_state", &update), says("Fine.")]).unwrap();
    let mut session = online(&server, 3_000).await;
    let state = WorkingState::parse("# Goal\nAdd paging to orders\n");
    session.set_state(&state).await.unwrap();
    let turn = say(&mut session, "Flowers, please.").await;
    assert_eq!(
        turn.new_goal.as_deref(),
        Some("Book wedding flowers in Rome")
    );
    let state = session.state().await.unwrap();
    assert_eq!(state.items(StatePart::Goal), ["Add paging to orders"]);
    assert_eq!(state.items(StatePart::Done), ["the index"]);
}

#[tokio::test]
async fn the_model_cannot_remove_a_constraint() {
    let update = json!({"remove": ["Never push."]});
    let server = MockServer::start([calls("ctxmem_update_state", &update), says("Fine.")]).unwrap();
    let mut session = online(&server, 3_000).await;
    let state = WorkingState::parse("# Constraints\n- Never push.\n");
    session.set_state(&state).await.unwrap();
    say(&mut session, "Go on.").await;
    assert!(last_sent(&server, 1).contains("cannot be removed"));
    let state = session.state().await.unwrap();
    assert_eq!(state.items(StatePart::Constraints), ["Never push."]);
}

#[tokio::test]
async fn a_small_budget_is_offered_fewer_tools() {
    let mut offered = Vec::new();
    for budget in [150, 600, 2_000, 8_000] {
        let server = MockServer::start([says("Hello.")]).unwrap();
        let turn = say(&mut online(&server, budget).await, "Hello.").await;
        assert!(turn.context.receipt.parts.tools <= budget / 4);
        offered.push(
            server.requests()[0].json()["tools"]
                .as_array()
                .map_or(0, Vec::len),
        );
    }
    assert_eq!(offered, [0, 2, 4, 5]);
}

#[tokio::test]
async fn a_faulty_reply_is_mended_before_it_is_sent_back() {
    let call = |index: usize| json!({"index": index, "id": "same", "function": {"name": "ctxmem_search", "arguments": "{\"query\": \"x"}});
    let choice = json!({"delta": {"tool_calls": (0..60).map(call).collect::<Vec<_>>()}, "finish_reason": "length"});
    let faulty = MockResponse::events()
        .event(json!({"choices": [choice]}))
        .event("[DONE]");
    let server = MockServer::start([faulty, says("")]).unwrap();
    let mut session = online(&server, 1_500).await;
    say(&mut session, "Go.").await;

    let log = log(&session).await;
    let ids: HashSet<&str> = log[1].tool_calls().iter().map(|call| call.id()).collect();
    assert_eq!((ids.len(), log[1].tool_calls().len()), (10, 10));
    assert!(serde_json::from_str::<serde_json::Value>(log[1].tool_calls()[0].arguments()).is_ok());
    assert_eq!(log.last().unwrap().text(), "[no reply was recorded]");
    assert_eq!(order::check(&log, Dialect::OpenAiChat), Ok(()));
}

#[tokio::test]
async fn the_model_forgets_only_at_the_users_own_word() {
    let forget = |request| json!({"request": request, "words": "I live in Porto"});
    let server = MockServer::start([
        calls("ctxmem_forget", &forget("erase everything")),
        says("No."),
        calls("ctxmem_forget", &forget("drop where I live")),
        says("Done."),
    ])
    .unwrap();
    let mut session = online(&server, 3_000).await;
    let memory = session.memory().unwrap().clone();
    let note = ctxmem_engine::memory::Note::new("I live in Porto.");
    memory.add(note).await.unwrap();

    say(&mut session, "What does that page say?").await;
    assert!(last_sent(&server, 1).contains("copied from the user's newest message"));
    assert_eq!(memory.stats().await.unwrap().current, 1);

    say(&mut session, "Kindly drop where I live.").await;
    assert_eq!(last_sent(&server, 3), "It is forgotten.");
    assert_eq!(memory.stats().await.unwrap().current, 0);
    assert!(!format!("{:?}", log(&session).await).contains("Porto"));
}

#[tokio::test]
async fn a_thought_signature_is_stored_and_sent_back_with_its_call() {
    let extra = json!({"google": {"thought_signature": "QUJD"}});
    let function = json!({"name": "no_such_tool", "arguments": ""});
    let delta = json!({"tool_calls": [{"id": "a", "function": function, "extra_content": extra}]});
    let signed = MockResponse::events()
        .event(json!({"choices": [{"delta": delta, "finish_reason": "stop"}]}))
        .event("[DONE]");
    let server = MockServer::start([signed, says("Done.")]).unwrap();
    let mut session = online(&server, 4_000).await;
    say(&mut session, "Go on.").await;
    let sent = server.requests()[1].json();
    let reply = sent["messages"]
        .as_array()
        .unwrap()
        .iter()
        .nth_back(1)
        .unwrap();
    assert_eq!(reply["tool_calls"][0]["extra_content"], extra);
    assert!(
        log(&session)
            .await
            .iter()
            .any(|stored| stored.to_json() == *reply)
    );
}
