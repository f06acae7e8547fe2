//! Keeping what was forgotten out of the copies that clients still hold.

use ctxmem_message::{Message, Role};
use ctxmem_store::{Resent, Tombstones};
use ctxmem_text::sentences;

use super::LongTermMemory;
use super::forgetting::tombstones;
use super::redaction::Redactor;

impl LongTermMemory {
    /// Has forgotten facts hidden in the finished turns of a history that are new to the store. A
    /// copy under another name, or a late reply, would otherwise bring them back.
    pub fn guarded(&self, resent: Resent) -> Resent {
        resent.hiding(hide)
    }
}

/// Only hashes are left of the facts, so the words to hide are taken from the sentences that match.
fn hide(messages: &[Message], forgotten: &Tombstones) -> Vec<(usize, Message)> {
    let is_from_user = |message: &Message| message.role() == Role::User;
    // In the newest message, the user is saying it anew.
    let finished = &messages[..messages.iter().rposition(is_from_user).unwrap_or(0)];
    let mut found = Vec::new();
    for message in finished
        .iter()
        .filter(|m| matches!(m.role(), Role::User | Role::Assistant))
    {
        let is_forgotten = |sentence: &&str| {
            let mut times = tombstones(sentence)
                .into_iter()
                .filter_map(|hash| forgotten.get(&hash));
            times.any(|&time| message.timestamp() <= Some(time))
        };
        let text = message.text();
        found.extend(sentences(text).map(|span| &text[span]).filter(is_forgotten));
    }
    if found.is_empty() {
        return Vec::new();
    }
    let mut redactor = Redactor::new(found);
    let hidden = |(place, message)| Some((place, redactor.message(message)?));
    finished.iter().enumerate().filter_map(hidden).collect()
}
