//! Keeps of each line only what the conversation needs.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use crate::LocalTime;
use crate::read::ReadError;
use crate::read::logs::parse_record;
use crate::read::source::Piece;
use crate::wire::string;

pub(super) struct Record {
    /// `None` for words that were queued, which are outside the tree.
    pub(super) uuid: Option<String>,
    pub(super) parent: Parent,
    pub(super) kind: Kind,
    pub(super) content: Value,
    pub(super) time: Option<LocalTime>,
}

pub(super) enum Parent {
    Root,
    Uuid(String),
    Unknown,
}

pub(super) enum Kind {
    User,
    /// One line of a reply; all its lines have the same id.
    Reply {
        id: Option<String>,
        model: Option<String>,
    },
    /// Nothing that was said, but the branch may run through it.
    Link,
}

/// The records of the main agent, each once.
pub(super) fn read_all(pieces: &[Piece<'_>]) -> Result<Vec<Record>, ReadError> {
    let (mut main, mut sidechains) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    let mut queue = VecDeque::new();
    let mut attaches_queued = false;
    for &piece in pieces {
        let (mut json, time) = parse_record(piece)?;
        if json["type"] == "queue-operation" {
            main.extend(delivered(&mut json, &mut queue).map(|content| Record {
                uuid: None,
                parent: Parent::Unknown,
                kind: Kind::User,
                content,
                time,
            }));
        } else if json["uuid"]
            .as_str()
            .is_some_and(|uuid| seen.insert(uuid.to_owned()))
        {
            attaches_queued |= is_queued_command(&json);
            let records = if json["isSidechain"] == true {
                &mut sidechains
            } else {
                &mut main
            };
            records.push(record(json, time));
        }
    }
    if attaches_queued {
        main.retain(|record| record.uuid.is_some());
    }
    // A sub-agent's own log is all sidechain.
    let has_main = main.iter().any(|record| !matches!(record.kind, Kind::Link));
    Ok(if has_main { main } else { sidechains })
}

/// Words typed while the agent works wait in a queue. `dequeue` makes a user record of them, but
/// after `remove`, which hands them over in mid-turn, older logs have them nowhere else.
fn delivered(json: &mut Value, queue: &mut VecDeque<Value>) -> Option<Value> {
    let content = json.get_mut("content").map(Value::take);
    match string(json, "operation") {
        "enqueue" => queue.push_back(content.unwrap_or_default()),
        "dequeue" => drop(queue.pop_front()),
        "popAll" => queue.clear(),
        "remove" => return content.or(queue.pop_front()),
        _ => {}
    }
    None
}

fn is_queued_command(json: &Value) -> bool {
    json["attachment"]["type"] == "queued_command"
}

fn record(mut json: Value, time: Option<LocalTime>) -> Record {
    let text = |value: &Value| value.as_str().map(String::from);
    let message = &json["message"];
    let is_clients_own = ["isMeta", "isCompactSummary", "isApiErrorMessage"]
        .iter()
        .any(|flag| json[flag] == true)
        || message["model"] == "<synthetic>";
    let (kind, pointer) = match string(&json, "type") {
        _ if is_clients_own => (Kind::Link, None),
        "user" => (Kind::User, Some("/message/content")),
        "assistant" => {
            let reply = Kind::Reply {
                id: text(&message["id"]),
                model: text(&message["model"]),
            };
            (reply, Some("/message/content"))
        }
        "attachment" if is_queued_command(&json) => (Kind::User, Some("/attachment/prompt")),
        _ => (Kind::Link, None),
    };
    // A compaction starts a new tree, and `logicalParentUuid` leads back into the old one.
    let parent = match text(&json["parentUuid"]).or_else(|| text(&json["logicalParentUuid"])) {
        Some(uuid) => Parent::Uuid(uuid),
        None if json["subtype"] == "compact_boundary" || json.get("parentUuid").is_none() => {
            Parent::Unknown
        }
        None => Parent::Root,
    };
    Record {
        uuid: text(&json["uuid"]),
        parent,
        kind,
        content: pointer
            .and_then(|pointer| json.pointer_mut(pointer))
            .map(Value::take)
            .unwrap_or_default(),
        time,
    }
}
