//! Kept facts: what must outlive a compaction word for word, found and carried by code.
//!
//! A [`Ledger`] takes in messages in order and keeps a bounded pool of candidates. At a compaction,
//! [`Ledger::select`] fills the slot from that pool.

mod calls;
mod details;
mod errors;
mod inventory;
mod kind;
mod layout;
mod ledger;
mod names;
mod records;
mod said;
mod select;
mod standing;
mod withheld;

pub(crate) use calls::describe as describe_call;
pub(crate) use errors::error_lines;
pub use kind::FactKind;
pub(crate) use ledger::{Ledger, read_back};
pub(crate) use names::{NameKind, names};
pub(crate) use said::{own_words, speaker_of};
pub(crate) use select::{Room, Selection, Visible};
pub(crate) use withheld::withheld;

use crate::Handle;
use crate::receipt::Fact;

impl Fact {
    fn new(kind: FactKind, handle: Handle, text: &str) -> Self {
        Self {
            kind,
            handle,
            text: text.to_owned(),
        }
    }
}
