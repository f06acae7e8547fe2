//! Each way in which schema 1 set a conversation aside, beside conversations that only look so.

use ctxmem_message::Message;
use ctxmem_store::{Filter, Order, Source, Store};
use serde_json::json;

use crate::contract::{day, fact};

const TIME: &str = "2024-01-01T00:00:00.000000000Z";

/// What the proxy left in a conversation.
#[derive(Clone, Copy, PartialEq)]
enum Proxy {
    Nothing,
    /// A user's fork copies the label.
    Label,
    LabelAndHash,
}
use Proxy::{Label, LabelAndHash, Nothing};

/// Oldest first: the name, what it was forked from, and the conversation that it is a branch of.
const STORED: [(&str, Option<&str>, Proxy, Option<&str>); 15] = [
    // Gone back twice.
    ("a.1", None, Nothing, Some("a")),
    ("a.2", Some("a.1"), Nothing, Some("a")),
    ("a", Some("a.2"), Nothing, None),
    // A fork and a new conversation that the user named so.
    ("a.3", Some("a"), Nothing, None),
    ("a.4", None, Nothing, None),
    // An end taken off, a history with nothing in common, and an edit of that.
    ("p", None, LabelAndHash, None),
    ("p.1", Some("p"), Nothing, Some("p")),
    ("p.2", None, LabelAndHash, Some("p")),
    ("p.3", Some("p.2"), LabelAndHash, Some("p")),
    // The user's fork, and names that clients chose.
    ("p.4", Some("p"), Label, None),
    ("p.20", None, LabelAndHash, None),
    ("q.1", None, LabelAndHash, None),
    ("q", None, LabelAndHash, None),
    ("2024", None, LabelAndHash, None),
    ("p.", None, LabelAndHash, None),
];

/// The same as rows, for a database of version 1. `bytes` writes a literal from hexadecimal digits.
pub(crate) fn sql(bytes: fn(&str) -> String) -> String {
    let bo = "(SELECT id FROM users WHERE name = 'bo')";
    let id = |name: &str| {
        format!("(SELECT id FROM conversations WHERE owner = {bo} AND name = '{name}')")
    };
    let mut sql = "INSERT INTO users (name) VALUES ('bo');".to_owned();
    for (number, (name, parent, proxy, _)) in STORED.into_iter().enumerate() {
        let (own, parent) = (id(name), parent.map_or("NULL".into(), id));
        sql += &format!(
            "INSERT INTO conversations (owner, name, created, updated, forked_from)
             VALUES ({bo}, '{name}', '{TIME}', '{TIME}', {parent});"
        );
        if proxy != Nothing {
            sql += &format!("INSERT INTO labels VALUES ({own}, 'ctxmem.opening', '0');");
        }
        if proxy == LabelAndHash {
            let hash = bytes(&format!("{number:032x}"));
            sql += &format!("INSERT INTO trails VALUES ({bo}, {hash}, {own}, 0);");
        }
    }
    sql
}

/// The same as an export of version 1, with a memory from before the user went back.
pub(crate) fn export() -> String {
    let mut lines = vec![
        json!({"ctxmem_store": 1}),
        json!({"user": {"name": "bo", "last_memory": 1}}),
    ];
    for (number, (name, parent, proxy, _)) in STORED.into_iter().enumerate() {
        lines.push(json!({"conversation": {
            "name": name, "created": TIME, "updated": TIME, "revision": 0, "project": null,
            "forked_from": parent, "fresh_start": 0, "state": "",
        }}));
        lines.push(json!({"message": {"message": Message::user("I row.")}}));
        if proxy != Nothing {
            lines.push(json!({"label": {"name": "ctxmem.opening", "value": "0"}}));
        }
        if proxy == LabelAndHash {
            lines.push(json!({"trail": {"hash": format!("{number:032x}"), "position": 0}}));
        }
    }
    let mut memory = fact("I row.");
    memory.id = ctxmem_store::MemoryId::new(1);
    memory.sources.push(Source::new("a.1", 0, 0..6));
    lines.push(json!({"memory": memory}));
    lines.push(json!({"end": lines.len()}));
    Vec::from_iter(lines.iter().map(ToString::to_string)).join("\n")
}

pub(crate) async fn assert_marked(store: &Store) {
    let user = store.user("bo").unwrap();
    for (name, .., trunk) in STORED {
        let info = user.open(name).await.unwrap().info().await.unwrap();
        assert_eq!(info.branch_of.as_deref(), trunk, "{name}");
    }
}

/// The memory of the [`export`] now belongs to the trunk, which has its message too.
pub(crate) async fn assert_source_moved(store: &Store) {
    let memories = store.user("bo").unwrap().memories();
    let all = memories
        .list(&Filter::at(day(1)), Order::Newest, 0, 9)
        .await
        .unwrap();
    assert_eq!(all[0].sources, [Source::new("a", 0, 0..6)]);
}
