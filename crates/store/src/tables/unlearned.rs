//! The user messages that their sender wants nothing learned from.
//!
//! Each has two labels, which forks and exports carry: one for its place, and one for its content,
//! by which it is known when it comes again.

use std::collections::HashSet;
use std::ops::Range;

use ctxmem_message::{Message, Role};

use super::conversations::Head;
use super::labels;
use crate::database::Connection;
use crate::{IncomingHistory, Result};

const PLACE: &str = "ctxmem.unlearned-at.";
const CONTENT: &str = "ctxmem.unlearned.";

fn content(message: &Message) -> String {
    format!("{CONTENT}{:032x}", message.fingerprint())
}

/// The bounds of the names that start with `prefix`.
fn starting(prefix: &str) -> (&str, String) {
    (prefix, format!("{prefix}~"))
}

/// Marks those of the request's messages from `first` on that are about to follow `head`.
pub(super) fn mark(
    db: &Connection,
    head: &Head,
    incoming: &IncomingHistory,
    first: usize,
) -> Result<()> {
    let new = (head.length..).zip(&incoming.messages[first..]);
    let new = Vec::from_iter(new.filter(|(_, message)| message.role() == Role::User));
    // Older messages inherit a mark from the user's other conversations. The newest does not.
    let mut elsewhere = HashSet::new();
    if incoming.learns && !incoming.is_private && new.len() > 1 {
        let (from, to) = starting(CONTENT);
        elsewhere.extend(db.column::<String>(
            "SELECT labels.name FROM conversations JOIN labels ON conversation = id
             WHERE owner = ?1 AND labels.name > ?2 AND labels.name < ?3",
            (head.owner, from, to),
        )?);
    }
    for (number, (position, message)) in new.iter().enumerate() {
        let label = content(message);
        if !incoming.learns
            || number + 1 < new.len() && elsewhere.contains(&label)
            || labels::get(db, head.id, &label)?.is_some()
        {
            put(db, head, *position, message)?;
        }
    }
    Ok(())
}

pub(crate) fn put(db: &Connection, head: &Head, position: usize, message: &Message) -> Result<()> {
    labels::set(db, head.id, &content(message), "true")?;
    labels::set(db, head.id, &format!("{PLACE}{position}"), "true")
}

/// Marks a new `form` of the message at `position`, if that is marked.
pub(super) fn carry_over(
    db: &Connection,
    head: &Head,
    position: usize,
    form: &Message,
) -> Result<()> {
    if labels::get(db, head.id, &format!("{PLACE}{position}"))?.is_some() {
        labels::set(db, head.id, &content(form), "true")?;
    }
    Ok(())
}

pub(super) fn cut_off(db: &Connection, id: u64, positions: Range<usize>) -> Result<()> {
    let rows = Vec::from_iter(positions.map(|at| (id, format!("{PLACE}{at}"))));
    let sql = "DELETE FROM labels WHERE conversation = ?1 AND name = ?2";
    db.run_for_each(sql, &rows)
}

pub(crate) fn positions(db: &Connection, id: u64) -> Result<HashSet<usize>> {
    let (from, to) = starting(PLACE);
    let sql = "SELECT name FROM labels WHERE conversation = ?1 AND name > ?2 AND name < ?3";
    let names: Vec<String> = db.column(sql, (id, from, to))?;
    let position = |name: &String| name.strip_prefix(PLACE)?.parse().ok();
    Ok(names.iter().filter_map(position).collect())
}
