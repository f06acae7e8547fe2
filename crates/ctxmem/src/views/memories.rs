//! Long-term memories.

use ctxmem_engine::memory::{Forgotten, Lineage, Memory, MemoryStats, Scope};
use ctxmem_message::Timestamp;

use super::{counted, minute, one_line};

const NAMED_MESSAGES: usize = 12;

pub(crate) const NOT_YET_ERASED: &str = "note: the deleted bytes may stay in the database's files: \
    with SQLite while another process reads it, and with PostgreSQL until it is vacuumed";

pub(crate) const ERASE: &str = "ctxmem conv erase";

/// What learning with a model has cost.
pub(crate) fn cost(spending: ctxmem_engine::Spending) -> String {
    format!(
        "learning took {}: {} tokens in, {} out",
        counted(spending.calls, "call to the model", "calls to the model"),
        spending.prompt_tokens,
        spending.completion_tokens
    )
}

pub(crate) fn line(memory: &Memory) -> String {
    let expiry = |time: Timestamp| {
        if time <= Timestamp::now() {
            "expired".to_owned()
        } else {
            format!("until {}", minute(time))
        }
    };
    let marks = [
        memory.speaker.as_deref().map(one_line),
        (memory.scope != Scope::User).then(|| memory.scope.to_string()),
        memory.pinned.then(|| "pinned".into()),
        memory.expires.map(expiry),
        memory.superseded_by.map(|id| format!("superseded by {id}")),
    ];
    let marks: String = marks
        .iter()
        .flatten()
        .map(|mark| format!("  [{mark}]"))
        .collect();
    let (id, kind) = (memory.id.to_string(), memory.kind.to_string());
    format!(
        "{id:>4}  {}  {kind:<10}  {}{marks}",
        memory.said.strftime("%F"),
        one_line(&memory.text)
    )
}

pub(crate) fn lineage(
    Lineage {
        memory,
        predecessors,
        ..
    }: &Lineage,
) -> String {
    let used = counted(memory.uses as usize, "time", "times");
    let mut rows = vec![
        ("scope", memory.scope.to_string()),
        ("importance", format!("{:.2}", memory.importance)),
        ("said", minute(memory.said)),
        ("used", format!("{used}, last {}", minute(memory.last_used))),
    ];
    if let Some(from) = memory.held_from {
        let until = memory
            .held_until
            .map(|until| format!(" to {}", minute(until)));
        rows.push((
            "held",
            format!("from {}{}", minute(from), until.unwrap_or_default()),
        ));
    }
    for (name, value) in memory.metadata.iter() {
        rows.push(("metadata", one_line(&format!("{name} = {value}"))));
    }
    for source in &memory.sources {
        rows.push((
            "source",
            format!("{}/m{}", source.conversation, source.message + 1),
        ));
    }
    for event in &memory.history {
        let text = event
            .text
            .as_ref()
            .map(|text| format!(" \"{}\"", one_line(text)));
        let (at, why) = (minute(event.at), one_line(&event.why));
        rows.push((
            "history",
            format!("{at} {}: {why}{}", event.action, text.unwrap_or_default()),
        ));
    }
    rows.extend(
        predecessors
            .iter()
            .map(|old| ("replaced", line(old).trim_start().to_owned())),
    );
    let rows = rows
        .iter()
        .map(|(name, value)| format!("\n      {name:<12}{value}"));
    rows.fold(line(memory), |text, row| text + &row)
}

pub(crate) fn stats(stats: &MemoryStats) -> String {
    let kinds = stats
        .by_kind
        .iter()
        .map(|(kind, count)| (format!("  {kind}"), *count));
    let others = [
        ("pinned", stats.pinned),
        ("superseded", stats.superseded),
        ("expired", stats.expired),
    ];
    let others = others.map(|(name, count)| (name.to_owned(), count));
    let waiting = (stats.waiting > 0).then(|| ("waiting".to_owned(), stats.waiting));
    let rows = [("current".to_owned(), stats.current)]
        .into_iter()
        .chain(kinds)
        .chain(others)
        .chain(waiting);
    rows.map(|(name, count)| format!("{name:<15}{count}\n"))
        .collect()
}

/// `erase` is the command that erases a passage where this is shown.
pub(crate) fn forgotten(forgotten: &Forgotten, purged: bool, erase: &str) -> String {
    let mut lines = Vec::new();
    for (done, ids) in [
        ("forgot", &forgotten.changed.memories),
        ("erased the words from memory", &forgotten.reworded),
    ] {
        let ids = Vec::from_iter(ids.iter().map(ToString::to_string));
        lines.extend((!ids.is_empty()).then(|| format!("{done} {}", ids.join(", "))));
    }
    let named = forgotten.changed.messages.iter().take(NAMED_MESSAGES);
    let named: Vec<String> = named
        .map(|(name, index)| format!("{name}/m{}", index + 1))
        .collect();
    let more = if forgotten.changed.messages.len() > NAMED_MESSAGES {
        " …"
    } else {
        ""
    };
    let count = counted(forgotten.changed.messages.len(), "message", "messages");
    let messages = format!("{count} ({}{more})", named.join(" "));
    let others = forgotten.changed.states + forgotten.changed.artifacts;
    lines.extend(match (forgotten.changed.messages.is_empty(), purged) {
        (true, _) => (lines.is_empty() && others == 0).then(|| "nothing was hidden".into()),
        (false, true) => Some(format!("erased the words from {messages}")),
        (false, false) => Some(format!(
            "hid the words in {messages}; they stay in the file until `ctxmem mem purge`"
        )),
    });
    if others > 0 {
        let others = counted(
            others,
            "working state or artifact",
            "working states or artifacts",
        );
        lines.push(format!("erased the words from {others}"));
    }
    for value in &forgotten.common {
        lines.push(format!("left {value:?}, which many other messages have"));
    }
    if !forgotten.remaining.is_empty() {
        lines.push("these may still hold it:".into());
        lines.extend(
            forgotten
                .remaining
                .iter()
                .map(|passage| format!("  {passage}")),
        );
        if forgotten.more_remaining > 0 {
            lines.push(format!("  and {} more", forgotten.more_remaining));
        }
        lines.push(format!(
            "`{erase} HANDLE` erases a message, and `{erase} --text TEXT` a text everywhere"
        ));
    }
    lines.extend((!forgotten.changed.erased).then(|| NOT_YET_ERASED.into()));
    lines.join("\n")
}
