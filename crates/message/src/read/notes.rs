//! Telling the user what a reader skipped or repaired.

/// Adds a note on how often something happened, unless it never did.
pub(super) fn note_count(notes: &mut Vec<String>, what: &str, count: usize) {
    if count > 0 {
        notes.push(format!("{what}: {count}"));
    }
}
