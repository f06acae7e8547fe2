//! The working state, settling a phase, and a change of goal.

use ctxmem_context::{Message, StatePart, WorkingState};

use crate::{offline, say, small_talk, store, text};
use ctxmem_engine::put_aside;
use ctxmem_message::ToolCall;

#[tokio::test]
async fn no_compaction_touches_the_state_and_a_restart_keeps_it() {
    let agent = offline(&store().await, 600);
    let written = "## Goal\nShip paging.\n\n## Mine\n*odd*   spacing";
    let mut session = agent.start("ana", Some("work")).await.unwrap();
    session
        .set_state(&WorkingState::parse(written))
        .await
        .unwrap();
    for _ in 0..10 {
        session.append(&small_talk(20)).await.unwrap();
        assert!(text(&session.context().await.unwrap()).contains(written));
        session = agent.resume("ana", "work").await.unwrap();
    }
    let error = session
        .set_state(&WorkingState::parse(&"word ".repeat(400)))
        .await
        .unwrap_err();
    assert!(error.to_string().contains("half the budget of 600"));
    assert!(session.state().await.unwrap().to_string().contains(written));
}

#[tokio::test]
async fn settling_writes_the_conclusions_and_starts_afresh() {
    let agent = offline(&store().await, 3_000);
    let mut session = agent.start("ana", Some("work")).await.unwrap();
    let phase = [
        Message::user("Add paging to the orders page. Never touch db/migrations."),
        Message::assistant("We decided to use cursors."),
    ];
    session
        .append(&[phase.to_vec(), small_talk(5)].concat())
        .await
        .unwrap();
    let state = session.settle(&["The index is enough."]).await.unwrap();
    assert!(
        state.items(StatePart::Goal).is_empty() && state.items(StatePart::Constraints).is_empty()
    );
    assert_eq!(state.items(StatePart::Findings), ["The index is enough."]);
    let log = state.items(StatePart::Log);
    assert!(log[0].ends_with(" user: Add paging to the orders page. Never touch db/migrations."));
    assert!(log[1].ends_with(" you: We decided to use cursors."));

    let mut session = agent.resume("ana", "work").await.unwrap();
    let context = say(&mut session, "Proceed.").await.context;
    assert_eq!(context.messages.len(), 1);
    assert!(text(&context).contains(state.to_string().trim()) && text(&context).contains("m1-12."));
    assert!(
        say(&mut session, "What of the comets?")
            .await
            .reply
            .text
            .contains("comets")
    );
    let again = session.settle(&[]).await.unwrap().to_string();
    assert_eq!(again.matches("Never touch db/migrations.").count(), 1);
}

#[tokio::test]
async fn a_change_of_goal_is_noticed_and_the_old_constraints_stay_behind() {
    let agent = offline(&store().await, 2_000);
    let cases = [
        ("Switching gears: what wine goes with fish?", true),
        ("Help me plan a wedding dinner in Rome.", true),
        ("换个话题，周末去哪里爬山？", true),
        ("Help me add an index for paging the orders.", false),
        ("The cursor is wrong, so try something else.", false),
        ("Is the failing test unrelated to paging?", false),
        ("Add a new task to the queue for each order.", false),
        ("What time is it in Rome?", false),
    ];
    for (line, is_new) in cases {
        let mut session = agent.start("ana", None).await.unwrap();
        session
            .set_state(&WorkingState::parse("Goal: add paging to orders"))
            .await
            .unwrap();
        say(&mut session, "Leave src/orders.rs alone.").await;
        assert_eq!(
            say(&mut session, line).await.new_goal.is_some(),
            is_new,
            "{line}"
        );

        let mut next = session
            .follow_with(None, &WorkingState::default())
            .await
            .unwrap();
        assert!(!text(&say(&mut next, "Which wine?").await.context).contains("alone"));
    }
}

#[tokio::test]
async fn rules_displace_old_turns_and_a_settling_that_would_lose_one_is_refused() {
    let mut session = offline(&store().await, 1_000)
        .start("ana", None)
        .await
        .unwrap();
    let rules = |state: &WorkingState| state.to_string().matches("Never touch src/").count();
    let mut settled = 0;
    let error = loop {
        let rule = format!("Never touch src/file{settled}.rs.");
        let decision = format!("We decided to use queue number {settled} for the orders.");
        session
            .append(&[Message::user(rule), Message::assistant(decision)])
            .await
            .unwrap();
        match session.settle(&[]).await {
            Ok(state) => assert_eq!(rules(&state), settled + 1, "{state}"),
            Err(error) => break error,
        }
        settled += 1;
    };
    assert!(
        settled > 20 && error.to_string().contains("half the budget"),
        "{settled}: {error}"
    );
    let state = session.state().await.unwrap();
    assert_eq!(rules(&state), settled);
}

#[tokio::test]
async fn a_hand_off_carries_what_was_put_aside_and_handles_that_still_read() {
    let store = store().await;
    let agent = offline(&store, 4_000);
    let mut old = agent
        .clone()
        .with_system_prompt("Be brief.")
        .start("ana", Some("old"))
        .await
        .unwrap();
    let call = ToolCall::new("c", "shell", r#"{"command": "make"}"#);
    let work = [
        Message::user("Fix the billing exporter. Do not touch src/legacy.rs. Is [m1] the label?"),
        Message::assistant("").with_tool_calls(vec![call]),
        Message::tool_result("c", "KeyError: 'sku'"),
    ];
    old.append(&work).await.unwrap();
    put_aside(old.conversation(), "notes", None, "Zinc yaks jog.")
        .await
        .unwrap();
    let (hand_off, user) = (old.hand_off().await.unwrap(), store.user("ana").unwrap());
    hand_off
        .start(&user, Some("new"), Some(old.conversation()))
        .await
        .unwrap();

    let mut new = agent.resume("ana", "new").await.unwrap();
    let seen = text(&new.context_for("Go on.").await.unwrap());
    assert!(
        seen.starts_with("[system] Be brief.") && seen.contains("a1.v1: notes"),
        "{seen}"
    );
    assert!(
        seen.contains("put old/ before it") && seen.contains("Is [m1] the label?"),
        "{seen}"
    );
    let handle = format!("old/{}", &seen[seen.find("m4.").unwrap()..][..6]);
    assert_eq!(
        new.read(&handle.parse().unwrap(), &Default::default())
            .await
            .unwrap()
            .text,
        "KeyError: 'sku'"
    );

    say(&mut old, "New task: write a poem about rain.").await;
    let hand_off = old.hand_off().await.unwrap();
    assert_eq!(hand_off.new_task_at, Some(5));
    assert!(
        hand_off.state.to_string().contains("poem")
            && !hand_off.state.to_string().contains("legacy")
    );
}
