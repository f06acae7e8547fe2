//! What was learned goes with the messages that said it.

use ctxmem_llm::mock::MockServer;
use ctxmem_memory::{LongTermMemory, Note, Place, Verdict};
use ctxmem_message::Message;
use ctxmem_store::User;
use serde_json::json;

use crate::model::{deciding, with_model};
use crate::{add, current, day, on_day, say, user, verdicts};

/// Says `text`, on which a model gives this verdict about this memory.
async fn tell(user: &User, conversation: &str, on: i64, text: &str, verdict: &str, id: u64) {
    let ids = Vec::from_iter((id > 0).then_some(id));
    let reply = deciding(json!([{"verdict": verdict, "ids": ids, "quote": text}]));
    let server = MockServer::start([reply]).unwrap();
    let (memory, message) = (
        with_model(user, &server),
        Message::user(text).with_timestamp(day(on)),
    );
    let decisions = say(user, &memory, conversation, &[message]).await;
    assert_eq!(decisions[0].verdict.to_string(), verdict);
}

async fn delete(user: &User, conversation: &str) -> LongTermMemory {
    let conversation = user.open(conversation).await.unwrap();
    conversation.delete().await.unwrap();
    on_day(user, 50)
}

#[tokio::test]
async fn notes_and_edits_outlast_a_conversation_that_also_said_them() {
    let user = user().await;
    let memory = on_day(&user, 0);
    add(&memory, Note::new("I have a dog.")).await;
    let said = ["I have a dog.", "I am vegetarian.", "I live in Porto."];
    let learned = say(&user, &memory, "a", &said.map(Message::user)).await;
    assert_eq!(learned[0].verdict, Verdict::Merge);
    add(&memory, Note::new(said[1])).await;
    let home = learned[2].memory.as_ref().unwrap().id;
    memory.edit(home, "I live in Braga.").await.unwrap();

    let memory = delete(&user, "a").await;
    assert_eq!(
        current(&memory).await,
        ["I have a dog.", "I am vegetarian.", "I live in Braga."]
    );
    let export = memory.export().await.unwrap();
    assert!(!export.contains("Porto") && export.contains("detached"));
}

#[tokio::test]
async fn nothing_is_learned_from_a_message_that_is_no_longer_there() {
    let user = user().await;
    let (memory, place) = (on_day(&user, 0), Place::default().conversation("a"));
    let said = [Message::user("I live in Porto.")];
    user.import(Some("a"), said.to_vec()).await.unwrap();
    delete(&user, "a").await;
    let learn = async || verdicts(&memory.learn(&place, 0, &said).await.unwrap());

    assert_eq!(learn().await, []);
    let namesake = user.create(Some("a")).await.unwrap();
    assert_eq!(learn().await, [Verdict::Ignore]);
    namesake
        .append(None, &[Message::user("Hello.")])
        .await
        .unwrap();
    assert_eq!(learn().await, [Verdict::Ignore]);
    assert_eq!(current(&memory).await, [""; 0]);
}

#[tokio::test]
async fn what_a_deleted_conversation_had_replaced_holds_again() {
    let user = user().await;
    tell(&user, "a", 1, "I live in Porto.", "add", 0).await;
    tell(&user, "b", 2, "I moved to Lisbon.", "supersede", 1).await;
    tell(&user, "b", 3, "I moved to Faro.", "supersede", 2).await;
    tell(&user, "c", 4, "I moved to Braga.", "supersede", 3).await;

    let memory = delete(&user, "b").await;
    assert_eq!(current(&memory).await, ["I moved to Braga."]);
    let export = memory.export().await.unwrap();
    assert!(!export.contains("Lisbon") && !export.contains("Faro"));
    let memory = delete(&user, "c").await;
    let back = memory.search("Porto", &memory.current(), 5).await.unwrap();
    assert_eq!((back.len(), back[0].memory.held_until), (1, None));
}

#[tokio::test]
async fn a_memory_with_another_source_keeps_only_the_words_of_that_one() {
    let (short, full) = ("I have a dog.", "I have a dog named Biscuit.");
    for texts in [[short, full], [full, short]] {
        let user = user().await;
        tell(&user, texts[0], 1, texts[0], "add", 0).await;
        tell(&user, texts[1], 2, texts[1], "merge", 1).await;

        let memory = delete(&user, full).await;
        assert_eq!(current(&memory).await, [short]);
        assert!(!memory.export().await.unwrap().contains("Biscuit"));
        let found = memory.search("dog", &memory.current(), 1).await.unwrap();
        let kept = &found[0].memory;
        assert_eq!(kept.said, day(if texts[0] == short { 1 } else { 2 }));
        assert_eq!(
            (kept.sources.len(), &*kept.sources[0].conversation),
            (1, short)
        );
        assert_eq!(current(&delete(&user, short).await).await, [""; 0]);
    }
}
