//! Export and import.

use ctxmem_memory::{Kind, Note, Scope};
use ctxmem_message::Message;

use crate::{add, current, day, fresh, on_day, say, user};

#[tokio::test]
async fn a_round_trip_loses_nothing_and_a_second_import_adds_nothing() {
    let (from, to) = (user().await, user().await);
    let memory = on_day(&from, 0);
    let said = [
        "I live in Porto.",
        "I moved to Lisbon.",
        "Always answer in French.",
        "我对芒果过敏",
    ];
    say(&from, &memory, "talk", &said.map(Message::user)).await;
    let note = Note::new("Ship on \"Friday\"").scope(Scope::Project("shop".into()));
    let id = add(&memory, note.pinned(true).importance(0.3).expires(day(9))).await;
    memory.edit(id, "Ship on Monday").await.unwrap();
    memory.mark_used(&[id]).await.unwrap();
    let export = memory.export().await.unwrap();

    to.create(Some("talk")).await.unwrap();
    let copy = on_day(&to, 1);
    assert_eq!(copy.import(&export).await.unwrap().added, 5);
    assert_eq!(copy.export().await.unwrap(), export);
    let again = copy.import(&export).await.unwrap();
    assert_eq!((again.added, again.known), (0, 5));
}

#[tokio::test]
async fn an_old_export_does_not_bring_back_what_was_forgotten() {
    let memory = fresh().await;
    let id = add(&memory, Note::new("I live in Porto.")).await;
    let export = memory.export().await.unwrap();
    memory.forget(id, false).await.unwrap();
    assert_eq!(memory.import(&export).await.unwrap().forgotten, 1);
    assert_eq!(current(&memory).await, [""; 0]);
}

#[tokio::test]
async fn a_list_written_by_hand_is_added_as_notes() {
    let memory = fresh().await;
    let list = "[\"I live in Porto\", {\"text\": \"I moved to Lisbon\", \"expires\": \"Never\"},
        {\"text\": \"Desk 4\", \"pinned\": true, \"expires\": \"30d\"}]";
    assert_eq!(memory.import(list).await.unwrap().added, 3);
    assert_eq!(memory.import(list).await.unwrap().added, 0);
    assert_eq!(
        current(&memory).await,
        ["I live in Porto", "I moved to Lisbon", "Desk 4"]
    );
}

#[tokio::test]
async fn kinds_scopes_and_actions_are_read_in_any_letter_case() {
    let memory = fresh().await;
    let list = r#"[{"text": "Use tabs.", "kind": "RULE", "scope": "Project:Shop"}]"#;
    memory.import(list).await.unwrap();
    let export = memory.export().await.unwrap();
    let edited = export
        .replace("\"rule\"", "\"Rule\"")
        .replace("\"added\"", "\"Added\"");
    assert!(edited.contains("\"Rule\"") && edited.contains("\"Added\""));

    let user = user().await;
    let copy = on_day(&user, 0);
    copy.import(&edited).await.unwrap();
    assert_eq!(copy.export().await.unwrap(), export);
    let stored = user.memories().all().await.unwrap().remove(0);
    assert_eq!(
        (stored.kind, stored.scope),
        (Kind::Rule, Scope::Project("Shop".into()))
    );
}

#[tokio::test]
async fn a_bad_import_names_the_place_and_stores_nothing() {
    let memory = fresh().await;
    for (json, cause) in [
        ("[\"a\",\n oops]", "line 2"),
        (r#"["a", 7]"#, "entry 2 of the import: it is neither"),
        (
            r#"["a", {"txet": "b"}]"#,
            "entry 2 of the import: unknown field `txet`",
        ),
        (
            r#"["a", "b", ""]"#,
            "entry 3 of the import: a memory needs some text",
        ),
        (r#"[{"id": 1, "created": "then", "text": "a"}]"#, "entry 1"),
        (r#"{"version": 3, "memories": []}"#, "has version 3"),
        (r#"{"messages": []}"#, "neither an array nor an export"),
        (&"[".repeat(100_000), "recursion limit"),
    ] {
        let error = memory.import(json).await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(current(&memory).await, [""; 0]);
}

#[tokio::test]
async fn an_import_that_fails_late_leaves_no_memory_conversation_or_user() {
    let (from, to) = (user().await, user().await);
    let (memory, said) = (on_day(&from, 0), [Message::user("I live in Porto.")]);
    say(&from, &memory, "talk", &said).await;
    let note = Note::new("Leave this file alone.");
    add(&memory, note.scope(Scope::Conversation("talk".into()))).await;
    let export = on_day(&from, 0).export().await.unwrap();
    assert!(export.contains("conversation:talk"));

    let backwards = export.replace("\"start\": 0", "\"start\": 99");
    let error = on_day(&to, 0).import(&backwards).await.unwrap_err();
    assert!(error.to_string().contains("source"), "{error}");
    assert!(!to.exists().await.unwrap());
}
