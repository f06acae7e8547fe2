//! Keeping what was forgotten out of the copies that clients still hold.

use ctxmem_message::{Message, Role};
use ctxmem_store::{IncomingHistory, Tombstones};
use jiff::Timestamp;

use super::fields::{emptied, in_message};
use super::survey::Survey;
use super::tombstones::Recogniser;
use crate::LongTermMemory;
use crate::phrases::{Phrases, hidden};

impl LongTermMemory {
    /// Makes `history` hide forgotten facts in those of its finished turns that are new to the
    /// store. A copy under another name, or a late reply, would otherwise bring them back.
    pub fn guarded(&self, history: IncomingHistory) -> IncomingHistory {
        history.hiding(hide)
    }

    /// The same for a client's log, whose newest turn may be older than the forgetting too.
    pub fn guarded_log(&self, history: IncomingHistory) -> IncomingHistory {
        history.hiding(hide_in_finished)
    }
}

/// Only hashes are left of the facts, so the words to hide are taken from the phrases that match.
fn hide(messages: &[Message], tombstones: &Tombstones) -> Vec<(usize, Message)> {
    let is_from_user = |message: &Message| message.role() == Role::User;
    // In the newest message, the user is saying it anew.
    let finished = &messages[..messages.iter().rposition(is_from_user).unwrap_or(0)];
    hide_in_finished(finished, tombstones)
}

fn hide_in_finished(finished: &[Message], tombstones: &Tombstones) -> Vec<(usize, Message)> {
    let said = |message: &Message| message.timestamp().unwrap_or(Timestamp::MIN);
    let (recogniser, mut found) = (Recogniser::new(tombstones), Vec::new());
    for message in finished {
        found.extend(recogniser.phrases_in(message, said(message)));
        if matches!(message.role(), Role::User | Role::Assistant) {
            found.extend(recogniser.statements_in(message.text(), said(message)));
        }
    }
    found.sort_unstable();
    found.dedup();
    let mut redactor = None;
    if !found.is_empty() {
        let mut survey = Survey::new(&found);
        for message in finished {
            survey.read(message);
        }
        redactor = Some((Phrases::of(&found), survey.finish().0));
    }
    let newest = tombstones.values().map(|tombstone| tombstone.at).max();
    let replacement = |message: &Message| {
        if recogniser.is_erased(message, said(message)) {
            return Some(emptied(message));
        }
        let (exact, redactor) = redactor
            .as_ref()
            .filter(|_| Some(said(message)) <= newest)?;
        in_message(message, &mut |text| {
            let redacted = redactor.text(text);
            let rest = redacted.as_deref().unwrap_or(text);
            hidden(rest, exact.spans(rest)).or(redacted)
        })
    };
    let placed = |(place, message)| Some((place, replacement(message)?));
    finished.iter().enumerate().filter_map(placed).collect()
}
