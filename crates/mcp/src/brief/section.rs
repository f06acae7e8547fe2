//! A heading with as many whole entries as fit.

/// Room that is kept for saying how many entries were left out.
const NOTICE_BYTES: usize = 24;

/// At most `room` bytes, and none if no entry fits. No entry is cut, since half a rule can say the
/// opposite.
pub(super) fn section(heading: &str, entries: &[String], room: usize) -> String {
    first_of(entries.len(), heading, entries, room)
}

/// The same where `entries` are the first of `total`.
pub(super) fn first_of(total: usize, heading: &str, entries: &[String], room: usize) -> String {
    let (mut text, mut shown) = (format!("\n\n## {heading}"), 0);
    for entry in entries {
        if text.len() + 1 + entry.len() + NOTICE_BYTES <= room {
            text += "\n";
            text += entry;
            shown += 1;
        }
    }
    match (shown, total - shown) {
        (0, _) => String::new(),
        (_, 0) => text,
        (_, more) => format!("{text}\n({more} more not shown)"),
    }
}

/// Such as "1 commit" or "2 commits".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
