//! What a provider's prompt cache makes worth doing.
//!
//! Prices are multiples of that of plain input. They are the usual ones and not the model's own, so
//! that a corrected price table moves no cut.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::history::log::{History, Loaded};
use crate::types::row::Row;

const READ: f64 = 0.1;
const WRITE: f64 = 1.25;
/// Few caches outlast this, unless the caller pays for more.
const LIFETIME: SignedDuration = SignedDuration::from_hours(1);
/// How many times its price a compaction has to have saved before a new turn, and within one. A
/// turn's own reads are the likeliest to be needed, so the cut should fall between turns. The price
/// is also taken from the slots, which the notes seldom fill.
const PAYBACK_BEFORE_TURN: f64 = 0.3;
const PAYBACK_WITHIN_TURN: f64 = 3.0;

/// What the calls since a compaction have paid to read the tokens that the next one will remove.
///
/// A compaction pays to write what it keeps again. The bill is lowest if it comes when the two sums
/// are about equal, as with the economic order quantity.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Surplus {
    tokens_read: usize,
}

impl Surplus {
    pub(super) fn add_call(&mut self, surplus: usize) {
        self.tokens_read += surplus;
    }

    /// Whether it has paid for a compaction that keeps this many tokens.
    pub(super) fn pays_for(self, kept: usize, is_new_turn: bool) -> bool {
        let payback = if is_new_turn {
            PAYBACK_BEFORE_TURN
        } else {
            PAYBACK_WITHIN_TURN
        };
        self.tokens_read as f64 * READ >= kept as f64 * (WRITE - READ) * payback
    }
}

/// Whether `row` came so long after the message before it that nothing is cached any more.
pub(super) fn has_expired(history: &History, row: &Row) -> Loaded<bool> {
    let Some(before) = row.index.checked_sub(1) else {
        return Ok(false);
    };
    let times = history.trace(before)?.time.zip(row.time);
    Ok(
        times
            .is_some_and(|(then, now)| now.timestamp().duration_since(then.timestamp()) > LIFETIME),
    )
}
