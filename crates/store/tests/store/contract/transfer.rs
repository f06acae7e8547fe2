//! Export and import.

use std::fs::{self, File};
use std::io::Cursor;

use ctxmem_message::Message;
use ctxmem_store::Store;
use serde_json::{Value, json};

use super::{ALL, open, refusal, talk, texts};
use crate::old_branches;
use crate::sample::{self, fixture};

pub(super) async fn exported(store: &Store, user: Option<&str>) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    store.export(user, file.reopen().unwrap()).await.unwrap();
    fs::read_to_string(file.path()).unwrap()
}

async fn sampled() -> Store {
    let store = open().await;
    sample::fill(&store.user("ada").unwrap()).await;
    store
}

#[tokio::test]
#[ignore = "writes the fixture, which must not change once its version is released"]
async fn write_export_v3() {
    let file = File::create(fixture("export-v3.jsonl")).unwrap();
    sampled().await.export(None, file).await.unwrap();
}

#[tokio::test]
async fn an_export_of_each_version_is_read_whole() {
    for name in ["export-v1.jsonl", "export-v2.jsonl", "export-v3.jsonl"] {
        let (store, export) = (open().await, fs::read(fixture(name)).unwrap());
        assert_eq!(store.import(Cursor::new(export)).await.unwrap(), ["ada"]);
        if name == "export-v3.jsonl" {
            sample::assert_request(&store.user("ada").unwrap()).await;
        }
        sample::assert_whole(&store.user("ada").unwrap()).await;
    }
}

#[tokio::test]
async fn branches_are_found_in_an_export_of_version_1_and_in_nobody_elses_data() {
    let store = open().await;
    let lookalike = talk(&store.user("al").unwrap(), "t.1", &[]).await;
    lookalike.fork(None, Some("t")).await.unwrap();
    store
        .import(Cursor::new(old_branches::export()))
        .await
        .unwrap();
    old_branches::assert_marked(&store).await;
    old_branches::assert_source_moved(&store).await;
    assert_eq!(lookalike.info().await.unwrap().branch_of, None);
}

#[tokio::test]
async fn branches_and_replaced_messages_survive_an_export() {
    let (from, to) = (open().await, open().await);
    let talk = talk(&from.user("ada").unwrap(), "t", &["Kept."]).await;
    talk.checkpoint(Some("mark")).await.unwrap();
    talk.go_back("mark").await.unwrap();
    let mut lines = Vec::from_iter(exported(&from, None).await.lines().map(String::from));
    let replaced = json!({"replaced": {
        "fingerprint": format!("{:032x}", 7), "position": 0, "revision": 0, "message": Message::user("Edited \0 away."),
    }});
    lines.pop();
    lines.insert(4, replaced.to_string());
    lines.push(json!({"end": lines.len()}).to_string());
    let export = lines.join("\n") + "\n";

    to.import(Cursor::new(export.clone())).await.unwrap();
    let parsed =
        |text: &str| Vec::from_iter(text.lines().map(|line| line.parse::<Value>().unwrap()));
    assert_eq!(parsed(&exported(&to, None).await), parsed(&export));
    let copy = to.user("ada").unwrap().open("t").await.unwrap();
    assert_eq!(copy.delete().await.unwrap().conversations, ["t", "t.1"]);
}

#[tokio::test]
async fn an_export_keeps_the_version_of_each_tombstone() {
    let (old, export) = (open().await, fs::read(fixture("export-v1.jsonl")).unwrap());
    old.import(Cursor::new(export)).await.unwrap();
    let forgetting = ctxmem_store::Forgetting::new([], super::day(9)).tombstones(vec![8]);
    old.user("ada")
        .unwrap()
        .memories()
        .forget(forgetting)
        .await
        .unwrap();

    let (new, file) = (open().await, tempfile::NamedTempFile::new().unwrap());
    old.export(None, file.reopen().unwrap()).await.unwrap();
    new.import(Cursor::new(fs::read(file).unwrap()))
        .await
        .unwrap();
    let moved = new
        .user("ada")
        .unwrap()
        .memories()
        .tombstones()
        .await
        .unwrap();
    assert_eq!((moved[&7].version, moved[&8].version), (1, 2));
}

#[tokio::test]
async fn data_goes_to_sqlite_and_back_unchanged() {
    let (first, between, last) = (
        sampled().await,
        Store::in_memory().await.unwrap(),
        open().await,
    );
    let odd = talk(
        &first.user("小李").unwrap(),
        "a/b",
        &["NUL \0 and \u{2028}", "'); --"],
    )
    .await;
    odd.set_state("Goal: \0").await.unwrap();
    let export = exported(&first, None).await;
    between.import(Cursor::new(export.clone())).await.unwrap();
    last.import(Cursor::new(exported(&between, None).await))
        .await
        .unwrap();
    assert_eq!(exported(&last, None).await, export);
    let copy = last.user("小李").unwrap().open("a/b").await.unwrap();
    assert_eq!(
        copy.messages(ALL).await.unwrap(),
        odd.messages(ALL).await.unwrap()
    );
    sample::assert_whole(&last.user("ada").unwrap()).await;
}

#[tokio::test]
async fn one_user_is_exported_alone_and_joins_others() {
    let (from, to) = (sampled().await, open().await);
    talk(&from.user("bo").unwrap(), "t", &["Mine."]).await;
    talk(&to.user("cy").unwrap(), "t", &["Here first."]).await;
    let export = exported(&from, Some("bo")).await;
    assert!(!export.contains("cello"));
    // As an editor on Windows would save it.
    let saved = format!("\u{feff}{}\r\n", export.replace('\n', "\r\n"));
    to.import(Cursor::new(saved)).await.unwrap();
    assert_eq!(to.users().await.unwrap(), ["bo", "cy"]);
    let copy = to.user("bo").unwrap().open("t").await.unwrap();
    assert_eq!(texts(&copy.messages(ALL).await.unwrap()), ["Mine."]);
    assert!(
        refusal(from.export(Some("nobody"), Vec::new()))
            .await
            .contains("has stored nothing")
    );
}

#[tokio::test]
async fn an_export_saved_as_utf_16_is_read_and_a_bad_byte_is_refused() {
    let from = open().await;
    talk(&from.user("bo").unwrap(), "t", &["Un café."]).await;
    let (export, to) = (exported(&from, None).await, open().await);

    let latin_1: Vec<u8> = export.chars().map(|c| c as u8).collect();
    let said = refusal(to.import(Cursor::new(latin_1))).await;
    assert!(said.contains("line 4") && said.contains("UTF-8"), "{said}");

    let marked = format!("\u{feff}{export}");
    let utf_16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    to.import(Cursor::new(utf_16)).await.unwrap();
    assert_eq!(exported(&to, None).await, export);
}

#[tokio::test]
async fn a_faulty_import_stores_nothing() {
    let export = exported(&sampled().await, None).await;
    let lines: Vec<&str> = export.lines().collect();
    let faults = [
        (lines[..lines.len() - 1].join("\n"), "cut short"),
        (
            Vec::from_iter(
                lines
                    .iter()
                    .copied()
                    .filter(|line| !line.contains("colour")),
            )
            .join("\n"),
            "lines were written",
        ),
        (export.replacen(lines[5], "{oops", 1), "line 6"),
        (export.replacen(":3}", ":4}", 1), "upgrade ctxmem"),
        (export.repeat(2), "after the end"),
        (
            serde_json::to_string(&[Message::user("Hi.")]).unwrap(),
            "not the export",
        ),
        (String::new(), "not the export"),
    ];
    let store = open().await;
    for (text, cause) in faults {
        let said = refusal(store.import(Cursor::new(text))).await;
        assert!(said.contains(cause), "{said}");
        assert!(store.users().await.unwrap().is_empty());
    }
    talk(&store.user("ada").unwrap(), "own", &["Keep me."]).await;
    assert!(
        refusal(store.import(Cursor::new(export)))
            .await
            .contains("has data here already")
    );
    assert_eq!(store.stats().await.unwrap().totals.messages, 1);
}
