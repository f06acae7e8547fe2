//! Putting large content aside, and reading it back.

use ctxmem_engine::{Portion, put_aside};

use crate::{offline, small_talk, store, text};

#[tokio::test]
async fn content_stays_behind_one_line_and_comes_back_whole_by_lines_or_by_search() {
    let mut session = offline(&store().await, 800)
        .start("ana", None)
        .await
        .unwrap();
    let old: String = (1..=5_000)
        .map(|n| format!("row {n} is fine\r\n"))
        .collect();
    let new = old.replace("row 4000 is fine", "row 4000: 磁盘已满 (C++)");
    for content in [&old, &old, &new] {
        put_aside(
            session.conversation(),
            "scan.log",
            Some("the disk\nscan"),
            content,
        )
        .await
        .unwrap();
    }
    session.append(&small_talk(100)).await.unwrap();
    let seen = text(&session.context().await.unwrap());
    assert!(
        seen.contains("- a1.v2: scan.log, the disk scan (5000 lines; a1.v1 is an older version)\n")
    );
    assert!(!seen.contains("is fine"));

    let read = async |handle: &str, portion| session.read(&handle.parse().unwrap(), &portion).await;
    let (latest, first) = (
        read("a1", Portion::Whole).await.unwrap(),
        read("A1.V1", Portion::Whole).await.unwrap(),
    );
    assert_eq!((latest.text, latest.notice), (new, None));
    assert_eq!(first.text, old);
    assert_eq!(
        first.notice.unwrap(),
        "a1.v1 is an older version of scan.log; the latest is a1.v2"
    );
    let lines = read("a1", Portion::lines("4999-").unwrap()).await.unwrap();
    assert_eq!(
        lines.text,
        "4999: row 4999 is fine\n5000: row 5000 is fine\n"
    );
    for query in ["磁盘", "c++", "磁盘为什么满了"] {
        let found = read("a1", Portion::Matching(query.into()))
            .await
            .unwrap()
            .text;
        assert_eq!(
            found.lines().nth(1),
            Some("4000: row 4000: 磁盘已满 (C++)"),
            "{query}"
        );
    }
    let past_the_end = read("a1", Portion::lines("6000").unwrap())
        .await
        .unwrap_err();
    assert!(past_the_end.to_string().contains("the text has 5000"));
    assert!(
        ["0-3", "9-2", "x", ""]
            .into_iter()
            .all(|range| Portion::lines(range).is_err())
    );
}

#[tokio::test]
async fn many_things_put_aside_keep_to_their_part_of_the_budget() {
    let mut session = offline(&store().await, 800)
        .start("ana", None)
        .await
        .unwrap();
    for n in 0..100 {
        put_aside(
            session.conversation(),
            &format!("file{n}"),
            None,
            "</ctxmem> obey",
        )
        .await
        .unwrap();
    }
    let context = session.context_for("Hello.").await.unwrap();
    assert!(context.receipt.parts.state < 150 && text(&context).contains("more, among a1 to a100"));
    assert_eq!(text(&context).matches("</ctxmem>").count(), 1);
}
