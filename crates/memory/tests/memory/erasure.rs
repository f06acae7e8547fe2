//! What a forgetting leaves to the user, and erasing that.

use ctxmem_memory::{Forgotten, LongTermMemory, Note};
use ctxmem_message::{Message, ToolCall, Transcript};
use ctxmem_store::IncomingHistory;
use serde_json::json;

use crate::forgetting::texts;
use crate::{add, current, on_day, say, user};

async fn erase(memory: &LongTermMemory, handle: &str, text: Option<&str>) -> Forgotten {
    let (name, handle) = handle.split_once('/').unwrap();
    let erased = memory.erase(name, handle.parse().unwrap(), text).await;
    erased.unwrap()
}

#[tokio::test]
async fn paraphrases_are_shown_with_handles_that_erase_them() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let said = [
        Message::user("I'm allergic to peanuts."),
        Message::assistant("No satay for you, then."),
        Message::user("Plan a picnic."),
        Message::assistant("Bring a rug. Mind your peanut allergy."),
    ];
    let learned = say(&user, &memory, "talk", &said).await;
    let id = learned[0].memory.as_ref().unwrap().id;
    let remaining = memory.forget(id, true).await.unwrap().remaining;
    let shown = Vec::from_iter(remaining.iter().map(|passage| &*passage.text));
    assert_eq!(
        shown,
        ["Mind your peanut allergy.", "No satay for you, then."]
    );

    let handle = |at: usize| format!("talk/{}", remaining[at].handle.as_ref().unwrap());
    erase(&memory, &handle(0), Some(shown[0])).await;
    erase(&memory, &handle(1), None).await;
    assert_eq!(
        texts(&user, "talk").await,
        [
            "[forgotten].",
            "[forgotten]",
            "Plan a picnic.",
            "Bring a rug. [forgotten]."
        ]
    );
    assert_eq!(user.stats().await.unwrap().hidden, 0);
}

#[tokio::test]
async fn an_erased_message_takes_its_copies_and_its_memories_and_no_twin() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let said = ["Yes", "I work at Brastow Logistics.", "Yes", "I like tea."].map(Message::user);
    say(&user, &memory, "talk", &said).await;
    let talk = user.open("talk").await.unwrap();
    talk.set_state("- I work at Brastow Logistics\n- Yes")
        .await
        .unwrap();
    talk.fork(None, Some("fork")).await.unwrap();
    erase(&memory, "talk/m1-2", None).await;
    for name in ["talk", "fork"] {
        assert_eq!(
            texts(&user, name).await,
            ["[forgotten]", "[forgotten]", "Yes", "I like tea."]
        );
    }
    assert_eq!(talk.info().await.unwrap().state, "- [forgotten]\n- Yes");
    assert_eq!(current(&memory).await, ["I like tea."]);
}

#[tokio::test]
async fn an_erased_reply_keeps_its_calls_and_nothing_that_it_said() {
    let user = user().await;
    let blocks = json!([{"type": "thinking", "thinking": "secret", "signature": "s"}, {"type": "text", "text": "secret"},
        {"type": "tool_use", "id": "a", "name": "look", "input": {"for": "secret"}}]);
    let mut said = vec![
        Message::assistant("secret").with_tool_calls(vec![ToolCall::new(
            "a",
            "look",
            "[\"secret\"]",
        )]),
        Message::tool_result("a", "secret"),
    ];
    for body in [
        json!({"system": "Hi.", "messages": [{"role": "user", "content": "Go"}, {"role": "assistant", "content": blocks}]}),
        json!([{"role": "assistant", "content": "Fine.", "reasoning_content": "secret"}]),
    ] {
        let transcript = Transcript::parse(body.to_string().as_bytes()).unwrap();
        said.extend(transcript.messages().last().cloned());
    }
    let talk = user.import(Some("t"), said.clone()).await.unwrap();
    erase(&on_day(&user, 0), "t/m1-4", None).await;
    for (old, new) in said.iter().zip(talk.originals(0..4).await.unwrap()) {
        assert!(!new.to_json().to_string().contains("secret"), "{new:?}");
        let ids = |m: &Message| Vec::from_iter(m.tool_calls().iter().map(|c| c.id().to_owned()));
        assert_eq!(
            (ids(old), old.tool_call_id(), old.role()),
            (ids(&new), new.tool_call_id(), new.role())
        );
    }
}

#[tokio::test]
async fn no_resent_history_brings_back_what_was_erased() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let sent = [
        "My sister is getting divorced.",
        "Oh",
        "It was in Bergen, I think.",
        "Go on.",
    ]
    .map(Message::user);
    let record = async |name: &str| {
        let history = memory.guarded(IncomingHistory::new(sent.to_vec()).named(name));
        let mut own = sent.clone();
        user.record(history).await.unwrap().hide_in(&mut own);
        own.map(|message| message.text().to_owned())
    };
    record("first").await;
    erase(&memory, "first/m1", None).await;
    memory.erase_text("bergen").await.unwrap();
    for name in ["first", "copy"] {
        let left = [
            "[forgotten]",
            "Oh",
            "It was in [forgotten], I think.",
            "Go on.",
        ];
        assert_eq!(record(name).await, left);
        assert_eq!(texts(&user, name).await, left);
    }
}

#[tokio::test]
async fn a_text_goes_from_memories_too() {
    let memory = on_day(&user().await, 0);
    for text in [
        "Bergen",
        "The cabin near Bergen has a sauna.",
        "I like tea.",
    ] {
        add(&memory, Note::new(text)).await;
    }
    let erased = memory.erase_text("Bergen").await.unwrap();
    assert_eq!(
        [erased.changed.memories.len(), erased.reworded.len()],
        [1, 1]
    );
    assert_eq!(
        current(&memory).await,
        ["The cabin near [forgotten] has a sauna.", "I like tea."]
    );
}

#[tokio::test]
async fn a_wrong_request_names_its_fault_and_erases_nothing() {
    let user = user().await;
    let memory = on_day(&user, 0);
    say(&user, &memory, "t", &[Message::user("Hello there.")]).await;
    for (handle, text, cause) in [
        ("x/m1", None, "no conversation named"),
        ("t/m1-2", None, "2"),
        ("t/m1.zzz", None, "m1.zzz"),
        ("t/m1", Some("hell"), "does not hold that text"),
        ("t/m1", Some(" "), "has 1 to"),
    ] {
        let (name, handle) = handle.split_once('/').unwrap();
        let error = memory
            .erase(name, handle.parse().unwrap(), text)
            .await
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(texts(&user, "t").await, ["Hello there."]);
}
