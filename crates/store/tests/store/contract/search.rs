//! Searches for people, in messages and in memories.

use ctxmem_message::Message;
use ctxmem_recall::Reason;
use ctxmem_store::{Filter, Scope, SearchOptions};

use super::{day, fact, refusal, talk, user};
use crate::corpus::{COMMONEST, Corpus, word};

/// Each query is in its text and no other, though others come close.
const ODD: [(&str, &str); 12] = [
    ("C++", "Port it to c++ soon."),
    ("\"", "She said \"maybe\"."),
    ("a-b", "Run the A-B test after lunch with the whole team."),
    ("NOT", "That is not final."),
    ("*", "Match src/*.rs only."),
    ("%", "Up 5% today."),
    ("预算", "我们定的上下文预算是 12000 token"),
    ("猫", "我有一只猫。"),
    ("吗", "好吗"),
    ("to be or", "To be, he said: to be or else."),
    ("🎻", "New strings 🎻"),
    ("ÉCOLE", "Une école."),
];
const NEAR: [&str; 4] = [
    "Plain C, plan B.",
    "Nothing to note.",
    "算了，预先打算",
    "b b b",
];

#[tokio::test]
async fn a_query_is_plain_text() {
    let user = user().await;
    let mut said: Vec<_> = ODD.iter().map(|(_, text)| *text).chain(NEAR).collect();
    user.memories()
        .import(said.iter().map(|text| fact(text)).collect())
        .await
        .unwrap();
    talk(&user, "short", &said).await;
    said.resize(200, "Filler.");
    talk(&user, "long", &said).await;

    for (index, (query, text)) in ODD.into_iter().enumerate() {
        for name in ["short", "long"] {
            let found = user
                .search(query, &SearchOptions::new(1).within(name))
                .await
                .unwrap();
            let found = found
                .iter()
                .map(|f| (&*f.conversation, f.index, &*f.text, f.reason));
            assert_eq!(Vec::from_iter(found), [(name, index, text, Reason::Words)]);
        }
        let found = user
            .memories()
            .search(query, &Filter::at(day(1)), 9)
            .await
            .unwrap();
        assert_eq!(found[0].memory.text, text);
        assert!(found.is_sorted_by(|a, b| a.score > b.score), "{query}");
    }
    for query in ["", " ", "_", "' OR 1=1 --", "\0", "zebra"] {
        assert_eq!(
            user.search(query, &SearchOptions::new(9)).await.unwrap(),
            [],
            "{query}"
        );
        assert_eq!(
            user.memories()
                .search(query, &Filter::at(day(1)), 9)
                .await
                .unwrap(),
            []
        );
    }
}

#[tokio::test]
async fn only_matches_are_found_each_with_its_passage() {
    let user = user().await;
    let long = format!(
        "{0}The cello is red. {0}",
        "Nothing here at all. ".repeat(60)
    );
    talk(&user, "a", &["Hello.", &long, "Nice!"]).await;
    let other = talk(&user, "b", &["Cellos are heavy."]).await;
    other
        .append(None, &[Message::system("Never mention the cello.")])
        .await
        .unwrap();

    let found = user
        .search("cello", &SearchOptions::new(usize::MAX))
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().map(|f| (&*f.conversation, f.index))),
        [("a", 1), ("b", 0)]
    );
    assert!(found[0].text.contains("cello") && found[0].text.len() <= 600);
    assert_eq!(found[0].text, long[found[0].span.clone()]);
    assert!(
        refusal(user.search("x", &SearchOptions::new(1).within("c")))
            .await
            .contains("\"c\"")
    );
}

#[tokio::test]
async fn old_memories_are_found_among_many() {
    let (memories, mut corpus) = (user().await.memories(), Corpus::new(1));
    let common = Vec::from_iter((COMMONEST..COMMONEST + 4).map(word));
    let mut all = vec![
        fact("Plays the theremin."),
        fact(&common.join(" and ")),
        fact("Tea, in a project."),
    ];
    all[2].scope = Scope::Project("p".into());
    all.extend((0..2500).map(|_| fact(&format!("Tea {}", corpus.sentence(6)))));
    let ids = memories.import(all).await.unwrap();

    let now = Filter::at(day(1));
    for (query, filter, expected) in [
        (format!("tea {} theremin", common[0]), now.clone(), ids[0]),
        (common.join(", "), now.clone(), ids[1]),
        ("tea".into(), now.scope(Scope::Project("p".into())), ids[2]),
    ] {
        let found = memories.search(&query, &filter, 3).await.unwrap();
        assert_eq!(found[0].memory.id, expected, "{query}");
    }
}
