//! Where in a conversation something stands.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// Where and when something was said or done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The message, counted from 0.
    pub index: usize,
    /// Its fingerprint, from which a handle can be made once the message is no longer held.
    pub fingerprint: u128,
    /// The day on the speaker's own calendar.
    pub day: Option<Date>,
}

impl Place {
    /// A message with no date, for a caller that makes no handles.
    pub fn at(index: usize) -> Self {
        Self {
            index,
            fingerprint: 0,
            day: None,
        }
    }
}
