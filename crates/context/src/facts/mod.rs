//! Kept facts: the log of earlier turns and the state of the work, as a context shows them.
//!
//! A [`Ledger`] gives each message to `ctxmem_extract`. At a compaction, [`Ledger::write`] offers
//! what it holds to a page of limited size, the most needed first.

mod calls;
mod carried;
mod inventory;
mod kind;
mod ledger;
mod page;
mod turns;
mod withheld;
mod work;
mod writer;

pub use kind::FactKind;
pub(crate) use ledger::Ledger;
pub(crate) use withheld::withheld;
pub(crate) use writer::{Room, Selection, Visible};
