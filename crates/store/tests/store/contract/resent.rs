//! Histories that are sent whole, again and again.

use ctxmem_message::Message;
use ctxmem_recall::Query;
use ctxmem_store::{Recorded, Resent, User};

use super::{ALL, forgetting, talk, texts, user};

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
    user.record(Resent::new(history(texts)).named("t"))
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
        user.record(Resent::new(messages).named("t")).await.unwrap();
    }
    assert_eq!(held(&user, "t").await, "night a b c");
    assert_eq!(user.stats().await.unwrap().conversations, 1);
}

#[tokio::test]
async fn an_edit_loses_nothing() {
    let user = user().await;
    record(&user, &["a", "b", "c", "d", "e"]).await;
    record(&user, &["a", "b", "x"]).await;
    assert_eq!(held(&user, "t").await, "a b x");
    assert_eq!(held(&user, "t.1").await, "a b c d e");
    let old = record(&user, &["a", "b", "c", "d", "e", "f", "g"]).await;
    assert_eq!((&*old.info.name, old.known), ("t.1", 5));
    assert_eq!(record(&user, &["other"]).await.info.name, "t.2");
}

#[tokio::test]
async fn an_ending_that_changes_with_every_call_takes_linear_room() {
    let (user, mut said) = (
        user().await,
        Vec::from_iter((0..60).map(|n| format!("old{n}"))),
    );
    for turn in 0..10 {
        let sent = [said.clone(), vec![format!("ask{turn} reminder")]].concat();
        assert_eq!(record(&user, &sent).await.info.name, "t");
        said.extend([format!("ask{turn}"), format!("reply{turn}")]);
    }
    assert_eq!(user.stats().await.unwrap().messages, 79 + 9);
    let found = user
        .open("t")
        .await
        .unwrap()
        .recall(&Query::new("reminder"), 79)
        .await
        .unwrap();
    assert_eq!(found[0].turn, 78);
    assert_eq!(held(&user, "t.1").await, "ask0 reminder");
}

#[tokio::test]
async fn clearing_results_that_are_a_few_rounds_old_takes_linear_room() {
    let (user, mut said) = (
        user().await,
        Vec::from_iter((0..21).map(|n| format!("old{n}"))),
    );
    for round in 0..40 {
        said.extend([format!("call{round}"), format!("result{round}")]);
        let old = said.len() - 7;
        said[old] = "cleared".into();
        record(&user, &said).await;
    }
    assert_eq!(held(&user, "t").await, said.join(" "));
    assert_eq!(user.stats().await.unwrap().messages, said.len() + 39 * 5);
}

#[tokio::test]
async fn clients_with_the_same_messages_share_nothing() {
    let user = user().await;
    let from = async |client: &[u8]| {
        let resent = Resent::new(history(&["Hello."])).from_client(client);
        user.record(resent).await.unwrap().conversation.id()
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
        let recorded = match random.bool() {
            true => record(&user, &next).await,
            false => user.record(Resent::new(history(&next))).await.unwrap(),
        };
        assert_eq!(
            recorded.conversation.messages(ALL).await.unwrap(),
            history(&next)
        );
        sent.push(next);
    }
}
