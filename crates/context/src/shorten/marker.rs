//! The `[COMPRESSED]` marker on a shortened message or argument.
//!
//! An input that was fitted before carries markers. They are recognised here, so that nothing is
//! compressed twice and a handle goes on naming the true original.

use ctxmem_message::ToolCall;

use crate::types::handle::Handle;
use crate::types::row::Row;
use crate::types::shelf_life::Action;
use crate::types::wording::thousands;

pub(super) const MARK: &str = "[COMPRESSED]";

/// The marker of a message, and the text that would stand under it.
pub(super) fn marker_and_body(row: &Row) -> (String, &str) {
    if let Some((marker, body)) = row.marked() {
        return (marker.to_owned(), body);
    }
    let mut marker = format!("{MARK} {}, {} tokens", source(row), thousands(row.tokens));
    marker.extend(row.shown_handle().map(|it| format!(", handle {it}")));
    (marker, row.message.text())
}

fn source(row: &Row) -> String {
    match row.call() {
        Some(call) => format!("{} result", call.name()),
        None => format!("{} message", row.message.role()),
    }
}

/// The length of the marker that an earlier fit put on this message. Anyone can write a marker, so
/// one counts only if a fit could have put it there.
pub(crate) fn earlier_marker_len(row: &Row) -> Option<usize> {
    let text = Some(row.message.text()).filter(|text| text.starts_with(MARK))?;
    let (marker, body) = text.split_once('\n').unwrap_or((text, ""));
    let (size, rest) = marker
        .strip_prefix(&format!("{MARK} {}, ", source(row)))?
        .split_once(" tokens")?;
    let is_complete = rest.is_empty() || rest.strip_prefix(", handle ").is_some_and(is_handle);
    let stated: usize = size.replace(',', "").parse().ok()?;
    // Only isolation puts a marker in place of something smaller.
    let is_isolated = row.action == Action::Isolate && body.is_empty();
    let is_plausible = stated > row.tokens || is_isolated;
    (is_plausible && size == thousands(stated) && is_complete).then_some(marker.len())
}

/// Whether this fit or an earlier one has cut something from the call's arguments.
pub(crate) fn is_clipped(call: &ToolCall) -> bool {
    call.arguments().contains(MARK)
}

/// Whether `text` is exactly the handle of one message.
pub(super) fn is_handle(text: &str) -> bool {
    text.parse::<Handle>()
        .is_ok_and(|handle| handle.range().len() == 1 && handle.to_string() == text)
}
