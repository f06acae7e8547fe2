//! A conversation as one document.

use ctxmem_engine::Archive;

use crate::store;

/// Written by the first release. Every later one has to read it whole.
const VERSION_1: &str = include_str!("conversation-v1.json");

#[tokio::test]
async fn an_archive_of_version_1_is_restored_and_written_again_unchanged() {
    let user = store().await.user("ana").unwrap();
    let archive = Archive::parse(VERSION_1).unwrap().unwrap();
    let conversation = archive.restore(&user, None).await.unwrap();
    let again = serde_json::to_value(Archive::of(&conversation, false).await.unwrap()).unwrap();
    assert_eq!(
        again,
        serde_json::from_str::<serde_json::Value>(VERSION_1).unwrap()
    );

    let earlier = conversation
        .fork(Some("start"), None)
        .await
        .unwrap()
        .info()
        .await
        .unwrap();
    assert_eq!(
        (earlier.messages, earlier.state.as_str()),
        (1, "# Goal\nPaging\n")
    );
}

#[tokio::test]
async fn a_bad_archive_names_its_fault_and_leaves_nothing() {
    assert!(
        Archive::parse(r#"{"messages": [{"role": "user", "content": "\"ctxmem_conversation\""}]}"#)
            .unwrap()
            .is_none()
    );
    let error = |text: &str| Archive::parse(text).unwrap_err().to_string();
    assert!(error(&VERSION_1[..200]).contains("damaged"));
    assert!(error(&VERSION_1.replacen(": 1", ": 2", 1)).contains("upgrade"));

    let user = store().await.user("ana").unwrap();
    let misplaced = Archive::parse(&VERSION_1.replace("\"messages\": 1", "\"messages\": 9"))
        .unwrap()
        .unwrap();
    assert!(misplaced.restore(&user, None).await.is_err());
    assert!(user.conversations(0, 9).await.unwrap().is_empty());
}

#[tokio::test]
async fn an_import_touches_no_other_conversation() {
    let user = store().await.user("ana").unwrap();
    let bystander = user.create(Some("z (importing)")).await.unwrap();
    let archive = Archive::parse(VERSION_1).unwrap().unwrap();
    archive.restore(&user, Some("z")).await.unwrap();
    assert!(archive.restore(&user, Some("z")).await.is_err());
    assert_eq!(bystander.info().await.unwrap().name, "z (importing)");
    assert_eq!(user.stats().await.unwrap().conversations, 2);
}
