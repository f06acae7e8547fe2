//! Histories that are sent again and again.

use std::time::Duration;

use ctxmem_message::{Message, Timestamp};
use ctxmem_store::{Expiring, IncomingHistory, Recorded, SearchOptions, User};

use super::{ALL, day, forgetting, open, talk, texts, user};

fn history(texts: &[impl AsRef<str>]) -> Vec<Message> {
    let said = |(index, text): (usize, &str)| match index % 2 {
        0 => Message::user(text),
        _ => Message::assistant(text),
    };
    texts
        .iter()
        .map(AsRef::as_ref)
        .enumerate()
        .map(said)
        .collect()
}

async fn record(user: &User, texts: &[impl AsRef<str>]) -> Recorded {
    user.record(IncomingHistory::new(history(texts)).named("t"))
        .await
        .unwrap()
}

async fn held(user: &User, name: &str) -> String {
    texts(&user.open(name).await.unwrap().messages(ALL).await.unwrap()).join(" ")
}

#[tokio::test]
async fn only_what_is_new_is_stored() {
    let user = user().await;
    assert_eq!(record(&user, &["a"]).await.known, 0);
    assert_eq!(record(&user, &["a", "b", "c"]).await.known, 1);
    assert_eq!(record(&user, &["a", "b", "c"]).await.known, 3);
    assert_eq!(held(&user, "t").await, "a b c");
    assert_eq!(user.stats().await.unwrap().messages, 3);
}

#[tokio::test]
async fn a_new_system_prompt_is_the_same_conversation() {
    let user = user().await;
    for (prompt, said) in [("noon", &["a"][..]), ("night", &["a", "b", "c"])] {
        let messages = [vec![Message::system(prompt)], history(said)].concat();
        user.record(IncomingHistory::new(messages).named("t"))
            .await
            .unwrap();
    }
    assert_eq!(held(&user, "t").await, "night a b c");
    assert_eq!(user.stats().await.unwrap().conversations, 1);
}

#[tokio::test]
async fn an_edit_is_set_aside_where_no_search_finds_it() {
    let user = user().await;
    record(&user, &["a", "b", "shellfish", "d", "e"]).await;
    let edited = record(&user, &["a", "b", "x"]).await;
    assert_eq!((held(&user, "t").await, edited.known), ("a b x".into(), 2));
    let found = user.search("shellfish", &SearchOptions::new(5)).await;
    assert!(found.unwrap().is_empty());
    let is_whole = |messages: &[Message]| messages.len() == 5;
    let earlier = edited.conversation.earlier_forms(0..5, is_whole).await;
    assert_eq!(
        texts(&earlier.unwrap().unwrap()).join(" "),
        "a b shellfish d e"
    );

    record(&user, &["a", "b", "shellfish", "d", "e", "f", "g"]).await;
    assert_eq!(held(&user, "t").await, "a b shellfish d e f g");
    assert_eq!(user.stats().await.unwrap().conversations, 1);
    assert_eq!(record(&user, &["other"]).await.info.name, "t.1");
}

#[tokio::test]
async fn an_edit_behind_a_checkpoint_keeps_the_checkpoint() {
    let user = user().await;
    let first = record(&user, &["a", "b", "c"]).await;
    first.conversation.checkpoint(Some("kept")).await.unwrap();
    record(&user, &["a", "b", "x"]).await;
    assert_eq!(record(&user, &["a", "b", "x", "y", "z"]).await.known, 3);
    assert_eq!(held(&user, "t").await, "a b x y z");
    assert_eq!(held(&user, "t.1").await, "a b c");
}

#[tokio::test]
async fn an_edit_of_the_first_message_is_the_same_conversation() {
    let user = user().await;
    record(&user, &["Plan a week in Porto", "b", "c"]).await;
    record(&user, &["Plan a week in Braga"]).await;
    assert_eq!(held(&user, "t").await, "Plan a week in Braga");
    assert_eq!(user.stats().await.unwrap().conversations, 1);
}

/// What a kind of client sends, given all that was said up to its newest message.
type Client = fn(&[String]) -> Vec<String>;

fn window(said: &[String], size: usize) -> Vec<String> {
    said[said.len().saturating_sub(size)..].to_vec()
}

fn with_documents(mut sent: Vec<String>) -> Vec<String> {
    let newest = sent.pop().unwrap();
    sent.push(format!("Documents: page {}\n{newest}", newest.len()));
    sent
}

#[tokio::test]
async fn every_kind_of_client_has_one_conversation_with_each_message_new_once() {
    let clients: [Client; 5] = [
        |said| said.to_vec(),
        |said| window(said, 5),
        |said| with_documents(said.to_vec()),
        |said| with_documents(window(said, 7)),
        |said| {
            let note = [format!("It is turn {}.", said.len()), "Noted.".into()];
            [&note, said].concat()
        },
    ];
    for (kind, client) in clients.into_iter().enumerate() {
        for is_named in [true, false] {
            let (user, mut said, mut last) = (user().await, Vec::new(), None);
            for turn in 0..40 {
                said.push(format!("Question {turn}?"));
                let sent = client(&said);
                let mut incoming = IncomingHistory::new(history(&sent));
                if is_named {
                    incoming = incoming.named("t");
                }
                let recorded = user.record(incoming).await.unwrap();
                let new = if turn == 0 { sent.len() } else { 2 };
                assert_eq!(sent.len() - recorded.known, new, "{kind} {is_named} {turn}");
                assert!(recorded.is_aligned);
                last = Some(recorded);
                said.push("OK.".into());
            }
            assert_eq!(user.stats().await.unwrap().conversations, 1, "{kind}");
            let stored = last.unwrap().conversation.messages(ALL).await.unwrap();
            assert_eq!(
                window(
                    &Vec::from_iter(texts(&stored).into_iter().map(String::from)),
                    79
                )[..78],
                said[..78],
                "{kind}"
            );
        }
    }
}

#[tokio::test]
async fn a_note_in_front_of_a_window_leaves_what_slid_out_in_place() {
    let (user, mut said) = (user().await, Vec::new());
    for turn in 0..10 {
        said.push(format!("q{turn}"));
        let mut sent = history(&window(&said, 5));
        if turn > 2 {
            sent.insert(0, Message::user(format!("Summary of {turn} turns")));
        }
        let recorded = user
            .record(IncomingHistory::new(sent).named("t"))
            .await
            .unwrap();
        // One message in place of one would read as a rewrite, but a turn is two.
        assert_eq!(recorded.slid, 0..said.len().saturating_sub(5));
        said.push(format!("r{turn}"));
    }
    assert_eq!(held(&user, "t").await, said[..19].join(" "));
}

#[tokio::test]
async fn chats_that_only_open_alike_stay_apart() {
    let user = user().await;
    let examples = Vec::from_iter((0..10).map(|n| format!("example {n}")));
    for question in [
        "Is the parcel late?",
        "Cancel my order.",
        "Is the parcel late?",
    ] {
        let sent = [&examples[..], &[question.to_owned()]].concat();
        user.record(IncomingHistory::new(history(&sent)))
            .await
            .unwrap();
    }
    for said in [
        &["Hi"][..],
        &["Hi", "Hello!", "one"],
        &["Hi"],
        &["Hi", "Hello!", "two"],
    ] {
        user.record(IncomingHistory::new(history(said)))
            .await
            .unwrap();
    }
    let stats = user.stats().await.unwrap();
    assert_eq!((stats.conversations, stats.messages), (4, 2 * 11 + 2 * 3));
}

#[tokio::test]
async fn a_message_that_is_not_to_be_learned_stays_so_in_any_form_and_place() {
    let user = user().await;
    let first = IncomingHistory::new(history(&["page\nsum it up"])).named("t");
    user.record(first.learning(false)).await.unwrap();
    let said = ["sum it up", "done", "thanks"];
    let copy = user
        .record(IncomingHistory::new(history(&said)).named("t"))
        .await;
    let elsewhere = user
        .record(IncomingHistory::new(history(&said)).named("u"))
        .await;
    for recorded in [copy, elsewhere] {
        let unlearned = recorded.unwrap().conversation.unlearned().await;
        assert_eq!(Vec::from_iter(unlearned.unwrap()), [0]);
    }
}

#[tokio::test]
async fn only_what_has_no_account_expires_unless_all_is_asked_for() {
    let (store, later) = (open().await, Timestamp::now() + Duration::from_secs(60));
    let user = store.user("default").unwrap();
    let incoming = |text| IncomingHistory::new(history(&[text]));
    for incoming in [
        incoming("a").private(),
        incoming("b").private().named("t"),
        incoming("c"),
    ] {
        user.record(incoming).await.unwrap();
    }
    let found = user.search("b", &SearchOptions::new(5)).await.unwrap();
    assert!(found.is_empty(), "a private conversation is not the user's");
    for (which, before, deleted) in [
        (Expiring::All, day(1), 0),
        (Expiring::NoAccount, later, 1),
        (Expiring::All, later, 2),
    ] {
        assert_eq!(store.expire(which, before).await.unwrap(), deleted);
    }
}

#[tokio::test]
async fn clients_with_the_same_messages_share_nothing() {
    let user = user().await;
    let from = async |client: &[u8]| {
        let incoming = IncomingHistory::new(history(&["Hello."])).from_client(client);
        user.record(incoming).await.unwrap().conversation.id()
    };
    let first = from(b"one").await;
    assert_ne!(from(b"two").await, first);
    assert_eq!(from(b"one").await, first);
}

#[tokio::test]
async fn a_name_that_is_in_use_is_not_written_over() {
    let user = user().await;
    talk(&user, "t", &["mine"]).await;
    assert_eq!(record(&user, &["a"]).await.info.name, "t.1");
    assert_eq!(held(&user, "t").await, "mine");
}

#[tokio::test]
async fn resending_does_not_bring_back_what_was_forgotten() {
    let user = user().await;
    record(&user, &["in Porto"]).await;
    user.memories()
        .forget(forgetting(&[], "Porto"))
        .await
        .unwrap();
    let mut sent = history(&["in Porto", "b", "c"]);
    assert!(record(&user, &texts(&sent)).await.hide_in(&mut sent));
    assert_eq!(texts(&sent), ["in […]", "b", "c"]);
    assert_eq!(held(&user, "t").await, "in […] b c");
}

#[tokio::test]
async fn a_deleted_history_starts_again() {
    let user = user().await;
    record(&user, &["a"])
        .await
        .conversation
        .delete()
        .await
        .unwrap();
    assert_eq!(record(&user, &["a", "b", "c"]).await.known, 0);
    assert_eq!(held(&user, "t").await, "a b c");
}

#[tokio::test]
async fn the_same_request_at_once_is_stored_once() {
    let (user, mut tasks) = (user().await, tokio::task::JoinSet::new());
    for user in vec![user.clone(); 8] {
        tasks.spawn(async move { record(&user, &["a", "b", "c"]).await.known });
    }
    assert_eq!(
        tasks
            .join_all()
            .await
            .iter()
            .filter(|&&known| known == 0)
            .count(),
        1
    );
    assert_eq!(user.stats().await.unwrap().messages, 3);
}

#[tokio::test]
async fn whatever_is_sent_is_what_is_held() {
    let (user, mut random) = (user().await, fastrand::Rng::with_seed(7));
    let mut sent: Vec<Vec<String>> = vec![Vec::from_iter((0..58).map(|n| format!("w{n}")))];
    for _ in 0..60 {
        let mut next = sent[sent.len() - 1 - random.usize(..sent.len().min(3))].clone();
        next.truncate(
            next.len()
                .saturating_sub([0, 0, 1, 2, 5][random.usize(..5)])
                .max(1),
        );
        next.extend((0..random.usize(..5)).map(|_| format!("w{}", random.u8(..3))));
        let recorded = if random.bool() {
            record(&user, &next).await
        } else {
            user.record(IncomingHistory::new(history(&next)))
                .await
                .unwrap()
        };
        let stored = recorded.conversation.messages(ALL).await.unwrap();
        assert_eq!(
            texts(&stored).last().copied(),
            next.last().map(String::as_str)
        );
        if recorded.is_aligned {
            assert_eq!(texts(&stored[recorded.slid.end..]), next);
        }
        sent.push(next);
    }
}
