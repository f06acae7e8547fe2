//! Putting stored words on a line for a model.

use ctxmem_context::PastPassage;
use ctxmem_engine::memory::holds_secret;
use ctxmem_message::frame;
use ctxmem_text::one_line;

/// `text` on one line, so that it cannot pass for a line of ours or close the frame around it.
pub(crate) fn inert(text: &str) -> String {
    frame::escape(&one_line(&text.replace(char::is_control, " "))).into_owned()
}

/// `text` in quotation marks. Nobody has asked for it, so it must not spread a key or a password.
pub(crate) fn quoted(text: &str) -> String {
    if holds_secret(text) {
        return "(withheld, as it may hold a secret)".into();
    }
    format!("\"{}\"", inert(text))
}

/// The passage after its handle, its date and its speaker.
pub(crate) fn passage_line(passage: &PastPassage) -> String {
    let day = passage.time.map(|time| format!("{} ", time.date()));
    format!(
        "[{}/{}] {}{}: {}",
        inert(&passage.conversation),
        passage.handle,
        day.unwrap_or_default(),
        passage.role,
        quoted(&passage.text)
    )
}

pub(crate) fn lines_or(lines: impl Iterator<Item = String>, otherwise: &str) -> String {
    let lines = Vec::from_iter(lines);
    if lines.is_empty() {
        otherwise.to_owned()
    } else {
        lines.join("\n")
    }
}
