//! The search behind every turn.

use ctxmem_message::Message;
use ctxmem_recall::{Hit, Query, Reason};

use super::{forgetting, index, user};
use crate::corpus::Corpus;

#[tokio::test]
async fn up_to_2048_messages_it_equals_the_index_in_memory() {
    let mut corpus = Corpus::new(2);
    let messages = corpus.chat(2100);
    let talk = user().await.import(None, messages.clone()).await.unwrap();
    let similar = [Hit::new(3, 0..9, 0.8), Hit::new(1500, 0..9, 0.6)];
    for before in [0, 1, 65, 2048] {
        let index = index(&messages[..before]);
        let (text, context) = (
            format!("{} yesterday", corpus.sentence(6)),
            corpus.sentence(20),
        );
        let query = Query::new(&text).context(&context);
        for query in [
            query,
            query.similar(&similar, 0.5).before(40),
            query.similar(&similar, 0.5).for_quoting(),
        ] {
            let hits = talk.recall(&query, before).await.unwrap();
            assert_eq!(hits, index.search(&query));
            assert!(before < 65 || !hits.is_empty());
        }
    }
}

#[tokio::test]
async fn a_longer_history_is_reached_by_words_dates_preferences_and_vectors() {
    let mut corpus = Corpus::new(3);
    let mut messages = corpus.chat(3200);
    for (at, text) in [
        (10, "I bought a theremin."),
        (140, "I love spicy food."),
        (3198, "Dinner is late."),
    ] {
        messages[at] = messages[at].with_text(text);
    }
    let user = user().await;
    let talk = user.create(None).await.unwrap();
    for batch in messages.chunks(150) {
        talk.append(None, batch).await.unwrap();
    }
    let fork = talk.fork(None, None).await.unwrap();
    let (noisy, similar) = (
        format!("theremin {}", corpus.sentence(3)),
        [Hit::new(300, 0..9, 0.7)],
    );
    for (query, turn, reason) in [
        (Query::new(&noisy), 10, Reason::Words),
        (
            Query::new("And then?").context("a theremin"),
            10,
            Reason::Words,
        ),
        (
            Query::new("Can you suggest a dinner?"),
            140,
            Reason::Preference,
        ),
        (
            Query::new("What happened on 2024-01-06?"),
            500,
            Reason::Date,
        ),
        (
            Query::new("zebra").similar(&similar, 0.5),
            300,
            Reason::Similar,
        ),
    ] {
        let hits = fork.recall(&query, usize::MAX).await.unwrap();
        let found = hits.iter().find(|hit| hit.turn == turn);
        assert_eq!(found.map(|hit| hit.reason), Some(reason), "{query:?}");
    }

    let swap = |_: &str, at, _: &Message| (at == 10).then(|| Message::user("I bought a zither."));
    user.memories()
        .forget(forgetting(&[], "theremin").messages(swap))
        .await
        .unwrap();
    assert_eq!(
        talk.recall(&Query::new("theremin"), 3200).await.unwrap(),
        []
    );
    assert_eq!(
        talk.recall(&Query::new("zither"), 3200).await.unwrap()[0].turn,
        10
    );
}

#[tokio::test]
async fn a_longer_history_abstains_and_reaches_later_statements() {
    let mut messages = Corpus::new(4).chat(4000);
    for (at, text) in [(10, "My dentist is Okafor."), (900, "Okafor has retired.")] {
        messages[at] = messages[at].with_text(text);
    }
    let talk = user().await.import(None, messages).await.unwrap();
    let quoted = async |text| {
        talk.recall(&Query::new(text).for_quoting(), 4000)
            .await
            .unwrap()
    };
    let best = &quoted("Who is my dentist?").await[0];
    assert_eq!((best.turn, &best.later[..]), (10, &[(900, 0..19)][..]));
    assert_eq!(
        quoted("Which Roman emperors retired to Dalmatia or Capri?")
            .await
            .len(),
        0
    );
}

#[tokio::test]
async fn a_message_keeps_its_offset_and_hands_it_on() {
    let evening = "2026-03-10T19:00:00-08:00".parse().unwrap();
    let messages = vec![
        Message::user("Hi").with_local_time(evening),
        Message::assistant("Hello"),
    ];
    let talk = user().await.import(None, messages.clone()).await.unwrap();
    assert_eq!(talk.messages(0..2).await.unwrap(), messages);
    assert_eq!(talk.messages_at(&[1]).await.unwrap()[0].time, Some(evening));
}
