//! What is forgotten is gone, and stays gone.

use ctxmem_memory::Verdict::{Add, Ignore};
use ctxmem_memory::{LongTermMemory, MemoryId, Note};
use ctxmem_message::{Message, ToolCall, Transcript};
use ctxmem_store::{SearchOptions, Store, User};
use serde_json::json;

use crate::{add, current, day, found, fresh, hear, on_day, say, user, verdicts};

async fn id_of(memory: &LongTermMemory, query: &str) -> MemoryId {
    let all = memory.current().with_history();
    memory.search(query, &all, 1).await.unwrap()[0].memory.id
}

pub(crate) async fn texts(user: &User, name: &str) -> Vec<String> {
    let messages = user
        .open(name)
        .await
        .unwrap()
        .messages(0..100)
        .await
        .unwrap();
    messages
        .iter()
        .map(|message| message.text().to_owned())
        .collect()
}

#[tokio::test]
async fn copies_and_names_are_hidden_and_the_rest_is_left() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let cases = [
        (
            "Hi. I live in Porto. I work at Acme. Any tips?",
            "Hi. [forgotten]. I work at Acme. Any tips?",
        ),
        (
            "Got it, you live in Porto. What next?",
            "Got it, you [forgotten]. What next?",
        ),
        (
            "From the context:\n> user: I live in Porto",
            "From the context:\n> user: [forgotten]",
        ),
        (
            "Since you're based in PORTO, take the metro.",
            "Since you're based in [forgotten], take the metro.",
        ),
        ("Many people live in cities.", ""),
        ("I live in Portofino.", ""),
    ];
    let message = |(at, (text, _)): (usize, &(&str, &str))| match at {
        0 => Message::user(*text),
        _ => Message::assistant(*text),
    };
    let messages: Vec<_> = cases.iter().enumerate().map(message).collect();
    say(&user, &memory, "talk", &messages).await;
    let talk = user.open("talk").await.unwrap();
    talk.set_state("# Goal\n- I live in Porto\n- find a flat")
        .await
        .unwrap();
    talk.fork(None, Some("fork")).await.unwrap();

    memory
        .forget(id_of(&memory, "Porto").await, false)
        .await
        .unwrap();
    let expected = cases.map(|(before, after)| if after.is_empty() { before } else { after });
    assert_eq!(texts(&user, "talk").await, expected);
    assert_eq!(texts(&user, "fork").await, expected);
    assert_eq!(
        talk.info().await.unwrap().state,
        "# Goal\n- [forgotten]\n- find a flat"
    );
    assert_eq!(current(&memory).await, ["I work at Acme."]);
    assert_eq!(talk.originals(0..1).await.unwrap()[0].text(), cases[0].0);
}

#[tokio::test]
async fn chinese_is_hidden_too() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let said = [
        Message::user("我叫李明，住在杭州。"),
        Message::assistant("好的，你住在杭州。杭州的西湖很美。你妹妹住在杭州吗？"),
    ];
    say(&user, &memory, "talk", &said).await;
    memory
        .forget(id_of(&memory, "杭州").await, true)
        .await
        .unwrap();
    assert_eq!(
        texts(&user, "talk").await,
        [
            "[forgotten]。",
            "好的，你住在[forgotten]。[forgotten]的西湖很美。你妹妹住在[forgotten]吗？"
        ]
    );
}

#[tokio::test]
async fn a_purge_leaves_no_byte_in_the_files() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path().join("memory.db")).await.unwrap();
    let user = store.user("ada").unwrap();
    let memory = on_day(&user, 0);
    let fact = "I live in Zanzibar.";
    let call = ToolCall::new("a", "note", json!({"name": fact}).to_string());
    let mut messages = vec![
        Message::user(format!("I work at Acme. {fact}")),
        Message::assistant("Noting that.").with_tool_calls(vec![call]),
        Message::tool_result("a", json!({"saved": [fact]}).to_string()),
    ];
    let thinking =
        json!({"type": "thinking", "thinking": "The user lives in Zanzibar.", "signature": "s"});
    let others = [
        json!([{"role": "assistant", "content": "Fine.", "reasoning_content": fact}]),
        json!({"system": "Be brief.", "messages": [{"role": "user", "content": "Hi"},
            {"role": "assistant", "content": [thinking, {"type": "text", "text": "Hello."}]}]}),
    ];
    for other in others {
        let transcript = Transcript::parse(other.to_string().as_bytes()).unwrap();
        messages.extend(transcript.messages().last().cloned());
    }
    say(&user, &memory, "talk", &messages).await;
    let holds = |word: &str| {
        std::fs::read_dir(folder.path()).unwrap().any(|file| {
            let bytes = std::fs::read(file.unwrap().path()).unwrap();
            String::from_utf8_lossy(&bytes)
                .to_lowercase()
                .contains(word)
        })
    };
    assert!(holds("zanzibar"));

    let forgotten = memory
        .forget(id_of(&memory, "Zanzibar").await, true)
        .await
        .unwrap();
    assert_eq!(
        (
            forgotten.changed.memories.len(),
            forgotten.changed.messages.len()
        ),
        (1, 5)
    );
    assert!(forgotten.changed.erased && holds("acme"));
    assert!(!holds("zanzibar"));
    assert_eq!(found(&memory, "Where do I live?").await, [""; 0]);
    assert!(
        user.search("Zanzibar", &SearchOptions::new(5))
            .await
            .unwrap()
            .is_empty()
    );

    let left = user
        .open("talk")
        .await
        .unwrap()
        .messages(0..9)
        .await
        .unwrap();
    assert_eq!(
        left[1].tool_calls()[0].arguments(),
        r#"{"name":"[forgotten]."}"#
    );
    assert_eq!(
        (left[4].text(), left[4].has_signed_thinking()),
        ("Hello.", false)
    );
}

#[tokio::test]
async fn old_messages_cannot_teach_it_again_but_the_user_can() {
    let user = user().await;
    let on = |text, n| [Message::user(text).with_timestamp(day(n))];
    say(
        &user,
        &on_day(&user, 1),
        "talk",
        &on("I'm allergic to peanuts.", 1),
    )
    .await;
    let memory = on_day(&user, 5);
    memory
        .forget(id_of(&memory, "peanuts").await, false)
        .await
        .unwrap();

    let memory = on_day(&user, 9);
    let talk = user.open("talk").await.unwrap();
    assert_eq!(memory.learn_conversation(&talk).await.unwrap(), []);
    let reworded = say(&user, &memory, "import", &on("i am ALLERGIC to peanuts", 2)).await;
    assert_eq!(verdicts(&reworded), [Ignore]);
    assert_eq!(
        verdicts(&hear(&memory, &["I'm allergic to peanuts."]).await),
        [Ignore]
    );

    let again = say(&user, &memory, "new", &on("I'm allergic to peanuts.", 8)).await;
    assert_eq!(verdicts(&again), [Add]);
    memory
        .forget(id_of(&memory, "peanuts").await, false)
        .await
        .unwrap();
    assert_eq!(
        memory
            .add(Note::new("I'm allergic to peanuts."))
            .await
            .unwrap()
            .verdict,
        Add
    );
}

#[tokio::test]
async fn no_other_memory_keeps_a_copy_and_none_is_lost_with_it() {
    let memory = fresh().await;
    for text in [
        "I work at Acme and I live in Porto.",
        "I moved to Lisbon.",
        "I like tea.",
        "I like tea parties.",
    ] {
        add(&memory, Note::new(text)).await;
    }
    let live = memory.search("Acme", &memory.current(), 1).await.unwrap();
    memory.forget(live[0].memory.id, true).await.unwrap();
    memory
        .forget(id_of(&memory, "I like tea.").await, true)
        .await
        .unwrap();
    assert_eq!(
        current(&memory).await,
        ["I moved to Lisbon.", "I like tea parties."]
    );
    assert!(!memory.export().await.unwrap().contains("Acme"));
}
