//! Stored hashes must go on meaning what they meant. Never change the ones in this file.

use std::io::Cursor;

use ctxmem_memory::Note;
use ctxmem_message::Message;
use ctxmem_store::{IncomingHistory, Store, User};
use serde_json::json;

use crate::forgetting::texts;
use crate::{add, current, day, hear, on_day, user};

/// Facts, and the hashes that the program of commit a0c4dcc stored when it forgot them.
const VERSION_1: [(&str, &[&str]); 7] = [
    (
        "I'm allergic to peanuts.",
        &[
            "49987e16618e6f1bcb95f14935bf42cc",
            "afde6cacf9161162c83f33bc4d4266a0",
        ],
    ),
    (
        "I live in Porto and work at Acme.",
        &[
            "0acbfaddac3757b2fd4dacd0141a0967",
            "3cc7540f7394771a8d5fbd6375e11d3a",
            "5db4432e24e921ade156550439d8cef0",
            "a0425f12dcbebaad14d0340e416a732e",
        ],
    ),
    (
        "The gate code is 4417.",
        &[
            "11677542fd54857bd759b41a6c1f761c",
            "6167d56bb31fe673883b23121a30e7b3",
        ],
    ),
    (
        "Never suggest Java.",
        &[
            "19a58b9d83bf6fb5f741cc64507d8561",
            "954f93d0f009d8190fcaba40dce33379",
        ],
    ),
    (
        "We switched to Postgres.",
        &[
            "aa35fcc8375d6ad4d193cb42280bba65",
            "b61176a704feb93d008ee8663b128bcb",
        ],
    ),
    (
        "我住在杭州。",
        &[
            "490c4a44b538b9f8abe9bead7deeb84d",
            "6ebdeaf402fa16754d595668496da8b3",
            "f6c58db349d5b3949053f2451319aa3f",
        ],
    ),
    (
        "服务器端口是 8443。",
        &[
            "2a60509b624e7b9450d035a004ed5ea7",
            "cbe69f1642c9328fcfd9466ad5adb443",
        ],
    ),
];

/// A user from an export of version 1, which names no version for a tombstone.
async fn with_old_tombstones(hashes: &[&str]) -> User {
    let mut lines = vec![
        json!({"ctxmem_store": 1}),
        json!({"user": {"name": "ada", "last_memory": 1}}),
    ];
    lines.extend(
        hashes
            .iter()
            .map(|hash| json!({"tombstone": {"hash": hash, "at": day(0)}})),
    );
    lines.push(json!({"end": lines.len()}));
    let export: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let store = Store::in_memory().await.unwrap();
    store.import(Cursor::new(export)).await.unwrap();
    store.user("ada").unwrap()
}

async fn sent_again(user: &User, text: &str) -> String {
    let history =
        IncomingHistory::new(vec![Message::user(text), Message::user("Go on.")]).named("t");
    user.record(on_day(user, 1).guarded(history)).await.unwrap();
    texts(user, "t").await.remove(0)
}

#[tokio::test]
async fn what_version_1_forgot_stays_forgotten() {
    for (fact, hashes) in VERSION_1 {
        let user = with_old_tombstones(hashes).await;
        let clause = fact.trim_end_matches(['.', '。']);
        let left = sent_again(&user, &format!("Well, {clause}; more later.")).await;
        assert!(left.contains("[forgotten]; more later."), "{left}");
        let memory = on_day(&user, 1);
        hear(&memory, &[fact, &format!("Remember that {fact}")]).await;
        assert_eq!(current(&memory).await, [""; 0], "{fact}");
    }
    let user = with_old_tombstones(VERSION_1[0].1).await;
    let memory = on_day(&user, 1);
    let said = [
        "I'm vegan and allergic to peanuts.",
        "I'm allergic to peanut oil.",
    ];
    hear(&memory, &said).await;
    assert_eq!(current(&memory).await, said[1..]);
}

#[tokio::test]
async fn version_2_hashes_normal_forms() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let id = add(&memory, Note::new("My mobile is 212 867 5309.")).await;
    memory.forget(id, true).await.unwrap();
    user.import(Some("said"), vec![Message::user("Zoë lives in 杭州 now.")])
        .await
        .unwrap();
    memory
        .erase("said", "m1".parse().unwrap(), None)
        .await
        .unwrap();

    let stored = user.memories().tombstones().await.unwrap();
    assert!(stored.values().all(|tombstone| tombstone.version == 2));
    let mut hashes = Vec::from_iter(stored.keys().map(|hash| format!("{hash:032x}")));
    hashes.sort();
    assert_eq!(
        hashes,
        [
            "0ff59b84bc9dde4a4be44ee200000000",
            "0ff59b84bc9dde4a4be44ee200000014",
            "5ce47d18301a4151f65f4faa00000012",
            "c731c3ee5763dd852642f2ab0000000a",
            "f5b762fd1d336be64e9d354d00000000",
            "fa6de10003f204cc007e688d00000007"
        ]
    );
    assert_eq!(
        sent_again(&user, "Ring +1 212-867-5309.").await,
        "Ring +1 [forgotten]."
    );
}
